//! The inbox: single puts and deletes that wait in a journal until one load applies them.
//!
//! Entries are numbered. The commit that applies them records the last number, and they are
//! deleted only afterwards, so a crash in between cannot apply one twice.

mod entry;
mod lineage;
mod locked;
mod pending;
mod source;
mod table;
pub(crate) mod version_1;

pub(crate) use entry::Entry;
pub(crate) use lineage::{
    LINEAGE, is_same_table, mark_applied, origin, own_origin, restored_lineage, shared_ids,
};
pub(crate) use locked::{Inboxes, LockedInbox, count_waiting, waiting};
pub(crate) use pending::{DELETE, Pending};
pub(crate) use source::PendingSource;
pub(crate) use table::{InboxTable, unfit};
