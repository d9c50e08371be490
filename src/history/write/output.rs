//! The edits of one window, as rows for the parts of a segment.

use indexmap::IndexSet;
use zstore_storage::{Batch, Cell, Layout, Vector};

use super::built::BuiltRows;
use super::columns::Extra;
use super::compare::Made;
use super::plan::WritePlan;
use super::stated::Stated;
use super::tally::Tally;
use crate::Result;
use crate::history::read::change_names;
use crate::history::rule::{Addition, Change, Detail, Edits, Mark, Row};
use crate::history::stored::{Fetch, HeldTimelines, Shape, Stack, fingerprints};
use crate::table::OPEN;
use crate::values::RowSet;

/// Edits, each with the index of its key.
#[derive(Default)]
pub(super) struct Gathered {
    additions: Vec<(u32, Addition)>,
    /// An address and an end.
    closures: Vec<(u64, i64)>,
    marks: Vec<(u32, Mark, bool)>,
    pub changes: Vec<(u32, Change)>,
}

pub(super) struct Output {
    pub open: Batch,
    pub closed: Batch,
    pub marks: Batch,
    /// By target.
    pub closures: Vec<(u64, Batch)>,
    pub changes: Option<RowSet>,
    pub tally: Tally,
    /// How many versions wait for a surrogate number. They have -1, -2 and so on in its place.
    pub unnumbered: i64,
}

fn words<T>(items: &[T], word: impl Fn(&T) -> i64) -> Vector {
    items.iter().map(word).collect::<Vec<_>>().into()
}

impl Gathered {
    #[inline]
    pub fn push(&mut self, key: u32, edits: &Edits, held: &HeldTimelines) {
        self.additions.extend(edits.additions.iter().map(|&addition| (key, addition)));
        self.closures.extend(edits.closures.iter().map(|old| (held.address(old.row), old.end)));
        self.marks
            .extend(edits.marks.iter().map(|&(mark, is_tombstone)| (key, mark, is_tombstone)));
    }

    /// One or more pieces, in order, in each of which the stored rows to be copied fit a block.
    /// A window is sized by its input, which may be far smaller than those.
    pub fn split(
        mut self,
        write: &WritePlan,
        held: &HeldTimelines,
        built: &BuiltRows,
    ) -> Result<Vec<Self>> {
        let history = &write.history;
        let (fields, limit_bytes) = (&history.shape.value_fields, history.workers().block_bytes());
        // A built row mostly takes from one stored row.
        let address = |row| match row {
            Row::Held(_) => Some(held.address(row)),
            Row::New(_) => None,
            Row::Built(_) => {
                let mut sources =
                    (0..fields.len()).filter_map(|at| built.source(row, at, fields.len()));
                sources.find(|own| matches!(own, Row::Held(_))).map(|own| held.address(own))
            }
        };
        let added = self.additions.iter().map(|(_, new)| address(new.version.row));
        let added = history.stack.cut_by_size(added, fields, limit_bytes)?;
        let listed = self.changes.iter().map(|&(_, change)| match change {
            Change::Inserted(row) | Change::Updated(row) | Change::Deleted(row) => address(row),
            Change::Unchanged => None,
        });
        let listed = history.stack.cut_by_size(listed, fields, limit_bytes)?;
        let mut pieces = Vec::new();
        for run in listed[1..].iter().rev() {
            pieces.push(Self { changes: self.changes.split_off(run.start), ..Self::default() });
        }
        for run in added[1..].iter().rev() {
            pieces.push(Self { additions: self.additions.split_off(run.start), ..Self::default() });
        }
        pieces.push(self);
        pieces.reverse();
        Ok(pieces)
    }

    pub fn finish(
        self,
        write: &WritePlan,
        stated: &Stated,
        held: &HeldTimelines,
        made: &Made,
        tally: Tally,
    ) -> Result<Output> {
        let rows = RowSources { write, stated, held, made };
        let (numbers, unnumbered) = rows.surrogates(&self.additions)?;
        let is_open = |at: &u32| self.additions[*at as usize].1.version.end == OPEN;
        let (open, closed): (Vec<_>, Vec<_>) = (0..self.additions.len() as u32).partition(is_open);
        let versions = |chosen: Vec<u32>| {
            let additions: Vec<_> = chosen.iter().map(|&at| &self.additions[at as usize]).collect();
            rows.versions(&additions, numbers.as_ref().map(|numbers| numbers.take(&chosen)))
        };

        Ok(Output {
            open: versions(open)?,
            closed: versions(closed)?,
            marks: rows.marks(&self.marks),
            closures: closures_by_target(&write.history.stack, &self.closures),
            changes: write.lists_changes.then(|| rows.changes(&self.changes)).transpose()?,
            tally,
            unnumbered,
        })
    }
}

/// Keys come in order, and so do a key's versions, so positions rise within each target.
fn closures_by_target(stack: &Stack, closures: &[(u64, i64)]) -> Vec<(u64, Batch)> {
    let mut columns = vec![(Vec::new(), Vec::new()); stack.versions.len()];
    for &(address, end) in closures {
        let part = stack.locate(address);
        columns[part].0.push((address - stack.versions[part].base) as i64);
        columns[part].1.push(end);
    }
    let batch =
        |(positions, ends): (Vec<i64>, Vec<i64>)| Batch::new(vec![positions.into(), ends.into()]);
    stack
        .versions
        .iter()
        .map(|versions| versions.target)
        .zip(columns.into_iter().map(batch))
        .collect()
}

/// Where the values of the rule's rows are.
struct RowSources<'a> {
    write: &'a WritePlan,
    stated: &'a Stated,
    held: &'a HeldTimelines,
    made: &'a Made,
}

impl RowSources<'_> {
    fn shape(&self) -> &Shape {
        &self.write.history.shape
    }

    /// Rows in the columns of [`Shape::mark_fields`].
    fn marks(&self, marks: &[(u32, Mark, bool)]) -> Batch {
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
            columns.push(Vector::from_cells(
                Layout::Bytes,
                marks.iter().map(|(_, mark, _)| cell(mark.stated)),
            ));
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
    fn versions(&self, additions: &[&(u32, Addition)], numbers: Option<Vector>) -> Result<Batch> {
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
    fn surrogates(&self, additions: &[(u32, Addition)]) -> Result<(Option<Vector>, i64)> {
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
    fn changes(&self, changes: &[(u32, Change)]) -> Result<RowSet> {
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

impl Output {
    /// Replaces the placeholders with the numbers that follow `last` by `step`, and advances it.
    pub fn number_versions(&mut self, shape: &Shape, last: &mut i64, step: i64) {
        let Some(at) = shape.version_fields.iter().position(|&f| Some(f) == shape.surrogate) else {
            return;
        };
        for versions in [&mut self.open, &mut self.closed] {
            let mut columns = versions.columns().to_vec();
            columns[at] = words(columns[at].words(), |&n| if n < 0 { *last - n * step } else { n });
            *versions = Batch::new(columns);
        }
        *last += self.unnumbered * step;
    }
}
