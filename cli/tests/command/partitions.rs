//! Partitioned tables.

use serde_json::json;
use zstore::Time;
use zstore::jiff::tz::{TimeZone, offset};

use crate::harness::{REFUSED, Scratch, USAGE};

fn two_levels() -> Scratch {
    let z = Scratch::new();
    z.write("overwrite t {} --partition shop --partition day", "id,shop,day|1,a,D1|2,a,D2|3,b,D1");
    z
}

#[test]
fn a_first_write_partitions_by_its_spec() {
    let z = Scratch::new();
    assert_eq!(
        z.run_with("append t {} --partition day=D1", "id|1|2"),
        "t: appended 2 rows (commit 1)\n"
    );
    z.prints("query t", "id,day|1,D1|2,D1");
    let described = z.write("describe t", "");
    assert_eq!(described["options"], json!({"partition-by": "day"}));
    assert_eq!(described["columns"][1], json!({"name": "day", "type": "date"}));
    assert!(z.run("tables").contains("t,partitioned,,2,"));
    assert!(z.run("log t").contains(",t,append,,,,,rows=2,"));
    z.fails(REFUSED, "append t {} --partition-by id", "id,day|3,D1", &["--partition-by day"]);
}

#[test]
fn a_dynamic_overwrite_with_no_rows_names_what_it_kept() {
    let z = two_levels();
    let output = z.attempt("overwrite t {} --partition shop=a --quiet", "id,day");
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success());
    for part in ["2 partitions", "shop=a, day=2024-05-02", "--on-empty clear"] {
        assert!(warning.contains(part) && !warning.contains("shop=b"), "{warning}");
    }
    assert_eq!(z.write("overwrite t {} --partition shop=a --on-empty keep", "id,day")["kept"], 2);
    z.fails(REFUSED, "overwrite t {} --on-empty fail", "id,shop,day", &["no rows"]);
    z.fails(REFUSED, "overwrite t {} --partition shop=a --partition day=D1", "", &["--on-empty"]);
    assert_eq!(z.write("overwrite t {} --partition shop=a --on-empty clear", "")["emptied"], 2);
    z.shows("query t", "3,b,D1");
    assert!(z.run("partitions t").starts_with("shop,day,rows,bytes,commit\na,2024-05-01,0,0,2\n"));
}

#[test]
fn a_dry_run_counts_and_commits_nothing() {
    let z = two_levels();
    for (command, count, expected) in [
        ("overwrite t {} --prune", "dropped", json!(2)),
        ("append t {}", "rows", json!(1)),
        ("truncate t --partition day=D1", "rows", json!(2)),
        ("drop t --partition shop=a", "partitions", json!(2)),
        ("drop t", "commit", json!(null)),
    ] {
        let summary = z.write(&format!("{command} --dry-run"), "id,shop,day|9,a,D1");
        assert_eq!((&summary[count], &summary["commit"]), (&expected, &json!(null)), "{command}");
    }
    z.shows("query t", "1,a,D1|2,a,D2|3,b,D1");
}

#[test]
fn truncate_and_drop_take_partitions_or_a_table_of_either_kind() {
    let z = two_levels();
    z.prints("truncate t --partition day=D1", "t: truncated 2 rows, 2 partitions (commit 2)");
    z.prints("drop t --partition shop=b", "t: dropped 0 rows, 1 partition (commit 3)");
    z.shows("query t --partition shop=a", "2,a,D2");
    z.fails(REFUSED, "drop t --partition shop=b", "", &["no partition with shop=b"]);
    z.fails(USAGE, "drop t --partition shop", "", &["--partition"]);
    z.write("load h --from-table t --key id --date D1", "");
    z.fails(REFUSED, "truncate h --partition id=2", "", &["history table"]);
    assert_eq!(z.write("truncate h", "")["rows"], 1);
    z.shows("query h", "");
    z.write("drop h", "");
    z.write("drop t", "");
    z.shows("tables", "");
}

#[test]
fn a_retry_with_a_load_id_commits_nothing() {
    let z = Scratch::new();
    for command in ["append a {}", "overwrite b {}", "load c {} --key id --date D1"] {
        let write = |rows| z.write(&format!("{command} --load-id once"), rows);
        assert_eq!(write("id|1")["already_loaded"], false);
        let retried = write("id|2");
        assert_eq!((&retried["already_loaded"], &retried["commit"]), (&json!(true), &json!(null)));
    }
    z.shows("query a", "1");
}

#[test]
fn a_table_is_a_source() {
    let z = two_levels();
    z.write("append u --from-table t --from-partition shop=a --rename id=n --exclude day", "");
    z.prints("query u", "n|1|2");
    z.write("load h --from-table u --key n --date D1", "");
    z.write("import copy --from-table h --key n", "");
    z.shows("query copy", "1,D1,|2,D1,");
    for flags in ["{}", "--delimiter ;", "--null x"] {
        z.fails(USAGE, &format!("append u --from-table u {flags}"), "n|1", &[]);
    }
    z.fails(USAGE, "append u {} --from-partition shop=a", "n|1", &["--from-partition"]);
    z.fails(USAGE, "load h --from-table u --date-from-name", "", &["--from-table"]);
}

#[test]
fn flags_of_the_other_kind_of_table_are_refused() {
    let z = two_levels();
    z.write("load h {} --key id --date D1", "id|1");
    for command in [
        "query t --current",
        "query t --to D1",
        "query t --open-end x",
        "alter t --untracked id --yes",
        "alter t --max-deletes 5%",
        "as-of t D1",
        "load t {} --date D1",
        "query h --partition id=1",
        "partitions h",
        "append h {}",
    ] {
        z.fails(REFUSED, command, "id|1", &["table"]);
    }
    z.fails(USAGE, "create u --schema id:int --first-start D1", "", &["--first-start"]);
    z.fails(USAGE, "create u --schema id:int --key id --partition-by id", "", &["--partition-by"]);
}

#[test]
fn bad_input_names_its_place() {
    let z = two_levels();
    z.fails(REFUSED, "append t {} --partition shop=a", "id,shop,day|4,a,D1|5,b,D1", &["line 3"]);
    z.fails(REFUSED, "overwrite t {}", "id,shop,day|4,a,D1|5,b,soon", &["line 3", "`day`"]);
    z.fails(REFUSED, "append t {} --partition day=soon", "id,shop|4,a", &["--partition day"]);
    z.fails(REFUSED, "query t --partition id=1", "", &["partitioned by shop, day"]);
}

#[test]
fn on_empty_fail_refuses_a_file_of_zero_bytes_among_others() {
    let z = two_levels();
    z.file("cut.csv", "");
    let rows = "id,shop,day|9,a,D1";
    z.fails(REFUSED, "overwrite t {} cut.csv --on-empty fail", rows, &["cut.csv is empty"]);
}

#[test]
fn a_table_made_from_a_header_alone_gets_its_types_from_the_first_rows() {
    let z = Scratch::new();
    z.write("overwrite t {} --partition day=D1 --schema id:int", "id,v,w");
    z.write("overwrite t {} --partition day=D2", "id,v,w|1,1.50,x");
    z.shows("query t", "1,1.5,x,D2");
}

#[test]
fn an_empty_partition_value_is_never_null() {
    let z = two_levels();
    z.write(r"append t {} --partition 'day=\N'", "id,shop|4,a");
    for command in ["overwrite t {}", "append t {}", "query t", "truncate t", "drop t"] {
        z.fails(REFUSED, &format!("{command} --partition day="), "id,shop|5,a", &[r"day=\N"]);
    }
    let output = z.attempt("append t {} --partition shop=", "id,day|6,D1");
    assert!(String::from_utf8(output.stderr).unwrap().contains("the empty string"));
    z.shows("query t --partition shop=", r#"6,"",D1"#);
}

#[test]
fn a_date_partition_may_be_today_or_yesterday() {
    let z = Scratch::new();
    let now = || "now".parse::<Time>().unwrap().instant().unwrap();
    let today = || TimeZone::fixed(offset(14)).to_datetime(now()).date();
    let before = today();
    z.write("append t {} --partition day=today --time-zone +14:00", "id|1");
    z.write("append t {} --partition day=yesterday", "id|2");
    let (rows, found) = (z.run("query t"), z.run("query t --partition day=today"));
    if before == today() {
        assert_eq!(rows, format!("id,day\n2,{}\n1,{before}\n", before.yesterday().unwrap()));
        assert_eq!(found, format!("id,day\n1,{before}\n"));
    }
    z.write("append words {} --partition pt=today --schema pt:string", "id|1");
    z.shows("query words", "1,today");
}
