//! Making a new store from the last commit of a damaged log that can still be read.
//!
//! The damaged store is only read. The new one numbers its commits above all of the old one's, so
//! no stage, backup or note of a lost commit can be taken for one of its own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use zstore_storage::fs::FileSystem;
use zstore_storage::{Error, ErrorKind, Message, Reason, Result, damaged_file, message};

use crate::create::{Contents, create, inspect};
use crate::files::CheckSegment;
use crate::folder::{Folder, LOG, SEGMENTS, TableTag, parse_inbox};
use crate::inboxes::Inboxes;
use crate::manifest::{Manifest, Role};
use crate::needed::Needed;
use crate::record::{Record, RecordHeader, TableChange};
use crate::remedies::STORE_FOLDER;
use crate::state::State;
use crate::{Home, Note, ReadOldInbox, checkpoint, head};

/// What [`salvage`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Salvaged {
    /// The damaged store's commit whose tables were copied.
    pub from_commit: u64,
    /// How many later commits there is a sign of.
    pub lost_commits: u64,
    /// Why each table that was left out is damaged, by its name.
    pub lost_tables: Vec<(String, Message)>,
    /// The tables whose inboxes were left out, though entries may wait in them.
    pub lost_inboxes: Vec<String>,
    /// The new store's one commit.
    pub commit: u64,
}

/// Needs neither `STORE` nor `HEAD`. `destination` must be absent or empty.
pub fn salvage(
    fs: Arc<dyn FileSystem>,
    damaged: impl Into<Home>,
    destination: impl Into<Home>,
    check: CheckSegment,
    read_old: ReadOldInbox,
) -> Result<Salvaged> {
    let source = Folder::new(fs, damaged.into());
    let damaged = &source.root;
    let has_log = match source.is_bucket() {
        true => !source.list(LOG)?.is_empty(),
        false => source.length(&source.join(LOG))?.is_some(),
    };
    if !has_log {
        return Err(Error::refused(message!(
            format!("{} has no folder `{LOG}`; name the damaged store with ", damaged.display()),
            STORE_FOLDER
        ))
        .because(Reason::NotFound)
        .at_path(damaged));
    }
    let files = source.list_log()?;
    let mut state = last_readable(&source, &files.checkpoints)?;
    let signs = files.records.into_iter().chain(files.checkpoints).chain(head::read(&source));
    // A stray file's name must not use up the numbers.
    let newest = signs.filter(|&commit| commit < u64::MAX / 2).fold(state.commit, u64::max);
    let mut salvaged = Salvaged {
        from_commit: state.commit,
        lost_commits: newest - state.commit,
        lost_tables: Vec::new(),
        lost_inboxes: Vec::new(),
        commit: newest.saturating_add(1),
    };

    let target = source.for_copy(destination.into())?;
    let destination = &target.root;
    if !matches!(inspect(&target), Ok(Contents::Nothing)) {
        let path = destination.display();
        return Err(Error::refused(format!("{path} is not empty; name a new folder")));
    }
    // Until `STORE` is written again below, the folder does not open as a store.
    let identity = target.new_id()?;
    create(&target, Some(identity))?;
    let _lock = target.lock_store(Duration::ZERO)?;
    let unfinished = Manifest::read(&target)?;
    if unfinished.identity != identity {
        let path = destination.display();
        return Err(Error::refused(format!("another process is using {path}; name a new folder")));
    }
    target.restrict()?;
    let whole = Arc::new(state.clone());
    for (name, table) in state.tables.clone() {
        let alone = State { tables: [(name.clone(), table)].into(), ..State::default() };
        match copy_segments(&source, &target, &alone, check) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                state.tables.remove(&name);
                salvaged.lost_tables.push((name, error.message().clone()));
            }
            outcome => outcome?,
        }
    }
    let inboxes = copy_inboxes(&source, &target, &whole, read_old, &mut salvaged)?;
    write_first_commit(&target, &mut state, salvaged.commit)?;
    target.sync(&target.join(SEGMENTS))?;
    target.sync(&target.join(LOG))?;
    let manifest = Manifest { role: Role::Original, ..unfinished };
    Manifest { floor: state.commit, base: state.commit, inboxes, ..manifest }.write(&target)?;
    target.sync(&target.root)?;
    head::write(&target, state.commit);
    Ok(salvaged)
}

/// Copies nothing unless all are sound.
fn copy_segments(
    source: &Folder,
    target: &Folder,
    state: &State,
    check: CheckSegment,
) -> Result<()> {
    let needed = Needed::from_state(state)?;
    for table in needed.tables() {
        let files = needed.files(table, state)?;
        for file in files.values() {
            let (path, bytes) = source.map_segment(table, file)?;
            check(path, bytes, file.checksum)?;
        }
        for file in files.values() {
            target.place(&target.segment(table, file.id), &source.map_segment(table, file)?.1)?;
        }
    }
    Ok(())
}

/// An entry may name a column that a lost commit added, so after such a loss none is copied.
fn copy_inboxes(
    source: &Folder,
    target: &Folder,
    state: &Arc<State>,
    read_old: ReadOldInbox,
    salvaged: &mut Salvaged,
) -> Result<Inboxes> {
    let listed = match if_sound(Manifest::read(source))? {
        Some(manifest) => manifest.inboxes,
        None => inboxes_by_name(source, state)?,
    };
    let mut copied = Inboxes::new();
    for table in source.tables_with_inboxes(&listed, state)? {
        let journal = source.read_inbox(&listed, &table, || Ok(state.clone()), read_old);
        let is_whole = !target.is_bucket()
            && salvaged.lost_commits == 0
            && salvaged.lost_tables.iter().all(|lost| lost.0 != table);
        let copy = match if_sound(journal)? {
            Some(None) => continue,
            Some(Some(journal)) if is_whole => if_sound(target.copy_inbox(&table, &journal))?,
            Some(Some(journal)) if journal.entries().next().is_none() => continue,
            _ => None,
        };
        match copy {
            Some((id, _)) => _ = copied.insert(table, id),
            None => salvaged.lost_inboxes.push(table),
        }
    }
    if !copied.is_empty() {
        target.settle_inboxes()?;
    }
    Ok(copied)
}

/// Without `STORE`: only a backup that was cut short holds two files for a table.
fn inboxes_by_name(source: &Folder, state: &State) -> Result<Inboxes> {
    let paths = source.list_inboxes()?;
    let files = paths.iter().filter_map(|path| parse_inbox(path));
    let files = BTreeMap::from_iter(files.filter_map(|(table, id)| Some((table, id?))));
    let file = |table: &String| Some((table.clone(), *files.get(&TableTag::of(table))?));
    Ok(state.tables.keys().filter_map(file).collect())
}

/// The newest commit that sound records lead to, from whichever checkpoint gives the most tables.
fn last_readable(folder: &Folder, checkpoints: &[u64]) -> Result<State> {
    let (mut best, mut best_sound) = (State::default(), 0);
    for &commit in checkpoints.iter().rev().chain([&0]) {
        let Some(mut state) = if_sound(start_at(folder, commit))?.flatten() else { continue };
        let mut advance = || {
            let record = Record::read(folder, state.commit.wrapping_add(1))?;
            state.advance(folder, &record.with_edits_checked()?)
        };
        while if_sound(advance())?.is_some() {}
        let sound = state.tables.values().filter(|table| table.decoded().is_ok()).count();
        let is_whole = sound == state.tables.len();
        if (state.commit, sound) > (best.commit, best_sound) {
            (best, best_sound) = (state, sound);
        }
        if is_whole {
            break;
        }
    }
    match best.commit {
        0 => Err(damaged_file(&folder.join(LOG), "no commit in it can be read")),
        _ => Ok(best),
    }
}

/// A checkpoint needs no record, but must agree with one that is sound.
fn start_at(folder: &Folder, commit: u64) -> Result<Option<State>> {
    if commit == 0 {
        return Ok(Some(State::default()));
    }
    let Some(state) = checkpoint::read(folder, commit)? else { return Ok(None) };
    let record = if_sound(Record::read(folder, commit))?;
    Ok(record.is_none_or(|record| record.checksum == state.checksum).then_some(state))
}

/// An I/O error may pass, and a newer format is no damage, so neither gives a commit up.
fn if_sound<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Damaged => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// A record that changes nothing, and a checkpoint that holds the tables.
fn write_first_commit(folder: &Folder, state: &mut State, number: u64) -> Result<()> {
    let sources = vec![format!("commit {}", state.commit)];
    let notes = vec![Note { operation: "salvage".into(), counts: Vec::new(), sources }];
    let existing = state.tables.iter().filter(|(_, table)| table.exists);
    let tables = Vec::from_iter(existing.map(|(name, _)| TableChange {
        name: name.clone(),
        exists: true,
        upkeep: true,
        notes: notes.clone(),
    }));
    let edits = vec![Bytes::new(); tables.len()];
    let header = RecordHeader {
        number,
        time_micros: folder.fs.now_micros().max(state.time_micros.saturating_add(1)),
        previous: state.checksum,
        checkpointed: true,
        published: None,
        tables,
    };
    let (path, bytes) = (folder.record(number), Record::encode(&header, None, &edits));
    state.advance(folder, &Record::decode(&path, number, bytes.clone())?)?;
    folder.place(&path, &bytes)?;
    checkpoint::write(folder, state)
}
