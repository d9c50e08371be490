//! `INSERT`, as an overwrite or an append whose input is a query.

use std::sync::Arc;

use zstore::arrow_schema::{FieldRef, Schema};
use zstore::plumbing::{fold_name, message};
use zstore::remedies::{DATE, ON_EMPTY};
use zstore::{
    Append, AppendSummary, Error, Input, OnEmpty, Overwrite, OverwriteSummary, PartitionSpec,
    Reason, Result, TableKind, Transaction, View,
};

use crate::parse::{CheckedQuery, InsertClause};
use crate::plan::{Plan, find_table};
use crate::remedies::{LOAD_SQL, OVERWRITE_SQL};
use crate::source::QuerySource;

/// A parsed `INSERT INTO` or `INSERT OVERWRITE`, for a partitioned table that exists. The query's
/// columns match the table's by position.
#[derive(Clone, Debug)]
#[must_use = "nothing is written until `run` is called"]
pub struct Insert {
    clause: InsertClause,
    query: CheckedQuery,
    on_empty: Option<OnEmpty>,
}

/// What an [`Insert`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InsertSummary {
    /// Of `INSERT INTO`.
    Append(AppendSummary),
    /// Of `INSERT OVERWRITE`.
    Overwrite(OverwriteSummary),
}

impl Insert {
    pub(crate) fn new(clause: InsertClause, query: CheckedQuery) -> Self {
        Self { clause, query, on_empty: None }
    }

    /// The table, as the statement names it.
    pub fn table(&self) -> &str {
        &self.clause.table
    }

    /// As [`Overwrite::on_empty`]. `INSERT INTO` refuses it.
    pub fn on_empty(mut self, on_empty: OnEmpty) -> Self {
        self.on_empty = Some(on_empty);
        self
    }

    /// Locks the table, runs the query on what the transaction sees, and writes its rows.
    pub fn run(&self, txn: &mut Transaction) -> Result<InsertSummary> {
        let table = find_table(&self.clause.table, &txn.tables()?)?;
        let mut partitions = PartitionSpec::new();
        for (column, value) in &self.clause.partition {
            partitions = match value {
                Some(value) => partitions.value(column, value),
                None => partitions.dynamic(column),
            };
        }
        let input = self.input();
        match (self.clause.overwrites, self.on_empty) {
            (true, on_empty) => {
                let overwrite = on_empty.into_iter();
                let overwrite = overwrite.fold(Overwrite::new(partitions), Overwrite::on_empty);
                txn.overwrite(&table, overwrite, input).map(InsertSummary::Overwrite)
            }
            (false, None) => {
                txn.append(&table, Append::new(partitions), input).map(InsertSummary::Append)
            }
            (false, Some(_)) => Err(Error::usage(message!(ON_EMPTY, " is for INSERT OVERWRITE"))),
        }
    }

    fn input(&self) -> Input {
        let Self { clause, query, .. } = self.clone();
        let input = Input::from_view(move |view, table| {
            check_is_partitioned(view, table)?;
            let mut plan = Plan::new(&query, view, Some(table))?;
            let given = plan.schema.fields();
            let names = clause.names(view, table, given).map_err(|error| error.in_table(table))?;
            let named = given.iter().zip(names).map(|(f, name)| f.as_ref().clone().with_name(name));
            plan.schema = Arc::new(Schema::new(named.collect::<Vec<_>>()));
            Ok(Box::new(QuerySource(plan.into())))
        });
        // The columns that a list leaves out are NULL.
        if self.clause.columns.is_some() { input.allow_missing() } else { input }
    }
}

fn check_is_partitioned(view: &View, table: &str) -> Result<()> {
    match view.kind(table) {
        Ok(TableKind::Partitioned) => Ok(()),
        Ok(_) => Err(Error::refused(message!(
            "INSERT is for partitioned tables, and `{table}` is a history table, whose rows need \
             a time; use ",
            LOAD_SQL.on(table),
            " with ",
            DATE
        ))
        .in_table(table)),
        Err(error) if !view.tables().iter().any(|own| own == table) => Err(error
            .reworded(|problem| message!(problem, " (", OVERWRITE_SQL.on(table), " creates it)"))),
        Err(error) => Err(error),
    }
}

fn mismatch(problem: String) -> Error {
    Error::refused(problem).because(Reason::SchemaMismatch)
}

fn named_twice(by: &str, column: &str) -> Error {
    Error::usage(format!("{by} `{column}` twice")).because(Reason::Duplicate).in_column(column)
}

impl InsertClause {
    /// The table's column for each of the query's.
    fn names(&self, view: &View, table: &str, given: &[FieldRef]) -> Result<Vec<String>> {
        let description = view.describe(table)?;
        let all: Vec<_> =
            description.columns.iter().map(|column| fold_name(column.name())).collect();
        let partition_by: Vec<_> = view.partitioned(table)?.partition_by();
        let partition_by: Vec<_> = partition_by.iter().map(|name| fold_name(name)).collect();
        let (statics, dynamic) = self.partition_names(table, &partition_by)?;

        let names = match &self.columns {
            Some(listed) => listed_names(listed, table, &all, &dynamic)?,
            None => {
                let mut names: Vec<_> = all.into_iter().filter(|n| !statics.contains(n)).collect();
                // Only a fill gives a series table's last column a value.
                let is_series = description.options.series_time.is_some();
                if is_series && given.len() < names.len() {
                    names.pop();
                }
                names
            }
        };
        if names.len() != given.len() {
            return Err(mismatch(format!(
                "table `{table}` takes {} columns here ({}), and the query gives {}; select one \
                 value for each, or list the columns after the table's name",
                names.len(),
                names.join(", "),
                given.len()
            )));
        }
        if self.columns.is_some() || self.partition.is_empty() {
            return Ok(names);
        }
        let unnamed = partition_by.iter().filter(|n| !statics.contains(n) && !dynamic.contains(n));
        let dynamic: Vec<_> = dynamic.iter().chain(unnamed).cloned().collect();
        choose_order(names, &dynamic, given)
    }

    /// The static and the dynamic columns that the statement names.
    fn partition_names(
        &self,
        table: &str,
        partition_by: &[String],
    ) -> Result<(Vec<String>, Vec<String>)> {
        let (mut statics, mut dynamic) = (Vec::new(), Vec::new());
        for (name, value) in &self.partition {
            let name = fold_name(name);
            if statics.contains(&name) || dynamic.contains(&name) {
                return Err(named_twice("PARTITION names", &name));
            }
            if !partition_by.contains(&name) {
                return Err(mismatch(format!(
                    "PARTITION names `{name}`, and table `{table}` is partitioned by ({})",
                    partition_by.join(", ")
                )));
            }
            if value.is_some() { statics.push(name) } else { dynamic.push(name) }
        }
        Ok((statics, dynamic))
    }
}

/// A statement's own list, then the dynamic columns that it lacks, as Spark takes them.
fn listed_names(
    listed: &[String],
    table: &str,
    all: &[String],
    dynamic: &[String],
) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in listed.iter().map(|name| fold_name(name)) {
        if names.contains(&name) {
            return Err(named_twice("INSERT lists", &name));
        }
        if !all.contains(&name) {
            let all = all.join(", ");
            let problem = format!("table `{table}` has no column `{name}`; its columns are {all}");
            return Err(Error::refused(problem).because(Reason::NotFound).in_column(name));
        }
        names.push(name);
    }
    let lacking: Vec<_> = dynamic.iter().filter(|name| !names.contains(name)).cloned().collect();
    Ok([names, lacking].concat())
}

/// Hive takes dynamic columns last, but here they may stand anywhere in a table. Where the two
/// orders differ, a guess could exchange two columns in silence, so the query's names must tell.
fn choose_order(own: Vec<String>, dynamic: &[String], given: &[FieldRef]) -> Result<Vec<String>> {
    let others = own.iter().filter(|name| !dynamic.contains(name));
    let hive: Vec<_> = others.chain(dynamic).cloned().collect();
    let is_meant = |order: &[String]| {
        let mut pairs = order.iter().zip(given);
        pairs.all(|(name, field)| !dynamic.contains(name) || *name == fold_name(field.name()))
    };
    match (own, hive) {
        (own, hive) if own == hive || is_meant(&own) => Ok(own),
        (_, hive) if is_meant(&hive) => Ok(hive),
        (own, hive) => Err(mismatch(format!(
            "the query's columns could mean ({}), as the table has them, or ({}), as in Hive; \
             list them after the table's name",
            own.join(", "),
            hive.join(", ")
        ))),
    }
}
