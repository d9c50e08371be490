//! Telling two snapshots of one day from the parts of one.
//!
//! In `c_20240511_083000.csv` the last digits may be a time, or the number of a part, so the file is
//! dated by its day alone. Parts share no keys. Files that do are snapshots of their own, and as one
//! they would keep the keys that the later has deleted.

use super::columns::Extras;
use super::plan::WritePlan;
use super::stated::Stated;
use crate::input::Places;
use crate::{Error, Reason, Result, Time};

impl WritePlan {
    /// Refuses `rivals` of one snapshot from files whose names differ by a time of day.
    pub fn check_one_snapshot(
        &self,
        stated: &Stated,
        extras: &Extras,
        rivals: &[u32],
        places: &Places,
    ) -> Result<()> {
        let source = |row: u32| places.source(extras.place(row));
        let differ = |pair: &&[u32]| differ_by_a_time(source(pair[0]), source(pair[1]));
        let Some(&[first, second]) = rivals.windows(2).find(differ) else { return Ok(()) };
        let error = Error::refused(format!(
            "{} and {} both have key {}, so they are two snapshots of one day and not the parts of \
             one; put a T before the time in their names, as in 20240511T083000, or load only the \
             later",
            source(first),
            source(second),
            self.history.shape.name_key(&stated.input, first as usize),
        ));
        Err(places.locate(extras.place(second), error.because(Reason::Duplicate)))
    }
}

fn differ_by_a_time(a: &str, b: &str) -> bool {
    // Parts are mostly numbered from 0000 or 0001.
    let are_times = |(a, b): (&str, &str)| a != b && !(a.starts_with("00") && b.starts_with("00"));
    a != b && time_of_day(a).zip(time_of_day(b)).is_some_and(are_times)
}

/// The digits after a name's date, if they can be `HHMM` or `HHMMSS`.
fn time_of_day(name: &str) -> Option<&str> {
    let (_, date) = Time::last_in(name)?;
    let rest = name.get(date.end..)?.strip_prefix(['_', '-', '.', ' '])?;
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    let is_time = matches!(digits.len(), 4 | 6)
        && digits
            .as_bytes()
            .chunks(2)
            .zip([b"24", b"60", b"60"])
            .all(|(part, end)| part < &end[..]);
    is_time.then_some(digits)
}
