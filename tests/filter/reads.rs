//! Every kind of read takes a filter.

use zstore::jiff::civil::date;
use zstore::{HistoryTable, Load, Spelling};

use super::scratch::{Scratch, assert_keeps, batch, spec};

const SCHEMA: &str = "id:int v:string";

/// Key 1 changes on the second day, key 2 goes and key 3 comes.
fn two_days() -> (Scratch, HistoryTable) {
    let scratch = Scratch::new(1 << 20);
    let first = Load::snapshot(date(2024, 5, 1));
    let options = spec(SCHEMA).key(["id"]).first_start(date(1900, 1, 1));
    scratch.load("t", first.table(options), batch(SCHEMA, &["1;a", "2;b"]));
    scratch.load("t", Load::snapshot(date(2024, 5, 2)), batch(SCHEMA, &["1;c", "3;a"]));
    let table = scratch.store.view().unwrap().history("t").unwrap();
    (scratch, table)
}

#[test]
fn starts_and_ends_are_tested_as_they_are_shown() {
    let (_scratch, table) = two_days();
    assert_keeps(
        &table.versions(),
        &[
            ("valid_to IS NULL", &[1, 3]),
            ("valid_to = '2024-05-02'", &[1, 2]),
            ("valid_from < '2000-01-01'", &[1, 2, 3]),
        ],
    );
    assert_keeps(&table.as_of(date(2024, 5, 1)), &[("valid_to IS NOT NULL", &[1, 2])]);
    for open in ["9999-12-31", "9999-99-99"] {
        let spelling = Spelling::new().end_column("till").open_end(open).inclusive_end(true);
        assert_keeps(
            &table.versions().spelling(spelling).open_end_as_text(),
            &[
                (&format!("till = '{open}'"), &[1, 3]),
                ("till IS NULL", &[]),
                ("till = '2024-05-01'", &[1, 2]),
                ("till > '2030-01-01' AND till > valid_from", &[1, 3]),
            ],
        );
    }
}

#[test]
fn a_diff_and_a_join_are_filtered_by_their_results() {
    let (_scratch, table) = two_days();
    let diff = table.diff_with_old(date(2024, 5, 1), date(2024, 5, 2));
    assert_keeps(&diff, &[("change = 'delete'", &[2]), ("v <> old_v", &[1]), ("v = 'a'", &[])]);
    let orders = batch("id at", &["1;2024-05-01", "1;2024-05-02", "2;2024-05-02"]);
    let mut columns = orders.columns().to_vec();
    columns[0] = std::sync::Arc::new(zstore::arrow_array::Int64Array::from(vec![1, 1, 2]));
    let orders =
        zstore::arrow_array::RecordBatch::try_from_iter(["id", "at"].into_iter().zip(columns));
    let joined = table.join(orders.unwrap(), "at").unwrap();
    assert_keeps(&joined, &[("v = 'c'", &[1]), ("v IS NULL", &[2]), ("TRUE", &[1, 1, 2])]);
}

#[test]
fn filters_add_up_and_come_before_the_limit() {
    let (_scratch, table) = two_days();
    assert_keeps(&table.versions().limit(1), &[("id > 1", &[2])]);
    assert_keeps(&table.versions().filter("v = 'a'".parse().unwrap()), &[("id > 1", &[3])]);
    assert_keeps(&table.versions_of(1), &[("v = 'c'", &[1]), ("v = 'b'", &[])]);
}
