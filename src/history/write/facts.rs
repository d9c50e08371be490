//! From a window of sorted input rows to the facts that they state.

use zstore_storage::Batch;

use super::columns::Extras;
use super::plan::{Statement, WritePlan};
use super::stated::Stated;
use super::tally::Tally;
use crate::Result;
use crate::history::rule::{Fact, Mark, Timeline, Version, recall};

impl WritePlan {
    pub fn state(&self, input: Batch, tally: &mut Tally) -> Result<Stated> {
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
                        let winner = match *rivals {
                            [only] => only,
                            _ => self.winner(&stated, &extras, rivals, *on_duplicate, places)?,
                        };
                        let row = (!extras.is_absent(winner)).then(|| stated.new_row(winner));
                        let sequence = extras.sequence(winner).filter(|_| *keeps_sequences);
                        let (time, is_before_image) =
                            (extras.time(winner), extras.is_before_image(winner));
                        stated.facts.push(Fact { time, row, sequence, is_before_image });
                    }
                }
                Statement::Intervals { repair, end_unit, places } => {
                    let ends = end_unit.ends_of(&self.history.clock, &extras, rows, tally);
                    self.state_intervals(&mut stated, &extras, &ends, *repair, places, tally);
                }
                Statement::Timelines => state_timeline(&mut stated, &extras, rows),
            }
        }
        stated.starts.push(stated.facts.len() as u32);
        tally.rows = order.len() as u64;
        Ok(stated)
    }
}

/// States the facts of one key's versions and marks, which are in time order.
fn state_timeline(stated: &mut Stated, extras: &Extras, rows: &[u32]) {
    let (mut versions, mut marks, mut facts) = (Vec::new(), Vec::new(), Vec::new());
    for &row in rows {
        let time = extras.time(row);
        match extras.end(row) {
            Some(end) => versions.push(Version { start: time, end, row: stated.new_row(row) }),
            None => marks.push(Mark { time, sequence: extras.sequence(row) }),
        }
    }
    recall(Timeline { versions: &versions, marks: &marks }, std::iter::empty(), &mut facts);
    stated.facts.extend(facts);
}
