//! Tests that run the real binary.

mod command;
mod harness;
mod manual;
mod reliability;
mod sql;
