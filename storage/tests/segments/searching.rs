use proptest::prelude::*;
use zstore_storage::{KeyRanges, Matches};

use crate::generate::{config, part, plain_order, table, workers};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn searches_find_what_a_scan_finds(
        (fields, batch) in table(900),
        workers in workers(),
        every in prop::sample::select(&[1, 5, 40][..]),
    ) {
        // Two thirds of the rows are stored, and keys are drawn from all of them.
        let sorted = batch.take(&plain_order(&batch));
        let kept: Vec<u32> = (0..sorted.len() as u32).filter(|row| row % 3 != 1).collect();
        let stored = sorted.take(&kept);
        let starts = sorted.group_starts();
        let sought: Vec<u32> = starts[..starts.len() - 1].iter().copied().step_by(every).collect();
        let keys = sorted.take(&sought);
        let part = part(&workers, &fields, &stored);

        let (mut expected, mut row) = (Matches::default(), 0);
        for key in 0..keys.len() {
            while row < stored.len() && stored.compare(row, &keys, key).is_lt() {
                row += 1;
            }
            prop_assert_eq!(part.lower_bound(&fields, &keys, key)?, row as u64);
            let span = part.span_of(&fields, &keys.slice(key..key + 1))?;
            let equal = (0..stored.len()).filter(|&row| stored.compare(row, &keys, key).is_eq());
            prop_assert!(key % 16 > 0 || span.eq(equal.map(|row| row as u64)));
            while row < stored.len() && stored.compare(row, &keys, key).is_eq() {
                expected.keys.push(key as u32);
                expected.positions.push(row as u64);
                row += 1;
            }
        }
        let mut spanned = Matches::default();
        part.find_spans(&fields, &keys)?.into_iter().for_each(|(key, span)| spanned.push(key, span));
        prop_assert_eq!(&spanned, &expected);
        prop_assert_eq!(part.find(&fields, &keys)?, expected);
    }

    #[test]
    fn key_ranges_cover_a_part_and_split_no_key((fields, batch) in table(900), workers in workers()) {
        let stored = batch.take(&plain_order(&batch));
        let (part, starts) = (part(&workers, &fields, &stored), stored.group_starts());
        let mut end = 0;
        for range in KeyRanges::new(std::slice::from_ref(&part), &fields, 500)? {
            let span = range?.span(&part)?;
            prop_assert_eq!(span.start, end);
            prop_assert!(starts.contains(&(span.end as u32)));
            end = span.end;
        }
        prop_assert_eq!(end, part.rows());
    }
}
