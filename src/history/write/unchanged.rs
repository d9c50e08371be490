//! Keeping the rows of a snapshot that change nothing, which are mostly nearly all, out of the sort.
//!
//! The rule does nothing for a key whose one row is identical to a version that is open, began
//! before the snapshot, and has no mark since. Such a row is dropped, and the version is noted, so
//! that its key is not taken for one that the snapshot lacks. Should the key come again, the dropped
//! row is read back from the table and sorted before the new one, as if it had never been left out.

use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Batch, Pipeline, Sorted, Sorter};

use super::columns::InputColumns;
use super::key_index::KeyIndex;
use super::matching::{Match, Matcher};
use crate::Result;
use crate::history::History;
use crate::history::stored::{Fetch, OPEN_PART, START, block_may_hold};

/// What the index and the notes take for each stored version.
const VERSION_BYTES: u64 = 14;
/// Each round reads all through the table, so beyond this many a sort is quicker.
const MAX_ROUNDS: u64 = 64;

/// What is noted of a version, unless it is the place of its dropped row. Places count from 1.
const UNSEEN: i64 = 0;
const SORTED: i64 = -1;

/// The versions whose rows were dropped.
#[derive(Default)]
pub(super) struct Unchanged {
    first_address: u64,
    notes: Vec<i64>,
    pub count: u64,
}

impl Unchanged {
    #[inline]
    pub fn has(&self, address: u64) -> bool {
        let note = self.notes.get(address.wrapping_sub(self.first_address) as usize);
        note.is_some_and(|&note| note > UNSEEN)
    }
}

/// A sorter that drops unchanged rows, where that pays.
pub(super) struct ChangeSorter {
    sorter: Sorter,
    matcher: Option<Arc<Matcher>>,
    /// Rows are matched in rounds of this size, one round while the next is read.
    round_bytes: usize,
    block_bytes: usize,
    waiting: Vec<Batch>,
    waiting_bytes: usize,
    matching: Pipeline<Round>,
    unchanged: Unchanged,
}

struct Round {
    batches: Vec<Batch>,
    matches: Vec<Match>,
}

impl ChangeSorter {
    /// `snapshot` has the times that the write withdraws, if it is a snapshot of the whole table.
    pub fn new(
        history: &History,
        columns: &InputColumns,
        sorter: Sorter,
        snapshot: Option<&Range<i64>>,
    ) -> Result<Self> {
        let workers = history.workers();
        let since = snapshot.filter(|_| columns.are_plain()).map(|withdrawn| withdrawn.start);
        let matcher = since.map(|since| history.matcher(since)).transpose()?.flatten();
        let addresses = matcher.as_ref().map_or(0..0, |matcher| matcher.addresses.clone());
        let notes = vec![UNSEEN; (addresses.end - addresses.start) as usize];
        Ok(Self {
            sorter,
            matcher: matcher.map(Arc::new),
            round_bytes: workers.round_bytes(),
            block_bytes: workers.block_bytes(),
            waiting: Vec::new(),
            waiting_bytes: 0,
            matching: workers.pipeline(workers.round_bytes()),
            unchanged: Unchanged { first_address: addresses.start, notes, count: 0 },
        })
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if self.matcher.is_none() || batch.is_empty() {
            return self.sorter.push(batch);
        }
        self.waiting_bytes += batch.size_bytes();
        self.waiting.push(batch);
        if self.waiting_bytes >= self.round_bytes { self.next_round() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<(Sorted, Unchanged)> {
        self.next_round()?;
        self.next_round()?;
        Ok((self.sorter.finish()?, self.unchanged))
    }

    /// Starts to match the waiting rows, and sorts what is left of the round before.
    fn next_round(&mut self) -> Result<()> {
        let Some(matcher) = self.matcher.clone() else { return Ok(()) };
        let (last, batches) = (self.matching.pop().transpose()?, std::mem::take(&mut self.waiting));
        self.waiting_bytes = 0;
        // Once a row is dropped, all later ones have to be looked at, in case its key comes again.
        let may_stop = self.unchanged.count == 0 && !batches.is_empty();
        match last {
            Some(last) if may_stop && last.is_mostly_changed() => {
                (self.matcher, self.unchanged) = Default::default();
                last.batches.into_iter().chain(batches).try_for_each(|rows| self.sorter.push(rows))
            }
            last => {
                if !batches.is_empty() {
                    let matcher = matcher.clone();
                    self.matching
                        .push(move || Ok(Round { matches: matcher.matches(&batches)?, batches }));
                }
                last.map_or(Ok(()), |last| self.sort_changed(&matcher, last))
            }
        }
    }

    fn sort_changed(&mut self, matcher: &Matcher, round: Round) -> Result<()> {
        let (mut is_kept, mut repeated) = (vec![true; round.rows()], Vec::new());
        let Unchanged { first_address, notes, count } = &mut self.unchanged;
        for Match { address, row, identical } in round.matches {
            let note = &mut notes[address as usize];
            if *note > UNSEEN {
                repeated.push((*first_address + u64::from(address), *note));
                *count -= 1;
            }
            *note = identical.filter(|_| *note == UNSEEN).unwrap_or(SORTED);
            is_kept[row as usize] = *note == SORTED;
            *count += u64::from(*note != SORTED);
        }
        self.sort_dropped(matcher, &repeated)?;
        let mut is_kept = is_kept.into_iter();
        for batch in round.batches {
            let kept = (0..batch.len() as u32).zip(&mut is_kept).filter(|&(_, is_kept)| is_kept);
            self.sorter.push(batch.take(&kept.map(|(row, _)| row).collect::<Vec<_>>()))?;
        }
        Ok(())
    }

    /// Takes the address and the place of each row.
    fn sort_dropped(&mut self, matcher: &Matcher, rows: &[(u64, i64)]) -> Result<()> {
        let Matcher { stack, fields, .. } = matcher;
        let addresses = rows.iter().map(|&(address, _)| Some(address));
        for run in stack.cut_by_size(addresses, fields, self.block_bytes)? {
            let (addresses, places): (Vec<i64>, Vec<i64>) =
                rows[run].iter().map(|&(address, place)| (address as i64, place)).unzip();
            let columns = Fetch::new(stack, addresses).batch(fields)?.into_columns();
            self.sorter.push(columns.into_iter().chain([places.into()]).collect())?;
        }
        Ok(())
    }
}

impl Round {
    fn rows(&self) -> usize {
        self.batches.iter().map(Batch::len).sum()
    }

    fn is_mostly_changed(&self) -> bool {
        self.matches.iter().filter(|own| own.identical.is_some()).count() * 3 < self.rows()
    }
}

impl History {
    /// For a snapshot that withdraws the facts from `since` on. `None` where the table has marks or
    /// scopes that the snapshot could meet, or is too large for the budget.
    fn matcher(&self, since: i64) -> Result<Option<Matcher>> {
        let (stack, workers) = (&self.stack, self.workers());
        let is_marked = stack.marks.iter().any(|part| {
            (0..part.blocks()).any(|block| block_may_hold(part, block, START, &(since..i64::MAX)))
        });
        let open = stack.versions.iter().filter(|own| own.part.tag() == OPEN_PART);
        let Some((first, last)) = open.clone().next().zip(open.clone().next_back()) else {
            return Ok(None);
        };
        let addresses = first.base..last.base + last.part.rows();
        let (count, memory_bytes) =
            (addresses.end - addresses.start, workers.memory_bytes() as u64);
        let decoded =
            open.flat_map(|own| (0..own.part.blocks()).map(|at| own.part.block_bytes(at)));
        let current = self.segments.iter().filter(|segment| !segment.label.is_archive);
        let fits = count <= KeyIndex::MAX_ADDRESSES.min(memory_bytes / 3 / VERSION_BYTES)
            && decoded.sum::<u64>() <= MAX_ROUNDS * workers.round_bytes() as u64
            // Files that do not stay in the system's cache would be read from disk in each round.
            && current.map(|segment| segment.file.length).sum::<u64>() <= memory_bytes;
        if !fits || is_marked || !self.scopes.times.is_empty() {
            return Ok(None);
        }
        let fields = [&self.shape.key_fields[..], &self.shape.value_fields].concat();
        let index = KeyIndex::new(self, &addresses, since)?;
        Ok(Some(Matcher { stack: stack.clone(), fields, addresses, index }))
    }
}
