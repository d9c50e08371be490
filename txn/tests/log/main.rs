//! The commit log, on the real disk and on the simulated one.

mod bucket;
mod commits;
mod cost;
mod crashes;
mod damage;
mod fixture;
mod format;
mod races;
mod tables;
mod threads;
mod upkeep_crashes;
mod vacuum;
