//! Answering the rule's questions about rows. Nearly every comparison is of a new row with the
//! version that held at its time, and those are all made beforehand, a column at a time.

use std::cmp::Ordering;

use zstore_storage::{Cell, Vector};

use super::built::BuiltRows;
use super::plan::WritePlan;
use super::stated::Stated;
use crate::history::rule::{Detail, Likeness, Row, RowValues, ScopeId, Sequence};
use crate::history::stored::{Details, Fetch, HeldTimelines, fingerprints, has_column};
use crate::history::{History, Stack};
use crate::{Error, Result};

/// What the output of a window needs beside the edits.
pub(super) struct Made {
    /// Of each new row. A snapshot has none: its rows are mostly unchanged, which they cannot show.
    pub fingerprints: Option<Vec<u8>>,
    pub details: Details,
    pub built: BuiltRows,
}

pub(super) struct Comparer<'a> {
    history: &'a History,
    held: &'a HeldTimelines,
    values: &'a [Vector],
    rows: &'a [u32],
    pub made: Made,
    /// For each new row, the version that it was compared with beforehand, and the result.
    known: Vec<Option<(u32, Likeness)>>,
    /// Of each stored row and each new row, where the table has scopes.
    scopes: Option<[Vec<Option<ScopeId>>; 2]>,
    scratch: [Vec<u8>; 2],
    /// The rule cannot fail, so a failed read waits here until the rule has returned.
    failure: Option<Error>,
}

impl<'a> Comparer<'a> {
    pub fn new(
        write: &'a WritePlan,
        stated: &'a Stated,
        held: &'a HeldTimelines,
        details: Details,
    ) -> Result<Self> {
        let (history, shape) = (&write.history, &write.history.shape);
        let values = &stated.input.columns()[write.columns.values.clone()];
        let input_rows = stated.rows.iter().map(|&row| row as usize);
        let has_rivals = !held.addresses.is_empty() || stated.facts.len() > stated.keys.len();
        let fingerprints = (write.rule.snapshot.is_none() && has_rivals)
            .then(|| fingerprints(&shape.value_fields[..shape.tracked], values, input_rows));
        let mut comparer = Self {
            history,
            held,
            values,
            rows: &stated.rows,
            made: Made { fingerprints, details, built: BuiltRows::default() },
            known: vec![None; stated.rows.len()],
            scopes: write.scopes_of(stated, held)?,
            scratch: Default::default(),
            failure: None,
        };
        if !held.addresses.is_empty() {
            comparer.compare_with_held(stated, write)?;
        }
        Ok(comparer)
    }

    fn compare_with_held(&mut self, stated: &Stated, write: &WritePlan) -> Result<()> {
        // A log's updates are partial, but mostly state every column that the table has so far.
        let (is_sized, is_log) = (!write.rule.withdrawn.is_empty(), write.log.is_some());
        let (mut pairs, mut addresses) = (Vec::new(), Vec::new());
        for key in 0..stated.keys.len() {
            let timeline = self.held.timeline(key);
            for fact in stated.of(key).iter().filter(|fact| fact.stated.is_none() || is_log) {
                let old = timeline.version_at(fact.time).map(|version| version.row);
                let (Some(Row::Held(old)), Some(Row::New(new))) = (old, fact.row) else { continue };
                if self.fingerprints_differ(Row::Held(old), Row::New(new)) {
                    self.known[new as usize] = Some((old, Likeness::Different));
                } else {
                    pairs.push((old, new));
                    addresses.push(self.held.addresses[old as usize] as i64);
                }
            }
        }
        // A write that withdraws has sized its windows by the stored rows too.
        if is_sized {
            return self.compare_pairs(&pairs, addresses);
        }
        let (History { stack, shape, .. }, limit_bytes) =
            (self.history, self.history.workers().block_bytes());
        let stored = addresses.iter().map(|&address| Some(address as u64));
        let runs = stack.cut_by_size(stored, &shape.value_fields, limit_bytes)?;
        runs.into_iter()
            .try_for_each(|run| self.compare_pairs(&pairs[run.clone()], addresses[run].into()))
    }

    /// Each pair is a held row and a new one, and `addresses` are those of the held rows.
    fn compare_pairs(&mut self, pairs: &[(u32, u32)], addresses: Vec<i64>) -> Result<()> {
        let shape = &self.history.shape;
        let fetch = Fetch::new(&self.history.stack, addresses);
        let stored_rows = fetch.rows();
        let new_rows: Vec<u32> = pairs.iter().map(|&(_, new)| self.rows[new as usize]).collect();
        let mut differs = [vec![false; pairs.len()], vec![false; pairs.len()]];
        for (at, (&field, new)) in shape.value_fields.iter().zip(self.values).enumerate() {
            let differs = &mut differs[usize::from(at >= shape.tracked)];
            new.flag_unequal(&new_rows, &fetch.decode(field)?, &stored_rows, differs);
        }
        for (at, &(old, new)) in pairs.iter().enumerate() {
            let likeness = match (differs[0][at], differs[1][at]) {
                (true, _) => Likeness::Different,
                (false, true) => Likeness::Equivalent,
                (false, false) => Likeness::Identical,
            };
            self.known[new as usize] = Some((old, likeness));
        }
        Ok(())
    }

    /// Fails if any answer so far was not to be trusted.
    pub fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    #[inline]
    fn fingerprints_differ(&self, a: Row, b: Row) -> bool {
        let fingerprint = |row| match row {
            Row::Held(index) => Some(self.held.fingerprints[index as usize]),
            Row::New(index) => self.made.fingerprints.as_ref().map(|all| all[index as usize]),
            Row::Built(_) => None,
        };
        fingerprint(a).zip(fingerprint(b)).is_some_and(|(a, b)| a != b)
    }

    fn compare_values(&mut self, a: Row, b: Row) -> Result<Likeness> {
        let Self { history, held, values, rows, made, scratch: [left, right], .. } = self;
        let stack: &Stack = &history.stack;
        for (at, &field) in history.shape.value_fields.iter().enumerate() {
            let [a, b] = [a, b].map(|row| made.built.source(row, at, values.len()));
            let cell = |row: Option<Row>, scratch| -> Result<Cell> {
                let Some(row) = row else { return Ok(Cell::Null) };
                let Row::New(index) = row else {
                    let versions = &stack.versions[stack.locate(held.address(row))];
                    return versions.part.cell(held.address(row) - versions.base, field, scratch);
                };
                Ok(values[at].cell(rows[index as usize] as usize))
            };
            if a != b && cell(a, left)? != cell(b, right)? {
                let is_tracked = at < history.shape.tracked;
                return Ok(if is_tracked { Likeness::Different } else { Likeness::Equivalent });
            }
        }
        Ok(Likeness::Identical)
    }
}

impl RowValues for Comparer<'_> {
    #[inline]
    fn compare(&mut self, a: Row, b: Row) -> Likeness {
        if let (Row::Held(old), Row::New(new)) | (Row::New(new), Row::Held(old)) = (a, b)
            && let Some((compared, likeness)) = self.known[new as usize]
            && compared == old
        {
            return likeness;
        }
        match (a == b, self.fingerprints_differ(a, b)) {
            (true, _) => Likeness::Identical,
            (_, true) => Likeness::Different,
            _ => self.compare_values(a, b).unwrap_or_else(|error| {
                self.failure.get_or_insert(error);
                Likeness::Different
            }),
        }
    }

    fn overlay(&mut self, top: Row, stated: Detail, base: Option<Row>) -> Row {
        let (set, fields) = (self.made.details.bytes(stated), &self.history.shape.value_fields);
        self.made.built.overlay(top, fields.iter().map(|field| has_column(set, field.id)), base)
    }

    fn union(&mut self, a: Detail, b: Detail) -> Detail {
        self.made.details.union(a, b)
    }

    fn order(&self, a: Sequence, b: Sequence) -> Ordering {
        self.made.details.order(a, b)
    }

    fn traced_instant(&self, time: i64, sequence: Sequence) -> Option<i64> {
        let rest = self.made.details.bytes(sequence.rest);
        self.history.traces(time, rest).map(|trace| trace.micros).max()
    }

    #[inline]
    fn scope(&self, row: Row) -> Option<ScopeId> {
        let [held, new] = self.scopes.as_ref()?;
        // A partial fact states the scope columns.
        match self.made.built.top(row) {
            Row::Held(index) => held[index as usize],
            Row::New(index) => new[index as usize],
            Row::Built(_) => unreachable!("the top of a built row is stored or new"),
        }
    }
}
