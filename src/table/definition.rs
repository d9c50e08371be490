//! A table's definition, as it is stored.

use bincode::{Decode, Encode};
use zstore_storage::{format, message};
use zstore_txn::Entry;

use super::spelling::TableSpelling;
use super::{HistoryOptions, Schema, SeriesOptions, Units};
use crate::remedies::{SCHEMA, TIME_TYPE};
use crate::{Error, Reason, Result, Zone};

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Definition {
    pub schema: Schema,
    /// The name of the table's time zone, once a write has needed one.
    pub zone: Option<String>,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) enum Kind {
    History(HistoryOptions),
    Partitioned(PartitionOptions),
}

/// The options of a partitioned table. Columns are known by their ids.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct PartitionOptions {
    pub partition_by: Vec<u32>,
    pub series: Option<SeriesOptions>,
}

impl format::Versioned for Definition {
    const VERSION: u32 = 2;

    fn decode_layout(version: u32, bytes: &[u8]) -> Option<Self> {
        match version {
            1 => format::decode::<DefinitionV1>(bytes).map(Self::from),
            _ => format::decode(bytes),
        }
    }
}

/// The layout of version 1. A type in it that gains a field leaves its old layout here.
#[derive(Decode)]
struct DefinitionV1 {
    schema: Schema,
    zone: Option<String>,
    kind: KindV1,
}

#[derive(Decode)]
enum KindV1 {
    History(HistoryOptionsV1),
    Partitioned(PartitionOptions),
}

#[derive(Decode)]
struct HistoryOptionsV1 {
    key: Vec<u32>,
    units: Units,
    untracked: Vec<u32>,
    first_start: Option<i64>,
    surrogate: Option<u32>,
    spelling: TableSpelling,
    max_deletes_percent: Option<f64>,
}

impl From<DefinitionV1> for Definition {
    fn from(DefinitionV1 { schema, zone, kind }: DefinitionV1) -> Self {
        let kind = match kind {
            KindV1::History(old) => Kind::History(HistoryOptions {
                key: old.key,
                units: old.units,
                untracked: old.untracked,
                first_start: old.first_start,
                surrogate: old.surrogate,
                spelling: old.spelling,
                max_deletes_percent: old.max_deletes_percent,
                ..HistoryOptions::default()
            }),
            KindV1::Partitioned(options) => Kind::Partitioned(options),
        };
        Self { schema, zone, kind }
    }
}

impl Definition {
    /// The key of its entry in the log.
    pub const KEY: &[u8] = b"d";

    pub fn zone(&self) -> Result<Option<Zone>> {
        self.zone.as_deref().map(str::parse).transpose()
    }

    /// Refuses the part of a write whose rows made this of the table, and not what was `planned`.
    /// They may give it a zone, which is then UTC and changes no value.
    pub fn check_planned(&self, planned: &Self) -> Result<()> {
        let mut schema = self.schema.clone();
        // Some rows may show a column's currency where others do not.
        for (own, planned) in schema.columns.iter_mut().zip(&planned.schema.columns) {
            own.currency = planned.currency.map(|sign| own.currency.unwrap_or(sign));
        }
        if (&schema, &self.kind) == (&planned.schema, &planned.kind) {
            return Ok(());
        }
        Err(Error::refused(message!(
            "these rows need other columns or types than the write was planned with; give every \
             part the columns of the sample, and declare the types of text with ",
            SCHEMA,
            " and ",
            TIME_TYPE
        ))
        .because(Reason::SchemaMismatch))
    }

    /// It carries the format version of all the table's entries. That of the log's files cannot
    /// stand for them, because a checkpoint copies entries as they are.
    pub fn entry(&self) -> Entry {
        Entry { value: format::encode_versioned(self), segments: Vec::new() }
    }
}
