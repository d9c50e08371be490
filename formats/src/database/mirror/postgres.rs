//! PostgreSQL as a target. A run is one transaction, definitions and all.

use std::io::Write;
use std::time::Duration;

use arrow_array::cast::AsArray;
use postgres::Client;
use postgres::error::SqlState;
use postgres::types::ToSql;
use zstore::Result;

use super::text::{refuse, write_lines};
use super::{Found, MirrorRows, Target, busy};
use crate::database::address::{Dialect, Server};
use crate::database::postgres::{MARK, failure, login, texts};
use crate::database::session::connection_failed;
use crate::database::table_name::{TableName, quote};

/// The statements that give the table `$2` the grants of the table `$1`.
const GRANTS: &str = "
    SELECT format('GRANT %s ON %s TO %s%s', privilege_type, $2::text,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                  CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM pg_class, aclexplode(relacl) WHERE oid = $1::text::regclass";

pub(super) struct Postgres(Client);

pub(super) fn connect(server: &Server) -> Result<Postgres> {
    Ok(Postgres(login::connect(server)?.client))
}

fn bound<'a>(parameters: &'a [&str]) -> Vec<&'a (dyn ToSql + Sync)> {
    parameters.iter().map(|text| text as &(dyn ToSql + Sync)).collect()
}

impl Target for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn begin(&mut self, wait: Duration) -> Result<()> {
        // At a higher level, a run that waited for the lock would not see what the other wrote.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL TIME ZONE 'UTC'; \
             SET LOCAL lock_timeout = {}",
            wait.as_millis().clamp(1, i32::MAX as u128)
        );
        self.0.batch_execute(&begin).map_err(failure)
    }

    fn lock(&mut self, table: &TableName, _: Duration) -> Result<()> {
        let lock = "SELECT pg_advisory_xact_lock(hashtext('zstore'), hashtext($1))";
        match self.0.execute(lock, &[&table.table]) {
            Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => Err(busy()),
            locked => locked.map(drop).map_err(failure),
        }
    }

    fn find(&mut self, table: &TableName) -> Result<Option<Found>> {
        let name = table.quoted(MARK);
        let sql = "SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_class \
                   WHERE oid = to_regclass($1)";
        let Some(comment) = self.texts(sql, &[&name])?.pop() else { return Ok(None) };
        let sql = "SELECT attname::text FROM pg_attribute \
                   WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped";
        Ok(Some(Found { comment, columns: self.texts(sql, &[&name])? }))
    }

    fn execute(&mut self, sql: &str, parameters: &[&str]) -> Result<u64> {
        self.0.execute(sql, &bound(parameters)).map_err(failure)
    }

    fn texts(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<String>> {
        texts(&mut self.0, sql, &bound(parameters))
    }

    fn load(&mut self, table: &str, columns: &[String], rows: MirrorRows) -> Result<u64> {
        let sql = format!("COPY {table} ({}) FROM STDIN", columns.join(", "));
        let (mut copy, mut lines) = (self.0.copy_in(&sql).map_err(failure)?, Vec::new());
        for batch in rows {
            let batch = batch?;
            refuse(&batch, "text with the character NUL", |column| {
                let texts = column.as_string_opt::<i32>();
                texts.is_some_and(|texts| texts.iter().flatten().any(|text| text.contains('\0')))
            })?;
            lines.clear();
            write_lines(&batch, b"\\\\x", &mut lines)?;
            copy.write_all(&lines).map_err(connection_failed)?;
        }
        copy.finish().map_err(failure)
    }

    fn commit_as(
        &mut self,
        new: &TableName,
        table: &TableName,
        old: Option<&TableName>,
    ) -> Result<()> {
        let (new, mut steps) = (new.quoted(MARK), Vec::new());
        if old.is_some() {
            steps = self.texts(GRANTS, &[&table.quoted(MARK), &new])?;
            steps.push(format!("DROP TABLE {}", table.quoted(MARK)));
        }
        steps.push(format!("ALTER TABLE {new} RENAME TO {}", quote(&table.table, MARK)));
        steps.push("COMMIT".into());
        steps.iter().try_for_each(|sql| self.execute(sql, &[]).map(drop))
    }
}
