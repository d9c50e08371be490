//! What may not cross a `fork`.

use std::{mem, process};

use zstore::{Error, Result};

/// A value with threads, locks or unfinished files, which stay with the process that made it.
pub struct Owned<T> {
    value: Option<T>,
    process: u32,
}

impl<T> Owned<T> {
    pub fn new(value: T) -> Self {
        Self { value: Some(value), process: process::id() }
    }

    pub fn get(&self) -> Result<&T> {
        self.value.as_ref().filter(|_| self.process == process::id()).ok_or_else(|| {
            Error::usage(
                "a scan or a transaction cannot be used after a fork, since its threads and locks \
                 stay with the parent; make it again here, from the same store or table",
            )
        })
    }
}

impl<T> Drop for Owned<T> {
    /// In a child, to drop it would release the parent's locks and delete the parent's files.
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(self.value.take());
        }
    }
}
