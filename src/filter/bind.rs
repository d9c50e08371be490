//! Giving a condition its columns' types.

use std::cmp::Ordering;

use zstore_storage::{Vector, message};

use super::Filter;
use super::condition::{Accepted, Condition, Operand};
use super::predicate::{Predicate, Test};
use crate::remedies::WHERE;
use crate::values::{Literal, Nearest, are_comparable, no_such_column, same_name};
use crate::{ColumnType, Error, Reason, Result, Zone};

/// A column that a filter reads.
#[derive(Clone)]
pub(crate) struct FilterColumn {
    /// `None` for a column of an input that has only NULL, and so compares with anything.
    pub column_type: Option<ColumnType>,
    /// A text that stands for a word, as `9999-99-99` does for an open end.
    pub alias: Option<(String, i64)>,
}

impl FilterColumn {
    pub fn new(column_type: Option<ColumnType>) -> Self {
        Self { column_type, alias: None }
    }
}

impl Filter {
    /// The names of the columns that it reads, each once.
    pub(crate) fn names(&self) -> Vec<&str> {
        let (mut all, mut names) = (Vec::new(), Vec::<&str>::new());
        self.0.collect_names(&mut all);
        for name in all {
            if !names.iter().any(|earlier| same_name(earlier, name)) {
                names.push(name);
            }
        }
        names
    }

    /// `columns` has one for each of the [names](Self::names), and the predicate takes its
    /// vectors in that order too.
    pub(crate) fn bind(&self, columns: &[FilterColumn], zone: Option<Zone>) -> Result<Predicate> {
        Binder { names: self.names(), columns, zone }.bind(&self.condition()).map(Predicate)
    }

    /// For one of the names that `owner` lacks. Often it was meant as text.
    pub(crate) fn no_such_column<'a>(
        owner: &str,
        name: &str,
        columns: impl Iterator<Item = &'a str> + Clone,
    ) -> Error {
        let error = no_such_column(owner, name, columns).because(Reason::NotFound).in_column(name);
        error.reworded(|problem| {
            message!(WHERE, ": ", problem, " (text needs single quotes, as in '{name}')")
        })
    }
}

struct Binder<'a> {
    names: Vec<&'a str>,
    columns: &'a [FilterColumn],
    zone: Option<Zone>,
}

/// For a test that the types of its sides do not allow.
fn mismatch(problem: String) -> Error {
    Error::refused(message!(WHERE, ": ", problem)).because(Reason::SchemaMismatch)
}

impl Binder<'_> {
    fn bind(&self, condition: &Condition) -> Result<Test> {
        let all = |parts: &[Condition]| parts.iter().map(|p| self.bind(p)).collect::<Result<_>>();
        Ok(match condition {
            Condition::All(parts) => Test::All(all(parts)?),
            Condition::Any(parts) => Test::Any(all(parts)?),
            Condition::NotTrue(inner) => Test::NotTrue(Box::new(self.bind(inner)?)),
            Condition::Compare(left, accepted, right) => self.compare(left, *accepted, right)?,
            Condition::IsNull { operand: Operand::Column(name), negated } => {
                Test::IsNull { column: self.index(name), negated: *negated }
            }
            Condition::IsNull { operand, negated } => {
                Test::Constant(matches!(operand, Operand::Null) != *negated)
            }
            Condition::In { column, values, negated } => self.in_list(column, values, *negated)?,
            Condition::Like { column: name, pattern, negated } => match self.typed(name) {
                None => Test::Constant(false),
                Some((column, ColumnType::String)) => {
                    Test::Like { column, pattern: pattern.clone(), negated: *negated }
                }
                Some((_, other)) => {
                    let problem = format!(
                        "LIKE is for strings, but column `{name}` has type {other}; use BETWEEN"
                    );
                    return Err(mismatch(problem).in_column(name));
                }
            },
        })
    }

    fn index(&self, name: &str) -> usize {
        self.names.iter().position(|own| same_name(own, name)).expect("every name was collected")
    }

    fn typed(&self, name: &str) -> Option<(usize, ColumnType)> {
        let column = self.index(name);
        Some((column, self.columns[column].column_type?))
    }

    fn compare(&self, left: &Operand, accepted: Accepted, right: &Operand) -> Result<Test> {
        const UNKNOWN: Result<Test> = Ok(Test::Constant(false));
        match (left, right) {
            (Operand::Null, _) | (_, Operand::Null) => UNKNOWN,
            (Operand::Literal(_), Operand::Column(_)) => {
                self.compare(right, accepted.mirrored(), left)
            }
            (Operand::Literal(left), Operand::Literal(right)) => match left.compare(right) {
                Some(order) => Ok(Test::Constant(accepted.has(order))),
                None => {
                    Err(mismatch(format!("{left} cannot be compared with {right}; name a column")))
                }
            },
            (Operand::Column(name), Operand::Literal(literal)) => {
                let Some((column, column_type)) = self.typed(name) else { return UNKNOWN };
                let Nearest { value, order } = self.nearest(column, column_type, literal)?;
                let accepted = Accepted { equal: accepted.has(order), ..accepted };
                Ok(Test::Compare { column, accepted, value })
            }
            (Operand::Column(left), Operand::Column(right)) => {
                let Some((a, b)) = self.typed(left).zip(self.typed(right)) else { return UNKNOWN };
                if !are_comparable(a.1, b.1) {
                    let problem = format!(
                        "column `{left}` ({}) cannot be compared with column `{right}` ({})",
                        a.1, b.1
                    );
                    return Err(mismatch(problem).in_column(left));
                }
                Ok(Test::CompareColumns { columns: [a.0, b.0], types: [a.1, b.1], accepted })
            }
        }
    }

    fn in_list(&self, name: &str, literals: &[Literal], negated: bool) -> Result<Test> {
        let Some((column, column_type)) = self.typed(name) else {
            return Ok(Test::Constant(false));
        };
        let nearest = literals.iter().map(|literal| self.nearest(column, column_type, literal));
        let nearest = nearest.collect::<Result<Vec<_>>>()?;
        let exact = nearest.iter().filter(|nearest| nearest.order.is_eq());
        let mut cells: Vec<_> = exact.map(|nearest| nearest.value.cell(0)).collect();
        cells.sort_unstable();
        Ok(Test::In { column, values: Vector::from_cells(column_type.layout(), cells), negated })
    }

    fn nearest(&self, column: usize, to: ColumnType, literal: &Literal) -> Result<Nearest> {
        match (&self.columns[column].alias, literal) {
            (Some((alias, word)), Literal::Text(text) | Literal::Number(text)) if alias == text => {
                Ok(Nearest { value: vec![*word].into(), order: Ordering::Equal })
            }
            _ => literal.nearest(to, self.zone).map_err(|remedy| {
                let name = self.names[column];
                let problem =
                    format!("column `{name}` ({to}) cannot be compared with {literal}; {remedy}");
                mismatch(problem).because(Reason::Misfit).in_column(name)
            }),
        }
    }
}
