//! The step of each series: one for all, or the number of seconds in a column.

use std::time::Duration;

use foldhash::HashMap;
use zstore_storage::{Cell, message};

use super::DAY;
use super::first_days::first_readings;
use super::gather::Gatherer;
use super::grid::Grid;
use super::interpolate::is_number;
use super::survey::Needs;
use super::wall_grid::{LONGEST_STEP, WallGrid};
use crate::partitions::Partitioned;
use crate::remedies::{EVERY, EVERY_COLUMN};
use crate::table::TableColumn;
use crate::values::to_value;
use crate::{Error, Reason, Result, Value};

/// The step, as the caller gave it.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Every(Duration),
    Column(String),
}

/// The step, checked against the table.
pub(super) enum Steps {
    Fixed(WallGrid),
    Column(TableColumn),
}

impl Step {
    /// Such a slot is missing only where its days have no reading, so idle days must count.
    pub(super) fn is_whole_days(&self) -> bool {
        matches!(self, Step::Every(step) if step.as_micros() >= DAY as u128)
    }

    pub(super) fn resolve(&self, table: &Partitioned, unit: i64) -> Result<Steps> {
        match self {
            Step::Every(step) => WallGrid::new(step.as_micros() as i128, unit)
                .map(Steps::Fixed)
                .map_err(|problem| Error::usage(message!(EVERY, " {problem}"))),
            Step::Column(name) => match table.schema.named(&table.stored.name, name)? {
                column if is_number(column) => Ok(Steps::Column(column.clone())),
                TableColumn { name, column_type, .. } => Err(Error::refused(message!(
                    EVERY_COLUMN,
                    " needs a number of seconds, and `{name}` is {column_type}"
                ))
                .because(Reason::SchemaMismatch)
                .in_column(name)),
            },
        }
    }
}

/// The grid of each of these series.
pub(super) fn grids(
    gatherer: &mut Gatherer,
    steps: &Steps,
    series: &[usize],
    needs: &Needs,
) -> Result<Vec<Grid>> {
    let days = gatherer.columns.days;
    let mut grids = wall_grids(gatherer, steps, series)?;
    let long = series.iter().zip(&mut grids).filter(|(_, grid)| grid.step > DAY);
    let (series, long): (Vec<usize>, Vec<_>) = long.unzip();
    if !series.is_empty() {
        for (grid, first) in
            long.into_iter().zip(first_readings(gatherer, &series, &needs.believed)?)
        {
            *grid = grid.counted_from(days.of(first));
        }
    }
    let (lag, beyond) = (needs.lags.iter().max().unwrap_or(&0), 2 * LONGEST_STEP);
    let offsets = days.offsets(needs.bearing.start - lag - beyond..needs.bearing.end + beyond);
    let mut made = HashMap::default();
    let grid = |wall| made.entry(wall).or_insert_with(|| Grid::new(wall, days, &offsets)).clone();
    Ok(grids.into_iter().map(grid).collect())
}

fn wall_grids(gatherer: &mut Gatherer, steps: &Steps, series: &[usize]) -> Result<Vec<WallGrid>> {
    let column = match steps {
        Steps::Fixed(grid) => return Ok(vec![*grid; series.len()]),
        Steps::Column(column) => column,
    };
    let newest = series.iter().map(|&at| gatherer.seen[at].newest.expect("it has a real row"));
    let (times, places): (Vec<_>, Vec<_>) = newest.unzip();
    let seconds = gatherer.pieces.fetch(&places, &[column.field()])?;
    let grid = |(row, cell): (usize, Cell)| {
        let value = to_value(cell, column.column_type);
        let micros = match value {
            Value::Int(seconds) => Some(i128::from(seconds) * 1_000_000),
            Value::Float(seconds) => Some((seconds * 1e6).round() as i128),
            Value::Decimal { unscaled, scale } => {
                Some((unscaled as f64 * 10f64.powi(6 - i32::from(scale))).round() as i128)
            }
            _ => None,
        };
        let columns = &gatherer.columns;
        WallGrid::new(micros.unwrap_or(0), columns.unit).map_err(|problem| {
            Error::refused(message!(
                format!(
                    "the newest reading of {}, at {}, has `{}` {value}, and a step {problem}; \
                     append a reading with the right number of seconds, or give ",
                    gatherer.numbering.name(columns, series[row] as u32),
                    columns.time_value(times[row]),
                    column.name
                ),
                EVERY
            ))
        })
    };
    seconds[0].cells().enumerate().map(grid).collect()
}
