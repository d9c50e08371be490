//! Filling gaps.

use std::time::Duration;

use jiff::SignedDuration;
use zstore_storage::message;

use super::clusters::{Clusters, horizon};
use super::copies::Copier;
use super::donors::{Planner, planned};
use super::interpolate::is_number;
use super::limits::Readings;
use super::passes::{Pass, remaining};
use super::pieces::Pieces;
use super::sides::Sides;
use super::steps::Steps;
use super::survey::{Needs, Survey};
use super::words::WordRows;
use super::{Cursor, DAY, SeriesColumns, Slots};
use crate::context::Context;
use crate::context::Phase;
use crate::partitions::{Partitioned, Splitter};
use crate::remedies::{ALTER_TYPE, LAG, METHOD, NEW_ID};
use crate::{ColumnType, Error, Message, Reason, Result};

/// Where a fill finds the row to copy into a gap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FillMethod {
    /// The first row in the slot one [lag](Fill::lags) earlier.
    #[default]
    Lag,
    /// The series' last earlier row.
    Previous,
    /// As `Previous`, with each number interpolated between its column's nearest real values on
    /// both sides. A gap stays missing while no column has both.
    Linear,
}

/// How to fill the gaps of a series table.
///
/// Where [`Slots`] gives neither end, the window runs from where the last such fill stopped through
/// the slot of the newest reading that is not ahead of the clock, so that a fill on a timer does
/// only what is new.
#[derive(Clone, Debug)]
#[must_use]
pub struct Fill {
    slots: Slots,
    method: FillMethod,
    lags: Option<Vec<Duration>>,
    chains: bool,
    includes_idle: bool,
    max_gap: Option<u64>,
    new_id: Option<String>,
}

/// What a fill did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FillSummary {
    /// The rows added.
    pub filled: u64,
    /// The gaps that stay missing.
    pub unfilled: u64,
    /// What the fill left out for fear of a bad clock, with the reading and the limit, and any lag
    /// that does not suit a step.
    pub warnings: Vec<String>,
}

impl FillSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("filled", self.filled), ("unfilled", self.unfilled)]
    }

    fn warn(&mut self, context: &Context, warnings: impl IntoIterator<Item = Message>) {
        for warning in warnings {
            let warning = warning.spelled(context.spell);
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}

impl Fill {
    /// Fills from the same slot a week earlier, on the days on which a series has a real row.
    pub fn new(slots: Slots) -> Self {
        let method = FillMethod::Lag;
        Self {
            slots,
            method,
            lags: None,
            chains: false,
            includes_idle: false,
            max_gap: None,
            new_id: None,
        }
    }

    /// Where donors are found.
    pub fn method(mut self, method: FillMethod) -> Self {
        self.method = method;
        self
    }

    /// For [`FillMethod::Lag`]: how far back to look, tried in turn. A lag of whole days keeps the
    /// time of day through a change of the clocks.
    pub fn lags(mut self, lags: impl IntoIterator<Item = Duration>) -> Self {
        self.lags = Some(lags.into_iter().collect());
        self
    }

    /// Allows filled rows as donors.
    pub fn chain(mut self) -> Self {
        self.chains = true;
        self
    }

    /// Also fills the days on which a series has no real row, from that of its first reading on.
    pub fn include_idle(mut self) -> Self {
        self.includes_idle = true;
        self
    }

    /// Leaves runs of more than this many slots between real rows.
    pub fn max_gap(mut self, slots: u64) -> Self {
        self.max_gap = Some(slots);
        self
    }

    /// Gives each filled row a new UUID in this `string` or `binary` column.
    pub fn new_id(mut self, column: impl Into<String>) -> Self {
        self.new_id = Some(column.into());
        self
    }

    pub(crate) fn run(&self, table: &mut Partitioned) -> Result<FillSummary> {
        let columns = table.needed_series()?;
        let (from, to) = self.slots.ends(&columns)?;
        let steps = self.slots.step.resolve(table, columns.unit)?;
        let (lags, new_id) = (self.lag_micros()?, self.id_column(table, &columns)?);
        let interpolated = self.interpolated(table, &columns, &steps);
        let mut measured: Vec<_> = interpolated.iter().map(|&at| columns.all[at].field()).collect();
        if self.method == FillMethod::Linear && measured.is_empty() {
            // With no number to interpolate, any reading is a side.
            measured.push(columns.time_field());
        }
        let mut sides = Sides::new(measured.len());
        let needs = Needs {
            measured,
            idle: self.includes_idle || self.slots.step.is_whole_days(),
            neighbours: self.method != FillMethod::Lag || self.max_gap.is_some(),
            filled_before: self.chains && self.method != FillMethod::Lag,
            reaches_back: from.or(to).is_none() && self.method == FillMethod::Linear,
            lags,
            ..Needs::default()
        };
        let mut pieces = Pieces::new(&table.stored, table.all_pieces()?);
        let mut summary = FillSummary::default();
        let readings = Readings { columns: &columns, pieces: &pieces };
        let (clusters, passes) = schedule(table, (from, to), &readings, &needs, &mut summary)?;

        for Pass { window, is_repeat, only } in passes {
            let needs = Needs {
                bearing: clusters.bearing_on(&window),
                believed: clusters.believed(),
                only,
                ..needs.clone()
            };
            let mut survey =
                Survey::new(columns.clone(), pieces.unopened(), &steps, window, &needs)?;
            summary.warn(&table.stored.context, uneven_lag(&survey, &needs.lags));
            let plan = WordRows::new(&table.stored, planned::SIDES + 2 * needs.measured.len(), 1);
            let max_gap = self.max_gap.unwrap_or(u64::MAX);
            let mut planner = Planner::new(plan, needs.lags, self.chains, max_gap);
            if needs.idle && from.and(to).is_none() {
                let readings = Readings { columns: &columns, pieces: &pieces };
                for (days, warning) in readings.long_silences(&clusters, &survey)? {
                    planner.barred.push(days);
                    summary.warn(&table.stored.context, [warning]);
                }
            }
            survey.sweep(|pair| match self.method {
                FillMethod::Linear => sides.push(pair, |own, sides| planner.visit(own, sides)),
                _ => planner.visit(pair, &[]),
            })?;
            summary.filled += planner.filled;
            summary.unfilled += if is_repeat { 0 } else { planner.unfilled };
            if planner.filled > 0 {
                let (donors, interpolated) = (&mut survey.gatherer.pieces, &interpolated);
                write(
                    table,
                    planner,
                    Copier { columns: &columns, pieces: donors, interpolated, new_id },
                )?;
                // Passes may overlap, so each must see the rows of those before it.
                pieces = Pieces::new(&table.stored, table.all_pieces()?);
            }
        }
        Ok(summary)
    }

    fn interpolated(
        &self,
        table: &Partitioned,
        columns: &SeriesColumns,
        steps: &Steps,
    ) -> Vec<usize> {
        let is_measured = |&at: &usize| {
            let column = &columns.all[at];
            let is_step = matches!(steps, Steps::Column(step) if step == column);
            is_number(column) && !is_step && !table.kept_columns().contains(&column.id)
        };
        (0..columns.all.len())
            .filter(|_| self.method == FillMethod::Linear)
            .filter(is_measured)
            .collect()
    }

    fn lag_micros(&self) -> Result<Vec<i64>> {
        const LONGEST: u128 = 10_000 * 366 * DAY as u128;
        let micros =
            |lag: &Duration| Some(lag.as_micros().min(LONGEST) as i64).filter(|&lag| lag > 0);
        match (self.method, &self.lags) {
            (FillMethod::Lag, None) => Ok(vec![7 * DAY]),
            (FillMethod::Lag, Some(lags)) => (lags.iter().map(micros).collect::<Option<Vec<_>>>())
                .filter(|lags| !lags.is_empty())
                .ok_or_else(|| Error::usage(message!(LAG, " must be more than zero"))),
            (_, None) => Ok(Vec::new()),
            (_, Some(_)) => Err(Error::usage(message!(LAG, " is only for ", METHOD.to("lag")))),
        }
    }

    fn id_column(&self, table: &Partitioned, columns: &SeriesColumns) -> Result<Option<usize>> {
        let Some(name) = &self.new_id else { return Ok(None) };
        let column = table.schema.named(&table.stored.name, name)?;
        if table.kept_columns().contains(&column.id) {
            return Err(Error::refused(message!(
                NEW_ID,
                " cannot be `{name}`, which is a series or partition column"
            )));
        } else if !matches!(column.column_type, ColumnType::String | ColumnType::Binary) {
            let table = &table.stored.name;
            return Err(Error::refused(message!(
                NEW_ID,
                format!(" writes UUIDs, and `{name}` is {}; widen it with ", column.column_type),
                ALTER_TYPE.on(table).to(format!("{name}:string"))
            ))
            .because(Reason::SchemaMismatch)
            .in_column(name));
        }
        Ok(columns.all.iter().position(|own| own == column))
    }
}

/// The passes of a fill with these ends. With neither, it moves the table's cursor past them.
fn schedule(
    table: &mut Partitioned,
    (from, to): (Option<i64>, Option<i64>),
    readings: &Readings,
    needs: &Needs,
    summary: &mut FillSummary,
) -> Result<(Clusters, Vec<Pass>)> {
    let columns = readings.columns;
    let (horizon, is_default) =
        (horizon(from, to, columns.now()?, columns.days), from.or(to).is_none());
    let mut clusters = Clusters::new(readings.pieces.extents(), horizon, columns.days);
    if let Some(cluster) =
        clusters.list.last_mut().filter(|cluster| to.is_none() && cluster.last == horizon)
    {
        cluster.last = readings.newest(cluster.first..horizon + 1)?;
    }
    let (windows, cursor) =
        (clusters.windows(from, to), table.cursor.as_ref().filter(|_| is_default));
    if from.and(to).is_none() {
        let times = from.unwrap_or(i64::MIN)..to.unwrap_or(i64::MAX);
        summary.warn(&table.stored.context, readings.warn_of_clusters(&clusters, times, cursor)?);
    }
    if to.is_none() {
        summary.warn(&table.stored.context, readings.warn_of_future(horizon)?);
    }
    let mut passes = Vec::new();
    for window in &windows {
        passes.extend(match cursor {
            Some(cursor) => remaining(cursor, window, columns, readings.pieces, needs)?,
            None => vec![Pass::new(*window)],
        });
    }
    if is_default && !windows.is_empty() {
        table.cursor = Some(Cursor::after(&windows));
    }
    Ok((clusters, passes))
}

fn write(table: &mut Partitioned, planner: Planner, mut copier: Copier) -> Result<()> {
    let mut advance = table.stored.context.phase(Phase::Writing, Some(planner.filled));
    let task_bytes = table.stored.context.workers.task_bytes();
    let mut splitter = Splitter::new(table, table.options.partition_by.is_empty());
    // The width of a row is known only once some have been made.
    let mut batch_rows = 64;
    for plan in planner.plan.sorted()? {
        let mut plan = plan?;
        while !plan.is_empty() {
            let taken = batch_rows.min(plan.len());
            let rows = copier.copy(&plan.slice(0..taken))?;
            batch_rows = (task_bytes * taken / rows.size_bytes()).clamp(1, batch_rows * 8);
            batch_rows = batch_rows.min(task_bytes);
            plan = plan.slice(taken..plan.len());
            splitter.push(rows)?;
            advance(taken as u64)?;
        }
    }
    table.append_pieces(splitter.finish()?)
}

/// A warning about the first lag that leads into the middle of a slot.
fn uneven_lag(survey: &Survey, lags: &[i64]) -> Option<Message> {
    let mut grids = survey.lenses.iter().flatten().map(|lens| &lens.grid);
    let (lag, step) = grids
        .find_map(|grid| Some((*lags.iter().find(|&&lag| !grid.divides(lag))?, grid.step())))?;
    let [lag, step] = [lag, step].map(|micros| match micros % DAY {
        0 => format!("{}d", micros / DAY),
        _ => format!("{:#}", SignedDuration::from_micros(micros)).replace(' ', ""),
    });
    Some(message!(
        "the lag {lag} is no multiple of the step {step}, so each donor is from the slot that \
         the lag falls in; give ",
        LAG,
        " a multiple"
    ))
}
