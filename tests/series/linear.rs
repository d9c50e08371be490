//! Linear fills among NULL readings.

use std::collections::BTreeSet;
use std::fs;

use zstore::{Fill, FillMethod, Slots};

use super::fixture::{Reading, Sensors, hourly, reading, time};

fn null(hour: i64) -> Reading {
    Reading { value: None, ..reading(1, hour, 0) }
}

/// With the step column and the zone left alone, `value` is the only column to interpolate.
fn only_value() -> (Sensors, Slots) {
    (Sensors::new(&["day", "zone"], 64 << 20), Slots::every_column("cycle"))
}

fn linear(slots: Slots) -> Fill {
    Fill::new(slots).method(FillMethod::Linear)
}

fn filled(sensors: &Sensors) -> Vec<(i64, Option<i64>)> {
    let rows = sensors.sorted_rows().into_iter().filter(|row| row.donor.is_some());
    rows.map(|row| (row.hour, row.value)).collect()
}

#[test]
fn each_column_has_its_own_sides_however_far_from_the_window() {
    let sensors = Sensors::by_day();
    let nulls = (1..200)
        .filter(|&hour| hour != 100)
        .map(|hour| Reading { zone: hour % 2 * 7, ..null(hour) });
    sensors.append(&nulls.chain([reading(1, 0, 0), reading(1, 200, 400)]).collect::<Vec<_>>());
    assert_eq!(sensors.counts(&linear(hourly().from(time(100)).to(time(101)))), (1, 0));
    let expected = Reading { zone: 7, donor: Some(99), ..reading(1, 100, 200) };
    assert_eq!(sensors.sorted_rows()[100], expected);
}

#[test]
fn a_default_fill_goes_back_when_the_later_side_comes() {
    let (sensors, slots) = only_value();
    let fill = linear(slots);
    sensors.append(&[reading(1, 0, 0), null(2)]);
    assert_eq!(sensors.counts(&fill), (0, 1));
    sensors.append(&[null(4)]);
    assert_eq!(sensors.counts(&fill), (0, 1));
    sensors.append(&[reading(1, 5, 10)]);
    assert_eq!(sensors.counts(&fill), (2, 0));
    assert_eq!(filled(&sensors), [(1, Some(2)), (3, Some(6))]);
}

#[test]
fn a_default_fill_goes_back_when_the_earlier_side_comes_late() {
    let (sensors, slots) = only_value();
    let fill = linear(slots);
    let nulls = (1..50).filter(|&hour| hour != 48).map(null);
    sensors.append(&nulls.chain([reading(1, 50, 100)]).collect::<Vec<_>>());
    assert_eq!(sensors.counts(&fill), (0, 1));
    sensors.append(&[reading(1, 0, 0)]);
    assert_eq!(sensors.counts(&fill), (1, 0));
    assert_eq!(filled(&sensors), [(48, Some(96))]);
}

#[test]
#[expect(clippy::disallowed_methods, reason = "it takes files from under the store")]
fn a_column_with_no_value_stops_no_other_and_sends_no_fill_to_old_days() {
    let (sensors, fill) = (Sensors::by_day(), linear(hourly()));
    let append = |hours: &mut dyn Iterator<Item = i64>| {
        let rows =
            hours.flat_map(|hour| [Reading { zone: hour, ..null(hour) }, reading(2, hour, 2)]);
        sensors.append(&rows.collect::<Vec<_>>());
    };
    append(&mut (0..5 * 24));
    let files = fs::read_dir(sensors.folder.path().join("segments")).unwrap();
    let old: BTreeSet<_> = files.map(|file| file.unwrap().path()).collect();
    append(&mut (5 * 24..7 * 24));
    assert_eq!(sensors.counts(&fill), (0, 0));
    let aside = |file: &std::path::Path| file.with_extension("aside");
    old.iter().for_each(|file| fs::rename(file, aside(file)).unwrap());
    append(&mut [169].into_iter());
    assert_eq!(sensors.counts(&fill), (2, 0));
    old.iter().for_each(|file| fs::rename(aside(file), file).unwrap());
    assert_eq!(sensors.sorted_rows()[168], Reading { zone: 168, donor: Some(167), ..null(168) });
}
