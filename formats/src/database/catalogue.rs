//! What a database's catalogue says of a table, in terms that every dialect shares.

use std::collections::HashMap;

#[derive(Default)]
pub(super) struct TableFacts {
    /// The primary key, and then the unique indexes whose columns cannot be NULL, shortest first.
    pub keys: Vec<Vec<String>>,
    /// The default of each column that has a constant one, as text.
    pub defaults: HashMap<String, String>,
}

/// The value of SQL that is just a number, a boolean or a string, perhaps with PostgreSQL's cast.
pub(super) fn constant(sql: &str) -> Option<String> {
    let Some(quoted) = sql.strip_prefix('\'') else {
        let is_number = sql.parse::<f64>().is_ok_and(f64::is_finite);
        let is_bool = ["true", "false"].iter().any(|word| sql.eq_ignore_ascii_case(word));
        return (is_number || is_bool).then(|| sql.into());
    };
    let (text, cast) = quoted.rsplit_once('\'')?;
    let is_type = |name: &str| name.chars().all(|c| c.is_alphanumeric() || " _\".".contains(c));
    let ends = cast.is_empty() || cast.strip_prefix("::").is_some_and(is_type);
    // What a backslash means depends on the server's settings.
    let is_plain = !text.replace("''", "").contains(['\'', '\\']);
    (ends && is_plain).then(|| text.replace("''", "'"))
}
