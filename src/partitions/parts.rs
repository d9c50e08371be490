//! An overwrite or an append whose rows are written by several processes.
//!
//! Each writes a piece for each partition that it has rows for, and needs only the table's
//! definition for that. The commit puts the pieces in, in the order of the parts.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use zstore_storage::message;
use zstore_txn::{Edit, Entry};

use super::matching::Statics;
use super::{Partition, PartitionKey, Partitioned, Piece};
use crate::remedies::WHERE;
use crate::table::{Definition, StoredTable};
use crate::{
    Alter, Append, AppendSummary, Error, ErrorKind, Input, OnEmpty, Overwrite, OverwriteSummary,
    PartitionSpec, Result, TableSpec, Zone,
};

/// What holds for all the parts of a write.
#[derive(Encode, Decode)]
pub(crate) struct PiecesPlan {
    definition: Definition,
    /// Each partition column's static value, spelled as a key.
    statics: Vec<Option<Vec<u8>>>,
}

/// What one process has written.
#[derive(Encode, Decode)]
pub(crate) struct PiecesPart {
    has_zone: bool,
    /// By partition, each as if it were all of that.
    pieces: Vec<(Vec<u8>, Entry)>,
}

type NewPartitions = BTreeMap<PartitionKey, Partition>;

impl StoredTable {
    /// A partitioned table with only the partitions that are `kept`, by their places.
    pub fn with_partitions(&self, kept: impl Fn(usize) -> bool) -> Self {
        self.keeping(PartitionKey::new([]).bytes(), |at, _| kept(at))
    }
}

impl PiecesPlan {
    fn new(
        stored: &StoredTable,
        spec: &TableSpec,
        partitions: &PartitionSpec,
        sample: &Input,
    ) -> Result<Self> {
        let (table, statics, _) = write_pieces(stored, spec, partitions, sample)?;
        Ok(Self { definition: table.definition(), statics: spelled(&statics) })
    }

    fn write_part(
        &self,
        stored: &StoredTable,
        spec: &TableSpec,
        partitions: &PartitionSpec,
        input: &Input,
    ) -> Result<PiecesPart> {
        let mut spec = spec.clone();
        spec.implied_zone = self.definition.zone()?;
        let (table, statics, pieces) = write_pieces(stored, &spec, partitions, input)?;
        table.definition().check_planned(&self.definition)?;
        self.check_statics(&statics)?;
        let entry = |(key, piece): (PartitionKey, Piece)| {
            (key.bytes().to_vec(), Partition { pieces: vec![piece] }.entry())
        };
        let has_zone = table.reading.zone.is_some();
        Ok(PiecesPart { has_zone, pieces: pieces.into_iter().map(entry).collect() })
    }

    fn check_statics(&self, statics: &Statics) -> Result<()> {
        match spelled(statics) == self.statics {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::Conflict,
                "the write names other partitions than it was planned for, as `today` does after \
                 midnight; run it again",
            )),
        }
    }

    /// The table with the planned columns, and the pieces that are to join it.
    fn gather(
        &self,
        stored: &StoredTable,
        parts: Vec<PiecesPart>,
    ) -> Result<(Partitioned, NewPartitions)> {
        let entries = parts.iter().flat_map(|part| &part.pieces);
        stored.adopt(entries.clone().flat_map(|(_, entry)| entry.segments.clone()))?;
        let mut new = NewPartitions::new();
        for (key, entry) in entries {
            let pieces = Partition::decode(stored, entry)?.pieces;
            new.entry(PartitionKey::from_bytes(key)).or_default().pieces.extend(pieces);
        }
        let mut table = self.table(stored.clone())?;
        let has_zone = parts.iter().any(|part| part.has_zone);
        table.reading.zone = self.definition.zone()?.or(has_zone.then_some(Zone::UTC));
        Ok((table, new))
    }

    /// It rewrites the table where a column has widened.
    fn table(&self, stored: StoredTable) -> Result<Partitioned> {
        if !stored.exists() {
            return Partitioned::empty(stored, self.definition.clone());
        }
        let mut table = Partitioned::open(stored)?;
        let zone = self.definition.zone()?.filter(|_| table.reading.zone.is_none());
        if let Some(zone) = zone.filter(|zone| zone.shifts()) {
            table = table.alter(&Alter::new().time_zone(zone.name()))?;
        }
        let planned = &self.definition.schema;
        let widened = planned.columns.iter().filter(|new| {
            table.schema.has(new.id) && table.schema.by_id(new.id).column_type != new.column_type
        });
        let alter = widened.fold(Alter::new(), |alter, new| alter.retype(new.column(), new.typing));
        if let Some(alter) = alter.if_any() {
            table = table.alter(&alter)?;
        }
        table.schema = planned.clone();
        Ok(table)
    }
}

fn write_pieces(
    stored: &StoredTable,
    spec: &TableSpec,
    partitions: &PartitionSpec,
    input: &Input,
) -> Result<(Partitioned, Statics, BTreeMap<PartitionKey, Piece>)> {
    input.check_has_headers("check that it was written whole")?;
    let hollow = stored.with_partitions(|_| false);
    let (mut table, header) = Partitioned::for_input(hollow, spec, partitions, input, None)?;
    let statics = table.statics(partitions, spec)?;
    let pieces = table.write_input(&header, &statics)?;
    Ok((table, statics, pieces))
}

fn spelled(statics: &Statics) -> Vec<Option<Vec<u8>>> {
    let values = statics.0.iter().map(Option::as_ref);
    values.map(|value| Some(PartitionKey::new([value?.cell(0)]).bytes().to_vec())).collect()
}

impl Overwrite {
    /// What all processes must be told alike.
    pub(crate) fn outline(&self) -> String {
        format!("overwrite {:?}", (self.on_empty, self.prune, &self.write.load_id))
    }

    pub(crate) fn plan(&self, stored: &StoredTable, sample: &Input) -> Result<PiecesPlan> {
        self.check_unfiltered(sample)?;
        PiecesPlan::new(stored, &self.write.spec, &self.partitions, sample)
    }

    pub(crate) fn write_part(
        &self,
        plan: &PiecesPlan,
        stored: &StoredTable,
        input: &Input,
    ) -> Result<PiecesPart> {
        self.check_unfiltered(input)?;
        plan.write_part(stored, &self.write.spec, &self.partitions, input)
    }

    pub(crate) fn join_parts(
        &self,
        plan: &PiecesPlan,
        stored: &StoredTable,
        parts: Vec<PiecesPart>,
        source: &str,
    ) -> Result<(Option<Vec<Edit>>, OverwriteSummary)> {
        let (table, new) = plan.gather(stored, parts)?;
        let statics = table.statics(&self.partitions, &self.write.spec)?;
        plan.check_statics(&statics)?;
        let (table, summary) = self.swap(table, &statics, new, None, source)?;
        Ok((table.map(|table| table.edits(Edit::Put)).transpose()?, summary))
    }

    /// The commit has no input, and so could not spare the partitions that a filter rules out.
    fn check_unfiltered(&self, input: &Input) -> Result<()> {
        match input.has_filter() && (self.prune || self.on_empty == Some(OnEmpty::Clear)) {
            true => Err(Error::usage(message!(
                "an overwrite in two steps that prunes or clears takes no ",
                WHERE
            ))),
            false => Ok(()),
        }
    }
}

impl Append {
    /// What all processes must be told alike.
    pub(crate) fn outline(&self) -> String {
        format!("append {:?}", self.write.load_id)
    }

    pub(crate) fn plan(&self, stored: &StoredTable, sample: &Input) -> Result<PiecesPlan> {
        PiecesPlan::new(stored, &self.write.spec, &self.partitions, sample)
    }

    pub(crate) fn write_part(
        &self,
        plan: &PiecesPlan,
        stored: &StoredTable,
        input: &Input,
    ) -> Result<PiecesPart> {
        plan.write_part(stored, &self.write.spec, &self.partitions, input)
    }

    /// It merges no pieces, since all their rows would then pass through this one process.
    pub(crate) fn join_parts(
        plan: &PiecesPlan,
        stored: &StoredTable,
        parts: Vec<PiecesPart>,
    ) -> Result<(Option<Vec<Edit>>, AppendSummary)> {
        let (mut table, new) = plan.gather(stored, parts)?;
        let rows = new.values().map(Partition::rows).sum();
        table.supersede(new.values().flat_map(|partition| &partition.pieces))?;
        for (key, added) in new {
            let mut partition = table.partition(&key)?.unwrap_or_default();
            partition.pieces.extend(added.pieces);
            table.changed.insert(key, Some(partition));
        }
        let edits = (rows > 0).then(|| table.edits(Edit::Put)).transpose()?;
        Ok((edits, AppendSummary { rows, ..Default::default() }))
    }
}
