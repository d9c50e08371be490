//! MySQL's tables, and their keys and defaults.

use mysql::prelude::Queryable;
use mysql::{Conn, Row};

use super::MARK;
use crate::database::catalogue::{TableFacts, constant};
use crate::database::table_name::TableName;

pub(in crate::database) const TABLES: &str = "
    SELECT '' AS outside, CAST(table_name AS CHAR) AS name FROM information_schema.tables
    WHERE table_schema = DATABASE() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
      AND table_name <> 'zstore_mirrors' AND COALESCE(table_comment, '') NOT LIKE 'zstore mirror %'";

const COLUMNS: &str = "
    SELECT column_name, column_default, is_nullable, data_type, extra, VERSION()
    FROM information_schema.columns WHERE table_schema = COALESCE(?, DATABASE()) AND table_name = ?";

pub(super) fn facts(connection: &mut Conn, table: &TableName) -> mysql::Result<TableFacts> {
    let sql = format!("SHOW KEYS FROM {} WHERE Non_unique = 0", table.quoted(MARK));
    let keys = keys(&connection.query(sql)?);
    let columns: Vec<Row> = connection.exec(COLUMNS, (&table.schema, &table.table))?;
    Ok(TableFacts { keys, defaults: columns.iter().filter_map(default).collect() })
}

/// `parts` has the columns of each index together, and in order.
fn keys(parts: &[Row]) -> Vec<Vec<String>> {
    let text = |part: &Row, name: &str| part.get_opt::<String, _>(name)?.ok();
    // An index on an expression names no column.
    let column =
        |part| text(part, "Column_name").filter(|_| text(part, "Null").as_deref() != Some("YES"));
    let indexes = parts.chunk_by(|a, b| text(a, "Key_name") == text(b, "Key_name"));
    let mut indexes = Vec::from_iter(indexes);
    indexes.sort_by_key(|parts| {
        (text(&parts[0], "Key_name").as_deref() != Some("PRIMARY"), parts.len())
    });
    indexes.into_iter().filter_map(|parts| parts.iter().map(column).collect()).collect()
}

/// A column's name, and the value that it has in the rows that are older than it.
fn default(column: &Row) -> Option<(String, String)> {
    let text = |at: usize| column.get_opt::<String, _>(at)?.ok();
    let (data_type, extra) = (text(3)?, text(4).unwrap_or_default().to_ascii_lowercase());
    let value = match text(1) {
        _ if extra.contains("generated") || extra.contains("auto_increment") => return None,
        // MariaDB gives SQL, and MySQL the value itself.
        Some(sql) if text(5)?.contains("MariaDB") => constant(&sql)?,
        Some(value) => value,
        None if text(2)? == "YES" => return None,
        None if data_type.ends_with("char") || data_type.ends_with("text") => String::new(),
        None if data_type.ends_with("int") || data_type == "decimal" => "0".into(),
        None => return None,
    };
    Some((text(0)?, value))
}
