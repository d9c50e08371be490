//! Loaded dates as runs, and the holes among those that are daily.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;
use zstore::jiff::civil::{Date, Weekday};

/// A first date that is further from the next is no part of the daily loading.
const MAX_FIRST_GAP_DAYS: i32 = 7;

/// The dates of a history table.
#[derive(Serialize)]
pub struct Calendar {
    /// Those with a load.
    pub loaded: Vec<Run>,
    /// Those with a snapshot.
    pub snapshots: Vec<Run>,
    /// Those that daily loading has missed.
    pub holes: Vec<Run>,
}

/// Consecutive days.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct Run {
    first: Date,
    last: Date,
}

impl Calendar {
    /// `days` rise, and each says whether it has a snapshot.
    pub(crate) fn new(days: impl Iterator<Item = (Date, bool)> + Clone) -> Self {
        let loaded = runs(days.clone().map(|(date, _)| date));
        let snapshots = runs(days.filter_map(|(date, has_snapshot)| has_snapshot.then_some(date)));
        Self { holes: holes(&loaded), loaded, snapshots }
    }

    pub(crate) fn newest(&self) -> Option<Date> {
        self.loaded.last().map(|run| run.last)
    }

    pub(crate) fn missing_days(&self) -> u64 {
        self.holes.iter().map(|hole| hole.days() as u64).sum()
    }
}

fn runs(dates: impl Iterator<Item = Date>) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for date in dates {
        match runs.last_mut() {
            Some(run) if run.last.tomorrow().ok() == Some(date) => run.last = date,
            _ => runs.push(Run { first: date, last: date }),
        }
    }
    runs
}

/// A table is daily if no step between its loaded days is more common than that of one day. Its
/// holes are then the days without a load, from the first date that has another within a week. So a
/// table that is loaded weekly has none, and neither do the old dates that an import brought.
fn holes(loaded: &[Run]) -> Vec<Run> {
    let gap = |pair: &[Run]| {
        Some(Run { first: pair[0].last.tomorrow().ok()?, last: pair[1].first.yesterday().ok()? })
    };
    let gaps = Vec::from_iter(loaded.windows(2).filter_map(gap));
    let mut longer_steps = HashMap::new();
    gaps.iter().for_each(|gap| *longer_steps.entry(gap.days()).or_insert(0) += 1);
    let daily_steps: i32 = loaded.iter().map(|run| run.days() - 1).sum();
    if longer_steps.values().any(|&count| count > daily_steps) {
        return Vec::new();
    }
    let is_old =
        |(gap, before): &(Run, &Run)| before.days() == 1 && gap.days() >= MAX_FIRST_GAP_DAYS;
    let mut holes =
        Vec::from_iter(gaps.into_iter().zip(loaded).skip_while(is_old).map(|(gap, _)| gap));
    // One weekend may have been missed, but every weekend is a schedule.
    let only_weekdays = !loaded.iter().flat_map(Run::dates).any(is_weekend);
    if only_weekdays && holes.iter().filter(|hole| hole.dates().any(is_weekend)).count() > 1 {
        holes = runs(holes.iter().flat_map(Run::dates).filter(|&date| !is_weekend(date)));
    }
    holes
}

fn is_weekend(date: Date) -> bool {
    matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday)
}

impl Run {
    /// How many they are.
    pub fn days(&self) -> i32 {
        (self.last - self.first).get_days() + 1
    }

    fn dates(&self) -> impl Iterator<Item = Date> + use<> {
        let last = self.last;
        std::iter::successors(Some(self.first), |date| date.tomorrow().ok())
            .take_while(move |&date| date <= last)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.days() {
            1 => write!(f, "{}", self.first),
            days => write!(f, "{} to {} ({days} days)", self.first, self.last),
        }
    }
}

#[cfg(test)]
mod tests {
    use zstore::jiff::ToSpan;
    use zstore::jiff::civil::date;

    use super::*;

    /// The holes among these days of 2024, whose first was a Monday.
    fn holes_among(days: impl IntoIterator<Item = i32>) -> Vec<String> {
        let dates = days.into_iter().map(|day| date(2023, 12, 31) + day.days());
        holes(&runs(dates)).iter().map(Run::to_string).collect()
    }

    #[test]
    fn a_daily_run_has_holes() {
        assert_eq!(holes_among([1, 2, 4]), ["2024-01-03"]);
        assert_eq!(holes_among([1, 5, 6]), ["2024-01-02 to 2024-01-04 (3 days)"]);
        assert_eq!(holes_among([1, 2, 3, 30]), ["2024-01-04 to 2024-01-29 (26 days)"]);
        assert_eq!(holes_among((1..=9).chain(20..=29)), ["2024-01-10 to 2024-01-19 (10 days)"]);
    }

    #[test]
    fn other_schedules_have_none() {
        for step in [2, 7, 30, 365] {
            assert_eq!(holes_among((1..2000).step_by(step)), [""; 0], "every {step} days");
        }
    }

    #[test]
    fn old_dates_before_a_daily_run_make_no_hole() {
        assert_eq!(holes_among([-300, -20].into_iter().chain(1..=60)), [""; 0]);
    }

    #[test]
    fn a_weekday_schedule_misses_only_weekdays() {
        let weekdays = (1..=26).filter(|day| (1..=5).contains(&(day % 7)) && *day != 15);
        assert_eq!(holes_among(weekdays), ["2024-01-15"]);
    }
}
