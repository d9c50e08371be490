//! One batch of an input, in the types that a write wants.

use arrow_array::{ArrayRef, UInt32Array};
use arrow_select::take::take;
use zstore_storage::{Vector, message};

use super::gaps::Gap;
use super::rejects::UnfitRow;
use super::{Header, Unfiltered};
use crate::values::Misfit;
use crate::{Column, Error, Message, Reason, Result};

/// The columns of some rows. Cells that are missing or do not fit are NULL.
pub(super) struct Cells {
    pub columns: Vec<Vector>,
    pub misfits: Vec<Vec<Misfit>>,
    pub places: Vec<i64>,
    /// Each row's number in the source's batch.
    pub origins: Vec<u32>,
}

impl Cells {
    /// Drops all but these rows, which rise.
    pub fn keep(&mut self, rows: &[u32]) {
        if rows.len() == self.places.len() {
            return;
        }
        self.columns.iter_mut().for_each(|column| *column = column.take(rows));
        self.places = rows.iter().map(|&row| self.places[row as usize]).collect();
        self.origins = rows.iter().map(|&row| self.origins[row as usize]).collect();
        for misfits in &mut self.misfits {
            misfits.retain_mut(|misfit| {
                rows.binary_search(&(misfit.row as u32)).map(|row| misfit.row = row).is_ok()
            });
        }
    }
}

/// One batch of one source. Cells that are missing or do not fit are NULL, until
/// [`check`](Self::check) has said whether they matter.
pub(crate) struct Fitted<'a> {
    pub(super) header: &'a Header,
    /// The wanted columns, then the filter's.
    read: &'a [Column],
    source: usize,
    /// For each column that was read.
    misfits: Vec<Vec<Misfit>>,
    pub(super) origins: Vec<u32>,
    /// For each column that was read, by the rows' origins. Empty where the batch has none.
    pub(super) gaps: Vec<Vec<Gap>>,
    rejected: &'a mut Vec<UnfitRow>,
    /// One for each wanted column.
    pub columns: Vec<Vector>,
    /// Each row's [place](super::Places).
    pub places: Vec<i64>,
    /// Where the input has a filter.
    pub unfiltered: Option<Unfiltered>,
    /// With every row of the source's batch.
    pub(super) given: Vec<ArrayRef>,
}

impl<'a> Fitted<'a> {
    pub(super) fn new(
        header: &'a Header,
        read: &'a [Column],
        source: usize,
        Cells { columns, misfits, places, origins }: Cells,
        rejected: &'a mut Vec<UnfitRow>,
    ) -> Self {
        Self {
            header,
            read,
            source,
            misfits,
            origins,
            gaps: Vec::new(),
            rejected,
            columns,
            places,
            unfiltered: None,
            given: Vec::new(),
        }
    }

    /// These rows of the [given](Header::given) columns, as the source has them.
    pub fn given(&self) -> Result<Vec<ArrayRef>> {
        let kept = |array: &ArrayRef| match array.len() == self.origins.len() {
            true => Ok(array.clone()),
            false => take(array, &UInt32Array::from(self.origins.clone()), None),
        };
        let arrays = self.given.iter().map(kept).collect::<Result<_, _>>();
        arrays
            .map_err(|cause| Error::refused("cannot pass on the input's columns").caused_by(cause))
    }

    /// The index of the source.
    pub fn source(&self) -> usize {
        self.source
    }

    /// Whether the source has this one of the wanted columns.
    pub fn has(&self, column: usize) -> bool {
        self.header.index(self.source, self.read[column].name()).is_some()
    }

    /// Notes cells of a wanted column that fit its type, and are still of no use.
    pub fn add_misfits(&mut self, column: usize, misfits: Vec<Misfit>) {
        self.misfits[column].extend(misfits);
    }

    /// Refuses the first cell that did not fit, among those for which `matters(column, row)`.
    /// Where the input takes rejects, it removes their rows instead, and later rows move up.
    pub fn check(&mut self, matters: impl Fn(usize, usize) -> bool) -> Result<()> {
        let all = self.misfits.iter().enumerate();
        let mut unfit: Vec<(usize, &Misfit)> =
            all.flat_map(|(column, misfits)| misfits.iter().map(move |m| (column, m))).collect();
        unfit.retain(|&(column, m)| column >= self.columns.len() || matters(column, m.row));
        unfit.sort_by_key(|(_, misfit)| misfit.row);
        unfit.dedup_by_key(|(_, misfit)| misfit.row);
        let Some(&(column, first)) = unfit.first() else { return Ok(()) };
        if self.header.input.rejects.is_none() {
            return Err(self.misfit(column, first));
        }

        let mut is_kept = vec![true; self.places.len()];
        for (column, misfit) in unfit {
            let (row, reason) = (misfit.row, self.reason(column, misfit));
            self.rejected.push(UnfitRow {
                row: self.origins[row],
                place: self.places[row],
                reason,
            });
            is_kept[row] = false;
        }
        let mut cells = Cells {
            columns: std::mem::take(&mut self.columns),
            misfits: std::mem::take(&mut self.misfits),
            places: std::mem::take(&mut self.places),
            origins: std::mem::take(&mut self.origins),
        };
        cells.keep(
            &(0..is_kept.len() as u32).filter(|&row| is_kept[row as usize]).collect::<Vec<_>>(),
        );
        Cells {
            columns: self.columns,
            misfits: self.misfits,
            places: self.places,
            origins: self.origins,
        } = cells;
        Ok(())
    }

    pub fn misfit(&self, column: usize, misfit: &Misfit) -> Error {
        self.refuse(misfit.row, self.reason(column, misfit)).in_column(self.read[column].name())
    }

    fn reason(&self, column: usize, misfit: &Misfit) -> Message {
        let (name, mut misfit) = (self.read[column].name(), misfit.clone());
        if self.header.sequence_at.contains(&column) {
            // The usual advice is to change the column's type, which no sequence can follow.
            misfit.advice =
                "a sequence is all integers, all times or all text, so name another column".into();
        }
        message!("column `{name}`: ", misfit.message())
    }

    /// The refusal of a row's value, which starts with the row's place.
    pub fn refuse(&self, row: usize, problem: impl Into<Message>) -> Error {
        let error = Error::refused(message!(self.place(row), ": ", problem));
        self.header.places.locate(self.places[row], error.because(Reason::Misfit))
    }

    pub fn place(&self, row: usize) -> String {
        self.header.places.name(self.places[row])
    }
}
