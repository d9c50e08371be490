//! Arrow's many types, brought down to the few that fitting reads.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, UInt8Type};
use arrow_array::{Array, ArrayRef, Int32DictionaryArray, LargeBinaryArray};
use arrow_schema::{ArrowError, DataType};
use zstore_storage::{FlatStrings, Strings};

use super::number::widen;
use super::scalar::trim;

/// The same values in a more common Arrow type, where there is one that holds them all.
pub(super) fn plainer(array: &dyn Array) -> Result<Option<ArrayRef>, ArrowError> {
    use DataType::*;
    let plain = match array.data_type() {
        Int8 | Int16 | Int32 | UInt8 | UInt16 | UInt32 => Int64,
        Float16 => Float64,
        Float32 => {
            let floats = array.as_primitive::<Float32Type>().unary::<_, Float64Type>(widen);
            return Ok(Some(Arc::new(floats)));
        }
        Decimal32(_, scale) | Decimal64(_, scale) => Decimal128(38, *scale),
        Utf8View => LargeUtf8,
        Binary | BinaryView | FixedSizeBinary(_) => LargeBinary,
        Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            return arrow_select::take::take(dictionary.values(), dictionary.keys(), None)
                .map(Some);
        }
        RunEndEncoded(_, values) => values.data_type().clone(),
        _ => return Ok(None),
    };
    let options = arrow_cast::CastOptions { safe: false, ..Default::default() };
    arrow_cast::cast_with_options(array, &plain, &options).map(Some)
}

/// Passes `visit` the strings of an array of any string type, without the spaces around them, until
/// it returns false. Returns false if the array is of another type.
#[inline]
pub(super) fn each_text(array: &dyn Array, mut visit: impl FnMut(&str) -> bool) -> bool {
    let mut plain: Option<ArrayRef> = None;
    loop {
        let array = plain.as_deref().unwrap_or(array);
        if let Some(text) = array.as_string_opt::<i32>() {
            text.iter().flatten().map(trim).all(&mut visit);
            return true;
        } else if let Some(text) = array.as_string_opt::<i64>() {
            text.iter().flatten().map(trim).all(&mut visit);
            return true;
        }
        let Ok(Some(plainer)) = plainer(array) else { return false };
        plain = Some(plainer);
    }
}

/// Lists of bytes, none of them NULL, as binary.
pub(super) fn byte_lists(array: &dyn Array) -> Option<LargeBinaryArray> {
    let (DataType::List(item) | DataType::LargeList(item)) = array.data_type() else { return None };
    let lists = arrow_cast::cast(array, &DataType::LargeList(item.clone())).ok()?;
    let lists = lists.as_list::<i64>();
    let bytes =
        lists.values().as_primitive_opt::<UInt8Type>().filter(|all| all.null_count() == 0)?;
    let (offsets, nulls) = (lists.offsets().clone(), lists.nulls().cloned());
    LargeBinaryArray::try_new(offsets, bytes.values().inner().clone(), nulls).ok()
}

/// A dictionary of fewer strings than rows, none of them NULL, without a copy for each row.
pub(super) fn coded_strings(array: &Int32DictionaryArray) -> Option<Strings> {
    let entries = array.values().as_string_opt::<i32>().filter(|all| all.null_count() == 0)?;
    if entries.len() >= array.len() {
        return None;
    }
    // One more entry, which is empty, is for the NULL rows, whose keys may be anything.
    let ends = entries.value_offsets();
    let offsets = ends.iter().chain(ends.last()).map(|&offset| i64::from(offset)).collect();
    let mut codes: Vec<u32> = array.keys().values().iter().map(|&key| key as u32).collect();
    if let Some(nulls) = array.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| codes[row] = entries.len() as u32);
    }
    Some(Strings::coded(FlatStrings::new(offsets, entries.values().clone()), codes.into()))
}
