//! The one error type of every zstore crate.
//!
//! An error is data as well as a sentence. Its kind says what to do next, its reason which case it
//! is, and its place where. The options and commands that mend it stand in its message as
//! remedies, so that the command line, Rust and any other front end can each spell them their way.

mod message;
mod place;
mod remedy;

use std::path::Path;
use std::{fmt, io};

pub use message::Message;
pub use place::Place;
pub use remedy::Remedy;

const USUAL_REMEDY: &str = "restore it from a backup";

/// The result of anything in zstore that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller should do about an [`Error`]. Each kind is one exit code of the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Bad input, a guard, or something that does not exist. Nothing changed: mend the input.
    Refused,
    /// The request contradicts itself. Nothing changed: mend the call.
    Usage,
    /// Another writer holds a lock. Try again. Nothing changed, unless the reason is
    /// [`Reason::Unfinished`].
    Busy,
    /// A file of the store fails its checks. The message names it.
    Damaged,
    /// The operating system failed a read or a write.
    Io,
    /// The table changed after the work was prepared: prepare it again.
    Conflict,
    /// The progress callback asked to stop. Nothing changed.
    Cancelled,
}

/// Which case an [`Error`] is, for the cases that a program may handle apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// There is no such store, table, column, partition, commit, stage or file.
    NotFound,
    /// A value that its column cannot hold.
    Misfit,
    /// Rows or names that must differ, or be ordered, and are not.
    Duplicate,
    /// The input or the request has other columns, types or options than the table.
    SchemaMismatch,
    /// A guard stopped a write that would delete too much, or whose input looks incomplete.
    Guard,
    /// The commit may or may not have been stored. Look at the log, or repeat the write with its
    /// load id.
    OutcomeUnknown,
    /// The change is committed, and the work that follows it is not done. Repeat the call.
    Unfinished,
    /// In a bucket, another writer or a vacuum got ahead of this work. Run it again from its start.
    Overtaken,
}

/// A failure: a [kind](Error::kind), perhaps a [reason](Error::reason) and a [place](Error::place),
/// and a [message](Error::message) with its remedies.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    reason: Option<Reason>,
    place: Place,
    message: Message,
    cause: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<Message>) -> Self {
        let (place, message) = (Place::default(), message.into());
        Self(Box::new(Details { kind, reason: None, place, message, cause: None }))
    }

    /// An error of kind [`ErrorKind::Refused`].
    pub fn refused(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// An error of kind [`ErrorKind::Usage`].
    pub fn usage(message: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// An error of kind [`ErrorKind::Io`], which reads "cannot `action` `path`". A cause that wraps
    /// an `Error` gives it that one's kind and reason.
    pub fn io(action: &str, path: &Path, cause: io::Error) -> Self {
        let reason = (cause.kind() == io::ErrorKind::NotFound).then_some(Reason::NotFound);
        let mut error = Self::new(ErrorKind::Io, format!("cannot {action} {}", path.display()));
        (error.0.kind, error.0.reason) =
            match cause.get_ref().and_then(|own| own.downcast_ref::<Self>()) {
                Some(inner) => (inner.kind(), inner.reason()),
                None => (ErrorKind::Io, reason),
            };
        error.at_path(path).caused_by(cause)
    }

    /// Sets what [`std::error::Error::source`] returns.
    pub fn caused_by(mut self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.0.cause = Some(cause.into());
        self
    }

    /// What the caller should do next.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Which case it is, where that is one of those that have a name.
    pub fn reason(&self) -> Option<Reason> {
        self.0.reason
    }

    /// What it is about.
    pub fn place(&self) -> &Place {
        &self.0.place
    }

    /// What happened and what mends it, without the causes.
    pub fn message(&self) -> &Message {
        &self.0.message
    }

    /// The options and commands that the message names, in order.
    pub fn remedies(&self) -> impl Iterator<Item = &Remedy> {
        self.0.message.remedies()
    }

    /// Sets its reason.
    pub fn because(mut self, reason: Reason) -> Self {
        self.0.reason = Some(reason);
        self
    }

    /// Gives it another message, and keeps all else.
    pub fn reworded(mut self, reword: impl FnOnce(Message) -> Message) -> Self {
        self.0.message = reword(std::mem::take(&mut self.0.message));
        self
    }

    /// Names its table, unless it has one.
    pub fn in_table(mut self, table: impl Into<String>) -> Self {
        self.0.place.table.get_or_insert_with(|| table.into());
        self
    }

    /// Names its source.
    pub fn in_source(mut self, source: impl Into<String>) -> Self {
        self.0.place.source = Some(source.into());
        self
    }

    /// Names its line in the source.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.place.line = Some(line);
        self
    }

    /// Names its row in a source that has no lines.
    pub fn at_row(mut self, row: u64) -> Self {
        self.0.place.row = Some(row);
        self
    }

    /// Names its column.
    pub fn in_column(mut self, column: impl Into<String>) -> Self {
        self.0.place.column = Some(column.into());
        self
    }

    /// Names its file or folder.
    pub fn at_path(mut self, path: &Path) -> Self {
        self.0.place.path = Some(path.into());
        self
    }
}

// These two are no methods, because users see those of `Error`.

/// An error of kind [`ErrorKind::Damaged`] that names the file.
pub fn damaged_file(file: &Path, problem: impl fmt::Display) -> Error {
    let message = format!("{} is damaged: {problem}; {USUAL_REMEDY}", file.display());
    Error::new(ErrorKind::Damaged, message).at_path(file)
}

/// Gives an error from [`damaged_file`] another remedy, and leaves any other alone.
pub fn with_remedy(mut error: Error, remedy: impl Into<Message>) -> Error {
    if let Some(problem) = error.0.message.to_string().strip_suffix(USUAL_REMEDY) {
        error.0.message = crate::message!(problem, remedy);
    }
    error
}

/// `{}` prints the message; `{:#}` adds the chain of causes.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.message.fmt(f)?;
        if f.alternate() {
            for cause in std::iter::successors(std::error::Error::source(self), |e| e.source()) {
                write!(f, ": {cause}")?;
            }
        }
        Ok(())
    }
}

/// What `unwrap` and a `main` that fails print: the kind, the message and its causes.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self:#}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}
