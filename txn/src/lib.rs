//! Commits for zstore: the log, checkpoints, locks, views, stages, inboxes, vacuum, erasure and
//! backup.
//!
//! This crate knows which files a table has, not what rows mean: a table is an ordered map from
//! byte keys to [entries](Entry). It has no stable interface: use `zstore`.
//! `docs/format/log.md` gives the stored bytes and the crash argument.

mod activity;
mod ancestry;
mod backup;
mod change;
mod checkpoint;
mod claim;
mod commit;
mod create;
mod erasure;
mod files;
mod folder;
mod frame;
mod head;
mod inboxes;
mod journal;
mod lasting;
mod listing;
mod locks;
mod log;
mod manifest;
mod medium;
mod needed;
mod overtaken;
mod prepared;
mod purge;
mod readable;
mod reclaim;
mod record;
#[doc(hidden)]
pub mod remedies;
mod remote;
mod revision;
mod salvage;
mod slots;
mod stage;
mod staging;
mod state;
mod sweep;
mod table;
mod unused;
mod vacuum;
mod verify;
mod view;
mod writer;

pub use backup::BackedUp;
pub use change::{Change, Edit, Note};
pub use erasure::{Erasure, Replacement};
pub use files::{CheckSegment, FileId, Files, SegmentFile};
pub use inboxes::ReadOldInbox;
pub use journal::{Journal, JournalWriter, Numbered, damaged as damaged_inbox};
pub use listing::Commit;
pub use log::Log;
pub use remote::{Home, Remote};
pub use salvage::{Salvaged, salvage};
pub use staging::StageListing;
pub use table::{Entry, Table};
pub use unused::FolderHold;
pub use vacuum::Vacuumed;
pub use view::View;
pub use writer::Writer;
