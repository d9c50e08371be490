//! A warning is all that MySQL says when it cuts a result short or puts NULL for a value.

use mysql::Conn;
use mysql::prelude::Queryable;
use zstore::{Error, Message, Result};
use zstore_storage::message;

use super::failure;
use crate::remedies::SOURCE_QUERY;

/// Warnings of deprecated syntax and character sets, which say nothing of the rows.
const DEPRECATIONS: [u16; 6] = [1287, 1681, 3005, 3719, 3778, 3962];

const PACKET_TOO_SMALL: u16 = 1301;
const RECURSION_CUT: u16 = 1931;

/// Refuses the rows of the statement that has just ended, if the server warned of them.
pub(super) fn check(connection: &mut Conn) -> Result<()> {
    let count = connection.warnings();
    if count == 0 {
        return Ok(());
    }
    let listed = connection.query_opt::<(String, u16, String), _>("SHOW WARNINGS");
    let listed: Vec<_> = listed.map_err(failure)?.into_iter().flatten().collect();
    match listed.iter().find(|(level, code, _)| level != "Note" && !DEPRECATIONS.contains(code)) {
        Some((_, code, message)) => Err(Error::refused(message!(
            "the server warns that the rows may be wrong: {message} (warning {code}); ",
            remedy(*code)
        ))),
        None if listed.len() < count.into() => Err(Error::refused(message!(
            "the server gave {count} warnings, and did not list them all; ",
            remedy(0)
        ))),
        None => Ok(()),
    }
}

fn remedy(code: u16) -> Message {
    match code {
        PACKET_TOO_SMALL => "raise the server's max_allowed_packet".into(),
        RECURSION_CUT => {
            "start the query with SET STATEMENT max_recursive_iterations = N FOR".into()
        }
        _ => message!("give a ", SOURCE_QUERY, " that raises no warning"),
    }
}
