//! From a window of sorted input rows to the facts that they state.

use zstore_storage::Batch;

use super::columns::Extras;
use super::plan::{Statement, WritePlan};
use super::stated::Stated;
use super::tally::Tally;
use crate::Result;
use crate::history::rule::{Fact, Mark, Sequence, Timeline, Version, recall};
use crate::history::stored::Details;

impl WritePlan {
    pub fn state(&self, input: Batch, details: &mut Details, tally: &mut Tally) -> Result<Stated> {
        let order: Vec<u32> = (0..input.len() as u32).collect();
        let keys = input.project(0..self.history.shape.key.len());
        let groups = keys.group_starts();
        let firsts = &groups[..groups.len() - 1];
        let mut stated = Stated {
            keys: keys.take(firsts),
            starts: Vec::with_capacity(groups.len()),
            facts: Vec::with_capacity(order.len()),
            input: input.clone(),
            rows: Vec::with_capacity(order.len()),
        };
        if self.log.is_some() {
            // Each message has a position of its own.
            details.reserve(order.len());
        }
        let extras = Extras::new(&self.columns, &input);
        for group in groups.windows(2) {
            let rows = &order[group[0] as usize..group[1] as usize];
            stated.starts.push(stated.facts.len() as u32);
            match &self.statement {
                Statement::Facts { on_duplicate, keeps_sequences, is_snapshot, places } => {
                    for rivals in rows.chunk_by(|&a, &b| extras.time(a) == extras.time(b)) {
                        if *is_snapshot && rivals.len() > 1 {
                            self.check_one_snapshot(&stated, &extras, rivals, places)?;
                        }
                        let standing;
                        let standing = match rivals {
                            [_] => rivals,
                            _ if self.log.is_some() => rivals,
                            _ => {
                                standing =
                                    self.standing(&input, &extras, rivals, *on_duplicate, places)?;
                                &standing
                            }
                        };
                        for &row in standing {
                            let own = (!extras.is_absent(row)).then(|| stated.new_row(row));
                            stated.facts.push(Fact {
                                sequence: keeps_sequences
                                    .then(|| sequence(&extras, row, details))
                                    .flatten(),
                                stated: details.of(extras.stated(row)),
                                is_before_image: extras.is_before_image(row),
                                ..Fact::plain(extras.time(row), own)
                            });
                        }
                    }
                }
                Statement::Intervals { repair, end_unit, places } => {
                    let ends = end_unit.ends_of(&self.history.clock, &extras, rows, tally);
                    self.state_intervals(&mut stated, &extras, &ends, *repair, places, tally);
                }
                Statement::Timelines => state_timeline(&mut stated, &extras, rows, details),
            }
        }
        stated.starts.push(stated.facts.len() as u32);
        tally.rows += order.len() as u64;
        Ok(stated)
    }
}

#[inline]
fn sequence(extras: &Extras, row: u32, details: &mut Details) -> Option<Sequence> {
    extras.sequence(row).and_then(|(word, rest)| details.sequence(word, rest))
}

/// States the facts of one key's versions and marks, which are in time order.
fn state_timeline(stated: &mut Stated, extras: &Extras, rows: &[u32], details: &mut Details) {
    let (mut versions, mut marks, mut facts) = (Vec::new(), Vec::new(), Vec::new());
    for &row in rows {
        let time = extras.time(row);
        match extras.end(row) {
            Some(end) => versions.push(Version { start: time, end, row: stated.new_row(row) }),
            None => marks.push(Mark {
                time,
                sequence: sequence(extras, row, details),
                stated: details.of(extras.stated(row)),
            }),
        }
    }
    recall(Timeline { versions: &versions, marks: &marks }, std::iter::empty(), &mut facts);
    stated.facts.extend(facts);
}
