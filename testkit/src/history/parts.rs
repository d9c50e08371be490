//! The model for facts about part of a table or part of a row. A row's scope is its first cell.

use std::collections::{BTreeMap, BTreeSet};

/// A value, of which 0 stands for NULL.
pub type PartValue = u8;
pub type Row = [PartValue; 3];
/// A key, a row, a start and an end.
pub type Version = (u8, Row, i8, Option<i8>);

/// What a key holds from some day on.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    /// `None` for an absence. A cell that is `None` stays as it was.
    pub cells: Option<[Option<PartValue>; 3]>,
    pub sequence: Option<u8>,
}

impl Fact {
    const ABSENCE: Self = Self { cells: None, sequence: None };

    pub fn whole(row: Row) -> Self {
        Self { cells: Some(row.map(Some)), sequence: None }
    }

    /// This fact, with what it leaves unstated taken from `base`.
    fn over(self, base: Self) -> Self {
        let base = base.cells.unwrap_or([Some(0); 3]);
        Self { cells: self.cells.map(|own| std::array::from_fn(|at| own[at].or(base[at]))), ..self }
    }
}

#[derive(Clone, Debug, Default)]
struct Day {
    facts: BTreeMap<u8, Fact>,
    has_snapshot: bool,
    scopes: BTreeSet<PartValue>,
}

#[derive(Clone, Debug, Default)]
pub struct Model(BTreeMap<i8, Day>);

impl Model {
    /// States what one load says of one key and day, in the order of its input.
    pub fn state(&mut self, day: i8, key: u8, mut facts: Vec<Fact>) {
        let day = self.0.entry(day).or_default();
        let mut held = day.facts.get(&key).copied().or(day.has_snapshot.then_some(Fact::ABSENCE));
        let theirs = held.and_then(|held| held.sequence);
        facts.sort_by_key(|fact| fact.sequence);
        let (lower, others): (Vec<_>, Vec<_>) =
            facts.into_iter().partition(|fact| fact.sequence.is_some() && fact.sequence < theirs);
        for fact in others {
            held = Some(held.map_or(fact, |held| fact.over(held)));
        }
        for fact in lower.into_iter().rev() {
            held = held.map(|held| held.over(fact));
        }
        day.facts.extend(held.map(|held| (key, held)));
    }

    pub fn snapshot(&mut self, day: i8, rows: &BTreeMap<u8, Row>) {
        let facts = rows.iter().map(|(&key, &row)| (key, Fact::whole(row))).collect();
        self.0.insert(day, Day { facts, has_snapshot: true, scopes: BTreeSet::new() });
    }

    pub fn scoped_snapshot(
        &mut self,
        day: i8,
        scopes: &BTreeSet<PartValue>,
        rows: &BTreeMap<u8, Row>,
    ) {
        let day = self.0.entry(day).or_default();
        day.facts.retain(|_, fact| {
            !fact.cells.and_then(|own| own[0]).is_some_and(|own| scopes.contains(&own))
        });
        day.facts.extend(rows.iter().map(|(&key, &row)| (key, Fact::whole(row))));
        day.scopes.extend(scopes);
    }

    /// Returns whether the day had anything.
    pub fn unload(&mut self, day: i8) -> bool {
        self.0.remove(&day).is_some()
    }

    /// In key order, and then in time order.
    pub fn versions(&self) -> Vec<Version> {
        let keys = BTreeSet::from_iter(self.0.values().flat_map(|day| day.facts.keys()));
        let mut versions: Vec<Version> = Vec::new();
        for key in keys {
            let mut held: Option<Row> = None;
            for (&time, day) in &self.0 {
                let row = match day.facts.get(key) {
                    Some(fact) => {
                        let whole = fact.over(held.map_or(Fact::ABSENCE, Fact::whole));
                        whole.cells.map(|cells| cells.map(Option::unwrap))
                    }
                    None => held.filter(|row| !day.has_snapshot && !day.scopes.contains(&row[0])),
                };
                if row != held {
                    versions
                        .last_mut()
                        .filter(|_| held.is_some())
                        .into_iter()
                        .for_each(|open| open.3 = Some(time));
                    versions.extend(row.map(|row| (*key, row, time, None)));
                    held = row;
                }
            }
        }
        versions
    }
}
