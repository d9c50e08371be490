//! SQLite, opened read-only.
//!
//! A column of SQLite can hold values of any type, whatever it was declared as, so `survey` settles
//! the type that each column is read as.

mod survey;

use std::path::{self, Path};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};
use zstore::{Error, ErrorKind, Reason, Result};
use zstore_storage::message;

use super::batcher::Batcher;
use super::cell::DriverValue;
use super::session::{Layout, Relation, Session, check_is_query};
use super::table_name::TableName;
use survey::Survey;

use crate::remedies::WAIT;

pub(super) struct SqliteSession {
    connection: Connection,
    select: String,
}

pub(super) fn open(path: &Path, wait: Duration) -> Result<SqliteSession> {
    // SQLite gives relative names such as `:memory:` and `file:x?mode=rwc` other meanings.
    let path = path::absolute(path).ok().filter(|path| path.is_file()).ok_or_else(|| {
        Error::refused("there is no such file; write sqlite://relative.db or sqlite:///absolute.db")
            .because(Reason::NotFound)
            .at_path(path)
    })?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags).map_err(failure)?;
    // SQLite counts the milliseconds in 32 bits.
    connection.busy_timeout(wait.min(Duration::from_millis(i32::MAX as u64))).map_err(failure)?;
    // Otherwise a name in double quotes that matches no column is taken for text.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).map_err(failure)?;
    Ok(SqliteSession { connection, select: String::new() })
}

impl SqliteSession {
    fn primary_key(&self, name: &TableName) -> rusqlite::Result<Vec<String>> {
        let sql = "SELECT name FROM pragma_table_info(?1, ?2) WHERE pk > 0 ORDER BY pk";
        let schema = name.schema.as_deref().unwrap_or("main");
        self.connection.prepare(sql)?.query_map([&*name.table, schema], |row| row.get(0))?.collect()
    }
}

impl Session for SqliteSession {
    fn begin(&mut self, rows: &Relation) -> Result<Layout> {
        // The first read takes the snapshot, which then covers the columns too.
        let begin = "PRAGMA query_only = ON; BEGIN; SELECT count(*) FROM sqlite_schema";
        self.connection.execute_batch(begin).map_err(failure)?;
        self.select = rows.select('"');
        let mut statement = self.connection.prepare(&self.select).map_err(failure)?;
        check_is_query(statement.column_count(), statement.parameter_count())?;
        let (names, mut surveys): (Vec<String>, Vec<_>) = statement
            .columns()
            .map(|column| (column.name().into(), Survey::new(column.decl_type())))
            .unzip();
        let mut all = statement.raw_query();
        while let Some(row) = all.next().map_err(failure)? {
            for (column, survey) in surveys.iter_mut().enumerate() {
                survey.observe(cell(row, column)?);
            }
        }
        let key = match rows {
            Relation::Table(name) => self.primary_key(name).map_err(failure)?,
            Relation::Query(_) => Vec::new(),
        };
        Ok(Layout {
            columns: names.into_iter().zip(surveys.iter().map(Survey::kind)).collect(),
            key,
        })
    }

    fn read(&mut self, _: &Layout, columns: &[usize], batcher: &mut Batcher) -> Result<()> {
        let mut statement = self.connection.prepare(&self.select).map_err(failure)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(failure)? {
            for (at, &column) in columns.iter().enumerate() {
                batcher.push(at, cell(row, column)?)?;
            }
            batcher.end_row()?;
        }
        Ok(())
    }
}

fn cell<'a>(row: &'a Row, column: usize) -> Result<DriverValue<'a>> {
    Ok(match row.get_ref(column).map_err(failure)? {
        ValueRef::Null => DriverValue::Null,
        ValueRef::Integer(number) => DriverValue::Int(number),
        ValueRef::Real(number) => DriverValue::Float(number),
        ValueRef::Text(text) => DriverValue::Text(text),
        ValueRef::Blob(bytes) => DriverValue::Bytes(bytes),
    })
}

fn failure(error: rusqlite::Error) -> Error {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            return Error::new(ErrorKind::Busy, message!("{error}; try again, or raise ", WAIT));
        }
        Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => ErrorKind::Io,
        _ => ErrorKind::Refused,
    };
    Error::new(kind, error.to_string())
}
