//! The default window, racing appends, and what a small fill opens.

use std::collections::BTreeSet;
use std::{fs, thread};

use zstore::{Fill, FillMethod, PartitionSpec, Slots};

use super::fixture::{Sensors, day, hourly, hours, previous, reading, time};

#[test]
fn the_stop_is_committed_with_the_rows_or_not_at_all() {
    let sensors = Sensors::by_day();
    sensors.append(&[reading(1, 0, 1), reading(1, 3, 1)]);
    assert_eq!(sensors.store.begin().fill("s", previous()).unwrap().filled, 2);
    assert_eq!(sensors.counts(&previous()), (2, 0));
    assert_eq!(sensors.counts(&previous()), (0, 0));
    assert_eq!(sensors.store.view().unwrap().commit(), 3);
}

#[test]
fn an_overwrite_or_a_truncate_makes_the_next_fill_look_again_and_a_drop_does_not() {
    let (sensors, fill) = (Sensors::by_day(), previous().include_idle());
    sensors.append(&[reading(1, 23, 1), reading(1, 30, 2), reading(1, 48, 3)]);
    assert_eq!(sensors.counts(&fill), (23, 0));
    sensors.overwrite(&[reading(1, 40, 5), reading(1, 41, 5)]);
    assert_eq!(sensors.counts(&fill), (22, 0));
    sensors.commit(|txn| txn.truncate("s", day("2024-05-02")));
    assert_eq!(sensors.counts(&fill), (24, 0));
    sensors.commit(|txn| txn.drop_partitions("s", day("2024-05-02")));
    assert_eq!(sensors.counts(&fill), (0, 0));
    sensors.append(&[reading(1, 30, 2)]);
    assert_eq!(sensors.counts(&fill), (23, 0));
    sensors.commit(|txn| txn.truncate("s", PartitionSpec::new()));
    sensors.append(&[reading(1, 0, 1), reading(1, 2, 1)]);
    assert_eq!(sensors.counts(&fill), (1, 0));
}

#[test]
fn dropping_the_oldest_day_does_not_start_over() {
    let (sensors, fill) = (Sensors::by_day(), Fill::new(hourly()));
    sensors.append(&[reading(1, 23, 1), reading(1, 24, 1), reading(1, 30, 1)]);
    assert_eq!(sensors.counts(&fill), (0, 5));
    sensors.commit(|txn| txn.drop_partitions("s", day("2024-05-01")));
    assert_eq!(sensors.counts(&fill), (0, 0));
}

#[test]
fn a_linear_fill_reaches_back_once_the_later_row_has_come() {
    let (sensors, fill) = (Sensors::by_day(), Fill::new(hourly()).method(FillMethod::Linear));
    sensors.append(&[reading(1, 0, 0), reading(2, 0, 0), reading(2, 3, 3)]);
    assert_eq!(sensors.counts(&fill), (2, 3));
    sensors.append(&[reading(1, 4, -2)]);
    assert_eq!(sensors.counts(&fill), (3, 1));
    let values: Vec<_> = sensors.sorted_rows()[..5].iter().map(|row| row.value.unwrap()).collect();
    assert_eq!(values, [0, -1, -1, -2, -2]);
}

#[test]
fn an_overwrite_reopens_only_its_own_days() {
    let (sensors, fill) = (Sensors::by_day(), Fill::new(hourly()));
    sensors.append(&[0, 24, 48, 72].map(|hour| reading(1, hour, 1)));
    assert_eq!(sensors.counts(&fill), (0, 69));
    sensors.overwrite(&[reading(1, 24, 1), reading(1, 25, 1)]);
    assert_eq!(sensors.counts(&fill), (0, 22));
}

#[test]
fn a_first_reading_of_a_day_gets_the_slots_that_were_passed_filled() {
    let (sensors, fill) = (Sensors::by_day(), previous());
    sensors.append(&[reading(1, 23, 1), reading(2, 23, 2), reading(3, 23, 3), reading(1, 26, 1)]);
    assert_eq!(sensors.counts(&fill), (2, 0));
    sensors.append(&[reading(2, 27, 2)]);
    assert_eq!(sensors.counts(&fill), (3 + 1, 0));
    sensors.append(&[reading(1, 48, 1)]);
    assert_eq!(sensors.counts(&fill), (20 + 20, 0));
    sensors.append(&[reading(3, 30, 3)]);
    assert_eq!(sensors.counts(&fill), (23, 0));
}

#[test]
fn with_idle_days_a_late_first_reading_gets_every_later_day_filled() {
    let (sensors, fill) = (Sensors::by_day(), previous().include_idle());
    sensors.append(&[reading(1, 0, 1), reading(1, 50, 1)]);
    assert_eq!(sensors.counts(&fill), (49, 0));
    sensors.append(&[reading(2, 20, 2)]);
    assert_eq!(sensors.counts(&fill), (30, 0));
}

#[test]
fn going_back_for_one_day_or_series_leaves_a_dropped_day_alone() {
    let (sensors, fill) = (Sensors::by_day(), previous().include_idle());
    sensors.append(&[0, 24, 96].map(|hour| reading(1, hour, 1)));
    assert_eq!(sensors.counts(&fill), (94, 0));
    sensors.commit(|txn| txn.drop_partitions("s", day("2024-05-04")));
    sensors.overwrite(&[reading(1, 0, 2)]);
    assert_eq!(sensors.counts(&fill), (23, 0));
    sensors.append(&[reading(1, 50, 1), reading(2, 50, 2)]);
    assert_eq!(sensors.counts(&fill), (46, 0));
    assert!(sensors.rows().iter().all(|row| row.sensor == 2 || row.hour / 24 != 3));
}

#[test]
fn a_lag_that_falls_inside_a_slot_gets_a_warning() {
    let sensors = Sensors::by_day();
    sensors.append(&[reading(1, 0, 1)]);
    let warnings = |step, lag| {
        let slots = Slots::every(hours(step)).from(time(0));
        sensors.fill(&Fill::new(slots).lags([hours(lag)])).warnings.concat()
    };
    assert!(warnings(2, 3).contains("the lag 3h is no multiple of the step 2h"));
    assert!(warnings(48, 168).contains("the lag 7d is no multiple of the step 2d"));
    assert_eq!([warnings(2, 4), warnings(5, 24)], ["", ""]);
}

#[test]
fn a_fill_beside_appends_leaves_no_filled_row_next_to_a_real_one() {
    let sensors = Sensors::by_day();
    sensors.append(&[reading(1, 0, 1), reading(1, 99, 1)]);
    thread::scope(|scope| {
        scope.spawn(|| (1..30).for_each(|n| sensors.append(&[reading(1, n * 3, 1)])));
        for end in 1..=20 {
            let slots = hourly().to(time(end * 5));
            sensors.fill(&Fill::new(slots).method(FillMethod::Previous).include_idle());
        }
    });
    assert!(sensors.sorted_rows().iter().map(|row| row.hour).eq(0..100));
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it takes files from under the store")]
fn a_small_fill_opens_only_recent_days_and_its_donors() {
    let lag = Fill::new(hourly()).lags([hours(48)]);
    for fill in [lag.clone(), lag.include_idle(), previous().max_gap(3).include_idle()] {
        let sensors = Sensors::by_day();
        let append = |hours: std::ops::Range<i64>| {
            let rows = hours.flat_map(|hour| [reading(1, hour, 1), reading(2, hour, 2)]);
            sensors.append(&rows.collect::<Vec<_>>());
        };
        append(0..5 * 24);
        let files = fs::read_dir(sensors.folder.path().join("segments")).unwrap();
        let old: BTreeSet<_> = files.map(|file| file.unwrap().path()).collect();
        append(5 * 24..7 * 24);
        assert_eq!(sensors.counts(&fill), (0, 0));
        old.iter().for_each(|file| fs::remove_file(file).unwrap());
        sensors.append(&[
            reading(1, 7 * 24, 1),
            reading(1, 7 * 24 + 1, 1),
            reading(2, 7 * 24 + 1, 1),
        ]);
        assert_eq!(sensors.counts(&fill), (1, 0));
    }
}
