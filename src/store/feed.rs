//! What a copy of a table needs in order to follow it: where it stands, and how to go on.

use serde::{Deserialize, Serialize};

use super::changes::{Difference, counterparts, difference, earlier};
use crate::history::History;
use crate::table::{Kind, StoredTable};
use crate::{Column, Error, ErrorKind, Reason, Result, Store, View};

/// Which state of which table a copy holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The store's identity, which its backups share.
    pub store: String,
    /// The table's name.
    pub table: String,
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
            commit: view.commit(),
            checksum: view.commits().checksum(),
        };
        Ok(Self { store: store.clone(), view, position, columns, identity, has_versions })
    }

    /// The commit that it reads.
    pub fn view(&self) -> &View {
        &self.view
    }

    /// Everything, as inserts.
    pub fn whole(&self) -> Result<Difference> {
        difference(None, self.view.stored(&self.position.table)?, true)
    }

    /// Whether a copy at `held` may have a key that has been erased.
    pub fn has_erased_since(&self, held: &Position) -> Result<bool> {
        let newest = self.store.view()?;
        let erased_in = |table| newest.commits().erased_in(table);
        Ok(erased_in(&held.table)?.max(erased_in(&self.position.table)?) > held.commit)
    }

    /// The way from `held`, a position in this store.
    pub fn course(&self, held: &Position) -> Result<Course> {
        let table = &self.position.table;
        let other_past = Course::Restart("the store has not made the commit that it held");
        if held.table != *table {
            return Ok(Course::Restart("the table has another name"));
        } else if held.commit == 0 || held.commit > self.position.commit {
            return Ok(other_past);
        }
        let then = match self.store.view_at(held.commit) {
            Err(error) if is(&error, Reason::NotFound) => {
                return Ok(Course::Restart("vacuum has removed the commit that it held"));
            }
            then => then?,
        };
        // This comes after the view is opened, which hides the keys that are erased by then.
        if self.has_erased_since(held)? {
            return Ok(Course::Restart("a key was erased"));
        }
        let old = earlier(table, &then, &self.view)?;
        let Some(old) = old.filter(|_| then.commits().checksum() == held.checksum) else {
            return Ok(other_past);
        };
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
