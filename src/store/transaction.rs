//! Writes that become one commit.

use std::collections::BTreeMap;

use arrow_array::RecordBatch;
use serde::Serialize;
use zstore_storage::fs::Lock;
use zstore_storage::message;
use zstore_txn::{Change, Edit, Note, Writer};

use super::any_table::in_table;
use super::waiting::Waiting;
use crate::history::{ChangeSink, History};
use crate::inbox::{LINEAGE, mark_applied};
use crate::partitions::Partitioned;
use crate::remedies::KEY;
use crate::table::{StoredTable, check_table_name, no_such_table};
use crate::values::nearest;
use crate::{
    Alter, Append, AppendSummary, Error, Fill, FillSummary, Import, ImportSummary, Input, Load,
    LoadSummary, Overwrite, OverwriteSummary, PartitionSpec, Period, Reason, RemovalSummary,
    Result, Store, TableSpec, UnloadSummary, View, Zone,
};

/// Writes to any tables that become one commit, or none: dropping a transaction discards them.
///
/// Each table is locked from its first read or write until the transaction ends. Use tables in name
/// order: a lock that is needed out of order is not waited for. A call that fails leaves the
/// transaction as it was before the call.
///
/// ```
/// # use zstore::{*, jiff::civil::date};
/// # #[derive(serde::Serialize, serde::Deserialize)]
/// # struct Price { item: String, cents: i64 }
/// # let price = |item: &str, cents| Price { item: item.into(), cents };
/// # let folder = tempfile::tempdir()?;
/// # let store = Store::open_or_create(&folder)?;
/// let mut txn = store.begin();
/// txn.create_table("prices", TableSpec::history::<Price>(["item"])?)?;
/// txn.load_rows("prices", Load::increment(date(2024, 5, 1)), &[price("tea", 300)])?;
/// assert!(store.view()?.tables().is_empty());
/// assert_eq!(txn.commit()?, Some(1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is stored until `commit` is called"]
pub struct Transaction {
    /// By table, the puts and deletes that are not written yet.
    pub(super) waiting: BTreeMap<String, Waiting>,
    pub(super) writer: Writer,
    pub(super) store: Store,
    /// On the inboxes of the tables that it has renamed.
    pub(super) inbox_locks: BTreeMap<String, Box<dyn Lock>>,
}

impl Transaction {
    pub(super) fn new(writer: Writer, store: Store) -> Self {
        Self { waiting: BTreeMap::new(), writer, store, inbox_locks: BTreeMap::new() }
    }

    /// The names of the tables, in order, with this transaction's writes.
    pub fn tables(&self) -> Result<Vec<String>> {
        self.writer.table_names()
    }

    /// Creates an empty table. Where it exists with the same columns and options, nothing changes.
    pub fn create_table(&mut self, table: &str, spec: TableSpec) -> Result<()> {
        let edits = self.lock(table)?.create(&spec).map_err(in_table(table))?;
        self.record(table, edits, note("create", []));
        Ok(())
    }

    /// Loads facts into a history table.
    pub fn load(
        &mut self,
        table: &str,
        load: Load,
        input: impl Into<Input>,
    ) -> Result<LoadSummary> {
        self.run_load(table, &load, input.into(), None)
    }

    /// Loads the caller's structs, whose fields are matched to columns by name.
    pub fn load_rows<T: Serialize>(
        &mut self,
        table: &str,
        load: Load,
        rows: &[T],
    ) -> Result<LoadSummary> {
        self.load(table, load, Input::rows(rows)?)
    }

    /// As [`load`](Self::load), and passes each insert, update and delete to `changes`, in the
    /// columns of [`HistoryTable::diff`](crate::HistoryTable::diff). It is called at least once.
    /// For a dry run, drop the transaction afterwards.
    pub fn load_with_changes(
        &mut self,
        table: &str,
        load: Load,
        input: impl Into<Input>,
        mut changes: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<LoadSummary> {
        self.run_load(table, &load, input.into(), Some(&mut changes))
    }

    fn run_load(
        &mut self,
        table: &str,
        load: &Load,
        input: Input,
        changes: ChangeSink,
    ) -> Result<LoadSummary> {
        let stored = self.lock(table)?;
        let (mut load, mut input) = (load.clone(), input);
        load.open_log(&stored, &mut input).map_err(in_table(table))?;
        if !stored.exists()
            && load.spec_for(&stored, &input).key.is_none()
            && let Some(nearest) = nearest(table, self.tables()?.iter().map(String::as_str))
        {
            return Err(Error::refused(message!(
                "there is no table `{table}`; did you mean `{nearest}`? (",
                KEY,
                " would create it)"
            ))
            .because(Reason::NotFound)
            .in_table(table));
        }
        let summary =
            self.write(table, input, load.write.load_id.as_deref(), |stored, input| {
                let (history, summary) = load.run(stored, input, changes)?;
                let note = with_rejected(note("load", summary.counts()), summary.rejected);
                Ok((history.map(|history| history.edits()), note, summary))
            })?;
        Ok(summary.unwrap_or(LoadSummary { already_loaded: true, ..Default::default() }))
    }

    /// Gives a history table the zone that the entries of its inbox need.
    pub(super) fn give_zone(&mut self, table: &str, zone: Zone) -> Result<()> {
        self.change(table, |stored| {
            Ok((History::open(stored)?.with_zone(zone)?.edits(), note("alter", []), ()))
        })
    }

    /// Loads an inbox's entries, and records that those up to `last` are applied.
    pub(crate) fn load_inbox(
        &mut self,
        table: &str,
        load: Load,
        input: Input,
        last: u64,
    ) -> Result<LoadSummary> {
        let stored = self.existing(table)?;
        let (history, summary) = load.run(stored.clone(), &input, None).map_err(in_table(table))?;
        let mut edits = history.map_or_else(Vec::new, |history| history.edits());
        edits.extend(mark_applied(&stored.entries, last));
        self.writer.note_load(table);
        self.record(
            table,
            edits,
            Note { sources: input.source_names(), ..note("load", summary.counts()) },
        );
        Ok(summary)
    }

    /// Withdraws every fact and snapshot in `period`, as if they had never been loaded.
    /// It is refused if there are none.
    pub fn unload(&mut self, table: &str, period: impl Into<Period>) -> Result<UnloadSummary> {
        self.run_unload(table, period.into(), None)
    }

    /// As [`unload`](Self::unload), and refused only if more than this percentage of the current
    /// keys would stop being current. It overrides the table's cap, and the default, which is half
    /// of 20 keys or more.
    pub fn unload_with_max_deletes(
        &mut self,
        table: &str,
        period: impl Into<Period>,
        percent: f64,
    ) -> Result<UnloadSummary> {
        self.run_unload(table, period.into(), Some(percent))
    }

    fn run_unload(
        &mut self,
        table: &str,
        period: Period,
        cap: Option<f64>,
    ) -> Result<UnloadSummary> {
        self.change(table, |stored| {
            let mut history = History::open(stored)?;
            let summary = history.unload(period, cap)?;
            Ok((history.edits(), note("unload", summary.counts()), summary))
        })
    }

    /// Adopts an existing zipper table as a new history table.
    pub fn import(
        &mut self,
        table: &str,
        import: Import,
        input: impl Into<Input>,
    ) -> Result<ImportSummary> {
        let summary = self.write(table, input.into(), None, |stored, input| {
            let (history, summary) = import.run(stored, input)?;
            Ok((Some(history.edits()), note("import", summary.counts()), summary))
        })?;
        Ok(summary.unwrap_or_default())
    }

    /// Replaces partitions of a partitioned table, which is created if it is missing.
    pub fn overwrite(
        &mut self,
        table: &str,
        overwrite: Overwrite,
        input: impl Into<Input>,
    ) -> Result<OverwriteSummary> {
        let summary = self.write(
            table,
            input.into(),
            overwrite.write.load_id.as_deref(),
            |stored, input| {
                let (table, summary) = overwrite.run(stored, input)?;
                let note = with_rejected(note("overwrite", summary.counts()), summary.rejected);
                Ok((table.map(|table| table.edits(Edit::Put)).transpose()?, note, summary))
            },
        )?;
        Ok(summary.unwrap_or(OverwriteSummary { already_loaded: true, ..Default::default() }))
    }

    /// Adds rows to a partitioned table, which is created if it is missing.
    pub fn append(
        &mut self,
        table: &str,
        append: Append,
        input: impl Into<Input>,
    ) -> Result<AppendSummary> {
        let summary =
            self.write(table, input.into(), append.write.load_id.as_deref(), |stored, input| {
                let (table, summary) = append.run(stored, input)?;
                let note = with_rejected(note("append", summary.counts()), summary.rejected);
                Ok((table.map(|table| table.edits(Edit::Put)).transpose()?, note, summary))
            })?;
        Ok(summary.unwrap_or(AppendSummary { already_loaded: true, ..Default::default() }))
    }

    /// Adds a row for each gap of a series table that has a donor. The table is locked before its
    /// gaps are sought, so no append can bring a real row for one of them meanwhile.
    pub fn fill(&mut self, table: &str, fill: Fill) -> Result<FillSummary> {
        self.change(table, |stored| {
            let mut partitioned = Partitioned::open(stored)?;
            let summary = fill.run(&mut partitioned)?;
            Ok((partitioned.edits(Edit::Put)?, note("fill", summary.counts()), summary))
        })
    }

    /// Empties the partitions that match, which go on existing. With an empty spec it empties a
    /// table of either kind.
    pub fn truncate(&mut self, table: &str, partitions: PartitionSpec) -> Result<RemovalSummary> {
        self.change(table, |stored| {
            let (edits, summary) = stored.truncate(&partitions)?;
            Ok((edits, note("truncate", summary.counts()), summary))
        })
    }

    /// Removes the partitions that match. The spec must give a value or a filter.
    pub fn drop_partitions(
        &mut self,
        table: &str,
        partitions: PartitionSpec,
    ) -> Result<RemovalSummary> {
        if partitions.is_empty() {
            return Err(Error::usage("name the partitions to drop, or drop the table"));
        }
        self.change(table, |stored| {
            let mut partitioned = Partitioned::open(stored)?;
            let summary = partitioned.drop_partitions(&partitions)?;
            Ok((partitioned.edits(Edit::Put)?, note("drop", summary.counts()), summary))
        })
    }

    /// Removes a table of either kind. Earlier commits keep it until vacuum forgets them. What
    /// waits in its inbox returns if it is restored, and never reaches a new table of its name.
    pub fn drop_table(&mut self, table: &str) -> Result<()> {
        let entries = self.existing(table)?.entries;
        let lineage = entries.raise(LINEAGE, entries.counter(LINEAGE) + 1);
        self.record(
            table,
            [Edit::DropTable].into_iter().chain(lineage).collect(),
            note("drop", []),
        );
        Ok(())
    }

    /// Changes a table's columns or options.
    pub fn alter(&mut self, table: &str, alter: Alter) -> Result<()> {
        self.change(table, |stored| Ok((stored.alter(&alter)?, note("alter", []), ())))
    }

    /// Merges a table's segments, which changes no answer. Writes do this by themselves as
    /// segments pile up, so it is needed only to make a table as small and fast as it can be.
    pub fn compact(&mut self, table: &str) -> Result<()> {
        let edits = self.existing(table)?.compact().map_err(in_table(table))?;
        self.apply(table, Change { edits, note: note("compact", []), upkeep: true });
        Ok(())
    }

    /// Stores the writes durably. Returns the commit's number, or `None` if nothing changed or
    /// the writes went to a stage.
    pub fn commit(mut self) -> Result<Option<u64>> {
        self.write_all_waiting()?;
        self.writer.commit()
    }

    /// Runs a write that has no input, on a table that exists.
    fn change<Summary>(
        &mut self,
        table: &str,
        run: impl FnOnce(StoredTable) -> Result<(Vec<Edit>, Note, Summary)>,
    ) -> Result<Summary> {
        let (edits, note, summary) = run(self.existing(table)?).map_err(in_table(table))?;
        self.record(table, edits, note);
        Ok(summary)
    }

    /// Runs a write that has an input, unless the table has seen `load_id`. `run` returns no edits
    /// where the input had nothing to say, and the id is then not remembered.
    fn write<Summary>(
        &mut self,
        table: &str,
        mut input: Input,
        load_id: Option<&str>,
        run: impl FnOnce(StoredTable, &Input) -> Result<(Option<Vec<Edit>>, Note, Summary)>,
    ) -> Result<Option<Summary>> {
        let stored = self.lock(table)?;
        if load_id.map_or(Ok(false), |id| stored.has_seen(id)).map_err(in_table(table))? {
            self.writer.note_load(table);
            return Ok(None);
        }
        if input.from_view.is_some() {
            self.write_all_waiting()?;
        }
        if input.field_types.is_some() {
            input.optional = self.store.newer_columns(&stored).map_err(in_table(table))?;
        }
        input.spell = Some(self.store.context.spell);
        input
            .open_own_rows(|| View::of_writer(&self.writer, &self.store.context), table)
            .map_err(in_table(table))?;
        let (edits, note, summary) = run(stored.clone(), &input).map_err(in_table(table))?;
        if let Some(mut edits) = edits {
            edits.extend(load_id.map_or(Ok(Vec::new()), |id| stored.remember(id))?);
            self.record(table, edits, Note { sources: input.source_names(), ..note });
        }
        self.writer.note_load(table);
        Ok(Some(summary))
    }

    /// Locks a table, which need not exist, and writes the puts and deletes that wait for it.
    pub(crate) fn lock(&mut self, name: &str) -> Result<StoredTable> {
        check_table_name(name).and_then(|()| self.writer.lock(name)).map_err(in_table(name))?;
        self.write_waiting(name)?;
        let entries = self.writer.entries(name);
        Ok(StoredTable::new(name, entries, self.writer.files(name), self.store.context.clone()))
    }

    pub(crate) fn existing(&mut self, name: &str) -> Result<StoredTable> {
        let stored = self.lock(name)?;
        match stored.exists() {
            true => Ok(stored),
            false => Err(no_such_table(name, &self.writer.table_names()?).in_table(name)),
        }
    }

    pub(crate) fn record(&mut self, table: &str, edits: Vec<Edit>, note: Note) {
        self.apply(table, Change { edits, note, upkeep: false });
    }

    fn apply(&mut self, table: &str, change: Change) {
        if !change.edits.is_empty() {
            self.writer.apply(table, change);
        }
    }
}

pub(super) fn note(operation: &str, counts: impl IntoIterator<Item = (&'static str, u64)>) -> Note {
    let counts = counts.into_iter().map(|(name, count)| (name.into(), count)).collect();
    Note { operation: operation.into(), counts, sources: Vec::new() }
}

fn with_rejected(mut note: Note, rows: u64) -> Note {
    note.counts.extend((rows > 0).then(|| ("rejected".into(), rows)));
    note
}

impl std::fmt::Debug for Transaction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Transaction").field("store", &self.store).finish_non_exhaustive()
    }
}
