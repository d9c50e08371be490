//! Rows in and out: the caller's structs, Arrow batches and streams.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};
use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::{ArrayRef, Int32Array, RecordBatch, RecordBatchIterator, StringArray};
use zstore::arrow_schema::ArrowError;
use zstore::jiff::civil::{Date, DateTime, date};
use zstore::{ErrorKind, Input, Load, Store, TableSpec};

use super::fixture::{Fixture, Named, may, named, spec, text};

fn batch(ids: Vec<i32>, name: &str) -> RecordBatch {
    let names = Arc::new(StringArray::from(vec![name; ids.len()])) as ArrayRef;
    RecordBatch::try_from_iter([(" NAME ", names), ("Id", Arc::new(Int32Array::from(ids)))])
        .unwrap()
}

#[test]
fn structs_with_dates_and_a_composite_key_come_back_as_they_went_in() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Member {
        region: String,
        id: u32,
        born: Date,
        seen: Option<DateTime>,
        score: f64,
    }
    let spec = TableSpec::history::<Member>(["region", "id"]).unwrap();
    let fixture = Fixture::with(Store::options(), spec);
    let old = Member { region: "EU".into(), id: 7, born: date(1969, 2, 3), seen: None, score: 0.1 };
    let new = Member { seen: Some(may(2).at(8, 0, 0, 1000)), ..old.clone() };
    for (day, member) in [(1, &old), (2, &new)] {
        fixture.commit(|txn| txn.load_rows("t", Load::increment(may(day)), &[member]));
    }

    let table = fixture.table();
    let then = table.get::<Member>(("EU", 7), may(1)).unwrap().unwrap();
    assert_eq!(
        (then.row, then.valid_from, then.valid_to),
        (old, may(1).into(), Some(may(2).into()))
    );
    assert_eq!(table.get::<Member>(("US", 7), may(1)).unwrap(), None);
    let now: zstore::Result<Vec<Member>> = table.as_of(may(9)).rows().unwrap().collect();
    assert_eq!(now.unwrap(), [new]);
}

#[test]
fn a_batchs_columns_match_in_any_order_case_and_width() {
    let fixture = Fixture::new();
    fixture.commit(|txn| txn.load("t", Load::increment(may(1)), batch(vec![2, 1], "a")));
    assert_eq!(fixture.history(), "1a[1,) 2a[1,)");
}

#[test]
fn a_first_load_creates_its_table_from_a_stream() {
    let fixture = Fixture::new();
    let batches = [batch(vec![3], "a"), batch(vec![], "b"), batch(vec![1, 2], "c")];
    let schema = batches[0].schema();
    let input = Input::stream(RecordBatchIterator::new(batches.map(Ok), schema));
    let load = Load::snapshot(may(1)).table(TableSpec::new().key(["id"]));
    assert_eq!(fixture.commit(|txn| txn.load("new", load, input)).inserted, 3);
    let description = fixture.store.view().unwrap().describe("new").unwrap();
    assert_eq!((description.key, description.rows), (vec!["Id".to_owned()], 3));
}

#[test]
fn a_stream_that_fails_midway_loads_nothing() {
    let first = batch(vec![1], "a");
    let (schema, failure) = (first.schema(), ArrowError::ParseError("cut off".into()));
    let input = Input::stream(RecordBatchIterator::new([Ok(first), Err(failure)], schema));
    Fixture::new().fails(ErrorKind::Refused, &["cannot read the input"], |txn| {
        txn.load("t", Load::increment(may(1)), input)
    });
}

#[test]
fn a_refusal_does_not_wait_for_the_next_batch_of_a_stream() {
    let names = batch(vec![0; 1000], "a").column(0).clone();
    let columns = [("name", names), ("id", Arc::new(Int32Array::new_null(1000)))];
    let keyless = RecordBatch::try_from_iter(columns).unwrap();
    let (schema, pulled) = (keyless.schema(), Arc::new(AtomicUsize::new(0)));
    let counter = Arc::clone(&pulled);
    let batches = std::iter::repeat_n(keyless, 2).map(move |batch| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(batch)
    });
    let input = Input::stream(RecordBatchIterator::new(batches, schema));
    Fixture::new().fails(ErrorKind::Refused, &["is NULL"], |txn| {
        txn.load("t", Load::increment(may(1)), input)
    });
    assert_eq!(pulled.load(Ordering::Relaxed), 1);
}

#[test]
fn a_scan_gives_the_named_columns_in_their_order_even_with_no_rows() {
    let scan = Fixture::new().table().as_of(may(1)).columns(["valid_to", "ID"]);
    let batches = scan.batches().unwrap();
    let names = Vec::from_iter(batches.schema().fields().iter().map(|field| field.name().clone()));
    assert_eq!(names, ["valid_to", "id"]);
    assert_eq!(batches.map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 0);
}

#[test]
fn a_dry_run_lists_its_changes_and_stores_nothing() {
    let fixture = Fixture::new();
    fixture.load(Load::snapshot(may(1)), "id,name; 1,a; 2,a; 3,a");
    let mut changes = Vec::new();
    let note = |batch: RecordBatch| {
        changes.extend(batch["change"].as_string::<i32>().iter().flatten().map(String::from));
        Ok(())
    };
    let rows = text("id,name; 2,b; 3,a; 4,a");
    fixture.store.begin().load_with_changes("t", Load::snapshot(may(2)), rows, note).unwrap();
    assert_eq!(changes, ["delete", "update", "insert"]);
    assert_eq!(fixture.history(), "1a[1,) 2a[1,) 3a[1,)");
}

#[test]
fn join_takes_other_key_names_and_prefixes_a_clash() {
    #[derive(Deserialize)]
    struct Joined {
        t_name: Option<String>,
    }
    let fixture = Fixture::new();
    fixture.commit(|txn| txn.load_rows("t", Load::increment(may(2)), &named([1], "a")));
    let orders = text("customer,name,at; 1,x,2024-05-02; 1,y,2024-05-01; ,z,2024-05-02; 1,w,");
    let joined = fixture.table().join_on(orders, "at", ["customer"]).unwrap();
    let names = Vec::from_iter(joined.rows::<Joined>().unwrap().map(|row| row.unwrap().t_name));
    assert_eq!(names, [Some("a".into()), None, None, None]);
}

#[test]
fn a_read_says_what_is_wrong_with_its_request() {
    let fixture = Fixture::new();
    let table = fixture.table();
    let errors = [
        fixture.store.view().unwrap().history("other").err(),
        table.versions().columns(["nmae"]).batches().err(),
        table.get::<Named>((1, 2), may(1)).err(),
        table.get::<Named>("one", may(1)).err(),
        table.overlapping(Some(may(2).into()), Some(may(2).into())).batches().err(),
    ];
    let expected = [
        (ErrorKind::Refused, "there is no table `other`"),
        (ErrorKind::Refused, "did you mean `name`?"),
        (ErrorKind::Usage, "one value for each part"),
        (ErrorKind::Refused, "`one` cannot be a key"),
        (ErrorKind::Usage, "`to` is exclusive"),
    ];
    for (error, (kind, words)) in errors.map(Option::unwrap).iter().zip(expected) {
        assert_eq!((error.kind(), error.to_string().contains(words)), (kind, true), "{error}");
    }
}

#[test]
fn the_loaded_columns_leave_out_the_surrogate_key() {
    let fixture = Fixture::with(Store::options(), spec().surrogate_key("number"));
    let columns = fixture.table().loaded_columns();
    assert_eq!(Vec::from_iter(columns.iter().map(|column| column.name())), ["id", "name"]);
}

#[test]
fn get_finds_each_end_where_a_block_has_hundreds_of_them() {
    let fixture = Fixture::new();
    fixture.commit(|txn| txn.load_rows("t", Load::increment(may(1)), &named(0..5000, "a")));
    let end = |id: i64| may(2) + zstore::jiff::Span::new().days(id);
    let log: String = (0..300).map(|id| format!(";{id},b,{}", end(id))).collect();
    fixture.load(Load::change_log("at"), &format!("id,name,at{log}"));

    let table = fixture.table();
    for id in 0..310 {
        let first = table.get::<Named>(id, may(1)).unwrap().unwrap();
        assert_eq!(first.valid_to, (id < 300).then(|| end(id).into()));
    }
}
