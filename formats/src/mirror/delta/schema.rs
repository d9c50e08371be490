//! The table's columns, properties and protocol.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use zstore::plumbing::Feed;
use zstore::{Column, ColumnType, Error, Result};

use super::actions::{Action, now_millis};
use super::log::{Log, STORE_PROPERTY, TABLE_PROPERTY};

const WALL_CLOCKS: &str = "timestampNtz";
const DELETION_VECTORS: &str = "deletionVectors";

/// The `protocol` and `metaData` actions, where the log does not have them as they must be.
pub(super) fn definition(feed: &Feed, log: &Log, deletion_vectors: bool) -> Result<Vec<Action>> {
    let listed = log.protocol["writerFeatures"].as_array().into_iter().flatten();
    let mut features: BTreeSet<&str> = listed.filter_map(Value::as_str).collect();
    if matches!(log.protocol["minWriterVersion"].as_u64(), Some(3..=6 | 8..))
        || features.iter().any(|name| ![WALL_CLOCKS, DELETION_VECTORS].contains(name))
    {
        let problem = "another program has turned on a feature that a mirror cannot write";
        return Err(Error::refused(format!("{problem}; delete the folder, and mirror again")));
    }
    let has_wall_clocks = feed.columns.iter().any(|c| c.column_type() == ColumnType::Timestamp);
    features.extend(has_wall_clocks.then_some(WALL_CLOCKS));
    features.extend(deletion_vectors.then_some(DELETION_VECTORS));
    let protocol = match features.is_empty() {
        true => json!({ "minReaderVersion": 1, "minWriterVersion": 2 }),
        false => json!({
            "minReaderVersion": 3, "minWriterVersion": 7,
            "readerFeatures": features, "writerFeatures": features,
        }),
    };
    let fields: Vec<Value> = feed.columns.iter().map(field).collect::<Result<_>>()?;
    let (old, new_id) = (&log.metadata, || uuid::Uuid::new_v4().to_string());
    let mut metadata = json!({
        "id": old["id"].as_str().map_or_else(new_id, String::from),
        "format": { "provider": "parquet", "options": {} },
        "schemaString": json!({ "type": "struct", "fields": fields }).to_string(),
        "partitionColumns": [],
        "createdTime": old["createdTime"].as_i64().unwrap_or_else(now_millis),
        "configuration": { STORE_PROPERTY: feed.position.store, TABLE_PROPERTY: feed.position.table },
    });
    if features.contains(DELETION_VECTORS) {
        metadata["configuration"]["delta.enableDeletionVectors"] = "true".into();
    }
    let protocol = (protocol != log.protocol).then_some(Action::Protocol(protocol));
    Ok(protocol
        .into_iter()
        .chain((metadata != *old).then_some(Action::MetaData(metadata)))
        .collect())
}

fn field(column: &Column) -> Result<Value> {
    let name = match column.column_type() {
        ColumnType::Bool => "boolean".into(),
        ColumnType::Int => "long".into(),
        ColumnType::Float => "double".into(),
        ColumnType::Decimal { precision, scale } => format!("decimal({precision},{scale})"),
        ColumnType::String => "string".into(),
        ColumnType::Binary => "binary".into(),
        ColumnType::Date => "date".into(),
        ColumnType::Timestamp => "timestamp_ntz".into(),
        ColumnType::Instant(_) => "timestamp".into(),
        other => return Err(Error::refused(format!("Delta Lake has no type for {other}"))),
    };
    Ok(json!({ "name": column.name(), "type": name, "nullable": true, "metadata": {} }))
}

/// Whether each column that was at one of these `places` had the name that it has now.
pub(super) fn keeps_names(feed: &Feed, log: &Log, places: &[Option<usize>]) -> bool {
    let old = log.metadata["schemaString"].as_str().unwrap_or_default();
    let old: Value = serde_json::from_str(old).unwrap_or_default();
    let mut columns = feed.columns.iter().zip(places);
    columns.all(|(column, place)| place.is_none_or(|at| old["fields"][at]["name"] == column.name()))
}
