//! Tests that run the real binary.

mod buckets;
mod command;
mod harness;
mod manual;
mod reliability;
mod sql;
