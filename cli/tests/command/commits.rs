//! Earlier commits, stages, the inbox, erase and backup.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use serde_json::json;

use crate::harness::{BUSY, REFUSED, Scratch, USAGE, rows};

const CONFLICT: i32 = 6;

#[test]
fn every_read_takes_a_commit_or_a_time() {
    let z = Scratch::with_two_days();
    let time = z.run("log").lines().last().unwrap().split(',').nth(1).unwrap().to_owned();
    for flag in ["--at-commit 1".into(), format!("--known-at {time}")] {
        z.shows(&format!("as-of t D2 {flag}"), "1,张三,18|2,Zoë,30");
        z.shows(&format!("history t 1 {flag}"), "1,张三,18,D1,");
        z.shows(&format!("diff t D1 D2 {flag}"), "");
        assert!(z.run(&format!("tables {flag}")).contains("t,history,id,2,"));
    }
    z.fails(REFUSED, "query t --at-commit 3", "", &["no commit 3"]);
    assert_eq!(z.write("restore --to-commit 1", ""), json!({"commit": 3, "tables": 1}));
    z.shows("as-of t D2", "1,张三,18|2,Zoë,30");
}

#[test]
fn a_stage_is_seen_only_by_name_and_a_stale_one_is_kept() {
    let z = Scratch::with_two_days();
    let summary = z.write("load t {} --date D3 --stage night", "id,name,age|3,Bo,5");
    assert_eq!((&summary["commit"], &summary["stage"]), (&json!(null), &json!("night")));
    z.shows("as-of t D3 --stage night", "1,张三,19|3,Bo,5");
    z.write("unload t --date D2", "");
    z.fails(CONFLICT, "stage publish night", "", &["night", "`t`", "commit 3"]);
    assert!(z.run("stage list").ends_with(",t,1,commit 3 changed t\n"));
    for command in ["vacuum", "log", "erase t 1 --yes", "query t --at-commit 1"] {
        z.fails(USAGE, &format!("{command} --stage night"), "", &["--stage"]);
    }
    z.fails(REFUSED, "inbox apply t --stage night", "", &["--stage"]);
}

#[test]
fn the_inbox_waits_for_its_holder_and_then_gives_up() {
    let z = Scratch::with_two_days();
    z.run("inbox put t --date D3 id=4 name=Al age=");
    z.run("inbox delete t --date D3 1");
    z.prints("inbox show t", "time,operation,id,name,age|D3,put,4,Al,|D3,delete,1,,");
    let held = zstore::Store::open(z.store()).unwrap().inbox("t").unwrap();
    z.fails(BUSY, "inbox apply t --wait 0s", "", &["--wait"]);
    drop(held);
    z.run("inbox apply t");
    z.shows("as-of t D3", "3,Bo,|4,Al,");
}

#[test]
fn create_says_what_it_did_in_a_stage_too() {
    let (z, create) = (Scratch::new(), "create t --schema id:int --stage night");
    z.prints(create, "t: created (stage night)");
    z.prints(create, "t: exists already (stage night)");
}

#[test]
fn erase_asks_first_and_says_what_it_does_not_reach() {
    let z = Scratch::with_two_days();
    z.run("backup copy");
    z.fails(USAGE, "erase t 2", "", &["--yes"]);
    assert!(z.run("erase t 2 --yes").contains("backups and exports are not reached"));
    z.shows("history t 2 --at-commit 1", "");
    z.shows("history t 2 --store copy", "2,Zoë,30,D1,D2");
}

#[test]
fn writers_readers_and_upkeep_run_side_by_side() {
    const KEYS: u32 = 20;
    const DAYS: u32 = 12;
    let z = &Scratch::new();
    let load = |table: &str, day: u32, flags: &str| {
        let command = format!("load {table} {{}} --key id --date 2024-06-{day:02} {flags}");
        z.write(&command, &rows(1..=KEYS, &format!("day{day}")));
    };
    ["a", "b"].into_iter().for_each(|table| load(table, 1, ""));
    let is_done = &AtomicBool::new(false);
    let repeat = |work: &dyn Fn()| loop {
        work();
        if is_done.load(Relaxed) {
            break;
        }
    };
    let read = |table: &str, flags: &str| {
        let output = z.run(&format!("as-of {table} 2024-07-01 --columns v {flags}"));
        let values: Vec<_> = output.lines().skip(1).collect();
        assert_eq!(values, [values[0]; KEYS as usize]);
    };
    thread::scope(|scope| {
        scope.spawn(|| repeat(&|| ["a", "b"].into_iter().for_each(|table| read(table, ""))));
        scope.spawn(|| repeat(&|| drop((z.run("compact"), z.run("vacuum --keep 0s")))));
        scope.spawn(|| {
            repeat(&|| {
                z.run("backup copy");
                read("b", "--store copy");
                z.prints("verify", "no damage found");
            })
        });
        let direct = scope.spawn(|| (2..=DAYS).for_each(|day| load("a", day, "")));
        let staged = scope.spawn(|| {
            for day in 2..=DAYS {
                load("b", day, "--stage night");
                read("b", "--stage night");
                z.run("stage publish night");
            }
        });
        let outcomes = [direct.join(), staged.join()];
        is_done.store(true, Relaxed);
        assert!(outcomes.iter().all(Result::is_ok));
    });
    for table in ["a", "b"] {
        z.prints(&format!("query {table} --count"), &(KEYS * DAYS).to_string());
    }
    z.prints("verify --store copy", "no damage found");
}
