//! Reading rows out: the one builder behind every read, whatever produces its rows.
//!
//! Each kind of read is a `Reader`, which cuts its work into tasks that any thread can run. A
//! [`Scan`] adds what all reads share: the choice of columns, a filter (`row_filter`) and a limit.
//! It hands the rows out as Arrow batches (`batches`) or as structs.

mod batches;
mod given;
mod keys;
mod row_filter;
mod rows;

use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{FieldRef, SchemaRef};
pub use batches::Batches;
pub(crate) use given::{GivenTask, GivenTasks};
pub(crate) use keys::{KeyLimit, Side};
pub(crate) use row_filter::RowFilter;
pub(crate) use rows::JoinSides;

use crate::context::{Context, Phase};
use crate::table::{Intervals, SpelledEnd};
use crate::values::{RowSet, no_such_column, same_name, to_record_batch};
use crate::{Column, ColumnType, Error, Filter, Result, Spelling, Zone};

/// The work for some rows, which any thread can do.
pub(crate) type Task = Box<dyn FnOnce() -> Result<RowSet> + Send>;
pub(crate) type Tasks = Box<dyn Iterator<Item = Result<Task>> + Send>;

/// What produces the rows of a [`Scan`].
pub(crate) trait Reader: Send + Sync {
    /// The columns that it can give. Where the scan has intervals, start and end follow these.
    fn columns(&self) -> Vec<Column>;

    /// The zone that its timestamps are in; `None` is UTC.
    fn zone(&self) -> Option<Zone>;

    /// Where `column` comes from an input's untyped text: the number, past all the others, under
    /// which it can be wanted as that text.
    fn as_written(&self, column: usize) -> Option<usize> {
        let _ = column;
        None
    }

    /// Where `column` is one of the caller's Arrow columns, which batches pass on untouched.
    fn given_field(&self, column: usize) -> Option<FieldRef> {
        let _ = column;
        None
    }

    /// As [`tasks`](Self::tasks), with the arrays of some [given](Self::given_field) columns.
    fn tasks_with_given(&self, wanted: Vec<usize>, given: Vec<usize>) -> Result<GivenTasks> {
        let _ = (wanted, given);
        unreachable!("only a reader with given fields is asked for them")
    }

    fn sides(&self) -> Option<JoinSides> {
        None
    }

    /// The same read, of the keys within all these limits.
    fn within(&self, limits: &[KeyLimit]) -> Result<Arc<dyn Reader>> {
        let _ = limits;
        Err(Error::usage(
            "only a read of a history table's versions takes a range of keys; use a filter",
        ))
    }

    /// The same read, with neighbouring versions merged where the `compared` columns are equal.
    fn coalesced(&self, compared: &[usize]) -> Result<Arc<dyn Reader>> {
        let _ = compared;
        Err(Error::usage("only a read of a history table's versions can be coalesced"))
    }

    /// The work of reading the `wanted` columns, in the order of the rows.
    fn tasks(&self, wanted: Vec<usize>, ordered: bool) -> Result<Tasks>;

    /// The same, for the rows that `row_filter` keeps.
    fn filtered_tasks(
        &self,
        wanted: Vec<usize>,
        ordered: bool,
        row_filter: Arc<RowFilter>,
    ) -> Result<Tasks> {
        row_filter.apply(wanted, |read| self.tasks(read, ordered))
    }
}

/// A read that has not started. It streams, so a table of any size is read in bounded memory.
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
/// # let prices = store.view()?.history("prices")?;
/// let dear = prices.as_of(date(2024, 5, 8)).filter("cents > 100".parse()?);
/// for batch in dear.clone().columns(["item"]).batches()? {
///     assert_eq!(batch?.num_rows(), 1);
/// }
/// let rows: Vec<Price> = dear.rows()?.collect::<Result<_>>()?;
/// assert_eq!(rows[0].cents, 320);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use = "nothing is read until `batches`, `rows` or `count` is called"]
pub struct Scan {
    reader: Arc<dyn Reader>,
    context: Context,
    intervals: Option<Intervals>,
    columns: Option<Vec<String>>,
    coalesced: Option<Vec<String>>,
    filter: Option<Filter>,
    key_limits: Vec<KeyLimit>,
    limit: Option<u64>,
    ordered: bool,
    input_as_written: bool,
}

/// The columns that a scan gives, and how to get them from its reader.
struct Plan {
    reader: Arc<dyn Reader>,
    columns: Vec<Column>,
    wanted: Vec<usize>,
    /// The reader's index of the end column, and how it is written.
    end: Option<(usize, SpelledEnd)>,
    row_filter: Option<RowFilter>,
}

impl Scan {
    pub(crate) fn new(
        reader: impl Reader + 'static,
        context: &Context,
        intervals: Option<Intervals>,
    ) -> Self {
        let (reader, context) = (Arc::new(reader), context.clone());
        Self {
            reader,
            context,
            intervals,
            columns: None,
            coalesced: None,
            filter: None,
            key_limits: Vec::new(),
            limit: None,
            ordered: true,
            input_as_written: false,
        }
    }

    /// The folder of the store that it reads, so that a copy of its rows can be as private.
    pub fn store_folder(&self) -> &Path {
        &self.context.folder
    }

    /// Only these columns, in this order. Start and end may be named wherever rows are versions.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Merges each run of a key's versions that have no gap between them and are equal in these
    /// columns. The rows then have only the key, these columns, start and end. A filter, and the
    /// times that the read is for, choose among the merged versions.
    pub fn coalesce(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.coalesced = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Only the rows that `filter` keeps, and any earlier filter too. It may name columns that are
    /// not shown, and sees start and end as they are spelled. Blocks and partitions that cannot
    /// have such a row are not read.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = Some(filter.after(self.filter));
        self
    }

    /// At most this many rows.
    pub fn limit(mut self, rows: u64) -> Self {
        self.limit = Some(rows);
        self
    }

    /// Allows the rows in any order, which is faster.
    pub fn unordered(mut self) -> Self {
        self.ordered = false;
        self
    }

    /// Adds start and end to the columns of [`HistoryTable::as_of`](crate::HistoryTable::as_of).
    pub fn intervals(self) -> Self {
        self.with_intervals(|intervals| intervals.shown = true)
    }

    /// Overrides whatever `spelling` sets of the table's spelling.
    pub fn spelling(self, spelling: Spelling) -> Self {
        self.with_intervals(|intervals| intervals.spelling.update(&spelling))
    }

    /// Where open ends have a spelling, gives the end column as text, so that `9999-99-99` can
    /// stand in it. Otherwise it has the table's time type, and a spelling that is no time is 9999-12-31.
    pub fn open_end_as_text(self) -> Self {
        self.with_intervals(|intervals| intervals.end_as_text = true)
    }

    /// In a [join](crate::HistoryTable::join), gives the input's untyped columns, such as those of a
    /// CSV file, as the strings that it has: `1.50` stays `1.50`. A filter still sees their types.
    pub fn input_as_written(mut self) -> Self {
        self.input_as_written = true;
        self
    }

    fn with_intervals(mut self, change: impl FnOnce(&mut Intervals)) -> Self {
        self.intervals.as_mut().map(change);
        self
    }

    /// The columns of its batches. Nothing is read, but its columns and filters are checked.
    pub fn schema(&self) -> Result<SchemaRef> {
        Ok(self.schema_of(&self.plan()?))
    }

    /// Starts the read, as Arrow batches.
    pub fn batches(self) -> Result<Batches> {
        let plan = self.plan()?;
        let (schema, columns) = (self.schema_of(&plan), plan.columns.clone());
        let batches: Box<dyn Iterator<Item = _> + Send> =
            match self.given_fields(&plan).iter().any(Option::is_some) {
                true => Box::new(self.run_with_given(plan)?),
                false => Box::new(self.run(plan, move |rows| to_record_batch(&columns, &rows))?),
            };
        let count = |batch: &RecordBatch| batch.num_rows();
        let limited = self.limited(batches, count, |batch, rows| batch.slice(0, rows));
        Ok(Batches::new(schema, limited))
    }

    /// The number of rows, found without reading any values but those that a filter tests.
    pub fn count(mut self) -> Result<u64> {
        let plan = self.plan()?;
        self.ordered = false;
        let nothing = Plan { columns: Vec::new(), wanted: Vec::new(), end: None, ..plan };
        let counts = self.run(nothing, |rows| Ok(rows.count))?;
        self.limited(counts, |&count| count, |_, count| count).map(|n| Ok(n? as u64)).sum()
    }

    /// The reader, with the limits on its keys, and coalesced.
    fn narrowed_reader(&self) -> Result<Arc<dyn Reader>> {
        let reader = match &self.key_limits[..] {
            [] => self.reader.clone(),
            limits => self.reader.within(limits)?,
        };
        let Some(names) = &self.coalesced else { return Ok(reader) };
        let mut available = reader.columns();
        if let Some(intervals) = &self.intervals {
            available.extend(intervals.columns(&available)?.0);
        }
        reader.coalesced(&places(names, &available)?)
    }

    fn plan(&self) -> Result<Plan> {
        let reader = self.narrowed_reader()?;
        let mut available = reader.columns();
        let (mut shown, mut end) = (available.len(), None);
        if let Some(intervals) = &self.intervals {
            let (columns, spelled_end) = intervals.columns(&available)?;
            available.extend(columns);
            end = Some((available.len() - 1, spelled_end));
            shown += if intervals.shown { 2 } else { 0 };
        }
        let wanted: Vec<usize> = match &self.columns {
            Some(names) if names.is_empty() => {
                return Err(Error::usage("name at least one column"));
            }
            Some(names) => places(names, &available)?,
            None => (0..shown).collect(),
        };
        let zone = self.reader.zone();
        let row_filter = |filter| RowFilter::new(filter, &available, self.intervals.as_ref(), zone);
        let row_filter = self.filter.as_ref().map(row_filter).transpose()?;
        let shown = |at: usize| match self.reader.as_written(at).filter(|_| self.input_as_written) {
            Some(text) => (text, Column::new(available[at].name(), ColumnType::String)),
            None => (at, available[at].clone()),
        };
        let (wanted, columns) = wanted.into_iter().map(shown).unzip();
        Ok(Plan { reader, columns, wanted, end, row_filter })
    }

    /// Runs the reader's tasks, and `finish` on the rows of each, in parallel.
    fn run<T: Send + 'static, Finish: Fn(RowSet) -> Result<T> + Send + Sync + 'static>(
        &self,
        plan: Plan,
        finish: Finish,
    ) -> Result<impl Iterator<Item = Result<T>> + Send + use<T, Finish>> {
        let tasks = match plan.row_filter {
            Some(row_filter) => {
                plan.reader.filtered_tasks(plan.wanted.clone(), self.ordered, row_filter.into())
            }
            None => plan.reader.tasks(plan.wanted.clone(), self.ordered),
        }?;
        Ok(self.context.workers.map(tasks, move |task: Task| {
            let mut rows = task()?;
            if let Some((end, spelled)) = &plan.end {
                let columns = rows.columns.iter_mut().zip(&plan.wanted);
                for (column, _) in columns.filter(|(_, wanted)| *wanted == end) {
                    *column = spelled.write(column)?;
                }
            }
            finish(rows)
        }))
    }

    /// Leaves out the pieces that have no rows, stops at the limit, and reports progress.
    fn limited<T, Pieces: Iterator<Item = Result<T>> + Send>(
        &self,
        mut pieces: Pieces,
        count: fn(&T) -> usize,
        first: fn(T, usize) -> T,
    ) -> impl Iterator<Item = Result<T>> + Send + use<T, Pieces> {
        let mut left = self.limit.unwrap_or(u64::MAX);
        let mut advance = self.context.phase(Phase::Scanning, None);
        std::iter::from_fn(move || {
            while left > 0 {
                let piece = pieces.next()?.and_then(|piece| {
                    let rows = left.min(count(&piece) as u64);
                    left -= rows;
                    advance(rows)?;
                    Ok((rows > 0).then(|| first(piece, rows as usize)))
                });
                if piece.is_err() {
                    left = 0;
                }
                if let Some(piece) = piece.transpose() {
                    return Some(piece);
                }
            }
            None
        })
    }
}

fn places(names: &[String], available: &[Column]) -> Result<Vec<usize>> {
    let find = |name: &String| {
        let found = available.iter().position(|column| same_name(column.name(), name));
        found.ok_or_else(|| no_such_column("the result", name, available.iter().map(Column::name)))
    };
    names.iter().map(find).collect()
}

impl std::fmt::Debug for Scan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scan")
            .field("columns", &self.columns)
            .field("limit", &self.limit)
            .finish_non_exhaustive()
    }
}
