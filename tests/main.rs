//! The library through its public interface, with a module for each area.
//!
//! They are one program, because each program is linked again after every change to the library.
//! Only the slow tests in `crashes/` are apart.

#![allow(clippy::disallowed_methods, reason = "the tests look at real files, and change them")]

mod application;
mod arguments;
mod bucket;
mod commits;
mod damage;
mod filter;
mod golden;
mod history;
mod layers;
mod partitions;
mod series;
