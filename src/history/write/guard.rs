//! Refusing a write that would take away more keys than its caller can have meant.

use zstore_storage::message;

use super::condition::Condition;
use super::load::Load;
use super::tally::Tally;
use crate::history::History;
use crate::history::rule::ScopeId;
use crate::remedies::{MAX_DELETES, MAX_UPDATES, SCOPE, SNAPSHOT, WHERE};
use crate::table::{OPEN, OnEmpty};
use crate::{Error, Reason, Remedy, Result, Source};

/// The default guard holds for a table with more keys than this, so from 20.
pub(crate) const GUARDED_KEYS: u64 = 19;
pub(crate) const GUARDED_PERCENT: f64 = 50.0;
/// For a snapshot whose last line has no end. Editors save such files, and so do writers that die.
const UNENDED_PERCENT: f64 = 10.0;

/// The time at which only the open versions hold.
pub(super) const CURRENT: i64 = OPEN - 1;

/// What a write is to count for the guards, beside its deletes.
#[derive(Default)]
pub(super) struct Watch {
    /// The keys that it makes absent at this time.
    pub time: Option<i64>,
    /// The keys that its snapshot deletes although their rows fail this.
    pub condition: Option<Condition>,
}

/// A write that takes `lost` of `keys`, which is more than `percent`.
struct Excess {
    lost: u64,
    keys: u64,
    percent: f64,
}

impl Excess {
    fn allowance(&self) -> Remedy {
        MAX_DELETES.to(format!("{}%", (self.lost * 100).div_ceil(self.keys)))
    }
}

/// Whether losing `lost` of the `keys` is too much: by `cap`, or else by the default guard, if the
/// write has one.
fn excess(
    lost: u64,
    keys: impl FnOnce() -> Result<u64>,
    cap: Option<f64>,
    default: Option<f64>,
) -> Result<Option<Excess>> {
    let Some(percent) = cap.or(default).filter(|_| lost > 0) else { return Ok(None) };
    // A change log may also delete keys that the table gains only after its earliest fact.
    let keys = keys()?.max(lost);
    let is_guarded = cap.is_some() || keys > GUARDED_KEYS;
    let is_over = lost as f64 * 100.0 > percent * keys as f64;
    Ok((is_guarded && is_over).then_some(Excess { lost, keys, percent }))
}

impl History {
    /// For an unload from this table, after which `lost` keys are no longer current.
    pub(super) fn check_unload(&self, lost: u64, cap: Option<f64>) -> Result<()> {
        let cap = cap.or(self.options.max_deletes_percent);
        let Some(excess) = excess(lost, || self.keys_at(CURRENT), cap, Some(GUARDED_PERCENT))?
        else {
            return Ok(());
        };
        let Excess { keys, percent, .. } = excess;
        Err(Error::refused(message!(
            "after the unload, {lost} of {keys} keys would no longer be current, which is \
             more than {percent}%; check the dates, or allow it with ",
            excess.allowance()
        ))
        .because(Reason::Guard))
    }
}

/// One write of a load, as the guards see it.
pub(super) struct Written<'a> {
    /// For its options and its clock.
    pub table: &'a History,
    /// The number of keys that were present at a time, before the write.
    pub keys_at: &'a dyn Fn(i64) -> Result<u64>,
    pub name_scope: &'a dyn Fn(ScopeId) -> Result<String>,
    pub tally: &'a Tally,
    /// The time of its earliest fact.
    pub earliest: i64,
    /// The last time that it replaced.
    pub replaced: Option<i64>,
    pub name: &'a str,
    /// A source whose last line has no end.
    pub unended: Option<&'a dyn Source>,
    /// A column that the load's filter tests, and the table does not keep.
    pub unkept: Option<&'a str>,
}

impl Load {
    pub(super) fn check_guards(&self, written: &Written) -> Result<()> {
        self.check_deletes(written).and_then(|()| self.check_updates(written))
    }

    fn check_updates(&self, written: &Written) -> Result<()> {
        let &Written { table, keys_at, tally: &Tally { updated, .. }, earliest, name, .. } =
            written;
        let cap = self.max_updates.or(table.options.max_updates_percent);
        let Some(percent) = cap.filter(|_| updated > 0) else { return Ok(()) };
        // A change log may update one key many times, and keys that are newer than its first fact.
        let keys = keys_at(earliest)?.max(keys_at(CURRENT)?);
        let updated = updated.min(keys);
        if updated as f64 * 100.0 <= percent * keys as f64 {
            return Ok(());
        }
        Err(Error::refused(message!(
            "{name} would update {updated} of {keys} keys, which is more than {percent}%; check \
             that its values are written as before, or allow it with ",
            MAX_UPDATES.to(format!("{}%", (updated * 100).div_ceil(keys)))
        ))
        .because(Reason::Guard)
        .in_source(name))
    }

    pub(super) fn check_deletes(&self, written: &Written) -> Result<()> {
        let &Written {
            table,
            keys_at,
            name_scope,
            tally,
            earliest,
            replaced,
            name,
            unended,
            unkept,
        } = written;
        if tally.deleted_unseen > 0 {
            let (lost, keys) = (tally.held_keys_deleted, keys_at(earliest)?);
            let excess = Excess { lost, keys: keys.max(lost), percent: 0.0 };
            if let Some(column) = unkept {
                return Err(refuse_untested(name, column, tally.deleted_unseen, &excess));
            }
            return Err(Error::refused(message!(
                "{name} would delete keys whose rows ",
                WHERE,
                format!(
                    " does not cover ({} of them), since a snapshot stands for the whole \
                     table; name the part that it stands for with ",
                    tally.deleted_unseen
                ),
                SCOPE,
                ", leave out ",
                SNAPSHOT,
                ", or allow the deletes with ",
                excess.allowance()
            ))
            .because(Reason::Guard)
            .in_source(name));
        }
        let unended = unended.filter(|_| self.is_snapshot);
        let percent = if unended.is_some() { UNENDED_PERCENT } else { GUARDED_PERCENT };
        let default = Some(percent).filter(|_| self.on_empty != Some(OnEmpty::Clear));
        let stated = (tally.held_keys_deleted, earliest, default.filter(|_| self.is_snapshot));
        let withdrawn = replaced.map(|time| (tally.made_absent, time, default));
        let whole = [stated].into_iter().chain(withdrawn).filter(|_| self.scope.is_empty());
        let whole = whole.map(|(lost, time, default)| (lost, time, default, None));
        let scoped = tally
            .scopes
            .iter()
            .map(|(&(scope, time), count)| (count.lost, time, default, Some((scope, count.keys))));
        for (lost, time, default, scope) in whole.chain(scoped) {
            let keys = || scope.map_or_else(|| keys_at(time), |(_, keys)| Ok(keys));
            // A table's cap speaks of whole inputs, so a loose one does not excuse a cut one.
            let is_cut = unended.is_some() && self.max_deletes.is_none();
            let cut = excess(lost, keys, None, default.filter(|_| is_cut))?;
            let cap = self.max_deletes.or(table.options.max_deletes_percent);
            let Some(excess) = cut.or(excess(lost, keys, cap, default)?) else {
                continue;
            };
            let Excess { keys, percent, .. } = excess;
            let scope = scope.map(|(scope, _)| name_scope(scope)).transpose()?;
            let scope = scope.map_or_else(String::new, |scope| format!(" of {scope}"));
            let doubt = unended.map_or_else(String::new, |source| {
                format!(", and the last line of {} has no end, as if cut short", source.name())
            });
            return Err(Error::refused(message!(
                format!(
                    "{name} would delete {lost} of {keys} keys{scope} at {}, which is more than \
                     {percent}%{doubt}; check that the input is whole, or allow it with ",
                    table.clock.time(time)
                ),
                excess.allowance()
            ))
            .because(Reason::Guard)
            .in_source(name));
        }
        Ok(())
    }
}

fn refuse_untested(name: &str, column: &str, lost: u64, excess: &Excess) -> Error {
    let problem = message!(
        "{name} would delete keys that ",
        WHERE,
        " may not cover ({lost} of them), since it tests `{column}`, which the table does not \
         keep; keep that column, and name the snapshot's part with ",
        SCOPE,
        ", or allow the deletes with ",
        excess.allowance()
    );
    Error::refused(problem).because(Reason::Guard).in_source(name).in_column(column)
}
