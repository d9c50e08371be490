//! A build without SQL.

use zstore::{Error, Input, Result};

use super::{SqlPlan, SqlRequest};
use crate::Session;

pub fn input(_: &str) -> Result<Input> {
    Err(not_built())
}

pub fn plan<'a>(_: &SqlRequest, _: &'a Session) -> Result<SqlPlan<'a>> {
    Err(not_built())
}

fn not_built() -> Error {
    Error::usage(
        "this zstore was built without SQL; in its source folder, install it with `cargo install \
         --locked --path cli --features sql`",
    )
}
