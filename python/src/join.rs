//! A join that gives the caller's own columns back as they were.
//!
//! The library reads an input in the store's types, which have no 32-bit integers, nanoseconds or
//! lists. So each row is numbered on its way in, and the result takes the caller's cells by number.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Int64Array, RecordBatch};
use zstore::arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use zstore::plumbing::same_name;
use zstore::{Result, Scan};
use zstore_formats::Format;
use zstore_jobs::{JoinRequest, Session};

use crate::input::{Supplied, unreadable};
use crate::rows::Stream;

const NUMBER: &str = "zstore: the row's number";

#[derive(Clone)]
pub struct Joined {
    pub scan: Scan,
    own: Arc<OwnRows>,
}

#[derive(Default)]
struct OwnRows {
    batches: Vec<RecordBatch>,
    /// The number of each batch's first row.
    starts: Vec<i64>,
    /// The columns that keep their names, and their places in a batch.
    columns: Vec<(Field, usize)>,
}

pub fn run(request: &JoinRequest, session: &Session, supplied: Option<Supplied>) -> Result<Joined> {
    let (own, input) = match supplied {
        Some(supplied) => {
            let own = OwnRows::new(request, supplied.into_batches()?);
            let numbered = own.numbered().map_err(unreadable)?;
            (own, Some(numbered.into()))
        }
        None => (OwnRows::default(), None),
    };
    let joined = Joined { scan: request.run(session, input, Format::Arrow)?, own: own.into() };
    joined.schema().map(|_| joined)
}

impl Joined {
    pub fn schema(&self) -> Result<SchemaRef> {
        let read = self.scan.schema()?;
        let shown = read.fields().iter().filter(|field| field.name() != NUMBER);
        let shown =
            shown.map(|field| self.own.find(field).map_or(&**field, |(own, _)| own).clone());
        Ok(Schema::new(Vec::from_iter(shown)).into())
    }

    pub fn stream(self) -> Result<Stream> {
        if self.own.batches.is_empty() {
            return Ok(Box::new(self.scan.batches()?));
        }
        let schema = self.schema()?;
        let others = schema.fields().iter().filter(|field| self.own.find(field).is_none());
        let read = [NUMBER].into_iter().chain(others.map(|field| field.name().as_str()));
        let (batches, own) = (self.scan.columns(read).batches()?, self.own);
        Ok(Box::new(batches.map(move |batch| own.restore(&schema, &batch?).map_err(unreadable))))
    }
}

impl OwnRows {
    fn new(request: &JoinRequest, batches: Vec<RecordBatch>) -> Self {
        let renamed = request.source.rename.iter().flat_map(|(from, to)| [from, to]);
        let changed = Vec::from_iter(renamed.chain(&request.source.exclude));
        let fields = batches.iter().take(1).flat_map(|batch| batch.schema_ref().fields().iter());
        let columns = fields.map(|field| (**field).clone()).zip(0..);
        let columns = columns.filter(|(own, _)| !changed.iter().any(|c| same_name(c, own.name())));
        let starts = batches
            .iter()
            .scan(0, |next, batch| Some(std::mem::replace(next, *next + batch.num_rows() as i64)));
        Self { starts: starts.collect(), columns: columns.collect(), batches }
    }

    fn find(&self, field: &Field) -> Option<&(Field, usize)> {
        self.columns.iter().find(|(own, _)| own.name() == field.name())
    }

    fn numbered(&self) -> Result<Vec<RecordBatch>, ArrowError> {
        let numbered = |(batch, &start): (&RecordBatch, &i64)| {
            let numbers = Int64Array::from_iter_values(start..start + batch.num_rows() as i64);
            let names = batch.schema_ref().fields().iter().map(|field| field.name().as_str());
            let columns = names.zip(batch.columns().iter().cloned());
            let columns = columns.chain([(NUMBER, Arc::new(numbers) as ArrayRef)]);
            RecordBatch::try_from_iter_with_nullable(columns.map(|(name, own)| (name, own, true)))
        };
        self.batches.iter().zip(&self.starts).map(numbered).collect()
    }

    /// `read` has the rising numbers of its rows, and then the columns that are not the caller's.
    fn restore(&self, schema: &SchemaRef, read: &RecordBatch) -> Result<RecordBatch, ArrowError> {
        let numbers = read.column(0).as_primitive::<Int64Type>().values();
        let mut others = read.columns()[1..].iter();
        let columns = schema.fields().iter().map(|field| match self.find(field) {
            Some(&(_, column)) => self.cells(column, numbers),
            None => Ok(others.next().expect("every other column was read").clone()),
        });
        RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)
    }

    fn cells(&self, column: usize, numbers: &[i64]) -> Result<ArrayRef, ArrowError> {
        let place = |number: &i64| {
            let batch = self.starts.partition_point(|start| start <= number) - 1;
            (batch, (number - self.starts[batch]) as usize)
        };
        let (first, last) = (place(&numbers[0]), place(&numbers[numbers.len() - 1]));
        if last == (first.0, first.1 + numbers.len() - 1) {
            return Ok(self.batches[first.0].column(column).slice(first.1, numbers.len()));
        }
        let arrays = self.batches[first.0..=last.0].iter().map(|own| own.column(column).as_ref());
        let places = numbers.iter().map(place).map(|(batch, row)| (batch - first.0, row));
        arrow_select::interleave::interleave(
            &Vec::<&dyn Array>::from_iter(arrays),
            &Vec::from_iter(places),
        )
    }
}
