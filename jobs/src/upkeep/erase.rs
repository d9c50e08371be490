//! Removing keys or rows for good.

use std::path::PathBuf;

use zstore::plumbing::message;
use zstore::{EraseSummary, Error, Filter, Input, Result, Value};

use crate::remedies::{BACKUP, DROP, EXPORT, MIRROR, VACUUM, YES};
use crate::request::request;
use crate::settings::{NullSettings, SourceSettings};
use crate::{Request, Session, Summary};

request! {
    /// Remove keys or rows from every commit, stage, inbox and file, for good
    #[command(after_help = "\
Backups and exports are not reached. If it is cut short, run it again.

Example:
  zstore erase customers 42 --yes
  zstore erase customers --keys leavers.csv --yes
  zstore erase landing --where \"email = 'ann@example.org'\" --yes")]
    pub struct EraseRequest {
        /// The table, which may have been dropped
        pub table: String,
        /// A value for each key column; \N is NULL
        #[arg(value_name = "KEY_PART", allow_negative_numbers = true)]
        #[arg(value_parser = crate::parse::value, required_unless_present_any = ["keys", "where"])]
        pub key: Vec<Value>,
        /// Every key in this file, or - for standard input, which names the key's columns
        #[arg(long, value_name = "FILE")]
        pub keys: Option<PathBuf>,
        /// That file has no header: its columns are the key's, in order
        #[arg(long)]
        pub no_header: bool,
        /// The rows of a partitioned table that meet a SQL condition
        #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
        pub r#where: Option<Filter>,
        /// Take keys as they are written, so that 007 is not the integer 7
        #[arg(long)]
        pub exact: bool,
        /// Agree to lose their history
        #[arg(long)]
        pub yes: bool,
    }
    rules [
        OneOf(&["key", "keys", "where"]),
        Conflicts("exact", &["where"]),
        Requires("no_header", "keys"),
    ]
}

impl EraseRequest {
    /// Erases the keys or the rows.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let (lost, did, absent) = match (&self.keys, &self.r#where) {
            (Some(_), _) => ("the keys' whole history", "erased the keys from", "these keys"),
            (_, Some(_)) => ("the rows' whole past", "erased the rows from", "such a row"),
            _ => ("the key's whole history", "erased the key from", "this key"),
        };
        if !self.yes {
            return Err(Error::usage(message!(
                "this removes {lost}, and no restore brings it back; add ",
                YES,
                " to go ahead"
            )));
        }
        let erased = self.erase(session)?;
        let counts = [("segments", erased.segments), ("inbox_changes", erased.inbox_changes)];
        let is_absent = erased.segments + erased.inbox_changes == 0;
        let summary = Summary::new(&self.table).committed(erased.commit, session).did(did);
        let mut summary =
            summary.note("not_found", is_absent, format!("the store did not hold {absent}"));
        if erased.names_partitions && !is_absent {
            let remedy = message!("to lose those too, run ", DROP, " for them, and ", VACUUM);
            summary = summary.reminder(message!("partitions keep their values; ", remedy));
        }
        Ok(summary.counts(counts).reminder(message!(
            "backups and exports are not reached; repeat each ",
            BACKUP,
            ", ",
            EXPORT,
            " and ",
            MIRROR
        )))
    }

    fn erase(&self, session: &Session) -> Result<EraseSummary> {
        let (store, table) = (session.store()?, &self.table);
        match (self.open_keys(session)?, &self.r#where) {
            (Some(keys), _) if self.exact => store.erase_keys_exact(table, keys),
            (Some(keys), _) => store.erase_keys(table, keys),
            (_, Some(filter)) => store.erase_rows(table, filter.clone()),
            _ if self.exact => store.erase_exact(table, self.key.clone()),
            _ => store.erase(table, self.key.clone()),
        }
    }

    fn open_keys(&self, session: &Session) -> Result<Option<Input>> {
        let Some(file) = self.keys.clone() else { return Ok(None) };
        let source =
            SourceSettings { sources: vec![file], no_header: self.no_header, ..Default::default() };
        let keys = source.open(session, &NullSettings::default(), None)?;
        Ok(Some(keys.warnings(session.warnings())))
    }
}
