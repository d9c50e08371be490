//! Times, on the clock of the statement's tables.
//!
//! A timestamp is of one of two kinds. One with no zone is what a wall clock shows in its table's
//! zone, and one with a zone is an instant. DataFusion takes the first kind for UTC, fails on the hours
//! that clocks skip or repeat, and often counts in nanoseconds, which end in 2262. So every step
//! between text, dates, wall times, instants and Unix time is made here, by the store's own clock.
//!
//! `statement` knows the zone. `planner` gives calls and types their meaning as they are planned,
//! `comparisons` then chooses a clock for times that meet, and `casts` replaces the casts that
//! DataFusion adds. `functions` is what runs on the rows.

mod casts;
mod comparisons;
mod constants;
mod functions;
mod kinds;
mod planner;
mod statement;

pub(super) use casts::on_the_right_clock;
pub(super) use comparisons::match_clocks;
pub(super) use constants::{as_time, keep_offsets, series_arguments};
pub(super) use functions::wall_times;
pub(super) use kinds::zone_of;
pub(super) use planner::TimePlanner;
pub(super) use statement::Times;
