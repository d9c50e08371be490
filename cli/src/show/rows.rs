//! Writing rows to standard output or a file.

use std::path::PathBuf;
use std::{fs, io};

use zstore::Result;
use zstore::arrow_array::RecordBatch;
use zstore::arrow_schema::SchemaRef;
use zstore_formats::{Format, RowWriter, WriteOptions};

use super::terminal;
use crate::app::App;
use crate::flags::{WrittenFile, set};

pub struct Destination {
    /// Standard output where there is none.
    pub file: Option<PathBuf>,
    pub format: Format,
    pub null: Option<String>,
    /// Whether a table may cut long text to fit the terminal.
    pub may_shorten: bool,
}

impl Destination {
    pub fn open(&self, app: &App, schema: SchemaRef) -> Result<RowWriter<'static>> {
        let options = set(WriteOptions::new(), self.null.as_ref(), WriteOptions::null);
        if let Some(file) = &self.file {
            WrittenFile::new("--output", file).check_spares("the store", &app.flags.store)?;
            return RowWriter::create(
                file,
                self.format,
                schema,
                &options.private_as(&app.flags.store),
            );
        }
        // A bar would be drawn among the rows, or over the pager that shows them.
        if !fs::metadata("/dev/stdout").is_ok_and(|stdout| stdout.is_file()) {
            app.progress.stop();
        }
        if self.format != Format::Table {
            return RowWriter::new(terminal::stdout(), self.format, schema, &options);
        }
        // A table escapes its cells itself, and its colors must get through.
        let options =
            set(options, terminal::width().filter(|_| self.may_shorten), WriteOptions::width);
        let options = options.color(terminal::has_color(&io::stdout()));
        RowWriter::new(io::stdout(), self.format, schema, &options)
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
