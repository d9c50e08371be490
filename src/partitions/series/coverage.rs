//! How much of each series is real, filled and missing, over time.

use std::convert::Infallible;
use std::ops::Range;

use super::Slots;
use super::extent::hull;
use super::grid::Grid;
use crate::partitions::Partitioned;
use crate::values::to_value;
use crate::{Result, Value};

/// A window cut into equal bins, with each series' slots counted in them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The start of the first slot, as the time column would hold it; NULL if there is none.
    pub from: Value,
    /// The end of the last slot.
    pub to: Value,
    /// In the order of their values.
    pub series: Vec<SeriesCoverage>,
}

/// One series of a [`Coverage`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeriesCoverage {
    /// One for each series column.
    pub values: Vec<Value>,
    /// Its slots in the whole window.
    pub total: SlotCounts,
    /// Its slots in each bin. One that lies across several bins counts in each.
    pub bins: Vec<SlotCounts>,
}

/// Numbers of slots. Those before the day of a series' first reading are in none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SlotCounts {
    /// With a real row.
    pub real: u64,
    /// With only a filled row.
    pub filled: u64,
    /// With no row.
    pub missing: u64,
}

/// The times at which bins start, then the end of the last.
struct Edges(Vec<i64>);

impl Edges {
    fn add(
        &self,
        series: &mut SeriesCoverage,
        grid: &Grid,
        slots: Range<i64>,
        count: fn(&mut SlotCounts) -> &mut u64,
    ) {
        *count(&mut series.total) += (slots.end - slots.start) as u64;
        let (start, end) = (grid.start(slots.start), grid.start(slots.end));
        let first = self.0.partition_point(|&edge| edge <= start) - 1;
        let bins = self.0[first..].windows(2).take_while(|edges| edges[0] < end);
        for (edges, bin) in bins.zip(&mut series.bins[first..]) {
            let inside = grid.slot_from(edges[1].min(end)) - grid.slot(edges[0].max(start));
            *count(bin) += inside as u64;
        }
    }
}

impl Partitioned {
    pub fn coverage(&self, slots: &Slots, most_bins: usize) -> Result<Coverage> {
        let mut survey = slots.survey(self)?;
        let lenses = || survey.lenses.iter().flatten().filter(|lens| !lens.window.is_empty());
        let spans = lenses()
            .map(|lens| (lens.grid.start(lens.window.start), lens.grid.start(lens.window.end)));
        let Some((from, to)) = spans.reduce(hull) else {
            return Ok(Coverage { from: Value::Null, to: Value::Null, series: Vec::new() });
        };
        let most_slots = lenses().map(|lens| lens.window.end - lens.window.start).max();
        let bins = most_bins.clamp(1, most_slots.unwrap_or(1) as usize);
        let edge = |bin| from + (i128::from(to - from) * bin as i128 / bins as i128) as i64;
        let edges = Edges((0..=bins).map(edge).collect());

        let (columns, mut order) =
            (survey.gatherer.columns.clone(), survey.gatherer.numbering.in_order());
        order.retain(|&number| survey.lenses[number as usize].is_some());
        let values = survey.gatherer.numbering.values(&columns, &order);
        let (mut series, mut ranks) = (Vec::new(), vec![0; survey.lenses.len()]);
        for (rank, &number) in order.iter().enumerate() {
            ranks[number as usize] = rank;
            let cells = values.columns().iter().zip(columns.series_columns());
            let values = cells.map(|(own, of)| to_value(own.cell(rank), of.column_type)).collect();
            let total = SlotCounts::default();
            series.push(SeriesCoverage { values, total, bins: vec![total; bins] });
        }
        survey.sweep(|pair| {
            let (own, lens) = (&mut series[ranks[pair.series as usize]], pair.lens);
            let mut last_slot = None;
            for slot in pair.filled.iter().map(|row| lens.grid.slot(row.time)) {
                let counts = pair.run.contains(&slot) && lens.window.contains(&slot);
                if last_slot.replace(slot) != Some(slot) && counts {
                    edges.add(own, &lens.grid, slot..slot + 1, |counts| &mut counts.filled);
                }
            }
            // The run is inverted where the next row shares the slot of the previous one.
            let (slot, is_new) = (pair.run.end, pair.run.start <= pair.run.end);
            if (is_new || pair.previous.is_none()) && lens.window.contains(&slot) {
                edges.add(own, &lens.grid, slot..slot + 1, |counts| &mut counts.real);
            }
            let Ok(()) = pair.gaps(|slots| {
                edges.add(own, &lens.grid, slots, |counts| &mut counts.missing);
                Ok::<_, Infallible>(())
            });
            Ok(())
        })?;
        Ok(Coverage { from: columns.time_value(from), to: columns.time_value(to), series })
    }
}
