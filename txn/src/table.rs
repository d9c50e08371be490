//! A table: an ordered map that is cheap to open, to copy and then to edit.

use std::collections::HashSet;
use std::sync::Arc;

use bincode::{Decode, Encode};
use bytes::Bytes;

use crate::lasting::is_lasting;
use crate::slots::{GROUP_SLOTS, Group, Slot};
use crate::{Edit, SegmentFile};

/// Stands for the number of a commit that has not been made yet.
pub(crate) const UNCOMMITTED: u64 = 0;

/// What a table holds for one key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Entry {
    /// Bytes that only the caller understands.
    pub value: Vec<u8>,
    /// The files that must live as long as this entry does.
    pub segments: Vec<SegmentFile>,
}

/// An ordered map from byte keys to entries. Keys that start with `#` or `!` are this crate's own.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// In key order. Copies share every group that neither has edited, so that a small commit
    /// neither copies nor decodes a large table.
    groups: Vec<Arc<Group>>,
}

impl Table {
    /// The entry of a key.
    pub fn get(&self, key: &[u8]) -> Option<&Entry> {
        self.slot(key).map(|slot| &slot.entry)
    }

    /// The entries whose keys start with `prefix`, in key order.
    pub fn with_prefix<'table>(
        &'table self,
        prefix: &[u8],
    ) -> impl DoubleEndedIterator<Item = (&'table [u8], &'table Entry)> + use<'table> {
        let start = self.position(|key| key < prefix);
        let end = self.position(|key| key < prefix || key.starts_with(prefix));
        (start.0..self.groups.len().min(end.0 + 1))
            .flat_map(move |index| {
                let slots = self.groups[index].slots();
                let from = if index == start.0 { start.1 } else { 0 };
                let to = if index == end.0 { end.1 } else { slots.len() };
                &slots[from..to]
            })
            .map(|slot| (&slot.key[..], &slot.entry))
    }

    /// The commit that last put an entry, upkeep aside. `None` if it is absent or uncommitted.
    pub fn written_in(&self, key: &[u8]) -> Option<u64> {
        self.slot(key).map(|slot| slot.written_in).filter(|&commit| commit != UNCOMMITTED)
    }

    /// The segments of every entry, in key order.
    pub fn segments(&self) -> impl Iterator<Item = &SegmentFile> {
        self.slots().flat_map(|slot| &slot.entry.segments)
    }

    /// The entries that `old` lacks or holds differently, and the entry of `kept`. Where this
    /// table was made from `old`, the work follows the size of the change.
    pub fn changed_since(&self, old: &Table, kept: &[u8]) -> Table {
        let shared: HashSet<_> = old.groups.iter().map(Arc::as_ptr).collect();
        let own = self.groups.iter().filter(|group| !shared.contains(&Arc::as_ptr(group)));
        let slots = own.flat_map(|group| group.slots());
        let mut changed = Table::default();
        for slot in slots.filter(|new| old.get(&new.key) != Some(&new.entry)).chain(self.slot(kept))
        {
            changed.put(slot.clone());
        }
        changed
    }

    /// This table as a writer would have it after `edits`.
    pub fn after(&self, edits: Vec<Edit>) -> Table {
        let mut table = self.clone();
        edits.into_iter().for_each(|edit| table.apply(edit, UNCOMMITTED));
        table
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.groups.iter().flat_map(|group| group.slots())
    }

    /// `None` unless the bytes are slots whose keys rise strictly.
    pub(crate) fn decode(bytes: &Bytes) -> Option<Self> {
        Some(Self { groups: Group::split(bytes)?.into_iter().map(Arc::new).collect() })
    }

    pub(crate) fn encode(&self) -> Bytes {
        let mut bytes = Vec::new();
        self.groups.iter().for_each(|group| group.encode(&mut bytes));
        bytes.into()
    }

    pub(crate) fn apply(&mut self, edit: Edit, commit: u64) {
        match edit {
            Edit::Put(key, entry) => self.put(Slot { key, written_in: commit, entry }),
            Edit::Upkeep(key, entry) => {
                let written_in = self.slot(&key).map_or(commit, |slot| slot.written_in);
                self.put(Slot { key, written_in, entry });
            }
            Edit::Delete(key) => self.delete(&key),
            Edit::DropTable => {
                let dropped = std::mem::take(self);
                for slot in dropped.slots().filter(|slot| is_lasting(&slot.key)) {
                    self.put(slot.clone());
                }
            }
        }
    }

    fn put(&mut self, slot: Slot) {
        let (index, offset) = self.position(|key| key < &slot.key[..]);
        let Some(slots) = self.groups.get_mut(index).map(Arc::make_mut).map(Group::edit) else {
            return self.groups.push(Arc::new(Group::new(vec![slot])));
        };
        match slots.get_mut(offset) {
            Some(old) if old.key == slot.key => *old = slot,
            _ => slots.insert(offset, slot),
        }
        if slots.len() == 2 * GROUP_SLOTS {
            let upper = slots.split_off(GROUP_SLOTS);
            self.groups.insert(index + 1, Arc::new(Group::new(upper)));
        }
    }

    fn delete(&mut self, key: &[u8]) {
        let Some((index, offset)) = self.find(key) else { return };
        let slots = Arc::make_mut(&mut self.groups[index]).edit();
        slots.remove(offset);
        if slots.is_empty() {
            self.groups.remove(index);
        }
    }

    pub(crate) fn slot(&self, key: &[u8]) -> Option<&Slot> {
        self.find(key).map(|(index, offset)| &self.groups[index].slots()[offset])
    }

    fn find(&self, key: &[u8]) -> Option<(usize, usize)> {
        let (index, offset) = self.position(|other| other < key);
        (self.groups.get(index)?.slots().get(offset)?.key == key).then_some((index, offset))
    }

    /// The group and offset of the first key that is not `before`, or the end of the last group.
    fn position(&self, before: impl Fn(&[u8]) -> bool) -> (usize, usize) {
        let Some((_, leading)) = self.groups.split_last() else { return (0, 0) };
        let index = leading.partition_point(|group| before(group.last_key()));
        (index, self.groups[index].slots().partition_point(|slot| before(&slot.key)))
    }
}
