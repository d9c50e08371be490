//! Rows as files and streams.
//!
//! A [`RowWriter`] passes batches to the `Encoder` of one format. A file is written beside its path
//! and takes its place only when it is whole (`target`, `output`), and can be made no more
//! readable than the store that it came from (`access`).

mod access;
mod arrow;
mod csv;
mod json;
mod options;
mod output;
mod parquet;
mod table;
mod target;
pub(crate) mod text;
mod xlsx;

use std::fmt;
use std::io::Write;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use zstore::{Error, Reason, Result};

pub(crate) use self::access::{Access, scratch_folder};
pub use self::options::WriteOptions;
use self::output::Sink;
pub(crate) use self::parquet::{ParquetTypes, copy_with_last_column};
use self::target::Target;
use self::text::TextEncoder;
use crate::Format;

/// A refusal as an [`Error`], or whatever a library or the sink failed with.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Whether the cell at a row and a column of a batch is emphasized.
type Emphasis<'a> = &'a dyn Fn(usize, usize) -> bool;

/// What each format's writer provides.
trait Encoder: Send {
    fn write(&mut self, batch: &RecordBatch, emphasis: Emphasis<'_>) -> Result<(), Failure>;

    /// Writes what is left, and flushes.
    fn finish(self: Box<Self>) -> Result<(), Failure>;
}

/// Writes batches of zstore's column types in one [`Format`], as they come.
///
/// The output is whole only after [`finish`](Self::finish). Where the system fails a write, the
/// error's source is the [`io::Error`], so a closed pipe can be told by its kind. Large batches
/// are encoded on the current `rayon` pool.
///
/// ```
/// use std::sync::Arc;
/// use zstore::arrow_array::{ArrayRef, Int64Array, RecordBatch};
/// use zstore_formats::{Format, RowWriter, WriteOptions};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("ages.csv");
/// let ages: ArrayRef = Arc::new(Int64Array::from(vec![Some(18), None]));
/// let batch = RecordBatch::try_from_iter([("age", ages)])?;
/// let options = WriteOptions::new().null("NA");
/// let mut writer = RowWriter::create(&path, Format::Csv, batch.schema(), &options)?;
/// writer.write(&batch)?;
/// writer.finish()?;
/// assert_eq!(std::fs::read_to_string(&path)?, "age\n18\nNA\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "the output is whole only after `finish`"]
pub struct RowWriter<'a> {
    /// None after a failure, when the output can no longer be made whole.
    encoder: Option<Box<dyn Encoder + 'a>>,
    schema: SchemaRef,
    target: Target,
}

impl<'a> RowWriter<'a> {
    /// Writes to a stream, which needs no buffer of its own.
    pub fn new(
        writer: impl Write + Send + 'a,
        format: Format,
        schema: SchemaRef,
        options: &WriteOptions,
    ) -> Result<Self> {
        Self::start(Target::stream(writer, "the output".into()), format, schema, options)
    }

    /// Writes a file, which replaces `path` atomically in [`finish`](Self::finish). After a
    /// failure or a drop, `path` is as it was. A device or a pipe is written in place. Of URLs, only
    /// `s3://` is taken.
    pub fn create(
        path: impl AsRef<Path>,
        format: Format,
        schema: SchemaRef,
        options: &WriteOptions,
    ) -> Result<Self> {
        let path = path.as_ref();
        let target = Target::create(path, options)?;
        let is_named = |own| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(own));
        let is_arrow_file = is_named("arrow") || is_named("feather");
        let options = WriteOptions { is_arrow_file, ..options.clone() };
        Self::start(target, format, schema, &options)
    }

    fn start(
        (target, sink): (Target, Sink<'a>),
        format: Format,
        schema: SchemaRef,
        options: &WriteOptions,
    ) -> Result<Self> {
        options.validate(format)?;
        let encoder = encoder(sink, format, &schema, options);
        let encoder = Some(encoder.map_err(|failure| target.explain(failure))?);
        Ok(Self { encoder, schema, target })
    }

    /// Writes rows, whose columns have the types of the writer's schema.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.write_emphasized(batch, |_, _| false)
    }

    /// Like [`write`](Self::write), and in a table makes the cells stand out for whose row in
    /// `batch` and column `is_emphasized` holds: in color, or else with a `*` after them.
    pub fn write_emphasized(
        &mut self,
        batch: &RecordBatch,
        is_emphasized: impl Fn(usize, usize) -> bool,
    ) -> Result<()> {
        let mut encoder = self.take_encoder()?;
        let types = batch.columns().iter().map(|column| column.data_type());
        if !types.eq(self.schema.fields().iter().map(|field| field.data_type())) {
            return Err(Error::usage("a batch does not have the columns of the writer's schema")
                .because(Reason::SchemaMismatch));
        }
        encoder.write(batch, &is_emphasized).map_err(|failure| self.target.explain(failure))?;
        self.encoder = Some(encoder);
        Ok(())
    }

    /// Ends the output, and puts a file in its place.
    pub fn finish(mut self) -> Result<()> {
        let written = self.take_encoder()?.finish();
        self.target.finish(written)
    }

    fn take_encoder(&mut self) -> Result<Box<dyn Encoder + 'a>> {
        let ended = || Error::usage(format!("an earlier write to {} failed", self.target.name));
        self.encoder.take().ok_or_else(ended)
    }
}

impl fmt::Debug for RowWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RowWriter").field("name", &self.target.name).finish_non_exhaustive()
    }
}

fn encoder<'a>(
    sink: Sink<'a>,
    format: Format,
    schema: &SchemaRef,
    options: &WriteOptions,
) -> Result<Box<dyn Encoder + 'a>, Failure> {
    Ok(match format {
        Format::Table => Box::new(table::Table::new(sink, schema, options)),
        Format::Csv => Box::new(TextEncoder::new(sink, csv::Csv::new(b',', schema, options))),
        Format::Tsv => Box::new(TextEncoder::new(sink, csv::Csv::new(b'\t', schema, options))),
        Format::Json => Box::new(TextEncoder::new(sink, json::Json::array(schema)?)),
        Format::JsonLines => Box::new(TextEncoder::new(sink, json::Json::lines(schema)?)),
        Format::Parquet => Box::new(parquet::Parquet::new(sink, schema, options.parquet_types)?),
        Format::Arrow => Box::new(arrow::Arrow::new(sink, schema, options)?),
        Format::Xlsx => Box::new(xlsx::Xlsx::new(sink, schema, options)?),
        Format::Debezium | Format::Canal | Format::Maxwell => unreachable!("options are validated"),
    })
}
