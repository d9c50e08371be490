//! Debezium's messages: `{before, after, source, op}`, bare or as the payload beside a schema.

use super::change::{Action, Change, Envelope, Fault, Stamp, first_value, lacks, shown, text_of};
use super::connect;
use super::debezium_fields::{GROUPS, Message, Origin};
use super::rows::MessageRows;
use crate::Format;
use crate::read::json::{JsonText, Object, Skeleton, past};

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
    skeletons: Vec<Skeleton>,
}

/// Inserts, updates and deletes each have a skeleton, for each table.
const MAX_SKELETONS: usize = 12;

impl Envelope for Debezium {
    fn read(&mut self, text: &str, rows: &mut MessageRows) -> Result<usize, Fault> {
        if let Some(length) = self.read_familiar(text, rows)? {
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
        let schema = message.schema.map(JsonText::get);
        if schema != self.schema.as_deref() {
            rows.declare(schema.map(connect::kinds).transpose()?.unwrap_or_default());
            self.schema = schema.map(Into::into);
        }
        take(change, rows).map(|()| length)
    }
}

impl Debezium {
    /// Reads a change that has the schema of the one before it, or like that one has none. A schema
    /// is most of a message and seldom changes, so it is compared and not parsed again.
    fn read_familiar(
        &mut self,
        text: &str,
        rows: &mut MessageRows,
    ) -> Result<Option<usize>, Fault> {
        let (payload, tail) = match &self.schema {
            None => (Some(text), ""),
            Some(schema) => {
                let heads = [r#"{"schema":"#, schema, r#","payload":"#];
                (heads.into_iter().try_fold(text, |rest, head| rest.strip_prefix(head)), "}")
            }
        };
        let Some(payload) = payload else { return Ok(None) };
        let mut message = Message::default();
        let fitted = self.skeletons.iter().find_map(|skeleton| {
            message = Message::default();
            skeleton.fit(payload, |group, name, value| message.set(group, name, value))
        });
        let Some(length) = fitted.or_else(|| {
            let length;
            (message, length) = first_value(payload).ok()?;
            Some(length)
        }) else {
            return Ok(None);
        };
        let is_change =
            message.op.is_some() && message.schema.is_none() && message.payload.is_none();
        if !is_change || past(tail, &payload[length..]).is_none() {
            return Ok(None);
        }
        if is_wanted(&message, rows) {
            take(&message, rows)?;
        }
        if fitted.is_none() && self.skeletons.len() < MAX_SKELETONS {
            self.skeletons.extend(Skeleton::of(&payload[..length], &GROUPS));
        }
        Ok(Some(text.len() - payload.len() + length + tail.len()))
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
