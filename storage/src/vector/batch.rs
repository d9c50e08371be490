//! Several vectors side by side.

use std::cmp::Ordering;
use std::ops::Range;

use super::{FlatStrings, Layout, Values, Vector};
use crate::kernels::Kernels;

/// Some rows of some columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    columns: Vec<Vector>,
}

impl Batch {
    /// The columns must be equally long.
    pub fn new(columns: Vec<Vector>) -> Self {
        assert!(columns.iter().all(|column| column.len() == columns[0].len()));
        Self { columns }
    }

    /// A batch with no rows.
    pub fn empty(layouts: impl IntoIterator<Item = Layout>) -> Self {
        layouts.into_iter().map(|layout| Vector::null(layout, 0)).collect()
    }

    /// The number of rows; 0 where there are no columns.
    #[inline]
    pub fn len(&self) -> usize {
        self.columns.first().map_or(0, Vector::len)
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The columns.
    #[inline]
    pub fn columns(&self) -> &[Vector] {
        &self.columns
    }

    /// The columns, to keep.
    pub fn into_columns(self) -> Vec<Vector> {
        self.columns
    }

    /// The columns at these places, in this order.
    pub fn project(&self, columns: impl IntoIterator<Item = usize>) -> Self {
        columns.into_iter().map(|column| self.columns[column].clone()).collect()
    }

    /// The memory that these rows take.
    pub fn size_bytes(&self) -> usize {
        self.columns.iter().map(Vector::size_bytes).sum()
    }

    /// A run of the rows.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        self.columns.iter().map(|column| column.slice(rows.clone())).collect()
    }

    /// These rows, in this order. Unless they are all the rows as they stand, they are copied.
    pub fn take(&self, rows: &[u32]) -> Self {
        if rows.len() == self.len() && rows.iter().zip(0..).all(|(&row, at)| row == at) {
            return self.clone();
        }
        self.columns.iter().map(|column| column.take(rows)).collect()
    }

    /// The rows of `batches`, one after another. There must be at least one.
    pub fn concat(batches: &[Batch]) -> Self {
        (0..batches[0].columns.len()).map(|column| Self::concat_column(batches, column)).collect()
    }

    /// The same for one of their columns.
    pub(crate) fn concat_column(batches: &[Batch], column: usize) -> Vector {
        Vector::concat(&batches.iter().map(|batch| &batch[column]).collect::<Vec<_>>())
    }

    /// Orders `row` against a row of `other`, column by column, as far as both have columns.
    #[inline]
    pub fn compare(&self, row: usize, other: &Batch, other_row: usize) -> Ordering {
        let pairs = self.columns.iter().zip(&other.columns);
        pairs
            .map(|(ours, theirs)| ours.cell(row).cmp(&theirs.cell(other_row)))
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }

    /// Calls `found(key, row)` for each row that equals one of the `sought` rows of `keys`.
    /// Both batches must be sorted, and the sought rows distinct.
    #[inline]
    pub fn merge_equal(
        &self,
        keys: &Batch,
        sought: Range<usize>,
        mut found: impl FnMut(usize, usize),
    ) {
        if let (Some(ours), Some(theirs)) = (self.as_plain_words(), keys.as_plain_words()) {
            let bounds = Kernels::best().lower_bounds(ours, &theirs[sought.clone()]);
            for (key, first) in sought.zip(bounds) {
                let mut row = first as usize;
                while ours.get(row) == Some(&theirs[key]) {
                    found(key, row);
                    row += 1;
                }
            }
            return;
        }
        match self.as_plain_strings().zip(keys.as_plain_strings()) {
            Some((ours, theirs)) => {
                merge_by(self.len(), sought, |row, key| ours.get(row).cmp(theirs.get(key)), found);
            }
            None => merge_by(self.len(), sought, |row, key| self.compare(row, keys, key), found),
        }
    }

    /// The first row of each run of equal rows, then the number of rows.
    pub fn group_starts(&self) -> Vec<u32> {
        let mut starts = Vec::with_capacity(self.len() + 1);
        let rows = 0..self.len() as u32;
        match self.as_plain_words() {
            Some(words) => starts.extend(
                rows.filter(|&row| row == 0 || words[row as usize] != words[row as usize - 1]),
            ),
            None => starts.extend(rows.filter(|&row| {
                row == 0 || self.compare(row as usize, self, row as usize - 1).is_ne()
            })),
        }
        starts.push(self.len() as u32);
        starts
    }

    /// The words of a batch that is one column of words with no NULL: the usual key.
    #[inline]
    pub(crate) fn as_plain_words(&self) -> Option<&[i64]> {
        match &self.columns[..] {
            [only] if only.layout() == Layout::Word && only.nulls().is_none() => Some(only.words()),
            _ => None,
        }
    }

    /// The same for flat strings.
    fn as_plain_strings(&self) -> Option<&FlatStrings> {
        let [only] = &self.columns[..] else { return None };
        let Values::Bytes(strings) = only.values() else { return None };
        let (rows, codes) = strings.parts();
        (codes.is_none() && only.nulls().is_none()).then_some(rows)
    }
}

/// [`Batch::merge_equal`] by any order of a row against a key.
#[inline]
fn merge_by(
    rows: usize,
    sought: Range<usize>,
    compare: impl Fn(usize, usize) -> Ordering,
    mut found: impl FnMut(usize, usize),
) {
    let (mut row, leap) = (0, (rows / sought.len().max(1)).isqrt());
    for key in sought {
        while leap > 1 && row + leap < rows && compare(row + leap, key).is_lt() {
            row += leap;
        }
        while row < rows {
            match compare(row, key) {
                Ordering::Less => {}
                Ordering::Equal => found(key, row),
                Ordering::Greater => break,
            }
            row += 1;
        }
    }
}

impl FromIterator<Vector> for Batch {
    fn from_iter<I: IntoIterator<Item = Vector>>(columns: I) -> Self {
        Self::new(columns.into_iter().collect())
    }
}

impl std::ops::Index<usize> for Batch {
    type Output = Vector;

    #[inline]
    fn index(&self, column: usize) -> &Vector {
        &self.columns[column]
    }
}
