//! The search for idle series skips files and days, and must still find every one.

use std::collections::BTreeSet;
use std::fs;

use zstore::{Alter, ColumnType, Fill, FillMethod, Slots};

use super::fixture::{Sensors, hourly, hours, reading, time};

/// Spelled as keys, these have the same CRC-32.
const LOOKALIKES: [i64; 2] = [1_041_437_830, 7_115_838_449];

/// How many series have no reading in this hour.
fn missing(sensors: &Sensors, hour: i64) -> u64 {
    let slots = hourly().from(time(hour)).to(time(hour + 1));
    sensors.table().gaps(slots).unwrap().count().unwrap()
}

#[test]
fn days_with_one_digest_may_have_different_series() {
    let [a, b] = LOOKALIKES;
    let rows = [reading(a, 0, 1), reading(b, 24, 1), reading(b, 48, 1), reading(1, 72, 1)];
    for rows_at_once in [1, rows.len()] {
        let sensors = Sensors::by_day();
        rows.chunks(rows_at_once).for_each(|rows| sensors.append(rows));
        assert_eq!(missing(&sensors, 72), 2);
    }
}

#[test]
fn a_series_is_found_that_only_the_first_day_of_a_long_piece_has() {
    let sensors = Sensors::new(&[], 64 << 20);
    let daily = (0..=30).map(|day| reading(1, day * 24, 1));
    sensors.append(&daily.chain([reading(2, 0, 1)]).collect::<Vec<_>>());
    assert_eq!(missing(&sensors, 30 * 24), 1);
}

#[test]
fn idle_series_are_found_after_their_partition_column_is_widened() {
    let sensors = Sensors::new(&["day", "sensor"], 64 << 20);
    sensors.append(&[reading(1, 0, 1), reading(2, 24, 1), reading(2, 48, 1), reading(3, 72, 1)]);
    sensors.commit(|txn| txn.alter("s", Alter::new().change_type("sensor", ColumnType::String)));
    assert_eq!(missing(&sensors, 72), 2);
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it takes files from under the store")]
fn a_damaged_day_does_not_stop_a_write_of_the_same_series() {
    let sensors = Sensors::by_day();
    sensors.append(&[reading(1, 0, 1)]);
    let files = fs::read_dir(sensors.folder.path().join("segments")).unwrap();
    let old: BTreeSet<_> = files.map(|file| file.unwrap().path()).collect();
    old.iter().for_each(|file| fs::remove_file(file).unwrap());
    sensors.append(&[reading(1, 24, 2)]);
    sensors.overwrite(&[reading(1, 0, 3)]);
    assert_eq!(sensors.rows(), [reading(1, 0, 3), reading(1, 24, 2)]);
}

#[test]
fn a_weekly_series_is_filled_although_each_gap_is_an_idle_week() {
    let sensors = Sensors::by_day();
    sensors.append(&[0, 1, 3].map(|week| reading(1, week * 7 * 24, week)));
    let weekly = Fill::new(Slots::every(hours(7 * 24))).method(FillMethod::Previous);
    assert_eq!(sensors.counts(&weekly), (1, 0));
}

#[test]
fn a_chained_linear_fill_across_idle_days_takes_its_donors_in_order() {
    let (sensors, fill) =
        (Sensors::by_day(), Fill::new(hourly()).method(FillMethod::Linear).chain());
    for rows in
        [&[reading(1, 0, 0), reading(2, 0, 0)][..], &[reading(1, 76, 7)], &[reading(2, 82, 9)]]
    {
        sensors.append(rows);
        sensors.fill(&fill);
    }
    let first = sensors.rows().into_iter().find(|row| (row.sensor, row.hour) == (2, 72));
    assert_eq!(first.unwrap().donor, Some(23));
}

#[test]
fn another_series_late_reading_does_not_split_a_chained_linear_fill() {
    let fill = Fill::new(Slots::every(hours(24))).method(FillMethod::Linear).chain();
    let sensors = Sensors::by_day();
    sensors.append(&[reading(1, 0, 0), reading(2, 0, 0), reading(1, 48, 0)]);
    sensors.fill(&fill);
    sensors.append(&[reading(1, 48, 0), reading(2, 72, 0)]);
    sensors.fill(&fill);
    let last = sensors.rows().into_iter().find(|row| (row.sensor, row.hour) == (2, 48));
    assert_eq!(last.unwrap().donor, Some(24));
}
