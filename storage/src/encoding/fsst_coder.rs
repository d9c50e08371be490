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
/// Masks for the first so many bytes of a word.
const FIRST_BYTES: [u64; 9] = {
    let (mut masks, mut count) = ([0; 9], 1);
    while count <= 8 {
        masks[count] = u64::MAX >> (64 - 8 * count);
        count += 1;
    }
    masks
};

/// A code, and how many bytes it stands for.
type Step = [u8; 2];

pub(super) struct Coder {
    /// The symbols of three bytes or more, by a hash of those three.
    long: Box<[Long; LONG_SLOTS]>,
    /// The step for each two bytes: their symbol, or else that of the first.
    pairs: Box<[Step; 1 << 16]>,
    /// For each number of bytes that a string has left, up to eight, what stands past its end.
    endings: [u64; 9],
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
        // Past a string's end stands the byte that the fewest symbols have after their start.
        // Those, mostly none, are not used, and so no symbol reaches past an end.
        let later_bytes = |&(symbol, length): &(u64, u8)| {
            symbol.to_le_bytes().into_iter().take(length.into()).skip(1)
        };
        let mut uses = [0; 256];
        symbols.iter().flat_map(later_bytes).for_each(|byte| uses[usize::from(byte)] += 1);
        let past_end = (0..=u8::MAX).min_by_key(|&byte| uses[usize::from(byte)]).unwrap_or(0);
        let ending = |left: usize| u64::from_le_bytes([past_end; 8]).unbounded_shl(left as u32 * 8);
        let steps: Vec<_> = symbols
            .iter()
            .zip(0..ESCAPE)
            .filter(|(symbol, _)| later_bytes(symbol).all(|byte| byte != past_end))
            .map(|(&(symbol, length), code)| (symbol, [code, length]))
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
                    let mask = FIRST_BYTES[usize::from(length)];
                    long[slot_of(symbol)] = Long { symbol: symbol & mask, mask, step };
                }
            }
        }
        let (Ok(long), Ok(pairs)) = (long.try_into(), pairs.try_into()) else {
            unreachable!("the tables are made in their sizes")
        };
        Self { long, pairs, endings: std::array::from_fn(ending) }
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
                let left = (end - at).min(8) as usize;
                *word = u64::from_le_bytes(bytes) & FIRST_BYTES[left] | self.endings[left];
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
