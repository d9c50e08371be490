//! A table's scope columns, the values that snapshots have had in them, and when.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use zstore_storage::{Batch, Cell, Vector};
use zstore_txn::Entry;

use super::History;
use super::rule::{ScopeId, ScopeTimes};
use crate::Result;
use crate::table::{HistoryOptions, Schema, TableColumn, encode_entry};
use crate::values::{read_ordered_rows, to_value, write_ordered};

pub(super) const SCOPE_COLUMNS_KEY: &[u8] = b"c";
pub(super) const SCOPE_PREFIX: &[u8] = b"v";

/// Distinct scopes, each as its cells in [ordered](write_ordered) bytes.
pub(super) type ScopeValues = IndexSet<Box<[u8]>, foldhash::fast::RandomState>;

#[derive(Clone, Debug, Default)]
pub(super) struct Scopes {
    /// Their ids. There are none until the first scoped load.
    pub columns: Vec<u32>,
    /// By [`ScopeId`], as are the `times`.
    values: Arc<ScopeValues>,
    pub times: Arc<Vec<ScopeTimes>>,
}

/// Makes `bytes` the scope that has these cells.
#[inline]
pub(super) fn write_scope<'a>(cells: impl Iterator<Item = Cell<'a>>, bytes: &mut Vec<u8>) {
    bytes.clear();
    cells.for_each(|cell| write_ordered(cell, bytes));
}

impl Scopes {
    pub fn has_snapshots(&self) -> bool {
        !self.times.iter().all(ScopeTimes::is_empty)
    }

    /// Whether the table has these columns, and keeps their history.
    pub fn fit(&self, schema: &Schema, options: &HistoryOptions) -> bool {
        let is_kept = |id: &u32| !options.untracked.contains(id) && options.surrogate != Some(*id);
        self.columns.iter().all(|id| schema.has(*id) && is_kept(id))
    }

    /// The ids of these scopes, of which some may be new.
    pub fn add(&mut self, scopes: ScopeValues) -> BTreeSet<ScopeId> {
        let values = Arc::make_mut(&mut self.values);
        let ids = scopes.into_iter().map(|scope| values.insert_full(scope).0 as ScopeId).collect();
        Arc::make_mut(&mut self.times).resize(values.len(), ScopeTimes::default());
        ids
    }

    /// The scope of each of `rows`, given the scope columns.
    pub fn find(
        &self,
        columns: &[Vector],
        rows: impl Iterator<Item = usize>,
    ) -> Vec<Option<ScopeId>> {
        let mut bytes = Vec::new();
        let find = |row| {
            write_scope(columns.iter().map(|column| column.cell(row)), &mut bytes);
            self.values.get_index_of(&bytes[..]).map(|id| id as ScopeId)
        };
        rows.map(find).collect()
    }

    /// For each snapshot in `times`, its time.
    pub fn times_in(&self, times: &Range<i64>) -> impl Iterator<Item = i64> {
        self.times.iter().flat_map(|own| {
            std::iter::successors(own.next(times.start), |&time| own.next(time + 1))
                .take_while(|&time| time < times.end)
        })
    }

    pub fn entries(&self) -> BTreeMap<Vec<u8>, Entry> {
        let columns = (!self.columns.is_empty())
            .then(|| (SCOPE_COLUMNS_KEY.to_vec(), encode_entry(&self.columns, vec![])));
        let scopes = self.values.iter().zip(&*self.times).filter(|(_, times)| !times.is_empty());
        let scopes = scopes
            .map(|(value, times)| ([SCOPE_PREFIX, value].concat(), encode_entry(times, vec![])));
        scopes.chain(columns).collect()
    }
}

impl History {
    pub(super) fn stored_scopes(&self) -> Result<Scopes> {
        /// The years -9999 to 9999, with some to spare.
        const DAYS: i64 = 5_000_000;
        let (stored, mut values, mut times) = (&self.stored, ScopeValues::default(), Vec::new());
        let columns = stored.entries.get(SCOPE_COLUMNS_KEY).map(|entry| stored.decode(entry));
        let columns: Vec<u32> = columns.transpose()?.unwrap_or_default();
        let limit = DAYS * self.clock.units_per_day();
        for (key, entry) in stored.entries.with_prefix(SCOPE_PREFIX) {
            let own: ScopeTimes = stored.decode(entry)?;
            if columns.is_empty() || !own.is_sound(&(-limit..limit)) {
                return Err(stored.damaged());
            }
            values.insert(key[SCOPE_PREFIX.len()..].into());
            times.push(own);
        }
        let scopes = Scopes { columns, values: values.into(), times: times.into() };
        if scopes.fit(&self.schema, &self.options) { Ok(scopes) } else { Err(stored.damaged()) }
    }

    pub(super) fn scope_columns(&self) -> impl Iterator<Item = &TableColumn> + Clone {
        self.scopes.columns.iter().map(|&id| self.schema.by_id(id))
    }

    /// Where each scope column stands among the key and the values.
    pub(super) fn scope_places(&self) -> Vec<usize> {
        let place = |&id: &u32| self.shape.row().position(|column| column.id == id);
        self.scopes.columns.iter().filter_map(place).collect()
    }

    /// The scope columns, with a row for each of these scopes.
    pub(super) fn scope_cells(&self, ids: impl Iterator<Item = ScopeId>) -> Result<Batch> {
        let values = ids.map(|id| &*self.scopes.values[id as usize]);
        let layouts = self.scope_columns().map(|column| column.field().layout);
        read_ordered_rows(values, &[], layouts).ok_or_else(|| self.stored.damaged())
    }

    /// Such as `region=EU`.
    pub(super) fn name_scope(&self, id: ScopeId) -> Result<String> {
        let cells = self.scope_cells([id].into_iter())?;
        let parts = self.scope_columns().zip(cells.columns()).map(|(column, value)| {
            format!("{}={}", column.name, to_value(value.cell(0), column.column_type))
        });
        Ok(parts.collect::<Vec<_>>().join(", "))
    }

    /// The scopes in the types of `altered`, with each time and instant through `convert`.
    pub(super) fn scopes_in(
        &self,
        altered: &History,
        convert: impl Fn(i64, Option<i64>) -> Result<(i64, Option<i64>)>,
    ) -> Result<Scopes> {
        let count = self.scopes.times.len();
        let cells = self.scope_cells(0..count as ScopeId)?.into_columns();
        let widen = |(old, cells): (&TableColumn, Vector)| {
            old.convert_key(cells, altered.schema.by_id(old.id).column_type)
        };
        let cells: Vec<_> = self.scope_columns().zip(cells).map(widen).collect::<Result<_>>()?;
        let (mut values, mut times, mut bytes) = (ScopeValues::default(), Vec::new(), Vec::new());
        for (row, old) in self.scopes.times.iter().enumerate() {
            write_scope(cells.iter().map(|column| column.cell(row)), &mut bytes);
            let id = values.insert_full(bytes[..].into()).0;
            times.resize(values.len(), ScopeTimes::default());
            for (time, instant) in old.iter() {
                let (time, instant) = convert(time, instant)?;
                times[id].withdraw(&(time..time + 1));
                times[id].insert(time, instant);
            }
        }
        Ok(Scopes {
            columns: self.scopes.columns.clone(),
            values: values.into(),
            times: times.into(),
        })
    }
}
