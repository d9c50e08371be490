//! Where a series table's special columns stand, and how times are kept in them.

use zstore_storage::{Cell, Field, Layout, Vector, VectorBuilder, message};

use super::DAY;
use super::days::Days;
use crate::partitions::Partitioned;
use crate::remedies::{APPEND, FROM_TABLE, SERIES, SERIES_TIME};
use crate::table::TableColumn;
use crate::values::{Clock, to_value};
use crate::{ColumnType, Error, Reason, Result, Value};

/// The hidden last column: the length of a filled row's slot, which starts at the row's time.
/// It is 0 in a real row.
pub(crate) const SLOT_LENGTH: Field = Field { id: 1, layout: Layout::Word };

/// Places among the table's columns.
#[derive(Clone)]
pub(crate) struct SeriesColumns {
    pub all: Vec<TableColumn>,
    pub time: usize,
    pub series: Vec<usize>,
    pub day: Option<usize>,
    pub filled_from: usize,
    /// The microseconds in one unit of the time column.
    pub unit: i64,
    pub days: Days,
}

impl Partitioned {
    pub fn series(&self) -> Option<SeriesColumns> {
        let (options, all) = (self.options.series.as_ref()?, self.schema.columns.clone());
        let place = |id: u32| all.iter().take_while(|column| column.id != id).count();
        let time = place(options.time);
        let zone = self.reading.zone;
        let clock = Clock::of(Clock::of(all[time].column_type, zone).timestamp_type(), zone);
        Some(SeriesColumns {
            days: Days { clock },
            time,
            series: options.series.iter().copied().map(place).collect(),
            day: options.day.map(place),
            filled_from: place(options.filled_from),
            unit: if all[time].column_type == ColumnType::Date { DAY } else { 1 },
            all,
        })
    }

    pub(super) fn needed_series(&self) -> Result<SeriesColumns> {
        self.series().ok_or_else(|| {
            let name = &self.stored.name;
            Error::refused(message!(
                "table `{name}` has no series; make one that has with ",
                APPEND.on("NEW"),
                " and ",
                FROM_TABLE.to(name),
                " ",
                SERIES_TIME.to("COL"),
                " ",
                SERIES.to("COLS")
            ))
            .because(Reason::SchemaMismatch)
        })
    }
}

impl SeriesColumns {
    pub(super) fn series_columns(&self) -> impl Iterator<Item = &TableColumn> {
        self.series.iter().map(|&at| &self.all[at])
    }

    pub(super) fn time_field(&self) -> Field {
        self.all[self.time].field()
    }

    pub(super) fn micros(&self, times: &Vector) -> Vec<i64> {
        times.words().iter().map(|time| time.saturating_mul(self.unit)).collect()
    }

    pub(super) fn to_units(&self, micros: &[i64]) -> Vector {
        micros.iter().map(|time| time.div_euclid(self.unit)).collect::<Vec<_>>().into()
    }

    pub(super) fn time_value(&self, micros: i64) -> Value {
        to_value(Cell::Word(micros.div_euclid(self.unit)), self.all[self.time].column_type)
    }

    /// The days of these times as the column at `day` holds them: `20240511` in an `int`.
    pub(super) fn day_values(&self, day: usize, micros: &[i64]) -> Vector {
        let (days, column_type) =
            (micros.iter().map(|&time| self.days.clock.day_of(time)), self.all[day].column_type);
        if column_type == ColumnType::Date {
            return days.collect::<Vec<_>>().into();
        }
        let mut column = VectorBuilder::new(column_type.layout());
        let (mut spelled, mut text, mut number) = (None, String::new(), 0);
        for day in days {
            if spelled.replace(day) != Some(day) {
                text = to_value(Cell::Word(day), ColumnType::Date).to_string();
                let digits = text.bytes().filter(u8::is_ascii_digit);
                number = digits.fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
            }
            column.push(match column_type {
                ColumnType::Int => Cell::Word(number),
                _ => Cell::Bytes(text.as_bytes()),
            });
        }
        column.finish()
    }
}
