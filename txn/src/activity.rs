//! What a watcher asks of a store: when each table was last loaded, and what vacuum would free.
//! Neither question takes a lock or needs write permission.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use zstore_storage::Result;

use crate::Log;
use crate::folder::{Folder, LOCKS, TableTag};
use crate::frame::{Frame, Kind, seal};
use crate::manifest::Manifest;
use crate::needed::Needed;
use crate::reclaim::list_segments;

pub(crate) const LOADED_SUFFIX: &str = ".loaded";
const KIND: &Kind = &Kind { magic: b"ZSTORE\0W", version: 1 };

impl Folder {
    /// It lies beside the table's lock, under which it is written.
    fn load_note(&self, table: &str) -> PathBuf {
        self.join(LOCKS).join(format!("{:032x}{LOADED_SUFFIX}", TableTag::of(table).0))
    }

    /// A load that changes nothing makes no commit, so this is its only trace. After a failure the
    /// table only looks older than it is.
    pub fn note_load(&self, table: &str) {
        let note = seal(KIND, &self.fs.now_micros().to_le_bytes(), &[]);
        let _ = self.overwrite(&self.load_note(table), &note);
    }

    pub fn forget_load(&self, table: &str) {
        let _ = self.remove(&self.load_note(table));
    }
}

impl Log {
    /// When a writer last [noted a load](crate::Writer::note_load) of a table, in microseconds. The
    /// note is never synced, so losing it is no damage.
    pub fn noted_load(&self, table: &str) -> Option<i64> {
        let path = self.folder.load_note(table);
        let bytes = self.folder.read(&path).ok()?;
        Some(i64::from_le_bytes(Frame::<[u8; 8]>::open(KIND, &path, bytes).ok()?.header))
    }

    /// For each of `tables`, the size of the segment files that neither a stage nor a commit that
    /// [vacuum](Self::vacuum) would `keep` needs. Those of a running write count too.
    pub fn unneeded_bytes(&self, tables: &[String], keep: Duration) -> Result<Vec<u64>> {
        let folder = &*self.folder;
        let listed: Vec<_> = match &folder.remote {
            None => folder.list_segments()?.segments.into_iter().map(|own| (own, None)).collect(),
            Some(remote) => {
                let files = list_segments(remote, None)?.into_iter();
                files.map(|(tag, id, file)| ((tag, id), Some(file.length))).collect()
            }
        };
        let (needed, newest) = Manifest::steady(folder, |manifest| {
            let floor = self.wanted_floor(manifest, keep)?.max(manifest.floor);
            let mut needed = Needed::from_state(&*self.state(manifest, floor)?)?;
            let newest = self.newest_state_under(manifest)?;
            needed.add_commits(folder, newest.commit)?;
            needed.add_stages(folder, manifest.stages.values().copied())?;
            Ok((needed, newest))
        })?;
        let mut sizes = BTreeMap::new();
        for tag in tables.iter().map(|table| TableTag::of(table)) {
            sizes.insert(tag, (needed.files(tag, &newest)?, 0));
        }
        for ((tag, id), length) in listed {
            if let Some((_, bytes)) = sizes.get_mut(&tag).filter(|own| !own.0.contains_key(&id)) {
                let measure = || folder.length(&folder.segment(tag, id));
                *bytes += length.map_or_else(measure, |length| Ok(Some(length)))?.unwrap_or(0);
            }
        }
        Ok(tables.iter().map(|table| sizes[&TableTag::of(table)].1).collect())
    }
}
