//! A file or a stream that is being written, and what its failures mean.

use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use zstore::{Error, ErrorKind, Reason, Result};
use zstore_storage::message;

use super::output::{self, Replacement, Sink};
use super::{Failure, WriteOptions};
use crate::bucket_or_path;
use crate::remedies::OUTPUT;

pub(super) struct Target {
    pub name: String,
    sink_failure: Arc<OnceLock<io::Error>>,
    replacement: Option<Replacement>,
}

impl Target {
    pub fn stream<'a>(writer: impl Write + Send + 'a, name: String) -> (Self, Sink<'a>) {
        let sink = Sink { writer: Box::new(writer), failure: Arc::default() };
        (Self { name, sink_failure: Arc::clone(&sink.failure), replacement: None }, sink)
    }

    pub fn create<'a>(path: &Path, options: &WriteOptions) -> Result<(Self, Sink<'a>)> {
        let created = match bucket_or_path(path)? {
            Some(bucket) => output::create_object(path, bucket),
            None => output::create(path, options.store.as_deref()),
        };
        let name = path.display().to_string();
        let (file, replacement) = created.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::refused(format!("the folder of {name} does not exist; create it first"))
                    .because(Reason::NotFound)
                    .at_path(path)
            }
            io::ErrorKind::IsADirectory => {
                Error::refused(message!("{name} is a folder; give ", OUTPUT, " the name of a file"))
                    .at_path(path)
            }
            _ => Error::io("create", path, error),
        })?;
        let (target, sink) = Self::stream(file, name);
        Ok((Self { replacement, ..target }, sink))
    }

    /// Puts a file in its place, if all of it was `written`.
    pub fn finish(self, written: Result<(), Failure>) -> Result<()> {
        written.map_err(|failure| self.explain(failure))?;
        if self.sink_failure.get().is_some() {
            return Err(self.explain("a write failed".into()));
        }
        let committed = self.replacement.map_or(Ok(()), Replacement::commit);
        committed.map_err(|error| Error::io("write", self.name.as_ref(), error))
    }

    pub fn explain(&self, failure: Failure) -> Error {
        let failed = Error::new(ErrorKind::Io, format!("cannot write {}", self.name));
        match (self.sink_failure.get(), failure.downcast::<Error>()) {
            (Some(cause), _) => failed.caused_by(io::Error::new(cause.kind(), cause.to_string())),
            (None, Ok(error)) => *error,
            (None, Err(cause)) => failed.caused_by(cause),
        }
    }
}
