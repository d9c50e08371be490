//! Writing the table's Parquet files, and reading them again.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use zstore::plumbing::Feed;
use zstore::{Error, Result};

use super::actions::{Add, Texts, now_millis};
use super::folder::{Folder, file_id};
use super::{identity, statistics};
use crate::mirror::instants_in;
use crate::write::{ParquetTypes, copy_with_last_column};
use crate::{Format, RowWriter, WriteOptions};

/// A file ends at either of these. Without deletion vectors, it is what one changed row rewrites.
pub(super) const FILE_ROWS: usize = 1 << 19;
pub(super) const FILE_BYTES: usize = 128 << 20;
const BATCH_BYTES: usize = 4 << 20;

/// The least and the greatest identity in a file of versions: their first bytes, in hex.
pub(super) const RANGE_TAGS: [&str; 2] = ["zstore.least", "zstore.greatest"];
const RANGE_BYTES: usize = 48;
/// The CRC-32 of the whole file. Without it, a copy would pass damage on.
const CHECKSUM_TAG: &str = "zstore.crc32";

pub(super) fn range_prefix(identity: &[u8]) -> &[u8] {
    &identity[..identity.len().min(RANGE_BYTES)]
}

pub(super) struct Layout<'a> {
    pub folder: &'a dyn Folder,
    /// The version of the table that is being written.
    pub version: u64,
    pub schema: SchemaRef,
    /// The places of key and start, in a history table.
    pub identity: Option<&'a [usize]>,
}

impl<'a> Layout<'a> {
    pub fn new(folder: &'a dyn Folder, feed: &'a Feed, version: u64) -> Self {
        let fields = feed.columns.iter().map(|column| {
            let data_type = match column.column_type().arrow_type() {
                DataType::Timestamp(unit, Some(_)) => DataType::Timestamp(unit, Some("UTC".into())),
                other => other,
            };
            Field::new(column.name(), data_type, true)
        });
        let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
        Self { folder, version, schema, identity: feed.has_versions.then_some(&feed.identity) }
    }

    fn open(&self, name: &str) -> Result<ParquetRecordBatchReaderBuilder<File>> {
        ParquetRecordBatchReaderBuilder::try_new(self.folder.open(name)?)
            .map_err(|error| self.folder.unreadable(name, error))
    }

    /// Passes these columns of a file's rows to `visit`. One that was added since is NULL.
    pub fn read(
        &self,
        name: &str,
        columns: &[usize],
        mut visit: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let schema = Arc::new(self.schema.project(columns).expect("they are the table's"));
        let builder = self.open(name)?;
        let stored =
            schema.fields().iter().filter_map(|f| builder.schema().index_of(f.name()).ok());
        let mask = ProjectionMask::roots(builder.parquet_schema(), stored);
        let groups = builder.metadata().row_groups().iter();
        let row_bytes = groups.map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
        let rows = (BATCH_BYTES / row_bytes.unwrap_or(1).max(1) as usize).clamp(1, 1 << 14);
        let batches = builder.with_projection(mask).with_batch_size(rows).build();
        for batch in batches.map_err(|error| self.folder.unreadable(name, error))? {
            let batch = batch.and_then(|batch| {
                let arrays =
                    schema.fields().iter().map(|field| match batch.column_by_name(field.name()) {
                        Some(array) => array.clone(),
                        None => new_null_array(field.data_type(), batch.num_rows()),
                    });
                RecordBatch::try_new(schema.clone(), arrays.collect())
            });
            visit(batch.map_err(|error| self.folder.unreadable(name, error))?)?;
        }
        Ok(())
    }

    fn checksum(&self, name: &str) -> Result<String> {
        let mut file = BufReader::with_capacity(128 << 10, self.folder.open(name)?);
        let mut hasher = crc32fast::Hasher::new();
        loop {
            let bytes = file.fill_buf().map_err(|error| self.folder.unreadable(name, error))?;
            if bytes.is_empty() {
                return Ok(format!("{:08x}", hasher.finalize()));
            }
            hasher.update(bytes);
            file.consume(file.buffer().len());
        }
    }

    /// Refuses a file that fails its checksum.
    pub fn check(&self, file: &Add) -> Result<()> {
        let noted = file.tag(CHECKSUM_TAG);
        match noted.is_empty() || noted == self.checksum(&file.path)? {
            true => Ok(()),
            false => Err(self.folder.unreadable(&file.path, "it is damaged")),
        }
    }

    /// A copy of a [checked](Self::check) file with this last column, unless it lacks some column
    /// or a checksum.
    pub fn copy(&self, file: &Add, last: &ArrayRef) -> Result<Option<Add>> {
        let counts =
            file.stats.as_deref().and_then(|own| statistics::null_counts(&self.schema, own));
        let Some(mut nulls) = counts.filter(|_| !file.tag(CHECKSUM_TAG).is_empty()) else {
            return Ok(None);
        };
        nulls.pop();
        nulls.push(last.null_count() as u64);
        let (name, path, options) = self.new_file();
        let original = self.folder.open(&file.path)?;
        copy_with_last_column(&original, &self.schema, last, &path, &options)?;
        // It leaves the table, so the next copy may have its pages. Fresh ones can cost far more.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(&original, 0, None, rustix::fs::Advice::DontNeed);
        self.add(name, &nulls, file.tags.clone().unwrap_or_default()).map(Some)
    }

    /// Its name, and where and how to write it.
    fn new_file(&self) -> (String, PathBuf, WriteOptions) {
        let name = format!("part-{}.parquet", file_id(self.version));
        let (path, options) = self.folder.new_file(&name);
        (name, path, options.parquet_types(ParquetTypes::Portable))
    }

    /// Keeps a new file, and describes it. `nulls` are each column's.
    fn add(&self, name: String, nulls: &[u64], mut tags: Texts) -> Result<Add> {
        let (path, _) = self.folder.new_file(&name);
        let size = path.metadata().map_err(|error| Error::io("read", &path, error))?.len();
        let stats = statistics::of_file(&self.schema, self.open(&name)?.metadata(), nulls);
        tags.insert(CHECKSUM_TAG.into(), self.checksum(&name)?);
        self.folder.keep(&name)?;
        Ok(Add {
            path: name,
            partition_values: Default::default(),
            size,
            modification_time: now_millis(),
            data_change: true,
            stats: Some(stats),
            tags: Some(tags),
            deletion_vector: None,
        })
    }
}

/// Rows on their way into as many files as they need.
pub(super) struct NewFiles<'a> {
    layout: &'a Layout<'a>,
    tags: Texts,
    current: Option<NewFile>,
    finished: Vec<Add>,
}

struct NewFile {
    name: String,
    writer: RowWriter<'static>,
    rows: usize,
    bytes: usize,
    nulls: Vec<u64>,
    range: Option<[Vec<u8>; 2]>,
}

impl<'a> NewFiles<'a> {
    pub fn new(layout: &'a Layout<'a>, tags: Texts) -> Self {
        Self { layout, tags, current: None, finished: Vec::new() }
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let Layout { schema, identity, .. } = self.layout;
        let columns = batch.columns().iter().map(|column| instants_in(column, Some("UTC")));
        let batch =
            RecordBatch::try_new(schema.clone(), columns.collect()).expect("they are the table's");
        let file = match &mut self.current {
            Some(file) => file,
            None => {
                let (name, path, options) = self.layout.new_file();
                let writer = RowWriter::create(path, Format::Parquet, schema.clone(), &options)?;
                let nulls = vec![0; batch.num_columns()];
                self.current.insert(NewFile { name, writer, rows: 0, bytes: 0, nulls, range: None })
            }
        };
        file.writer.write(&batch)?;
        file.rows += batch.num_rows();
        for (column, nulls) in batch.columns().iter().zip(&mut file.nulls) {
            *nulls += column.null_count() as u64;
            file.bytes += column.to_data().get_slice_memory_size().unwrap_or(0);
        }
        if let Some(places) = identity {
            identity::each(&batch.project(places).expect("they are the table's"), |bytes| {
                let bytes = range_prefix(bytes);
                match &mut file.range {
                    None => file.range = Some([bytes.into(), bytes.into()]),
                    Some([_, greatest]) if bytes > &greatest[..] => bytes.clone_into(greatest),
                    Some([least, _]) if bytes < &least[..] => bytes.clone_into(least),
                    Some(_) => {}
                }
            });
        }
        if file.rows >= FILE_ROWS || file.bytes >= FILE_BYTES { self.end_file() } else { Ok(()) }
    }

    fn end_file(&mut self) -> Result<()> {
        let Some(NewFile { name, writer, nulls, range, .. }) = self.current.take() else {
            return Ok(());
        };
        writer.finish()?;
        let mut tags = self.tags.clone();
        tags.extend(
            RANGE_TAGS.map(String::from).into_iter().zip(range.iter().flatten().map(hex::encode)),
        );
        self.finished.push(self.layout.add(name, &nulls, tags)?);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Add>> {
        self.end_file().map(|()| self.finished)
    }
}
