//! Reading a history table.
//!
//! [`HistoryTable`] is the handle. Most of its reads are a scan of the `versions` that held at a
//! time or in a range. A `lookup` goes straight to one key, `diff` compares two times, `join` finds
//! the version for each row of an input, and `loaded` lists the days that have facts.
//! `changes` compares two commits. `coalesce` and `transitions` follow whole `timelines`, and
//! `interval_join` lays those of two tables side by side.

mod changes;
mod coalesce;
mod diff;
mod interval_join;
mod join;
mod key_spans;
mod loaded;
mod lookup;
mod many;
mod probe;
mod timelines;
mod transitions;
mod versions;

use std::ops::Range;
use std::sync::Arc;

pub use changes::Presence;
pub(super) use diff::change_names;
pub use interval_join::HistoryJoin;
pub use loaded::{LoadedDay, LoadedScope};
pub use lookup::Version;
use serde::de::DeserializeOwned;
use versions::VersionReader;
use zstore_storage::message;

use super::History;
use crate::remedies::{FROM, TO};
use crate::scan::Reader;
use crate::table::{Intervals, OPEN};
use crate::values::{Clock, no_such_column, same_name};
use crate::{
    Column, Description, Error, Input, Key, Result, Scan, TableKind, TableOptions, Time, Value,
};

/// A history table at one commit. Its reads come in key order, and then in time order.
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
/// # txn.load_rows("prices", Load::increment(date(2024, 5, 1)), &[price("tea", 300), price("jam", 90)])?;
/// # txn.load_rows("prices", Load::increment(date(2024, 5, 8)), &[price("tea", 320)])?;
/// # txn.commit()?;
/// let prices = store.view()?.history("prices")?;
/// let tea = prices.get::<Price>("tea", date(2024, 5, 7))?.expect("it was loaded");
/// assert_eq!((tea.row.cents, tea.valid_to), (300, Some(date(2024, 5, 8).into())));
/// assert_eq!(prices.diff(date(2024, 5, 7), date(2024, 5, 8)).count()?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct HistoryTable(pub(crate) Arc<History>);

impl HistoryTable {
    pub(crate) fn new(history: History) -> Self {
        Self(Arc::new(history))
    }

    /// Its own columns, without start and end.
    pub fn columns(&self) -> &[Column] {
        &self.0.shape.columns
    }

    /// The names of the key's columns.
    pub fn key_columns(&self) -> Vec<String> {
        self.0.schema.names(&self.0.options.key)
    }

    /// The columns that loads bring: the key and the values, without surrogate key, start and end.
    pub fn loaded_columns(&self) -> Vec<Column> {
        self.0.row_columns()
    }

    /// The version of one key that was valid at `time`, as one of the caller's structs.
    pub fn get<T: DeserializeOwned>(
        &self,
        key: impl Into<Key>,
        time: impl Into<Time>,
    ) -> Result<Option<Version<T>>> {
        let History { shape, clock, .. } = &*self.0;
        let make = |cell: &mut dyn FnMut(usize) -> Result<Value>| {
            crate::structs::from_row(&shape.columns, clock.zone, cell)
        };
        self.0.get(&key.into(), &time.into(), make)
    }

    /// As [`get`](Self::get), with a value for each of the [columns](Self::columns).
    pub fn get_values(
        &self,
        key: impl Into<Key>,
        time: impl Into<Time>,
    ) -> Result<Option<Version<Vec<Value>>>> {
        self.0.get(&key.into(), &time.into(), |cell| (0..self.columns().len()).map(cell).collect())
    }

    /// The same for each of `keys`, in their order. It sorts them and passes once through the table,
    /// which is faster than a [`get`](Self::get) for each.
    pub fn get_many<T: DeserializeOwned + Send>(
        &self,
        keys: impl IntoIterator<Item: Into<Key>>,
        time: impl Into<Time>,
    ) -> Result<Vec<Option<Version<T>>>> {
        self.0.get_many(keys.into_iter().map(Into::into), &time.into())
    }

    /// The table as it stood at `time`: its own columns.
    pub fn as_of(&self, time: impl Into<Time>) -> Scan {
        let time = time.into();
        self.versions_in(false, move |history| history.read_time(&time).map(|t| t..t + 1), None)
    }

    /// Every version: the table's own columns, then start and end.
    pub fn versions(&self) -> Scan {
        self.overlapping(None, None)
    }

    /// The open versions.
    pub fn current(&self) -> Scan {
        self.versions_in(true, |_| Ok(OPEN - 1..OPEN), None)
    }

    /// The versions that are valid at some time from `from` up to, but without, `to`.
    pub fn overlapping(&self, from: Option<Time>, to: Option<Time>) -> Scan {
        self.versions_in(true, move |history| history.read_period(from, to), None)
    }

    /// The versions of one key.
    pub fn versions_of(&self, key: impl Into<Key>) -> Scan {
        self.versions_in(true, |history| Ok(history.kept_from()..OPEN), Some(key.into()))
    }

    /// The net change from one time to another: a column `change`, which is `insert`, `update` or
    /// `delete`, then the row at `to`, or for a delete the row at `from`.
    pub fn diff(&self, from: impl Into<Time>, to: impl Into<Time>) -> Scan {
        self.diff_between(from.into(), to.into(), false)
    }

    /// As [`diff`](Self::diff), then `old_NAME` for each column outside the key.
    pub fn diff_with_old(&self, from: impl Into<Time>, to: impl Into<Time>) -> Scan {
        self.diff_between(from.into(), to.into(), true)
    }

    /// Each change of any of `columns` from `from` up to, but without, `to`: the key, `changed_at`,
    /// `change` as in a [`diff`](Self::diff), and then `old_NAME` and `new_NAME` for each column.
    /// An insert has no old values, and a delete no new ones. An untracked column is refused.
    pub fn transitions(
        &self,
        columns: impl IntoIterator<Item = impl Into<String>>,
        from: Option<Time>,
        to: Option<Time>,
    ) -> Result<Scan> {
        let names: Vec<String> = columns.into_iter().map(Into::into).collect();
        let reader = transitions::TransitionReader::new(self.0.clone(), &names, from, to)?;
        Ok(Scan::new(reader, &self.0.stored.context, None))
    }

    /// Each version, cut wherever the row of `other` that it refers to changes: its own columns,
    /// those of `other` outside the key, then start and end. Those of `other` are NULL while it has
    /// no such row, and get its name and `_` before a name that clashes.
    ///
    /// If only one table has timestamps, the other's dates are their midnights, in that table's own
    /// zone. `other` must be the whole table, and not one reader's [share](crate::View::share) of it.
    pub fn join_history(&self, other: &Self, join: HistoryJoin) -> Result<Scan> {
        interval_join::scan(self.0.clone(), other.0.clone(), join)
    }

    /// Each row of `input`, in order, then the columns outside the key of the version that was
    /// valid at the row's time; NULL where there was none. A name that clashes gets the table's
    /// name and `_` before it. The input has the key under the table's own names.
    ///
    /// The columns of a `RecordBatch` or a stream come back untouched, whatever their Arrow types.
    ///
    /// ```
    /// # use std::sync::Arc;
    /// # use zstore::{*, arrow_array::*, jiff::civil::date};
    /// # #[derive(serde::Serialize, serde::Deserialize)]
    /// # struct Price { item: String, cents: i64 }
    /// # let store = Store::temporary()?;
    /// # store.ensure_table("prices", TableSpec::history::<Price>(["item"])?)?;
    /// # let mut txn = store.begin();
    /// # txn.put("prices", date(2020, 1, 1), &Price { item: "tea".into(), cents: 300 })?;
    /// # let prices = txn.history("prices")?;
    /// let at = TimestampNanosecondArray::from(vec![1_715_414_400_000_000_001; 2]);
    /// let orders = RecordBatch::try_from_iter([
    ///     ("item", Arc::new(StringArray::from(vec!["tea", "rye"])) as ArrayRef),
    ///     ("at", Arc::new(at.with_timezone("+08:00"))),
    /// ])?;
    /// let joined = prices.join(orders.clone(), "at")?;
    /// assert_eq!(joined.clone().batches()?.next().unwrap()?.columns()[..2], *orders.columns());
    ///
    /// let found = joined.rows::<Option<Price>>()?.collect::<Result<Vec<_>>>()?;
    /// assert!(found[0].is_some() && found[1].is_none());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn join(&self, input: impl Into<Input>, time_column: &str) -> Result<Scan> {
        self.join_on(input, time_column, self.key_columns())
    }

    /// As [`join`](Self::join), where `key_columns` are the input's names for the key's parts.
    pub fn join_on(
        &self,
        input: impl Into<Input>,
        time_column: &str,
        key_columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Scan> {
        let key: Vec<String> = key_columns.into_iter().map(Into::into).collect();
        Ok(self
            .scan(join::JoinReader::new(self.0.clone(), &input.into(), time_column, &key)?, false))
    }

    /// The text that the table [spells](crate::Spelling::open_end) its open ends with, if any.
    pub fn open_end(&self) -> Option<&str> {
        self.0.options.spelling.open_end.as_deref()
    }

    /// The days that have any fact or snapshot, in order.
    pub fn loaded_days(&self) -> Result<Vec<LoadedDay>> {
        self.0.loaded_days()
    }

    /// The scopes that have any snapshot, in the order of their values.
    pub fn loaded_scopes(&self) -> Result<Vec<LoadedScope>> {
        self.0.loaded_scopes()
    }

    /// The time from which the next [incremental](crate::Load::incremental) load reads.
    pub fn watermark(&self) -> Option<Time> {
        self.0.watermark_time()
    }

    /// The name of the source that a load last made it [follow](crate::Load::follow_source).
    pub fn followed_source(&self) -> Option<&str> {
        self.0.upstream.source.as_deref()
    }

    pub(crate) fn describe(&self) -> Result<Description> {
        let History { stored, schema, options, clock, segments, .. } = &*self.0;
        Ok(Description {
            kind: TableKind::History,
            columns: self.0.shape.columns.clone(),
            key: schema.names(&options.key),
            options: TableOptions {
                time_zone: clock.zone,
                time_type: Some(clock.time_type),
                untracked: schema.names(&options.untracked),
                scope: schema.names(&self.0.scopes.columns),
                first_start: options.first_start.map(|time| clock.time(time)),
                expired_before: self.0.horizon.map(|horizon| clock.time(horizon.time)),
                surrogate_key: schema.names(options.surrogate.as_slice()).pop(),
                start_column: Some(options.spelling.start_column.clone()),
                end_column: Some(options.spelling.end_column.clone()),
                open_end: options.spelling.open_end.clone(),
                inclusive_end: options.spelling.inclusive_end,
                max_deletes: options.max_deletes_percent,
                max_updates: options.max_updates_percent,
                shards: options.shards,
                ..Default::default()
            },
            rows: self.versions().count()?,
            segments: segments.len() as u64,
            bytes: stored.size_bytes(),
        })
    }

    fn versions_in(
        &self,
        with_intervals: bool,
        times: impl Fn(&History) -> Result<Range<i64>> + Send + Sync + 'static,
        key: Option<Key>,
    ) -> Scan {
        self.scan(
            VersionReader { key, ..VersionReader::new(self.0.clone(), times) },
            with_intervals,
        )
    }

    fn diff_between(&self, from: Time, to: Time, with_old: bool) -> Scan {
        let reader = diff::DiffReader { history: self.0.clone(), from, to, with_old };
        Scan::new(reader, &self.0.stored.context, None)
    }

    fn scan(&self, reader: impl Reader + 'static, shown: bool) -> Scan {
        let (clock, spelling) = (self.0.clock, self.0.options.spelling.clone());
        let intervals = Intervals { clock, spelling, shown, end_as_text: false };
        Scan::new(reader, &self.0.stored.context, Some(intervals))
    }
}

impl History {
    /// Where a column is among the table's.
    fn place_of(&self, name: &str) -> Result<usize> {
        let (table, names) = (&self.stored.name, self.shape.columns.iter().map(Column::name));
        let found = names.clone().position(|own| same_name(own, name));
        found.ok_or_else(|| no_such_column(&format!("table `{table}`"), name, names))
    }

    /// The units that a read from `from` to `to` is for, unless some have expired.
    fn read_period(&self, from: Option<Time>, to: Option<Time>) -> Result<Range<i64>> {
        period_on(&self.clock, self.kept_from(), from, to, |time| self.check_kept(time))
    }
}

fn period_on(
    clock: &Clock,
    kept_from: i64,
    from: Option<Time>,
    to: Option<Time>,
    check_kept: impl Fn(i64) -> Result<()>,
) -> Result<Range<i64>> {
    let resolve =
        |time: Option<Time>, unbounded| time.map_or(Ok(unbounded), |time| clock.resolve(&time));
    let times = resolve(from, kept_from)?..resolve(to, OPEN)?;
    check_kept(times.start.min(times.end - 1))?;
    match times.is_empty() {
        true => Err(Error::usage(message!(
            TO,
            " is exclusive, and must be later than ",
            FROM,
            format!(" in the table's own unit (this table has {}s)", clock.time_type)
        ))),
        false => Ok(times),
    }
}

impl std::fmt::Debug for HistoryTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HistoryTable").field("name", &self.0.stored.name).finish_non_exhaustive()
    }
}
