//! Planning a query for one view, and running it within the store's memory and threads.
//!
//! DataFusion does the planning, and this folder steps in where its answer would differ from the
//! store's. It edits the syntax tree first (`names`, `values`), then supplies the tables and the types
//! of literals as the tree becomes a plan (`relations`, `literals`), and last replaces the casts and
//! the arithmetic that would be wrong (`exact`, `overflow`). `times` takes part in all three steps.

mod exact;
mod execution;
mod literals;
mod memory;
mod names;
mod overflow;
mod relations;
mod rewrite;
mod session;
mod times;
mod values;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::common::Result as EngineResult;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder, col, lit};
use datafusion::physical_plan::{ExecutionPlan, displayable};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast;
pub(crate) use execution::Execution;
use names::WrittenNames;
pub(crate) use names::find_table;
use relations::Relations;
use times::Times;
use tokio::runtime::Builder;
use zstore::arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use zstore::{Error, Result, View};

use crate::error::{cannot_start_threads, from_engine, guarded};
use crate::parse::{CheckedQuery, parse_query};

/// A query that is ready to run, any number of times: a write may first read it for types.
pub(crate) struct Plan {
    /// The columns that it gives, under the names that the caller sees.
    pub schema: SchemaRef,
    view: View,
    state: SessionState,
    logical: LogicalPlan,
    /// A physical plan runs only once. This is the one that gave the schema.
    unused: Mutex<Option<Arc<dyn ExecutionPlan>>>,
}

impl Plan {
    /// `written` is the table that takes the rows, if any does.
    pub fn new(query: &CheckedQuery, view: &View, written: Option<&str>) -> Result<Self> {
        guarded(|| {
            let mut tree = parse_query(&query.tokens)?;
            let written_names = Arc::new(WrittenNames::default());
            names::fold_all(&mut tree, &written_names);
            values::unify_columns(&mut tree);
            literals::keep_digits(&mut tree);
            times::keep_offsets(&mut tree);
            let times = Arc::new(Times::of(&tree, view, written)?);
            let relations = Relations {
                view: view.clone(),
                written_names: written_names.clone(),
                times: times.clone(),
                scans: 0.into(),
            };
            let mut state = session::new(view, relations, &times).map_err(from_engine)?;

            let runtime = Builder::new_current_thread().build().map_err(cannot_start_threads)?;
            let planned = runtime.block_on(plan(&mut state, tree, query.explains, view));
            let (logical, physical) = planned.map_err(from_engine)?;
            let mut seen = HashSet::new();
            let shown = |(at, field): (usize, &FieldRef)| {
                let data_type = match field.data_type() {
                    // Such as `row_number()`, of which the store would make a decimal.
                    DataType::UInt64 => DataType::Int64,
                    other => times.result_type(other, written.is_some()),
                };
                let mut name = written_names.restore(field.name());
                if !seen.insert(field.name().clone()) {
                    name += &format!(":{}", at + 1);
                }
                Field::new(name, data_type, true)
            };
            let fields: Vec<_> = physical.schema().fields().iter().enumerate().map(shown).collect();
            if fields.is_empty() {
                return Err(Error::refused("the query has no columns; select at least one"));
            }
            let (schema, unused) = (Arc::new(Schema::new(fields)), Mutex::new(Some(physical)));
            Ok(Self { schema, view: view.clone(), state, logical, unused })
        })
    }

    async fn physical(&self) -> EngineResult<Arc<dyn ExecutionPlan>> {
        let unused = self.unused.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(physical) = unused {
            return Ok(physical);
        }
        let optimized = session::optimize(&self.state, &self.logical)?;
        self.state.query_planner().create_physical_plan(&optimized, &self.state).await
    }
}

async fn plan(
    state: &mut SessionState,
    tree: Box<ast::Query>,
    explains: bool,
    view: &View,
) -> EngineResult<(LogicalPlan, Arc<dyn ExecutionPlan>)> {
    let statement = Statement::Statement(Box::new(ast::Statement::Query(tree)));
    let logical = literals::match_lists(state.statement_to_plan(statement).await?)?;
    let logical = times::match_clocks(logical)?;
    let physical = session::plan_within_memory(state, &logical, view).await?;
    if !explains {
        return Ok((logical, physical));
    }
    let text = displayable(physical.as_ref()).indent(false).to_string();
    let lines = LogicalPlanBuilder::values(text.lines().map(|line| vec![lit(line)]).collect())?;
    let logical = lines.project([col("column1").alias("plan")])?.build()?;
    let physical = state.create_physical_plan(&logical).await?;
    Ok((logical, physical))
}
