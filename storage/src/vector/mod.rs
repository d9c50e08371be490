//! Columns in memory. Every column type maps to one of a few layouts whose plain order is the
//! type's order, so that sorting, comparing and encoding need no knowledge of types.

mod batch;
mod builder;
mod flat;
mod strings;

use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder, ScalarBuffer};
pub use batch::Batch;
pub(crate) use builder::GrowingValues;
pub use builder::VectorBuilder;
pub use flat::FlatStrings;
pub(crate) use flat::{FlatBuilder, are_worth_coding, total_length};
pub use strings::Strings;
pub(crate) use strings::StringsBuilder;

/// How the values of a column are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bincode::Encode, bincode::Decode)]
pub enum Layout {
    /// 64-bit integers.
    Word,
    /// 64-bit floats, held as the words of [`float_to_word`].
    Float,
    /// 128-bit integers.
    Wide,
    /// Byte strings.
    Bytes,
}

/// A word that sorts as `value` does under [`f64::total_cmp`].
#[inline]
pub fn float_to_word(value: f64) -> i64 {
    flip_negative(value.to_bits() as i64)
}

/// The inverse of [`float_to_word`].
#[inline]
pub fn word_to_float(word: i64) -> f64 {
    f64::from_bits(flip_negative(word) as u64)
}

#[inline]
fn flip_negative(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

/// One value. NULL sorts first and equals itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// A value of [`Layout::Word`] or [`Layout::Float`].
    Word(i64),
    /// A value of [`Layout::Wide`].
    Wide(i128),
    /// A value of [`Layout::Bytes`].
    Bytes(&'a [u8]),
}

impl Cell<'_> {
    /// The word, unless the cell is NULL or of another layout.
    #[inline]
    pub fn word(self) -> Option<i64> {
        match self {
            Cell::Word(word) => Some(word),
            _ => None,
        }
    }
}

/// The values of a [`Vector`]. What stands in a NULL row means nothing.
#[derive(Clone, Debug)]
pub enum Values {
    /// [`Layout::Word`] and [`Layout::Float`].
    Words(ScalarBuffer<i64>),
    /// [`Layout::Wide`].
    Wides(ScalarBuffer<i128>),
    /// [`Layout::Bytes`].
    Bytes(Strings),
}

/// Some rows of one column. Cloning and slicing share the memory.
#[derive(Clone, Debug)]
pub struct Vector {
    values: Values,
    nulls: Option<NullBuffer>,
}

impl Vector {
    /// A vector of `values`. `nulls` must be as long as they are.
    pub fn new(values: Values, nulls: Option<NullBuffer>) -> Self {
        let vector = Self { values, nulls: nulls.filter(|nulls| nulls.null_count() > 0) };
        assert!(vector.nulls.as_ref().is_none_or(|nulls| nulls.len() == vector.len()));
        vector
    }

    /// `rows` NULLs.
    pub fn null(layout: Layout, rows: usize) -> Self {
        let mut builder = VectorBuilder::new(layout);
        builder.push_nulls(rows);
        builder.finish()
    }

    /// A vector of these cells, which must all be NULL or of `layout`.
    pub fn from_cells<'a>(layout: Layout, cells: impl IntoIterator<Item = Cell<'a>>) -> Self {
        let mut builder = VectorBuilder::new(layout);
        cells.into_iter().for_each(|cell| builder.push(cell));
        builder.finish()
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Words(words) => words.len(),
            Values::Wides(wides) => wides.len(),
            Values::Bytes(strings) => strings.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The values, NULL rows included.
    #[inline]
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Which rows have a value; `None` where all have.
    #[inline]
    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.nulls.as_ref()
    }

    /// The layout that holds these values. Floats are held as words.
    pub fn layout(&self) -> Layout {
        match self.values {
            Values::Words(_) => Layout::Word,
            Values::Wides(_) => Layout::Wide,
            Values::Bytes(_) => Layout::Bytes,
        }
    }

    /// The words of a vector that the caller knows to hold words.
    #[inline]
    pub fn words(&self) -> &[i64] {
        match &self.values {
            Values::Words(words) => words,
            _ => unreachable!("the caller asked for this column as words"),
        }
    }

    /// Whether `row` is NULL.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The value in `row`.
    #[inline(always)]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        if self.is_null(row) {
            return Cell::Null;
        }
        match &self.values {
            Values::Words(words) => Cell::Word(words[row]),
            Values::Wides(wides) => Cell::Wide(wides[row]),
            Values::Bytes(strings) => Cell::Bytes(strings.get(row)),
        }
    }

    /// Every value, in order.
    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        (0..self.len()).map(|row| self.cell(row))
    }

    /// The memory that these rows take with their strings flat. For coded ones it is an estimate.
    pub fn size_bytes(&self) -> usize {
        match &self.values {
            Values::Words(words) => words.len() * 8,
            Values::Wides(wides) => wides.len() * 16,
            Values::Bytes(strings) => strings.len() * 8 + strings.about_bytes(),
        }
    }

    /// A run of the rows.
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        let values = match &self.values {
            Values::Words(words) => Values::Words(words.slice(rows.start, rows.len())),
            Values::Wides(wides) => Values::Wides(wides.slice(rows.start, rows.len())),
            Values::Bytes(strings) => Values::Bytes(strings.slice(rows.clone())),
        };
        Self::new(values, self.nulls.as_ref().map(|nulls| nulls.slice(rows.start, rows.len())))
    }

    /// A copy of these rows, in this order.
    pub fn take(&self, rows: &[u32]) -> Self {
        let values = match &self.values {
            Values::Words(words) => Values::Words(gather(words, rows).into()),
            Values::Wides(wides) => Values::Wides(gather(wides, rows).into()),
            Values::Bytes(strings) => Values::Bytes(strings.take(rows)),
        };
        let nulls = self.nulls.as_ref().map(|nulls| {
            BooleanBuffer::collect_bool(rows.len(), |at| nulls.is_valid(rows[at] as usize)).into()
        });
        Self::new(values, nulls)
    }

    /// As [`take`](Self::take), with NULL for `None`.
    pub fn take_or_null(&self, rows: impl Iterator<Item = Option<u32>>) -> Self {
        let padded = Self::concat(&[self, &Self::null(self.layout(), 1)]);
        padded.take(&rows.map(|row| row.unwrap_or(self.len() as u32)).collect::<Vec<_>>())
    }

    /// Sets each flag for which `rows` of this vector and `other_rows` of `other` differ.
    pub fn flag_unequal(&self, rows: &[u32], other: &Self, other_rows: &[u32], flags: &mut [bool]) {
        let pairs = rows.iter().zip(other_rows).map(|(&a, &b)| (a as usize, b as usize));
        match (&self.values, &other.values) {
            (Values::Words(ours), Values::Words(theirs)) => {
                let (ours, theirs) = (&ours[..], &theirs[..]);
                self.flag(other, pairs.clone(), pairs.map(|(a, b)| ours[a] != theirs[b]), flags);
            }
            (Values::Bytes(ours), Values::Bytes(theirs)) => {
                self.flag(other, pairs, ours.differ(rows, theirs, other_rows).into_iter(), flags);
            }
            _ => {
                let differ = pairs.clone().map(|(a, b)| self.cell(a) != other.cell(b));
                self.flag(other, pairs, differ, flags);
            }
        }
    }

    /// `values_differ` says that of each pair of rows, and is wrong only where one is NULL.
    #[inline]
    fn flag(
        &self,
        other: &Self,
        pairs: impl Iterator<Item = (usize, usize)>,
        values_differ: impl Iterator<Item = bool>,
        flags: &mut [bool],
    ) {
        let flags = flags.iter_mut().zip(values_differ);
        if self.nulls.is_none() && other.nulls.is_none() {
            return flags.for_each(|(flag, differs)| *flag |= differs);
        }
        for ((flag, differs), (a, b)) in flags.zip(pairs) {
            let (ours, theirs) = (self.is_null(a), other.is_null(b));
            *flag |= (ours != theirs) | (differs & !ours);
        }
    }

    /// The rows of `vectors`, one after another. There must be at least one.
    pub fn concat(vectors: &[&Vector]) -> Self {
        if let [only] = vectors {
            return (*only).clone();
        }
        let strings = vectors.iter().filter_map(|vector| match &vector.values {
            Values::Bytes(strings) => Some(strings),
            _ => None,
        });
        if let Some(coded) = Strings::concat_codes(strings) {
            let mut nulls = NullBufferBuilder::new(coded.len());
            vectors.iter().for_each(|vector| vector.append_nulls_to(&mut nulls));
            return Self::new(Values::Bytes(coded), nulls.finish());
        }
        let mut builder = VectorBuilder::new(vectors[0].layout());
        builder.reserve(
            vectors.iter().map(|vector| vector.len()).sum(),
            vectors.iter().map(|vector| vector.size_bytes()).sum(),
        );
        vectors.iter().for_each(|vector| builder.append(vector));
        builder.finish()
    }

    fn append_nulls_to(&self, builder: &mut NullBufferBuilder) {
        match &self.nulls {
            Some(nulls) => builder.append_buffer(nulls),
            None => builder.append_n_non_nulls(self.len()),
        }
    }
}

fn gather<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    warm_for(values, rows.len());
    rows.iter().map(move |&row| values[row as usize]).collect()
}

/// Brings `values` into cache from start to end, if so many `reads` in any order would reach most of
/// their cache lines. That is many times faster than waiting for each line by itself.
fn warm_for<T: Copy>(values: &[T], reads: usize) {
    const LINE_BYTES: usize = 64;
    if size_of_val(values) / LINE_BYTES <= reads {
        for &value in values.iter().step_by(LINE_BYTES / size_of::<T>()) {
            std::hint::black_box(value);
        }
    }
}

impl From<Vec<i64>> for Vector {
    fn from(words: Vec<i64>) -> Self {
        Self::new(Values::Words(words.into()), None)
    }
}

impl PartialEq for Vector {
    fn eq(&self, other: &Self) -> bool {
        self.cells().eq(other.cells())
    }
}
