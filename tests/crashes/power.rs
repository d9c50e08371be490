//! Power is lost, or the process is killed, at every operation of every write.

use std::collections::{BTreeSet, HashSet};

use zstore_storage::fs::{MemoryDisk, Site};

use crate::process::{fingerprint, record};
use crate::recovery::Recovery;
use crate::scenes::{AFTER_KILLS, INBOX, Scene, WRITES};
use crate::teeth::Proofs;
use crate::{Checked, check_each, on_one_thread};

struct Crash {
    place: String,
    disk: MemoryDisk,
    has_returned: bool,
}

/// The crashes of one run, latest first, and the lines that synced. Between two operations that
/// change the disk, every crash leaves the same.
fn crashes(
    scene: &Scene,
    start: &MemoryDisk,
    skipped: Option<Site>,
) -> Checked<(Vec<Crash>, Vec<Site>)> {
    let (end, mut crashes, mut syncs) = (start.fork(), Vec::new(), Vec::new());
    let mut crash = |place: String, disk: &MemoryDisk, has_returned| {
        let disks = disk.after_power_losses().into_iter().enumerate();
        crashes.extend(disks.map(|(loss, disk)| Crash {
            place: format!("{place}, loss {loss}"),
            disk,
            has_returned,
        }));
    };
    let points = record(&end, scene.work, skipped)?;
    crash("the end".into(), &end, true);
    for point in points.iter().rev() {
        point.disk.iter().for_each(|disk| crash(point.to_string(), disk, false));
        syncs.extend(point.operation.is_sync().then_some(point.operation.site));
    }
    Ok((crashes, syncs))
}

fn lose_power_throughout(scenes: &[Scene]) {
    on_one_thread(|| {
        check_each(scenes, |scene| {
            let mut recovery = Recovery::new(scene)?;
            recovery.second_crashes = Some(0);
            let (crashes, _) = crashes(scene, &recovery.start.disk, None)?;
            for Crash { place, disk, has_returned } in &crashes {
                let checked = recovery.check(disk, *has_returned);
                checked.map_err(|problem| format!("power is lost at {place}: {problem:#}"))?;
            }
            let (disks, again) = (recovery.disks(), recovery.second_crashes.unwrap_or(0));
            let crashes = crashes.len();
            println!(
                "{scene}: {crashes} power losses leave {disks} disks; {again} more in recovery"
            );
            Ok(())
        });
    });
}

#[test]
fn power_loss_leaves_the_old_state_or_the_new() {
    lose_power_throughout(WRITES);
}

#[test]
fn power_loss_neither_loses_nor_repeats_an_inbox_entry() {
    lose_power_throughout(INBOX);
}

#[test]
fn nothing_is_built_on_what_a_killed_process_had_not_synced() {
    lose_power_throughout(AFTER_KILLS);
}

#[test]
fn every_sync_is_needed() {
    let mut proofs = Proofs::default();
    on_one_thread(|| {
        check_each(&[AFTER_KILLS, WRITES, INBOX].concat(), |scene| {
            let mut recovery = Recovery::new(scene)?;
            let start = recovery.start.disk.clone();
            let (usual, mut syncs) = crashes(scene, &start, None)?;
            syncs.retain(|site| proofs.lacks(site));
            let key = |crash: &Crash| (fingerprint(&crash.disk), crash.has_returned);
            // The other tests check these.
            let usual: HashSet<_> = usual.iter().map(key).collect();
            for site in BTreeSet::from_iter(syncs) {
                let (crashes, _) = crashes(scene, &start, Some(site))?;
                let mut new = crashes.iter().filter(|crash| !usual.contains(&key(crash)));
                let outcome =
                    new.try_for_each(|crash| recovery.check(&crash.disk, crash.has_returned));
                proofs.add(site, scene, outcome);
            }
            Ok(())
        });
    });
    proofs.assert_all_are_needed();
}
