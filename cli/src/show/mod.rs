//! All that the command prints.
//!
//! `rows` and `error` print what any request returns. `profile`, `strips`, `timeline`, `old_and_new`
//! and `paragraph` are views for a terminal, `pager` takes what is too long for one, and `progress`
//! is the bar of a long operation. `passwords` keeps those of the arguments out of messages.

pub mod error;
pub mod old_and_new;
pub mod pager;
pub mod paragraph;
pub mod passwords;
pub mod profile;
pub mod progress;
pub mod rows;
pub mod strips;
pub mod terminal;
pub mod timeline;
