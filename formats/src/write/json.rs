//! JSON and JSON Lines, with an object for each row.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ListArray, RecordBatch, StringArray};
use arrow_schema::{DataType, Schema};
use zstore::plumbing::TextColumn;

use super::Failure;
use super::text::Layout;

pub(super) struct Json {
    is_array: bool,
    /// What stands before each column's value: a comma, if it is not the first, and its key.
    keys: Vec<Vec<u8>>,
}

impl Json {
    pub fn array(schema: &Schema) -> Result<Self, Failure> {
        Ok(Self { is_array: true, ..Self::lines(schema)? })
    }

    pub fn lines(schema: &Schema) -> Result<Self, Failure> {
        let mut keys = Vec::new();
        for field in schema.fields() {
            let comma = if keys.is_empty() { "" } else { "," };
            keys.push(format!("{comma}{}:", serde_json::to_string(field.name())?).into_bytes());
        }
        Ok(Self { is_array: false, keys })
    }
}

impl Layout for Json {
    fn header(&self) -> Vec<u8> {
        if self.is_array { b"[".to_vec() } else { Vec::new() }
    }

    fn render(&self, rows: &RecordBatch, is_first: bool, out: &mut Vec<u8>) -> Result<(), Failure> {
        let columns = rows.columns().iter().map(|array| JsonColumn::new(array));
        let columns = columns.collect::<zstore::Result<Vec<_>>>()?;
        for row in 0..rows.num_rows() {
            if self.is_array {
                out.extend_from_slice(if is_first && row == 0 { b"\n" } else { b",\n" });
            }
            out.push(b'{');
            for (key, column) in self.keys.iter().zip(&columns) {
                out.extend_from_slice(key);
                column.write(row, out)?;
            }
            out.extend_from_slice(if self.is_array { b"}" } else { b"}\n" });
        }
        Ok(())
    }

    fn footer(&self) -> &'static [u8] {
        if self.is_array { b"\n]\n" } else { b"" }
    }
}

enum JsonColumn<'a> {
    Strings(&'a StringArray),
    /// With whether its values need no quotes.
    Other(TextColumn<'a>, bool),
    /// With the items of all its rows.
    Lists(&'a ListArray, Box<JsonColumn<'a>>),
}

impl<'a> JsonColumn<'a> {
    fn new(array: &'a dyn Array) -> zstore::Result<Self> {
        let kind = array.data_type();
        Ok(match (array.as_string_opt(), array.as_list_opt()) {
            (Some(strings), _) => Self::Strings(strings),
            (_, Some(lists)) => Self::Lists(lists, Box::new(Self::new(lists.values())?)),
            _ => Self::Other(
                TextColumn::new(array)?,
                kind.is_numeric() || *kind == DataType::Boolean,
            ),
        })
    }

    fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<(), Failure> {
        match self {
            Self::Strings(strings) if strings.is_valid(row) => {
                serde_json::to_writer(out, strings.value(row))?;
            }
            Self::Other(column, is_bare) if !column.is_null(row) => {
                let start = out.len();
                column.write(row, out);
                // NaN and the infinities are no JSON numbers, and end in no digit.
                let is_literal = matches!(out.last(), Some(b'0'..=b'9' | b'e'));
                if !(*is_bare && is_literal) {
                    out.insert(start, b'"');
                    out.push(b'"');
                }
            }
            Self::Lists(lists, items) if lists.is_valid(row) => {
                let [start, end] = [row, row + 1].map(|at| lists.value_offsets()[at] as usize);
                out.push(b'[');
                for item in start..end {
                    out.extend((item > start).then_some(b','));
                    items.write(item, out)?;
                }
                out.push(b']');
            }
            _ => out.extend_from_slice(b"null"),
        }
        Ok(())
    }
}
