//! Where a write's columns are: as its input is asked for them, and in the sorter.

use std::ops::Range;

use zstore_storage::{Batch, Cell, Field, Layout, Sorter, Vector};

use super::operation::Operation;
use crate::Column;
use crate::history::History;

/// The columns that the input is asked for: the key, the values, and those that are named here.
pub(super) struct Wanted {
    pub columns: Vec<Column>,
    pub key: usize,
    /// The number of key and value columns.
    pub row: usize,
    pub time: Option<usize>,
    pub operation: Option<usize>,
    pub sequence: Range<usize>,
}

/// The columns that rows may have beside key and values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extra {
    /// The fact's time, or the version's start.
    Time,
    Place,
    Sequence,
    SequenceRest,
    /// The set of columns that a partial row states, and NULL for a whole one.
    Stated,
    /// An [`Operation`], as a number.
    Operation,
    End,
    Surrogate,
}

impl Extra {
    pub fn layout(self) -> Layout {
        if matches!(self, Self::SequenceRest | Self::Stated) { Layout::Bytes } else { Layout::Word }
    }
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
        let field = |extra: Extra| Field { id: extra as u32, layout: extra.layout() };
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

    /// Whether the rows are whole, all of one time, and have only their place after their values.
    pub fn are_plain(&self) -> bool {
        matches!(self.extras[..], [(Extra::Place, _)])
    }

    /// Whether the rows may bring more than a word to their marks.
    pub fn has_details(&self) -> bool {
        self.extras.iter().any(|(extra, _)| extra.layout() == Layout::Bytes)
    }

    /// Gives `rows` another column for one of their extras.
    pub fn replace(&self, rows: &mut [Vector], extra: Extra, new: Vector) {
        if let Some(&(_, at)) = self.extras.iter().find(|(name, _)| *name == extra) {
            rows[at] = new;
        }
    }

    pub fn extra<'a>(&self, rows: &'a Batch, extra: Extra) -> Option<&'a Vector> {
        self.place(extra).map(|at| &rows[at])
    }

    pub fn place(&self, extra: Extra) -> Option<usize> {
        self.extras.iter().find(|(name, _)| *name == extra).map(|&(_, at)| at)
    }
}

/// The extra columns of a window's rows.
pub(super) struct Extras<'a> {
    times: Option<&'a [i64]>,
    time: i64,
    places: Option<&'a [i64]>,
    sequences: Option<&'a Vector>,
    rests: Option<&'a Vector>,
    stated: Option<&'a Vector>,
    operations: Option<&'a [i64]>,
    ends: Option<&'a Vector>,
}

impl<'a> Extras<'a> {
    pub fn new(columns: &InputColumns, rows: &'a Batch) -> Self {
        Self {
            times: columns.extra(rows, Extra::Time).map(Vector::words),
            time: columns.time,
            places: columns.extra(rows, Extra::Place).map(Vector::words),
            sequences: columns.extra(rows, Extra::Sequence),
            rests: columns.extra(rows, Extra::SequenceRest),
            stated: columns.extra(rows, Extra::Stated),
            operations: columns.extra(rows, Extra::Operation).map(Vector::words),
            ends: columns.extra(rows, Extra::End),
        }
    }

    #[inline]
    pub fn time(&self, row: u32) -> i64 {
        self.times.map_or(self.time, |times| times[row as usize])
    }

    #[inline]
    pub fn place(&self, row: u32) -> i64 {
        self.places.map_or(0, |places| places[row as usize])
    }

    #[inline(always)]
    pub fn sequence(&self, row: u32) -> Option<(Cell<'a>, Cell<'a>)> {
        let word = Some(self.sequences?.cell(row as usize)).filter(|&word| word != Cell::Null)?;
        Some((word, self.rests.map_or(Cell::Null, |rests| rests.cell(row as usize))))
    }

    /// NULL unless the row is partial.
    #[inline(always)]
    pub fn stated(&self, row: u32) -> Cell<'a> {
        self.stated
            .filter(|_| !self.is_absent(row))
            .map_or(Cell::Null, |all| all.cell(row as usize))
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
