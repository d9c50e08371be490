//! The nightly job: every table of a database in one commit, and the upkeep that follows it.
//!
//! `config` reads the file, and `plan` makes a load of each table from it, the flags and the
//! database's catalogue. `loads` runs them all in one transaction on each side, `upkeep` does what
//! comes after them, and `report` tells of both.

mod config;
mod loads;
mod plan;
mod report;
mod slips;
mod upkeep;

use std::path::PathBuf;

pub use config::{MirrorSection, SyncConfig};
pub use report::{SyncReport, SyncedTable};
use zstore::{Error, Result, Time, Transaction};
use zstore_formats::Database;

use crate::request::request;
use crate::settings::GuardSettings;
use crate::{Request, Session, Summary};
use plan::Plan;

request! {
    /// Load every table of a database, as it is at one moment, in one commit
    #[command(
        override_usage = "zstore sync <URL> [OPTIONS]\n       zstore sync --config <FILE> [OPTIONS]",
        after_help = "\
New tables and columns are added, and types follow the source's. If any table is refused, nothing is \
committed. The file can give each table any option of a load, and name mirrors, retention and vacuum.

Example:
  zstore sync mysql://sync@host/shop --exclude-tables sessions --dry-run
  zstore sync --config zstore.toml"
    )]
    pub struct SyncRequest {
        /// A TOML file of settings, which the flags override
        #[arg(long, value_name = "FILE")]
        pub config: Option<PathBuf>,
        /// Only these tables or views
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        pub tables: Vec<String>,
        /// Print each table's counts and schema changes, and commit nothing
        #[arg(long)]
        pub dry_run: bool,
        #[command(flatten)]
        pub settings: SyncSettings,
    }
    rules [AnyOf(&["config", "source"])]
}

request! {
    /// What a sync's flags and its file can both say.
    pub struct SyncSettings {
        /// A mysql://, postgres:// or sqlite:// URL
        #[arg(value_name = "URL", required_unless_present = "config")]
        pub source: Option<String>,
        /// The environment variable that has its password [default: MYSQL_PWD or PGPASSWORD]
        #[arg(long, value_name = "NAME")]
        pub password_env: Option<String>,
        /// Leave these tables out
        #[arg(long, value_name = "NAMES", value_delimiter = ',')]
        pub exclude_tables: Vec<String>,
        /// When the rows were true [default: now]
        #[arg(long, value_name = "TIME")]
        pub date: Option<Time>,
        /// The zone of the tables' times [default: the machine's for `now` or `today`]
        #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
        pub time_zone: Option<String>,
        #[command(flatten)]
        pub guards: GuardSettings,
        /// Read the columns that the source has lost as NULL
        #[arg(long)]
        pub allow_missing: bool,
    }
}

impl SyncRequest {
    /// Reads its file, if it has one, and runs the job. An error means that nothing was committed;
    /// what fails after the commit is in the [report](SyncReport::failure).
    pub fn run(&self, session: &Session) -> Result<SyncReport> {
        self.check()?;
        let config = self.config.as_deref().map(SyncConfig::read).transpose()?;
        self.run_with(session, &config.unwrap_or_default())
    }

    /// The same, with settings that the caller has in place of a file.
    pub fn run_with(&self, session: &Session, config: &SyncConfig) -> Result<SyncReport> {
        config.check_sections()?;
        let (flags, file) = (&self.settings, &config.settings);
        let url = flags.source.as_ref().or(file.source.as_ref());
        let url = url.ok_or_else(|| {
            Error::usage("name the database, as in source = \"mysql://sync@host/shop\"")
        })?;
        let url =
            config::with_password(url, flags.password_env.as_ref().or(file.password_env.as_ref()))?;
        let connect = || -> Result<_> {
            let database = Database::new(&url, session.settings().wait)?;
            Ok((Plan::new(self, config, &database)?, database))
        };
        // A sync that is run again reads the database as it is by then.
        let mut first = Some(connect()?);
        let mut write = |txn: &mut Transaction| -> Result<_> {
            let (plan, database) = first.take().map_or_else(connect, Ok)?;
            let tables = plan.load(session, txn, database)?;
            Ok((tables, upkeep::expire(&plan, config, txn)?))
        };
        if self.dry_run {
            let (tables, steps) = session.dry_run(write)?;
            let end = |total: Summary| total.dry_run(true).in_stage_of(session);
            return Ok(SyncReport::new(tables, steps, end));
        }
        let store = session.open_for_write()?;
        let ((tables, steps), commit) = store.retry(|| {
            let mut txn = session.begin(&store)?;
            Ok((write(&mut txn)?, session.commit(txn)?))
        })?;
        let mut report = SyncReport::new(tables, steps, |total| total.committed(commit, session));
        // What waits in a stage is not yet the store's.
        if session.settings().stage.is_none() {
            upkeep::run(session, config, &mut report);
        }
        Ok(report)
    }
}
