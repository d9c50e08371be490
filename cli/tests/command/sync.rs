//! Syncing a database, here SQLite: keys, drift, watermarks and the file of settings.

use serde_json::{Value, json};

use crate::harness::{REFUSED, Scratch, USAGE, lines};

const SYNC: &str = "sync --config zstore.toml";

fn shop(statements: &str, settings: &str) -> Scratch {
    let z = Scratch::new();
    change(&z, statements);
    configure(&z, settings);
    z
}

fn change(z: &Scratch, statements: &str) {
    let database = rusqlite::Connection::open(z.path("shop.db")).unwrap();
    database.execute_batch(&lines(statements)).unwrap();
}

fn configure(z: &Scratch, settings: &str) {
    z.file("zstore.toml", lines(&format!("source = 'sqlite://shop.db'|{settings}")));
}

fn counts(summary: &Value) -> Value {
    json!(["inserted", "updated", "deleted", "unchanged"].map(|name| &summary[name]))
}

#[track_caller]
fn syncs(z: &Scratch, flags: &str, expected: [u64; 4]) {
    assert_eq!(counts(&z.write(&format!("{SYNC} {flags}"), "")), json!(expected));
}

#[test]
fn a_key_is_the_primary_key_or_a_unique_index_without_nulls() {
    let z = shop(
        "CREATE TABLE a (x int NOT NULL UNIQUE, y int, z int, PRIMARY KEY (z, y));
         CREATE TABLE \"b.c\" (x int UNIQUE, y int NOT NULL, z int NOT NULL UNIQUE, UNIQUE (y, z));
         CREATE TABLE none (x int UNIQUE, y int NOT NULL); CREATE UNIQUE INDEX i ON none (y) WHERE y > 0;
         CREATE TABLE other (x int); CREATE VIEW v AS SELECT 1 AS id",
        "",
    );
    let mentions =
        ["2 tables", "none: it has no primary key", "--exclude-tables other", "`key = …`"];
    z.fails(REFUSED, SYNC, "", &mentions);
    configure(&z, "exclude_tables = ['other']|[tables.none]|key = 'y'|[tables.v]|key = 'id'");
    z.run(SYNC);
    let keys = Vec::from_iter(z.run("tables --json").lines().map(|line| {
        let table: Value = serde_json::from_str(line).unwrap();
        json!([table["table"], table["key"]])
    }));
    assert_eq!(json!(keys), json!([["a", "z,y"], ["b.c", "z"], ["none", "y"], ["v", "id"]]));
}

#[test]
fn drift_is_shown_by_a_dry_run_and_followed_in_one_commit() {
    let z = shop(
        "CREATE TABLE a (id int PRIMARY KEY, n int, t int, flag int); INSERT INTO a VALUES (1, 5, 7, 1), (2, 6, 8, 0)",
        "[tables.a]|schema = 'flag:bool'",
    );
    z.run(&format!("{SYNC} --date D1"));
    change(
        &z,
        "ALTER TABLE a ADD COLUMN valid_from text; UPDATE a SET n = 5.5, t = 'x' WHERE id = 1;
         CREATE TABLE b (id int PRIMARY KEY, valid_to text)",
    );
    z.prints(
        &format!("{SYNC} --date D2 --dry-run"),
        "a: 0 inserted, 1 updated, 0 deleted, 1 unchanged|  changed n from int to float|  \
         changed t from int to string|  added valid_from:string|  named a version's start _valid_from|\
         b: 0 inserted, 0 updated, 0 deleted, 0 unchanged|  created|  named a version's end _valid_to|\
         all tables: 0 inserted, 1 updated, 0 deleted, 1 unchanged (dry run)",
    );
    assert_eq!(z.write(&format!("{SYNC} --date D2"), "")["commit"], 2);
    z.prints(
        "query a",
        "id,n,t,flag,valid_from,_valid_from,valid_to|1,5.0,7,true,,D1,D2|1,5.5,x,true,,D2,|2,6.0,8,false,,D1,",
    );
    assert_eq!(z.write(&format!("{SYNC} --date D2"), "")["commit"], Value::Null);
}

#[test]
fn a_new_column_with_a_default_opens_no_version() {
    let z = shop("CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1), (2)", "");
    z.run(&format!("{SYNC} --date D1"));
    change(
        &z,
        "ALTER TABLE a ADD n int NOT NULL DEFAULT -1; ALTER TABLE a ADD t text DEFAULT 'it''s';
         ALTER TABLE a ADD d date DEFAULT 'D1'; ALTER TABLE a ADD e text DEFAULT ''; UPDATE a SET n = 3 WHERE id = 2",
    );
    syncs(&z, "--date D2", [0, 1, 0, 1]);
    z.shows("query a --columns id,n,t,d,valid_to", "1,-1,it's,D1,|2,-1,it's,D1,D2|2,3,it's,D1,");
}

#[test]
fn what_vanishes_is_refused_with_every_reason_and_its_remedies() {
    let z = shop(
        "CREATE TABLE a (id int PRIMARY KEY, tel text); INSERT INTO a VALUES (1, 'x');
         CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (1); CREATE TABLE c (id int PRIMARY KEY)",
        "",
    );
    z.run(&format!("{SYNC} --date D1"));
    change(&z, "ALTER TABLE a RENAME tel TO phone; DELETE FROM b; DROP TABLE c");
    let mentions =
        ["3 tables", "alter a --rename tel=phone", "--on-empty clear", "--exclude-tables c"];
    z.fails(REFUSED, &format!("{SYNC} --date D2"), "", &mentions);
    z.run("alter a --rename tel=phone");
    syncs(&z, "--date D2 --on-empty clear --exclude-tables c", [0, 0, 1, 1]);
    syncs(&z, "--date D3 --tables a,b", [0, 0, 0, 1]);
}

#[test]
fn updates_are_capped_by_the_flag_the_file_or_the_table() {
    let z = shop(
        "CREATE TABLE a (id int PRIMARY KEY, v int); INSERT INTO a VALUES (1, 0), (2, 0), (3, 0)",
        "",
    );
    z.run(&format!("{SYNC} --date D1"));
    change(&z, "UPDATE a SET v = 1 WHERE id < 3");
    let (sync, mentions) = (format!("{SYNC} --date D2"), ["2 of 3 keys", "--max-updates 67%"]);
    z.fails(REFUSED, &format!("{sync} --max-updates 50%"), "", &mentions);
    z.run("alter a --max-updates 50%");
    z.fails(REFUSED, &sync, "", &mentions);
    configure(&z, "max_updates = '100%'|[tables.a]|max_updates = '60%'");
    z.fails(REFUSED, &sync, "", &["more than 60%"]);
    syncs(&z, "--date D2 --max-updates 67%", [0, 2, 0, 1]);
}

const EVENTS: &str = "CREATE TABLE a (id int PRIMARY KEY, v text, at datetime);
    INSERT INTO a VALUES (1, 'a', 'D1 08:00:00'), (2, 'b', 'D1T09:00:00'), (3, 'c', 'D1 10:00:00')";

#[test]
fn a_watermark_bounds_the_read_and_goes_with_the_table() {
    let z = shop(EVENTS, "[tables.a]|incremental = 'at'");
    syncs(&z, "", [3, 0, 0, 0]);
    syncs(&z, "", [0, 0, 0, 1]);
    change(
        &z,
        "INSERT INTO a VALUES (4, 'late', 'D1 09:30:00'), (5, 'ahead', '2999-01-01 00:00:00')",
    );
    syncs(&z, "", [1, 0, 0, 1]);
    assert_eq!(z.write("status a", "")["watermark"], "2024-05-01 10:00:00");
    configure(&z, "[tables.a]|incremental = 'at'|lookback = '1h'");
    syncs(&z, "", [1, 0, 0, 3]);

    change(&z, "ALTER TABLE a ADD COLUMN w int; UPDATE a SET w = id");
    syncs(&z, "", [0, 5, 0, 0]);
    z.shows("query a --columns id,w --where 'id < 3'", "1,1|2,2");
    z.run("truncate a");
    syncs(&z, "", [5, 0, 0, 0]);
    z.run("unload a --date D1");
    syncs(&z, "", [4, 0, 0, 1]);
    change(&z, "INSERT INTO a (id) VALUES (6)");
    z.fails(REFUSED, SYNC, "", &["`at` is NULL"]);
}

#[test]
fn hard_deletes_are_found_and_so_are_the_keys_that_return() {
    let z = shop(EVENTS, "[tables.a]|incremental = 'at'|hard_deletes = true");
    z.run(&format!("{SYNC} --date D2"));
    change(&z, "DELETE FROM a WHERE id = 1");
    syncs(&z, "--date D3", [0, 0, 1, 1]);
    change(&z, "INSERT INTO a VALUES (1, 'back', 'D1 08:00:00'), (4, 'late', 'D1 07:00:00')");
    syncs(&z, "--date D4", [2, 0, 0, 1]);
    // The source's clock is ahead of the sync's.
    change(&z, "UPDATE a SET v = 'x', at = 'D5 09:00:00' WHERE id = 2");
    syncs(&z, "--date D5", [0, 1, 0, 1]);
    change(&z, "DELETE FROM a WHERE id = 2");
    syncs(&z, "--date D5", [0, 0, 1, 0]);
    z.shows(
        "query a --columns id,v,valid_from,valid_to",
        "1,a,D1 08:00:00,D3 00:00:00|1,back,D4 00:00:00,|2,b,D1 09:00:00,D5 09:00:00|\
         2,x,D5 09:00:00,D5 09:00:00.000001|3,c,D1 10:00:00,|4,late,D4 00:00:00,",
    );
    change(&z, "DELETE FROM a WHERE id > 1");
    z.fails(REFUSED, &format!("{SYNC} --max-deletes 50%"), "", &["delete 2 of 3 keys"]);
    change(&z, "DELETE FROM a");
    z.fails(REFUSED, SYNC, "", &["--on-empty clear"]);
    syncs(&z, "--on-empty clear", [0, 0, 3, 0]);
    syncs(&z, "", [0, 0, 0, 0]);
    z.run("verify");
}

#[test]
fn a_row_that_is_read_again_is_the_present_and_leaves_the_past_alone() {
    let z = shop(EVENTS, "[tables.a]|incremental = 'at'|hard_deletes = true");
    z.run(&format!("{SYNC} --date D2"));
    change(&z, "DELETE FROM a WHERE id = 1");
    z.run(&format!("{SYNC} --date D3"));
    change(&z, "INSERT INTO a VALUES (1, 'back', 'D1 08:00:00')");
    z.run(&format!("{SYNC} --date D4"));
    change(&z, "ALTER TABLE a ADD w int; UPDATE a SET w = 7");
    z.run(&format!("{SYNC} --date D5"));
    z.shows(
        "query a --where id=1 --columns v,w,valid_from,valid_to",
        "a,,D1 08:00:00,D3 00:00:00|back,,D4 00:00:00,D5 00:00:00|back,7,D5 00:00:00,",
    );
}

#[test]
fn a_load_does_the_same_for_one_table_with_times_of_any_spelling() {
    for (first, second, format) in [
        ("1714550400", "1714554000", "--date-format epoch-s"),
        ("'D1T16:00:00+08:00'", "'D1T09:00:00Z'", ""),
        ("'D1'", "'D2'", "--time-type date"),
    ] {
        let z = shop(
            &format!(
                "CREATE TABLE a (\"Row Id\" int PRIMARY KEY, change text, at);
                 INSERT INTO a VALUES (1, 'a', {first}), (2, 'b', {first}), (3, 'c', {second})"
            ),
            "",
        );
        let load = format!(
            "load a sqlite://shop.db --source-table a --incremental at --hard-deletes \
             --rename 'Row Id=id' --time-zone Asia/Shanghai {format}"
        );
        assert_eq!(counts(&z.write(&load, "")), json!([3, 0, 0, 0]));
        change(
            &z,
            &format!("DELETE FROM a WHERE change = 'a'; INSERT INTO a VALUES (4, 'd', {first})"),
        );
        assert_eq!(counts(&z.write(&load, "")), json!([1, 0, 1, 1]), "{first}");
        z.shows("query a --current --columns id,change", "2,b|3,c|4,d");
    }
}

#[test]
fn a_mistake_in_the_file_is_a_usage_error_with_its_line() {
    let z = shop(EVENTS, "");
    for (settings, mentions) in [
        ("[tables.a]|untraked = ['v']", &["line 3", "`untracked`"][..]),
        ("|vaccum = {}", &["line 3", "`vacuum`"]),
        ("[vacuum]|keep = 'long'", &["line 3", "`keep`"]),
        ("date = ", &["line 2"]),
        ("[tables.a]|lookback = '1h'", &["[tables.a]", "--incremental"]),
        ("[tables.a]|dry_run = true", &["whole sync"]),
        ("tables = 'mysql://me:secret@host/shop'", &["line 2", "me:***@host"]),
    ] {
        configure(&z, settings);
        z.fails(USAGE, SYNC, "", mentions);
    }
    configure(&z, "[tables.b]");
    z.fails(REFUSED, SYNC, "", &["b: ", "no such table"]);
}

#[test]
fn the_file_has_dates_other_sources_a_vacuum_and_paths_from_its_folder() {
    let z = shop(EVENTS, "");
    z.file("job/rates.csv", "id,rate\n1,2\n");
    z.file(
        "job/zstore.toml",
        lines(
            "source = 'sqlite://../shop.db'|date = D1|[tables.first]|source_table = 'a'|where = 'id = 1'|\
             exclude = ['at']|[tables.rates]|sources = 'rates.csv'|key = 'id'|[vacuum]|keep = '0s'",
        ),
    );
    let report = z.write("sync --config job/zstore.toml", "");
    assert_eq!((&report["commit"], &report["steps"][0]["step"]), (&json!(1), &json!("vacuum")));
    assert_eq!(report["tables"][1]["schema_changes"], json!(["created"]));
    z.shows("query first", "1,a,D1,");
    z.shows("query rates", "1,2,D1,");
    z.fails(REFUSED, "query a", "", &["no table `a`"]);
}

#[test]
fn retention_is_in_the_commit_and_old_rows_are_still_read() {
    let z = shop(EVENTS, "[tables.a]|incremental = 'at'|[retention]|'*' = '2d'");
    z.run(&format!("{SYNC} --date D1"));
    change(&z, "UPDATE a SET v = 'x', at = 'D2 08:00:00' WHERE id = 1");
    let report = z.write(&format!("{SYNC} --date D5"), "");
    assert_eq!((&report["commit"], &report["steps"][0]["versions"]), (&json!(2), &json!(1)));
    syncs(&z, "--date D6", [0, 0, 0, 1]);
    z.shows("query a --columns id,v,valid_from", "1,x,D2 08:00:00|2,b,D1 09:00:00|3,c,D1 10:00:00");
    configure(&z, "[retention]|b = '2d'");
    z.fails(USAGE, SYNC, "", &["`b`"]);
}

#[test]
fn a_mirror_that_fails_holds_back_only_the_vacuum_and_none_is_synced_itself() {
    let mirrors = "[[mirrors]]|target = 'sqlite://shop.db'|target_table = 'old_{table}'|[vacuum]";
    let z = shop(EVENTS, &format!("[[mirrors]]|target = 'sqlite://no/such.db'|{mirrors}"));
    let output = z.attempt(&format!("--json {SYNC}"), "");
    let [report, error]: [Value; 2] =
        [&output.stdout, &output.stderr].map(|text| serde_json::from_slice(text).unwrap());
    assert_eq!((&report["commit"], &error["reason"]), (&json!(1), &json!("unfinished")));
    assert_eq!((&report["steps"][0]["inserted"], &report["steps"][1]), (&json!(3), &Value::Null));
    configure(&z, mirrors);
    let report = z.write(SYNC, "");
    assert_eq!(
        (&report["tables"][1], &report["steps"][1]["step"]),
        (&Value::Null, &json!("vacuum"))
    );
}

#[test]
fn a_date_in_the_future_expires_nothing_that_is_still_to_be_kept() {
    let z = shop(EVENTS, "[tables.a]|incremental = 'at'|[retention]|'*' = '36500d'");
    z.run(SYNC);
    change(&z, "UPDATE a SET v = 'x', at = 'D2 08:00:00' WHERE id = 1");
    let report = z.write(&format!("{SYNC} --date 2924-01-01"), "");
    assert_eq!((&report["updated"], &report["steps"][0]["versions"]), (&json!(1), &json!(0)));
}

#[test]
fn a_misspelt_name_lets_no_table_and_no_column_in() {
    let tables = "CREATE TABLE users (id int PRIMARY KEY, secret text);
        CREATE TABLE a (id int PRIMARY KEY)";
    let z = shop(tables, "");
    for settings in [
        "exclude_tables = ['user']",
        "exclude_tables = ['Users']",
        "[tables.Users]|exclude = ['secret']",
        "only_tables = ['users']|[tables.user]|exclude = ['secret']",
    ] {
        configure(&z, settings);
        z.fails(REFUSED, SYNC, "", &["write `users`"]);
    }
    configure(&z, "exclude_tables = ['users', 'sessions']");
    syncs(&z, "--date D1", [0, 0, 0, 0]);
}
