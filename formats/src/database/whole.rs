//! A database as a whole: the list of its tables, and many of them as they were at one moment.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use arrow_array::cast::AsArray;
use zstore::{Error, ErrorKind, Result, Source, SourcePass};

use super::address::Address;
use super::source::Link;
use super::table_name::quote;
use super::worker::{Plan, Worker};
use super::{DatabaseOptions, DatabaseSource, mysql, postgres, sqlite};

/// A database whose tables are to be read in one transaction, which lasts until this and its
/// sources are dropped. It displays as its URL, without user, password and parameters.
pub struct Database {
    url: String,
    address: Address,
    wait: Duration,
    link: Arc<Link>,
}

/// A table that [`Database::tables`] lists.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatabaseTable {
    /// Its name, after its schema and a dot where it is outside PostgreSQL's search path.
    pub name: String,
    /// The same, with the quotes that [`DatabaseOptions::table`] needs.
    pub quoted: String,
}

impl Database {
    /// Reads a URL, as [`DatabaseSource::open`] does. `wait` is for a locked SQLite file.
    pub fn new(url: &str, wait: Duration) -> Result<Self> {
        Ok(Self { url: url.into(), address: Address::parse(url)?, wait, link: Arc::default() })
    }

    /// Its users' tables: no views, no mirrors, and no partitions apart from their table.
    pub fn tables(&self) -> Result<Vec<DatabaseTable>> {
        let sql = match self.address {
            Address::Mysql(_) => mysql::TABLES,
            Address::Postgres(_) => postgres::TABLES,
            Address::Sqlite(_) => sqlite::TABLES,
        };
        let list = DatabaseSource::open(&self.url, &DatabaseOptions::query(sql).wait(self.wait))?;
        let mut tables = Vec::new();
        for batch in list.read(SourcePass::new(&[0, 1], 1 << 20))? {
            let batch = batch?;
            let texts = |column| batch.rows().column(column).as_string_opt::<i32>();
            let (schemas, names) = texts(0).zip(texts(1)).ok_or_else(|| {
                Error::refused(format!("{self} does not list its tables as text"))
            })?;
            tables.extend(schemas.iter().zip(names).map(|(schema, name)| {
                DatabaseTable::new(schema.filter(|own| !own.is_empty()).into_iter().chain(name))
            }));
        }
        Ok(tables)
    }

    /// Starts the transaction, and gives a source for each of `selections`, to be read one after
    /// another. Where any cannot be read, each of those has its own error.
    pub fn sources(&self, selections: &[DatabaseOptions]) -> Result<Vec<Result<DatabaseSource>>> {
        let relations = selections.iter().map(DatabaseOptions::relation).collect::<Result<_>>();
        let started = relations.and_then(|relations| {
            Worker::start(&Arc::new(Plan {
                address: self.address.clone(),
                relations,
                wait: self.wait,
            }))
        });
        let error = match started {
            Ok((worker, layouts)) => {
                *self.link.idle() = Some(worker);
                let source = |(options, layout)| {
                    Ok(DatabaseSource::new(&self.address, options, layout, self.link.clone()))
                };
                return Ok(selections.iter().zip(layouts).map(source).collect());
            }
            Err(error) => error,
        };
        if matches!(error.kind(), ErrorKind::Refused | ErrorKind::Usage) {
            self.link.has_restarted.store(true, Ordering::Relaxed);
            // Each gives up its connection, lest a server run out of them, and makes another to be read.
            let apart = |options| {
                DatabaseSource::open(&self.url, options).map(|own| own.sharing(&self.link))
            };
            let sources = Vec::from_iter(selections.iter().map(apart));
            if sources.iter().any(Result::is_err) {
                return Ok(sources);
            }
        }
        Err(error.reworded(|problem| zstore_storage::message!("cannot read {self}: ", problem)))
    }

    /// Ends the transaction. It fails unless all that was read came from it.
    pub fn finish(self) -> Result<()> {
        match self.link.has_restarted.load(Ordering::Relaxed) {
            false => Ok(()),
            true => Err(Error::refused(format!(
                "{self} could not be read in one transaction; try again"
            ))),
        }
    }

    /// Whether a [source's name](Source::name) is that of one of its tables.
    pub fn has_source_named(&self, name: &str) -> bool {
        name.starts_with(DatabaseOptions::table("").name(&self.address).trim_end_matches(')'))
    }
}

impl DatabaseTable {
    fn new<'a>(parts: impl Iterator<Item = &'a str> + Clone) -> Self {
        let quoted = |part: &str| match part.contains(['.', '"', '`']) {
            true => quote(part, '"'),
            false => part.into(),
        };
        let name = Vec::from_iter(parts.clone()).join(".");
        Self { name, quoted: Vec::from_iter(parts.map(quoted)).join(".") }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Database").field(&self.to_string()).finish()
    }
}
