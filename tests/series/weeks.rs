//! Steps of several days.

use zstore::{Fill, FillMethod, Slots};

use super::fixture::{Sensors, hours, reading, time};

#[test]
fn each_series_keeps_its_weekday_in_any_window_and_beside_a_bad_clock() {
    let weekly = || Slots::every(hours(7 * 24));
    for slots in
        [weekly(), weekly().from(time(13 * 24)), weekly().from(time(14 * 24)).to(time(18 * 24))]
    {
        let sensors = Sensors::by_day();
        let days = [(1, 0), (1, 7), (1, 21), (2, 3), (2, 10), (2, 24), (1, -19_843)];
        sensors.append(&days.map(|(sensor, day)| reading(sensor, day * 24 + 9, day)));
        let fill = Fill::new(slots).method(FillMethod::Previous).include_idle();
        assert_eq!(sensors.counts(&fill), (2, 0));
        let filled = sensors.sorted_rows().into_iter().filter(|row| row.donor.is_some());
        let filled: Vec<_> = filled.map(|row| (row.sensor, row.hour)).collect();
        assert_eq!(filled, [(1, 14 * 24), (2, 17 * 24)]);
    }
}
