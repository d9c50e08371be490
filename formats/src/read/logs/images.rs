//! What a change's old and new rows say together: its trace, and the row of a changed key.

use zstore::Message;
use zstore::plumbing::{Trace, message};

use super::change::{Action, Change};
use super::debezium::PLACEHOLDERS;
use crate::read::json::{JsonString, Object, cell};
use crate::remedies::ALLOW_MISSING;

impl Change<'_, '_> {
    /// `key_length` is the number of the key's columns.
    pub fn trace(&self, key_length: usize) -> Trace {
        let row = digest(self.row);
        let (before, after) = match (self.action, self.old) {
            (Action::Insert, _) => (Trace::ABSENT, Trace::of_row(row)),
            (Action::Delete, _) => {
                let values = self.row.0.iter().filter(|(_, value)| value.get() != "null");
                let is_whole = values.count() > key_length;
                (if is_whole { Trace::of_row(row) } else { Trace::SOME_ROW }, Trace::ABSENT)
            }
            (Action::Update, Some(old)) if !old.0.is_empty() => {
                let new = |name: &str| cell_digest(name, self.row.get(name).unwrap_or("null"));
                let kept = old.0.iter().fold(row, |sum, (name, _)| sum.wrapping_sub(new(&name.0)));
                (Trace::of_row(kept.wrapping_add(digest(old))), Trace::of_row(row))
            }
            (Action::Update, _) => (Trace::SOME_ROW, Trace::of_row(row)),
        };
        Trace { micros: self.stamp.micros, before, after }
    }
}

/// Neither the order of the columns counts nor a NULL, so a new column leaves it as it was. Tables
/// store these, so the sum must not change.
fn digest(row: &Object) -> u32 {
    row.0.iter().fold(0, |sum, (name, value)| sum.wrapping_add(cell_digest(&name.0, value.get())))
}

fn cell_digest(name: &str, json: &str) -> u32 {
    if json == "null" {
        return 0;
    }
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(name.as_bytes());
    hasher.update(json.as_bytes());
    // Checksums are linear, so two cells that swap their values would too often cancel out.
    hasher.finalize().wrapping_mul(0x9e37_79b1).rotate_left(15)
}

/// The fields of `top`, and those of `base` that it lacks or has a placeholder for.
pub(super) fn laid_over<'a>(top: &Object<'a>, base: &Object<'a>) -> Object<'a> {
    let is_placeholder = |json: &str| {
        cell(json, false).is_ok_and(|text| text.is_some_and(|text| PLACEHOLDERS.contains(&&*text)))
    };
    let own = top.0.iter().map(|field| {
        let other = || base.0.iter().find(|(name, _)| name.0 == field.0.0);
        is_placeholder(field.1.get()).then(other).flatten().unwrap_or(field)
    });
    let others = base.0.iter().filter(|(name, _)| top.get(&name.0).is_none());
    Object(own.chain(others).map(|(name, value)| (JsonString(name.0.clone()), *value)).collect())
}

/// For a changed key whose message has no value for a column. The new key has none to keep.
pub(super) fn lacks_value(name: &str) -> Message {
    message!(
        "the update changes the key, and lacks the value of `{name}`; have the server log whole \
         rows, or read it as NULL with ",
        ALLOW_MISSING
    )
}
