//! SQLite's tables, and their keys and defaults.

use rusqlite::{Connection, Result};

use crate::database::catalogue::{TableFacts, constant};
use crate::database::table_name::TableName;

/// A virtual table and those that hold its index are of other types.
pub(in crate::database) const TABLES: &str = "
    SELECT '' AS outside, name FROM pragma_table_list
    WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'
      AND name <> 'zstore_mirrors'
      AND name NOT IN (SELECT name FROM sqlite_schema WHERE instr(sql, '/* zstore mirror ') > 0)";

const PRIMARY_KEY: &str = "SELECT name FROM pragma_table_info(?1, ?2) WHERE pk > 0 ORDER BY pk";

/// Each part has its column's name, unless it can be NULL or is an expression.
const UNIQUE_PARTS: &str = r#"
    SELECT i.name, c.name
    FROM pragma_index_list(?1, ?2) i JOIN pragma_index_info(i.name, ?2) part
    LEFT JOIN pragma_table_info(?1, ?2) c ON c.name = part.name AND c."notnull"
    WHERE i."unique" AND NOT i.partial ORDER BY i.name, part.seqno"#;

const DEFAULTS: &str = "SELECT name, dflt_value FROM pragma_table_info(?1, ?2)";

pub(super) fn facts(connection: &Connection, table: &TableName) -> Result<TableFacts> {
    let name = [&*table.table, table.schema.as_deref().unwrap_or("main")];
    let pairs = |sql| -> Result<Vec<(String, Option<String>)>> {
        connection.prepare(sql)?.query_map(name, |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    };
    let parts = pairs(UNIQUE_PARTS)?;
    let columns =
        |index: &[(String, Option<String>)]| index.iter().map(|part| part.1.clone()).collect();
    let mut keys: Vec<Vec<String>> =
        parts.chunk_by(|a, b| a.0 == b.0).filter_map(columns).collect();
    keys.sort_by_key(Vec::len);
    let primary: Vec<String> = connection
        .prepare(PRIMARY_KEY)?
        .query_map(name, |row| row.get(0))?
        .collect::<Result<_>>()?;
    if !primary.is_empty() {
        keys.insert(0, primary);
    }
    let defaults =
        pairs(DEFAULTS)?.into_iter().filter_map(|(name, sql)| Some((name, constant(&sql?)?)));
    Ok(TableFacts { keys, defaults: defaults.collect() })
}
