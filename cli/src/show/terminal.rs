//! The standard streams, and keeping users' data from commanding a terminal.

use std::env;
use std::io::{self, IsTerminal, Write};

use zstore::{Error, ErrorKind, Result};
use zstore_jobs::text::escape_except;

use super::pager::Screen;

/// Escapes text but for its line ends and tabs. Each write must hold whole characters.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = escape_except(&String::from_utf8_lossy(bytes), &['\n', '\t']);
        self.0.write_all(text.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Standard output: exact bytes for a pipe or a file, and escaped text for a terminal.
pub fn stdout() -> Box<dyn Write + Send> {
    match io::stdout() {
        stdout if stdout.is_terminal() => Box::new(Escaping(Screen)),
        stdout => unbuffered(stdout),
    }
}

/// `Stdout` searches all that it is given for line ends, which slows binary output by a tenth.
#[cfg(unix)]
fn unbuffered(stdout: io::Stdout) -> Box<dyn Write + Send> {
    match std::os::fd::AsFd::as_fd(&stdout).try_clone_to_owned() {
        Ok(descriptor) => Box::new(std::fs::File::from(descriptor)),
        Err(_) => Box::new(stdout),
    }
}

#[cfg(not(unix))]
fn unbuffered(stdout: io::Stdout) -> Box<dyn Write + Send> {
    Box::new(stdout)
}

pub fn print(bytes: &[u8]) -> Result<()> {
    write(stdout(), bytes)
}

/// Prints a line whose colors must get through. Users' text in it must be escaped already.
pub fn print_styled(line: &str) -> Result<()> {
    write(Screen, format!("{line}\n").as_bytes())
}

fn write(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    let written = stdout.write_all(bytes).and_then(|()| stdout.flush());
    written.map_err(|error| Error::new(ErrorKind::Io, "cannot write the output").caused_by(error))
}

pub fn print_error(message: &str) {
    print_labelled(["error:", "\x1b[1;31merror:\x1b[0m"], message);
}

pub fn print_warning(message: &str) {
    print_labelled(["warning:", "\x1b[1;33mwarning:\x1b[0m"], message);
}

fn print_labelled([plain, colored]: [&str; 2], message: &str) {
    let label = if has_color(&io::stderr()) { colored } else { plain };
    let message = super::passwords::hide_in(message);
    // There is nowhere left to report that this failed.
    _ = writeln!(io::stderr(), "{label} {}", escape_except(&message, &['\n']));
}

pub fn has_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// The width of the terminal at standard output, if there is one.
pub fn width() -> Option<usize> {
    console::Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delimited_text_keeps_its_tabs_and_line_ends() {
        let mut writer = Escaping(Vec::new());
        writer.write_all(b"a\tb\r\x07\n").unwrap();
        assert_eq!(writer.0, b"a\tb\\r\\u{7}\n");
    }
}
