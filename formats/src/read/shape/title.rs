//! Finding the header below a title or metadata.

use zstore::Result;
use zstore_storage::message;

use super::header::TextRow;
use super::is_value;
use super::words::{is_id, is_placeholder, is_usual_name};
use crate::read::notes::{Notes, Topic};
use crate::read::text::{count_line_ends, refuse_line};
use crate::remedies::SKIP_ROWS;

const MAX_TITLE_ROWS: usize = 40;
/// Further down, usual names alone do not show a header.
const MAX_METADATA_ROWS: usize = 5;

/// Where the header is among a file's first rows.
#[derive(Clone, Copy)]
pub(in crate::read) enum HeaderRow {
    First,
    /// At this index, below rows that are no part of the table.
    BelowTitle(usize),
    /// On this line, or else it is the first row.
    MayBeOnLine(u64),
}

pub(in crate::read) fn find_header(rows: &[TextRow]) -> HeaderRow {
    let judge = |at| Candidate::new(rows, at)?.judge();
    (1..rows.len().min(MAX_TITLE_ROWS)).find_map(judge).unwrap_or(HeaderRow::First)
}

impl HeaderRow {
    /// Notes a title, or refuses a doubt. `line` is that of the header.
    pub fn report(self, name: &str, line: u64, notes: &Notes) -> Result<()> {
        match self {
            Self::First => {}
            Self::BelowTitle(_) => notes.say_once(
                Topic::Title,
                message!("{name}: the header is on line {line}, and the lines above it are skipped; if it is not, pass ", SKIP_ROWS),
            ),
            Self::MayBeOnLine(other) => {
                let problem = message!("this row looks like a header; if it is, pass ", SKIP_ROWS.to(other - 1), ", and if line {line} is, pass ", SKIP_ROWS.to(line - 1));
                return Err(refuse_line(name, other, problem));
            }
        }
        Ok(())
    }
}

/// A row that could name the columns of the rows below it.
struct Candidate<'a> {
    above: &'a [TextRow],
    row: &'a TextRow,
    below: &'a [TextRow],
    /// The number of its names.
    count: usize,
}

impl<'a> Candidate<'a> {
    fn new(rows: &'a [TextRow], at: usize) -> Option<Self> {
        let (above, row, below) = (&rows[..at], &rows[at], &rows[at + 1..]);
        let width = row.filled_width();
        let margin = row.cells.iter().take_while(|cell| cell.trim().is_empty()).count();
        let count = width.checked_sub(margin).filter(|&count| count > 1)?;
        let misfits =
            below.iter().filter(|own| own.filled_width() > width || own.filled().nth(1).is_none());
        let is_candidate = has_only_names(row)
            && row.distinct_cells() == count
            && misfits.count() * 2 <= below.len()
            && !above.iter().any(|own| own.cells == row.cells);
        is_candidate.then_some(Self { above, row, below, count })
    }

    /// None where it is a row like any other.
    fn judge(&self) -> Option<HeaderRow> {
        let Self { above, row, count, .. } = *self;
        let (header, doubt) =
            (HeaderRow::BelowTitle(above.len()), HeaderRow::MayBeOnLine(row.line));
        let is_wide = |own: &&TextRow| own.filled_width() >= row.filled_width() && !is_comment(own);
        let headed: Vec<_> = (0..row.filled_width()).filter(|&at| self.heads_values(at)).collect();
        let (is_set_off, has_one_above) = (self.is_set_off(), above.len() == 1);

        let could_be_header =
            |own: &TextRow| has_only_names(own) && own.distinct_cells() * 2 > count;
        if above.iter().filter(is_wide).any(could_be_header) {
            return self.judge_below_names(&headed);
        }
        if above.iter().all(|own| own.distinct_cells() == 1) {
            // A header may leave its first column unnamed.
            if let [only] = above
                && only.cell(0).is_empty()
                && !row.cell(0).is_empty()
                && is_wide(&only)
                && headed.is_empty()
            {
                return is_set_off.then_some(doubt);
            }
            return (!headed.is_empty() || is_set_off || self.has_plain_titles()).then_some(header);
        }
        // Metadata is mostly a label and a value on each line. More may be another table.
        let long_rows = above.iter().filter(|own| own.distinct_cells() > 2 && !is_comment(own));
        let has_value_above =
            |&at: &usize| above.iter().filter(is_wide).any(|own| is_value(own.cell(at)));
        let is_metadata = match long_rows.count() {
            0 if is_set_off && !above.iter().any(|own| is_wide(&own)) => true,
            0 | 1 => !headed.iter().all(has_value_above),
            _ => false,
        };
        if is_metadata {
            return Some(header);
        }
        if headed.is_empty() && self.has_the_only_names() {
            let is_sure = has_one_above && self.has_usual_names() && !has_only_names(&above[0]);
            return Some(if is_sure { header } else { doubt });
        }
        (!headed.is_empty() && (is_set_off || has_one_above)).then_some(doubt)
    }

    /// For where a row above it could be the header too, so that only their words tell them apart.
    /// It has a word in the `headed` columns, which hold numbers or dates below it.
    fn judge_below_names(&self, headed: &[usize]) -> Option<HeaderRow> {
        let Self { above, row, count, .. } = *self;
        let (header, doubt) =
            (HeaderRow::BelowTitle(above.len()), HeaderRow::MayBeOnLine(row.line));
        let cells_above = || above.iter().flat_map(TextRow::filled);
        let heads = |test: fn(&str) -> bool| headed.iter().any(|&at| test(row.cell(at)));
        let names = row.filled().filter(|cell| is_usual_name(cell)).count();
        let names_above = cells_above().filter(|cell| is_usual_name(cell)).count();
        let (is_set_off, has_one_above) = (self.is_set_off(), above.len() == 1);

        let is_below_prose = above.iter().all(is_prose) && !is_prose(row);
        let is_below_header = names_above * 2 >= count || cells_above().any(is_id);
        let has_all_names = names_above == 0 && self.has_usual_names();
        let is_header = heads(is_id) && !cells_above().any(is_id)
            || names_above == 0 && !headed.is_empty() && (names > 0 || is_below_prose)
            || has_all_names && is_set_off;
        match headed.len() {
            _ if is_header && has_one_above => Some(header),
            _ if is_header && (is_set_off || heads(is_usual_name)) => Some(doubt),
            0 => (has_all_names && has_one_above || self.has_the_only_names()).then_some(doubt),
            // One word among numbers may be a value, and two may be units below their names.
            1 if has_one_above && names == 0 && is_below_header => None,
            1 if !is_set_off && heads(|cell| cell.contains(char::is_numeric)) => None,
            _ => (is_set_off || has_one_above).then_some(doubt),
        }
    }

    /// Whether most of its cells are usual names.
    fn has_usual_names(&self) -> bool {
        let names = self.row.filled().filter(|cell| is_usual_name(cell)).count();
        names > 1 && names * 2 > self.count
    }

    /// Whether its words are those of a header, and no other row's are. Columns of only text show
    /// nothing else.
    fn has_the_only_names(&self) -> bool {
        let Self { above, row, below, .. } = *self;
        let has_name = |own: &TextRow| {
            own.cells != row.cells && has_only_names(own) && own.filled().any(is_usual_name)
        };
        let is_title =
            |own: &TextRow| own.filled().any(|cell| cell.contains(' ') || is_value(cell));
        let starts_with_id = above.len() == 1 && is_title(&above[0]) && is_id(row.cell(0));
        above.len() <= MAX_METADATA_ROWS
            && (self.has_usual_names() || starts_with_id)
            && !above.iter().chain(below).any(has_name)
    }

    /// Whether it has a word in a column of numbers or dates.
    fn heads_values(&self, column: usize) -> bool {
        let name = self.row.cell(column);
        // The last row may hold totals.
        let rows = &self.below[..self.below.len() - usize::from(self.below.len() > 1)];
        let is_title = |row: &TextRow| self.above.iter().any(|own| own.cells == row.cells);
        let cells = rows.iter().filter(|row| !is_title(row)).map(|row| row.cell(column));
        let is_name = |cell: &str| cell.to_lowercase() == name.to_lowercase();
        let mut cells = cells.filter(|&cell| !is_placeholder(cell) && !is_name(cell)).peekable();
        !is_placeholder(name) && !is_value(name) && cells.peek().is_some() && cells.all(is_value)
    }

    /// Whether a blank line stands above it, and none below.
    fn is_set_off(&self) -> bool {
        let line_after = |row: &TextRow| {
            row.line
                + 1
                + row.cells.iter().map(|cell| count_line_ends(cell.as_bytes())).sum::<u64>()
        };
        self.above.last().is_some_and(|last| line_after(last) < self.row.line)
            && self.below.first().is_none_or(|next| next.line <= line_after(self.row))
    }

    /// Whether the single cells above it cannot be a column whose values hold the delimiter.
    fn has_plain_titles(&self) -> bool {
        let is_title = |row: &TextRow| row.cells.len() > 1 || row.cell(0).contains(' ');
        self.above.iter().all(is_comment)
            || self.count > 2
                && !is_prose(self.row)
                && !self.below.is_empty()
                && self.above.iter().all(is_title)
    }
}

/// Years name columns too, though hardly the first.
fn has_only_names(row: &TextRow) -> bool {
    let is_year = |cell: &str| matches!(cell.parse(), Ok(1900..2100_u32));
    row.filled().enumerate().all(|(at, cell)| !is_value(cell) || at > 0 && is_year(cell))
}

/// Whether a space follows a delimiter, as after the commas of a sentence.
fn is_prose(row: &TextRow) -> bool {
    row.cells.iter().any(|cell| cell.starts_with(' '))
}

fn is_comment(row: &TextRow) -> bool {
    row.filled()
        .next()
        .is_some_and(|cell| ["# ", "##", "//"].iter().any(|mark| cell.starts_with(mark)))
}
