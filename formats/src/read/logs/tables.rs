//! Which of the tables in a log is loaded.

use std::collections::BTreeSet;
use std::fmt;

use zstore::{Error, Message, Result};
use zstore_storage::message;

use crate::read::notes::Notes;
use crate::remedies::LOG_TABLE;

/// A database, a schema and a table. Those that a message does not give are empty.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TableName(pub [String; 3]);

impl TableName {
    /// Whether `name` is the table's own, alone or after its database, its schema or both. With no
    /// name, every table is meant.
    pub fn goes_by(&self, name: Option<&str>) -> bool {
        let [database, schema, table] = &self.0;
        let Some(prefix) = name.unwrap_or(table).strip_suffix(table.as_str()) else { return false };
        let is_place = |place: &str| {
            place == database || place == schema || place == format!("{database}.{schema}")
        };
        prefix.is_empty() || prefix.strip_suffix('.').is_some_and(is_place)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.iter().map(String::as_str).filter(|part| !part.is_empty());
        write!(f, "{}", parts.collect::<Vec<_>>().join(".").escape_debug())
    }
}

/// Refuses unless `wanted` leaves one of `tables`. If it leaves none, the table may just have had no
/// changes, which is no fault once it `exists`.
pub(super) fn check_one(
    tables: &BTreeSet<TableName>,
    wanted: Option<&str>,
    exists: bool,
    notes: &Notes,
) -> Result<()> {
    let taken: Vec<_> = tables.iter().filter(|table| table.goes_by(wanted)).collect();
    match (&taken[..], wanted) {
        ([first, _, ..], _) => Err(Error::refused(message!(
            format!("the messages are of several tables: {}; name one, as with ", list(&taken)),
            LOG_TABLE.to(first)
        ))),
        ([], Some(wanted)) if !tables.is_empty() => {
            let others = list(&Vec::from_iter(tables));
            let problem: Message =
                message!("no message is of ", LOG_TABLE.to(wanted), "; they are of {others}");
            if !exists {
                return Err(Error::refused(problem));
            }
            notes.say(problem);
            Ok(())
        }
        _ => Ok(()),
    }
}

fn list(tables: &[&TableName]) -> String {
    const SHOWN: usize = 50;
    let mut names: Vec<_> = tables.iter().take(SHOWN).map(ToString::to_string).collect();
    names.extend((tables.len() > SHOWN).then(|| format!("and {} more", tables.len() - SHOWN)));
    names.join(", ")
}
