//! A file of any format as a [`Source`].

use std::iter;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, StringArray};
use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};
use zstore::plumbing::{Canonical, same_name};
use zstore::{Error, Result, Source, SourceBatch, SourceBatches, SourcePass};
use zstore_storage::message;

use super::decoder::{Batch, Column, Decoder, MAX_COLUMNS, Request, unreadable};
use super::file::{FileCursor, InputFile};
use super::listing::Entry;
use super::notes::Notes;
use super::shape::ending::Ending;
use super::shape::totals::Totals;
use super::{ReadOptions, arrow, csv, detect, json, logical, parquet, xlsx};
use crate::Format;
use crate::remedies::INPUT_FORMAT;
use crate::warnings::Spell;

pub(super) struct FileSource {
    name: String,
    /// The file's columns, then its folders'.
    columns: Vec<Column>,
    folder_values: Vec<Option<String>>,
    schema: SchemaRef,
    /// None where there are no columns, and so no rows.
    content: Option<Content>,
    states_no_rows: bool,
}

struct Content {
    file: InputFile,
    format: Format,
    decoder: Box<dyn Decoder>,
    totals: Totals,
    notes: Arc<Notes>,
}

impl FileSource {
    pub fn open(entry: Entry, options: &ReadOptions, notes: &Arc<Notes>) -> Result<Self> {
        let mut source = Self {
            name: entry.path.display().to_string(),
            columns: Vec::new(),
            folder_values: Vec::new(),
            schema: Arc::new(Schema::empty()),
            content: None,
            states_no_rows: false,
        };
        if entry.is_empty_folder {
            return Ok(source);
        }
        let file = InputFile::new(&entry)?;
        source.name = file.name.to_string();
        if file.length() == 0 {
            return Ok(source);
        }
        let cursor = file.open()?;
        let format = detect::format(&entry.path, &cursor, options)?;
        let decoder = guarded(&file, &cursor, format, || decoder(&cursor, format, options, notes))?;
        source.columns = decoder.columns();
        if source.columns.is_empty() {
            source.states_no_rows = decoder.states_no_rows();
            return Ok(source);
        }
        if source.columns.len() > MAX_COLUMNS {
            let (name, count) = (&source.name, source.columns.len());
            let problem = format!("{name}: {count} columns are over the limit of {MAX_COLUMNS}");
            return Err(Error::refused(problem).in_source(name));
        }

        for folder in entry.folder_columns {
            // Some writers keep the partition columns in the files too, with their types.
            let is_same = |column: &Column| same_name(column.field.name(), &folder.name);
            if !source.columns.iter().any(is_same) {
                source.columns.push(Column::untyped(&folder.name));
                source
                    .folder_values
                    .push(folder.value.filter(|own| !options.null.has(own.as_bytes())));
            }
        }
        let fields: Fields = source.columns.iter().map(|c| Arc::clone(&c.field)).collect();
        source.schema = Arc::new(Schema::new(fields));
        let (totals, notes) = (Totals::new(options.totals_row), Arc::clone(notes));
        source.content = Some(Content { file, format, decoder, totals, notes });
        Ok(source)
    }

    pub fn format(&self) -> Option<Format> {
        self.content.as_ref().map(|content| content.format)
    }

    pub fn has_folder_columns(&self) -> bool {
        !self.folder_values.is_empty()
    }
}

fn decoder(
    file: &FileCursor,
    format: Format,
    options: &ReadOptions,
    notes: &Arc<Notes>,
) -> Result<Box<dyn Decoder>> {
    Ok(match format {
        Format::Csv | Format::Tsv => Box::new(csv::Csv::open(file, format, options, notes)?),
        Format::Json | Format::JsonLines => {
            Box::new(json::Json::open(file, format, options, notes)?)
        }
        Format::Parquet => Box::new(parquet::Parquet::open(file)?),
        Format::Arrow => Box::new(arrow::Arrow::open(file)?),
        Format::Xlsx => Box::new(xlsx::Xlsx::open(file, options, notes)?),
        Format::Table | Format::Debezium | Format::Canal | Format::Maxwell => {
            return Err(Error::usage(message!(
                "rows cannot be read as {format}; pass another ",
                INPUT_FORMAT
            )));
        }
    })
}

/// Runs one step of decoding. A changed file explains any other failure, so it is reported first.
/// The libraries for binary formats panic on some corrupt files.
fn guarded<T>(
    file: &InputFile,
    cursor: &FileCursor,
    format: Format,
    step: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    file.check_unchanged(cursor)?;
    outcome.unwrap_or_else(|_| Err(unreadable(&file.name, format, "it is corrupt")))
}

impl Source for FileSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn is_untyped(&self, column: usize) -> bool {
        self.columns[column].is_untyped
    }

    fn spells_binary_in_hex(&self, column: usize) -> bool {
        self.is_untyped(column) || matches!(self.format(), Some(Format::Json | Format::JsonLines))
    }

    fn states_no_rows(&self) -> bool {
        self.states_no_rows
    }

    fn holds_json(&self, column: usize) -> bool {
        self.content.as_ref().is_some_and(|content| content.decoder.holds_json(column))
    }

    fn delimiter(&self) -> Option<u8> {
        self.content.as_ref()?.decoder.delimiter()
    }

    fn is_sheet(&self) -> bool {
        self.format() == Some(Format::Xlsx)
    }

    fn can_restart(&self) -> bool {
        true
    }

    fn is_named(&self, column: usize) -> bool {
        self.columns[column].is_named
    }

    fn work(&self) -> Option<u64> {
        Some(self.content.as_ref().map_or(0, |content| content.file.length()))
    }

    fn ends_within_a_line(&self) -> bool {
        self.content.as_ref().is_some_and(|content| content.file.ends_within_a_line())
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        self.read_canonical(pass, &[])
    }

    fn read_canonical(
        &self,
        pass: SourcePass<'_>,
        canonical: &[(usize, Canonical)],
    ) -> Result<SourceBatches<'_>> {
        let SourcePass { columns, batch_bytes, is_lenient, decimal_comma, .. } = pass;
        let Some(Content { file, format, decoder, totals, notes }) = &self.content else {
            return Ok(Box::new(iter::empty()));
        };
        let schema = self.schema.project(columns).map_err(|e| Error::usage(e.to_string()))?;
        let schema = Arc::new(schema);
        let own_count = self.columns.len() - self.folder_values.len();
        let (own, folders) = columns.split_at(columns.partition_point(|&c| c < own_count));
        let folder_values: Vec<_> = folders
            .iter()
            .map(|column| self.folder_values[column - own_count].as_deref())
            .collect();

        let cursor = file.open()?;
        let columns = own.to_vec();
        let request =
            Request { file: cursor.clone(), columns, batch_bytes, is_lenient, decimal_comma };
        let start = || Ending::read(totals, &**decoder, request, canonical, notes);
        let mut pass = Some((guarded(file, &cursor, *format, start)?, cursor));
        let mut work_done = 0;
        Ok(Box::new(iter::from_fn(move || {
            // Taken, so that the end or an error closes the file and ends the pass.
            let (mut batches, cursor) = pass.take()?;
            let batch = guarded(file, &cursor, *format, || {
                let Some(batch) = batches.next().transpose()? else { return Ok(None) };

                let batch = assemble(batch, &folder_values, &schema, notes.spell);
                batch.map(Some).map_err(|error| unreadable(&file.name, *format, error))
            });
            let batch = batch.transpose()?;
            let work = cursor.bytes_read().min(file.length()) - work_done;
            work_done += work;
            pass = batch.is_ok().then_some((batches, cursor));
            Some(batch.map(|batch| batch.with_work(work)))
        })))
    }
}

fn assemble(
    Batch { rows, mut columns, lines, ragged, missing, words, .. }: Batch,
    folder_values: &[Option<&str>],
    schema: &SchemaRef,
    spell: Spell,
) -> Result<SourceBatch, arrow_schema::ArrowError> {
    let mut fields = schema.fields().to_vec();
    for (column, field) in columns.iter_mut().zip(&mut fields) {
        if !words.is_empty() && *column.data_type() == DataType::Int64 {
            *field = Arc::new(Field::new(field.name(), DataType::Int64, true));
        }
        *column = logical::spelled(column, field.data_type())?;
    }
    let schema = if words.is_empty() { Arc::clone(schema) } else { Arc::new(Schema::new(fields)) };
    columns.extend(folder_values.iter().map(|&value| -> ArrayRef {
        Arc::new(iter::repeat_n(value, rows).collect::<StringArray>())
    }));
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    let rows = RecordBatch::try_new_with_options(schema, columns, &options)?;
    let batch = match lines {
        Some(lines) => SourceBatch::new(rows).with_lines(lines),
        None => SourceBatch::new(rows),
    };
    let batch = missing
        .into_iter()
        .fold(batch.with_words(words), |batch, (at, cells)| batch.with_missing(at, cells));
    Ok(ragged.into_iter().fold(batch, |batch, row| {
        batch.with_ragged_row(row.line, row.text, spell.text(&row.reason))
    }))
}
