//! The order of messages that come in several loads.

use serde_json::{Value, json};

use super::messages::{LOAD, START, after, debezium, history, put, text, truncate};
use crate::harness::{REFUSED, Scratch};

/// A change of key 1 from the value `old`, or an insert if that is empty.
fn canal(second: i64, old: &str, new: &str) -> Value {
    let (kind, es) = (if old.is_empty() { "INSERT" } else { "UPDATE" }, (START + second) * 1000);
    json!({"type": kind, "es": es, "data": [{"id": "1", "v": new}], "old": [{"v": old}]})
}

fn after_canal(flags: &str, loads: &[&[Value]]) -> String {
    let (z, load) = (Scratch::new(), format!("load t {{}} --key id --input-format canal {flags}"));
    loads.iter().for_each(|messages| _ = z.write(&load, &text(messages)));
    z.run("verify");
    history(&z)
}

#[test]
fn a_snapshot_row_with_no_position_gives_way_to_a_later_change() {
    let read = [debezium("r", 5, 0, json!({"id": 1, "v": "read"}))];
    for second in [3, 5] {
        let change = [put(second, 10, 1, "new")];
        assert_eq!(after(&[&read, &change, &read, &change]), "1,new,05,");
    }
    assert_eq!(after(&[&[put(5, 10, 1, "new")], &read]), "1,new,05,");
    let old = [put(1, 10, 1, "old")];
    assert_eq!(after(&[&old, &read, &old]), "1,old,01,05 1,read,05,");
}

#[test]
fn the_old_values_tell_a_clock_that_is_behind_from_a_late_file() {
    let [a, b, c] = [canal(1, "", "a"), canal(5, "a", "b"), canal(3, "b", "c")].map(|own| [own]);
    assert_eq!(after_canal("", &[&a, &b, &c, &b, &a, &c]), "1,a,01,05 1,c,05,");
    assert_eq!(after_canal("", &[&a, &c, &b]), "1,a,01,03 1,c,03,");

    let c = [canal(7, "b", "c")];
    for loads in [[&c, &b, &a], [&c, &a, &b], [&b, &c, &a], [&a, &c, &b]] {
        let loads = loads.map(|own| &own[..]);
        assert_eq!(after_canal("", &loads), "1,a,01,05 1,b,05,07 1,c,07,");
        assert_eq!(after_canal("--time-type date", &loads), "1,c,2024-05-01,");
    }
}

#[test]
fn with_nothing_else_to_go_by_a_later_load_is_later_unless_it_is_plainly_older() {
    let [a, b, old] = [put(5, 0, 1, "a"), put(3, 0, 1, "b"), put(-3600, 0, 1, "old")].map(|m| [m]);
    assert_eq!(after(&[&a, &b, &a, &old]), "1,old,2024-05-01 09:00:00,05 1,b,05,");
}

#[test]
fn another_server_or_a_far_lower_file_shows_at_once_that_a_log_began_anew() {
    let from = |second, server: i64, file: &str, pos| {
        let mut message = put(second, pos, 1, file);
        message["source"]["server_id"] = server.into();
        message["source"]["file"] = file.into();
        message
    };
    let z = Scratch::new();
    z.write(LOAD, &text(&[from(0, 1, "a.9", 900)]));
    for new in [from(0, 2, "b.9", 4), from(1, 1, "a.1", 4), from(31, 1, "a.9", 4), truncate(1, 4)] {
        z.fails(REFUSED, LOAD, &text(&[new]), &["--no-positions"]);
    }
    z.write(LOAD, &text(&[from(31, 1, "late.9", 4), from(0, 1, "a.9", 900)]));
    assert_eq!(history(&z), "1,a.9,31,");
    z.write(&format!("{LOAD} --no-positions"), &text(&[from(31, 2, "b.1", 4)]));
    assert_eq!(history(&z), "1,b.1,31,");
}

#[test]
fn a_long_transaction_may_be_redelivered_within_its_load() {
    let (ahead, behind) = (put(50, 10, 1, "a"), put(1, 20, 1, "b"));
    assert_eq!(after(&[&[ahead.clone(), behind, ahead]]), "1,b,50,");
}

#[test]
fn an_update_keeps_a_column_that_the_table_gains_later() {
    let insert = [debezium("c", 1, 1, json!({"id": 1, "v": "a", "doc": "long"}))];
    let others = [put(2, 2, 1, "b"), debezium("c", 3, 3, json!({"id": 1, "v": "c"}))];
    assert_eq!(after(&[&others, &insert]), "1,a,long,01,02 1,b,long,02,03 1,c,,03,");
}

#[test]
fn a_redelivery_within_a_load_does_not_undo_a_change_whose_clock_is_behind() {
    let (a, b) = ([canal(1, "", "a")], canal(5, "a", "b"));
    let rewound = [b.clone(), canal(3, "b", "c"), a[0].clone(), b.clone()];
    assert_eq!(after_canal("", &[&a, &rewound]), "1,a,01,05 1,c,05,");
    let twice = [b.clone(), canal(3, "b", "a"), b, canal(3, "b", "a")];
    assert_eq!(after_canal("", &[&a, &twice]), "1,a,01,");
}

#[test]
fn on_a_date_table_a_message_with_no_position_meets_a_snapshot_by_its_time_of_day() {
    let message = text(&[canal(5, "", "log")]);
    for (time, winner) in [("08:00:00", "log"), ("12:00:00", "snapshot")] {
        let snapshot = format!("--snapshot --date 2024-05-01T{time}");
        let loads =
            [("--input-format canal", message.as_str()), (snapshot.as_str(), "id,v|1,snapshot")];
        for order in [[0, 1, 0], [1, 0, 1]] {
            let z = Scratch::new();
            for (count, at) in order.into_iter().enumerate() {
                let (flags, input) = loads[at];
                z.write(&format!("load t {{}} --key id --time-type date {flags}"), input);
                if count > 0 {
                    assert_eq!(history(&z), format!("1,{winner},2024-05-01,"), "{order:?}");
                }
            }
            z.run("verify");
        }
    }
}
