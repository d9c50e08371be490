//! The caller's serde structs as rows.
//!
//! Any type that derives `Serialize` or `Deserialize` can be a row: `columns` finds a table's
//! columns from the type, `writer` turns structs into an Arrow batch, and `reader` makes a struct of
//! a stored row.
//!
//! A field is a column. Sequences of `u8` are binary, unit variants are their names, and anything
//! else that is nested is JSON text.

mod columns;
mod field_reader;
mod field_writer;
mod reader;
#[cfg(test)]
mod tests;
mod time_field;
mod writer;

pub(crate) use columns::columns_of;
pub(crate) use reader::from_row;
pub(crate) use writer::to_batch;
