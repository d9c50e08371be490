//! The limits that keep a bad clock from running away with a fill, and the warnings that state them.

use std::ops::Range;

use zstore_storage::message;

use super::clusters::{Clusters, ENOUGH_READINGS, LONGEST_SILENCE_DAYS};
use super::cursor::Cursor;
use super::gather::{Depth, Gatherer};
use super::pieces::Pieces;
use super::survey::Survey;
use super::{DAY, SeriesColumns};
use crate::remedies::{FROM, TO};
use crate::{Message, Result};

const MINUTE: i64 = DAY / 1440;
/// A reading that is less far ahead waits for its time too, but is not worth a warning.
const QUIET_MINUTES_AHEAD: i64 = 15;
/// Over all series, in one run of days on which none has a reading.
const MOST_SILENT_SLOTS: i64 = 1_000_000;
const MOST_NAMED_CLUSTERS: usize = 5;

/// Looks up single readings.
pub(super) struct Readings<'a> {
    pub columns: &'a SeriesColumns,
    pub pieces: &'a Pieces,
}

impl Readings<'_> {
    /// The time of the newest among `times`, which hold at least one.
    pub fn newest(&self, times: Range<i64>) -> Result<i64> {
        Ok(self.find(times)?.0)
    }

    /// A warning for each cluster among `times` that is left out or cut off from the one before it,
    /// unless the default fills that left `cursor` have told of it.
    pub fn warn_of_clusters(
        &self,
        clusters: &Clusters,
        times: Range<i64>,
        cursor: Option<&Cursor>,
    ) -> Result<Vec<Message>> {
        let (mut warnings, mut follows_trusted) = (Vec::new(), false);
        for cluster in clusters
            .list
            .iter()
            .filter(|cluster| cluster.first < times.end && cluster.last >= times.start)
        {
            let first = cluster.first..cluster.first + 1;
            if warnings.len() == MOST_NAMED_CLUSTERS {
                break;
            } else if !cluster.is_trusted
                && cursor.is_none_or(|c| c.is_news(cluster.first..cluster.last + 1))
            {
                warnings.push(message!(
                    format!(
                        "{} is left out, with any near it: they are fewer than \
                         {ENOUGH_READINGS}, and more than {LONGEST_SILENCE_DAYS} days from \
                         the others; if their times are right, fill around them with ",
                        self.name(cluster.first)?
                    ),
                    FROM,
                    " and ",
                    TO
                ));
            } else if cluster.is_trusted
                && follows_trusted
                && cursor.is_none_or(|c| !c.done.meets(first))
            {
                warnings.push(message!(
                    format!(
                        "{} follows more than {LONGEST_SILENCE_DAYS} days with none, so each \
                         side is filled on its own; to fill across, give ",
                        self.name(cluster.first)?
                    ),
                    FROM,
                    " and ",
                    TO
                ));
            }
            follows_trusted |= cluster.is_trusted;
        }
        Ok(warnings)
    }

    pub fn warn_of_future(&self, horizon: i64) -> Result<Option<Message>> {
        let runs = self.pieces.extents().flat_map(|extent| &extent.real);
        let limit = horizon.saturating_add(QUIET_MINUTES_AHEAD * MINUTE);
        let ahead = runs.flat_map(|run| [run.0, run.1]).filter(|&time| time > limit).min();
        let Some(time) = ahead else { return Ok(None) };
        Ok(Some(message!(
            format!(
                "{} is ahead of the clock, which shows {}, and is left out until its time, \
                 with any others that are; if its time is right, give ",
                self.name(time)?,
                self.columns.time_value(horizon - horizon.rem_euclid(MINUTE))
            ),
            TO,
            ", or set TZ to the readings' zone where the table has none"
        )))
    }

    /// The runs of days with no reading that hold too many of the slots of `survey`, each with
    /// its warning.
    pub fn long_silences(
        &self,
        clusters: &Clusters,
        survey: &Survey,
    ) -> Result<Vec<(Range<i64>, Message)>> {
        let mut found = Vec::new();
        for (before, after) in clusters.silences() {
            let days = self.columns.days.next_midnight(before)..self.columns.days.midnight(after);
            let series = survey.lenses.iter().zip(&survey.gatherer.seen);
            let begun = series.filter(|(_, seen)| seen.first.is_some_and(|first| first <= before));
            let slots = begun.filter_map(|(lens, _)| lens.as_ref()).map(|lens| {
                let [start, end] = [days.start, days.end].map(|time| lens.grid.slot_from(time));
                (end.min(lens.window.end) - start.max(lens.window.start)).max(0)
            });
            let slots = slots.fold(0, i64::saturating_add);
            if slots > MOST_SILENT_SLOTS {
                let warning = message!(
                    format!(
                        "the days between {} and {} stay missing: they have no reading, and \
                         {slots} slots, where the limit is {MOST_SILENT_SLOTS}; if both times \
                         are right, fill them with ",
                        self.name(before)?,
                        self.name(after)?
                    ),
                    FROM,
                    " and ",
                    TO
                );
                found.push((days, warning));
            }
        }
        Ok(found)
    }

    fn name(&self, time: i64) -> Result<String> {
        let series = self.find(time..time + 1)?.1;
        Ok(format!("the reading of {series} at {}", self.columns.time_value(time)))
    }

    /// The time and the series of the newest among `times`. It goes back in ever longer strides.
    fn find(&self, times: Range<i64>) -> Result<(i64, String)> {
        let mut gatherer = Gatherer::new(self.columns.clone(), self.pieces.unopened(), 0);
        let (mut end, mut stride) = (times.end, MINUTE);
        while end > times.start {
            let start = times.start.max(end - stride);
            gatherer.read(start..end, |_, _| Some(Depth::All))?;
            let seen = (0..).zip(&gatherer.seen);
            if let Some((time, at)) = seen.filter_map(|(at, own)| Some((own.newest?.0, at))).max() {
                return Ok((time, gatherer.numbering.name(self.columns, at)));
            }
            (end, stride) = (start, stride * 2);
        }
        Err(self.pieces.stored.damaged())
    }
}
