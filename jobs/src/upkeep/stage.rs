//! Listing, publishing and discarding stages.

use zstore::{Result, Stage};

use crate::request::request;
use crate::settings::RowSettings;
use crate::{Listed, Listing, Request, Session, Summary};

request! {
    /// List the stages, with the tables that each wrote
    #[command(after_help = "Example:\n  zstore stage list")]
    pub struct StageListRequest {
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

impl StageListRequest {
    /// A row for each stage.
    pub fn run(&self, session: &Session) -> Result<Listed> {
        self.check()?;
        Ok(listing().rows(session.store()?.stages()?.into_iter().map(Ok)))
    }
}

request! {
    /// Make a stage one commit, unless a table that it wrote has changed since
    #[command(after_help = "Example:\n  zstore stage publish night")]
    pub struct StagePublishRequest {
        /// The stage
        pub name: String,
    }
}

impl StagePublishRequest {
    /// Makes the commit.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let commit = session.store()?.publish_stage(&self.name)?;
        Ok(Summary::new(&self.name).committed(commit, session).did("published"))
    }
}

request! {
    /// Remove a stage and its writes
    #[command(after_help = "Example:\n  zstore stage discard night")]
    pub struct StageDiscardRequest {
        /// The stage
        pub name: String,
    }
}

impl StageDiscardRequest {
    /// Removes the stage.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        session.store()?.discard_stage(&self.name)?;
        Ok(Summary::upkeep(&self.name).did("discarded"))
    }
}

fn listing() -> Listing<Stage> {
    Listing::<Stage>::new()
        .text("stage", |stage| Some(stage.name.clone()))
        .text("time", |stage| Some(format!("{:.6}", stage.time)))
        .text("tables", |stage| {
            let mut tables: Vec<&str> = stage.changes.iter().map(|change| &*change.table).collect();
            tables.sort_unstable();
            tables.dedup();
            (!tables.is_empty()).then(|| tables.join(", "))
        })
        .number("writes", |stage| Some(stage.changes.len() as u64))
        .text("conflict", |stage| {
            let zstore::StageConflict { table, commit, .. } = stage.conflict.as_ref()?;
            Some(format!("commit {commit} changed {table}"))
        })
}
