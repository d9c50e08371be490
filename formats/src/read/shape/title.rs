//! Finding the header below a title or metadata.

use std::collections::HashSet;

use zstore::Result;
use zstore_storage::message;

use super::header::TextRow;
use super::is_value;
use crate::read::notes::{Notes, Topic};
use crate::read::text::{count_line_ends, refuse_line};
use crate::remedies::SKIP_ROWS;

const MAX_TITLE_ROWS: usize = 40;
/// Words that stand in for a missing number or date, and so name no column.
const PLACEHOLDERS: [&str; 9] =
    ["n/a", "na", "n.a.", "nan", "null", "none", "unknown", "tbd", "\\n"];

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
            && distinct_cells(row) == count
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

        let could_be_header = |own| has_only_names(own) && distinct_cells(own) * 2 > count;
        if above.iter().filter(is_wide).any(could_be_header) {
            // One word among numbers may be a value, and two may be units below their names.
            // Neither is called `id`.
            let names_id = headed.iter().any(|&at| is_id(row.cell(at)))
                && !above.iter().flat_map(TextRow::filled).any(is_id);
            return match (headed.len(), is_set_off, has_one_above) {
                _ if names_id => Some(if has_one_above { header } else { doubt }),
                (1.., true, true) => Some(header),
                (1.., true, false) | (2.., false, true) => Some(doubt),
                _ => None,
            };
        }
        if above.iter().all(|own| distinct_cells(own) == 1) {
            return (!headed.is_empty() || is_set_off || self.has_plain_titles()).then_some(header);
        }
        // Metadata is mostly a label and a value on each line. More may be another table.
        let long_rows = above.iter().filter(|own| distinct_cells(own) > 2 && !is_comment(own));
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
        (!headed.is_empty() && (is_set_off || has_one_above)).then_some(doubt)
    }

    /// Whether it has a word in a column of numbers or dates.
    fn heads_values(&self, column: usize) -> bool {
        let name = self.row.cell(column);
        // The last row may hold totals.
        let rows = &self.below[..self.below.len() - usize::from(self.below.len() > 1)];
        let cells = rows.iter().map(|row| row.cell(column));
        let mut cells = cells.filter(|&cell| !is_placeholder(cell) && cell != name).peekable();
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
        let is_prose = self.row.cells.iter().any(|cell| cell.starts_with(' '));
        self.above.iter().all(is_comment)
            || self.count > 2
                && !is_prose
                && !self.below.is_empty()
                && self.above.iter().all(is_title)
    }
}

/// Years name columns too, though hardly the first.
fn has_only_names(row: &TextRow) -> bool {
    let is_year = |cell: &str| matches!(cell.parse(), Ok(1900..2100_u32));
    row.filled().enumerate().all(|(at, cell)| !is_value(cell) || at > 0 && is_year(cell))
}

/// A title that is merged over several cells counts once.
fn distinct_cells(row: &TextRow) -> usize {
    row.filled().collect::<HashSet<_>>().len()
}

fn is_comment(row: &TextRow) -> bool {
    row.filled()
        .next()
        .is_some_and(|cell| ["# ", "##", "//"].iter().any(|mark| cell.starts_with(mark)))
}

/// `id`, `order_id` or `Order ID`.
fn is_id(cell: &str) -> bool {
    cell.rsplit(['_', ' ']).next().is_some_and(|word| word.eq_ignore_ascii_case("id"))
}

fn is_placeholder(cell: &str) -> bool {
    !cell.contains(char::is_alphanumeric)
        || PLACEHOLDERS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}
