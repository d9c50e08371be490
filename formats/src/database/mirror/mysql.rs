//! MySQL and MariaDB as a target. They commit at every change of a definition, so the lock is the
//! session's, and a new table gets its name only after its rows are committed.

use std::io::Write;
use std::time::Duration;

use arrow_array::RecordBatch;
use arrow_schema::DataType;
use mysql::prelude::Queryable;
use mysql::{Conn, LocalInfileHandler, Value};
use zstore::{Error, Reason, Result};

use super::statements::ROW_NUMBER;
use super::text::{has_float, in_utc, refuse, write_lines, write_value};
use super::{Found, MirrorRows, Target, busy};
use crate::database::address::{Dialect, Server};
use crate::database::mysql::{MARK, failure, login};
use crate::database::table_name::TableName;
use crate::write::text::text_columns;

/// How much one `LOAD DATA` takes, and one `INSERT`.
const FILE_BYTES: usize = 4 << 20;
const INSERT_BYTES: usize = 512 << 10;
const MOST_PARAMETERS: usize = u16::MAX as usize;

pub(super) struct Mysql {
    connection: Conn,
    /// The one that tells `a`, `A` and `a ` apart.
    collation: &'static str,
    /// MySQL 8 refuses `LOAD DATA LOCAL` unless it is turned on.
    takes_files: bool,
}

pub(super) fn connect(server: &Server) -> Result<Mysql> {
    let mut connection = login::connect(server)?;
    let settings = [
        "SET NAMES utf8mb4",
        "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 0, \
         sql_safe_updates = 0, sql_notes = 1, sql_select_limit = DEFAULT",
    ];
    settings.into_iter().try_for_each(|sql| connection.query_drop(sql)).map_err(failure)?;
    let about = connection.query_first("SELECT version() LIKE '%MariaDB%', @@local_infile");
    let (is_mariadb, takes_files): (bool, bool) = about.map_err(failure)?.unwrap_or_default();
    let collation = if is_mariadb { "utf8mb4_nopad_bin" } else { "utf8mb4_0900_bin" };
    Ok(Mysql { connection, collation, takes_files })
}

impl Mysql {
    fn load_file(&mut self, into: &Destination, lines: Vec<u8>) -> Result<()> {
        // Whatever file the server asks for, it gets these bytes.
        let handler = LocalInfileHandler::new(move |_, stream| stream.write_all(&lines));
        self.connection.set_local_infile_handler(Some(handler));
        let (mut fields, mut decoded) = (into.columns.to_vec(), Vec::new());
        for at in (0..fields.len()).filter(|&at| into.is_binary[at]) {
            decoded.push(format!("{} = UNHEX(@v{at})", fields[at]));
            fields[at] = format!("@v{at}");
        }
        let set = if decoded.is_empty() { "" } else { "SET" };
        let (table, fields, decoded) = (into.table, fields.join(", "), decoded.join(", "));
        let sql = format!(
            "LOAD DATA LOCAL INFILE 'rows' INTO TABLE {table} CHARACTER SET utf8mb4 ({fields}) \
             {set} {decoded}"
        );
        self.connection.query_drop(sql).map_err(failure)?;
        self.check_warnings()
    }

    fn insert(&mut self, into: &Destination, batch: &RecordBatch) -> Result<()> {
        let columns = in_utc(batch);
        let texts = text_columns(&columns)?;
        let marks =
            into.is_binary.iter().map(|&is_binary| if is_binary { "UNHEX(?)" } else { "?" });
        let marks = format!("({})", Vec::from_iter(marks).join(", "));
        let (mut values, mut bytes) = (Vec::new(), 0);
        for row in 0..batch.num_rows() {
            for (column, text) in columns.iter().zip(&texts) {
                let mut value = Vec::new();
                write_value(column, text, row, &mut value);
                bytes += value.len();
                values.push(if text.is_null(row) { Value::NULL } else { Value::Bytes(value) });
            }
            let is_full = bytes > INSERT_BYTES || values.len() + columns.len() > MOST_PARAMETERS;
            if is_full || row + 1 == batch.num_rows() {
                let rows = vec![&*marks; values.len() / columns.len()].join(", ");
                let (table, names) = (into.table, into.columns.join(", "));
                let sql = format!("INSERT INTO {table} ({names}) VALUES {rows}");
                self.connection.exec_drop(sql, std::mem::take(&mut values)).map_err(failure)?;
                self.check_warnings()?;
                bytes = 0;
            }
        }
        Ok(())
    }

    /// A warning or a note is all that the server says when it cuts a value short.
    fn check_warnings(&mut self) -> Result<()> {
        if self.connection.warnings() == 0 {
            return Ok(());
        }
        let first = self.connection.query_first::<(String, u16, String), _>("SHOW WARNINGS");
        let (_, code, message) = first.map_err(failure)?.unwrap_or_default();
        let problem = format!("a value would not arrive as it is: {message} (warning {code})");
        Err(Error::refused(problem + "; correct the value, or mirror elsewhere")
            .because(Reason::Misfit))
    }
}

fn seconds(wait: Duration) -> u32 {
    wait.as_secs_f64().ceil().min(31_536_000.0) as u32
}

struct Destination<'a> {
    table: &'a str,
    columns: &'a [String],
    is_binary: Vec<bool>,
}

impl Target for Mysql {
    fn dialect(&self) -> Dialect {
        Dialect::Mysql
    }

    fn table_options(&self) -> String {
        format!(" ENGINE=InnoDB ROW_FORMAT=DYNAMIC COLLATE={}", self.collation)
    }

    fn begin(&mut self, wait: Duration) -> Result<()> {
        let sql = format!("SET SESSION lock_wait_timeout = {}", seconds(wait).max(1));
        self.execute(&sql, &[]).map(drop)
    }

    fn lock(&mut self, table: &TableName, wait: Duration) -> Result<()> {
        let seconds = seconds(wait);
        let sql = format!(
            "SELECT CAST(COALESCE(GET_LOCK(CONCAT('zstore ', MD5(LOWER(CONCAT_WS('.', \
             COALESCE(NULLIF(?, ''), DATABASE()), ?)))), {seconds}), 0) AS CHAR)"
        );
        let schema = table.schema.as_deref().unwrap_or_default();
        if self.texts(&sql, &[schema, &table.table])? != ["1"] {
            return Err(busy());
        }
        Ok(())
    }

    fn find(&mut self, table: &TableName) -> Result<Option<Found>> {
        let name = [table.schema.as_deref().unwrap_or_default(), &table.table];
        let is_it = "table_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND table_name = ?";
        let sql = format!(
            "SELECT COALESCE(table_comment, '') FROM information_schema.tables WHERE {is_it}"
        );
        let Some(comment) = self.texts(&sql, &name)?.pop() else { return Ok(None) };
        let sql = format!(
            "SELECT column_name FROM information_schema.columns WHERE {is_it} \
             AND column_name <> '{ROW_NUMBER}'"
        );
        Ok(Some(Found { comment, columns: self.texts(&sql, &name)? }))
    }

    fn execute(&mut self, sql: &str, parameters: &[&str]) -> Result<u64> {
        match parameters {
            [] => self.connection.query_drop(sql),
            _ => self.connection.exec_drop(sql, parameters.to_vec()),
        }
        .map_err(failure)?;
        Ok(self.connection.affected_rows())
    }

    fn texts(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<String>> {
        let rows: Vec<Option<Vec<u8>>> = match parameters {
            [] => self.connection.query(sql),
            _ => self.connection.exec(sql, parameters.to_vec()),
        }
        .map_err(failure)?;
        Ok(rows.iter().flatten().map(|text| String::from_utf8_lossy(text).into()).collect())
    }

    fn load(&mut self, table: &str, columns: &[String], rows: MirrorRows) -> Result<u64> {
        let mut into = Destination { table, columns, is_binary: Vec::new() };
        let (mut lines, mut count) = (Vec::new(), 0);
        for batch in rows {
            let batch = batch?;
            refuse(&batch, "NaN or an infinity", |c| has_float(c, |float| !float.is_finite()))?;
            into.is_binary =
                batch.columns().iter().map(|c| *c.data_type() == DataType::Binary).collect();
            count += batch.num_rows() as u64;
            match self.takes_files {
                true => write_lines(&batch, b"", &mut lines)?,
                false => self.insert(&into, &batch)?,
            }
            if lines.len() >= FILE_BYTES {
                self.load_file(&into, std::mem::take(&mut lines))?;
            }
        }
        if !lines.is_empty() {
            self.load_file(&into, lines)?;
        }
        Ok(count)
    }

    fn commit_as(
        &mut self,
        new: &TableName,
        table: &TableName,
        old: Option<&TableName>,
    ) -> Result<()> {
        let (new, table) = (new.quoted(MARK), table.quoted(MARK));
        let steps = match old.map(|old| old.quoted(MARK)) {
            None => vec![format!("RENAME TABLE {new} TO {table}")],
            Some(old) => vec![
                format!("RENAME TABLE {table} TO {old}, {new} TO {table}"),
                format!("DROP TABLE {old}"),
            ],
        };
        self.execute("COMMIT", &[])?;
        steps.iter().try_for_each(|sql| self.execute(sql, &[]).map(drop))
    }
}
