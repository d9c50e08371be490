//! How the process ends: the message, and the exit code.

use std::error::Error as _;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, io, iter, panic};

use zstore::{Error, ErrorKind, Remedy, Result};

use crate::show::terminal;

/// What any Rust program exits with after a panic.
const BUG: u8 = 101;

/// Runs a command, and reports its failure.
pub fn after(command: impl FnOnce() -> Result<()>) -> ExitCode {
    // Decoders panic on some corrupt files, which then become refusals. So a panic is only noted
    // when it happens, and printed if it gets this far.
    static PANICS: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut panics) = PANICS.lock() {
            *panics += &format!("\n{panic}");
        }
    }));
    match panic::catch_unwind(panic::AssertUnwindSafe(command)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            let causes = iter::successors(error.source(), |&cause| cause.source());
            let causes: String = causes.map(|cause| format!(": {cause}")).collect();
            terminal::print_error(&(error.message().spelled(spell) + &causes));
            code(error.kind()).into()
        }
        Err(_) => {
            let panics = PANICS.lock().map(|text| text.clone()).unwrap_or_default();
            terminal::print_error(&format!("this is a bug in zstore; please report it{panics}"));
            BUG.into()
        }
    }
}

/// Prints help, the version, or what is wrong with the arguments.
pub fn unparsed(error: &clap::Error) -> ExitCode {
    // The message repeats arguments as they were typed.
    let is_plain = env::args_os().all(|word| !word.to_string_lossy().contains(terminal::is_unsafe));
    if is_plain || !error.use_stderr() {
        _ = error.print();
    } else {
        terminal::print_error(error.to_string().trim_start_matches("error: ").trim_end());
    }
    if error.use_stderr() { code(ErrorKind::Usage).into() } else { ExitCode::SUCCESS }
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
    let words = [remedy.command(), remedy.subject(), flag.as_deref(), remedy.value()];
    let words = Vec::from_iter(words.into_iter().flatten()).join(" ");
    // After a space, a value such as `-infinity` would be taken for a flag.
    let is_like_flag = remedy.value().is_some_and(|value| value.starts_with("'-"));
    let words = if is_like_flag { words.replacen(" '-", "='-", 1) } else { words };
    if remedy.command().is_some() { format!("`zstore {words}`") } else { words }
}
