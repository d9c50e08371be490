//! What the properties of history tables are built from. The model never calls the store.

pub mod answers;
pub mod cells;
pub mod columns;
pub mod driver;
#[cfg(feature = "generate")]
pub mod generate;
pub mod loads;
pub mod model;
pub mod parts;
pub mod script;
