//! Stores in a simulated bucket.

mod copies;
mod cost;
mod fixture;
mod reads;
mod writes;
