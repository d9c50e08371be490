//! One key at one time. It is too short to be a request, so it keeps its table open.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use zstore::{ColumnType, HistoryTable, Time, Value, View, Zone};
use zstore_jobs::Request;
use zstore_jobs::settings::CommitSettings;

use crate::call::{Call, parse};
use crate::errors::OrRaise;
use crate::process::Owned;
use crate::values;

/// A history table at one commit.
#[pyclass(frozen, module = "zstore._native")]
pub struct Lookup {
    open: Owned<(View, HistoryTable)>,
    columns: Vec<(Py<PyString>, Option<Zone>)>,
    commit: CommitSettings,
    is_staged: bool,
}

#[pymethods]
impl Lookup {
    /// `commit` has the options that choose one, as JSON.
    #[new]
    fn new(py: Python<'_>, call: &Call, table: &str, commit: &str) -> PyResult<Self> {
        let commit: CommitSettings = parse(commit).or_raise(py)?;
        let open = py.detach(|| {
            let view = commit.check().and_then(|()| commit.view(&call.session))?;
            view.history(table).map(|table| (view, table))
        });
        let (view, table) = open.map_err(|error| call.raise(py, &error))?;
        let columns = table.columns().iter().map(|column| {
            let zone = match column.column_type() {
                ColumnType::Instant(zone) => Some(zone),
                _ => None,
            };
            (PyString::intern(py, column.name()).unbind(), zone)
        });
        let (columns, is_staged) = (columns.collect(), call.session.settings().stage.is_some());
        Ok(Self { open: Owned::new((view, table)), columns, commit, is_staged })
    }

    /// Whether a new one would read the same.
    fn is_fresh(&self) -> bool {
        let is_newest = |view: &View| !self.is_staged && view.is_newest().unwrap_or(false);
        self.open.get().is_ok_and(|(view, _)| self.commit.at_commit.is_some() || is_newest(view))
    }

    /// The row of `key` at `time`, if it had one.
    fn get<'py>(
        &self,
        key: &Bound<'py, PyAny>,
        time: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyDict>>> {
        let py = key.py();
        let parts: Vec<Value> = match key.is_instance_of::<PyTuple>()
            || key.is_instance_of::<PyList>()
        {
            true => {
                key.try_iter()?.map(|part| values::from_python(&part?)).collect::<PyResult<_>>()?
            }
            false => vec![values::from_python(key)?],
        };
        let time: Time = values::text(time)?.to_str()?.parse().or_raise(py)?;
        let found = self.open.get().and_then(|(_, table)| table.get_values(parts, time));
        let Some(version) = found.or_raise(py)? else { return Ok(None) };
        let row = PyDict::new(py);
        for ((name, zone), value) in self.columns.iter().zip(version.row) {
            row.set_item(name, values::to_python(py, value, *zone)?)?;
        }
        Ok(Some(row))
    }
}
