//! A row of totals at the end of a table.
//!
//! Only a file that ends in a row that looks like one pays for the check, which is one more pass
//! that adds up the rows above it.

use std::iter;
use std::sync::OnceLock;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use zstore::Result;
use zstore_storage::message;

use super::header::TextRow;
use super::{is_value, narrow};
use crate::read::decoder::{Decoder, Request};
use crate::read::notes::Notes;
use crate::read::text::refuse_line;
use crate::remedies::TOTALS_ROW;

const LABELS: [&str; 22] = [
    "total",
    "totals",
    "grand total",
    "sum",
    "subtotal",
    "summe",
    "gesamt",
    "gesamtsumme",
    "totaal",
    "totale",
    "totalt",
    "total général",
    "suma",
    "итого",
    "всего",
    "合计",
    "总计",
    "汇总",
    "合計",
    "總計",
    "総計",
    "합계",
];
/// Sheets add in floating point, and so does this check.
const RELATIVE_ERROR: f64 = 1e-11;
/// How far a sum may be from that of its numbers as they are shown, rounded.
const ROUNDING_ERROR: f64 = 0.02;

/// What to do with a last row that looks like totals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TotalsRow {
    /// Read it as a row.
    Keep,
    /// Leave it out, whether or not its numbers are the sums.
    Skip,
}

/// What becomes of one file's last row: the caller's word, or what the first whole pass found.
pub(in crate::read) struct Totals(OnceLock<TotalsRow>);

impl Totals {
    pub fn new(given: Option<TotalsRow>) -> Self {
        Self(given.map_or_else(OnceLock::new, OnceLock::from))
    }

    /// `footer` has the rows below the suspect, which share its fate.
    pub(super) fn settle(
        &self,
        suspect: &Suspect,
        footer: &[TextRow],
        decoder: &dyn Decoder,
        request: &Request,
        notes: &Notes,
    ) -> Result<TotalsRow> {
        if let Some(&settled) = self.0.get() {
            return Ok(settled);
        }
        let (name, line) = (&request.file.name, suspect.line);
        let (row, is_skipped) = match footer {
            [] => ("the last row", "is skipped"),
            _ => ("the row above the footer", "both are skipped"),
        };
        let is_sure =
            |&verdict: &TotalsRow| verdict == TotalsRow::Keep || footer.iter().all(is_remark);
        let Some(verdict) = suspect.judge(decoder, request)?.filter(is_sure) else {
            let problem = message!(
                "{row} may be a row of totals; pass ",
                TOTALS_ROW.to("skip"),
                " if it is, or else ",
                TOTALS_ROW.to("keep")
            );
            return Err(refuse_line(name, line, problem));
        };
        if self.0.set(verdict).is_ok() && verdict == TotalsRow::Skip {
            notes.say(message!(
                "{name}, line {line}: {row} holds the totals, and {is_skipped}; to load it, pass ",
                TOTALS_ROW.to("keep")
            ));
        }
        Ok(verdict)
    }
}

/// A row of numbers that starts with a word for "total", or with a blank.
pub(super) struct Suspect {
    pub line: u64,
    label: Label,
    /// Each number's column, and its two [readings].
    numbers: Vec<(usize, [f64; 2])>,
    blanks: usize,
    has_other_text: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Exact,
    /// As in `Total sales`, or in the name of a company.
    FirstWord,
    Blank,
}

impl Suspect {
    pub fn new(row: &TextRow) -> Option<Self> {
        let first = row.filled().next()?;
        let words = first.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let label = match words.split_once(' ') {
            _ if LABELS.contains(&words.as_str()) => Label::Exact,
            Some((word, _)) if LABELS.contains(&word.trim_end_matches(':')) => Label::FirstWord,
            _ if row.cell(0).is_empty() && row.filled().all(is_value) => Label::Blank,
            _ => return None,
        };
        let cells = (0..row.cells.len()).map(|at| Some((at, readings(row.cell(at))?)));
        let numbers: Vec<_> = cells.flatten().collect();
        let is_other_text = |cell: &str| cell != first && cell.contains(char::is_alphabetic);
        (!numbers.is_empty()).then(|| Self {
            line: row.line,
            label,
            numbers,
            blanks: row.cells.len() - row.filled().count(),
            has_other_text: row.filled().any(is_other_text),
        })
    }

    /// Whether `row`, below this one, may be part of a footer: it has a label, and is not full.
    pub fn may_precede(&self, row: &TextRow, width: usize) -> bool {
        self.label == Label::Exact
            && row.distinct_cells() < width.min(3)
            && row.filled().next().is_some_and(|cell| !is_value(cell))
    }

    /// None where it may be either.
    fn judge(&self, decoder: &dyn Decoder, request: &Request) -> Result<Option<TotalsRow>> {
        let Above { rows, sums, has_blank_start } = self.add_up(decoder, request)?;
        let (mut agreeing, mut differing, mut is_close) = (0, 0, false);
        for ((_, stated), sums) in self.numbers.iter().zip(sums) {
            let is_within = |error: f64| {
                (0..2).any(|at| (stated[at] - sums[at]).abs() <= stated[at].abs() * error)
            };
            is_close |= rows > 1 && is_within(ROUNDING_ERROR);
            match is_within(RELATIVE_ERROR) {
                // Zero is the sum of too many columns to show anything.
                true => agreeing += usize::from(stated[0] != 0.0),
                false => differing += 1,
            }
        }
        let (keep, skip) = (Some(TotalsRow::Keep), Some(TotalsRow::Skip));
        let is_bare = !self.has_other_text;
        let holds_sums = agreeing > 0 && differing == 0 && is_bare;
        Ok(match self.label {
            _ if rows == 0 => keep,
            Label::Exact if holds_sums => skip,
            Label::Exact if agreeing > 0 || is_bare && (is_close || self.blanks > 0) => None,
            Label::FirstWord if holds_sums && rows > 1 && self.blanks > 0 => skip,
            Label::FirstWord if holds_sums && rows > 1 => None,
            Label::Blank if !holds_sums || rows < 2 || has_blank_start => keep,
            Label::Blank if agreeing > 1 && rows > 2 => skip,
            Label::Blank if agreeing > 1 || rows > 2 || self.blanks > 1 => None,
            _ => keep,
        })
    }

    fn add_up(&self, decoder: &dyn Decoder, request: &Request) -> Result<Above> {
        // A suspect's first cell is no number.
        let columns = iter::once(0).chain(self.numbers.iter().map(|&(at, _)| at)).collect();
        let sums = vec![[0.0; 2]; self.numbers.len()];
        let mut above = Above { rows: 0, sums, has_blank_start: false };
        for batch in decoder.read(Request { columns, ..request.clone() })? {
            let mut batch = batch?;
            batch.end_before(self.line);
            above.rows += batch.rows;
            above.has_blank_start |= batch.columns[0].null_count() > 0;
            for (sums, cells) in above.sums.iter_mut().zip(&batch.columns[1..]) {
                for [point, comma] in cells.as_string::<i32>().iter().flatten().filter_map(readings)
                {
                    *sums = [sums[0] + point, sums[1] + comma];
                }
            }
        }
        Ok(above)
    }
}

/// Whether a row starts as no key does: `Printed by Ann`, `Source:` or `-- end --`.
fn is_remark(row: &TextRow) -> bool {
    let first = row.filled().next().unwrap_or_default();
    first.contains([':', '：', '©', '*']) || first.contains(' ') && row.distinct_cells() == 1
}

/// The rows above a suspect.
struct Above {
    rows: usize,
    sums: Vec<[f64; 2]>,
    has_blank_start: bool,
}

/// A number read with a decimal point, and with a decimal comma, whatever else decorates it.
fn readings(cell: &str) -> Option<[f64; 2]> {
    let sign = if cell.contains(|c| matches!(narrow(c), '-' | '(')) { -1.0 } else { 1.0 };
    let read = |mark: char| {
        let kept = cell.chars().map(narrow).filter(|&c| c.is_ascii_digit() || c == mark);
        let digits: String = kept.map(|c| if c == mark { '.' } else { c }).collect();
        digits.parse().map_or(f64::NAN, |number: f64| sign * number)
    };
    is_value(cell).then(|| [read('.'), read(',')])
}
