//! Telling a database's URL from a file, and making a source of it.

use std::path::PathBuf;

use zstore::plumbing::message;
use zstore::{Error, Result};
use zstore_bucket::S3;
use zstore_formats::{DatabaseOptions, DatabaseSource};

use crate::Session;
use crate::passwords;
use crate::remedies::{SOURCE_QUERY, SOURCE_TABLE};
use crate::request::request;
use crate::settings::{FILE_OPTIONS, NullSettings, ROW_FILE_OPTIONS};

pub(crate) const DATABASE_OPTIONS: &[&str] = &["source_table", "source_query"];

request! {
    /// What to read from a database.
    pub struct DatabaseSettings {
        /// The table in a database or a log: NAME or SCHEMA.NAME
        #[arg(long, value_name = "NAME")]
        pub source_table: Option<String>,
        /// The SELECT to run in a database instead
        #[arg(long, value_name = "SQL", allow_hyphen_values = true)]
        pub source_query: Option<String>,
    }
    rules [
        Conflicts("source_table", &["source_query"]),
        Conflicts("source_table", ROW_FILE_OPTIONS),
        Conflicts("source_query", FILE_OPTIONS),
    ]
}

impl DatabaseSettings {
    pub(crate) fn is_given(&self) -> bool {
        self.source_table.is_some() || self.source_query.is_some()
    }

    /// Connects, unless the sources are files.
    pub(crate) fn open(
        &self,
        session: &Session,
        sources: &[PathBuf],
        null: &NullSettings,
    ) -> Result<Option<DatabaseSource>> {
        let Some(options) = self.options(session, null) else {
            return check_are_files(sources).map(|()| None);
        };
        let [url] = sources else {
            return Err(Error::usage(message!(
                SOURCE_TABLE,
                " and ",
                SOURCE_QUERY,
                " take one database URL"
            )));
        };
        let url = url.to_str().ok_or_else(|| Error::usage("a database URL must be UTF-8"))?;
        DatabaseSource::open(url, &options).map(Some)
    }

    /// What to read and how, if a table or a query is named.
    pub(crate) fn options(
        &self,
        session: &Session,
        null: &NullSettings,
    ) -> Option<DatabaseOptions> {
        let table = self.source_table.as_ref().map(DatabaseOptions::table);
        let options = table.or(self.source_query.as_ref().map(DatabaseOptions::query))?;
        let options = null.null.iter().fold(options, DatabaseOptions::null);
        Some(options.wait(session.settings().wait).warnings(session.warnings()))
    }
}

pub(super) fn check_are_files(sources: &[PathBuf]) -> Result<()> {
    sources.iter().try_for_each(|path| S3::at(path).map(drop))?;
    let is_url = |path: &PathBuf| {
        let text = path.to_string_lossy();
        DatabaseSource::is_url(&text)
            || passwords::mask(&text).is_some() && !path.exists() && !S3::is_url(path)
    };
    match sources.iter().any(is_url) {
        true => Err(Error::usage(message!(
            "a database is read from a mysql://, postgres:// or sqlite:// URL, with ",
            SOURCE_TABLE.to("NAME"),
            " or ",
            SOURCE_QUERY.to("SQL")
        ))),
        false => Ok(()),
    }
}
