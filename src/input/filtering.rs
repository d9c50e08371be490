//! Leaving rows of an input out.

use std::sync::Arc;

use zstore_storage::Vector;

use super::Header;
use crate::filter::{FilterColumn, Predicate, UNKNOWN, statistics_of};
use crate::values::Misfit;
use crate::{Column, ColumnType, Filter, Result};

/// An input's filter, once its columns have types.
pub(crate) struct InputFilter {
    pub columns: Vec<Column>,
    predicate: Predicate,
}

/// All the rows of a batch, before the filter.
pub(crate) struct Unfiltered {
    /// The wanted columns, in which a cell that does not fit is NULL.
    pub columns: Vec<Vector>,
    /// The filter's columns.
    pub tested: Vec<Vector>,
    pub places: Vec<i64>,
    /// The rows that the filter keeps.
    pub kept: Vec<u32>,
}

impl InputFilter {
    /// `types` has one for each of the filter's names.
    pub fn new(filter: &Filter, types: Vec<Option<ColumnType>>, header: &Header) -> Result<Self> {
        let typed: Vec<_> = types.iter().copied().map(FilterColumn::new).collect();
        let column = |(name, found): (&str, Option<_>)| {
            Column::new(name, found.unwrap_or(ColumnType::String))
        };
        Ok(Self {
            columns: filter.names().into_iter().zip(types).map(column).collect(),
            predicate: filter.bind(&typed, header.reading.zone)?,
        })
    }

    /// The rows that meet the condition, or might for some values of the columns that are `None`.
    pub fn may_meet(&self, columns: &[Option<Vector>], rows: usize) -> Vec<u32> {
        if let Some(known) = columns.iter().cloned().collect::<Option<Vec<_>>>() {
            return self.predicate.kept(&known, rows);
        }
        let may_keep = |&row: &u32| {
            let cells = columns.iter().map(|column| Some(column.as_ref()?.cell(row as usize)));
            let known: Vec<_> = cells.map(|cell| cell.map_or(UNKNOWN, statistics_of)).collect();
            self.predicate.may_keep(&known)
        };
        (0..rows as u32).filter(may_keep).collect()
    }

    /// The rows to keep. They include those whose fate depends on a cell that did not fit: taking
    /// that for NULL would drop the row in silence, and a snapshot would delete its key.
    pub fn kept(&self, columns: &[Vector], misfits: &[Vec<Misfit>], rows: usize) -> Vec<u32> {
        let mut kept = self.predicate.kept(columns, rows);
        let may_keep = |&row: &usize| {
            let known = columns.iter().zip(misfits).map(|(column, misfits)| {
                match misfits.binary_search_by_key(&row, |misfit| misfit.row) {
                    Ok(_) => UNKNOWN,
                    Err(_) => statistics_of(column.cell(row)),
                }
            });
            self.predicate.may_keep(&known.collect::<Vec<_>>())
        };
        let certain = kept.len();
        let unfit = misfits.iter().flatten().map(|misfit| misfit.row);
        kept.extend(unfit.filter(may_keep).map(|row| row as u32));
        if kept.len() > certain {
            kept.sort_unstable();
            kept.dedup();
        }
        kept
    }
}

impl Header {
    /// The input's filter, once its columns are [resolved](Self::resolve).
    pub fn filter(&self) -> Option<Arc<InputFilter>> {
        self.filter.clone()
    }

    /// Refuses a source that lacks a column of the filter, unless that may be read as NULL.
    pub(super) fn require_filtered(&self, name: &str, is_in_table: bool) -> Result<()> {
        let lacks = |&source: &usize| self.index_or_excluded(source, name).is_none();
        let exists = is_in_table || !self.sources().all(|source| lacks(&source));
        match self.sources().find(lacks) {
            Some(source) if !(exists && self.input.allow_missing) => {
                let names = self.names().filter(|name| self.index(source, name).is_some());
                Err(Filter::no_such_column(self.input.sources[source].name(), name, names))
            }
            _ => Ok(()),
        }
    }
}
