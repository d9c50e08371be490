//! SQLite as a target. A run is one transaction, definitions and all.

use std::io;
use std::path::{self, Path};
use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_schema::DataType;
use rusqlite::{Connection, OpenFlags, params_from_iter};
use zstore::{Error, Result};
use zstore_storage::message;

use super::text::{has_float, in_utc, refuse};
use super::{Found, MirrorRows, Target};
use crate::database::address::Dialect;
use crate::database::sqlite::failure;
use crate::database::table_name::{TableName, quote};
use crate::remedies::TARGET_TABLE;
use crate::write::Access;
use crate::write::text::text_columns;

pub(super) struct Sqlite(Connection);

/// A new file is no more readable than the store.
pub(super) fn open(path: &Path, store: &Path) -> Result<Sqlite> {
    let create = || {
        // SQLite gives relative names such as `:memory:` other meanings.
        let path = path::absolute(path)?;
        match Access::of_store(store, path.parent().unwrap_or(&path))?.create_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(path),
        }
    };
    let path = create().map_err(|error| Error::io("create", path, error))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(path, flags).map(Sqlite).map_err(failure)
}

impl Target for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn begin(&mut self, wait: Duration) -> Result<()> {
        self.0.busy_timeout(wait.min(Duration::from_millis(i32::MAX as u64))).map_err(failure)?;
        // The first keeps erased keys out of free pages. The second lets views outlast a new table.
        let begin = "PRAGMA secure_delete = ON; PRAGMA legacy_alter_table = ON; BEGIN IMMEDIATE";
        self.0.execute_batch(begin).map_err(failure)
    }

    /// The transaction holds the whole file.
    fn lock(&mut self, table: &TableName, _: Duration) -> Result<()> {
        if table.schema.is_some() {
            let problem = "SQLite has no schemas; put a name with a dot in double quotes in ";
            return Err(Error::usage(message!(problem, TARGET_TABLE)));
        }
        Ok(())
    }

    fn find(&mut self, table: &TableName) -> Result<Option<Found>> {
        let sql = "SELECT coalesce(sql, '') FROM sqlite_schema \
                   WHERE name = ?1 COLLATE NOCASE AND type <> 'trigger'";
        let Some(comment) = self.texts(sql, &[&table.table])?.pop() else { return Ok(None) };
        let columns = self.texts("SELECT name FROM pragma_table_info(?1)", &[&table.table])?;
        Ok(Some(Found { comment, columns }))
    }

    fn execute(&mut self, sql: &str, parameters: &[&str]) -> Result<u64> {
        self.0.execute(sql, params_from_iter(parameters)).map(|rows| rows as u64).map_err(failure)
    }

    fn texts(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<String>> {
        let mut statement = self.0.prepare(sql).map_err(failure)?;
        let rows = statement.query_map(params_from_iter(parameters), |row| row.get(0));
        rows.and_then(Iterator::collect).map_err(failure)
    }

    fn load(&mut self, table: &str, columns: &[String], rows: MirrorRows) -> Result<u64> {
        let (names, marks) = (columns.join(", "), vec!["?"; columns.len()].join(", "));
        let sql = format!("INSERT INTO {table} ({names}) VALUES ({marks})");
        let mut insert = self.0.prepare(&sql).map_err(failure)?;
        let (mut count, mut written) = (0, Vec::new());
        for batch in rows {
            let batch = batch?;
            refuse(&batch, "NaN", |column| has_float(column, f64::is_nan))?;
            let columns = in_utc(&batch);
            let texts = text_columns(&columns)?;
            for row in 0..batch.num_rows() {
                for (at, (column, text)) in columns.iter().zip(&texts).enumerate() {
                    let number = at + 1;
                    match column.data_type() {
                        _ if text.is_null(row) => insert.raw_bind_parameter(number, None::<i64>),
                        DataType::Boolean => {
                            insert.raw_bind_parameter(number, column.as_boolean().value(row))
                        }
                        DataType::Int64 => insert.raw_bind_parameter(
                            number,
                            column.as_primitive::<Int64Type>().value(row),
                        ),
                        DataType::Float64 => insert.raw_bind_parameter(
                            number,
                            column.as_primitive::<Float64Type>().value(row),
                        ),
                        DataType::Binary => {
                            insert.raw_bind_parameter(number, column.as_binary::<i32>().value(row))
                        }
                        _ => {
                            written.clear();
                            text.write(row, &mut written);
                            insert.raw_bind_parameter(number, &*String::from_utf8_lossy(&written))
                        }
                    }
                    .map_err(failure)?;
                }
                count += insert.raw_execute().map_err(failure)? as u64;
            }
        }
        Ok(count)
    }

    fn commit_as(
        &mut self,
        new: &TableName,
        table: &TableName,
        old: Option<&TableName>,
    ) -> Result<()> {
        let (new, table) = (quote(&new.table, '"'), quote(&table.table, '"'));
        let drop_old = old.map(|_| format!("DROP TABLE {table};")).unwrap_or_default();
        let sql = format!("{drop_old} ALTER TABLE {new} RENAME TO {table}; COMMIT");
        self.0.execute_batch(&sql).map_err(failure)
    }
}
