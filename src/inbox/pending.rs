//! The entries that wait, read as a change log in the columns that the table has now.

use std::sync::Arc;

use zstore_storage::{Cell, VectorBuilder, message};
use zstore_txn::Journal;
use zstore_txn::remedies::INBOX_DISCARD;

use super::LockedInbox;
use super::entry::{Entry, Valued};
use super::lineage::shared_ids;
use super::table::InboxTable;
use crate::remedies::{ALTER_ADD, ALTER_RENAME, ALTER_TYPE};
use crate::scan::{Reader, Task, Tasks};
use crate::table::TableColumn;
use crate::values::{RowSet, fit, same_name, to_arrow, unused_name};
use crate::{Column, ColumnType, Error, Message, Reason, Result, Zone};

pub(crate) const DELETE: &str = "delete";
const PUT: &str = "put";

#[derive(Clone)]
pub(crate) struct Pending {
    pub target: Arc<InboxTable>,
    pub journal: Option<Journal>,
    /// It keeps other processes out for as long as the read lives.
    pub _lock: Arc<LockedInbox>,
    pub batch_bytes: usize,
    /// Adds a last column. For a partial put, it has a byte for each column, 1 where that stays as it was.
    pub lists_unstated: bool,
}

impl Reader for Pending {
    /// The time, the operation, and then the table's own.
    fn columns(&self) -> Vec<Column> {
        let all: Vec<_> = self.target.schema.columns.iter().map(TableColumn::column).collect();
        let time_type = self.target.clock.column_type();
        let leading = [("time", time_type), ("operation", ColumnType::String)]
            .map(|(name, column_type)| Column::new(unused_name(name, "_", &all), column_type));
        let unstated = Column::new(unused_name("unstated", "_", &all), ColumnType::Binary);
        let own = self.target.columns.iter().map(TableColumn::column);
        leading.into_iter().chain(own).chain(self.lists_unstated.then_some(unstated)).collect()
    }

    fn zone(&self) -> Option<Zone> {
        self.target.clock.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let Some(journal) = self.journal.clone() else { return Ok(Box::new(std::iter::empty())) };
        let (pending, limit) = (self.clone(), self.batch_bytes);
        let mut stored = journal.entries();
        Ok(Box::new(std::iter::from_fn(move || {
            let (mut entries, mut size) = (Vec::new(), 0);
            while size < limit.max(1) {
                match stored.next() {
                    Some(Ok((number, _))) if number <= pending.target.applied => {}
                    Some(Ok((_, entry))) => {
                        size += entry.len();
                        entries.push(entry);
                    }
                    Some(Err(error)) => return Some(Err(error)),
                    None => break,
                }
            }
            let (pending, journal, wanted) = (pending.clone(), journal.clone(), wanted.clone());
            (!entries.is_empty())
                .then(|| Ok(Box::new(move || pending.rows(&journal, &entries, &wanted)) as Task))
        })))
    }
}

impl Pending {
    fn rows(&self, journal: &Journal, entries: &[Vec<u8>], wanted: &[usize]) -> Result<RowSet> {
        let columns = self.columns();
        let mut builders: Vec<_> = columns
            .iter()
            .map(|column| VectorBuilder::new(column.column_type().layout()))
            .collect();
        let entries = entries.iter().map(|entry| Entry::decode(entry, journal.path()));
        let mut entries = entries.collect::<Result<Vec<_>>>()?;
        entries.retain(|entry| self.target.owns(entry));
        let count = entries.len();
        for entry in entries {
            builders[0].push(Cell::Word(self.target.time_of(&entry)));
            builders[1].push(Cell::Bytes(if entry.is_delete { DELETE } else { PUT }.as_bytes()));
            let values = self.arrange(&entry)?;
            if let Some(builder) = builders.get_mut(2 + values.len()) {
                let unstated = values.iter().map(|value| u8::from(value.is_none()));
                let flags =
                    entry.is_partial.then(|| Vec::from_iter([0, 0].into_iter().chain(unstated)));
                builder.push(flags.as_deref().map_or(Cell::Null, Cell::Bytes));
            }
            let values = values.into_iter().zip(&self.target.columns);
            for ((value, column), builder) in values.zip(&mut builders[2..]) {
                match value {
                    None => builder.push_nulls(1),
                    Some(value) if value.column.column_type == column.column_type => {
                        builder.push(value.cell());
                    }
                    Some(value) => {
                        let stored = to_arrow(&value.vector(), value.column.column_type)?;
                        let (fitted, misfits) =
                            fit(&stored, false, column.column_type, &self.target.reading);
                        if let Some(misfit) = misfits.first() {
                            let (value, name) = (&misfit.value, &column.name);
                            return Err(self
                                .stuck(message!(
                                    "`{value}`, which no longer fits column `{name}`; widen it \
                                 with ",
                                    ALTER_TYPE
                                ))
                                .because(Reason::Misfit)
                                .in_column(name));
                        }
                        builder.append(&fitted);
                    }
                }
            }
        }
        let vectors: Vec<_> = builders.into_iter().map(VectorBuilder::finish).collect();
        Ok(RowSet { count, columns: wanted.iter().map(|&at| vectors[at].clone()).collect() })
    }

    /// The entry's value for each column. Ids follow a column through renames, and an id that is
    /// gone is a dropped column. Where a drop or a restore has freed an id, the name counts.
    fn arrange<'entry>(&self, entry: &'entry Entry) -> Result<Vec<Option<&'entry Valued>>> {
        let columns = &self.target.columns;
        let shared = shared_ids(&self.target.entries, entry.lineage);
        let is_shared = |id: u32| u64::from(id) < shared;
        let mut arranged = vec![None; columns.len()];
        for value in entry.key.iter().chain(&entry.values) {
            let TableColumn { id, name, .. } = &value.column;
            let goes_by_id = is_shared(*id);
            let is_own = |own: &TableColumn| {
                if goes_by_id {
                    own.id == *id
                } else {
                    !is_shared(own.id) && same_name(&own.name, name)
                }
            };
            match columns.iter().position(is_own) {
                Some(at) => arranged[at] = Some(value),
                None if goes_by_id => {}
                None => {
                    return Err(self
                        .stuck(message!(
                            "a value for column `{name}`, which the table no longer has; if it \
                         has another name now, first rename it back with ",
                            ALTER_RENAME,
                            "; if not, add it with ",
                            ALTER_ADD
                        ))
                        .because(Reason::SchemaMismatch)
                        .in_column(name));
                }
            }
        }
        Ok(arranged)
    }

    fn stuck(&self, problem: Message) -> Error {
        Error::refused(message!(
            format!("the inbox of table `{}` holds ", self.target.name),
            problem,
            ", or empty the inbox with ",
            INBOX_DISCARD
        ))
    }
}
