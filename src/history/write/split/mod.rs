//! A load or an import, one shard at a time.
//!
//! The *plan* is the write with no rows, on the table with no segments: it settles the definition,
//! the snapshot times and the scopes. A *part* is the write with one shard's rows, on the table with
//! that shard's segments, and without the guards. The commit adds the parts up, and asks the guards.

mod import;
mod load;

use std::collections::BTreeMap;
use std::ops::Range;

use bincode::{Decode, Encode};
use zstore_storage::message;
use zstore_txn::Edit;

use super::columns::InputColumns;
use super::ends::{EndUnit, FarEnds};
use super::pipeline::SortedWrite;
use super::tally::Tally;
use crate::context::Context;
use crate::history::rule::ScopeId;
use crate::history::sequences::SequenceSpan;
use crate::history::shards::shards_of;
use crate::history::{History, SEGMENT_PREFIX};
use crate::input::Header;
use crate::remedies::{ALTER_TYPE, SCOPE};
use crate::table::{Definition, Kind, StoredTable, Typing, fit_static};
use crate::values::{Reading, same_name};
use crate::{Error, Input, Reason, Result, TableSpec, TimeType, Value, Zone};

/// What holds for all the shards of a write.
#[derive(Encode, Decode)]
pub(crate) struct ShardsPlan {
    definition: Definition,
    /// Of every entry but the segments.
    edits: Vec<Edit>,
    /// The time of a load or of an import's snapshot, with its instant.
    time: Option<(i64, Option<i64>)>,
    withdrawn: Range<i64>,
    /// Of a scoped snapshot: a shard must empty them even if it has no row in them.
    scopes: Option<Vec<Box<[u8]>>>,
    scope_names: BTreeMap<ScopeId, String>,
    /// A column that the load's filter tests, and the table does not keep.
    unkept: Option<String>,
    is_superseded: bool,
    changes_snapshots: bool,
    end_unit: EndUnit,
    last_surrogate: i64,
}

/// What one shard's write has done.
#[derive(Default, Encode, Decode)]
pub(crate) struct ShardPart {
    /// Of its segments.
    edits: Vec<Edit>,
    last_segment: u64,
    last_surrogate: i64,
    has_zone: bool,
    rows: u64,
    tally: Tally,
    /// Whatever its values decided about how they are read. All shards must have decided alike.
    reading: Option<Vec<u8>>,
    /// The time of its earliest fact, if it has any.
    earliest: Option<i64>,
    /// How many keys it had, at the times that the guards are likely to ask for.
    keys: BTreeMap<i64, u64>,
    sequences: Option<SequenceSpan>,
    adds_to_earlier_load: bool,
    far_ends: FarEnds,
    /// The imported rows that brought their surrogate numbers.
    numbered: u64,
}

impl ShardsPlan {
    /// `history` is as the write of no rows has left it.
    fn new(history: &History) -> Result<Self> {
        if history.stored.exists() && history.options.shards.is_some() {
            check_key_types(history)?;
        }
        Ok(Self {
            definition: history.definition(),
            edits: history.edits(),
            time: None,
            withdrawn: 0..0,
            scopes: None,
            scope_names: BTreeMap::new(),
            unkept: None,
            is_superseded: false,
            changes_snapshots: false,
            end_unit: EndUnit::Day,
            last_surrogate: history.counters.surrogate,
        })
    }

    pub fn shard_count(&self) -> u32 {
        match &self.definition.kind {
            Kind::History(options) => options.shard_count(),
            Kind::Partitioned(_) => 1,
        }
    }

    /// The shard of each row. `constants` are the values of columns that the input may lack. A key
    /// that does not fit goes to any shard, whose write refuses it.
    pub fn shards_of(
        &self,
        spec: &TableSpec,
        constants: &[(String, Value)],
        input: &Input,
        context: &Context,
    ) -> Result<Vec<u32>> {
        let Definition { schema, kind: Kind::History(options), .. } = &self.definition else {
            return Err(Error::usage("only a history table has shards"));
        };
        let (zone, names) = (self.definition.zone()?, schema.names(&options.key));
        let own = schema.columns.iter().filter(|column| Some(column.id) != options.surrogate);
        let by_position = Vec::from_iter(own.map(|column| column.name.clone()));
        let mut header = Header::new(input, &by_position, zone, context)?.with_key(&names);
        header.gaps.constants = constants.iter().map(|(name, _)| name.clone()).collect();
        names.iter().try_for_each(|name| header.require(name))?;
        let declared = names.iter().filter_map(|name| spec.column(name).cloned());
        header.resolve(&[], &TableSpec::new().columns(declared), schema, &[])?;

        let key = Vec::from_iter(options.key.iter().map(|&id| schema.by_id(id)));
        let wanted = Vec::from_iter(key.iter().map(|column| column.column()));
        let mut shards = Vec::new();
        header.read(&Vec::from_iter(header.sources()), &wanted, |mut fitted| {
            for (at, column) in key.iter().enumerate() {
                let given = constants.iter().find(|(name, _)| same_name(name, &column.name));
                if let Some((_, value)) = given.filter(|_| !fitted.has(at)) {
                    let value = fit_static(value, column, &Reading::in_zone(zone), SCOPE)?;
                    fitted.columns[at] = value.take(&vec![0; fitted.places.len()]);
                }
            }
            shards.extend(shards_of(&fitted.columns, options.shard_count()));
            Ok(())
        })?;
        Ok(shards)
    }

    /// `spec`, with what a part could not find out for itself. Dates are left for it to confirm.
    fn pin(&self, mut spec: TableSpec) -> Result<TableSpec> {
        spec.implied_zone = self.definition.zone()?;
        Ok(match &self.definition.kind {
            Kind::History(options) if options.time_type() == TimeType::Timestamp => {
                spec.time_type(TimeType::Timestamp)
            }
            _ => spec,
        })
    }

    /// The description of a shard that is now `history`.
    fn part(&self, history: &History) -> Result<ShardPart> {
        history.definition().check_planned(&self.definition)?;
        let mut edits = history.edits();
        edits.retain(|edit| {
            matches!(edit, Edit::Put(key, _) | Edit::Delete(key) if key.starts_with(SEGMENT_PREFIX))
        });
        Ok(ShardPart {
            edits,
            last_segment: history.counters.segment,
            last_surrogate: history.counters.surrogate,
            has_zone: history.clock.zone.is_some(),
            ..ShardPart::default()
        })
    }

    /// The table after the write but without its segments, none of which is opened.
    fn table(&self, stored: &StoredTable, all: &ShardPart) -> Result<History> {
        let mut history = History::open(stored.with_shards(|_| false)?.after(self.edits.clone()))?;
        history.clock.zone = history.clock.zone.or(all.has_zone.then_some(Zone::UTC));
        history.counters.segment = history.counters.segment.max(all.last_segment);
        history.counters.surrogate = history.counters.surrogate.max(all.last_surrogate);
        Ok(history)
    }

    /// The edits of the whole write, once its files are safe to name.
    fn all_edits(&self, table: &History, of_segments: Vec<Edit>) -> Result<Vec<Edit>> {
        table.stored.adopt(of_segments.iter().flat_map(|edit| match edit {
            Edit::Put(_, entry) => entry.segments.clone(),
            _ => Vec::new(),
        }))?;
        Ok([self.edits.clone(), table.edits(), of_segments].concat())
    }
}

impl ShardPart {
    /// All but their `keys`. `None` if they have read their rows in different ways.
    fn sum(parts: Vec<Self>) -> Option<Self> {
        let mut all = Self::default();
        for part in parts {
            if all.reading.as_ref().zip(part.reading.as_ref()).is_some_and(|(a, b)| a != b) {
                return None;
            }
            all.reading = all.reading.or(part.reading);
            all.edits.extend(part.edits);
            all.last_segment = all.last_segment.max(part.last_segment);
            all.last_surrogate = all.last_surrogate.max(part.last_surrogate);
            all.has_zone |= part.has_zone;
            all.rows += part.rows;
            all.tally.add(part.tally);
            all.earliest = all.earliest.into_iter().chain(part.earliest).min();
            all.sequences = all.sequences.into_iter().chain(part.sequences).reduce(|a, b| {
                let times = a.times.start.min(b.times.start)..a.times.end.max(b.times.end);
                SequenceSpan { times, ..a }
            });
            all.adds_to_earlier_load |= part.adds_to_earlier_load;
            all.far_ends.add(part.far_ends);
            all.numbered += part.numbered;
        }
        Some(all)
    }
}

impl SortedWrite {
    fn without_rows(self, history: &History) -> Result<Self> {
        let rows = InputColumns::new(history, &[], 0).1.finish()?;
        Ok(Self { rows, row_count: 0, ..self })
    }
}

/// A key of another type has another hash, and no shard can give its rows to another.
fn check_key_types(history: &History) -> Result<()> {
    let old = history.stored.definition()?.schema;
    let moves = |id: u32| {
        old.by_id(id).typing != Typing::Pending && !history.schema.reads_as(old.by_id(id))
    };
    history.shape.key.iter().find(|column| moves(column.id)).map_or(Ok(()), |column| {
        let (name, column_type) = (&column.name, column.column_type);
        Err(Error::refused(message!(
            "the key column `{name}` must widen, which moves keys between shards; first run ",
            ALTER_TYPE.on(&history.stored.name).to(format!("{name}:{column_type}"))
        ))
        .because(Reason::SchemaMismatch)
        .in_column(name))
    })
}
