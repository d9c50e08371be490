//! All that the command prints.

pub mod error;
pub mod paragraph;
pub mod passwords;
pub mod profile;
pub mod progress;
pub mod rows;
pub mod strips;
pub mod terminal;
pub mod timeline;
