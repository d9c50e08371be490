//! Naming slots: a step, and a window.

use std::time::Duration;

use zstore_storage::message;

use super::SeriesColumns;
use super::clusters::{Clusters, horizon};
use super::extent::hull;
use super::pieces::Pieces;
use super::steps::Step;
use super::survey::{Needs, Survey};
use super::window::Window;
use crate::partitions::Partitioned;
use crate::remedies::{FROM, TO};
use crate::values::Clock;
use crate::{Error, Result, Time, Zone};

/// How a series table's time is cut into slots, and the window of them to look at.
///
/// A slot starts at a multiple of the step from midnight. A step of several days counts, for each
/// series, from the day of its first reading. Time that the table's clocks skip has no slots, and
/// time that they repeat has them twice. The window holds the slots that start in
/// `[from, to)`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Slots {
    pub(super) step: Step,
    from: Option<Time>,
    to: Option<Time>,
}

impl Slots {
    /// One step for every series.
    pub fn every(step: Duration) -> Self {
        Self { step: Step::Every(step), from: None, to: None }
    }

    /// Each series' step is the number of seconds in this column of its newest real row.
    pub fn every_column(column: impl Into<String>) -> Self {
        Self { step: Step::Column(column.into()), from: None, to: None }
    }

    /// Starts the window here, and not with the slot of the oldest reading.
    pub fn from(mut self, time: impl Into<Time>) -> Self {
        self.from = Some(time.into());
        self
    }

    /// Ends the window here, and not after the slot of the newest reading.
    pub fn to(mut self, time: impl Into<Time>) -> Self {
        self.to = Some(time.into());
        self
    }

    /// The ends that were given.
    pub(super) fn ends(&self, columns: &SeriesColumns) -> Result<(Option<i64>, Option<i64>)> {
        let clock = columns.days.clock;
        let [from, to] =
            [self.from, self.to].map(|end| end.map(|time| clock.resolve(&time)).transpose());
        match (from?, to?) {
            (Some(from), Some(to)) if to < from => {
                let (from, to) = (clock.time(from), clock.time(to));
                Err(Error::usage(message!(
                    "the window ends before it starts: ",
                    TO.to(to),
                    " is earlier than ",
                    FROM.to(from)
                )))
            }
            ends => Ok(ends),
        }
    }

    /// What a listing needs: idle days count, and the default window is the whole table.
    pub(super) fn survey(&self, table: &Partitioned) -> Result<Survey> {
        let columns = table.needed_series()?;
        let (from, to) = self.ends(&columns)?;
        let steps = self.step.resolve(table, columns.unit)?;
        let pieces = Pieces::new(&table.stored, table.all_pieces()?);
        let runs = pieces.extents().flat_map(|extent| extent.real.iter().copied());
        let window = Window::between(from, to, runs.reduce(hull).unwrap_or((0, -1)));
        let horizon = horizon(from, Some(window.to), columns.now()?, columns.days);
        let clusters = Clusters::new(pieces.extents(), horizon, columns.days);
        let needs = Needs {
            idle: true,
            bearing: clusters.bearing_on(&window),
            believed: clusters.believed(),
            ..Needs::default()
        };
        Survey::new(columns, pieces, &steps, window, &needs)
    }
}

impl SeriesColumns {
    /// By the table's clock. Without a zone, readings may be in the machine's or in UTC, so it is
    /// the later of those.
    pub(super) fn now(&self) -> Result<i64> {
        let (now, clock) = ("now".parse()?, self.days.clock);
        let other = Clock::of(clock.column_type(), clock.zone.or(Some(Zone::UTC)));
        Ok(clock.resolve(&now)?.max(other.resolve(&now)?))
    }
}
