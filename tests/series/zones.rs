//! Tables of wall-clock times that are given a zone.

use serde::Serialize;
use zstore::jiff::SignedDuration;
use zstore::jiff::civil::DateTime;
use zstore::{Alter, Append, Fill, FillMethod, Input, Slots};

use super::fixture::{Sensors, hours, previous, reading};
use super::places::{PARIS_AUTUMN, PARIS_SPRING, Place};

/// A table with no zone, and readings at these hours of the wall clock from the place's midnight.
fn without_zone(place: Place, hours: impl IntoIterator<Item = i64>) -> Sensors {
    #[derive(Serialize)]
    struct Row {
        sensor: i64,
        at: DateTime,
        value: i64,
        zone: i64,
        cycle: i64,
    }
    let midnight =
        zstore::jiff::tz::TimeZone::get(place.zone).unwrap().to_datetime(place.instant(0));
    let at = |hour| midnight + SignedDuration::from_hours(hour);
    let row = |hour| Row { sensor: 1, at: at(hour), value: hour, zone: 0, cycle: 3600 };
    let rows = Input::rows(&hours.into_iter().map(row).collect::<Vec<_>>()).unwrap();
    let sensors = Sensors::with_zone(place, None, &["day"], 64 << 20);
    sensors.commit(|txn| txn.append("s", Append::default(), rows));
    sensors
}

fn give_zone(sensors: &Sensors) {
    sensors.commit(|txn| txn.alter("s", Alter::new().time_zone(sensors.place.zone)));
    assert!(sensors.store.verify().unwrap().is_empty());
}

fn filled(sensors: &Sensors) -> Vec<i64> {
    sensors.sorted_rows().iter().filter(|row| row.donor.is_some()).map(|row| row.hour).collect()
}

#[test]
fn a_row_that_was_filled_into_the_skipped_hour_goes() {
    let sensors = without_zone(PARIS_SPRING, [48, 49, 52]);
    assert_eq!(sensors.counts(&previous()), (2, 0));
    give_zone(&sensors);
    assert!(sensors.sorted_rows().iter().map(|row| row.hour).eq(48..52));
    assert_eq!((filled(&sensors), sensors.counts(&previous())), (vec![50], (0, 0)));
    sensors.append(&[reading(1, 53, 1)]);
    assert_eq!(sensors.counts(&previous()), (1, 0));
}

#[test]
fn the_next_default_fill_finds_the_repeated_hour_and_leaves_a_dropped_day() {
    let (sensors, fill) = (without_zone(PARIS_AUTUMN, [23, 48, 49, 51]), previous().include_idle());
    assert_eq!(sensors.counts(&fill), (25, 0));
    sensors.commit(|txn| txn.drop_partitions("s", super::fixture::day("2024-10-26")));
    give_zone(&sensors);
    assert_eq!((sensors.counts(&fill), filled(&sensors)), ((1, 0), vec![50, 51]));
    sensors.append(&[reading(1, 51, 1)]);
    assert_eq!(filled(&sensors), [50]);
}

#[test]
fn a_filled_day_gets_its_true_length() {
    for (place, next_day) in [(PARIS_SPRING, 71), (PARIS_AUTUMN, 73)] {
        let sensors = without_zone(place, [24, 72]);
        let fill = Fill::new(Slots::every(hours(24))).method(FillMethod::Previous).include_idle();
        assert_eq!(sensors.counts(&fill), (1, 0));
        give_zone(&sensors);
        sensors.append(&[reading(1, next_day, 1)]);
        assert_eq!(filled(&sensors), [48]);
        sensors.append(&[reading(1, next_day - 1, 1)]);
        assert!(filled(&sensors).is_empty());
    }
}
