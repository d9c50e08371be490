//! Ending a pass above a row of totals, and the footer that may follow it.

use std::collections::VecDeque;

use zstore::Result;
use zstore::plumbing::Canonical;

use super::header::TextRow;
use super::totals::{Suspect, Totals, TotalsRow};
use crate::read::decoder::{Batch, Batches, Decoder, Request};
use crate::read::notes::Notes;
use crate::read::text::refuse_line;

/// The most rows that totals and their footer take.
pub(in crate::read) const ENDING_ROWS: usize = 6;

/// One pass of a decoder. It reads ahead only while the rows so far may end in totals.
pub(in crate::read) struct Ending<'a> {
    batches: Batches<'a>,
    held: VecDeque<Batch>,
    totals: &'a Totals,
    decoder: &'a dyn Decoder,
    request: Request,
    notes: &'a Notes,
}

impl<'a> Ending<'a> {
    pub fn read(
        totals: &'a Totals,
        decoder: &'a dyn Decoder,
        request: Request,
        canonical: &[(usize, Canonical)],
        notes: &'a Notes,
    ) -> Result<Batches<'a>> {
        let batches = Box::new(decoder.read_canonical(request.clone(), canonical)?.fuse());
        Ok(Box::new(Self { batches, held: VecDeque::new(), totals, decoder, request, notes }))
    }

    fn next_batch(&mut self) -> Result<Option<Batch>> {
        if self.held.is_empty() {
            self.held.extend(self.batches.next().transpose()?);
        }
        // A suspect in a later batch has its turn once that is the first.
        while let Some((suspect, footer)) = self.suspect() {
            let Some(next) = self.batches.next().transpose()? else {
                let Self { totals, decoder, request, notes, .. } = &*self;
                if totals.settle(&suspect, &footer, *decoder, request, notes)? == TotalsRow::Skip {
                    self.held.iter_mut().for_each(|batch| batch.end_before(suspect.line));
                }
                self.held.iter_mut().for_each(|batch| batch.last_rows.clear());
                break;
            };
            self.held.push_back(next);
        }
        let batch = self.held.pop_front();
        match batch.as_ref().and_then(|batch| batch.ragged.first()) {
            Some(row) if !self.request.is_lenient => {
                Err(refuse_line(&self.request.file.name, row.line, row.reason.clone()))
            }
            _ => Ok(batch),
        }
    }

    /// A row of the first batch that may hold totals, if all the rows since may be its footer.
    fn suspect(&self) -> Option<(Suspect, Vec<TextRow>)> {
        let first = &self.held.front()?.last_rows;
        let later = self.held.iter().skip(1);
        let later_count: usize = later.clone().map(|own| own.rows + own.ragged.len()).sum();
        first.iter().enumerate().find_map(|(at, row)| {
            let suspect = Suspect::new(row)?;
            let below = first[at + 1..].iter().chain(later.clone().flat_map(|own| &own.last_rows));
            let count = first.len() - at - 1 + later_count;
            let footer = below.filter(|own| suspect.may_precede(own, row.cells.len()));
            let footer: Vec<_> = footer.cloned().collect();
            (count < ENDING_ROWS && footer.len() == count).then_some((suspect, footer))
        })
    }
}

impl Iterator for Ending<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        self.next_batch().transpose()
    }
}
