//! A new file on the real disk, which goes to the disk while it is still being written.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is the seam")]

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::NewFile;

/// Once so much is written, a thread syncs it, so that the last sync has little left to wait for.
const EARLY_SYNC_BYTES: usize = 16 << 20;

pub(super) struct GrowingFile {
    file: Arc<File>,
    unsynced_bytes: usize,
    early_sync: Option<JoinHandle<io::Result<()>>>,
}

impl GrowingFile {
    pub fn new(file: File) -> Self {
        Self { file: Arc::new(file), unsynced_bytes: 0, early_sync: None }
    }

    /// The system reports a failed write to one sync only, so no early one's result may be lost.
    fn finish_early_sync(&mut self) -> io::Result<()> {
        let Some(thread) = self.early_sync.take() else { return Ok(()) };
        thread.join().unwrap_or_else(|_| Err(io::Error::other("a sync stopped; this is a bug")))
    }
}

impl Write for GrowingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced_bytes >= EARLY_SYNC_BYTES
            && self.early_sync.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.finish_early_sync()?;
            let file = self.file.clone();
            self.early_sync = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            self.unsynced_bytes = 0;
        }
        let written = self.file.write(bytes)?;
        self.unsynced_bytes += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl NewFile for GrowingFile {
    fn sync(&mut self) -> io::Result<()> {
        self.finish_early_sync()?;
        self.file.sync_all()
    }
}
