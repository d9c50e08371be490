//! A disk that fills up at each point of a write.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::system::{assert_exits, attempt_after, listing, noisy_rows};
use crate::harness::{IO_FAILURE, Scratch, rows};

const PAGE_BYTES: u64 = 4096;

/// A small tmpfs, which only its owning process has mounted, so it cannot outlive the test.
struct SmallDisk {
    owner: Child,
    path: PathBuf,
}

impl SmallDisk {
    /// `None` where the system allows no private mounts.
    fn mount(folder: &Path) -> Option<Self> {
        let script = "mount -t tmpfs -o size=4m tmpfs \"$0\" && echo mounted && exec cat";
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(folder);
        let owner = unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let path = format!("/proc/{}/root{}", owner.id(), folder.display()).into();
        let mut disk = Self { owner, path };
        BufReader::new(disk.owner.stdout.take()?).lines().next().map(|_| disk)
    }

    fn leave_free(&self, pages: u64) {
        let mut ballast = File::create(self.path.join("ballast")).unwrap();
        while ballast.write_all(&[0; 16 * PAGE_BYTES as usize]).is_ok() {}
        let length = ballast.metadata().unwrap().len();
        ballast.set_len(length.saturating_sub(pages * PAGE_BYTES)).unwrap();
    }

    fn free(&self) {
        fs::remove_file(self.path.join("ballast")).unwrap();
    }
}

impl Drop for SmallDisk {
    /// Waiting closes the owner's input, which ends it.
    fn drop(&mut self) {
        _ = self.owner.wait();
    }
}

#[test]
fn a_write_that_runs_out_of_space_changes_nothing_and_works_later() {
    let z = Scratch::new();
    fs::create_dir(z.path("disk")).unwrap();
    let Some(disk) = SmallDisk::mount(&z.path("disk")) else {
        // Straight to the stream, which the test runner does not capture.
        return writeln!(std::io::stderr(), "left out: a full disk needs `unshare --mount`")
            .unwrap();
    };
    std::os::unix::fs::symlink(&disk.path, z.path("small")).unwrap();
    let on_disk = |command: &str| format!("{command} --store small/store");
    let run = |command| z.run(&on_disk(command));
    z.write(&on_disk("load t {} --key id --date D1"), &noisy_rows(500, 0));

    let mut failures = 0;
    for (command, read) in [
        ("load t {} --date D2", "query t"),
        ("load t {} --date D3 --stage s", "stage list"),
        ("stage publish s", "log"),
        ("inbox put t --date D4 id=1 v=first", "inbox show t"),
        ("inbox put t --date D4 id=2 v=second", "inbox show t"),
        ("inbox apply t", "query t"),
        ("inbox put t --date D5 id=3 v=third", "inbox show t"),
        ("alter t --type id:decimal(20,0)", "log"),
        ("erase t 7 --yes", "query t"),
        ("vacuum --keep 0s", "log"),
    ] {
        let (table, before, content) = (run("query t"), run(read), noisy_rows(500, failures + 1));
        // Each page at first, and then in longer steps.
        for pages in (0..).scan(0, |next, _| Some(std::mem::replace(next, *next * 3 / 2 + 1))) {
            disk.leave_free(pages);
            let output = z.attempt(&on_disk(command), &content);
            if output.status.success() {
                disk.free();
                assert_ne!(run(read), before, "{command}");
                break;
            }
            failures += 1;
            assert_exits(&output, IO_FAILURE, "No space left on device", command);
            assert_eq!(run("query t"), table, "{command} with {pages} pages");
            disk.free();
            // Vacuum may have raised the floor before it failed.
            assert!(
                run(read) == before || command.starts_with("vacuum"),
                "{command}, {pages} pages"
            );
        }
        assert_eq!(run("verify"), "no damage found\n", "{command}");
    }
    z.shows(&on_disk("inbox show t"), "D5,put,3,third");
    z.shows(&on_disk("query t --current --where 'id IN (1, 2, 7)' --columns v"), "first|second");
    assert!(failures >= 10, "{failures}");
    println!("{failures} writes ran out of space");
}

#[test]
fn a_file_that_cannot_grow_leaves_nothing_half_written() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &noisy_rows(2000, 0));
    z.write("overwrite p {}", &rows(0..1, "a"));
    z.run("query t --limit 1 --output out.csv");
    z.run("export t lake --limit 1");
    let before = listing(&z.path(""));
    for command in [
        "load t in0.csv --date 2024-04-30",
        "overwrite p in0.csv",
        "query t --output out.csv",
        "query t --output out.parquet",
        "query t --output out.xlsx",
        "export t lake",
    ] {
        let output = attempt_after(&z, "trap '' XFSZ; ulimit -f 8", command, "");
        assert_exits(&output, IO_FAILURE, "File too large", command);
        assert_eq!(listing(&z.path("")), before, "{command}");
    }
}

#[test]
fn a_write_whose_summary_cannot_be_printed_has_not_failed() {
    let z = Scratch::new();
    let mut append = z.command("append p {}", "v|1");
    let output = append.stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_exits(&output, 0, "(commit 1)", "append");
    z.shows("query p", "1");
}
