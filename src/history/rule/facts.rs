//! What the rule works with: facts, and the versions and marks that stand for them.

use std::cmp::Ordering;
use std::num::NonZeroU32;

use super::ScopeId;

/// A row, which the rule knows only by what [`RowValues`] says of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Row {
    /// The row of a stored version.
    Held(u32),
    /// A row of the input.
    New(u32),
    /// A row that [`Rows::overlay`] made.
    Built(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// A tracked column differs.
    Different,
    /// Only untracked columns differ.
    Equivalent,
    Identical,
}

/// The number of something too large to copy about: a set of columns, or the rest of a sequence.
/// Equal sets have equal numbers. Equal rests need not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Detail(pub NonZeroU32);

impl Detail {
    pub const EMPTY: Self = Self(NonZeroU32::MIN);
}

/// What orders the facts for one key and time. Most are one word, with an empty rest.
/// Compare them with [`RowValues::order`]: `==` may be false for two that are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sequence {
    pub word: i64,
    pub rest: Detail,
}

/// All that the rule needs to know of values.
pub(crate) trait RowValues {
    fn compare(&mut self, a: Row, b: Row) -> Likeness;

    /// The `stated` columns of `top`, and the others of `base`, or else NULLs.
    fn overlay(&mut self, top: Row, stated: Detail, base: Option<Row>) -> Row;

    /// The columns that are in either set.
    fn union(&mut self, a: Detail, b: Detail) -> Detail;

    fn order(&self, a: Sequence, b: Sequence) -> Ordering;

    /// The latest instant of the messages that make up a fact at `time`, if its sequence has their
    /// traces.
    fn traced_instant(&self, _time: i64, _sequence: Sequence) -> Option<i64> {
        None
    }

    /// `None` where no snapshot has had the row's scope.
    fn scope(&self, row: Row) -> Option<ScopeId>;
}

/// At `time`, the key holds `row`, or is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub time: i64,
    pub row: Option<Row>,
    pub sequence: Option<Sequence>,
    /// The columns of `row` that a partial fact states.
    pub stated: Option<Detail>,
    /// An absence that gives way to any other fact for its time, unless it has the higher sequence.
    /// It is stored as any absence is, since a fact that comes later wins a tie anyway.
    pub is_before_image: bool,
    /// An absence that is known only as a version's end, which a scoped snapshot may have caused.
    pub is_implied: bool,
}

impl Fact {
    /// A whole fact with no sequence.
    #[inline]
    pub fn plain(time: i64, row: Option<Row>) -> Self {
        Self { time, row, sequence: None, stated: None, is_before_image: false, is_implied: false }
    }

    /// Its row, with whatever it leaves unstated taken from `base`.
    #[inline]
    pub(super) fn laid_over(&self, base: Option<Row>, rows: &mut impl RowValues) -> Option<Row> {
        match self.row.zip(self.stated) {
            Some((top, stated)) => Some(rows.overlay(top, stated, base)),
            None => self.row,
        }
    }

    /// The one fact that this makes with an `earlier` one for the same time.
    pub(super) fn after(self, earlier: &Fact, rows: &mut impl RowValues) -> Self {
        let stated = self.stated.zip(earlier.stated).map(|(a, b)| rows.union(a, b));
        Self { row: self.laid_over(earlier.row, rows), stated, ..self }
    }

    #[inline]
    pub(super) fn mark(&self) -> Mark {
        Mark { time: self.time, sequence: self.sequence, stated: self.stated }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub start: i64,
    pub end: i64,
    pub row: Row,
}

/// A fact that versions and snapshot times do not imply, or one that has a sequence or is partial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub time: i64,
    pub sequence: Option<Sequence>,
    pub stated: Option<Detail>,
}

/// What is stored of one key, in time order. Whatever ends before the write's earliest time may be
/// left out, unless the table has a first start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeline<'a> {
    pub versions: &'a [Version],
    pub marks: &'a [Mark],
}

impl Timeline<'_> {
    #[inline]
    pub fn version_at(&self, time: i64) -> Option<&Version> {
        let first_to_end_later = self.versions.partition_point(|version| version.end <= time);
        self.versions.get(first_to_end_later).filter(|version| version.start <= time)
    }

    #[inline]
    pub fn row_at(&self, time: i64) -> Option<Row> {
        self.version_at(time).map(|version| version.row)
    }
}
