//! SQLite, opened read-only.
//!
//! A column of SQLite can hold values of any type, whatever it was declared as, so `survey` settles
//! the type that each column is read as. `catalogue` lists tables, keys and defaults.

mod catalogue;
mod survey;

use std::path::{self, Path};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};
use zstore::{Error, ErrorKind, Reason, Result, SourceBound};
use zstore_storage::message;

use super::batcher::Batcher;
use super::catalogue::TableFacts;
use super::cell::DriverValue;
use super::session::{Layout, Pass, Relation, Session, check_is_query};
use super::table_name::quote;
pub(super) use catalogue::TABLES;
use survey::Survey;

use crate::remedies::WAIT;

pub(super) struct SqliteSession {
    connection: Connection,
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
    Ok(SqliteSession { connection })
}

impl SqliteSession {
    fn describe(&self, relation: &Relation) -> Result<Layout> {
        let mut statement = self.connection.prepare(&relation.select('"')).map_err(failure)?;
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
        let facts = match relation {
            Relation::Table(name) => catalogue::facts(&self.connection, name).map_err(failure)?,
            Relation::Query(_) => TableFacts::default(),
        };
        let columns = names.into_iter().zip(surveys.iter().map(Survey::kind));
        Ok(Layout::new(relation, columns.collect(), facts))
    }
}

impl Session for SqliteSession {
    fn begin(&mut self, relations: &[Relation]) -> Result<Vec<Layout>> {
        // The first read takes the snapshot, which then covers the columns too.
        let begin = "PRAGMA query_only = ON; BEGIN; SELECT count(*) FROM sqlite_schema";
        self.connection.execute_batch(begin).map_err(failure)?;
        relations.iter().map(|relation| self.describe(relation)).collect()
    }

    fn read(&mut self, pass: &Pass, batcher: &mut Batcher) -> Result<()> {
        let Pass { layout, columns, .. } = pass;
        let sql = match layout.relation.as_table('"').zip(condition(pass)) {
            Some((table, condition)) => format!("SELECT * FROM {table}{condition}"),
            None => layout.relation.select('"'),
        };
        let mut statement = self.connection.prepare(&sql).map_err(failure)?;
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

/// A `WHERE` clause for a pass that may leave out older rows. Times are text, with or without an
/// offset, and whatever SQLite does not take for one is read.
fn condition(pass: &Pass) -> Option<String> {
    let (column, SourceBound { wall, instant, count, .. }) = pass.since?;
    let time = quote(&pass.layout.columns[column].0, '"');
    Some(match count {
        Some(_) => pass.condition(|_| time.clone()),
        None => format!(
            " WHERE coalesce({time} NOT GLOB '[0-9][0-9][0-9][0-9]-*' OR julianday({time}) >= \
             julianday(iif({time} GLOB '*:*[-+Zz]*', '{instant}', '{wall}')), 1)"
        ),
    })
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

pub(super) fn failure(error: rusqlite::Error) -> Error {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            return Error::new(ErrorKind::Busy, message!("{error}; try again, or raise ", WAIT));
        }
        Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => ErrorKind::Io,
        _ => ErrorKind::Refused,
    };
    Error::new(kind, error.to_string())
}
