//! Sorting, in memory and beyond it.
//!
//! Sorted parts are merged by *key range*: each range holds a bounded share of all the parts, so
//! it is read, sorted and processed on its own, in cache, beside the other ranges.

mod codebook;
mod order;
mod ranges;
mod run;
mod sorter;
mod window;

pub use order::sorted_order;
pub use ranges::{KeyRange, KeyRanges};
pub use sorter::Sorter;
pub use window::{Sorted, Unordered, Window};
