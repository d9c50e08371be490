//! Maxwell's messages: one row in `data`, and the values that an update changed in `old`.

use serde::Deserialize;

use super::change::{
    Action, Change, Envelope, Extent, Fault, Name, Position, Stamp, binlog_number, first_value,
    lacks, micros, shown, text_of,
};
use super::rows::MessageRows;
use crate::Format;
use crate::read::json::{JsonString, JsonText, Object};

#[derive(Default)]
pub(super) struct Maxwell;

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Message<'a> {
    #[serde(borrow)]
    database: Name<'a>,
    #[serde(borrow)]
    table: Name<'a>,
    #[serde(borrow)]
    r#type: Name<'a>,
    ts: Option<i64>,
    #[serde(borrow)]
    position: Name<'a>,
    xoffset: Option<u32>,
    commit: Option<bool>,
    server_id: Option<u64>,
    #[serde(borrow)]
    primary_key_columns: Option<Vec<JsonString<'a>>>,
    #[serde(borrow)]
    data: Option<Object<'a>>,
    #[serde(borrow)]
    old: Option<Object<'a>>,
}

impl Envelope<'_> for Maxwell {
    fn read(&mut self, text: &str, rows: &mut MessageRows) -> Result<Extent, Fault> {
        let (message, extent): (Option<Message>, _) = first_value(text)?;
        message.map_or(Ok(()), |message| message.with_nulls().take(rows)).map(|()| extent)
    }
}

impl Message<'_> {
    /// With `output_nulls=false`, a column that an update set to NULL is only in `old`.
    fn with_nulls(mut self) -> Self {
        if let (Some(data), Some(old)) = (&mut self.data, &self.old) {
            for (name, _) in &old.0 {
                if data.get(&name.0).is_none() {
                    data.0.push((JsonString(name.0.clone()), JsonText("null")));
                }
            }
        }
        self
    }

    fn take(&self, rows: &mut MessageRows) -> Result<(), Fault> {
        let action = match text_of(&self.r#type) {
            "insert" | "bootstrap-insert" => Action::Insert,
            "update" => Action::Update,
            "delete" => Action::Delete,
            "bootstrap-start" | "bootstrap-complete" | "heartbeat" | "table-create"
            | "table-alter" | "table-drop" | "database-create" | "database-alter"
            | "database-drop" => return Ok(()),
            "" => return Err(lacks("type", Format::Maxwell)),
            other => return Err(format!("`{}` is no type of Maxwell's", shown(other)).into()),
        };
        if !rows.takes([text_of(&self.database), "", text_of(&self.table)]) {
            return Ok(());
        }
        let stamp = &Stamp { micros: micros(self.ts, 1_000_000)?, position: self.position() };
        let row = self.data.as_ref().ok_or("the message has no `data`")?;
        rows.name_key(self.primary_key_columns.as_deref().unwrap_or_default());
        Ok(rows.push(&Change { action, stamp, row, old: self.old.as_ref() })?)
    }

    fn position(&self) -> Option<Position> {
        let (file, offset) = text_of(&self.position).rsplit_once(':')?;
        // The last row of a transaction has `commit` in place of its number.
        let row = self.xoffset.unwrap_or(if self.commit == Some(true) { u32::MAX } else { 0 });
        Some(Position::in_binlog(
            binlog_number(file)?,
            offset.parse().ok()?,
            row.into(),
            self.server_id,
        ))
    }
}
