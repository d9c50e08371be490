//! Debezium's messages: `{before, after, source, op}`, bare or as the payload beside a schema.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::change::{
    Action, Change, Envelope, Fault, Name, Position, Stamp, binlog_position, first_value, lacks,
    shown, text_of,
};
use super::connect;
use super::rows::MessageRows;
use crate::Format;
use crate::read::json::Object;

/// What stands for a value that an update left alone and the log does not repeat: as text, as
/// bytes, and in the arrays and maps of PostgreSQL.
pub(super) const PLACEHOLDERS: &[&str] = &[
    "__debezium_unavailable_value",
    "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",
    "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565",
    r#"["__debezium_unavailable_value"]"#,
    r#"["X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="]"#,
    r#"["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]"#,
    r#"{"__debezium_unavailable_value":"__debezium_unavailable_value"}"#,
    "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,\
     108,117,101]",
];

#[derive(Default)]
pub(super) struct Debezium {
    /// The JSON of the schema that the rows were last given.
    schema: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Message<'a> {
    #[serde(borrow)]
    schema: Option<&'a RawValue>,
    #[serde(borrow)]
    payload: Option<Box<Message<'a>>>,
    #[serde(borrow)]
    before: Option<Object<'a>>,
    #[serde(borrow)]
    after: Option<Object<'a>>,
    #[serde(borrow)]
    source: Option<Origin<'a>>,
    #[serde(borrow)]
    op: Name<'a>,
    ts_ms: Option<i64>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Origin<'a> {
    #[serde(borrow)]
    db: Name<'a>,
    #[serde(borrow)]
    schema: Name<'a>,
    #[serde(borrow)]
    table: Name<'a>,
    ts_ms: Option<i64>,
    #[serde(borrow)]
    file: Name<'a>,
    pos: Option<u64>,
    row: Option<u64>,
    server_id: Option<u64>,
    #[serde(borrow)]
    sequence: Name<'a>,
    #[serde(borrow)]
    lsn: Option<&'a RawValue>,
    #[serde(borrow)]
    commit_lsn: Name<'a>,
    #[serde(borrow)]
    change_lsn: Name<'a>,
    event_serial_no: Option<u64>,
    #[serde(borrow)]
    commit_scn: Option<&'a RawValue>,
    #[serde(borrow)]
    scn: Option<&'a RawValue>,
}

impl Envelope for Debezium {
    fn read(&mut self, text: &str, rows: &mut MessageRows) -> Result<usize, Fault> {
        if let Some((payload, length)) = self.payload_of_known_schema(text) {
            if is_wanted(&payload, rows) {
                take(&payload, rows)?;
            }
            return Ok(length);
        }
        let (message, length): (Option<Message>, _) = first_value(text)?;
        let Some(message) = message else { return Ok(length) };
        let change = message.payload.as_deref().unwrap_or(&message);
        if change.op.is_none() {
            return check_has_no_row(&text[..length]).map(|()| length);
        }
        if !is_wanted(change, rows) {
            return Ok(length);
        }
        let schema = message.schema.map(RawValue::get);
        if schema != self.schema.as_deref() {
            rows.declare(schema.map(connect::kinds).transpose()?.unwrap_or_default());
            self.schema = schema.map(Into::into);
        }
        take(change, rows).map(|()| length)
    }
}

impl Debezium {
    /// A schema is most of a message and seldom changes, so it is compared and not parsed again.
    fn payload_of_known_schema<'a>(&self, text: &'a str) -> Option<(Message<'a>, usize)> {
        let rest = text.strip_prefix(r#"{"schema":"#)?.strip_prefix(self.schema.as_deref()?)?;
        let rest = rest.strip_prefix(r#","payload":"#)?;
        let (payload, length): (Message, _) = first_value(rest).ok()?;
        let rest = rest[length..].strip_prefix('}')?;
        payload.op.is_some().then_some((payload, text.len() - rest.len()))
    }
}

/// An `m` is a message that an application wrote to the log, and belongs to no table.
fn is_wanted(message: &Message, rows: &mut MessageRows) -> bool {
    let table = message.source.as_ref().map(|own| [&own.db, &own.schema, &own.table].map(text_of));
    text_of(&message.op) != "m" && rows.takes(table.unwrap_or_default())
}

fn take(message: &Message, rows: &mut MessageRows) -> Result<(), Fault> {
    let (before, after) = (message.before.as_ref(), message.after.as_ref());
    let change = match text_of(&message.op) {
        "c" | "r" => Some((Action::Insert, after.ok_or("the insert has no `after`")?)),
        "u" => Some((Action::Update, after.ok_or("the update has no `after`")?)),
        "d" => Some((Action::Delete, before.ok_or("the delete has no `before`")?)),
        "t" => None,
        op => return Err(format!("`{}` is no operation of Debezium's", shown(op)).into()),
    };
    let origin = message.source.as_ref();
    // Some versions give the rows of a snapshot no time of their own.
    let millis = origin.and_then(|own| own.ts_ms).filter(|&millis| millis != 0).or(message.ts_ms);
    let stamp = Stamp::new(millis, 1000, origin.and_then(Origin::position))?;
    rows.pads_old_rows |= origin.is_some_and(|own| own.lsn.is_some());
    match change {
        Some((action, row)) => rows.push(&Change { action, stamp, row, old: before })?,
        None => rows.truncate(stamp),
    }
    Ok(())
}

/// Passes a tombstone, a heartbeat, a change of schema, and the start or end of a transaction.
fn check_has_no_row(text: &str) -> Result<(), Fault> {
    let (object, _): (Object, _) = first_value(text)?;
    let has = |name| object.get(name).is_some();
    if let Some(payload) = object.get("payload").filter(|_| has("schema")) {
        return if payload == "null" { Ok(()) } else { check_has_no_row(payload) };
    }
    let is_of_heartbeat = |name: &str| matches!(name, "ts_ms" | "ts_us" | "ts_ns" | "serverName");
    let is_heartbeat = has("ts_ms") && object.0.iter().all(|(name, _)| is_of_heartbeat(&name.0));
    let is_ddl = has("source") && (has("ddl") || has("tableChanges"));
    let is_transaction = has("id") && matches!(object.get("status"), Some("\"BEGIN\"" | "\"END\""));
    match is_heartbeat || is_ddl || is_transaction {
        true => Ok(()),
        false => Err(lacks("op", Format::Debezium)),
    }
}

impl Origin<'_> {
    fn position(&self) -> Option<Position> {
        let number = |json: Option<&RawValue>| digits(json?.get());
        if let Some(offset) = self.pos {
            return binlog_position(
                text_of(&self.file),
                offset,
                self.row.unwrap_or(0),
                self.server_id,
            );
        }
        if let Some(commit) = hexadecimal(text_of(&self.commit_lsn)) {
            let change = hexadecimal(text_of(&self.change_lsn)).unwrap_or(0);
            return Some(Position::new([commit, change, self.event_serial_no.unwrap_or(0).into()]));
        }
        if let Some(change) = number(self.scn) {
            return Some(Position::new([number(self.commit_scn).unwrap_or(change), change, 0]));
        }
        // PostgreSQL's transactions interleave, so the last commit's LSN comes before the change's.
        // There is none until the connector has seen a commit.
        let pair = text_of(&self.sequence).trim_matches(['[', ']']).split_once(',');
        let (commit, change) = pair.map_or((None, None), |(a, b)| (digits(a), digits(b)));
        let change = change.or(number(self.lsn))?;
        Some(Position::new([commit.unwrap_or(change), change, 0]))
    }
}

/// A number, with or without quotes.
fn digits(json: &str) -> Option<u128> {
    json.trim_matches(['"', ' ']).parse::<u64>().ok().map(Into::into)
}

/// An LSN of SQL Server's, such as `00000027:000001d0:0003`.
fn hexadecimal(lsn: &str) -> Option<u128> {
    let mut digits = lsn.chars().filter(|&c| c != ':').map(|c| c.to_digit(16));
    let first = u128::from(digits.next()??);
    digits.try_fold(first, |sum, digit| Some(sum.checked_mul(16)? + u128::from(digit?)))
}
