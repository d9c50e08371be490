//! Flags, output and exit codes. The tests of `zstore-sql` cover the language.

use std::fs;

use serde_json::json;
use zstore::Store;

use crate::harness::{BUSY, DAMAGED, IO_FAILURE, REFUSED, Scratch, USAGE, lines};

/// Also has a table `p`, from commit 3.
fn with_partitions() -> Scratch {
    let z = Scratch::with_two_days();
    z.write("overwrite p {} --partition pt", "id,pt|1,a|2,b");
    z
}

#[test]
fn a_query_prints_rows_as_any_read_does() {
    let z = Scratch::with_two_days();
    let sql = r#"sql "SELECT name, age + 1 FROM t FOR SYSTEM_TIME AS OF 'D2' ORDER BY id""#;
    z.prints(sql, "name,age + 1|张三,20|Bo,");
    z.shows(&format!("{sql} --null NULL"), "张三,20|Bo,NULL");
    z.prints("--json sql 'SELECT max(age) AS oldest FROM t'", r#"{"oldest":30}"#);
    z.prints("sql '-- no rows\nSELECT id FROM t WHERE false;' --quiet", "id");
    z.run(&format!("{sql} --output out.parquet"));
    z.write("overwrite copy out.parquet", "");
    z.prints("query copy", "name,age + 1|张三,20|Bo,");
}

#[test]
fn without_a_zone_the_present_is_on_the_clock_of_the_machine() {
    let z = Scratch::new();
    let before = zstore::jiff::Timestamp::now();
    z.write("append p {}", "id|1");
    let sql = r#"sql "SELECT to_unixtime(now()), now(), from_unixtime(0) FROM p""#;
    let output = z.command(sql, "").env("TZ", "Asia/Tokyo").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let cells: Vec<_> = text.lines().last().unwrap().split(',').collect();
    let now = zstore::jiff::Timestamp::from_second(cells[0].parse().unwrap()).unwrap();
    assert!(
        (before.as_second()..=zstore::jiff::Timestamp::now().as_second())
            .contains(&now.as_second())
    );
    assert_eq!(cells[1][..19], now.in_tz("Asia/Tokyo").unwrap().strftime("%F %T").to_string());
    assert_eq!(cells[2], "1970-01-01 00:00:00");
}

#[test]
fn an_insert_prints_the_summary_of_its_write() {
    let z = with_partitions();
    let appended = z.write(r#"sql "INSERT INTO p VALUES (3, 'a')""#, "");
    assert_eq!(appended, json!({"commit": 4, "rows": 1}));
    let replaced = z.write(r#"sql "INSERT OVERWRITE p PARTITION (pt='b') SELECT id FROM p""#, "");
    let expected =
        json!({"commit": 5, "rows": 3, "replaced": 1, "emptied": 0, "dropped": 0, "kept": 0});
    assert_eq!(replaced, expected);

    let nothing = "sql 'INSERT OVERWRITE p SELECT * FROM p WHERE id < 0'";
    let warning = String::from_utf8(z.attempt(nothing, "").stderr).unwrap();
    assert!(warning.contains("pt=b") && warning.contains("--on-empty"), "{warning}");
    z.fails(REFUSED, &format!("{nothing} --on-empty fail"), "", &["no rows"]);
    z.prints("query p --count", "5");
    z.run(&format!("{nothing} --on-empty clear"));
    z.prints("query p --count", "0");
}

#[test]
fn a_query_is_the_source_of_any_write() {
    let z = with_partitions();
    let load = "load h --key id --date D1 --sql 'SELECT upper(pt) AS w, id FROM p'";
    assert_eq!(z.write(&format!("{load} --dry-run"), "")["commit"], json!(null));
    z.write(&format!("{load} --rename w=v --where 'id > 1'"), "");
    z.prints("as-of h D1", "v,id|B,2");
    let log = r#"load h --time-column at --sql "SELECT 2 AS id, 'C' AS v, 'D2' AS at""#;
    assert_eq!(z.write(log, "")["updated"], 1);
    z.fails(
        REFUSED,
        "load h --date D3 --snapshot --sql 'SELECT id, v FROM h LIMIT 0'",
        "",
        &["no rows"],
    );

    z.write("overwrite p --partition pt=a --sql 'SELECT count(*) AS id FROM t'", "");
    for _ in 0..2 {
        z.write("append p --load-id once --sql 'SELECT * FROM p'", "");
    }
    z.shows("query p", "4,a|4,a|2,b|2,b");
}

#[test]
fn flags_choose_the_commit_or_the_stage() {
    let z = with_partitions();
    let count = "sql 'SELECT count(*) FROM t'";
    z.shows(count, "4");
    z.shows(&format!("{count} --at-commit 1"), "2");
    let log = z.run("log t --json");
    let first: serde_json::Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    z.shows(&format!("{count} --known-at {}", first["time"]), "2");

    z.run(r#"--stage s sql "INSERT INTO p VALUES (3, 'c')""#);
    z.run("--stage s append total --sql 'SELECT sum(id) AS n FROM p'");
    z.shows("--stage s sql 'SELECT max(id), max(n) FROM p, total'", "3,6");
    z.shows("sql 'SELECT max(id) FROM p'", "2");
    z.run("stage publish s");
    z.shows("sql 'SELECT max(id), max(n) FROM p, total'", "3,6");
}

#[test]
fn memory_and_threads_reach_the_engine() {
    let z = with_partitions();
    let whole = "SELECT cardinality(array_agg(value)) AS n FROM range(2000000)";
    z.shows(&format!("sql '{whole}'"), "2000000");
    for command in ["sql", "append n --sql"] {
        z.fails(REFUSED, &format!("{command} '{whole}' --memory 16MB"), "", &["--memory"]);
    }
    let plan = z.run("sql 'EXPLAIN SELECT pt, count(*) FROM p GROUP BY pt' --threads 5");
    assert!(plan.contains("RoundRobinBatch(5)"), "{plan}");
}

#[test]
fn a_flag_that_would_do_nothing_is_a_usage_error() {
    let z = with_partitions();
    for (command, mention) in [
        ("sql 'SELECT 1' --on-empty keep", "INSERT OVERWRITE"),
        ("sql 'SELECT 1' --stage s --at-commit 1", "--stage"),
        ("sql 'INSERT INTO p SELECT * FROM p' --on-empty keep", "INSERT OVERWRITE"),
        ("sql 'INSERT INTO p SELECT * FROM p' --output out.csv", "--output"),
        ("sql 'INSERT INTO p SELECT * FROM p' --at-commit 3", "newest commit"),
        ("sql 'INSERT INTO p SELECT * FROM p' --known-at now", "newest commit"),
        ("append p --sql 'INSERT INTO p SELECT * FROM p'", "only the SELECT"),
        ("append p {} --sql 'SELECT * FROM p'", "--sql"),
        ("append p --from-table p --sql 'SELECT * FROM p'", "--sql"),
        ("append p --from-partition pt=a --sql 'SELECT * FROM p'", "--from-table"),
        ("append p --delimiter , --sql 'SELECT * FROM p'", "--sql"),
        ("append p --null x --sql 'SELECT * FROM p'", "--null"),
        ("load t --date-from-name --sql 'SELECT * FROM t'", "--sql"),
    ] {
        z.fails(USAGE, command, "id,pt|3,c", &[mention]);
    }
}

#[test]
fn each_failure_has_its_exit_code() {
    let z = with_partitions();
    z.fails(USAGE, "sql 'SELECT * FORM t'", "", &["line 1"]);
    z.fails(USAGE, "sql 'DELETE FROM p'", "", &["DELETE"]);
    z.fails(REFUSED, "sql 'SELECT * FROM u'", "", &["no table `u`"]);
    z.fails(REFUSED, "sql 'SELECT CAST(name AS INT) FROM t'", "", &["张三"]);
    z.fails(REFUSED, "sql 'SELECT 1' --store nowhere", "", &["nowhere"]);

    let mut holder = Store::open(z.store()).unwrap().begin();
    holder.compact("p").unwrap();
    z.fails(BUSY, "sql 'INSERT INTO p SELECT * FROM p' --wait 0s", "", &["another writer"]);
    drop(holder);

    let sort = "sql 'SELECT value FROM range(2000000) ORDER BY value % 7' --memory 16MB";
    z.file("plain", lines("no folder"));
    let unspilled = z.command(sort, "").env("TMPDIR", z.path("plain")).output().unwrap();
    assert_eq!(unspilled.status.code(), Some(IO_FAILURE), "{unspilled:?}");

    for segment in fs::read_dir(z.store().join("segments")).unwrap() {
        fs::write(segment.unwrap().path(), "cut short").unwrap();
    }
    z.fails(DAMAGED, "sql 'SELECT max(age) FROM t'", "", &[".segment"]);
    z.fails(DAMAGED, "append q --sql 'SELECT * FROM p'", "", &[".segment"]);
}
