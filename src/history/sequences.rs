//! Which kind of sequence a table's facts carry at which times.
//!
//! A stored sequence is a bare number or bytes, and comparing a log offset with a time would choose a winner
//! by chance. Only facts for one time are ever compared, so the kinds may follow each other.

use std::ops::Range;

use bincode::{Decode, Encode};
use zstore_storage::{Cell, Layout, message};

use crate::remedies::{REPLACE, SEQUENCE_COLUMN};
use crate::values::{Clock, read_ordered, write_ordered};
use crate::{Error, Reason, Result, TimeType};

/// What one column of a sequence holds.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub(super) enum SequencePart {
    Number,
    Time,
    Text,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(super) enum SequenceKind {
    /// A word, and for a number that is too large for one, a rest.
    Number,
    /// A word, and for a time between two microseconds, a rest.
    Time,
    /// A rest alone, with the parts in [ordered](write_ordered) bytes.
    Parts(Vec<SequencePart>),
}

impl SequenceKind {
    pub fn of(parts: &[SequencePart]) -> Self {
        match parts {
            [SequencePart::Number] => Self::Number,
            [SequencePart::Time] => Self::Time,
            _ => Self::Parts(parts.into()),
        }
    }

    fn parts(&self) -> &[SequencePart] {
        match self {
            Self::Number => &[SequencePart::Number],
            Self::Time => &[SequencePart::Time],
            Self::Parts(parts) => parts,
        }
    }

    fn name(&self) -> String {
        let names = self.parts().iter().map(|part| match part {
            SequencePart::Number => "integers",
            SequencePart::Time => "times",
            SequencePart::Text => "texts",
        });
        names.collect::<Vec<_>>().join(" + ")
    }

    /// A stored rest, with each time in it through `convert`. `None` if it is not of this kind.
    pub fn convert_rest(&self, mut rest: &[u8], convert: impl Fn(i64) -> i64) -> Option<Vec<u8>> {
        let Self::Parts(parts) = self else { return Some(rest.into()) };
        let (mut converted, mut text) = (Vec::new(), Vec::new());
        for &part in parts {
            let layout = if part == SequencePart::Text { Layout::Bytes } else { Layout::Word };
            match (part, read_ordered(&mut rest, layout, &mut text)?) {
                (SequencePart::Time, Cell::Word(time)) => {
                    write_ordered(Cell::Word(convert(time)), &mut converted)
                }
                (SequencePart::Number, cell @ Cell::Word(i64::MAX)) => {
                    write_ordered(cell, &mut converted);
                    for layout in [Layout::Word, Layout::Bytes] {
                        write_ordered(read_ordered(&mut rest, layout, &mut text)?, &mut converted);
                    }
                }
                (_, cell) => write_ordered(cell, &mut converted),
            }
        }
        // The marks of messages have more after their position.
        converted.extend(rest);
        Some(converted)
    }
}

/// Times at which facts may have a sequence of one kind.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(super) struct SequenceSpan {
    pub times: Range<i64>,
    pub kind: SequenceKind,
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
        let span = |SequenceSpan { times, kind }: &SequenceSpan| SequenceSpan {
            times: convert(times.start)..convert(times.end - 1) + 1,
            kind: kind.clone(),
        };
        Self(self.0.iter().map(span).collect())
    }

    pub fn has_times(&self) -> bool {
        self.0.iter().any(|span| span.kind.parts().contains(&SequencePart::Time))
    }

    /// Whether the facts at `time` may have sequences that are times.
    pub fn are_times_at(&self, time: i64) -> bool {
        self.kind_at(time) == Some(&SequenceKind::Time)
    }

    pub fn kind_at(&self, time: i64) -> Option<&SequenceKind> {
        self.0.iter().find(|span| span.times.contains(&time)).map(|span| &span.kind)
    }

    pub fn withdraw(&mut self, withdrawn: &Range<i64>) {
        if withdrawn.is_empty() {
            return;
        }
        let remains = |SequenceSpan { times, kind }| {
            [times.start..times.end.min(withdrawn.start), times.start.max(withdrawn.end)..times.end]
                .map(|times| SequenceSpan { times, kind: kind.clone() })
        };
        self.0 = self.0.drain(..).flat_map(remains).filter(|span| !span.times.is_empty()).collect();
    }

    /// Refuses a span that overlaps one of another kind. `source` is where it comes from.
    pub fn add(&mut self, new: SequenceSpan, clock: &Clock, source: &str) -> Result<()> {
        let clashes = |old: &&SequenceSpan| {
            old.kind != new.kind
                && old.times.start < new.times.end
                && new.times.start < old.times.end
        };
        if let Some(old) = self.0.iter().find(clashes) {
            let [from, to] = [old.times.start, old.times.end - 1].map(|time| clock.time(time));
            let [has, given] = [old, &new].map(|span| span.kind.name());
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
            let joins = next.kind == kept.kind;
            if joins {
                kept.times.end = kept.times.end.max(next.times.end);
            }
            joins
        });
        Ok(())
    }
}
