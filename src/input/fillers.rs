//! Keeping cells that are never stored from deciding a column's type.

use std::sync::{Arc, OnceLock};

use arrow_array::{ArrayRef, BooleanArray};
use arrow_select::filter::filter;
use zstore_storage::Cell;

use super::Header;
use crate::ColumnType;
use crate::values::fit_input;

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
}

/// The fillers of one batch, which are looked for only if they matter.
pub(super) struct BatchFillers<'a> {
    header: &'a Header,
    /// The batch's array of [`Fillers::column`].
    array: Option<&'a ArrayRef>,
    has_values: OnceLock<BooleanArray>,
}

impl<'a> BatchFillers<'a> {
    pub fn new(header: &'a Header, array: Option<&'a ArrayRef>) -> Self {
        Self { header, array, has_values: OnceLock::new() }
    }

    /// Another of the batch's arrays, with only the rows that have values.
    pub fn leave_out(&self, cells: &ArrayRef) -> ArrayRef {
        let kept = self.header.fillers.as_ref().zip(self.array).map(|(fillers, array)| {
            self.has_values.get_or_init(|| {
                let (texts, _) = fit_input(array, false, ColumnType::String, &self.header.reading);
                texts.cells().map(|cell| (fillers.has_values)(cell)).collect::<Vec<_>>().into()
            })
        });
        kept.and_then(|kept| filter(cells, kept).ok()).unwrap_or_else(|| cells.clone())
    }
}
