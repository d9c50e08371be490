//! Runs the binary in a scratch folder.
//!
//! Commands are split as a shell splits them, and `{}` stands for a file with the content that is
//! given. In commands, contents and expected text, `D1` to `D9` are 2024-05-01 to 2024-05-09; in
//! the last two, `|` ends a line.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;
use tempfile::TempDir;

pub const REFUSED: i32 = 1;
pub const USAGE: i32 = 2;
pub const BUSY: i32 = 3;
pub const DAMAGED: i32 = 4;
pub const IO_FAILURE: i32 = 5;

pub struct Scratch {
    folder: TempDir,
    files: AtomicUsize,
    /// For every command. `None` removes one.
    pub variables: Vec<(String, Option<String>)>,
}

fn dates(text: &str) -> String {
    (1..=9)
        .fold(text.into(), |text, day| text.replace(&format!("D{day}"), &format!("2024-05-0{day}")))
}

/// The text that a literal stands for.
pub fn lines(literal: &str) -> String {
    dates(literal).split_terminator('|').flat_map(|line| [line, "\n"]).collect()
}

impl Scratch {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), files: AtomicUsize::new(0), variables: Vec::new() }
    }

    /// A store whose table `t` has two days: key 1 changes, key 2 goes and key 3 comes.
    pub fn with_two_days() -> Self {
        let z = Self::new();
        z.write("load t {} --key id --date D1", "id,name,age|1,张三,18|2,Zoë,30");
        z.write("load t {} --date D2 --snapshot", "id,name,age|1,张三,19|3,Bo,");
        z
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(dates(name))
    }

    /// Where commands find their store, unless they name another.
    pub fn store(&self) -> PathBuf {
        self.path("zstore-data")
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A process that has not started, with its output piped.
    pub fn command(&self, command: &str, content: &str) -> Command {
        let words = shlex::split(&dates(command)).expect("quotes are closed").into_iter();
        let words = words.map(|word| if word == "{}" { self.input(content) } else { word });
        let mut process = Command::new(env!("CARGO_BIN_EXE_zstore"));
        process.args(words).current_dir(&self.folder).env_remove("ZSTORE_DIR");
        for (name, value) in &self.variables {
            match value {
                Some(value) => process.env(name, value),
                None => process.env_remove(name),
            };
        }
        process.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        process
    }

    fn input(&self, content: &str) -> String {
        let name = format!("in{}.csv", self.files.fetch_add(1, Ordering::Relaxed));
        self.file(&name, lines(content));
        name
    }

    pub fn attempt(&self, command: &str, content: &str) -> Output {
        self.command(command, content).output().unwrap()
    }

    /// The output of a command that succeeds and has nothing to say on standard error.
    #[track_caller]
    pub fn run_with(&self, command: &str, content: &str) -> String {
        let Output { status, stdout, stderr } = self.attempt(command, content);
        let stderr = String::from_utf8_lossy(&stderr);
        assert_eq!((status.code(), &*stderr), (Some(0), ""), "zstore {command}");
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    pub fn run(&self, command: &str) -> String {
        self.run_with(command, "")
    }

    /// The JSON summary of a write.
    #[track_caller]
    pub fn write(&self, command: &str, content: &str) -> Value {
        serde_json::from_str(&self.run_with(&format!("--json {command}"), content)).unwrap()
    }

    /// Asserts that a command succeeds with one warning, which says each of `mentions`.
    #[track_caller]
    pub fn warns(&self, command: &str, content: &str, mentions: &[&str]) {
        let Output { status, stderr, .. } = self.attempt(command, content);
        let stderr = String::from_utf8_lossy(&stderr);
        assert!(status.success() && stderr.lines().count() == 1, "zstore {command}\n{stderr}");
        for mention in mentions {
            assert!(stderr.contains(mention), "zstore {command}: no {mention} in\n{stderr}");
        }
    }

    /// Asserts the whole output.
    #[track_caller]
    pub fn prints(&self, command: &str, expected: &str) {
        assert_eq!(self.run(command), lines(expected), "zstore {command}");
    }

    /// Asserts the rows after the header.
    #[track_caller]
    pub fn shows(&self, command: &str, expected: &str) {
        let output = self.run(command);
        assert_eq!(output.split_once('\n').unwrap().1, lines(expected), "zstore {command}");
    }

    /// Asserts that a command exits with `code`, says each of `mentions`, and commits nothing.
    #[track_caller]
    pub fn fails(&self, code: i32, command: &str, content: &str, mentions: &[&str]) {
        // Where there is no store, this prints nothing.
        let log = || String::from_utf8(self.attempt("log --json", "").stdout).unwrap();
        let before = log();
        let Output { status, stdout, stderr } = self.attempt(command, content);
        let stderr = String::from_utf8_lossy(&stderr);
        assert_eq!(status.code(), Some(code), "zstore {command}\n{stderr}");
        assert_eq!(String::from_utf8_lossy(&stdout), "", "zstore {command}");
        for mention in mentions {
            assert!(
                stderr.contains(&dates(mention)),
                "zstore {command}: no {mention} in\n{stderr}"
            );
        }
        assert_eq!(log(), before, "zstore {command}");
    }
}

/// The literal of a table `id,v` in which each of `keys` holds `value`.
pub fn rows(keys: impl IntoIterator<Item = u32>, value: &str) -> String {
    keys.into_iter().fold("id,v".into(), |rows, key| rows + &format!("|{key},{value}"))
}
