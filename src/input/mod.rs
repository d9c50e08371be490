//! Rows on their way in: from any [`Source`] to vectors of a table's types.
//!
//! A source gives Arrow batches with its own names and types, and a table wants its own. The
//! [`Header`] of an [`Input`] knows how the one maps to the other. A write takes three steps on it:
//!
//! 1. `names` gives each source's columns their final names.
//! 2. `types` finds the types of those that are new or must widen, and how each file spells its
//!    values. That takes a `survey` of all the rows, which a `guess` mostly spares.
//! 3. `reader` fits each batch to the wanted columns, and hands it to the write as [`Fitted`]. That
//!    says which misfits matter, and their rows refuse the write or go to `rejects`.

mod column_reader;
mod declared;
mod fillers;
mod filtering;
mod fitted;
mod gaps;
mod guess;
mod header;
mod memory;
mod messages;
mod names;
mod own_types;
mod place;
mod reader;
mod rejects;
mod replay;
mod source;
mod stored;
mod survey;
mod times;
mod trace;
mod treatment;
mod types;

use std::any::Any;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};
pub(crate) use column_reader::MAX_CELL_BYTES;
pub(crate) use fillers::Fillers;
pub(crate) use filtering::{InputFilter, Unfiltered};
pub(crate) use fitted::Fitted;
pub(crate) use guess::Guess;
pub(crate) use header::Header;
pub use messages::{ChangeLog, LogPart, LogTarget, OpenLog, Truncate, log_fields};
pub(crate) use messages::{LOG_OPERATION, LOG_POSITION, LOG_TIME};
pub(crate) use place::Places;
use serde::Serialize;
pub use source::{Source, SourceBatch, SourceBatches, SourceBound, SourcePass};
pub(crate) use stored::Stored;
pub use trace::Trace;
pub(crate) use types::Resolved;
use zstore_storage::message;

use crate::remedies::REJECTS;
use crate::structs::RowWriter;
use crate::values::{DecimalMark, clean_name, same_name};
use crate::{Column, Error, Filter, Message, Reason, Remedy, Result, Time};

/// How an input stands to all the rows of a write in two steps. Its values cannot speak for the
/// others, so only the types of its columns count, as in a stream.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Share {
    /// It is planned by, and not stored.
    Sample,
    /// Its rows are to be given their shards, even those that the filter drops.
    Routed,
    Part,
}

type WarningSink = dyn Fn(&str) + Send + Sync;

/// The rows of a write or a join, and how their columns are to be read.
///
/// Columns match a table's by name, in any order, ignoring letter case and surrounding spaces.
/// An unknown column, a missing one or a value that does not fit refuses the whole write.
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
/// use std::sync::Arc;
/// use zstore::arrow_array::{ArrayRef, Int32Array, RecordBatch, StringArray};
///
/// let batch = RecordBatch::try_from_iter([
///     ("CENTS", Arc::new(Int32Array::from(vec![300])) as ArrayRef),
///     ("product", Arc::new(StringArray::from(vec!["tea"]))),
/// ])?;
/// let input = Input::from(batch).rename("product", "item");
/// assert_eq!(txn.load("prices", Load::increment(date(2024, 5, 1)), input)?.inserted, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Input {
    pub(crate) sources: Vec<Arc<dyn Source>>,
    /// One for each source, or none.
    pub(crate) times: Vec<Time>,
    /// A source that only the store can open, once the write holds its lock.
    pub(crate) from_view: Option<Arc<dyn Any + Send + Sync>>,
    /// Messages, which a load turns into sources and truncates once it has its table.
    pub(crate) log: Option<Arc<dyn ChangeLog>>,
    /// Each with the number of sources that come before it.
    pub(crate) truncates: Vec<(usize, Truncate)>,
    renames: Vec<(String, String)>,
    excluded: Vec<String>,
    pub(crate) add_columns: bool,
    pub(crate) allow_missing: bool,
    /// The table's columns that it may lack in any case.
    pub(crate) optional: Vec<String>,
    /// Where the rows are structs, the types that their values do not show.
    pub(crate) field_types: Option<Vec<Column>>,
    /// Whether the rows are the caller's own Arrow batches.
    is_arrow: bool,
    share: Option<Share>,
    date_format: Option<String>,
    /// Each with the name of its column.
    column_date_formats: Vec<(String, String)>,
    decimal_mark: DecimalMark,
    filter: Option<Filter>,
    warnings: Option<Arc<WarningSink>>,
    /// How the store that is written to spells the remedies in a warning.
    pub(crate) spell: Option<fn(&Remedy) -> String>,
    pub(crate) rejects: Option<rejects::RejectSink>,
}

impl Input {
    /// The rows of these sources, one after another. Their columns may differ in order.
    pub fn new(sources: impl IntoIterator<Item = Box<dyn Source>>) -> Self {
        Self { sources: sources.into_iter().map(Arc::from).collect(), ..Self::default() }
    }

    /// Sources that each hold the facts of one time, for [`Load::dated_increments`] and
    /// [`Load::dated_snapshots`].
    ///
    /// [`Load::dated_increments`]: crate::Load::dated_increments
    /// [`Load::dated_snapshots`]: crate::Load::dated_snapshots
    pub fn dated(sources: impl IntoIterator<Item = (Time, Box<dyn Source>)>) -> Self {
        let (times, sources): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
        Self { times, ..Self::new(sources) }
    }

    /// The caller's structs.
    pub fn rows<T: Serialize>(rows: &[T]) -> Result<Self> {
        if rows.is_empty() {
            return Ok(Self::default());
        }
        let mut writer = RowWriter::default();
        rows.iter().try_for_each(|row| writer.push(row))?;
        let types = writer.hidden_types();
        Ok(Self::from(writer.take_batch()).of_structs(types))
    }

    /// Batches that are pulled one at a time, and only once.
    pub fn stream(batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self { is_arrow: true, ..Self::new([Box::new(memory::Stream::new(batches)) as _]) }
    }

    /// Reads the input's column `from` as `to`. A name that the input lacks is ignored.
    pub fn rename(mut self, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.renames.push((from.into(), to.into()));
        self
    }

    /// Leaves these columns out. A name that the input lacks is ignored.
    pub fn exclude(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.excluded.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Adds the columns that the table does not know to it.
    pub fn add_columns(mut self) -> Self {
        self.add_columns = true;
        self
    }

    /// Reads the table's columns that the input lacks as NULL.
    pub fn allow_missing(mut self) -> Self {
        self.allow_missing = true;
        self
    }

    /// The `strftime` pattern of dates written as text, such as `%d/%m/%Y`. For numbers that count
    /// from 1970, it is `epoch-days`, `epoch-s`, `epoch-ms`, `epoch-us` or `epoch-ns`.
    pub fn date_format(mut self, pattern: impl Into<String>) -> Self {
        self.date_format = Some(pattern.into());
        self
    }

    /// The [date format](Self::date_format) of one column, by its name after renaming. A new
    /// column then holds times, even if they are written as numbers. A name that the input lacks is
    /// ignored.
    pub fn column_date_format(
        mut self,
        column: impl Into<String>,
        pattern: impl Into<String>,
    ) -> Self {
        self.column_date_formats.push((column.into(), pattern.into()));
        self
    }

    /// Reads the text `1,5` as one and a half. The numbers of JSON and of sheets keep their values.
    pub fn decimal_comma(mut self) -> Self {
        self.decimal_mark = DecimalMark::Comma;
        self
    }

    /// Reads the text `1.500` as one and a half and `1,500` as fifteen hundred, where a file's own
    /// values leave that in doubt.
    pub fn decimal_point(mut self) -> Self {
        self.decimal_mark = DecimalMark::Point;
        self
    }

    /// Only the rows that `filter` keeps, and any earlier filter too. The others are not checked
    /// against the table. A snapshot deletes their keys, but is refused if a key's stored row fails
    /// the filter too, unless it has [`max_deletes`](crate::Load::max_deletes). A change log is
    /// refused if this drops a change by which a stored row stops meeting the filter.
    ///
    /// It names columns as they are after renaming, excluded ones too. They have the table's
    /// types, or else inferred ones.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = Some(filter.after(self.filter));
        self
    }

    /// Passes the rows that have a wrong number of cells, or a value that does not fit, to `sink`,
    /// and writes the rest. A snapshot and an import refuse this, since a lost row would be a delete.
    ///
    /// The batches have the input's columns as strings, then `reject_place`, `reject_reason`, and
    /// `reject_text`: the whole of a row whose cells could not be matched to columns. Before any
    /// row is read, `sink` gets a batch with no rows. An error from it fails the write.
    pub fn rejects(
        mut self,
        sink: impl Fn(RecordBatch) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.rejects = Some(Arc::new(sink));
        self
    }

    /// Passes `sink` a message, with its remedy, for whatever a write accepts although it looks like
    /// a mistake: a snapshot that a later one for its day overrules, for example.
    pub fn warnings(mut self, sink: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.warnings = Some(Arc::new(sink));
        self
    }

    pub(crate) fn into_share(mut self, share: Share) -> Result<Self> {
        if self.rejects.is_some() {
            return Err(Error::usage(message!("a write in two steps takes no ", REJECTS)));
        }
        self.filter.take_if(|_| share == Share::Routed);
        Ok(Self { share: Some(share), ..self })
    }

    pub(crate) fn has_filter(&self) -> bool {
        self.filter.is_some()
    }

    pub(crate) fn warn(&self, message: impl Into<Message>) {
        if let Some(sink) = &self.warnings {
            sink(&message.into().spelled(self.spell.unwrap_or(Remedy::to_string)));
        }
    }

    /// The date format that was given for this very column.
    fn own_date_format(&self, name: &str) -> Option<&String> {
        let mut formats = self.column_date_formats.iter().rev();
        formats.find(|(column, _)| same_name(column, name)).map(|(_, pattern)| pattern)
    }

    fn date_format_of(&self, name: &str) -> Option<&String> {
        self.own_date_format(name).or(self.date_format.as_ref())
    }

    /// What a source's column is read as.
    fn renamed<'a>(&'a self, name: &'a str) -> &'a str {
        let rename = self.renames.iter().find(|(from, _)| same_name(from, name));
        clean_name(rename.map_or(name, |(_, to)| to))
    }

    /// The key that all the sources declare, after renaming.
    pub(crate) fn key(&self) -> Option<Vec<String>> {
        let key = self.sources.first()?.key();
        let is_shared = !key.is_empty() && self.sources.iter().all(|source| source.key() == key);
        is_shared.then(|| key.iter().map(|part| self.renamed(part).into()).collect())
    }

    /// Refuses a source that has not even a header.
    pub(crate) fn check_has_headers(&self, remedy: impl Into<Message>) -> Result<()> {
        let blank = self
            .sources
            .iter()
            .find(|source| source.schema().fields().is_empty() && !source.states_no_rows());
        blank.map_or(Ok(()), |source| {
            let name = source.name();
            let message = message!("{name} is empty, with not even a header; ", remedy);
            Err(Error::refused(message).because(Reason::Guard).in_source(name))
        })
    }

    /// The names for the log, which keeps the first few.
    pub(crate) fn source_names(&self) -> Vec<String> {
        const KEPT: usize = 100;
        let mut names: Vec<String> = self.sources.iter().map(|s| s.name().into()).collect();
        if names.len() > KEPT {
            let more = format!("and {} more", names.len() - KEPT);
            names.splice(KEPT.., [more]);
        }
        names
    }
}

impl From<RecordBatch> for Input {
    fn from(batch: RecordBatch) -> Self {
        vec![batch].into()
    }
}

impl From<Vec<RecordBatch>> for Input {
    fn from(batches: Vec<RecordBatch>) -> Self {
        let alike = batches.chunk_by(|a, b| a.schema_ref() == b.schema_ref());
        let sources = alike.map(|batches| Box::new(memory::InMemory(batches.into())) as _);
        Self { is_arrow: true, ..Self::new(sources) }
    }
}

impl From<Vec<Box<dyn Source>>> for Input {
    fn from(sources: Vec<Box<dyn Source>>) -> Self {
        Self::new(sources)
    }
}

impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Input").field("sources", &self.source_names()).finish_non_exhaustive()
    }
}
