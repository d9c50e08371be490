//! Splitting rows among partition folders. Rows are held until they fill the budget, and then each
//! partition that has any gets one more file, so no thread has more than one file open.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{ArrowError, Schema};
use arrow_select::interleave::interleave_record_batch;
use rayon::prelude::*;
use zstore::plumbing::TextColumn;
use zstore::{Error, ErrorKind, Result};

use super::ExportSummary;
use super::folder::NewFolder;
use super::names::folder_name;

/// A held batch, and a row of it.
type RowAddress = (usize, usize);

/// Rows are gathered for a file in pieces of about this size.
const GATHERED_BYTES: usize = 4 << 20;
/// No UTF-8 has these bytes.
const NULL: u8 = 0xfe;
const END: u8 = 0xff;

pub(super) struct Partitions<'a> {
    folder: &'a NewFolder,
    schema: &'a Schema,
    partition_columns: Vec<usize>,
    file_columns: Vec<usize>,
    budget_bytes: usize,
    held: Vec<RecordBatch>,
    held_bytes: usize,
    /// Where each partition is in `partitions`, by the text of its values.
    numbers: HashMap<Vec<u8>, usize>,
    partitions: Vec<Partition>,
    created: HashSet<PathBuf>,
    rows: u64,
}

struct Partition {
    path: PathBuf,
    held_rows: Vec<RowAddress>,
    files: u64,
}

impl<'a> Partitions<'a> {
    pub fn new(
        folder: &'a NewFolder,
        schema: &'a Schema,
        partition_columns: Vec<usize>,
        budget_bytes: usize,
    ) -> Self {
        let file_columns = (0..schema.fields().len()).filter(|at| !partition_columns.contains(at));
        Self {
            folder,
            schema,
            file_columns: file_columns.collect(),
            partition_columns,
            budget_bytes,
            held: Vec::new(),
            held_bytes: 0,
            numbers: HashMap::new(),
            partitions: Vec::new(),
            created: HashSet::new(),
            rows: 0,
        }
    }

    pub fn push(&mut self, batch: &RecordBatch) -> Result<()> {
        let columns = self.partition_columns.iter().map(|&at| TextColumn::new(batch.column(at)));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let (mut values, mut previous, mut number) = (Vec::new(), Vec::new(), 0);
        for row in 0..batch.num_rows() {
            values.clear();
            for column in &columns {
                if column.is_null(row) {
                    values.push(NULL)
                } else {
                    column.write(row, &mut values)
                }
                values.push(END);
            }
            if values != previous {
                number = self.number_of(&values)?;
                std::mem::swap(&mut values, &mut previous);
            }
            self.partitions[number].held_rows.push((self.held.len(), row));
        }
        let rows = batch.project(&self.file_columns).map_err(cannot_split)?;
        self.rows += rows.num_rows() as u64;
        self.held_bytes += rows.get_array_memory_size() + rows.num_rows() * size_of::<RowAddress>();
        self.held.push(rows);
        if self.held_bytes >= self.budget_bytes { self.write_held() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<ExportSummary> {
        self.write_held()?;
        Ok(ExportSummary { rows: self.rows, files: self.partitions.iter().map(|p| p.files).sum() })
    }

    fn number_of(&mut self, values: &[u8]) -> Result<usize> {
        if let Some(&number) = self.numbers.get(values) {
            return Ok(number);
        }
        let mut path = PathBuf::new();
        for (&column, value) in self.partition_columns.iter().zip(values.split(|&b| b == END)) {
            path.push(folder_name(self.schema.field(column).name(), str::from_utf8(value).ok())?);
            if self.created.insert(path.clone()) {
                self.folder.create_folder(&path)?;
            }
        }
        self.numbers.insert(values.into(), self.partitions.len());
        self.partitions.push(Partition { path, held_rows: Vec::new(), files: 0 });
        Ok(self.partitions.len() - 1)
    }

    fn write_held(&mut self) -> Result<()> {
        let (held, held_bytes) =
            (std::mem::take(&mut self.held), std::mem::take(&mut self.held_bytes));
        let Some(schema) = held.first().map(RecordBatch::schema) else { return Ok(()) };
        let row_bytes = held_bytes / held.iter().map(RecordBatch::num_rows).sum::<usize>();
        let (folder, piece_rows) = (self.folder, GATHERED_BYTES.div_ceil(row_bytes));
        let write = |partition: &mut Partition| {
            let rows = std::mem::take(&mut partition.held_rows);
            let pieces = rows.chunks(piece_rows).map(|rows| gather(&held, rows));
            folder.write_file(&partition.path, partition.files, Arc::clone(&schema), pieces)?;
            partition.files += 1;
            Ok(())
        };
        // A thread that waits for a file's columns takes up other work, which could be another
        // file. Writing a few at a time bounds those that are open.
        let mut waiting: Vec<_> =
            self.partitions.iter_mut().filter(|p| !p.held_rows.is_empty()).collect();
        waiting
            .chunks_mut(rayon::current_num_threads() * 4)
            .try_for_each(|some| some.par_iter_mut().try_for_each(|partition| write(partition)))
    }
}

/// Interleaving looks at every batch that it is given, so it is given only those that `rows` span.
fn gather(held: &[RecordBatch], rows: &[RowAddress]) -> Result<RecordBatch> {
    let (first, last) = (rows[0].0, rows[rows.len() - 1].0);
    let rows: Vec<_> = rows.iter().map(|&(batch, row)| (batch - first, row)).collect();
    let batches: Vec<_> = held[first..=last].iter().collect();
    interleave_record_batch(&batches, &rows).map_err(cannot_split)
}

fn cannot_split(cause: ArrowError) -> Error {
    Error::new(ErrorKind::Io, "cannot split the rows into partitions").caused_by(cause)
}
