//! Listing the versions of two states that may differ.
//!
//! Files never change, so a part that both states have shows the same versions in both, except at
//! the positions of closures that only one of them has. Every other part is listed whole.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Batch, Field, KeyRange, KeyRanges, Part, Vector, sorted_order};

use super::Comparison;
use crate::Result;
use crate::history::History;
use crate::history::stored::{CLOSURES_KIND, END, Fetch, POSITION, Picked, START, Versions};
use crate::table::{Counterparts, TableColumn};

/// By its [target](Versions::target), each part that both states have, and the closures for it
/// that only one has.
pub(super) type Shared = BTreeMap<u64, Vec<Part>>;

/// The work of listing one range of keys in the old state and the new.
type List = Box<dyn FnOnce() -> Result<[Listing; 2]> + Send>;

/// Versions in order of key and shown start.
pub(super) struct Listing {
    /// The key, then the shown start.
    pub identities: Batch,
    pub ends: Vector,
    addresses: Vector,
}

impl Listing {
    /// From sorted rows of key, shown start, end and address.
    fn new(rows: &Batch) -> Self {
        let end = rows.columns().len() - 2;
        let (ends, addresses) = (rows[end].clone(), rows[end + 1].clone());
        Self { identities: rows.project(0..end), ends, addresses }
    }

    pub fn starts(&self) -> &Vector {
        &self.identities[self.identities.columns().len() - 1]
    }

    pub fn end(&self, row: u32) -> i64 {
        self.ends.words()[row as usize]
    }

    pub fn address(&self, row: u32) -> i64 {
        self.addresses.words()[row as usize]
    }

    pub fn fetch(&self, history: &History, rows: &[u32]) -> Fetch {
        Fetch::new(&history.stack, rows.iter().map(|&row| self.address(row)).collect())
    }
}

pub(super) fn shared(old: &History, new: &History, counterparts: &Counterparts) -> Shared {
    let file = |history: &History, number: u64| {
        let segment = history.segments.iter().find(|segment| segment.label.number == number);
        segment.map(|segment| segment.file.id)
    };
    let is_common = |number: u64| file(old, number) == file(new, number);
    let reads_alike = |part: &Part| {
        let has = |column: &TableColumn| part.fields().iter().any(|field| field.id == column.id);
        new.schema.columns.iter().zip(&counterparts.0).all(|(column, was)| match was {
            Some(was) if (was.id, was.column_type) == (column.id, column.column_type) => true,
            _ => !has(column) && !was.as_ref().is_some_and(has),
        })
    };
    let (before, after) = (&old.options, &new.options);
    let shows_alike = before.first_start == after.first_start
        && before.spelling.open_end == after.spelling.open_end
        && before.spelling.inclusive_end == after.spelling.inclusive_end;
    let common = new.stack.versions.iter().filter(|versions| {
        shows_alike && is_common(versions.target / 2) && reads_alike(&versions.part)
    });
    let mut shared: Shared = common.map(|versions| (versions.target, Vec::new())).collect();
    let own = old.segments.iter().chain(&new.segments).filter(|s| !is_common(s.label.number));
    for part in own.flat_map(|segment| segment.segment.parts()) {
        if part.tag().kind == CLOSURES_KIND
            && let Some(closures) = shared.get_mut(&part.tag().number)
        {
            closures.push(part.clone());
        }
    }
    shared
}

impl Comparison {
    /// The work for each range of keys, in order.
    pub(super) fn listings(
        self: &Arc<Self>,
    ) -> Result<Box<dyn Iterator<Item = Result<List>> + Send>> {
        let (old, new, comparison) = (&self.old, &*self.new, self.clone());
        if !old.shape.key.iter().map(key_form).eq(new.shape.key.iter().map(key_form)) {
            return self.listings_across_key_types();
        }
        let may_differ = |v: &&Versions| self.shared.get(&v.target).is_none_or(|c| !c.is_empty());
        let only_old = old.stack.versions.iter().filter(|v| !self.shared.contains_key(&v.target));
        let parts = only_old.chain(new.stack.versions.iter().filter(may_differ));
        let parts: Vec<_> = parts.map(|versions| versions.part.clone()).collect();
        let ranges = KeyRanges::new(&parts, &new.shape.key_fields, new.workers().task_bytes())?;
        Ok(Box::new(ranges.map(move |range| {
            let (comparison, range) = (comparison.clone(), range?);
            Ok(Box::new(move || comparison.list(&range)) as List)
        })))
    }

    /// Whether an address of the old state and one of the new are the same row of a shared part.
    pub(super) fn is_one_row(&self, before: i64, after: i64) -> bool {
        let place = |history: &History, address: u64| {
            let versions = &history.stack.versions[history.stack.locate(address)];
            (versions.target, address - versions.base)
        };
        let was = place(&self.old, before as u64);
        was == place(&self.new, after as u64) && self.shared.contains_key(&was.0)
    }

    fn list(&self, range: &KeyRange) -> Result<[Listing; 2]> {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for versions in &self.old.stack.versions {
            if !self.shared.contains_key(&versions.target) {
                old.push((versions, every(&self.old, versions, range.span(&versions.part)?)?));
            }
        }
        for versions in &self.new.stack.versions {
            let same_part =
                self.old.stack.versions.iter().find(|old| old.target == versions.target);
            match self.shared.get(&versions.target).zip(same_part) {
                None => {
                    new.push((versions, every(&self.new, versions, range.span(&versions.part)?)?));
                }
                Some((closures, _)) if closures.is_empty() => {}
                Some((closures, same_part)) => {
                    let positions = closed_in(closures, range.span(&versions.part)?)?;
                    let first_start = self.new.options.first_start;
                    let before = same_part.pick_at(&positions, first_start, is_shown(&self.old))?;
                    let after = versions.pick_at(&positions, first_start, is_shown(&self.new))?;
                    old.push((same_part, without(&before, &after)));
                    new.push((versions, without(&after, &before)));
                }
            }
        }
        Ok([Listing::new(&sorted(&self.old, old)?), Listing::new(&sorted(&self.new, new)?)])
    }

    /// Keys of another type have another order, so the old ones are converted and sorted again.
    fn listings_across_key_types(
        self: &Arc<Self>,
    ) -> Result<Box<dyn Iterator<Item = Result<List>> + Send>> {
        let (old, new, comparison) = (&self.old, &*self.new, self.clone());
        let key = &new.shape.key_fields;
        let fields: Vec<Field> = [key, &[START, END, POSITION][..]].concat();
        let mut sorter = new.stored.sorter(&fields, key.len() + 1);
        for versions in &old.stack.versions {
            for block in 0..versions.part.blocks() {
                new.stored.context.check_cancelled()?;
                let picked = every(old, versions, versions.part.block_span(block))?;
                let mut columns = rows_of(old, versions, picked)?.into_columns();
                for (at, (was, is)) in old.shape.key.iter().zip(&new.shape.key).enumerate() {
                    columns[at] = was.recast_exactly(columns[at].clone(), is.column_type)?;
                }
                sorter.push(Batch::new(columns))?;
            }
        }
        let parts = new.stack.version_parts();
        Ok(Box::new(sorter.finish()?.windows(key.len(), &parts)?.map(move |window| {
            let (comparison, window) = (comparison.clone(), window?);
            let list = move || {
                let (new, mut picks) = (&*comparison.new, Vec::new());
                for versions in &new.stack.versions {
                    picks.push((versions, every(new, versions, window.span(&versions.part)?)?));
                }
                Ok([Listing::new(&window.read()?), Listing::new(&sorted(new, picks)?)])
            };
            Ok(Box::new(list) as List)
        })))
    }
}

fn key_form(column: &TableColumn) -> (u32, crate::ColumnType) {
    (column.id, column.column_type)
}

fn every(history: &History, versions: &Versions, span: Range<u64>) -> Result<Picked> {
    versions.pick(span, history.options.first_start, |_| true, is_shown(history))
}

/// Files may hold versions that have expired: stubs, and those that a load ended at the horizon.
fn is_shown(history: &History) -> impl Fn(i64, i64) -> bool {
    let kept_from = history.kept_from();
    move |_, end| end > kept_from
}

/// The positions in `span` that any of `closures` names, in order.
fn closed_in(closures: &[Part], span: Range<u64>) -> Result<Vec<u64>> {
    let limits = Batch::new(vec![vec![span.start as i64, span.end as i64].into()]);
    let mut positions = Vec::new();
    for part in closures {
        let [first, end] = [0, 1].map(|limit| part.lower_bound(&[POSITION], &limits, limit));
        let found = part.select_range(first?..end?).vector(POSITION)?;
        positions.extend(found.words().iter().map(|&position| position as u64));
        if !found.words().iter().all(|&position| span.contains(&(position as u64))) {
            return Err(part.damaged("its closures are out of order"));
        }
    }
    positions.sort_unstable();
    positions.dedup();
    Ok(positions)
}

/// Leaves out the versions that `other` has with the same end, as it does after a compaction.
fn without(picked: &Picked, other: &Picked) -> Picked {
    let is_own = |&row: &usize| {
        let found = other.positions.binary_search(&picked.positions[row]);
        !found.is_ok_and(|at| other.ends[at] == picked.ends[row])
    };
    let rows: Vec<usize> = (0..picked.positions.len()).filter(is_own).collect();
    Picked {
        positions: rows.iter().map(|&row| picked.positions[row]).collect(),
        starts: rows.iter().map(|&row| picked.starts[row]).collect(),
        ends: rows.iter().map(|&row| picked.ends[row]).collect(),
    }
}

/// The key, shown start, end and address of each picked version.
fn rows_of(history: &History, versions: &Versions, picked: Picked) -> Result<Batch> {
    let Picked { positions, starts, ends } = picked;
    let keys = versions.part.select(&positions).batch(&history.shape.key_fields)?;
    let addresses = positions.iter().map(|position| (versions.base + position) as i64).collect();
    Ok(keys.into_columns().into_iter().chain([starts, ends, addresses].map(Vector::from)).collect())
}

fn sorted(history: &History, mut picks: Vec<(&Versions, Picked)>) -> Result<Batch> {
    picks.retain(|(_, picked)| !picked.positions.is_empty());
    let rows = picks.into_iter().map(|(versions, picked)| rows_of(history, versions, picked));
    let mut rows: Vec<Batch> = rows.collect::<Result<_>>()?;
    let key = &history.shape.key_fields;
    if rows.len() <= 1 {
        let layouts = key.iter().chain(&[START, END, POSITION]).map(|field| field.layout);
        return Ok(rows.pop().unwrap_or_else(|| Batch::empty(layouts)));
    }
    let rows = Batch::concat(&rows);
    Ok(rows.take(&sorted_order(&rows.project(0..=key.len()))))
}
