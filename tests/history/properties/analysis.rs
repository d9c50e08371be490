//! Coalescing, transitions and interval joins agree with what the versions say at each time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use proptest::prelude::*;
use zstore::{HistoryJoin, Scan, Time, TimeType};
use zstore_testkit::history::answers::{Record, assert_same, records};
use zstore_testkit::history::cells::{DAY, ModelValue};
use zstore_testkit::history::columns::{Columns, TestColumn};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::*;
use zstore_testkit::history::model::{Key, Row, Version};
use zstore_testkit::history::script::{Operation, Script, floor, time};

/// An end of a period that has none is `None`.
type Period = (Option<i64>, Option<i64>);

fn periods() -> impl Strategy<Value = Period> {
    (times(), 1..4i64, any::<[bool; 2]>())
        .prop_map(|(from, days, has)| (has[0].then_some(from), has[1].then_some(from + days * DAY)))
}

fn bounds(time_type: TimeType, (from, to): Period) -> ([Option<Time>; 2], Range<i64>) {
    let [from, to] = [from, to].map(|end| end.map(|at| floor(time_type, at)));
    ([from.map(time), to.map(time)], from.unwrap_or(i64::MIN)..to.unwrap_or(i64::MAX))
}

fn by_key(versions: Vec<Version>) -> BTreeMap<Key, Vec<Version>> {
    let keys = versions.chunk_by(|a, b| a.key == b.key);
    keys.map(|own| (own[0].key.clone(), own.to_vec())).collect()
}

/// Every time at which one of the versions starts or ends.
fn edges<'a>(versions: impl IntoIterator<Item = &'a Version>) -> BTreeSet<i64> {
    versions.into_iter().flat_map(|own| own.end.into_iter().chain([own.start])).collect()
}

fn held_at(versions: &[Version], at: i64) -> Option<&Version> {
    versions.iter().find(|version| version.holds_at(at))
}

fn chosen<T: Clone>(all: &[T], mask: u8) -> Vec<T> {
    let picked = all.iter().enumerate().filter(|(at, _)| (mask >> (at % 8)) & 1 == 1);
    picked.map(|(_, item)| item.clone()).collect()
}

/// Each key's chosen values just before and at each time at which they differ.
fn model_transitions(run: &Run, mask: u8) -> Vec<(Key, i64, Option<Row>, Option<Row>)> {
    let mut found = Vec::new();
    for (key, versions) in by_key(run.model.versions()) {
        let values = |at| held_at(&versions, at).map(|version| chosen(&version.row, mask));
        let changes = edges(&versions).into_iter().filter(|&at| values(at - 1) != values(at));
        found.extend(changes.map(|at| (key.clone(), at, values(at - 1), values(at))));
    }
    found
}

fn names(columns: &[TestColumn]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

#[track_caller]
fn check<T: PartialEq + std::fmt::Debug>(scan: Scan, read: impl Fn(&Record) -> T, expected: &[T]) {
    assert_eq!(scan.clone().count().unwrap(), expected.len() as u64);
    assert_same(&Vec::from_iter(records(scan).iter().map(read)), expected);
}

fn check_one_table(script: &Script, mask: u8, period: Period) {
    let mut run = Run::play(script);
    let (history, ([from, to], times)) = (run.history(), bounds(run.setup.time_type, period));
    let (key, values) = (&run.columns.key, chosen(&run.columns.values, mask));
    let transitions = model_transitions(&run, mask);

    let merged = transitions.iter().enumerate().filter_map(|(at, (key, start, _, new))| {
        let end = transitions.get(at + 1).filter(|next| next.0 == *key).map(|next| next.1);
        Some(Version { key: key.clone(), start: *start, end, row: new.clone()? })
    });
    let mut columns: Columns = run.columns.clone();
    columns.values.clone_from(&values);
    check(
        history.overlapping(from, to).coalesce(names(&values)),
        |record| record.version(&columns),
        &Vec::from_iter(merged.filter(|version| version.overlaps(&times))),
    );

    if values.is_empty() || chosen(&run.model.is_untracked, mask).contains(&true) {
        return assert!(history.transitions(names(&values), from, to).is_err());
    }
    let read = |record: &Record| {
        let side = |prefix, absent: &str| {
            let cells = record.cells(prefix, &values);
            let is_absent = record.0["change"] == ModelValue::String(absent.into());
            assert!(!is_absent || cells.iter().all(|cell| *cell == ModelValue::Null));
            (!is_absent).then_some(cells)
        };
        let at = record.0["changed_at"].number().unwrap();
        (record.cells("", key), at, side("old_", "insert"), side("new_", "delete"))
    };
    let expected = Vec::from_iter(transitions.into_iter().filter(|own| times.contains(&own.1)));
    check(history.transitions(names(&values), from, to).unwrap(), read, &expected);
}

/// Makes the right key that of the left table, or else what its first value holds.
fn related(mut left: Script, mut right: Script, by_column: bool) -> [Script; 2] {
    match by_column {
        true => {
            right.setup.key.truncate(1);
            left.setup.values.insert(0, (right.setup.key[0], false));
        }
        false => right.setup.key.clone_from(&left.setup.key),
    }
    left.steps.retain(|(step, _)| !matches!(step, Operation::Alter(_)));
    right.steps.retain(|(step, _)| !matches!(step, Operation::Alter(_)));
    [left, right]
}

fn check_join(scripts: [Script; 2], by_column: bool, is_inner: bool, period: Period) {
    let [mut left, mut right] = scripts.each_ref().map(Run::play);
    let has_timestamps = [&left, &right].iter().any(|run| run.setup.time_type != TimeType::Date);
    let ([from, to], times) =
        bounds(if has_timestamps { TimeType::Timestamp } else { TimeType::Date }, period);

    let (others, mut expected) = (by_key(right.model.versions()), Vec::new());
    for own in left.model.versions() {
        let key = if by_column { &own.row[..1] } else { &own.key[..] };
        let others = others.get(key).map_or(&[][..], Vec::as_slice);
        let edges = Vec::from_iter(edges(others.iter().chain([&own])));
        for (at, &start) in edges.iter().enumerate().filter(|(_, start)| own.holds_at(**start)) {
            let other = held_at(others, start).map(|other| other.row.clone());
            let piece = Version { start, end: edges.get(at + 1).copied(), ..own.clone() };
            if piece.overlaps(&times) && (other.is_some() || !is_inner) {
                let nulls = vec![ModelValue::Null; right.columns.values.len()];
                expected.push((piece, other.unwrap_or(nulls)));
            }
        }
    }

    let (table, other) = (left.history(), right.history());
    let on = if by_column { &left.columns.values[..1] } else { &left.columns.key[..] };
    let join = HistoryJoin::new().on(names(on)).overlapping(from, to);
    let read = |record: &Record| {
        let cell = |column: &TestColumn| {
            let prefixed = record.0.get(&format!("{}_{}", right.table, column.name));
            prefixed.unwrap_or_else(|| &record.0[&column.name]).clone()
        };
        (record.version(&left.columns), Vec::from_iter(right.columns.values.iter().map(cell)))
    };
    let join = if is_inner { join.inner() } else { join };
    check(table.join_history(&other, join).unwrap(), read, &expected);
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn coalescing_and_transitions_follow_the_chosen_columns(script in scripts(), mask: u8, period in periods()) {
        check_one_table(&script, mask, period);
    }

    #[test]
    fn a_join_has_a_row_for_each_time_in_which_neither_side_changes(
        (left, right) in (scripts(), scripts()),
        (by_column, is_inner) in any::<(bool, bool)>(),
        period in periods(),
    ) {
        check_join(related(left, right, by_column), by_column, is_inner, period);
    }
}

proptest! {
    #![proptest_config(config(2))]

    #[test]
    fn the_same_holds_for_thousands_of_keys((left, right) in (large_scripts(), large_scripts()), by_column: bool, mask: u8) {
        check_one_table(&left, mask, (None, None));
        check_join(related(left, right, by_column), by_column, false, (None, None));
    }
}
