//! The parsed rows of a file, or of a part of one between truncates, as a [`Source`].

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{ArrayRef, RecordBatch, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use zstore::plumbing::log_fields;
use zstore::{ColumnType, Error, Result, Source, SourceBatch, SourceBatches, SourcePass};

use super::column::Evidence;
use super::piece::{CELLS, KEEPS, Kept, LINES, LOG_COLUMNS, Piece, Spool};

/// What all the sources of a log have in common.
pub(super) struct Shared {
    schema: SchemaRef,
    /// One for each column after the log's own.
    evidence: Vec<Evidence>,
    spool: Spool,
}

impl Shared {
    pub fn new(columns: Vec<(String, Evidence)>, spool: Spool) -> Self {
        let fields = columns.iter().map(|(name, _)| Field::new(name, DataType::Utf8, true));
        let schema = Arc::new(Schema::new(Vec::from_iter(log_fields().into_iter().chain(fields))));
        Self { schema, evidence: columns.into_iter().map(|(_, own)| own).collect(), spool }
    }
}

pub(super) struct KeptPiece {
    pub piece: Piece,
    pub kept: Kept,
    /// What its lines count from.
    pub first_line: u64,
}

pub(super) struct LogSource {
    pub name: Arc<str>,
    pub shared: Arc<Shared>,
    pub pieces: Vec<KeptPiece>,
}

impl LogSource {
    fn evidence(&self, column: usize) -> Option<&Evidence> {
        self.shared.evidence.get(column.checked_sub(LOG_COLUMNS)?)
    }

    fn batch(&self, own: &KeptPiece, columns: &[usize], schema: &SchemaRef) -> Result<SourceBatch> {
        let (piece, arrays) = (&own.piece, self.shared.spool.fetch(&own.kept)?);
        // For each of the source's columns, its cells and which of them are unchanged.
        let mut found = vec![None; self.shared.schema.fields().len()];
        (0..LOG_COLUMNS).for_each(|at| found[at] = Some((&arrays[at], None)));
        let mut rest = arrays[CELLS..].iter();
        for column in &piece.columns {
            let cells = rest.next();
            let unchanged = if column.has_unchanged { rest.next() } else { None };
            found[LOG_COLUMNS + column.place] = cells.map(|cells| (cells, unchanged));
        }
        let nulls = new_null_array(&DataType::Utf8, piece.rows);
        let lacking = (&nulls, piece.keeps.then(|| &arrays[KEEPS]));
        let wanted = columns.iter().map(|&column| found[column].unwrap_or(lacking));
        let cells: Vec<ArrayRef> = wanted.clone().map(|(cells, _)| Arc::clone(cells)).collect();
        let rows = RecordBatch::try_new(Arc::clone(schema), cells);
        let rows = rows.map_err(|error| Error::usage(error.to_string()))?;
        let lines = arrays[LINES].as_primitive::<UInt32Type>().values();
        let lines = lines.iter().map(|&line| own.first_line + u64::from(line)).collect();
        let unchanged = wanted.enumerate().filter_map(|(at, (_, cells))| Some((at, cells?)));
        Ok(unchanged.fold(SourceBatch::new(rows).with_lines(lines), |batch, (at, cells)| {
            batch.with_unchanged(at, cells.as_boolean().clone())
        }))
    }
}

impl Source for LogSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.shared.schema)
    }

    fn is_untyped(&self, column: usize) -> bool {
        self.evidence(column)
            .is_some_and(|own| own.declared.is_none() && !own.has_text && !own.has_nested)
    }

    fn type_of_text(&self, column: usize) -> Option<ColumnType> {
        self.evidence(column)?.declared
    }

    fn spells_binary_in_hex(&self, _: usize) -> bool {
        true
    }

    fn holds_json(&self, column: usize) -> bool {
        self.evidence(column).is_some_and(|own| own.has_nested)
    }

    fn can_restart(&self) -> bool {
        true
    }

    fn has_unchanged_cells(&self) -> bool {
        self.pieces.iter().any(|KeptPiece { piece, .. }| {
            piece.keeps && piece.columns.len() < self.shared.evidence.len()
                || piece.columns.iter().any(|column| column.has_unchanged)
        })
    }

    fn release(&self) {
        self.pieces.iter().for_each(|own| self.shared.spool.release(&own.kept));
    }

    fn work(&self) -> Option<u64> {
        Some(self.pieces.iter().map(|own| own.piece.rows as u64).sum())
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        let columns = pass.columns.to_vec();
        let schema = self.shared.schema.project(&columns);
        let schema = Arc::new(schema.map_err(|error| Error::usage(error.to_string()))?);
        Ok(Box::new(self.pieces.iter().map(move |own| self.batch(own, &columns, &schema))))
    }
}
