//! A write in two steps: many processes prepare its parts without a lock, and one commits them.
//!
//! A plan holds a digest of the table as it found it. Any change to the table is then a conflict,
//! even a compaction, since a part names rows by their positions.

mod descriptions;

use bincode::{Decode, Encode};
use descriptions::Packed;
pub use descriptions::{SplitPart, SplitPlan, SplitSummary, SplitWrite};
use zstore_txn::{Edit, Note};

use super::any_table::in_table;
use super::transaction::note;
use crate::history::{ShardPart, ShardsPlan};
use crate::input::Share;
use crate::partitions::{PiecesPart, PiecesPlan};
use crate::table::{StoredTable, check_table_name, digest};
use crate::{
    Append, AppendSummary, Error, ErrorKind, Input, LoadSummary, OverwriteSummary, Reason,
};
use crate::{Result, Store, Transaction};

#[derive(Encode, Decode)]
struct Settled {
    /// Random, so that no part of another attempt passes for one of this.
    id: u128,
    /// The digests of the table, and of what is asked.
    base: u64,
    write: u64,
    sources: Vec<String>,
    kind: Planned,
}

#[derive(Encode, Decode)]
enum Planned {
    AlreadyLoaded,
    Shards(Box<ShardsPlan>),
    Pieces(Box<PiecesPlan>),
}

impl Store {
    /// Plans a write that several processes are to share. It changes nothing, and takes no lock.
    ///
    /// `sample` has the columns of the rows and some of them, or none. Its Arrow types settle the
    /// table's, as those of a [stream](Input::stream) do. For [`scope_by`](crate::Load::scope_by)
    /// it needs a row of every scope. A write to a partitioned table has `tasks` parts.
    pub fn plan_write(
        &self,
        table: &str,
        write: &SplitWrite,
        sample: impl Into<Input>,
        tasks: u32,
    ) -> Result<SplitPlan> {
        let plan = || {
            let ((stored, commit), sample) =
                (self.unlocked(table)?, sample.into().into_share(Share::Sample)?);
            let kind = match write {
                _ if write.is_loaded(&stored)? => Planned::AlreadyLoaded,
                SplitWrite::Load(own) => Planned::Shards(own.plan(&stored, &sample)?.into()),
                SplitWrite::Import(own) => Planned::Shards(own.plan(&stored, &sample)?.into()),
                _ if tasks == 0 => return Err(Error::usage("a write needs at least one task")),
                SplitWrite::Overwrite(own) => Planned::Pieces(own.plan(&stored, &sample)?.into()),
                SplitWrite::Append(own) => Planned::Pieces(own.plan(&stored, &sample)?.into()),
            };
            let parts = match &kind {
                Planned::AlreadyLoaded => 0,
                Planned::Shards(plan) => plan.shard_count(),
                Planned::Pieces(_) => tasks,
            };
            let settled = Packed::new(Settled {
                id: uuid::Uuid::new_v4().as_u128(),
                base: stored.digest(),
                write: write.digest(table, parts),
                sources: sample.source_names(),
                kind,
            });
            Ok(SplitPlan { table: table.into(), parts, commit, settled })
        };
        plan().map_err(in_table(table))
    }

    /// For each of `rows`, the part of a write to a history table that it must go to. Only the
    /// key's columns are needed, and nothing is read from the store.
    pub fn shards_of(
        &self,
        plan: &SplitPlan,
        write: &SplitWrite,
        rows: impl Into<Input>,
    ) -> Result<Vec<u32>> {
        let rows = rows.into().into_share(Share::Routed)?;
        let shards = match (plan.open(write)?.kind, write) {
            (Planned::Shards(own), SplitWrite::Load(load)) => {
                own.shards_of(&load.write.spec, &load.constants(), &rows, &self.context)
            }
            (Planned::Shards(own), SplitWrite::Import(import)) => {
                own.shards_of(&import.spec, &[], &rows, &self.context)
            }
            _ => Err(Error::usage("this write has no shards")),
        };
        shards.map_err(in_table(&plan.table))
    }

    /// Writes the files of one part, and compacts its shard as a load does. It takes no lock, and
    /// may be repeated. Every part must be prepared, even one whose `rows` are only the columns.
    /// Files that no commit comes to name are left for vacuum.
    pub fn prepare_part(
        &self,
        plan: &SplitPlan,
        write: &SplitWrite,
        part: u32,
        rows: impl Into<Input>,
    ) -> Result<SplitPart> {
        let prepare = || {
            let (settled, rows) = (plan.open(write)?, rows.into().into_share(Share::Part)?);
            plan.check_has(part)?;
            let (stored, _) = self.unlocked(&plan.table)?;
            plan.check_base(&settled, &stored)?;
            let written = match (&settled.kind, write) {
                (Planned::Shards(own), SplitWrite::Load(load)) => {
                    Packed::new(load.write_part(own, stored.shard(part)?, &rows)?)
                }
                (Planned::Shards(own), SplitWrite::Import(import)) => {
                    Packed::new(import.write_part(own, stored.shard(part)?, &rows)?)
                }
                (Planned::Pieces(own), SplitWrite::Overwrite(overwrite)) => {
                    Packed::new(overwrite.write_part(own, &stored, &rows)?)
                }
                (Planned::Pieces(own), SplitWrite::Append(append)) => {
                    Packed::new(append.write_part(own, &stored, &rows)?)
                }
                _ => return Err(another_write()),
            };
            Ok(SplitPart { part, seal: seal(settled.id, part), written })
        };
        prepare().map_err(in_table(&plan.table))
    }

    /// A table at the newest commit, which need not exist, and may be given files.
    fn unlocked(&self, table: &str) -> Result<(StoredTable, u64)> {
        check_table_name(table)?;
        let view = self.log.view()?;
        let (entries, files) = (view.entries(table)?, view.files_to_prepare(table)?);
        Ok((StoredTable::new(table, entries, files, self.context.clone()), view.commit()))
    }
}

impl Transaction {
    /// Takes in all the parts of a planned write, in any order, unless a guard refuses their sum.
    /// It is an [`ErrorKind::Conflict`] if the table has changed since the plan, or a vacuum or an
    /// erase has taken the parts' files. The write must then be planned and prepared again.
    pub fn add_parts(
        &mut self,
        plan: &SplitPlan,
        write: &SplitWrite,
        parts: &[SplitPart],
    ) -> Result<SplitSummary> {
        let mut add = || -> Result<SplitSummary> {
            let (settled, stored) = (plan.open(write)?, self.lock(&plan.table)?);
            if write.is_loaded(&stored)? {
                return Ok(write.already_loaded());
            }
            let parts = plan.in_order(&settled, parts)?;
            plan.check_base(&settled, &stored)?;
            self.writer.prepared_since(plan.commit);
            let (edits, note, summary) = write.join(&settled, &stored, &parts)?;
            if let Some(mut edits) = edits {
                // A later step may have put back what the plan withdrew.
                let (old, new) = (&stored.entries, stored.entries.after(edits.clone()));
                edits.retain(|edit| match edit {
                    Edit::Put(key, _) | Edit::Delete(key) => old.get(key) != new.get(key),
                    _ => true,
                });
                edits.extend(write.load_id().map_or(Ok(Vec::new()), |id| stored.remember(id))?);
                self.record(&plan.table, edits, Note { sources: settled.sources, ..note });
            }
            Ok(summary)
        };
        let summary = add().map_err(in_table(&plan.table))?;
        self.writer.note_load(&plan.table);
        Ok(summary)
    }
}

impl SplitPlan {
    fn open(&self, write: &SplitWrite) -> Result<Settled> {
        let settled: Settled = self.settled.unpack()?;
        match settled.write == write.digest(&self.table, self.parts) {
            true => Ok(settled),
            false => Err(another_write()),
        }
    }

    fn check_has(&self, part: u32) -> Result<()> {
        match part < self.parts {
            true => Ok(()),
            false => Err(Error::usage(format!(
                "the write has {} parts, which count from 0, so it has no part {part}",
                self.parts
            ))),
        }
    }

    fn check_base(&self, settled: &Settled, stored: &StoredTable) -> Result<()> {
        if stored.digest() == settled.base {
            return Ok(());
        }
        let Self { table, commit, .. } = self;
        let problem = format!(
            "table `{table}` has changed since this write was planned at commit {commit}; run the \
             write again"
        );
        Err(Error::new(ErrorKind::Conflict, problem))
    }

    /// Refuses all but exactly one of each of its parts.
    fn in_order<'a>(&self, settled: &Settled, parts: &'a [SplitPart]) -> Result<Vec<&'a Packed>> {
        let mut parts = Vec::from_iter(parts);
        parts.sort_by_key(|own| own.part);
        if let Some(SplitPart { part, .. }) =
            parts.iter().find(|own| own.seal != seal(settled.id, own.part))
        {
            let problem = format!("part {part} was prepared for another plan; prepare it again");
            return Err(Error::refused(problem));
        }
        if let Some(pair) = parts.windows(2).find(|pair| pair[0].part == pair[1].part) {
            let problem = format!("part {} is given twice; give one of them", pair[0].part);
            return Err(Error::refused(problem).because(Reason::Duplicate));
        }
        let is_missing = |&part: &u32| parts.get(part as usize).is_none_or(|own| own.part != part);
        match (0..self.parts).find(is_missing) {
            None => Ok(parts.into_iter().map(|own| &own.written).collect()),
            Some(part) => Err(Error::refused(format!(
                "part {part} of {} is missing; prepare every part, even one with no rows",
                self.parts
            ))
            .because(Reason::NotFound)),
        }
    }
}

impl SplitWrite {
    fn digest(&self, table: &str, parts: u32) -> u64 {
        let outline = match self {
            Self::Load(own) => own.outline(),
            Self::Import(own) => own.outline(),
            Self::Overwrite(own) => own.outline(),
            Self::Append(own) => own.outline(),
        };
        digest(format!("{table:?} {parts} {outline}").as_bytes())
    }

    fn load_id(&self) -> Option<&str> {
        match self {
            Self::Load(own) => own.write.load_id.as_deref(),
            Self::Import(_) => None,
            Self::Overwrite(own) => own.write.load_id.as_deref(),
            Self::Append(own) => own.write.load_id.as_deref(),
        }
    }

    fn is_loaded(&self, stored: &StoredTable) -> Result<bool> {
        self.load_id().map_or(Ok(false), |id| stored.has_seen(id))
    }

    fn already_loaded(&self) -> SplitSummary {
        let already_loaded = true;
        match self {
            Self::Load(_) => {
                SplitSummary::Load(LoadSummary { already_loaded, ..Default::default() })
            }
            Self::Import(_) => SplitSummary::Import(Default::default()),
            Self::Overwrite(_) => {
                SplitSummary::Overwrite(OverwriteSummary { already_loaded, ..Default::default() })
            }
            Self::Append(_) => {
                SplitSummary::Append(AppendSummary { already_loaded, ..Default::default() })
            }
        }
    }

    fn join(
        &self,
        settled: &Settled,
        stored: &StoredTable,
        parts: &[&Packed],
    ) -> Result<(Option<Vec<Edit>>, Note, SplitSummary)> {
        let source = settled.sources.first().map_or("the input", String::as_str);
        let shards = || parts.iter().map(|own| own.unpack()).collect::<Result<Vec<ShardPart>>>();
        let pieces = || parts.iter().map(|own| own.unpack()).collect::<Result<Vec<PiecesPart>>>();
        Ok(match (&settled.kind, self) {
            (Planned::Shards(plan), Self::Load(own)) => {
                let (edits, done) = own.join_parts(plan, stored, shards()?, source)?;
                (edits, note("load", done.counts()), SplitSummary::Load(done))
            }
            (Planned::Shards(plan), Self::Import(own)) => {
                let (edits, done) = own.join_parts(plan, stored, shards()?)?;
                (Some(edits), note("import", done.counts()), SplitSummary::Import(done))
            }
            (Planned::Pieces(plan), Self::Overwrite(own)) => {
                let (edits, done) = own.join_parts(plan, stored, pieces()?, source)?;
                (edits, note("overwrite", done.counts()), SplitSummary::Overwrite(done))
            }
            (Planned::Pieces(plan), Self::Append(_)) => {
                let (edits, done) = Append::join_parts(plan, stored, pieces()?)?;
                (edits, note("append", done.counts()), SplitSummary::Append(done))
            }
            _ => return Err(another_write()),
        })
    }
}

/// What ties a part to its plan and its number.
fn seal(plan: u128, part: u32) -> String {
    format!("{plan:032x}-{part}")
}

fn another_write() -> Error {
    Error::usage(
        "the plan is of another write; give every process the options that it was made with",
    )
}
