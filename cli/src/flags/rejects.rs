//! `--rejects`, and the file that it names.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use zstore::arrow_array::RecordBatch;
use zstore::{Input, Result};
use zstore_formats::{Format, RowWriter, WriteOptions};

use super::WrittenFile;

#[derive(clap::Args)]
pub struct RejectsFlag {
    /// Write unfit rows to this file, and load the rest
    #[arg(id = "rejects", long, value_name = "FILE", help_heading = "Input")]
    file: Option<PathBuf>,
    #[arg(from_global)]
    store: PathBuf,
}

/// The file's writer, from the first batch on.
#[derive(Default)]
struct Rejects(Option<RowWriter<'static>>);

impl RejectsFlag {
    pub fn written_file(&self) -> Option<WrittenFile> {
        self.file.as_ref().map(|file| WrittenFile::new("--rejects", file))
    }

    pub fn is_given(&self) -> bool {
        self.file.is_some()
    }

    /// Runs `write`, and then puts the file in place, so that no commit lacks its rejects. A write
    /// that fails, or that had been made before and so reads nothing, leaves the file as it was.
    pub fn collect<T>(&self, input: Input, write: impl FnOnce(Input) -> Result<T>) -> Result<T> {
        let Some(file) = self.file.clone() else { return write(input) };
        let rejects = Arc::new(Mutex::new(Rejects::default()));
        let options = WriteOptions::new().private_as(&self.store);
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
