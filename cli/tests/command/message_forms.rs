//! Debezium's messages that differ from earlier ones only in some values, and so are not parsed.

use serde_json::{Value, json};

use super::messages::{LOAD, START, after, debezium, history, put, text};
use crate::harness::{REFUSED, Scratch};

#[test]
fn a_message_like_the_one_before_it_is_read_and_refused_as_it_is_alone() {
    let message = |id: i64, value: &str, position: &str| {
        let source = format!(r#"{{"ts_ms":{START}000,"file":"bin.000001","pos":{position}}}"#);
        format!(r#"{{"before":null,"after":{{"id":{id},"v":{value}}},"source":{source},"op":"c"}}"#)
    };
    let lines = |value, position| {
        format!("{}\n{}\n", message(1, "\"a\"", "1"), message(2, value, position))
    };
    for (value, shown) in [
        (r#""a text of over sixteen bytes, é""#, r#""a text of over sixteen bytes, é""#),
        (r#""\u00e9\\""#, r#""é\""#),
        (r#""a\\\"\/b""#, r#""a\""/b""#),
        ("-1.5e3", "-1.5e3"),
        ("-0.25", "-0.25"),
        ("1234567890123456789012345678901234.5", "1234567890123456789012345678901234.5"),
        ("false", "false"),
        ("10.25E1", "10.25E1"),
        (" true", "true"),
        ("[1]", "[1]"),
        ("null", ""),
    ] {
        let z = Scratch::new();
        z.write(LOAD, &lines(value, "2"));
        assert_eq!(z.run("query t --columns id,v"), format!("id,v\n1,a\n2,{shown}\n"));
    }
    let broken = ["01", "-01", "-", "1.", "1.e1", "1e", "nul", "\"a\tb\"", r#""\x""#, ""];
    let broken = broken.map(|value| (value, "2"));
    let positions = ["2.5", "-2", "\"2\"", "1234567.5", "-12345678"].map(|own| ("1", own));
    for (value, position) in broken.into_iter().chain(positions) {
        let z = Scratch::new();
        z.fails(REFUSED, LOAD, &lines(value, position), &["line 2"]);
    }
}

#[test]
fn positions_of_any_length_keep_their_order() {
    let positions = (0..19).flat_map(|digits| [10_i64.pow(digits), 10_i64.pow(digits) * 2 - 1]);
    let mut log = Vec::from_iter(positions.skip(1).map(|pos| put(1, pos, 1, &format!("at{pos}"))));
    while let Some(last) = log.last() {
        let expected = format!("1,at{},01,", last["source"]["pos"]);
        assert_eq!(after(&[&Vec::from_iter(log.iter().rev().cloned())]), expected);
        log.truncate(log.len().saturating_sub(3));
    }
}

#[test]
fn a_value_that_has_long_been_the_same_may_change() {
    let mut log = Vec::from_iter((1..=6).map(|n| put(1, 10 * n, 1, &format!("v{n}"))));
    log[3]["source"]["file"] = "bin.000010".into();
    log[4]["source"]["file"] = "bin.000011".into();
    log[4]["source"]["table"] = "other".into();
    let z = Scratch::new();
    z.write(&format!("{LOAD} --source-table p"), &text(&log));
    assert_eq!(history(&z), "1,v4,01,");

    log[5]["op"] = Value::Null;
    z.fails(REFUSED, LOAD, &text(&log), &["line 6", "no `op`"]);
}

#[test]
fn each_message_is_read_by_its_own_schema() {
    let message = |id: i64, unit: &str| {
        let name = format!("io.debezium.time.{unit}");
        let fields = json!([{"field": "id", "type": "int32"}, {"field": "at", "name": name}]);
        let payload = debezium("c", 0, id, json!({"id": id, "at": 1_000_000}));
        json!({"schema": {"fields": [{"field": "after", "fields": fields}]}, "payload": payload})
    };
    let units = ["Timestamp", "MicroTimestamp"].into_iter().cycle();
    let z = Scratch::new();
    z.write(LOAD, &text(&Vec::from_iter((1..=4).zip(units).map(|(id, unit)| message(id, unit)))));
    z.shows("query t --columns at", &"1970-01-01 00:16:40|1970-01-01 00:00:01|".repeat(2));
}

#[test]
fn lines_are_counted_within_messages_and_their_values() {
    let values = [json!([1]), json!([1]), json!(1), json!([1, 2]), json!(2), json!([3])];
    let message = |(pos, v)| format!("{:#}\n", debezium("c", 0, pos, json!({"id": 1, "v": v})));
    let log: String = (1..).zip(values).map(message).collect();
    let line = format!("line {}:", log.lines().count() + 1);
    Scratch::new().fails(REFUSED, LOAD, &(log + "{}"), &[&line]);
}
