//! What a typed source, such as a database, says of its columns before any row is read.

use super::{Header, Input, Source, SourceBound};
use crate::values::{Epoch, natural_type, same_name};
use crate::{ColumnType, Result, Time};

impl Header {
    /// The first source that has a column, and where.
    fn find(&self, name: &str) -> Option<(&dyn Source, usize)> {
        self.sources().find_map(|at| Some((&*self.input.sources[at], self.index(at, name)?)))
    }

    /// A column's type in its source, unless that is text of no known type.
    pub fn declared_type(&self, name: &str) -> Option<ColumnType> {
        let (source, column) = self.find(name).filter(|_| !self.is_untyped(name))?;
        let own = natural_type(source.schema().field(column).data_type())?;
        Some(own.with_instants_in(self.reading.zone.filter(|zone| zone.shifts())))
    }

    pub fn default_of(&self, name: &str) -> Option<&str> {
        self.find(name).and_then(|(source, column)| source.default_of(column))
    }

    /// The input, with each column renamed to what this calls it.
    pub fn input_under_final_names(&self) -> Input {
        let renames = self.names().filter_map(|name| {
            let (source, column) = self.find(name)?;
            Some((source.schema().field(column).name().clone(), name.to_owned()))
        });
        Input { renames: renames.chain(self.input.renames.clone()).collect(), ..self.input.clone() }
    }

    /// The same, with no columns but these. It takes no rejects.
    pub fn input_with_only(&self, kept: &[String]) -> Input {
        let others = self.names().filter(|name| !kept.iter().any(|own| same_name(own, name)));
        Input { rejects: None, ..self.input_under_final_names().exclude(others) }
    }

    /// The input, less whatever rows its sources can tell to be older than `time` by that column.
    pub fn input_since(&self, name: &str, time: Time) -> Result<Input> {
        let mut input = self.input.clone();
        let epoch = match input.date_format_of(name).map(|own| Epoch::named(own)) {
            // No source knows how to compare times that are written in a pattern.
            Some(None) => return Ok(input),
            epoch => epoch.flatten(),
        };
        let instant = time.instant()?;
        let count = epoch.and_then(|epoch| epoch.count(instant));
        let bound = SourceBound { wall: time.datetime(), instant, count };
        for (at, source) in input.sources.iter_mut().enumerate() {
            if let Some(newer) = self.index(at, name).and_then(|column| source.since(column, bound))
            {
                *source = newer.into();
            }
        }
        Ok(input)
    }
}

impl Input {
    /// `rows` that came from this input and have their final names, to be read as it is.
    pub(crate) fn read_alike(&self, rows: Input) -> Input {
        let (date_format, decimal_mark) = (self.date_format.clone(), self.decimal_mark);
        let column_date_formats = self.column_date_formats.clone();
        Input {
            date_format,
            column_date_formats,
            decimal_mark,
            allow_missing: self.allow_missing,
            ..rows
        }
    }
}
