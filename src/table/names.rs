//! The names of tables, and what to say when one is not found.

use zstore_storage::message;

use crate::remedies::TABLES;
use crate::values::nearest;
use crate::{Error, Reason, Result};

const MAX_NAME_BYTES: usize = 1024;

pub(crate) fn check_table_name(name: &str) -> Result<()> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(Error::refused(format!(
            "a table's name has 1 to {MAX_NAME_BYTES} bytes and no control characters"
        )));
    }
    Ok(())
}

pub(crate) fn no_such_table(name: &str, tables: &[String]) -> Error {
    let remedy = match nearest(name, tables.iter().map(String::as_str)) {
        Some(nearest) => message!("did you mean `{nearest}`?"),
        None => message!(TABLES, " lists them"),
    };
    Error::refused(message!("there is no table `{name}`; ", remedy))
        .because(Reason::NotFound)
        .in_table(name)
}
