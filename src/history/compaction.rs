//! Merging the newest segments, so that a load or a read meets only a few.
//!
//! A table's segments are some *archives*, one *main* segment, and the *deltas* that writes have
//! added. Deltas merge among themselves, about four of a size at a time. Once they outgrow the main
//! segment they merge with it, and the closed versions and marks go to an archive, which is
//! rewritten only when as much past has piled up again. Only the newest run of segments is ever
//! merged, so the positions that closures name in older ones stay valid. All this goes for each
//! shard by itself.

use std::sync::Arc;

use zstore_storage::{Batch, KeyRange, KeyRanges, Part, Selection, Tag, sorted_order};

use super::History;
use super::stored::{CLOSED_PART, CLOSURE_FIELDS, CLOSURES_KIND, END, MARKS_PART, OPEN_PART};
use super::stored::{HistorySegment, POSITION, START, Shape, Stack, is_live_mark, merge_marks};
use crate::Result;
use crate::context::Phase;
use crate::table::{LEAST_RUN, OPEN, tier_start};

/// The first segment of the run that is due to be merged, given each one's rows, oldest first.
fn run_start(rows: &[u64], archives: usize) -> Option<usize> {
    let (main, deltas) = rows[archives..].split_first()?;
    let delta_rows: u64 = deltas.iter().sum();
    if delta_rows < *main || deltas.len() + 1 < LEAST_RUN {
        return tier_start(deltas).map(|start| archives + 1 + start);
    }
    // About half of what the deltas hold is closures, each of which sends a version to the past.
    // Each archive stays larger than all the later ones together, so they are few even if it errs.
    let (mut start, mut later) = (archives, delta_rows / 2);
    for at in (0..archives).rev() {
        if rows[at] <= later {
            start = at;
        }
        later += rows[at];
    }
    Some(start)
}

impl History {
    pub(super) fn compact_if_due(&mut self) -> Result<()> {
        self.for_each_shard(|own, shard| {
            let rows: Vec<u64> = own.segments.iter().map(HistorySegment::rows).collect();
            run_start(&rows, own.archives()).map_or(Ok(()), |start| own.merge_from(start, shard))
        })
    }

    pub fn compact_all(&mut self) -> Result<()> {
        self.for_each_shard(Self::compact_shard)
    }

    fn compact_shard(&mut self, shard: u32) -> Result<()> {
        let is_main = |segment: &HistorySegment| {
            segment.segment.parts().iter().all(|part| part.tag() == OPEN_PART)
        };
        match &self.segments[self.archives().min(1)..] {
            [] => Ok(()),
            [only] if is_main(only) => Ok(()),
            _ => self.merge_from(0, shard),
        }
    }

    fn archives(&self) -> usize {
        self.segments.iter().take_while(|segment| segment.label.is_archive).count()
    }

    fn merge_from(&mut self, start: usize, shard: u32) -> Result<()> {
        let mut archive = (start <= self.archives()).then(|| self.stored.new_segment());
        let mut merged = self.stored.new_segment();
        let run = Arc::new(Stack::new(&self.segments[start..]));
        let (workers, shape) = (self.workers(), &self.shape);
        let parts = run.keyed_parts();
        let total = parts.iter().map(Part::rows).sum();
        let mut advance = self.stored.context.phase(Phase::Compacting, Some(total));

        let range_bytes = workers.merge_bytes(shape.version_fields.len());
        let ranges = KeyRanges::new(&parts, &shape.key_fields, range_bytes)?;
        let (stack, owned_shape) = (run.clone(), shape.clone());
        let merge = move |range| merge_range(&stack, &owned_shape, &range, start == 0);
        for batches in workers.map(ranges, merge) {
            let [open, closed, marks] = batches?;
            advance((open.len() + closed.len() + marks.len()) as u64)?;
            merged.push(OPEN_PART, &shape.version_fields, open)?;
            let past = archive.as_mut().unwrap_or(&mut merged);
            past.push(CLOSED_PART, &shape.version_fields, closed)?;
            past.push(MARKS_PART, &shape.mark_fields, marks)?;
        }
        for (&target, parts) in &run.outward_closures {
            let (ranges, parts) =
                (KeyRanges::new(parts, &[POSITION], workers.task_bytes())?, parts.clone());
            for closures in workers.map(ranges, move |range| merge_closures(&parts, &range)) {
                merged.push(
                    Tag { kind: CLOSURES_KIND, number: target },
                    &CLOSURE_FIELDS,
                    closures?,
                )?;
            }
        }

        self.segments.truncate(start);
        archive.map_or(Ok(()), |archive| self.push_segment(archive, shard, true))?;
        self.push_segment(merged, shard, false)?;
        self.restack();
        Ok(())
    }
}

/// The open versions, the closed versions and the marks of a range. Tombstones are needed for as
/// long as an older segment may hold their marks.
fn merge_range(run: &Stack, shape: &Shape, range: &KeyRange, is_whole: bool) -> Result<[Batch; 3]> {
    let merged = run.merge_all(&shape.key_fields, range)?;
    let (open, closed): (Vec<u32>, Vec<u32>) =
        (0..merged.ends.len() as u32).partition(|&row| merged.ends.words()[row as usize] == OPEN);
    let stored_rows = [&open, &closed].map(|rows| merged.fetch.subset(rows).rows());
    let (mut open_columns, mut closed_columns) = (Vec::new(), Vec::new());
    for &field in &shape.version_fields {
        let (column, [open, closed]) = match field {
            START => (merged.starts.clone(), [&open, &closed]),
            END => (merged.ends.clone(), [&open, &closed]),
            _ => (merged.fetch.decode(field)?, stored_rows.each_ref()),
        };
        open_columns.push(column.take(open));
        closed_columns.push(column.take(closed));
    }
    let marks = merge_marks(&run.marks, shape, range)?;
    let kept =
        (0..marks.len() as u32).filter(|&row| !is_whole || is_live_mark(&marks, row as usize));
    Ok([
        Batch::new(open_columns),
        Batch::new(closed_columns),
        marks.take(&kept.collect::<Vec<_>>()),
    ])
}

/// The earliest end for each position.
fn merge_closures(parts: &[Part], range: &KeyRange) -> Result<Batch> {
    let select = |part: &Part| Ok(part.select_range(range.span(part)?));
    let selections: Vec<_> = parts.iter().map(select).collect::<Result<_>>()?;
    let columns = CLOSURE_FIELDS.iter().map(|&field| Selection::concat(&selections, field));
    let closures: Batch = columns.collect::<Result<_>>()?;
    let (mut order, positions) = (sorted_order(&closures), closures[0].words());
    order.dedup_by_key(|row| positions[*row as usize]);
    Ok(closures.take(&order))
}

#[cfg(test)]
mod tests {
    use super::run_start;

    #[test]
    fn an_archive_is_rewritten_only_when_the_new_past_is_as_large() {
        assert_eq!(run_start(&[900, 40, 100, 40, 40, 40], 2), Some(1));
        assert_eq!(run_start(&[900, 80, 100, 40, 40, 40], 2), Some(2));
        assert_eq!(run_start(&[900, 80, 200, 40, 40, 40], 2), None);
    }

    #[test]
    fn archives_stay_few_whatever_their_sizes() {
        let sizes: [fn(u64) -> u64; 3] = [|_| 600, |merge| 2000 - merge, |merge| 600 + merge];
        for size in sizes {
            let (mut archives, mut written, mut rewritten) = (Vec::new(), 0, 0);
            for merge in 0..1000 {
                let rows = [&archives[..], &[200; 4]].concat();
                let start = run_start(&rows, archives.len()).unwrap();
                let old: u64 = archives.drain(start..).sum();
                archives.push(old + size(merge));
                (written, rewritten) = (written + size(merge), rewritten + old);
                assert!(archives.len() <= 12, "{archives:?}");
            }
            assert!(rewritten <= 10 * written, "{rewritten} of {written}");
        }
    }
}
