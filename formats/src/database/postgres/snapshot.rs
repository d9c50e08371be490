//! Starting a transaction whose snapshot is not older than its tables.
//!
//! 1. The first query of a transaction takes its snapshot, and then waits for its locks.
//! 2. Meanwhile another transaction truncates the table, fills it again and commits.
//! 3. Our snapshot is too old for the new rows and the old ones are gone: the table looks empty.
//!
//! LOCK takes no snapshot, so it goes first. But it needs a grant on the whole table, and a table
//! that a function reads is not known beforehand. So the catalog is also asked whether any table in
//! use has other files now than it has in the snapshot.

use postgres::Client;
use zstore::{Error, Result};

use super::{failure, texts};

/// The text of a value must not depend on the server's settings, or it would seem to change.
/// The timeouts are those that `pg_dump` lifts.
const BEGIN: &str = "
    BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
    SET LOCAL statement_timeout = 0;
    SET LOCAL lock_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL TimeZone = 'UTC';
    SET LOCAL DateStyle = 'ISO';
    SET LOCAL IntervalStyle = 'iso_8601';
    SET LOCAL extra_float_digits = 3;
    SET LOCAL bytea_output = 'hex'";

const LOCKABLE_TABLES: &str = "
    SELECT c.oid::regclass::text FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND c.relkind IN ('r', 'p', 'v')
      AND c.relnamespace <> 'pg_catalog'::regnamespace
      AND has_schema_privilege(c.relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')";

/// A query sees `pg_class` as of the snapshot, while `pg_relation_filenode` tells of the present.
/// The parameter adds the tables that are newer than the snapshot, as one renamed into place is.
const REPLACED_TABLES: &str = "
    SELECT l.relation::regclass::text FROM pg_locks l LEFT JOIN pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND l.locktype = 'relation'
      AND (c.relkind IN ('r', 'm') AND c.relfilenode NOT IN (0, pg_relation_filenode(c.oid))
           OR $1 AND c.oid IS NULL)";

const ATTEMPTS: usize = 20;

/// Starts a transaction that serves to describe the rows, but not to read them.
pub(super) fn begin_trial(client: &mut Client) -> Result<()> {
    client.batch_execute(BEGIN).map_err(failure)
}

/// Replaces the trial transaction by one in which the rows of the `subqueries` can be read.
pub(super) fn begin(client: &mut Client, subqueries: &[String]) -> Result<()> {
    let mut restart = format!("ROLLBACK; {BEGIN};");
    let since_version_17 = "SELECT name FROM pg_settings WHERE name = 'transaction_timeout'";
    if !texts(client, since_version_17, &[])?.is_empty() {
        restart += "SET LOCAL transaction_timeout = 0;";
    }
    let tables = texts(client, LOCKABLE_TABLES, &[])?;
    if !tables.is_empty() {
        restart += &format!("LOCK {} IN ACCESS SHARE MODE", tables.join(", "));
    }
    let mut replaced = Vec::new();
    for _ in 0..ATTEMPTS {
        client.batch_execute(&restart).map_err(failure)?;
        // Planning locks the other tables, and their partitions.
        for from in subqueries {
            texts(client, &format!("EXPLAIN SELECT * FROM {from}"), &[])?;
        }
        replaced = texts(client, REPLACED_TABLES, &[&true])?;
        if replaced.is_empty() {
            break;
        }
    }
    refuse_any(&replaced)
}

/// Checks the tables that were locked only as the rows were read. By now a new one may be just a
/// partition that was added, which does no harm.
pub(super) fn check(client: &mut Client) -> Result<()> {
    refuse_any(&texts(client, REPLACED_TABLES, &[&false])?)
}

fn refuse_any(replaced: &[String]) -> Result<()> {
    replaced.first().map_or(Ok(()), |table| {
        Err(Error::refused(format!(
            "the table {table} was truncated or rewritten while it was read; try again"
        )))
    })
}
