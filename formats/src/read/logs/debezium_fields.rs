//! The fields of a Debezium message, which serde fills or a [skeleton](crate::read::json::Skeleton) does.

use std::str::FromStr;

use serde::Deserialize;

use super::change::{Name, Position, binlog_position, text_of};
use crate::read::json::{JsonString, JsonText, Object};

/// The members that have fields of their own, as [`Message::set`] numbers them.
pub(super) const GROUPS: [&str; 3] = ["before", "after", "source"];

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub schema: Option<JsonText<'a>>,
    #[serde(borrow)]
    pub payload: Option<Box<Message<'a>>>,
    #[serde(borrow)]
    pub before: Option<Object<'a>>,
    #[serde(borrow)]
    pub after: Option<Object<'a>>,
    #[serde(borrow)]
    pub source: Option<Origin<'a>>,
    #[serde(borrow)]
    pub op: Name<'a>,
    pub ts_ms: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Origin<'a> {
    #[serde(borrow)]
    pub db: Name<'a>,
    #[serde(borrow)]
    pub schema: Name<'a>,
    #[serde(borrow)]
    pub table: Name<'a>,
    pub ts_ms: Option<i64>,
    #[serde(borrow)]
    file: Name<'a>,
    pos: Option<u64>,
    row: Option<u64>,
    server_id: Option<u64>,
    #[serde(borrow)]
    sequence: Name<'a>,
    #[serde(borrow)]
    pub lsn: Option<JsonText<'a>>,
    #[serde(borrow)]
    commit_lsn: Name<'a>,
    #[serde(borrow)]
    change_lsn: Name<'a>,
    event_serial_no: Option<u64>,
    #[serde(borrow)]
    commit_scn: Option<JsonText<'a>>,
    #[serde(borrow)]
    scn: Option<JsonText<'a>>,
}

impl<'a> Message<'a> {
    /// Takes one value as serde would, or gives `None` to leave the whole message to serde.
    #[inline]
    pub fn set(&mut self, group: Option<usize>, name: &'a str, value: JsonText<'a>) -> Option<()> {
        let row = match (group, name) {
            (Some(0), _) => &mut self.before,
            (Some(1), _) => &mut self.after,
            (Some(_), _) => return self.source.get_or_insert_default().set(name, value),
            (None, "op") => return set_text(&mut self.op, value),
            (None, "ts_ms") => return set_number(&mut self.ts_ms, value),
            (None, "schema" | "payload") => return None,
            (None, _) => return Some(()),
        };
        let row = row.get_or_insert_with(|| Object(Vec::with_capacity(16)));
        row.0.push((JsonString(name.into()), value));
        Some(())
    }
}

#[inline]
fn set_text<'a>(field: &mut Name<'a>, JsonText(json): JsonText<'a>) -> Option<()> {
    *field = match json.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
        Some(text) if !text.bytes().any(|byte| byte == b'\\') => Some(JsonString(text.into())),
        None if json == "null" => None,
        _ => serde_json::from_str(json).ok()?,
    };
    Some(())
}

#[inline]
fn set_number<T: FromStr>(field: &mut Option<T>, JsonText(json): JsonText) -> Option<()> {
    *field = if json == "null" { None } else { Some(json.parse().ok()?) };
    Some(())
}

impl<'a> Origin<'a> {
    #[inline]
    fn set(&mut self, name: &str, value: JsonText<'a>) -> Option<()> {
        let json = Some(value).filter(|value| value.0 != "null");
        match name {
            "db" => set_text(&mut self.db, value)?,
            "schema" => set_text(&mut self.schema, value)?,
            "table" => set_text(&mut self.table, value)?,
            "ts_ms" => set_number(&mut self.ts_ms, value)?,
            "file" => set_text(&mut self.file, value)?,
            "pos" => set_number(&mut self.pos, value)?,
            "row" => set_number(&mut self.row, value)?,
            "server_id" => set_number(&mut self.server_id, value)?,
            "sequence" => set_text(&mut self.sequence, value)?,
            "lsn" => self.lsn = json,
            "commit_lsn" => set_text(&mut self.commit_lsn, value)?,
            "change_lsn" => set_text(&mut self.change_lsn, value)?,
            "event_serial_no" => set_number(&mut self.event_serial_no, value)?,
            "commit_scn" => self.commit_scn = json,
            "scn" => self.scn = json,
            _ => {}
        }
        Some(())
    }

    pub fn position(&self) -> Option<Position> {
        let number = |json: Option<JsonText>| digits(json?.get());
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
