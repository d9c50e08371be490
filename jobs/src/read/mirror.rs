//! Keeping a copy of a table in a database or a Delta Lake folder.

use std::path::PathBuf;
use std::time::Duration;

use zstore::{Error, Result};
use zstore_bucket::S3;
use zstore_formats::{DatabaseSource, Mirror};

use crate::remedies::MIRROR;
use crate::request::request;
use crate::settings::{WrittenFile, set, switch};
use crate::{Request, Session, Summary, passwords};

request! {
    /// Make a table in a database or in Delta Lake equal to a table
    #[command(after_help = "\
The target remembers the commit that it holds, so a repeat writes only what has changed. Its readers \
see all of a run or none of it.

Example:
  zstore mirror customers mysql://etl@dw/shop --target-table dim_customers
  zstore mirror customers lake/customers")]
    pub struct MirrorRequest {
        /// The table
        pub table: String,
        /// A mysql://, postgres:// or sqlite:// URL, or a folder or s3:// URL for a Delta Lake table
        pub target: String,
        /// The database's table: NAME or SCHEMA.NAME [default: the table's name]
        #[arg(long, value_name = "NAME")]
        pub target_table: Option<String>,
        /// In Delta Lake, mark the rows that go instead of rewriting their files; fewer readers know this
        #[arg(long)]
        pub deletion_vectors: bool,
        /// In Delta Lake, keep replaced files this long for their readers
        #[arg(long, value_name = "DURATION")]
        #[arg(value_parser = zstore::parse_duration)]
        pub keep: Duration = "7d",
    }
}

impl MirrorRequest {
    /// Brings the target up to the newest commit.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let store = session.store()?;
        let lacks_slashes = DatabaseSource::is_url(&self.target.replacen(':', "://", 1));
        let written = match DatabaseSource::is_url(&self.target) {
            true => DatabaseSource::file_of(&self.target),
            false if S3::is_url(&self.target) => Some(PathBuf::from(&self.target)),
            // A mistyped URL must not become a folder, least of all with a password in its name.
            false if lacks_slashes || passwords::mask(&self.target).is_some() => {
                return Err(Error::usage(
                    "a database's URL starts with mysql://, postgres:// or sqlite://",
                ));
            }
            false => Some(PathBuf::from(&self.target)),
        };
        if let Some(path) = written {
            WrittenFile::new(MIRROR, &path).check_spares("the store", &session.settings().store)?;
        }
        let mirror = Mirror::new().wait(session.settings().wait).keep(self.keep);
        let mirror = switch(mirror, self.deletion_vectors, Mirror::deletion_vectors);
        let mirror = set(mirror, self.target_table.as_ref(), Mirror::target_table);
        let done = mirror.run(&store, &self.table, &self.target)?;
        let counts =
            [("inserted", done.inserted), ("updated", done.updated), ("deleted", done.deleted)];
        let why = format!("the whole table was written again: {}", done.rewritten.unwrap_or(""));
        let summary = Summary::upkeep(&self.table).at_commit(done.commit).counts(counts);
        Ok(summary.note("rewritten", done.rewritten.is_some(), why))
    }
}
