//! Gap filling as the manual words it: slot by slot, over a list of rows.

use std::collections::BTreeSet;
use std::ops::Range;

use zstore::{Fill, FillMethod, Slots};

use super::fixture::Reading;
use super::places::Place;

/// Beyond every reading, window and lag.
const TICKS: Range<i64> = -500..600;

#[derive(Clone, Debug)]
pub struct Settings {
    pub place: Place,
    /// In ticks; `None` takes each series' cycle.
    pub step: Option<i64>,
    pub method: FillMethod,
    pub lags: Vec<i64>,
    pub chains: bool,
    pub includes_idle: bool,
    pub max_gap: Option<u64>,
}

/// What a fill adds, each row with the end of its slot, and the slots that stay missing.
#[derive(Default)]
pub struct Outcome {
    pub filled: Vec<(Reading, i64)>,
    pub unfilled: u64,
}

struct Series {
    own: Vec<Reading>,
    step: i64,
    first_day: i64,
    /// Also those before its first day, where an overwrite can leave filled rows.
    slots: Vec<Range<i64>>,
}

impl Settings {
    pub fn slots(&self, window: Option<&Range<i64>>) -> Slots {
        let slots = self
            .step
            .map_or(Slots::every_column("cycle"), |step| Slots::every(self.place.duration(step)));
        window.into_iter().fold(slots, |slots, w| {
            slots.from(self.place.instant(w.start)).to(self.place.instant(w.end))
        })
    }

    pub fn fill(&self, window: Option<&Range<i64>>) -> Fill {
        let mut fill = Fill::new(self.slots(window)).method(self.method);
        if self.method == FillMethod::Lag {
            fill = fill.lags(self.lags.iter().map(|&lag| self.place.duration(lag)));
        }
        fill = if self.chains { fill.chain() } else { fill };
        fill = if self.includes_idle { fill.include_idle() } else { fill };
        self.max_gap.into_iter().fold(fill, Fill::max_gap)
    }

    /// Each series with its rows, by time and then in the table's order, and its slots.
    fn series(&self, rows: &[Reading]) -> Vec<Series> {
        let sensors: BTreeSet<_> = rows.iter().filter(is_real).map(|row| row.sensor).collect();
        let series = sensors.into_iter().map(|sensor| {
            let mut own: Vec<_> = rows.iter().filter(|row| row.sensor == sensor).copied().collect();
            own.sort_by_key(|row| row.hour);
            let step = self.step.unwrap_or(own.iter().rfind(is_real).unwrap().cycle);
            let first_day = self.place.day(own.iter().find(is_real).unwrap().hour);
            let starts: Vec<_> =
                TICKS.filter(|&tick| self.starts_slot(tick, step, first_day)).collect();
            let slots = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
            Series { own, step, first_day, slots }
        });
        series.collect()
    }

    fn starts_slot(&self, tick: i64, step: i64, first_day: i64) -> bool {
        let (place, day) = (&self.place, self.place.ticks_per_day);
        let period = |tick| (place.day(tick) - first_day).div_euclid((step / day).max(1));
        period(tick) > period(tick - 1)
            || step < day && place.shown(tick).rem_euclid(day) % step == 0
    }

    /// Each slot of the window from a series' first day on: its sensor, its hours, and whether it
    /// has a real row, unless it has no row.
    pub fn states(
        &self,
        rows: &[Reading],
        window: &Range<i64>,
    ) -> Vec<(i64, Range<i64>, Option<bool>)> {
        let mut states = Vec::new();
        for Series { own, first_day, mut slots, .. } in self.series(rows) {
            slots.retain(|slot| self.place.day(slot.start) >= first_day);
            for slot in slots.into_iter().filter(|slot| window.contains(&slot.start)) {
                let state =
                    own.iter().filter(|row| slot.contains(&row.hour)).map(|r| is_real(&r)).max();
                states.push((own[0].sensor, slot, state));
            }
        }
        states
    }

    /// `rows` are in the table's order. `keeps_zone` is whether the zone is a partition column.
    pub fn run(&self, rows: &[Reading], window: &Range<i64>, keeps_zone: bool) -> Outcome {
        let mut outcome = Outcome::default();
        for Series { mut own, step, first_day, slots: all } in self.series(rows) {
            let slots = &all[all.partition_point(|slot| self.place.day(slot.start) < first_day)..];
            let real: Vec<Reading> = own.iter().filter(is_real).copied().collect();
            for slot in slots.iter().filter(|slot| window.contains(&slot.start)) {
                let is_active =
                    real.iter().any(|row| self.place.day(row.hour) == self.place.day(slot.start));
                if own.iter().any(|row| slot.contains(&row.hour))
                    || !(is_active
                        || self.includes_idle
                        || self.step >= Some(self.place.ticks_per_day))
                {
                    continue;
                }
                let before = real.iter().rfind(|row| row.hour < slot.start);
                let after = real.iter().find(|row| row.hour >= slot.end);
                let run = slots.iter().filter(|other| {
                    before.is_none_or(|row| other.start > row.hour)
                        && after.map_or(other.start < window.end, |row| other.end <= row.hour)
                });
                let line = |column: &dyn Fn(&Reading) -> Option<i64>| {
                    let values = || real.iter().filter_map(|row| Some((row.hour, column(row)?)));
                    let a = values().rfind(|own| own.0 < slot.start)?;
                    let b = values().find(|own| own.0 >= slot.end)?;
                    let (part, whole) = (slot.start - a.0, b.0 - a.0);
                    Some(((a.1 * (whole - part) + b.1 * part) as f64 / whole as f64).round() as i64)
                };
                let seconds = self.place.seconds();
                let value = line(&|row| row.value);
                let zone = line(&|row| Some(row.zone)).filter(|_| !keeps_zone);
                let cycle = line(&|row| Some(row.cycle * seconds)).filter(|_| self.step.is_some());
                let is_allowed = self.max_gap.is_none_or(|most| run.count() as u64 <= most)
                    && (self.method != FillMethod::Linear || value.or(zone).or(cycle).is_some());
                let Some(donor) = self.donor(&own, slot.start, step, &all).filter(|_| is_allowed)
                else {
                    outcome.unfilled += 1;
                    continue;
                };
                let mut row = Reading { hour: slot.start, donor: Some(donor.hour), ..donor };
                if self.method == FillMethod::Linear {
                    row.value = value.or(donor.value);
                    row.zone = zone.unwrap_or(donor.zone);
                    row.cycle = cycle.map_or(donor.cycle, |cycle| cycle / seconds);
                }
                own.insert(own.partition_point(|other| other.hour < row.hour), row);
                outcome.filled.push((row, slot.end));
            }
        }
        outcome
    }

    fn donor(
        &self,
        own: &[Reading],
        hour: i64,
        step: i64,
        slots: &[Range<i64>],
    ) -> Option<Reading> {
        let donors = || own.iter().filter(|row| self.chains || is_real(row));
        if self.method != FillMethod::Lag {
            return donors().rfind(|row| row.hour < hour).copied();
        }
        self.lags.iter().find_map(|lag| {
            let (place, mut earlier) = (&self.place, hour - lag);
            if lag % place.ticks_per_day == 0 {
                let shown = place.shown(hour) - lag;
                earlier = TICKS.into_iter().find(|&tick| place.shown(tick) >= shown)?;
                (place.shown(earlier) < shown + step).then_some(())?;
            }
            let slot = slots.iter().find(|slot| slot.contains(&earlier))?;
            donors().find(|row| slot.contains(&row.hour)).copied()
        })
    }
}

pub fn is_real(row: &&Reading) -> bool {
    row.donor.is_none()
}
