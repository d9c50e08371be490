//! The fields of a Debezium message, which serde fills or a [skeleton](crate::read::json::Skeleton) does.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use super::change::{Name, Position, binlog_number, text_of};
use crate::read::json::{JsonString, JsonText, Object, integer, plain_string};

#[derive(Deserialize)]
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

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Origin<'a> {
    #[serde(borrow)]
    pub db: Name<'a>,
    #[serde(borrow)]
    pub schema: Name<'a>,
    #[serde(borrow)]
    pub table: Name<'a>,
    pub ts_ms: Option<i64>,
    #[serde(default, deserialize_with = "file_number")]
    file: Option<u64>,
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

/// Where a value goes in a message.
#[derive(Clone, Copy)]
pub(super) enum Slot<'a> {
    Before(usize),
    After(usize),
    Source(Setter<'a>),
    Operation,
    Time,
    Nowhere,
}

type Setter<'a> = fn(&mut Origin<'a>, JsonText<'a>) -> Option<()>;

impl<'a> Slot<'a> {
    /// The values in the JSON of a message that [`Message::set`] can replace in its change.
    pub fn all_in(json: &'a str, has_payload: bool) -> Option<Vec<(JsonText<'a>, Self)>> {
        let members = |json| Some(serde_json::from_str::<Object>(json).ok()?.0);
        let mut all = Vec::new();
        for (name, value) in members(json)? {
            let numbered = || Some(members(value.0)?.into_iter().enumerate());
            match &*name.0 {
                "payload" if has_payload => all.extend(Self::all_in(value.0, false)?),
                "schema" | "payload" => {}
                "before" | "after" | "source" | "op" | "ts_ms" if has_payload => {}
                "before" | "after" | "source" if value.0 == "null" => {}
                "before" => all.extend(numbered()?.map(|(at, own)| (own.1, Self::Before(at)))),
                "after" => all.extend(numbered()?.map(|(at, own)| (own.1, Self::After(at)))),
                "source" => all.extend(members(value.0)?.into_iter().map(|(name, value)| {
                    (value, Origin::setter(&name.0).map_or(Self::Nowhere, Self::Source))
                })),
                "op" => all.push((value, Self::Operation)),
                "ts_ms" => all.push((value, Self::Time)),
                _ => all.push((value, Self::Nowhere)),
            }
        }
        Some(all)
    }
}

impl<'a> Message<'a> {
    /// The payload, or else the message itself.
    #[inline]
    pub fn change(&self) -> &Self {
        self.payload.as_deref().unwrap_or(self)
    }

    /// Takes one value as serde would, or gives `None` to leave the whole message to serde.
    #[inline(always)]
    pub fn set(&mut self, slot: Slot<'a>, value: JsonText<'a>) -> Option<()> {
        match slot {
            Slot::Before(at) => self.before.as_mut()?.0.get_mut(at)?.1 = value,
            Slot::After(at) => self.after.as_mut()?.0.get_mut(at)?.1 = value,
            Slot::Source(set) => set(self.source.as_mut()?, value)?,
            Slot::Operation => set_text(&mut self.op, value)?,
            Slot::Time => set_number(&mut self.ts_ms, value)?,
            Slot::Nowhere => {}
        }
        Some(())
    }
}

fn set_text<'a>(field: &mut Name<'a>, JsonText(json): JsonText<'a>) -> Option<()> {
    *field = match plain_string(json) {
        Some(text) => Some(JsonString(text.into())),
        None => serde_json::from_str(json).ok()?,
    };
    Some(())
}

fn set_file(field: &mut Option<u64>, value: JsonText) -> Option<()> {
    let mut name = None;
    set_text(&mut name, value).map(|()| *field = binlog_number(text_of(&name)))
}

fn file_number<'a, D: Deserializer<'a>>(name: D) -> Result<Option<u64>, D::Error> {
    Name::deserialize(name).map(|name| binlog_number(text_of(&name)))
}

fn set_json<'a>(field: &mut Option<JsonText<'a>>, value: JsonText<'a>) -> Option<()> {
    *field = Some(value).filter(|value| value.0 != "null");
    Some(())
}

#[inline(always)]
fn set_number<T: FromStr + TryFrom<u64>>(
    field: &mut Option<T>,
    JsonText(json): JsonText,
) -> Option<()> {
    *field = if json == "null" { None } else { Some(integer(json)?) };
    Some(())
}

impl<'a> Origin<'a> {
    fn setter(name: &str) -> Option<Setter<'a>> {
        Some(match name {
            "db" => |own, value| set_text(&mut own.db, value),
            "schema" => |own, value| set_text(&mut own.schema, value),
            "table" => |own, value| set_text(&mut own.table, value),
            "ts_ms" => |own, value| set_number(&mut own.ts_ms, value),
            "file" => |own, value| set_file(&mut own.file, value),
            "pos" => |own, value| set_number(&mut own.pos, value),
            "row" => |own, value| set_number(&mut own.row, value),
            "server_id" => |own, value| set_number(&mut own.server_id, value),
            "sequence" => |own, value| set_text(&mut own.sequence, value),
            "lsn" => |own, value| set_json(&mut own.lsn, value),
            "commit_lsn" => |own, value| set_text(&mut own.commit_lsn, value),
            "change_lsn" => |own, value| set_text(&mut own.change_lsn, value),
            "event_serial_no" => |own, value| set_number(&mut own.event_serial_no, value),
            "commit_scn" => |own, value| set_json(&mut own.commit_scn, value),
            "scn" => |own, value| set_json(&mut own.scn, value),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn position(&self) -> Option<Position> {
        let Some(offset) = self.pos else { return self.other_position() };
        Some(Position::in_binlog(self.file?, offset, self.row.unwrap_or(0), self.server_id))
    }

    /// For a log that is not MySQL's.
    fn other_position(&self) -> Option<Position> {
        let number = |json: Option<JsonText>| digits(json?.get());
        if let Some(commit) = hexadecimal(text_of(&self.commit_lsn)) {
            let change = hexadecimal(text_of(&self.change_lsn)).unwrap_or(0);
            return Some(Position::Numbers([
                commit,
                change,
                self.event_serial_no.unwrap_or(0).into(),
            ]));
        }
        if let Some(change) = number(self.scn) {
            return Some(Position::Numbers([number(self.commit_scn).unwrap_or(change), change, 0]));
        }
        // PostgreSQL's transactions interleave, so the last commit's LSN comes before the change's.
        // There is none until the connector has seen a commit.
        let pair = text_of(&self.sequence).trim_matches(['[', ']']).split_once(',');
        let (commit, change) = pair.map_or((None, None), |(a, b)| (digits(a), digits(b)));
        let change = change.or(number(self.lsn))?;
        Some(Position::Numbers([commit.unwrap_or(change), change, 0]))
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
