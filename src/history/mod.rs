//! History tables, which keep every row that each key has had, with the time in which it held.
//!
//! A write states *facts*: at this time, this key holds this row, or is absent. A key's history is
//! a function of its facts, whatever order they came in. `rule` is that function, `stored` is how
//! files hold its result, `write` feeds an input through it, and `read` answers questions.

mod compaction;
mod create;
mod erase;
mod erased_key;
mod erased_keys;
mod period;
mod read;
mod rule;
mod scan_source;
mod scopes;
mod sequences;
mod shards;
mod spool;
mod stored;
mod upstream;
mod verify;
mod verify_partial;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use erase::Past;
pub(crate) use erased_keys::{ErasedKeys, GivenKeys};
pub use period::Period;
pub use read::{HistoryJoin, HistoryTable, LoadedDay, LoadedScope, Presence, Version};
pub(crate) use scan_source::ScanSource;
use scopes::{SCOPE_COLUMNS_KEY, SCOPE_PREFIX, Scopes};
use sequences::SequenceSpans;
use stored::{HistorySegment, Shape, Stack};
use upstream::Upstream;
pub(crate) use verify::Verified;
pub(crate) use write::{ChangeSink, ShardPart, ShardsPlan};
pub use write::{
    ExpireSummary, Import, ImportSummary, Load, LoadSummary, OnDuplicate, UnloadSummary,
};
pub(crate) use write::{GUARDED_KEYS, GUARDED_PERCENT};
use zstore_storage::{Workers, message};
use zstore_txn::Edit;

use crate::remedies::{APPEND, OVERWRITE, QUERY};
use crate::table::{
    Definition, HistoryOptions, Horizon, Kind, NewSegment, Schema, StoredTable, encode_entry,
};
use crate::values::Clock;
use crate::{Error, Reason, Result, Time, TimeType};

/// The keys of a table's entries in the log. Segments and snapshots have one entry each, under a
/// prefix and their number or time.
const SEGMENT_PREFIX: &[u8] = b"s";
const SNAPSHOT_PREFIX: &[u8] = b"t";
const SNAPSHOT_INSTANT_PREFIX: &[u8] = b"o";
const TRUNCATE_PREFIX: &[u8] = b"u";
const SEQUENCES_KEY: &[u8] = b"q";

pub(crate) const SEGMENT_COUNTER: &str = "segment";
/// Closures name a part by twice its segment's number, which must not overflow.
const LAST_SEGMENT: u64 = 1 << 62;
pub(crate) const SURROGATE_COUNTER: &str = "surrogate";

/// A history table at one commit, or as a write is leaving it.
#[derive(Clone)]
pub(crate) struct History {
    pub stored: StoredTable,
    pub schema: Schema,
    pub options: HistoryOptions,
    pub clock: Clock,
    shape: Shape,
    /// Oldest first.
    segments: Vec<HistorySegment>,
    stack: Arc<Stack>,
    snapshots: Vec<i64>,
    /// In a date table, the instant of each snapshot that was given a time of day, by its day.
    snapshot_instants: BTreeMap<i64, i64>,
    /// The position in its log of each snapshot that was a truncate, as the rest of a sequence.
    truncates: BTreeMap<i64, Vec<u8>>,
    scopes: Scopes,
    sequences: SequenceSpans,
    horizon: Option<Horizon>,
    counters: Counters,
    upstream: Upstream,
}

/// The last numbers given out. Neither is ever given again, even after a restore or a drop.
#[derive(Clone, Copy, Debug)]
struct Counters {
    segment: u64,
    surrogate: i64,
}

impl History {
    /// A table with this definition and no facts.
    fn empty(stored: StoredTable, definition: Definition) -> Result<Self> {
        let zone = definition.zone()?;
        let Definition { schema, kind: Kind::History(options), .. } = definition else {
            return Err(Error::refused(message!(
                format!(
                    "table `{}` is partitioned and has no history; write to it with ",
                    stored.name
                ),
                OVERWRITE,
                " or ",
                APPEND,
                ", and read it with ",
                QUERY
            ))
            .because(Reason::SchemaMismatch));
        };
        options.check(&schema)?;
        let counters = Counters {
            segment: stored.entries.counter(SEGMENT_COUNTER),
            surrogate: stored.entries.counter(SURROGATE_COUNTER).cast_signed(),
        };
        if counters.segment > LAST_SEGMENT {
            return Err(stored.damaged());
        }
        Ok(Self {
            clock: options.clock(zone),
            shape: Shape::new(&schema, &options),
            stored,
            schema,
            options,
            segments: Vec::new(),
            stack: Arc::default(),
            snapshots: Vec::new(),
            snapshot_instants: BTreeMap::new(),
            truncates: BTreeMap::new(),
            scopes: Scopes::default(),
            sequences: SequenceSpans::default(),
            horizon: None,
            counters,
            upstream: Upstream::default(),
        })
    }

    pub fn open(stored: StoredTable) -> Result<Self> {
        let mut history = Self::empty(stored.clone(), stored.definition()?)?;
        let entries = &stored.entries;
        for (_, entry) in entries.with_prefix(SNAPSHOT_PREFIX) {
            history.snapshots.push(stored.decode(entry)?);
        }
        history.snapshots.sort_unstable();
        history.horizon = stored.horizon()?;
        for (_, entry) in entries.with_prefix(SNAPSHOT_INSTANT_PREFIX) {
            let (day, instant) = stored.decode(entry)?;
            if history.snapshots.binary_search(&day).is_err() {
                return Err(stored.damaged());
            }
            history.snapshot_instants.insert(day, instant);
        }
        for (_, entry) in entries.with_prefix(TRUNCATE_PREFIX) {
            let (time, position): (i64, &[u8]) = stored.decode(entry)?;
            if history.snapshots.binary_search(&time).is_err() {
                return Err(stored.damaged());
            }
            history.truncates.insert(time, position.into());
        }
        history.scopes = history.stored_scopes()?;
        if let Some(entry) = entries.get(SEQUENCES_KEY) {
            history.sequences = stored.decode(entry)?;
        }
        for (_, entry) in entries.with_prefix(SEGMENT_PREFIX) {
            let &[file] = &entry.segments[..] else { return Err(stored.damaged()) };
            let label: stored::Label = stored.decode(entry)?;
            if label.number > LAST_SEGMENT {
                return Err(stored.damaged());
            }
            history.segments.push(HistorySegment::open(&stored, label, file)?);
        }
        history.upstream = Upstream::of(&stored)?;
        history.restack();
        Ok(history)
    }

    /// What turns the entries that the table was opened from into its present state.
    pub fn edits(&self) -> Vec<Edit> {
        // Version 1 has no horizon, and no instants or positions of snapshots, so a table with any
        // of them must not pass for one.
        let has_details = !self.snapshot_instants.is_empty() || !self.truncates.is_empty();
        let definition = match self.horizon.is_none() && !has_details {
            true => self.stored.definition_entry(&self.definition()),
            false => self.definition().entry(),
        };
        let mut entries = BTreeMap::from([(Definition::KEY.to_vec(), definition)]);
        entries.extend(self.snapshots.iter().map(|time| {
            ([SNAPSHOT_PREFIX, &time.to_be_bytes()].concat(), encode_entry(time, vec![]))
        }));
        entries.extend(self.snapshot_instants.iter().map(|(day, instant)| {
            let key = [SNAPSHOT_INSTANT_PREFIX, &day.to_be_bytes()].concat();
            (key, encode_entry((day, instant), vec![]))
        }));
        entries.extend(self.segments.iter().map(|segment| {
            let key = [SEGMENT_PREFIX, &segment.label.number.to_be_bytes()].concat();
            (key, encode_entry(segment.label, vec![segment.file]))
        }));
        entries.extend(self.truncates.iter().map(|(time, position)| {
            (
                [TRUNCATE_PREFIX, &time.to_be_bytes()].concat(),
                encode_entry((time, position), vec![]),
            )
        }));
        entries.extend(self.scopes.entries());
        if !self.sequences.is_empty() {
            entries.insert(SEQUENCES_KEY.to_vec(), encode_entry(&self.sequences, vec![]));
        }
        entries.extend(self.horizon.map(|own| (Horizon::KEY.to_vec(), encode_entry(own, vec![]))));
        let old = &self.stored.entries;
        let prefixes = [
            SEGMENT_PREFIX,
            SNAPSHOT_PREFIX,
            SNAPSHOT_INSTANT_PREFIX,
            TRUNCATE_PREFIX,
            SEQUENCES_KEY,
            Horizon::KEY,
            SCOPE_COLUMNS_KEY,
            SCOPE_PREFIX,
        ];
        let listed = prefixes.into_iter().flat_map(|prefix| old.with_prefix(prefix));
        let gone = listed.filter(|(key, _)| !entries.contains_key(*key));
        let mut edits: Vec<Edit> = gone.map(|(key, _)| Edit::Delete(key.into())).collect();
        let changed = entries.into_iter().filter(|(key, entry)| old.get(key) != Some(entry));
        edits.extend(changed.map(|(key, entry)| Edit::Put(key, entry)));
        edits.extend(self.upstream.edit(old));
        edits.extend(old.raise(SEGMENT_COUNTER, self.counters.segment));
        edits.extend(old.raise(SURROGATE_COUNTER, self.counters.surrogate.cast_unsigned()));
        edits
    }

    /// Forgets every fact.
    pub fn truncate(&mut self) {
        self.segments.clear();
        self.snapshots.clear();
        self.snapshot_instants.clear();
        self.truncates.clear();
        self.scopes = Scopes::default();
        self.sequences = SequenceSpans::default();
        self.upstream.watermark = None;
        self.horizon = None;
        self.restack();
    }

    fn definition(&self) -> Definition {
        let kind = Kind::History(self.options.clone());
        Definition {
            schema: self.schema.clone(),
            zone: self.clock.zone.map(|zone| zone.to_string()),
            kind,
        }
    }

    /// Takes on new columns or options, under which the stored rows still read as they are.
    fn redefine(&mut self, mut schema: Schema, options: HistoryOptions) -> Result<()> {
        schema.settle_instants(self.clock.zone);
        self.clock = options.clock(self.clock.zone);
        options.check(&schema)?;
        self.shape = Shape::new(&schema, &options);
        (self.schema, self.options) = (schema, options);
        self.keep_mark_details();
        Ok(())
    }

    /// Finishes `segment` and makes it the newest of `shard`, unless it has no rows. The caller
    /// then [restacks](Self::restack).
    fn push_segment(&mut self, segment: NewSegment, shard: u32, is_archive: bool) -> Result<()> {
        let Some(file) = segment.finish()? else { return Ok(()) };
        let (least, count) = (self.counters.segment + 1, u64::from(self.options.shard_count()));
        self.counters.segment = least + (u64::from(shard) + count - least % count) % count;
        let label = stored::Label { number: self.counters.segment, is_archive };
        self.segments.push(HistorySegment::open(&self.stored, label, file)?);
        Ok(())
    }

    fn restack(&mut self) {
        self.stack = Arc::new(Stack::new(&self.segments));
        self.keep_mark_details();
    }

    fn keep_mark_details(&mut self) {
        if self.stack.has_mark_details() {
            self.shape.add_mark_details();
        }
    }

    /// The earliest time that has not expired.
    fn kept_from(&self) -> i64 {
        self.horizon.map_or(i64::MIN, |horizon| horizon.time)
    }

    fn check_kept(&self, time: i64) -> Result<()> {
        Horizon::check(self.horizon, time, &self.stored.name, &self.clock)
    }

    /// The unit that a read at `time` is for, unless that has expired.
    fn read_time(&self, time: &Time) -> Result<i64> {
        let units = self.clock.resolve(time)?;
        self.check_kept(units).map(|()| units)
    }

    fn has_dates(&self) -> bool {
        self.clock.time_type == TimeType::Date
    }

    fn workers(&self) -> &Workers {
        &self.stored.context.workers
    }
}
