//! A program that uses the store and its backup.

use std::sync::{Arc, Mutex, OnceLock};

use zstore::{Result, Store, StoreOptions};
use zstore_storage::fs::{Fault, MemoryDisk, Operation, Site};

pub const STORE: &str = "/home/store";
pub const COPY: &str = "/backups/copy";

/// What a [`Work`] has left to do, such as to commit, or to read the view that it opened.
pub type Rest = Box<dyn FnOnce() -> Result<()> + Send>;
pub type Work = fn(&Process) -> Result<Rest>;

pub struct Process {
    pub disk: MemoryDisk,
    store: OnceLock<Store>,
}

impl Process {
    pub fn on(disk: &MemoryDisk) -> Self {
        Self { disk: disk.clone(), store: OnceLock::new() }
    }

    /// It stays open, with its caches, from its first use on.
    pub fn store(&self) -> Result<&Store> {
        if let Some(store) = self.store.get() {
            return Ok(store);
        }
        let store = options(&self.disk).open_or_create(STORE)?;
        Ok(self.store.get_or_init(|| store))
    }

    pub fn copy(&self) -> Result<Store> {
        options(&self.disk).open(COPY)
    }

    pub fn run(&self, work: Work) -> Result<()> {
        work(self)?()
    }
}

pub fn options(disk: &MemoryDisk) -> StoreOptions {
    Store::options().simulated(Arc::new(disk.clone()))
}

/// A disk on which `works` have run, and all that they wrote has been written back.
pub fn disk_after(works: &[Work]) -> Result<MemoryDisk> {
    let disk = MemoryDisk::default();
    let process = Process::on(&disk);
    works.iter().try_for_each(|&work| process.run(work))?;
    Ok(disk.after_power_loss(1))
}

/// Equal for disks that differ only in which lock files have been made.
pub fn fingerprint(disk: &MemoryDisk) -> u64 {
    disk.fingerprint("locks")
}

pub fn skip(operation: &Operation, site: Option<Site>) -> Option<Fault> {
    (Some(operation.site) == site).then_some(Fault::Skip)
}

/// The moment before an operation.
pub struct Point {
    pub operation: Operation<'static>,
    pub path: String,
    /// What killing the process here would leave, if the operation changes the disk.
    pub disk: Option<MemoryDisk>,
}

impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "operation {} ({} {})", self.operation.number, self.operation.name, self.path)
    }
}

/// Runs `work` without the syncs of the line `skipped`, and returns the points that it passed.
pub fn record(disk: &MemoryDisk, work: Work, skipped: Option<Site>) -> Result<Vec<Point>> {
    let points = Arc::new(Mutex::new(Vec::new()));
    let process = disk.process({
        let (disk, points) = (disk.clone(), points.clone());
        move |operation| {
            points.lock().unwrap().push(Point {
                operation: operation.without_path(),
                path: operation.path.display().to_string(),
                disk: operation.is_change().then(|| disk.fork()),
            });
            skip(&operation, skipped)
        }
    });
    Process::on(&process).run(work)?;
    Ok(std::mem::take(&mut points.lock().unwrap()))
}
