//! A partition's values as the key of its entry. The bytes sort as the values do.

use zstore_storage::{Batch, Cell, Layout};

use crate::values::{read_ordered_rows, write_ordered};

const PREFIX: u8 = b'p';

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PartitionKey(Vec<u8>);

impl PartitionKey {
    /// The key of these values. That of some leading values is a prefix of every key that has them.
    pub fn new<'a>(values: impl IntoIterator<Item = Cell<'a>>) -> Self {
        let mut bytes = Vec::new();
        Self::write(values, &mut bytes);
        Self(bytes)
    }

    /// Makes `bytes` that key.
    #[inline]
    pub fn write<'a>(values: impl IntoIterator<Item = Cell<'a>>, bytes: &mut Vec<u8>) {
        bytes.clear();
        bytes.push(PREFIX);
        values.into_iter().for_each(|value| write_ordered(value, bytes));
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Columns of these `layouts`, with a row for each key. `None` if one has other values.
    pub fn decode_all<'a>(
        keys: impl IntoIterator<Item = &'a [u8]>,
        layouts: impl IntoIterator<Item = Layout>,
    ) -> Option<Batch> {
        read_ordered_rows(keys, &[PREFIX], layouts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_their_values_and_read_back() {
        let texts: [&[u8]; 6] = [b"", b"\0", b"\0\0", b"\0\xff", b"a", b"a\0b"];
        let texts = [Cell::Null].into_iter().chain(texts.map(Cell::Bytes));
        let words =
            [Cell::Null, Cell::Word(i64::MIN), Cell::Word(-1), Cell::Word(0), Cell::Word(256)];
        let values: Vec<[Cell; 3]> =
            texts.flat_map(|text| words.map(|word| [text, word, Cell::Wide(-5)])).collect();
        let keys: Vec<_> = values.iter().map(|&values| PartitionKey::new(values)).collect();
        assert!(keys.is_sorted_by(|a, b| a < b));

        let layouts = [Layout::Bytes, Layout::Word, Layout::Wide];
        let columns =
            PartitionKey::decode_all(keys.iter().map(PartitionKey::bytes), layouts).unwrap();
        for (row, values) in values.iter().enumerate() {
            assert_eq!(&[0, 1, 2].map(|at| columns[at].cell(row)), values);
        }
    }
}
