//! Filters on reads and on inputs.

mod built;
mod literals;
mod model;
mod reads;
mod scratch;
mod skipping;
mod syntax;
