//! The times of two tables on one clock: the finer of theirs. A date is its midnight, in its own
//! table's zone if that has one.

use std::ops::Range;

use crate::history::History;
use crate::history::read::period_on;
use crate::table::OPEN;
use crate::values::Clock;
use crate::{ColumnType, Error, Result, Time};

#[derive(Clone, Copy)]
pub(super) struct Clocks {
    pub joint: Clock,
}

/// Clocks of one rank count in the same units, and a higher rank tells more times apart.
fn rank(clock: &Clock) -> u8 {
    match clock.column_type() {
        ColumnType::Date => 0,
        ColumnType::Timestamp => 1,
        _ => 2,
    }
}

impl Clocks {
    pub fn new(left: &History, right: &History) -> Result<Self> {
        let ranks = [rank(&left.clock), rank(&right.clock)];
        if let (Some(ours), Some(theirs)) = (left.clock.zone, right.clock.zone)
            && ours != theirs
            && matches!(ranks, [1, 1 | 2] | [2, 1])
        {
            return Err(Error::refused(format!(
                "`{}` keeps its times in {}, and `{}` in {}; load both in one time zone",
                left.stored.name,
                ours.name(),
                right.stored.name,
                theirs.name()
            )));
        }
        Ok(Self { joint: if ranks[0] >= ranks[1] { left.clock } else { right.clock } })
    }

    /// A time of one of the tables, on the joint clock.
    pub fn to_joint(self, own: &Clock, time: i64) -> i64 {
        convert(own, &self.joint, time)
    }

    /// A range of `own` units that holds all these joint `times`.
    pub fn around(self, own: &Clock, times: Range<i64>) -> Range<i64> {
        // A day is more than rounding or a change of the clocks can lose.
        let slack = if rank(own) == rank(&self.joint) { 0 } else { own.units_per_day() };
        convert(&self.joint, own, times.start).saturating_sub(slack)
            ..convert(&self.joint, own, times.end).saturating_add(slack)
    }

    /// The joint times from `from` to `to`, which by default start where both tables have history.
    pub fn period(
        self,
        tables: [&History; 2],
        from: Option<Time>,
        to: Option<Time>,
    ) -> Result<Range<i64>> {
        let [left, right] = tables.map(|table| self.to_joint(&table.clock, table.kept_from()));
        period_on(&self.joint, left.max(right), from, to, |time| {
            tables.iter().try_for_each(|own| own.check_kept(convert(&self.joint, &own.clock, time)))
        })
    }
}

fn convert(from: &Clock, to: &Clock, time: i64) -> i64 {
    match rank(from) == rank(to) || [i64::MIN, OPEN].contains(&time) {
        true => time,
        false => to.unit_of(from, time),
    }
}
