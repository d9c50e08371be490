//! What a name in `FROM` means: a `WITH` query, a table, a table as of a time, a series, or `dual`.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use datafusion::common::{
    DFSchema, DataFusionError, Result as EngineResult, TableReference, not_impl_err,
};
use datafusion::datasource::provider_as_source;
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, TableSource, cast, col};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::sql::sqlparser::ast::{
    self, FunctionArg, FunctionArgExpr, Ident, TableFactor, TableVersion,
};
use zstore::plumbing::fold_name;
use zstore::{Error, Result, Time, View};

use super::exact::{exact_casts, in_micros};
use super::names::{WrittenNames, find_table, only_part, reads_no_files, table_name};
use super::times::{Times, as_time, series_arguments};
use crate::error::{from_engine, to_engine, unsupported};
use crate::provider::Table;

pub(super) struct Relations {
    pub view: View,
    pub written_names: Arc<WrittenNames>,
    pub times: Arc<Times>,
    /// How many have been planned.
    pub scans: AtomicUsize,
}

impl fmt::Debug for Relations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relations").field("commit", &self.view.commit()).finish()
    }
}

impl RelationPlanner for Relations {
    fn plan_relation(
        &self,
        mut relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> EngineResult<RelationPlanning> {
        let Some(plan) = self.plan(&mut relation, context).map_err(to_engine)? else {
            return Ok(RelationPlanning::Original(Box::new(relation)));
        };
        let alias = if let TableFactor::Table { alias, .. } = relation { alias } else { None };
        Ok(RelationPlanning::Planned(Box::new(PlannedRelation::new(plan, alias))))
    }
}

impl Relations {
    /// `None` for a subquery, a join or a `WITH` query, whose name is then folded.
    fn plan(
        &self,
        relation: &mut TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Option<LogicalPlan>> {
        let table = table_name(relation);
        let TableFactor::Table { name, args, version, .. } = relation else { return Ok(None) };
        let written = only_part(name)?;
        let folded = fold_name(&written);
        *name = Ident::with_quote('"', &folded).into();
        let is_named_query = context.get_cte(&TableReference::bare(folded.clone())).is_some();
        let time = match (args, version) {
            (Some(call), _) if matches!(&*folded, "generate_series" | "range") => {
                return self.series(&folded, &call.args, context).map(Some).map_err(from_engine);
            }
            (Some(call), _) if folded == "as_of" => match &call.args[..] {
                [_, FunctionArg::Unnamed(FunctionArgExpr::Expr(time))] => Some(time),
                _ => return Err(misused_as_of()),
            },
            (Some(_), _) => {
                return Err(reads_no_files(format!("`{written}()` in FROM")));
            }
            (None, None) if is_named_query => return Ok(None),
            (None, None) => None,
            (None, Some(TableVersion::ForSystemTimeAsOf(time))) if !is_named_query => Some(&*time),
            (None, Some(_)) => {
                let what = format!("AS OF on the WITH query `{written}`");
                return Err(unsupported(what, "put it on a table inside that query"));
            }
        };
        let tables = self.view.tables();
        let name = find_table(&table.ok_or_else(misused_as_of)?, &tables)?;
        if folded == "dual" && time.is_none() && !tables.contains(&name) {
            let one_row = LogicalPlanBuilder::empty(true).alias("dual");
            return one_row.and_then(LogicalPlanBuilder::build).map(Some).map_err(from_engine);
        }
        let table = match time {
            Some(time) => Table::as_of(&self.view, &name, self.time(time, &name, context)?),
            None => Table::whole(&self.view, &name),
        }?;
        let table = table.renamed(|column| {
            self.written_names.note(column);
            fold_name(column)
        });
        let scan = self.scan(provider_as_source(Arc::new(table)));
        scan.and_then(|scan| scan.alias(TableReference::bare(fold_name(&name)))?.build())
            .map(Some)
            .map_err(from_engine)
    }

    /// DataFusion tells scans apart by name alone. Under one name, two subqueries that differ only
    /// in the time of their `AS OF` would be taken for one, and both give the first's answer.
    fn scan(&self, source: Arc<dyn TableSource>) -> EngineResult<LogicalPlanBuilder> {
        let number = self.scans.fetch_add(1, Ordering::Relaxed);
        LogicalPlanBuilder::scan(TableReference::bare(format!("scan {number}")), source, None)
    }

    /// A series of times comes in nanoseconds, and is given in the tables' microseconds.
    fn series(
        &self,
        function: &str,
        arguments: &[FunctionArg],
        context: &mut dyn RelationPlannerContext,
    ) -> EngineResult<LogicalPlan> {
        let (mut planned, nothing) = (Vec::new(), DFSchema::empty());
        for argument in arguments {
            let FunctionArg::Unnamed(FunctionArgExpr::Expr(argument)) = argument else {
                return not_impl_err!("`{argument}` as an argument of {function}");
            };
            let argument = context.sql_to_expr(argument.clone(), &nothing)?;
            planned.push(self.evaluate(argument)?);
        }
        let planned = series_arguments(planned, &self.times)?;
        let scan =
            self.scan(context.context_provider().get_table_function_source(function, planned)?)?;
        let field = scan.schema().field(0).clone();
        let data_type = in_micros(field.data_type()).unwrap_or(field.data_type().clone());
        let column = cast(col(field.name()), data_type).alias(field.name());
        scan.project([column])?.alias(function)?.build()
    }

    /// The time of an `AS OF` on `table`.
    fn time(
        &self,
        time: &ast::Expr,
        table: &str,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Time> {
        let planned = context.sql_to_expr(time.clone(), &DFSchema::empty());
        let planned = planned.map_err(|error| match error.find_root() {
            DataFusionError::External(_) => from_engine(error),
            _ => misused_as_of(),
        })?;
        let Expr::Literal(value, _) = self.evaluate(planned).map_err(from_engine)? else {
            return Err(misused_as_of());
        };
        let has_zone = self.view.zone(table)?.is_some();
        as_time(&value, has_zone).map_err(from_engine)?.ok_or_else(misused_as_of)
    }

    /// The value of an expression that names no column.
    fn evaluate(&self, constant: Expr) -> EngineResult<Expr> {
        let nothing = DFSchema::empty();
        let simplifier = ExprSimplifier::new(SimplifyContext::builder().build());
        let exact = exact_casts(simplifier.coerce(constant, &nothing)?, &nothing, &self.times)?;
        Ok(simplifier.simplify(simplifier.coerce(exact.data, &nothing)?)?.unalias())
    }
}

fn misused_as_of() -> Error {
    Error::usage(
        "a table as of a time is t FOR SYSTEM_TIME AS OF '2024-05-10' or as_of('t', '2024-05-10'), \
         with constants that are not NULL; for each row's own time, join on start and end",
    )
}
