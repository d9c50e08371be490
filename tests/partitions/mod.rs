//! Partitioned tables, through the public API.

mod fixture;
mod model;
mod split;
mod writes;
