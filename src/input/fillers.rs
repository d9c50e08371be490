//! Keeping cells that are never stored from deciding a column's type.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray};
use zstore_storage::Cell;

use crate::ColumnType;
use crate::values::{Reading, fit_input};

/// The rows of an input that have only a key, such as deletes. Sources fill their other cells with
/// anything: `-`, `N/A`, `0`.
#[derive(Clone)]
pub(crate) struct Fillers {
    /// The column that tells those rows from the others.
    pub(super) column: String,
    has_values: Arc<dyn Fn(Cell) -> bool + Send + Sync>,
}

impl Fillers {
    /// `has_values` is given each row's cell of `column`, as text.
    pub fn new(column: &str, has_values: impl Fn(Cell) -> bool + Send + Sync + 'static) -> Self {
        Self { column: column.into(), has_values: Arc::new(has_values) }
    }

    /// Which rows have values, given their array of [`column`](Self::column).
    pub(super) fn rows_with_values(&self, array: &ArrayRef, reading: &Reading) -> BooleanArray {
        let (texts, _) = fit_input(array, false, ColumnType::String, reading);
        texts.cells().map(|cell| (self.has_values)(cell)).collect::<Vec<_>>().into()
    }
}
