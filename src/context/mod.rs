//! What every operation is given to work with: the threads, the memory budget, and the caller's
//! callback, which hears how far the work has come and may cancel it.

mod memory;
mod progress;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
pub use memory::default_memory_bytes;
pub use progress::{Phase, Progress};
use zstore_storage::{Segment, Workers};

use crate::{Error, ErrorKind, Remedy, Result};

pub(crate) type Callback = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

/// What every operation is given to work with.
#[derive(Clone)]
pub(crate) struct Context {
    /// The store's.
    pub folder: Arc<Path>,
    pub workers: Workers,
    pub progress: Option<Callback>,
    /// Writes a remedy as the caller would.
    pub spell: fn(&Remedy) -> String,
    pub is_silent: bool,
    /// Where the store had no commit when it was opened.
    pub _hold: Option<Arc<zstore_txn::FolderHold>>,
    /// Deletes a temporary store, once nothing works on it.
    pub _temporary: Option<Arc<tempfile::TempDir>>,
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
    pub fn segment_check(&self, phase: Phase) -> impl FnMut(PathBuf, Bytes, u32) -> Result<()> {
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
