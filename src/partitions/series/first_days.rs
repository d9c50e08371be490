//! The day from which each series counts a step of several days.

use super::DAY;
use super::gather::{Depth, Gatherer};
use super::times::Times;
use crate::Result;
use crate::partitions::Piece;

/// The time of the first reading among `believed` of each of `series`, whatever `known` has read.
/// A series with none goes by the first that `known` has.
pub(super) fn first_readings(
    known: &Gatherer,
    series: &[usize],
    believed: &Times,
) -> Result<Vec<i64>> {
    let (columns, pieces) = ((*known.columns).clone(), known.pieces.unopened());
    let mut gatherer = Gatherer::new(columns, pieces, i64::MAX);
    let numbers = gatherer.numbering.adopt(&known.numbering);
    gatherer.seen.resize(numbers.len(), Default::default());
    let first = |gatherer: &Gatherer, at: usize| gatherer.seen[numbers[at] as usize].first;
    for mut times in believed.ranges() {
        let mut stride = DAY;
        while !times.is_empty() && series.iter().any(|&at| first(&gatherer, at).is_none()) {
            // A piece adds nothing once its very series have been met at earlier times.
            let sets = gatherer.pieces.list.iter().map(Piece::series_set);
            let is_met: Vec<bool> = sets.map(|set| gatherer.met_before.contains(&set)).collect();
            let end = times.end.min(times.start + stride);
            gatherer
                .read(times.start..end, |piece, _| (!is_met[piece]).then_some(Depth::DayBounds))?;
            (times.start, stride) = (end, stride * 2);
        }
    }
    let time = |&at: &usize| first(&gatherer, at).or(known.seen[at].first);
    Ok(series.iter().map(|at| time(at).expect("it has a real row")).collect())
}
