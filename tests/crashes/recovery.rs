//! What must hold of any disk that a crash or a failure leaves.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use zstore_storage::fs::MemoryDisk;

use crate::process::{COPY, Process, STORE, Work, fingerprint, record};
use crate::scenes::{Scene, Start};
use crate::state::{State, check_no_litter, holds, verify};
use crate::works::SECRET;
use crate::{Checked, ensure, is_thorough};

/// Checks the disks of one scene. Many crashes leave the same one, which is opened only once.
pub struct Recovery {
    scene: Scene,
    pub start: Start,
    states: HashMap<u64, State>,
    recovered: HashSet<u64>,
    /// Whether power is lost again during recovery, and how often it has been.
    pub second_crashes: Option<u64>,
}

impl Recovery {
    pub fn new(scene: &Scene) -> Checked<Self> {
        let (states, recovered) = Default::default();
        Ok(Self { scene: *scene, start: scene.start()?, states, recovered, second_crashes: None })
    }

    /// The distinct disks that have been checked.
    pub fn disks(&self) -> usize {
        self.recovered.len()
    }

    pub fn state(&mut self, disk: &MemoryDisk) -> Checked<State> {
        Ok(match self.states.entry(fingerprint(disk)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(State::of(disk)?).clone(),
        })
    }

    /// The state is the old or the new, and the new if the work `has_returned`.
    pub fn check_state(&mut self, disk: &MemoryDisk, has_returned: bool) -> Checked<State> {
        let found = self.state(disk)?;
        let Start { old, new, during, after, .. } = &self.start;
        ensure(if has_returned { after } else { during }.contains(&found), || {
            format!("found {found}\n old {old}\n new {new}")
        })?;
        let root = self.scene.erases_in.filter(|_| has_returned);
        ensure(!root.is_some_and(|root| holds(disk, root, SECRET)), || "the key is back".into())?;
        Ok(found)
    }

    /// Also, `verify` passes, the next writes work, and vacuum leaves no litter.
    pub fn check(&mut self, disk: &MemoryDisk, has_returned: bool) -> Checked {
        let found = self.check_state(disk, has_returned)?;
        if !self.recovered.insert(fingerprint(disk)) {
            return Ok(());
        }
        verify(disk)?;
        if self.scene.erases_in == Some(STORE)
            && found.store.newest() == self.start.new.store.newest()
        {
            let disk = disk.fork();
            Process::on(&disk).run(self.scene.recoveries[0][0])?;
            ensure(!holds(&disk.fork(), STORE, SECRET), || {
                "the next writer leaves the key".into()
            })?;
        }
        // The second list writes to the backup, if there is one yet.
        let has_copy = found.copy.newest() > 0;
        for works in self.scene.recoveries.iter().take(if has_copy { 2 } else { 1 }) {
            self.recover(&disk.fork(), works, found.clone())?;
        }
        Ok(())
    }

    fn recover(&mut self, disk: &MemoryDisk, works: &[Work], found: State) -> Checked {
        let mut before = found;
        // The fingerprint stands in for chance, so that each disk has its own second crash.
        let chance = fingerprint(disk) as usize;
        for (index, &work) in works.iter().enumerate() {
            let points =
                record(disk, work, None).map_err(|error| format!("next write: {error:#}"))?;
            let after = self.state(disk)?;
            let keeps_past = after.store.has_the_past_of(&before.store)
                && after.store.newest() >= before.store.newest()
                && after.store.stages.keys().eq(before.store.stages.keys());
            ensure(keeps_past, || format!("the next write turns {before}\n into {after}"))?;
            if self.second_crashes.is_some() && (is_thorough() || chance % works.len() == index) {
                let killed = Vec::from_iter(points.iter().filter_map(|point| point.disk.as_ref()));
                let crashed = match is_thorough() || killed.is_empty() {
                    true => killed.iter().flat_map(|disk| disk.after_power_losses()).collect(),
                    false => {
                        vec![killed[chance / 16 % killed.len()].after_power_loss(chance as u64)]
                    }
                };
                crashed.iter().try_for_each(|disk| self.check_again(disk, [&before, &after]))?;
            }
            before = after;
        }
        check_no_litter(disk, STORE)?;
        check_no_litter(disk, COPY)
    }

    fn check_again(&mut self, disk: &MemoryDisk, allowed: [&State; 2]) -> Checked {
        self.second_crashes = self.second_crashes.map(|count| count + 1);
        let is_known = self.states.contains_key(&fingerprint(disk));
        let found = self.state(disk).map_err(|error| format!("in a second crash: {error:#}"))?;
        ensure(allowed.contains(&&found), || format!("a second crash leaves {found}"))?;
        if is_known { Ok(()) } else { verify(disk) }
    }
}
