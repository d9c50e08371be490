//! A user's shell: bash on a terminal, in a scratch folder that has `examples/`.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use super::root;

pub struct Shell(TempDir);

/// Says that something was not tested. The harness captures `eprintln!`, but not the stream itself.
pub fn left_out(notice: &str) {
    io::stderr().write_all(format!("LEFT OUT {notice}\n").as_bytes()).unwrap();
}

impl Shell {
    /// `None` on a machine that lacks `script`, which makes the terminal.
    pub fn new() -> Option<Self> {
        if !Command::new("script").arg("--version").output().is_ok_and(|own| own.status.success()) {
            left_out("a test on a terminal: install `script`, from util-linux");
            return None;
        }
        let home = TempDir::new().unwrap();
        let copied =
            Command::new("cp").arg("-R").arg(root().join("examples")).arg(home.path()).status();
        assert!(copied.unwrap().success());
        Some(Self(home))
    }

    /// All that `commands` write to the terminal.
    pub fn run(&self, commands: &str) -> String {
        let home = self.0.path();
        fs::write(home.join(".commands"), format!("stty columns 80 rows 24\n{commands}")).unwrap();
        let programs = Path::new(env!("CARGO_BIN_EXE_zstore")).parent().unwrap().display();
        let path = format!("{programs}:{}", env::var("PATH").unwrap());
        let mut script = Command::new("script");
        script.args(["--quiet", "--command", "bash .commands", "/dev/null"]).current_dir(home);
        script
            .env_clear()
            .env("HOME", home)
            .env("PATH", path)
            .env("PAGER", "")
            .env("TERM", "xterm")
            .env("TZ", "UTC");
        // At the end of its input, `script` would type Ctrl-D.
        let mut running = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let _keyboard = running.stdin.take();
        let shown = running.wait_with_output().unwrap().stdout;
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    }
}
