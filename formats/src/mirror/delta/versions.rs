//! Following a history table. Most closed versions end up in files of their own, which a day's load
//! does not touch. A version that changes is looked for in the files whose range may hold it.

use std::cmp::Ordering::Greater;

use arrow_array::RecordBatch;
use rayon::prelude::*;
use zstore::plumbing::{Feed, Presence};
use zstore::{Error, Result};

use super::actions::Add;
use super::ends::Ends;
use super::files::{FILE_BYTES, FILE_ROWS, Layout, NewFiles, RANGE_TAGS, range_prefix};
use super::rewrite::{self, Edited};
use super::{Edit, identity, vectors};
use crate::MirrorSummary;
use crate::mirror::{presences, versions_where};

/// Each run adds small files. They are merged when a sort has more than this many.
const MOST_SMALL_FILES: usize = 16;
/// What a sought version takes in memory beside its identity's bytes, and what a new end takes.
const SOUGHT_BYTES: usize = 64;
const END_BYTES: usize = 40;
const ONLY_ENDED: i64 = Presence::WAS_OPEN | Presence::IS_CLOSED | Presence::SAME_VALUES;

pub(super) struct Follower<'a> {
    layout: &'a Layout<'a>,
    feed: &'a Feed,
    deletion_vectors: bool,
    room_bytes: usize,
    files: Vec<Edited>,
    /// For open versions, and for closed ones.
    new: [NewFiles<'a>; 2],
    sought: Vec<Sought>,
    sought_bytes: usize,
    /// How many versions get their end where they are.
    ended: usize,
}

/// A version of the Delta table that changes, and whose position is not known yet.
struct Sought {
    identity: Vec<u8>,
    was_closed: bool,
    /// Without one, its row goes.
    new_end: Option<i64>,
}

impl<'a> Follower<'a> {
    pub fn new(
        layout: &'a Layout<'a>,
        feed: &'a Feed,
        live: Vec<Add>,
        deletion_vectors: bool,
    ) -> Self {
        Self {
            layout,
            feed,
            deletion_vectors,
            room_bytes: feed.view().memory_bytes() / 4,
            files: live.into_iter().map(Edited::new).collect(),
            new: rewrite::new_files(layout),
            sought: Vec::new(),
            sought_bytes: 0,
            ended: 0,
        }
    }

    pub fn push(&mut self, changes: &RecordBatch, summary: &mut MirrorSummary) -> Result<()> {
        summary.count(changes);
        // New ends are held until their files are written. Any other version goes, and comes again.
        let holds_ends = !self.deletion_vectors && self.ended * END_BYTES < self.room_bytes / 2;
        let stays = |presence| holds_ends && presence == ONLY_ENDED;
        for (files, is) in self.new.iter_mut().zip([Presence::IS_OPEN, Presence::IS_CLOSED]) {
            files.push(&versions_where(changes, |own| own & is != 0 && !stays(own)))?;
        }
        let was = |presence| presence & Presence::WAS != 0;
        let places = self.layout.identity.unwrap_or_default();
        let projected = Vec::from_iter([0].into_iter().chain(places.iter().map(|at| at + 1)));
        let identities = changes.project(&projected).expect("they are the table's");
        let ends = Ends::of(changes);
        let mut rows =
            presences(changes).iter().enumerate().filter(|(_, presence)| was(**presence));
        identity::each(&versions_where(&identities, was), |bytes| {
            let (row, &presence) = rows.next().expect("they are the same rows");
            self.ended += usize::from(stays(presence));
            self.sought_bytes += bytes.len() + SOUGHT_BYTES;
            self.sought.push(Sought {
                identity: bytes.into(),
                was_closed: presence & Presence::WAS_CLOSED != 0,
                new_end: stays(presence).then(|| ends.get(row)),
            });
        });
        if self.sought_bytes > self.room_bytes / 2 { self.locate() } else { Ok(()) }
    }

    /// Finds the position of each version that is sought.
    fn locate(&mut self) -> Result<()> {
        let mut sought = std::mem::take(&mut self.sought);
        self.sought_bytes = 0;
        sought.sort_unstable_by(|a, b| a.identity.cmp(&b.identity));
        let found = self.files.par_iter_mut().map(|edited| {
            let [least, greatest] =
                RANGE_TAGS.map(|tag| hex::decode(edited.file.tag(tag)).unwrap_or_default());
            let start = sought.partition_point(|own| range_prefix(&own.identity) < &least[..]);
            let end = sought.partition_point(|own| range_prefix(&own.identity) <= &greatest[..]);
            let (sought, may_have_open) = (&sought[start.min(end)..end], edited.may_have_open());
            match sought.iter().any(|own| may_have_open || own.was_closed) {
                true => note_positions(self.layout, edited, sought),
                false => Ok(0),
            }
        });
        match found.sum::<Result<usize>>()? == sought.len() {
            true => Ok(()),
            false => Err(Error::refused(
                "its files lack rows that its log counts; delete the folder, and mirror again",
            )),
        }
    }

    pub fn finish(mut self, edit: &mut Edit) -> Result<()> {
        self.locate()?;
        for files in self.new {
            edit.added.extend(files.finish()?);
        }
        let (layout, open_end) = (self.layout, self.feed.open_end()?);
        let (mut groups, mut marked) = (Vec::new(), Vec::new());
        let sorts: (Vec<_>, Vec<_>) = self.files.into_iter().partition(Edited::may_have_open);
        for files in <[_; 2]>::from(sorts) {
            let merges = files.iter().filter(|own| is_small(&own.file)).count() > MOST_SMALL_FILES;
            let mut small = Vec::new();
            for mut edited in files {
                let Edited { file, deleted, ends } = &mut edited;
                let is_merged = merges && is_small(file);
                if deleted.is_empty() && ends.is_empty() && !is_merged {
                    continue;
                }
                if let Some(vector) = &file.deletion_vector {
                    *deleted |= vector.read(layout.folder)?;
                }
                edit.removed.push(file.clone());
                match self.deletion_vectors && !is_merged && deleted.len() * 2 <= file.stored_rows()
                {
                    true => marked.push((edited.file, edited.deleted)),
                    false if is_small(file) => small.push(edited),
                    false => groups.push(vec![edited]),
                }
            }
            groups.extend(Some(small).filter(|small| !small.is_empty()));
        }
        // Each file that is being written holds about this much.
        for groups in groups.chunks((self.room_bytes * 2 / FILE_BYTES).max(1)) {
            self.feed.view().check_cancelled()?;
            let written = groups.par_iter().map(|group| rewrite::replace(layout, open_end, group));
            edit.added.extend(written.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        }
        edit.added.extend(vectors::write(layout, marked)?);
        Ok(())
    }
}

/// Notes the change of each live row that is among the sorted `sought`, and counts those rows.
fn note_positions(layout: &Layout, edited: &mut Edited, sought: &[Sought]) -> Result<usize> {
    let Edited { file, deleted, ends } = edited;
    let marked = file.deletion_vector.as_ref().map(|vector| vector.read(layout.folder));
    let marked = marked.transpose()?.unwrap_or_default();
    let (mut count, mut position, mut at) = (0, 0, 0);
    layout.read(&file.path, layout.identity.unwrap_or_default(), |identities| {
        identity::each(&identities, |bytes| {
            let order =
                |at: usize| sought.get(at).map_or(Greater, |own| own.identity[..].cmp(bytes));
            // Rows mostly rise, so the last row's place usually serves.
            let mut next = order(at);
            if next.is_lt() || at > 0 && order(at - 1).is_ge() {
                at = sought.partition_point(|other| &other.identity[..] < bytes);
                next = order(at);
            }
            if next.is_eq() && !marked.contains(position) {
                match sought[at].new_end {
                    Some(end) => _ = ends.insert(position, end),
                    None => _ = deleted.insert(position),
                }
                count += 1;
            }
            position += 1;
        });
        Ok(())
    })?;
    Ok(count)
}

fn is_small(file: &Add) -> bool {
    file.stored_rows() < FILE_ROWS as u64 / 4 && file.size < FILE_BYTES as u64 / 16
}
