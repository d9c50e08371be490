//! Making an input's rows into real readings.

use zstore_storage::{Vector, message};

use super::SeriesColumns;
use crate::input::Fitted;
use crate::remedies::{EXCLUDE, FILL, WHERE};
use crate::values::to_value;
use crate::{Message, Result};

impl SeriesColumns {
    /// Whether an input may lack the column at this place.
    pub fn is_derived(&self, column: usize) -> bool {
        column == self.filled_from || Some(column) == self.day
    }

    /// Checks the rows, and gives a day to those that lack one.
    pub fn admit(&self, fitted: &mut Fitted) -> Result<()> {
        let [times, donors] = [self.time, self.filled_from].map(|at| &fitted.columns[at]);
        if let Some(row) = (0..times.len()).find(|&row| times.is_null(row)) {
            let name = &self.all[self.time].name;
            return Err(fitted.refuse(
                row,
                format!(
                    "column `{name}` is NULL, and every reading needs its time; leave the row out"
                ),
            ));
        }
        if let Some(row) = (0..donors.len()).find(|&row| !donors.is_null(row)) {
            let name = &self.all[self.filled_from].name;
            return Err(fitted
                .refuse(
                    row,
                    message!(
                        "column `{name}` has a value, and only ",
                        FILL,
                        " makes filled rows; leave them out with ",
                        WHERE.to(format!("{name} is null")),
                        ", or take them for real with ",
                        EXCLUDE.to(name)
                    ),
                )
                .in_column(name));
        }
        if let Some(day) = self.day.filter(|&day| fitted.columns[day].nulls().is_some()) {
            let (given, rows) = (&fitted.columns[day], times.len());
            let both = Vector::concat(&[given, &self.day_values(day, &self.micros(times))]);
            let chosen =
                (0..rows).map(|row| if given.is_null(row) { rows + row } else { row } as u32);
            fitted.columns[day] = both.take(&chosen.collect::<Vec<_>>());
        }
        Ok(())
    }

    /// A warning about the first admitted row whose day is not that of its time.
    pub fn doubt_day(&self, fitted: &Fitted) -> Option<Message> {
        let day = self.day.filter(|&day| fitted.has(day))?;
        let (given, column) = (&fitted.columns[day], &self.all[day]);
        let derived = self.day_values(day, &self.micros(&fitted.columns[self.time]));
        let row = given.cells().zip(derived.cells()).position(|(own, derived)| own != derived)?;
        let [given, derived] =
            [given, &derived].map(|own| to_value(own.cell(row), column.column_type));
        let name = &column.name;
        Some(message!(
            format!(
                "{}: column `{name}` is `{}`, but the day of `{}` is `{derived}`; such rows \
                 are stored as given, while gaps and filled rows go by the time; ",
                fitted.place(row),
                given.to_string().escape_debug(),
                self.all[self.time].name
            ),
            EXCLUDE.to(name),
            " derives the day"
        ))
    }
}
