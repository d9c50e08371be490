//! What the processes that share a read or a write must agree on. It opens no segment.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use serde::Serialize;
use zstore::{Result, Time, View};
use zstore_jobs::Request;
use zstore_jobs::settings::CommitSettings;

use crate::answer::json;
use crate::call::{Call, parse};
use crate::errors::OrRaise;

#[derive(Serialize)]
struct Outline {
    store: String,
    commit: u64,
    checksum: u32,
    /// A partitioned table has none.
    key: Vec<String>,
    options: BTreeMap<&'static str, String>,
    /// What `now`, `today` and `yesterday` mean to the table at this moment.
    times: BTreeMap<&'static str, String>,
    /// The table's zone, if it holds instants as wall-clock times of that zone.
    steady_zone: Option<&'static str>,
}

/// The commit that the options in `commit` choose, and perhaps a table in it, as JSON.
#[pyfunction]
pub fn outline(
    py: Python<'_>,
    call: &Call,
    commit: &str,
    table: Option<String>,
) -> PyResult<String> {
    let (commit, session) = (parse::<CommitSettings>(commit).or_raise(py)?, call.session.clone());
    call.attend(py, true, move || {
        commit.check()?;
        Ok(json(&Outline::new(commit.view(&session)?, table)?))
    })
}

impl Outline {
    fn new(view: View, table: Option<String>) -> Result<Self> {
        let (store, checksum) = view.identity()?;
        let (commit, (key, options, times, steady_zone)) = (view.commit(), Default::default());
        let mut outline = Self { store, commit, checksum, key, options, times, steady_zone };
        let Some(table) = table else { return Ok(outline) };

        // No table has that many shards or partitions, so this share is empty.
        let described = view.share(u32::MAX - 1, u32::MAX)?.describe(&table)?;
        let now = Time::now().instant()?;
        for word in ["now", "today", "yesterday"] {
            let time: Time = word.parse()?;
            let zone = described.options.time_zone.or_else(|| time.implied_zone());
            outline.times.insert(word, time.as_at(now, zone).to_string());
        }
        outline.steady_zone =
            described.options.time_zone.filter(|zone| !zone.shifts()).map(|zone| zone.name());
        outline.options.extend(described.options.listed());
        Ok(Self { key: described.key, ..outline })
    }
}
