//! A table's name, kept as text in any SQL that it goes into.

use zstore::{Error, Remedy, Result};
use zstore_storage::message;

#[derive(Clone)]
pub(super) struct TableName {
    pub schema: Option<String>,
    pub table: String,
}

impl TableName {
    /// Reads `table` or `schema.table`, where a part may be in double quotes or backticks.
    pub fn parse(text: &str, option: Remedy) -> Result<Self> {
        let name = take_part(text).and_then(|(first, rest)| match rest {
            "" => Some(Self { schema: None, table: first }),
            _ => {
                let (table, rest) = take_part(rest.strip_prefix('.')?)?;
                rest.is_empty().then_some(Self { schema: Some(first), table })
            }
        });
        name.ok_or_else(|| {
            Error::usage(message!(
                option,
                " takes TABLE or SCHEMA.TABLE; put a name that has a dot in double quotes"
            ))
        })
    }

    pub fn quoted(&self, mark: char) -> String {
        match &self.schema {
            Some(schema) => format!("{}.{}", quote(schema, mark), quote(&self.table, mark)),
            None => quote(&self.table, mark),
        }
    }
}

pub(super) fn quote(name: &str, mark: char) -> String {
    format!("{mark}{}{mark}", name.replace(mark, &format!("{mark}{mark}")))
}

/// The name that `text` starts with, and the rest.
fn take_part(text: &str) -> Option<(String, &str)> {
    let Some(mark) = text.chars().next().filter(|first| matches!(first, '"' | '`')) else {
        let (name, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
        return (!name.is_empty()).then(|| (name.into(), rest));
    };
    let (mut name, mut rest) = (String::new(), text);
    while let Some(inside) = rest.strip_prefix(mark) {
        let (piece, after) = inside.split_once(mark)?;
        name += piece;
        name.extend(after.starts_with(mark).then_some(mark));
        rest = after;
    }
    (!name.is_empty()).then_some((name, rest))
}
