//! Each kernel, with each set of instructions that this processor has, against its scalar twin.

use proptest::collection::vec;
use proptest::prelude::*;
use zstore_storage::kernels::{Formula, GROUP, Kernels, WIDEST_UNALIGNED};

fn words() -> impl Strategy<Value = Vec<i64>> {
    vec(prop_oneof![any::<i64>(), -3..3_i64, Just(i64::MIN), Just(i64::MAX)], 1..70)
}

fn pack_bit_by_bit(codes: &[u64], width: usize) -> Vec<u8> {
    let mut bytes = vec![0; (codes.len() * width).div_ceil(8) + 8];
    for bit in 0..codes.len() * width {
        bytes[bit / 8] |= ((codes[bit / width] >> (bit % width) & 1) as u8) << (bit % 8);
    }
    bytes
}

#[test]
fn every_width_packs_and_unpacks() {
    let formulas = [(0, 1, 0), (-5, 1, 70_000), (i64::MAX, 1000, 0), (7, u64::MAX, u64::MAX / 3)];
    for width in (1..=WIDEST_UNALIGNED).chain([64]) {
        let (bits, largest) = (usize::from(width), u64::MAX >> (64 - width));
        for count in [1, 8, 77, 512, 1100] {
            let code =
                |row: usize| (row as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - width);
            let codes = Vec::from_iter((0..count).map(code));
            let expected = pack_bit_by_bit(&codes, bits);
            for (kernels, (base, step, slope)) in
                Kernels::all().into_iter().flat_map(|own| formulas.map(|formula| (own, formula)))
            {
                let mut packed = vec![9];
                let rows = vec![0; count];
                assert_eq!(kernels.pack(&rows, |row, _| code(row), largest, &mut packed), width);
                assert_eq!(packed[1..], expected, "{kernels:?}, {width} bits");

                let (formula, mut values) = (Formula { base, step, slope }, Vec::new());
                let done =
                    kernels.unpack(&expected, width, (40, count / GROUP), formula, &mut values);
                assert!((count / GROUP - done) * bits <= 2 * bits + 8);
                let twin = (0..done * GROUP).map(|row| formula.value(codes[row], 40 + row));
                assert_eq!(values, Vec::from_iter(twin), "{kernels:?}, {width} bits");
            }
        }
    }
}

proptest! {
    #[test]
    fn minima_and_order(mut values in words(), is_sorted: bool) {
        if is_sorted {
            values.sort();
        }
        let twin = (*values.iter().min().unwrap(), *values.iter().max().unwrap());
        for kernels in Kernels::all() {
            prop_assert_eq!(kernels.extremes(&values), twin);
            prop_assert_eq!(kernels.never_falls(&values), values.is_sorted());
        }
    }

    #[test]
    fn comparing_and_filtering(values in words(), ends in words()) {
        let range = ends[0]..=ends[ends.len() - 1];
        let twin = Vec::from_iter(values.iter().map(|value| range.contains(value)));
        let kept = Vec::from_iter(values.iter().copied().filter(|value| range.contains(value)));
        for kernels in Kernels::all() {
            let (within, mut values) = (kernels.within(&values, range.clone()), values.clone());
            prop_assert_eq!(&Vec::from_iter(&within), &twin);
            let passed = kernels.test_pairs(&values, &ends.repeat(70), |value, _| range.contains(&value));
            prop_assert_eq!(&passed[..within.values().len()], within.values());
            let count = kernels.retain(&mut values, within.values());
            prop_assert_eq!(&values[..count], &kept);
        }
    }

    #[test]
    fn lower_bounds(lists in vec(words(), 0..5), mut sought in words(), most in 1..70_usize) {
        let mut values = lists.concat();
        sought.truncate(most);
        values.sort();
        sought.sort();
        let less = |word: &i64| values.iter().filter(|&value| value < word).count() as u32;
        for kernels in Kernels::all() {
            prop_assert_eq!(kernels.lower_bounds(&values, &sought), Vec::from_iter(sought.iter().map(less)));
        }
    }

    #[test]
    fn hashing(values in words(), seed: u64, multiplier: u64) {
        let values = Vec::from_iter(values.into_iter().map(|value| value as u64));
        let products = values.iter().map(|word| u128::from(word ^ seed) * u128::from(multiplier));
        let twin = Vec::from_iter(products.map(|product| product as u64 ^ (product >> 64) as u64));
        for kernels in Kernels::all() {
            let mut hashes = values.clone();
            kernels.hash(&mut hashes, seed, multiplier);
            prop_assert_eq!(&hashes, &twin);
        }
    }
}
