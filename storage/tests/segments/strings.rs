//! Coded strings behave as the flat ones that they stand for.

use proptest::prelude::*;
use zstore_storage::{Batch, Cell, Field, FlatStrings, Layout, Strings, Values, Vector, Workers};

use crate::generate::{config, part};

/// Coded rows, and the same rows flat. Entries repeat, and some are not used.
fn both_ways() -> impl Strategy<Value = (Vector, Vector)> {
    let entries = prop::collection::vec("[ab]{0,2}|c{40}|c{29,32}[ab]", 1..12);
    let rows = prop::collection::vec(prop::option::weighted(0.9, 0..100_u32), 1..80);
    (entries, rows).prop_map(|(entries, rows)| {
        let ends = entries.iter().scan(0, |end, entry| {
            *end += entry.len() as i64;
            Some(*end)
        });
        let flat = FlatStrings::new(
            [0].into_iter().chain(ends).collect(),
            entries.concat().into_bytes().into(),
        );
        let code = |row: &Option<u32>| row.unwrap_or(0) % entries.len() as u32;
        let cell = |row: &Option<u32>| {
            row.map_or(Cell::Null, |_| Cell::Bytes(entries[code(row) as usize].as_bytes()))
        };
        let plain = Vector::from_cells(Layout::Bytes, rows.iter().map(cell));
        let coded = Strings::coded(flat, rows.iter().map(code).collect());
        (Vector::new(Values::Bytes(coded), plain.nulls().cloned()), plain)
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn joining_picking_and_storing_give_the_same_rows((a, flat_a) in both_ways(), (b, flat_b) in both_ways()) {
        let joined = Vector::concat(&[&flat_b, &a, &b, &flat_a, &a.slice(0..1)]);
        let expected = Vector::concat(&[&flat_b, &flat_a, &flat_b, &flat_a, &flat_a.slice(0..1)]);
        prop_assert_eq!(&joined, &expected);
        prop_assert_eq!(Vector::concat(&[&a, &a]), Vector::concat(&[&flat_a, &flat_a]));
        for step in [1, 7] {
            let rows: Vec<u32> = (0..joined.len() as u32).rev().step_by(step).collect();
            prop_assert_eq!(joined.take(&rows), expected.take(&rows));
        }
        let fields = [Field { id: 0, layout: Layout::Bytes }];
        let stored = part(&Workers::new(1, 1 << 30)?, &fields, &Batch::new(vec![joined]));
        prop_assert_eq!(stored.select_range(0..stored.rows()).vector(fields[0])?, expected);
    }

    #[test]
    fn rows_differ_just_where_their_values_do((a, flat_a) in both_ways(), (b, flat_b) in both_ways()) {
        let pairs = (0..a.len() as u32).flat_map(|row| (0..b.len() as u32).map(move |other| (row, other)));
        let (rows, others): (Vec<u32>, Vec<u32>) = pairs.clone().unzip();
        let expected: Vec<_> = pairs.map(|(x, y)| flat_a.cell(x as usize) != flat_b.cell(y as usize)).collect();
        for other in [&b, &flat_b] {
            let mut flags = vec![false; rows.len()];
            a.flag_unequal(&rows, other, &others, &mut flags);
            prop_assert_eq!(&flags, &expected);
        }
    }
}

#[test]
fn short_rows_do_not_keep_the_long_entries_of_others() {
    let long = vec![b'x'; 10_000];
    let cells = (0..300).map(|row| Cell::Bytes(if row == 0 { &long } else { b"ok" }));
    let fields = [Field { id: 0, layout: Layout::Bytes }];
    let batch = Batch::new(vec![Vector::from_cells(Layout::Bytes, cells)]);
    let stored = part(&Workers::new(1, 1 << 30).unwrap(), &fields, &batch);
    let whole = stored.select_range(0..300).vector(fields[0]).unwrap();
    for short in [
        stored.select_range(1..300).vector(fields[0]).unwrap(),
        whole.take(&(1..300).collect::<Vec<_>>()),
        Vector::concat(&[&whole.slice(1..299), &batch[0].slice(1..2)]),
    ] {
        let Values::Bytes(strings) = short.values() else { panic!("they are strings") };
        assert_eq!(short, batch[0].slice(1..300));
        assert!(strings.parts().0.buffer().len() < long.len());
    }
}
