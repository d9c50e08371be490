//! PostgreSQL.
//!
//! `login` connects, with TLS (`tls`, `certificate`) or without (`plain`), as the URL's `sslmode`
//! says. `snapshot` starts the read-only transaction, and `values` maps the server's types and
//! values.

mod certificate;
mod login;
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
use super::session::{
    Layout, Relation, Session, check_is_query, columns_changed, connection_failed,
};
use login::Connection;
use values::Raw;

const MARK: char = '"';

const PRIMARY_KEY: &str = "
    SELECT a.attname::text
    FROM pg_constraint c, unnest(c.conkey) WITH ORDINALITY AS k(number, position), pg_attribute a
    WHERE c.conrelid = $1::text::regclass AND c.contype = 'p'
      AND a.attrelid = c.conrelid AND a.attnum = k.number
    ORDER BY k.position";

pub(super) struct PostgresSession {
    client: Client,
    cancel: Box<dyn Fn()>,
    /// The rows as a subquery, with numbered columns since a query's names may repeat.
    from: String,
    /// For each column, what to select from that.
    expressions: Vec<String>,
}

pub(super) fn connect(server: &Server) -> Result<PostgresSession> {
    let Connection { client, cancel } = login::connect(server)?;
    Ok(PostgresSession { client, cancel, from: String::new(), expressions: Vec::new() })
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

    fn read_rows(&mut self, columns: &[usize], batcher: &mut Batcher) -> Result<()> {
        let list: Vec<_> = columns.iter().map(|&column| &*self.expressions[column]).collect();
        let sql = format!("SELECT {} FROM {}", list.join(", "), self.from);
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
    fn begin(&mut self, rows: &Relation) -> Result<Layout> {
        let select = rows.select(MARK);
        let subquery = self.without_semicolon(&select);
        snapshot::begin_trial(&mut self.client)?;
        // This takes the whole text, so that a second statement is refused and not cut off.
        let trial = self.client.prepare(&select).map_err(failure)?;
        check_is_query(trial.columns().len(), trial.params().len())?;
        // The line end closes a comment at the end of the query.
        let from = format!("({subquery}\n) AS source");
        snapshot::begin(&mut self.client, &from)?;
        let statement = self.client.prepare(&select).map_err(failure)?;
        let money = self.client.query_one("SELECT scale(0::money::numeric)", &[]);
        let money_scale = money.and_then(|row| row.try_get(0)).map_err(failure)?;
        let (mut columns, mut aliases) = (Vec::new(), Vec::new());
        for (number, column) in statement.columns().iter().enumerate() {
            let alias = format!("c{number}");
            let (kind, expression) = values::plan(column, &alias, money_scale);
            columns.push((column.name().into(), kind));
            self.expressions.push(expression);
            aliases.push(alias);
        }
        self.from = format!("{from}({})", aliases.join(", "));
        let key = match rows {
            Relation::Table(name) => texts(&mut self.client, PRIMARY_KEY, &[&name.quoted(MARK)])?,
            Relation::Query(_) => Vec::new(),
        };
        Ok(Layout { columns, key })
    }

    fn read(&mut self, _: &Layout, columns: &[usize], batcher: &mut Batcher) -> Result<()> {
        self.read_rows(columns, batcher).inspect_err(|error| {
            if error.kind() != zstore::ErrorKind::Io {
                // Closing the connection would first fetch every remaining row.
                (self.cancel)();
            }
        })?;
        snapshot::check(&mut self.client)
    }
}

/// The first column of a statement's rows.
fn texts(
    client: &mut Client,
    sql: &str,
    parameters: &[&(dyn ToSql + Sync)],
) -> Result<Vec<String>> {
    let rows = client.query(sql, parameters).map_err(failure)?;
    rows.iter().map(|row| row.try_get(0).map_err(failure)).collect()
}

fn failure(error: postgres::Error) -> Error {
    match (error.as_db_error(), error.source()) {
        (Some(error), _) if error.parsed_severity() == Some(Severity::Error) => {
            Error::refused(format!("{} (error {})", error.message(), error.code().code()))
        }
        (Some(error), _) => connection_failed(error.message()),
        (None, Some(cause)) => connection_failed(format!("{error}: {cause}")),
        (None, None) => connection_failed(&error),
    }
}
