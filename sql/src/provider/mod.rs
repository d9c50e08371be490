//! A table as DataFusion sees it.
//!
//! DataFusion asks a table provider for its columns, offers it the conditions of a `WHERE`, and then
//! asks for a scan. This one takes the conditions that the store tests exactly as DataFusion would,
//! so that the store can skip blocks and partitions, and leaves the others to DataFusion.

mod filter;
mod scan;

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result as EngineResult;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
pub(crate) use scan::ScanExec;
use zstore::arrow_schema::{FieldRef, Fields, Schema, SchemaRef};
use zstore::plumbing::message;
use zstore::remedies::KNOWN_AT;
use zstore::{
    Error, Filter, HistoryTable, PartitionSpec, Result, Scan, Spelling, TableKind, Time, View,
};

use crate::error::to_engine;

/// What an open end is shown as, where its own spelling is no time.
pub(crate) const LAST_DAY: &str = "9999-12-31";

pub(crate) fn textual_open_end(table: &HistoryTable) -> Option<&str> {
    table.open_end().filter(|text| text.parse::<Time>().is_err())
}

/// A table at the view's commit, to register with a DataFusion session: every row of a
/// partitioned table, or every version of a history table, with start and end.
///
/// Columns, filters and limits are pushed down. Where the session collects statistics, as it does
/// by default, planning counts the rows first. The session's own rules apply to its SQL: names
/// have their letter case, and `FOR SYSTEM_TIME AS OF` is ignored, so use [`as_of_provider`].
pub fn table_provider(view: &View, table: &str) -> Result<Arc<dyn TableProvider>> {
    Ok(Arc::new(Table::whole(view, table)?))
}

/// The same for a history table as it stood at `time`: its own columns.
pub fn as_of_provider(
    view: &View,
    table: &str,
    time: impl Into<Time>,
) -> Result<Arc<dyn TableProvider>> {
    Ok(Arc::new(Table::as_of(view, table, time.into())?))
}

pub(crate) struct Table {
    name: String,
    rows: Scan,
    schema: SchemaRef,
}

impl Table {
    pub fn whole(view: &View, name: &str) -> Result<Self> {
        if view.kind(name)? == TableKind::Partitioned {
            return Self::new(name.into(), view.partitioned(name)?.scan(PartitionSpec::new()));
        }
        let history = view.history(name)?;
        let mut versions = history.versions();
        // The store's filters take `9999-99-99` for later than the day that they show it as.
        if textual_open_end(&history).is_some() {
            versions = versions.spelling(Spelling::new().open_end(LAST_DAY));
        }
        Self::new(name.into(), versions)
    }

    pub fn as_of(view: &View, name: &str, time: Time) -> Result<Self> {
        if view.kind(name)? != TableKind::History {
            return Err(Error::refused(message!(
                "AS OF is for history tables, and `{name}` is partitioned; choose its rows with \
                 WHERE, or an earlier commit with ",
                KNOWN_AT
            ))
            .in_table(name));
        }
        Self::new(format!("{name} as of {time}"), view.history(name)?.as_of(time))
    }

    fn new(name: String, rows: Scan) -> Result<Self> {
        let schema = rows.schema()?;
        Ok(Self { name, rows: rows.unordered(), schema })
    }

    /// The new names must differ from the old in letter case alone.
    pub fn renamed(self, rename: impl Fn(&str) -> String) -> Self {
        let field = |field: &FieldRef| field.as_ref().clone().with_name(rename(field.name()));
        let fields: Fields = self.schema.fields().iter().map(field).collect();
        Self { schema: Arc::new(Schema::new(fields)), ..self }
    }

    /// The store's filter that keeps just the rows that `condition` keeps.
    fn filter(&self, condition: &Expr) -> Option<Filter> {
        let filter = filter::translate(condition, self.schema.fields())?;
        self.rows.clone().filter(filter.clone()).schema().is_ok().then_some(filter)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Table").field(&self.name).finish()
    }
}

#[async_trait]
impl TableProvider for Table {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        conditions: &[&Expr],
    ) -> EngineResult<Vec<TableProviderFilterPushDown>> {
        let support = |condition: &&Expr| match self.filter(condition) {
            Some(_) => TableProviderFilterPushDown::Exact,
            None => TableProviderFilterPushDown::Unsupported,
        };
        Ok(conditions.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        conditions: &[Expr],
        limit: Option<usize>,
    ) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let schema = match projection {
            Some(columns) => Arc::new(self.schema.project(columns)?),
            None => self.schema(),
        };
        let names: Vec<_> = schema.fields().iter().map(|field| field.name().as_str()).collect();
        let mut about = format!("{}, columns=[{}]", self.name, names.join(", "));
        let mut rows = self.rows.clone();
        if !names.is_empty() {
            rows = rows.columns(names);
        }
        for condition in conditions {
            let cannot = || to_engine(Error::usage(format!("a scan cannot test {condition}")));
            rows = rows.filter(self.filter(condition).ok_or_else(cannot)?);
            about += &format!(", where={}", filter::shown(condition)?);
        }
        if let Some(limit) = limit {
            rows = rows.limit(limit as u64);
            about += &format!(", limit={limit}");
        }
        let mut scan = ScanExec::new(about, rows, schema);
        if session.config_options().execution.collect_statistics {
            scan.measure().await?;
        }
        Ok(Arc::new(scan))
    }
}
