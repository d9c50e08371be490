//! The [`Source`] over a database, and the check that its passes agree.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, iter};

use arrow_schema::SchemaRef;
use zstore::{Error, Input, Result, Source, SourceBatch, SourceBatches, SourceBound, SourcePass};
use zstore_storage::message;

use super::address::{Address, Dialect};
use super::batcher::{Tally, schema_of};
use super::cell::Kind;
use super::options::DatabaseOptions;
use super::session::{Layout, Pass, columns_changed};
use super::worker::{Plan, Reply, Worker, receive};
use crate::remedies::SOURCE_QUERY;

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
    /// For this source alone, should it have to connect again.
    plan: Arc<Plan>,
    link: Arc<Link>,
    layout: Arc<Layout>,
    schema: SchemaRef,
    options: DatabaseOptions,
    since: Option<(usize, SourceBound)>,
    state: Mutex<State>,
}

/// The connection of a source, or of several that are read in one transaction.
#[derive(Default)]
pub(super) struct Link {
    /// Missing while a pass has it, and after a pass that did not reach its end.
    idle: Mutex<Option<Worker>>,
    /// Whether a pass has had to start another transaction.
    pub has_restarted: AtomicBool,
}

impl Link {
    pub fn idle(&self) -> MutexGuard<'_, Option<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The number of rows, and the digest of each column, that whole passes have read.
#[derive(Default)]
struct State {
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
        let name = options.name(&address);
        let plan = Plan {
            address: address.clone(),
            relations: vec![options.relation()?],
            wait: options.wait,
        };
        let (worker, mut layouts) =
            Worker::start(&Arc::new(plan)).map_err(|error| named(&name, error))?;
        let link = Link { idle: Mutex::new(Some(worker)), ..Link::default() };
        Ok(Self::new(&address, options, layouts.remove(0), Arc::new(link)))
    }

    pub(super) fn new(
        address: &Address,
        options: &DatabaseOptions,
        layout: Layout,
        link: Arc<Link>,
    ) -> Self {
        let relations = vec![layout.relation.clone()];
        Self {
            name: options.name(address),
            plan: Arc::new(Plan { address: address.clone(), relations, wait: options.wait }),
            link,
            schema: schema_of(layout.columns.iter()),
            layout: Arc::new(layout),
            options: options.clone(),
            since: None,
            state: Mutex::default(),
        }
    }

    /// The same source, without its own connection.
    pub(super) fn sharing(self, link: &Arc<Link>) -> Self {
        Self { link: link.clone(), ..self }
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
        if let Some(worker) = self.link.idle().take() {
            return Ok(worker);
        }
        self.link.has_restarted.store(true, Ordering::Relaxed);
        let (worker, layouts) = Worker::start(&self.plan)?;
        if layouts[0].columns == self.layout.columns { Ok(worker) } else { Err(columns_changed()) }
    }

    /// The transaction keeps passes equal, except over MyISAM tables and functions like `RAND()`.
    fn end_pass(&self, worker: Worker, columns: &[usize], tally: &Tally) -> Result<()> {
        *self.link.idle() = Some(worker);
        let mut state = self.state();
        let mut agrees = *state.rows.get_or_insert(tally.rows) == tally.rows;
        for (&column, seen) in columns.iter().zip(&tally.columns) {
            let is_first = !state.digests.contains_key(&column);
            agrees &= *state.digests.entry(column).or_insert(seen.digest) == seen.digest;
            if let Some(sink) =
                self.options.warnings.as_ref().filter(|_| is_first && seen.zero_dates > 0)
            {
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

    /// The table's primary key, or else a unique index without NULLs. A query or a view has none.
    fn key(&self) -> &[String] {
        self.layout.key()
    }

    fn default_of(&self, column: usize) -> Option<&str> {
        let (name, kind) = &self.layout.columns[column];
        // Their text would be read as other bytes, or in another zone.
        let is_literal = !matches!(kind, Kind::Binary | Kind::Instant);
        let text = self.layout.facts.defaults.get(name)?;
        (is_literal && !self.options.null.contains(text)).then_some(text)
    }

    fn since(&self, column: usize, bound: SourceBound) -> Option<Box<dyn Source>> {
        Some(Box::new(Self {
            name: self.name.clone(),
            plan: self.plan.clone(),
            link: self.link.clone(),
            layout: self.layout.clone(),
            schema: self.schema.clone(),
            options: self.options.clone(),
            since: Some((column, bound)),
            state: Mutex::default(),
        }))
    }

    fn is_untyped(&self, column: usize) -> bool {
        self.layout.columns[column].1 == Kind::Untyped
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        let worker = self.take_worker().map_err(|error| named(&self.name, error))?;
        let columns = pass.columns.to_vec();
        let rows =
            Pass { layout: self.layout.clone(), columns: columns.clone(), since: self.since };
        let replies = worker.read(rows, &self.options.null, pass.batch_bytes);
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
