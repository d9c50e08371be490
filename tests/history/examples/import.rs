//! Adopting zipper tables as hand-written SQL leaves them.

use serde::Deserialize;
use zstore::ErrorKind::Refused;
use zstore::{Import, Load, Store};

use super::fixture::{Fixture, may, spec, text};

const HEADER: &str = "id,name,valid_from,valid_to";

#[test]
fn zero_length_rows_are_dropped_and_touching_equal_rows_merged() {
    let fixture = Fixture::new();
    let rows = "1,a,20240501,20240502; 1,x,20240502,20240502; 1,a,20240502,9999-99-99";
    let rows = text(&format!("{HEADER}; {rows}"));
    let summary = fixture.commit(|txn| txn.import("t", Import::new(spec()), rows));
    assert_eq!((summary.versions, summary.dropped, summary.merged), (1, 1, 1));
    // The merged row is still a fact.
    fixture.load(Load::increment(may(1)), "id,name; 1,b");
    assert_eq!(fixture.history(), "1b[1,2) 1a[2,)");
}

#[test]
fn flaws_are_listed_and_repair_mends_them() {
    let fixture = Fixture::new();
    let rows =
        "1,a,20240501,20240505; 1,b,20240503,; 2,a,20240501,; 2,b,20240501,; 3,a,20240502,20240501";
    let rows = text(&format!("{HEADER}; {rows}"));
    let words = ["row 1", "row 2", "row 3", "row 4", "row 5", "Import::repair"];
    fixture.fails(Refused, &words, |txn| txn.import("t", Import::new(spec()), rows.clone()));
    let summary = fixture.commit(|txn| txn.import("t", Import::new(spec()).repair(), rows));
    assert_eq!((summary.repaired, summary.dropped), (3, 2));
    assert_eq!(fixture.history(), "1a[1,3) 1b[3,) 2b[1,)");
}

#[test]
fn the_time_of_the_export_is_a_snapshot() {
    let (fixture, rows) = (Fixture::new(), text(&format!("{HEADER}; 1,a,20240501,")));
    fixture.commit(|txn| txn.import("t", Import::new(spec()).exported_at(may(5)), rows));
    fixture.load(Load::increment(may(3)), "id,name; 1,b; 2,b");
    assert_eq!(fixture.history(), "1a[1,3) 1b[3,5) 1a[5,) 2b[3,5)");
}

#[test]
fn existing_surrogates_are_kept_and_new_ones_are_larger() {
    #[derive(Deserialize)]
    struct Numbered {
        number: i64,
    }
    let spec = || spec().surrogate_key("number");
    let fixture = Fixture::with(Store::options(), spec());
    let twice = text(&format!("number,{HEADER}; 40,1,a,20240501,; 40,2,a,20240501,"));
    fixture.fails(Refused, &["40 stands twice"], |txn| txn.import("t", Import::new(spec()), twice));
    let rows = text(&format!("number,{HEADER}; 40,1,a,20240501,"));
    fixture.commit(|txn| txn.import("t", Import::new(spec()), rows));
    fixture.load(Load::increment(may(2)), "id,name; 1,b");
    let rows = fixture.table().versions().rows::<Numbered>().unwrap();
    assert_eq!(Vec::from_iter(rows.map(|row| row.unwrap().number)), [40, 41]);
}

#[test]
fn a_table_with_history_is_not_imported_into() {
    let fixture = Fixture::new();
    fixture.load(Load::increment(may(1)), "id,name; 1,a");
    let import = |txn: &mut zstore::Transaction| txn.import("t", Import::new(spec()), text(HEADER));
    fixture.fails(Refused, &["has history already"], import);
}
