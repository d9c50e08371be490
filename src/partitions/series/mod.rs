//! Series: partitioned tables of sensor readings, whose gaps can be found and filled.
//!
//! A series is the rows of one sensor. Its time is cut into equal *slots*, and a slot with no
//! reading is a gap. Every question takes the same steps. `survey` gathers the rows that matter, as
//! a few numbers each, and sorts them by series and time. `reading_pairs` says which slots are
//! missing between each reading and the next. `gaps` and `coverage` report those. For a fill,
//! `donors` finds a row to copy for each, and `copies` writes them. A linear fill also needs each
//! column's values on both `sides` of the gap, of which `outer_sides` finds the distant ones.
//!
//! A survey reads little. It skips a file by the times that it covers (`extent`), or because
//! another holds the `same_series`. Where a series' first and last row of each day are enough, it
//! reads only those (`day_bounds`).
//!
//! Which slots a fill looks at is decided by `clusters`, which sets aside readings far from
//! all others, and by `passes`, which takes away what the `cursor` says is done.
//!
//! Times are microseconds throughout, also where the time column holds dates: of UTC where it holds
//! instants, and else of the wall clock. `days` and `grid` know the difference.

mod clusters;
mod columns;
mod copies;
mod coverage;
mod cursor;
mod day_bounds;
mod days;
mod donors;
mod extent;
mod fill;
mod first_days;
mod gaps;
mod gather;
mod grid;
mod instants;
mod intake;
mod interpolate;
mod limits;
mod measured;
mod numbering;
mod outer_sides;
mod passes;
mod pieces;
mod reading_pairs;
mod same_series;
mod sides;
mod slots;
mod steps;
mod supersede;
mod survey;
mod times;
mod wall_grid;
mod window;
mod words;

pub(crate) use columns::{SLOT_LENGTH, SeriesColumns};
pub use coverage::{Coverage, SeriesCoverage, SlotCounts};
pub(crate) use cursor::Cursor;
pub(crate) use day_bounds::Indexer;
pub(crate) use extent::Extent;
pub use fill::{Fill, FillMethod, FillSummary};
pub(crate) use instants::MendedRows;
pub use slots::Slots;

use crate::values::MICROS_PER_DAY as DAY;
