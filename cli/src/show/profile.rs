//! All that `describe` says of a table, as text or a JSON object.

use std::collections::BTreeMap;

use bytesize::ByteSize;
use console::{Alignment, measure_text_width, pad_str};
use serde::Serialize;
use zstore::Description;

use super::calendar::{Calendar, Run};
use super::summary::counted;
use super::terminal::escape;

/// The text lists only the latest runs of dates.
const LISTED_RUNS: usize = 12;

#[derive(Serialize)]
pub struct Profile {
    table: String,
    kind: String,
    columns: Vec<Column>,
    key: Vec<String>,
    options: BTreeMap<String, String>,
    rows: u64,
    segments: u64,
    bytes: u64,
    #[serde(flatten)]
    calendar: Calendar,
}

#[derive(Serialize)]
struct Column {
    name: String,
    r#type: String,
}

impl Profile {
    pub fn new(table: &str, description: Description, calendar: Calendar) -> Self {
        let Description { kind, columns, key, options, rows, segments, bytes, .. } = description;
        let column = |column: &zstore::Column| Column {
            name: column.name().into(),
            r#type: column.column_type().to_string(),
        };
        Self {
            table: table.into(),
            kind: kind.to_string(),
            columns: columns.iter().map(column).collect(),
            key,
            options: options
                .listed()
                .into_iter()
                .map(|(name, value)| (name.replace('_', "-"), value))
                .collect(),
            rows,
            segments,
            bytes,
            calendar,
        }
    }

    pub fn text(&self) -> String {
        let mut lines = vec![format!(
            "{}: {} table, {}, {} in {}",
            escape(&self.table),
            self.kind,
            counted(self.rows, "rows"),
            ByteSize(self.bytes).display().si(),
            counted(self.segments, "segments"),
        )];
        let mut section = |title: String, body: Vec<String>| {
            if !body.is_empty() {
                lines.extend([String::new(), title]);
                lines.extend(body.iter().map(|line| format!("  {line}")));
            }
        };
        let columns = self.columns.iter().map(|Column { name, r#type }| {
            (
                name,
                if self.key.contains(name) { format!("{}, key", r#type) } else { r#type.clone() },
            )
        });
        section("Columns".into(), aligned(columns));
        section("Options".into(), aligned(self.options.iter().map(|(name, v)| (name, v.clone()))));

        let Calendar { loaded, snapshots, holes } = &self.calendar;
        let title = |name, runs: &[Run]| {
            let days = runs.iter().map(|run| run.days() as u64).sum();
            format!("{name}: {}", counted(days, "days"))
        };
        if loaded == snapshots {
            section(title("Loaded as snapshots", loaded), latest(loaded));
        } else {
            section(title("Loaded", loaded), latest(loaded));
            section(title("Snapshots among them", snapshots), latest(snapshots));
        }
        section(title("Holes in the daily run", holes), latest(holes));
        lines.join("\n")
    }
}

fn aligned<'a>(pairs: impl Iterator<Item = (&'a String, String)>) -> Vec<String> {
    let pairs: Vec<_> = pairs.map(|(name, value)| (escape(name), escape(&value))).collect();
    let width = pairs.iter().map(|(name, _)| measure_text_width(name)).max().unwrap_or(0);
    let padded = |name: &str| pad_str(name, width, Alignment::Left, None).into_owned();
    pairs.iter().map(|(name, value)| format!("{}  {value}", padded(name))).collect()
}

fn latest(runs: &[Run]) -> Vec<String> {
    let (earlier, listed) = runs.split_at(runs.len().saturating_sub(LISTED_RUNS));
    let more = earlier.first().map(|run| {
        format!(
            "{} from {run} on, which --json lists",
            counted(earlier.len() as u64, "earlier runs")
        )
    });
    more.into_iter().chain(listed.iter().map(Run::to_string)).collect()
}
