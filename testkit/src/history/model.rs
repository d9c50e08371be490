//! The rule of history tables, written as plainly as it can be: keep every fact, and work the
//! versions out from all of them each time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::cells::{DAY, ModelValue};

pub type Key = Vec<ModelValue>;
/// The columns outside the key.
pub type Row = Vec<ModelValue>;

/// What one key holds from some time on: a row, or nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub row: Option<Row>,
    pub sequence: Option<i64>,
    pub is_before_image: bool,
}

impl Fact {
    pub fn plain(row: Option<Row>) -> Self {
        Self { row, sequence: None, is_before_image: false }
    }
}

/// One key's facts, by time.
type Timeline = BTreeMap<i64, Fact>;
pub type Facts = BTreeMap<Key, Timeline>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub key: Key,
    pub start: i64,
    pub end: Option<i64>,
    pub row: Row,
}

impl Version {
    pub fn holds_at(&self, time: i64) -> bool {
        self.overlaps(&(time..time + 1))
    }

    pub fn overlaps(&self, times: &Range<i64>) -> bool {
        self.start < times.end && self.end.is_none_or(|end| times.start < end)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    pub unchanged: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    facts: Facts,
    snapshots: BTreeSet<i64>,
    /// In a date table, the time of each day's snapshot, if it was given one.
    snapshot_times: BTreeMap<i64, i64>,
    /// One for each cell of a row.
    pub is_untracked: Vec<bool>,
    first_start: Option<i64>,
    /// A number for each key and shown start, which lasts as long as there is such a version.
    identities: BTreeMap<(Key, i64), u64>,
    identities_made: u64,
}

impl Model {
    pub fn new(is_untracked: Vec<bool>, first_start: Option<i64>) -> Self {
        Self { is_untracked, first_start, ..Self::default() }
    }

    /// Whether a day has a snapshot that was taken after `time`.
    pub fn has_snapshot_after(&self, day: i64, time: i64) -> bool {
        self.snapshot_times.get(&day).is_some_and(|&taken| taken > time)
    }

    /// Withdraws the facts in `withdrawn` and states `stated`, perhaps as a snapshot, which in a
    /// date table may have been taken at a time of its day.
    pub fn load(
        &mut self,
        withdrawn: Range<i64>,
        mut stated: Facts,
        snapshot: Option<(i64, Option<i64>)>,
        counts: &mut Counts,
    ) {
        let mut before = self.clone();
        self.withdraw(withdrawn);
        let taken = snapshot.and_then(|(_, taken)| taken);
        if let Some((time, _)) = snapshot {
            let is_later = |fact: &Fact| taken.is_some() && fact.sequence > taken;
            for facts in self.facts.values_mut() {
                facts.retain(|&at, fact| at != time || is_later(fact));
            }
            self.snapshots.insert(time);
            self.snapshot_times.remove(&time);
            let lacking = before.facts.keys().filter(|key| !stated.contains_key(*key));
            let lacking = lacking.filter(|key| !self.facts[*key].contains_key(&time));
            counts.deleted += lacking.filter(|key| before.held(key, time).is_some()).count() as u64;
            stated.values_mut().flat_map(Timeline::values_mut).for_each(|f| f.sequence = None);
        }
        for (key, timeline) in stated {
            for (time, fact) in timeline {
                let own = self.facts.entry(key.clone()).or_default();
                let rival = own.get(&time);
                let has_rival =
                    rival.is_some() || snapshot.is_none() && self.snapshots.contains(&time);
                let theirs = rival.and_then(|rival| rival.sequence);
                let theirs = theirs.or(self.snapshot_times.get(&time).copied());
                let loses = match fact.sequence.or(taken).zip(theirs) {
                    Some((ours, theirs)) if ours != theirs => ours < theirs,
                    _ => fact.is_before_image && has_rival,
                };
                if loses {
                    counts.unchanged += 1;
                    continue;
                }
                *match (before.held(&key, time), &fact.row) {
                    (held, row) if held == row.as_ref() => &mut counts.unchanged,
                    (None, _) => &mut counts.inserted,
                    (_, None) => &mut counts.deleted,
                    _ => &mut counts.updated,
                } += 1;
                own.insert(time, fact.clone());
                before.facts.entry(key.clone()).or_default().insert(time, fact);
            }
        }
        self.snapshot_times.extend(snapshot.map(|(time, _)| time).zip(taken));
        self.settle();
    }

    pub fn unload(&mut self, times: Range<i64>) {
        self.withdraw(times);
        self.settle();
    }

    pub fn erase(&mut self, key: &Key) {
        self.facts.remove(key);
        self.settle();
    }

    /// Forgets every fact, and states those of a zipper table that holds the same versions.
    pub fn reimport(&mut self, exported_at: Option<i64>, taken: Option<i64>) {
        let versions = self.versions();
        self.facts.clear();
        self.snapshots = BTreeSet::from_iter(exported_at);
        self.snapshot_times = BTreeMap::from_iter(exported_at.zip(taken));
        for version in versions {
            let held_then = exported_at.filter(|&time| version.holds_at(time));
            let timeline = self.facts.entry(version.key).or_default();
            timeline.extend(version.end.map(|end| (end, Fact::plain(None))));
            for time in held_then.into_iter().chain([version.start]) {
                timeline.insert(time, Fact::plain(Some(version.row.clone())));
            }
        }
    }

    /// Changes every key and every row, as altering the columns does.
    pub fn rewrite(&mut self, key: impl Fn(Key) -> Key, row: impl Fn(&mut Row)) {
        let (facts, identities) =
            (std::mem::take(&mut self.facts), std::mem::take(&mut self.identities));
        self.facts = facts.into_iter().map(|(old, timeline)| (key(old), timeline)).collect();
        self.identities = identities.into_iter().map(|((k, t), id)| ((key(k), t), id)).collect();
        let facts = self.facts.values_mut().flat_map(Timeline::values_mut);
        facts.filter_map(|fact| fact.row.as_mut()).for_each(row);
        self.settle();
    }

    /// Every version as it is shown, in key order and then in time order.
    pub fn versions(&self) -> Vec<Version> {
        let shown = |key| {
            let mut versions = self.fold(key);
            if let Some((earliest, first_start)) = versions.first_mut().zip(self.first_start) {
                earliest.start = earliest.start.min(first_start);
            }
            versions
        };
        self.facts.keys().flat_map(shown).collect()
    }

    pub fn as_of(&self, time: i64) -> Vec<Version> {
        self.versions().into_iter().filter(|version| version.holds_at(time)).collect()
    }

    pub fn identity(&self, version: &Version) -> Option<u64> {
        self.identities.get(&(version.key.clone(), version.start)).copied()
    }

    pub fn has_facts(&self, times: &Range<i64>) -> bool {
        self.times().any(|time| times.contains(&time))
    }

    /// The midnight of each day with a fact or a snapshot, and whether it has a snapshot.
    pub fn loaded_days(&self) -> BTreeMap<i64, bool> {
        let has_snapshot = |day| self.snapshots.range(day..day + DAY).next().is_some();
        let days = self.times().map(|time| time - time.rem_euclid(DAY));
        days.map(|day| (day, has_snapshot(day))).collect()
    }

    pub fn same_tracked(&self, a: &Row, b: &Row) -> bool {
        a.iter().zip(b).zip(&self.is_untracked).all(|((a, b), &untracked)| untracked || a == b)
    }

    fn times(&self) -> impl Iterator<Item = i64> {
        self.facts.values().flat_map(Timeline::keys).chain(&self.snapshots).copied()
    }

    fn withdraw(&mut self, times: Range<i64>) {
        self.snapshots.retain(|time| !times.contains(time));
        self.snapshot_times.retain(|time, _| !times.contains(time));
        self.facts.values_mut().for_each(|facts| facts.retain(|time, _| !times.contains(time)));
    }

    /// The key's last fact up to `time`, unless a later snapshot left the key out.
    fn held(&self, key: &Key, time: i64) -> Option<&Row> {
        let (&since, fact) = self.facts.get(key)?.range(..=time).next_back()?;
        let is_left_out = self.snapshots.range(..=time).next_back().is_some_and(|&s| s > since);
        fact.row.as_ref().filter(|_| !is_left_out)
    }

    /// A fact holds until the next, and neighbours with equal tracked columns form one version.
    fn fold(&self, key: &Key) -> Vec<Version> {
        let timeline = &self.facts[key];
        let mut versions: Vec<Version> = Vec::new();
        for time in BTreeSet::from_iter(timeline.keys().chain(&self.snapshots).copied()) {
            let row = timeline.get(&time).and_then(|fact| fact.row.clone());
            match (versions.last_mut().filter(|version| version.end.is_none()), row) {
                (Some(open), Some(row)) if self.same_tracked(&open.row, &row) => open.row = row,
                (open, row) => {
                    open.into_iter().for_each(|open| open.end = Some(time));
                    let key = key.clone();
                    versions.extend(row.map(|row| Version { key, start: time, end: None, row }));
                }
            }
        }
        versions
    }

    /// The two things that depend on the order of arrival: a version's earlier untracked values
    /// are gone for good, and a version that goes away loses its identity.
    fn settle(&mut self) {
        if self.is_untracked.contains(&true) {
            for version in Vec::from_iter(self.facts.keys().flat_map(|key| self.fold(key))) {
                let timeline = self.facts.get_mut(&version.key).unwrap();
                for (_, fact) in timeline.range_mut(version.start..version.end.unwrap_or(i64::MAX))
                {
                    fact.row = Some(version.row.clone());
                }
            }
        }
        let earlier = std::mem::take(&mut self.identities);
        for Version { key, start, .. } in self.versions() {
            self.identities_made += 1;
            let identity = earlier.get(&(key.clone(), start)).copied();
            self.identities.insert((key, start), identity.unwrap_or(self.identities_made));
        }
    }
}
