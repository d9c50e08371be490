//! Cutting each left version wherever a right version of its key starts or ends.

use std::ops::Range;

use zstore_storage::{Batch, Vector, sorted_order};

use super::Join;
use crate::Result;
use crate::history::read::probe::{Found, PROBE_BYTES};
use crate::history::stored::{cut_runs, span_near};
use crate::values::{Reading, fit, to_arrow};

/// Some left versions, and where the right ones that they may meet are stored.
pub(super) struct LeftRows {
    /// The columns that the result has.
    pub shown: Batch,
    /// On the joint clock.
    valid: Vec<Range<i64>>,
    /// For each row, spans of addresses.
    candidates: Vec<Vec<Range<u64>>>,
}

/// A time in which neither side changes.
#[derive(Clone)]
pub(super) struct Piece {
    pub row: u32,
    /// Of the right version, if there is one.
    pub address: Option<u64>,
    pub valid: Range<i64>,
}

impl Join {
    /// Cuts left versions into runs whose candidates one task can hold. The columns of `read` are
    /// start, end, those that hold the right key, and those that are shown.
    pub(super) fn left_runs(&self, read: &Batch) -> Result<Vec<LeftRows>> {
        let joint = |time| self.clocks.to_joint(&self.left.clock, time);
        let times = read[0].words().iter().zip(read[1].words());
        let valid: Vec<_> = times.map(|(&start, &end)| joint(start)..joint(end)).collect();
        let first_shown = 2 + self.on.len();
        let mut candidates = self.candidates(&read.columns()[2..first_shown], &valid)?;
        let sizes = candidates.iter().map(|spans| {
            let versions: u64 = spans.iter().map(|span| span.end - span.start).sum();
            (versions as usize + 1) * PROBE_BYTES
        });
        let runs = cut_runs(sizes, self.left.workers().block_bytes()).into_iter();
        let shown = read.project(first_shown..read.columns().len());
        let rows = runs.map(|run| LeftRows {
            shown: shown.slice(run.clone()),
            valid: valid[run.clone()].to_vec(),
            candidates: candidates[run].iter_mut().map(std::mem::take).collect(),
        });
        Ok(rows.collect())
    }

    fn candidates(&self, holders: &[Vector], valid: &[Range<i64>]) -> Result<Vec<Vec<Range<u64>>>> {
        let (keys, fits) = self.as_right_keys(holders)?;
        let mut order = sorted_order(&keys);
        order.retain(|&row| fits[row as usize]);
        let sorted = keys.take(&order);
        let starts = sorted.group_starts();
        let distinct = sorted.take(&starts[..starts.len() - 1]);
        let mut candidates = vec![Vec::new(); valid.len()];
        for versions in &self.right.stack.versions {
            for (key, span) in versions.part.find_spans(&self.right.shape.key_fields, &distinct)? {
                for &row in &order[starts[key] as usize..starts[key + 1] as usize] {
                    let times = self.clocks.around(&self.right.clock, valid[row as usize].clone());
                    if times.start < versions.times.end {
                        let near =
                            span_near(&versions.part, span.clone(), &(times.start..=times.end))?;
                        candidates[row as usize]
                            .push(versions.base + near.start..versions.base + near.end);
                    }
                }
            }
        }
        Ok(candidates)
    }

    /// `holders` in the types of the right key, and whether each row fits them.
    fn as_right_keys(&self, holders: &[Vector]) -> Result<(Batch, Vec<bool>)> {
        let (mut keys, mut fits) = (Vec::new(), vec![true; holders[0].len()]);
        for ((values, &at), part) in holders.iter().zip(&self.on).zip(&self.right.shape.key) {
            let own = self.left.shape.columns[at].column_type();
            if own == part.column_type || own.zone().is_some() {
                keys.push(values.clone());
                continue;
            }
            let (fitted, misfits) =
                fit(&to_arrow(values, own)?, false, part.column_type, &Reading::default());
            misfits.iter().for_each(|misfit| fits[misfit.row] = false);
            keys.push(fitted);
        }
        Ok((Batch::new(keys), fits))
    }

    /// In the order of the rows, and then of time.
    pub(super) fn pieces(&self, rows: &LeftRows) -> Result<Vec<Piece>> {
        let live = self.live(rows.candidates.iter().flatten().cloned().collect())?;
        // Before its horizon, the right table cannot say that a key was absent.
        let known_from = self.clocks.to_joint(&self.right.clock, self.right.kept_from());
        let (mut pieces, mut met) = (Vec::new(), Vec::<&Found>::new());
        for (row, (own, spans)) in (0..).zip(rows.valid.iter().zip(&rows.candidates)) {
            let mut add = |address: Option<u64>, valid: Range<i64>| {
                let is_wanted = valid.start < self.times.end && valid.end > self.times.start;
                if is_wanted && !valid.is_empty() && (address.is_some() || !self.is_inner) {
                    pieces.push(Piece { row, address, valid });
                }
            };
            let first_from = |address| live.partition_point(|found| found.address < address);
            met.extend(
                spans.iter().flat_map(|span| &live[first_from(span.start)..first_from(span.end)]),
            );
            met.retain(|found| found.valid.start < own.end && found.valid.end > own.start);
            met.sort_unstable_by_key(|found| (found.valid.start, found.valid.end));
            let mut done = own.start.max(known_from);
            for Found { address, valid } in met.drain(..) {
                let shared = valid.start.max(own.start)..valid.end.min(own.end);
                add(None, done..shared.start);
                done = done.max(shared.end);
                add(Some(*address), shared);
            }
            add(None, done..own.end);
        }
        Ok(pieces)
    }

    /// The live right versions in `spans`, by address, with their times on the joint clock.
    fn live(&self, spans: Vec<Range<u64>>) -> Result<Vec<Found>> {
        let mut addresses: Vec<u64> = spans.into_iter().flatten().collect();
        addresses.sort_unstable();
        addresses.dedup();
        let (stack, first_start) = (&self.right.stack, self.right.options.first_start);
        let joint = |time| self.clocks.to_joint(&self.right.clock, time);
        let mut live = Vec::new();
        for addresses in addresses.chunk_by(|&a, &b| stack.locate(a) == stack.locate(b)) {
            let versions = &stack.versions[stack.locate(addresses[0])];
            let positions = Vec::from_iter(addresses.iter().map(|at| at - versions.base));
            let picked = versions.pick_at(&positions, first_start, |_, _| true)?;
            live.extend(picked.positions.iter().enumerate().map(|(at, position)| Found {
                address: versions.base + position,
                valid: joint(picked.starts[at])..joint(picked.ends[at]),
            }));
        }
        Ok(live)
    }
}
