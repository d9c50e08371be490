//! Series tables, through the public API.

mod clocks;
mod defaults;
mod fixture;
mod idle;
mod linear;
mod model;
mod places;
mod properties;
mod weeks;
mod zones;
