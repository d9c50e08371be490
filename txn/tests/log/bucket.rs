//! In a bucket: every mishap at every request, and one process whole between two requests of another.
//!
//! Each write adds its letter to the text of a table, so a lost or a doubled change shows.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use zstore_storage::bucket::{Bucket, Cache, MemoryBucket, Mishap};
use zstore_storage::fs::OsFileSystem;
use zstore_storage::{ErrorKind, Reason, Result};
use zstore_txn::{Edit, Entry, Home, Log, Writer};

use crate::fixture::{KEY, NOW, change, erase_with, problems, read, segment, set, text, vacuum};

const WAIT: Duration = Duration::from_secs(30);
const STAGE: &str = "night";

/// With no grace, so that only the protocol protects anybody.
fn home(bucket: &MemoryBucket) -> Home {
    let cache = Cache::open(None, u64::MAX, bucket.url()).unwrap();
    Home::bucket(Arc::new(bucket.clone()), cache, Duration::ZERO)
}

fn open(bucket: &MemoryBucket) -> Result<Log> {
    Log::open_or_create(Arc::new(OsFileSystem), home(bucket))
}

/// Takes a leading `!` off each segment of `t`.
fn erase(log: &Log) -> Result<()> {
    erase_with(log, WAIT, |text| text.strip_prefix('!'))
}

fn add_letter(mut writer: Writer, table: &str, letter: char) -> Result<()> {
    let old = writer.lock(table)?.map(|entries| entries.get(KEY).unwrap().segments[0]);
    let old = old.map_or(Ok(String::new()), |file| read(&writer.files(table), &file))?;
    set(&mut writer, table, &format!("{old}{letter}"))?;
    writer.commit().map(drop)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    Commit(&'static str),
    Stage(&'static str),
    Publish,
    Discard,
    Erase,
    Vacuum,
    /// Moves the base past the number that a stalled writer is about to take.
    CommitsAndVacuum,
}

use Work::*;

const WORKS: [Work; 9] = [
    Commit("t"),
    Commit("u"),
    Stage("t"),
    Stage("u"),
    Publish,
    Discard,
    Erase,
    Vacuum,
    CommitsAndVacuum,
];

impl Work {
    fn run(self, bucket: &MemoryBucket, letter: char) -> Result<()> {
        let log = open(bucket)?;
        log.retry(WAIT, || match self {
            Commit(table) => add_letter(log.begin(WAIT), table, letter),
            Stage(table) => add_letter(log.begin_in_stage(STAGE, WAIT), table, letter),
            Publish => log.publish(STAGE, WAIT).map(drop),
            Discard => log.discard(STAGE, WAIT),
            Erase => erase(&log),
            Vacuum => vacuum(&log).map(drop),
            CommitsAndVacuum => {
                (0..2).try_for_each(|_| add_letter(log.begin(WAIT), "other", '-'))?;
                vacuum(&log).map(drop)
            }
        })
    }
}

/// Table `t` holds the `!` that erase removes, and the stage adds `s` to it. A vacuum has files of
/// each kind to delete.
fn start() -> MemoryBucket {
    let bucket = MemoryBucket::new("s3://bucket/store");
    for (work, letter) in
        [(Commit("t"), '!'), (Commit("t"), '.'), (Stage("t"), '.'), (Stage("t"), 's')]
    {
        work.run(&bucket, letter).unwrap();
    }
    bucket
}

/// Checks that each work has taken effect once if it says so, and not at all if it says that.
fn check(bucket: &MemoryBucket, done: &[(Work, char, &Result<()>)], case: &str) {
    let case = format!("{case}: {done:?}");
    let log = open(bucket).unwrap();
    let has_succeeded = |own| done.iter().any(|(work, _, outcome)| *work == own && outcome.is_ok());
    let has_tried = |own| done.iter().any(|(work, ..)| *work == own);
    let (newest, stage) = (log.view().unwrap(), log.view_stage(STAGE).ok());
    let committed = |table| text(&newest, table).expect(&case);
    let staged = |table| text(stage.as_ref().unwrap_or(&newest), table).expect(&case);
    for &(work, letter, outcome) in done {
        let (found, may_be_gone) = match work {
            Commit(table) => (committed(table), false),
            Stage(table) => (staged(table), has_tried(Discard)),
            _ => continue,
        };
        let allowed = match outcome {
            Ok(()) => u8::from(!may_be_gone)..=1,
            Err(error) if error.reason() == Some(Reason::OutcomeUnknown) => 0..=1,
            Err(_) => 0..=0,
        };
        assert!(allowed.contains(&(found.matches(letter).count() as u8)), "{found}; {case}");
    }
    assert!(staged("t").contains('s') || has_tried(Discard), "{case}");
    assert!(committed("t").contains('s') || !has_succeeded(Publish), "{case}");
    assert!(!(has_succeeded(Publish) && has_succeeded(Discard)), "{case}");
    if has_succeeded(Publish) {
        assert!(log.stages().unwrap().iter().all(|stage| stage.conflict.is_none()), "{case}");
    }
    if has_succeeded(Erase) {
        for object in bucket.list("segments", None).unwrap() {
            assert!(!bucket.get(&object.key).unwrap().0.starts_with(b"!"), "{case}");
        }
    }
    assert!(problems(&log).expect(&case).is_empty(), "{:?}; {case}", problems(&log));
    // Whatever was left behind is in nobody's way, and goes.
    Commit("t").run(bucket, '+').expect(&case);
    let _ = log.discard(STAGE, NOW);
    vacuum(&log).expect(&case);
    let tables = log.view().unwrap().table_names().len();
    assert_eq!(bucket.list("segments", None).unwrap().len(), tables, "{case}");
    assert!(problems(&log).expect(&case).is_empty(), "{case}");
}

#[test]
fn every_mishap_at_every_request_leaves_a_sound_store() {
    let start = start();
    let lasting = [(Mishap::Fail, u64::MAX), (Mishap::LostReply, u64::MAX)];
    let passing = [Mishap::Fail, Mishap::LostReply, Mishap::Repeated].map(|mishap| (mishap, 1));
    for work in [Commit("t"), Stage("t"), Publish, Discard, Erase, Vacuum] {
        for (mishap, count) in passing.into_iter().chain(lasting) {
            for at in 0.. {
                let bucket = start.fork();
                let client =
                    bucket.client(move |request| match request.number.checked_sub(at)? {
                        0 => Some(mishap),
                        later => (later < count).then_some(Mishap::Fail),
                    });
                let outcome = work.run(&client, 'a');
                let case = format!("{mishap:?} at {at}, {count} times");
                match &outcome {
                    Err(error) => assert_eq!(error.kind(), ErrorKind::Io, "{error:?}; {case}"),
                    Ok(()) if client.requests() <= at => break,
                    Ok(()) => {}
                }
                assert!(outcome.is_ok() || mishap != Mishap::Repeated, "{outcome:?}; {case}");
                check(&bucket, &[(work, 'a', &outcome)], &case);
            }
        }
    }
}

#[test]
fn a_lost_reply_to_a_commit_is_settled_by_reading_back() {
    for (work, end) in [(Commit("t"), ".commit"), (Stage("t"), "STORE")] {
        let bucket = start();
        let client = bucket.client(move |request| {
            (request.name == "put" && request.key.ends_with(end)).then_some(Mishap::LostReply)
        });
        work.run(&client, 'a').unwrap();
        check(&bucket, &[(work, 'a', &Ok(()))], "");
    }
}

/// Runs `inner` before each request of `outer` in turn.
fn interleave<Inner: Send + 'static>(
    start: &MemoryBucket,
    outer: impl Fn(&MemoryBucket) -> Result<()>,
    inner: impl Fn(&MemoryBucket) -> Inner + Clone + Send + Sync + 'static,
    mut check: impl FnMut(&MemoryBucket, Result<()>, Inner, u64),
) {
    for at in 0.. {
        let (bucket, slot) = (start.fork(), Arc::new(Mutex::new(None)));
        let client = bucket.client({
            let (bucket, slot, inner) = (bucket.clone(), slot.clone(), inner.clone());
            move |request| {
                if request.number == at {
                    *slot.lock().unwrap() = Some(inner(&bucket));
                }
                None
            }
        });
        let outcome = outer(&client);
        let Some(inner) = slot.lock().unwrap().take() else { return assert!(at > 3) };
        check(&bucket, outcome, inner, at);
    }
}

#[test]
fn any_work_between_two_requests_of_another_loses_nothing() {
    let start = start();
    for outer in WORKS.into_iter().filter(|&work| work != CommitsAndVacuum) {
        for inner in WORKS {
            let (first, second) =
                (|own: &_| outer.run(own, 'a'), move |own: &_| inner.run(own, 'b'));
            interleave(&start, first, second, |bucket, first, second, at| {
                let done = [(outer, 'a', &first), (inner, 'b', &second)];
                for (work, _, outcome) in done {
                    let Err(error) = outcome else { continue };
                    let is_allowed = match error.kind() {
                        // The stage has gone, or its table has changed.
                        ErrorKind::Refused | ErrorKind::Conflict => {
                            matches!(work, Publish | Discard | Stage(_))
                        }
                        _ if error.reason() == Some(Reason::OutcomeUnknown) => {
                            matches!(inner, CommitsAndVacuum)
                        }
                        _ => false,
                    };
                    assert!(is_allowed, "at {at}: {done:?}");
                }
                check(bucket, &done, &format!("at {at}"));
            });
        }
    }
}

#[test]
fn two_processes_create_one_store() {
    let (outer, inner) = (|own: &_| Commit("t").run(own, 'a'), |own: &_| Commit("t").run(own, 'b'));
    interleave(&MemoryBucket::new("s3://bucket/store"), outer, inner, |bucket, outer, inner, _| {
        outer.and(inner).unwrap();
        assert_eq!(text(&open(bucket).unwrap().view().unwrap(), "t").unwrap().len(), 2);
    });
}

#[test]
fn a_backup_and_a_write_to_it_never_mix() {
    let (source, copy) = (start(), MemoryBucket::new("s3://bucket/copy"));
    let log = open(&source).unwrap();
    let backup = move |to: &_| log.backup(home(to), NOW, &mut |_, _, _| Ok(()), |_, _| Ok(None));
    let backup = move |to: &_| backup(to).map(drop);
    backup(&copy).unwrap();
    Commit("t").run(&source, 'x').unwrap();
    Vacuum.run(&source, ' ').unwrap();
    let write = |own: &_| Commit("t").run(own, 'a');
    let judge = |bucket: &MemoryBucket, copied: Result<()>, written: Result<()>, at: u64| {
        let found = text(&open(bucket).unwrap().view().unwrap(), "t").unwrap();
        assert!(copied.is_ok() || written.is_ok(), "at {at}: {copied:?}, {written:?}");
        assert_eq!(found.contains('x'), copied.is_ok(), "at {at}: {copied:?}");
        assert_eq!(found.contains('a'), written.is_ok(), "at {at}: {written:?}");
        assert!(problems(&open(bucket).unwrap()).unwrap().is_empty(), "at {at}");
    };
    interleave(&copy, backup.clone(), write, judge);
    interleave(&copy, write, backup, |bucket, written, copied, at| {
        judge(bucket, copied, written, at)
    });
}

#[test]
fn segments_from_another_process_are_not_committed_once_vacuum_has_taken_them() {
    let bucket = start();
    let log = open(&bucket).unwrap();
    let base = log.view().unwrap().commit();
    let mut preparer = log.begin(WAIT);
    preparer.lock("u").unwrap();
    let segments = vec![segment(&preparer.files("u"), "prepared").unwrap()];
    vacuum(&log).unwrap();

    let mut writer = open(&bucket).unwrap().begin(WAIT);
    writer.lock("u").unwrap();
    writer.prepared_since(base);
    writer.apply("u", change(vec![Edit::Put(KEY.into(), Entry { value: vec![], segments })]));
    assert_eq!(writer.commit().unwrap_err().reason(), Some(Reason::Overtaken));
}
