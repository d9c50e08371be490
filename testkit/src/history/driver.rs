//! Playing a script into a store and into the model, side by side.

use std::path::Path;

use tempfile::TempDir;
use zstore::arrow_array::RecordBatch;
use zstore::{
    ErrorKind, HistoryTable, Import, LoadSummary, Spelling, SplitSummary, SplitWrite, Store,
    TableSpec, Transaction,
};

use super::answers::{batches, versions_in};
use super::columns::Columns;
use super::loads::Plan;
use super::model::{Counts, Model, Version};
use super::script::{
    Loading, Operation, Script, Setup, Shape, Then, floor, period, time, time_of_day,
};
use crate::split::Split;

pub struct Run {
    pub setup: Setup,
    pub columns: Columns,
    pub model: Model,
    /// The name of the table, which each import changes.
    pub table: String,
    /// For each load, what the store reported and what the model counted.
    pub counts: Vec<(Counts, Counts)>,
    /// Whether loads and imports go in two steps, where they can.
    pub splits: bool,
    transaction: Option<Transaction>,
    pub store: Store,
    pub folder: TempDir,
}

fn open(folder: &Path, memory_bytes: usize) -> Store {
    Store::options().memory(memory_bytes).threads(2).open_or_create(folder).unwrap()
}

impl Run {
    /// A store with an empty table.
    pub fn new(setup: &Setup) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let is_untracked = setup.values.iter().map(|value| value.1).collect();
        let mut run = Self {
            setup: setup.clone(),
            columns: Columns::new(setup),
            model: Model::new(is_untracked, setup.first_start),
            table: "t".into(),
            counts: Vec::new(),
            splits: false,
            transaction: None,
            store: open(folder.path(), setup.memory_bytes),
            folder,
        };
        let spec = run.spec();
        run.write(|txn, table| txn.create_table(table, spec)).unwrap();
        run
    }

    /// Plays all of `script`.
    pub fn play(script: &Script) -> Self {
        Self::play_checking(script, |_| ())
    }

    /// Plays `script`, and calls `check` after each commit.
    pub fn play_checking(script: &Script, mut check: impl FnMut(&mut Self)) -> Self {
        let mut run = Self::new(&script.setup);
        for (at, (operation, then)) in script.steps.iter().enumerate() {
            run.apply(operation);
            if *then == Then::Continue && at + 1 < script.steps.len() {
                continue;
            }
            run.commit();
            if let Then::Reopen(memory_bytes) = then {
                run.store = open(run.folder.path(), *memory_bytes);
            }
            check(&mut run);
        }
        run
    }

    /// The store must refuse exactly what the model refuses, and then the transaction goes on.
    pub fn apply(&mut self, operation: &Operation) {
        match *operation {
            Operation::Load(ref loading) => self.load(loading),
            Operation::Unload(from, days) => {
                let (period, times) = period(self.setup.time_type, from, days);
                let result =
                    self.write(|txn, table| txn.unload_with_max_deletes(table, period, 100.0));
                agree(result, self.model.has_facts(&times).then_some(()));
                self.model.unload(times);
            }
            Operation::Alter(alteration) => {
                if let Some(alter) = self.columns.alter(alteration, &mut self.model) {
                    self.write(|txn, table| txn.alter(table, alter)).unwrap();
                }
            }
            Operation::Reimport { exported_at } => {
                let rows = batches(self.history().versions());
                let import =
                    Import::new(self.spec().spelling(Spelling::new().inclusive_end(false)));
                let import = exported_at.into_iter().map(time).fold(import, Import::exported_at);
                self.import(import, rows).unwrap();
                let time_type = self.setup.time_type;
                let taken = exported_at.and_then(|at| time_of_day(time_type, at));
                self.model.reimport(exported_at.map(|at| floor(time_type, at)), taken);
            }
            Operation::Compact => self.write(|txn, table| txn.compact(table)).unwrap(),
        }
    }

    pub fn load(&mut self, loading: &Loading) {
        let (mut columns, mut model) = (self.columns.clone(), self.model.clone());
        let time_type = self.setup.time_type;
        let added_column = Plan { loading, columns: &columns, time_type }.added_column(&model);
        added_column.map(|column_type| columns.add(column_type, &mut model));
        let plan = Plan { loading, columns: &columns, time_type };
        let (load, input) = plan.call();
        let is_dated = matches!(loading.shape, Shape::DatedIncrements | Shape::DatedSnapshots);
        let result = match self.splits && !is_dated {
            true => self.split(SplitWrite::Load(load), &plan.batch(&loading.lines)).map(|done| {
                let SplitSummary::Load(summary) = done else { panic!("a load gave {done:?}") };
                summary
            }),
            false => self.write(|txn, table| txn.load(table, load, input)),
        };
        if let Some((summary, expected)) = agree(result, plan.apply(&mut model)) {
            let LoadSummary { inserted, updated, deleted, unchanged, .. } = summary;
            self.counts.push((Counts { inserted, updated, deleted, unchanged }, expected));
            (self.columns, self.model) = (columns, model);
        }
    }

    /// Imports `rows` as a new table, which becomes the run's. The model is not told.
    pub fn import(
        &mut self,
        import: Import,
        rows: Vec<RecordBatch>,
    ) -> zstore::Result<zstore::ImportSummary> {
        self.table.push('+');
        let Some(first) = rows.first().filter(|_| self.splits) else {
            return self.write(|txn, table| txn.import(table, import, rows));
        };
        let rows = arrow_select::concat::concat_batches(first.schema_ref(), &rows).unwrap();
        self.split(SplitWrite::Import(import), &rows).map(|done| {
            let SplitSummary::Import(summary) = done else { panic!("an import gave {done:?}") };
            summary
        })
    }

    fn split(&mut self, write: SplitWrite, rows: &RecordBatch) -> zstore::Result<SplitSummary> {
        self.commit();
        let split = Split::prepare(&self.store, &self.table, write, rows, 0)?;
        self.write(|txn, _| split.add_to(txn))
    }

    pub fn spec(&self) -> TableSpec {
        self.columns.spec(&self.setup, &self.model)
    }

    /// Writes in the open transaction, or in a new one.
    pub fn write<T>(&mut self, write: impl FnOnce(&mut Transaction, &str) -> T) -> T {
        write(self.transaction.get_or_insert_with(|| self.store.begin()), &self.table)
    }

    /// Sends the writes up to the next `commit` to a stage.
    pub fn begin_in_stage(&mut self, stage: &str) {
        self.commit();
        self.transaction = Some(self.store.begin_in_stage(stage).unwrap());
    }

    pub fn commit(&mut self) {
        if let Some(transaction) = self.transaction.take() {
            transaction.commit().unwrap();
        }
    }

    /// Commits, and opens the table.
    pub fn history(&mut self) -> HistoryTable {
        self.commit();
        self.store.view().unwrap().history(&self.table).unwrap()
    }

    /// Commits, and reads every version from the store.
    pub fn versions(&mut self) -> Vec<Version> {
        versions_in(self.history().versions(), &self.columns)
    }
}

/// Both outcomes, or `None` where both are refusals.
#[track_caller]
fn agree<A, B>(store: zstore::Result<A>, model: Option<B>) -> Option<(A, B)> {
    match (store, model) {
        (Ok(store), Some(model)) => Some((store, model)),
        (Err(error), None) if error.kind() == ErrorKind::Refused => None,
        (Err(error), _) => panic!("the store failed where the model did not: {error}"),
        (Ok(_), None) => panic!("the store accepted what the model refuses"),
    }
}
