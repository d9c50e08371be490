//! The messages of Debezium, Canal and Maxwell: what they say, and in what order.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{REFUSED, Scratch, USAGE};

/// 2024-05-01 10:00:00.
pub const START: i64 = 1_714_557_600;

/// A message with no position where `pos` is 0.
pub fn debezium(op: &str, second: i64, pos: i64, row: Value) -> Value {
    let file = if pos == 0 { "" } else { "bin.000009" };
    let source = json!({"db": "shop", "table": "p", "ts_ms": (START + second) * 1000, "file": file, "pos": pos});
    json!({if op == "d" { "before" } else { "after" }: row, "source": source, "op": op})
}

pub fn put(second: i64, pos: i64, id: i64, value: &str) -> Value {
    debezium("u", second, pos, json!({"id": id, "v": value}))
}

pub fn truncate(second: i64, pos: i64) -> Value {
    debezium("t", second, pos, Value::Null)
}

pub fn text(messages: &[Value]) -> String {
    messages.iter().map(|message| format!("{message}\n")).collect()
}

pub const LOAD: &str = "load t {} --key id --input-format debezium";

/// The versions of `t`, with times as their seconds.
pub fn history(z: &Scratch) -> String {
    let rows = z.run("query t").replace("2024-05-01 10:00:", "");
    rows.lines().skip(1).collect::<Vec<_>>().join(" ")
}

pub fn after(loads: &[&[Value]]) -> String {
    let z = Scratch::new();
    loads.iter().for_each(|messages| _ = z.write(LOAD, &text(messages)));
    z.run("verify");
    history(&z)
}

#[test]
fn what_has_no_row_is_passed_over() {
    let others = [
        Value::Null,
        json!({"schema": null, "payload": null}),
        json!({"ts_ms": 5}),
        json!({"schema": {}, "payload": {"status": "BEGIN", "id": "7"}}),
        json!({"source": {"db": "shop", "table": "other"}, "ddl": "DROP TABLE other"}),
        json!({"op": "m", "source": {"table": ""}, "message": {"prefix": "x"}}),
    ];
    let all = [&others[..], &[put(1, 1, 1, "a")]].concat();
    assert_eq!(after(&[&others, &all, &others]), "1,a,01,");
}

#[test]
fn a_change_that_is_later_in_the_log_wins_however_the_log_is_cut_and_repeated() {
    let log = [put(1, 10, 1, "a"), put(5, 20, 1, "b"), put(3, 30, 1, "c"), put(7, 40, 1, "d")];
    let expected = "1,a,01,05 1,c,05,07 1,d,07,";
    for cut in 1..log.len() {
        let (first, second) = log.split_at(cut);
        assert_eq!(after(&[first, second, first, second, &log[2..3]]), expected, "{cut}");
        assert_eq!(after(&[second, first]), expected, "{cut}, backwards");
        assert_eq!(after(&[&[second, first, second].concat()]), expected, "{cut}, in one load");
    }
}

#[test]
fn without_positions_the_input_is_the_order_and_a_repeat_is_known_by_its_content() {
    let log = [put(1, 0, 1, "a"), put(5, 0, 1, "b"), put(3, 0, 1, "c"), put(1, 0, 1, "a")];
    assert_eq!(after(&[&log]), "1,a,01,05 1,c,05,");
    assert_eq!(after(&[&[put(1, 0, 1, "a"), put(1, 0, 1, "b"), put(1, 0, 1, "a")]]), "1,a,01,");

    let z = Scratch::new();
    z.write(&format!("{LOAD} --time-type date"), &text(&log));
    z.shows("query t", "1,c,D1,");
}

#[test]
fn files_follow_their_numbers_unless_one_is_plainly_older() {
    let z = Scratch::new();
    z.file("log/9.json", text(&[put(5, 0, 1, "a")]));
    z.file("log/10.json", text(&[put(4, 0, 1, "b")]));
    z.file("log/11.json", text(&[put(-3600, 0, 1, "old")]));
    z.run("load t log --key id --input-format debezium");
    assert_eq!(history(&z), "1,old,2024-05-01 09:00:00,05 1,b,05,");
}

#[test]
fn a_log_that_begins_anew_is_refused_until_positions_are_left_aside() {
    let z = Scratch::new();
    let (old, new) = (put(0, 900, 1, "a"), put(1800, 4, 1, "b"));
    z.fails(REFUSED, LOAD, &text(&[old.clone(), new.clone()]), &["line 2", "--no-positions"]);
    z.write(LOAD, &text(&[old]));
    z.fails(
        REFUSED,
        LOAD,
        &text(std::slice::from_ref(&new)),
        &["line 1", "id=1", "--no-positions"],
    );
    z.write(&format!("{LOAD} --no-positions"), &text(&[new]));
    z.shows("query t --columns v", "a|b");
}

#[test]
fn postgresql_goes_by_the_commit_and_sql_server_by_its_lsns() {
    let sources = [
        [
            json!({"sequence": "[\"90\",\"100\"]", "lsn": 100}),
            json!({"sequence": "[\"110\",\"95\"]", "lsn": 95}),
        ],
        [
            json!({"commit_lsn": "00000027:000001d0:0009"}),
            json!({"commit_lsn": "00000027:000001d0:000a"}),
        ],
        [json!({"file": "bin.999999", "pos": 9}), json!({"file": "bin.1000000", "pos": 4})],
    ];
    for [earlier, later] in sources {
        let message = |source, v| json!({"op": "r", "after": {"id": 1, "v": v}, "source": source, "ts_ms": START * 1000});
        assert_eq!(after(&[&[message(later, "new"), message(earlier, "old")]]), "1,new,00,");
    }
}

#[test]
fn a_truncate_takes_what_came_before_it_in_the_log_and_nothing_else() {
    let log = [put(1, 10, 1, "a"), put(4, 20, 2, "b"), truncate(3, 30), put(2, 40, 3, "c")];
    let expected = "1,a,01,04 3,c,04,";
    for cut in 1..log.len() {
        let (first, second) = log.split_at(cut);
        assert_eq!(after(&[first, second, first, &log[2..3], &log[1..2]]), expected, "{cut}");
    }
    let same_second = [put(1, 10, 1, "a"), put(4, 20, 2, "b"), truncate(4, 30), put(4, 40, 3, "c")];
    assert_eq!(after(&[&same_second[3..], &same_second[2..3], &same_second[..2]]), expected);

    let bare = [put(1, 0, 1, "a"), put(4, 0, 2, "b"), truncate(3, 0), put(2, 0, 3, "c")];
    assert_eq!(after(&[&bare, &bare]), expected);
}

#[test]
fn a_truncate_that_comes_before_its_table_is_refused_and_not_forgotten() {
    let (z, alone) = (Scratch::new(), text(&[truncate(3, 30)]));
    z.fails(REFUSED, LOAD, &alone, &["a truncate and no row", "create the table first"]);
    z.run("create t --schema id:int,v:string --key id --time-type timestamp");
    z.write(LOAD, &alone);
    z.write(LOAD, &text(&[put(1, 10, 1, "a")]));
    assert_eq!(history(&z), "1,a,01,03");
}

#[test]
fn the_position_of_a_truncate_outlasts_a_rewrite_and_goes_with_its_day() {
    let z = Scratch::new();
    z.write(LOAD, &text(&[put(1, 10, 1, "a"), truncate(4, 30)]));
    z.run("alter t --type id:string");
    z.write(LOAD, &text(&[put(4, 20, 2, "b")]));
    assert_eq!(history(&z), "1,a,01,04");
    z.fails(
        USAGE,
        &format!("{LOAD} --replace --from D1 --to D2"),
        &text(&[truncate(4, 30)]),
        &["truncate"],
    );
    z.write(&format!("{LOAD} --replace --from D1 --to D2"), &text(&[put(4, 20, 2, "b")]));
    assert_eq!(history(&z), "2,b,04,");
    z.fails(REFUSED, &format!("{LOAD} --max-deletes 50%"), &text(&[truncate(5, 40)]), &["1 of 1"]);
}

#[test]
fn a_changed_key_closes_the_old_one_in_every_tool() {
    let (old, new) = (json!({"id": 1, "v": "a"}), json!({"id": 2, "v": "a"}));
    let mut moved = debezium("u", 2, 2, new.clone());
    moved["before"] = old.clone();
    let canal = |kind, second, row: &Value, old| json!({"type": kind, "es": (START + second) * 1000, "pkNames": ["id"], "data": [row], "old": old});
    let maxwell = |kind, second, row: &Value, old| json!({"type": kind, "ts": START + second, "primary_key_columns": ["id"], "data": row, "old": old});
    let logs = [
        ("debezium --key id", [debezium("c", 1, 1, old.clone()), moved]),
        (
            "canal",
            [canal("INSERT", 1, &old, Value::Null), canal("UPDATE", 2, &new, json!([{"id": 1}]))],
        ),
        (
            "maxwell",
            [maxwell("insert", 1, &old, Value::Null), maxwell("update", 2, &new, json!({"id": 1}))],
        ),
    ];
    for (flags, log) in logs {
        for rename in ["", "--rename v=w"] {
            let z = Scratch::new();
            z.write(&format!("load t {{}} --input-format {flags} {rename}"), &text(&log));
            assert_eq!(history(&z), "1,a,01,02 2,a,02,", "{flags}");
        }
    }
}

#[test]
fn an_update_keeps_what_it_lacks_and_an_insert_does_not() {
    let first = debezium("c", 1, 1, json!({"id": 1, "v": "a", "doc": "long"}));
    let toasted =
        debezium("u", 2, 2, json!({"id": 1, "v": "b", "doc": "__debezium_unavailable_value"}));
    let added = debezium("u", 3, 3, json!({"id": 1, "n": 7}));
    let again = debezium("c", 4, 4, json!({"id": 1, "v": "c"}));
    let log = [first, toasted, added, again];
    let expected = "1,a,long,,01,02 1,b,long,,02,03 1,b,long,7,03,04 1,c,,,04,";
    let by_name = |loads: &[&[Value]]| {
        let z = Scratch::new();
        z.run("create t --key id --schema id:int,v:string,doc:string --time-type timestamp");
        loads.iter().for_each(|messages| _ = z.write(LOAD, &text(messages)));
        history(&z)
    };
    assert_eq!(by_name(&[&log]), expected);
    assert_eq!(by_name(&[&log[3..], &log[2..3], &log[1..2], &log[..1]]), expected);
}

#[test]
fn several_tables_need_a_name() {
    let z = Scratch::new();
    let of = |db: &str, table: &str| json!({"type": "insert", "ts": START, "database": db, "table": table, "data": {"id": 1, "v": db}});
    let log = text(&[of("eu", "orders"), of("us", "orders"), of("eu", "items")]);
    let load = "load t {} --key id --input-format maxwell";
    z.fails(REFUSED, load, &log, &["eu.items, eu.orders, us.orders", "--source-table"]);
    z.fails(REFUSED, &format!("{load} --source-table orders"), &log, &["eu.orders, us.orders"]);
    z.fails(REFUSED, &format!("{load} --source-table order"), &log, &["no message", "eu.items"]);
    z.write(&format!("{load} --source-table us.orders"), &log);
    z.warns(&format!("{load} --source-table idle"), &log, &["no message"]);
    assert_eq!(history(&z), "1,us,00,");
}

#[test]
fn a_message_that_cannot_be_read_refuses_the_load_with_its_line() {
    let z = Scratch::new();
    let good = format!("{:#}\n\n", put(1, 1, 1, "a"));
    let line = format!("line {}", good.lines().count() + 1);
    for (bad, problem) in [
        (r#"{"op": "c", "after": {"id""#, "not JSON"),
        (r#"{"id": 1, "ts_ms": 5}"#, "no `op`"),
        (r#"{"op": "x", "source": {"db": "shop", "table": "p"}}"#, "`x`"),
        (r#"{"op": "d", "ts_ms": 1}"#, "no `before`"),
        (r#"{"op": "c", "after": {"id": 1}}"#, "no time"),
        (r#"{"op": "c", "after": {"id": 1, "id": 2}, "ts_ms": 1}"#, "twice"),
        (r#"{"op": "c", "after": "text"}"#, "--input-format debezium"),
        ("[]", "array"),
    ] {
        z.fails(REFUSED, LOAD, &format!("{good}{bad}"), &[&line, problem]);
    }
    z.fails(
        REFUSED,
        LOAD,
        &format!("{good}{}", debezium("c", 1, 2, json!({"v": "a"}))),
        &[&line, "NULL"],
    );
    z.fails(REFUSED, "load t {} --key id --input-format canal", &good, &["line 1", "no `type`"]);
}

#[test]
fn options_that_messages_replace_are_refused() {
    let z = Scratch::new();
    for flags in ["--date D1", "--snapshot", "--op-column op", "--delimiter ,", "--decimal-comma"] {
        z.fails(USAGE, &format!("{LOAD} {flags}"), "", &[flags.split(' ').next().unwrap()]);
    }
    z.fails(USAGE, "load t {} --key id --date D1 --no-positions", "id|1", &["--no-positions"]);
    z.fails(USAGE, "append t {} --input-format canal", "", &["only a load"]);
}

#[test]
fn a_pipe_larger_than_the_memory_keeps_its_lines_and_its_order() {
    let (z, count) = (Scratch::new(), 6000);
    let padding = "x".repeat(1000);
    let message = |n: i64| debezium("c", 0, 0, json!({"id": n % 3, "n": n, "text": padding}));
    let log = text(&Vec::from_iter((0..count).map(message)));
    let load = |log: &str| {
        let mut command = z.command("--memory 16MB load t - --key id --input-format debezium", "");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(log.as_bytes()).unwrap();
        String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap()
    };
    let keyless = debezium("c", 0, 0, json!({"n": 1}));
    assert!(load(&format!("{log}{keyless}")).contains("standard input, line 6001"));
    assert_eq!(load(&log), "");
    z.shows("query t --columns id,n", "0,5997|1,5998|2,5999");
}
