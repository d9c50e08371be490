//! Refusing the clauses that DataFusion's planner would pass over in silence.
//!
//! The structs are taken apart without `..`, so that a clause which a newer parser adds is a
//! compile error here, and not a wrong answer.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use datafusion::execution::SessionStateDefaults;
use datafusion::sql::sqlparser::ast::{
    DataType, Expr, Function, FunctionArgumentClause, FunctionArguments, GroupByExpr, Query,
    Select, SelectItem, SetExpr, SetOperator, SetQuantifier, TableAlias, TableFactor, TableVersion,
    TableWithJoins, Visit, Visitor,
};
use zstore::plumbing::message;
use zstore::remedies::{AT_COMMIT, KNOWN_AT, MEMORY};
use zstore::{Error, Message, Result};

use crate::error::unsupported;
use crate::remedies::{FORMAT, OVERWRITE_SQL};

/// Planning takes time that grows much faster than the depth.
const MAX_DEPTH: usize = 500;
const LEAVE_OUT: &str = "leave it out";
const SKIPS_NULLS: [&str; 6] =
    ["first_value", "last_value", "nth_value", "lead", "lag", "array_agg"];

static AGGREGATES: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let functions = SessionStateDefaults::default_aggregate_functions();
    let aliases = functions.iter().flat_map(|function| function.aliases()).cloned();
    functions.iter().map(|function| function.name().into()).chain(aliases).collect()
});

static WINDOW_FUNCTIONS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let functions = SessionStateDefaults::default_window_functions();
    functions.iter().map(|function| function.name().into()).collect()
});

pub(super) fn check(query: &Query) -> Result<()> {
    query.visit(&mut Check { depth: 0 }).break_value().map_or(Ok(()), Err)
}

struct Check {
    depth: usize,
}

type Checked = ControlFlow<Error>;
const FINE: Checked = ControlFlow::Continue(());

fn refuse(what: impl Display, remedy: impl Into<Message>) -> Checked {
    ControlFlow::Break(unsupported(what, remedy))
}

/// Refuses the first clause that is there.
fn refuse_any<const N: usize>(clauses: [(bool, &str, impl Into<Message>); N]) -> Checked {
    let found = clauses.into_iter().find(|(is_there, ..)| *is_there);
    found.map_or(FINE, |(_, what, remedy)| refuse(what, remedy))
}

impl Visitor for Check {
    type Break = Error;

    fn pre_visit_query(&mut self, query: &Query) -> Checked {
        let Query {
            with,
            body,
            order_by: _,
            limit_clause: _,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        for named in with.iter().flat_map(|with| &with.cte_tables) {
            check_alias(Some(&named.alias))?;
            let Query { with: inner, body, order_by, limit_clause, .. } = &*named.query;
            let recurs = with.as_ref().is_some_and(|with| with.recursive)
                && matches!(**body, SetExpr::SetOperation { op: SetOperator::Union, .. });
            let has_more = inner.is_some() || order_by.is_some() || limit_clause.is_some();
            refuse_any([
                (named.from.is_some(), "FROM after a WITH query", LEAVE_OUT),
                (recurs && has_more, "WITH, ORDER BY or LIMIT on a recursive UNION", "move it out"),
            ])?;
        }
        let mut bodies = vec![body.as_ref()];
        while let Some(body) = bodies.pop() {
            match body {
                SetExpr::Select(_) | SetExpr::Query(_) | SetExpr::Values(_) => {}
                // DataFusion would not count how often a row occurs.
                SetExpr::SetOperation { op, set_quantifier: SetQuantifier::All, .. }
                    if *op != SetOperator::Union =>
                {
                    refuse(
                        format!("{op} ALL"),
                        "number equal rows with row_number(), and drop ALL",
                    )?
                }
                SetExpr::SetOperation { left, right, .. } => bodies.extend([&**left, &**right]),
                SetExpr::Table(_) => refuse("TABLE as a query", "write SELECT * FROM")?,
                _ => refuse("this write", "a write is INSERT INTO or INSERT OVERWRITE, alone")?,
            }
        }
        refuse_any([
            (for_clause.is_some(), "FOR JSON, XML or BROWSE", message!("use ", FORMAT)),
            (settings.is_some(), "SETTINGS", message!("use options, such as ", MEMORY)),
            (format_clause.is_some(), "FORMAT", message!("use ", FORMAT)),
        ])?;
        refuse_any([
            (fetch.is_some(), "FETCH", "use LIMIT"),
            (!locks.is_empty(), "FOR UPDATE or FOR SHARE", "a query reads one commit unlocked"),
            (!pipe_operators.is_empty(), "|>", "use subqueries"),
        ])
    }

    fn pre_visit_select(&mut self, select: &Select) -> Checked {
        let Select {
            select_token: _,
            optimizer_hints,
            distinct: _,
            select_modifiers,
            top,
            top_before_distinct: _,
            projection,
            exclude,
            into,
            from,
            lateral_views,
            prewhere,
            selection: _,
            connect_by,
            group_by: GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers),
            cluster_by,
            distribute_by,
            sort_by,
            having: _,
            named_window: _,
            qualify: _,
            window_before_qualify: _,
            value_table_mode,
            flavor: _,
        } = select;
        from.iter().try_for_each(check_joins)?;
        if let Some(modifier) = modifiers.first() {
            let remedy = "write GROUP BY ROLLUP (a, b), CUBE (a, b) or GROUPING SETS (...)";
            refuse(format!("`{modifier}` after the columns of GROUP BY"), remedy)?;
        }
        if into.is_some() {
            refuse("SELECT INTO", message!("use ", OVERWRITE_SQL.on("TABLE")))?;
        }
        let has_ilike = projection.iter().any(|item| match item {
            SelectItem::Wildcard(options) | SelectItem::QualifiedWildcard(_, options) => {
                options.opt_ilike.is_some()
            }
            _ => false,
        });
        refuse_any([
            (!optimizer_hints.is_empty(), "an optimizer hint", LEAVE_OUT),
            (select_modifiers.is_some(), "a modifier of SELECT", LEAVE_OUT),
            (top.is_some(), "TOP", "use LIMIT"),
            (has_ilike, "* ILIKE", "name the columns"),
            (exclude.is_some(), "EXCLUDE after the columns", "write * EXCLUDE (a, b)"),
            (!lateral_views.is_empty(), "LATERAL VIEW", "select unnest(list)"),
            (prewhere.is_some(), "PREWHERE", "use WHERE"),
            (!connect_by.is_empty(), "CONNECT BY", "use WITH RECURSIVE"),
            (!cluster_by.is_empty(), "CLUSTER BY", "use ORDER BY"),
            (!distribute_by.is_empty(), "DISTRIBUTE BY", LEAVE_OUT),
            (!sort_by.is_empty(), "SORT BY", "use ORDER BY"),
            (value_table_mode.is_some(), "SELECT AS", LEAVE_OUT),
        ])
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> Checked {
        const SAMPLE: &str = "use WHERE random() < 0.1, or LIMIT";
        const ORDINALITY: &str = "use row_number() OVER ()";
        match factor {
            TableFactor::Table {
                name: _,
                alias,
                args,
                with_hints,
                version,
                with_ordinality,
                partitions,
                json_path,
                sample,
                index_hints,
            } => {
                check_alias(alias.as_ref())?;
                check_version(version.as_ref())?;
                let has_settings = args.as_ref().is_some_and(|args| args.settings.is_some());
                refuse_any([
                    (version.is_some() && args.is_some(), "a list after AS OF", LEAVE_OUT),
                    (has_settings, "SETTINGS", LEAVE_OUT),
                    (!with_hints.is_empty(), "a table hint", LEAVE_OUT),
                    (!index_hints.is_empty(), "an index hint", LEAVE_OUT),
                    (*with_ordinality, "WITH ORDINALITY", ORDINALITY),
                    (!partitions.is_empty(), "PARTITION in FROM", "choose partitions with WHERE"),
                    (json_path.is_some(), "a path after a table", LEAVE_OUT),
                    (sample.is_some(), "TABLESAMPLE", SAMPLE),
                ])
            }
            TableFactor::Derived { lateral: _, subquery: _, alias, sample } => {
                refuse_any([(sample.is_some(), "TABLESAMPLE", SAMPLE)])?;
                check_alias(alias.as_ref())
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                check_joins(table_with_joins)?;
                check_alias(alias.as_ref())
            }
            // DataFusion refuses the other fields.
            TableFactor::UNNEST { alias, .. } => check_alias(alias.as_ref()),
            other => refuse(format!("`{other}`"), "FROM takes tables, subqueries and as_of()"),
        }
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> Checked {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            let what = format!("an expression more than {MAX_DEPTH} operators deep");
            refuse(what, "list values with IN (...)")?;
        }
        match expression {
            Expr::Function(function) => check_call(function),
            Expr::Cast { data_type: to, .. }
                if matches!(
                    to,
                    DataType::Char(Some(_))
                        | DataType::CharVarying(Some(_))
                        | DataType::CharacterVarying(Some(_))
                        | DataType::Nvarchar(Some(_))
                        | DataType::String(Some(_))
                        | DataType::Varchar(Some(_))
                ) =>
            {
                refuse(format!("the length in {to}"), "cast to STRING, and cut with left(text, n)")
            }
            Expr::Trim { trim_characters: Some(all), .. } if all.len() > 1 => {
                refuse("a third argument of trim", "put the characters in one string")
            }
            Expr::RLike { .. } => refuse("RLIKE or REGEXP", "use regexp_like(text, pattern)"),
            Expr::Like { escape_char: Some(escape), .. }
            | Expr::ILike { escape_char: Some(escape), .. }
                if escape.to_string() != r"'\'" =>
            {
                refuse(format!("ESCAPE {escape}"), r"the escape character is \")
            }
            _ => FINE,
        }
    }

    fn post_visit_expr(&mut self, _: &Expr) -> Checked {
        self.depth -= 1;
        FINE
    }
}

fn check_joins(from: &TableWithJoins) -> Checked {
    refuse_any([(from.joins.iter().any(|join| join.global), "GLOBAL", LEAVE_OUT)])
}

fn check_alias(alias: Option<&TableAlias>) -> Checked {
    let Some(TableAlias { explicit: _, name: _, columns, at }) = alias else { return FINE };
    refuse_any([
        (columns.iter().any(|column| column.data_type.is_some()), "a type in an alias", "use CAST"),
        (at.is_some(), "AT after an alias", LEAVE_OUT),
    ])
}

fn check_version(version: Option<&TableVersion>) -> Checked {
    match version {
        None | Some(TableVersion::ForSystemTimeAsOf(_)) => FINE,
        Some(other) => refuse(
            format!("`{}`", other.to_string().trim()),
            message!(
                "use FOR SYSTEM_TIME AS OF for valid time, and ",
                AT_COMMIT,
                " or ",
                KNOWN_AT,
                " for commits"
            ),
        ),
    }
}

fn check_call(function: &Function) -> Checked {
    let Function {
        name,
        uses_odbc_syntax: _,
        parameters,
        args,
        within_group,
        filter,
        null_treatment,
        over,
    } = function;
    let (is_distinct, clauses) = match args {
        FunctionArguments::List(list) => (list.duplicate_treatment.is_some(), &list.clauses[..]),
        _ => (false, &[][..]),
    };
    let is_about_nulls =
        |clause: &_| matches!(clause, FunctionArgumentClause::IgnoreOrRespectNulls(_));
    let has_nulls = null_treatment.is_some() || clauses.iter().any(is_about_nulls);
    let has_order = clauses.iter().any(|c| matches!(c, FunctionArgumentClause::OrderBy(_)));

    let last = name.0.last().and_then(|part| part.as_ident());
    let known = last.map(|name| name.value.to_lowercase()).unwrap_or_default();
    check_hive_habit(&known, args)?;
    let is_window = over.is_some() && WINDOW_FUNCTIONS.contains(&known);
    let aggregates = AGGREGATES.contains(&known) && !is_window;
    let clauses = [
        (*parameters != FunctionArguments::None, "a second list of arguments"),
        (matches!(args, FunctionArguments::Subquery(_)), "a subquery without parentheses"),
        (over.is_some() && !aggregates && !is_window, "OVER"),
        (is_distinct && !aggregates, "DISTINCT or ALL"),
        (filter.is_some() && !aggregates, "FILTER"),
        (has_order && !aggregates, "ORDER BY"),
        (!within_group.is_empty() && !aggregates, "WITHIN GROUP"),
        (has_nulls && !SKIPS_NULLS.contains(&&*known), "IGNORE NULLS or RESPECT NULLS"),
    ];
    let found = clauses.into_iter().find(|(is_there, _)| *is_there);
    found.map_or(FINE, |(_, what)| refuse(format!("{what} in a call of `{name}`"), LEAVE_OUT))
}

/// Calls that work in Hive, and here would give a puzzling error or the pattern itself.
fn check_hive_habit(name: &str, arguments: &FunctionArguments) -> Checked {
    let second = match arguments {
        FunctionArguments::List(list) => list.args.get(1).map(ToString::to_string),
        _ => None,
    };
    match (name, second) {
        ("if", _) => refuse("`if`", "write CASE WHEN a THEN b ELSE c END"),
        ("date_add" | "date_sub", _) => refuse(format!("`{name}`"), "write day + 1, or day - 1"),
        ("datediff", _) => refuse("`datediff`", "subtract the dates"),
        ("date_format" | "to_char", Some(pattern))
            if pattern.starts_with('\'') && !pattern.contains('%') =>
        {
            refuse(format!("the pattern {pattern}"), "write it as for strftime, such as '%Y%m%d'")
        }
        _ => FINE,
    }
}
