//! Segments that are written without their table's lock, for another process to commit.
//!
//! Until then nothing names them, so vacuum and erase take them for a crashed writer's. Both delete
//! only under the table's lock. So a writer that holds the lock and finds the files may name them.
//! In a bucket it must also say [since when](crate::Writer::prepared_since) they are there.

use std::collections::HashMap;

use zstore_storage::{Error, ErrorKind, Result};

use crate::files::Owner;
use crate::folder::SEGMENTS;
use crate::reclaim::list_segments;
use crate::{Files, SegmentFile, View};

impl View {
    /// A table's segment files, to read and to add to. A writer may then [adopt](Files::adopt) the
    /// new ones.
    pub fn files_to_prepare(&self, table: &str) -> Result<Files> {
        if self.commit() == 0 {
            // Segments that outlived the name `STORE` would be a damaged store.
            self.folder.sync(&self.folder.root)?;
        }
        Ok(Files { owner: Owner::Preparer { _pins: self.pins.clone() }, ..self.files(table) })
    }
}

impl Files {
    /// Makes prepared files fit for the commit of the writer that holds the table's lock. It is a
    /// conflict if one is gone, or if an erasure has yet to delete them: they may hold its keys.
    pub fn adopt(&self, files: &[SegmentFile]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let conflict = |problem: String| Error::new(ErrorKind::Conflict, problem);
        if self.folder.length(&self.folder.erasing(self.table))?.is_some() {
            return Err(conflict(
                "an erase of this table has yet to delete its files, and the prepared ones with \
                 them; end the reads that began before it, and run the write again"
                    .into(),
            ));
        }
        let listed = self.folder.remote.as_ref().map(|own| list_segments(own, Some(self.table)));
        let listed: Option<HashMap<_, _>> = listed
            .transpose()?
            .map(|all| all.into_iter().map(|(_, id, file)| (id, file.length)).collect());
        for file in files {
            let path = self.path(file.id);
            let length = match &listed {
                Some(listed) => listed.get(&file.id).copied(),
                None => self.folder.length(&path)?,
            };
            if length != Some(file.length) {
                let problem = format!(
                    "the prepared file {} is gone: a vacuum or an erase has run since, or it was \
                     written to another store; run the write again",
                    path.display()
                );
                return Err(conflict(problem).at_path(&path));
            }
        }
        self.folder.sync(&self.folder.join(SEGMENTS))
    }
}
