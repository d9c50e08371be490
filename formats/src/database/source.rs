//! The [`Source`] over a database, and the check that its passes agree.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, iter};

use arrow_schema::SchemaRef;
use zstore::{Error, Input, Result, Source, SourceBatch, SourceBatches, SourcePass};
use zstore_storage::message;

use super::address::{Address, Dialect};
use super::batcher::{Tally, schema_of};
use super::cell::Kind;
use super::options::{DatabaseOptions, Selection};
use super::session::{Layout, Relation, columns_changed};
use super::table_name::TableName;
use super::worker::{Plan, Reply, Worker, receive};
use crate::remedies::SOURCE_QUERY;
use crate::warnings::Warnings;

/// A table or a query in MySQL, MariaDB, PostgreSQL or SQLite.
///
/// It holds a read-only transaction until it is dropped, and streams each pass from that.
/// A pass that cannot reach the last row ends in an error, and so does one whose number of rows or
/// whose text differs from an earlier pass.
///
/// ```
/// use zstore::{Load, Store, jiff::civil::date};
/// use zstore_formats::{DatabaseOptions, DatabaseSource};
///
/// # let folder = tempfile::tempdir()?;
/// # let (shop, store) = (folder.path().join("shop.db"), folder.path().join("store"));
/// # rusqlite::Connection::open(&shop)?.execute_batch(
/// #     "CREATE TABLE products (id int PRIMARY KEY); INSERT INTO products VALUES (1), (2)",
/// # )?;
/// let url = format!("sqlite://{}", shop.display());
/// let products = DatabaseSource::open(&url, &DatabaseOptions::table("products"))?;
///
/// // The new table takes the primary key of its source.
/// let store = Store::open_or_create(&store)?;
/// let mut txn = store.begin();
/// assert_eq!(txn.load("products", Load::snapshot(date(2024, 5, 11)), products)?.inserted, 2);
/// txn.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct DatabaseSource {
    name: String,
    plan: Arc<Plan>,
    layout: Layout,
    schema: SchemaRef,
    warnings: Option<Warnings>,
    state: Mutex<State>,
}

struct State {
    /// Missing while a pass has it, and after a pass that did not reach its end.
    idle: Option<Worker>,
    /// The number of rows, and the digest of each column, that whole passes have read.
    rows: Option<u64>,
    digests: HashMap<usize, u64>,
}

impl DatabaseSource {
    /// Whether `text` starts with a scheme that [`open`](Self::open) knows.
    pub fn is_url(text: &str) -> bool {
        Dialect::split(text).is_some()
    }

    /// Connects to a `mysql://`, `postgres://` or `sqlite://` URL, and finds the columns.
    ///
    /// What the URL leaves out is taken from the environment: MySQL's password from `MYSQL_PWD`,
    /// and PostgreSQL's settings from libpq's variables, such as `PGPASSWORD` and `PGSSLMODE`.
    pub fn open(url: &str, options: &DatabaseOptions) -> Result<Self> {
        let address = Address::parse(url)?;
        let (name, rows) = match &options.selection {
            Selection::Table(table) => {
                (format!("{address} (table {table})"), Relation::Table(TableName::parse(table)?))
            }
            // The log keeps the name, and a query may hold values that must not be kept.
            Selection::Query(sql) => (format!("{address} (query)"), Relation::Query(sql.clone())),
        };
        let plan = Arc::new(Plan { address, rows, null: options.null.clone(), wait: options.wait });
        let (worker, mut layout) = Worker::start(&plan).map_err(|error| named(&name, error))?;
        // MySQL's invisible columns can be in the key, and are not among the table's own.
        if !layout.key.iter().all(|part| layout.columns.iter().any(|(name, _)| name == part)) {
            layout.key.clear();
        }
        let state = Mutex::new(State { idle: Some(worker), rows: None, digests: HashMap::new() });
        let schema = schema_of(layout.columns.iter());
        Ok(Self { name, plan, layout, schema, warnings: options.warnings.clone(), state })
    }

    /// The file that a `sqlite://` URL names.
    pub fn file_of(url: &str) -> Option<PathBuf> {
        match Address::parse(url) {
            Ok(Address::Sqlite(file)) => Some(file),
            _ => None,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A pass that stops early gives up its connection, which spares fetching the other rows.
    fn take_worker(&self) -> Result<Worker> {
        if let Some(worker) = self.state().idle.take() {
            return Ok(worker);
        }
        let (worker, layout) = Worker::start(&self.plan)?;
        if layout.columns == self.layout.columns { Ok(worker) } else { Err(columns_changed()) }
    }

    /// The transaction keeps passes equal, except over MyISAM tables and functions like `RAND()`.
    fn end_pass(&self, worker: Worker, columns: &[usize], tally: &Tally) -> Result<()> {
        let mut state = self.state();
        state.idle = Some(worker);
        let mut agrees = *state.rows.get_or_insert(tally.rows) == tally.rows;
        for (&column, seen) in columns.iter().zip(&tally.columns) {
            let is_first = !state.digests.contains_key(&column);
            agrees &= *state.digests.entry(column).or_insert(seen.digest) == seen.digest;
            if let Some(sink) = self.warnings.as_ref().filter(|_| is_first && seen.zero_dates > 0) {
                let (name, column) = (&self.name, &self.layout.columns[column].0);
                let count = seen.zero_dates;
                sink.warn(&format!("{name}: column `{column}`: zero dates read as NULL: {count}"));
            }
        }
        agrees.then_some(()).ok_or_else(|| {
            Error::refused(message!(
                "it gave other rows the second time it was read; cast its time and sequence \
                 columns from text to their types in a ",
                SOURCE_QUERY,
                ", so that it is read once"
            ))
        })
    }
}

impl Source for DatabaseSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The table's primary key. A query or a view has none.
    fn key(&self) -> &[String] {
        &self.layout.key
    }

    fn is_untyped(&self, column: usize) -> bool {
        self.layout.columns[column].1 == Kind::Untyped
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        let worker = self.take_worker().map_err(|error| named(&self.name, error))?;
        let (replies, columns) =
            (worker.read(pass.columns, pass.batch_bytes), pass.columns.to_vec());
        let mut busy = Some(worker);
        Ok(Box::new(iter::from_fn(move || {
            let worker = busy.take()?;
            let error = match receive(&replies) {
                Ok(Reply::Batch(rows)) => {
                    busy = Some(worker);
                    return Some(Ok(SourceBatch::new(rows)));
                }
                Ok(Reply::End(tally)) => self.end_pass(worker, &columns, &tally).err()?,
                Err(error) => error,
            };
            Some(Err(named(&self.name, error)))
        })))
    }
}

impl From<DatabaseSource> for Input {
    fn from(source: DatabaseSource) -> Self {
        Self::new([Box::new(source) as _])
    }
}

impl fmt::Debug for DatabaseSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DatabaseSource").field("name", &self.name).finish_non_exhaustive()
    }
}

fn named(name: &str, error: Error) -> Error {
    error.reworded(|problem| message!("cannot read {name}: ", problem)).in_source(name)
}
