//! Loading structs from an iterator.
//!
//! The iterator may borrow, and need not be `Send`, so it stays on the caller's thread. The load
//! runs on another, and takes one batch at a time.

use std::convert::Infallible;
use std::error::Error as StdError;
use std::sync::mpsc::{SyncSender, sync_channel};

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use serde::Serialize;

use super::any_table::in_table;
use crate::structs::RowWriter;
use crate::{Error, ErrorKind, Input, Load, LoadSummary, Result, Transaction};

/// The batch's size is looked at after this many rows at most.
const CHECKED_ROWS: usize = 16;

impl Transaction {
    /// Loads the structs of an iterator as one load, within the memory budget. A snapshot of any
    /// size must come in one call, since each is the whole table.
    ///
    /// ```
    /// # use zstore::{*, jiff::civil::date};
    /// # #[derive(serde::Serialize, serde::Deserialize)]
    /// # struct Stock { item: u32, count: i64 }
    /// # let store = Store::temporary()?;
    /// # store.ensure_table("stock", TableSpec::history::<Stock>(["item"])?)?;
    /// let rows = (0..10_000).map(|item| Stock { item, count: 5 });
    /// let mut txn = store.begin();
    /// assert_eq!(txn.load_iter("stock", Load::snapshot(date(2024, 5, 1)), rows)?.inserted, 10_000);
    /// txn.commit()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_iter(
        &mut self,
        table: &str,
        load: Load,
        rows: impl IntoIterator<Item: Serialize>,
    ) -> Result<LoadSummary> {
        self.try_load_iter(table, load, rows.into_iter().map(Ok::<_, Infallible>))
    }

    /// As [`load_iter`](Self::load_iter), for rows that may fail to come. The first error refuses
    /// the whole load, and is its cause.
    pub fn try_load_iter<T: Serialize, E: Into<Box<dyn StdError + Send + Sync>>>(
        &mut self,
        table: &str,
        load: Load,
        rows: impl IntoIterator<Item = Result<T, E>>,
    ) -> Result<LoadSummary> {
        self.lock(table)?;
        let rows = rows.into_iter().fuse().map(|row| {
            row.map_err(|cause| {
                Error::refused("the rows of the load ended in an error").caused_by(cause)
            })
        });
        let batch_bytes = self.store.context.workers.task_bytes();
        let mut batches = Batches { rows, writer: RowWriter::default(), batch_bytes };
        if !batches.fill().map_err(in_table(table))? {
            return self.load(table, load, Input::default());
        }
        let (types, first) = (batches.writer.hidden_types(), batches.writer.take_batch());
        let (schema, (sender, receiver)) = (first.schema(), sync_channel(1));
        let columns = first.num_columns();
        // Only `None` is the end. A sender that is gone has failed, and half a snapshot would delete.
        let received = std::iter::from_fn(move || match receiver.recv() {
            Ok(batch) => Option::map(batch, Ok),
            Err(gone) => Some(Err(ArrowError::ExternalError(Box::new(gone)))),
        });
        let all = std::iter::once(Ok(first)).chain(received).fuse();
        let (all, files) = (RecordBatchIterator::new(all, schema), self.writer.files(table));
        let input = Input::replayed(all, files).of_structs(types);

        // A thread of the load's pool waits for the iterator, which may be a read of this store.
        let workers = self.store.context.workers.apart()?;
        let apart = Apart {
            shared: std::mem::replace(&mut self.store.context.workers, workers),
            txn: self,
        };
        std::thread::scope(|scope| {
            let loading = std::thread::Builder::new()
                .spawn_scoped(scope, || apart.txn.load(table, load, input));
            let loading = loading.map_err(|cause| {
                Error::new(ErrorKind::Io, "cannot start a thread").caused_by(cause)
            })?;
            let sent = batches.send(columns, sender).map_err(in_table(table));
            let loaded = loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            loaded.map_err(|error| sent.err().unwrap_or(error))
        })
    }
}

/// Gives a transaction the store's threads back.
struct Apart<'a> {
    shared: zstore_storage::Workers,
    txn: &'a mut Transaction,
}

impl Drop for Apart<'_> {
    fn drop(&mut self) {
        self.txn.store.context.workers = self.shared.clone();
    }
}

struct Batches<I> {
    rows: I,
    writer: RowWriter,
    batch_bytes: usize,
}

impl<T: Serialize, I: Iterator<Item = Result<T>>> Batches<I> {
    /// Gives the writer the rows of one batch. Returns whether there were any.
    fn fill(&mut self) -> Result<bool> {
        let mut count = 0;
        for row in &mut self.rows {
            self.writer.push(&row?)?;
            count += 1;
            if (count < CHECKED_ROWS || count % CHECKED_ROWS == 0)
                && self.writer.size_bytes() >= self.batch_bytes
            {
                break;
            }
        }
        Ok(count > 0)
    }

    /// Sends the rest, or as many as the load takes before it ends.
    fn send(mut self, columns: usize, sender: SyncSender<Option<RecordBatch>>) -> Result<()> {
        while self.fill()? {
            let batch = self.writer.take_batch();
            if let Some(name) = batch.schema_ref().fields().get(columns).map(|field| field.name()) {
                let problem = format!(
                    "only later rows have the field `{name}`; give every row the same fields"
                );
                return Err(Error::usage(problem).in_column(name));
            }
            if sender.send(Some(batch)).is_err() {
                return Ok(());
            }
        }
        // A load that no longer listens has its own outcome.
        let _ = sender.send(None);
        Ok(())
    }
}
