//! How the process ends: the message, and the exit code.

use std::error::Error as _;
use std::ffi::OsString;
use std::sync::Mutex;
use std::{io, iter, panic};

use zstore::{Error, ErrorKind, Remedy, Result};
use zstore_jobs::text::is_unsafe;

use crate::show::{error, pager, terminal};

/// What any Rust program exits with after a panic.
const BUG: u8 = 101;

/// Runs a command, and reports its failure.
pub fn after(json: bool, command: impl FnOnce() -> Result<()>) -> u8 {
    // Decoders panic on some corrupt files, which then become refusals. So a panic is only noted
    // when it happens, and printed if it gets this far.
    static PANICS: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut panics) = PANICS.lock() {
            *panics += &format!("\n{panic}");
        }
    }));
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(command));
    // An error comes after the rows, and must not be drawn over the pager.
    let shown = pager::finish();
    let outcome = outcome.map(|done| match done {
        Err(error) if !is_closed_pipe(&error) => Err(error),
        _ => shown,
    });
    match outcome {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => report(json, &error),
        Err(_) => {
            let panics = PANICS.lock().map(|text| text.clone()).unwrap_or_default();
            let message = format!("this is a bug in zstore; please report it{panics}");
            if json {
                error::print_bug(&message)
            } else {
                terminal::print_error(&message)
            }
            BUG
        }
    }
}

/// Prints help, the version, or what is wrong with the arguments.
pub fn unparsed(error: &clap::Error, arguments: &[OsString]) -> u8 {
    let json = arguments.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    // The message repeats arguments as they were typed.
    let is_plain = arguments.iter().all(|word| !word.to_string_lossy().contains(is_unsafe));
    if !error.use_stderr() || is_plain && !json {
        _ = error.print();
        return if error.use_stderr() { code(ErrorKind::Usage) } else { 0 };
    }
    report(json, &Error::usage(error.to_string().trim_start_matches("error: ").trim_end()))
}

fn report(json: bool, error: &Error) -> u8 {
    if json {
        error::print(error)
    } else {
        terminal::print_error(&text(error))
    }
    code(error.kind())
}

/// An error's message as the command spells it, and then its causes.
pub fn text(error: &Error) -> String {
    let causes = iter::successors(error.source(), |&cause| cause.source());
    let causes: String = causes.map(|cause| format!(": {cause}")).collect();
    error.message().spelled(spell) + &causes
}

fn code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Usage => 2,
        ErrorKind::Busy => 3,
        ErrorKind::Damaged => 4,
        ErrorKind::Io => 5,
        ErrorKind::Conflict => 6,
        _ => 1,
    }
}

pub fn is_closed_pipe(error: &Error) -> bool {
    iter::successors(error.source(), |&cause| cause.source())
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// A remedy as it is typed: `--on-empty clear`, or a whole command in backticks.
pub fn spell(remedy: &Remedy) -> String {
    let flag = remedy.option().map(|option| format!("--{}", option.replace('_', "-")));
    let option = match (flag, remedy.value()) {
        // After a space, a value such as `-infinity` would be taken for a flag.
        (Some(flag), Some(value)) if value.starts_with('-') => {
            Some(format!("{flag}={}", quoted(value)))
        }
        (Some(flag), Some(value)) => Some(format!("{flag} {}", quoted(value))),
        (flag, value) => flag.or(value.map(quoted)),
    };
    let words = [remedy.command().map(String::from), remedy.subject().map(quoted), option];
    let words = Vec::from_iter(words.into_iter().flatten()).join(" ");
    if remedy.command().is_some() { format!("`zstore {words}`") } else { words }
}

/// `word` as a shell takes it for one word, and leaves it alone.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=:,./%@…".contains(c);
    match !word.is_empty() && !word.starts_with(['-', '=']) && word.chars().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use zstore::remedies::{ALTER_TYPE, ON_EMPTY, OPEN_END};

    use super::*;

    #[test]
    fn a_remedy_can_be_pasted_into_a_shell() {
        assert_eq!(spell(&ON_EMPTY.to("clear")), "--on-empty clear");
        assert_eq!(spell(&OPEN_END.to("")), "--open-end ''");
        assert_eq!(spell(&OPEN_END.to("-infinity")), "--open-end='-infinity'");
        let spelled = spell(&ALTER_TYPE.on("Bo's $table").to("net price:decimal(12,2)"));
        assert_eq!(
            shlex::split(spelled.trim_matches('`')).unwrap(),
            ["zstore", "alter", "Bo's $table", "--type", "net price:decimal(12,2)"]
        );
    }
}
