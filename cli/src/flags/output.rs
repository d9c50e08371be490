//! Where rows go, and in which format.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use zstore::{Error, Result};
use zstore_formats::Format;

use super::{NullFlag, WrittenFile, parse};
use crate::app::App;
use crate::show::rows::Destination;

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Write to this file, in the format of its extension
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// table, csv, tsv, json, jsonl, parquet, arrow, xlsx
    #[arg(long, value_parser = parse::format(|_| true), ignore_case = true)]
    #[arg(hide_possible_values = true)]
    format: Option<Format>,
}

impl OutputFlags {
    pub fn is_given(&self) -> bool {
        self.output.is_some() || self.format.is_some()
    }

    pub fn written_file(&self) -> Option<WrittenFile> {
        self.output.as_ref().map(|file| WrittenFile::new("--output", file))
    }

    /// `json` is whether `--json` speaks for these rows.
    pub fn format(&self, json: bool) -> Result<Format> {
        self.output.as_deref().map(zstore::refuse_url).transpose()?;
        let of_file = self.output.as_ref().and_then(Format::from_path);
        let to_terminal = self.output.is_none() && io::stdout().is_terminal();
        let extension = self.output.as_ref().and_then(|path| path.extension());
        if extension.is_some_and(|own| ["gz", "zst"].iter().any(|e| own.eq_ignore_ascii_case(e))) {
            return Err(Error::usage(
                "--output does not compress; pipe the rows to gzip or zstd, or write .parquet",
            ));
        }
        match self.format.or(of_file) {
            Some(Format::Json) if json && self.format.is_none() => Ok(Format::JsonLines),
            None | Some(Format::JsonLines) if json => Ok(Format::JsonLines),
            Some(format) if json => Err(Error::usage(format!(
                "--json means --format jsonl, but the output is to be {format}; leave --json out"
            ))),
            Some(format) if format.is_binary() && to_terminal => Err(Error::usage(format!(
                "a terminal cannot show {format}; give --output FILE, or use a pipe"
            ))),
            Some(format) => Ok(format),
            None if extension.is_some() => Err(Error::usage(
                "the extension of --output names no format; use .csv, .tsv, .json, .jsonl, \
                 .parquet, .arrow or .xlsx, or give --format",
            )),
            None => Ok(if to_terminal { Format::Table } else { Format::Csv }),
        }
    }

    pub fn destination(&self, format: Format, null: &NullFlag) -> Destination {
        Destination {
            file: self.output.clone(),
            format,
            null: null.text.clone(),
            may_shorten: true,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct RowFlags {
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub null: NullFlag,
}

impl RowFlags {
    pub fn destination(&self, app: &App) -> Result<Destination> {
        Ok(self.output.destination(self.output.format(app.flags.json)?, &self.null))
    }
}
