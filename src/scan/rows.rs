//! A read as the caller's structs.

use serde::de::DeserializeOwned;

use super::{Plan, Scan};
use crate::structs::{Parts, RowShape, from_row};
use crate::table::OPEN;
use crate::values::{RowSet, to_value};
use crate::{Column, Error, Result};

type ReadRows<T> = Box<dyn Fn(RowSet) -> Vec<Result<T>> + Send + Sync>;

/// The two sides of a join, by its reader's numbers for their columns.
pub(crate) struct JoinSides {
    /// The columns before this one are the input's.
    pub inputs: usize,
    /// All of the table's, under their own names.
    pub table: Vec<(usize, Column)>,
}

impl Scan {
    /// Starts the read, as the caller's structs. Their fields are matched to columns by name.
    ///
    /// Where rows are versions, `T` may be a [`Version`](crate::Version) of a struct. In a
    /// [join](crate::HistoryTable::join), it may be a pair of the input's row and an `Option` of
    /// the table's row or version, or that `Option` alone.
    pub fn rows<T: DeserializeOwned + Send + 'static>(
        self,
    ) -> Result<impl Iterator<Item = Result<T>> + Send> {
        let mut plan = self.plan()?;
        let read = match RowShape::of::<T>() {
            RowShape::Plain => self.whole(&plan),
            shape => self.in_parts(&mut plan, shape)?,
        };
        let lists = self.run(plan, move |rows| Ok(read(rows)))?;
        let limited = self.limited(lists, Vec::len, |list, n| list.into_iter().take(n).collect());
        Ok(limited.flat_map(|list| list.unwrap_or_else(|error| vec![Err(error)])))
    }

    fn whole<T: DeserializeOwned>(&self, plan: &Plan) -> ReadRows<T> {
        let (columns, zone) = (plan.columns.clone(), self.reader.zone());
        Box::new(move |rows| {
            let value = |row, at: usize| {
                Ok(to_value(rows.columns[at].cell(row), columns[at].column_type()))
            };
            (0..rows.count).map(|row| from_row(&columns, zone, |at| value(row, at))).collect()
        })
    }

    /// Changes `plan` to end with the starts and ends as they are stored, however they are spelled.
    fn in_parts<T: DeserializeOwned>(
        &self,
        plan: &mut Plan,
        shape: RowShape,
    ) -> Result<ReadRows<T>> {
        let Some(clock) = self.intervals.as_ref().map(|intervals| intervals.clock) else {
            let name = std::any::type_name::<T>();
            return Err(Error::usage(format!(
                "cannot read a row as {name}: these rows are not versions; ask for a struct"
            )));
        };
        let (start, sides) = (plan.reader.columns().len(), plan.reader.sides());
        let own = sides.as_ref().map_or(start, |sides| sides.inputs);
        let shown = plan.wanted.iter().copied().zip(plan.columns.iter().cloned());
        let mut read: Vec<_> = shown.filter(|(at, _)| !(own..start + 2).contains(at)).collect();
        if sides.is_some() && shape != RowShape::Pair {
            read.clear();
        }
        let inputs = sides.as_ref().map(|_| read.len());
        read.extend(sides.into_iter().flat_map(|sides| sides.table));
        let (wanted, columns): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        (plan.wanted, plan.end) = ([wanted, vec![start, start + 1]].concat(), None);
        Ok(Box::new(move |rows| {
            let (vectors, times) = rows.columns.split_at(columns.len());
            let parts = Parts { columns: &columns, vectors, inputs, zone: clock.zone };
            let read = |row| {
                let words = times[0].cell(row).word().zip(times[1].cell(row).word());
                let times =
                    |(start, end)| (clock.time(start), (end != OPEN).then(|| clock.time(end)));
                parts.read(row, words.map(times))
            };
            (0..rows.count).map(read).collect()
        }))
    }
}
