//! Mirrors. Those in databases are read back by loading them. `.ci/check_mirrors.py` runs other readers.

use serde_json::Value;
use zstore_testkit::Database;

use crate::harness::{BUSY, REFUSED, Scratch, USAGE};

/// Runs `test` with the URL of an empty database of each kind.
fn on_each_database(test: impl Fn(&Scratch, &str)) {
    test(&Scratch::new(), "sqlite://copy.db");
    Database::on_each_server().for_each(|db| test(&Scratch::new(), &db.url));
}

fn counts(summary: &Value) -> [u64; 3] {
    ["inserted", "updated", "deleted"].map(|name| summary[name].as_u64().unwrap())
}

/// Mirrors `t`, and asserts what that counted and that these columns of the copy are the table's.
#[track_caller]
fn mirror(z: &Scratch, url: &str, columns: &str, expected: [u64; 3]) -> Value {
    let summary = z.write(&format!("mirror t {url}"), "");
    assert_eq!(counts(&summary), expected, "{url}");
    z.attempt("drop back", "");
    z.write(&format!("append back {url} --source-table t"), "");
    let sorted = |table: &str| {
        let text = z.run(&format!("query {table} --columns '{columns}'"));
        let mut lines = Vec::from_iter(text.lines().map(String::from));
        lines.sort();
        lines
    };
    assert_eq!(sorted("back"), sorted("t"), "{url}");
    summary
}

#[test]
fn a_repeat_writes_the_changes_and_follows_columns() {
    on_each_database(|z, url| {
        let all = "id,v,valid_from,valid_to";
        z.write("load t {} --key id --date D1", "id,v|a,1|A,2|\"a \",3");
        mirror(z, url, all, [3, 0, 0]);
        mirror(z, url, all, [0, 0, 0]);
        z.write("load t {} --date D3", "id,v|a,4|b,5");
        mirror(z, url, all, [2, 1, 0]);
        z.run("unload t --date D3");
        z.run("alter t --rename 'v=a\"b`c :d?' --add w:int");
        z.write("load t {} --date D2 --allow-missing", "id,w|A,7");
        let all = "id,a\"b`c :d?,w,valid_from,valid_to";
        assert_eq!(mirror(z, url, all, [1, 2, 2])["rewritten"], false);
        z.run("alter t --type w:string");
        assert_eq!(mirror(z, url, all, [4, 0, 4])["rewritten"], true);
        z.run("erase t A --yes");
        assert_eq!(mirror(z, url, all, [2, 0, 4])["rewritten"], true);
        z.run("vacuum --keep 0s");
        assert!(z.run(&format!("mirror t {url}")).contains("written again: vacuum"));
    });
}

#[test]
fn keys_and_partitions_may_have_null() {
    on_each_database(|z, url| {
        z.write("load t {} --key a,b --date D1", "a,b,v|1,,x|1,k,x|,k,x");
        mirror(z, url, "a,b,v,valid_from,valid_to", [3, 0, 0]);
        z.write("load t {} --date D2", "a,b,v|1,,y|,k,y");
        mirror(z, url, "a,b,v,valid_from,valid_to", [2, 2, 0]);
        z.run("drop t");
        z.write("append t {} --partition-by p", "p,v|x,1|,2|X,3");
        mirror(z, url, "p,v", [3, 0, 5]);
        z.write("append t {}", "p,v|,4|x,5");
        mirror(z, url, "p,v", [4, 0, 2]);
    });
}

#[test]
fn what_a_mirror_did_not_make_is_left_alone() {
    on_each_database(|z, url| {
        z.write("load t {} --key id --date D1", "id|1");
        z.write("load u {} --key id --date D1", "id|2");
        z.write("--store other load t {} --key id --date D1", "id|3");
        z.write(&format!("mirror t {url}"), "");
        let fails =
            |command: &str, mention| z.fails(REFUSED, command, "", &[mention, "--target-table"]);
        fails(&format!("mirror u {url} --target-table t"), "table `t` of this store");
        fails(&format!("--store other mirror t {url}"), "another store");
        fails(&format!("mirror t {url} --target-table zstore_mirrors"), "no mirror made it");
        mirror(z, url, "id", [0, 0, 0]);
    });
    let z = Scratch::with_two_days();
    z.fails(USAGE, "mirror t sqlite://zstore-data/copy.db", "", &["the store"]);
}

#[test]
fn a_value_that_would_not_arrive_is_refused_and_the_copy_stays() {
    on_each_database(|z, url| {
        z.write(
            "load t {} --key id --date D1 --schema id:string,v:float,w:string",
            "id,v,w|a,1.5,x",
        );
        mirror(z, url, "id,v", [1, 0, 0]);
        let commit = z.write("load t {} --date D2", "id,v,w|a,NaN,\0")["commit"].as_u64().unwrap();
        z.fails(REFUSED, &format!("mirror t {url}"), "", &["column `", "cannot store"]);
        z.run(&format!("restore t --to-commit {}", commit - 1));
        mirror(z, url, "id,v,valid_to", [0, 0, 0]);
        if url.starts_with("mysql") {
            z.write("load t {} --date D2", &format!("id,v,w|{},1,x", "k".repeat(800)));
            z.fails(REFUSED, &format!("mirror t {url}"), "", &["would not arrive"]);
        }
    });
}

#[test]
fn a_copy_that_lacks_rows_is_written_again_and_a_locked_one_is_busy() {
    let z = Scratch::with_two_days();
    z.write("mirror t sqlite://copy.db", "");
    z.write("load t {} --date D3", "id,name,age|1,x,1");
    let other = rusqlite::Connection::open(z.path("copy.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE; DELETE FROM t WHERE id = 1").unwrap();
    z.fails(BUSY, "mirror t sqlite://copy.db --wait 0s", "", &["--wait"]);
    other.execute_batch("COMMIT").unwrap();
    mirror(&z, "sqlite://copy.db", "id,name,age,valid_from,valid_to", [5, 0, 2]);
}

#[test]
fn a_wrong_password_is_not_shown() {
    for db in Database::on_each_server() {
        let url = db.url.replace(db.password(), "not-this-one");
        let output = Scratch::with_two_days().attempt(&format!("mirror t {url}"), "");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(said.contains("cannot mirror to") && !said.contains("not-this-one"), "{said}");
    }
}

fn lake_holds(z: &Scratch, word: &str) -> bool {
    let mut files = zstore_testkit::files(&z.path("lake")).into_iter();
    files.any(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(word))
}

#[test]
fn an_erase_reaches_a_key_that_only_the_delta_table_still_has() {
    let forget = ["unload t --date D2", "compact t", "mirror t lake", "vacuum --keep 0s"];
    let rename = ["unload t --date D2", "compact t", "alter t --rename-to u", "mirror u lake"];
    for (steps, table) in [(&forget, "t"), (&rename, "u")] {
        let z = Scratch::new();
        z.write("load t {} --key id --date D1", "id,v|b,2");
        z.write("load t {} --date D2", "id,v|Zyxwv,1");
        z.write("mirror t lake", "");
        steps.iter().for_each(|step| drop(z.run(step)));
        assert!(lake_holds(&z, "Zyxwv"));
        let erase = format!("erase {table} Zyxwv --yes");
        assert!(z.write(&erase, "")["commit"].is_u64());
        assert_eq!(counts(&z.write(&format!("mirror {table} lake"), "")), [1, 0, 1]);
        assert!(!lake_holds(&z, "Zyxwv"));
        assert_eq!(z.write(&format!("mirror {table} lake"), "")["rewritten"], false);
    }
}

#[test]
fn a_delta_table_keeps_nothing_of_commits_that_the_store_has_lost() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|b,2");
    z.run("backup saved");
    z.write("load t {} --date D2", "id,v|Zyxwv,1");
    z.write("mirror t lake", "");
    assert_eq!(counts(&z.write("--store saved mirror t lake", "")), [1, 0, 2]);
    assert!(!lake_holds(&z, "Zyxwv"));
}

#[test]
fn a_database_follows_a_rename_unless_its_table_is_named() {
    on_each_database(|z, url| {
        z.write("load r {} --key id --date D1", "id|1");
        z.write(&format!("mirror r {url}"), "");
        z.write(&format!("mirror r {url} --target-table kept"), "");
        z.run("alter r --rename-to s");
        z.run("alter s --rename-to t");
        mirror(z, url, "id", [1, 0, 1]);
        mirror(z, url, "id", [0, 0, 0]);
        assert!(!z.attempt(&format!("append old {url} --source-table r"), "").status.success());
        assert_eq!(counts(&z.write(&format!("mirror t {url} --target-table kept"), "")), [1, 0, 1]);

        // A new table under the old name keeps that name's mirror.
        z.run("alter t --rename-to u");
        z.write("load t {} --key id --date D1", "id|2");
        assert_eq!(counts(&z.write(&format!("mirror u {url}"), "")), [1, 0, 0]);
        mirror(z, url, "id", [1, 0, 1]);
    });
}

#[test]
fn a_rename_that_a_killed_run_left_half_done_is_finished() {
    let z = Scratch::new();
    z.write("load s {} --key id --date D1", "id|1");
    z.write("mirror s sqlite://copy.db", "");
    z.run("alter s --rename-to t");
    let copy = rusqlite::Connection::open(z.path("copy.db")).unwrap();
    copy.execute_batch("ALTER TABLE s RENAME TO t").unwrap();
    mirror(&z, "sqlite://copy.db", "id", [1, 0, 1]);
}

#[test]
fn the_mirror_of_a_dropped_table_is_not_taken_over() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id|1");
    z.run("alter t --rename-to once_t");
    z.write("load t {} --key id --date D1", "id|2");
    z.write("load u {} --key id --date D1", "id|3");
    let targets = ["lake", "sqlite://copy.db --target-table t"];
    targets.iter().for_each(|target| drop(z.run(&format!("mirror t {target}"))));
    z.run("drop t");
    for target in targets {
        for table in ["u", "once_t"] {
            z.fails(REFUSED, &format!("mirror {table} {target}"), "", &["`t` of this store"]);
        }
    }
    assert_eq!(counts(&z.write("mirror once_t sqlite://copy.db", "")), [1, 0, 0]);
}

#[test]
fn a_mistyped_target_makes_nothing() {
    let z = Scratch::with_two_days();
    let names = || std::fs::read_dir(z.path("")).unwrap().count();
    let before = names();
    let doubts = [
        ("out.db", "sqlite://"),
        ("new/out.SQLITE", "sqlite://"),
        ("out.parquet", "a file"),
        ("out.csv.gz", "a file"),
        ("etl@127.0.0.1/shop", "mysql://"),
    ];
    for (target, mention) in doubts {
        z.fails(USAGE, &format!("mirror t {target}"), "", &[mention, "end it with /"]);
    }
    for rest in ["x.db?password=hunter2", "x.db;Password=hunter2", "me:hunter2@x.db"] {
        for command in ["mirror t sqlite://URL", "append u sqlite://URL --source-table t"] {
            let output = z.attempt(&command.replace("URL", rest), "");
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(said.contains("sqlite://PATH") && !said.contains("hunter2"), "{said}");
        }
    }
    assert_eq!(names(), before);
    z.write("mirror t out.db/", "");
    assert_eq!(counts(&z.write("mirror t out.db", "")), [0, 0, 0]);
}

#[test]
fn an_erased_key_is_in_no_file_of_a_delta_table() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|Zyxwv,1|b,2|c,3");
    for day in 2..=9 {
        z.write("mirror t lake --deletion-vectors", "");
        z.write(&format!("load t {{}} --date D{day}"), &format!("id,v|Zyxwv,1{day}"));
        assert_eq!(counts(&z.write("mirror t lake --deletion-vectors", "")), [1, 1, 0]);
    }
    assert!(lake_holds(&z, "Zyxwv") && lake_holds(&z, "5a79787776"));
    z.run("erase t Zyxwv --yes");
    assert_eq!(counts(&z.write("mirror t lake", "")), [2, 0, 11]);
    assert!(!lake_holds(&z, "Zyxwv") && !lake_holds(&z, "5a79787776"));
    z.write("load t {} --date D2", "id,v|b,5");
    assert_eq!(counts(&z.write("mirror t lake", "")), [1, 1, 0]);
}

#[test]
fn a_folder_that_no_mirror_made_is_left_alone() {
    let z = Scratch::with_two_days();
    assert_eq!(z.write("export t out", "")["at_commit"], 2);
    assert_eq!(z.read("out/_zstore_export"), "{\"commit\":2}\n");
    z.fails(REFUSED, "mirror t out", "", &["no mirror made it"]);
    z.fails(USAGE, "mirror t mysq:me:secret@host/db", "", &["mysql://"]);
    z.fails(USAGE, "mirror t sqlite:copy.db", "", &["sqlite://"]);
    z.fails(USAGE, "mirror t lake --target-table u", "", &["--target-table"]);
}

#[test]
fn keeping_nothing_clears_the_log_too() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|b,2");
    z.write("load t {} --date D2", "id,v|Zyxwv,1");
    z.write("mirror t lake", "");
    z.run("unload t --date D2");
    z.write("mirror t lake", "");
    z.write("mirror t lake --keep 0s", "");
    for file in zstore_testkit::files(&z.path("lake")) {
        assert!(!String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains("Zyxwv"));
    }
    z.write("load t {} --date D3", "id,v|b,3");
    assert_eq!(counts(&z.write("mirror t lake", "")), [1, 1, 0]);
}
