//! From a window of sorted input rows to the facts that they state.

use std::ops::Range;

use zstore_storage::{Batch, Field, Sorter, Vector};

use super::OnDuplicate;
use super::ends::EndUnit;
use super::operation::Operation;
use super::window::{Tally, Write};
use crate::Result;
use crate::history::History;
use crate::history::rule::{Fact, Row};
use crate::history::stored::word;
use crate::input::Places;

/// How rows state facts.
pub(super) enum Statement {
    /// Each row is a fact.
    Facts { on_duplicate: OnDuplicate, keeps_sequences: bool, places: Places },
    /// Each row is a version of somebody's zipper table.
    Intervals { repair: bool, end_unit: EndUnit, places: Places },
    /// Each row is a version of this table or, where its end is NULL, a mark.
    Timelines,
}

/// The columns that rows may have beside key and values. All are words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extra {
    /// The fact's time, or the version's start.
    Time,
    Place,
    Sequence,
    /// An [`Operation`], as a number.
    Operation,
    End,
    Surrogate,
}

/// The columns of rows in the sorter: the key, the time if rows have their own, the values, and
/// the other extras.
#[derive(Clone, Debug)]
pub(super) struct InputColumns {
    pub values: Range<usize>,
    extras: Vec<(Extra, usize)>,
    /// The time of all the rows, where they have none of their own.
    pub time: i64,
}

impl InputColumns {
    /// The columns for rows with these `extras`, and a sorter for such rows.
    pub fn new(history: &History, extras: &[Extra], time: i64) -> (Self, Sorter) {
        let shape = &history.shape;
        let field = |extra: Extra| word(extra as u32);
        let mut fields: Vec<Field> = shape.key_fields.clone();
        fields.extend(extras.contains(&Extra::Time).then(|| field(Extra::Time)));
        let values = fields.len()..fields.len() + shape.values.len();
        fields.extend(&shape.value_fields);
        fields.extend(extras.iter().filter(|&&extra| extra != Extra::Time).map(|&e| field(e)));
        let place = |&extra: &Extra| Some((extra, fields.iter().position(|&f| f == field(extra))?));
        let extras = extras.iter().filter_map(place).collect();
        let sorter = history.stored.sorter(&fields, values.start);
        (Self { values, extras, time }, sorter)
    }

    /// Rows for the sorter, from the key and value columns and each extra's column.
    pub fn arrange(&self, mut row: Vec<Vector>, mut extra: impl FnMut(Extra) -> Vector) -> Batch {
        let mut extras = self.extras.clone();
        extras.sort_by_key(|&(_, at)| at);
        extras.into_iter().for_each(|(name, at)| row.insert(at, extra(name)));
        Batch::new(row)
    }

    pub fn extra<'a>(&self, rows: &'a Batch, extra: Extra) -> Option<&'a Vector> {
        self.extras.iter().find(|(name, _)| *name == extra).map(|&(_, at)| &rows[at])
    }
}

/// The facts of one window.
pub(super) struct Stated {
    /// Sorted and distinct.
    pub keys: Batch,
    /// Where each key's facts start, then their number.
    pub starts: Vec<u32>,
    pub facts: Vec<Fact>,
    /// The window's rows, in the columns of [`InputColumns`].
    pub input: Batch,
    /// The row of `input` for each [`Row::New`].
    pub rows: Vec<u32>,
}

impl Stated {
    #[inline]
    pub fn of(&self, key: usize) -> &[Fact] {
        &self.facts[self.starts[key] as usize..self.starts[key + 1] as usize]
    }

    /// Gives a row of the input its identity.
    #[inline]
    pub fn new_row(&mut self, row: u32) -> Row {
        self.rows.push(row);
        Row::New(self.rows.len() as u32 - 1)
    }

    /// Whether two rows of the input have the same values.
    pub fn same_values(&self, values: &Range<usize>, a: u32, b: u32) -> bool {
        let columns = &self.input.columns()[values.clone()];
        columns.iter().all(|column| column.cell(a as usize) == column.cell(b as usize))
    }
}

impl Write {
    pub fn state(&self, input: Batch, tally: &mut Tally) -> Result<Stated> {
        let order: Vec<u32> = (0..input.len() as u32).collect();
        let keys = input.project(0..self.history.shape.key.len());
        let groups = keys.group_starts();
        let firsts = &groups[..groups.len() - 1];
        let mut stated = Stated {
            keys: keys.take(firsts),
            starts: Vec::with_capacity(groups.len()),
            facts: Vec::with_capacity(order.len()),
            input: input.clone(),
            rows: Vec::with_capacity(order.len()),
        };
        let extras = Extras::new(&self.columns, &input);
        for group in groups.windows(2) {
            let rows = &order[group[0] as usize..group[1] as usize];
            stated.starts.push(stated.facts.len() as u32);
            match &self.statement {
                Statement::Facts { on_duplicate, keeps_sequences, places } => {
                    for rivals in rows.chunk_by(|&a, &b| extras.time(a) == extras.time(b)) {
                        let winner = match *rivals {
                            [only] => only,
                            _ => self.winner(&stated, &extras, rivals, *on_duplicate, places)?,
                        };
                        let row = (!extras.is_absent(winner)).then(|| stated.new_row(winner));
                        let sequence = extras.sequence(winner).filter(|_| *keeps_sequences);
                        let (time, is_before_image) =
                            (extras.time(winner), extras.is_before_image(winner));
                        stated.facts.push(Fact { time, row, sequence, is_before_image });
                    }
                }
                Statement::Intervals { repair, end_unit, places } => {
                    let ends = end_unit.ends_of(&self.history.clock, &extras, rows, tally);
                    self.state_intervals(&mut stated, &extras, &ends, *repair, places, tally);
                }
                Statement::Timelines => super::alter::state_timeline(&mut stated, &extras, rows),
            }
        }
        stated.starts.push(stated.facts.len() as u32);
        tally.rows = order.len() as u64;
        Ok(stated)
    }
}

/// The extra columns of a window's rows.
pub(super) struct Extras<'a> {
    times: Option<&'a [i64]>,
    time: i64,
    places: Option<&'a Vector>,
    sequences: Option<&'a Vector>,
    operations: Option<&'a [i64]>,
    ends: Option<&'a Vector>,
}

impl<'a> Extras<'a> {
    fn new(columns: &InputColumns, rows: &'a Batch) -> Self {
        Self {
            times: columns.extra(rows, Extra::Time).map(Vector::words),
            time: columns.time,
            places: columns.extra(rows, Extra::Place),
            sequences: columns.extra(rows, Extra::Sequence),
            operations: columns.extra(rows, Extra::Operation).map(Vector::words),
            ends: columns.extra(rows, Extra::End),
        }
    }

    #[inline]
    pub fn time(&self, row: u32) -> i64 {
        self.times.map_or(self.time, |times| times[row as usize])
    }

    pub fn place(&self, row: u32) -> i64 {
        self.places.map_or(0, |places| places.words()[row as usize])
    }

    #[inline]
    pub fn sequence(&self, row: u32) -> Option<i64> {
        self.sequences?.cell(row as usize).word()
    }

    #[inline]
    pub fn is_absent(&self, row: u32) -> bool {
        self.operations.is_some_and(|all| all[row as usize] != Operation::State as i64)
    }

    #[inline]
    pub fn is_before_image(&self, row: u32) -> bool {
        self.operations.is_some_and(|all| all[row as usize] == Operation::BeforeImage as i64)
    }

    pub fn end(&self, row: u32) -> Option<i64> {
        self.ends?.cell(row as usize).word()
    }
}
