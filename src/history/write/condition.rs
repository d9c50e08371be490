//! A load's filter, held against the rows that the table has.
//!
//! A filter hides rows from a load, and that can make history wrong in two ways. A snapshot deletes
//! the keys that it was never shown. A change log misses the update by which a row stops meeting
//! the condition, and leaves the old row current. Both are refused.

use std::sync::Arc;

use zstore_storage::{Batch, Cell, Field, Layout, Sorter, Vector, message};

use super::columns::Wanted;
use super::load::{Load, OnDuplicate};
use super::log_marks::{NO_POSITION, sortable};
use super::operation::Operation;
use super::sequencer::Sequences;
use crate::history::History;
use crate::history::stored::{Details, Fetch, HeldTimelines, Stack};
use crate::input::{Header, InputFilter, Places, Unfiltered};
use crate::remedies::WHERE;
use crate::values::same_name;
use crate::{Column, Error, Reason, Result};

#[derive(Clone)]
pub(super) struct Condition {
    filter: Arc<InputFilter>,
    /// For each of the filter's columns, where the table has it. A column that gives the load its
    /// times, operations or sequences speaks of the change and not of the row, so it has none.
    stored: Vec<Option<Field>>,
    /// Those that speak of the row, but that the table does not keep. No stored row can be tested
    /// by them, so each may have had any value.
    unkept: Vec<usize>,
}

impl Condition {
    /// `None` unless the input has a filter that names a column of the rows.
    pub fn new(history: &History, load: &Load, header: &Header) -> Option<Self> {
        let filter = header.filter()?;
        let field = |column: &Column| {
            let is_it = |name: &str| same_name(name, column.name());
            let own = history.shape.row().find(|own| is_it(&own.name))?;
            let is_of_row =
                own.column_type == column.column_type() && !load.log_columns().any(is_it);
            is_of_row.then(|| own.field())
        };
        let stored: Vec<_> = filter.columns.iter().map(field).collect();
        let is_unkept = |&at: &usize| {
            let is_it = |name: &str| same_name(name, filter.columns[at].name());
            !history.shape.row().any(|own| is_it(&own.name)) && !load.log_columns().any(is_it)
        };
        let unkept: Vec<_> = (0..stored.len()).filter(is_unkept).collect();
        let is_of_rows = stored.iter().any(Option::is_some) || !unkept.is_empty();
        is_of_rows.then_some(Self { filter, stored, unkept })
    }

    /// A column of the condition that the table does not keep.
    pub fn unkept(&self) -> Option<&str> {
        self.unkept.first().map(|&at| self.filter.columns[at].name())
    }

    /// How many of the versions at `addresses` fail it, whatever its other columns were. Where
    /// it has a column that is not kept, none can be shown to meet it.
    pub fn count_failing(&self, stack: &Stack, addresses: Vec<i64>) -> Result<u64> {
        let rows = addresses.len();
        if rows == 0 || !self.unkept.is_empty() {
            return Ok(rows as u64);
        }
        Ok((rows - self.filter.may_meet(&self.fetch(stack, addresses)?, rows).len()) as u64)
    }

    fn fetch(&self, stack: &Stack, addresses: Vec<i64>) -> Result<Vec<Option<Vector>>> {
        let fetch = Fetch::new(stack, addresses);
        self.stored.iter().map(|field| field.map(|field| fetch.vector(field)).transpose()).collect()
    }
}

/// The columns of [`LogEntries`] that follow the key. The filter's own come last.
const TIME: usize = 0;
const SEQUENCE: usize = 1;
const SEQUENCE_REST: usize = 2;
/// The row's place, negated where the first of two rows wins.
const RANK: usize = 3;
const IS_KEPT: usize = 4;
const TESTED: usize = 5;

/// The rows of a change log, kept or not, sorted so that the last for a key and time is the winner.
pub(super) struct LogEntries {
    condition: Condition,
    sorter: Sorter,
}

impl LogEntries {
    /// `None` where the load is no change log, or no update can change what the condition says.
    pub fn new(history: &History, load: &Load, condition: &Condition) -> Option<Self> {
        let shape = &history.shape;
        let is_log =
            !load.is_snapshot && (load.time_column().is_some() || load.op_column.is_some());
        let tests_values =
            condition.stored.iter().flatten().any(|f| shape.value_fields.contains(f));
        if !is_log || !tests_values && condition.unkept.is_empty() {
            return None;
        }
        let key = shape.key_fields.iter().map(|field| field.layout);
        let tested = condition.filter.columns.iter().map(|column| column.column_type().layout());
        let own =
            (0..TESTED).map(|at| if at == SEQUENCE_REST { Layout::Bytes } else { Layout::Word });
        let layouts = key.chain(own).chain(tested);
        let fields: Vec<_> = layouts.zip(0..).map(|(layout, id)| Field { id, layout }).collect();
        let sorter = history.stored.sorter(&fields, shape.key.len() + RANK + 1);
        Some(Self { condition: condition.clone(), sorter })
    }

    /// `time` is that of the rows, where they have none of their own.
    pub fn push(
        &mut self,
        history: &History,
        load: &Load,
        wanted: &Wanted,
        Unfiltered { columns, tested, places, kept }: Unfiltered,
        time: i64,
        sequences: Sequences,
    ) -> Result<()> {
        let rows = places.len();
        let times = wanted.time.map_or_else(
            || vec![time; rows],
            |at| columns[at].words().iter().map(|&at| history.clock.from_micros(at)).collect(),
        );
        let sign = if load.on_duplicate == Some(OnDuplicate::First) { -1 } else { 1 };
        let ranks: Vec<i64> = places.iter().map(|place| place * sign).collect();
        let mut is_kept = vec![0_i64; rows];
        kept.iter().for_each(|&row| is_kept[row as usize] = 1);

        let is_change = |&row: &u32| {
            let operation = wanted.operation.map_or(Some(Operation::State), |at| {
                Operation::of(columns[at].cell(row as usize), &load.delete_values)
            });
            matches!(operation, Some(Operation::State | Operation::Delete))
                && wanted.time.is_none_or(|at| !columns[at].is_null(row as usize))
        };
        let changes: Vec<u32> = (0..rows as u32).filter(is_change).collect();
        let order = [
            times.into(),
            sequences.words.clone(),
            if load.is_messages { sortable(&sequences.rests()) } else { sequences.rests() },
            ranks.into(),
            is_kept.into(),
        ];
        let entries = Batch::new([&columns[..wanted.key], &order, &tested].concat());
        self.sorter.push(entries.take(&changes))
    }

    /// Refuses a dropped change that only its new values kept out of the table `after` the load.
    pub fn check(self, after: &History, places: &Places) -> Result<()> {
        let key = after.shape.key.len();
        for window in self.sorter.finish()?.windows(key, &[])? {
            let entries = window?.read()?;
            let groups = entries.project(0..key + TIME + 1).group_starts();
            let winners = groups[1..].iter().map(|next| next - 1);
            let is_kept = entries[key + IS_KEPT].words();
            let dropped: Vec<u32> = winners.filter(|&row| is_kept[row as usize] == 0).collect();
            let dropped = entries.take(&dropped);
            if let Some(row) = self.condition.first_missed(after, &dropped)? {
                let place = dropped[key + RANK].words()[row].abs();
                return Err(places.locate(
                    place,
                    Error::refused(message!(
                        format!("{}: ", places.name(place)),
                        WHERE,
                        format!(
                            " drops the change by which key {} stops meeting the condition, so \
                         its old row would stay current; load the log without this condition \
                         and filter on reading, or state the change as a delete that the \
                         condition keeps{}",
                            after.shape.name_key(&dropped, row),
                            self.condition.unkept().map_or_else(String::new, |name| format!(
                                "; if `{name}` has not changed, keep it in the table to show that"
                            ))
                        )
                    ))
                    .because(Reason::Guard),
                ));
            }
        }
        Ok(())
    }
}

impl Condition {
    /// The first of the `dropped` entries that would meet the condition if it had the values that
    /// its key holds at its time.
    fn first_missed(&self, history: &History, dropped: &Batch) -> Result<Option<usize>> {
        let (key, stack) = (&history.shape.key_fields, &history.stack);
        let (times, sequences) =
            (dropped[key.len() + TIME].words(), &dropped[key.len() + SEQUENCE]);
        let Some(&since) = times.iter().min() else { return Ok(None) };
        let keys = dropped.project(0..key.len());
        let groups = keys.group_starts();
        let mut details = Details::default();
        let held = HeldTimelines::for_writing(
            stack,
            key,
            &keys.take(&groups[..groups.len() - 1]),
            since,
            &mut details,
        )?;

        let (mut rows, mut addresses) = (Vec::new(), Vec::new());
        for (index, group) in groups.windows(2).enumerate() {
            let timeline = held.timeline(index);
            for row in group[0]..group[1] {
                let (time, rest) =
                    (times[row as usize], dropped[key.len() + SEQUENCE_REST].cell(row as usize));
                // A trace does not say whether its change would lose.
                let is_traced = matches!(rest, Cell::Bytes(own) if own.starts_with(NO_POSITION));
                let is_traced = is_traced && history.may_have_messages_at(time);
                let ours = details.sequence(sequences.cell(row as usize), rest);
                let ours = ours.filter(|_| !is_traced);
                let mark = timeline.marks.binary_search_by_key(&time, |mark| mark.time).ok();
                let theirs = mark.and_then(|at| timeline.marks[at].sequence);
                let would_lose = ours
                    .zip(theirs)
                    .is_some_and(|(ours, theirs)| details.order(ours, theirs).is_lt());
                if let Some(version) = timeline.version_at(time).filter(|_| !would_lose) {
                    rows.push(row);
                    addresses.push(held.address(version.row) as i64);
                }
            }
        }
        if rows.is_empty() {
            return Ok(None);
        }
        let own = &dropped.columns()[key.len() + TESTED..];
        let columns = self.fetch(stack, addresses)?.into_iter().zip(own);
        let column = |(at, (held, own)): (usize, (Option<Vector>, &Vector))| {
            held.or_else(|| (!self.unkept.contains(&at)).then(|| own.take(&rows)))
        };
        let columns: Vec<_> = columns.enumerate().map(column).collect();
        Ok(self.filter.may_meet(&columns, rows.len()).first().map(|&at| rows[at as usize] as usize))
    }
}
