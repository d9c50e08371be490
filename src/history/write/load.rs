//! What the caller asks of a load, and what it reports.

use std::time::Duration;

use crate::input::{LOG_OPERATION, LOG_TIME};
use crate::table::{StoredTable, WriteOptions, write_option_methods};
use crate::values::same_name;
use crate::{Input, OnEmpty, Period, TableSpec, Time, Value};

#[derive(Clone, Debug)]
pub(super) enum Timing {
    At(Time),
    /// Each source has its own time.
    Dated,
    Column(String),
}

/// Which of two differing rows for one key and one time wins, where no sequence says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnDuplicate {
    /// Neither: the load is refused. The default, except as [`Last`](Self::Last) says.
    Fail,
    /// The one that comes first in the input.
    First,
    /// The one that comes last. The default with an operation column, and with a time column
    /// and a sequence column together.
    Last,
}

/// What an input says about a history table. Loads may come in any order, and may be repeated.
///
/// ```
/// # use zstore::{*, jiff::civil::date};
/// # #[derive(serde::Serialize, serde::Deserialize)]
/// # struct Price { item: String, cents: i64 }
/// # let price = |item: &str, cents| Price { item: item.into(), cents };
/// # let folder = tempfile::tempdir()?;
/// # let store = Store::open_or_create(&folder)?;
/// # let mut txn = store.begin();
/// # txn.create_table("prices", TableSpec::history::<Price>(["item"])?)?;
/// let first = date(2024, 5, 1);
/// txn.load_rows("prices", Load::snapshot(first), &[price("tea", 300), price("jam", 90)])?;
/// let summary = txn.load_rows("prices", Load::snapshot(first.tomorrow()?), &[price("tea", 320)])?;
/// assert_eq!((summary.updated, summary.deleted), (1, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Load {
    pub(super) timing: Timing,
    pub(super) is_snapshot: bool,
    pub(super) is_messages: bool,
    pub(super) ignores_positions: bool,
    pub(super) pads_old_rows: bool,
    pub(super) on_empty: Option<OnEmpty>,
    pub(super) max_deletes: Option<f64>,
    pub(super) op_column: Option<String>,
    pub(super) delete_values: Vec<String>,
    pub(super) sequence_columns: Vec<String>,
    /// Each column, with its value unless the rows give it.
    pub(super) scope: Vec<(String, Option<Value>)>,
    pub(super) is_partial: bool,
    pub(super) unchanged: Option<String>,
    pub(super) on_duplicate: Option<OnDuplicate>,
    pub(crate) write: WriteOptions,
    pub(super) replaces: bool,
    pub(super) replaced_period: Option<Period>,
    pub(super) max_updates: Option<f64>,
    pub(super) sync: SyncOptions,
}

/// Each fact of a load, compared with what its key held at that time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadSummary {
    /// The key was absent.
    pub inserted: u64,
    /// The key held another row.
    pub updated: u64,
    /// The key was present, and now is not.
    pub deleted: u64,
    /// The fact said nothing new, or lost to a higher sequence.
    pub unchanged: u64,
    /// The rows that went to [`Input::rejects`], and state no fact.
    pub rejected: u64,
    /// Whether this was an increment for a time that had facts already, to which it only added.
    /// A correction needs [`Load::replace`].
    pub added_to_earlier_load: bool,
    /// Whether a replace had no rows, and so only withdrew facts, which no count shows.
    pub withdrew_without_rows: bool,
    /// Whether the table had seen the load id, so that nothing was read or written.
    pub already_loaded: bool,
}

impl LoadSummary {
    /// The counts of facts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        let Self { inserted, updated, deleted, unchanged, .. } = *self;
        vec![
            ("inserted", inserted),
            ("updated", updated),
            ("deleted", deleted),
            ("unchanged", unchanged),
        ]
    }
}

impl Load {
    write_option_methods!();

    fn new(timing: Timing, is_snapshot: bool) -> Self {
        Self {
            timing,
            is_snapshot,
            is_messages: false,
            ignores_positions: false,
            pads_old_rows: false,
            on_empty: None,
            max_deletes: None,
            op_column: None,
            delete_values: Vec::new(),
            sequence_columns: Vec::new(),
            scope: Vec::new(),
            is_partial: false,
            unchanged: None,
            on_duplicate: None,
            write: WriteOptions::default(),
            replaces: false,
            replaced_period: None,
            max_updates: None,
            sync: SyncOptions::default(),
        }
    }

    /// At `time`, the input's keys hold these rows. It says nothing about other keys.
    ///
    /// On a date table, a time of day orders the loads of that day, whichever comes first.
    pub fn increment(time: impl Into<Time>) -> Self {
        Self::new(Timing::At(time.into()), false)
    }

    /// At `time`, the input is the whole table: every other key is absent. It supersedes all that
    /// was stated for that time, but for what a date table has for a later time of that day.
    pub fn snapshot(time: impl Into<Time>) -> Self {
        Self::new(Timing::At(time.into()), true)
    }

    /// An increment whose rows each carry their own time, in `time_column`.
    pub fn change_log(time_column: impl Into<String>) -> Self {
        Self::new(Timing::Column(time_column.into()), false)
    }

    /// The changes in an input of messages, as `zstore_formats::open_messages` gives it. They carry
    /// their times, operations and order. A change that is later in the log never loses because its
    /// clock is behind, and new columns are added.
    pub fn messages() -> Self {
        Self { is_messages: true, ..Self::change_log(LOG_TIME).op_column(LOG_OPERATION) }
    }

    /// Orders [messages](Self::messages) by their times and the input alone, for a log whose
    /// positions have begun anew.
    pub fn no_positions(mut self) -> Self {
        self.ignores_positions = true;
        self
    }

    /// An increment for each time of an [`Input::dated`].
    pub fn dated_increments() -> Self {
        Self::new(Timing::Dated, false)
    }

    /// A snapshot for each time of an [`Input::dated`].
    pub fn dated_snapshots() -> Self {
        Self::new(Timing::Dated, true)
    }

    /// What a snapshot or a replace with no rows does. By default it is refused.
    pub fn on_empty(mut self, on_empty: OnEmpty) -> Self {
        self.on_empty = Some(on_empty);
        self
    }

    /// Refuses the load if it deletes more than this percentage of the keys. It overrides the
    /// table's cap, and the default guards: a snapshot or a replace may not take over half of 20
    /// keys or more, nor may a filtered snapshot delete a key whose row fails the filter.
    pub fn max_deletes(mut self, percent: f64) -> Self {
        self.max_deletes = Some(percent);
        self
    }

    /// Refuses the load if it updates more than this percentage of the keys. It overrides the
    /// table's cap.
    pub fn max_updates(mut self, percent: f64) -> Self {
        self.max_updates = Some(percent);
        self
    }

    /// The column that tells deletes from other rows. In any letter case, `d`, `delete` and `-D`
    /// are deletes; `c`, `r`, `u`, `i`, `insert`, `update`, `upsert`, `+I`, `+U` and
    /// `update_postimage` state a row. `-U` and `update_preimage` are before images: the key is
    /// absent, unless any load has a row for it at that time.
    pub fn op_column(mut self, name: impl Into<String>) -> Self {
        self.op_column = Some(name.into());
        self
    }

    /// The values of the operation column that are deletes. Every other value then states a row,
    /// but for those of a before image.
    pub fn delete_values(mut self, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.delete_values = values.into_iter().map(Into::into).collect();
        self
    }

    /// A column of integers of any size, LSNs such as `0/16B3748`, times or text. Of two facts for
    /// one key and time, the higher wins, whichever load brings it.
    pub fn sequence_column(self, name: impl Into<String>) -> Self {
        self.sequence_columns([name])
    }

    /// A [sequence](Self::sequence_column) of several columns, which compare from left to right.
    pub fn sequence_columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.sequence_columns = names.into_iter().map(Into::into).collect();
        self
    }

    /// Makes a snapshot speak only for the rows that have this value: no other key holds such a row.
    /// The input may lack the column, unless this is called again to give it another value. The
    /// first scoped load fixes the table's scope columns.
    pub fn scope(mut self, column: impl Into<String>, value: impl Into<Value>) -> Self {
        self.scope.push((column.into(), Some(value.into())));
        self
    }

    /// Makes each value that the input has in this column a [scope](Self::scope).
    pub fn scope_by(mut self, column: impl Into<String>) -> Self {
        self.scope.push((column.into(), None));
        self
    }

    /// A column that the input lacks, or a field that a JSON object lacks, stays as it was. Where
    /// the key held nothing, it is NULL.
    pub fn partial(mut self) -> Self {
        self.is_partial = true;
        self
    }

    /// A cell of text that is `marker` stays as it was. That does not go for the key.
    pub fn unchanged(mut self, marker: impl Into<String>) -> Self {
        self.unchanged = Some(marker.into());
        self
    }

    /// Which of two differing rows for one key and time wins, where no sequence says.
    pub fn on_duplicate(mut self, on_duplicate: OnDuplicate) -> Self {
        self.on_duplicate = Some(on_duplicate);
        self
    }

    /// First withdraws all that was loaded for this load's time.
    pub fn replace(mut self) -> Self {
        self.replaces = true;
        self
    }

    /// First withdraws all that was loaded for `period`. A fact outside it refuses the load.
    pub fn replace_period(mut self, period: impl Into<Period>) -> Self {
        self.replaced_period = Some(period.into());
        self.replace()
    }

    pub(super) fn time_column(&self) -> Option<&str> {
        match &self.timing {
            Timing::Column(name) => Some(name),
            _ => None,
        }
    }

    /// The columns that say when, how and in what order the rows changed.
    pub(super) fn log_columns(&self) -> impl Iterator<Item = &str> {
        let sequence = self.sequence_columns.iter().map(String::as_str);
        self.time_column().into_iter().chain(self.op_column.as_deref()).chain(sequence)
    }

    /// The scope columns that the load gives a value, and so the input may lack.
    pub(crate) fn constants(&self) -> Vec<(String, Value)> {
        let count = |name: &str| self.scope.iter().filter(|own| same_name(&own.0, name)).count();
        let single = self.scope.iter().filter(|(name, _)| count(name) == 1);
        single.filter_map(|(name, value)| Some((name.clone(), value.clone()?))).collect()
    }

    /// The spec, with the input's key for a new table that lacks one. The key of a log of changes
    /// tells its entries apart, and not the rows that they are about.
    pub(crate) fn spec_for(&self, stored: &StoredTable, input: &Input) -> TableSpec {
        let has_time = |key: &[String]| {
            self.time_column().is_some_and(|time| key.iter().any(|part| same_name(part, time)))
        };
        let needs_key =
            !stored.exists() && self.write.spec.key.is_none() && self.op_column.is_none();
        let own =
            if let Timing::At(time) = self.timing { Some(time) } else { self.sync.deletes_at };
        let spec =
            self.write.spec.clone().for_times(own.into_iter().chain(input.times.iter().copied()));
        match input.key() {
            Some(key) if needs_key && (self.sync.is_incremental || !has_time(&key)) => {
                spec.key(key)
            }
            _ => spec,
        }
    }
}

/// What a load does to follow a source.
#[derive(Clone, Debug, Default)]
pub(in crate::history) struct SyncOptions {
    pub follows_source: bool,
    pub is_incremental: bool,
    pub lookback: Option<Duration>,
    pub deletes_at: Option<Time>,
}

impl SyncOptions {
    pub fn is_on(&self) -> bool {
        self.follows_source || self.is_incremental
    }
}
