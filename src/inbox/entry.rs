//! One put or delete, as it is stored. It describes its own columns, so it outlasts an alter.

use std::path::Path;

use bincode::{Decode, Encode};
use zstore_storage::{Cell, Layout, Vector, format};
use zstore_txn::damaged_inbox as damaged;

use crate::table::TableColumn;
use crate::{ColumnType, Result};

#[derive(Encode, Decode)]
pub(crate) struct Entry {
    /// The table's [`LINEAGE`](super::LINEAGE) when the entry was made.
    pub lineage: u64,
    /// Microseconds since 1970: of UTC if it [is an instant](Self::is_instant), and else of the
    /// table's wall clock.
    pub time_micros: i64,
    pub is_delete: bool,
    pub key: Vec<Valued>,
    /// Those that are not NULL or, if it [is partial](Self::is_partial), all that it states.
    pub values: Vec<Valued>,
    pub is_instant: bool,
    /// The zone that it gives a table that has none.
    pub zone: Option<String>,
    /// Whether the columns that it has no value for stay as they were.
    pub is_partial: bool,
}

#[derive(Encode, Decode)]
pub(crate) struct Valued {
    pub column: TableColumn,
    value: Stored,
}

#[derive(Encode, Decode)]
enum Stored {
    Null,
    Word(i64),
    Wide(i128),
    Bytes(Vec<u8>),
}

impl format::Versioned for Entry {
    const VERSION: u32 = 2;

    fn decode_layout(version: u32, bytes: &[u8]) -> Option<Self> {
        if version > 1 {
            return format::decode(bytes);
        }
        let (lineage, time_micros, is_delete, key, values) = format::decode(bytes)?;
        Some(Self {
            lineage,
            time_micros,
            is_delete,
            key,
            values,
            is_instant: false,
            zone: None,
            is_partial: false,
        })
    }
}

impl Entry {
    /// `None` if it is too large to be read back.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let bytes = format::encode_versioned(self);
        (bytes.len() <= format::DECODE_LIMIT_BYTES / 2).then_some(bytes)
    }

    pub fn key_types(&self) -> Vec<ColumnType> {
        self.key.iter().map(|part| part.column.column_type).collect()
    }

    /// `path` is that of the inbox, for errors.
    pub fn decode(bytes: &[u8], path: &Path) -> Result<Self> {
        let what = format_args!("an entry of the inbox in {}", path.display());
        format::decode_versioned::<Self>(what, bytes)?
            .filter(|entry| entry.key.iter().chain(&entry.values).all(Valued::has_its_type))
            .ok_or_else(|| damaged(path, "an entry cannot be decoded"))
    }
}

impl Valued {
    pub fn new(column: &TableColumn, cell: Cell) -> Self {
        let value = match cell {
            Cell::Null => Stored::Null,
            Cell::Word(word) => Stored::Word(word),
            Cell::Wide(wide) => Stored::Wide(wide),
            Cell::Bytes(bytes) => Stored::Bytes(bytes.into()),
        };
        Self { column: column.clone(), value }
    }

    pub fn cell(&self) -> Cell<'_> {
        match &self.value {
            Stored::Null => Cell::Null,
            Stored::Word(word) => Cell::Word(*word),
            Stored::Wide(wide) => Cell::Wide(*wide),
            Stored::Bytes(bytes) => Cell::Bytes(bytes),
        }
    }

    /// The value as a column of one row.
    pub fn vector(&self) -> Vector {
        Vector::from_cells(self.column.column_type.layout(), [self.cell()])
    }

    fn has_its_type(&self) -> bool {
        matches!(
            (&self.value, self.column.column_type.layout()),
            (Stored::Null, _)
                | (Stored::Word(_), Layout::Word | Layout::Float)
                | (Stored::Wide(_), Layout::Wide)
                | (Stored::Bytes(_), Layout::Bytes)
        )
    }
}
