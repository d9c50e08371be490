//! Partitioned tables: rows without a key, split by the values of some columns.
//!
//! Each partition is one entry in the log, under its encoded values, with a list of *pieces*:
//! the segments that hold its rows, in the order they were written. A write takes its rows through
//! `intake` and `split` into one new piece for each partition, and `plan` decides what an overwrite
//! does to the others.

mod append;
mod changes;
mod create;
mod erase;
mod handle;
mod intake;
mod key;
mod listing;
mod matching;
mod overwrite;
mod partition;
mod parts;
mod piece_files;
mod plan;
mod read;
mod remove;
mod rewrite;
mod series;
mod spans;
mod split;
mod verify;

use std::collections::{BTreeMap, BTreeSet};

pub use append::{Append, AppendSummary};
pub use changes::ChangedPartitions;
pub(crate) use erase::PastPieces;
pub use handle::PartitionedTable;
pub(crate) use key::PartitionKey;
pub use overwrite::{Overwrite, OverwriteSummary};
pub(crate) use partition::{Partition, Piece};
pub(crate) use parts::{PiecesPart, PiecesPlan};
pub(crate) use piece_files::OpenPiece;
pub use remove::RemovalSummary;
pub use series::{Coverage, Fill, FillMethod, FillSummary, SeriesCoverage, SlotCounts, Slots};
pub(crate) use spans::Span;
pub(crate) use split::Splitter;
use zstore_storage::{Field, message};
use zstore_txn::Edit;

use crate::partitions::series::{Cursor, SLOT_LENGTH};
use crate::remedies::{AS_OF, LOAD};
use crate::table::{
    Definition, Kind, PartitionOptions, Schema, SeriesOptions, StoredTable, TableColumn,
    encode_entry,
};
use crate::values::Reading;
use crate::{Column, Error, Reason, Result};

/// A partitioned table at one commit, or as a write is leaving it. Partitions are decoded only
/// when they are asked for, so a write to one of many costs what a write to one of few does.
#[derive(Clone)]
pub(crate) struct Partitioned {
    pub stored: StoredTable,
    pub schema: Schema,
    pub options: PartitionOptions,
    pub reading: Reading,
    /// A series table has one from its first default fill on.
    pub cursor: Option<Cursor>,
    /// What the write has done so far; `None` is a dropped partition.
    changed: BTreeMap<PartitionKey, Option<Partition>>,
}

impl Partitioned {
    fn new(stored: StoredTable, definition: Definition) -> Result<Self> {
        let reading = Reading::in_zone(definition.zone()?);
        let Definition { schema, kind: Kind::Partitioned(options), .. } = definition else {
            return Err(Error::refused(message!(
                format!(
                    "table `{}` is a history table, which has no partitions; it is written \
                     with ",
                    stored.name
                ),
                LOAD,
                ", and read with ",
                AS_OF
            ))
            .because(Reason::SchemaMismatch));
        };
        if !options.partition_by.iter().all(|&id| schema.has(id))
            || options.series.as_ref().is_some_and(|series| !series.fits(&schema))
        {
            return Err(stored.damaged());
        }
        let cursor =
            stored.entries.get(Cursor::KEY).map(|entry| stored.decode(entry)).transpose()?;
        Ok(Self { stored, schema, options, reading, cursor, changed: BTreeMap::new() })
    }

    pub fn open(stored: StoredTable) -> Result<Self> {
        Self::new(stored.clone(), stored.definition()?)
    }

    /// What turns the entries that the table was opened from into its present state.
    /// `put` makes the edit for a partition that exists.
    pub fn edits(mut self, put: fn(Vec<u8>, zstore_txn::Entry) -> Edit) -> Result<Vec<Edit>> {
        self.find_same_series()?;
        let definition = (Definition::KEY, Some(self.stored.definition_entry(&self.definition())));
        let cursor = (Cursor::KEY, self.cursor.as_ref().map(|cursor| encode_entry(cursor, vec![])));
        let partitions = self.changed.iter();
        let partitions =
            partitions.map(|(key, new)| (key.bytes(), new.as_ref().map(Partition::entry)));
        let entries = [definition, cursor].into_iter().chain(partitions);
        let changed = entries.filter(|(key, new)| self.stored.entries.get(key) != new.as_ref());
        let edit = |(key, new): (&[u8], _)| match new {
            Some(entry) => put(key.into(), entry),
            None => Edit::Delete(key.into()),
        };
        Ok(changed.map(edit).collect())
    }

    fn definition(&self) -> Definition {
        Definition {
            schema: self.schema.clone(),
            zone: self.reading.zone.map(|zone| zone.to_string()),
            kind: Kind::Partitioned(self.options.clone()),
        }
    }

    /// The pieces that the write has made, in the order of the rows.
    pub fn new_pieces(&mut self) -> impl Iterator<Item = &mut Piece> {
        self.changed.iter_mut().flat_map(|(key, partition)| {
            let old = self.stored.entries.get(key.bytes()).map_or(&[][..], |old| &old.segments);
            let pieces = partition.iter_mut().flat_map(|partition| &mut partition.pieces);
            pieces.filter(|piece| !old.contains(&piece.file))
        })
    }

    fn partition(&self, key: &PartitionKey) -> Result<Option<Partition>> {
        if let Some(changed) = self.changed.get(key) {
            return Ok(changed.clone());
        }
        let entry = self.stored.entries.get(key.bytes());
        entry.map(|entry| Partition::decode(&self.stored, entry)).transpose()
    }

    /// Every partition, in order. No key is decoded, since an alter may have changed their types.
    pub fn partitions(&self) -> Result<Vec<(PartitionKey, Partition)>> {
        let stored = self.stored.entries.with_prefix(PartitionKey::new([]).bytes());
        let stored = stored.map(|(key, _)| PartitionKey::from_bytes(key));
        let keys = stored.chain(self.changed.keys().cloned()).collect::<BTreeSet<_>>().into_iter();
        let found = keys.map(|key| Ok(self.partition(&key)?.map(|partition| (key, partition))));
        found.filter_map(Result::transpose).collect()
    }

    /// Their pieces, in the order of the rows.
    pub fn all_pieces(&self) -> Result<Vec<Piece>> {
        Ok(self.partitions()?.into_iter().flat_map(|(_, partition)| partition.pieces).collect())
    }

    /// Puts other rows in the place of a partition's, for the next default fill to look at.
    fn replace(&mut self, key: PartitionKey, new: Partition) -> Result<()> {
        let old = self.partition(&key)?;
        if let Some((columns, cursor)) = self.series().zip(self.cursor.as_mut()) {
            old.iter().chain([&new]).for_each(|own| cursor.reopen(&columns, &own.pieces));
        }
        self.changed.insert(key, Some(new));
        Ok(())
    }

    /// Drops partitions. They are meant to be gone, so no default fill goes back for their times.
    fn discard(&mut self, keys: Vec<PartitionKey>) -> Result<()> {
        self.changed.extend(keys.into_iter().map(|key| (key, None)));
        if let Some(mut cursor) = self.cursor.take() {
            cursor.retreat(&self.all_pieces()?);
            self.cursor = Some(cursor);
        }
        Ok(())
    }

    /// The ids of the columns that the table's options name.
    pub fn kept_columns(&self) -> Vec<u32> {
        let series = self.options.series.iter().flat_map(SeriesOptions::ids);
        self.options.partition_by.iter().copied().chain(series).collect()
    }

    fn partition_columns(&self) -> Vec<&TableColumn> {
        self.options.partition_by.iter().map(|&id| self.schema.by_id(id)).collect()
    }

    fn columns(&self) -> Vec<Column> {
        self.schema.columns.iter().map(TableColumn::column).collect()
    }

    fn fields(&self) -> Vec<Field> {
        self.schema.columns.iter().map(TableColumn::field).collect()
    }

    /// The table's fields, then any hidden one.
    fn stored_fields(&self) -> Vec<Field> {
        let hidden = self.options.series.as_ref().map(|_| SLOT_LENGTH);
        self.fields().into_iter().chain(hidden).collect()
    }
}
