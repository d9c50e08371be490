//! The columns and cells for which an input has no value, not even NULL.

use arrow_array::{ArrayRef, BooleanArray};
use arrow_select::nullif::nullif;
use zstore_storage::{Cell, message};

use super::{Fitted, Header, SourceBatch};
use crate::remedies::WHERE;
use crate::values::{Misfit, fit_input, natural_type, same_name};
use crate::{ColumnType, Error, Result};

/// What a write makes of them.
#[derive(Clone, Default)]
pub(crate) struct Gaps {
    /// Whatever the input lacks stays as it was.
    pub is_partial: bool,
    /// The text of a cell that stays as it was.
    pub marker: Option<String>,
    /// The columns in which the marker is a value like any other.
    pub literal: Vec<String>,
    /// The columns that the write fills in itself.
    pub constants: Vec<String>,
    /// The columns that stay as they were, since the rows are structs that do not know them.
    pub unknown: Vec<String>,
}

/// Some cells of one column of a batch.
#[derive(Clone, Debug)]
pub(super) struct Gap {
    pub column: usize,
    pub cells: BooleanArray,
    /// Whether they are said to stay as they were, and are not just missing.
    pub is_unchanged: bool,
    /// The column with its markers, where it had any.
    pub written: Option<ArrayRef>,
}

impl Gaps {
    pub(super) fn is_constant(&self, name: &str) -> bool {
        self.constants.iter().any(|own| same_name(own, name))
    }

    fn is_unstated(&self, gap: &Gap) -> bool {
        gap.is_unchanged || self.is_partial
    }
}

impl SourceBatch {
    /// Those of one column of the source.
    pub(super) fn gaps_in(&self, column: Option<usize>) -> Vec<Gap> {
        self.gaps.iter().filter(|gap| Some(gap.column) == column).cloned().collect()
    }
}

impl Header {
    /// Whether a source may lack this column of the table.
    pub(super) fn may_lack(&self, name: &str) -> bool {
        self.input.allow_missing
            || self.gaps.is_partial
            || self.gaps.is_constant(name)
            || self.input.optional.iter().any(|own| own == name)
    }

    /// Whether the caller has said that whatever the input lacks is NULL.
    pub fn allows_missing(&self) -> bool {
        self.input.allow_missing
    }

    /// Lets those of these columns stay as they were that the input's structs do not know.
    pub fn keep_unknown<'a>(&mut self, columns: impl Iterator<Item = &'a String>) {
        let is_unknown = |name: &&String| {
            self.input.optional.contains(name) && !self.has(name) && !self.gaps.is_constant(name)
        };
        self.gaps.unknown = columns.filter(is_unknown).cloned().collect();
    }

    /// Whether any row may leave a column as it was.
    pub fn may_leave_unstated(&self) -> bool {
        self.gaps.is_partial
            || !self.gaps.unknown.is_empty()
            || self.gaps.marker.is_some()
            || self.input.sources.iter().any(|source| source.has_unchanged_cells())
    }

    /// The arrays of a batch that has the columns `read`, with NULL for each marker. The batch's
    /// gaps gain those cells, and from here on name the columns of the source.
    pub(super) fn without_markers(
        &self,
        source: usize,
        read: &[usize],
        batch: &mut SourceBatch,
    ) -> Result<Vec<ArrayRef>> {
        batch.gaps.iter_mut().for_each(|gap| gap.column = read[gap.column]);
        let mut arrays = batch.rows.columns().to_vec();
        let Some(marker) = &self.gaps.marker else { return Ok(arrays) };
        let literal: Vec<_> =
            self.gaps.literal.iter().filter_map(|name| self.index(source, name)).collect();
        for (array, &column) in arrays.iter_mut().zip(read) {
            if literal.contains(&column)
                || natural_type(array.data_type()) != Some(ColumnType::String)
            {
                continue;
            }
            let (texts, _) = fit_input(array, false, ColumnType::String, &self.reading);
            let cells: BooleanArray = texts
                .cells()
                .map(|cell| cell == Cell::Bytes(marker.as_bytes()))
                .collect::<Vec<_>>()
                .into();
            if cells.true_count() > 0 {
                let blanked =
                    nullif(array, &cells).map_err(|error| Error::refused(error.to_string()))?;
                let written = Some(std::mem::replace(array, blanked));
                batch.gaps.push(Gap { column, cells, is_unchanged: true, written });
            }
        }
        Ok(arrays)
    }

    /// Adds a misfit for each unstated cell of a column that the filter tests. Taken for NULL, it
    /// would drop its row in silence.
    pub(super) fn doubt_unstated(&self, gap: &Gap, misfits: &mut Vec<Misfit>) {
        let rows = gap.cells.values().set_indices().filter(|_| self.gaps.is_unstated(gap));
        misfits.extend(rows.map(|row| {
            let mut misfit = Misfit::of_column(row, "unchanged".into(), "cannot be tested".into());
            misfit.advice = message!("give ", WHERE, " only columns that every row states");
            misfit
        }));
        misfits.sort_by_key(|misfit| misfit.row);
    }

    /// Calls `visit` with each cell of a column that is not NULL, as text.
    pub fn visit_texts(&self, name: &str, mut visit: impl FnMut(&[u8]) + Send) -> Result<()> {
        for source in self.sources() {
            let inspect = |_: &_, arrays: Vec<Option<&ArrayRef>>| {
                let Some(array) = arrays[0] else { return };
                for cell in fit_input(array, false, ColumnType::String, &self.reading).0.cells() {
                    if let Cell::Bytes(text) = cell {
                        visit(text);
                    }
                }
            };
            let columns = [self.index(source, name)];
            self.decoded(source, &columns, inspect)?.try_for_each(|batch| batch.map(drop))?;
        }
        Ok(())
    }
}

impl Fitted<'_> {
    /// For each row, whether its cell of a wanted column stays as it was. `None` where none does.
    pub fn unstated(&self, column: usize) -> Option<Vec<bool>> {
        self.rows_in(column, |gap| self.header.gaps.is_unstated(gap))
    }

    /// The same for the cells that are missing, where the write has not said what that means.
    pub fn unexplained(&self, column: usize) -> Option<Vec<bool>> {
        self.rows_in(column, |gap| {
            !self.header.gaps.is_unstated(gap) && !self.header.input.allow_missing
        })
    }

    fn rows_in(&self, column: usize, counts: impl Fn(&Gap) -> bool) -> Option<Vec<bool>> {
        let gaps: Vec<_> = self.gaps.get(column)?.iter().filter(|gap| counts(gap)).collect();
        let is_in_any = |&row: &u32| gaps.iter().any(|gap| gap.cells.value(row as usize));
        (!gaps.is_empty()).then(|| self.origins.iter().map(is_in_any).collect())
    }
}
