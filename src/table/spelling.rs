//! How starts and ends are named and written, so that a table's readers see what they always saw.

use bincode::{Decode, Encode};
use zstore_storage::{Cell, Layout, Vector, message};

use crate::filter::FilterColumn;
use crate::remedies::{END_COLUMN, EXCLUDE, IMPORT, INCLUSIVE_END, OPEN_END, START_COLUMN};
use crate::values::{Clock, Reading, clean_name, fit, fit_value, same_name, to_arrow, unused_name};
use crate::{Column, ColumnType, Error, Reason, Remedy, Result, Value};

/// The end of a version that is still current.
pub(crate) const OPEN: i64 = i64::MAX;

/// What a typed column holds for an open end whose spelling is no time.
pub(crate) const LAST_DAY: &str = "9999-12-31";

/// The names of the start and end columns, and the way ends are written. What it does not set
/// stays as the table has it: at first `valid_from`, `valid_to`, and exclusive ends, NULL when open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Spelling {
    start_column: Option<String>,
    end_column: Option<String>,
    open_end: Option<String>,
    inclusive_end: Option<bool>,
}

impl Spelling {
    /// A spelling that sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// The name of the start column.
    pub fn start_column(mut self, name: impl Into<String>) -> Self {
        self.start_column = Some(name.into());
        self
    }

    /// The name of the end column.
    pub fn end_column(mut self, name: impl Into<String>) -> Self {
        self.end_column = Some(name.into());
        self
    }

    /// What stands for the end of an open version, such as `9999-12-31`. Empty text means NULL.
    /// Where the column is typed, text that is no time, such as `9999-99-99`, is `9999-12-31`.
    pub fn open_end(mut self, text: impl Into<String>) -> Self {
        self.open_end = Some(text.into());
        self
    }

    /// Whether an end is a version's last day or microsecond, and not the first one after it.
    pub fn inclusive_end(mut self, inclusive: bool) -> Self {
        self.inclusive_end = Some(inclusive);
        self
    }

    /// This, with another name for the start or the end where it sets none, and one of `columns`
    /// is called what the table `has`.
    pub(crate) fn avoiding(mut self, has: &TableSpelling, columns: &[Column]) -> Self {
        let other = |name: &str| Some(unused_name(name, "_", columns)).filter(|free| free != name);
        self.start_column = self.start_column.or_else(|| other(&has.start_column));
        self.end_column = self.end_column.or_else(|| other(&has.end_column));
        self
    }

    /// Each option, and whether it is set.
    pub(super) fn options(&self) -> [(Remedy, bool); 4] {
        [
            (START_COLUMN, self.start_column.is_some()),
            (END_COLUMN, self.end_column.is_some()),
            (OPEN_END, self.open_end.is_some()),
            (INCLUSIVE_END, self.inclusive_end.is_some()),
        ]
    }
}

/// A spelling in which everything is set.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct TableSpelling {
    pub start_column: String,
    pub end_column: String,
    pub open_end: Option<String>,
    pub inclusive_end: bool,
}

impl Default for TableSpelling {
    fn default() -> Self {
        let (start_column, end_column) = ("valid_from".into(), "valid_to".into());
        Self { start_column, end_column, open_end: None, inclusive_end: false }
    }
}

impl TableSpelling {
    pub fn update(&mut self, spelling: &Spelling) {
        if let Some(name) = &spelling.start_column {
            self.start_column = clean_name(name).into();
        }
        if let Some(name) = &spelling.end_column {
            self.end_column = clean_name(name).into();
        }
        if let Some(text) = &spelling.open_end {
            self.open_end = Some(text.clone()).filter(|text| !text.is_empty());
        }
        self.inclusive_end = spelling.inclusive_end.unwrap_or(self.inclusive_end);
    }

    /// Refuses names that could not be told from each other or from the table's `columns`.
    pub fn check<'a>(&self, mut columns: impl Iterator<Item = &'a str>) -> Result<()> {
        let (start, end) = (&self.start_column, &self.end_column);
        if start.is_empty() || end.is_empty() || same_name(start, end) {
            return Err(Error::usage(message!(
                START_COLUMN,
                " and ",
                END_COLUMN,
                " need two different names"
            )));
        }
        match columns.find(|name| same_name(name, start) || same_name(name, end)) {
            None => Ok(()),
            Some(name) => Err(Error::refused(message!(
                "`{name}` names both a column and the start or end of a version; choose other \
                 names with ",
                START_COLUMN,
                " and ",
                END_COLUMN,
                ", leave the column out with ",
                EXCLUDE,
                ", or adopt a zipper table with ",
                IMPORT
            ))
            .because(Reason::Duplicate)
            .in_column(name)),
        }
    }

    /// The time that the open end reads as, if it is one.
    pub fn open_time(&self, clock: &Clock) -> Option<i64> {
        read_time(self.open_end.as_ref()?, clock)
    }

    /// The time that a column of times shows for an open end, unless it shows NULL.
    pub fn shown_open_time(&self, clock: &Clock) -> Option<i64> {
        // As NULL, `9999-99-99` would drop the open versions from the queries written for it.
        read_time(self.open_end.as_ref()?, clock).or_else(|| read_time(LAST_DAY, clock))
    }
}

fn read_time(text: &str, clock: &Clock) -> Option<i64> {
    let text = Value::String(text.into());
    let micros = fit_value(&text, clock.timestamp_type(), &Reading::default()).ok()?;
    Some(clock.from_micros(micros.cell(0).word()?))
}

/// The start and end columns of a read.
#[derive(Clone)]
pub(crate) struct Intervals {
    pub clock: Clock,
    pub spelling: TableSpelling,
    /// Whether they are given without being named.
    pub shown: bool,
    pub end_as_text: bool,
}

impl Intervals {
    /// The two columns, to follow `others`.
    pub fn columns(&self, others: &[Column]) -> Result<([Column; 2], SpelledEnd)> {
        self.spelling.check(others.iter().filter(|_| self.shown).map(Column::name))?;
        let time_type = self.clock.column_type();
        let text = self.spelling.open_end.clone().filter(|_| self.end_as_text);
        let end_type = if text.is_some() { ColumnType::String } else { time_type };
        let columns = [
            Column::new(&self.spelling.start_column, time_type),
            Column::new(&self.spelling.end_column, end_type),
        ];
        let open = self.spelling.shown_open_time(&self.clock);
        Ok((columns, SpelledEnd { time_type, inclusive: self.spelling.inclusive_end, open, text }))
    }

    /// The end column as a filter sees it, whichever way it is shown. An open end that is spelled
    /// with text that is no time equals that text, and is later than every time.
    pub fn compared_end(&self) -> (FilterColumn, SpelledEnd) {
        let (time_type, inclusive) = (self.clock.column_type(), self.spelling.inclusive_end);
        let text = self.spelling.open_end.clone();
        let open = text.as_ref().map(|_| self.spelling.open_time(&self.clock).unwrap_or(OPEN));
        let column = FilterColumn { column_type: Some(time_type), alias: text.zip(open) };
        (column, SpelledEnd { time_type, inclusive, open, text: None })
    }
}

/// Turns stored ends into shown ones.
pub(crate) struct SpelledEnd {
    time_type: ColumnType,
    inclusive: bool,
    open: Option<i64>,
    text: Option<String>,
}

impl SpelledEnd {
    pub fn write(&self, ends: &Vector) -> Result<Vector> {
        let shown = ends.cells().map(|end| match end {
            Cell::Word(OPEN) => self.open.map_or(Cell::Null, Cell::Word),
            Cell::Word(end) => Cell::Word(end.saturating_sub(self.inclusive.into())),
            no_version => no_version,
        });
        let shown = Vector::from_cells(Layout::Word, shown);
        let Some(text) = &self.text else { return Ok(shown) };
        let times = to_arrow(&shown, self.time_type)?;
        let (texts, _) =
            fit(&times, false, ColumnType::String, &Reading::in_zone(self.time_type.zone()));
        let cells = ends.cells().zip(texts.cells()).map(|cells| match cells {
            (Cell::Word(OPEN), _) => Cell::Bytes(text.as_bytes()),
            (_, time) => time,
        });
        Ok(Vector::from_cells(Layout::Bytes, cells))
    }
}
