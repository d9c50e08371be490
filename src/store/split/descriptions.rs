//! What travels between the processes of a write in two steps.

use bincode::{BorrowDecode, Encode};
use serde::{Deserialize, Serialize};
use zstore_storage::format;

use crate::table::digest;
use crate::{Append, AppendSummary, Error, Import, ImportSummary, Load, LoadSummary, Overwrite};
use crate::{OverwriteSummary, Result};

/// A write that several processes can share. Each of them must be given the same.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "there is one for each write")]
pub enum SplitWrite {
    /// An increment, a snapshot or a change log.
    Load(Load),
    /// An import.
    Import(Import),
    /// An overwrite.
    Overwrite(Overwrite),
    /// An append.
    Append(Append),
}

/// What a [`SplitWrite`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SplitSummary {
    /// Of a load.
    Load(LoadSummary),
    /// Of an import.
    Import(ImportSummary),
    /// Of an overwrite.
    Overwrite(OverwriteSummary),
    /// Of an append.
    Append(AppendSummary),
}

/// What holds for all the parts of a write that several processes prepare, and one commits.
///
/// ```
/// # use zstore::{*, jiff::civil::date};
/// # #[derive(serde::Serialize)]
/// # struct Price { item: &'static str, cents: i64 }
/// # let store = Store::temporary()?;
/// let rows = [Price { item: "tea", cents: 300 }];
/// let spec = TableSpec::new().key(["item"]).shards(1);
/// let write = SplitWrite::Load(Load::snapshot(date(2024, 5, 1)).table(spec));
/// let plan = store.plan_write("prices", &write, Input::rows(&rows)?, 1)?;
///
/// // In any process:
/// assert_eq!(store.shards_of(&plan, &write, Input::rows(&rows)?)?, [0]);
/// let part = store.prepare_part(&plan, &write, 0, Input::rows(&rows)?)?;
///
/// let mut txn = store.begin();
/// txn.add_parts(&plan, &write, &[part])?;
/// assert_eq!(txn.commit()?, Some(1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SplitPlan {
    /// The table.
    pub table: String,
    /// How many parts the write has: a history table's shards, or the number asked for. It has
    /// none if the table has seen its load id.
    pub parts: u32,
    /// The commit that it was planned at.
    pub commit: u64,
    pub(super) settled: Packed,
}

/// What one process has prepared. It is small, since the rows are in files of the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SplitPart {
    /// Its number, from 0.
    pub part: u32,
    pub(super) seal: String,
    pub(super) written: Packed,
}

/// A value that only this release reads, as text with a checksum.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Packed(String);

fn checksum(bytes: &[u8]) -> [u8; 8] {
    (digest(bytes) ^ digest(env!("CARGO_PKG_VERSION").as_bytes())).to_be_bytes()
}

impl Packed {
    pub fn new(value: impl Encode) -> Self {
        let mut bytes = format::encode(value);
        bytes.extend(checksum(&bytes));
        Self(hex::encode(bytes))
    }

    pub fn unpack<T: for<'a> BorrowDecode<'a, ()>>(&self) -> Result<T> {
        let bytes = hex::decode(&self.0).unwrap_or_default();
        let sound = bytes.split_last_chunk().filter(|(own, sum)| checksum(own) == **sum);
        sound.and_then(|(own, _)| format::decode(own)).ok_or_else(|| {
            Error::refused(
                "a plan or a part of the write is unreadable; pass it on unchanged, and run the \
                 same release of zstore in every process",
            )
        })
    }
}
