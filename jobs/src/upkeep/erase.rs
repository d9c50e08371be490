//! Removing a key for good.

use zstore::plumbing::message;
use zstore::{Error, Result};

use crate::remedies::{BACKUP, EXPORT, YES};
use crate::request::request;
use crate::settings::KeyParts;
use crate::{Request, Session, Summary};

request! {
    /// Remove a key from every commit, stage, inbox and file, for good
    #[command(after_help = "\
Backups and exports are not reached. If it is cut short, run it again.

Example:
  zstore erase customers 42 --yes")]
    pub struct EraseRequest {
        /// The history table, which may have been dropped
        pub table: String,
        #[command(flatten)]
        pub key: KeyParts,
        /// Take the key as it is written, so that 007 is not the integer 7
        #[arg(long)]
        pub exact: bool,
        /// Agree to lose the key's history
        #[arg(long)]
        pub yes: bool,
    }
}

impl EraseRequest {
    /// Erases the key.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        if !self.yes {
            return Err(Error::usage(message!(
                "this removes the key's whole history, and no restore brings it back; add ",
                YES,
                " to go ahead"
            )));
        }
        let erased = match self.exact {
            true => session.store()?.erase_exact(&self.table, self.key.values())?,
            false => session.store()?.erase(&self.table, self.key.values())?,
        };
        let counts = [("segments", erased.segments), ("inbox_changes", erased.inbox_changes)];
        let is_absent = erased.segments + erased.inbox_changes == 0;
        let summary =
            Summary::new(&self.table).committed(erased.commit, session).did("erased the key from");
        let summary = summary.note("not_found", is_absent, "the store did not hold this key");
        Ok(summary.counts(counts).reminder(message!(
            "backups and exports are not reached; repeat each ",
            BACKUP,
            " and ",
            EXPORT
        )))
    }
}
