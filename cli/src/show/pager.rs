//! The terminal's screen, and the pager that takes over once a command's rows outgrow it.

use std::env;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use console::{Term, measure_text_width};
use zstore::{Error, ErrorKind, Result};

/// What a shell exits with if it cannot run a command.
const NOT_RUN: [i32; 2] = [126, 127];

static STATE: Mutex<State> = Mutex::new(State::Direct);

enum State {
    Direct,
    /// The output so far, which fits a screen of this size.
    Holding {
        text: Vec<u8>,
        rows: usize,
        columns: usize,
    },
    Paging(Child),
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets all that is printed from now on go to the pager, if it is too long for a terminal.
pub fn allow() {
    let is_wanted = env::var_os("PAGER").is_none_or(|pager| !pager.is_empty())
        && env::var_os("TERM").is_none_or(|name| name != "dumb");
    let mut state = state();
    if let (State::Direct, true, Some((rows, columns))) =
        (&*state, is_wanted, Term::stdout().size_checked())
    {
        *state = State::Holding { text: Vec::new(), rows: rows.into(), columns: columns.into() };
    }
}

/// Prints what is held, or waits until the user leaves the pager.
pub fn finish() -> Result<()> {
    let failed = |error| Error::new(ErrorKind::Io, "cannot write the output").caused_by(error);
    let ended = std::mem::replace(&mut *state(), State::Direct);
    match ended {
        State::Direct => Ok(()),
        State::Holding { text, .. } => {
            Screen.write_all(&text).and_then(|()| Screen.flush()).map_err(failed)
        }
        State::Paging(mut pager) => match pager.wait().map_err(failed)?.code() {
            Some(code) if NOT_RUN.contains(&code) => Err(Error::new(
                ErrorKind::Io,
                "cannot run the pager; set PAGER to a program, or to nothing",
            )),
            _ => Ok(()),
        },
    }
}

/// Standard output, or the pager.
pub struct Screen;

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = state();
        let outgrown;
        let due = match &mut *state {
            State::Holding { text, rows, columns } => {
                text.extend_from_slice(bytes);
                if fits(text, *rows, *columns) {
                    return Ok(bytes.len());
                }
                outgrown = std::mem::take(text);
                // A machine that has no pager still shows its rows.
                *state = pager().spawn().map_or(State::Direct, State::Paging);
                &outgrown[..]
            }
            _ => bytes,
        };
        match &mut *state {
            State::Paging(Child { stdin: Some(pipe), .. }) => pipe.write_all(due),
            _ => io::stdout().write_all(due),
        }
        .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// Whether `text` leaves a row for the prompt.
fn fits(text: &[u8], rows: usize, columns: usize) -> bool {
    let lines = text.split_inclusive(|&byte| byte == b'\n').take(rows);
    let widths = lines.map(|line| measure_text_width(String::from_utf8_lossy(line).trim_end()));
    widths.map(|width| width.div_ceil(columns.max(1)).max(1)).sum::<usize>() < rows
}

fn pager() -> Command {
    let mut pager = match env::var_os("PAGER") {
        Some(line) => {
            let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
            let mut shell = Command::new(shell);
            shell.arg(flag).arg(line);
            shell
        }
        None => Command::new("less"),
    };
    // Colors get through, and Ctrl-C ends the pager with the command. By default the rows also stay
    // on the screen.
    let own = env::var("LESS").unwrap_or_else(|_| "-X".into());
    pager.env("LESS", format!("-RK {own}")).stdin(Stdio::piped());
    pager
}
