//! Where rows come from.

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::SchemaRef;

use super::gaps::Gap;
use crate::values::Canonical;
use crate::{ColumnType, Message, Result};

/// The batches of one pass over a [`Source`].
pub type SourceBatches<'a> = Box<dyn Iterator<Item = Result<SourceBatch>> + Send + 'a>;

/// Rows that a write or a join reads: a file, a query's result, batches in memory.
///
/// A source only decodes. Matching its columns to a table's, inferring types and checking that
/// values fit are the same for every source, and happen in this crate.
pub trait Source: Send + Sync {
    /// What errors and the log call this source, such as a file's path. Never a password.
    fn name(&self) -> &str;

    /// The columns, of any Arrow type. A source of zero bytes has none.
    fn schema(&self) -> SchemaRef;

    /// The columns that identify a row, where the source knows them, as a database knows a table's
    /// primary key. A load that creates its table takes them, unless it is given a key.
    fn key(&self) -> &[String] {
        &[]
    }

    /// The constant that a database gives a column by default, as text. A load that
    /// [follows](crate::Load::follow_source) the source fills older versions of a new column with it.
    fn default_of(&self, column: usize) -> Option<&str> {
        let _ = column;
        None
    }

    /// The same source, if it can leave out rows whose time in `column` is before `bound`. It must
    /// keep every other row, those with no time too.
    fn since(&self, column: usize, bound: SourceBound) -> Option<Box<dyn Source>> {
        let _ = (column, bound);
        None
    }

    /// Whether a string column is text whose type is unknown, as in CSV. Where a table needs a
    /// type for it, the source may be read more than once.
    fn is_untyped(&self, column: usize) -> bool {
        let _ = column;
        false
    }

    /// The type of a string column whose cells are the usual text of a type that the source knows.
    fn type_of_text(&self, column: usize) -> Option<ColumnType> {
        let _ = column;
        None
    }

    /// Whether a string column that goes into a binary one is hex, as in JSON, and not its own bytes.
    fn spells_binary_in_hex(&self, column: usize) -> bool {
        self.is_untyped(column)
    }

    /// Whether a string column has nested values as JSON text. Their keys are then put in order.
    fn holds_json(&self, column: usize) -> bool {
        let _ = column;
        false
    }

    /// The delimiter of delimited text, which bears on what `1.500` means. Any other source that
    /// gives its own numbers as text writes them with a point.
    fn delimiter(&self) -> Option<u8> {
        None
    }

    /// Whether this is a spreadsheet, whose number cells are given in their shortest form. `1.500`
    /// is then a text cell, and may mean fifteen hundred.
    fn is_sheet(&self) -> bool {
        false
    }

    /// Whether a pass may be given up at any row, and every later pass still gives the same rows,
    /// as with a file. A load can then mostly infer types and read the rows in one pass.
    fn can_restart(&self) -> bool {
        false
    }

    /// Whether a source with no columns says that it has no rows, as JSON's `[]` does. Otherwise
    /// its writer may have died, and a write that would delete by it is refused.
    fn states_no_rows(&self) -> bool {
        false
    }

    /// Whether the source names this column. Unnamed columns are matched by position.
    fn is_named(&self, column: usize) -> bool {
        let _ = column;
        true
    }

    /// The amount of work in one pass, in the unit of [`SourceBatch::with_work`], if it is known.
    fn work(&self) -> Option<u64> {
        None
    }

    /// Whether this is text whose last line has no end, as far as a whole pass has shown. It may
    /// have been cut short, so as a snapshot it may delete fewer keys.
    fn ends_within_a_line(&self) -> bool {
        false
    }

    /// Whether any batch may have [unchanged](SourceBatch::with_unchanged) cells.
    fn has_unchanged_cells(&self) -> bool {
        false
    }

    /// Says that no pass will follow, so that the parsed rows of a log can be freed.
    #[doc(hidden)]
    fn release(&self) {}

    /// Starts a pass over the rows.
    ///
    /// The batches are pulled on one of the store's `rayon` threads, so parallel iterators
    /// inside a source keep to the store's thread count.
    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>>;

    /// The same, for a reader that would read these columns of the schema as canonical text. A
    /// source may do that for it, in [any batch](SourceBatch::with_words).
    #[doc(hidden)]
    fn read_canonical(
        &self,
        pass: SourcePass<'_>,
        columns: &[(usize, Canonical)],
    ) -> Result<SourceBatches<'_>> {
        let _ = columns;
        self.read(pass)
    }
}

/// One time, in each of the ways that a [`Source`] may hold it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SourceBound {
    /// For dates, and for times without an offset.
    pub wall: jiff::civil::DateTime,
    /// For times with one.
    pub instant: jiff::Timestamp,
    /// For numbers, where the [date format](crate::Input::date_format) says that they count from 1970.
    pub count: Option<i64>,
}

/// What one pass over a [`Source`] is to give.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SourcePass<'a> {
    /// Which columns of the [schema](Source::schema) each batch has, in rising order.
    pub columns: &'a [usize],
    /// About the most memory that a batch should take.
    pub batch_bytes: usize,
    /// The input takes [rejects](crate::Input::rejects), so a row with the wrong number of cells
    /// may be [set aside](SourceBatch::with_ragged_row), and is no error.
    pub is_lenient: bool,
    /// Text is read with a [decimal comma](crate::Input::decimal_comma), so a source that gives
    /// numbers as text must write them with one.
    pub decimal_comma: bool,
}

impl<'a> SourcePass<'a> {
    /// A strict pass, with decimal points.
    pub fn new(columns: &'a [usize], batch_bytes: usize) -> Self {
        Self { columns, batch_bytes, is_lenient: false, decimal_comma: false }
    }
}

/// Some rows of a [`Source`], and where each stands in it.
#[derive(Clone, Debug)]
pub struct SourceBatch {
    pub(crate) rows: RecordBatch,
    pub(crate) lines: Option<Vec<u64>>,
    pub(crate) work: u64,
    pub(super) ragged: Vec<RaggedRow>,
    pub(super) gaps: Vec<Gap>,
    words: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct RaggedRow {
    pub line: u64,
    pub text: String,
    pub reason: Message,
}

impl SourceBatch {
    /// Rows that errors call `row N`, counting from the start of the source.
    pub fn new(rows: RecordBatch) -> Self {
        Self {
            work: rows.num_rows() as u64,
            rows,
            lines: None,
            ragged: Vec::new(),
            gaps: Vec::new(),
            words: Vec::new(),
        }
    }

    /// Makes errors say `line N`: the line, counted from 1, on which each row starts.
    pub fn with_lines(mut self, lines: Vec<u64>) -> Self {
        assert_eq!(lines.len(), self.rows.num_rows(), "every row has one line number");
        self.lines = Some(lines);
        self
    }

    /// Notes a row that is not among the batch's, because its cells do not match the columns.
    pub fn with_ragged_row(mut self, line: u64, text: String, reason: impl Into<Message>) -> Self {
        self.ragged.push(RaggedRow { line, text, reason: reason.into() });
        self
    }

    /// Says which of the NULLs in one of the batch's columns are fields that their rows lack, as in
    /// JSON. A [partial](crate::Load::partial) load leaves those as they were.
    pub fn with_missing(self, column: usize, cells: BooleanArray) -> Self {
        self.with_gap(Gap { column, cells, is_unchanged: false, written: None })
    }

    /// Says which of the NULLs in one of the batch's columns stand for a value that stays as it was.
    /// The source must say that it [has such cells](Source::has_unchanged_cells).
    pub fn with_unchanged(self, column: usize, cells: BooleanArray) -> Self {
        self.with_gap(Gap { column, cells, is_unchanged: true, written: None })
    }

    fn with_gap(mut self, gap: Gap) -> Self {
        assert!(gap.column < self.rows.num_columns(), "the batch has the column");
        assert_eq!(gap.cells.len(), self.rows.num_rows(), "every row has one flag");
        self.gaps.push(gap);
        self
    }

    /// Says which columns of the source's schema are not text here, but the `Int64` words that
    /// their [`Canonical`] has read. They are in rising order.
    #[doc(hidden)]
    pub fn with_words(mut self, columns: Vec<usize>) -> Self {
        self.words = columns;
        self
    }

    pub(super) fn has_words(&self, column: Option<usize>) -> bool {
        column.is_some_and(|column| self.words.binary_search(&column).is_ok())
    }

    /// This batch's share of [`Source::work`]. By default, its number of rows.
    pub fn with_work(mut self, work: u64) -> Self {
        self.work = work;
        self
    }

    /// The rows.
    pub fn rows(&self) -> &RecordBatch {
        &self.rows
    }

    /// The line on which each row starts, where the source has lines.
    pub fn lines(&self) -> Option<&[u64]> {
        self.lines.as_deref()
    }
}
