//! Random readings, writes and fills, against the model and against each other.

use std::collections::BTreeMap;
use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde::Deserialize;
use zstore::jiff::Timestamp;
use zstore::{FillMethod, PartitionSpec};

use super::fixture::{Reading, Sensors, reading, sorted};
use super::model::{Settings, is_real};
use super::places::{PLACES, Place};

const HOURS: i64 = 6 * 24;
const PARTITIONINGS: [&[&str]; 4] = [&[], &["day"], &["zone"], &["zone", "day"]];

#[derive(Clone, Debug)]
enum Action {
    Append(Vec<Reading>),
    Overwrite(Vec<Reading>),
    Compact,
    Fill(Settings, Range<i64>),
}

fn readings() -> impl Strategy<Value = Vec<Reading>> {
    let parts = (0..3i64, 0..48i64, prop::option::weighted(0.6, -9..9i64), 0..2i64, 3..7i64);
    (0..HOURS - 48, vec(parts, 1..10)).prop_map(|(start, rows)| {
        let reading = |(sensor, hour, value, zone, cycle): (_, i64, _, _, _)| Reading {
            sensor,
            hour: start + hour,
            value,
            zone,
            cycle,
            donor: None,
        };
        rows.into_iter().map(reading).collect()
    })
}

fn places() -> impl Strategy<Value = Place> {
    select(&PLACES[..])
}

fn settings(place: Place) -> impl Strategy<Value = Settings> {
    let day = place.ticks_per_day;
    let steps = [1, 2, 4, 5, day, 2 * day, 7 * day].map(Some);
    let step = select([&steps[..], &[None; 3]].concat());
    let method = select(&[FillMethod::Lag, FillMethod::Previous, FillMethod::Linear][..]);
    let lags = vec(select(vec![1, 7, day, 2 * day]), 1..3);
    (step, method, lags, any::<[bool; 2]>(), prop::option::weighted(0.3, 0..12u64)).prop_map(
        move |(step, method, lags, [chains, includes_idle], max_gap)| Settings {
            place,
            step,
            method,
            lags,
            chains,
            includes_idle,
            max_gap,
        },
    )
}

fn action(place: Place) -> impl Strategy<Value = Action> {
    let window = (0..HOURS, 0..60i64).prop_map(|(from, length)| from..from + length);
    prop_oneof![
        8 => readings().prop_map(Action::Append),
        1 => readings().prop_map(Action::Overwrite),
        1 => Just(Action::Compact),
        8 => (settings(place), window).prop_map(|(settings, window)| Action::Fill(settings, window)),
    ]
}

fn check_listings(sensors: &Sensors, settings: &Settings, window: &Range<i64>) {
    #[derive(Deserialize)]
    struct Gap {
        sensor: i64,
        from: Timestamp,
        to: Timestamp,
        slots: i64,
    }
    let (states, slots) = (settings.states(&sensors.rows(), window), settings.slots(Some(window)));
    let runs = states.chunk_by(|a, b| (a.0, a.2) == (b.0, b.2)).filter(|run| run[0].2.is_none());
    let runs =
        runs.map(|run| (run[0].0, run[0].1.start, run[run.len() - 1].1.end, run.len() as i64));
    let gaps =
        sensors.table().gaps(slots.clone()).unwrap().rows::<Gap>().unwrap().map(Result::unwrap);
    let gaps = gaps.map(|gap| {
        (gap.sensor, sensors.place.tick(gap.from), sensors.place.tick(gap.to), gap.slots)
    });
    assert_eq!(gaps.collect::<Vec<_>>(), runs.collect::<Vec<_>>());

    let series = sensors.table().coverage(slots, 7).unwrap().series;
    let counts = series.iter().map(|own| [own.total.real, own.total.filled, own.total.missing]);
    let counts = counts.fold([0; 3], |sum, own| [0, 1, 2].map(|at| sum[at] + own[at]));
    let expected = [Some(true), Some(false), None];
    assert_eq!(counts, expected.map(|state| states.iter().filter(|s| s.2 == state).count() as u64));
}

/// Also: filling twice adds nothing, and no fill changes or reorders a real row.
fn agrees_with_the_model(
    place: Place,
    partition_by: &[&str],
    memory_bytes: usize,
    actions: &[Action],
) {
    let sensors = Sensors::at(place, partition_by, memory_bytes);
    let partition = |row: &Reading| {
        let part = |name: &&str| if *name == "day" { place.day(row.hour) } else { row.zone };
        partition_by.iter().map(part).collect::<Vec<_>>()
    };
    let mut slot_ends = BTreeMap::new();
    for action in actions {
        let mut expected = sensors.rows();
        match action {
            Action::Append(rows) => sensors.append(rows),
            Action::Overwrite(rows) => {
                sensors.overwrite(rows);
                expected.retain(|old| rows.iter().all(|new| partition(new) != partition(old)));
            }
            Action::Compact => sensors.commit(|txn| txn.compact("s")),
            Action::Fill(settings, window) => {
                check_listings(&sensors, settings, window);
                let outcome = settings.run(&expected, window, partition_by.contains(&"zone"));
                let fill = settings.fill(Some(window));
                assert_eq!(sensors.counts(&fill), (outcome.filled.len() as u64, outcome.unfilled));
                assert_eq!(sensors.counts(&fill), (0, outcome.unfilled));
                for (row, end) in outcome.filled {
                    slot_ends.insert((row.sensor, row.hour), end);
                    expected.push(row);
                }
            }
        }
        if let Action::Append(rows) | Action::Overwrite(rows) = action {
            expected.retain(|old| {
                let slot = || old.hour..slot_ends[&(old.sensor, old.hour)];
                is_real(&old)
                    || !rows
                        .iter()
                        .any(|new| new.sensor == old.sensor && slot().contains(&new.hour))
            });
            expected.extend(rows);
        }
        expected.sort_by_key(partition);
        let rows = sensors.rows();
        assert!(rows.iter().filter(is_real).eq(expected.iter().filter(is_real)));
        let counted = sensors.table().scan(PartitionSpec::new()).count().unwrap();
        let described = sensors.store.view().unwrap().describe("s").unwrap().rows;
        assert_eq!([counted, described], [expected.len() as u64; 2]);
        assert_eq!(sorted(rows), sorted(expected));
    }
    assert!(sensors.store.verify().unwrap().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn any_writes_and_fills_leave_what_the_model_does(
        partition_by in select(&PARTITIONINGS[..]),
        memory_bytes in select(&[32 << 10, 64 << 20][..]),
        (place, actions) in places().prop_flat_map(|place| (Just(place), vec(action(place), 1..20))),
    ) {
        agrees_with_the_model(place, partition_by, memory_bytes, &actions);
    }

    #[test]
    fn many_small_windows_give_what_one_large_window_gives(
        batches in vec(readings(), 1..4),
        settings in places().prop_flat_map(settings),
        cuts in vec(0..HOURS, 1..8),
    ) {
        let [small, large] = [(); 2].map(|()| Sensors::at(settings.place, &["day"], 64 << 20));
        // A run with no later row is measured to the window's end, so each series gets one.
        let end = |sensor| Reading { cycle: 4, ..reading(sensor, HOURS + 24, 0) };
        for rows in batches.iter().chain([&(0..3).map(end).collect()]) {
            small.append(rows);
            large.append(rows);
        }
        let mut cuts = [vec![0, HOURS], cuts].concat();
        cuts.sort();
        cuts.windows(2).for_each(|cut| drop(small.fill(&settings.fill(Some(&(cut[0]..cut[1]))))));
        large.fill(&settings.fill(Some(&(0..HOURS))));
        prop_assert_eq!(small.sorted_rows(), large.sorted_rows());
    }

    /// The zone and the step column are not interpolated, so a gap waits for both sides of `value`.
    #[test]
    fn linear_fills_among_nulls_end_as_one_at_the_end_does(
        place in places(),
        includes_idle in any::<bool>(),
        rows in vec((0..2i64, 1..HOURS, prop::option::weighted(0.4, -99..99i64)), 1..25),
    ) {
        let [often, once] = [(); 2].map(|()| Sensors::at(place, &["zone", "day"], 64 << 20));
        let row = |(sensor, at, value)| Reading { value, cycle: 3, ..reading(sensor, at, 0) };
        let mut rows: Vec<_> = rows.into_iter().chain([(0, 0, None), (1, 0, None)]).map(row).collect();
        rows.sort_by_key(|row| row.hour * (1 + row.sensor));
        let (method, lags) = (FillMethod::Linear, Vec::new());
        let settings =
            Settings { place, step: None, method, lags, chains: false, includes_idle, max_gap: None };
        for rows in rows.chunks(2) {
            often.append(rows);
            often.fill(&settings.fill(None));
        }
        once.append(&rows);
        once.fill(&settings.fill(None));
        prop_assert_eq!(often.sorted_rows(), once.sorted_rows());
    }

    /// Each sensor's readings come in order, but linear fills also see sensors lag one another.
    #[test]
    fn default_fills_between_appends_give_what_one_at_the_end_gives(
        partition_by in select(&PARTITIONINGS[..]),
        settings in places().prop_flat_map(settings),
        rows in vec((0..3i64, 1..HOURS, -99..99i64), 1..25),
        delay in 0..40i64,
    ) {
        let delay = if settings.method == FillMethod::Linear { delay } else { 0 };
        let mut rows: Vec<_> = rows.into_iter().map(|(s, at, v)| reading(s, at, v)).collect();
        rows.sort_by_key(|row| row.hour + row.sensor * delay);
        let [often, once] = [(); 2].map(|()| Sensors::at(settings.place, partition_by, 64 << 20));
        let firsts: Vec<_> = (0..3).map(|sensor| reading(sensor, 0, 0)).collect();
        // A step from the rows, or a limit on runs, depends on readings that have yet to come.
        let step = settings.step.or(Some(3));
        let fill = Settings { step, max_gap: None, ..settings }.fill(None);
        for rows in [&firsts[..]].into_iter().chain(rows.chunks(3)) {
            often.append(rows);
            often.fill(&fill);
            once.append(rows);
        }
        once.fill(&fill);
        prop_assert_eq!(often.sorted_rows(), once.sorted_rows());
    }
}
