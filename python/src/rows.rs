//! Rows that can be read any number of times, and handed on as Arrow streams.

use std::sync::Mutex;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use zstore::arrow_schema::{ArrowError, SchemaRef};
use zstore::{Error, Filter, Result, Scan};
use zstore_jobs::settings::RowSettings;

use crate::call::{Call, caught, locked, parse};
use crate::errors::{self, OrRaise};
use crate::input::unreadable;
use crate::join::Joined;
use crate::process::Owned;
use crate::values;

pub type Stream = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

#[derive(Clone)]
pub enum Origin {
    Scan(Scan),
    Joined(Joined),
    Held(SchemaRef, Vec<RecordBatch>),
}

impl Origin {
    fn schema(&self) -> Result<SchemaRef> {
        match self {
            Self::Scan(scan) => scan.schema(),
            Self::Joined(joined) => joined.schema(),
            Self::Held(schema, _) => Ok(schema.clone()),
        }
    }

    fn stream(self) -> Result<Stream> {
        match self {
            Self::Scan(scan) => Ok(Box::new(scan.batches()?)),
            Self::Joined(joined) => joined.stream(),
            Self::Held(_, batches) => Ok(Box::new(batches.into_iter().map(Ok))),
        }
    }

    /// The first `most` rows, in memory.
    fn held(self, mut most: usize) -> Result<Self> {
        let (schema, mut stream, mut batches) = (self.schema()?, self.stream()?, Vec::new());
        while most > 0
            && let Some(batch) = stream.next().transpose()?
        {
            let rows = batch.num_rows().min(most);
            batches.push(batch.slice(0, rows));
            most -= rows;
        }
        Ok(Self::Held(schema, batches))
    }
}

/// What a read returned.
#[pyclass(frozen, module = "zstore._native")]
pub struct Rows {
    call: Call,
    origin: Owned<Origin>,
}

#[pymethods]
impl Rows {
    /// Each column's name and Arrow type.
    fn columns(&self, py: Python<'_>) -> PyResult<Vec<(String, String)>> {
        let schema = self.origin(py)?.schema().or_raise(py)?;
        Ok(schema
            .fields()
            .iter()
            .map(|own| (own.name().clone(), own.data_type().to_string()))
            .collect())
    }

    /// The same read of only these columns. It may also skip rows that fail `condition`.
    fn narrow(
        &self,
        py: Python<'_>,
        columns: Vec<String>,
        condition: Option<&str>,
    ) -> PyResult<Self> {
        let origin = match self.origin(py)? {
            Origin::Scan(scan) => {
                let filter = condition.map(str::parse::<Filter>).transpose().or_raise(py)?;
                Origin::Scan(filter.into_iter().fold(scan, Scan::filter).columns(columns))
            }
            Origin::Joined(mut joined) => {
                joined.scan = joined.scan.columns(columns);
                Origin::Joined(joined)
            }
            Origin::Held(schema, batches) => {
                project(&schema, &batches, &columns).map_err(unreadable).or_raise(py)?
            }
        };
        origin.schema().or_raise(py)?;
        Ok(Self::new(self.call.clone(), origin))
    }

    /// Reads the rows into memory: all, or the first `most`.
    fn collect(&self, py: Python<'_>, most: Option<usize>) -> PyResult<Self> {
        let origin = self.origin(py)?;
        let held = self.call.attend(py, false, move || origin.held(most.unwrap_or(usize::MAX)))?;
        Ok(Self::new(self.call.clone(), held))
    }

    /// The number of rows.
    fn count(&self, py: Python<'_>) -> PyResult<u64> {
        let origin = self.origin(py)?;
        self.call.attend(py, false, move || match origin {
            Origin::Scan(scan) | Origin::Joined(Joined { scan, .. }) => scan.count(),
            Origin::Held(_, batches) => Ok(batches.iter().map(|own| own.num_rows() as u64).sum()),
        })
    }

    /// Writes a file, as the options `output`, `format` and `null` say.
    fn write(&self, py: Python<'_>, options: &str) -> PyResult<()> {
        let RowSettings { output, null } = parse(options).or_raise(py)?;
        let (origin, session) = (self.origin(py)?, self.call.session.clone());
        self.call.attend(py, false, move || {
            let format = output.format_or_csv()?;
            let file = output.output.ok_or_else(|| Error::usage("name the file to write"))?;
            let origin = match origin {
                Origin::Scan(scan) if !format.is_binary() => Origin::Scan(scan.open_end_as_text()),
                origin => origin,
            };
            let mut writer =
                session.create_output(&file, format, null.written(), origin.schema()?)?;
            origin.stream()?.try_for_each(|batch| writer.write(&batch?))?;
            writer.finish()
        })
    }

    /// A list of Python's values for each column, unless one has a type that no table has.
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Vec<Bound<'py, PyAny>>>>> {
        let origin = self.origin(py)?;
        let schema = origin.schema().or_raise(py)?;
        let batches = py.detach(|| origin.stream()?.collect::<Result<Vec<_>>>()).or_raise(py)?;
        values::of_batches(py, &schema, &batches)
    }

    /// Starts a read, batch by batch.
    fn reader(&self, py: Python<'_>) -> PyResult<Reader> {
        let origin = self.origin(py)?;
        let schema = origin.schema().or_raise(py)?;
        let stream = py.detach(|| origin.stream()).or_raise(py)?;
        Ok(Reader { call: self.call.clone(), schema, stream: Owned::new(stream.into()) })
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = self.origin(py)?.schema().or_raise(py)?;
        let schema = FFI_ArrowSchema::try_from(&*schema).map_err(unreadable).or_raise(py)?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    /// Starts a new read. The interface lets it ignore the schema that is asked for.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let Reader { schema, stream, .. } = self.reader(py)?;
        let batches = std::iter::from_fn(move || next(&stream).transpose()).map(|batch| {
            // The message becomes a C string.
            batch.map_err(|error| {
                ArrowError::ExternalError(errors::text(&error).replace('\0', " ").into())
            })
        });
        let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }
}

impl Rows {
    pub fn new(call: Call, origin: Origin) -> Self {
        Self { call, origin: Owned::new(origin) }
    }

    fn origin(&self, py: Python<'_>) -> PyResult<Origin> {
        self.origin.get().cloned().or_raise(py)
    }
}

/// A running read, which gives each batch as rows in memory.
#[pyclass(frozen, module = "zstore._native")]
pub struct Reader {
    call: Call,
    schema: SchemaRef,
    stream: Owned<Mutex<Stream>>,
}

#[pymethods]
impl Reader {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<Rows>> {
        let batch = py.detach(|| next(&self.stream)).map_err(|own| self.call.raise(py, &own))?;
        let held = batch.map(|batch| Origin::Held(self.schema.clone(), vec![batch]));
        Ok(held.map(|held| Rows::new(self.call.clone(), held)))
    }
}

fn next(stream: &Owned<Mutex<Stream>>) -> Result<Option<RecordBatch>> {
    caught(|| locked(stream.get()?).next().transpose())
}

fn project(
    schema: &SchemaRef,
    batches: &[RecordBatch],
    names: &[String],
) -> Result<Origin, ArrowError> {
    let at = names.iter().map(|name| schema.index_of(name)).collect::<Result<Vec<_>, _>>()?;
    let batches = batches.iter().map(|batch| batch.project(&at)).collect::<Result<_, _>>()?;
    Ok(Origin::Held(schema.project(&at)?.into(), batches))
}
