//! Which commit a read sees.

use zstore::plumbing::message;
use zstore::{Error, Result, Time, View};

use crate::Session;
use crate::remedies::{AT_COMMIT, KNOWN_AT, STAGE};
use crate::request::request;

request! {
    /// Which commit to read.
    pub struct CommitSettings {
        /// Read the store as it was at this commit
        #[arg(long, value_name = "N")]
        pub at_commit: Option<u64>,
        /// Read what the store knew at this time, in the machine's zone unless it has an offset
        #[arg(long, value_name = "TIME")]
        pub known_at: Option<Time>,
    }
    rules [Conflicts("at_commit", &["known_at"])]
}

impl CommitSettings {
    /// The commit to read.
    pub fn view(&self, session: &Session) -> Result<View> {
        let view = match (self.at_commit, self.known_at) {
            (None, None) => session.view(),
            _ if session.settings().stage.is_some() => Err(Error::usage(message!(
                "a stage has no earlier commits; leave out ",
                STAGE,
                ", or ",
                AT_COMMIT,
                " and ",
                KNOWN_AT
            ))),
            (Some(commit), _) => session.store()?.view_at(commit),
            (_, Some(time)) => session.store()?.view_known_at(time.instant()?),
        }?;
        match session.share {
            Some((index, count)) => view.share(index, count),
            None => Ok(view),
        }
    }
}
