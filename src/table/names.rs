//! The names of tables, and what to say when one is not found.

use crate::values::nearest;
use crate::{Error, Result};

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
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => "`zstore tables` lists them".into(),
    };
    Error::refused(format!("there is no table `{name}`; {remedy}"))
}
