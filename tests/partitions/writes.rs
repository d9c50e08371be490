//! Atomicity, load ids, tables as input, compaction and alter.

use std::thread;

use zstore::jiff::civil::date;
use zstore::{
    Alter, Append, ColumnType, ErrorKind, Input, Load, Overwrite, PartitionSpec, TableSpec,
};

use super::fixture::{Fixture, input, lines};

const SCHEMA: &str = "id:int,pt:string";

fn all() -> PartitionSpec {
    PartitionSpec::new()
}

fn with_rows(text: &str) -> Fixture {
    let fixture = Fixture::with_table(SCHEMA, &["pt"]);
    fixture.commit(|txn| txn.append("t", Append::default(), input(SCHEMA, text))).unwrap();
    fixture
}

#[test]
fn a_bad_last_row_changes_nothing_and_is_named() {
    let fixture = with_rows("1,a|2,b");
    let mut txn = fixture.store.begin();
    for (spec, rows, problem) in [
        (all(), "3,a|4,b|x,c", "row 3: column `id`"),
        (all().value("pt", "a"), "3,a|4,b", "row 2: column `pt` is `b`"),
        (all().value("id", 1), "1,a", "not a partition column"),
    ] {
        let error = txn.overwrite("t", Overwrite::new(spec), input("id:string,pt:string", rows));
        let message = error.unwrap_err().to_string();
        assert!(message.contains(problem), "{message}");
    }
    assert_eq!(txn.commit().unwrap(), None);
    assert_eq!(fixture.shows("t"), "1,a|2,b");
}

#[test]
fn a_reader_sees_all_of_the_old_partitions_or_all_of_the_new() {
    let fixture = with_rows("0,a|0,b|0,c");
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for n in 1..=20 {
                let rows = input(SCHEMA, &format!("{n},a|{n},b|{n},c"));
                fixture.commit(|txn| txn.overwrite("t", Overwrite::default(), rows)).unwrap();
            }
        });
        while !writer.is_finished() {
            let shown = fixture.shows("t");
            let n = shown.split(',').next().unwrap();
            assert_eq!(shown, format!("{n},a|{n},b|{n},c"));
        }
    });
    assert_eq!(fixture.shows("t"), "20,a|20,b|20,c");
}

#[test]
fn a_load_id_counts_once_unless_its_write_failed() {
    let fixture = with_rows("");
    let append = |rows| {
        let rows = input("id:string,pt:string", rows);
        fixture.commit(|txn| txn.append("t", Append::default().load_id("batch"), rows))
    };
    assert_eq!(append("x,a").unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!(append("1,a").unwrap().1, Some(2));
    fixture.commit(|txn| txn.compact("t")).unwrap();
    let (summary, commit) = append("1,a").unwrap();
    assert_eq!((summary.already_loaded, commit), (true, None));
    assert_eq!(fixture.shows("t"), "1,a");
}

#[test]
fn one_commit_overwrites_a_landing_partition_and_loads_the_history_table() {
    let fixture = with_rows("9,a");
    let day = all().value("pt", "a");
    let load = Load::increment(date(2024, 5, 1)).table(TableSpec::new().key(["id"]));
    let written = fixture.commit(|txn| {
        txn.overwrite("t", Overwrite::new(day.clone()), input("id:int", "1|2"))?;
        txn.load("history", load, Input::table("t", day))
    });
    assert_eq!(written.unwrap().1, Some(3));
    let history = fixture.store.view().unwrap().history("history").unwrap();
    assert_eq!(lines(history.versions()), "1,2024-05-01,|2,2024-05-01,");
}

#[test]
fn a_table_is_overwritten_from_itself() {
    let fixture = with_rows("1,a|2,a|3,b");
    let copy = |from: &str| {
        let (to, from) = (all().value("pt", "b"), Input::table("t", all().value("pt", from)));
        fixture.commit(|txn| txn.overwrite("t", Overwrite::new(to), from))
    };
    copy("a").unwrap();
    assert!(copy("typo").unwrap_err().to_string().contains("no partition with pt=typo"));
    assert_eq!(fixture.shows("t"), "1,a|2,a|1,b|2,b");
}

/// A piece that was finished on the pool could wait for a task lower on its own thread's stack.
#[test]
fn a_write_of_many_tiny_blocks_to_many_partitions_ends() {
    let fixture = Fixture::with_memory(2 << 10);
    let rows: Vec<_> = (0..3000).map(|id| format!("{id},p{}", id % 500)).collect();
    let append = Append::new(all().dynamic("pt"));
    fixture.commit(|txn| txn.append("t", append.clone(), input(SCHEMA, &rows.join("|")))).unwrap();
    let copied = fixture.commit(|txn| txn.append("u", append, Input::table("t", all())));
    assert_eq!(copied.unwrap().0.rows, 3000);
    assert_eq!(fixture.shows("u"), fixture.shows("t"));
}

#[test]
fn small_appends_are_merged_in_order() {
    let fixture = with_rows("");
    let rows: Vec<_> = (0..60).rev().map(|id| format!("{id},a")).collect();
    for row in &rows {
        fixture.commit(|txn| txn.append("t", Append::default(), input(SCHEMA, row))).unwrap();
    }
    assert!(fixture.store.view().unwrap().describe("t").unwrap().segments <= 9);
    assert_eq!(fixture.shows("t"), rows.join("|"));
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it takes files from under the store")]
fn a_read_opens_no_other_partition() {
    let fixture = with_rows("1,a");
    for file in std::fs::read_dir(fixture.folder.path().join("segments")).unwrap() {
        std::fs::remove_file(file.unwrap().path()).unwrap();
    }
    fixture.commit(|txn| txn.append("t", Append::default(), input(SCHEMA, "2,b"))).unwrap();
    let table = fixture.store.view().unwrap().partitioned("t").unwrap();
    assert_eq!(lines(table.scan(all().value("pt", "b"))), "2,b");
    assert_eq!(table.scan(all()).count().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn widening_a_partition_column_orders_the_partitions_again() {
    let fixture = Fixture::with_table(SCHEMA, &["id"]);
    fixture.commit(|txn| txn.append("t", Append::default(), input(SCHEMA, "9,a|10,b"))).unwrap();
    let alter = |alter| fixture.commit(|txn| txn.alter("t", alter));
    alter(Alter::new().change_type("id", ColumnType::String).rename_column("id", "code")).unwrap();
    assert_eq!(fixture.shows("t"), "10,b|9,a");
    assert_eq!(alter(Alter::new().drop_column("code")).unwrap_err().kind(), ErrorKind::Refused);
    assert!(fixture.store.verify().unwrap().is_empty());
}
