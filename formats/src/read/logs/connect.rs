//! The types that a Kafka Connect schema gives the columns of Debezium's rows.

use std::collections::HashMap;

use serde::Deserialize;
use zstore::ColumnType;

use super::kind::{Kind, Kinds, MICROSECOND, MILLISECOND, NANOSECOND, decimal_type};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    r#type: String,
    field: String,
    name: Option<String>,
    parameters: Option<HashMap<String, String>>,
    fields: Option<Vec<Schema>>,
}

/// The kinds of the columns, from the schema of a whole message.
pub(super) fn kinds(json: &str) -> Result<Kinds, String> {
    let message: Schema = serde_json::from_str(json)
        .map_err(|_| "the message's `schema` is not one of Kafka Connect's")?;
    let is_row = |part: &Schema| matches!(&*part.field, "before" | "after");
    let rows = message.fields.into_iter().flatten().filter(is_row);
    let columns = rows.flat_map(|row| row.fields).flatten();
    columns.map(|column| Ok((column.field.clone(), column.kind()?))).collect()
}

impl Schema {
    fn kind(&self) -> Result<Kind, String> {
        let name = self.name.as_deref().unwrap_or_default();
        let prefixes = ["io.debezium.time.", "io.debezium.data.", "org.apache.kafka.connect.data."];
        let name = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or_default();
        Ok(match (name, &*self.r#type) {
            ("Date", _) => Kind::Days,
            ("Timestamp", _) => Kind::Timestamp(MILLISECOND),
            ("MicroTimestamp", _) => Kind::Timestamp(MICROSECOND),
            ("NanoTimestamp", _) => Kind::Timestamp(NANOSECOND),
            ("Time", _) => Kind::TimeOfDay(MILLISECOND),
            ("MicroTime", _) => Kind::TimeOfDay(MICROSECOND),
            ("NanoTime", _) => Kind::TimeOfDay(NANOSECOND),
            ("ZonedTimestamp", _) => Kind::Text(ColumnType::INSTANT),
            ("IsoDate", _) => Kind::WallClock(ColumnType::Date),
            ("IsoTimestamp", _) => Kind::WallClock(ColumnType::Timestamp),
            ("Decimal", _) => self.decimal()?,
            ("VariableScaleDecimal", _) => Kind::Unknown,
            (_, "boolean") => Kind::Text(ColumnType::Bool),
            (_, "int8" | "int16" | "int32" | "int64") => Kind::Text(ColumnType::Int),
            (_, "float" | "double" | "float32" | "float64") => Kind::Text(ColumnType::Float),
            (_, "bytes") => Kind::Base64,
            _ => Kind::Text(ColumnType::String),
        })
    }

    fn decimal(&self) -> Result<Kind, String> {
        let number = |name| self.parameters.as_ref()?.get(name)?.parse::<i16>().ok();
        let scale = number("scale")
            .ok_or_else(|| format!("the schema gives the decimal `{}` no scale", self.field))?;
        let precision = number("connect.decimal.precision").unwrap_or(38);
        Ok(Kind::Decimal { scale, column_type: decimal_type(precision, scale) })
    }
}
