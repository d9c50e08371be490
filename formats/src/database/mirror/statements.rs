//! The SQL of a mirror, in each dialect.

use zstore::plumbing::Feed;
use zstore::{ColumnType, Error, Result};

use super::Target;
use crate::database::address::Dialect;
use crate::database::table_name::{TableName, quote};

/// What stands before the token in a mirror's comment.
pub(super) const MARK: &str = "zstore mirror ";

/// What InnoDB allows an index, and at most takes for a part of it that is not text.
const INDEX_BYTES: usize = 3072;
const NUMBER_BYTES: usize = 20;
/// PostgreSQL would cut a longer name short.
const NAME_BYTES: usize = 63;

pub(super) struct Statements<'a> {
    dialect: Dialect,
    table_options: String,
    feed: &'a Feed,
    /// Tells the spare tables of one mirror from those of another.
    name_checksum: u32,
    /// The name and the type of each.
    pub columns: Vec<(String, String)>,
}

/// The temporary table of the identities to delete.
pub(super) struct Gone {
    pub name: String,
    pub columns: Vec<String>,
    pub create: String,
    pub analyze: Option<String>,
}

/// A column that `SELECT *` does not show.
pub(super) const ROW_NUMBER: &str = "zstore_row";
const GONE: &str = "zstore_gone";

impl<'a> Statements<'a> {
    pub fn new(target: &dyn Target, feed: &'a Feed, table: &TableName) -> Result<Self> {
        let (dialect, table_options) = (target.dialect(), target.table_options());
        let mut names = feed.columns.iter().map(|column| column.name()).chain([&*table.table]);
        if let Some(name) = names.find(|n| dialect == Dialect::Postgres && n.len() > NAME_BYTES) {
            let problem = format!("`{name}` is longer than PostgreSQL's {NAME_BYTES} bytes");
            return Err(Error::refused(problem + "; give it a shorter name"));
        }
        let is_text = |&at: &usize| {
            matches!(feed.columns[at].column_type(), ColumnType::String | ColumnType::Binary)
        };
        let texts = feed.identity.iter().filter(|at| is_text(at)).count();
        let room = INDEX_BYTES.saturating_sub((feed.identity.len() - texts) * NUMBER_BYTES);
        let columns = feed.columns.iter().enumerate().map(|(at, column)| {
            let indexed_bytes = feed.identity.contains(&at).then(|| room / texts.max(1));
            Ok((column.name().into(), sql_type(dialect, column.column_type(), indexed_bytes)?))
        });
        let name_checksum = crc32fast::hash(table.table.as_bytes());
        Ok(Self {
            dialect,
            table_options,
            feed,
            name_checksum,
            columns: columns.collect::<Result<_>>()?,
        })
    }

    fn mark(&self) -> char {
        if self.dialect == Dialect::Mysql { '`' } else { '"' }
    }

    pub fn name(&self, table: &TableName) -> String {
        table.quoted(self.mark())
    }

    pub fn spare_name(&self, role: &str) -> String {
        format!("zstore_{role}_{:08x}", self.name_checksum)
    }

    pub fn column_names(&self) -> Vec<String> {
        self.columns.iter().map(|(name, _)| quote(name, self.mark())).collect()
    }

    pub fn parameter(&self, number: usize) -> String {
        match self.dialect {
            Dialect::Mysql => "?".into(),
            Dialect::Postgres => format!("${number}"),
            Dialect::Sqlite => format!("?{number}"),
        }
    }

    pub fn create_states(&self, states: &str) -> String {
        let text = if self.dialect == Dialect::Mysql { "LONGTEXT" } else { "TEXT" };
        format!(
            "CREATE TABLE IF NOT EXISTS {states} (token VARCHAR(32) PRIMARY KEY, \
             name {text} NOT NULL, at_commit BIGINT NOT NULL, state {text} NOT NULL){}",
            self.table_options
        )
    }

    /// The statement that creates the table, and those that follow its rows.
    pub fn create(&self, table: &TableName, token: &str) -> (String, Vec<String>) {
        let (name, names, identity) = (self.name(table), self.column_names(), &self.feed.identity);
        let columns = names.iter().zip(&self.columns).map(|(name, (_, of))| format!("{name} {of}"));
        let columns = Vec::from_iter(columns).join(", ");
        let indexed = Vec::from_iter(identity.iter().map(|&at| &*names[at])).join(", ");
        let (comment, index) = (format!("{MARK}{token}"), format!("zstore_{token}"));
        // A part of a longer key may be NULL, which a primary key does not allow.
        let is_primary = self.feed.has_versions && identity.len() == 2;
        let unique = if self.feed.has_versions { "UNIQUE " } else { "" };
        let create_index = (!identity.is_empty())
            .then(|| format!("CREATE {unique}INDEX {index} ON {name} ({indexed})"));
        match self.dialect {
            Dialect::Mysql => {
                // Some servers require a primary key.
                let row_number =
                    format!(", {ROW_NUMBER} BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY");
                let key = match is_primary {
                    true => format!(", PRIMARY KEY ({indexed})"),
                    false if identity.is_empty() => row_number,
                    false => format!("{row_number}, {unique}KEY {index} ({indexed})"),
                };
                let options = &self.table_options;
                (
                    format!("CREATE TABLE {name} ({columns}{key}){options} COMMENT='{comment}'"),
                    vec![],
                )
            }
            Dialect::Postgres => {
                let key =
                    format!("ALTER TABLE {name} ADD CONSTRAINT {index} PRIMARY KEY ({indexed})");
                let mut after = Vec::from_iter(if is_primary { Some(key) } else { create_index });
                after.push(format!("COMMENT ON TABLE {name} IS '{comment}'"));
                (format!("CREATE TABLE {name} ({columns})"), after)
            }
            Dialect::Sqlite => {
                let create = format!("CREATE TABLE {name} (/* {comment} */ {columns})");
                (create, Vec::from_iter(create_index))
            }
        }
    }

    /// What gives the table its columns, where each had the name given or was missing.
    pub fn alter<'n>(
        &self,
        table: &TableName,
        old_names: impl Iterator<Item = Option<&'n str>>,
    ) -> Vec<String> {
        let (names, mut steps) = (self.column_names(), Vec::new());
        for (at, (old, (new, sql_type))) in old_names.zip(&self.columns).enumerate() {
            match old {
                Some(old) if old == new => {}
                Some(old) => {
                    steps.push(format!(
                        "RENAME COLUMN {} TO {}",
                        quote(old, self.mark()),
                        names[at]
                    ));
                }
                None if self.dialect == Dialect::Mysql && at > 0 => {
                    steps.push(format!(
                        "ADD COLUMN {} {sql_type} AFTER {}",
                        names[at],
                        names[at - 1]
                    ));
                }
                None => steps.push(format!("ADD COLUMN {} {sql_type}", names[at])),
            }
        }
        steps.iter().map(|step| format!("ALTER TABLE {} {step}", self.name(table))).collect()
    }

    pub fn count(&self, table: &TableName) -> String {
        let text = if self.dialect == Dialect::Mysql { "CHAR" } else { "TEXT" };
        format!("SELECT CAST(count(*) AS {text}) FROM {}", self.name(table))
    }

    pub fn gone(&self) -> Gone {
        let identity = &self.feed.identity;
        let columns: Vec<_> = (0..identity.len()).map(|part| format!("c{part}")).collect();
        let typed =
            columns.iter().zip(identity).map(|(c, &at)| format!("{c} {}", self.columns[at].1));
        let (typed, options) = (Vec::from_iter(typed).join(", "), &self.table_options);
        Gone {
            name: GONE.into(),
            columns,
            create: format!("CREATE TEMPORARY TABLE {GONE} ({typed}){options}"),
            analyze: (self.dialect == Dialect::Postgres).then(|| format!("ANALYZE {GONE}")),
        }
    }

    /// Deletes the rows whose identity is among those that are gone and have just these `nulls`.
    pub fn delete(&self, table: &TableName, nulls: &[bool]) -> String {
        let (table, names) = (self.name(table), self.column_names());
        let (mut own, mut gone) = (vec!["1 = 1".to_owned()], vec!["1 = 1".to_owned()]);
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for (part, (&at, &is_null)) in self.feed.identity.iter().zip(nulls).enumerate() {
            let (column, other) = (format!("{table}.{}", names[at]), format!("{GONE}.c{part}"));
            if is_null {
                own.push(format!("{column} IS NULL"));
                gone.push(format!("{other} IS NULL"));
            } else {
                left.push(column);
                right.push(other);
            }
        }
        let (own, gone) = (own.join(" AND "), gone.join(" AND "));
        let (left, right) = (left.join(", "), right.join(", "));
        match self.dialect {
            _ if left.is_empty() => format!("DELETE FROM {table} WHERE {own}"),
            Dialect::Mysql => format!(
                "DELETE {table} FROM {GONE} STRAIGHT_JOIN {table} \
                 WHERE ({left}) = ({right}) AND {own} AND {gone}"
            ),
            _ => format!(
                "DELETE FROM {table} WHERE ({left}) IN (SELECT {right} FROM {GONE} WHERE {gone}) \
                 AND {own}"
            ),
        }
    }
}

/// `indexed_bytes` is the column's share of the index, if it is in that.
fn sql_type(dialect: Dialect, of: ColumnType, indexed_bytes: Option<usize>) -> Result<String> {
    let pick = |mysql: &str, postgres: &str, sqlite: &str| match dialect {
        Dialect::Mysql => mysql.to_owned(),
        Dialect::Postgres => postgres.to_owned(),
        Dialect::Sqlite => sqlite.to_owned(),
    };
    Ok(match of {
        ColumnType::Bool => "BOOLEAN".into(),
        ColumnType::Int => pick("BIGINT", "BIGINT", "INTEGER"),
        ColumnType::Float => pick("DOUBLE", "DOUBLE PRECISION", "REAL"),
        ColumnType::Decimal { precision, scale } => {
            // SQLite would make a float of it.
            let decimal = format!("DECIMAL({precision},{scale})");
            pick(&decimal, &decimal, "TEXT")
        }
        ColumnType::String => {
            let indexed = indexed_bytes.map(|bytes| format!("VARCHAR({})", bytes / 4));
            pick(indexed.as_deref().unwrap_or("LONGTEXT"), "TEXT", "TEXT")
        }
        ColumnType::Binary => {
            let indexed = indexed_bytes.map(|bytes| format!("VARBINARY({bytes})"));
            pick(indexed.as_deref().unwrap_or("LONGBLOB"), "BYTEA", "BLOB")
        }
        ColumnType::Date => "DATE".into(),
        ColumnType::Timestamp => pick("DATETIME(6)", "TIMESTAMP", "DATETIME"),
        ColumnType::Instant(_) => pick("DATETIME(6)", "TIMESTAMPTZ", "DATETIME"),
        other => return Err(Error::refused(format!("a database has no type for {other}"))),
    })
}
