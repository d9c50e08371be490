//! The life of a store in a bucket: each step is a write, perhaps with a mishap at one of its
//! requests and a rival before another, and a look at what is left from a machine with no cache.

use std::sync::Arc;
use std::time::Duration;

use zstore::{ErrorKind, Load, Location, Reason, Result, Store, StoreOptions, TableSpec};
use zstore_storage::bucket::{MemoryBucket, Mishap};
use zstore_testkit::history::generate::setups;
use zstore_testkit::{assert_sound, may, text_table};

use super::action::{Action, MAIN, STAGE, changed, values, write};
use super::chance::Chance;
use super::episode::assert_shows;
use super::expected::Table;

const GRACE: Duration = Duration::from_secs(3600);

fn options() -> StoreOptions {
    Store::options().threads(1).grace(GRACE)
}

fn location(bucket: &MemoryBucket) -> Location {
    Location::bucket(Arc::new(bucket.clone()))
}

/// What another machine does in the middle of a write. None changes an answer of the main table.
#[derive(Clone, Copy, Debug)]
enum Rival {
    OtherTable,
    Compact,
    LateVacuum,
}

impl Rival {
    fn run(self, bucket: &MemoryBucket, step: u64) -> Result<()> {
        let store = options().open(location(bucket))?;
        let mut txn = store.begin();
        match self {
            Self::OtherTable => {
                let rows = text_table(["id", &step.to_string()], "");
                txn.load(
                    "other",
                    Load::increment(may(1)).table(TableSpec::new().key(["id"])),
                    rows,
                )?;
            }
            Self::Compact => txn.compact(MAIN)?,
            Self::LateVacuum => {
                bucket.pass_time(2 * GRACE);
                store.vacuum(Duration::ZERO)?;
            }
        }
        txn.commit().map(drop)
    }
}

fn run(action: &Action, store: &Store, table: &Table) -> Result<()> {
    match action {
        Action::Write(operation) => store.retry(|| write(store.begin(), table.clone(), operation)),
        Action::Stage(operation) => {
            store.retry(|| write(store.begin_in_stage(STAGE)?, table.clone(), operation))?;
            store.publish_stage(STAGE).map(drop)
        }
        Action::Erase(key) => match store.erase(MAIN, values(&table.columns.key(*key))) {
            Err(error) if error.reason() == Some(Reason::Unfinished) => Ok(()),
            outcome => outcome.map(drop),
        },
        _ => store.vacuum(Duration::ZERO).map(drop),
    }
}

/// The table after an action, or `None` if it is refused.
fn after(action: &Action, mut table: Table) -> Option<Table> {
    match action {
        Action::Write(operation) | Action::Stage(operation) => return changed(table, operation),
        Action::Erase(key) => table.model.erase(&table.columns.key(*key)),
        _ => {}
    }
    Some(table)
}

/// A client that meets what chance has chosen for this step.
fn troubled(bucket: &MemoryBucket, chance: &mut Chance, step: u64) -> (MemoryBucket, String) {
    let mishap = [Mishap::Fail, Mishap::LostReply, Mishap::Repeated][chance.draw(0..3usize)];
    let rival = [Rival::OtherTable, Rival::Compact, Rival::LateVacuum][chance.draw(0..3usize)];
    let (mishap_at, rival_at) = (chance.draw(0..50u64), chance.draw(0..25u64));
    let (is_killed, server) = (chance.one_in(3), bucket.clone());
    let client = bucket.client(move |request| {
        if request.number == rival_at {
            rival.run(&server, step).unwrap();
        }
        let is_dead = is_killed && request.number > mishap_at;
        (request.number == mishap_at).then_some(mishap).or(is_dead.then_some(Mishap::Fail))
    });
    (client, format!("{mishap:?} at {mishap_at}, killed: {is_killed}, {rival:?} at {rival_at}"))
}

/// Returns how many writes failed.
pub fn play(seed: u64) -> u64 {
    let (mut chance, bucket) = (Chance::new(seed), MemoryBucket::new("s3://bucket/store"));
    let (setup, cache) = (chance.draw(setups()), tempfile::tempdir().unwrap());
    let (mut table, mut failures) = (Table::new(&setup), 0);
    let mut txn = options().open_or_create(location(&bucket)).unwrap().begin();
    txn.create_table(MAIN, table.columns.spec(&setup, &table.model)).unwrap();
    let mut newest = txn.commit().unwrap().unwrap();
    for step in 0..30 {
        let action = Action::draw(&mut chance, 1..=1, false, false);
        let (client, plan) = troubled(&bucket, &mut chance, step);
        println!("seed {seed}, step {step}: {plan}: {action:?}");
        let writer = options().memory(setup.memory_bytes).cache(cache.path());
        let outcome = writer.open(location(&client)).and_then(|store| run(&action, &store, &table));

        let store = options().open(location(&bucket)).unwrap();
        let commits =
            store.log().unwrap().map(Result::unwrap).take_while(|own| own.number > newest);
        let is_committed = commits
            .flat_map(|commit| commit.changes)
            .any(|change| change.table == MAIN && change.operation != "compact");
        match (&outcome, after(&action, table.clone())) {
            (Ok(()), Some(new)) => table = new,
            (Err(error), None) if error.kind() == ErrorKind::Refused => assert!(!is_committed),
            (Err(error), new) if error.kind() == ErrorKind::Io => {
                let is_unknown = error.reason() == Some(Reason::OutcomeUnknown);
                assert!(!is_committed || is_unknown || matches!(action, Action::Erase(_)));
                table = new.filter(|_| is_committed).unwrap_or(table);
                failures += 1;
            }
            _ => panic!("the write ends with {outcome:?}"),
        }
        let _ = store.discard_stage(STAGE);
        let view = store.view().unwrap();
        assert_shows(&view, MAIN, &table);
        newest = view.commit();
    }
    assert_sound(&options().open(location(&bucket)).unwrap());
    failures
}
