//! Making the rows that a fill has planned.

use uuid::Uuid;
use zstore_storage::{Batch, Cell, Field, Layout, Vector, VectorBuilder};

use super::SeriesColumns;
use super::donors::planned;
use super::interpolate::between;
use super::pieces::Pieces;
use super::sides::NO_SIDE;
use crate::{ColumnType, Result};

pub(super) struct Copier<'a> {
    pub columns: &'a SeriesColumns,
    pub pieces: &'a mut Pieces,
    /// The places of the columns to interpolate.
    pub interpolated: &'a [usize],
    pub new_id: Option<usize>,
}

impl Copier<'_> {
    /// The rows of `plan`, with the table's stored fields.
    pub fn copy(&mut self, plan: &Batch) -> Result<Batch> {
        let (columns, times) = (self.columns, plan[planned::TIME].words());
        let mut rows: Vec<Option<Vector>> = vec![None; columns.all.len()];
        rows[columns.time] = Some(columns.to_units(times));
        rows[columns.filled_from] = Some(columns.to_units(plan[planned::DONOR_TIME].words()));
        if let Some(day) = columns.day {
            rows[day] = Some(columns.day_values(day, times));
        }
        if let Some(id) = self.new_id {
            rows[id] = Some(new_ids(columns.all[id].column_type, plan.len()));
        }
        let copied: Vec<usize> = (0..rows.len()).filter(|&at| rows[at].is_none()).collect();
        let donors = self.pieces.fetch(plan[planned::DONOR].words(), &fields(columns, &copied))?;
        copied.into_iter().zip(donors.into_columns()).for_each(|(at, own)| rows[at] = Some(own));
        let mut rows: Vec<Vector> = rows.into_iter().flatten().collect();
        self.interpolate(plan, &mut rows)?;
        rows.push(plan[planned::SLOT_LENGTH].clone());
        Ok(Batch::new(rows))
    }

    /// A column that lacks a side keeps the donor's value.
    fn interpolate(&mut self, plan: &Batch, rows: &mut [Vector]) -> Result<()> {
        let (columns, times) = (self.columns, plan[planned::TIME].words());
        let sides =
            |number: usize| [0, 1].map(|end| plan[planned::SIDES + 2 * number + end].words());
        let numbers: Vec<usize> = (0..self.interpolated.len()).collect();
        // Columns mostly have their values in the same rows, and are then fetched together.
        for numbers in numbers.chunk_by(|&a, &b| sides(a) == sides(b)) {
            let (own, sides) =
                (&self.interpolated[numbers[0]..][..numbers.len()], sides(numbers[0]));
            let fields = fields(columns, &[own, &[columns.time]].concat());
            let has_sides = |row: usize| sides.iter().all(|side| side[row] != NO_SIDE);
            let [before, after] = sides.map(|side| {
                let donors = plan[planned::DONOR].words();
                let place = |row| if has_sides(row) { side[row] } else { donors[row] };
                self.pieces.fetch(&(0..plan.len()).map(place).collect::<Vec<_>>(), &fields)
            });
            let (before, after) = (before?, after?);
            let [starts, ends] = [&before, &after].map(|end| columns.micros(&end[own.len()]));
            for (number, &at) in own.iter().enumerate() {
                let (of, donors) = (columns.all[at].column_type, &rows[at]);
                let cell = |row: usize| {
                    let (a, b) = (before[number].cell(row), after[number].cell(row));
                    let (part, whole) = (times[row] - starts[row], ends[row] - starts[row]);
                    has_sides(row)
                        .then(|| between(a, b, part, whole, of))
                        .flatten()
                        .unwrap_or(donors.cell(row))
                };
                rows[at] = Vector::from_cells(of.layout(), (0..plan.len()).map(cell));
            }
        }
        Ok(())
    }
}

fn fields(columns: &SeriesColumns, places: &[usize]) -> Vec<Field> {
    places.iter().map(|&at| columns.all[at].field()).collect()
}

fn new_ids(of: ColumnType, rows: usize) -> Vector {
    let (mut ids, mut text) = (VectorBuilder::new(Layout::Bytes), Uuid::encode_buffer());
    for id in std::iter::repeat_with(Uuid::new_v4).take(rows) {
        ids.push(Cell::Bytes(match of {
            ColumnType::Binary => id.as_bytes(),
            _ => id.hyphenated().encode_lower(&mut text).as_bytes(),
        }));
    }
    ids.finish()
}
