//! What a load of messages does beside stating facts: opening its log, and truncating the table.

use zstore_storage::{Cell, KeyRanges, Part, message};

use super::change_log::StepRows;
use super::columns::{Extra, InputColumns};
use super::guard::Written;
use super::load::{Load, OnDuplicate};
use super::pipeline::{ChangeSink, SortedWrite};
use super::plan::{LogOrder, Statement};
use super::steps::Step;
use super::tally::Tally;
use crate::history::History;
use crate::history::stored::{START, block_may_hold, merge_marks};
use crate::input::{Header, LOG_POSITION, LogTarget, Truncate};
use crate::remedies::{NO_POSITIONS, REPLACE, UNLOAD};
use crate::table::{OnEmpty, StoredTable, Typing};
use crate::values::write_ordered;
use crate::{Column, Error, Input, Reason, Result};

impl Load {
    /// Reads the input's log, if it is one, and takes from it the key and the order.
    pub(crate) fn open_log(&mut self, stored: &StoredTable, input: &mut Input) -> Result<()> {
        let log = match (input.log.take(), self.is_messages) {
            (Some(log), true) => log,
            (None, false) => return Ok(()),
            _ => {
                return Err(Error::usage(
                    "an input of messages and a load of messages go together",
                ));
            }
        };
        self.check(input)?;
        if self.write.load_id.as_deref().map_or(Ok(false), |id| stored.has_seen(id))? {
            return Ok(());
        }
        let (mut key, mut columns) = (self.write.spec.key.clone(), self.write.spec.columns.clone());
        let mut pending = Vec::new();
        if stored.exists() {
            let history = History::open(stored.clone())?;
            let untyped = history.schema.columns.iter().filter(|own| {
                own.typing == Typing::Pending && self.write.spec.column(&own.name).is_none()
            });
            pending.extend(untyped.map(|own| own.name.clone()));
            key = Some(history.schema.names(&history.options.key));
            let is_new = |own: &Column| history.schema.find(own.name()).is_none();
            columns = history
                .row_columns()
                .into_iter()
                .chain(columns.into_iter().filter(is_new))
                .collect();
        }
        let target = LogTarget {
            input: input.clone(),
            key,
            columns,
            pending,
            table: stored.name.clone(),
            ignores_positions: self.ignores_positions,
            exists: stored.exists(),
            inserts_keep: self.is_partial,
            updates_keep: !input.allow_missing,
            memory_bytes: stored.context.workers.memory_bytes(),
        };
        let (key, pads_old_rows) = input.open_log(&*log, &target, &stored.context)?;
        if !target.has_key() && !key.is_empty() {
            self.write.spec.key = Some(key);
        }
        self.sequence_columns = vec![LOG_POSITION.into()];
        self.pads_old_rows = pads_old_rows;
        match input.truncates.first() {
            Some((_, Truncate { source, .. })) if !stored.exists() && input.sources.is_empty() => {
                Err(Error::refused(format!(
                    "{source} has a truncate and no row, so there is no table `{}` to keep it in; \
                     load it together with messages that have rows, or create the table first",
                    stored.name
                )))
            }
            Some((_, Truncate { source, .. })) if self.replaces => Err(Error::usage(message!(
                "{source} has a truncate, which cannot go with ",
                REPLACE,
                "; withdraw the range first, and then load the messages"
            ))),
            _ => Ok(()),
        }
    }
}

/// Where a load of messages stands between its truncates.
pub(super) struct LogRun<'a> {
    load: &'a Load,
    header: &'a Header,
    /// The times of the table's snapshots before the load.
    snapshots: Vec<i64>,
    /// The time of the last truncate.
    floor: i64,
    /// The latest time of the rows so far.
    latest: i64,
}

impl<'a> LogRun<'a> {
    pub fn new(load: &'a Load, header: &'a Header, history: &History) -> Self {
        Self {
            load,
            header,
            snapshots: history.snapshots.clone(),
            floor: i64::MIN,
            latest: i64::MIN,
        }
    }

    /// Has the next rows put in order, if they are messages.
    pub fn follow(&mut self, mut rows: StepRows) -> StepRows {
        self.latest = self.latest.max(rows.last_time);
        rows.sorted.log = self.load.is_messages.then(|| LogOrder {
            ignores_positions: self.load.ignores_positions,
            pads_old_rows: self.load.pads_old_rows,
            floor: self.floor,
            places: self.header.places.clone(),
        });
        rows
    }

    /// States the step's truncate as an empty snapshot, unless the table has it already.
    pub fn truncate(
        &mut self,
        history: &mut History,
        step: &Step,
        changes: ChangeSink,
    ) -> Result<Option<Tally>> {
        let Some(truncate) = &step.truncate else { return Ok(None) };
        let instant = jiff::Timestamp::from_microsecond(truncate.micros);
        let own = history
            .clock
            .fact_time(&instant.map_err(|error| Error::refused(error.to_string()))?.into())?;
        let position =
            truncate.position.as_ref().filter(|_| !self.load.ignores_positions).map(|own| {
                let mut rest = Vec::new();
                write_ordered(Cell::Bytes(own), &mut rest);
                rest
            });
        let (time, first_after) = match &position {
            Some(position) => history.times_around(position, own)?,
            None => (own.max(self.latest).max(self.floor), i64::MAX),
        };
        self.floor = time;
        let is_known = match &position {
            Some(position) => history.truncates.get(&time).is_some_and(|held| held >= position),
            None => self.latest < time && self.snapshots.binary_search(&time).is_ok(),
        };
        if is_known {
            return Ok(None);
        }
        if first_after < time {
            let [time, first_after] = [time, first_after].map(|own| history.clock.time(own));
            let source = &truncate.source;
            let problem = message!(
                "{source}: the truncate at {time} has a lower position than a change at \
                 {first_after}, which it would delete; withdraw the changes from then on with ",
                UNLOAD.on(&history.stored.name),
                " and load the log in its order, or if it has begun anew, go by the times with ",
                NO_POSITIONS
            );
            return Err(Error::refused(problem).because(Reason::Guard).in_source(source));
        }
        let before = history.clone();
        let tally = history.write_truncate(time, position, self.header, changes)?;
        let guard =
            Load { max_deletes: self.load.max_deletes, ..Load::snapshot(history.clock.time(time)) };
        guard.on_empty(OnEmpty::Clear).check_deletes(&Written {
            table: &before,
            keys_at: &|time| before.keys_at(time),
            name_scope: &|scope| history.name_scope(scope),
            tally: &tally,
            earliest: time,
            replaced: None,
            name: &truncate.source,
            unended: None,
            unkept: None,
        })?;
        history.compact_if_due()?;
        Ok(Some(tally))
    }
}

impl History {
    /// The latest time, from `since` on, of a change or a truncate that is not after `position`,
    /// and the earliest time near `since` of a change that is.
    fn times_around(&self, position: &[u8], since: i64) -> Result<(i64, i64)> {
        let (near, mut first_after) = (since - self.log_lookback()..i64::MAX, i64::MAX);
        let truncates = self.truncates.range(since..).filter(|(_, own)| own[..] <= *position);
        let mut latest = truncates.map(|(&time, _)| time).fold(since, i64::max);
        let is_near = |part: &&Part| {
            (0..part.blocks()).any(|block| block_may_hold(part, block, START, &near))
        };
        let parts = self.stack.marks.iter().filter(|_| self.stack.has_mark_details());
        let parts: Vec<Part> = parts.filter(is_near).cloned().collect();
        let key = &self.shape.key_fields;
        for range in KeyRanges::new(&parts, key, self.workers().task_bytes())? {
            let marks = merge_marks(&parts, &self.shape, &range?)?;
            let found = marks[key.len()].words().iter().zip(marks[key.len() + 2].cells());
            for (&time, rest) in found.filter(|(time, _)| near.contains(*time)) {
                let Cell::Bytes(rest) = rest else { continue };
                let Some(anchor) = self.anchor(time, rest) else { continue };
                if anchor.lowest < position {
                    latest = latest.max(time);
                }
                if anchor.highest > position {
                    first_after = first_after.min(time);
                }
            }
        }
        Ok((latest, first_after))
    }

    fn write_truncate(
        &mut self,
        time: i64,
        position: Option<Vec<u8>>,
        header: &Header,
        changes: ChangeSink,
    ) -> Result<Tally> {
        let (columns, sorter) = InputColumns::new(self, &[Extra::Place], time);
        let (on_duplicate, places) = (OnDuplicate::Last, header.places.clone());
        let statement =
            Statement::Facts { on_duplicate, keeps_sequences: false, is_snapshot: true, places };
        let sorted = SortedWrite {
            earliest: time,
            withdrawn: time..time + 1,
            snapshot: Some(time),
            truncate: position.clone(),
            ..SortedWrite::whole(sorter.finish()?, 0, columns, statement)
        };
        let tally = self.write(sorted, changes)?;
        self.truncates.extend(position.map(|position| (time, position)));
        Ok(tally)
    }
}
