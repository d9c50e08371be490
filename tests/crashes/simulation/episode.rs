//! The life of one store: each step is a write, perhaps a mishap, and a look at what is left.

use proptest::prelude::any;
use zstore::{ColumnType, ErrorKind, Store, TimeType, View};
use zstore_storage::fs::{Fault, MemoryDisk};

use super::action::{Action, FED, MAIN, STAGE};
use super::chance::Chance;
use super::expected::{Expected, Stage, Table, waiting};
use super::mishap::{Mishap, Plan, Writer};
use crate::process::{COPY, STORE, options};
use crate::state::{check_no_litter, open, verify};
use zstore_testkit::history::answers::{assert_same, records, versions_in};
use zstore_testkit::history::cells::ModelValue;
use zstore_testkit::history::generate::{memory, setups};
use zstore_testkit::history::script::{Line, Setup, floor};

#[derive(Debug, Default)]
pub struct Tally {
    seeds: u64,
    steps: u64,
    faults: u64,
    kills: u64,
    power_losses: u64,
    /// Commits that had been seen, but not acknowledged, and that a power loss undid.
    commits_undone: u64,
    reads_of_open_views: u64,
}

impl Tally {
    pub fn has_met_everything(&self) -> bool {
        ![self.faults, self.kills, self.power_losses, self.reads_of_open_views].contains(&0)
    }
}

pub struct Episode<'run> {
    chance: Chance,
    disk: MemoryDisk,
    writer: Writer,
    /// Each with what it must show for as long as it is open.
    readers: Vec<(View, Table)>,
    expected: Expected,
    /// The oldest commit that can be read, and the highest that vacuum has had leave to make that.
    oldest: u64,
    highest_floor: u64,
    has_inbox: bool,
    /// A backup goes on when it cannot write to the store, and a repeat may then be refused.
    may_refuse_repeat: bool,
    trace: &'run mut Vec<String>,
    tally: &'run mut Tally,
}

impl<'run> Episode<'run> {
    pub fn play(seed: u64, trace: &'run mut Vec<String>, tally: &'run mut Tally) {
        let (mut chance, disk) = (Chance::new(seed), MemoryDisk::default());
        let setup = chance.draw(setups());
        let fed_setup = Setup {
            time_type: TimeType::Date,
            key: vec![ColumnType::String],
            values: vec![(ColumnType::Int, false)],
            first_start: None,
            ..setup.clone()
        };
        let (table, fed) = (Table::new(&setup), Table::new(&fed_setup));
        let writer = Writer::start(&disk, setup.memory_bytes);
        let (created, _) = writer.run(Plan::default(), |store| {
            let mut txn = store.begin();
            txn.create_table(FED, fed.columns.spec(&fed_setup, &fed.model))?;
            txn.create_table(MAIN, table.columns.spec(&setup, &table.model))?;
            txn.commit().map(drop)
        });
        created.unwrap();
        // A few live long enough for a checkpoint.
        let steps = if chance.one_in(10) { 120 } else { 30 };
        let mut episode = Self {
            chance,
            disk,
            writer,
            readers: Vec::new(),
            expected: Expected::new(table, fed),
            oldest: 1,
            highest_floor: 1,
            has_inbox: seed % 2 == 1,
            may_refuse_repeat: false,
            trace,
            tally,
        };
        (1..=steps).for_each(|step| episode.step(step));
        episode.end();
    }

    fn step(&mut self, step: u64) {
        // The clock jumps both ways, and never shows the same time twice.
        let now = self.chance.draw(0..50i64) * 1_000_000 + step as i64;
        self.disk.set_clock(now);
        let (newest, before) = (self.expected.newest(), self.expected.outcome());
        let has_stage = self.expected.staged().is_some();
        let action =
            Action::draw(&mut self.chance, self.oldest..=newest, has_stage, self.has_inbox);
        let plan = Plan::draw(&mut self.chance);
        self.trace.push(format!("{step}: at commit {newest}, {action:?}\n  {plan:?}"));

        let (result, course) = self.writer.run(plan, |store| action.run(store, &self.expected));
        let (error, struck) = (result.as_ref().err().map(zstore::Error::kind), course.struck);
        self.trace.push(format!("  {struck:?}, {error:?}, operations {:x}", course.operations()));
        let may_conflict = self.may_conflict(&action, error.is_none());
        let is_accepted = action.propose(&mut self.expected, step, now).is_some();
        let wanted = self.expected.outcome();
        let is_read = !self.readers.is_empty() || course.reader.is_some();
        let is_harmed = struck.is_some_and(|mishap| mishap != Mishap::Fault(Fault::Short));
        let is_allowed = match (error, &action) {
            (None, _) => is_accepted,
            (Some(ErrorKind::Io), _) => is_harmed,
            (Some(ErrorKind::Refused), Action::Backup) => self.may_refuse_repeat,
            (Some(ErrorKind::Refused), _) => !is_accepted,
            (Some(ErrorKind::Conflict), _) => may_conflict,
            (Some(ErrorKind::Busy), Action::Erase(_)) => is_read,
            _ => false,
        };
        assert!(is_allowed, "the write ends with {result:?}");
        match action {
            Action::Backup => self.may_refuse_repeat |= is_harmed,
            Action::Vacuum => {
                let pinned = self.readers.iter().map(|(view, _)| view.commit());
                self.highest_floor = self.highest_floor.max(pinned.fold(newest, u64::min));
            }
            _ => {}
        }

        if let Some(frozen) = course.frozen {
            self.disk = frozen;
        }
        self.look(Some(&action));
        match error {
            None if struck != Some(Mishap::PowerLoss) => {
                assert_eq!(self.expected.outcome(), wanted, "the write returned, and is not there");
                action.acknowledge(&mut self.expected);
            }
            Some(ErrorKind::Refused | ErrorKind::Conflict) => {
                assert_eq!(
                    self.expected.outcome(),
                    before,
                    "a refused write has changed the store"
                );
            }
            _ => {}
        }
        if let Some(view) = course.reader.filter(|_| struck != Some(Mishap::PowerLoss)) {
            // It has not heard of an erasure that the same write went on to commit.
            let table = self.expected.table_as_committed(view.commit());
            self.readers.push((view, table));
        }
        self.go_on_after(struck);
    }

    /// Whether publishing may meet a conflict. If it `has_published`, it must have undone nothing.
    fn may_conflict(&self, action: &Action, has_published: bool) -> bool {
        let (Action::Publish, &Stage::Written { table: Some(_), first, .. }) =
            (action, self.expected.stage.last())
        else {
            return false;
        };
        let newest = self.expected.newest();
        let [then, now] = [first, newest].map(|at| self.expected.table_at(at).model.versions());
        assert!(!has_published || then == now, "publishing has undone a commit");
        first < newest
    }

    fn go_on_after(&mut self, struck: Option<Mishap>) {
        self.tally.steps += 1;
        self.tally.kills += u64::from(struck == Some(Mishap::Kill));
        self.tally.faults += u64::from(matches!(struck, Some(Mishap::Fault(_))));
        let loses_power = struck == Some(Mishap::PowerLoss)
            || self.chance.one_in(if struck.is_some() { 3 } else { 12 });
        if loses_power {
            let seed = if self.chance.one_in(3) { 0 } else { self.chance.draw(any::<u64>()) };
            self.trace.push(format!("  power loss {seed}"));
            self.readers.clear();
            self.disk = self.disk.after_power_loss(seed);
            let seen = self.expected.newest();
            self.look(None);
            self.tally.power_losses += 1;
            self.tally.commits_undone += seen - self.expected.newest();
        }
        if loses_power || struck == Some(Mishap::Kill) || self.chance.one_in(10) {
            self.writer = Writer::start(&self.disk, self.chance.draw(memory()));
        }
        if !self.readers.is_empty() && self.chance.one_in(3) {
            let (view, table) = self.readers.remove(self.chance.draw(0..self.readers.len()));
            assert_shows(&view, MAIN, &table);
            self.tally.reads_of_open_views += 1;
        }
        if self.chance.one_in(6) {
            let reader = self.any_view(&options(&self.disk).open(STORE).unwrap());
            self.trace.push(format!("  a reader opens commit {}", reader.0.commit()));
            self.readers.push(reader);
        }
    }

    /// A retained commit or the stage, with what it must show.
    fn any_view(&mut self, store: &Store) -> (View, Table) {
        if let Some(table) = self.expected.staged().filter(|_| self.chance.one_in(3)) {
            return (store.view_stage(STAGE).unwrap(), table);
        }
        let commit = self.chance.draw(self.oldest..=self.expected.newest());
        (store.view_at(commit).unwrap(), self.expected.table_at(commit))
    }

    /// Finds out what an action has left, or else a power loss, and checks that it may have.
    fn look(&mut self, action: Option<&Action>) {
        let (disk, has_lost_power) = (self.disk.fork(), action.is_none());
        let (store, expected) = (options(&disk).open(STORE).unwrap(), &mut self.expected);
        let view = store.view().unwrap();
        let newest = view.commit();
        expected.commits.resolve(has_lost_power, |number, _| number as u64 == newest);
        assert_shows(&view, MAIN, &expected.commits.last().table);
        self.oldest = store.log().unwrap().last().unwrap().unwrap().number;
        assert!(
            self.oldest <= self.highest_floor,
            "vacuum has passed commit {}",
            self.highest_floor
        );

        let found = store.stages().unwrap().pop();
        let found = found.map(|stage| (stage.time.as_microsecond(), !stage.changes.is_empty()));
        assert!(!found.is_some_and(|(time, _)| expected.is_published(time)), "the stage is back");
        expected.stage.resolve(has_lost_power, |_, stage| match stage {
            Stage::Absent(from) => found.is_none() && *from <= newest,
            Stage::Written { time, table, .. } => found == Some((*time, table.is_some())),
        });

        if self.has_inbox && action.is_none_or(Action::is_of_inbox) {
            let (fed, applied) = (&expected.commits.last().fed, expected.commits.last().applied);
            assert_shows(&view, FED, fed);
            let (found, columns) =
                (records(store.inbox(FED).unwrap().pending().unwrap()), &fed.columns);
            let found = Vec::from_iter(found.iter().map(|entry| {
                let is_put = entry.0["operation"] == ModelValue::String("put".into());
                let row = is_put.then(|| entry.cells("", &columns.values));
                (entry.0["time"].number(), entry.cells("", &columns.key), row)
            }));
            let shown = |(_, line): (u64, Line)| {
                let row = (!line.is_delete).then(|| columns.row(&line));
                (Some(floor(TimeType::Date, line.time)), columns.key(line.key), row)
            };
            expected.inbox.resolve(has_lost_power, |_, entries| {
                waiting(entries, applied).into_iter().map(shown).eq(found.iter().cloned())
            });
        }

        if matches!(action, None | Some(Action::Backup)) {
            let view = open(&disk, COPY).unwrap().map(|copy| copy.view().unwrap());
            expected.copy.resolve(has_lost_power, |_, copy| {
                copy.as_ref().map(|(commit, _)| *commit) == view.as_ref().map(View::commit)
            });
            if let Some((view, (_, table))) = view.zip(expected.copy.last().as_ref()) {
                assert_shows(&view, MAIN, table);
            }
        }
        let (view, table) = self.any_view(&store);
        assert_shows(&view, MAIN, &table);
    }

    fn end(mut self) {
        for (view, table) in self.readers.drain(..) {
            assert_shows(&view, MAIN, &table);
        }
        let store = options(&self.disk).open(STORE).unwrap();
        for commit in self.oldest..=self.expected.newest() {
            assert_shows(&store.view_at(commit).unwrap(), MAIN, &self.expected.table_at(commit));
        }
        verify(&self.disk).and_then(|()| check_no_litter(&self.disk, STORE)).unwrap();
        self.trace.push(format!("the disk ends as {:x}", self.disk.fingerprint("locks")));
        self.tally.seeds += 1;
    }
}

#[track_caller]
pub fn assert_shows(view: &View, name: &str, table: &Table) {
    let found = versions_in(view.history(name).unwrap().versions(), &table.columns);
    assert_same(&found, &table.model.versions());
}
