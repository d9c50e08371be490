//! The rule's rows as columns, gathered from the input and from the table.

use indexmap::IndexSet;
use zstore_storage::{Batch, Cell, Layout, Vector};

use super::columns::Extra;
use super::compare::Made;
use super::plan::WritePlan;
use super::stated::Stated;
use crate::Result;
use crate::history::read::change_names;
use crate::history::rule::{Addition, Change, Detail, Mark, Row};
use crate::history::stored::{Fetch, HeldTimelines, SetColumn, Shape, fingerprints};
use crate::values::RowSet;

pub(super) fn words<T>(items: &[T], word: impl Fn(&T) -> i64) -> Vector {
    items.iter().map(word).collect::<Vec<_>>().into()
}

/// Where the values of the rule's rows are.
pub(super) struct RowSources<'a> {
    pub write: &'a WritePlan,
    pub stated: &'a Stated,
    pub held: &'a HeldTimelines,
    pub made: &'a Made,
}

impl RowSources<'_> {
    fn shape(&self) -> &Shape {
        &self.write.history.shape
    }

    /// Rows in the columns of [`Shape::mark_fields`].
    pub fn marks(&self, marks: &[(u32, Mark, bool)]) -> Batch {
        let keys: Vec<u32> = marks.iter().map(|&(key, ..)| key).collect();
        let sequences = marks.iter().map(|(_, mark, _)| mark.sequence);
        let mut columns = self.stated.keys.take(&keys).into_columns();
        columns.push(words(marks, |(_, mark, _)| mark.time));
        let sequence_words =
            sequences.clone().map(|own| own.map_or(Cell::Null, |own| Cell::Word(own.word)));
        columns.push(Vector::from_cells(Layout::Word, sequence_words));
        if self.shape().has_mark_details() {
            let cell = |own: Option<Detail>| {
                own.map_or(Cell::Null, |own| Cell::Bytes(self.made.details.bytes(own)))
            };
            let rests =
                sequences.map(|own| own.map(|own| own.rest).filter(|&rest| rest != Detail::EMPTY));
            columns.push(Vector::from_cells(Layout::Bytes, rests.map(cell)));
            let mut sets = SetColumn::with_capacity(marks.len());
            for (_, mark, _) in marks {
                sets.push(mark.stated.map(|set| self.made.details.bytes(set)));
            }
            columns.push(sets.finish());
        }
        columns.push(words(marks, |&(.., is_tombstone)| is_tombstone.into()));
        Batch::new(columns)
    }

    /// The key and value columns of these rows.
    fn columns(&self, rows: impl Iterator<Item = (u32, Row)> + Clone) -> Result<Vec<Vector>> {
        let keys: Vec<u32> = rows.clone().map(|(key, _)| key).collect();
        let rows = rows.map(|(_, row)| row);
        let values = match rows.clone().any(|row| matches!(row, Row::Built(_))) {
            true => self.built_values(rows)?,
            false => self.values(rows)?,
        };
        Ok([self.stated.keys.take(&keys).into_columns(), values.into_columns()].concat())
    }

    /// The value columns of rows of any kind.
    fn built_values(&self, rows: impl Iterator<Item = Row> + Clone) -> Result<Batch> {
        let (width, built) = (self.shape().values.len(), &self.made.built);
        let mut sources = IndexSet::<Row, foldhash::fast::RandomState>::default();
        let places = |column| -> Vec<Option<u32>> {
            rows.clone()
                .map(|row| Some(sources.insert_full(built.source(row, column, width)?).0 as u32))
                .collect()
        };
        let places: Vec<_> = (0..width).map(places).collect();
        let values = self.values(sources.iter().copied())?;
        let columns = values.columns().iter().zip(places);
        Ok(columns.map(|(column, places)| column.take_or_null(places.into_iter())).collect())
    }

    /// The value columns of stored and new rows.
    fn values(&self, rows: impl Iterator<Item = Row> + Clone) -> Result<Batch> {
        let (mut new_rows, mut addresses) = (Vec::with_capacity(rows.size_hint().0), Vec::new());
        for row in rows.clone() {
            match row {
                Row::New(index) => new_rows.push(self.stated.rows[index as usize]),
                _ => addresses.push(self.held.address(row) as i64),
            }
        }
        let mut values =
            self.stated.input.project(self.write.columns.values.clone()).take(&new_rows);
        if !addresses.is_empty() {
            let stored = Fetch::new(&self.write.history.stack, addresses);
            let mut next = [0, new_rows.len() as u32];
            let order = rows.map(|row| {
                let next = &mut next[usize::from(matches!(row, Row::Held(_)))];
                std::mem::replace(next, *next + 1)
            });
            let both = Batch::concat(&[values, stored.batch(&self.shape().value_fields)?]);
            values = both.take(&order.collect::<Vec<_>>());
        }
        Ok(values)
    }

    /// Rows in the columns of [`Shape::version_fields`].
    pub fn versions(
        &self,
        additions: &[&(u32, Addition)],
        numbers: Option<Vector>,
    ) -> Result<Batch> {
        let shape = self.shape();
        let mut columns =
            self.columns(additions.iter().map(|(key, new)| (*key, new.version.row)))?;
        let known = additions.iter().map(|(_, new)| match new.version.row {
            Row::Held(index) => Some(self.held.fingerprints[index as usize]),
            Row::New(index) => self.made.fingerprints.as_ref().map(|all| all[index as usize]),
            Row::Built(_) => None,
        });
        let prints = known.collect::<Option<Vec<u8>>>().unwrap_or_else(|| {
            let values = &columns[shape.key.len()..];
            fingerprints(&shape.value_fields[..shape.tracked], values, 0..additions.len())
        });
        columns.push(words(additions, |(_, new)| new.version.start));
        columns.push(words(additions, |(_, new)| new.version.end));
        columns.push(words(&prints, |&fingerprint| fingerprint.into()));
        columns.extend(numbers);
        if self.write.rule.first_start.is_some() {
            columns.push(words(additions, |(_, new)| new.is_earliest.into()));
        }
        Ok(Batch::new(columns))
    }

    /// Each addition's surrogate number: that of the version it replaces, or the one in the row
    /// that starts it, or a placeholder. Also the number of placeholders.
    pub fn surrogates(&self, additions: &[(u32, Addition)]) -> Result<(Option<Vector>, i64)> {
        let Some(field) = self.shape().surrogate else { return Ok((None, 0)) };
        let replaced = additions.iter().filter_map(|(_, new)| new.heir_of);
        let addresses = replaced.map(|row| self.held.address(row) as i64).collect();
        let inherited = Fetch::new(&self.write.history.stack, addresses).vector(field)?;
        let mut inherited = inherited.cells();
        let given = self.write.columns.extra(&self.stated.input, Extra::Surrogate);
        let given_to = |key: u32, start: i64| {
            let (given, facts) = (given?, self.stated.of(key as usize));
            let Row::New(index) = facts[facts.binary_search_by_key(&start, |f| f.time).ok()?].row?
            else {
                return None;
            };
            given.cell(self.stated.rows[index as usize] as usize).word()
        };
        let mut unnumbered = 0;
        let numbers = additions.iter().map(|(key, new)| {
            let number = new.heir_of.and_then(|_| inherited.next()?.word());
            number.or_else(|| given_to(*key, new.version.start)).unwrap_or_else(|| {
                unnumbered += 1;
                -unnumbered
            })
        });
        Ok((Some(numbers.collect::<Vec<_>>().into()), unnumbered))
    }

    /// Rows in the columns of a diff. Surrogate numbers are NULL, since none is given out yet.
    pub fn changes(&self, changes: &[(u32, Change)]) -> Result<RowSet> {
        let listed = changes.iter().filter_map(|&(key, change)| match change {
            Change::Inserted(row) => Some((key, row, (false, true))),
            Change::Updated(row) => Some((key, row, (true, true))),
            Change::Deleted(row) => Some((key, row, (true, false))),
            Change::Unchanged => None,
        });
        let names = change_names(listed.clone().map(|(.., sides)| sides));
        let row = self.columns(listed.map(|(key, row, _)| (key, row)))?;
        let count = names.len();
        let columns = self.write.history.schema.columns.iter().map(|column| {
            let at = self.shape().row().position(|own| own.id == column.id);
            at.map_or_else(|| Vector::null(Layout::Word, count), |at| row[at].clone())
        });
        Ok(RowSet { count, columns: [names].into_iter().chain(columns).collect() })
    }
}
