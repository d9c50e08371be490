//! Bad input and guards: the exit code, the place and the remedy.

use std::fs::File;

use crate::harness::{REFUSED, Scratch, USAGE, rows};

#[test]
fn bad_rows_are_named_with_their_remedy() {
    let z = Scratch::with_two_days();
    let load = "load t {} --date D3";
    z.fails(REFUSED, load, "id,name,age|1,a,2|2,b,old", &[".csv", "line 3", "age", "old"]);
    z.fails(REFUSED, load, "id,name,age|1,a,2|2,b", &["line 3", "--allow-short-rows"]);
    z.fails(REFUSED, load, "id,name,age|1,\"a,2|2,b,3", &["line 2", "quote"]);
    z.fails(
        REFUSED,
        load,
        "id,name,age|77,a,2|77,b,2",
        &["77", "line 2", "line 3", "--on-duplicate"],
    );
    z.fails(REFUSED, load, "id,name,age,city|1,a,2,x", &["city", "--add-columns"]);
    z.fails(REFUSED, load, "id,name|1,a", &["age", "--allow-missing"]);
}

#[test]
fn guards_stop_a_snapshot_that_looks_cut_short() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &rows(0..200, "a"));
    let snapshot = "load t {} --date D2 --snapshot";
    z.fails(REFUSED, snapshot, "id,v", &["--on-empty"]);
    z.fails(REFUSED, snapshot, &rows(0..50, "a"), &["150 of 200", "--max-deletes 75%"]);
    assert_eq!(
        z.write(&format!("{snapshot} --max-deletes 75%"), &rows(0..50, "a"))["deleted"],
        150
    );
}

#[test]
fn a_snapshot_whose_last_line_has_no_end_may_delete_a_tenth() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &rows(0..100, "a"));
    let objects = Vec::from_iter((0..89).map(|id| format!(r#"{{"id":{id},"v":"a"}}"#)));
    z.file("cut.csv", rows(0..89, "a").replace('|', "\n"));
    z.file("cut.jsonl", objects.join("\n"));
    z.file("whole.json", format!("[{}]", objects.join(",")));
    z.file("saved.csv", rows(0..90, "a").replace('|', "\n"));
    for name in ["cut.csv", "cut.jsonl"] {
        let load = format!("load t {name} --date D2 --snapshot");
        z.fails(REFUSED, &load, "", &["11 of 100", "has no end", "--max-deletes 11%"]);
    }
    for (name, deleted) in [("whole.json", 11), ("saved.csv", 10)] {
        let load = format!("load t {name} --date D2 --snapshot --dry-run");
        assert_eq!(z.write(&load, "")["deleted"], deleted);
    }
    z.write("alter t --max-deletes 60%", "");
    z.fails(REFUSED, "load t cut.csv --date D2 --snapshot", "", &["11 of 100", "has no end"]);
}

#[test]
fn a_replace_is_guarded() {
    let z = Scratch::new();
    z.write("load t {} --key id --date 'D1 08:00'", &rows(0..40, "a"));
    z.write("load t {} --date D2", &rows(0..40, "b"));
    let replace = "load t {} --date D1 --replace";
    z.fails(REFUSED, replace, "id,v", &["--on-empty"]);
    z.fails(REFUSED, replace, &rows(0..10, "a"), &["30 of 40", "--max-deletes 75%"]);
    let log = "load t {} --time-column at --replace --from D1 --to D3";
    z.fails(REFUSED, log, "id,v,at|1,a,D1", &["39 of 40"]);
    z.run("alter t --max-deletes 5%");
    z.fails(REFUSED, replace, &rows(0..37, "a"), &["3 of 40", "more than 5%"]);
    // The other keys fall back on their earlier rows, and none is absent.
    z.write("load t {} --date D2 --replace", &rows(0..1, "c"));
    z.write(&format!("{replace} --max-deletes 75%"), &rows(0..10, "a"));
    z.prints("query t --current --count", "10");
}

#[test]
fn an_unload_is_guarded() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &rows(0..40, "a"));
    z.write("load t {} --date D2", &rows(0..40, "b"));
    z.write("load t {} --date D3", &rows(0..10, "c"));
    z.run("unload t --date D2 --max-deletes 0%");
    z.fails(REFUSED, "unload t --date D1", "", &["30 of 40", "--max-deletes 75%"]);
    let allowed = "unload t --date D1 --max-deletes 75%";
    z.prints(&format!("{allowed} --dry-run"), "t: unloaded 40 keys, 0 snapshots (dry run)");
    z.prints("query t --current --count", "40");
    z.run(allowed);
    z.run("alter t --max-deletes 50%");
    z.fails(REFUSED, "unload t --date D3", "", &["10 of 10"]);
}

#[test]
fn what_is_missing_is_named() {
    let z = Scratch::with_two_days();
    for command in ["query nosuch", "log nosuch", "describe nosuch", "compact nosuch"] {
        z.fails(REFUSED, command, "", &["nosuch"]);
    }
    z.fails(REFUSED, "load t nosuch.csv --date D3", "", &["nosuch.csv"]);
    z.fails(REFUSED, "unload t --date D5", "", &["D5"]);
    z.fails(REFUSED, "load t {} --date D3 --key name", "id,name,age|1,a,2", &["--key id"]);
}

#[test]
fn a_mistyped_name_suggests_the_nearest() {
    let z = Scratch::with_two_days();
    z.write("load people {} --key id --date D1", "id,city|1,Oslo");
    z.write("load people {} --date D2 --stage night", "id,city|1,Lima");
    for (command, meant) in [
        ("as-of poeple D1", "people"),
        ("load poeple {} --date D2", "people"),
        ("restore poeple --to-commit 3", "people"),
        ("join people --from-table poeple --time-column city", "people"),
        ("query people --columns ctiy", "city"),
        ("query people --where 'ctiy IS NULL'", "city"),
        ("alter people --drop ctiy --yes", "city"),
        ("query people --stage nihgt", "night"),
        ("stage publish nihgt", "night"),
        ("stage discard nihgt", "night"),
    ] {
        z.fails(REFUSED, command, "id,city|1,Rome", &[&format!("did you mean `{meant}`?")]);
    }
    z.fails(REFUSED, "load people {} --date D2", "id,ctiy|1,Rome", &["--rename ctiy=city"]);
    z.fails(REFUSED, "stage publish other", "", &["zstore stage list"]);
}

#[test]
fn only_a_write_with_an_input_creates_a_store() {
    let z = Scratch::new();
    for command in [
        "query t",
        "tables",
        "log",
        "verify",
        "vacuum",
        "compact",
        "unload t --date D1",
        "alter t --add x:int",
        "load t nosuch.csv --key id --date D1",
        "load t {} --key id --date D1 --schema v:int --dry-run",
    ] {
        assert!(!z.attempt(command, "id,v|1,a").status.success(), "{command}");
        assert!(!z.store().exists(), "{command}");
    }
    assert_eq!(z.write("load t {} --key id --date D1 --dry-run", "id,v|1,a")["inserted"], 1);
    assert!(!z.store().exists());
}

#[test]
fn a_refused_first_write_leaves_no_store() {
    let z = Scratch::new();
    for command in [
        "load t {} --date D1",
        "load t {} --key nosuch --date D1",
        "load t {} --key id --date D1 --schema v:int",
        "load t {} --key id --date D1 --time-zone Mars/Olympus",
        "load t {} --key id --time-column v --replace",
        "import t {} --key id",
        "append t {} --schema v:int",
        "create t --key nosuch --schema id:int",
    ] {
        assert!(!z.attempt(command, "id,v|1,a").status.success(), "{command}");
        assert!(!z.store().exists());
    }
    assert_eq!(z.write("load t {} --key v --date D1", "id,v|1,a")["commit"], 1);
}

#[test]
fn a_cap_that_a_new_table_does_not_keep_is_warned_of() {
    let (z, load) = (Scratch::new(), "load t {} --key id --date D1 --max-deletes 20%");
    z.warns(load, "id|1", &["this load only", "zstore alter t --max-deletes 20%"]);
    z.write(load, "id|1");
}

#[test]
fn no_output_replaces_an_input() {
    let (z, rows) = (Scratch::with_two_days(), "id,name,age\n4,a,20240501\n");
    z.file("in/day.csv", rows);
    let dry_run = "load t in/day.csv --date D3 --dry-run";
    for (command, mention) in [
        (format!("{dry_run} --output ./in/../in/day.csv"), "over the source"),
        (format!("{dry_run} --output a.csv --rejects ./a.csv"), "two files"),
        (format!("{dry_run} --rejects zstore-data/STORE"), "into the store"),
        ("join t in/day.csv --time-column age --output in/day.csv".into(), "over the source"),
        ("join t in --time-column age --output in/new.csv".into(), "into the source"),
        (
            "join t sqlite://in/day.csv --source-table t --time-column age --output in/day.csv"
                .into(),
            "over the source",
        ),
        ("query t --output zstore-data/STORE".into(), "into the store"),
    ] {
        z.fails(USAGE, &command, "", &[mention]);
    }
    if cfg!(target_os = "linux") {
        let mut piped = z.command("load t - --date D3 --rejects in/day.csv", "");
        let output = piped.stdin(File::open(z.path("in/day.csv")).unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(USAGE));
    }
    assert_eq!(z.read("in/day.csv"), rows);
}
