//! Commit time: whatever is staged, restored, vacuumed or erased, the past reads as it did.

use std::collections::BTreeMap;
use std::time::Duration;

use proptest::prelude::*;
use zstore::arrow_array::RecordBatch;
use zstore::{ErrorKind, View};

use zstore_testkit::history::answers::{assert_same, records, versions_in};
use zstore_testkit::history::cells::array;
use zstore_testkit::history::columns::{Columns, SURROGATE};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, scripts};
use zstore_testkit::history::model::{Key, Model};
use zstore_testkit::history::script::{Alteration, FEW_KEYS, Operation, Script};

const STAGE: &str = "night";

/// What goes with one operation of a script.
#[derive(Clone, Copy, Debug)]
enum Event {
    Nothing,
    /// The operation goes to the stage.
    Stage,
    Publish,
    /// To one of the retained commits.
    Restore(usize),
    Vacuum,
    Erase(u32),
    /// The keys whose bits are set, from an input.
    EraseMany(u32),
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let event = prop_oneof![
        4 => Just(Event::Nothing),
        3 => Just(Event::Stage),
        2 => Just(Event::Publish),
        2 => any::<usize>().prop_map(Event::Restore),
        1 => Just(Event::Vacuum),
        2 => (0..FEW_KEYS).prop_map(Event::Erase),
        1 => (0..1u32 << FEW_KEYS).prop_map(Event::EraseMany),
    ];
    prop::collection::vec(event, 20)
}

type Table = (Columns, Model);

/// A run, and the model of each retained commit and of the stage.
struct Past {
    run: Run,
    commits: BTreeMap<u64, Table>,
    staged: Option<Table>,
}

impl Past {
    fn table(&self) -> Table {
        (self.run.columns.clone(), self.run.model.clone())
    }

    fn swap(&mut self, table: Table) -> Table {
        let old = self.table();
        (self.run.columns, self.run.model) = table;
        old
    }

    fn commit(&mut self) {
        self.run.commit();
        self.commits.insert(self.run.store.view().unwrap().commit(), self.table());
    }

    fn step(&mut self, operation: &Operation, event: Event) {
        match event {
            Event::Nothing => {}
            Event::Stage => return self.stage(operation),
            Event::Publish => self.publish(),
            Event::Restore(at) => {
                let (&commit, table) = self.commits.iter().nth(at % self.commits.len()).unwrap();
                self.swap(table.clone());
                self.run.write(|txn, table| txn.restore_table(table, commit)).unwrap();
            }
            Event::Vacuum => {
                self.run.store.vacuum(Duration::ZERO).unwrap();
                self.commits = self.commits.pop_last().into_iter().collect();
            }
            Event::Erase(number) => {
                let key = self.run.columns.key(number);
                let parts: Vec<_> = key.iter().map(|part| part.value()).collect();
                self.run.store.erase(&self.run.table, parts).unwrap();
                self.forget(&key);
            }
            Event::EraseMany(bits) => {
                let (columns, numbers) = (&self.run.columns, 0..FEW_KEYS);
                let keys = Vec::from_iter(
                    numbers.filter(|at| bits >> at & 1 == 1).map(|at| columns.key(at)),
                );
                let arrays = columns.key.iter().enumerate().map(|(at, column)| {
                    (
                        &column.name,
                        array(column.column_type, keys.iter().map(|key| key[at].clone())),
                    )
                });
                let input = RecordBatch::try_from_iter(arrays).unwrap();
                self.run.store.erase_keys(&self.run.table, input).unwrap();
                keys.iter().for_each(|key| self.forget(key));
            }
        }
        self.commit();
        self.run.apply(operation);
        self.commit();
    }

    fn forget(&mut self, key: &Key) {
        let others = self.commits.values_mut().chain(&mut self.staged).map(|table| &mut table.1);
        others.chain([&mut self.run.model]).for_each(|model| model.erase(key));
    }

    fn stage(&mut self, operation: &Operation) {
        let staged = self.staged.take().unwrap_or_else(|| self.table());
        let committed = self.swap(staged);
        self.run.begin_in_stage(STAGE);
        self.run.apply(operation);
        self.run.commit();
        let staged = self.swap(committed);
        let has_table = !self.run.store.stages().unwrap()[0].changes.is_empty();
        self.staged = has_table.then_some(staged);
    }

    fn publish(&mut self) {
        let Some(staged) = self.staged.take() else { return };
        match self.run.store.publish_stage(STAGE) {
            Ok(_) => drop(self.swap(staged)),
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Conflict, "{error}");
                self.run.store.discard_stage(STAGE).unwrap();
            }
        }
    }

    fn views(&self) -> impl Iterator<Item = (View, &Table)> {
        let store = &self.run.store;
        let commits = self.commits.iter().map(|(&at, table)| (store.view_at(at).unwrap(), table));
        commits.chain(self.staged.iter().map(|table| (store.view_stage(STAGE).unwrap(), table)))
    }
}

/// Calls `check` after each step. The table keeps its name, and its key keeps its type.
fn play(script: &Script, events: &[Event], mut check: impl FnMut(&mut Past)) -> Past {
    let mut past = Past { run: Run::new(&script.setup), commits: BTreeMap::new(), staged: None };
    past.commit();
    for ((operation, _), &event) in script.steps.iter().zip(events) {
        let is_left_out = matches!(
            operation,
            Operation::Reimport { .. } | Operation::Alter(Alteration::Widen { .. })
        );
        past.step(if is_left_out { &Operation::Compact } else { operation }, event);
        check(&mut past);
    }
    past
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn every_retained_commit_and_the_stage_read_as_they_did(script in scripts(), events in events()) {
        let past = play(&script, &events, |past| {
            for (view, (columns, model)) in past.views() {
                let found = versions_in(view.history(&past.run.table).unwrap().versions(), columns);
                assert_same(&found, &model.versions());
            }
        });
        let damage = past.run.store.verify().unwrap();
        assert!(damage.is_empty(), "{}", damage[0]);
    }

    #[test]
    fn no_surrogate_passes_to_another_key(mut script in scripts(), events in events()) {
        script.setup.has_surrogate = true;
        let mut owners = BTreeMap::new();
        play(&script, &events, |Past { run, .. }| {
            for record in records(run.history().versions()) {
                let key = record.version(&run.columns).key;
                assert_eq!(*owners.entry(record.0[SURROGATE].clone()).or_insert(key.clone()), key);
            }
        });
    }
}
