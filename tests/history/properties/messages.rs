//! Loads of messages: however a log is cut up and repeated, it has one history.

use std::collections::BTreeMap;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use zstore::{Column, Load, Store, TableSpec, TimeType};
use zstore_formats::{Format, ReadOptions, open_messages};
use zstore_testkit::history::answers::{Record, assert_same, records};
use zstore_testkit::history::cells::ModelValue;
use zstore_testkit::history::generate::{config, memory};
use zstore_testkit::{commit, scratch_store};

/// 2024-05-01 10:00:00.
const START: i64 = 1_714_557_600;

/// The values of `v` and `doc`.
type Row = [i64; 2];
/// A key, its row, and the seconds at which that starts and ends.
type Version = (i64, Row, i64, Option<i64>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Put,
    /// An update that leaves `doc` alone.
    Touch,
    Delete,
    Truncate,
}

/// What the database did.
#[derive(Clone, Copy, Debug)]
struct Change {
    /// A truncate has none.
    key: Option<i64>,
    /// What its clock said.
    second: i64,
    before: Option<Row>,
    after: Option<Row>,
}

/// The changes to two keys, with clocks that are up to `lag` seconds behind.
fn logs(actions: &'static [Action], lag: i64) -> impl Strategy<Value = Vec<Change>> {
    vec((prop::sample::select(actions), 0..2_i64, 0..2_i64, 0..=lag), 6..16).prop_map(|drawn| {
        let (mut rows, mut now) = (BTreeMap::<i64, Row>::new(), 10);
        let change = |((action, key, pause, lag), n): ((Action, i64, i64, i64), i64)| {
            now += pause;
            let (second, before) = (now - lag, rows.remove(&key));
            let after = match (action, before) {
                (Action::Truncate, _) => {
                    rows.clear();
                    return Change { key: None, second, before: None, after: None };
                }
                (Action::Delete, Some(_)) => None,
                (Action::Touch, Some([_, doc])) => Some([n, doc]),
                _ => Some([n, n]),
            };
            rows.extend(after.map(|row| (key, row)));
            Change { key: Some(key), second, before, after }
        };
        drawn.into_iter().zip(1..).map(change).collect()
    })
}

/// A change starts at the latest clock among its key's changes and the truncates up to it.
fn history(log: &[Change]) -> Vec<Version> {
    let mut versions = Vec::new();
    for key in 0..2 {
        let (mut facts, mut time, mut latest) = (BTreeMap::new(), 0, 0);
        for change in log {
            latest = change.second.max(latest);
            if change.key.is_none_or(|own| own == key) {
                time = change.key.map_or(latest, |_| change.second.max(time));
                facts.insert(time, change.after);
            }
        }
        let ends = facts.keys().skip(1).map(|&end| Some(end)).chain([None]);
        let held = facts.iter().zip(ends);
        versions.extend(held.filter_map(|((&start, &row), end)| Some((key, row?, start, end))));
    }
    versions
}

fn message(format: Format, position: usize, change: &Change) -> String {
    let (id, millis) = (change.key.unwrap_or(0), (START + change.second) * 1000);
    let image = |row: Option<Row>| {
        row.map_or("null".into(), |[v, doc]| format!(r#"{{"id":{id},"v":{v},"doc":{doc}}}"#))
    };
    let (before, mut after) = (image(change.before), image(change.after));
    let (op, name, data) = match (change.before, change.after) {
        (None, None) => ("t", "TRUNCATE", &after),
        (None, _) => ("c", "INSERT", &after),
        (_, None) => ("d", "DELETE", &before),
        _ => ("u", "UPDATE", &after),
    };
    if format == Format::Canal {
        return format!(r#"{{"type":"{name}","es":{millis},"data":[{data}],"old":[{before}]}}"#);
    }
    if let Some((_, [v, _])) = change.before.zip(change.after).filter(|(a, b)| a[1] == b[1]) {
        after = format!(r#"{{"id":{id},"v":{v},"doc":"__debezium_unavailable_value"}}"#);
    }
    let source = format!(r#"{{"ts_ms":{millis},"file":"bin.1","pos":{position}}}"#);
    format!(r#"{{"op":"{op}","before":{before},"after":{after},"source":{source}}}"#)
}

/// The versions after a load for each list of positions.
fn play(format: Format, log: &[Change], loads: &[Vec<usize>], memory: usize) -> Vec<Version> {
    let (store, _folder) = scratch_store(Store::options().memory(memory).threads(2));
    let file = tempfile::NamedTempFile::new().unwrap();
    let columns = Column::parse_list("id:int,v:int,doc:int").unwrap();
    let spec = TableSpec::new().columns(columns).key(["id"]);
    // Truncates alone cannot create the table.
    if loads[0].iter().all(|&at| log[at].key.is_none()) {
        store.ensure_table("t", spec.clone().time_type(TimeType::Timestamp)).unwrap();
    }
    let load = Load::messages().table(spec);
    for positions in loads {
        let lines = positions.iter().map(|&at| message(format, at, &log[at]));
        std::fs::write(&file, lines.collect::<Vec<_>>().join("\n")).unwrap();
        let input = open_messages([&file], &ReadOptions::new().format(format)).unwrap();
        commit(&store, |txn| txn.load("t", load.clone(), input));
    }
    let flaws = store.verify().unwrap();
    assert!(flaws.is_empty(), "{flaws:?}");
    let version = |record: &Record| {
        let names = ["id", "v", "doc", "valid_from", "valid_to"];
        let [id, v, doc, start, end] = names.map(|name| match record.0[name] {
            ModelValue::Int(number) => Some(number),
            ModelValue::Timestamp(micros) => Some(micros / 1_000_000 - START),
            _ => None,
        });
        (id.unwrap(), [v, doc].map(Option::unwrap_or_default), start.unwrap(), end)
    };
    records(store.view().unwrap().history("t").unwrap().versions()).iter().map(version).collect()
}

/// For each load, how many new messages it has, and whether and which old ones come again: at its
/// start, at its end, or in a load of their own.
type Cuts = Vec<(usize, u8, [Index; 2])>;

fn cuts() -> impl Strategy<Value = Cuts> {
    vec((1..5_usize, 0..5_u8, any::<[Index; 2]>()), 16)
}

fn deliver(count: usize, cuts: &Cuts) -> Vec<Vec<usize>> {
    let (mut loads, mut start) = (Vec::new(), 0);
    for (length, how, [a, b]) in cuts {
        let new = start..count.min(start + length);
        let first = a.index(new.end);
        let old: Range<usize> = first..first + 1 + b.index(new.end - first);
        start = new.end;
        match how {
            0 => loads.push(new.collect()),
            1 => loads.push((first.min(new.start)..new.end).collect()),
            2 => loads.push(new.chain(old).collect()),
            _ => loads.extend([new.collect(), old.collect()]),
        }
        if start == count {
            break;
        }
    }
    loads
}

fn orders() -> impl Strategy<Value = Vec<usize>> {
    Just(Vec::from_iter(0..16)).prop_shuffle()
}

/// Loads of `size` messages, which come in this `order`.
fn shuffle(count: usize, order: &[usize], size: usize) -> Vec<Vec<usize>> {
    let order = Vec::from_iter(order.iter().copied().filter(|&at| at < count));
    order.chunks(size).map(<[usize]>::to_vec).collect()
}

/// Whether a load has an insert, its delete within the same tick, and that insert again. With no
/// positions, those are also the very messages of a row that was put back.
fn may_put_back(log: &[Change], load: &[usize]) -> bool {
    let changes = load.iter().map(|&at| log[at]);
    changes.clone().enumerate().filter(|(_, own)| own.before.is_none()).any(|(at, insert)| {
        let mut later = changes.clone().skip(at + 1).filter(|own| own.key == insert.key);
        later.any(|own| own.after.is_none() && own.second <= insert.second)
            && later.any(|own| own.after == insert.after)
    })
}

const ROWS: &[Action] = &[Action::Put, Action::Put, Action::Touch, Action::Delete];
const WHOLE_ROWS: &[Action] = &[Action::Put, Action::Put, Action::Delete];
const TRUNCATES: &[Action] = &[Action::Put, Action::Put, Action::Touch, Action::Truncate];
const WHOLE_TRUNCATES: &[Action] = &[Action::Put, Action::Put, Action::Delete, Action::Truncate];

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn any_split_into_loads_with_redelivery_gives_one_history(
        log in logs(ROWS, 4), cuts in cuts(), memory in memory(),
    ) {
        let loads = deliver(log.len(), &cuts);
        assert_same(&play(Format::Debezium, &log, &loads, memory), &history(&log));
    }

    #[test]
    fn so_it_does_without_positions(log in logs(ROWS, 4), cuts in cuts(), memory in memory()) {
        let loads = deliver(log.len(), &cuts);
        prop_assume!(!loads.iter().any(|load| may_put_back(&log, load)));
        assert_same(&play(Format::Canal, &log, &loads, memory), &history(&log));
    }

    #[test]
    fn a_truncate_takes_just_what_is_before_it_in_the_log(
        log in logs(TRUNCATES, 0), cuts in cuts(), memory in memory(),
    ) {
        let loads = deliver(log.len(), &cuts);
        assert_same(&play(Format::Debezium, &log, &loads, memory), &history(&log));
    }

    #[test]
    fn with_positions_loads_in_any_order_leave_the_same_rows(
        log in logs(WHOLE_ROWS, 4), order in orders(), memory in memory(),
    ) {
        let loads = shuffle(log.len(), &order, 3);
        let current = |mut versions: Vec<Version>| {
            versions.retain(|version| version.3.is_none());
            versions
        };
        let found = current(play(Format::Debezium, &log, &loads, memory));
        assert_same(&found, &current(history(&log)));
    }

    #[test]
    fn a_late_truncate_spares_what_is_after_it_in_the_log(
        log in logs(WHOLE_TRUNCATES, 0), order in orders(), memory in memory(),
    ) {
        let loads = shuffle(log.len(), &order, 1);
        assert_same(&play(Format::Debezium, &log, &loads, memory), &history(&log));
    }

    #[test]
    fn a_change_that_fills_a_gap_takes_the_time_of_those_around_it(
        log in logs(WHOLE_ROWS, 4), order in orders(), memory in memory(),
    ) {
        // Those whose clocks are not behind come first, so no stored change has to move.
        let is_behind = |at: usize| {
            log[..at].iter().any(|own| own.key == log[at].key && own.second > log[at].second)
        };
        let mut loads = shuffle(log.len(), &order, 1);
        loads.sort_by_key(|load| is_behind(load[0]));
        assert_same(&play(Format::Debezium, &log, &loads, memory), &history(&log));
    }
}
