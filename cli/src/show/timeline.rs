//! One key's versions as a timeline: what happened, when, and which cells changed.

use std::sync::Arc;

use zstore::Result;
use zstore::arrow_array::{ArrayRef, RecordBatch, StringArray};
use zstore::arrow_schema::{DataType, Field, Schema, SchemaRef};
use zstore_formats::RowWriter;

/// How a version began and ended.
#[derive(Clone, Copy)]
pub struct Event {
    /// It starts where the one before it ends.
    is_update: bool,
    /// It ends, and no other starts there.
    is_deleted: bool,
}

impl Event {
    /// The rail joins the versions of each unbroken life of the key.
    fn label(self, next: Option<&Event>) -> &'static str {
        let goes_on = next.is_some_and(|next| next.is_update);
        match (self.is_update, goes_on, self.is_deleted) {
            (false, true, _) => "┌ inserted",
            (false, false, false) => "─ inserted",
            (false, false, true) => "─ inserted, then deleted",
            (true, true, _) => "├ updated",
            (true, false, false) => "└ updated",
            (true, false, true) => "└ updated, then deleted",
        }
    }
}

/// What all of a key's versions tell.
#[derive(Default)]
pub struct Survey {
    pub events: Vec<Event>,
    /// The columns that have more than one value, and those that have not.
    pub changing: Vec<usize>,
    pub constant: Vec<usize>,
    pub first: Option<RecordBatch>,
}

impl Survey {
    /// The last two columns of `versions` are their starts, and their exclusive ends or NULL.
    pub fn of(versions: impl Iterator<Item = Result<RecordBatch>>) -> Result<Self> {
        let (mut survey, mut last_end) = (Self::default(), None::<ArrayRef>);
        for batch in versions {
            let batch = batch?;
            let (own, [starts, ends]) =
                batch.columns().split_last_chunk().expect("versions have intervals");
            let first = survey.first.get_or_insert_with(|| {
                survey.constant.extend(0..own.len());
                batch.slice(0, 1)
            });
            for row in 0..batch.num_rows() {
                let is_update = last_end.replace(ends.slice(row, 1)) == Some(starts.slice(row, 1));
                if let Some(before) = survey.events.last_mut() {
                    before.is_deleted = !is_update;
                }
                survey.events.push(Event { is_update, is_deleted: ends.is_valid(row) });
                let differs = |at: &mut usize| *own[*at].slice(row, 1) != **first.column(*at);
                survey.changing.extend(survey.constant.extract_if(.., differs));
            }
        }
        survey.changing.sort_unstable();
        Ok(survey)
    }
}

pub struct Timeline {
    /// The labels, then the shown columns.
    schema: SchemaRef,
    /// Where each shown column is in the batches.
    shown: Vec<usize>,
    is_compared: Vec<bool>,
}

impl Timeline {
    /// Shows these columns of `schema`, and marks changes in the `compared` ones.
    pub fn new(schema: &Schema, shown: Vec<usize>, compared: &[&str]) -> Self {
        let mut fields = vec![Field::new("", DataType::Utf8, false)];
        fields.extend(shown.iter().map(|&column| schema.field(column).clone()));
        let is_compared = fields.iter().map(|f| compared.contains(&f.name().as_str())).collect();
        Self { schema: Arc::new(Schema::new(fields)), shown, is_compared }
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// `versions` are the first of those that `events` tell of.
    pub fn write(
        &self,
        mut writer: RowWriter,
        versions: impl Iterator<Item = Result<RecordBatch>>,
        events: &[Event],
    ) -> Result<()> {
        let mut labels = events.iter().enumerate().map(|(at, e)| e.label(events.get(at + 1)));
        let mut last_row: Option<RecordBatch> = None;
        for batch in versions {
            let batch = batch?;
            let labels: Vec<_> = labels.by_ref().take(batch.num_rows()).collect();
            let mut columns: Vec<ArrayRef> = vec![Arc::new(StringArray::from(labels))];
            columns.extend(self.shown.iter().map(|&column| Arc::clone(batch.column(column))));
            let batch = RecordBatch::try_new(self.schema(), columns).expect("one event a version");
            writer.write_emphasized(&batch, |row, column| {
                let cell = |batch: &RecordBatch, row| batch.column(column).slice(row, 1);
                let above = match row {
                    0 => last_row.as_ref().map(|last| cell(last, 0)),
                    _ => Some(cell(&batch, row - 1)),
                };
                self.is_compared[column] && above.is_some_and(|above| *above != *cell(&batch, row))
            })?;
            last_row = Some(batch.slice(batch.num_rows() - 1, 1));
        }
        writer.finish()
    }
}

#[cfg(test)]
mod tests {
    use zstore::arrow_array::Int64Array;
    use zstore_formats::{Format, WriteOptions};

    use super::*;

    fn version(size: Option<i64>, start: i64, end: Option<i64>) -> Result<RecordBatch> {
        let cells = [("size", size), ("from", Some(start)), ("to", end)];
        let columns = cells.map(|(n, cell)| (n, Arc::new(Int64Array::from(vec![cell])) as _, true));
        Ok(RecordBatch::try_from_iter_with_nullable(columns).unwrap())
    }

    fn render(options: WriteOptions) -> String {
        let rows = [(Some(7), 1, Some(2)), (None, 2, Some(3)), (None, 5, None)];
        let versions = || rows.into_iter().map(|(size, start, end)| version(size, start, end));
        let timeline =
            Timeline::new(&versions().next().unwrap().unwrap().schema(), vec![1, 2, 0], &["size"]);
        let mut text = Vec::new();
        let writer = RowWriter::new(&mut text, Format::Table, timeline.schema(), &options).unwrap();
        timeline.write(writer, versions(), &Survey::of(versions()).unwrap().events).unwrap();
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn changes_are_marked_across_batches_without_color() {
        assert_eq!(
            render(WriteOptions::new()).lines().skip(2).collect::<Vec<_>>(),
            [
                "┌ inserted                  1     2     7",
                "└ updated, then deleted     2     3  NULL*",
                "─ inserted                  5  NULL  NULL",
            ]
        );
    }

    #[test]
    fn color_marks_only_the_changed_cell() {
        let text = render(WriteOptions::new().color(true));
        assert_eq!(text.matches("\x1b[1;33m").count(), 1);
        assert!(text.contains("3  \x1b[1;33mNULL\x1b[0m\n"), "{text}");
    }
}
