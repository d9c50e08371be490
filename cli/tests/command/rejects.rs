//! `--rejects`, and the other flags for imperfect rows.

use serde_json::{Value, json};

use crate::harness::{REFUSED, Scratch, USAGE};

const HEADER: &str = "id,name,age,reject_place,reject_reason,reject_text\n";

#[test]
fn bad_rows_are_set_aside_in_order_with_their_place_and_reason() {
    let z = Scratch::with_two_days();
    z.write("alter t --type age:int", "");
    z.file("day.csv", "id,name,age\n4,Al,40\n5,\"B\no\",old\n6,Cy\n7,Di,7.5\n8,Ed,8,x\n9,Fi,9\n");
    let summary = z.write("load t day.csv --date D3 --rejects bad.jsonl", "");
    assert_eq!([&summary["inserted"], &summary["rejected"]], [2, 4]);
    z.shows("diff t D2 D3 --columns id,age", "4,40|9,9");

    let rejects = z.read("bad.jsonl");
    let rejects: Vec<Value> =
        rejects.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
    let column = |name: &str| Value::from_iter(rejects.iter().map(|row| row[name].clone()));
    let places = [3, 5, 6, 7].map(|line| format!("day.csv, line {line}"));
    assert_eq!(column("reject_place"), json!(places));
    assert_eq!(column("age"), json!(["old", null, "7.5", null]));
    assert_eq!(column("reject_text"), json!([null, "6,Cy", null, "8,Ed,8,x"]));
    assert!(rejects[0]["reject_reason"].to_string().contains("`old` is not an int"));
    assert!(rejects[3]["reject_reason"].to_string().contains("4 cells instead of 3"));
}

#[test]
fn a_first_load_infers_its_types_without_the_ragged_rows() {
    let z = Scratch::new();
    let summary =
        z.write("load t {} --key id --date D1 --rejects bad.csv", "id,age|1,5|Total|2,10");
    assert_eq!(summary["rejected"], 1);
    assert_eq!(z.read("bad.csv").lines().count(), 2);
    z.shows("as-of t D1 --where 'age > 9'", "2,10");
}

#[test]
fn operations_stay_with_their_rows_and_a_delete_needs_only_its_key() {
    let z = Scratch::with_two_days();
    let log = "id,name,age,op|8,x,old,u|0,x,0,u|1,x,old,d|4,Al,40,u";
    let summary =
        z.write("load t {} --date D3 --op-column op --where 'id > 0' --rejects bad.csv", log);
    assert_eq!(summary["rejected"], 1);
    z.shows("diff t D2 D3 --columns change,id", "delete,1|insert,4");
    assert!(z.read("bad.csv").contains("\n8,x,old,u,"));
}

#[test]
fn the_file_is_that_of_the_last_write_that_succeeded() {
    let z = Scratch::with_two_days();
    z.file("bad.csv", "earlier");
    let duplicates = "id,name,age|4,a,old|5,a,1|5,b,1";
    z.fails(REFUSED, "load t {} --date D3 --rejects bad.csv", duplicates, &["id=5"]);
    assert_eq!(z.read("bad.csv"), "earlier");
    assert_eq!(
        z.write("load t {} --date D3 --rejects bad.csv", "id,name,age|4,a,1")["rejected"],
        0
    );
    assert_eq!(z.read("bad.csv"), HEADER);
}

#[test]
fn a_rejected_row_never_becomes_a_delete_or_replaces_its_source() {
    let z = Scratch::with_two_days();
    z.file("in/day.csv", "id,name,age\n4,a,old\n");
    z.fails(USAGE, "load t in --date D3 --snapshot --rejects bad.csv", "", &["--snapshot"]);
    z.fails(REFUSED, "load t in --date D2 --replace --rejects bad.csv", "", &["every row"]);
    z.fails(USAGE, "load t in/day.csv --date D3 --rejects in/../in/day.csv", "", &["source"]);
    z.fails(USAGE, "load t in --date D3 --rejects in/bad.csv", "", &["source"]);
    assert!(!z.path("bad.csv").exists());
}

#[test]
fn flags_say_what_ambiguous_rows_mean() {
    let z = Scratch::new();
    let flags = "--date-format %d.%m.%Y --decimal-comma --allow-short-rows";
    let rows = "id;born;price|1;03.04.1990;1,5|2;31.12.1985|3;01.01.2000;2";
    z.write(
        &format!("load t {{}} --key id --date D1 {flags} --where \"born < '2000-01-01'\""),
        rows,
    );
    z.shows("as-of t D1", "1,1990-04-03,1.5|2,1985-12-31,");
}

#[test]
fn partitions_take_rejects_but_are_not_emptied_by_them() {
    let z = Scratch::new();
    z.write("overwrite t {} --partition p=a", "n|1");
    let append = "append t {} --partition p=a --rejects bad.csv --load-id x";
    assert_eq!(z.write(append, "n|2|two")["rejected"], 1);
    z.write(append, "n|2|two");
    assert!(z.read("bad.csv").contains("two"));
    z.fails(REFUSED, "overwrite t {} --partition p=a --rejects bad.csv", "n|two", &["every row"]);
    z.shows("query t --where \"p = 'a'\"", "1,a|2,a");
}

#[test]
fn numbers_are_read_as_ledgers_write_them() {
    let z = Scratch::new();
    z.write("append t {} --schema n:float", "n|−3|(3.75)|3.75-|１．５|1 234.5");
    z.shows("query t", "-3.0|-3.75|-3.75|1.5|1234.5");
    for text in ["1 2", "(-3)", "3--", "()"] {
        z.fails(REFUSED, "append t {}", &format!("n|{text}"), &[text]);
    }
}

#[test]
fn the_log_counts_the_rejected_rows_of_every_file() {
    let z = Scratch::with_two_days();
    z.file("in/D3.csv", "id,name,age\n4,a,old\n5,b,1\n");
    z.file("in/D4.csv", "id,name,age\n6,c\n7,d,old\n");
    assert_eq!(z.write("load t in --date-from-name --rejects bad.csv", "")["rejected"], 3);
    z.write("overwrite p {} --schema n:int --rejects bad.csv", "n|1|x|y");
    z.write("append p {} --rejects bad.csv", "n|1|x");
    let log = z.run("log");
    let counts: Vec<_> = log.split("rejected=").skip(1).map(|rest| &rest[..1]).collect();
    assert_eq!(counts, ["1", "2", "3"], "{log}");
}
