//! A write whose rows are spread over many processes.

use serde::Deserialize;
use zstore::plumbing::message;
use zstore::{Error, Input, Result, SplitPart, SplitPlan, SplitSummary, SplitWrite};

use crate::settings::WriteSourceSettings;
use crate::{AppendRequest, ImportRequest, LoadRequest, OverwriteRequest};
use crate::{Request, Session, Summary};

/// The options that make sense in one process only.
const NOT_SPLIT: &[&str] = &["dry_run", "rejects", "output"];

/// A request that one process plans, many prepare, and one commits. Each is given the same request,
/// and supplies its rows. In serde it is a map of one entry, such as `{"load": {...}}`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is the request of its name")]
pub enum SplitRequest {
    Load(Box<LoadRequest>),
    Import(Box<ImportRequest>),
    Overwrite(Box<OverwriteRequest>),
    Append(Box<AppendRequest>),
}

impl SplitRequest {
    /// As [`Store::plan_write`](zstore::Store::plan_write). It creates the store if that is missing.
    pub fn plan(&self, session: &Session, sample: Input, tasks: u32) -> Result<SplitPlan> {
        let (write, sample) = (self.write()?, self.input(session, sample)?);
        session.refuse_stage()?;
        session.open_or_create()?.plan_write(self.target().0, &write, sample, tasks)
    }

    /// As [`Store::shards_of`](zstore::Store::shards_of), for any number of batches. The store is
    /// opened once.
    pub fn router(
        self,
        session: Session,
        plan: SplitPlan,
    ) -> Result<impl Fn(Input) -> Result<Vec<u32>> + Send + Sync> {
        let (write, store) = (self.write()?, session.store()?);
        Ok(move |rows| store.shards_of(&plan, &write, self.input(&session, rows)?))
    }

    /// As [`Store::prepare_part`](zstore::Store::prepare_part).
    pub fn prepare(
        &self,
        session: &Session,
        plan: &SplitPlan,
        part: u32,
        rows: Input,
    ) -> Result<SplitPart> {
        let (write, rows) = (self.write()?, self.input(session, rows)?);
        session.store()?.prepare_part(plan, &write, part, rows)
    }

    /// Makes one commit of [all the parts](zstore::Transaction::add_parts).
    pub fn commit(
        &self,
        session: &Session,
        plan: &SplitPlan,
        parts: &[SplitPart],
    ) -> Result<Summary> {
        let (write, mut txn) = (self.write()?, session.store()?.begin());
        let summary = match (self, txn.add_parts(plan, &write, parts)?) {
            (Self::Load(own), SplitSummary::Load(done)) => own.write.summary(own.written(&done)),
            (Self::Import(own), SplitSummary::Import(done)) => own.summary(&done),
            (Self::Overwrite(own), SplitSummary::Overwrite(done)) => {
                own.target.write.summary(own.written(&done))
            }
            (Self::Append(own), SplitSummary::Append(done)) => {
                own.target.write.summary(own.written(&done))
            }
            _ => unreachable!("a write has a summary of its own kind"),
        };
        Ok(summary.committed(session.commit(txn)?, session))
    }

    fn write(&self) -> Result<SplitWrite> {
        Ok(match self {
            Self::Load(own) => {
                check(&**own).and_then(|()| own.check_timing())?;
                SplitWrite::Load(own.load("now".parse()?))
            }
            Self::Import(own) => check(&**own).map(|()| SplitWrite::Import(own.import()))?,
            Self::Overwrite(own) => {
                check(&**own).map(|()| SplitWrite::Overwrite(own.overwrite()))?
            }
            Self::Append(own) => check(&**own).map(|()| SplitWrite::Append(own.append()))?,
        })
    }

    fn target(&self) -> (&str, &WriteSourceSettings) {
        match self {
            Self::Load(own) => (&own.table, &own.write.input),
            Self::Import(own) => (&own.table, &own.input),
            Self::Overwrite(own) => (&own.target.table, &own.target.write.input),
            Self::Append(own) => (&own.target.table, &own.target.write.input),
        }
    }

    fn input(&self, session: &Session, rows: Input) -> Result<Input> {
        let (_, settings) = self.target();
        settings.open(session, &settings.null, Some(rows))
    }
}

fn check(request: &impl Request) -> Result<()> {
    request.check()?;
    match request.fields().iter().find(|own| own.is_given && NOT_SPLIT.contains(&own.name)) {
        Some(field) => {
            Err(Error::usage(message!("a write in two steps takes no ", field.remedy())))
        }
        None => Ok(()),
    }
}
