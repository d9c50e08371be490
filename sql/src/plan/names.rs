//! Names that match in any letter case. DataFusion compares them exactly, so it is given them all
//! in lower case, and the result's columns get their spellings back.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use datafusion::sql::sqlparser::ast::{
    Distinct, Expr, FunctionArg, FunctionArgExpr, Ident, ObjectName, OrderBy, OrderByKind, Query,
    Select, SelectItem, SetExpr, TableFactor, VisitMut, VisitorMut,
};
use zstore::plumbing::{fold_name, message};
use zstore::remedies::OVERWRITE;
use zstore::{Error, Result};

use crate::error::{no_databases, unsupported};

/// The table that `name` means: the one spelled so, or else the only one that differs in case.
/// Where there is none it is `name`, for the store to refuse.
pub(crate) fn find_table(name: &str, tables: &[String]) -> Result<String> {
    let alike: Vec<_> = tables.iter().filter(|table| fold_name(table) == fold_name(name)).collect();
    match alike[..] {
        [only] => Ok(only.clone()),
        [first, second, ..] if !tables.iter().any(|table| table == name) => {
            Err(Error::refused(format!(
                "`{name}` could be table `{first}` or `{second}`; write it in its own letter case"
            )))
        }
        _ => Ok(name.into()),
    }
}

/// The table that this part of `FROM` may name, as it is written.
pub(super) fn table_name(factor: &TableFactor) -> Option<String> {
    let TableFactor::Table { name, args, .. } = factor else { return None };
    let Some(call) = args else { return only_part(name).ok() };
    match call.args.first()? {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Value(name))) => {
            name.clone().into_string()
        }
        _ => None,
    }
}

pub(super) fn only_part(name: &ObjectName) -> Result<String> {
    match (&name.0[..], name.0.first().and_then(|part| part.as_ident())) {
        ([_], Some(path)) if path.quote_style == Some('\'') => {
            Err(reads_no_files(format!("reading {path}")))
        }
        ([_], Some(only)) => Ok(only.value.clone()),
        (_, first) => Err(no_databases(first.map_or("", |first| &first.value))),
    }
}

pub(super) fn reads_no_files(what: String) -> Error {
    unsupported(what, message!("SQL reads tables, so load a file first, with ", OVERWRITE))
}

/// The first spelling that was seen of each folded name.
#[derive(Debug, Default)]
pub(super) struct WrittenNames(Mutex<HashMap<String, String>>);

impl WrittenNames {
    pub fn note(&self, name: &str) {
        self.lock().entry(fold_name(name)).or_insert_with(|| name.into());
    }

    pub fn restore(&self, name: &str) -> String {
        self.lock().get(name).map_or(name, |spelled| spelled).into()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Folds every name but those of tables, which may differ in case alone.
pub(super) fn fold_all(query: &mut Query, written: &WrittenNames) {
    let ControlFlow::Continue(()) = query.visit(&mut Folder { written, is_in_table: false });
}

/// Names each computed column by its own text, and numbers those that repeat. DataFusion's names
/// change with its versions, and it refuses `SELECT NULL, NULL`.
fn name_columns(items: &mut [SelectItem]) {
    let mut seen = HashSet::new();
    for (at, item) in items.iter_mut().enumerate() {
        let SelectItem::UnnamedExpr(expression) = item else { continue };
        let text = expression.to_string();
        let name = match seen.insert(fold_name(&text)) {
            true if is_column(expression) => continue,
            true => text,
            false => format!("{text}:{}", at + 1),
        };
        let alias = Ident::with_quote('"', name);
        *item = SelectItem::ExprWithAlias { expr: expression.clone(), alias };
    }
}

fn is_column(expression: &Expr) -> bool {
    match expression {
        Expr::Nested(inner) => is_column(inner),
        other => matches!(other, Expr::Identifier(_) | Expr::CompoundIdentifier(_)),
    }
}

struct Folder<'a> {
    written: &'a WrittenNames,
    is_in_table: bool,
}

impl VisitorMut for Folder<'_> {
    type Break = Infallible;

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<Infallible> {
        name_columns(&mut select.projection);
        for item in &select.projection {
            if let SelectItem::ExprWithAlias { alias, .. } = item {
                self.written.note(&alias.value);
            }
        }
        ControlFlow::Continue(())
    }

    /// With `DISTINCT`, DataFusion finds a named column only by its name.
    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
        if let SetExpr::Select(select) = &*query.body
            && select.distinct == Some(Distinct::Distinct)
            && let Some(OrderBy { kind: OrderByKind::Expressions(keys), .. }) = &mut query.order_by
        {
            let is_computed = |key: &Expr| !is_column(key) && !matches!(key, Expr::Value(_));
            for key in keys.iter_mut().map(|key| &mut key.expr).filter(|key| is_computed(key)) {
                for item in &select.projection {
                    if let SelectItem::ExprWithAlias { expr, alias } = item
                        && expr == key
                    {
                        *key = Expr::Identifier(alias.clone());
                        break;
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, _: &mut ObjectName) -> ControlFlow<Infallible> {
        self.is_in_table = true;
        ControlFlow::Continue(())
    }

    fn post_visit_relation(&mut self, _: &mut ObjectName) -> ControlFlow<Infallible> {
        self.is_in_table = false;
        ControlFlow::Continue(())
    }

    fn pre_visit_ident(&mut self, name: &mut Ident) -> ControlFlow<Infallible> {
        if !self.is_in_table {
            name.value = fold_name(&name.value);
        }
        ControlFlow::Continue(())
    }
}
