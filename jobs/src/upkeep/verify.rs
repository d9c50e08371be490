//! Checking the store.

use zstore::{Error, Result};

use crate::request::request;
use crate::{Request, Session};

request! {
    /// Check every checksum and invariant, and name each damaged file
    #[command(after_help = "\
It exits with 4 if anything is damaged.

Example:
  zstore verify --store /data/warehouse")]
    pub struct VerifyRequest {}
}

impl VerifyRequest {
    /// An error for each piece of damage.
    pub fn run(&self, session: &Session) -> Result<Vec<Error>> {
        self.check()?;
        session.store()?.verify()
    }
}
