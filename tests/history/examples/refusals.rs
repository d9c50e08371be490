//! Guards and bad input: each failure has its kind, names the place and the remedy, and changes nothing.

use zstore::ErrorKind::{Refused, Usage};
use zstore::jiff::civil::date;
use zstore::{Alter, Column, ColumnType, Load, OnEmpty, Period, Store, TableSpec};

use super::fixture::{Fixture, may, named, spec, text};

fn with_keys(keys: i64) -> Fixture {
    let fixture = Fixture::new();
    fixture.commit(|txn| txn.load_rows("t", Load::snapshot(may(1)), &named(0..keys, "a")));
    fixture
}

#[test]
fn an_empty_snapshot_is_refused_unless_the_caller_says_what_it_means() {
    let fixture = with_keys(200);
    let snapshot = || Load::snapshot(may(2));
    fixture.refuses(snapshot(), "id,name", &["has no rows", "OnEmpty::Clear", "OnEmpty::Keep"]);
    assert_eq!(fixture.load(snapshot().on_empty(OnEmpty::Keep), "id,name").deleted, 0);
    assert_eq!(fixture.table().loaded_days().unwrap().len(), 1);
    assert_eq!(fixture.load(snapshot().on_empty(OnEmpty::Clear), "id,name").deleted, 200);
}

#[test]
fn a_snapshot_may_not_delete_over_half_of_twenty_keys_or_more() {
    let keep = |keys| {
        move |txn: &mut zstore::Transaction| {
            txn.load_rows("t", Load::snapshot(may(2)), &named(0..keys, "a"))
        }
    };
    with_keys(102).fails(Refused, &["delete 52 of 102 keys", "max_deletes(51%)"], keep(50));
    assert_eq!(with_keys(102).commit(keep(51)).deleted, 51);
    with_keys(20).fails(Refused, &["delete 11 of 20 keys"], keep(9));
    assert_eq!(with_keys(19).commit(keep(1)).deleted, 18);
}

#[test]
fn the_callers_cap_holds_for_any_load_and_any_size() {
    let fixture = with_keys(4);
    let deletes = || Load::increment(may(2)).op_column("op");
    fixture.refuses(deletes().max_deletes(20.0), "id,op; 1,d", &["delete 1 of 4 keys"]);
    fixture.commit(|txn| txn.alter("t", Alter::new().max_deletes(20.0)));
    fixture.refuses(deletes(), "id,op; 1,d", &["more than 20%"]);
    fixture.refuses(Load::snapshot(may(2)).on_empty(OnEmpty::Clear), "id,name", &["4 of 4"]);
    assert_eq!(fixture.load(deletes().max_deletes(25.0), "id,op; 1,d").deleted, 1);
}

#[test]
fn differing_duplicates_are_refused_with_the_key_and_both_places() {
    let fixture = Fixture::new();
    let words = ["77", "row 1", "row 3", "OnDuplicate::Last", "sequence_column"];
    fixture.refuses(Load::increment(may(1)), "id,name; 77,a; 2,a; 77,b", &words);
    assert_eq!(fixture.load(Load::increment(may(1)), "id,name; 77,a; 77,a").inserted, 1);
}

#[test]
fn a_bad_row_is_refused_with_its_place() {
    let (fixture, load) = (Fixture::new(), || Load::increment(may(1)));
    fixture.refuses(load(), "id,name; 1,a; 18.5,b", &["row 2", "column `id`", "`18.5`"]);
    fixture.refuses(load(), "id,name; 1,a; ,b", &["row 2", "the key (id) is NULL"]);
    fixture.refuses(
        load().op_column("op"),
        "id,name,op; 1,a,x",
        &["row 1", "`x`", "delete_values"],
    );
    let log = || Load::change_log("at");
    fixture.refuses(log(), "id,name,at; 1,a,", &["row 1", "every row needs a time"]);
    fixture.refuses(log(), "id,name,at; 1,a,9999-12-31", &["row 1", "open end"]);
    fixture.refuses(Load::increment(date(9999, 12, 31)), "id,name; 1,a", &["open end"]);
}

#[test]
fn an_unknown_or_missing_column_names_the_flag_that_accepts_it() {
    let (fixture, load) = (Fixture::new(), || Load::increment(may(1)));
    fixture.refuses(load(), "id,name,age; 1,a,2", &["`age`", "add_columns", "Input::exclude"]);
    fixture.refuses(load(), "id; 1", &["`name`", "allow_missing"]);
    fixture.refuses(load(), "id,name,NAME; 1,a,b", &["two columns"]);
    fixture.commit(|txn| {
        txn.load("t", load(), text("id,name,age; 1,a,2").exclude(["age"]))?;
        txn.load("t", load(), text("id; 2").allow_missing())?;
        txn.load("t", load(), text("id,title; 3,c").rename("title", "name"))
    });
    assert_eq!(fixture.history(), "1a[1,) 2[1,) 3c[1,)");
}

#[test]
fn a_refused_first_load_leaves_no_table() {
    let (fixture, rows) = (Fixture::new(), || text("id,name; 1,a; 1,b"));
    fixture.fails(Refused, &["TableSpec::key"], |txn| {
        txn.load("new", Load::increment(may(1)), rows())
    });
    let load = Load::increment(may(1)).table(TableSpec::new().key(["id"]));
    fixture.fails(Refused, &["two different rows"], |txn| txn.load("new", load, rows()));
}

#[test]
fn a_row_outside_the_replaced_range_is_refused() {
    let (fixture, range) = (with_keys(1), || Period::range(may(1), may(3)));
    let words = ["2024-05-03 is outside the replaced range"];
    fixture.refuses(
        Load::change_log("at").replace_period(range()),
        "id,name,at; 1,a,2024-05-03",
        &words,
    );
    fixture.refuses(Load::increment(may(3)).replace_period(range()), "id,name; 1,a", &words);
}

#[test]
fn unloading_nothing_is_refused() {
    let fixture = with_keys(1);
    fixture.fails(Refused, &["nothing loaded for 2024-05-02"], |txn| txn.unload("t", may(2)));
    fixture.fails(Usage, &["is empty"], |txn| txn.unload("t", Period::range(may(1), may(1))));
}

#[test]
fn settings_that_contradict_each_other_are_usage_errors() {
    let fixture = Fixture::new();
    for (load, words) in [
        (Load::increment(may(1)).on_empty(OnEmpty::Clear), "`on_empty` goes with `Load::snapshot`"),
        (Load::increment(may(1)).delete_values(["x"]), "needs `Load::op_column`"),
        (Load::increment(may(1)).max_deletes(101.0), "0% to 100%"),
        (Load::change_log("at").replace(), "`from` and `to`"),
        (Load::dated_increments(), "a dated input"),
    ] {
        fixture.fails(Usage, &[words], |txn| txn.load("t", load, text("id,name; 1,a")));
    }
}

#[test]
fn options_that_differ_from_the_tables_are_refused() {
    let fixture = Fixture::new();
    fixture.fails(Refused, &["TableSpec::key"], |txn| txn.create_table("t", spec().key(["name"])));
    let load = Load::increment(may(1)).table(spec().untracked(["name"]));
    fixture.refuses(load, "id,name; 1,a", &["TableSpec::untracked"]);
}

#[test]
fn a_load_cannot_bring_its_own_surrogates() {
    let fixture = Fixture::with(Store::options(), spec().surrogate_key("number"));
    fixture.refuses(Load::increment(may(1)), "number,id,name; 5,1,a", &["exclude(number)"]);
}

#[test]
fn an_alteration_that_would_lose_anything_is_refused() {
    let fixture = Fixture::new();
    fixture.load(Load::increment(may(1)), "id,name; 9007199254740993,a");
    for (alter, words) in [
        (Alter::new().change_type("id", ColumnType::Float), "9007199254740993"),
        (Alter::new().change_type("name", ColumnType::Int), "cannot change from string to int"),
        (Alter::new().drop_column("id"), "part of the key"),
        (Alter::new().untrack(["id"]), "only one of key, untracked"),
        (Alter::new().add_column(Column::new("NAME", ColumnType::Int)), "`name` already"),
        (Alter::new().rename_column("name", "valid_to"), "end_column"),
    ] {
        fixture.fails(Refused, &[words], |txn| txn.alter("t", alter));
    }
}

#[test]
fn a_key_that_comes_again_after_its_unchanged_row_is_refused_with_both_places() {
    for memory_bytes in [1_000_000_000, 100_000] {
        let t = Fixture::with(Store::options().memory(memory_bytes), spec());
        let rows = (0..1500).map(|id| format!(";{id},a")).collect::<String>();
        t.load(Load::snapshot(may(1)), &format!("id,name{rows}"));
        let words = ["id=6", "row 7 and", "row 1501"];
        t.refuses(Load::snapshot(may(2)), &format!("id,name{rows};6,b"), &words);
        let summary = t.load(Load::snapshot(may(2)), &format!("id,name{rows};6,a"));
        assert_eq!((summary.unchanged, summary.updated, summary.deleted), (1500, 0, 0));
    }
}
