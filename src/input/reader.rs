//! Reading an input's rows as the types that a write wants.

use std::collections::HashMap;
use std::sync::atomic::Ordering;

use arrow_array::ArrayRef;
use rayon::prelude::*;
use zstore_storage::{Vector, message};

use super::column_reader::ColumnReader;
use super::fillers::BatchFillers;
use super::fitted::Cells;
use super::place::place;
use super::source::RaggedRow;
use super::{Fitted, Guess, Header, SourceBatch, SourcePass, Unfiltered};
use crate::context::Phase;
use crate::values::{Canonical, DecimalMark, Reading, fit_input, same_name};
use crate::{Column, ColumnType, Error, Result};

impl Header {
    /// Passes the rows of `sources` that the filter keeps to `sink`, in order.
    pub fn read(
        &self,
        sources: &[usize],
        wanted: &[Column],
        mut sink: impl FnMut(Fitted) -> Result<()>,
    ) -> Result<()> {
        assert_eq!(
            self.filter.is_some(),
            self.input.filter.is_some(),
            "columns are resolved first"
        );
        let filtered = self.filter.as_ref().map_or(&[][..], |filter| &filter.columns);
        let read = [wanted, filtered].concat();
        let fillers = self.fillers.as_ref();
        let fillers_at =
            fillers.and_then(|own| read.iter().position(|c| same_name(c.name(), &own.column)));
        let mut advance = self.context.phase(Phase::Reading, self.work(sources.iter().copied()));
        self.rejected.store(0, Ordering::Relaxed);
        self.pass_rejects(0, &self.names().map(|_| None).collect::<Vec<_>>(), &[], &[])?;
        for &number in sources {
            // The columns to fit, and after them every column, for the rows that are rejected.
            let mut columns: Vec<_> = wanted.iter().map(|w| self.index(number, w.name())).collect();
            columns.extend(filtered.iter().map(|f| self.index_or_excluded(number, f.name())));
            let copied = self.names().filter(|_| self.input.rejects.is_some());
            let copied = copied.chain(self.given.iter().map(String::as_str));
            columns.extend(copied.map(|name| self.index(number, name)));

            let reader = |at: usize| Some(self.column_reader(&read, at, (number, columns[at]?)));
            let readers: Vec<_> = (0..read.len()).map(reader).collect();
            let canonical = self.canonical_columns(&columns, &readers);
            let mut rows_before = 0;
            let decode = |batch: &SourceBatch, arrays: Vec<Option<&ArrayRef>>| {
                let rows = batch.rows.num_rows();
                let fillers = BatchFillers::new(self, fillers_at.and_then(|at| arrays[at]));
                let fit = |at: usize| match arrays[at].zip(readers[at].as_ref()) {
                    Some((array, _)) if batch.has_words(columns[at]) => {
                        // These are the words that the column stores, whatever its type.
                        Ok(fit_input(array, false, ColumnType::Int, &Reading::default()))
                    }
                    None => Ok((Vector::null(read[at].column_type().layout(), rows), Vec::new())),
                    Some((array, reader)) => reader.fit(array, &fillers),
                };
                let fitted = (0..read.len()).into_par_iter().with_max_len(1).map(fit);
                let gaps: Vec<Vec<_>> = columns
                    .iter()
                    .take_while(|_| !batch.gaps.is_empty())
                    .map(|&own| batch.gaps_in(own))
                    .collect();
                let (columns, mut misfits): (Vec<Vector>, Vec<_>) =
                    fitted.collect::<Result<_>>()?;
                for (gaps, misfits) in gaps.iter().zip(&mut misfits).skip(wanted.len()) {
                    gaps.iter().for_each(|gap| self.doubt_unstated(gap, misfits));
                }
                let places = places(batch, number, rows_before);
                rows_before += rows as u64;
                let mut cells =
                    Cells { columns, misfits, places, origins: (0..rows as u32).collect() };
                let unfiltered = self.filter.as_ref().map(|filter| {
                    let tested = cells.columns.split_off(wanted.len());
                    let kept = filter.kept(&tested, &cells.misfits[wanted.len()..], rows);
                    let (columns, places) = (cells.columns.clone(), cells.places.clone());
                    cells.keep(&kept);
                    Unfiltered { columns, tested, places, kept }
                });
                let written = |at: usize| gaps.get(at)?.iter().find_map(|gap| gap.written.clone());
                let copied: Vec<_> = (read.len()..arrays.len())
                    .map(|at| written(at).or_else(|| arrays[at].cloned()))
                    .collect();
                Result::Ok((cells, unfiltered, gaps, copied, batch.ragged.clone()))
            };
            let batches = self.decoded_with(number, &columns, canonical, decode)?;
            self.each_batch(number, batches, |(decoded, work)| {
                let ((cells, unfiltered, gaps, mut copied, ragged), mut unfit) =
                    (decoded?, Vec::new());
                let mut fitted = Fitted::new(self, &read, number, cells, &mut unfit);
                (fitted.unfiltered, fitted.gaps) = (unfiltered, gaps);
                fitted.given = copied.drain(copied.len() - self.given.len()..).flatten().collect();
                sink(fitted)?;
                if !unfit.is_empty() || !ragged.is_empty() {
                    // A later row may yet need a survey, and the caller must get each row once.
                    self.guess.as_ref().map_or(Ok(()), |guess| Err(guess.give_up()))?;
                    self.pass_rejects(number, &copied, &unfit, &ragged)?;
                }
                advance(work)
            })?;
        }
        self.guess.iter().for_each(Guess::confirm);
        self.check_zone()
    }

    /// Those of `columns` that a source may give as words, since nothing else needs their text.
    fn canonical_columns(
        &self,
        columns: &[Option<usize>],
        readers: &[Option<ColumnReader>],
    ) -> Vec<(usize, Canonical)> {
        if self.gaps.marker.is_some() || self.fillers.is_some() {
            return Vec::new();
        }
        let mut uses = HashMap::new();
        columns.iter().for_each(|column| *uses.entry(column).or_insert(0) += 1);
        let once = columns.iter().zip(readers).filter(|(column, _)| uses[column] == 1);
        once.filter_map(|(&column, reader)| column.zip(reader.as_ref()?.canonical())).collect()
    }

    /// A stream is not read ahead: it may stall, and a refusal would then wait for its next batch.
    fn each_batch<T: Send>(
        &self,
        source: usize,
        mut batches: impl Iterator<Item = Result<T>> + Send,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        match self.input.sources[source].can_restart() {
            true => self.context.workers.read_ahead(batches, take),
            false => batches.try_for_each(|batch| take(batch?)),
        }
    }

    /// One pass over a source: what `decode` makes of each batch, and the batch's work. `decode`
    /// runs in the thread pool, and is given the array of each of `columns`.
    pub(super) fn decoded<T: Send>(
        &self,
        source: usize,
        columns: &[Option<usize>],
        decode: impl FnMut(&SourceBatch, Vec<Option<&ArrayRef>>) -> T + Send,
    ) -> Result<impl Iterator<Item = Result<(T, u64)>> + Send> {
        self.decoded_with(source, columns, Vec::new(), decode)
    }

    /// The same, where the source may give the `canonical` columns as words.
    fn decoded_with<T: Send>(
        &self,
        source: usize,
        columns: &[Option<usize>],
        canonical: Vec<(usize, Canonical)>,
        mut decode: impl FnMut(&SourceBatch, Vec<Option<&ArrayRef>>) -> T + Send,
    ) -> Result<impl Iterator<Item = Result<(T, u64)>> + Send> {
        let (number, source, workers) =
            (source, &self.input.sources[source], &self.context.workers);
        let mut read: Vec<usize> = columns.iter().flatten().copied().collect();
        read.sort_unstable();
        read.dedup();
        if read.is_empty() {
            // The number of rows still matters.
            read.push(0);
        }
        let (is_lenient, decimal_comma) =
            (self.input.rejects.is_some(), self.input.decimal_mark == DecimalMark::Comma);
        let batch_bytes = workers.block_bytes();
        let pass = SourcePass { columns: &read, batch_bytes, is_lenient, decimal_comma };
        let mut batches = workers.install(|| source.read_canonical(pass, &canonical))?;
        let mut next = move || {
            let Some(mut batch) = batches.next().transpose()? else { return Ok(None) };
            if batch.rows.num_columns() != read.len() {
                return Err(Error::refused(format!("{} changed its columns", source.name()))
                    .in_source(source.name()));
            }
            if let Some(RaggedRow { line, reason, .. }) =
                batch.ragged.first().filter(|_| !is_lenient)
            {
                let error = Error::refused(message!(source.name(), ", line {line}: ", reason));
                return Err(error.in_source(source.name()).at_line(*line));
            }
            let own = self.without_markers(number, &read, &mut batch)?;
            let array = |column| &own[read.partition_point(|&other| other < column)];
            let arrays = columns.iter().map(|column| column.map(array)).collect();
            Ok(Some((decode(&batch, arrays), batch.work)))
        };
        Ok(std::iter::from_fn(move || workers.install(&mut next).transpose()))
    }
}

fn places(batch: &SourceBatch, source: usize, rows_before: u64) -> Vec<i64> {
    let rows = 1..=batch.rows.num_rows() as u64;
    match &batch.lines {
        Some(lines) => lines.iter().map(|&line| place(source, true, line)).collect(),
        None => rows.map(|row| place(source, false, rows_before + row)).collect(),
    }
}
