//! Deletion vectors: the positions of a file's rows that are no longer in the table.

use roaring::RoaringTreemap;
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use zstore::Result;

use super::actions::Add;
use super::files::Layout;
use super::folder::{Folder, file_id};

const FILE_VERSION: u8 = 1;
const MAGIC: [u8; 4] = 1_681_511_377_u32.to_le_bytes();

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    storage_type: String,
    path_or_inline_dv: String,
    offset: Option<usize>,
    size_in_bytes: usize,
    pub cardinality: u64,
}

fn file_name(id: Uuid) -> String {
    format!("deletion_vector_{id}.bin")
}

impl Descriptor {
    /// `None` unless it is stored as a mirror stores it.
    pub fn file_name(&self) -> Option<String> {
        let id = z85::decode(&self.path_or_inline_dv).ok().filter(|_| self.storage_type == "u")?;
        Uuid::from_slice(&id).ok().map(file_name)
    }

    pub fn read(&self, folder: &dyn Folder) -> Result<RoaringTreemap> {
        let name = self.file_name().unwrap_or_default();
        let bytes = folder.read(&name)?;
        let decode = || {
            let entry = bytes.get(self.offset?..)?.get(4..)?;
            let (data, checksum) = entry.split_at_checked(self.size_in_bytes)?;
            let is_sound = checksum.starts_with(&crc32fast::hash(data).to_be_bytes());
            RoaringTreemap::deserialize_from(data.strip_prefix(&MAGIC).filter(|_| is_sound)?).ok()
        };
        decode().ok_or_else(|| folder.unreadable(&name, "it is damaged"))
    }
}

/// Stores the vectors in one file, and gives the same data files with them.
pub(super) fn write(layout: &Layout, files: Vec<(Add, RoaringTreemap)>) -> Result<Vec<Add>> {
    let (id, mut bytes, mut added) = (file_id(layout.version), vec![FILE_VERSION], Vec::new());
    for (file, deleted) in files {
        let mut data = MAGIC.to_vec();
        deleted.serialize_into(&mut data).expect("memory takes every write");
        let deletion_vector = Some(Descriptor {
            storage_type: "u".into(),
            path_or_inline_dv: z85::encode(id.as_bytes()),
            offset: Some(bytes.len()),
            size_in_bytes: data.len(),
            cardinality: deleted.len(),
        });
        bytes.extend((data.len() as u32).to_be_bytes());
        bytes.extend(&data);
        bytes.extend(crc32fast::hash(&data).to_be_bytes());
        let stats = file.stats.as_deref().map(super::statistics::widened);
        added.push(Add { deletion_vector, stats, data_change: true, ..file });
    }
    if !added.is_empty() {
        layout.folder.place(&file_name(id), &bytes, false)?;
    }
    Ok(added)
}
