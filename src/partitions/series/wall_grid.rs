//! Cutting the time that a wall clock shows into slots.

use super::DAY;

pub(super) const LONGEST_STEP: i64 = 366 * DAY;

/// Slots of one step, numbered in order. Each midnight starts a slot, so where the step does not
/// divide a day, a day's last slot is short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct WallGrid {
    pub step: i64,
    /// A day, or the step where that is longer.
    period: i64,
    slots_per_period: i64,
    /// The start of slot 0.
    origin: i64,
}

impl WallGrid {
    /// For a time column that counts in `unit`s. The error says what is wrong with the step.
    pub fn new(step_micros: i128, unit: i64) -> Result<Self, &'static str> {
        const LONGEST: i128 = LONGEST_STEP as i128;
        let step = match step_micros {
            ..=0 => return Err("must be more than zero"),
            1..=LONGEST => step_micros as i64,
            _ => return Err("must be at most 366 days"),
        };
        if step % unit != 0 {
            return Err("must be whole days, since the series time is a date");
        } else if step > DAY && step % DAY != 0 {
            return Err("must be whole days where it is longer than one");
        }
        let period = step.max(DAY);
        Ok(Self { step, period, slots_per_period: (period + step - 1) / step, origin: 0 })
    }

    /// The same, with a slot that starts on this day.
    pub fn counted_from(self, day: i64) -> Self {
        Self { origin: (day * DAY).rem_euclid(self.period), ..self }
    }

    /// Whether going back by `lag` leads from the start of a slot to the start of another.
    pub fn divides(&self, lag: i64) -> bool {
        lag % self.step == 0 || lag % self.period == 0
    }

    /// The slot that holds `time`.
    #[inline]
    pub fn slot(&self, time: i64) -> i64 {
        let time = time - self.origin;
        match self.step * self.slots_per_period == self.period {
            true => time.div_euclid(self.step),
            false => {
                time.div_euclid(self.period) * self.slots_per_period
                    + time.rem_euclid(self.period) / self.step
            }
        }
    }

    #[inline]
    pub fn start(&self, slot: i64) -> i64 {
        slot.div_euclid(self.slots_per_period) * self.period
            + slot.rem_euclid(self.slots_per_period) * self.step
            + self.origin
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: i64 = DAY / 1440;

    #[test]
    fn every_midnight_starts_a_slot_before_1970_too() {
        let grid = WallGrid::new((7 * MINUTE).into(), 1).unwrap();
        for day in [-3, 0, 20_000] {
            let first = grid.slot(day * DAY);
            assert_eq!(grid.start(first), day * DAY);
            assert_eq!(grid.start(first - 1), day * DAY - 5 * MINUTE);
            assert_eq!(grid.slot(day * DAY - 1), first - 1);
        }
    }
}
