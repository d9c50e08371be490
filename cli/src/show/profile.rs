//! All that `describe` says of a table, as text.

use bytesize::ByteSize;
use console::{Alignment, measure_text_width, pad_str};
use zstore_jobs::text::{counted, escape};
use zstore_jobs::{Calendar, Profile, ProfileColumn, ProfileScope, Run};

/// The text lists only the latest runs of dates.
const LISTED_RUNS: usize = 12;

pub fn text(profile: &Profile) -> String {
    let mut lines = vec![format!(
        "{}: {} table, {}, {} in {}",
        escape(&profile.table),
        profile.kind,
        counted(profile.rows, "rows"),
        ByteSize(profile.bytes).display().si(),
        counted(profile.segments, "segments"),
    )];
    let mut section = |title: String, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend([String::new(), title]);
            lines.extend(body.iter().map(|line| format!("  {line}")));
        }
    };
    let columns = profile.columns.iter().map(|ProfileColumn { name, r#type }| {
        (name, if profile.key.contains(name) { format!("{}, key", r#type) } else { r#type.clone() })
    });
    section("Columns".into(), aligned(columns));
    section("Options".into(), aligned(profile.options.iter().map(|(name, v)| (name, v.clone()))));

    let Calendar { loaded, snapshots, holes } = &profile.calendar;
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
    let scopes: Vec<_> = profile.scopes.iter().map(scope).collect();
    section(
        "Snapshots of scopes".into(),
        aligned(scopes.iter().map(|(name, days)| (name, days.clone()))),
    );
    lines.join("\n")
}

/// A scope's name, and its dates.
fn scope(ProfileScope { values, loaded, holes }: &ProfileScope) -> (String, String) {
    let parts =
        values.iter().map(|(name, value)| format!("{name}={}", value.as_deref().unwrap_or(r"\N")));
    let mut days = latest(loaded).join(", ");
    if !holes.is_empty() {
        days += &format!("; holes: {}", latest(holes).join(", "));
    }
    (parts.collect::<Vec<_>>().join(", "), days)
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
