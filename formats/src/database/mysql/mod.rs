//! MySQL and MariaDB.
//!
//! `login` connects, `transaction` starts a read-only snapshot, and `values` maps the server's
//! types and values. The server only warns when it cuts a result short, so `warnings` checks for
//! that after each pass. `catalogue` lists tables, keys and defaults.

mod catalogue;
pub(super) mod login;
mod transaction;
mod values;
mod warnings;

use std::mem;

pub(super) use catalogue::TABLES;
use mysql::Conn;
use mysql::prelude::Queryable;
use zstore::{Error, Result};

use super::address::Server;
use super::batcher::Batcher;
use super::catalogue::TableFacts;
use super::session::{
    Layout, Pass, Relation, Session, check_is_query, columns_changed, connection_failed,
};
use super::table_name::quote;

pub(super) const MARK: char = '`';

pub(super) struct MysqlSession {
    connection: Conn,
}

pub(super) fn connect(server: &Server) -> Result<MysqlSession> {
    Ok(MysqlSession { connection: login::connect(server)? })
}

impl MysqlSession {
    fn describe(&mut self, relation: &Relation) -> Result<Layout> {
        let mut facts = TableFacts::default();
        if let Relation::Table(name) = relation {
            facts = catalogue::facts(&mut self.connection, name).map_err(failure)?;
            if !facts.keys.is_empty() {
                // A row fixes the snapshot. Without a key this may be a view, whose first row is dear.
                let first_row = format!("SELECT 1 FROM {} LIMIT 1", name.quoted(MARK));
                self.connection.query_drop(first_row).map_err(failure)?;
            }
        }
        let statement = self.connection.prep(relation.select(MARK)).map_err(failure)?;
        let columns = statement.columns();
        check_is_query(columns.len(), statement.num_params().into())?;
        let columns = columns.iter().map(|column| (column.name_str().into(), values::kind(column)));
        Ok(Layout::new(relation, columns.collect(), facts))
    }
}

impl Session for MysqlSession {
    fn begin(&mut self, relations: &[Relation]) -> Result<Vec<Layout>> {
        transaction::begin(&mut self.connection).map_err(failure)?;
        // The locks that keep the tables' columns as they are come before the snapshot.
        for relation in relations {
            if let Relation::Table(name) = relation {
                let no_rows = format!("SELECT 1 FROM {} LIMIT 0", name.quoted(MARK));
                self.connection.query_drop(no_rows).map_err(failure)?;
            }
        }
        relations.iter().map(|relation| self.describe(relation)).collect()
    }

    fn read(&mut self, pass: &Pass, batcher: &mut Batcher) -> Result<()> {
        let Pass { layout, columns, .. } = pass;
        let names = || columns.iter().map(|&column| layout.columns[column].0.as_str());
        let condition = pass.condition(|column| quote(&layout.columns[column].0, MARK));
        let narrows = matches!(layout.relation, Relation::Table(_)) || !condition.is_empty();
        let (sql, positions): (String, Vec<usize>) = match layout.relation.as_table(MARK) {
            Some(table) if narrows && !columns.is_empty() => {
                let list: Vec<_> = names().map(|name| quote(name, MARK)).collect();
                let sql = format!("SELECT {} FROM {table}{condition}", list.join(", "));
                (sql, (0..list.len()).collect())
            }
            _ => (layout.relation.select(MARK), columns.clone()),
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

pub(super) fn failure(error: mysql::Error) -> Error {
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
