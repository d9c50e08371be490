//! Canal's flat messages: a list of rows, whose values are all strings, with MySQL's types.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use zstore::ColumnType;

use super::change::{
    Action, Change, Envelope, Extent, Fault, Name, Stamp, first_value, lacks, micros, shown,
    text_of,
};
use super::kind::{Kind, Kinds, decimal_type};
use super::rows::MessageRows;
use crate::Format;
use crate::read::json::{JsonString, Object};

#[derive(Default)]
pub(super) struct Canal {
    /// The JSON of the types that the rows were last given.
    types: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Message<'a> {
    #[serde(borrow)]
    database: Name<'a>,
    #[serde(borrow)]
    table: Name<'a>,
    #[serde(borrow)]
    r#type: Name<'a>,
    is_ddl: Option<bool>,
    es: Option<i64>,
    #[serde(borrow)]
    pk_names: Option<Vec<JsonString<'a>>>,
    #[serde(borrow)]
    mysql_type: Option<&'a RawValue>,
    #[serde(borrow)]
    data: Option<Vec<Object<'a>>>,
    #[serde(borrow)]
    old: Option<Vec<Option<Object<'a>>>>,
}

impl Envelope<'_> for Canal {
    fn read(&mut self, text: &str, rows: &mut MessageRows) -> Result<Extent, Fault> {
        let (message, extent): (Option<Message>, _) = first_value(text)?;
        message.map_or(Ok(()), |message| self.take(&message, rows)).map(|()| extent)
    }
}

impl Canal {
    fn take(&mut self, message: &Message, rows: &mut MessageRows) -> Result<(), Fault> {
        let action = match text_of(&message.r#type) {
            "INSERT" | "INIT" => Some(Action::Insert),
            "UPDATE" => Some(Action::Update),
            "DELETE" => Some(Action::Delete),
            "TRUNCATE" => None,
            "" => return Err(lacks("type", Format::Canal)),
            // DDL, a statement's text, a heartbeat and the like.
            _ if message.is_ddl.is_some() && message.data.is_none() => return Ok(()),
            _ if message.is_ddl == Some(true) => return Ok(()),
            other => return Err(format!("`{}` is no type of Canal's", shown(other)).into()),
        };
        if !rows.takes([text_of(&message.database), "", text_of(&message.table)]) {
            return Ok(());
        }
        let stamp = Stamp { micros: micros(message.es, 1000)?, position: None };
        let Some(action) = action else { return Ok(rows.truncate(stamp)?) };
        // Where the server logs statements and not rows, Canal passes on only their text.
        let data = message
            .data
            .as_ref()
            .ok_or("the message has no rows in `data`; the server needs `binlog_format = ROW`")?;
        let types = message.mysql_type.map(RawValue::get);
        if types != self.types.as_deref() {
            rows.declare(types.map(kinds).transpose()?.unwrap_or_default());
            self.types = types.map(Into::into);
        }
        rows.name_key(message.pk_names.as_deref().unwrap_or_default());
        for (at, row) in data.iter().enumerate() {
            let old = message.old.as_ref().and_then(|old| old.get(at)?.as_ref());
            rows.push(&Change { action, stamp: &stamp, row, old })?;
        }
        Ok(())
    }
}

fn kinds(json: &str) -> Result<Kinds, String> {
    let types: HashMap<String, String> = serde_json::from_str(json)
        .map_err(|_| "the message's `mysqlType` is not a name for each column")?;
    Ok(types.into_iter().map(|(column, name)| (column, kind(&name))).collect())
}

/// For a type such as `int(10) unsigned`. The columns are those that a database source gives.
fn kind(mysql_type: &str) -> Kind {
    let lower = mysql_type.to_ascii_lowercase();
    let name = lower.split(['(', ' ']).next().unwrap_or_default();
    let size = mysql_type.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')'));
    let size = size.map_or("", |(size, _)| size);
    let number = |at| size.split(',').nth(at).and_then(|digits| digits.trim().parse().ok());
    Kind::Text(match name {
        "bigint" if lower.contains("unsigned") => decimal_type(20, 0),
        "bit" => match number(0).unwrap_or(1) {
            1 => ColumnType::Bool,
            ..64 => ColumnType::Int,
            _ => decimal_type(20, 0),
        },
        "tinyint" | "smallint" | "mediumint" | "int" | "integer" | "bigint" | "year" | "bool"
        | "boolean" => ColumnType::Int,
        "float" | "double" | "real" => ColumnType::Float,
        "decimal" | "numeric" => match number(0) {
            Some(precision) => decimal_type(precision, number(1).unwrap_or(0)),
            None => return Kind::Number,
        },
        "date" => ColumnType::Date,
        "datetime" | "timestamp" => ColumnType::Timestamp,
        "enum" if !size.is_empty() => return Kind::Enum(labels(size)),
        "set" if !size.is_empty() => return Kind::Set(labels(size)),
        "binary" | "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" | "geometry"
        | "point" | "linestring" | "polygon" | "multipoint" | "multilinestring"
        | "multipolygon" | "geometrycollection" => return Kind::Latin1,
        _ => ColumnType::String,
    })
}

/// The labels in `'a','it''s'`.
fn labels(list: &str) -> Vec<String> {
    let (mut labels, mut characters) = (Vec::new(), list.chars().peekable());
    while let Some(quote) = characters.find(|c| matches!(c, '\'' | '"')) {
        let mut label = String::new();
        while let Some(character) = characters.next() {
            if character == quote && characters.next_if_eq(&quote).is_none() {
                break;
            }
            label.push(character);
        }
        labels.push(label);
    }
    labels
}
