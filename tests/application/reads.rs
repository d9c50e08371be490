//! Parameters, ranges of keys, versions and joins.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zstore::arrow_array::types::Int32Type;
use zstore::arrow_array::{ArrayRef, Int16Array, ListArray, RecordBatch, TimestampNanosecondArray};
use zstore::{ErrorKind, Filter, Input, Load, Spelling, Store, TableSpec, Time, Value, Version};
use zstore_testkit::{assert_fails, assert_refused, commit, may};

use super::{Row, current, rows, store_of};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Word {
    id: String,
}

fn words(scan: zstore::Scan) -> Vec<String> {
    rows::<Word>(scan).into_iter().map(|word| word.id).collect()
}

#[test]
fn parameters_and_prefixes_stay_text() {
    let store = store_of::<Word>();
    let all =
        ["?", "a", "a%", "a%b", "a' OR 'x' = 'x", "ab", "aÿ", "b"].map(|id| Word { id: id.into() });
    commit(&store, |txn| txn.load_rows("t", Load::increment(may(1)), &all));
    let kept = |filter| words(current(&store).filter(filter));
    let typed = "a' OR 'x' = 'x";
    assert_eq!(
        kept(Filter::with("(id = ?) OR (id IN ('?', ?))", [typed, "b"]).unwrap()),
        ["?", typed, "b"]
    );
    assert_eq!(
        kept(Filter::with("id LIKE ? OR id = ?", [Value::from("_b"), Value::Null]).unwrap()),
        ["ab"]
    );
    assert_eq!(kept(Filter::starts_with("id", "a%")), ["a%", "a%b"]);
    assert_fails(Filter::with("id = ?", ["a", "b"]), ErrorKind::Usage, &["1 of `?`", "2 values"]);

    assert_eq!(words(current(&store).key_starts_with("a%")), ["a%", "a%b"]);
    assert_eq!(words(current(&store).key_starts_with("a").key_range("ab"..)), ["ab", "aÿ"]);
    assert_eq!(current(&store).key_starts_with("").count().unwrap(), 8);
}

#[test]
fn a_long_range_and_many_keys_cross_blocks_and_segments() {
    let store = Store::options().threads(2).memory(2_000_000).temporary().unwrap();
    store.ensure_table("t", TableSpec::history::<Row<i8>>(["id"]).unwrap()).unwrap();
    for (day, step) in [(1, 1), (2, 3), (3, 500)] {
        let changed = (0..5000).step_by(step).map(|id| Row { id, v: day });
        commit(&store, |txn| txn.load_iter("t", Load::increment(may(day)), changed));
    }
    let (all, table) =
        (rows::<Row<i8>>(current(&store)), store.view().unwrap().history("t").unwrap());
    assert_eq!(rows::<Row<i8>>(table.current().key_range(100..=4000)), all[100..=4000]);
    assert_eq!(rows::<Row<i8>>(table.current().key_range(4500..).limit(2)), all[4500..4502]);
    let found = table.get_many::<Row<i8>>((0..5000).rev(), may(3)).unwrap();
    assert!(found.into_iter().rev().map(|version| version.unwrap().row).eq(all));
    assert_eq!(table.get_many::<Row<i8>>([0; 0], may(3)).unwrap(), []);

    assert_refused(table.current().key_starts_with(1).count(), &["`id`", "range"]);
    assert_fails(table.current().key_prefix((1, 2)).count(), ErrorKind::Usage, &["(id)"]);
    assert_fails(table.diff(may(1), may(2)).key_prefix(1).count(), ErrorKind::Usage, &["filter"]);
}

/// The key 1 holds NULL from 1 May, and 5 from 3 May.
fn spelled_table() -> zstore::HistoryTable {
    let store = Store::temporary().unwrap();
    let spelling = Spelling::new().inclusive_end(true).open_end("9999-12-31");
    store
        .ensure_table(
            "t",
            TableSpec::history::<Row<Option<i64>>>(["id"]).unwrap().spelling(spelling),
        )
        .unwrap();
    commit(&store, |txn| {
        txn.put("t", may(1), &Row { id: 1, v: None::<i64> })?;
        txn.put("t", may(3), &Row { id: 1, v: 5 })
    });
    store.view().unwrap().history("t").unwrap()
}

#[test]
fn versions_are_those_of_a_lookup_however_their_ends_are_spelled() {
    let table = spelled_table();
    let get = |day| table.get::<Row<Option<i64>>>(1, may(day)).unwrap().unwrap();
    assert_eq!(rows::<Version<_>>(table.versions()), [get(1), get(3)]);
    assert_eq!(rows::<Version<_>>(table.as_of(may(2))), [get(1)]);
}

#[test]
fn a_join_tells_no_version_from_a_version_of_nulls() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Order {
        who: i64,
        at: Time,
        v: String,
    }
    let table = spelled_table();
    let orders = [(1, 2), (2, 2), (1, 4)].map(|(who, day)| Order {
        who,
        at: may(day).into(),
        v: "own".into(),
    });
    let joined = table.join_on(Input::rows(&orders).unwrap(), "at", ["who"]).unwrap();
    let found =
        orders.clone().map(|order| table.get::<Row<Option<i64>>>(order.who, order.at).unwrap());
    assert!(found[0].is_some() && found[1].is_none());
    assert_eq!(
        rows::<(Order, Option<Version<_>>)>(joined.clone()),
        Vec::from_iter(orders.into_iter().zip(found))
    );
    assert!(joined.rows::<(Order, Row<Option<i64>>)>().unwrap().nth(1).unwrap().is_err());
}

#[test]
fn a_join_returns_the_callers_arrays_untouched() {
    let at = TimestampNanosecondArray::from(vec![1_714_900_000_000_000_001; 3])
        .with_timezone("Asia/Tokyo");
    let lists =
        ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), None, Some([None])]);
    let ids = Int16Array::from(vec![1, 2, 1]);
    let columns: [(_, ArrayRef); 3] =
        [("id", Arc::new(ids)), ("at", Arc::new(at)), ("lists", Arc::new(lists))];
    let orders = RecordBatch::try_from_iter(columns).unwrap();
    let joined = spelled_table().join(orders.clone(), "at").unwrap();
    let first = |scan: zstore::Scan| scan.batches().unwrap().next().unwrap().unwrap();
    assert_eq!(first(joined.clone()).project(&[0, 1, 2]).unwrap(), orders);
    assert_eq!(first(joined.clone()).schema(), joined.schema().unwrap());
    let unmatched = first(
        joined.filter("v IS NULL AND id = 2".parse().unwrap()).columns(["lists", "valid_to", "at"]),
    );
    assert_eq!(unmatched.project(&[2, 0]).unwrap(), orders.project(&[1, 2]).unwrap().slice(1, 1));
}
