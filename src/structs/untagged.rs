//! Fields that may hold a number at one time and text at another, such as an untagged enum or a
//! `serde_json::Value`. Their column is a string, in which the number 5 must differ from the text `5`.
//!
//! Text is stored as it is, and lists and maps as JSON. A number or a bool is JSON after a space,
//! which a column of numbers ignores.

use std::any::type_name;

use serde::de::IgnoredAny;

use super::known::{Known, crate_of, inner_name};

/// Crates whose types are strings, and nothing else.
const STRING_CRATES: [&str; 9] = [
    "arcstr",
    "arrayvec",
    "camino",
    "compact_str",
    "ecow",
    "heapless",
    "kstring",
    "smartstring",
    "smol_str",
];

/// Whether such a field reads this text as JSON.
pub(super) fn is_json(text: &str) -> bool {
    let json = text.strip_prefix(' ').filter(|json| json.trim() == *json);
    (json.is_some() || text.starts_with(['{', '[']))
        && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

pub(super) fn is_json_value<T: ?Sized>() -> bool {
    crate_of(inner_name(type_name::<T>())) == "serde_json"
}

/// Whether a type that wrote bare text may read text as JSON. serde shows no difference between an
/// untagged enum and a transparent wrapper, and the two may have one size.
pub(super) fn may_read_json<T: ?Sized>() -> bool {
    let name = type_name::<T>();
    is_foreign(name) && !STRING_CRATES.contains(&crate_of(inner_name(name)))
}

/// Whether `value`, which wrote a bare number of `width` bytes or else bytes, has a type that
/// could write something else. serde does not say, but a mere wrapper is the size of its contents.
pub(super) fn has_variants<T: ?Sized>(value: &T, width: Option<usize>) -> bool {
    let name = type_name::<T>();
    let is_pointer = name.starts_with('&') || name.starts_with("alloc::");
    let size = size_of_val(value);
    (is_pointer || width.map_or(size > size_of::<Vec<u8>>(), |width| size != width))
        && is_foreign(name)
}

fn is_foreign(name: &str) -> bool {
    let inner = inner_name(name);
    inner.contains("::")
        && !matches!(crate_of(inner), "core" | "alloc" | "std")
        && !inner.contains("__SerializeWith")
        && Known::named(inner).is_none()
}
