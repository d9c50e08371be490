//! One key, in each of the types that a table's key has had.

use zstore_storage::{Batch, Vector, message};

use crate::remedies::EXACT;
use crate::values::{Reading, fit_value, to_value};
use crate::{ColumnType, Error, Key, Result, Value, Zone};

pub(super) struct ErasedKey {
    given: Key,
    reading: Reading,
    /// For each part, its value in each type that it is known in.
    known: Vec<Vec<(ColumnType, Vector)>>,
}

impl ErasedKey {
    /// `shapes` are the key's types through the table's past, newest first. The key is read as the
    /// first that it fits, and follows alters from there only where no step changes it: the string
    /// `007` was never the integer 7. `None` if it fits none.
    /// With `is_exact`, text fits only a type that writes it the same way.
    pub fn new(
        key: &Key,
        shapes: &[Vec<ColumnType>],
        zone: Option<Zone>,
        is_exact: bool,
    ) -> Option<Self> {
        let reading = Reading::in_zone(zone);
        let shapes = || shapes.iter().filter(|types| types.len() == key.parts().len());
        let known = shapes().find_map(|types| {
            let parts = key.parts().iter().zip(types);
            let read = |(value, &to): (&Value, &ColumnType)| {
                let fitted = fit_value(value, to, &reading).ok()?;
                let is_respelled = is_exact
                    && matches!(value, Value::String(text) if *text != written(&fitted, to));
                (!is_respelled).then(|| vec![(to, fitted)])
            };
            parts.map(read).collect()
        })?;
        let mut erased = Self { given: key.clone(), reading, known };
        // A type that is reached only through another may come before it.
        for types in shapes().chain(shapes()) {
            erased.in_types(types);
        }
        Some(erased)
    }

    /// Refuses a key that was read as one value, but as text is another key of the table's past.
    pub fn check_is_one_key(&self) -> Result<()> {
        for (given, known) in self.given.parts().iter().zip(&self.known) {
            let as_text = known.iter().find(|(own, _)| *own == ColumnType::String);
            if let (Value::String(given), Some((_, text))) = (given, as_text) {
                let (text, read_as) = (written(text, ColumnType::String), known[0].0);
                if read_as != ColumnType::String && text != *given {
                    return Err(Error::refused(message!(
                        "`{given}` names two keys, because the table's key has had two types: \
                         the {read_as} `{text}` and the string `{given}`; write `{text}` for \
                         the first, or add ",
                        EXACT,
                        " for the second"
                    )));
                }
            }
        }
        Ok(())
    }

    /// This key as one row of a table with these key types, if it can be one.
    pub fn in_types(&mut self, types: &[ColumnType]) -> Option<Batch> {
        if types.len() != self.known.len() {
            return None;
        }
        let parts = types.iter().enumerate().map(|(at, &to)| {
            self.follow(at, to).or_else(|| match (&self.given.parts()[at], to) {
                // Text stands for itself where no alter could have made it.
                (text @ Value::String(_), ColumnType::String) => {
                    fit_value(text, to, &self.reading).ok()
                }
                _ => None,
            })
        });
        // Every part is followed, even after one that has no such value.
        Vec::from_iter(parts).into_iter().collect()
    }

    fn follow(&mut self, part: usize, to: ColumnType) -> Option<Vector> {
        let (known, reading) = (&mut self.known[part], &self.reading);
        if let Some((_, value)) = known.iter().find(|(own, _)| *own == to) {
            return Some(value.clone());
        }
        let convert =
            |value: &Vector, from, to| fit_value(&to_value(value.cell(0), from), to, reading).ok();
        let value = known.iter().find_map(|(from, value)| {
            convert(value, *from, to).filter(|new| convert(new, to, *from).as_ref() == Some(value))
        })?;
        known.push((to, value.clone()));
        Some(value)
    }
}

fn written(value: &Vector, column_type: ColumnType) -> String {
    to_value(value.cell(0), column_type).to_string()
}
