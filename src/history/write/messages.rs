//! What a load of messages does beside stating facts: opening its log, and truncating the table.

use zstore_storage::{Cell, message};

use super::change_log::StepRows;
use super::columns::{Extra, InputColumns};
use super::guard::Written;
use super::load::{Load, OnDuplicate};
use super::pipeline::{ChangeSink, SortedWrite};
use super::plan::{LogOrder, Statement};
use super::steps::Step;
use super::tally::Tally;
use crate::history::History;
use crate::history::stored::{SEQUENCE_REST, START, block_may_hold};
use crate::input::{Header, LOG_POSITION, LogTarget, Truncate};
use crate::remedies::REPLACE;
use crate::table::{OnEmpty, StoredTable};
use crate::values::write_ordered;
use crate::{Column, Error, Input, Result};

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
        if stored.exists() {
            let history = History::open(stored.clone())?;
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
            exists: stored.exists(),
            inserts_keep: self.is_partial,
            updates_keep: !input.allow_missing,
            memory_bytes: stored.context.workers.memory_bytes(),
        };
        let (key, has_positions) = input.open_log(&*log, &target, &stored.context)?;
        if !target.has_key() && !key.is_empty() {
            self.write.spec.key = Some(key);
        }
        self.sequence_columns =
            Vec::from_iter((has_positions && !self.ignores_positions).then(|| LOG_POSITION.into()));
        match input.truncates.first().filter(|_| self.replaces) {
            Some((_, Truncate { source, .. })) => Err(Error::usage(message!(
                "{source} has a truncate, which cannot go with ",
                REPLACE,
                "; withdraw the range first, and then load the messages"
            ))),
            None => Ok(()),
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
        let (has_positions, places) =
            (!self.load.sequence_columns.is_empty(), self.header.places.clone());
        rows.sorted.log =
            self.load.is_messages.then_some(LogOrder { has_positions, floor: self.floor, places });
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
            .fact_time(&instant.map_err(|error| Error::refused(error.to_string()))?.into())?;
        let position =
            truncate.position.as_ref().filter(|_| !self.load.ignores_positions).map(|own| {
                let mut rest = Vec::new();
                write_ordered(Cell::Bytes(own), &mut rest);
                rest
            });
        let time = match &position {
            Some(position) => history.latest_before(position, own)?,
            None => own.max(self.latest).max(self.floor),
        };
        self.floor = time;
        let is_known = match &position {
            Some(position) => history.truncates.get(&time).is_some_and(|held| held >= position),
            None => self.latest < time && self.snapshots.binary_search(&time).is_ok(),
        };
        if is_known {
            return Ok(None);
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
        })?;
        history.compact_if_due()?;
        Ok(Some(tally))
    }
}

impl History {
    /// The latest time, from `since` on, of a change or a truncate that is not after `position`.
    fn latest_before(&self, position: &[u8], since: i64) -> Result<i64> {
        let truncates = self.truncates.range(since..).filter(|(_, own)| own[..] <= *position);
        let mut latest = truncates.map(|(&time, _)| time).fold(since, i64::max);
        for marks in self.stack.marks.iter().filter(|_| self.stack.has_mark_details()) {
            for (block, span) in marks.blocks_in(0..marks.rows()) {
                if !block_may_hold(marks, block, START, &(latest + 1..i64::MAX)) {
                    continue;
                }
                let found = marks.select_range(span).batch(&[START, SEQUENCE_REST])?;
                for (&time, rest) in found[0].words().iter().zip(found[1].cells()) {
                    if let Cell::Bytes(rest) = rest
                        && self.position(time, rest).is_some_and(|own| own < position)
                    {
                        latest = latest.max(time);
                    }
                }
            }
        }
        Ok(latest)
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
