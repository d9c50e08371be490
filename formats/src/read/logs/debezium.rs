//! Debezium's messages: `{before, after, source, op}`, bare or as the payload beside a schema.

use super::change::{
    Action, Change, Envelope, Extent, Fault, Stamp, first_value, lacks, micros, shown, text_of,
};
use super::connect;
use super::debezium_fields::{Message, Origin};
use super::debezium_forms::Forms;
use super::rows::MessageRows;
use crate::Format;
use crate::read::json::{JsonText, Object};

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
pub(super) struct Debezium<'a> {
    /// The JSON of the schema that the rows were last given.
    schema: Option<&'a str>,
    forms: Forms<'a>,
}

impl<'a> Envelope<'a> for Debezium<'a> {
    #[inline(always)]
    fn read(&mut self, text: &'a str, rows: &mut MessageRows) -> Result<Extent, Fault> {
        if let Some((message, extent)) = self.forms.read(text)
            && message.change().op.is_some()
        {
            take_if_wanted(message, &mut self.schema, rows)?;
            return Ok(extent);
        }
        self.read_unfamiliar(text, rows)
    }
}

impl<'a> Debezium<'a> {
    #[inline(never)]
    fn read_unfamiliar(&mut self, text: &'a str, rows: &mut MessageRows) -> Result<Extent, Fault> {
        let (message, extent): (Option<Message>, _) = first_value(text)?;
        let json = &text[..extent.length];
        match message {
            None => {}
            Some(message) if message.change().op.is_none() => check_has_no_row(json)?,
            Some(message) => {
                take_if_wanted(&message, &mut self.schema, rows)?;
                self.forms.learn(json, message);
            }
        }
        Ok(extent)
    }
}

fn take_if_wanted<'a>(
    message: &Message<'a>,
    declared: &mut Option<&'a str>,
    rows: &mut MessageRows,
) -> Result<(), Fault> {
    if !is_wanted(message.change(), rows) {
        return Ok(());
    }
    // A schema is most of a message, and those of one form share it, so addresses are compared first.
    let schema = message.schema.map(JsonText::get);
    if schema.map(std::ptr::from_ref) != declared.map(std::ptr::from_ref) && schema != *declared {
        rows.declare(schema.map(connect::kinds).transpose()?.unwrap_or_default());
    }
    *declared = schema;
    take(message.change(), rows)
}

/// An `m` is a message that an application wrote to the log, and belongs to no table.
fn is_wanted(message: &Message, rows: &mut MessageRows) -> bool {
    let table = message
        .source
        .as_ref()
        .map(|own| [text_of(&own.db), text_of(&own.schema), text_of(&own.table)]);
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
    let stamp =
        Stamp { micros: micros(millis, 1000)?, position: origin.and_then(Origin::position) };
    rows.pads_old_rows |= origin.is_some_and(|own| own.lsn.is_some());
    match change {
        Some((action, row)) => rows.push(&Change { action, stamp: &stamp, row, old: before })?,
        None => rows.truncate(stamp)?,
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
