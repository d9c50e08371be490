//! Choosing the symbols of an FSST table.

use std::sync::{Arc, Mutex, PoisonError};

use super::fsst_coder::Coder;
use crate::FlatStrings;

const LEAST_SAMPLE_BYTES: usize = 4 << 10;
/// A table that suited its own chunk badly would suit any other as well, so none lasts for longer.
const MOST_CHUNKS: usize = 16;
/// A table is tried on so many rows.
const TRIAL_ROWS: usize = 1024;
/// How much more room a trial may take than the table's first one.
const TOLERANCE: f64 = 1.025;

/// Each symbol and its length, in the order of their codes.
pub(super) type Symbols = Arc<[(u64, u8)]>;

/// The last table of one column of one file. Training costs half as much as coding a chunk, so the
/// next chunks use the same for as long as it suits them. Symbols are pieces of rows, and so are
/// never kept for another file, where they would outlive an erasure.
#[derive(Debug, Default)]
pub(crate) struct LastTable(Mutex<Option<Trained>>);

#[derive(Clone, Debug)]
struct Trained {
    symbols: Symbols,
    /// The codes for each byte of its first trial.
    ratio: f64,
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
        if let Some(Trained { symbols, ratio, .. }) = known {
            let coder = Coder::new(&symbols);
            if trial(&coder, strings) <= ratio * TOLERANCE {
                return (symbols, coder);
            }
        }
        let symbols = train(strings);
        let coder = Coder::new(&symbols);
        let trained =
            Trained { symbols: symbols.clone(), ratio: trial(&coder, strings), chunks: 1 };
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

/// The codes for each byte of some rows from all over `strings`. It is NaN where those are empty.
fn trial(coder: &Coder, strings: &FlatStrings) -> f64 {
    let every = (strings.len() / TRIAL_ROWS).max(16) | 1;
    let sample = strings.take(&Vec::from_iter((0..strings.len() as u32).step_by(every)));
    coder.code(&sample).data.len() as f64 / sample.data().len() as f64
}
