//! Where a row came from, in one word that travels with it through the sort.

use std::sync::Arc;

use super::Input;
use crate::Error;

const NUMBER_BITS: u32 = 40;
const IS_LINE: i64 = 1 << NUMBER_BITS;

/// The place of a line or a row, counted from 1, in the source with this index.
pub(super) fn place(source: usize, is_line: bool, number: u64) -> i64 {
    (source as i64) << (NUMBER_BITS + 1) | if is_line { IS_LINE } else { 0 } | number as i64
}

/// Turns places back into words.
#[derive(Clone, Default)]
pub(crate) struct Places(Arc<[String]>);

impl Places {
    pub(super) fn new(input: &Input) -> Self {
        Self(input.sources.iter().map(|source| source.name().into()).collect())
    }

    /// Such as `day.csv, line 3`.
    pub fn name(&self, place: i64) -> String {
        let unit = if place & IS_LINE != 0 { "line" } else { "row" };
        format!("{}, {unit} {}", self.source(place), place & (IS_LINE - 1))
    }

    /// Gives an error this place, as data.
    pub fn locate(&self, place: i64, error: Error) -> Error {
        let (error, number) = (error.in_source(self.source(place)), (place & (IS_LINE - 1)) as u64);
        if place & IS_LINE != 0 { error.at_line(number) } else { error.at_row(number) }
    }

    pub fn source(&self, place: i64) -> &str {
        &self.0[(place >> (NUMBER_BITS + 1)) as usize]
    }
}
