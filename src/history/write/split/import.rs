//! The plan, the parts and the commit of an import.

use zstore_storage::{format, message};
use zstore_txn::Edit;

use super::{ShardPart, ShardsPlan};
use crate::history::History;
use crate::history::write::ends::EndUnit;
use crate::history::write::import::{Import, ImportSummary, warn_of_new_numbers};
use crate::remedies::EXCLUDE;
use crate::table::StoredTable;
use crate::{Error, Input, Reason, Result};

impl Import {
    /// What all processes must be told alike.
    pub(crate) fn outline(&self) -> String {
        format!("{:?}", (self.exported_at.is_some(), self.repair, &self.spec.spelling))
    }

    pub(crate) fn plan(&self, stored: &StoredTable, sample: &Input) -> Result<ShardsPlan> {
        let (mut history, header) = self.prepare(stored.clone(), sample)?;
        let time = self.exported(&history)?;
        let (sorted, found) = self.read(&mut history, &header, EndUnit::Day)?;
        let sorted = sorted.without_rows(&history)?;
        history.write_imported(&header, sorted, time)?;
        Ok(ShardsPlan { time, end_unit: found.end_unit, ..ShardsPlan::new(&history)? })
    }

    /// `shard` is one shard of the table that `plan` was made for.
    pub(crate) fn write_part(
        &self,
        plan: &ShardsPlan,
        shard: StoredTable,
        input: &Input,
    ) -> Result<ShardPart> {
        let import = Self { spec: plan.pin(self.spec.clone())?, ..self.clone() };
        let (mut history, header) = import.prepare(shard, input)?;
        history.counters.surrogate = plan.last_surrogate;
        let (sorted, found) = import.read(&mut history, &header, plan.end_unit)?;
        let rows = sorted.row_count;
        let tally = history.write_imported(&header, sorted, plan.time)?;
        warn_of_new_numbers(&history, &header, found.unnumbered);
        Ok(ShardPart {
            rows,
            tally,
            reading: (rows > 0 && !history.has_dates()).then(|| format::encode(found.end_unit)),
            far_ends: found.far_ends,
            numbered: history.options.surrogate.map_or(0, |_| rows - found.unnumbered),
            ..plan.part(&history)?
        })
    }

    pub(crate) fn join_parts(
        &self,
        plan: &ShardsPlan,
        stored: &StoredTable,
        parts: Vec<ShardPart>,
    ) -> Result<(Vec<Edit>, ImportSummary)> {
        let all = ShardPart::sum(parts).ok_or_else(|| {
            Error::refused(
                "the inclusive ends are finer in some shards than in others; put a row with the \
                 finest end into the sample",
            )
        })?;
        let table = plan.table(stored, &all)?;
        self.check_far_ends(&table, &all.far_ends)?;
        let summary = self.judge(&all.tally)?;
        let edits = plan.all_edits(&table, all.edits)?;
        if all.numbered > 0 && table.options.shards.is_some() {
            History::open(stored.after(edits.clone()))?.check_numbers_differ()?;
        }
        Ok((edits, summary))
    }
}

impl History {
    /// No shard could see the surrogate numbers that the others were given.
    fn check_numbers_differ(&self) -> Result<()> {
        let Some(field) = self.shape.surrogate else { return Ok(()) };
        let mut numbers = self.stored.sorter(&[field], 1);
        for part in self.stack.version_parts() {
            for block in 0..part.blocks() {
                self.stored.context.check_cancelled()?;
                numbers.push(part.select_range(part.block_span(block)).batch(&[field])?)?;
            }
        }
        // Equal rows share a batch.
        for batch in numbers.finish()?.batches()? {
            if let Some(&[number, _]) = batch?[0].words().windows(2).find(|own| own[0] == own[1]) {
                return Err(Error::refused(message!(
                    "surrogate key {number} stands twice; mend it, or leave the column out with ",
                    EXCLUDE,
                    " to get new numbers; if only some rows lack one, put the row with the \
                     highest into the sample"
                ))
                .because(Reason::Duplicate));
            }
        }
        Ok(())
    }
}
