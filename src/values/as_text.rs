//! Arrow types that no column type holds, as text.

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal256Type;
use arrow_array::{Array, GenericStringArray};
use arrow_buffer::i256;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType};

use super::json::{LeafText, to_json};
use super::text::write_scaled;

pub(super) fn as_text(
    array: &dyn Array,
    leaf_text: LeafText,
) -> Result<GenericStringArray<i64>, ArrowError> {
    match array.data_type() {
        DataType::Decimal256(_, scale) => {
            let write = |value: i256| {
                let mut text = Vec::new();
                write_scaled(&value.to_string(), (*scale).into(), &mut text);
                String::from_utf8_lossy(&text).into_owned()
            };
            Ok(array
                .as_primitive::<Decimal256Type>()
                .iter()
                .map(|value| value.map(write))
                .collect())
        }
        nested if nested.is_nested() => to_json(array, leaf_text),
        _ => {
            let formatter = ArrayFormatter::try_new(array, &FormatOptions::new())?;
            let write = |row| match formatter.value(row).try_to_string()? {
                // Arrow's spelling of a duration that is too long for it.
                text if text == "<invalid>" => Err(ArrowError::CastError("out of range".into())),
                text => Ok(text),
            };
            (0..array.len())
                .map(|row| array.is_valid(row).then(|| write(row)).transpose())
                .collect()
        }
    }
}
