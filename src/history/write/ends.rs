//! The ends of an imported zipper table: which are open, how long an inclusive one lasts, and
//! whether they look like something else than the caller has said.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use zstore_storage::{Cell, Layout, Vector, message};

use super::columns::Extras;
use super::tally::Tally;
use crate::history::History;
use crate::input::{Fitted, Header};
use crate::remedies::OPEN_END;
use crate::table::OPEN;
use crate::values::{Clock, Nanoseconds, Reading, fit, to_arrow};
use crate::{ColumnType, Error, Reason, Result, Time, TimeType};

const MILLISECOND: i64 = 1_000;
const SECOND: i64 = 1_000 * MILLISECOND;
const MINUTE: i64 = 60 * SECOND;
/// The last `datetime` of a day in SQL Server is 23:59:59.997.
const SQL_SERVER_TICK: i64 = 3 * MILLISECOND;

/// An end this many days from today is in the far future.
const FAR_DAYS: i64 = 3_653;

/// How much an end covers, beyond the day or microsecond that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(super) enum EndUnit {
    /// Nothing, for it is exclusive.
    None,
    /// The rest of a unit of this many microseconds.
    Micros(i64),
    Day,
}

impl EndUnit {
    /// Each of one key's `rows`, which are in order of start, with its exclusive end.
    pub fn ends_of(
        self,
        clock: &Clock,
        extras: &Extras,
        rows: &[u32],
        tally: &mut Tally,
    ) -> Vec<(u32, i64)> {
        let with_end = |(at, &row): (usize, &u32)| {
            let Some(end) = extras.end(row) else { return (row, OPEN) };
            let next = rows.get(at + 1).map(|&next| extras.time(next));
            if self == Self::None {
                tally.exclusive_ends += u64::from(next == Some(end));
                tally.inclusive_ends +=
                    u64::from(next != Some(end) && looks_inclusive(clock, end, next));
            }
            // The rest of the unit never takes anything from the next row.
            (row, self.complete(clock, end).min(next.filter(|&next| next >= end).unwrap_or(OPEN)))
        };
        rows.iter().enumerate().map(with_end).collect()
    }

    /// The end of the unit that `end - 1` is in.
    fn complete(self, clock: &Clock, end: i64) -> i64 {
        match self {
            _ if clock.time_type == TimeType::Date => end,
            Self::None => end,
            Self::Day => next_midnight(clock, end - 1),
            Self::Micros(unit) => {
                // 23:59:59 and 23:59:59.999 tell their unit, however fine the other ends are.
                let is_last = |&(unit, of): &(i64, i64)| (end - 1 + unit).rem_euclid(of) == 0;
                let last = [(SECOND, MINUTE), (MILLISECOND, SECOND), (SQL_SERVER_TICK, MINUTE)];
                let own = last.into_iter().find(is_last);
                own.map_or(end + (-end).rem_euclid(unit), |(own, _)| end - 1 + own)
            }
        }
    }
}

fn is_midnight(clock: &Clock, time: i64) -> bool {
    clock.day_of(time - 1) != clock.day_of(time)
}

fn next_midnight(clock: &Clock, time: i64) -> i64 {
    clock.day_around(time).end
}

/// Whether an end lies just a day, or a second at most, before its key's `next` start, or within
/// the last second of a day.
fn looks_inclusive(clock: &Clock, end: i64, next: Option<i64>) -> bool {
    let midnight = next_midnight(clock, end);
    let is_just_before =
        |time: i64| clock.time_type == TimeType::Timestamp && (1..=SECOND).contains(&(time - end));
    next == Some(midnight) && is_midnight(clock, end)
        || next.is_some_and(is_just_before)
        || is_just_before(midnight)
}

/// Reads an import's ends, and notes what they have in common.
pub(super) struct EndReader {
    /// The coarsest unit in which every end so far could be written.
    unit: EndUnit,
    has_only_midnight_starts: bool,
    first_far_day: i64,
    pub far_ends: FarEnds,
}

/// The number of ends on each day of the far future.
#[derive(Default, Encode, Decode)]
pub(super) struct FarEnds(BTreeMap<i64, u64>);

impl EndReader {
    pub fn new(history: &History) -> Result<Self> {
        let clock = &history.clock;
        Ok(Self {
            unit: if history.options.spelling.inclusive_end { EndUnit::Day } else { EndUnit::None },
            has_only_midnight_starts: true,
            first_far_day: clock.day_of(clock.resolve(&"today".parse::<Time>()?)?) + FAR_DAYS,
            far_ends: FarEnds::default(),
        })
    }

    /// Midnights stand for their days only in a table that has no other times.
    pub fn unit(&self) -> EndUnit {
        match self.unit {
            EndUnit::Day if !self.has_only_midnight_starts => EndUnit::Micros(SECOND),
            unit => unit,
        }
    }

    /// Exclusive ends, NULL where they are open, from a column that was read as text. Inclusive
    /// ones still lack the rest of their [`unit`](Self::unit), which depends on all of them.
    pub fn read(
        &mut self,
        history: &History,
        header: &Header,
        fitted: &Fitted,
        column: usize,
        starts: &Vector,
    ) -> Result<Vector> {
        let spelling = &history.options.spelling;
        let open_text = spelling.open_end.as_deref().unwrap_or_default().as_bytes();
        let reading = Reading {
            is_approximate: history.has_dates(),
            nanoseconds: Nanoseconds::Cut,
            ..header.reading(fitted.source(), &spelling.end_column)
        };
        // A count from 1970 may start with 9999 too.
        let has_years = !reading.counts_from_epoch();
        let texts = fitted.columns[column].cells().map(|cell| match cell {
            Cell::Bytes(text) if text.trim_ascii() == open_text => Cell::Null,
            Cell::Bytes(text) if has_years && is_year_9999(text.trim_ascii()) => Cell::Null,
            cell => cell,
        });
        let texts = Vector::from_cells(Layout::Bytes, texts);
        let array = to_arrow(&texts, ColumnType::String)?;
        let (micros, misfits) = fit(&array, true, history.clock.timestamp_type(), &reading);
        if let Some(misfit) = misfits.first() {
            let error = fitted.misfit(column, misfit);
            return Err(error
                .reworded(|said| message!(said, "; if it means no end, name it with ", OPEN_END)));
        }
        let clock = &history.clock;
        self.has_only_midnight_starts &= self.unit == EndUnit::Day
            && starts.words().iter().all(|&start| is_midnight(clock, start));
        // An open end that is written as a date stands for any time of that day.
        let open = spelling.open_time(clock).map_or(0..0, |time| {
            time..if is_midnight(clock, time) { next_midnight(clock, time) } else { time + 1 }
        });
        let ends = micros.cells().zip(texts.cells()).map(|(micros, text)| {
            let end = micros.word().map(|micros| clock.from_micros(micros));
            match (end.filter(|end| !open.contains(end) && !clock.is_open_end(*end)), text) {
                (Some(end), Cell::Bytes(text)) => Cell::Word(self.note(clock, end, text)),
                _ => Cell::Null,
            }
        });
        Ok(Vector::from_cells(Layout::Word, ends.collect::<Vec<_>>()))
    }

    /// Notes an end that was written as `text`, and gives it as an exclusive one.
    fn note(&mut self, clock: &Clock, end: i64, text: &[u8]) -> i64 {
        let day = clock.day_of(end);
        if day >= self.first_far_day {
            *self.far_ends.0.entry(day).or_default() += 1;
        }
        if self.unit == EndUnit::None {
            return end;
        }
        let (digits, is_whole_day) =
            (text.iter().filter(|b| b.is_ascii_digit()), is_midnight(clock, end));
        if is_whole_day && digits.count() <= 8 {
            return next_midnight(clock, end);
        }
        let time_of_day = text.iter().position(|&byte| byte == b':').map(|at| &text[at + 1..]);
        let written = match time_of_day.unwrap_or_default() {
            [_, _, b':', _, _, b'.' | b',', fraction @ ..] => {
                let digits = fraction.iter().take_while(|byte| byte.is_ascii_digit()).count();
                EndUnit::Micros(if digits > 3 { 1 } else { MILLISECOND })
            }
            _ if is_whole_day => EndUnit::Day,
            [_, _] | [_, _, b'+' | b'-' | b'Z' | b' ', ..] => EndUnit::Micros(MINUTE),
            _ => EndUnit::Micros(
                [SECOND, MILLISECOND].into_iter().find(|unit| end % unit == 0).unwrap_or(1),
            ),
        };
        self.unit = self.unit.min(written);
        end + 1
    }
}

impl FarEnds {
    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(day, rows)| *self.0.entry(day).or_default() += rows);
    }

    /// Refuses a day of the far future on which several rows end, unless other such days
    /// outnumber it by far, as the ends of long contracts do.
    pub fn check(&self, clock: &Clock) -> Result<()> {
        let all: u64 = self.0.values().sum();
        match self.0.iter().max_by_key(|&(_, rows)| rows) {
            Some((&day, &rows)) if rows > 1 && rows * 4 >= all => {
                let day = Clock::of(ColumnType::Date, clock.zone).time(day);
                Err(Error::refused(message!(
                    "{rows} rows end on {day}, which looks like a way to write no end; if so \
                     give ",
                    OPEN_END.to(day),
                    ", and if they really end then, ",
                    OPEN_END.to("")
                ))
                .because(Reason::Guard))
            }
            _ => Ok(()),
        }
    }
}

/// Such as `9999-12-31 23:59:59`, and what is no date at all, such as `9999-99-99`.
fn is_year_9999(text: &[u8]) -> bool {
    text.starts_with(b"9999") && text.iter().all(|byte| b"0123456789-/.:+ TZ".contains(byte))
}
