//! Spelling strings in the symbols of an FSST table.
//!
//! Each step of one string waits for the step before, and where a short string ends cannot be
//! predicted. So many strings take one step each in turn, and those that have ended drop out.

use std::hint::select_unpredictable as select;

use super::fsst::ESCAPE;
use crate::FlatStrings;
use crate::vector::{FlatBuilder, total_length};

const ROWS_AT_ONCE: usize = 128;
const LONG_SLOTS: usize = 1 << 11;
/// Stands for the bytes past a string's end. No symbol that has it after its start is used, so none
/// reaches past an end. Text never has it.
const PAST_END: u8 = 0xff;
/// For each number of bytes that are left, up to eight, a word with `PAST_END` after them.
const ENDINGS: [u64; 9] = {
    let (mut endings, mut left) = ([0; 9], 0);
    while left < 8 {
        endings[left] = u64::from_le_bytes([PAST_END; 8]) << (left * 8);
        left += 1;
    }
    endings
};

/// A code, and how many bytes it stands for.
type Step = [u8; 2];

pub(super) struct Coder {
    /// The symbols of three bytes or more, by a hash of those three.
    long: Box<[Long; LONG_SLOTS]>,
    /// The step for each two bytes: their symbol, or else that of the first.
    pairs: Box<[Step; 1 << 16]>,
}

#[derive(Clone, Copy)]
struct Long {
    symbol: u64,
    mask: u64,
    step: Step,
}

/// A string that has not ended. Its codes start at twice its start, so escapes have room.
#[derive(Clone, Copy, Default)]
struct Cursor {
    at: u32,
    end: u32,
    written: u32,
    row: u32,
}

/// The hash of the FSST paper. Training keeps only one symbol for each of its slots.
#[inline]
fn slot_of(word: u64) -> usize {
    let prefix = word & 0xff_ffff;
    (prefix.wrapping_mul(2_971_215_073) ^ (prefix >> 15)) as usize % LONG_SLOTS
}

impl Coder {
    /// Takes each symbol and its length, in the order of their codes.
    pub fn new(symbols: &[(u64, u8)]) -> Self {
        let steps: Vec<_> = symbols
            .iter()
            .zip(0..ESCAPE)
            .map(|(&(symbol, length), code)| (symbol, [code, length]))
            .filter(|(symbol, step)| {
                !symbol.to_le_bytes()[..step[1].into()].iter().skip(1).any(|&byte| byte == PAST_END)
            })
            .collect();
        let mut singles = [[ESCAPE, 1]; 256];
        for &(symbol, step) in steps.iter().filter(|(_, step)| step[1] == 1) {
            singles[symbol as u8 as usize] = step;
        }
        let (mut pairs, mut long) =
            (singles.repeat(256), vec![Long { symbol: 1, mask: 0, step: [ESCAPE, 1] }; LONG_SLOTS]);
        for (symbol, step) in steps {
            match step[1] {
                ..2 => {}
                2 => pairs[symbol as u16 as usize] = step,
                length => {
                    let mask = u64::MAX >> (64 - 8 * length);
                    long[slot_of(symbol)] = Long { symbol: symbol & mask, mask, step };
                }
            }
        }
        let (Ok(long), Ok(pairs)) = (long.try_into(), pairs.try_into()) else {
            unreachable!("the tables are made in their sizes")
        };
        Self { long, pairs }
    }

    /// The codes of each row. The rows take 1 GiB at most.
    pub fn code(&self, strings: &FlatStrings) -> FlatBuilder {
        let (mut coded, mut text, mut codes) = (FlatBuilder::default(), Vec::new(), Vec::new());
        coded.offsets.reserve(strings.len());
        coded.data.reserve(strings.data().len());
        for first in (0..strings.len()).step_by(ROWS_AT_ONCE) {
            let offsets = &strings.offsets()[first..=strings.len().min(first + ROWS_AT_ONCE)];
            let (start, end) = (offsets[0], offsets[offsets.len() - 1]);
            text.clear();
            text.extend_from_slice(&strings.buffer()[start as usize..end as usize]);
            text.extend_from_slice(&[0; 8]);
            codes.resize(codes.len().max(text.len() * 2), 0);
            let (mut cursors, mut active) = ([Cursor::default(); ROWS_AT_ONCE], 0);
            let mut spans = [(0, 0); ROWS_AT_ONCE];
            for (ends, row) in offsets.windows(2).zip(0..) {
                let (at, end) = ((ends[0] - start) as u32, (ends[1] - start) as u32);
                cursors[active] = Cursor { at, end, written: at * 2, row };
                spans[row as usize] = (i64::from(at) * 2, i64::from(at) * 2);
                active += usize::from(at < end);
            }
            self.code_rows(&mut cursors, active, &text, &mut codes, &mut spans);
            let spans = spans[..offsets.len() - 1].iter().copied();
            coded.gather(&codes, spans.clone(), total_length(spans));
        }
        coded
    }

    /// Each round writes one code for each `active` cursor, and keeps those that go on at the front.
    /// It is three short loops, since the processor overlaps more turns of a short one.
    #[inline(never)]
    fn code_rows(
        &self,
        cursors: &mut [Cursor; ROWS_AT_ONCE],
        mut active: usize,
        text: &[u8],
        codes: &mut [u8],
        spans: &mut [(i64, i64); ROWS_AT_ONCE],
    ) {
        let (mut words, mut steps) = ([0; ROWS_AT_ONCE], [[0; 2]; ROWS_AT_ONCE]);
        while active > 0 {
            let words = &mut words[..active];
            for (word, &Cursor { at, end, .. }) in words.iter_mut().zip(&*cursors) {
                let bytes = text[at as usize..at as usize + 8].as_chunks().0[0];
                *word = u64::from_le_bytes(bytes) | ENDINGS[(end - at).min(8) as usize];
            }
            for (step, &word) in steps.iter_mut().zip(&*words) {
                let (long, pair) = (&self.long[slot_of(word)], &self.pairs[word as u16 as usize]);
                *step = *select(word & long.mask == long.symbol, &long.step, pair);
            }
            active = 0;
            for (index, (&word, &[code, length])) in words.iter().zip(&steps).enumerate() {
                let Cursor { at, end, written, row } = cursors[index];
                codes[written as usize..written as usize + 2].copy_from_slice(&[code, word as u8]);
                let (at, written) =
                    (at + u32::from(length), written + 1 + u32::from(code == ESCAPE));
                spans[row as usize % ROWS_AT_ONCE].1 = written.into();
                cursors[active % ROWS_AT_ONCE] = Cursor { at, end, written, row };
                active += usize::from(at < end);
            }
        }
    }
}
