//! A folder to make files in, and sources as text to compare.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::TimestampMicrosecondType;
use arrow_array::{ArrayRef, RecordBatch};
use tempfile::TempDir;
use zstore::{ErrorKind, Remedy, Result, Source, SourcePass};
use zstore_formats::{Format, ReadOptions, RowWriter, WriteOptions};
use zstore_testkit::{Row, cells};

pub struct Scratch(pub TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn open(&self, name: &str, content: impl AsRef<[u8]>) -> Box<dyn Source> {
        zstore_formats::open([self.file(name, content)], &ReadOptions::new()).unwrap().remove(0)
    }
}

/// Each row's line, if it has one, and its cells.
pub type NumberedRows = Vec<(Option<u64>, Row)>;

pub fn rows(source: &dyn Source, batch_bytes: usize) -> Result<NumberedRows> {
    let columns: Vec<_> = (0..source.schema().fields().len()).collect();
    let mut rows = Vec::new();
    for batch in source.read(SourcePass::new(&columns, batch_bytes))? {
        let batch = batch?;
        let arrays = batch.rows().columns().iter().map(|array| ("", without_zone(array)));
        let texts = cells(&self::batch(arrays)).into_iter().enumerate();
        rows.extend(texts.map(|(at, row)| (batch.lines().map(|lines| lines[at]), row)));
    }
    Ok(rows)
}

/// Instants as their times in UTC.
fn without_zone(array: &ArrayRef) -> ArrayRef {
    match array.as_primitive_opt::<TimestampMicrosecondType>() {
        Some(times) => Arc::new(times.clone().with_timezone_opt(None::<String>)),
        None => Arc::clone(array),
    }
}

/// The header and the rows, with `|` between cells, ` / ` between rows and `~` for NULL.
pub fn show(source: &dyn Source) -> Result<String> {
    let schema = source.schema();
    let names: Vec<_> = schema.fields().iter().map(|field| field.name().as_str()).collect();
    let mut lines = vec![names.join("|")];
    for (_, cells) in rows(source, 1 << 20)? {
        lines.push(cells.iter().map(|c| c.as_deref().unwrap_or("~")).collect::<Vec<_>>().join("|"));
    }
    Ok(lines.join(" / "))
}

pub fn read(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<String> {
    let scratch = Scratch::new();
    show(&*zstore_formats::open([scratch.file(name, content)], options)?[0])
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, words: &[&str]) {
    let error = outcome.err().expect("a refusal");
    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    let text = error.message().spelled(as_flag);
    assert!(words.iter().all(|word| text.contains(word)), "{text} lacks {words:?}");
}

/// A remedy as the command spells it.
pub fn as_flag(remedy: &Remedy) -> String {
    let flag = remedy.option().map(|option| format!("--{}", option.replace('_', "-")));
    let words = [remedy.command(), remedy.subject(), flag.as_deref(), remedy.value()];
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}

pub fn batch(columns: impl IntoIterator<Item = (&'static str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter(columns).unwrap()
}

pub fn written(rows: &RecordBatch, format: Format, options: &WriteOptions) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = RowWriter::new(&mut bytes, format, rows.schema(), options)?;
    writer.write(rows)?;
    writer.finish()?;
    Ok(bytes)
}
