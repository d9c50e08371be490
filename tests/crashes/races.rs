//! One process runs between two operations of another, for every such place. The end must be
//! that of running them in turn, once those that were busy have tried again.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use zstore::{ErrorKind, Result};
use zstore_storage::fs::{MemoryDisk, Operation, Site};

use crate::process::{Process, Rest, Work, disk_after, fingerprint, record, skip};
use crate::state::{Answers, State, verify};
use crate::teeth::Proofs;
use crate::works::*;
use crate::{Checked, check_each, ensure, is_thorough, on_one_thread};

#[derive(Clone, Copy)]
struct Race {
    name: &'static str,
    before: &'static [Work],
    outer: Work,
    inner: &'static [Work],
    /// The last of the inner works only begins, and ends after the outer one.
    overlaps: bool,
}

const fn race(
    name: &'static str,
    before: &'static [Work],
    outer: Work,
    inner: &'static [Work],
) -> Race {
    Race { name, before, outer, inner, overlaps: false }
}

const fn overlap(
    name: &'static str,
    before: &'static [Work],
    outer: Work,
    inner: &'static [Work],
) -> Race {
    Race { overlaps: true, ..race(name, before, outer, inner) }
}

const ONE: &[Work] = &[FIRST_LOAD];
const STAGED: &[Work] = &[FIRST_LOAD, STAGE_LOAD];
const FORGETTABLE: &[Work] = &[FIRST_LOAD, LOAD, COMPACT];
const BACKED_UP: &[Work] = &[FIRST_LOAD, LOAD, BACKUP, COMPACT, VACUUM];

const RACES: &[Race] = &[
    race("two creators", &[], FIRST_LOAD, &[STAGE_APART]),
    race("two loads of one table", ONE, LOAD, &[LATE_LOAD]),
    race("loads of two tables", ONE, LOAD, &[LOAD_OTHER]),
    race("two stages", ONE, STAGE_LOAD, &[STAGE_APART]),
    race("discard and a stage", STAGED, DISCARD, &[STAGE_APART]),
    race("publish and a stage", STAGED, PUBLISH, &[STAGE_MORE]),
    race("publish and a load", STAGED, PUBLISH, &[LOAD]),
    race("a load and vacuum", ONE, LOAD, &[VACUUM]),
    race("vacuum and a stage", &[FIRST_LOAD, LOAD, STAGE_LOAD], VACUUM, &[STAGE_MORE]),
    race("vacuum and erase", FORGETTABLE, VACUUM, &[ERASE]),
    overlap("vacuum and a reader", FORGETTABLE, VACUUM, &[READ_FIRST]),
    race("a reader and vacuum", FORGETTABLE, READ_FIRST_TWICE, &[VACUUM]),
    race("a reader and erase", ONE, READ_FIRST, &[ERASE]),
    race("a stage's reader and vacuum", STAGED, READ_STAGE, &[STAGE_COMPACT, VACUUM]),
    race("verify and vacuum", &[FIRST_LOAD, LOAD, STAGE_LOAD], VERIFY, &[DISCARD, VACUUM]),
    race("backup and vacuum", &[FIRST_LOAD, LOAD, STAGE_LOAD], BACKUP, &[DISCARD, VACUUM]),
    race("a stage and backup", ONE, STAGE_LOAD, &[BACKUP]),
    race("a backup's reader and a repeat", BACKED_UP, READ_COPY, &[BACKUP]),
    race("a backup's writer and a repeat", BACKED_UP, LOAD_IN_COPY, &[BACKUP]),
    race(
        "a backup's vacuum and a repeat",
        &[FIRST_LOAD, LOAD, BACKUP, COMPACT],
        VACUUM_COPY,
        &[BACKUP],
    ),
    overlap("a repeat and a backup's writer", &[FIRST_LOAD, BACKUP, LOAD], BACKUP, &[LOAD_IN_COPY]),
    race("a repeat and a backup's inbox", &[FIRST_LOAD, BACKUP, LOAD], BACKUP, &[PUT_IN_COPY]),
    race("erase and a stage", ONE, ERASE, &[STAGE_APART]),
    overlap("erase and a load", ONE, ERASE, &[LOAD]),
    overlap(
        "a purge, vacuum and a reader",
        &[FIRST_LOAD, ERASE_UNDER_A_READER],
        LOAD,
        &[OVERTAKEN_VACUUM],
    ),
    race("a first put and a stage", ONE, PUT, &[STAGE_APART]),
    race("a stage and a first put", ONE, STAGE_APART, &[PUT]),
    race("backup and an apply", &[FIRST_LOAD, PUT], BACKUP, &[APPLY]),
    race("two first puts", ONE, PUT, &[PUT_SECRET]),
];

/// How each work ended, the outer one first, and the state afterwards.
type End = (Vec<Option<ErrorKind>>, State);

/// The inner process, which may stop short and go on later.
struct Inner {
    process: Process,
    works: &'static [Work],
    rest: Option<Rest>,
    outcomes: Vec<Result<()>>,
}

impl Inner {
    /// Stops at a work that is busy, or that has begun and `overlaps`.
    fn run(&mut self, overlaps: bool) {
        while let Some(&work) = self.works.get(self.outcomes.len()) {
            let outcome = match self.rest.take().map_or_else(|| work(&self.process), Ok) {
                Ok(rest) if overlaps && self.outcomes.len() + 1 == self.works.len() => {
                    return self.rest = Some(rest);
                }
                begun => begun.and_then(|rest| rest()),
            };
            if is_busy(&outcome) {
                return;
            }
            self.outcomes.push(outcome);
        }
    }
}

fn is_busy(outcome: &Result<()>) -> bool {
    outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Busy)
}

fn kinds(outcomes: &[Result<()>]) -> Vec<Option<ErrorKind>> {
    outcomes.iter().map(|outcome| outcome.as_ref().err().map(zstore::Error::kind)).collect()
}

/// A reader may have kept vacuum from forgetting some commits.
fn agree(a: &Answers, b: &Answers) -> bool {
    (a.newest(), &a.stages, &a.inbox) == (b.newest(), &b.stages, &b.inbox) && a.has_the_past_of(b)
}

struct Track {
    race: Race,
    start: MemoryDisk,
    in_turn: Vec<End>,
    /// By the fingerprints of the disks that have passed `verify`.
    states: HashMap<u64, State>,
    locks: Arc<Mutex<BTreeSet<Site>>>,
}

impl Track {
    fn new(race: &Race, locks: Arc<Mutex<BTreeSet<Site>>>) -> Checked<Self> {
        let (start, mut in_turn) = (disk_after(race.before)?, Vec::new());
        for place in 0..=race.inner.len() {
            let (disk, mut works) = (start.fork(), race.inner.to_vec());
            works.insert(place, race.outer);
            let mut outcomes =
                Vec::from_iter(works.iter().map(|&work| Process::on(&disk).run(work)));
            outcomes[..=place].rotate_right(1);
            in_turn.push((kinds(&outcomes), State::of(&disk)?));
        }
        Ok(Self { race: *race, start, in_turn, states: HashMap::new(), locks })
    }

    /// Runs the race without the lock of the line `skipped`, and returns the locks that were met.
    fn run(&mut self, number: u64, skipped: Option<Site>) -> Checked<BTreeSet<Site>> {
        let (Race { outer, inner: works, overlaps, .. }, disk) = (self.race, self.start.fork());
        let locks = self.locks.clone();
        let script = move |operation: Operation| {
            locks.lock().unwrap().extend(operation.is_lock().then_some(operation.site));
            skip(&operation, skipped)
        };
        let process = Process::on(&disk.process(script.clone()));
        let inner =
            Arc::new(Mutex::new(Inner { process, works, rest: None, outcomes: Vec::new() }));
        let process = Process::on(&disk.process({
            let inner = inner.clone();
            move |operation| {
                if operation.number == number {
                    inner.lock().unwrap().run(overlaps);
                }
                script(operation)
            }
        }));
        let first_try = process.run(outer);
        inner.lock().unwrap().run(false);
        let mut outcomes = vec![if is_busy(&first_try) { process.run(outer) } else { first_try }];
        outcomes.append(&mut inner.lock().unwrap().outcomes);

        let found = match self.states.entry(fingerprint(&disk)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                verify(&disk)?;
                new.insert(State::of(&disk)?)
            }
        };
        let is_found = |(ends, state): &End| {
            *ends == kinds(&outcomes)
                && agree(&state.store, &found.store)
                && agree(&state.copy, &found.copy)
        };
        ensure(self.in_turn.iter().any(is_found), || {
            let errors =
                outcomes.iter().map(|outcome| outcome.as_ref().map_err(ToString::to_string));
            format!("{:?} and {found}", Vec::from_iter(errors))
        })?;
        Ok(disk.contended())
    }
}

/// A lock is taken out wherever another process has met it, until a race goes wrong.
#[test]
fn races_end_as_if_in_turn_and_need_every_lock() {
    let (mut proofs, locks) = (Proofs::default(), Arc::default());
    on_one_thread(|| {
        check_each(RACES, |race| {
            let mut track = Track::new(race, Arc::clone(&locks))?;
            let mut points = record(&track.start.fork(), race.outer, None)?;
            // Most operations only look for the newest record.
            points.retain(|point| {
                let is_search = point.operation.name == "length" || point.path.ends_with("HEAD");
                is_thorough() || !is_search
            });
            for point in &points {
                let number = point.operation.number;
                let met = track
                    .run(number, None)
                    .map_err(|problem| format!("at {point}: {problem:#}"))?;
                for site in met {
                    if proofs.lacks(site) {
                        proofs.add(site, race, track.run(number, Some(site)).map(drop));
                    }
                }
            }
            println!("{race}: {} places", points.len());
            Ok(())
        });
    });
    locks.lock().unwrap().iter().for_each(|&site| _ = proofs.lacks(site));
    proofs.assert_all_are_needed();
}

impl std::fmt::Display for Race {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
