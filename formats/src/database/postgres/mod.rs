//! PostgreSQL.
//!
//! `login` connects, with TLS (`tls`, `certificate`) or without (`plain`), as the URL's `sslmode`
//! says. `snapshot` starts the read-only transaction, and `values` maps the server's types and
//! values. `catalogue` lists tables, keys and defaults.

mod catalogue;
mod certificate;
pub(super) mod login;
mod plain;
mod snapshot;
mod tls;
mod values;

use std::error::Error as _;

use postgres::Client;
use postgres::error::{ErrorPosition, Severity};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::ToSql;
use zstore::{Error, Result};

use super::address::Server;
use super::batcher::Batcher;
use super::catalogue::TableFacts;
use super::session::{
    Layout, Pass, Relation, Session, check_is_query, columns_changed, connection_failed,
};
pub(super) use catalogue::TABLES;
use login::Connection;
use values::Raw;

pub(super) const MARK: char = '"';

pub(super) struct PostgresSession {
    client: Client,
    cancel: Box<dyn Fn()>,
}

pub(super) fn connect(server: &Server) -> Result<PostgresSession> {
    let Connection { client, cancel } = login::connect(server)?;
    Ok(PostgresSession { client, cancel })
}

impl PostgresSession {
    /// `select` up to the `;` that ends it, which a comment may follow. Only the server knows which
    /// `;` stands outside quotes and comments, and it points at that one in parentheses. Its
    /// refusal would end a transaction, so this comes before any.
    fn without_semicolon<'a>(&mut self, select: &'a str) -> &'a str {
        if select.contains(';')
            && let Err(error) = self.client.prepare(&format!("({select}\n)"))
            && let Some(refusal) = error.as_db_error()
            && let Some(&ErrorPosition::Original(character @ 2..)) = refusal.position()
            && let Some((end, ';')) = select.char_indices().nth(character as usize - 2)
        {
            return &select[..end];
        }
        select
    }

    /// `from` is its rows as a subquery, whose columns get numbers since a query's names may repeat.
    fn describe(&mut self, relation: &Relation, from: &str, money_scale: i32) -> Result<Layout> {
        let statement = self.client.prepare(&relation.select(MARK)).map_err(failure)?;
        let facts = match relation {
            Relation::Table(name) => catalogue::facts(&mut self.client, name).map_err(failure)?,
            Relation::Query(_) => TableFacts::default(),
        };
        let mut layout = Layout::new(relation, Vec::new(), facts);
        for (number, column) in statement.columns().iter().enumerate() {
            let (kind, expression) = values::plan(column, &alias(number), money_scale);
            layout.columns.push((column.name().into(), kind));
            layout.expressions.push(expression);
        }
        let aliases = Vec::from_iter((0..layout.columns.len()).map(alias));
        layout.from = format!("{from}({})", aliases.join(", "));
        Ok(layout)
    }

    fn read_rows(&mut self, pass: &Pass, batcher: &mut Batcher) -> Result<()> {
        let Pass { layout, columns, .. } = pass;
        let list: Vec<_> = columns.iter().map(|&column| &*layout.expressions[column]).collect();
        let sql =
            format!("SELECT {} FROM {}{}", list.join(", "), layout.from, pass.condition(alias));
        let mut rows = self.client.query_raw(&sql, [0_i32; 0]).map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)? {
            for column in 0..columns.len() {
                let Raw(cell) = row.try_get(column).map_err(|_| columns_changed())?;
                batcher.push(column, cell)?;
            }
            batcher.end_row()?;
        }
        Ok(())
    }
}

impl Session for PostgresSession {
    fn begin(&mut self, relations: &[Relation]) -> Result<Vec<Layout>> {
        let selects = Vec::from_iter(relations.iter().map(|relation| relation.select(MARK)));
        // The line end closes a comment at the end of the query.
        let subquery =
            |select: &String| format!("({}\n) AS source", self.without_semicolon(select));
        let subqueries = Vec::from_iter(selects.iter().map(subquery));
        snapshot::begin_trial(&mut self.client)?;
        for select in &selects {
            // This takes the whole text, so that a second statement is refused and not cut off.
            let trial = self.client.prepare(select).map_err(failure)?;
            check_is_query(trial.columns().len(), trial.params().len())?;
        }
        snapshot::begin(&mut self.client, &subqueries)?;
        let money = self.client.query_one("SELECT scale(0::money::numeric)", &[]);
        let money_scale = money.and_then(|row| row.try_get(0)).map_err(failure)?;
        let all = relations.iter().zip(&subqueries);
        all.map(|(relation, from)| self.describe(relation, from, money_scale)).collect()
    }

    fn read(&mut self, pass: &Pass, batcher: &mut Batcher) -> Result<()> {
        self.read_rows(pass, batcher).inspect_err(|error| {
            if error.kind() != zstore::ErrorKind::Io {
                // Closing the connection would first fetch every remaining row.
                (self.cancel)();
            }
        })?;
        snapshot::check(&mut self.client)
    }
}

fn alias(column: usize) -> String {
    format!("c{column}")
}

/// The first column of a statement's rows.
pub(super) fn texts(
    client: &mut Client,
    sql: &str,
    parameters: &[&(dyn ToSql + Sync)],
) -> Result<Vec<String>> {
    let rows = client.query(sql, parameters).map_err(failure)?;
    rows.iter().map(|row| row.try_get(0).map_err(failure)).collect()
}

pub(super) fn failure(error: postgres::Error) -> Error {
    match (error.as_db_error(), error.source()) {
        (Some(error), _) if error.parsed_severity() == Some(Severity::Error) => {
            Error::refused(format!("{} (error {})", error.message(), error.code().code()))
        }
        (Some(error), _) => connection_failed(error.message()),
        (None, Some(cause)) => connection_failed(format!("{error}: {cause}")),
        (None, None) => connection_failed(&error),
    }
}
