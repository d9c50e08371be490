//! Series: partitioned tables of sensor readings, whose gaps can be found and filled.
//!
//! The work is the same for every question. `survey` gathers the rows that matter as a few words
//! each, skipping files by their `extent` and their `twins`, and rows by their `landmarks`. It sorts
//! them by series and time, and `stretch` says which slots are missing between each two real rows.
//! `gaps` and `coverage` report those; `donors` finds a row for each, and `copies` writes them.
//! A linear fill also needs each column's `sides`, of which `outer_sides` finds the distant ones.
//!
//! Which slots a fill looks at is decided by `eras`, which sets bad clocks aside, and by `passes`,
//! which takes away what the `cursor` says is done.
//!
//! Times are microseconds throughout, also where the time column holds dates: of UTC where it holds
//! instants, and else of the wall clock. `days` and `grid` know the difference.

mod columns;
mod copies;
mod coverage;
mod cursor;
mod days;
mod donors;
mod eras;
mod extent;
mod fill;
mod first_days;
mod gaps;
mod gather;
mod grid;
mod instants;
mod intake;
mod interpolate;
mod landmarks;
mod limits;
mod measured;
mod outer_sides;
mod passes;
mod pieces;
mod roster;
mod sides;
mod slots;
mod steps;
mod stretch;
mod supersede;
mod survey;
mod times;
mod twins;
mod wall_grid;
mod window;
mod words;

pub(crate) use columns::{SLOT_LENGTH, SeriesColumns};
pub use coverage::{Coverage, SeriesCoverage, SlotCounts};
pub(crate) use cursor::Cursor;
pub(crate) use extent::Extent;
pub use fill::{Fill, FillMethod, FillSummary};
pub(crate) use instants::MendedRows;
pub(crate) use landmarks::Indexer;
pub use slots::Slots;

use crate::values::MICROS_PER_DAY as DAY;
