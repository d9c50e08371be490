//! SQL over real stores.

mod commits;
mod daylight_saving;
mod fixture;
mod inserts;
mod literals;
mod names;
mod overflow;
mod pushdown;
mod queries;
mod refusals;
mod resources;
mod times;
