//! The rows inside a file's only object, as in `{"count": 2, "data": [...]}`.

use super::objects::Object;

const MAX_DEPTH: usize = 8;
/// An empty list under any other name is as likely a value of a row.
const USUAL_NAMES: [&str; 6] = ["data", "items", "records", "results", "rows", "value"];

/// A list that may hold rows.
pub(super) struct List {
    /// The keys that lead to it, with points between them.
    pub path: String,
    /// Where its text starts in memory.
    pub address: usize,
    pub has_arrays: bool,
}

pub(super) fn lists(object: &Object<'_>) -> Vec<List> {
    let mut lists = Vec::new();
    gather(object, "", MAX_DEPTH, &mut lists);
    lists
}

fn gather(object: &Object<'_>, prefix: &str, depth: usize, lists: &mut Vec<List>) {
    for (name, value) in &object.0 {
        let (name, json) = (&*name.0, value.get());
        let is_usual =
            object.0.len() == 1 || USUAL_NAMES.iter().any(|own| own.eq_ignore_ascii_case(name));
        match json.strip_prefix('[').and_then(|rest| rest.trim_start().chars().next()) {
            Some(first) if matches!(first, '{' | '[') || first == ']' && is_usual => {
                let (path, address) = (format!("{prefix}{name}"), json.as_ptr().addr());
                lists.push(List { path, address, has_arrays: first == '[' });
            }
            None if depth > 0
                && let Ok(inner) = serde_json::from_str::<Object<'_>>(json) =>
            {
                gather(&inner, &format!("{prefix}{name}."), depth - 1, lists);
            }
            _ => {}
        }
    }
}
