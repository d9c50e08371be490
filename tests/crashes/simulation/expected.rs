//! What the store must hold, given the writes that were tried and those that were acknowledged.

use zstore::TimeType;

use zstore_testkit::history::columns::Columns;
use zstore_testkit::history::model::{Key, Model, Version};
use zstore_testkit::history::script::{Line, Setup};

/// The values that something has had or was about to have, oldest first.
pub struct Past<T> {
    values: Vec<T>,
    /// It has been seen with this one, so only a power loss can take it further back.
    visible: usize,
    /// Nothing can take it further back than this one.
    durable: usize,
}

impl<T> Past<T> {
    fn new(values: Vec<T>) -> Self {
        Self { visible: values.len() - 1, durable: values.len() - 1, values }
    }

    pub fn last(&self) -> &T {
        &self.values[self.values.len() - 1]
    }

    /// Adds what a write is about to make of it.
    pub fn propose(&mut self, value: T) {
        self.values.push(value);
    }

    pub fn acknowledge(&mut self) {
        self.durable = self.visible;
    }

    /// Goes on from the latest value that `is_found`, and fails if no value that is allowed is.
    #[track_caller]
    pub fn resolve(&mut self, has_lost_power: bool, is_found: impl Fn(usize, &T) -> bool) {
        let allowed = if has_lost_power { self.durable } else { self.visible }..self.values.len();
        let found = allowed.clone().rfind(|&at| is_found(at, &self.values[at]));
        self.visible = found.unwrap_or_else(|| panic!("found none of the values {allowed:?}"));
        self.values.truncate(self.visible + 1);
        if has_lost_power {
            self.acknowledge();
        }
    }
}

#[derive(Clone)]
pub struct Table {
    pub columns: Columns,
    pub model: Model,
    pub time_type: TimeType,
}

impl Table {
    pub fn new(setup: &Setup) -> Self {
        let is_untracked = setup.values.iter().map(|value| value.1).collect();
        let model = Model::new(is_untracked, setup.first_start);
        Self { columns: Columns::new(setup), model, time_type: setup.time_type }
    }
}

#[derive(Clone)]
pub struct Commit {
    pub table: Table,
    /// The table that the inbox feeds, and the last step whose entry it has.
    pub fed: Table,
    pub applied: u64,
    pub erases: Option<Key>,
    /// The time of the stage that it publishes.
    pub publishes: Option<i64>,
}

#[derive(Clone)]
pub enum Stage {
    /// From this commit on.
    Absent(u64),
    Written {
        /// No two writes have the same.
        time: i64,
        /// `None` while no write has changed anything.
        table: Option<Box<Table>>,
        /// The newest commit when it first wrote the table, and when it last did.
        first: u64,
        last: u64,
    },
}

pub struct Expected {
    /// By their numbers.
    pub commits: Past<Commit>,
    pub stage: Past<Stage>,
    /// Each entry with the step that put it.
    pub inbox: Past<Vec<(u64, Line)>>,
    /// The backup's newest commit, and the table in it.
    pub copy: Past<Option<(u64, Table)>>,
}

/// What a reader can tell of all that.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    tables: [Vec<Version>; 2],
    staged: Option<Vec<Version>>,
    waiting: Vec<u64>,
    copied: Option<u64>,
}

impl Expected {
    /// Commit 1 has created both tables.
    pub fn new(table: Table, fed: Table) -> Self {
        let first = Commit { table, fed, applied: 0, erases: None, publishes: None };
        Self {
            commits: Past::new(vec![first; 2]),
            stage: Past::new(vec![Stage::Absent(0)]),
            inbox: Past::new(vec![Vec::new()]),
            copy: Past::new(vec![None]),
        }
    }

    pub fn newest(&self) -> u64 {
        self.commits.values.len() as u64 - 1
    }

    pub fn commit(&mut self, change: impl FnOnce(&mut Commit)) {
        let mut commit = Commit { erases: None, publishes: None, ..self.commits.last().clone() };
        change(&mut commit);
        self.commits.propose(commit);
    }

    pub fn table_as_committed(&self, commit: u64) -> Table {
        self.commits.values[commit as usize].table.clone()
    }

    /// What a new view of a commit shows.
    pub fn table_at(&self, commit: u64) -> Table {
        self.erased_since(commit, self.table_as_committed(commit))
    }

    /// What a view of the stage shows, if there is one.
    pub fn staged(&self) -> Option<Table> {
        match self.stage.last() {
            Stage::Absent(_) => None,
            Stage::Written { table: None, .. } => Some(self.table_at(self.newest())),
            Stage::Written { table: Some(table), last, .. } => {
                Some(self.erased_since(*last, Table::clone(table)))
            }
        }
    }

    pub fn is_published(&self, time: i64) -> bool {
        self.commits.values.iter().any(|commit| commit.publishes == Some(time))
    }

    pub fn waiting(&self) -> Vec<(u64, Line)> {
        waiting(self.inbox.last(), self.commits.last().applied)
    }

    pub fn outcome(&self) -> Outcome {
        let Commit { table, fed, .. } = self.commits.last();
        Outcome {
            tables: [table, fed].map(|table| table.model.versions()),
            staged: self.staged().map(|table| table.model.versions()),
            waiting: self.waiting().iter().map(|(step, _)| *step).collect(),
            copied: self.copy.last().as_ref().map(|(commit, _)| *commit),
        }
    }

    fn erased_since(&self, commit: u64, mut table: Table) -> Table {
        let later = &self.commits.values[commit as usize + 1..];
        later.iter().flat_map(|commit| &commit.erases).for_each(|key| table.model.erase(key));
        table
    }
}

pub fn waiting(entries: &[(u64, Line)], applied: u64) -> Vec<(u64, Line)> {
    entries.iter().filter(|(step, _)| *step > applied).copied().collect()
}
