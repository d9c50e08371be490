//! Telling the readings to go by from those of bad clocks, by their extents alone.

use std::ops::Range;

use super::days::Days;
use super::extent::merged;
use super::times::Times;
use super::window::Window;
use super::{DAY, Extent};

/// Readings with a longer silence between them are not of one cluster.
pub(super) const LONGEST_SILENCE_DAYS: i64 = 366;
const LONGEST_SILENCE: i64 = LONGEST_SILENCE_DAYS * DAY;
/// A cluster with this many readings is filled even beside a larger one.
pub(super) const ENOUGH_READINGS: u64 = 100;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cluster {
    pub first: i64,
    /// The horizon, where the readings go on beyond that.
    pub last: i64,
    pub is_trusted: bool,
}

/// The real times of a table, up to a horizon.
pub(super) struct Clusters {
    pub list: Vec<Cluster>,
    /// The first and the last time of each run of consecutive days.
    spells: Vec<(i64, i64)>,
    days: Days,
}

/// The last time at which a reading is believed, for a question with these ends. Only one that
/// asks about the future sees any of it.
pub(super) fn horizon(from: Option<i64>, to: Option<i64>, now: i64, days: Days) -> i64 {
    match (from, to) {
        (Some(from), _) if from > now => i64::MAX,
        (_, Some(to)) if to > now => days.next_midnight(to - 1) - 1,
        _ => now,
    }
}

impl Clusters {
    pub fn new<'a>(extents: impl Iterator<Item = &'a Extent>, horizon: i64, days: Days) -> Self {
        let runs = extents.flat_map(|extent| extent.real.iter().zip(&extent.real_rows));
        let runs = runs.filter(|(run, _)| run.0 <= horizon);
        let (runs, rows): (Vec<_>, Vec<u64>) =
            runs.map(|(run, rows)| ((run.0, run.1.min(horizon)), rows)).unzip();
        let spells = merged(runs.clone(), |last, first| days.adjoin(last, first));
        let bounds = merged(spells.clone(), |last, first| first - last <= LONGEST_SILENCE);
        let mut readings = vec![0u64; bounds.len()];
        for (run, rows) in runs.iter().zip(rows) {
            let own = &mut readings[bounds.partition_point(|cluster| cluster.0 <= run.0) - 1];
            *own = own.saturating_add(rows);
        }
        // A clock that was reset starts at 1970, in whichever zone.
        let rank = |at: usize| (!(-DAY..LONGEST_SILENCE).contains(&bounds[at].0), readings[at]);
        let best = (0..bounds.len()).map(rank).max();
        let cluster = |(at, &(first, last))| {
            let is_trusted = Some(rank(at)) == best || readings[at] >= ENOUGH_READINGS;
            Cluster { first, last, is_trusted }
        };
        Self { list: bounds.iter().enumerate().map(cluster).collect(), spells, days }
    }

    /// What a fill covers. With an end left out, that is a window for each trusted cluster.
    pub fn windows(&self, from: Option<i64>, to: Option<i64>) -> Vec<Window> {
        if let Some(bounds) = from.zip(to) {
            return vec![Window::between(from, to, bounds)];
        }
        let is_inside = |cluster: &&Cluster| {
            from.is_none_or(|from| from <= cluster.last) && to.is_none_or(|to| cluster.first < to)
        };
        let clusters: Vec<_> =
            self.list.iter().filter(|cluster| cluster.is_trusted).filter(is_inside).collect();
        let window = |(at, cluster): (usize, &&Cluster)| {
            let from = from.map(|from| from.max(self.days.midnight(cluster.first)));
            Window::between(
                from,
                to.filter(|_| at + 1 == clusters.len()),
                (cluster.first, cluster.last),
            )
        };
        clusters.iter().enumerate().map(window).collect()
    }

    /// The times whose rows may bear on `window`: those of the clusters that it is near, or else of
    /// the last trusted one before it.
    pub fn bearing_on(&self, window: &Window) -> Range<i64> {
        let is_near = |cluster: &&Cluster| {
            window.from - cluster.last <= LONGEST_SILENCE
                && cluster.first - window.to < LONGEST_SILENCE
        };
        let mut near = self.list.iter().filter(is_near);
        let first = (near.next()).or_else(|| {
            self.list.iter().rfind(|cluster| cluster.is_trusted && cluster.last < window.from)
        });
        let last = near.next_back().or(first);
        // No reading lies within this margin, but filled rows may.
        let start =
            first.map_or(window.from, |cluster| cluster.first.min(window.from)) - LONGEST_SILENCE;
        start..last.map_or(window.to, |cluster| window.to.max(cluster.last + 1))
    }

    /// The times of the clusters that are trusted.
    pub fn believed(&self) -> Times {
        self.list
            .iter()
            .filter(|cluster| cluster.is_trusted)
            .map(|cluster| cluster.first..cluster.last + 1)
            .collect()
    }

    /// The readings on both sides of each run of days that have none.
    pub fn silences(&self) -> impl Iterator<Item = (i64, i64)> {
        self.spells.windows(2).map(|pair| (pair[0].1, pair[1].0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ColumnType;
    use crate::values::Clock;

    /// The days that a default fill covers among these runs of days, each with its number of
    /// readings, when today is day 20,000.
    fn covered(runs: &[(i64, i64, u64)]) -> Vec<(i64, i64)> {
        let (real, real_rows) = runs.iter().map(|run| ((run.0 * DAY, run.1 * DAY), run.2)).unzip();
        let days = Days { clock: Clock::of(ColumnType::Timestamp, None) };
        let clusters = Clusters::new(
            [Extent { real, real_rows, ..Extent::default() }].iter(),
            20_000 * DAY,
            days,
        );
        clusters.windows(None, None).iter().map(|own| (own.from / DAY, own.to / DAY)).collect()
    }

    #[test]
    fn bad_clocks_are_left_out_and_pauses_are_not() {
        let real = (19_000, 19_009, 5);
        for stray in [(0, 9, 99), (10_957, 10_957, 4), (19_999, 20_000, 4), (20_001, 20_002, 500)] {
            assert_eq!(covered(&[real, stray]), [(19_000, 19_009)], "{stray:?}");
        }
        assert_eq!(covered(&[real, (19_375, 19_375, 1)]), [(19_000, 19_375)]);
        assert_eq!(covered(&[(19_999, 20_001, 3)]), [(19_999, 20_000)]);
        let resumed = [(10_000, 15_000, 9_000), (19_999, 20_000, 100)];
        assert_eq!(covered(&resumed), [(10_000, 15_000), (19_999, 20_000)]);
    }
}
