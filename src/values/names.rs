//! How the names of columns match, and what to say when one is not found.

use crate::{Error, Reason};

/// A column's name without what matching ignores: letter case, spaces around it, a byte-order mark.
pub fn fold_name(name: &str) -> String {
    clean_name(name).to_lowercase()
}

pub(crate) fn clean_name(name: &str) -> &str {
    name.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Whether two names mean one column.
pub fn same_name(a: &str, b: &str) -> bool {
    match a.is_ascii() && b.is_ascii() {
        true => clean_name(a).eq_ignore_ascii_case(clean_name(b)),
        false => a == b || fold_name(a) == fold_name(b),
    }
}

/// A name without the way that its words are joined: `Last Seen` and `last_seen` have the same.
pub(crate) fn words_of(name: &str) -> String {
    fold_name(name).replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-' | '.'), "")
}

/// `owner` reads as "table `t`" or as a file's name.
pub(crate) fn no_such_column<'a>(
    owner: &str,
    name: &str,
    columns: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    const LISTED: usize = 20;
    let remedy = match nearest(name, columns.clone()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => {
            let listed: Vec<_> = columns.clone().take(LISTED).collect();
            let more = if columns.count() > LISTED { ", ..." } else { "" };
            format!("its columns are {}{more}", listed.join(", "))
        }
    };
    Error::refused(format!("{owner} has no column `{name}`; {remedy}"))
        .because(Reason::NotFound)
        .in_column(name)
}

/// The one of `names` that `name` may be a slip for.
pub fn nearest<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let name = fold_name(name);
    let distances = names.map(|other| (strsim::osa_distance(&name, &fold_name(other)), other));
    distances.min().filter(|(distance, _)| distance * 3 <= name.chars().count()).map(|(_, n)| n)
}
