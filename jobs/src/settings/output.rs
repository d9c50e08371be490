//! Where rows go, and in which format.

use std::ffi::OsStr;
use std::path::PathBuf;

use zstore::plumbing::message;
use zstore::{Error, Result};
use zstore_formats::Format;

use crate::remedies::{FORMAT, OUTPUT};
use crate::request::request;
use crate::settings::{NullSettings, WrittenFile};

request! {
    /// A file for rows, and their format.
    pub struct OutputSettings {
        /// Write to this file, in the format of its extension
        #[arg(long, value_name = "FILE")]
        pub output: Option<PathBuf>,
        /// table, csv, tsv, json, jsonl, parquet, arrow, xlsx
        #[arg(long, value_parser = crate::parse::format(|format| !format.is_change_log()), ignore_case = true)]
        #[arg(hide_possible_values = true)]
        pub format: Option<Format>,
    }
}

impl OutputSettings {
    /// Whether there is a file or a format.
    pub fn is_given(&self) -> bool {
        self.output.is_some() || self.format.is_some()
    }

    pub(crate) fn written_file(&self) -> Option<WrittenFile> {
        self.output.as_ref().map(|file| WrittenFile::new(OUTPUT, file))
    }

    /// The format that was named, or else that of the file's extension.
    pub fn chosen_format(&self) -> Result<Option<Format>> {
        self.output.as_deref().map(zstore_formats::bucket_or_path).transpose()?;
        let is_compressed = |own: &OsStr| ["gz", "zst"].iter().any(|e| own.eq_ignore_ascii_case(e));
        if self.extension().is_some_and(is_compressed) {
            return Err(Error::usage(message!(
                OUTPUT,
                " does not compress; pipe the rows to gzip or zstd, or write .parquet"
            )));
        }
        Ok(self.format.or_else(|| self.output.as_ref().and_then(Format::from_path)))
    }

    /// The chosen format, or else CSV. An extension that names no format is refused.
    pub fn format_or_csv(&self) -> Result<Format> {
        match self.chosen_format()? {
            None if self.extension().is_some() => Err(Error::usage(message!(
                "the extension of ",
                OUTPUT,
                " names no format; use .csv, .tsv, .json, .jsonl, .parquet, .arrow or .xlsx, or give ",
                FORMAT
            ))),
            format => Ok(format.unwrap_or(Format::Csv)),
        }
    }

    fn extension(&self) -> Option<&OsStr> {
        self.output.as_ref()?.extension()
    }
}

request! {
    /// How the front end is to write the rows that a request returns.
    #[command(next_help_heading = "Output")]
    pub struct RowSettings {
        #[command(flatten)]
        pub output: OutputSettings,
        #[command(flatten)]
        pub null: NullSettings,
    }
}
