//! Telling the caller how long work is going, and letting it stop the work.

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use zstore_storage::{Segment, Workers};

use crate::{Error, ErrorKind, Remedy, Result};

/// A step of an operation. It displays as a few lower-case words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Reading text to find its columns' types.
    Inferring,
    /// Reading and sorting the input.
    Reading,
    /// Comparing the input with the table, and writing what changed.
    Writing,
    /// Merging segments.
    Compacting,
    /// Reading rows out of a table.
    Scanning,
    /// Checking checksums and invariants.
    Verifying,
    /// Writing segments again without a key.
    Erasing,
    /// Copying files to a backup.
    Copying,
    /// Working on rows that were read, as a SQL query does. It counts no work, and may alternate
    /// with another phase.
    Computing,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Phase::Inferring => "inferring types",
            Phase::Reading => "reading",
            Phase::Writing => "writing",
            Phase::Compacting => "compacting",
            Phase::Scanning => "scanning",
            Phase::Verifying => "verifying",
            Phase::Erasing => "erasing",
            Phase::Copying => "copying",
            Phase::Computing => "computing",
        })
    }
}

/// How far an operation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing.
    pub phase: Phase,
    /// The work done in this phase: rows, or a source's own unit.
    pub done: u64,
    /// The work that this phase will take, where that is known.
    pub total: Option<u64>,
}

pub(super) type Callback = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

/// What every operation is given to work with.
#[derive(Clone)]
pub(crate) struct Context {
    /// The store's.
    pub folder: Arc<Path>,
    pub workers: Workers,
    pub(super) progress: Option<Callback>,
    /// Writes a remedy as the caller would.
    pub spell: fn(&Remedy) -> String,
    pub(super) is_silent: bool,
}

impl Context {
    /// For work that is part of other work, which reports the progress of both.
    pub fn silent(self) -> Self {
        Self { is_silent: true, ..self }
    }

    /// Asks even where it is silent: the other work may be waiting for this.
    pub fn check_cancelled(&self) -> Result<()> {
        report(self.progress.as_ref(), Progress { phase: Phase::Computing, done: 0, total: None })
    }

    /// Checks whole segments, and counts their bytes as the work of `phase`.
    pub(super) fn segment_check(
        &self,
        phase: Phase,
    ) -> impl FnMut(PathBuf, Bytes, u32) -> Result<()> {
        let mut advance = self.phase(phase, None);
        move |path, bytes, checksum| {
            advance(bytes.len() as u64)?;
            Segment::open(path, bytes, checksum)?.verify()
        }
    }

    /// Starts a phase. The function returned adds to the work done, and fails if the caller cancels.
    pub fn phase(
        &self,
        phase: Phase,
        total: Option<u64>,
    ) -> impl FnMut(u64) -> Result<()> + Send + use<> {
        let (callback, mut done) = (self.progress.clone().filter(|_| !self.is_silent), 0);
        move |work| {
            done += work;
            report(callback.as_ref(), Progress { phase, done, total })
        }
    }
}

fn report(callback: Option<&Callback>, progress: Progress) -> Result<()> {
    match callback.map(|callback| callback(progress)) {
        Some(ControlFlow::Break(())) => Err(Error::new(ErrorKind::Cancelled, "cancelled")),
        _ => Ok(()),
    }
}
