//! All that the command prints.
//!
//! `rows` and `error` print what any request returns. `profile`, `strips`, `timeline` and
//! `paragraph` are views for a terminal, and `progress` is the bar of a long operation. `passwords`
//! keeps those of the arguments out of messages.

pub mod error;
pub mod paragraph;
pub mod passwords;
pub mod profile;
pub mod progress;
pub mod rows;
pub mod strips;
pub mod terminal;
pub mod timeline;
