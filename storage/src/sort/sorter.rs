//! The external sorter: input is sorted in runs, each a small segment, held in memory while the
//! budget lasts and in a scratch file after that.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::Sorted;
use super::codebook::Codebook;
use super::run::{RUN, SCRATCH_NAME, open_run, order_of, scratch_error, sort_run};
use super::window::Runs;
use crate::encoding::Effort;
use crate::fs::ScratchFile;
use crate::{Batch, Field, Layout, Part, Pipeline, Result, SegmentWriter, Workers, Written};

/// A merge reads at least this much from a run at a time, which bounds the number of runs.
const LEAST_READ_BYTES: usize = 8 << 10;

type OpenScratch = Box<dyn Fn() -> Result<Box<dyn ScratchFile>> + Send>;

/// Sorts any number of rows within the memory budget. Equal rows keep their order.
pub struct Sorter {
    workers: Workers,
    fields: Arc<[Field]>,
    sort_columns: usize,
    /// For each column of strings that is not sorted by.
    codebooks: Arc<[Option<Codebook>]>,
    open_scratch: OpenScratch,
    unsorted: Vec<Batch>,
    unsorted_bytes: usize,
    sorting: Pipeline<(Vec<u8>, Written)>,
    held: Vec<Part>,
    held_bytes: usize,
    spill: Option<Box<dyn ScratchFile>>,
    spilled: Vec<Written>,
}

impl Sorter {
    /// A sorter of rows with these `fields`, by the first `sort_columns` of them.
    pub fn new(
        workers: &Workers,
        fields: &[Field],
        sort_columns: usize,
        open_scratch: impl Fn() -> Result<Box<dyn ScratchFile>> + Send + 'static,
    ) -> Self {
        let is_coded = |at: usize| at >= sort_columns && fields[at].layout == Layout::Bytes;
        let coded = (0..fields.len()).filter(|&at| is_coded(at)).count();
        let codebook = |at| is_coded(at).then(|| Codebook::new(workers.block_bytes() / coded));
        Self {
            codebooks: (0..fields.len()).map(codebook).collect(),
            workers: workers.clone(),
            fields: fields.into(),
            sort_columns,
            open_scratch: Box::new(open_scratch),
            unsorted: Vec::new(),
            unsorted_bytes: 0,
            sorting: workers.pipeline(workers.block_bytes()),
            held: Vec::new(),
            held_bytes: 0,
            spill: None,
            spilled: Vec::new(),
        }
    }

    /// Keeps runs and windows to a third of the budget, for rows whose source needs a share too.
    pub fn share_memory(&mut self) {
        self.workers = self.workers.share(3);
    }

    /// Adds rows.
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        assert_eq!(batch.columns().len(), self.fields.len());
        if batch.is_empty() {
            return Ok(());
        }
        // A run waits for the next rows, so that an input of one run is never encoded. It is
        // kept small, since rows are gathered many times faster from a column that is in cache.
        let size_bytes = batch.size_bytes();
        if self.unsorted_bytes + size_bytes > self.workers.block_bytes() * 3 / 2
            && !self.unsorted.is_empty()
        {
            self.start_run()?;
        }
        self.unsorted_bytes += size_bytes;
        self.unsorted.push(batch);
        Ok(())
    }

    fn start_run(&mut self) -> Result<()> {
        if self.sorting.is_full() {
            self.keep_run()?;
        }
        let (batches, fields) = (std::mem::take(&mut self.unsorted), self.fields.clone());
        let (sort_columns, codebooks) = (self.sort_columns, self.codebooks.clone());
        self.unsorted_bytes = 0;
        self.sorting.push(move || sort_run(&batches, &fields, sort_columns, &codebooks));
        Ok(())
    }

    /// Returns whether there was a run to keep.
    fn keep_run(&mut self) -> Result<bool> {
        let Some((bytes, written)) = self.sorting.pop().transpose()? else { return Ok(false) };
        self.held_bytes += bytes.capacity();
        if self.held_bytes <= self.workers.held_bytes() {
            self.held.push(open_run(bytes.into(), written)?);
            return Ok(true);
        }
        let spill = match &mut self.spill {
            Some(spill) => spill,
            None => self.spill.insert((self.open_scratch)()?),
        };
        spill.write_all(&bytes).map_err(scratch_error)?;
        self.spilled.push(written);
        Ok(true)
    }

    /// Ends the input.
    pub fn finish(mut self) -> Result<Sorted> {
        while self.keep_run()? {}
        if self.held_bytes == 0 && !self.unsorted.is_empty() {
            let (batches, sort_columns) = (std::mem::take(&mut self.unsorted), self.sort_columns);
            let width = self.fields.len();
            let rows = self.workers.install(|| {
                let order = order_of(&batches, sort_columns);
                let columns = (0..width).into_par_iter().with_max_len(1);
                Batch::new(
                    columns.map(|at| Batch::concat_column(&batches, at).take(&order)).collect(),
                )
            });
            return Ok(self.sorted(Runs::Decoded(rows)));
        }
        if !self.unsorted.is_empty() {
            self.start_run()?;
            self.keep_run()?;
        }
        let mut runs = std::mem::take(&mut self.held);
        if let Some(spill) = self.spill.take() {
            runs.extend(open_runs(spill, &self.spilled)?);
        }
        let fan_in = (self.workers.task_bytes() / LEAST_READ_BYTES).max(4);
        while runs.len() > fan_in {
            runs = self.merge_pass(&runs, fan_in)?;
        }
        Ok(self.sorted(self.encoded(&runs)))
    }

    fn encoded(&self, runs: &[Part]) -> Runs {
        let entries = self.codebooks.iter().map(|book| book.as_ref().map(Codebook::entries));
        Runs::Encoded { runs: runs.into(), entries: entries.collect() }
    }

    fn sorted(&self, runs: Runs) -> Sorted {
        let (workers, fields) = (self.workers.clone(), self.fields.clone());
        Sorted { workers, fields, sort_columns: self.sort_columns, runs }
    }

    /// Merges each `fan_in` neighbouring runs into one.
    fn merge_pass(&self, runs: &[Part], fan_in: usize) -> Result<Vec<Part>> {
        let (mut scratch, mut merged) = ((self.open_scratch)()?, Vec::new());
        for group in runs.chunks(fan_in) {
            let name = PathBuf::from(SCRATCH_NAME);
            let mut run = SegmentWriter::with_effort(name, scratch, &self.workers, Effort::Quick);
            for batch in self.sorted(self.encoded(group)).batches()? {
                run.push(RUN, &self.fields, batch?)?;
            }
            let written;
            (scratch, written) = run.finish()?;
            merged.push(written);
        }
        open_runs(scratch, &merged)
    }
}

fn open_runs(scratch: Box<dyn ScratchFile>, runs: &[Written]) -> Result<Vec<Part>> {
    let mut rest = scratch.into_map().map_err(scratch_error)?;
    if rest.len() as u64 != runs.iter().map(|run| run.length).sum::<u64>() {
        return Err(scratch_error(io::ErrorKind::UnexpectedEof.into()));
    }
    runs.iter().map(|&run| open_run(rest.split_to(run.length as usize), run)).collect()
}
