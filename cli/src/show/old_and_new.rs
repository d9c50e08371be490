//! A diff's old and new values in one cell each, so that it is no wider than its table.

use std::sync::Arc;

use zstore::Result;
use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use zstore::arrow_schema::{DataType, Field, Schema, SchemaRef};
use zstore::plumbing::TextColumn;
use zstore_formats::RowWriter;

pub struct OldAndNew {
    /// The diff's columns without the old ones, which follow them.
    schema: SchemaRef,
    /// The columns that have old ones.
    values: Vec<usize>,
    null: String,
}

impl OldAndNew {
    pub fn new(diff: &Schema, values: Vec<usize>, null: &str) -> Self {
        let shown = diff.fields().iter().take(diff.fields().len() - values.len());
        let fields = shown.enumerate().map(|(at, field)| match values.contains(&at) {
            true => Field::new(field.name(), DataType::Utf8, true),
            false => Field::clone(field),
        });
        Self { schema: Arc::new(Schema::new(Vec::from_iter(fields))), values, null: null.into() }
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    pub fn write(
        &self,
        mut writer: RowWriter,
        changes: impl Iterator<Item = Result<RecordBatch>>,
    ) -> Result<()> {
        for batch in changes {
            let batch = batch?;
            let (shown, olds) = batch.columns().split_at(self.schema.fields().len());
            let (mut columns, mut has_changed) = (shown.to_vec(), vec![Vec::new(); shown.len()]);
            for (&at, old) in self.values.iter().zip(olds) {
                (columns[at], has_changed[at]) =
                    self.merge(shown[0].as_string(), old, &shown[at])?;
            }
            let batch = RecordBatch::try_new(self.schema(), columns).expect("the values are text");
            writer.write_emphasized(&batch, |row, at| has_changed[at].get(row) == Some(&true))?;
        }
        writer.finish()
    }

    /// The cells of one column, and whether each has changed.
    fn merge(
        &self,
        changes: &StringArray,
        old: &ArrayRef,
        new: &ArrayRef,
    ) -> Result<(ArrayRef, Vec<bool>)> {
        let (olds, news) = (TextColumn::new(old)?, TextColumn::new(new)?);
        let cells = (0..changes.len()).map(|row| match (text(&olds, row), text(&news, row)) {
            (old, new) if old != new && changes.value(row) == "update" => {
                (Some(format!("{} → {}", self.shown(old), self.shown(new))), true)
            }
            (_, new) => (new, false),
        });
        let (cells, has_changed): (Vec<_>, _) = cells.unzip();
        Ok((Arc::new(StringArray::from(cells)), has_changed))
    }

    /// In quotes where it could be mistaken, as a table's cell is.
    fn shown(&self, value: Option<String>) -> String {
        match value {
            None => self.null.clone(),
            Some(text) if text.is_empty() || text.trim() != text || text == self.null => {
                format!("\"{text}\"")
            }
            Some(text) => text,
        }
    }
}

fn text(column: &TextColumn, row: usize) -> Option<String> {
    (!column.is_null(row)).then(|| {
        let mut bytes = Vec::new();
        column.write(row, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    })
}
