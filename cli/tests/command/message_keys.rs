//! Messages that change a key, or that lack it.

use serde_json::{Value, json};

use super::messages::{LOAD, after, debezium, history, text};
use crate::harness::{REFUSED, Scratch};

const UNAVAILABLE: &str = "__debezium_unavailable_value";

#[test]
fn a_changed_key_takes_an_unchanged_value_from_its_old_row_or_is_refused() {
    let first = debezium("c", 1, 1, json!({"id": 1, "note": "long"}));
    let moved = |before: Value, row: Value| {
        let mut message = debezium("u", 2, 2, row);
        message["before"] = before;
        message
    };
    let toasted = json!({"id": 2, "note": UNAVAILABLE});
    let whole = moved(json!({"id": 1, "note": "long"}), toasted.clone());
    assert_eq!(after(&[&[first.clone(), whole]]), "1,long,01,02 2,long,02,");

    let z = Scratch::new();
    z.write(LOAD, &text(&[first]));
    let bare = [
        debezium("c", 2, 2, toasted.clone()),
        moved(json!({"id": 1}), json!({"id": 2})),
        moved(json!({"id": 1}), toasted),
    ];
    for one in bare.chunks(1) {
        z.fails(REFUSED, LOAD, &text(one), &["line 1", "`note`", "--allow-missing"]);
    }
    z.write(&format!("{LOAD} --allow-missing"), &text(&bare[2..]));
    assert_eq!(history(&z), "1,long,01,02 2,,02,");
}

#[test]
fn a_delete_with_blanks_for_its_key_is_refused() {
    let postgresql = |op, lsn: i64, row| {
        let mut message = debezium(op, lsn, 0, row);
        message["source"]["lsn"] = lsn.into();
        text(&[message])
    };
    let row = json!({"id": 7, "code": "a", "n": 5, "shop": 3, "zero": 0});
    let padded = json!({"id": 7, "code": "", "n": 0, "shop": null, "zero": 0});
    for key in ["code", "n", "shop", "id,shop", "id,zero"] {
        let (z, load) =
            (Scratch::new(), format!("load t {{}} --input-format debezium --key {key}"));
        z.write(&load, &postgresql("c", 1, row.clone()));
        let delete = postgresql("d", 2, padded.clone());
        if key == "id,zero" {
            assert_eq!([1, 2].map(|_| z.write(&load, &delete)["deleted"].clone()), [1, 0]);
        } else {
            z.fails(REFUSED, &load, &delete, &["line 1", "REPLICA IDENTITY FULL", "--key"]);
        }
    }
}

#[test]
fn a_delete_that_is_padded_with_a_zero_does_not_take_the_key_zero() {
    let postgresql = |op: &str, lsn: i64, row: Value| {
        let mut message = debezium(op, lsn, 0, row);
        message["source"]["lsn"] = lsn.into();
        message
    };
    let (z, load) = (Scratch::new(), "load t {} --input-format debezium --key n");
    let log = [
        postgresql("c", 1, json!({"id": 1, "n": 0, "v": ""})),
        postgresql("c", 2, json!({"id": 2, "n": 5, "v": "y"})),
        postgresql("d", 3, json!({"id": 2, "n": 0, "v": ""})),
    ];
    z.fails(REFUSED, load, &text(&log), &["line 3", "REPLICA IDENTITY FULL"]);
    z.write(load, &text(&log[..2]));
    z.fails(REFUSED, load, &text(&log[2..]), &["line 1", "REPLICA IDENTITY FULL"]);
    z.write(load, &text(&[postgresql("d", 4, json!({"id": 1, "n": 0, "v": ""}))]));
    assert_eq!(history(&z), "1,0,\"\",01,04 2,5,y,02,");
}
