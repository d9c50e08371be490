//! The plan, the parts and the commit of a load.

use std::collections::BTreeMap;

use zstore_storage::{format, message};
use zstore_txn::Edit;

use super::{ShardPart, ShardsPlan};
use crate::history::History;
use crate::history::scopes::ScopeValues;
use crate::history::write::destination::Destination;
use crate::history::write::guard::{CURRENT, Written};
use crate::history::write::load::{Load, LoadSummary, Timing};
use crate::history::write::load_run::{source_name, superseded};
use crate::history::write::sequencer::Sequencer;
use crate::history::write::steps::Step;
use crate::input::Header;
use crate::remedies::{DATE, SCOPE, TIME_COLUMN};
use crate::table::StoredTable;
use crate::{Error, Input, Reason, Result, TableSpec};

impl Load {
    /// What all processes must be told alike. Its times and its spec are the plan's to settle.
    pub(crate) fn outline(&self) -> String {
        let timing = self.time_column().map_or(Timing::Dated, |name| Timing::Column(name.into()));
        let bare = Self { timing, replaced_period: None, ..self.clone() };
        format!("{:?}", bare.table(TableSpec::new()))
    }

    pub(crate) fn plan(&self, stored: &StoredTable, sample: &Input) -> Result<ShardsPlan> {
        let (mut history, header, sequencer, step) =
            self.open_step(stored.with_shards(|_| false)?, sample)?;
        let reader = self.fact_reader(&mut history, &header, sequencer)?;
        let mut period =
            self.replaced_period.as_ref().map(|own| own.resolve(&history.clock)).transpose()?;
        let withdrawn = self.withdrawn(&history, &step, &mut period, None)?;
        let rows = reader.read(&history, &step, withdrawn.clone())?;
        let mut sorted = rows.sorted.without_rows(&history)?;
        self.complete(&mut sorted, &reader, &step);

        let snapshots = |own: &History| {
            let mut scoped = own.scopes.entries();
            scoped.retain(|key, _| key != crate::history::SCOPE_COLUMNS_KEY);
            (own.snapshots.clone(), scoped)
        };
        let (before, scopes) = (snapshots(&history), sorted.scopes.clone());
        let ids = history.scopes.add(scopes.clone().unwrap_or_default());
        let names = ids.into_iter().map(|id| Ok((id, history.name_scope(id)?)));
        let scope_names = names.collect::<Result<_>>()?;
        let is_superseded = self.is_superseded(&history, &step);
        if is_superseded {
            header.warn(superseded(source_name(sample, None), history.clock.time(step.units())));
        } else {
            history.write(sorted, None)?;
        }
        history.clock.zone = header.zone();
        header.record_typing(&mut history.schema);
        self.warn_of_passing_cap(&history, &header);
        Ok(ShardsPlan {
            time: step.time.map(|(units, _)| (units, step.instant())),
            withdrawn,
            scopes: scopes.map(Vec::from_iter),
            scope_names,
            unkept: reader.condition.as_ref().and_then(|own| own.unkept()).map(String::from),
            is_superseded,
            changes_snapshots: before != snapshots(&history),
            ..ShardsPlan::new(&history)?
        })
    }

    /// `shard` is one shard of the table that `plan` was made for.
    pub(crate) fn write_part(
        &self,
        plan: &ShardsPlan,
        shard: StoredTable,
        input: &Input,
    ) -> Result<ShardPart> {
        let load = self.clone().table(plan.pin(self.write.spec.clone())?);
        let (mut history, header, sequencer, mut step) = load.open_step(shard, input)?;
        plan.time.iter().for_each(|&(units, instant)| step.move_to(units, instant));
        let reader = load.fact_reader(&mut history, &header, sequencer)?;
        let rows = reader.read(&history, &step, plan.withdrawn.clone())?;
        let mut sorted = rows.sorted;
        sorted.scopes = sorted.scopes.map(|own| plan.scopes_around(&own)).transpose()?;
        let replaced = load.complete(&mut sorted, &reader, &step);

        let (row_count, time) = (sorted.row_count, step.units());
        let earliest = (row_count > 0 || step.time.is_some()).then_some(sorted.earliest);
        let keys = self.count_keys(&history, earliest.into_iter().chain(replaced))?;
        let adds_to_earlier_load = step.time.is_some()
            && sorted.withdrawn.is_empty()
            && history.has_facts(&(time..time + 1))?;
        let mut tally = Default::default();
        if !plan.is_superseded {
            tally = history.write(sorted, None)?;
            rows.entries.map(|entries| entries.check(&history, &header.places)).transpose()?;
            history.compact_if_due()?;
        }
        history.clock.zone = header.zone();
        header.record_typing(&mut history.schema);
        let sequencer = &reader.sequencer;
        let reading = (sequencer.kind(), sequencer.columns.len(), reader.orders_before_images);
        Ok(ShardPart {
            rows: row_count,
            tally,
            reading: (row_count > 0).then(|| format::encode(reading)),
            earliest,
            keys,
            sequences: rows.span,
            adds_to_earlier_load,
            ..plan.part(&history)?
        })
    }

    /// `parts` are in the order of their shards. There are no edits where the load had nothing to say.
    pub(crate) fn join_parts(
        &self,
        plan: &ShardsPlan,
        stored: &StoredTable,
        mut parts: Vec<ShardPart>,
        name: &str,
    ) -> Result<(Option<Vec<Edit>>, LoadSummary)> {
        let keys = Vec::from_iter(parts.iter_mut().map(|part| std::mem::take(&mut part.keys)));
        let all = ShardPart::sum(parts).ok_or_else(|| {
            Error::refused(
                "the text of a time or a sequence reads as one type in some shards and as another \
                 in others; give that column an Arrow type",
            )
            .because(Reason::SchemaMismatch)
        })?;
        let (mut summary, is_empty) = (LoadSummary::default(), all.rows == 0);
        if is_empty && self.skips_empty(name)? || plan.is_superseded {
            return Ok((None, LoadSummary { unchanged: all.rows, ..summary }));
        }
        let mut table = plan.table(stored, &all)?;
        all.sequences.map(|span| table.sequences.add(span, &table.clock, name)).transpose()?;
        let keys_in = |(known, shard): (&BTreeMap<i64, u64>, u32), time| match known.get(&time) {
            Some(&keys) => Ok(keys),
            None if stored.exists() => History::open(stored.shard(shard)?)?.keys_at(time),
            None => Ok(0),
        };
        self.check_guards(&Written {
            table: &table,
            keys_at: &|time| keys.iter().zip(0..).map(|shard| keys_in(shard, time)).sum(),
            name_scope: &|id| plan.scope_names.get(&id).cloned().ok_or_else(|| stored.damaged()),
            tally: &all.tally,
            earliest: all.earliest.unwrap_or(i64::MAX),
            replaced: self.replaces.then(|| plan.withdrawn.end - 1),
            name,
            unended: None,
            unkept: plan.unkept.as_deref(),
        })?;
        let has_changed = all.tally.keys > 0 || plan.changes_snapshots;
        summary.count(&all.tally);
        summary.added_to_earlier_load = all.adds_to_earlier_load;
        summary.withdrew_without_rows = is_empty && has_changed && !self.is_snapshot;
        let edits = (!is_empty || has_changed).then(|| plan.all_edits(&table, all.edits));
        Ok((edits.transpose()?, summary))
    }

    fn open_step(
        &self,
        stored: StoredTable,
        input: &Input,
    ) -> Result<(History, Header, Sequencer, Step)> {
        let needs_one_process = || {
            Error::usage(message!(
                "a load in two steps takes its times from ",
                DATE,
                " or ",
                TIME_COLUMN,
                "; run any other in one process"
            ))
        };
        if self.is_messages || self.sync.is_on() || matches!(self.timing, Timing::Dated) {
            return Err(needs_one_process());
        }
        self.check_sync()?;
        self.check(input)?;
        let spec = self.spec_for(&stored, input);
        let destination =
            Destination::open(stored, self.constants(), &spec, input, |_| Vec::new())?;
        let (history, header, sequencer) = self.prepare(destination, input)?;
        let step = self.steps(&history, &header, input)?.pop().ok_or_else(needs_one_process)?;
        Ok((history, header, sequencer, step))
    }

    /// Counts here what the guards will need, so that the commit seldom opens a segment.
    fn count_keys(
        &self,
        history: &History,
        times: impl Iterator<Item = i64>,
    ) -> Result<BTreeMap<i64, u64>> {
        let options = &history.options;
        let caps_updates = self.max_updates.or(options.max_updates_percent).is_some();
        let caps_deletes = self.max_deletes.or(options.max_deletes_percent).is_some();
        let removes = (self.is_snapshot || self.replaces) && self.scope.is_empty();
        let times = times.filter(|_| caps_updates || caps_deletes || removes);
        let times = times.chain(caps_updates.then_some(CURRENT));
        times.map(|time| Ok((time, history.keys_at(time)?))).collect()
    }
}

impl ShardsPlan {
    /// The scopes of the whole write, which must take in a shard's `own`.
    fn scopes_around(&self, own: &ScopeValues) -> Result<ScopeValues> {
        let all: ScopeValues = self.scopes.iter().flatten().cloned().collect();
        match own.is_subset(&all) {
            true => Ok(all),
            false => Err(Error::refused(message!(
                "these rows have a value of ",
                SCOPE,
                " that the write was not planned with; put a row of every scope into the sample"
            ))),
        }
    }
}
