//! Fields that may hold a number at one time and text at another, such as an untagged enum or a
//! `serde_json::Value`. Their column is a string, in which the number 5 must differ from the text `5`.
//!
//! Text is stored as it is, and lists and maps as JSON. A number or a bool is JSON after a space,
//! which a column of numbers ignores.

use std::any::type_name;

use serde::de::IgnoredAny;

use super::known::{Known, crate_of, inner_name};

/// Whether such a field reads this text as JSON.
pub(super) fn is_json(text: &str) -> bool {
    let json = text.strip_prefix(' ').filter(|json| json.trim() == *json);
    (json.is_some() || text.starts_with(['{', '[']))
        && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

pub(super) fn is_json_value<T: ?Sized>() -> bool {
    crate_of(inner_name(type_name::<T>())) == "serde_json"
}

/// Whether `value`, which wrote a bare number of `width` bytes or else bare text, has a type that
/// could write something else. serde does not say, but a mere wrapper is the size of its contents.
pub(super) fn has_variants<T: ?Sized>(value: &T, width: Option<usize>) -> bool {
    let name = type_name::<T>();
    let is_pointer = name.starts_with('&') || name.starts_with("alloc::");
    let size = size_of_val(value);
    if !is_pointer && width.map_or(size <= size_of::<String>(), |width| size == width) {
        return false;
    }
    let inner = inner_name(name);
    inner.contains("::")
        && !matches!(crate_of(inner), "core" | "alloc" | "std")
        && !inner.contains("__SerializeWith")
        && Known::named(inner).is_none()
}
