//! Single puts and deletes, which wait to be loaded as one commit.

use zstore::plumbing::message;
use zstore::{Error, Result, Scan, Store, Time, Value};

use crate::remedies::{STAGE, YES};
use crate::request::request;
use crate::settings::{KeyParts, RowSettings};
use crate::{Request, Session, Summary};

request! {
    /// Record that a key holds a row from a time on
    #[command(after_help = "Example:\n  zstore inbox put customers --date today id=42 name=Ada")]
    pub struct InboxPutRequest {
        /// The history table
        pub table: String,
        /// When the row became true
        #[arg(long, value_name = "TIME", required = true)]
        pub date: Option<Time>,
        /// A value for every column; nothing, or \N, is NULL
        #[arg(value_name = "COL=VALUE", required = true, value_parser = crate::parse::named_value)]
        pub values: Vec<(String, Value)>,
    }
    rules [
        Required("date"),
        Required("values"),
    ]
}

impl InboxPutRequest {
    /// Stores the put.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let date = self.date.expect("the rules ask for a time");
        store(session)?.inbox(&self.table)?.put_values(date, self.values.iter().cloned())?;
        Ok(Summary::upkeep(&self.table).did("the put waits in the inbox"))
    }
}

request! {
    /// Record that a key is absent from a time on
    #[command(after_help = "Example:\n  zstore inbox delete customers --date today 42")]
    pub struct InboxDeleteRequest {
        /// The history table
        pub table: String,
        /// When the key went
        #[arg(long, value_name = "TIME", required = true)]
        pub date: Option<Time>,
        #[command(flatten)]
        pub key: KeyParts,
    }
    rules [Required("date")]
}

impl InboxDeleteRequest {
    /// Stores the delete.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let date = self.date.expect("the rules ask for a time");
        store(session)?.inbox(&self.table)?.delete(date, self.key.values())?;
        Ok(Summary::upkeep(&self.table).did("the delete waits in the inbox"))
    }
}

request! {
    /// Print the changes that wait, oldest first
    #[command(after_help = "Example:\n  zstore inbox show customers")]
    pub struct InboxShowRequest {
        /// The history table
        pub table: String,
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

impl InboxShowRequest {
    /// The changes.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        store(session)?.inbox(&self.table)?.pending()
    }
}

request! {
    /// Load the changes that wait, as one commit
    #[command(after_help = "Example:\n  zstore inbox apply customers")]
    pub struct InboxApplyRequest {
        /// The history table
        pub table: String,
    }
}

impl InboxApplyRequest {
    /// Makes the commit.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let applied = store(session)?.inbox(&self.table)?.apply()?;
        Ok(Summary::new(&self.table)
            .committed(applied.commit, session)
            .counts(applied.load.counts()))
    }
}

request! {
    /// Remove the changes that wait, even from a damaged inbox or a dropped table's
    #[command(after_help = "Example:\n  zstore inbox discard customers --yes")]
    pub struct InboxDiscardRequest {
        /// The history table
        pub table: String,
        /// Agree to lose them
        #[arg(long)]
        pub yes: bool,
    }
}

impl InboxDiscardRequest {
    /// Removes the changes.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        if !self.yes {
            return Err(Error::usage(message!(
                "this loses every change that waits; add ",
                YES,
                " to go ahead"
            )));
        }
        let changes = store(session)?.discard_inbox(&self.table)?;
        Ok(Summary::upkeep(&self.table).did("discarded").counts([("changes", changes)]))
    }
}

fn store(session: &Session) -> Result<Store> {
    if session.settings().stage.is_some() {
        return Err(Error::refused(message!(
            "an inbox is applied only as a commit, since a stage may be discarded; leave ",
            STAGE,
            " out"
        )));
    }
    session.store()
}
