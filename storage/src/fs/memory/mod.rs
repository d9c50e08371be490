//! An in-memory disk that can fail or lose power at any operation.

mod calls;
mod fault;
mod file;
mod tree;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use fault::{Fault, Operation, Site};
use tree::{Fate, Tree};

type Script = dyn Fn(Operation) -> Option<Fault> + Send + Sync;

/// One process's access to a simulated disk, clock and source of chance.
///
/// Runs replay exactly: the clock moves only when told, and a lock that is held is never waited for.
#[derive(Clone, Default)]
pub struct MemoryDisk {
    machine: Arc<Mutex<Machine>>,
    script: Option<Arc<Script>>,
    operations: Arc<AtomicU64>,
}

#[derive(Default)]
struct Machine {
    tree: Tree,
    now_micros: i64,
    draws: u64,
    contended: BTreeSet<Site>,
}

impl MemoryDisk {
    /// Another process on the same disk. `script` runs before each of its operations, and may
    /// itself use the disk through other processes, to place them at that point of a race.
    pub fn process(
        &self,
        script: impl Fn(Operation) -> Option<Fault> + Send + Sync + 'static,
    ) -> Self {
        let machine = self.machine.clone();
        Self { machine, script: Some(Arc::new(script)), operations: Arc::default() }
    }

    /// A process whose operation `number` fails.
    pub fn failing_at(&self, number: u64) -> Self {
        self.process(move |operation| (operation.number == number).then_some(Fault::Fail))
    }

    /// A process that is as good as killed: every operation from `number` on fails.
    pub fn killed_at(&self, number: u64) -> Self {
        self.process(move |operation| (operation.number >= number).then_some(Fault::Fail))
    }

    /// How many operations this process has attempted.
    pub fn operations(&self) -> u64 {
        self.operations.load(Ordering::Relaxed)
    }

    /// A separate disk that holds what killing every process would leave of this one: the same
    /// files, with the same changes still unsynced, and no locks.
    pub fn fork(&self) -> Self {
        let machine = &*self.machine();
        let Machine { now_micros, draws, .. } = *machine;
        let mut copy =
            Machine { tree: machine.tree.clone(), now_micros, draws, ..Default::default() };
        copy.tree.release_locks();
        Self { machine: Arc::new(Mutex::new(copy)), ..Self::default() }
    }

    /// A separate disk that holds what a power loss might leave of this one. Of the changes that
    /// are not synced, seed 0 keeps none, seed 1 keeps all, and any other keeps, loses or tears each.
    pub fn after_power_loss(&self, seed: u64) -> Self {
        self.after(|change| match seed {
            0 => Fate::Lost,
            1 => Fate::Kept,
            _ => {
                let draw = scramble(scramble(seed) ^ change as u64);
                [Fate::Lost, Fate::Kept, Fate::Torn(scramble(draw))][(draw % 3) as usize]
            }
        })
    }

    /// What power losses might leave: the disks of seeds 0 and 1, and for each unsynced change, one
    /// that keeps only it, one that loses only it and one that tears only it. So of any two
    /// changes, each is seen without the other.
    pub fn after_power_losses(&self) -> Vec<Self> {
        let disk = self.fork();
        let changes = disk.machine().tree.unsynced_changes();
        let mut disks = vec![disk.after_power_loss(0), disk.after_power_loss(1)];
        for chosen in 0..changes {
            let torn = Fate::Torn(scramble(chosen as u64 + 1));
            for (own, others) in
                [(Fate::Kept, Fate::Lost), (Fate::Lost, Fate::Kept), (torn, Fate::Kept)]
            {
                disks.push(disk.after(|change| if change == chosen { own } else { others }));
            }
        }
        disks
    }

    /// A hash of every name and every file's contents, but for those in folders named `ignored`.
    pub fn fingerprint(&self, ignored: &str) -> u64 {
        self.fork().machine().tree.hash(0, ignored)
    }

    /// The locks that have been in another's way, and the calls that met them.
    pub fn contended(&self) -> BTreeSet<Site> {
        self.machine().contended.clone()
    }

    /// Sets the clock, forward or back.
    pub fn set_clock(&self, micros: i64) {
        self.machine().now_micros = micros;
    }

    fn after(&self, fate: impl Fn(usize) -> Fate) -> Self {
        let disk = self.fork();
        disk.machine().tree.lose_power(fate);
        disk
    }

    fn machine(&self) -> MutexGuard<'_, Machine> {
        self.machine.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for MemoryDisk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryDisk").finish_non_exhaustive()
    }
}

/// The SplitMix64 finaliser: every input bit affects every output bit, and no two inputs collide.
fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
