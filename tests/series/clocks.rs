//! Readings from bad clocks.

use std::time::Duration;

use zstore::{Fill, FillMethod, Slots, Time};

use super::fixture::{Reading, Sensors, day, hour, hourly, previous, reading, time};

/// As hours from 1 May 2024.
const IN_1970: i64 = -476_000;
const IN_2099: i64 = 657_000;

fn with(readings: &[Reading]) -> [Sensors; 2] {
    [&["day"][..], &[]].map(|partition_by| {
        let sensors = Sensors::new(partition_by, 64 << 20);
        sensors.append(readings);
        sensors
    })
}

#[test]
fn a_bad_clock_is_named_and_neither_widens_nor_stops_default_fills() {
    for (stray, parts) in [(IN_1970, ["1970-", "366 days"]), (IN_2099, ["2099-", "ahead of"])] {
        for sensors in with(&[reading(1, 0, 1), reading(1, stray, 1), reading(1, 2, 1)]) {
            let fill = previous().include_idle();
            let summary = sensors.fill(&fill);
            assert_eq!((summary.filled, summary.warnings.len()), (1, 1));
            for part in parts.into_iter().chain(["sensor=1"]) {
                assert!(summary.warnings[0].contains(part), "{}", summary.warnings[0]);
            }
            sensors.append(&[reading(1, 5, 1)]);
            let summary = sensors.fill(&fill);
            assert_eq!((summary.filled, summary.warnings.len()), (2, usize::from(stray > 0)));
        }
    }
}

#[test]
fn a_reading_a_little_ahead_of_the_clock_does_not_move_the_stop() {
    let now = hour(Time::from("now".parse::<Time>().unwrap().instant().unwrap()).datetime());
    for ahead in [3, 30] {
        for sensors in with(&[-9, -7, ahead].map(|hours| reading(1, now + hours, 1))) {
            assert_eq!(sensors.counts(&previous()), (1, 0));
            sensors.append(&[reading(1, now - 4, 1)]);
            assert_eq!(sensors.counts(&previous()), (2, 0));
        }
    }
}

#[test]
fn a_stray_reading_is_no_donor_and_no_first_day() {
    let rows =
        [reading(1, IN_1970, 7), reading(3, IN_1970, 7), reading(2, 22, 1), reading(1, 26, 1)];
    for method in [FillMethod::Previous, FillMethod::Linear] {
        for slots in [hourly(), hourly().from(time(22)), hourly().from(time(22)).to(time(27))] {
            for sensors in with(&rows) {
                let counts =
                    sensors.counts(&Fill::new(slots.clone()).method(method).include_idle());
                assert_eq!(counts, if method == FillMethod::Linear { (0, 6) } else { (4, 2) });
            }
        }
    }
}

#[test]
fn a_stray_reading_gives_no_step_and_no_right_side() {
    let stray = Reading { cycle: 0, ..reading(1, IN_2099, 9) };
    for sensors in with(&[reading(1, 0, 0), reading(1, 2, 2), stray]) {
        let slots = Slots::every_column("cycle").to(time(5));
        assert_eq!(sensors.counts(&Fill::new(slots.clone()).method(FillMethod::Linear)), (1, 2));
        assert_eq!(sensors.table().gaps(slots).unwrap().count().unwrap(), 1);
    }
}

#[test]
fn a_few_bad_readings_do_not_outvote_the_real_ones() {
    for stray in [IN_1970, 400 * 24] {
        for sensors in with(&[0, 1, 3, stray, stray + 9].map(|hour| reading(1, hour, 1))) {
            assert_eq!(sensors.counts(&previous()), (1, 0));
            sensors.append(&[reading(1, 6, 1)]);
            assert_eq!(sensors.counts(&previous()), (2, 0));
        }
    }
}

#[test]
fn readings_that_resume_after_years_are_filled_on_their_own() {
    let spell = |start: i64| (0..100).map(move |at| reading(1, start + at * 2, 1));
    for sensors in with(&spell(-500 * 24).chain(spell(0)).collect::<Vec<_>>()) {
        let summary = sensors.fill(&previous().include_idle());
        assert_eq!((summary.filled, summary.unfilled), (198, 0));
        assert!(summary.warnings[0].contains("at 2024-05-01 00:00:00 follows more than 366 days"));
        assert!(sensors.fill(&previous().include_idle()).warnings.is_empty());
    }
}

#[test]
fn days_with_no_reading_stay_missing_where_they_hold_too_many_slots() {
    let (sensors, slots) = (Sensors::by_day(), Slots::every(Duration::from_secs(60)));
    let rows = [reading(1, 23, 1), reading(2, 23, 1), reading(3, 23, 1), reading(1, 301 * 24, 1)];
    sensors.append(&rows);
    let fill = |slots| Fill::new(slots).method(FillMethod::Previous).include_idle();
    let summary = sensors.fill(&fill(slots.clone()));
    assert_eq!((summary.filled, summary.unfilled), (3 * 59 + 2, 3 * 300 * 1440));
    for part in ["sensor=1 at 2025-02-26 00:00:00", "the limit is 1000000"] {
        assert!(summary.warnings[0].contains(part), "{}", summary.warnings[0]);
    }
    assert_eq!(sensors.counts(&fill(slots.from(time(24)).to(time(25)))), (3 * 60, 0));
}

#[test]
fn dropping_the_newest_day_takes_the_stop_back() {
    let sensors = Sensors::by_day();
    sensors.append(&[reading(1, 23, 1), reading(2, 9 * 24, 1)]);
    assert_eq!(sensors.counts(&previous()), (0, 0));
    sensors.commit(|txn| txn.drop_partitions("s", day("2024-05-10")));
    for hour in [25, 27] {
        sensors.append(&[reading(1, hour, 1)]);
        assert_eq!(sensors.counts(&previous()), (1, 0));
    }
}
