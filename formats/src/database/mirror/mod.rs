//! A mirror in a database.
//!
//! The table carries a random *token* in its comment, which marks it as a mirror and names its row
//! in `zstore_mirrors`. That row holds the position, and changes in the transaction of the rows.
//! `run` decides what to do, `statements` writes the SQL, and each dialect is a [`Target`].

mod mysql;
mod postgres;
mod run;
mod sqlite;
mod statements;
mod text;

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use arrow_array::RecordBatch;
use zstore::plumbing::Feed;
use zstore::{Error, ErrorKind, Result, Store};
use zstore_storage::message;

use super::address::{Address, Dialect, Server};
use super::table_name::TableName;
use super::worker::no_answer;
use crate::mirror::busy;
use crate::remedies::TARGET_TABLE;
use crate::{Mirror, MirrorSummary};

type MirrorRows<'a> = &'a mut dyn Iterator<Item = Result<RecordBatch>>;

/// A connection that may write. Dropping it rolls back, and lets the next run in.
trait Target {
    fn dialect(&self) -> Dialect;

    /// What follows the columns in `CREATE TABLE`.
    fn table_options(&self) -> String {
        String::new()
    }

    /// Starts the transaction.
    fn begin(&mut self, wait: Duration) -> Result<()>;

    /// Keeps other runs away from `table`.
    fn lock(&mut self, table: &TableName, wait: Duration) -> Result<()>;

    /// What has this name, if anything has.
    fn find(&mut self, table: &TableName) -> Result<Option<Found>>;

    /// Runs a statement, and gives the number of rows that it changed.
    fn execute(&mut self, sql: &str, parameters: &[&str]) -> Result<u64>;

    /// The first column of a query, which is text.
    fn texts(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<String>>;

    /// Adds `rows` to these columns of `table`, by the fastest way. All names are quoted.
    fn load(&mut self, table: &str, columns: &[String], rows: MirrorRows) -> Result<u64>;

    /// Commits, with `new` in the place of `table`. `old` is a free name, if there is a table.
    fn commit_as(
        &mut self,
        new: &TableName,
        table: &TableName,
        old: Option<&TableName>,
    ) -> Result<()>;
}

struct Found {
    comment: String,
    columns: Vec<String>,
}

pub(crate) fn mirror(
    options: &Mirror,
    store: &Store,
    table: &str,
    url: &str,
) -> Result<MirrorSummary> {
    let address = Address::parse(url)?;
    let name = match &options.target_table {
        Some(name) => TableName::parse(name, TARGET_TABLE)?,
        None => TableName { schema: None, table: table.into() },
    };
    let run = || {
        let mut target: Box<dyn Target> = match &address {
            Address::Mysql(server) => Box::new(in_time(server, mysql::connect)?),
            Address::Postgres(server) => Box::new(in_time(server, postgres::connect)?),
            Address::Sqlite(path) => Box::new(sqlite::open(path, store.folder())?),
        };
        target.begin(options.wait)?;
        target.lock(&name, options.wait)?;
        // Only now, so that a run that waited does not take the target back to an older commit.
        let feed = Feed::new(store, table)?;
        let former = feed.former_names().into_iter().filter(|_| options.target_table.is_none());
        let former =
            Vec::from_iter(former.map(|old| TableName { schema: None, table: old.into() }));
        former.iter().try_for_each(|old| target.lock(old, options.wait))?;
        run::run(&mut *target, &feed, &name, &former)
    };
    run().map_err(|error: Error| {
        let place = format!("{address} (table {})", name.table);
        error.reworded(|problem| message!("cannot mirror to {place}: ", problem))
    })
}

/// The drivers' own timeouts end with TCP's handshake, and a wrong port may just be silent.
fn in_time<T: Send + 'static>(server: &Server, connect: fn(&Server) -> Result<T>) -> Result<T> {
    let ((sender, receiver), own) = (mpsc::channel(), server.clone());
    let connecting = thread::Builder::new().spawn(move || _ = sender.send(connect(&own)));
    connecting
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot start a thread: {error}")))?;
    receiver.recv_timeout(server.connect_timeout).unwrap_or_else(|_| Err(no_answer(server)))
}
