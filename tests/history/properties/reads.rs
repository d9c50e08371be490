//! Every way of reading agrees with the model.

use proptest::prelude::*;
use serde::Deserialize;
use zstore::arrow_array::RecordBatch;
use zstore::{ColumnType, Scan};

use zstore_testkit::history::answers::{assert_same, records, rows_in, versions_in};
use zstore_testkit::history::cells::{DAY, ModelValue, datetime};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::*;
use zstore_testkit::history::loads::time_array;
use zstore_testkit::history::model::Version;
use zstore_testkit::history::script::{FEW_KEYS, Line, Operation, Script, every_time, floor, time};

/// Checks a scan in order, unordered, limited and counted.
#[track_caller]
fn check_scan(run: &Run, scan: impl Fn() -> Scan, keeps: impl Fn(&Version) -> bool) {
    let expected = Vec::from_iter(run.model.versions().into_iter().filter(keeps));
    assert_same(&versions_in(scan(), &run.columns), &expected);
    let mut unordered = versions_in(scan().unordered(), &run.columns);
    unordered.sort();
    assert_same(&unordered, &expected);
    assert_same(&versions_in(scan().limit(3), &run.columns), &expected[..expected.len().min(3)]);
    assert_eq!(scan().count().unwrap(), expected.len() as u64);
}

fn store_key(key: &[ModelValue]) -> Vec<zstore::Value> {
    key.iter().map(ModelValue::value).collect()
}

fn check_join(run: &mut Run, lines: &[Line]) {
    let time_type = run.setup.time_type;
    let mut arrays = run.columns.key_arrays(lines);
    let times = lines.iter().map(|line| Some(line.time));
    arrays.push(("at".into(), time_array(zstore::TimeType::Timestamp, times)));
    let joined = run.history().join(RecordBatch::try_from_iter(arrays).unwrap(), "at").unwrap();
    let (columns, versions) = (&run.columns, run.model.versions());
    let found = records(joined).into_iter().map(|record| {
        (record.cells("", &columns.key), record.0["at"].number(), record.cells("", &columns.values))
    });
    let expected = lines.iter().map(|line| {
        let (key, at) = (columns.key(line.key), floor(time_type, line.time));
        let held = versions.iter().find(|version| version.holds_at(at) && version.key == key);
        let nulls = vec![ModelValue::Null; columns.values.len()];
        (key, Some(line.time), held.map_or(nulls, |version| version.row.clone()))
    });
    assert_same(&Vec::from_iter(found), &Vec::from_iter(expected));
}

fn check_diff(run: &mut Run, from: i64, to: i64) {
    let (history, columns) = (run.history(), &run.columns);
    let mut rows = rows_in(history.as_of(time(from)), columns);
    for record in records(history.diff_with_old(time(from), time(to))) {
        let (key, row) = (record.cells("", &columns.key), record.cells("", &columns.values));
        let old = record.cells("old_", &columns.values);
        match &record.0["change"] {
            ModelValue::String(change) if change == "insert" => {
                assert_eq!(rows.insert(key, row), None)
            }
            ModelValue::String(change) if change == "update" => {
                assert_ne!(row, old);
                assert_eq!(rows.insert(key, row), Some(old));
            }
            ModelValue::String(change) if change == "delete" => {
                assert_eq!(rows.remove(&key), Some(row))
            }
            other => panic!("{other:?} is no change"),
        }
    }
    assert_eq!(rows, rows_in(history.as_of(time(to)), columns));
}

/// Puts an integer column `c0` first, and leaves the columns alone, so that a struct can read it.
fn with_integer_column(mut script: Script) -> Script {
    script.setup.values.insert(0, (ColumnType::Int, false));
    script.steps.retain(|(step, _)| !matches!(step, Operation::Alter(_)));
    script
}

#[derive(Deserialize)]
struct FirstColumn {
    c0: Option<i64>,
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn as_of_gives_the_versions_that_hold_then(script in scripts()) {
        let mut run = Run::play(&script);
        let history = run.history();
        for at in every_time(run.setup.time_type) {
            check_scan(&run, || history.as_of(time(at)).intervals(), |version| version.holds_at(at));
        }
    }

    #[test]
    fn current_gives_the_open_versions(script in scripts()) {
        let mut run = Run::play(&script);
        let history = run.history();
        check_scan(&run, || history.current(), |version| version.end.is_none());
    }

    #[test]
    fn overlapping_gives_the_versions_that_meet_a_range(script in scripts(), from in times(), days in 1..4i64) {
        let mut run = Run::play(&script);
        let (history, from) = (run.history(), floor(run.setup.time_type, from));
        let to = from + days * DAY;
        for (from, to) in [(Some(from), Some(to)), (None, Some(to)), (Some(from), None), (None, None)] {
            let times = from.unwrap_or(i64::MIN)..to.unwrap_or(i64::MAX);
            let scan = || history.overlapping(from.map(time), to.map(time));
            check_scan(&run, scan, |version| version.overlaps(&times));
        }
    }

    #[test]
    fn versions_of_gives_one_keys_timeline(script in scripts()) {
        let mut run = Run::play(&script);
        let history = run.history();
        for key in (0..=FEW_KEYS).map(|number| run.columns.key(number)) {
            check_scan(&run, || history.versions_of(store_key(&key)), |version| version.key == key);
        }
    }

    #[test]
    fn get_finds_the_version_that_holds_then(script in scripts()) {
        let mut run = Run::play(&with_integer_column(script));
        let history = run.history();
        for at in every_time(run.setup.time_type) {
            let held = run.model.as_of(at);
            for key in (0..=FEW_KEYS).map(|number| run.columns.key(number)) {
                let found = history.get::<FirstColumn>(store_key(&key), time(at)).unwrap();
                let found = found.map(|v| (v.row.c0, v.valid_from.datetime(), v.valid_to.map(|t| t.datetime())));
                let expected = held.iter().find(|version| version.key == key);
                assert_eq!(found, expected.map(|v| (v.row[0].number(), datetime(v.start), v.end.map(datetime))));
            }
        }
    }

    #[test]
    fn diff_applied_to_one_time_gives_the_other(script in scripts(), pairs in [(times(), times()), (times(), times()), (times(), times())]) {
        let mut run = Run::play(&script);
        pairs.into_iter().for_each(|(from, to)| check_diff(&mut run, from, to));
    }

    #[test]
    fn join_gives_each_row_in_order_the_version_of_its_time(script in scripts(), lines in lines(FEW_KEYS + 1, 0..60)) {
        check_join(&mut Run::play(&script), &lines);
    }

    #[test]
    fn loaded_days_are_those_with_a_fact_or_a_snapshot(script in scripts()) {
        Run::play_checking(&script, |run| {
            let found = run.history().loaded_days().unwrap().into_iter();
            let expected = run.model.loaded_days().into_iter();
            assert_same(
                &Vec::from_iter(found.map(|day| (day.date, day.has_snapshot))),
                &Vec::from_iter(expected.map(|(day, has_snapshot)| (datetime(day).date(), has_snapshot))),
            );
        });
    }
}

proptest! {
    #![proptest_config(config(4))]

    #[test]
    fn reads_of_thousands_of_keys_agree_with_the_model(
        script in large_scripts(),
        (from, to) in (times(), times()),
        lines in lines(3000, 200),
    ) {
        let mut run = Run::play(&script);
        let (history, at) = (run.history(), floor(run.setup.time_type, to));
        check_scan(&run, || history.as_of(time(at)).intervals(), |version| version.holds_at(at));
        check_diff(&mut run, from, to);
        check_join(&mut run, &lines);
    }
}
