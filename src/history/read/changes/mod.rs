//! The versions that differ between two states of a table.
//!
//! Nothing here knows what was done in between. `listing` names the versions of each state that
//! the other may lack, which leaves out the parts that both have. Those lists are joined by key and
//! shown start, one range of keys at a time, and values are read only for what is left.

mod listing;

use std::cmp::Ordering;
use std::sync::Arc;

use listing::{Listing, Shared};
use zstore_storage::{Cell, Layout, Vector};

use super::change_names;
use crate::history::History;
use crate::history::stored::Fetch;
use crate::scan::{Reader, Task, Tasks};
use crate::table::{Counterparts, OPEN, incomparable};
use crate::values::{RowSet, unused_name};
use crate::{Column, ColumnType, HistoryTable, Result, Scan, Zone};

/// What the first column of a [feed](crate::plumbing::Feed) says of a version, as a sum of these.
#[derive(Debug)]
pub struct Presence;

impl Presence {
    /// It was there, and open.
    pub const WAS_OPEN: i64 = 1;
    /// It was there, and closed.
    pub const WAS_CLOSED: i64 = 2;
    /// It is there, and open.
    pub const IS_OPEN: i64 = 4;
    /// It is there, and closed.
    pub const IS_CLOSED: i64 = 8;
    /// It was there and is, and only its end differs.
    pub const SAME_VALUES: i64 = 16;
    /// It was there.
    pub const WAS: i64 = Self::WAS_OPEN | Self::WAS_CLOSED;
    /// It is there.
    pub const IS: i64 = Self::IS_OPEN | Self::IS_CLOSED;
}

struct Comparison {
    old: History,
    new: Arc<History>,
    counterparts: Counterparts,
    shared: Shared,
    /// Whether the first column is a [`Presence`], and not a word.
    as_presence: bool,
}

/// A version's row in the old listing, and in the new.
type Pair = (Option<u32>, Option<u32>);

impl HistoryTable {
    /// What turns `old` into this table; without it, every version is an insert.
    pub(crate) fn changes(
        &self,
        old: Option<(History, Counterparts)>,
        as_presence: bool,
    ) -> Result<Scan> {
        let new = self.0.clone();
        let (old, counterparts) = old.unwrap_or_else(|| {
            let mut empty = History::clone(&new);
            empty.truncate();
            (empty, Counterparts::new(&new.schema, &new.schema, u64::MAX))
        });
        if counterparts.ids(&new.schema, &new.options.key).as_ref() != Some(&old.options.key) {
            return Err(incomparable("another key"));
        }
        if old.clock.column_type() != new.clock.column_type() {
            return Err(incomparable("starts and ends of another type"));
        }
        let shared = listing::shared(&old, &new, &counterparts);
        Ok(self.scan(Arc::new(Comparison { old, new, counterparts, shared, as_presence }), true))
    }
}

impl Reader for Arc<Comparison> {
    fn columns(&self) -> Vec<Column> {
        let (own, spelling) = (&self.new.shape.columns, &self.new.options.spelling);
        let times = [&spelling.start_column, &spelling.end_column];
        let taken = [own, &times.map(|name| Column::new(name, ColumnType::Date))[..]].concat();
        let change_type = if self.as_presence { ColumnType::Int } else { ColumnType::String };
        [&[Column::new(unused_name("change", "_", &taken), change_type)], &own[..]].concat()
    }

    fn zone(&self) -> Option<Zone> {
        self.new.clock.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let comparison = self.clone();
        Ok(Box::new(self.listings()?.map(move |list| {
            let (comparison, wanted, list) = (comparison.clone(), wanted.clone(), list?);
            Ok(Box::new(move || comparison.rows(&list()?, &wanted)) as Task)
        })))
    }
}

impl Comparison {
    fn rows(&self, listings: &[Listing; 2], wanted: &[usize]) -> Result<RowSet> {
        let (pairs, same_values) = self.differing(listings)?;
        let [old, new] = listings;
        let deleted: Vec<u32> =
            pairs.iter().filter_map(|p| p.0.filter(|_| p.1.is_none())).collect();
        let present: Vec<u32> = pairs.iter().filter_map(|pair| pair.1).collect();
        let mut next = [0, deleted.len() as u32];
        let order = Vec::from_iter(pairs.iter().map(|pair| {
            let next = &mut next[usize::from(pair.1.is_some())];
            std::mem::replace(next, *next + 1)
        }));
        let mixed = |old: Vector, new: Vector| match deleted.is_empty() {
            true => new,
            false => Vector::concat(&[&old, &new]).take(&order),
        };
        let (before, after) = (old.fetch(&self.old, &deleted), new.fetch(&self.new, &present));
        let own = &self.new.schema.columns;
        let columns = wanted.iter().map(|&at| match at {
            0 => Ok(self.change_column(&pairs, &same_values, listings)),
            _ if at <= own.len() => Ok(mixed(
                self.old_values(&before, deleted.len(), at - 1)?.0,
                after.vector(own[at - 1].field())?,
            )),
            _ if at == own.len() + 1 => {
                Ok(mixed(old.starts().take(&deleted), new.starts().take(&present)))
            }
            _ => Ok(mixed(old.ends.take(&deleted), new.ends.take(&present))),
        });
        Ok(RowSet { count: pairs.len(), columns: columns.collect::<Result<_>>()? })
    }

    /// The versions that only one state has, or that the two show differently. For a feed, it also
    /// says which have the same values in both.
    fn differing(&self, listings: &[Listing; 2]) -> Result<(Vec<Pair>, Vec<bool>)> {
        let [old, new] = listings;
        let keeps_end = |before: u32, after: u32| {
            shown_end(&self.old, old.end(before)) == shown_end(&self.new, new.end(after))
        };
        let pairs = join(old, new);
        let (mut same_values, mut compared) = (vec![false; pairs.len()], Vec::new());
        for (place, pair) in pairs.iter().enumerate() {
            let (Some(before), Some(after)) = *pair else { continue };
            if self.is_one_row(old.address(before), new.address(after)) {
                same_values[place] = true;
            } else if self.as_presence || keeps_end(before, after) {
                compared.push((place, before, after));
            }
        }
        let (places, old_rows, new_rows): (Vec<_>, Vec<_>, Vec<_>) = compared.into_iter().collect();
        for (place, differs) in
            places.into_iter().zip(self.compare(listings, &old_rows, &new_rows)?)
        {
            same_values[place] = !differs;
        }
        let is_change = |&((before, after), is_same): &(Pair, bool)| {
            !is_same || !before.zip(after).is_some_and(|(before, after)| keeps_end(before, after))
        };
        Ok(pairs.into_iter().zip(same_values).filter(is_change).collect())
    }

    /// Whether each old row has other values than the new row beside it.
    fn compare(
        &self,
        [old, new]: &[Listing; 2],
        old_rows: &[u32],
        new_rows: &[u32],
    ) -> Result<Vec<bool>> {
        if old_rows.is_empty() {
            return Ok(Vec::new());
        }
        let (before, after) = (old.fetch(&self.old, old_rows), new.fetch(&self.new, new_rows));
        let rows: Vec<u32> = (0..old_rows.len() as u32).collect();
        let mut differs = vec![false; rows.len()];
        let columns = self.new.schema.columns.iter().enumerate();
        for (at, column) in columns.filter(|(_, c)| !self.new.options.key.contains(&c.id)) {
            let (values, lost) = self.old_values(&before, rows.len(), at)?;
            values.flag_unequal(&rows, &after.vector(column.field())?, &rows, &mut differs);
            lost.into_iter().for_each(|row| differs[row] = true);
        }
        Ok(differs)
    }

    /// Old versions' values in a column of the new state, and the rows whose value it cannot hold.
    fn old_values(&self, fetch: &Fetch, rows: usize, at: usize) -> Result<(Vector, Vec<usize>)> {
        let to = self.new.schema.columns[at].column_type;
        match &self.counterparts.0[at] {
            Some(old) if rows > 0 => old.recast(fetch.vector(old.field())?, to),
            _ => Ok((Vector::null(to.layout(), rows), Vec::new())),
        }
    }

    fn change_column(
        &self,
        pairs: &[Pair],
        same_values: &[bool],
        [old, new]: &[Listing; 2],
    ) -> Vector {
        if !self.as_presence {
            return change_names(pairs.iter().map(|(old, new)| (old.is_some(), new.is_some())));
        }
        let side = |listing: &Listing, row: Option<u32>, open, closed| {
            row.map_or(0, |row| if listing.end(row) == OPEN { open } else { closed })
        };
        let presence = |(&(before, after), &is_same): (&Pair, &bool)| {
            let was = side(old, before, Presence::WAS_OPEN, Presence::WAS_CLOSED);
            let is = side(new, after, Presence::IS_OPEN, Presence::IS_CLOSED);
            Cell::Word(was | is | if is_same { Presence::SAME_VALUES } else { 0 })
        };
        Vector::from_cells(Layout::Word, pairs.iter().zip(same_values).map(presence))
    }
}

/// An end as the table spells it: a time, or the text for an open one.
fn shown_end(history: &History, end: i64) -> (Option<i64>, Option<&str>) {
    let spelling = &history.options.spelling;
    match end {
        OPEN => (None, spelling.open_end.as_deref()),
        _ => (Some(end.saturating_sub(spelling.inclusive_end.into())), None),
    }
}

fn join(old: &Listing, new: &Listing) -> Vec<Pair> {
    let (old, new) = (&old.identities, &new.identities);
    let (mut pairs, mut before, mut after) = (Vec::new(), 0, 0);
    loop {
        let order = match (before < old.len(), after < new.len()) {
            (true, true) => old.compare(before, new, after),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
            (false, false) => return pairs,
        };
        pairs.push((order.is_le().then_some(before as u32), order.is_ge().then_some(after as u32)));
        before += usize::from(order.is_le());
        after += usize::from(order.is_ge());
    }
}
