//! Trying a write that would be a commit.

use crate::request::request;

request! {
    /// Whether to commit.
    pub struct DryRunSettings {
        /// Print the summary, and commit nothing
        #[arg(long)]
        pub dry_run: bool,
    }
}
