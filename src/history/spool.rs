//! From the rows of a write, which come in key order, to one new segment for each shard.
//!
//! With several shards the rows go through a sorter, so that only one file is open at a time and
//! memory does not grow with their number.

use zstore_storage::{Batch, Field, Sorter, Tag, Vector};

use super::History;
use super::shards::shards_of;
use super::stored::{CLOSURES_KIND, word};
use crate::Result;
use crate::table::NewSegment;

/// What a row is sorted by: its shard, its part's kind and number, and its place among all rows.
const ORDER: [Field; 4] = [word(12), word(13), word(14), word(15)];

/// What one write adds.
#[expect(clippy::large_enum_variant, reason = "there is one for each write")]
pub(super) enum Spool {
    One {
        shard: u32,
        segment: NewSegment,
    },
    /// With a sorter for each set of columns.
    Many {
        rows: i64,
        sorters: Vec<(Vec<Field>, Sorter)>,
    },
}

impl Spool {
    pub fn new(history: &History) -> Self {
        match history.options.shards.map_or(Some(0), |_| history.stored.only_shard) {
            Some(shard) => Self::One { shard, segment: history.stored.new_segment() },
            None => Self::Many { rows: 0, sorters: Vec::new() },
        }
    }

    pub fn push(&mut self, to: &History, tag: Tag, fields: &[Field], batch: Batch) -> Result<()> {
        let (rows, sorters) = match self {
            Self::One { segment, .. } => return segment.push(tag, fields, batch),
            Self::Many { .. } if batch.is_empty() => return Ok(()),
            Self::Many { rows, sorters } => (rows, sorters),
        };
        let (count, options) = (batch.len(), &to.options);
        let shards = match tag.kind {
            CLOSURES_KIND => vec![options.shard_of_target(tag.number).into(); count],
            _ => shards_of(&batch.columns()[..options.key.len()], options.shard_count())
                .map(i64::from)
                .collect(),
        };
        let places = (*rows..).take(count).collect();
        *rows += count as i64;
        let order = [shards, vec![tag.kind.into(); count], vec![tag.number as i64; count], places];
        let at = sorters.iter().position(|(own, _)| own == fields).unwrap_or_else(|| {
            let sorter = to.stored.sorter(&[&ORDER[..], fields].concat(), ORDER.len());
            sorters.push((fields.into(), sorter));
            sorters.len() - 1
        });
        sorters[at]
            .1
            .push(order.map(Vector::from).into_iter().chain(batch.into_columns()).collect())
    }

    /// Makes the new segments the newest of `history`.
    pub fn finish(self, history: &mut History) -> Result<()> {
        match self {
            Self::One { shard, segment } => history.push_segment(segment, shard, false)?,
            Self::Many { sorters, .. } => {
                let sorted = |(fields, sorter)| Ok((fields, runs(sorter)?.peekable()));
                let mut streams: Vec<(Vec<Field>, _)> =
                    sorters.into_iter().map(sorted).collect::<Result<_>>()?;
                for shard in 0..history.options.shard_count() {
                    let mut segment = history.stored.new_segment();
                    let is_due = |run: &Result<Run>| !run.as_ref().is_ok_and(|run| run.0 > shard);
                    for (fields, runs) in &mut streams {
                        while let Some((_, tag, rows)) = runs.next_if(is_due).transpose()? {
                            segment.push(tag, fields, rows)?;
                        }
                    }
                    history.push_segment(segment, shard, false)?;
                }
            }
        }
        history.restack();
        Ok(())
    }
}

/// A shard, and some rows for one of its parts.
type Run = (u32, Tag, Batch);

fn runs(sorter: Sorter) -> Result<impl Iterator<Item = Result<Run>>> {
    let cut = |sorted: Batch| -> Vec<Result<Run>> {
        let rows = sorted.project(ORDER.len()..sorted.columns().len());
        let run = |bounds: &[u32]| {
            let span = bounds[0] as usize..bounds[1] as usize;
            let [shard, kind, number] = [0, 1, 2].map(|at| sorted[at].words()[span.start]);
            Ok((shard as u32, Tag { kind: kind as u8, number: number as u64 }, rows.slice(span)))
        };
        sorted.project(0..3).group_starts().windows(2).map(run).collect()
    };
    let batches = sorter.finish()?.batches()?;
    Ok(batches.flat_map(move |sorted| sorted.map_or_else(|error| vec![Err(error)], cut)))
}
