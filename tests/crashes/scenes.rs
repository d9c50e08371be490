//! Each kind of write, and the disk that it starts from.

use zstore_storage::fs::MemoryDisk;

use crate::Checked;
use crate::process::{COPY, Process, STORE, Work, disk_after, record};
use crate::state::State;
use crate::works::*;

#[derive(Clone, Copy)]
pub struct Scene {
    name: &'static str,
    before: &'static [Work],
    /// A write that comes next, and is killed at its last sync of a path with this end.
    killed: Option<(Work, &'static str)>,
    pub work: Work,
    /// What another process does before the work takes effect.
    meanwhile: Option<Work>,
    /// What is done after a crash. Each list starts from the disk that the crash left.
    pub recoveries: &'static [&'static [Work]],
    /// Where no file holds the erased key once the work has returned.
    pub erases_in: Option<&'static str>,
    /// It takes effect in steps, and the remedy for any failure is to run it again.
    pub is_repeatable: bool,
}

/// What a scene may leave.
pub struct Start {
    pub disk: MemoryDisk,
    /// What the work sees, and what it makes of that.
    pub old: State,
    pub new: State,
    /// After a crash during the work, and after one that follows it.
    pub during: Vec<State>,
    pub after: Vec<State>,
}

const fn scene(name: &'static str, before: &'static [Work], work: Work) -> Scene {
    let recoveries: &[&[Work]] = &[&[NEXT_LOAD, VACUUM]];
    Scene {
        name,
        before,
        killed: None,
        work,
        meanwhile: None,
        recoveries,
        erases_in: None,
        is_repeatable: false,
    }
}

const fn vacuum(name: &'static str, before: &'static [Work]) -> Scene {
    Scene { is_repeatable: true, ..scene(name, before, VACUUM) }
}

const fn erase(name: &'static str, before: &'static [Work]) -> Scene {
    Scene { is_repeatable: true, erases_in: Some(STORE), ..scene(name, before, ERASE) }
}

/// A later repeat must still know the copy, when vacuum has forgotten its commit.
const fn backup(name: &'static str, before: &'static [Work]) -> Scene {
    let recoveries: &[&[Work]] = &[&[NEXT_LOAD, LAST_LOAD, VACUUM, BACKUP], &[NEXT_IN_COPY]];
    Scene { is_repeatable: true, recoveries, ..scene(name, before, BACKUP) }
}

const fn in_copy(name: &'static str, before: &'static [Work]) -> Scene {
    Scene { recoveries: &[&[NEXT_IN_COPY]], ..scene(name, before, LOAD_IN_COPY) }
}

const fn inbox(name: &'static str, before: &'static [Work], work: Work) -> Scene {
    Scene { recoveries: &[&[APPLY]], ..scene(name, before, work) }
}

const ONE: &[Work] = &[FIRST_LOAD];
const TWO: &[Work] = &[FIRST_LOAD, LOAD];
const STAGED: &[Work] = &[FIRST_LOAD, STAGE_LOAD];
const BACKED_UP: &[Work] = &[FIRST_LOAD, BACKUP];
const WAITING: &[Work] = &[FIRST_LOAD, PUT, PUT_SECRET];

pub const WRITES: &[Scene] = &[
    scene("first load", &[], FIRST_LOAD),
    scene("load", ONE, LOAD),
    scene("late load", TWO, LATE_LOAD),
    scene("snapshot that spills", ONE, LARGE_SNAPSHOT),
    scene("two tables", ONE, TWO_TABLES),
    scene("scoped snapshot and partial fact", ONE, PARTS),
    scene("messages with a truncate", &[FIRST_LOAD, FIRST_MESSAGES], MESSAGES),
    scene("puts in a transaction", ONE, PUTS),
    scene("reshard", ONE, RESHARD),
    scene("load in two steps", &[FIRST_LOAD, RESHARD], SPLIT_LOAD),
    scene("first append in two steps", &[], SPLIT_APPEND),
    scene("unload", TWO, UNLOAD),
    scene("sync", &[FIRST_LOAD, FIRST_SYNC], SYNC),
    scene("expire", TWO, EXPIRE),
    scene("import", ONE, IMPORT),
    scene("overwrite", &[FIRST_READINGS], OVERWRITE),
    scene("fill", &[FIRST_READINGS], FILL),
    scene("append over a filled row", &[FIRST_READINGS, FILL], APPEND),
    scene("alter", ONE, CHANGE_TYPE),
    scene("load that widens", &[INFERRED_LOAD], WIDENING_LOAD),
    scene("drop", ONE, DROP),
    scene("stage", STAGED, STAGE_MORE),
    scene("publish", STAGED, PUBLISH),
    scene("discard", STAGED, DISCARD),
    scene("restore", TWO, RESTORE),
    scene("compact", TWO, COMPACT),
    scene("checkpoint", &[FIRST_LOAD, UP_TO_COMMIT_63], LOAD),
    vacuum("vacuum", &[FIRST_LOAD, LOAD, VACUUM, COMPACT]),
    erase("erase", STAGED),
    Scene { work: ERASE_KEYS, ..erase("erase many keys", TWO) },
    Scene {
        work: ERASE_ROWS,
        recoveries: &[&[COMPACT_LANDING, VACUUM]],
        ..erase("erase rows", &[LAND])
    },
    scene("rename", TWO, RENAME),
    backup("first backup", STAGED),
    Scene { erases_in: Some(COPY), ..backup("repeat", &[FIRST_LOAD, BACKUP, ERASE, VACUUM]) },
    in_copy("first write to a backup", BACKED_UP),
];

pub const INBOX: &[Scene] = &[
    inbox("first put", ONE, PUT),
    inbox("put", &[FIRST_LOAD, PUT], PUT_SECRET),
    inbox("apply", WAITING, APPLY),
    inbox("discard an inbox", WAITING, DISCARD_INBOX),
    Scene { recoveries: &[&[APPLY]], ..erase("erase from an inbox", WAITING) },
    backup("backup of an inbox", WAITING),
    backup("repeat after an apply", &[FIRST_LOAD, PUT, BACKUP, APPLY]),
    Scene {
        erases_in: Some(COPY),
        ..backup("repeat after an erase from an inbox", &[FIRST_LOAD, PUT_SECRET, BACKUP, ERASE])
    },
];

/// Writes that build on what a killed process had not synced.
pub const AFTER_KILLS: &[Scene] = &[
    scene("load after a load", ONE, LATE_LOAD).killing(LOAD, "log"),
    scene("retried load", ONE, LOAD).killing(LOAD, "log"),
    scene("stage after a load", ONE, STAGE_MORE).killing(LOAD, "log"),
    scene("retried stage", ONE, STAGE_LOAD).killing(STAGE_LOAD, "store"),
    scene("publish after a stage", STAGED, PUBLISH).killing(STAGE_MORE, "store"),
    scene("retried publish", STAGED, PUBLISH).killing(PUBLISH, "log"),
    scene("publish after a publish", &[FIRST_LOAD, STAGE_LOAD, STAGE_APART], PUBLISH_APART)
        .killing(PUBLISH, "log"),
    vacuum("vacuum after a load", TWO).killing(COMPACT, "log"),
    vacuum("vacuum after a vacuum", TWO).killing(VACUUM, "store"),
    vacuum("vacuum after a discard", STAGED).killing(DISCARD, "store"),
    scene("vacuum after a publish", STAGED, VACUUM_KEEPING).killing(PUBLISH, "log"),
    scene("load after an erase", ONE, LOAD).killing(ERASE, "log"),
    scene("purge after a discard", &[FIRST_LOAD, STAGE_LOAD, ERASE_UNDER_A_READER], LOAD)
        .killing(DISCARD, "store"),
    erase("erase after a vacuum", &[FIRST_LOAD, LOAD, ERASE_OTHER, LATE_LOAD, COMPACT])
        .killing(VACUUM, "store"),
    erase("erase after a discard", STAGED).killing(DISCARD, "store"),
    backup("backup after a load", ONE).killing(LOAD, "log"),
    backup("repeat after a repeat", &[FIRST_LOAD, BACKUP, LOAD]).killing(BACKUP, "copy"),
    in_copy("write after a repeat", &[FIRST_LOAD, BACKUP, LOAD, LATE_LOAD])
        .killing(BACKUP, "copy/stages"),
    in_copy("write after a whole repeat", &[FIRST_LOAD, BACKUP, LOAD]).killing(BACKUP, "copy"),
    in_copy("write after a first write", BACKED_UP).killing(LOAD_IN_COPY, "copy"),
    Scene {
        meanwhile: Some(ADD_COLUMN),
        ..inbox("put after an alter", &[FIRST_LOAD, PUT, APPLY], PUT_WIDER)
    },
    Scene { recoveries: &[&[APPLY]], ..erase("erase after an apply", WAITING) }
        .killing(APPLY, "log"),
    inbox("apply after a put", &[FIRST_LOAD, PUT], APPLY).killing(PUT_SECRET, ".inbox"),
    inbox("put after a put", &[FIRST_LOAD, PUT], PUT).killing(PUT_SECRET, ".inbox"),
    inbox("put after a first put", ONE, PUT).killing(PUT_SECRET, "store"),
    inbox("put after an apply", WAITING, PUT).killing(APPLY, "/inbox"),
];

impl Scene {
    const fn killing(self, work: Work, path: &'static str) -> Self {
        Self { killed: Some((work, path)), ..self }
    }

    pub fn start(&self) -> Checked<Start> {
        let durable = disk_after(self.before)?;
        let mut disks = vec![durable.clone()];
        if let Some((work, end)) = self.killed {
            let mut points = record(&durable.fork(), work, None)?.into_iter();
            let point =
                points.rfind(|point| point.operation.is_sync() && point.path.ends_with(end));
            disks.insert(0, point.and_then(|point| point.disk).ok_or("there is no such sync")?);
        }
        let (mut during, mut after) = (Vec::new(), Vec::new());
        // The killed write may be lost, and then the work must stand without it or be lost too.
        for disk in &disks {
            let (old, disk) = (State::of(disk)?, disk.fork());
            during.push(old.clone());
            match Process::on(&disk).run(self.work) {
                Err(error) if after.is_empty() => return Err(error.into()),
                Err(_) => continue,
                Ok(()) => after.push(State::of(&disk)?),
            }
            if self.erases_in == Some(STORE) {
                // Erase takes the key out of the inbox first.
                let mut between = old;
                between.store.inbox.clone_from(&after[after.len() - 1].store.inbox);
                during.push(between);
            }
        }
        if let Some(work) = self.meanwhile {
            let disk = durable.fork();
            Process::on(&disk).run(work)?;
            during.push(State::of(&disk)?);
        }
        during.extend(after.iter().cloned());
        let (old, new) = (during[0].clone(), after[0].clone());
        crate::ensure(old != new || self.killed.is_some(), || "it changes nothing".into())?;
        Ok(Start { disk: disks.swap_remove(0), old, new, during, after })
    }
}

impl std::fmt::Display for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}
