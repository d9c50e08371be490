//! What a generated case does. Keys and rows are numbers here, and `columns` gives them values,
//! so that any operation makes sense in any table, however it has been altered.

use std::ops::Range;

use zstore::{ColumnType, OnDuplicate, Period, Time, TimeType};

use super::cells::{DAY, datetime};

/// The days on which things happen. They straddle 1970, where times change sign.
pub const DAYS: Range<i64> = -3..4;
pub const TIMES_OF_DAY: [i64; 4] = [0, 1, DAY / 2, DAY - 1];

/// The keys of a small script are the numbers below this.
pub const FEW_KEYS: u32 = 6;

#[derive(Clone, Debug)]
pub struct Script {
    pub setup: Setup,
    pub steps: Vec<(Operation, Then)>,
}

#[derive(Clone, Debug)]
pub struct Setup {
    pub time_type: TimeType,
    pub key: Vec<ColumnType>,
    /// Each with whether it is untracked.
    pub values: Vec<(ColumnType, bool)>,
    pub first_start: Option<i64>,
    pub has_surrogate: bool,
    pub shards: u32,
    pub memory_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Then {
    /// The next operation joins the same transaction.
    Continue,
    Commit,
    /// Commits, and opens the store again with this memory.
    Reopen(usize),
}

#[derive(Clone, Debug)]
pub enum Operation {
    Load(Loading),
    /// One time, or the range of this many days from it.
    Unload(i64, Option<i64>),
    Alter(Alteration),
    /// Writes the table out, imports that as a new table, and carries on there.
    Reimport {
        exported_at: Option<i64>,
    },
    Compact,
}

#[derive(Clone, Debug)]
pub struct Loading {
    pub shape: Shape,
    /// The time of the rows, where they do not use their own.
    pub time: i64,
    pub lines: Vec<Line>,
    pub has_sequence: bool,
    pub has_deletes: bool,
    pub on_duplicate: Option<OnDuplicate>,
    pub replace: Replace,
    /// A column that the table does not have yet.
    pub added_column: Option<ColumnType>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Increment,
    Snapshot,
    /// With a time column of this type, whatever the table's.
    ChangeLog(TimeType),
    DatedIncrements,
    DatedSnapshots,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Replace {
    Nothing,
    OwnTime,
    /// The range of the rows' times, with this many days before and after.
    Around(i64, i64),
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub key: u32,
    /// Which of its few possible rows the key holds.
    pub variant: u32,
    pub time: i64,
    pub sequence: i64,
    pub is_delete: bool,
    /// Whether a delete is only the image before an update.
    pub is_before_image: bool,
}

/// Each number picks one of the columns that the table then has.
#[derive(Clone, Copy, Debug)]
pub enum Alteration {
    Add(ColumnType),
    Rename(usize),
    Widen {
        column: usize,
        to_string: bool,
    },
    Drop(usize),
    Untrack(usize),
    /// Into this many shards.
    Reshard(u32),
}

/// A midnight is given as a bare date.
pub fn time(micros: i64) -> Time {
    match micros % DAY {
        0 => datetime(micros).date().into(),
        _ => datetime(micros).into(),
    }
}

/// The time that `micros` stands for in a table or column of this type.
pub fn floor(time_type: TimeType, micros: i64) -> i64 {
    if time_type == TimeType::Date { micros - micros.rem_euclid(DAY) } else { micros }
}

/// What orders a load at `micros` among those of its day, in a table of this type.
pub fn time_of_day(time_type: TimeType, micros: i64) -> Option<i64> {
    (floor(time_type, micros) != micros).then_some(micros)
}

/// Each time at which a fact can be, and one on either side.
pub fn every_time(time_type: TimeType) -> Vec<i64> {
    let times = DAYS.flat_map(|day| TIMES_OF_DAY.map(|offset| day * DAY + offset));
    let times = [(DAYS.start - 1) * DAY].into_iter().chain(times).chain([DAYS.end * DAY]);
    times.filter(|&time| floor(time_type, time) == time).collect()
}

/// One time, or some days from it, as the store is told and as the model is.
pub fn period(time_type: TimeType, from: i64, days: Option<i64>) -> (Period, Range<i64>) {
    let start = floor(time_type, from);
    match days {
        Some(days) => {
            (Period::range(time(from), time(from + days * DAY)), start..start + days * DAY)
        }
        None if start % DAY == 0 => (Period::at(time(from)), start..start + DAY),
        None => (Period::at(time(from)), start..start + 1),
    }
}

impl Loading {
    pub fn is_snapshot(&self) -> bool {
        matches!(self.shape, Shape::Snapshot | Shape::DatedSnapshots)
    }
}

impl Script {
    /// The same script in a table with none of the options whose answers may depend on the order
    /// of arrival.
    pub fn all_tracked(mut self) -> Self {
        self.setup.values.iter_mut().for_each(|(_, is_untracked)| *is_untracked = false);
        self.steps.retain(|(step, _)| !matches!(step, Operation::Alter(Alteration::Untrack(_))));
        self
    }
}
