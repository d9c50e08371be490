//! DataFusion's settings, all derived from the store's.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::HashJoinExec;
use datafusion::prelude::SessionConfig;
use zstore::View;

use super::exact::ExactCasts;
use super::literals::Literals;
use super::memory::Pool;
use super::overflow::{Overflow, check_sums};
use super::relations::Relations;
use super::times::{TimePlanner, Times};
use crate::provider::ScanExec;

const MEBIBYTE: usize = 1 << 20;

/// The rest of the budget is for the scans, and for the write or the output that takes the rows.
fn pool_bytes(view: &View) -> usize {
    (view.memory_bytes() / 5 * 2).max(MEBIBYTE)
}

/// A session with no catalog: every table comes from `relations`, so no name can reach a file.
pub(super) fn new(view: &View, relations: Relations, times: &Arc<Times>) -> Result<SessionState> {
    let pool = pool_bytes(view);
    // Each partition of each sort needs room to merge its runs.
    let partitions = view.threads().min(pool / (32 * MEBIBYTE)).max(1);
    let share = pool / partitions;
    let mut config = SessionConfig::new()
        .with_create_default_catalog_and_schema(false)
        .with_target_partitions(partitions)
        .with_batch_size((share / (16 << 10)).clamp(64, 8192))
        .with_sort_spill_reservation_bytes((share / 16).min(10 * MEBIBYTE));
    // The tables' strings are `Utf8`, and a filter on a cast of one could not be pushed down.
    config.options_mut().sql_parser.map_string_types_to_utf8view = false;
    // It would drop a subquery's ORDER BY before it knows whether a LIMIT outside depends on it.
    config.options_mut().sql_parser.enable_subquery_sort_elimination = false;
    let environment = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(Pool::new(pool)))
        .with_max_spill_merge_fan_in(16)
        .with_max_temp_directory_size(u64::MAX);
    let mut builder = SessionStateBuilder::new()
        .with_config(config)
        .with_runtime_env(environment.build_arc()?)
        .with_default_features()
        .with_relation_planners(vec![Arc::new(relations)])
        .with_type_planner(Arc::new(TimePlanner(times.clone())))
        .with_analyzer_rule(Arc::new(ExactCasts(times.clone())))
        .with_analyzer_rule(Arc::new(Overflow));
    let planners = builder.expr_planners().get_or_insert_default();
    planners.push(Arc::new(TimePlanner(times.clone())));
    planners.extend([Arc::new(Literals) as _, Arc::new(Overflow) as _]);
    let mut state = builder.build();
    state.mark_start_execution();
    Ok(state)
}

pub(super) fn optimize(state: &SessionState, logical: &LogicalPlan) -> Result<LogicalPlan> {
    check_sums(state.optimize(logical)?)
}

/// A hash join holds one side in memory and cannot spill it. Where those sides may not fit, the
/// joins sort and merge instead, and `state` is left set to do so.
pub(super) async fn plan_within_memory(
    state: &mut SessionState,
    logical: &LogicalPlan,
    view: &View,
) -> Result<Arc<dyn ExecutionPlan>> {
    let optimized = optimize(state, logical)?;
    let mut has_join = false;
    optimized.apply_with_subqueries(|node| {
        has_join |= matches!(node, LogicalPlan::Join(_));
        Ok(TreeNodeRecursion::Continue)
    })?;
    // Sizes cost a pass over the filters' columns, and only a join gains by them.
    state.config_mut().options_mut().execution.collect_statistics = has_join;
    let physical = state.query_planner().create_physical_plan(&optimized, &*state).await?;

    let mut hashed_bytes = 0;
    physical.apply(|node| {
        if let Some(join) = node.downcast_ref::<HashJoinExec>() {
            hashed_bytes += scanned_bytes(join.left());
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    if hashed_bytes <= pool_bytes(view) / 4 {
        return Ok(physical);
    }
    let options = state.config_mut().options_mut();
    options.optimizer.prefer_hash_join = false;
    // With one partition, DataFusion hashes whatever it is told.
    options.execution.target_partitions = options.execution.target_partitions.max(2);
    state.query_planner().create_physical_plan(&optimized, &*state).await
}

/// The size of the rows that `plan` reads, with an entry of a hash table for each.
fn scanned_bytes(plan: &Arc<dyn ExecutionPlan>) -> usize {
    const ENTRY_BYTES: usize = 24;
    match plan.downcast_ref::<ScanExec>() {
        Some(scan) => scan.size.map_or(0, |size| size.bytes + size.rows * ENTRY_BYTES),
        None => plan.children().into_iter().map(scanned_bytes).sum(),
    }
}
