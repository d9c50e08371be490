//! Adding entries to a journal, each durable before it is acknowledged.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use super::{Journal, MARK_BYTES, mark, sealed};
use crate::remedies::INBOX_SHOW;

/// Adds entries to an inbox, from any number of threads, which share their syncs.
pub struct JournalWriter {
    /// As it was opened.
    opened: Journal,
    state: Mutex<State>,
    sync_ended: Condvar,
}

struct State {
    last: u64,
    /// Lengths of the file.
    written: u64,
    durable: u64,
    /// The other holds the higher length, so tearing this one loses nothing.
    next_mark: usize,
    is_syncing: bool,
    /// A write has failed, and left a part of its entry.
    is_torn: bool,
    /// After a failed sync, a later one that succeeds proves nothing.
    has_failed: bool,
}

impl JournalWriter {
    /// Numbers its entries above `last`. `None` if the file must first be written afresh: a
    /// copy of the store shares it, or it has bytes that no sync is known to have saved. If that
    /// sync failed, the system may have given them up, though they can still be read.
    pub(crate) fn new(opened: Journal, last: u64) -> Option<Self> {
        (opened.length == opened.acknowledged() && !opened.file.is_shared())
            .then(|| Self::of_new(opened, last))
    }

    /// For a file that has just been written and synced.
    pub(crate) fn of_new(opened: Journal, last: u64) -> Self {
        let state = State {
            last,
            written: opened.length,
            durable: opened.length,
            next_mark: usize::from(opened.marks[1] < opened.marks[0]),
            is_syncing: false,
            is_torn: false,
            has_failed: false,
        };
        Self { opened, state: Mutex::new(state), sync_ended: Condvar::new() }
    }

    /// Whether it takes more entries. If not, open another.
    pub fn is_usable(&self) -> bool {
        let is_shared = self.opened.file.is_shared();
        let state = self.state();
        !(state.is_torn || state.has_failed || is_shared)
    }

    /// The entries that are durable.
    pub fn journal(&self) -> Journal {
        let length = self.state().durable;
        Journal { length, marks: [length; 2], ..self.opened.clone() }
    }

    /// Adds an entry and waits until it is durable. One caller at a time syncs, for all who have
    /// added an entry by then.
    pub fn append(&self, entry: &[u8]) -> Result<()> {
        let Journal { file, path, marks_at, .. } = &self.opened;
        let mut state = self.state();
        if state.is_torn || state.has_failed {
            let message = format!("another write to {} has just failed; try again", path.display());
            return Err(Error::new(ErrorKind::Io, message));
        }
        let bytes = sealed(state.last.saturating_add(1), entry);
        if let Err(error) = file.write_at(state.written, &bytes) {
            state.is_torn = true;
            return Err(Error::io("write", path, error));
        }
        let own = state.written + bytes.len() as u64;
        (state.last, state.written) = (state.last.saturating_add(1), own);
        while state.durable < own {
            if state.has_failed {
                return Err(self.unknown());
            } else if state.is_syncing {
                state = self.sync_ended.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            let (through, mark_at) = (state.written, (state.next_mark * MARK_BYTES) as u64);
            state.is_syncing = true;
            drop(state);
            let synced = file.sync();
            // The next sync saves it. Until then, or if this fails, the other mark is still true.
            let is_marked =
                synced.is_ok() && file.write_at(marks_at + mark_at, &mark(through)).is_ok();
            state = self.state();
            (state.is_syncing, state.has_failed) = (false, synced.is_err());
            state.next_mark ^= usize::from(is_marked);
            self.sync_ended.notify_all();
            synced.map_err(|error| self.unknown().caused_by(error))?;
            state.durable = through;
        }
        Ok(())
    }

    fn unknown(&self) -> Error {
        let message = message!(
            format!(
                "the outcome is unknown: cannot make {} durable; check ",
                self.opened.path.display()
            ),
            INBOX_SHOW
        );
        Error::new(ErrorKind::Io, message)
            .because(Reason::OutcomeUnknown)
            .at_path(&self.opened.path)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{iter, thread};

    use zstore_storage::fs::{FileSystem, MemoryDisk, Opening};

    use super::*;
    use crate::FileId;

    #[test]
    fn entries_that_arrive_during_a_sync_share_the_next() {
        let (path, id) = (Path::new("journal"), FileId::from_number(1));
        let file = MemoryDisk::default().open(path, Opening::New).unwrap();
        let journal = Journal::write(file, path, id, 0, iter::empty()).unwrap();
        let writer = JournalWriter::of_new(journal, 0);
        writer.state().is_syncing = true;
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    writer.append(&[1]).unwrap();
                    assert_eq!(writer.journal().last().unwrap(), 8);
                });
            }
            while writer.state().last < 8 {
                thread::yield_now();
            }
            assert_eq!(writer.journal().last().unwrap(), 0);
            writer.state().is_syncing = false;
            writer.sync_ended.notify_all();
        });
    }
}
