//! A writing process, and what befalls it in one step.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use proptest::sample::select;
use zstore::{Result, Store, View};
use zstore_storage::fs::{Fault, MemoryDisk, Operation};

use super::chance::Chance;
use crate::failures::faults;
use crate::process::{STORE, options};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Fault(Fault),
    /// The readers live on.
    Kill,
    PowerLoss,
}

#[derive(Debug, Default)]
pub struct Plan {
    mishap: Option<Mishap>,
    /// How many operations pass first. Most only read, so they are often left uncounted.
    passing: u64,
    counts_reads: bool,
    /// Before this change to the disk, another process opens a view.
    reader_at: Option<u64>,
}

impl Plan {
    pub fn draw(chance: &mut Chance) -> Self {
        let faults = [Fault::Fail, Fault::Fail, Fault::NoSpace, Fault::Short, Fault::LostReply];
        let ends = [Mishap::Kill, Mishap::Kill, Mishap::PowerLoss, Mishap::PowerLoss];
        let mishap = chance.draw(select([&faults.map(Mishap::Fault)[..], &ends].concat()));
        let counts_reads = chance.one_in(4);
        let range = if counts_reads { 60 } else { chance.draw(select(vec![12, 12, 40u64])) };
        Self {
            mishap: (!chance.one_in(3)).then_some(mishap),
            passing: chance.draw(0..range),
            counts_reads,
            reader_at: chance.one_in(8).then(|| chance.draw(0..16u64)),
        }
    }
}

/// What has happened in a step.
#[derive(Default)]
pub struct Course {
    plan: Plan,
    counted: u64,
    changes: u64,
    pub struck: Option<Mishap>,
    /// The disk at the moment when power is lost.
    pub frozen: Option<MemoryDisk>,
    pub reader: Option<View>,
    operations: DefaultHasher,
}

impl Course {
    /// A hash of the operations that reached the disk.
    pub fn operations(&self) -> u64 {
        self.operations.finish()
    }

    fn meet(&mut self, operation: &Operation, disk: &MemoryDisk) -> Option<Fault> {
        (operation.name, operation.path).hash(&mut self.operations);
        if operation.is_change() && self.plan.reader_at == Some(self.changes) {
            self.reader = Some(options(disk).open(STORE).unwrap().view().unwrap());
        }
        self.changes += u64::from(operation.is_change());
        let mishap = self.plan.mishap?;
        let is_counted = self.plan.counts_reads || operation.is_change();
        self.counted += u64::from(is_counted);
        let is_first = self.struck.is_none();
        if is_first && (!is_counted || self.counted <= self.plan.passing) {
            return None;
        }
        let fault = match mishap {
            // A disk stays full.
            Mishap::Fault(fault) if !is_first && fault != Fault::NoSpace => None,
            Mishap::Fault(fault) => faults(operation).find(|&possible| possible == fault),
            Mishap::Kill | Mishap::PowerLoss => Some(Fault::Fail),
        }?;
        if is_first && mishap == Mishap::PowerLoss {
            self.frozen = Some(disk.fork());
        }
        self.struck = Some(mishap);
        Some(fault)
    }
}

/// It keeps the store open from step to step, with its caches.
pub struct Writer {
    store: Store,
    course: Arc<Mutex<Course>>,
}

impl Writer {
    pub fn start(disk: &MemoryDisk, memory_bytes: usize) -> Self {
        let course = Arc::<Mutex<Course>>::default();
        let process = disk.process({
            let (disk, course) = (disk.clone(), course.clone());
            move |operation| course.lock().unwrap().meet(&operation, &disk)
        });
        let store = options(&process).memory(memory_bytes).open_or_create(STORE).unwrap();
        Self { store, course }
    }

    pub fn run(&self, plan: Plan, work: impl FnOnce(&Store) -> Result<()>) -> (Result<()>, Course) {
        *self.course.lock().unwrap() = Course { plan, ..Course::default() };
        let result = work(&self.store);
        (result, std::mem::take(&mut self.course.lock().unwrap()))
    }
}
