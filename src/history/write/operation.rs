//! What the operation column of a change log says of each row.

use zstore_storage::{Cell, message};

use super::load::Load;
use crate::Result;
use crate::input::{Fillers, Fitted};
use crate::remedies::DELETE_VALUE;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    State,
    Delete,
    /// The row as it was before an update. Its key is absent unless another row says otherwise,
    /// so an update that changes a key closes the old one.
    BeforeImage,
}

const OPERATIONS: [(Operation, &[&str]); 3] = [
    (
        Operation::State,
        &["c", "r", "u", "i", "insert", "update", "upsert", "+I", "+U", "update_postimage"],
    ),
    (Operation::Delete, &["d", "delete", "-D"]),
    (Operation::BeforeImage, &["-U", "update_preimage"]),
];

impl Operation {
    /// What a cell of the operation column means, if anything.
    pub fn of(cell: Cell, delete_values: &[String]) -> Option<Self> {
        let text = text_of(cell);
        let is = |name: &str| name.as_bytes().eq_ignore_ascii_case(text);
        if delete_values.iter().any(|value| is(value.trim())) {
            return Some(Self::Delete);
        }
        let known = OPERATIONS.iter().find(|(_, names)| names.iter().any(|name| is(name)));
        match known.map(|&(operation, _)| operation) {
            known if delete_values.is_empty() || known == Some(Self::BeforeImage) => known,
            _ => Some(Self::State),
        }
    }
}

/// Whether a cell of the operation column says that the row is new, and so has nothing to keep.
pub(super) fn is_insert(cell: Cell) -> bool {
    ["c", "r", "i", "insert", "+I"]
        .iter()
        .any(|name| name.as_bytes().eq_ignore_ascii_case(text_of(cell)))
}

fn text_of(cell: Cell<'_>) -> &[u8] {
    if let Cell::Bytes(bytes) = cell { bytes.trim_ascii() } else { b"" }
}

impl Load {
    /// The rows of a change log whose cells, but for the key, are not stored.
    pub(super) fn fillers(&self) -> Option<Fillers> {
        let delete_values = self.delete_values.clone();
        let has_values =
            move |cell: Cell| Operation::of(cell, &delete_values) == Some(Operation::State);
        Some(Fillers::new(self.op_column.as_ref()?, has_values))
    }

    /// Each row's operation, from this one of the wanted columns.
    pub(super) fn operations(&self, fitted: &Fitted, column: usize) -> Result<Vec<Operation>> {
        // Most logs have a letter for each, which is looked up once.
        let mut by_letter = [None; 256];
        let mut operations = Vec::with_capacity(fitted.places.len());
        for (row, cell) in fitted.columns[column].cells().enumerate() {
            let named = || Operation::of(cell, &self.delete_values);
            let operation = match cell {
                Cell::Bytes(&[letter]) => *by_letter[usize::from(letter)].get_or_insert_with(named),
                _ => named(),
            };
            operations.push(operation.ok_or_else(|| {
                let name = self.op_column.as_deref().unwrap_or_default();
                let text: String =
                    String::from_utf8_lossy(text_of(cell)).chars().take(40).collect();
                let problem = message!(
                    "column `{name}`: `{text}` is not an operation such as insert, update or \
                     delete; name the values that are deletes with ",
                    DELETE_VALUE
                );
                fitted.refuse(row, problem).in_column(name)
            })?);
        }
        Ok(operations)
    }
}
