//! Each change of some columns in a period, with the values before and after it.

use std::sync::Arc;

use zstore_storage::message;

use super::diff::change_names;
use super::timelines::Timelines;
use super::versions::VersionReader;
use crate::history::History;
use crate::remedies::FROM;
use crate::scan::{Reader, Tasks};
use crate::values::{RowSet, unused_name};
use crate::{Column, ColumnType, Error, Reason, Result, Time, Zone};

pub(super) struct TransitionReader {
    /// Its times start one unit before the period, where the first old values hold.
    versions: VersionReader,
    /// By their places in the table.
    columns: Vec<usize>,
}

struct Transition {
    time: i64,
    old: Option<u32>,
    new: Option<u32>,
}

impl TransitionReader {
    pub fn new(
        history: Arc<History>,
        names: &[String],
        from: Option<Time>,
        to: Option<Time>,
    ) -> Result<Self> {
        let mut columns = Vec::new();
        for name in names {
            let at = history.place_of(name)?;
            if history.key_places().contains(&at) {
                let problem =
                    format!("`{name}` is in the key, which never changes; name another column");
                return Err(Error::refused(problem).in_column(name));
            }
            if history.options.untracked.contains(&history.schema.columns[at].id) {
                let problem = format!(
                    "`{name}` is untracked, so the table does not know when it changed; name \
                     another column"
                );
                return Err(Error::refused(problem).in_column(name));
            }
            columns.extend(Some(at).filter(|at| !columns.contains(at)));
        }
        if columns.is_empty() {
            return Err(Error::usage("name at least one column"));
        }
        let times = move |history: &History| {
            let period = history.read_period(from, to)?;
            let before = period.start - i64::from(from.is_some());
            if before < history.kept_from() {
                let (table, time) = (&history.stored.name, history.clock.time(period.start));
                let problem =
                    format!("the values of `{table}` before {time} have expired; give a later ");
                return Err(Error::refused(message!(problem, FROM)).because(Reason::NotFound));
            }
            Ok(before..period.end)
        };
        Ok(Self { versions: VersionReader::new(history, times), columns })
    }
}

impl Reader for TransitionReader {
    fn columns(&self) -> Vec<Column> {
        let History { shape, clock, .. } = &*self.versions.history;
        let mut columns: Vec<_> = shape.key.iter().map(|part| part.column()).collect();
        let mut add = |name: &str, column_type| {
            columns.push(Column::new(unused_name(name, "_", &columns), column_type));
        };
        add("changed_at", clock.column_type());
        add("change", ColumnType::String);
        for column in self.columns.iter().map(|&at| &shape.columns[at]) {
            add(&format!("old_{}", column.name()), column.column_type());
            add(&format!("new_{}", column.name()), column.column_type());
        }
        columns
    }

    fn zone(&self) -> Option<Zone> {
        self.versions.zone()
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let times = (self.versions.times)(&self.versions.history)?;
        // `now` must not move between here and the read.
        self.versions.during(times.clone()).timelines(&self.columns, move |versions| {
            let mut found = transitions(&versions);
            found.retain(|found| times.start < found.time && found.time < times.end);
            let key = versions.keys.columns();
            let columns = wanted.iter().map(|&at| match at.checked_sub(key.len()) {
                None => key[at].take_or_null(found.iter().map(|own| own.new.or(own.old))),
                Some(0) => Vec::from_iter(found.iter().map(|own| own.time)).into(),
                Some(1) => {
                    change_names(found.iter().map(|own| (own.old.is_some(), own.new.is_some())))
                }
                Some(at) => versions.values[at / 2 - 1]
                    .take_or_null(found.iter().map(|own| [own.old, own.new][at % 2])),
            });
            RowSet { count: found.len(), columns: columns.collect() }
        })
    }
}

fn transitions(versions: &Timelines) -> Vec<Transition> {
    let mut found = Vec::new();
    for run in versions.runs() {
        let (first, last) = (run.start as u32, run.end as u32 - 1);
        let old = versions.continues(run.start).then(|| first - 1);
        found.push(Transition { time: versions.valid(run.start).start, old, new: Some(first) });
        if !versions.continues(run.end) {
            let time = versions.valid(run.end - 1).end;
            found.push(Transition { time, old: Some(last), new: None });
        }
    }
    found
}
