//! Errors on their way into DataFusion, and out of it.

use std::any::Any;
use std::error::Error as StdError;
use std::fmt::Display;
use std::{io, iter, thread};

use datafusion::common::{DataFusionError, SchemaError};
use datafusion::sql::sqlparser::parser::ParserError;
use zstore::arrow_schema::ArrowError;
use zstore::plumbing::message;
use zstore::remedies::MEMORY;
use zstore::{Error, ErrorKind, Message, Place, Reason, Result};

/// Parsing, planning and evaluating all recurse over a statement. Only the pages that they touch
/// take memory.
pub(crate) const STACK_BYTES: usize = 64 << 20;

pub(crate) fn to_engine(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

pub(crate) fn from_engine(error: DataFusionError) -> Error {
    let causes = || iter::successors(Some(&error as &dyn StdError), |&cause| cause.source());
    // Shared between partitions, an error can be copied but not taken.
    if let Some(own) = causes().find_map(|cause| cause.downcast_ref::<Error>()) {
        return copy(own);
    }
    if let Some(cause) = causes().find_map(|cause| cause.downcast_ref::<io::Error>()) {
        let problem = format!("cannot use a temporary file: {cause}; TMPDIR names their folder");
        return Error::new(ErrorKind::Io, problem);
    }
    match error.find_root() {
        DataFusionError::SQL(error, _) => syntax(error.as_ref().clone()),
        DataFusionError::NotImplemented(what) => {
            // Some messages end in a dump of the parser's tree.
            let is_dump = |at: &usize| what[*at..].contains("Span(");
            let end = what.find(['{', '(']).filter(is_dump).unwrap_or(what.len());
            let what = what[..end].trim_start_matches("Unsupported ast node in sqltorel: ");
            Error::usage(format!("unsupported SQL: {}", what.trim_end()))
        }
        DataFusionError::ResourcesExhausted(what) => Error::refused(message!(
            "the statement ran out of room; give it more with ", MEMORY, ": ",
            what.lines().last().unwrap_or_default()
        )),
        DataFusionError::SchemaError(error, _) => about_names(error),
        DataFusionError::ArrowError(error, _) if is_overflow(error) => Error::refused(format!(
            "a number is too large for its type ({error}); cast it first, to DECIMAL(38, 0) or DOUBLE"
        ))
        .because(Reason::Misfit),
        other => Error::refused(format!("the statement failed: {}", other.message().trim_end())),
    }
}

/// All of an error, with its causes as text.
fn copy(error: &Error) -> Error {
    fn with<T>(error: Error, part: Option<T>, set: impl Fn(Error, T) -> Error) -> Error {
        part.into_iter().fold(error, set)
    }
    let mut message = error.message().clone();
    for cause in iter::successors(error.source(), |&cause| cause.source()) {
        message.push(format!(": {cause}"));
    }
    let Place { table, column, path, .. } = error.place();
    let copy = with(Error::new(error.kind(), message), error.reason(), Error::because);
    let copy = with(copy, table.as_ref(), Error::in_table);
    let copy = with(copy, column.as_ref(), Error::in_column);
    with(copy, path.as_deref(), Error::at_path)
}

fn about_names(error: &SchemaError) -> Error {
    match error {
        SchemaError::FieldNotFound { field, valid_fields } => {
            let mut names: Vec<_> = valid_fields.iter().map(|own| own.flat_name()).collect();
            names.dedup();
            let problem = no_such_column(&field.flat_name(), &names);
            Error::refused(problem).because(Reason::NotFound).in_column(&field.name)
        }
        SchemaError::AmbiguousReference { field } => {
            let name = &field.name;
            let problem =
                format!("several columns are called `{name}`; name its table, as in t.{name}");
            Error::refused(problem).because(Reason::Duplicate).in_column(name)
        }
        other => {
            let problem = format!("{other}; give each table and column a name of its own with AS");
            Error::refused(problem).because(Reason::Duplicate)
        }
    }
}

/// A sum overflows in its cast back to its own type, which Arrow tells from others only in words.
fn is_overflow(error: &ArrowError) -> bool {
    match error {
        ArrowError::CastError(what) | ArrowError::InvalidArgumentError(what) => {
            ["is out of range", "Overflowing", "to store in a Decimal"]
                .iter()
                .any(|words| what.contains(words))
        }
        other => matches!(other, ArrowError::ArithmeticOverflow(_)),
    }
}

fn no_such_column(name: &str, columns: &[String]) -> String {
    const LISTED: usize = 20;
    let choice = match columns.split_at(columns.len().min(LISTED)) {
        ([], _) => String::new(),
        (all, []) => format!("; the columns are {}", all.join(", ")),
        (first, _) => format!("; the columns are {}, ...", first.join(", ")),
    };
    format!("there is no column `{name}`{choice} (text needs single quotes)")
}

pub(crate) fn syntax(error: ParserError) -> Error {
    Error::usage(match error {
        ParserError::ParserError(problem) | ParserError::TokenizerError(problem) => {
            let problem = problem.replace("Expected:", "expected").replace("found:", "found");
            let problem = problem.replace("Line:", "line").replace("Column:", "column");
            format!("cannot read the SQL: {}", problem.replace("found EOF", "found the end"))
        }
        ParserError::RecursionLimitExceeded => {
            "the statement is nested too deeply; move subqueries into WITH".into()
        }
    })
}

pub(crate) fn unsupported(what: impl Display, remedy: impl Into<Message>) -> Error {
    Error::usage(message!("{what} is not supported; ", remedy))
}

pub(crate) fn no_databases(first_part: &str) -> Error {
    Error::refused(format!(
        "a store has no database `{first_part}`; name the table alone, in double quotes if its \
         name has a dot"
    ))
    .because(Reason::NotFound)
}

/// DataFusion panics on a few values, such as those whose arithmetic overflows.
pub(crate) fn from_panic(panic: Box<dyn Any + Send>) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it panicked");
    Error::refused(format!("the SQL engine cannot run this statement: {text}"))
}

pub(crate) fn cannot_start_threads(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, "cannot start threads").caused_by(cause)
}

/// Runs `work` where neither a deep statement nor a panic can end the caller's thread.
pub(crate) fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, work).map_err(cannot_start_threads)?;
        thread.join().map_err(from_panic)?
    })
}
