//! What a copy of a table needs in order to follow it: where it stands, and how to go on.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::changes::{Difference, counterparts, difference, earlier};
use super::rename::aliases;
use crate::history::History;
use crate::inbox::own_origin;
use crate::table::{Kind, StoredTable};
use crate::{Column, Error, ErrorKind, Reason, Result, Store, View};

/// Which state of which table a copy holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The store's identity, which its backups share.
    pub store: String,
    /// The table's name.
    pub table: String,
    /// Tells apart the tables that have had that name.
    pub origin: u64,
    /// The commit.
    pub commit: u64,
    /// Of the commit's record. A store that was put back from a backup gives numbers again.
    pub checksum: u32,
}

/// A table at the newest commit, for a copy to follow.
#[derive(Debug)]
pub struct Feed {
    store: Store,
    view: View,
    /// Each name that the table has had, with its origin there.
    aliases: Vec<(String, u64)>,
    /// What a copy holds once it has followed.
    pub position: Position,
    /// Those of a read: for a history table, with start and end.
    pub columns: Vec<Column>,
    /// The places of the columns by which rows are replaced: key and start, or partition columns.
    pub identity: Vec<usize>,
    /// Whether it is a history table, in which no two rows have one identity.
    pub has_versions: bool,
}

/// How a copy gets from its position to the feed's.
#[derive(Debug)]
pub enum Course {
    /// Each old column is still there, in its place and of its type, perhaps under another name.
    /// New ones are NULL in the rows that stay.
    Continue {
        /// A history table's rows start with a [`Presence`](crate::plumbing::Presence).
        difference: Box<Difference>,
        /// For each column, its place at the position.
        places: Vec<Option<usize>>,
    },
    /// It must take the whole table again, for this reason.
    Restart(&'static str),
    /// The same, for [this reason](Self::DIVERGED). No erase can tell what such a copy holds.
    Diverged,
}

impl Course {
    /// As when the store has been put back from a backup.
    pub const DIVERGED: &str = "the store has not made the commit that it held";
}

impl Feed {
    /// Pins the newest commit.
    pub fn new(store: &Store, table: &str) -> Result<Self> {
        let view = store.view()?;
        let stored = view.stored(table)?;
        let (columns, identity, has_versions) = layout(&stored)?;
        let position = Position {
            store: view.commits().store_identity()?,
            table: table.into(),
            origin: own_origin(&stored.entries),
            commit: view.commit(),
            checksum: view.commits().checksum(),
        };
        let aliases = aliases(view.commits(), table, position.origin)?;
        Ok(Self { store: store.clone(), view, aliases, position, columns, identity, has_versions })
    }

    /// The commit that it reads.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// In a history table, the days or microseconds that an open version has for its end, unless
    /// that is NULL.
    pub fn open_end(&self) -> Result<Option<i64>> {
        let History { options, clock, .. } =
            History::open(self.view.stored(&self.position.table)?)?;
        Ok(options.spelling.shown_open_time(&clock))
    }

    /// Everything, as inserts.
    pub fn whole(&self) -> Result<Difference> {
        difference(None, self.view.stored(&self.position.table)?, true)
    }

    /// The names that the table has had, and that no table has now.
    pub fn former_names(&self) -> BTreeSet<&str> {
        let names = self.aliases.iter().map(|(name, _)| name.as_str());
        names.filter(|name| self.view.commits().changed_in(name).is_none()).collect()
    }

    /// Whether `held` is of this very table, under one of its [former names](Self::former_names).
    pub fn was_renamed_from(&self, held: &Position) -> bool {
        held.store == self.position.store
            && self.former_names().contains(&*held.table)
            && self.aliases.contains(&(held.table.clone(), held.origin))
    }

    /// Whether the states that a copy has had, up to `held`, may have a key that has been erased.
    pub fn has_erased_since(&self, held: &Position) -> Result<bool> {
        let newest = self.store.view()?;
        for (name, _) in &self.aliases {
            if newest.commits().last_erasure(name)? > held.commit {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The way from `held`, a position in this store.
    pub fn course(&self, held: &Position) -> Result<Course> {
        let table = &self.position.table;
        if held.commit == 0 || held.commit > self.position.commit {
            return Ok(Course::Diverged);
        }
        let then = match self.store.view_at(held.commit) {
            Err(error) if is(&error, Reason::NotFound) => {
                return Ok(Course::Restart("vacuum has removed the commit that it held"));
            }
            then => then?,
        };
        if then.commits().checksum() != held.checksum {
            return Ok(Course::Diverged);
        } else if held.table != *table {
            return Ok(Course::Restart("the table has another name"));
        }
        // This comes after the view is opened, which hides the keys that are erased by then.
        if self.store.view()?.commits().erased_in(table)? > held.commit {
            return Ok(Course::Restart("a key was erased"));
        }
        let Some(old) = earlier(table, &then, &self.view)? else { return Ok(Course::Diverged) };
        let new = self.view.stored(table)?;
        let other_columns = Course::Restart("a column was dropped or has another type");
        let Some(places) = self.places(&old, &new)? else { return Ok(other_columns) };
        match difference(Some(old), new, true) {
            Err(error) if is(&error, Reason::SchemaMismatch) => {
                Ok(Course::Restart("the table was made again in another way"))
            }
            difference => Ok(Course::Continue { difference: difference?.into(), places }),
        }
    }

    fn places(&self, old: &StoredTable, new: &StoredTable) -> Result<Option<Vec<Option<usize>>>> {
        let (own, (before, ..)) = (old.definition()?.schema.columns, layout(old)?);
        let place = |id: u32| own.iter().position(|column| column.id == id);
        let counterparts = counterparts(old, new)?.0;
        let mut places = Vec::from_iter(counterparts.iter().map(|was| place(was.as_ref()?.id)));
        places.extend((own.len()..before.len()).map(Some));
        let keeps_type = |(place, column): (&Option<usize>, &Column)| {
            place.is_none_or(|place| before[place].column_type() == column.column_type())
        };
        let fits = places.len() == self.columns.len()
            && places.iter().flatten().copied().eq(0..before.len())
            && places.iter().zip(&self.columns).all(keeps_type);
        Ok(fits.then_some(places))
    }
}

fn is(error: &Error, reason: Reason) -> bool {
    error.kind() == ErrorKind::Refused && error.reason() == Some(reason)
}

/// A feed's `columns`, `identity` and `has_versions`.
fn layout(stored: &StoredTable) -> Result<(Vec<Column>, Vec<usize>, bool)> {
    let definition = stored.definition()?;
    let own = &definition.schema.columns;
    let mut columns: Vec<_> = own.iter().map(|column| column.column()).collect();
    let places = |ids: &[u32]| -> Vec<usize> {
        ids.iter().filter_map(|&id| own.iter().position(|column| column.id == id)).collect()
    };
    if let Kind::Partitioned(options) = &definition.kind {
        return Ok((columns, places(&options.partition_by), false));
    }
    let History { options, clock, .. } = History::open(stored.clone())?;
    let times = [&options.spelling.start_column, &options.spelling.end_column];
    columns.extend(times.map(|name| Column::new(name, clock.column_type())));
    Ok((columns, [places(&options.key), vec![own.len()]].concat(), true))
}
