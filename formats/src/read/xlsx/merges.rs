//! Merged cells, of which a sheet stores only the first.

use calamine::Dimensions;

use crate::read::decoder::MAX_COLUMNS;
use crate::read::shape::header::TextRow;

/// Copies the first cell of each range over the rest of it, as the rows come by in order.
pub(super) struct Merges<'a> {
    /// Sorted by their first row.
    ahead: &'a [Dimensions],
    open: Vec<(Dimensions, String)>,
}

impl<'a> Merges<'a> {
    pub fn new(ranges: &'a [Dimensions]) -> Self {
        Self { ahead: ranges, open: Vec::new() }
    }

    pub fn fill(&mut self, row: &mut TextRow) {
        let index = (row.line - 1) as u32;
        self.open.retain(|(range, _)| range.end.0 >= index);
        while let [range, rest @ ..] = self.ahead
            && range.start.0 <= index
        {
            let first = row.cells.get(range.start.1 as usize).filter(|_| range.start.0 == index);
            self.open.extend(first.map(|text| (*range, text.clone())));
            self.ahead = rest;
        }
        for (range, text) in &self.open {
            let end = (range.end.1 as usize + 1).min(MAX_COLUMNS);
            row.cells.resize(row.cells.len().max(end), String::new());
            let cells = row.cells[..end].iter_mut().skip(range.start.1 as usize);
            cells.for_each(|cell| cell.clone_from(text));
        }
    }
}
