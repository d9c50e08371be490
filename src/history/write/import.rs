//! Adopting an existing zipper table.

use zstore_storage::{Batch, Sorter, Vector, message};

use super::columns::{Extra, InputColumns};
use super::destination::Destination;
use super::ends::{EndReader, EndUnit, FarEnds};
use super::pipeline::SortedWrite;
use super::plan::Statement;
use super::tally::Tally;
use crate::history::History;
use crate::history::stored::word;
use crate::input::{Fitted, Header};
use crate::remedies::{
    END_COLUMN, EXCLUDE, INCLUSIVE_END, LOAD, REPAIR, START_COLUMN, SURROGATE_KEY,
};
use crate::table::StoredTable;
use crate::values::same_name;
use crate::{Column, ColumnType, Error, Input, Message, Reason, Result, TableSpec, Time};

/// Leaves room for every number that the table will ever give out after the imported ones.
const MAX_SURROGATE: i64 = i64::MAX / 2;

/// How to adopt a zipper table. Each of its rows is a fact at its start, and an absence at its end
/// unless another row starts there.
#[derive(Clone, Debug)]
#[must_use]
pub struct Import {
    pub(crate) spec: TableSpec,
    pub(super) exported_at: Option<Time>,
    pub(super) repair: bool,
}

/// What became of an import's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportSummary {
    /// The versions of the new table.
    pub versions: u64,
    /// Rows left out: those of zero length, repeats, and those that a repair dropped.
    pub dropped: u64,
    /// Rows that joined an equal row which they touch.
    pub merged: u64,
    /// The flaws that [`Import::repair`] mended.
    pub repaired: u64,
}

impl ImportSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        let Self { versions, dropped, merged, repaired } = *self;
        vec![
            ("versions", versions),
            ("dropped", dropped),
            ("merged", merged),
            ("repaired", repaired),
        ]
    }
}

impl Import {
    /// The spec's spelling describes the input, and stays with the table. If the input has the
    /// column that the spec names as the surrogate key, its numbers are kept.
    ///
    /// Ends that look inclusive refuse the import unless the spelling
    /// [says](crate::Spelling::inclusive_end) either way. So does an end in the far future that
    /// many rows share, unless the spelling names an [open end](crate::Spelling::open_end).
    pub fn new(spec: TableSpec) -> Self {
        Self { spec, exported_at: None, repair: false }
    }

    /// When the zipper table was exported. The import then also states a snapshot at that time, so
    /// that a load for an earlier time cannot change what the table held then.
    pub fn exported_at(mut self, time: impl Into<Time>) -> Self {
        self.exported_at = Some(time.into());
        self
    }

    /// Mends what would refuse the import: an overlapped row ends where the next one starts, the
    /// last of equal starts wins, and a row that ends before it starts is dropped.
    pub fn repair(mut self) -> Self {
        self.repair = true;
        self
    }

    pub(crate) fn run(
        &self,
        stored: StoredTable,
        input: &Input,
    ) -> Result<(History, ImportSummary)> {
        let (mut history, header) = self.prepare(stored, input)?;
        let exported = self.exported(&history)?;
        let (sorted, found) = self.read(&mut history, &header, EndUnit::Day)?;
        self.check_far_ends(&history, &found.far_ends)?;
        let summary = self.judge(&history.write_imported(&header, sorted, exported)?)?;
        warn_of_new_numbers(&history, &header, found.unnumbered);
        Ok((history, summary))
    }

    /// The time of the export's snapshot, with its instant.
    pub(super) fn exported(&self, history: &History) -> Result<Option<(i64, Option<i64>)>> {
        let resolve = |time: Time| Ok((history.clock.fact_time(&time)?, history.instant(&time)?));
        self.exported_at.map(resolve).transpose()
    }

    pub(super) fn check_far_ends(&self, history: &History, far_ends: &FarEnds) -> Result<()> {
        let asked = &self.spec.spelling;
        match history.options.spelling.open_end.is_none() && *asked != asked.clone().open_end("") {
            true => far_ends.check(&history.clock),
            false => Ok(()),
        }
    }

    /// Refuses an input that is not what the caller has said, or is no sound zipper table.
    pub(super) fn judge(&self, tally: &Tally) -> Result<ImportSummary> {
        let spelling = &self.spec.spelling;
        let says_exclusive = *spelling == spelling.clone().inclusive_end(false);
        if tally.inclusive_ends > tally.exclusive_ends && !says_exclusive {
            return Err(Error::refused(message!(
                format!(
                    "the ends look inclusive: {} of them lie a day or a second before the \
                     key's next start, or in a day's last second; if a row holds through its \
                     end give ",
                    tally.inclusive_ends
                ),
                INCLUSIVE_END,
                ", and if the key is absent from then on, ",
                INCLUSIVE_END,
                "=false"
            ))
            .because(Reason::Guard));
        }
        if tally.flaw_count > 0 && !self.repair {
            let unlisted = tally.flaw_count - tally.flaws.len() as u64;
            let more =
                if unlisted > 0 { format!("\n  and {unlisted} more") } else { String::new() };
            return Err(Error::refused(message!(
                format!(
                    "the input is not a sound zipper table:\n  {}{more}\nmend it, or use ",
                    tally.flaws.join("\n  ")
                ),
                REPAIR,
                ": an overlapped row then ends where the next one starts, the last of equal \
                 starts wins, and a row that ends before it starts is dropped"
            )));
        }
        let (versions, dropped) = (tally.versions, tally.dropped);
        let merged = tally.rows - dropped - versions;
        Ok(ImportSummary { versions, dropped, merged, repaired: tally.flaw_count })
    }

    pub(super) fn prepare(&self, stored: StoredTable, input: &Input) -> Result<(History, Header)> {
        if input.rejects.is_some() {
            return Err(Error::usage(
                "an import takes no rejects: a lost row would become a delete",
            ));
        }
        let given = self.spec.clone().for_times(self.exported_at);
        let mut destination = Destination::open(stored, Vec::new(), &given, input, |history| {
            let spelling = &history.options.spelling;
            vec![spelling.start_column.clone(), spelling.end_column.clone()]
        })?;
        let mut spelling = match &destination.existing {
            Some(history)
                if history.segments.is_empty()
                    && history.snapshots.is_empty()
                    && !history.scopes.has_snapshots() =>
            {
                history.options.spelling.clone()
            }
            Some(history) => {
                return Err(Error::refused(message!(
                    format!(
                        "table `{}` has history already, and an import makes a new table; \
                         choose another name, or add to it with ",
                        history.stored.name
                    ),
                    LOAD
                ))
                .because(Reason::Duplicate));
            }
            None => Default::default(),
        };
        spelling.update(&self.spec.spelling);
        let (start, end) = (spelling.start_column.as_str(), spelling.end_column.as_str());
        for (name, option) in [(start, START_COLUMN), (end, END_COLUMN)] {
            let name_it = |error: Error| {
                error.reworded(|said| message!(said, " (", option, " names this column)"))
            };
            destination.header.require(name).map_err(name_it)?;
        }
        let mut consumed = vec![start, end];
        consumed.extend(self.spec.surrogate_key.as_deref());
        let mut spec = given.clone();
        spec.columns.retain(|column| !consumed.iter().any(|name| same_name(name, column.name())));
        destination.spec = &spec;
        // An inclusive end such as 23:59:59 is a way to write a whole day.
        let has_timestamps = |header: &Header| {
            Ok(header.has_timestamps(start)?
                || !spelling.inclusive_end && header.has_times_of_day(end)?)
        };
        let (history, header, _) =
            destination.finish(input.add_columns, &consumed, &[], has_timestamps)?;
        Ok((history, header))
    }

    /// Inclusive ends are taken to be in no coarser a unit than `coarsest`.
    pub(super) fn read(
        &self,
        history: &mut History,
        header: &Header,
        coarsest: EndUnit,
    ) -> Result<(SortedWrite, Findings)> {
        let spelling = &history.options.spelling;
        let mut wanted = history.row_columns();
        let (start_at, end_at, surrogate_at) = (wanted.len(), wanted.len() + 1, wanted.len() + 2);
        header.sources().try_for_each(|source| header.check_missing(source, &wanted))?;
        wanted.push(Column::new(&spelling.start_column, history.clock.timestamp_type()));
        wanted.push(Column::new(&spelling.end_column, ColumnType::String));
        wanted.extend(history.options.surrogate.map(|id| history.schema.by_id(id).column()));
        let mut extras = vec![Extra::Time, Extra::Place, Extra::End];
        extras.extend(history.options.surrogate.map(|_| Extra::Surrogate));
        let (columns, mut sorter) = InputColumns::new(history, &extras, 0);
        let mut numbers = history.stored.sorter(&[word(0), word(1)], 1);

        let (mut row_count, mut unnumbered) = (0, 0);
        let header = &header.with_time_at(Some(start_at), history.has_dates());
        let mut end_reader = EndReader::new(history)?;
        header.read(&header.sources().collect::<Vec<_>>(), &wanted, |mut fitted| {
            fitted.check(|_, _| true)?;
            history.check_keys(&fitted)?;
            let starts = history.row_times(&fitted, (start_at, &spelling.start_column))?;
            let ends = end_reader.read(history, header, &fitted, end_at, &starts)?;
            if let Some(given) = fitted.columns.get(surrogate_at) {
                let numbered = numbered_rows(&fitted, given)?;
                unnumbered += (given.len() - numbered.len()) as u64;
                numbers.push(numbered)?;
            }
            row_count += starts.len() as u64;
            sorter.push(columns.arrange(fitted.columns[..start_at].to_vec(), |extra| match extra {
                Extra::Time => starts.clone(),
                Extra::End => ends.clone(),
                Extra::Surrogate => fitted.columns[surrogate_at].clone(),
                _ => fitted.places.clone().into(),
            }))
        })?;
        history.counters.surrogate =
            highest_number(numbers, header)?.max(history.counters.surrogate);
        let (end_unit, places) = (end_reader.unit().min(coarsest), header.places.clone());
        let statement = Statement::Intervals { repair: self.repair, end_unit, places };
        let sorted = SortedWrite::whole(sorter.finish()?, row_count, columns, statement);
        Ok((sorted, Findings { unnumbered, end_unit, far_ends: end_reader.far_ends }))
    }
}

/// What reading an import's rows has shown.
pub(super) struct Findings {
    /// The rows that lack the table's surrogate number.
    pub unnumbered: u64,
    pub end_unit: EndUnit,
    pub far_ends: FarEnds,
}

impl History {
    pub(super) fn write_imported(
        &mut self,
        header: &Header,
        sorted: SortedWrite,
        exported: Option<(i64, Option<i64>)>,
    ) -> Result<Tally> {
        self.clock.zone = header.zone();
        header.record_typing(&mut self.schema);
        let tally = self.write_whole(sorted, Vec::from_iter(exported.map(|(time, _)| time)))?;
        self.snapshot_instants.extend(exported.and_then(|(time, instant)| Some((time, instant?))));
        Ok(tally)
    }
}

pub(super) fn warn_of_new_numbers(history: &History, header: &Header, unnumbered: u64) {
    if let Some(id) = history.options.surrogate.filter(|_| unnumbered > 0) {
        let name = &history.schema.by_id(id).name;
        header.warn(match header.has(name) {
            true => {
                message!("rows with no number in `{name}`, which get new ones: {unnumbered}")
            }
            false => message!(
                "the input has no column `{name}`, so every version gets a new number; to \
                     keep old numbers, name their column with ",
                SURROGATE_KEY,
                format!(" (the input has {})", header.names().collect::<Vec<_>>().join(", "))
            ),
        });
    }
}

/// The surrogate numbers that rows have, with their places.
fn numbered_rows(fitted: &Fitted, numbers: &Vector) -> Result<Batch> {
    let rows: Vec<u32> =
        (0..numbers.len() as u32).filter(|&row| !numbers.is_null(row as usize)).collect();
    let number = |row: u32| numbers.words()[row as usize];
    match rows.iter().find(|&&row| !(1..=MAX_SURROGATE).contains(&number(row))) {
        None => Ok(Batch::new(vec![numbers.clone(), fitted.places.clone().into()]).take(&rows)),
        Some(&row) => Err(fitted.refuse(
            row as usize,
            message!(
                format!("surrogate key {} is not from 1 to {MAX_SURROGATE}; ", number(row)),
                renumber()
            ),
        )),
    }
}

fn renumber() -> Message {
    message!("mend it, or leave the column out with ", EXCLUDE, " to get new numbers")
}

/// Refuses a number that stands twice.
fn highest_number(numbers: Sorter, header: &Header) -> Result<i64> {
    let (mut highest, mut its_place) = (0, 0);
    for batch in numbers.finish()?.batches()? {
        let batch = batch?;
        for (&number, &place) in batch[0].words().iter().zip(batch[1].words()) {
            if number == highest {
                let [first, second] = [its_place, place].map(|place| header.places.name(place));
                return Err(header.places.locate(
                    place,
                    Error::refused(message!(
                        "surrogate key {number} stands twice: {first} and {second}; ",
                        renumber()
                    ))
                    .because(Reason::Duplicate),
                ));
            }
            (highest, its_place) = (number, place);
        }
    }
    Ok(highest)
}
