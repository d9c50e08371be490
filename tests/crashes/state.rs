//! What a disk's store and backup answer, and what their folders hold.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use zstore::{ErrorKind, PartitionSpec, Result, Scan, Store, TableKind, View};
use zstore_storage::fs::{FileSystem, MemoryDisk};

use crate::process::{COPY, STORE, options};
use crate::{Checked, ensure};
use zstore_testkit::history::answers::Record;
use zstore_testkit::history::columns::SURROGATE;

/// The one table that is given an inbox.
pub const TABLE: &str = "t";

pub type TableRows = BTreeMap<String, Vec<Record>>;

/// Those of a store with no commit are those of no store.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    /// The [`sample`] of the retained commits.
    pub commits: BTreeMap<u64, TableRows>,
    pub stages: BTreeMap<String, TableRows>,
    pub inbox: Vec<Record>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub store: Answers,
    pub copy: Answers,
}

/// The oldest commit and the two newest.
pub fn sample(retained: RangeInclusive<u64>) -> impl Iterator<Item = u64> {
    let (oldest, newest) = (*retained.start(), *retained.end());
    retained.filter(move |&commit| commit == oldest || commit + 2 > newest)
}

impl State {
    /// Looking changes nothing: it is done on a fork.
    pub fn of(disk: &MemoryDisk) -> Result<Self> {
        let disk = &disk.fork();
        Ok(Self { store: Answers::of(disk, STORE)?, copy: Answers::of(disk, COPY)? })
    }
}

impl Answers {
    fn of(disk: &MemoryDisk, root: &str) -> Result<Self> {
        let mut answers = Self::default();
        let Some(store) = open(disk, root)? else { return Ok(answers) };
        let newest = store.view()?;
        let oldest = store.log()?.last().transpose()?.map_or(1, |commit| commit.number);
        for commit in sample(oldest..=newest.commit()) {
            answers.commits.insert(commit, rows(&store.view_at(commit)?)?);
        }
        for stage in store.stages()? {
            answers.stages.insert(stage.name.clone(), rows(&store.view_stage(&stage.name)?)?);
        }
        if disk.list(&Path::new(root).join("inbox")).is_ok() {
            answers.inbox = records(store.inbox(TABLE)?.pending()?)?;
        }
        Ok(answers)
    }

    pub fn newest(&self) -> u64 {
        self.commits.keys().next_back().copied().unwrap_or(0)
    }

    /// Whether each commit that both have read the same.
    pub fn has_the_past_of(&self, other: &Self) -> bool {
        let agrees = |(commit, rows)| other.commits.get(commit).is_none_or(|other| other == rows);
        self.commits.iter().all(agrees)
    }
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sizes = |rows: &TableRows| Vec::from_iter(rows.values().map(Vec::len));
        for (name, Answers { commits, stages, inbox }) in
            [("store", &self.store), ("; copy", &self.copy)]
        {
            let commits = Vec::from_iter(commits.iter().map(|(at, rows)| (at, sizes(rows))));
            let stages = Vec::from_iter(stages.iter().map(|(name, rows)| (name, sizes(rows))));
            write!(
                f,
                "{name}: rows of commits {commits:?}, stages {stages:?}, inbox {}",
                inbox.len()
            )?;
        }
        Ok(())
    }
}

/// `None` if there is no store, or only an unfinished backup.
pub fn open(disk: &MemoryDisk, root: &str) -> Result<Option<Store>> {
    match options(disk).open(root) {
        Err(error) if error.kind() == ErrorKind::Refused => Ok(None),
        outcome => outcome.map(Some),
    }
}

pub fn rows(view: &View) -> Result<TableRows> {
    let read = |table: String| {
        let scan = match view.kind(&table)? {
            TableKind::History => view.history(&table)?.versions(),
            _ => view.partitioned(&table)?.scan(PartitionSpec::new()),
        };
        Ok((table, records(scan)?))
    };
    view.tables().into_iter().map(read).collect()
}

/// Without surrogate numbers, which the model does not foretell.
fn records(scan: Scan) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for batch in scan.batches()? {
        records.extend(Record::all_in(&batch?));
    }
    for record in &mut records {
        record.0.remove(SURROGATE);
    }
    Ok(records)
}

pub fn verify(disk: &MemoryDisk) -> Checked {
    let disk = &disk.fork();
    for store in [open(disk, STORE)?, open(disk, COPY)?].into_iter().flatten() {
        let damage = store.verify()?;
        ensure(damage.is_empty(), || format!("verify finds: {}", damage[0]))?;
    }
    Ok(())
}

/// Every file below a folder.
pub fn files(disk: &MemoryDisk, folder: &Path) -> Vec<PathBuf> {
    let Ok(names) = disk.list(folder) else { return vec![folder.to_owned()] };
    names.iter().flat_map(|name| files(disk, &folder.join(name))).collect()
}

pub fn holds(disk: &MemoryDisk, root: &str, text: &str) -> bool {
    let has = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(text);
    files(disk, Path::new(root)).iter().any(|path| disk.read(path).is_ok_and(has))
}

/// Once the stages are discarded, a vacuum must leave only what the newest commit needs.
pub fn check_no_litter(disk: &MemoryDisk, root: &str) -> Checked {
    let Some(store) = open(disk, root)? else { return Ok(()) };
    store.stages()?.iter().try_for_each(|stage| store.discard_stage(&stage.name))?;
    store.vacuum(Default::default())?;
    let view = store.view()?;
    let mut needed = 0;
    for table in view.tables() {
        needed += view.describe(&table)?.segments as usize;
    }
    let newest = format!("log/{:020}", view.commit());
    let mut left = files(disk, Path::new(root));
    left.retain(|path| {
        let name = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
        !["STORE", "HEAD", "BACKUPS", "locks/", "inbox/", &newest]
            .iter()
            .any(|own| name.starts_with(own))
    });
    let are_segments = left.iter().all(|path| path.extension().is_some_and(|end| end == "segment"));
    ensure(are_segments && left.len() == needed, || {
        format!("vacuum leaves {left:?}, where {needed} segments are needed")
    })
}
