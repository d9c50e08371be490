//! Ctrl-C.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;
use std::{fs, thread};

use zstore::Store;

use super::system::{listing, noisy_rows};
use crate::harness::{Scratch, lines, rows};

const SIGINT: i32 = 2;
const SIGTERM: i32 = 15;

/// Sends a signal once `is_due`, unless the process ends first.
fn signal_when(mut process: Child, signal: i32, is_due: impl Fn(u32) -> bool) -> Output {
    while process.try_wait().unwrap().is_none() {
        if is_due(process.id()) {
            let kill = format!("kill -{signal} {}", process.id());
            Command::new("sh").args(["-c", &kill]).status().unwrap();
            break;
        }
        thread::sleep(Duration::from_millis(1));
    }
    // Waiting would close it, which ends a read of it too.
    let _input = process.stdin.take();
    process.wait_with_output().unwrap()
}

/// Interrupts a command as soon as it has made something whose name has `mark` in it.
#[track_caller]
fn assert_leaves_nothing(z: &Scratch, signal: i32, command: &str, mark: &str) {
    let before = listing(&z.path(""));
    let is_new = |path: &Path| !before.contains_key(path) && path.to_str().unwrap().contains(mark);
    let mut process = z.command(&format!("{command} --memory 16MB --threads 1"), "");
    let process = process.env("TMPDIR", z.path("tmp")).spawn().unwrap();
    let output = signal_when(process, signal, |_| listing(&z.path("")).keys().any(|p| is_new(p)));
    assert_eq!(output.status.signal(), Some(signal), "{command}: {output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "error: cancelled\n", "{command}");
    assert_eq!(listing(&z.path("")), before, "{command}");
}

#[test]
fn an_interrupted_command_removes_what_it_began() {
    let z = Scratch::new();
    fs::create_dir(z.path("tmp")).unwrap();
    z.file("first.csv", lines(&noisy_rows(100_000, 0)));
    z.file("second.csv", lines(&noisy_rows(100_000, 1)));
    z.file("out.csv", "an earlier output");
    assert_leaves_nothing(&z, SIGINT, "load t first.csv --key id --date D1 --dry-run", "STORE");
    z.run("load t first.csv --key id --date D1 --memory 16MB");
    z.write("overwrite p {}", &rows(0..1, "a"));

    assert_leaves_nothing(&z, SIGINT, "load t second.csv --date D2", ".segment");
    assert_leaves_nothing(&z, SIGTERM, "append p second.csv --stage s", ".segment");
    assert_leaves_nothing(&z, SIGINT, "query t --output out.csv", ".zstore-");
    assert_leaves_nothing(&z, SIGINT, "export t lake", ".zstore-");
}

/// Until then a signal ends any process, which would show nothing.
fn catches_interrupts(process: u32) -> bool {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    u64::from_str_radix(caught.trim(), 16).unwrap() & 1 << (SIGINT - 1) != 0
}

#[test]
fn an_interrupt_ends_a_wait_for_a_lock_or_for_input() {
    let z = Scratch::with_two_days();
    let mut holder = Store::open(z.store()).unwrap().begin();
    holder.compact("t").unwrap();
    let before = listing(&z.store());
    for command in ["unload t --date D2 --wait 1h", "load t - --date D3"] {
        let process = z.command(command, "").stdin(Stdio::piped()).spawn().unwrap();
        let output = signal_when(process, SIGINT, catches_interrupts);
        assert_eq!(output.status.signal(), Some(SIGINT), "{command}: {output:?}");
    }
    assert_eq!(listing(&z.store()), before);
}
