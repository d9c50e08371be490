//! A store whose files are changed in any way gives answers or errors: never a panic, a hang or a
//! huge allocation. That covers records, checkpoints, stages, `STORE`, `HEAD` and `BACKUPS`, what
//! tables keep in them, and what the rows of their segments mean.
//!
//! Under `cfg(fuzzing)` the checksums of the log and of pages always match, so a wrong answer is no
//! finding here. An input is a question and a list of changes, since the names of files differ
//! from run to run.

#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;
use zstore_testkit::specimen;

/// A file, a place in it, and what happens there.
const CHANGE_BYTES: usize = 5;
/// More would nearly always be stopped by the first check of a file.
const MAX_CHANGES: usize = 4;

struct Specimen {
    folder: PathBuf,
    files: Vec<(PathBuf, Vec<u8>)>,
}

static SPECIMEN: LazyLock<Specimen> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap().keep();
    specimen::create(&folder).unwrap();
    let mut files = specimen::files(&folder);
    files.retain(|(_, bytes)| !bytes.is_empty());
    files.sort_by_key(|(path, bytes)| (path.parent().map(PathBuf::from), bytes.len()));
    Specimen { folder, files }
});

fuzz_target!(|input: &[u8]| {
    let Some((&question, input)) = input.split_first() else { return };
    let Specimen { folder, files } = &*SPECIMEN;
    let mut changed = files.clone();
    for change in input.as_chunks::<CHANGE_BYTES>().0.iter().take(MAX_CHANGES) {
        apply(change, &mut changed);
    }
    changed.retain(|file| !files.contains(file));
    changed.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());

    if let Ok(store) = specimen::open(folder) {
        match specimen::QUESTIONS.get(usize::from(question % 24)) {
            Some(question) => drop(question(&store)),
            None if question % 2 == 0 => drop(store.verify()),
            None => drop(store.vacuum_dry_run(Duration::ZERO)),
        }
    }

    let touched = files.iter().filter(|file| changed.iter().any(|(path, _)| *path == file.0));
    touched.for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
});

/// Lengths stay as they are, since the first checks of a file refuse any other.
fn apply(&[file, low, high, action, value]: &[u8; CHANGE_BYTES], files: &mut [(PathBuf, Vec<u8>)]) {
    let bytes = &mut files[usize::from(file) % files.len()].1;
    let at = usize::from(u16::from_le_bytes([low, high])) % bytes.len();
    let rest = &mut bytes[at..];
    let span = rest.len().min(usize::from(action / 4) + 1);
    match action % 4 {
        0 => rest[0] = value,
        1 => rest[0] = rest[0].wrapping_add(value % 8).wrapping_sub(4),
        2 => rest[..span.min(span % 9 + 1)].fill(value),
        // Moves a field's end, so that the field before it can grow.
        _ => {
            rest[..span].rotate_right(1);
            rest[0] = value;
        }
    }
}
