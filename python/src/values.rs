//! Single values, between Python's types and the store's.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType,
};
use arrow_array::{Array, RecordBatch};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyDate, PyDateTime, PyDelta, PyInt, PyString, PyType, PyTzInfo};
use zstore::arrow_schema::{DataType, Schema, TimeUnit};
use zstore::jiff::civil;
use zstore::{Value, Zone};

type Object<'py> = Bound<'py, PyAny>;

/// A part of a key. Whatever is not plain becomes text, which its column reads as its own type.
pub fn from_python(value: &Object<'_>) -> PyResult<Value> {
    if value.is_none() {
        Ok(Value::Null)
    } else if let Some(number) = value.cast_exact::<PyInt>().ok().and_then(|own| own.extract().ok())
    {
        Ok(Value::Int(number))
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Ok(Value::Binary(bytes.as_bytes().into()))
    } else {
        Ok(Value::String(text(value)?.to_str()?.into()))
    }
}

/// A value as an option spells it.
pub fn text<'py>(value: &Object<'py>) -> PyResult<Bound<'py, PyString>> {
    static TEXT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if let Ok(text) = value.cast_exact::<PyString>() {
        Ok(text.clone())
    } else if value.is_exact_instance_of::<PyDate>() || value.is_exact_instance_of::<PyDateTime>() {
        value.str()
    } else {
        TEXT.import(value.py(), "zstore._options", "text")?.call1((value,))?.str()
    }
}

/// `zone` is that of a column of instants.
pub fn to_python<'py>(py: Python<'py>, value: Value, zone: Option<Zone>) -> PyResult<Object<'py>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::Int(value) => value.into_bound_py_any(py),
        Value::Float(value) => value.into_bound_py_any(py),
        Value::Decimal { unscaled, scale } => decimal(py, unscaled, scale.into()),
        Value::String(text) => text.into_bound_py_any(py),
        Value::Binary(bytes) => Ok(PyBytes::new(py, &bytes).into_any()),
        Value::Date(date) => {
            Ok(PyDate::new(py, date.year().into(), date.month() as u8, date.day() as u8)?
                .into_any())
        }
        Value::Timestamp(wall) => {
            datetime(py, wall, zone.map(|zone| PyTzInfo::timezone(py, zone.name())).transpose()?)
        }
        Value::Instant(instant, zone) => timestamp(py, instant.as_microsecond(), Some(zone.name())),
        other => other.to_string().into_bound_py_any(py),
    }
}

/// The values of each column, unless one has a type that no table has.
pub fn of_batches<'py>(
    py: Python<'py>,
    schema: &Schema,
    batches: &[RecordBatch],
) -> PyResult<Option<Vec<Vec<Object<'py>>>>> {
    let mut columns = vec![Vec::new(); schema.fields().len()];
    for batch in batches {
        py.check_signals()?;
        for (values, array) in columns.iter_mut().zip(batch.columns()) {
            for row in 0..array.len() {
                let Some(value) = cell(py, array, row) else { return Ok(None) };
                values.push(value?);
            }
        }
    }
    Ok(Some(columns))
}

fn cell<'py>(py: Python<'py>, array: &dyn Array, row: usize) -> Option<PyResult<Object<'py>>> {
    Some(match array.data_type() {
        data_type if data_type.is_null() || array.is_null(row) => Ok(py.None().into_bound(py)),
        DataType::Boolean => array.as_boolean().value(row).into_bound_py_any(py),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).into_bound_py_any(py),
        DataType::Float64 => array.as_primitive::<Float64Type>().value(row).into_bound_py_any(py),
        DataType::Utf8 => array.as_string::<i32>().value(row).into_bound_py_any(py),
        DataType::Binary => Ok(PyBytes::new(py, array.as_binary::<i32>().value(row)).into_any()),
        DataType::Decimal128(_, scale) => {
            decimal(py, array.as_primitive::<Decimal128Type>().value(row), (*scale).into())
        }
        DataType::Date32 => {
            let days = array.as_primitive::<Date32Type>().value(row);
            PyDate::new(py, 1970, 1, 1).and_then(|own| own.add(PyDelta::new(py, days, 0, 0, true)?))
        }
        DataType::Timestamp(TimeUnit::Microsecond, zone)
            if !zone.as_ref().is_some_and(|zone| zone.starts_with(['+', '-'])) =>
        {
            let micros = array.as_primitive::<TimestampMicrosecondType>().value(row);
            timestamp(py, micros, zone.as_deref())
        }
        _ => return None,
    })
}

fn decimal(py: Python<'_>, unscaled: i128, scale: i32) -> PyResult<Object<'_>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")?.call1((format!("{unscaled}E{}", -scale),))
}

fn datetime<'py>(
    py: Python<'py>,
    wall: civil::DateTime,
    zone: Option<Bound<'py, PyTzInfo>>,
) -> PyResult<Object<'py>> {
    let [month, day, hour, minute, second] =
        [wall.month(), wall.day(), wall.hour(), wall.minute(), wall.second()].map(|own| own as u8);
    let (year, micros) = (wall.year().into(), wall.subsec_nanosecond() as u32 / 1000);
    Ok(PyDateTime::new(py, year, month, day, hour, minute, second, micros, zone.as_ref())?
        .into_any())
}

/// `micros` count from 1970: in UTC if there is a zone, and otherwise on the wall clock.
fn timestamp<'py>(py: Python<'py>, micros: i64, zone: Option<&str>) -> PyResult<Object<'py>> {
    const DAY: i64 = 86_400_000_000;
    let (days, rest) = (micros.div_euclid(DAY) as i32, micros.rem_euclid(DAY));
    let since = PyDelta::new(py, days, (rest / 1_000_000) as i32, (rest % 1_000_000) as i32, true)?;
    let utc = zone.map(|_| PyTzInfo::utc(py)).transpose()?;
    let time = PyDateTime::new(py, 1970, 1, 1, 0, 0, 0, 0, utc.as_deref())?.add(since)?;
    match zone {
        None | Some("UTC") => Ok(time),
        Some(zone) => time.call_method1("astimezone", (PyTzInfo::timezone(py, zone)?,)),
    }
}
