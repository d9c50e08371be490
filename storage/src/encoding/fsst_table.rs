//! Choosing the symbols of an FSST table.

use std::sync::{Arc, Mutex, PoisonError};

use super::fsst_coder::Coder;
use crate::FlatStrings;

const LEAST_SAMPLE_BYTES: usize = 4 << 10;
/// A slow drift passes each trial, so no table lasts for longer than this.
const MOST_CHUNKS: usize = 16;
/// A table is tried on about so many rows.
const TRIAL_ROWS: usize = 1024;

/// Each symbol and its length, in the order of their codes.
pub(super) type Symbols = Arc<[(u64, u8)]>;

/// The last table of one column of one file. Training costs half as much as coding a chunk, so the
/// next chunks use the same for as long as it suits them. Symbols are pieces of rows, and so are
/// never kept for another file, where they would outlive an erasure. Threads encode in any order, so
/// the same rows may get other tables in another run.
#[derive(Debug, Default)]
pub(crate) struct LastTable(Mutex<Option<Trained>>);

#[derive(Clone, Debug)]
struct Trained {
    symbols: Symbols,
    /// On the chunk that it was trained for.
    first: Trial,
    chunks: usize,
}

impl LastTable {
    /// The symbols for `strings`, and their coder.
    pub(super) fn suited_to(&self, strings: &FlatStrings) -> (Symbols, Coder) {
        let last = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last().as_mut().filter(|known| known.chunks < MOST_CHUNKS).map(|known| {
            known.chunks += 1;
            known.clone()
        });
        if let Some(Trained { symbols, first, .. }) = known {
            let coder = Coder::new(&symbols);
            if Trial::new(&coder, strings).is_like(&first) {
                return (symbols, coder);
            }
        }
        let symbols = train(strings);
        let coder = Coder::new(&symbols);
        let trained =
            Trained { symbols: symbols.clone(), first: Trial::new(&coder, strings), chunks: 1 };
        *last() = Some(trained);
        (symbols, coder)
    }
}

fn train(strings: &FlatStrings) -> Symbols {
    // Left to itself, training takes 16 KiB, and longer than all else that a small chunk needs.
    let every = (strings.data().len() / LEAST_SAMPLE_BYTES).min(strings.len() / 256).clamp(1, 17);
    let sample = strings.iter().filter(|value| !value.is_empty()).step_by(every).collect();
    let compressor = fsst::Compressor::train(&sample);
    let symbols = compressor.symbol_table().iter().map(|symbol| symbol.to_u64());
    symbols.zip(compressor.symbol_lengths().iter().copied()).take(compressor.n_symbols()).collect()
}

/// How a table codes some rows from all over a chunk. The figures are NaN where those are empty.
#[derive(Clone, Debug)]
struct Trial {
    codes_per_byte: f32,
    /// Each code's share of them.
    shares: [f32; 256],
}

impl Trial {
    fn new(coder: &Coder, strings: &FlatStrings) -> Self {
        let every = (strings.len() / TRIAL_ROWS).max(16) | 1;
        let sample = strings.take(&Vec::from_iter((0..strings.len() as u32).step_by(every)));
        let (codes, mut counts) = (coder.code(&sample).data, [0_u32; 256]);
        codes.iter().for_each(|&code| counts[usize::from(code)] += 1);
        Self {
            codes_per_byte: codes.len() as f32 / sample.data().len() as f32,
            shares: counts.map(|count| count as f32 / codes.len() as f32),
        }
    }

    /// Whether the text is of the same kind. Taking no more room does not show that: the table of
    /// random bytes saves nothing on any text. So the same codes must be about as frequent too.
    fn is_like(&self, first: &Self) -> bool {
        let moved = self.shares.iter().zip(&first.shares).map(|(now, was)| (now - was).abs() / 2.0);
        self.codes_per_byte <= first.codes_per_byte * 1.025 && moved.sum::<f32>() < 0.15
    }
}
