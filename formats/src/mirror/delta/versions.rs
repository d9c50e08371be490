//! Following a history table. Open and closed versions have files of their own, so a day's load
//! never touches the past. A version that goes is looked for in the files whose range may hold it.

use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::filter::filter_record_batch;
use rayon::prelude::*;
use roaring::RoaringTreemap;
use zstore::plumbing::Presence;
use zstore::{Error, Result, View};

use super::actions::{Add, Texts};
use super::files::{FILE_BYTES, FILE_ROWS, Layout, NewFiles, RANGE_TAGS, range_prefix};
use super::{Edit, identity, vectors};
use crate::MirrorSummary;
use crate::mirror::versions_with;

const SORT_TAG: &str = "zstore.versions";
/// Each run adds small files. They are merged when a sort has more than this many.
const MOST_SMALL_FILES: usize = 16;
/// What an identity takes in memory beside its bytes.
const IDENTITY_BYTES: usize = 40;

pub(super) struct Follower<'a> {
    layout: &'a Layout<'a>,
    sorts: [Sort<'a>; 2],
    room_bytes: usize,
}

/// The open versions, or the closed.
struct Sort<'a> {
    tags: Texts,
    /// The presence of a version that was one of these, and of one that is.
    was: i64,
    is: i64,
    /// Each with the positions of the rows that this run takes out.
    files: Vec<(Add, RoaringTreemap)>,
    new: NewFiles<'a>,
    /// The identities that are still to be looked for.
    gone: Vec<Vec<u8>>,
    gone_bytes: usize,
}

impl<'a> Follower<'a> {
    pub fn new(layout: &'a Layout<'a>, live: Vec<Add>, room_bytes: usize) -> Self {
        let sort = |name: &str, was, is| {
            let tags = Texts::from([(SORT_TAG.into(), name.into())]);
            let own = live.iter().filter(|file| file.tag(SORT_TAG) == name);
            let files = own.map(|file| (file.clone(), RoaringTreemap::new())).collect();
            let new = NewFiles::new(layout, tags.clone());
            Sort { tags, was, is, files, new, gone: Vec::new(), gone_bytes: 0 }
        };
        let open = sort("open", Presence::WAS_OPEN, Presence::IS_OPEN);
        let closed = sort("closed", Presence::WAS_CLOSED, Presence::IS_CLOSED);
        Self { layout, sorts: [open, closed], room_bytes }
    }

    pub fn push(&mut self, changes: &RecordBatch, summary: &mut MirrorSummary) -> Result<()> {
        summary.count(changes);
        let places = self.layout.identity.unwrap_or_default();
        let projected = Vec::from_iter([0].into_iter().chain(places.iter().map(|at| at + 1)));
        let identities = changes.project(&projected).expect("they are the table's");
        for sort in &mut self.sorts {
            sort.new.push(&versions_with(changes, sort.is))?;
            identity::each(&versions_with(&identities, sort.was), |bytes| {
                sort.gone_bytes += bytes.len() + IDENTITY_BYTES;
                sort.gone.push(bytes.into());
            });
            if sort.gone_bytes > self.room_bytes / 2 {
                sort.locate(self.layout)?;
            }
        }
        Ok(())
    }

    pub fn finish(self, deletion_vectors: bool, view: &View, edit: &mut Edit) -> Result<()> {
        let (layout, mut marked) = (self.layout, Vec::new());
        for mut sort in self.sorts {
            sort.locate(layout)?;
            edit.added.extend(sort.new.finish()?);
            let merges =
                sort.files.iter().filter(|(file, _)| is_small(file)).count() > MOST_SMALL_FILES;
            let (mut groups, mut small) = (Vec::new(), Vec::new());
            for (file, mut deleted) in sort.files {
                let is_merged = merges && is_small(&file);
                if deleted.is_empty() && !is_merged {
                    continue;
                }
                if let Some(vector) = &file.deletion_vector {
                    deleted |= vector.read(layout.folder)?;
                }
                edit.removed.push(file.clone());
                match deletion_vectors && !is_merged && deleted.len() * 2 <= file.stored_rows() {
                    true => marked.push((file, deleted)),
                    false if is_small(&file) => small.push((file, deleted)),
                    false => groups.push(vec![(file, deleted)]),
                }
            }
            groups.push(small);
            // Each file that is being written holds about this much.
            for groups in groups.chunks((self.room_bytes * 2 / FILE_BYTES).max(1)) {
                view.check_cancelled()?;
                let written = groups.par_iter().map(|group| rewrite(layout, &sort.tags, group));
                edit.added.extend(written.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            }
        }
        edit.added.extend(vectors::write(layout, marked)?);
        Ok(())
    }
}

impl Sort<'_> {
    /// Finds the position of each version that is gone.
    fn locate(&mut self, layout: &Layout) -> Result<()> {
        let mut gone = std::mem::take(&mut self.gone);
        self.gone_bytes = 0;
        gone.sort_unstable();
        let found = self.files.par_iter_mut().map(|(file, deleted)| {
            let [least, greatest] =
                RANGE_TAGS.map(|tag| hex::decode(file.tag(tag)).unwrap_or_default());
            let gone = &gone[gone.partition_point(|bytes| range_prefix(bytes) < &least[..])..];
            let gone = &gone[..gone.partition_point(|bytes| range_prefix(bytes) <= &greatest[..])];
            if gone.is_empty() {
                return Ok(0);
            }
            let found = positions(layout, file, gone)?;
            *deleted |= &found;
            Ok(found.len())
        });
        match found.sum::<Result<u64>>()? == gone.len() as u64 {
            true => Ok(()),
            false => Err(Error::refused(
                "its files lack rows that its log counts; delete the folder, and mirror again",
            )),
        }
    }
}

/// The live rows of `file` whose identities are among the sorted `gone`.
fn positions(layout: &Layout, file: &Add, gone: &[Vec<u8>]) -> Result<RoaringTreemap> {
    let (mut found, mut position, mut at) = (RoaringTreemap::new(), 0, 0);
    layout.read(&file.path, layout.identity.unwrap_or_default(), |identities| {
        identity::each(&identities, |bytes| {
            // Rows mostly rise, so the last row's place usually serves.
            if gone.get(at).is_some_and(|next| &next[..] < bytes)
                || at > 0 && &gone[at - 1][..] >= bytes
            {
                at = gone.partition_point(|other| &other[..] < bytes);
            }
            if gone.get(at).is_some_and(|next| next == bytes) {
                found.insert(position);
            }
            position += 1;
        });
        Ok(())
    })?;
    if let Some(vector) = &file.deletion_vector {
        found -= vector.read(layout.folder)?;
    }
    Ok(found)
}

fn is_small(file: &Add) -> bool {
    file.stored_rows() < FILE_ROWS as u64 / 4 && file.size < FILE_BYTES as u64 / 16
}

/// Writes the rows that stay of some files.
fn rewrite(layout: &Layout, tags: &Texts, files: &[(Add, RoaringTreemap)]) -> Result<Vec<Add>> {
    let mut new = NewFiles::new(layout, tags.clone());
    let columns: Vec<usize> = (0..layout.schema.fields().len()).collect();
    for (file, deleted) in files {
        let (mut deleted, mut start) = (deleted.iter().peekable(), 0);
        layout.read(&file.path, &columns, |batch| {
            let (mut kept, end) = (vec![true; batch.num_rows()], start + batch.num_rows() as u64);
            while let Some(position) = deleted.next_if(|&position| position < end) {
                kept[(position - start) as usize] = false;
            }
            start = end;
            new.push(
                &filter_record_batch(&batch, &BooleanArray::from(kept))
                    .expect("each row has a flag"),
            )
        })?;
    }
    new.finish()
}
