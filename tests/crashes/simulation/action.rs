//! One step's write, as a call to the store and as a proposal to the model.

use std::ops::RangeInclusive;
use std::time::Duration;

use zstore::{Result, Store, TimeType, Transaction, Value};

use super::chance::Chance;
use super::expected::{Expected, Stage, Table};
use crate::process::COPY;
use zstore_testkit::history::cells::ModelValue;
use zstore_testkit::history::generate::{self, lines};
use zstore_testkit::history::loads::Plan;
use zstore_testkit::history::script::{
    Alteration, Line, Loading, Operation, Replace, Shape, floor, period, time,
};

/// It takes every write but the inbox's, whose entries then never meet a changed column.
pub const MAIN: &str = "main";
pub const FED: &str = "fed";
pub const STAGE: &str = "night";
const KEYS: u32 = 6;

#[derive(Debug)]
pub enum Action {
    Write(Operation),
    Stage(Operation),
    Publish,
    Discard,
    Restore(u64),
    Erase(u32),
    Vacuum,
    Backup,
    Put(Line),
    Apply,
    DiscardInbox,
}

impl Action {
    pub fn draw(
        chance: &mut Chance,
        retained: RangeInclusive<u64>,
        has_stage: bool,
        has_inbox: bool,
    ) -> Self {
        let operation = match chance.draw(generate::steps(generate::small_loadings())).0 {
            // The table keeps its name, and its key keeps its type.
            Operation::Reimport { .. } | Operation::Alter(Alteration::Widen { .. }) => {
                Operation::Compact
            }
            operation => operation,
        };
        match chance.draw(0..if has_inbox { 30 } else { 20 }) {
            0..3 => Self::Stage(operation),
            3..5 if has_stage => Self::Publish,
            5 if has_stage => Self::Discard,
            6 => Self::Restore(chance.draw(retained)),
            7..9 => Self::Erase(chance.draw(0..KEYS)),
            9..11 => Self::Vacuum,
            11 => Self::Backup,
            20..26 => Self::Put(Line { is_before_image: false, ..chance.draw(lines(KEYS, 1))[0] }),
            26..29 => Self::Apply,
            29 => Self::DiscardInbox,
            _ => Self::Write(operation),
        }
    }

    pub fn is_of_inbox(&self) -> bool {
        matches!(self, Self::Put(_) | Self::Apply | Self::DiscardInbox)
    }

    pub fn run(&self, store: &Store, expected: &Expected) -> Result<()> {
        let newest = expected.commits.last();
        match self {
            Self::Write(operation) => write(store.begin(), newest.table.clone(), operation),
            Self::Stage(operation) => {
                let table = expected.staged().unwrap_or_else(|| newest.table.clone());
                write(store.begin_in_stage(STAGE)?, table, operation)
            }
            Self::Publish => store.publish_stage(STAGE).map(drop),
            Self::Discard => store.discard_stage(STAGE),
            Self::Restore(commit) => {
                let mut txn = store.begin();
                txn.restore_table(MAIN, *commit)?;
                txn.commit().map(drop)
            }
            Self::Erase(key) => {
                store.erase(MAIN, values(&newest.table.columns.key(*key))).map(drop)
            }
            Self::Vacuum => store.vacuum(Duration::ZERO).map(drop),
            Self::Backup => store.backup(COPY).map(drop),
            Self::Put(line) => {
                let (inbox, columns) = (store.inbox(FED)?, &newest.fed.columns);
                let (at, key) = (time(floor(TimeType::Date, line.time)), columns.key(line.key));
                if line.is_delete {
                    return inbox.delete(at, values(&key));
                }
                let names = columns.key.iter().chain(&columns.values).map(|column| &column.name);
                inbox.put_values(at, names.zip(values(&[key, columns.row(line)].concat())))
            }
            Self::Apply => store.inbox(FED)?.apply().map(drop),
            Self::DiscardInbox => store.discard_inbox(FED).map(drop),
        }
    }

    /// Tells the model what the write makes of the store. `None` means that it is refused.
    pub fn propose(&self, expected: &mut Expected, step: u64, now: i64) -> Option<()> {
        let (newest, table) = (expected.newest(), expected.commits.last().table.clone());
        match self {
            Self::Write(operation) => {
                let table = changed(table, operation)?;
                expected.commit(|commit| commit.table = table);
            }
            Self::Stage(operation) => {
                let table = Some(changed(expected.staged().unwrap_or(table), operation)?.into());
                let written =
                    |table, first| Stage::Written { time: now, table, first, last: newest };
                if let &Stage::Written { table: Some(_), first, .. } = expected.stage.last() {
                    expected.stage.propose(written(table, first));
                } else {
                    expected.stage.propose(written(None, newest));
                    expected.stage.propose(written(table, newest));
                }
            }
            Self::Publish | Self::Discard => {
                let mut from = 0;
                if let (Self::Publish, &Stage::Written { table: Some(_), time, .. }) =
                    (self, expected.stage.last())
                {
                    let table = expected.staged()?;
                    expected
                        .commit(|commit| (commit.table, commit.publishes) = (table, Some(time)));
                    from = newest + 1;
                }
                expected.stage.propose(Stage::Absent(from));
            }
            Self::Restore(commit) => {
                let table = expected.table_at(*commit);
                expected.commit(|commit| commit.table = table);
            }
            Self::Erase(key) => expected.commit(|commit| {
                let key = table.columns.key(*key);
                commit.table.model.erase(&key);
                commit.erases = Some(key);
            }),
            Self::Vacuum => {}
            Self::Backup => expected.copy.propose(Some((newest, table))),
            Self::Put(line) => {
                let entries = [&expected.inbox.last()[..], &[(step, *line)]].concat();
                expected.inbox.propose(entries);
            }
            Self::Apply if expected.waiting().is_empty() => {}
            Self::Apply => {
                let loading = Loading {
                    shape: Shape::ChangeLog(TimeType::Date),
                    time: 0,
                    lines: expected.waiting().iter().map(|(_, line)| *line).collect(),
                    has_sequence: false,
                    has_deletes: true,
                    on_duplicate: None,
                    replace: Replace::Nothing,
                    added_column: None,
                };
                let fed = changed(expected.commits.last().fed.clone(), &Operation::Load(loading))?;
                expected.commit(|commit| (commit.fed, commit.applied) = (fed, step));
            }
            Self::DiscardInbox => expected.inbox.propose(Vec::new()),
        }
        Some(())
    }

    /// Notes what a write that has returned has promised to be durable.
    pub fn acknowledge(&self, expected: &mut Expected) {
        if matches!(self, Self::Stage(_) | Self::Publish | Self::Discard) {
            expected.stage.acknowledge();
        }
        match self {
            Self::Vacuum => {}
            Self::Backup => expected.copy.acknowledge(),
            Self::Put(_) | Self::DiscardInbox => expected.inbox.acknowledge(),
            Self::Apply if expected.inbox.last().is_empty() => {}
            _ => expected.commits.acknowledge(),
        }
    }
}

pub fn values(cells: &[ModelValue]) -> Vec<Value> {
    cells.iter().map(ModelValue::value).collect()
}

fn add_column(table: &mut Table, loading: &Loading) {
    let plan = Plan { loading, columns: &table.columns, time_type: table.time_type };
    if let Some(column_type) = plan.added_column(&table.model) {
        table.columns.add(column_type, &mut table.model);
    }
}

pub fn write(mut txn: Transaction, mut table: Table, operation: &Operation) -> Result<()> {
    let time_type = table.time_type;
    match *operation {
        Operation::Load(ref loading) => {
            add_column(&mut table, loading);
            let (load, input) = Plan { loading, columns: &table.columns, time_type }.call();
            txn.load(MAIN, load, input)?;
        }
        Operation::Unload(from, days) => _ = txn.unload(MAIN, period(time_type, from, days).0)?,
        Operation::Alter(alteration) => {
            if let Some(alter) = table.columns.alter(alteration, &mut table.model) {
                txn.alter(MAIN, alter)?;
            } else {
                txn.compact(MAIN)?;
            }
        }
        _ => txn.compact(MAIN)?,
    }
    txn.commit().map(drop)
}

pub fn changed(mut table: Table, operation: &Operation) -> Option<Table> {
    let time_type = table.time_type;
    match *operation {
        Operation::Load(ref loading) => {
            add_column(&mut table, loading);
            Plan { loading, columns: &table.columns, time_type }.apply(&mut table.model)?;
        }
        Operation::Unload(from, days) => {
            let times = period(time_type, from, days).1;
            table.model.has_facts(&times).then(|| table.model.unload(times))?;
        }
        Operation::Alter(alteration) => _ = table.columns.alter(alteration, &mut table.model),
        _ => {}
    }
    Some(table)
}
