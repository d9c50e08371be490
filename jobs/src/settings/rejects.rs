//! The file of rejected rows.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use zstore::arrow_array::RecordBatch;
use zstore::{Input, Result};
use zstore_formats::{Format, RowWriter, WriteOptions};

use crate::remedies::REJECTS;
use crate::request::request;
use crate::settings::WrittenFile;

request! {
    /// Where unfit rows go.
    pub struct RejectsSettings {
        /// Write unfit rows to this file, and load the rest
        #[arg(long, value_name = "FILE", help_heading = "Input")]
        pub rejects: Option<PathBuf>,
    }
}

/// The file's writer, from the first batch on.
#[derive(Default)]
struct Rejects(Option<RowWriter<'static>>);

impl RejectsSettings {
    pub(crate) fn written_file(&self) -> Option<WrittenFile> {
        self.rejects.as_ref().map(|file| WrittenFile::new(REJECTS, file))
    }

    pub(crate) fn is_given(&self) -> bool {
        self.rejects.is_some()
    }

    /// Runs `write`, and then puts the file in place, so that no commit lacks its rejects. A write
    /// that fails, or that had been made before and so reads nothing, leaves the file as it was.
    pub(crate) fn collect<T>(
        &self,
        store: &Path,
        input: Input,
        write: impl FnOnce(Input) -> Result<T>,
    ) -> Result<T> {
        let Some(file) = self.rejects.clone() else { return write(input) };
        let rejects = Arc::new(Mutex::new(Rejects::default()));
        let options = WriteOptions::new().private_as(store);
        let shared = Arc::clone(&rejects);
        let outcome = write(input.rejects(move |batch| {
            shared.lock().unwrap_or_else(PoisonError::into_inner).push(&file, &options, &batch)
        }))?;
        let writer = rejects.lock().unwrap_or_else(PoisonError::into_inner).0.take();
        writer.map(RowWriter::finish).transpose()?;
        Ok(outcome)
    }
}

impl Rejects {
    fn push(&mut self, file: &Path, options: &WriteOptions, batch: &RecordBatch) -> Result<()> {
        let writer = match &mut self.0 {
            Some(writer) => writer,
            None => {
                let format = Format::from_path(file).unwrap_or(Format::Csv);
                self.0.insert(RowWriter::create(file, format, batch.schema(), options)?)
            }
        };
        writer.write(batch)
    }
}
