//! Which text stands for NULL.

use crate::backslashes::DUMP_NULL;

/// The markers that the caller gave, if any.
#[derive(Clone, Debug, Default)]
pub(super) struct NullMarkers(Vec<String>);

impl NullMarkers {
    pub fn add(&mut self, marker: String) {
        self.0.push(marker);
    }

    pub fn are_given(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether the only marker is the empty text.
    pub fn is_only_empty(&self) -> bool {
        matches!(&self.0[..], [only] if only.is_empty())
    }

    pub fn has(&self, text: &[u8]) -> bool {
        self.0.iter().any(|marker| marker.as_bytes() == text)
    }

    /// The length of the longest cell that may be NULL, in text that has a backslash or has none.
    pub fn most_bytes(&self, has_backslash: bool) -> usize {
        let least = if has_backslash { DUMP_NULL.len() } else { 0 };
        self.0.iter().map(String::len).fold(least, usize::max)
    }

    /// Whether an unquoted cell is NULL. `\N` is, unless the only marker is the empty text.
    #[inline]
    pub fn is_null(&self, cell: &[u8]) -> bool {
        match &self.0[..] {
            [] => cell.is_empty() || cell == DUMP_NULL.as_bytes(),
            [only] if only.is_empty() => cell.is_empty(),
            _ => self.has(cell) || cell == DUMP_NULL.as_bytes(),
        }
    }
}
