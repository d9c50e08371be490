//! The load ids that a table has seen. They are kept in small groups, each one entry, so that a
//! write stores one group and not all of them.

use zstore_storage::message;
use zstore_txn::Edit;

use super::{StoredTable, encode_entry};
use crate::remedies::LOAD_ID;
use crate::{Error, Result};

const PREFIX: &[u8] = b"i";
pub(crate) const REMEMBERED: usize = 10_000;
pub(crate) const GROUP: usize = 32;
const MAX_ID_BYTES: usize = 256;

impl StoredTable {
    pub fn has_seen(&self, load_id: &str) -> Result<bool> {
        if load_id.is_empty() || load_id.len() > MAX_ID_BYTES {
            return Err(Error::usage(message!(LOAD_ID, " takes 1 to {MAX_ID_BYTES} bytes")));
        }
        if self.exists() {
            // A later format may keep its load ids in another way.
            self.definition()?;
        }
        for (_, group) in self.entries.with_prefix(PREFIX) {
            if self.decode::<Vec<&str>>(group)?.contains(&load_id) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The edits that add `load_id`, and forget the oldest group once it is not needed.
    pub fn remember(&self, load_id: &str) -> Result<Vec<Edit>> {
        let groups: Vec<_> = self.entries.with_prefix(PREFIX).collect();
        let (mut number, mut ids) = (0, Vec::new());
        if let Some((key, group)) = groups.last() {
            number = u64::from_be_bytes(*key.last_chunk().ok_or_else(|| self.damaged())?);
            ids = self.decode(group)?;
        }
        let mut edits = Vec::new();
        if ids.len() >= GROUP {
            (number, ids) = (number + 1, Vec::new());
            if (groups.len() - 1) * GROUP >= REMEMBERED {
                edits.push(Edit::Delete(groups[0].0.into()));
            }
        }
        ids.push(load_id);
        edits.push(Edit::Put([PREFIX, &number.to_be_bytes()].concat(), encode_entry(ids, vec![])));
        Ok(edits)
    }
}
