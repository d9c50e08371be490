//! Reading one commit.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;
use zstore_txn::Writer;

use super::any_table::{check_share, in_table};
use crate::context::Context;
use crate::history::History;
use crate::history::ScanSource;
use crate::partitions::Partitioned;
use crate::table::{Description, StoredTable, no_such_table};
use crate::{HistoryTable, Input, PartitionSpec, PartitionedTable, Result, TableKind};

/// The store at one commit. It never waits for a writer, and no later write or vacuum changes it.
#[derive(Clone)]
pub struct View {
    view: zstore_txn::View,
    context: Context,
    /// The tables that a transaction has locked, as it has left them. They hide the commit's.
    locked: Arc<BTreeMap<String, StoredTable>>,
    /// Which share of each table it reads, and of how many.
    share: Option<(u32, u32)>,
}

impl View {
    pub(super) fn new(view: zstore_txn::View, context: Context) -> Self {
        Self { view, context, locked: Arc::default(), share: None }
    }

    /// What a write sees, for the source of its input.
    pub(super) fn of_writer(writer: &Writer, context: &Context) -> Result<Self> {
        let mut context = context.clone().silent();
        // A source is pulled on the store's pool, whose threads must not wait for its own tasks.
        context.workers = context.workers.apart()?;
        let view = writer.view()?;
        let names = view.table_names().into_iter().chain(writer.table_names()?);
        let locked = names.filter(|name| writer.holds(name)).map(|name| {
            let (entries, files) = (writer.entries(&name), writer.files(&name));
            (name.clone(), StoredTable::new(&name, entries, files, context.clone()))
        });
        Ok(Self { locked: Arc::new(locked.collect()), view, context, share: None })
    }

    /// The commit's number, or 0 in a store with no commit.
    pub fn commit(&self) -> u64 {
        self.view.commit()
    }

    /// The same commit, for one of `count` readers that between them read each row once. This one
    /// has every `count`th shard or partition from `index` on, and opens no other's files.
    pub fn share(mut self, index: u32, count: u32) -> Result<Self> {
        self.share = Some(check_share(index, count)?);
        Ok(self)
    }

    /// The store's random name, which its backups share, and the checksum of the commit. By these,
    /// two machines can tell whether one path has led them to the same data.
    #[doc(hidden)]
    pub fn identity(&self) -> Result<(String, u32)> {
        Ok((self.view.store_identity()?, self.view.checksum()))
    }

    /// Whether no commit has followed it, which costs far less to ask than a new view. For a store
    /// with no commits it is false, and it tells nothing of later writes to a stage.
    pub fn is_newest(&self) -> Result<bool> {
        self.view.is_newest()
    }

    /// The folder of the store that it reads.
    pub fn store_folder(&self) -> &Path {
        &self.context.folder
    }

    /// The names of the tables, in order.
    pub fn tables(&self) -> Vec<String> {
        let mut names = self.view.table_names();
        names.retain(|name| !self.locked.contains_key(name));
        let locked = self.locked.values().filter(|table| table.exists());
        names.extend(locked.map(|table| table.name.clone()));
        names.sort_unstable();
        names
    }

    /// Opens a history table. Keep the handle for many lookups: it caches what they touch.
    pub fn history(&self, table: &str) -> Result<HistoryTable> {
        self.open(table, History::open).map(HistoryTable::new)
    }

    /// Opens a partitioned table.
    pub fn partitioned(&self, table: &str) -> Result<PartitionedTable> {
        self.open(table, Partitioned::open).map(PartitionedTable::new)
    }

    /// The kind of a table.
    pub fn kind(&self, table: &str) -> Result<TableKind> {
        self.open(table, |stored| stored.kind())
    }

    /// A table's columns, options and size.
    pub fn describe(&self, table: &str) -> Result<Description> {
        self.open(table, StoredTable::describe)
    }

    /// A table's rows at this commit, as the input of a [join](HistoryTable::join). It chooses rows
    /// and columns as [`Input::table`] does for a write.
    pub fn input(&self, table: &str, partitions: PartitionSpec) -> Result<Input> {
        let mut stored = self.stored(table)?;
        stored.context = stored.context.silent();
        // A source is pulled on the store's pool, whose threads must not wait for its own tasks.
        stored.context.workers = stored.context.workers.apart()?;
        let rows = stored.into_input(&partitions).map_err(in_table(table))?;
        let source = ScanSource::new(format!("table `{table}`"), rows)?;
        Ok(Input::new([Box::new(source) as _]))
    }

    /// The time zone that a table's times are in, once it has one.
    pub fn time_zone(&self, table: &str) -> Result<Option<TimeZone>> {
        Ok(self.zone(table)?.map(|zone| zone.rules().clone()))
    }

    /// The same zone, with its name.
    #[doc(hidden)]
    pub fn zone(&self, table: &str) -> Result<Option<crate::Zone>> {
        self.open(table, |stored| stored.definition()?.zone())
    }

    /// The store's [memory budget](crate::StoreOptions::memory), for work that builds on its reads.
    pub fn memory_bytes(&self) -> usize {
        self.context.workers.memory_bytes()
    }

    /// The store's number of [worker threads](crate::StoreOptions::threads), for such work too.
    pub fn threads(&self) -> usize {
        self.context.workers.threads()
    }

    /// Lets such work be cancelled as reads are: it reports [`Phase::Computing`](crate::Phase) to
    /// the [progress callback](crate::StoreOptions::progress), and fails if that breaks.
    pub fn check_cancelled(&self) -> Result<()> {
        self.context.check_cancelled()
    }

    /// The same commit, as the log has it.
    pub(super) fn commits(&self) -> &zstore_txn::View {
        &self.view
    }

    pub(super) fn open<T>(
        &self,
        table: &str,
        open: impl FnOnce(StoredTable) -> Result<T>,
    ) -> Result<T> {
        open(self.stored(table)?).map_err(in_table(table))
    }

    pub(crate) fn stored(&self, name: &str) -> Result<StoredTable> {
        let missing = || no_such_table(name, &self.tables()).in_table(name);
        if let Some(table) = self.locked.get(name) {
            return table.exists().then(|| table.clone()).ok_or_else(missing);
        }
        let entries = self.view.table(name).map_err(in_table(name))?.ok_or_else(missing)?;
        let table = StoredTable::new(name, entries, self.view.files(name), self.context.clone());
        match self.share {
            Some((index, count)) => table.share(index, count).map_err(in_table(name)),
            None => Ok(table),
        }
    }
}

impl std::fmt::Debug for View {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("View").field("commit", &self.commit()).finish_non_exhaustive()
    }
}
