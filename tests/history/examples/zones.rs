//! The times that a table in a zone gives back.

use serde::{Deserialize, Serialize};
use zstore::jiff::{Timestamp, civil::date};
use zstore::{Load, Store, TableSpec, Time};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Visit {
    id: i64,
    seen: Timestamp,
}

#[test]
fn times_come_back_as_the_instants_that_went_in() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_or_create(&folder).unwrap();
    let instants = ["2024-05-01T12:00:00Z", "2024-11-03T08:30:00Z", "2024-11-03T09:30:00Z"];
    let instants = instants.map(|text| text.parse::<Timestamp>().unwrap());
    for (table, zone) in
        [("west", Some("America/Los_Angeles")), ("east", Some("+08:00")), ("utc", None)]
    {
        let spec =
            TableSpec::history::<Visit>(["id"]).unwrap().time_type(zstore::TimeType::Timestamp);
        let mut txn = store.begin();
        txn.create_table(table, zone.into_iter().fold(spec, TableSpec::time_zone)).unwrap();
        for seen in instants {
            txn.load_rows(table, Load::increment(seen), &[Visit { id: 1, seen }]).unwrap();
        }
        txn.commit().unwrap();
    }
    let view = store.view().unwrap();
    let get = |table: &str, time: Time| {
        view.history(table).unwrap().get::<Visit>(1, time).unwrap().unwrap()
    };
    for seen in instants {
        for table in view.tables() {
            let version = get(&table, seen.into());
            assert_eq!(
                (version.row.seen, version.valid_from.instant().unwrap()),
                (seen, seen),
                "{table}"
            );
            assert_eq!(get("west", version.valid_from).row.seen, seen, "{table}");
        }
    }
    assert_eq!(
        get("west", instants[0].into()).valid_from.datetime(),
        date(2024, 5, 1).at(5, 0, 0, 0)
    );
}
