//! What the marks of messages hold: the positions of the changes that make up a fact, or else their
//! traces. Both are the rest of a sequence, and any position beats any traces.

use zstore_storage::{Cell, Layout, Vector, VectorBuilder};

use crate::history::History;
use crate::history::sequences::{SequenceKind, SequencePart};
use crate::input::Trace;
use crate::values::read_ordered;

/// What traces start with: a NULL for a position. Alone, it loses to them.
pub(super) const NO_POSITION: &[u8] = &[0];
/// A fact keeps its last traces only, so that a busy key does not make its marks grow without end.
const KEPT_TRACES: usize = 256;

/// A time, and the positions between which every change has it.
#[derive(Clone, Copy)]
pub(super) struct Anchor<'a> {
    pub time: i64,
    pub lowest: &'a [u8],
    pub highest: &'a [u8],
}

impl<'a> Anchor<'a> {
    pub fn at(time: i64, position: &'a [u8]) -> Self {
        Self { time, lowest: position, highest: position }
    }

    /// The rest of a sequence, which sorts by the highest position.
    pub fn rest(&self) -> Vec<u8> {
        [self.highest, if self.lowest == self.highest { &[] } else { self.lowest }].concat()
    }
}

impl History {
    /// How far before a change the table is searched for one that is later in the log: an hour.
    pub(super) fn log_lookback(&self) -> i64 {
        self.clock.units_per_day() / 24
    }

    /// The positions in a sequence that the table has at `time`, unless that is of another kind.
    pub(super) fn anchor<'a>(&self, time: i64, rest: &'a [u8]) -> Option<Anchor<'a>> {
        if rest.starts_with(NO_POSITION) || !self.may_have_messages_at(time) {
            return None;
        }
        // Two zero bytes end a cell of text.
        let (highest, lowest) = rest.split_at(rest.windows(2).position(|two| two == [0, 0])? + 2);
        Some(Anchor { time, lowest: if lowest.is_empty() { highest } else { lowest }, highest })
    }

    /// The traces in such a sequence, in the order of the log.
    pub(super) fn traces(&self, time: i64, rest: &[u8]) -> impl Iterator<Item = Trace> {
        let bytes = rest.strip_prefix(NO_POSITION).filter(|_| self.may_have_messages_at(time));
        bytes.unwrap_or_default().as_chunks().0.iter().map(|&own| Trace::from_bytes(own))
    }

    pub(super) fn may_have_messages_at(&self, time: i64) -> bool {
        self.sequences.kind_at(time).is_none_or(
            |kind| matches!(kind, SequenceKind::Parts(parts) if parts == &[SequencePart::Text]),
        )
    }
}

pub(super) fn rest_of_traces(traces: &[Trace]) -> Vec<u8> {
    let kept = &traces[traces.len().saturating_sub(KEPT_TRACES)..];
    NO_POSITION.iter().copied().chain(kept.iter().flat_map(|own| own.to_bytes())).collect()
}

/// Whether the rest of the sequence of a row of the input is a trace, and no position.
#[inline]
pub(super) fn is_trace(rest: &[u8]) -> bool {
    rest.get(1) == Some(&Trace::TAG)
}

/// The trace of a row of the input, if the rest of its sequence is no position.
#[inline]
pub(super) fn trace_in(mut rest: &[u8], scratch: &mut Vec<u8>) -> Option<Trace> {
    if !is_trace(rest) {
        return None;
    }
    let Cell::Bytes(bytes) = read_ordered(&mut rest, Layout::Bytes, scratch)? else { return None };
    Some(Trace::from_bytes(*bytes.last_chunk()?))
}

/// The rests of an input's rows in a form that sorts: a trace orders by its time alone.
pub(super) fn sortable(rests: &Vector) -> Vector {
    let (mut sortable, mut scratch) = (VectorBuilder::new(Layout::Bytes), Vec::new());
    for cell in rests.cells() {
        let trace = if let Cell::Bytes(rest) = cell { trace_in(rest, &mut scratch) } else { None };
        let time = trace.map(|own| rest_of_traces(&[Trace { before: 0, after: 0, ..own }]));
        sortable.push(time.as_deref().map_or(cell, Cell::Bytes));
    }
    sortable.finish()
}

/// A position in MySQL's log.
pub(super) struct Binlog {
    pub file: u64,
    /// 0 where it is not known.
    server: u64,
}

impl Binlog {
    /// Only those have four numbers.
    pub fn of(mut position: &[u8]) -> Option<Self> {
        let mut text = Vec::new();
        let Cell::Bytes(mut bytes) = read_ordered(&mut position, Layout::Bytes, &mut text)? else {
            return None;
        };
        let [file, _, _, server] = [(); 4].map(|()| {
            let length = usize::from(*bytes.split_off_first()?);
            Some(bytes.split_off(..length)?.iter().fold(0, |sum, &own| sum << 8 | u64::from(own)))
        });
        Some(Self { file: file?, server: server? })
    }

    pub fn is_of_other_server(&self, other: &Self) -> bool {
        self.server != 0 && other.server != 0 && self.server != other.server
    }
}
