//! A write that many processes prepare. Its request, plan and parts travel as JSON.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use zstore::{Result, SplitPart, SplitPlan};
use zstore_jobs::SplitRequest;

use crate::answer::json;
use crate::call::{Call, Report, parse, report};
use crate::errors::OrRaise;
use crate::input::Input;

/// The steps of a [`SplitRequest`].
#[pyclass(frozen, module = "zstore._native")]
pub struct Split {
    call: Call,
    request: SplitRequest,
}

#[pymethods]
impl Split {
    #[new]
    fn new(py: Python<'_>, call: &Call, request: &str) -> PyResult<Self> {
        call.note_secrets(request);
        let request = parse(request).map_err(|error| call.raise(py, &error))?;
        Ok(Self { call: call.clone(), request })
    }

    /// Returns the plan, and how many parts it has.
    fn plan(&self, py: Python<'_>, sample: &Input, tasks: u32) -> PyResult<(String, u32)> {
        let (request, session) = (self.request.clone(), self.call.session.clone());
        let sample = sample.take().or_raise(py)?;
        let work = move || request.plan(&session, sample.into_input(false), tasks);
        self.call.attend(py, true, work).map(|plan| (json(&plan), plan.parts))
    }

    fn router(&self, py: Python<'_>, plan: &str) -> PyResult<Router> {
        let (request, session) = (self.request.clone(), self.call.session.clone());
        let plan: SplitPlan = parse(plan).or_raise(py)?;
        let route = self.call.attend(py, true, move || request.router(session, plan))?;
        Ok(Router { call: self.call.clone(), route: Arc::new(route) })
    }

    /// A stream that `may_repeat` is copied to a temporary file while it is read.
    fn prepare(
        &self,
        py: Python<'_>,
        plan: &str,
        part: u32,
        rows: &Input,
        may_repeat: bool,
    ) -> PyResult<String> {
        let (request, session) = (self.request.clone(), self.call.session.clone());
        let (plan, rows) = (parse::<SplitPlan>(plan).or_raise(py)?, rows.take().or_raise(py)?);
        let work = move || request.prepare(&session, &plan, part, rows.into_input(may_repeat));
        self.call.attend(py, true, work).map(|part| json(&part))
    }

    fn commit(&self, py: Python<'_>, plan: &str, parts: Vec<String>) -> PyResult<Report> {
        let (request, session) = (self.request.clone(), self.call.session.clone());
        let plan: SplitPlan = parse(plan).or_raise(py)?;
        let parts: Result<Vec<SplitPart>> = parts.iter().map(|part| parse(part)).collect();
        let work = move || request.commit(&session, &plan, &parts?);
        let summary = self.call.attend(py, false, work)?;
        self.call.warn_of(py, &summary)?;
        Ok(report(&summary))
    }
}

/// Tells the part that each row must go to.
#[pyclass(frozen, module = "zstore._native")]
pub struct Router {
    call: Call,
    route: Arc<dyn Fn(zstore::Input) -> Result<Vec<u32>> + Send + Sync>,
}

#[pymethods]
impl Router {
    /// The values of an Arrow array of 32-bit integers.
    fn parts<'py>(&self, py: Python<'py>, rows: &Input) -> PyResult<Bound<'py, PyBytes>> {
        let (route, rows) = (Arc::clone(&self.route), rows.take().or_raise(py)?);
        let parts = self.call.attend(py, true, move || route(rows.into_input(false)))?;
        Ok(PyBytes::new(py, &Vec::from_iter(parts.into_iter().flat_map(u32::to_ne_bytes))))
    }
}
