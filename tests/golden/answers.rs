//! What the store says.

use std::time::Duration;

use zstore::jiff::tz::TimeZone;
use zstore::{Filter, Slots, Store, View};

use super::fixture::*;

const TABLES: [&str; 9] =
    ["counts", "customers", "gauge", "kinds", "landing", "notes", "orders", "radar", "ticks"];

const CUSTOMERS: [&str; 7] = [
    r"1,1,Ann,1,\N,1900-01-01,2024-05-01",
    r"5,1,Anna,3,\N,2024-05-02,9999-12-31",
    r"2,2,Bob,2,\N,1900-01-01,2024-05-04",
    r"7,2,Bobby,2,\N,2024-05-05,9999-12-31",
    r"3,3,Cy,1,\N,1900-01-01,2024-05-04",
    r"6,5,Eve,1,\N,1900-01-01,9999-12-31",
    r"8,6,Fay,1,\N,1900-01-01,9999-12-31",
];

fn numbers(numbers: impl Iterator<Item = u32>) -> Vec<String> {
    numbers.map(|number| number.to_string()).collect()
}

fn kinds() -> Vec<&'static str> {
    include_str!("v1/kinds.csv").lines().skip(1).collect()
}

fn assert_has_every_row(view: &View) {
    let rows = |table| lines(all(view, table));
    assert_eq!(view.tables(), TABLES);
    assert_eq!(rows("counts"), numbers(1..=70_000));
    assert_eq!(rows("customers"), CUSTOMERS);
    let open = kinds().into_iter().map(|row| format!(r"{row},2024-05-01,\N"));
    assert_eq!(rows("kinds"), Vec::from_iter(open));
    let landing =
        [r"\N,\N,\N,3", "1969-12-31,,-2.5,2", "2024-05-01,6100ff,1.5,1", "2024-05-01,6100ff,1.5,0"];
    assert_eq!(rows("landing"), landing);
    assert_eq!(rows("gauge"), [r"2024-05-01,1,\N", r"2024-05-03,2,\N"]);
    let notes = (1..=400).map(|number| format!("customer-number-{number}@example.org"));
    assert_eq!(rows("notes"), Vec::from_iter(notes.chain(["~".into()])));
    let orders = [
        r"\N,2,3.00,2024-05-01 10:00:00,2024-05-01 11:00:00",
        "east,1,1.00,2024-05-01 08:00:00,2024-05-01 09:00:00.500000",
        r"east,1,2.00,2024-05-01 09:00:00.500000,\N",
        r"west,3,4.00,1969-12-31 23:00:00,\N",
    ];
    assert_eq!(rows("orders"), orders);
    let radar = [
        r"a,2024-05-01 00:00:00,1,2024-05-01,\N",
        r"a,2024-05-01 07:00:00,2,2024-05-01,\N",
        r"b,2024-05-01 05:00:00,3,2024-05-01,\N",
        r"b,2024-05-01 07:00:00,4,2024-05-01,\N",
        "a,2024-05-01 01:00:00,1,2024-05-01,2024-05-01 00:00:00",
        "a,2024-05-01 02:00:00,1,2024-05-01,2024-05-01 00:00:00",
        "a,2024-05-01 04:00:00,1,2024-05-01,2024-05-01 00:00:00",
        "a,2024-05-01 05:00:00,1,2024-05-01,2024-05-01 00:00:00",
        "a,2024-05-01 06:00:00,1,2024-05-01,2024-05-01 00:00:00",
        "b,2024-05-01 06:00:00,3,2024-05-01,2024-05-01 05:00:00",
        r"a,2024-05-01 03:30:00,5,2024-05-01,\N",
        r"c,2024-05-01 05:00:00,6,2024-05-01,\N",
    ];
    assert_eq!(rows("radar"), radar);
    assert_eq!(rows("ticks"), numbers(0..=39));
}

#[test]
fn every_table_has_its_rows_before_and_after_upkeep() {
    let golden = Golden::copy();
    let store = golden.open();
    assert_has_every_row(&store.view().unwrap());
    assert_sound(&store);

    commit(&store, |txn| TABLES.iter().try_for_each(|table| txn.compact(table)));
    assert!(store.vacuum(Duration::ZERO).unwrap().files > 0);
    assert_has_every_row(&golden.open().view().unwrap());
    assert_sound(&store);
}

#[test]
fn every_table_has_its_columns_and_options() {
    let golden = Golden::copy();
    let view = golden.open().view().unwrap();
    let described = |table| {
        let table = view.describe(table).unwrap();
        let mut options = table.options.listed();
        options.sort();
        let columns = table.columns.iter().map(|c| format!("{}:{}", c.name(), c.column_type()));
        let options =
            options.iter().map(|(name, value)| format!("{}={value}", name.replace('_', "-")));
        let key = format!("({})", table.key.join(","));
        Vec::from_iter(columns.chain([key]).chain(options)).join(" ")
    };
    let expected = [
        "n:int ()",
        "sk:int id:int who:string visits:int city:string (id) end-column=until \
         first-start=1900-01-01 inclusive-end=true max-deletes=40% open-end=9999-12-31 \
         start-column=since surrogate-key=sk time-type=date untracked=visits",
        "day:date level:int filled_from:date () partition-by=day series-time=day",
        "id:int flag:bool big:int price:float ratio:float amount:decimal(12,2) huge:decimal(38,4) \
         city:string name:string token:binary born:date seen:timestamp nothing:string (id) \
         end-column=valid_to start-column=valid_from time-type=date",
        "day:date tag:binary rate:decimal(20,1) n:int () partition-by=day,tag,rate time-zone=+05:30",
        "text:string ()",
        "region:string id:int total:decimal(30,2) (region,id) end-column=valid_to \
         start-column=valid_from time-type=timestamp time-zone=Asia/Shanghai",
        "device:string seen:timestamp cars:int day:date filled_from:timestamp () day-column=day \
         partition-by=day series=device series-time=seen",
        "n:int ()",
    ];
    assert_eq!(TABLES.map(described), expected);
}

/// These reads go by the blocks' bounds, and by searching.
#[test]
fn keys_times_and_values_are_found() {
    let golden = Golden::copy();
    let view = golden.open().view().unwrap();
    let (customers, table) = (view.history("customers").unwrap(), view.history("kinds").unwrap());
    let names = |day| lines(customers.as_of(may(day)).columns(["who"])).join(" ");
    assert_eq!(
        [1, 4, 5].map(names),
        ["Ann Bob Cy Eve Fay", "Anna Bob Cy Eve Fay", "Anna Bobby Eve Fay"]
    );
    assert_eq!(lines(customers.versions_of(2)), CUSTOMERS[2..4]);
    for (id, row) in (1_i64..).zip(kinds()) {
        assert_eq!(lines(table.versions_of(id)), [format!(r"{row},2024-05-01,\N")]);
    }
    for (table, condition, count) in [
        ("counts", "n > 69990", 10),
        ("kinds", "price < 0", 1),
        ("kinds", "huge < 0", 3),
        ("kinds", "city = '北京'", 2),
        ("notes", "text = '~'", 1),
    ] {
        let filter: Filter = condition.parse().unwrap();
        assert_eq!(all(&view, table).filter(filter).count().unwrap(), count, "{condition}");
    }
}

#[test]
fn loaded_days_partitions_and_gaps_are_listed() {
    let golden = Golden::copy();
    let view = golden.open().view().unwrap();
    let days = view.history("customers").unwrap().loaded_days().unwrap();
    let days = Vec::from_iter(days.iter().map(|day| (day.date.day(), day.has_snapshot)));
    assert_eq!(days, [(1, true), (2, false), (4, false), (5, true), (6, false)]);

    let partitions = view.partitioned("landing").unwrap().partitions();
    let expected = [
        r"\N,\N,\N,1,54",
        "1969-12-31,,-2.5,1,54",
        "2024-05-01,6100ff,1.5,2,55",
        "2024-05-02,62,1.0,0,57",
    ];
    assert_eq!(lines(partitions.columns(["day", "tag", "rate", "rows", "commit"])), expected);

    let hours = Slots::every(Duration::from_secs(3600));
    let expected = [
        "b,2024-05-01 00:00:00,2024-05-01 05:00:00,5",
        "c,2024-05-01 00:00:00,2024-05-01 05:00:00,5",
        "c,2024-05-01 06:00:00,2024-05-01 08:00:00,2",
    ];
    assert_eq!(lines(view.partitioned("radar").unwrap().gaps(hours).unwrap()), expected);
    let days = Slots::every(Duration::from_secs(86_400));
    assert_eq!(view.partitioned("gauge").unwrap().gaps(days).unwrap().count().unwrap(), 1);
}

#[test]
fn retained_commits_are_read_without_the_erased_key() {
    let golden = Golden::copy();
    let store = golden.open();
    assert_refused(store.view_at(36), &["vacuum removed commit 36"]);
    assert_eq!(lines(all(&store.view_at(37).unwrap(), "gone")), ["7"]);
    assert_eq!(store.view_at(38).unwrap().tables(), ["customers", "ticks"]);
    let expected = [
        "1,1,Ann,1,1900-01-01,2024-05-01",
        "5,1,Anna,2,2024-05-02,9999-12-31",
        "2,2,Bob,2,1900-01-01,9999-12-31",
        "3,3,Cy,1,1900-01-01,9999-12-31",
    ];
    assert_eq!(lines(all(&store.view_at(39).unwrap(), "customers")), expected);
}

#[test]
fn the_log_lists_each_commit() {
    let golden = Golden::copy();
    let store = golden.open();
    let mut commits = Vec::from_iter(store.log().unwrap().map(Result::unwrap));
    commits.reverse();
    assert!(commits.iter().map(|commit| commit.number).eq(37..=71));
    let changes = commits.iter().flat_map(|commit| &commit.changes);
    let changes = Vec::from_iter(changes.map(|change| (&*change.table, &*change.operation)));
    let expected = [
        ("gone", "append drop"),
        ("customers", "load load compact load load alter restore alter alter"),
        ("kinds", "load"),
        ("orders", "load load load unload"),
        ("landing", "create append append compact truncate drop"),
        ("notes", "append"),
        ("counts", "append"),
        ("gauge", "append"),
        ("radar", "append fill append"),
        ("ticks", "append append append append append append"),
        ("customers", "erase"),
    ];
    let expected = expected.map(|(table, all)| all.split(' ').map(move |one| (table, one)));
    assert_eq!(changes, Vec::from_iter(expected.into_iter().flatten()));

    let kinds = &commits[48 - 37];
    assert_eq!(kinds.changes[0].counts[0], ("inserted".into(), 12));
    assert_eq!(kinds.changes[0].sources, ["kinds.csv"]);
    assert_eq!(TimeZone::UTC.to_datetime(kinds.time).year(), 2026);
    assert_eq!(store.view_known_at(kinds.time).unwrap().commit(), 48);
}

#[test]
fn the_stage_is_read_and_published() {
    let golden = Golden::copy();
    let store = golden.open();
    let assert_has_staged_rows = |view: View| {
        let customers = [&CUSTOMERS[..], &["9,8,Hal,1,Oslo,1900-01-01,9999-12-31"]].concat();
        assert_eq!(lines(all(&view, "customers")), customers);
        assert_eq!(lines(all(&view, "ticks")), numbers(0..=40));
    };
    let stages = store.stages().unwrap();
    let stages = stages.iter().map(|one| (&*one.name, one.changes.len(), one.conflict.is_some()));
    assert_eq!(Vec::from_iter(stages), [("night", 2, false)]);
    assert_has_staged_rows(store.view_stage("night").unwrap());
    assert_eq!(store.publish_stage("night").unwrap(), Some(72));
    assert_has_staged_rows(store.view().unwrap());
    assert_sound(&store);
}

#[test]
fn the_backup_opens_and_is_repeated_though_vacuum_has_passed_it() {
    let golden = Golden::copy();
    let open = || Store::options().threads(2).open(golden.path("backup")).unwrap();
    let backup = open();
    let names = lines(all(&backup.view().unwrap(), "customers").columns(["name"]));
    assert_eq!(names, ["Ann", "Bob", "Cy", "Dee"]);
    assert_eq!(lines(all(&backup.view_stage("early").unwrap(), "ticks")), ["0"]);
    assert_sound(&backup);

    assert_eq!(golden.open().backup(golden.path("backup")).unwrap().commit, 71);
    assert_has_every_row(&open().view().unwrap());
}
