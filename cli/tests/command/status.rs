//! Watching a store: `status`, and the newest commits.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{REFUSED, Scratch};

fn status(z: &Scratch, arguments: &str) -> Value {
    z.write(&format!("status {arguments}"), "")
}

#[test]
fn status_gives_dates_holes_the_inbox_and_what_vacuum_would_free() {
    let z = Scratch::with_two_days();
    z.write("load t {} --date D5", "id,name,age|1,Al,20");
    z.run("inbox delete t --date D6 3");
    z.run("compact t");
    let found = status(&z, "t");
    let names = ["stale", "newest_date", "missing_days", "waiting_changes", "reclaimable_bytes"];
    assert_eq!(json!(names.map(|name| &found[name])), json!([null, "2024-05-05", 2, 1, 0]));

    let segments = || -> u64 {
        let files = fs::read_dir(z.store().join("segments")).unwrap();
        files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
    };
    let (promised, before) = (status(&z, "t --keep 0s"), segments());
    z.run("vacuum --keep 0s");
    assert!(segments() < before);
    assert_eq!(promised["reclaimable_bytes"], before - segments());
    assert_eq!(status(&z, "t")["last_load"], found["last_load"]);

    z.write("append p {} --partition day", "day,v|D1,a|D2,b|D4,c");
    let found = status(&z, "p --max-age 1h");
    assert_eq!(json!(names.map(|name| &found[name])), json!([false, "2024-05-04", 1, 0, 0]));
}

#[test]
fn a_load_that_changes_nothing_counts_and_one_that_fails_does_not() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a");
    let last_load = || {
        let store = zstore::Store::open(z.store()).unwrap();
        store.activity(&["t".into()], Default::default()).unwrap()[0].last_load
    };
    let first = last_load();
    z.fails(REFUSED, "load t {} --date D2", "id,w|1,a", &["`w`"]);
    z.write("load t {} --date D2 --dry-run", "id,v|1,b");
    z.write("load t {} --date D2 --stage later", "id,v|1,b");
    assert_eq!(last_load(), first);
    assert_eq!(z.write("load t {} --date D1", "id,v|1,a")["commit"], Value::Null);
    let second = last_load();
    assert!(second > first);
    z.run("stage publish later");
    assert!(last_load() > second);

    z.run("drop t");
    z.run("create t --key id --schema id:int");
    assert_eq!(last_load(), None);
}

#[test]
fn a_stale_table_is_listed_and_fails_the_command() {
    let z = Scratch::with_two_days();
    z.run("create idle --key id --schema id:int");
    z.run("status");
    z.run("status t --max-age 1h");
    for (age, named) in [("1h", "for `idle`\n"), ("0s", "`idle`, `t`")] {
        let output = z.attempt(&format!("status --max-age {age}"), "");
        assert_eq!(output.status.code(), Some(REFUSED));
        assert!(String::from_utf8_lossy(&output.stdout).contains("idle,,true,"));
        assert!(String::from_utf8_lossy(&output.stderr).contains(named), "{output:?}");
    }
    z.fails(REFUSED, "status tt", "", &["no table `tt`"]);
}

#[test]
fn the_log_takes_a_limit_and_lists_sources_in_json() {
    let z = Scratch::with_two_days();
    z.file("a, b.csv", "id\n1\n");
    z.file("c.csv", "id\n2\n");
    z.run("load u 'a, b.csv' c.csv --key id --date D1");
    assert_eq!(z.write("log --limit 1", "")["sources"], json!(["a, b.csv", "c.csv"]));
    assert_eq!(z.write("log t --limit 1", "")["commit"], 2);
    assert_eq!(z.run("log --limit 2").lines().count(), 3);
    z.run("drop u");
    assert_eq!(z.write("log --limit 1", "")["sources"], json!([]));
}
