//! The flags that make a source of a database's URL.

use std::path::PathBuf;
use std::time::Duration;

use zstore::{Error, Result};
use zstore_formats::{DatabaseOptions, DatabaseSource};

use super::source::FILE_FLAGS;
use super::{NullFlag, set};
use crate::show::{passwords, terminal};

#[derive(clap::Args)]
#[group(id = "database", multiple = false, conflicts_with_all = &FILE_FLAGS[1..])]
pub struct DatabaseFlags {
    /// A database's table or view: NAME or SCHEMA.NAME
    #[arg(long, value_name = "NAME")]
    source_table: Option<String>,
    /// The SELECT to run in a database instead
    #[arg(long, value_name = "SQL", allow_hyphen_values = true)]
    source_query: Option<String>,
    #[arg(from_global)]
    wait: Duration,
}

impl DatabaseFlags {
    pub fn is_given(&self) -> bool {
        self.source_table.is_some() || self.source_query.is_some()
    }

    /// Connects, unless the sources are files.
    pub fn open(&self, sources: &[PathBuf], null: &NullFlag) -> Result<Option<DatabaseSource>> {
        let options = match (&self.source_table, &self.source_query) {
            (Some(table), _) => DatabaseOptions::table(table),
            (None, Some(sql)) => DatabaseOptions::query(sql),
            (None, None) => return check_are_files(sources).map(|()| None),
        };
        let [url] = sources else {
            return Err(Error::usage("--source-table and --source-query take one database URL"));
        };
        let url = url.to_str().ok_or_else(|| Error::usage("a database URL must be UTF-8"))?;
        let options = set(options, null.text.as_ref(), DatabaseOptions::null).wait(self.wait);
        DatabaseSource::open(url, &options.warnings(terminal::print_warning)).map(Some)
    }
}

pub fn check_are_files(sources: &[PathBuf]) -> Result<()> {
    let is_url = |path: &PathBuf| {
        let text = path.to_string_lossy();
        DatabaseSource::is_url(&text) || passwords::mask(&text).is_some() && !path.exists()
    };
    match sources.iter().any(is_url) {
        true => Err(Error::usage(
            "a database is read from a mysql://, postgres:// or sqlite:// URL, with \
             --source-table NAME or --source-query SQL",
        )),
        false => Ok(()),
    }
}
