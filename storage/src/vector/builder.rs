//! Growing a vector.

use arrow_buffer::NullBufferBuilder;

use super::{Cell, FlatBuilder, Layout, StringsBuilder, Values, Vector};

/// A [`Vector`] under construction.
#[derive(Debug)]
pub struct VectorBuilder {
    pub(crate) values: GrowingValues,
    pub(crate) nulls: NullBufferBuilder,
}

#[derive(Debug)]
pub(crate) enum GrowingValues {
    Words(Vec<i64>),
    Wides(Vec<i128>),
    Bytes(StringsBuilder),
}

impl VectorBuilder {
    /// A builder with no rows.
    pub fn new(layout: Layout) -> Self {
        let values = match layout {
            Layout::Word | Layout::Float => GrowingValues::Words(Vec::new()),
            Layout::Wide => GrowingValues::Wides(Vec::new()),
            Layout::Bytes => GrowingValues::Bytes(StringsBuilder::default()),
        };
        Self { values, nulls: NullBufferBuilder::new(0) }
    }

    /// Makes room for `rows` more rows, whose [size](Vector::size_bytes) is about `size_bytes`.
    pub fn reserve(&mut self, rows: usize, size_bytes: usize) {
        match &mut self.values {
            GrowingValues::Words(words) => words.reserve(rows),
            GrowingValues::Wides(wides) => wides.reserve(rows),
            GrowingValues::Bytes(strings) => {
                strings.reserve(rows, size_bytes.saturating_sub(rows * 8));
            }
        }
    }

    /// Appends one value, which must be NULL or of this builder's layout.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell<'_>) {
        match (&mut self.values, cell) {
            (_, Cell::Null) => return self.push_nulls(1),
            (GrowingValues::Words(words), Cell::Word(word)) => words.push(word),
            (GrowingValues::Wides(wides), Cell::Wide(wide)) => wides.push(wide),
            (GrowingValues::Bytes(strings), Cell::Bytes(bytes)) => strings.flat().push(bytes),
            _ => unreachable!("a cell has the layout of its column"),
        }
        self.nulls.append_non_null();
    }

    /// Appends `rows` NULLs.
    pub fn push_nulls(&mut self, rows: usize) {
        match &mut self.values {
            GrowingValues::Words(words) => words.resize(words.len() + rows, 0),
            GrowingValues::Wides(wides) => wides.resize(wides.len() + rows, 0),
            GrowingValues::Bytes(strings) => {
                let FlatBuilder { offsets, data } = strings.flat();
                offsets.resize(offsets.len() + rows, data.len() as i64);
            }
        }
        self.nulls.append_n_nulls(rows);
    }

    /// Appends every row of `vector`, which must be of this builder's layout.
    pub fn append(&mut self, vector: &Vector) {
        match (&mut self.values, vector.values()) {
            (GrowingValues::Words(words), Values::Words(more)) => words.extend_from_slice(more),
            (GrowingValues::Wides(wides), Values::Wides(more)) => wides.extend_from_slice(more),
            (GrowingValues::Bytes(strings), Values::Bytes(more)) => strings.append(more),
            _ => unreachable!("the vectors of one column have one layout"),
        }
        vector.append_nulls_to(&mut self.nulls);
    }

    /// The vector.
    pub fn finish(mut self) -> Vector {
        let values = match self.values {
            GrowingValues::Words(words) => Values::Words(words.into()),
            GrowingValues::Wides(wides) => Values::Wides(wides.into()),
            GrowingValues::Bytes(strings) => Values::Bytes(strings.finish()),
        };
        Vector::new(values, self.nulls.finish())
    }
}
