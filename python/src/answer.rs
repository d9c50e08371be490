//! What requests return, in the few shapes that Python gets.

use serde::Serialize;
use zstore::{Error, ErrorKind, Message, Result, Scan};
use zstore_jobs::{KeyHistory, Listed, Profile, Status, Summary, SyncReport};

use crate::errors;
use crate::join::Joined;
use crate::rows::Origin;

pub enum Answer {
    Rows(Box<Origin>),
    Summary(Box<Summary>),
    /// JSON, and for a report its text for people.
    Data(String, Option<Message>),
}

/// What a request may return.
pub trait Reply {
    /// Its type in Python.
    const TYPE: &str;

    fn reply(self) -> Result<Answer>;
}

macro_rules! replies {
    ($($type:ty as $python:literal: $reply:expr;)+) => {$(
        impl Reply for $type {
            const TYPE: &str = $python;

            fn reply(self) -> Result<Answer> {
                let reply: fn(Self) -> Result<Answer> = $reply;
                reply(self)
            }
        }
    )+};
}

replies! {
    Scan as "Scan": scanned;
    KeyHistory as "Scan": |history| scanned(history.versions);
    Joined as "Scan": |joined| Ok(Answer::Rows(Origin::Joined(joined).into()));
    Listed as "Scan": listed;
    Summary as "Summary": |summary| Ok(Answer::Summary(summary.into()));
    Status as "Scan": |status| status.verdict.and_then(|()| status.rows.reply());
    SyncReport as "Summary": synced;
    Answer as "Scan | Summary": Ok;
    Profile as "dict[str, Any]": |profile| Ok(Answer::Data(json(&profile), None));
    String as "str": |text| Ok(Answer::Data(json(&text), None));
    Vec<Error> as "None": verified;
}

fn scanned(scan: Scan) -> Result<Answer> {
    // A bad column or condition is refused by the call that has it, and not by a later read.
    scan.schema()?;
    Ok(Answer::Rows(Origin::Scan(scan).into()))
}

fn listed(list: Listed) -> Result<Answer> {
    Ok(Answer::Rows(Origin::Held(list.schema(), list.collect::<Result<_>>()?).into()))
}

fn synced(report: SyncReport) -> Result<Answer> {
    let answer = Answer::Data(json(&report), Some(report.text()));
    report.failure.map_or(Ok(answer), Err)
}

fn verified(damage: Vec<Error>) -> Result<Answer> {
    if damage.is_empty() {
        return Ok(Answer::Data(json(&()), None));
    }
    let lines = Vec::from_iter(damage.iter().map(errors::text));
    Err(Error::new(ErrorKind::Damaged, lines.join("\n")))
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}
