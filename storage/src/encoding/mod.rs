//! Light encodings: any one value decodes alone, and a run of them at nearly memory speed.
//! A *chunk* is one column of one block.

mod decode;
mod dictionary;
mod distinct;
mod encode;
mod floats;
mod fsst;
mod fsst_coder;
mod fsst_table;
mod integers;
pub(crate) mod pages;
mod plain;
mod rows;

use dictionary::Dictionary;
pub(crate) use distinct::distinct;
pub(crate) use encode::Effort;
use fsst::Fsst;
pub(crate) use fsst_table::LastTable;
use integers::Integers;
pub(crate) use pages::Pages;
use plain::Plain;
pub(crate) use rows::BlockRows;

use crate::{Cell, Layout};

/// What a segment's footer says of a chunk.
#[derive(Clone, Debug, bincode::Encode, bincode::Decode)]
pub(crate) struct Chunk {
    /// Where the chunk starts in its file.
    pub offset: u64,
    /// Its length, without the checksums that follow it.
    pub data_bytes: u32,
    pub salt: u32,
    /// The most memory that its rows take when decoded.
    pub decoded_bytes: u32,
    /// 1 for each row that has a value; `None` where all have, or none has.
    validity: Option<Integers>,
    values: Encoding,
    /// The least and the greatest value, where there are values and they are short.
    bounds: Option<(Bound, Bound)>,
}

#[derive(Clone, Debug, bincode::Encode, bincode::Decode)]
enum Encoding {
    Null,
    Integers(Integers),
    ScaledFloats {
        exponent: u8,
        integers: Integers,
    },
    /// `(high << 64) + low`, with both signed, so that `high` is 0 for all that fit 64 bits.
    Wides {
        low: Integers,
        high: Integers,
    },
    Plain(Plain),
    Dictionary(Dictionary),
    Fsst(Fsst),
}

#[derive(Clone, Debug, bincode::Encode, bincode::Decode)]
enum Bound {
    Word(i64),
    Wide(i128),
    Bytes(Vec<u8>),
}

impl Bound {
    fn cell(&self) -> Cell<'_> {
        match self {
            Bound::Word(word) => Cell::Word(*word),
            Bound::Wide(wide) => Cell::Wide(*wide),
            Bound::Bytes(bytes) => Cell::Bytes(bytes),
        }
    }
}

/// What is known of one column of one block without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statistics<'a> {
    /// Whether any row is NULL.
    pub has_nulls: bool,
    /// Whether any row is not NULL.
    pub has_values: bool,
    /// The least and the greatest value, where they are known.
    pub bounds: Option<(Cell<'a>, Cell<'a>)>,
}

impl Statistics<'_> {
    pub(crate) const ALL_NULL: Self = Self { has_nulls: true, has_values: false, bounds: None };
}

impl Chunk {
    pub fn statistics(&self) -> Statistics<'_> {
        match self.values {
            Encoding::Null => Statistics::ALL_NULL,
            _ => Statistics {
                has_nulls: self.validity.is_some(),
                has_values: true,
                bounds: self.bounds.as_ref().map(|(min, max)| (min.cell(), max.cell())),
            },
        }
    }

    /// Whether the chunk decodes to values of `layout`.
    pub fn holds(&self, layout: Layout) -> bool {
        match self.values {
            Encoding::Null => true,
            Encoding::Integers(_) => matches!(layout, Layout::Word | Layout::Float),
            Encoding::ScaledFloats { .. } => layout == Layout::Float,
            Encoding::Wides { .. } => layout == Layout::Wide,
            Encoding::Plain(_) | Encoding::Dictionary(_) | Encoding::Fsst(_) => {
                layout == Layout::Bytes
            }
        }
    }
}
