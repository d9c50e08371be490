//! Starting a transaction whose results do not depend on the server's settings.

use mysql::Conn;
use mysql::prelude::Queryable;

const UNKNOWN_VARIABLE: u16 = 1193;
const NOT_SUPPORTED: u16 = 1235;

/// Each statement, and the error with which a server that has no such feature answers.
const SETUP: [(&str, Option<u16>); 7] = [
    // The statement timeouts of MariaDB and of MySQL, which their dump tools lift too.
    ("SET max_statement_time = 0", Some(UNKNOWN_VARIABLE)),
    ("SET max_execution_time = 0", Some(UNKNOWN_VARIABLE)),
    ("SET NAMES utf8mb4", None),
    // In UTC no hour repeats. The server's limits on rows and on GROUP_CONCAT cut a result short,
    // and its write timeout would hang up while the store sorts.
    (
        "SET time_zone = '+00:00', sql_select_limit = 18446744073709551615, \
         group_concat_max_len = 1073741824, net_write_timeout = 86400, wait_timeout = 86400",
        None,
    ),
    // Notes would crowd out the warnings that are read after a pass.
    ("SET sql_notes = 0, max_error_count = 1024", Some(UNKNOWN_VARIABLE)),
    ("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", None),
    // TiDB has no read-only transactions. Only queries run there too, and nothing is committed.
    ("SET SESSION TRANSACTION READ ONLY", Some(NOT_SUPPORTED)),
];

/// The modes that say how a query's text is read. Without the server's, a query that works in its
/// own client would mean something else here: `"name"` would be text, and `||` would be OR.
/// All others are dropped, since some change values, as `PAD_CHAR_TO_FULL_LENGTH` does.
const SYNTAX_MODES: [&str; 6] = [
    "ANSI_QUOTES",
    "HIGH_NOT_PRECEDENCE",
    "IGNORE_SPACE",
    "NO_BACKSLASH_ESCAPES",
    "ORACLE",
    "PIPES_AS_CONCAT",
];

/// The snapshot is left to the first read, which has waited for its tables' locks by then.
/// `WITH CONSISTENT SNAPSHOT` would take it at once, and so see a table that is being restored
/// under `LOCK TABLES` half filled.
pub(super) fn begin(connection: &mut Conn) -> mysql::Result<()> {
    for (sql, missing) in SETUP {
        match connection.query_drop(sql) {
            Err(mysql::Error::MySqlError(error)) if Some(error.code) == missing => {}
            outcome => outcome?,
        }
    }
    let modes = connection.query_first_opt::<String, _>("SELECT @@sql_mode")?;
    let modes = modes.transpose()?.unwrap_or_default();
    let kept: Vec<_> = modes.split(',').filter(|mode| SYNTAX_MODES.contains(mode)).collect();
    connection.query_drop(format!("SET sql_mode = '{}'", kept.join(",")))?;
    connection.query_drop("START TRANSACTION")
}
