//! Writing rows to standard output or a file.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::{fs, io};

use zstore::arrow_array::RecordBatch;
use zstore::arrow_schema::SchemaRef;
use zstore::{Error, Result, Scan};
use zstore_formats::{Format, RowWriter, WriteOptions};
use zstore_jobs::Listed;
use zstore_jobs::settings::{OutputSettings, RowSettings};

use super::pager::{self, Screen};
use super::terminal;
use crate::app::App;

pub struct Destination {
    /// Standard output where there is none.
    pub file: Option<PathBuf>,
    pub format: Format,
    pub null: Option<String>,
    /// Whether a table may cut long text to fit the terminal.
    pub may_shorten: bool,
}

impl Destination {
    pub fn new(app: &App, rows: &RowSettings) -> Result<Self> {
        let (file, null) = (rows.output.output.clone(), rows.null.written().map(String::from));
        if file.is_none() {
            pager::allow();
        }
        Ok(Self { file, format: format(&rows.output, app.json)?, null, may_shorten: true })
    }

    /// Whether the rows are a table on a terminal.
    pub fn is_screen(&self) -> bool {
        self.format == Format::Table && self.file.is_none() && io::stdout().is_terminal()
    }

    pub fn open(&self, app: &App, schema: SchemaRef) -> Result<RowWriter<'static>> {
        if let Some(file) = &self.file {
            return app.session.create_output(file, self.format, self.null.as_deref(), schema);
        }
        let options = self.null.iter().fold(WriteOptions::new(), WriteOptions::null);
        // A bar would be drawn among the rows, or over the pager that shows them.
        if !fs::metadata("/dev/stdout").is_ok_and(|stdout| stdout.is_file()) {
            app.progress.stop();
        }
        if self.format != Format::Table {
            return RowWriter::new(terminal::stdout(), self.format, schema, &options);
        }
        // A table escapes its cells itself, and its colors must get through.
        let options = terminal::width().into_iter().fold(options, WriteOptions::width);
        let options =
            options.whole_cells(!self.may_shorten).color(terminal::has_color(&io::stdout()));
        RowWriter::new(Screen, self.format, schema, &options)
    }

    pub fn write_scan(&self, app: &App, scan: Scan) -> Result<()> {
        let batches = scan.batches()?;
        self.write_all(app, batches.schema(), batches)
    }

    /// Writes a list of things other than a table's rows.
    pub fn write_list(mut self, app: &App, list: Listed) -> Result<()> {
        if self.format == Format::Table {
            // Here NULL only means "does not apply".
            self.null.get_or_insert_default();
            // Names and times get copied into the next command.
            self.may_shorten = false;
        }
        self.write_all(app, list.schema(), list)
    }

    pub fn write_all(
        &self,
        app: &App,
        schema: SchemaRef,
        mut batches: impl Iterator<Item = Result<RecordBatch>>,
    ) -> Result<()> {
        let mut writer = self.open(app, schema)?;
        batches.try_for_each(|batch| writer.write(&batch?))?;
        writer.finish()
    }
}

fn format(output: &OutputSettings, json: bool) -> Result<Format> {
    let to_terminal = output.output.is_none() && io::stdout().is_terminal();
    match output.chosen_format()? {
        Some(Format::Json) if json && output.format.is_none() => Ok(Format::JsonLines),
        None | Some(Format::JsonLines) if json => Ok(Format::JsonLines),
        Some(format) if json => Err(Error::usage(format!(
            "--json means --format jsonl, but the output is to be {format}; leave --json out"
        ))),
        Some(format) if format.is_binary() && to_terminal => Err(Error::usage(format!(
            "a terminal cannot show {format}; give --output FILE, or use a pipe"
        ))),
        None if to_terminal => Ok(Format::Table),
        _ => output.format_or_csv(),
    }
}
