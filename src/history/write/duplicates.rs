//! Several rows of one load for one key and one time.

use zstore_storage::{Batch, Cell, message};

use super::columns::Extras;
use super::load::OnDuplicate;
use super::plan::WritePlan;
use crate::history::stored::has_column;
use crate::input::Places;
use crate::remedies::{ON_DUPLICATE, SEQUENCE_COLUMN};
use crate::{Error, Reason, Result};

impl WritePlan {
    /// Of `rivals` in the order of the input, the rows that have a say, in the order in which they
    /// apply. The last is the winner, and has others before it only if it is partial.
    pub fn standing(
        &self,
        input: &Batch,
        extras: &Extras,
        rivals: &[u32],
        on_duplicate: OnDuplicate,
        places: &Places,
    ) -> Result<Vec<u32>> {
        // A row loses to a higher sequence only if it has a sequence itself.
        let highest = rivals.iter().filter_map(|&row| extras.sequence(row)).max();
        let has_lost = |&row: &u32| extras.sequence(row).is_some_and(|own| Some(own) < highest);
        let (mut lost, mut left): (Vec<u32>, Vec<u32>) = rivals.iter().copied().partition(has_lost);
        if !left.iter().all(|&row| extras.is_before_image(row)) {
            left.retain(|&row| !extras.is_before_image(row));
        }
        let is_whole = |&row: &u32| extras.stated(row) == Cell::Null;
        lost.retain(|&row| !extras.is_before_image(row));
        if on_duplicate == OnDuplicate::First {
            lost.reverse();
            left.reverse();
        }
        lost.sort_by_key(|&row| extras.sequence(row));
        let ties = lost.chunk_by(|&a, &b| extras.sequence(a) == extras.sequence(b));
        let mut standing = Vec::new();
        for tie in [&left[..]].into_iter().chain(ties.rev()) {
            if on_duplicate == OnDuplicate::Fail {
                self.check_agree(input, extras, tie, places)?;
            }
            let whole = tie.iter().rposition(is_whole);
            standing.extend(tie[whole.unwrap_or(0)..].iter().rev());
            if whole.is_some() {
                break;
            }
        }
        standing.reverse();
        Ok(standing)
    }

    /// Refuses rows of which two say different things of the key, or of one column.
    fn check_agree(
        &self,
        input: &Batch,
        extras: &Extras,
        rows: &[u32],
        places: &Places,
    ) -> Result<()> {
        let is_absent = extras.is_absent(rows[0]);
        let presence = rows.iter().find(|&&row| extras.is_absent(row) != is_absent);
        let columns = self
            .history
            .shape
            .value_fields
            .iter()
            .zip(&input.columns()[self.columns.values.clone()]);
        let values = columns.filter(|_| !is_absent).filter_map(|(field, column)| {
            let mut stating = rows.iter().copied().filter(|&row| match extras.stated(row) {
                Cell::Bytes(set) => has_column(set, field.id),
                _ => !extras.is_absent(row),
            });
            let first = stating.next()?;
            Some((
                stating.find(|&row| column.cell(row as usize) != column.cell(first as usize))?,
                first,
            ))
        });
        let Some((other, first)) = values.chain(presence.map(|&other| (other, rows[0]))).min()
        else {
            return Ok(());
        };
        let problem = message!(
            format!(
                "key {} has two different rows for {}: {} and {}; say which wins with ",
                self.history.shape.name_key(input, first as usize),
                self.history.clock.time(extras.time(first)),
                places.name(extras.place(first)),
                places.name(extras.place(other))
            ),
            ON_DUPLICATE.to("first"),
            " or ",
            ON_DUPLICATE.to("last"),
            " or ",
            SEQUENCE_COLUMN
        );
        Err(places.locate(extras.place(other), Error::refused(problem).because(Reason::Duplicate)))
    }
}
