//! MySQL and MariaDB.
//!
//! `login` connects, `transaction` starts a read-only snapshot, and `values` maps the server's
//! types and values. The server only warns when it cuts a result short, so `warnings` checks for
//! that after each pass.

mod login;
mod transaction;
mod values;
mod warnings;

use std::mem;

use mysql::prelude::Queryable;
use mysql::{Conn, Row};
use zstore::{Error, Result};

use super::address::Server;
use super::batcher::Batcher;
use super::session::{
    Layout, Relation, Session, check_is_query, columns_changed, connection_failed,
};
use super::table_name::quote;

const MARK: char = '`';

pub(super) struct MysqlSession {
    connection: Conn,
    /// The statement for all columns.
    select: String,
    /// The quoted name, if the rows are a table's.
    table: Option<String>,
}

pub(super) fn connect(server: &Server) -> Result<MysqlSession> {
    Ok(MysqlSession { connection: login::connect(server)?, select: String::new(), table: None })
}

impl MysqlSession {
    /// Takes the lock that keeps the table's columns as they are, and gives its primary key.
    fn open_table(&mut self, table: &str) -> mysql::Result<Vec<String>> {
        self.connection.query_drop(format!("SELECT 1 FROM {table} LIMIT 0"))?;
        let sql = format!("SHOW KEYS FROM {table} WHERE Key_name = 'PRIMARY'");
        let parts: Vec<Row> = self.connection.query(sql)?;
        if !parts.is_empty() {
            // A row fixes the snapshot. Without a key this may be a view, whose first row is dear.
            self.connection.query_drop(format!("SELECT 1 FROM {table} LIMIT 1"))?;
        }
        Ok(parts.iter().filter_map(|part| part.get_opt("Column_name")?.ok()).collect())
    }
}

impl Session for MysqlSession {
    fn begin(&mut self, rows: &Relation) -> Result<Layout> {
        transaction::begin(&mut self.connection).map_err(failure)?;
        self.select = rows.select(MARK);
        let mut key = Vec::new();
        if let Relation::Table(name) = rows {
            key = self.open_table(&name.quoted(MARK)).map_err(failure)?;
            self.table = Some(name.quoted(MARK));
        }
        let statement = self.connection.prep(&self.select).map_err(failure)?;
        let columns = statement.columns();
        check_is_query(columns.len(), statement.num_params().into())?;
        let columns = columns.iter().map(|column| (column.name_str().into(), values::kind(column)));
        Ok(Layout { columns: columns.collect(), key })
    }

    fn read(&mut self, layout: &Layout, columns: &[usize], batcher: &mut Batcher) -> Result<()> {
        let names = || columns.iter().map(|&column| layout.columns[column].0.as_str());
        let (sql, positions): (String, Vec<usize>) = match &self.table {
            Some(table) if !columns.is_empty() => {
                let list: Vec<_> = names().map(|name| quote(name, MARK)).collect();
                (format!("SELECT {} FROM {table}", list.join(", ")), (0..list.len()).collect())
            }
            _ => (self.select.clone(), columns.into()),
        };
        // A prepared statement's rows are binary. As text, a FLOAT is rounded to six digits.
        let mut result = self.connection.exec_iter(sql, ()).map_err(failure)?;
        let sent = result.columns().as_ref().to_vec();
        let mut read_rows = || {
            let is_sent = |(&at, name): (&usize, &str)| {
                sent.get(at).is_some_and(|column| column.name_str() == name)
            };
            if !positions.iter().zip(names()).all(is_sent) {
                return Err(columns_changed());
            }
            let mut text = String::new();
            for row in &mut result {
                let row = row.map_err(failure)?;
                for (column, &at) in positions.iter().enumerate() {
                    batcher.push(column, values::cell(&row[at], &sent[at], &mut text))?;
                }
                batcher.end_row()?;
            }
            Ok(())
        };
        if let Err(error) = read_rows() {
            // Dropping it would first fetch every remaining row.
            mem::forget(result);
            return Err(error);
        }
        drop(result);
        warnings::check(&mut self.connection)
    }
}

fn failure(error: mysql::Error) -> Error {
    const SHUTDOWN: u16 = 1053;
    const CONNECTION_KILLED: u16 = 1927;
    match error {
        mysql::Error::MySqlError(error) => match error.code {
            SHUTDOWN | CONNECTION_KILLED => connection_failed(error.message),
            code => Error::refused(format!("{} (error {code})", error.message)),
        },
        mysql::Error::IoError(error) => connection_failed(error),
        mysql::Error::CodecError(error) => connection_failed(error),
        mysql::Error::DriverError(error) => connection_failed(error),
        mysql::Error::TlsError(error) => connection_failed(error),
        other => connection_failed(other),
    }
}
