//! Which kind of sequence a table's facts carry at which times.
//!
//! A stored sequence is a bare number, and comparing a log offset with a time would choose a winner
//! by chance. Only facts for one time are ever compared, so the kinds may follow each other.

use std::ops::Range;

use bincode::{Decode, Encode};
use zstore_storage::message;

use crate::remedies::{REPLACE, SEQUENCE_COLUMN};
use crate::values::Clock;
use crate::{Error, Reason, Result, TimeType};

/// Times at which facts may have a sequence of one kind.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(super) struct SequenceSpan {
    pub times: Range<i64>,
    pub is_time: bool,
}

/// In time order, and apart from each other.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(super) struct SequenceSpans(Vec<SequenceSpan>);

impl SequenceSpans {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The same spans, in other units. `convert` keeps the order of times.
    pub fn converted(&self, convert: impl Fn(i64) -> i64) -> Self {
        let span = |SequenceSpan { times, is_time }: &SequenceSpan| SequenceSpan {
            times: convert(times.start)..convert(times.end - 1) + 1,
            is_time: *is_time,
        };
        Self(self.0.iter().map(span).collect())
    }

    pub fn has_times(&self) -> bool {
        self.0.iter().any(|span| span.is_time)
    }

    /// Whether the facts at `time` may have sequences that are times.
    pub fn are_times_at(&self, time: i64) -> bool {
        self.0.iter().any(|span| span.is_time && span.times.contains(&time))
    }

    pub fn withdraw(&mut self, withdrawn: &Range<i64>) {
        if withdrawn.is_empty() {
            return;
        }
        let remains = |SequenceSpan { times, is_time }| {
            [times.start..times.end.min(withdrawn.start), times.start.max(withdrawn.end)..times.end]
                .map(|times| SequenceSpan { times, is_time })
        };
        self.0 = self.0.drain(..).flat_map(remains).filter(|span| !span.times.is_empty()).collect();
    }

    /// Refuses a span that overlaps one of the other kind. `source` is where it comes from.
    pub fn add(&mut self, new: SequenceSpan, clock: &Clock, source: &str) -> Result<()> {
        let clashes = |old: &&SequenceSpan| {
            old.is_time != new.is_time
                && old.times.start < new.times.end
                && new.times.start < old.times.end
        };
        if let Some(old) = self.0.iter().find(clashes) {
            let [from, to] = [old.times.start, old.times.end - 1].map(|time| clock.time(time));
            let [has, given] =
                [old, &new].map(|span| if span.is_time { "times" } else { "integers" });
            let or_no_time = match clock.time_type {
                TimeType::Date => " (a load's time of day is a sequence, and a bare date is none)",
                TimeType::Timestamp => "",
            };
            return Err(Error::refused(message!(
                "the sequences of {source} are {given}, and cannot be compared with the {has} \
                 that the table has from {from} through {to}{or_no_time}; name a column of \
                 {has} with ",
                SEQUENCE_COLUMN,
                ", or withdraw the old facts with ",
                REPLACE
            ))
            .because(Reason::SchemaMismatch)
            .in_source(source));
        }
        self.0.push(new);
        self.0.sort_by_key(|span| span.times.start);
        // Neighbours join across a gap too, or the list would grow with every load.
        self.0.dedup_by(|next, kept| {
            let joins = next.is_time == kept.is_time;
            if joins {
                kept.times.end = kept.times.end.max(next.times.end);
            }
            joins
        });
        Ok(())
    }
}
