//! The caller's serde structs as rows.
//!
//! Any type that derives `Serialize` or `Deserialize` can be a row: `columns` finds a table's
//! columns from the type, `writer` turns structs into an Arrow batch, and `reader` makes a struct of
//! a stored row.
//!
//! A field is a column. Sequences of `u8` are binary, unit variants are their names, and anything
//! else that is `nested` is JSON text. The times and decimals of other crates are `known` by name.

mod attempt;
mod columns;
mod field_reader;
mod field_serializer;
mod field_writer;
mod known;
mod nested;
mod one_row;
mod parts;
mod reader;
#[cfg(test)]
mod tests;
mod untagged;
mod writer;

pub(crate) use columns::columns_of;
pub(crate) use one_row::FieldValue;
pub(crate) use parts::{Parts, RowShape};
pub(crate) use reader::from_row;
pub(crate) use writer::{RowWriter, to_batch};
