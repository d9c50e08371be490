//! The entries that belong to a table's name, and so outlast drop, restore and publishing.
//!
//! A *counter* only rises. A *replacement* names the file that erase has put in a segment's place.

use zstore_storage::{Error, ErrorKind, Result, format};

use crate::table::UNCOMMITTED;
use crate::{Edit, Entry, FileId, Replacement, SegmentFile, Table};

const COUNTER: &[u8] = b"#";
/// Before a segment's id. Alone, it is the key of an empty entry that every erasure puts.
const REPLACEMENT: &[u8] = b"!";

/// The counter of the erasures that replaced nothing, and whose keys forgotten commits may have had.
pub(crate) const BLIND_ERASURES: &str = "blind erasures";

pub(crate) fn is_lasting(key: &[u8]) -> bool {
    key.starts_with(COUNTER) || key.starts_with(REPLACEMENT)
}

fn replacement_key(id: FileId) -> Vec<u8> {
    [REPLACEMENT, &id.0].concat()
}

fn entry(value: Vec<u8>) -> Entry {
    Entry { value, segments: Vec::new() }
}

/// No counter gets past the limit, and adding to one must not overflow, whatever is stored.
fn count(entry: &Entry) -> u64 {
    entry.value.first_chunk().copied().map_or(0, u64::from_be_bytes).min(i64::MAX as u64)
}

impl Table {
    /// A number that starts at 0 and never falls, whatever happens to the table.
    pub fn counter(&self, name: &str) -> u64 {
        self.get(&[COUNTER, name.as_bytes()].concat()).map_or(0, count)
    }

    /// The rest of the name of each counter that starts with `prefix`.
    pub fn counter_names(&self, prefix: &str) -> impl Iterator<Item = &str> + use<'_> {
        let start = [COUNTER, prefix.as_bytes()].concat();
        self.with_prefix(&start)
            .filter_map(move |(key, _)| str::from_utf8(&key[start.len()..]).ok())
    }

    /// The entries that belong to the table and not to its name, in key order.
    pub fn contents(&self) -> impl Iterator<Item = (&[u8], &Entry)> {
        self.with_prefix(&[]).filter(|(key, _)| !is_lasting(key))
    }

    /// The highest of the counters whose names start with `prefix`.
    pub fn highest_counter(&self, prefix: &str) -> u64 {
        let counters = self.with_prefix(&[COUNTER, prefix.as_bytes()].concat());
        counters.map(|(_, entry)| count(entry)).max().unwrap_or(0)
    }

    /// The edit that raises a counter to `value`, unless it is there already.
    pub fn raise(&self, name: &str, value: u64) -> Option<Edit> {
        let key = [COUNTER, name.as_bytes()].concat();
        (value > self.counter(name)).then(|| Edit::Put(key, entry(value.to_be_bytes().into())))
    }

    /// The edits that give this table the entries of `target`, without lowering a counter or
    /// undoing an erasure.
    pub fn edits_to(&self, target: &Table) -> Vec<Edit> {
        let gone =
            self.slots().filter(|old| !is_lasting(&old.key) && target.get(&old.key).is_none());
        let mut edits: Vec<Edit> = gone.map(|old| Edit::Delete(old.key.clone())).collect();
        for new in target.slots().filter(|new| !new.key.starts_with(REPLACEMENT)) {
            let is_committed = new.written_in != UNCOMMITTED;
            let edit = match self.slot(&new.key) {
                Some(old) if is_lasting(&old.key) && old.entry.value >= new.entry.value => continue,
                Some(old) if is_committed && old.entry == new.entry => continue,
                // Only compaction lies between the two.
                Some(old) if is_committed && old.written_in == new.written_in => Edit::Upkeep,
                _ => Edit::Put,
            };
            edits.push(edit(new.key.clone(), new.entry.clone()));
        }
        edits
    }

    /// The file that holds a segment's rows now.
    pub(crate) fn resolve(&self, file: SegmentFile) -> Result<SegmentFile> {
        Ok(self.replacement(file.id)?.map_or(file, |replacement| replacement.new))
    }

    pub(crate) fn replacement(&self, old: FileId) -> Result<Option<Replacement>> {
        let Some(entry) = self.get(&replacement_key(old)) else { return Ok(None) };
        let mut label = &entry.value[..];
        let new = format::take(&mut label).ok_or_else(|| {
            let message = format!("the log's record of what replaced segment {old} is unreadable");
            Error::new(ErrorKind::Damaged, message)
        })?;
        Ok(Some(Replacement { old, new, label: label.into() }))
    }

    /// The files that the entry of `key` keeps alive.
    pub(crate) fn files_of(&self, key: &[u8]) -> Vec<SegmentFile> {
        let Some(entry) = self.get(key) else { return Vec::new() };
        match key.starts_with(REPLACEMENT) {
            true => Vec::from_iter(format::take(&mut &entry.value[..])),
            false => entry.segments.clone(),
        }
    }

    /// The last commit that replaced a segment, or 0.
    pub(crate) fn erased_in(&self) -> u64 {
        self.written_in(REPLACEMENT).unwrap_or(0)
    }

    /// The last commit of any erasure, or 0.
    pub(crate) fn last_erasure(&self) -> u64 {
        let blind = self.written_in(&[COUNTER, BLIND_ERASURES.as_bytes()].concat());
        self.erased_in().max(blind.unwrap_or(0))
    }

    /// The edits that record `replacements`, and forget those of segments that are not needed.
    pub(crate) fn replace(
        &self,
        replacements: &[Replacement],
        is_needed: impl Fn(FileId) -> bool,
    ) -> Vec<Edit> {
        let replaced = self.with_prefix(REPLACEMENT).filter_map(|(key, _)| key.last_chunk());
        let unneeded = replaced.map(|&id| FileId(id)).filter(|&id| !is_needed(id));
        let mut edits: Vec<Edit> = unneeded.map(|id| Edit::Delete(replacement_key(id))).collect();
        edits.push(Edit::Put(REPLACEMENT.into(), Entry::default()));
        for Replacement { old, new, label } in replacements {
            let value = [&format::encode(new)[..], label].concat();
            edits.push(Edit::Put(replacement_key(*old), entry(value)));
        }
        edits
    }
}
