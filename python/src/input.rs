//! The caller's rows, as the input of a write or a join.

use std::sync::{Arc, Mutex};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Float64Array, Int64Array, NullArray, RecordBatch,
    RecordBatchReader, StringArray,
};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyCapsule;
use zstore::arrow_schema::{ArrowError, DataType};
use zstore::{Error, Result};

use crate::call::locked;
use crate::errors::OrRaise;

pub enum Supplied {
    /// Batches with one schema, which can be read again. There are none only without columns.
    Held(Vec<RecordBatch>),
    Stream(RecordBatchStreamReader),
}

impl Supplied {
    pub fn into_input(self, may_repeat: bool) -> zstore::Input {
        match self {
            Self::Held(batches) => batches.into(),
            Self::Stream(stream) if may_repeat => zstore::Input::replayable(stream),
            Self::Stream(stream) => zstore::Input::stream(stream),
        }
    }

    pub fn into_batches(self) -> Result<Vec<RecordBatch>> {
        let stream = match self {
            Self::Held(batches) => return Ok(batches),
            Self::Stream(stream) => stream,
        };
        let empty = RecordBatch::new_empty(stream.schema());
        let batches: Vec<_> = stream.collect::<Result<_, _>>().map_err(unreadable)?;
        Ok(if batches.is_empty() { vec![empty] } else { batches })
    }
}

/// Rows for one request.
#[pyclass(frozen, module = "zstore._native")]
pub struct Input(Mutex<Option<Supplied>>);

#[pymethods]
impl Input {
    /// Takes the stream out of its capsule. Rows that are in memory anyway are read at once.
    #[staticmethod]
    fn from_stream(capsule: &Bound<'_, PyCapsule>, is_in_memory: bool) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by Arrow's PyCapsule interface, a capsule of this name holds a valid stream, which
        // its consumer may move. `from_raw` leaves a released one for the capsule's destructor.
        #[allow(unsafe_code)]
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
        let py = capsule.py();
        let supplied = py.detach(|| {
            let rows =
                Supplied::Stream(RecordBatchStreamReader::try_new(stream).map_err(unreadable)?);
            if is_in_memory { rows.into_batches().map(Supplied::Held) } else { Ok(rows) }
        });
        supplied.map(|rows| Self(Some(rows).into())).or_raise(py)
    }

    /// Takes each column's name, Arrow type and values. Times are numbers, and decimals are text.
    #[staticmethod]
    fn from_columns(
        py: Python<'_>,
        columns: Vec<(String, String, Bound<'_, PyAny>)>,
    ) -> PyResult<Self> {
        let mut arrays = Vec::new();
        for (name, data_type, values) in columns {
            let data_type: DataType = data_type.parse().map_err(unreadable).or_raise(py)?;
            let exactly = arrow_cast::CastOptions { safe: false, ..Default::default() };
            let array =
                arrow_cast::cast_with_options(&plain(&data_type, &values)?, &data_type, &exactly);
            arrays.push((name, array.map_err(unreadable).or_raise(py)?));
        }
        let batch = (!arrays.is_empty()).then(|| RecordBatch::try_from_iter(arrays));
        let batch = batch.transpose().map_err(unreadable).or_raise(py)?;
        Ok(Self(Some(Supplied::Held(Vec::from_iter(batch))).into()))
    }
}

impl Input {
    pub fn take(&self) -> Result<Supplied> {
        locked(&self.0).take().ok_or_else(|| Error::usage("these rows have been read"))
    }
}

/// The values as an array that casts to `data_type`.
fn plain(data_type: &DataType, values: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    Ok(match data_type {
        DataType::Null => Arc::new(NullArray::new(values.len()?)),
        DataType::Boolean => Arc::new(BooleanArray::from(values.extract::<Vec<Option<bool>>>()?)),
        DataType::Float64 => Arc::new(Float64Array::from(values.extract::<Vec<Option<f64>>>()?)),
        DataType::Utf8 | DataType::Decimal128(..) => {
            Arc::new(StringArray::from_iter(values.extract::<Vec<Option<PyBackedStr>>>()?))
        }
        DataType::Binary => {
            Arc::new(BinaryArray::from_iter(values.extract::<Vec<Option<PyBackedBytes>>>()?))
        }
        _ => Arc::new(Int64Array::from(values.extract::<Vec<Option<i64>>>()?)),
    })
}

pub fn unreadable(cause: ArrowError) -> Error {
    Error::refused("cannot read the input").caused_by(cause)
}
