//! Several rows of one load for one key and one time.

use zstore_storage::message;

use super::columns::Extras;
use super::load::OnDuplicate;
use super::plan::WritePlan;
use super::stated::Stated;
use crate::input::Places;
use crate::remedies::{ON_DUPLICATE, SEQUENCE_COLUMN};
use crate::{Error, Reason, Result};

impl WritePlan {
    /// The row that stands, of `rivals` in the order of the input.
    pub fn winner(
        &self,
        stated: &Stated,
        extras: &Extras,
        rivals: &[u32],
        on_duplicate: OnDuplicate,
        places: &Places,
    ) -> Result<u32> {
        // A row loses to a higher sequence only if it has a sequence itself.
        let highest = rivals.iter().filter_map(|&row| extras.sequence(row)).max();
        let has_lost = |row: u32| extras.sequence(row).is_some_and(|own| Some(own) < highest);
        let mut left: Vec<u32> = rivals.iter().copied().filter(|&row| !has_lost(row)).collect();
        if !left.iter().all(|&row| extras.is_before_image(row)) {
            left.retain(|&row| !extras.is_before_image(row));
        }
        let (first, last) = (left[0], left[left.len() - 1]);
        let agree = |a: u32, b: u32| match (extras.is_absent(a), extras.is_absent(b)) {
            (false, false) => stated.same_values(&self.columns.values, a, b),
            (a_is_absent, b_is_absent) => a_is_absent == b_is_absent,
        };
        match (on_duplicate, left.iter().find(|&&row| !agree(first, row))) {
            (OnDuplicate::Fail, Some(&other)) => Err(places.locate(
                extras.place(other),
                Error::refused(message!(
                    format!(
                        "key {} has two different rows for {}: {} and {}; say which wins with ",
                        self.history.shape.name_key(&stated.input, first as usize),
                        self.history.clock.time(extras.time(first)),
                        places.name(extras.place(first)),
                        places.name(extras.place(other))
                    ),
                    ON_DUPLICATE.to("first"),
                    " or ",
                    ON_DUPLICATE.to("last"),
                    " or ",
                    SEQUENCE_COLUMN
                ))
                .because(Reason::Duplicate),
            )),
            (OnDuplicate::First, _) => Ok(first),
            _ => Ok(last),
        }
    }
}
