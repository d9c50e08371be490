//! The keys of one erase, as sorted rows in each of the types that a table's key has had.

use std::cmp::Ordering;

use zstore_storage::{Batch, Cell, VectorBuilder, message, sorted_order};

use super::History;
use super::erased_key::ErasedKey;
use crate::context::Context;
use crate::input::{Header, Places};
use crate::table::Schema;
use crate::values::to_value;
use crate::{Column, ColumnType, Error, Input, Key, Reason, Result, TableSpec, Zone};

/// Keys as the caller gave them.
pub(crate) struct GivenKeys {
    keys: Vec<Key>,
    /// Where each came from, if from an input.
    places: Option<(Places, Vec<i64>)>,
    /// Whether text fits only a type that writes it the same way.
    is_exact: bool,
}

impl GivenKeys {
    pub fn one(key: Key, is_exact: bool) -> Self {
        Self { keys: vec![key], places: None, is_exact }
    }

    /// Reads the key columns of `newest` from `input`, or every column where there is no table.
    /// A part that has had several types among `shapes` is read as text, which may be any of them.
    pub(super) fn read(
        input: &Input,
        newest: Option<&History>,
        shapes: &[Vec<ColumnType>],
        is_exact: bool,
        context: &Context,
    ) -> Result<Self> {
        input.check_has_headers("check that it was written whole")?;
        let names = newest.map(|table| table.schema.names(&table.options.key));
        let zone = newest.and_then(|table| table.clock.zone);
        let mut header = Header::new(input, names.as_deref().unwrap_or_default(), zone, context)?;
        let names = names.unwrap_or_else(|| header.names().map(Into::into).collect());
        names.iter().try_for_each(|name| header.require(name))?;
        let column = |(at, name): (usize, &String)| {
            let mut types = shapes.iter().filter(|own| own.len() == names.len()).map(|own| own[at]);
            let only = types.next().filter(|&first| types.all(|other| other == first));
            let only = only.filter(|&only| !is_exact || only == ColumnType::Binary);
            Column::new(name, only.unwrap_or(ColumnType::String))
        };
        let columns: Vec<_> = names.iter().enumerate().map(column).collect();
        let mut schema = Schema::default();
        schema.add_all(&columns)?;
        header.resolve(&[], &TableSpec::new(), &schema, &[])?;
        let (mut keys, mut places) = (Vec::new(), Vec::new());
        header.read(&Vec::from_iter(header.sources()), &columns, |mut fitted| {
            fitted.check(|_, _| true)?;
            keys.extend((0..fitted.places.len()).map(|row| {
                let parts = fitted.columns.iter().zip(&columns);
                let parts =
                    parts.map(|(part, column)| to_value(part.cell(row), column.column_type()));
                Key::from(Vec::from_iter(parts))
            }));
            places.extend(&fitted.places);
            Ok(())
        })?;
        Ok(Self { keys, places: Some((header.places.clone(), places)), is_exact })
    }

    fn locate(&self, at: usize, error: Error) -> Error {
        let Some((names, places)) = &self.places else { return error };
        let place = names.name(places[at]);
        names.locate(places[at], error.reworded(|said| message!("{place}: ", said)))
    }
}

pub(crate) struct ErasedKeys {
    given: GivenKeys,
    /// The key's types through the table's past, newest first.
    shapes: Vec<Vec<ColumnType>>,
    zone: Option<Zone>,
    known: Vec<(Vec<ColumnType>, Batch)>,
}

impl ErasedKeys {
    /// Refuses a key that could never have been one of the table's, or that could be either of two.
    pub(super) fn new(
        given: GivenKeys,
        shapes: Vec<Vec<ColumnType>>,
        newest: Option<&History>,
    ) -> Result<Self> {
        let zone = newest.and_then(|table| table.clock.zone);
        let check = |key: &Key| match ErasedKey::new(key, &shapes, zone, given.is_exact) {
            Some(erased) => erased.check_is_one_key(),
            None => {
                newest.map(|newest| newest.fit_key(key)).transpose()?;
                Err(Error::refused("the key, as it is written, fits no key column")
                    .because(Reason::Misfit))
            }
        };
        for (at, key) in given.keys.iter().enumerate() {
            check(key).map_err(|error| given.locate(at, error))?;
        }
        Ok(Self { given, shapes, zone, known: Vec::new() })
    }

    /// Those of the keys that a table with these key types can have, sorted and distinct.
    pub fn in_types(&mut self, types: &[ColumnType]) -> &Batch {
        let at = self.known.iter().position(|(own, _)| own == types).unwrap_or_else(|| {
            self.known.push((types.into(), self.sorted(types)));
            self.known.len() - 1
        });
        &self.known[at].1
    }

    /// Whether the key with these types and `parts` is one of them.
    pub fn contains<'a>(
        &mut self,
        types: &[ColumnType],
        parts: impl Iterator<Item = Cell<'a>> + Clone,
    ) -> bool {
        let keys = self.in_types(types);
        let (mut low, mut high) = (0, keys.len());
        while low < high {
            let middle = low.midpoint(high);
            let orders = keys
                .columns()
                .iter()
                .zip(parts.clone())
                .map(|(own, part)| own.cell(middle).cmp(&part));
            match orders.fold(Ordering::Equal, Ordering::then) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return true,
                Ordering::Greater => high = middle,
            }
        }
        false
    }

    fn sorted(&self, types: &[ColumnType]) -> Batch {
        let mut columns = Vec::from_iter(types.iter().map(|own| VectorBuilder::new(own.layout())));
        let rows = self.given.keys.iter().filter_map(|key| {
            ErasedKey::new(key, &self.shapes, self.zone, self.given.is_exact)?.in_types(types)
        });
        // A key that is all NULL is no row's, but placeholders have it.
        for row in rows.filter(|row| row.columns().iter().any(|part| !part.is_null(0))) {
            columns.iter_mut().zip(row.columns()).for_each(|(all, part)| all.push(part.cell(0)));
        }
        let keys: Batch = columns.into_iter().map(VectorBuilder::finish).collect();
        let mut order = sorted_order(&keys);
        order.dedup_by(|a, b| keys.compare(*a as usize, &keys, *b as usize).is_eq());
        keys.take(&order)
    }
}
