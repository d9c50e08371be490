use proptest::prelude::*;
use zstore_storage::{Batch, Cell, ErrorKind, Field, Layout, Segment, Vector, Workers};

use crate::generate::{TAG, column, config, part, table, workers, write};

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_way_of_reading_gives_what_was_written(
        (fields, batch) in table(1500),
        workers in workers(),
        every in prop::sample::select(&[2, 3, 20, 100][..]),
    ) {
        let part = part(&workers, &fields, &batch);
        let from = batch.len() / 5;
        let range = part.select_range(from as u64..part.rows());
        prop_assert_eq!(range.batch(&fields)?, batch.slice(from..batch.len()));

        let rows: Vec<u32> = (from as u32..batch.len() as u32).step_by(every).collect();
        let positions: Vec<u64> = rows.iter().map(|&row| row.into()).collect();
        prop_assert_eq!(part.select(&positions).batch(&fields)?, batch.take(&rows));

        for (&row, most) in rows.iter().zip(part.select(&positions).row_bytes(&fields)?) {
            let one = part.select(&[row.into()]);
            prop_assert!(one.batch(&fields)?.size_bytes() <= most);
            prop_assert!(most <= one.greatest_row_bytes(&fields));
        }

        let mut scratch = Vec::new();
        for (&field, vector) in fields.iter().zip(batch.columns()) {
            for &row in &positions {
                part.prefetch_row(part.block_of(row), row);
                part.prefetch_strings(part.block_of(row), row);
                prop_assert_eq!(part.cell(row, field, &mut scratch)?, vector.cell(row as usize));
            }
        }
    }
}

fn seeds(rows: u64) -> Vec<u64> {
    (0..rows).map(|row| (row + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)).collect()
}

#[test]
fn text_is_found_in_every_encoding_as_a_scan_finds_it() {
    let workers = Workers::new(1, 1 << 23).unwrap();
    for (shape, null_every) in (8..12).flat_map(|shape| [(shape, 0), (shape, 3)]) {
        let (layout, vector) = column(shape, null_every, &seeds(3000));
        let field = Field { id: 0, layout };
        let part = part(&workers, &[field], &Batch::new(vec![vector.clone()]));
        for cell in vector.cells().skip(7).step_by(450).chain([Cell::Bytes(b"")]) {
            let Cell::Bytes(text) = cell else { continue };
            let (shorter, longer) = (&text[..text.len().saturating_sub(1)], [text, b"\0"].concat());
            for text in [text, shorter, &longer] {
                let mut found = part.find_text(5..2990, field, text).unwrap();
                found.retain(|&row| !vector.is_null(row as usize));
                let equal = (5..2990).filter(|&row| vector.cell(row as usize) == Cell::Bytes(text));
                assert_eq!(found, Vec::from_iter(equal), "shape {shape}, {text:?}");
            }
        }
    }
}

#[test]
fn integers_of_every_width_are_read_from_any_row() {
    let (workers, field) =
        (Workers::new(1, 1 << 30).unwrap(), Field { id: 0, layout: Layout::Word });
    for width in 1..=64 {
        let words: Vec<i64> =
            seeds(600 + width).iter().map(|seed| (seed >> (64 - width)) as i64).collect();
        let part = part(&workers, &[field], &Batch::new(vec![words.clone().into()]));
        for (start, end) in
            (0..9).flat_map(|start| [start + 3, 17, words.len()].map(|end| (start, end)))
        {
            let read = part.select_range(start as u64..end as u64).vector(field).unwrap();
            assert_eq!(read.words(), &words[start..end], "{width} bits");
        }
        let most: Vec<u64> = (1..part.rows()).filter(|row| row % 7 > 0).collect();
        let expected = Vec::from_iter(most.iter().map(|&row| words[row as usize]));
        assert_eq!(part.select(&most).vector(field).unwrap().words(), expected, "{width} bits");
    }
}

#[test]
fn each_encoding_saves_what_it_should() {
    let workers = Workers::new(1, 1 << 30).unwrap();
    // Small numbers, a rising run, whole seconds, two decimals, four strings, e-mail addresses.
    for (shape, most_bits_per_row) in [(0, 4), (2, 4), (4, 11), (5, 16), (8, 3), (9, 80)] {
        let (layout, vector) = column(shape, 0, &seeds(10_000));
        let (bytes, _) = write(&workers, &[Field { id: 0, layout }], &Batch::new(vec![vector]));
        assert!(bytes.len() * 8 <= most_bits_per_row * 10_000, "shape {shape}: {}", bytes.len());
    }
}

#[test]
fn a_column_that_the_part_lacks_reads_as_null() {
    let field = Field { id: 0, layout: Layout::Word };
    let part =
        part(&Workers::new(1, 1 << 20).unwrap(), &[field], &Batch::new(vec![vec![7, 8].into()]));
    let added = part.select_range(0..2).vector(Field { id: 9, layout: Layout::Bytes });
    assert_eq!(added.unwrap(), Vector::null(Layout::Bytes, 2));
}

#[test]
fn any_changed_byte_is_damage_and_never_data() {
    let (fields, columns): (Vec<_>, Vec<_>) = (0..12)
        .map(|shape| {
            let (layout, vector) = column(shape, 4, &seeds(20));
            (Field { id: shape.into(), layout }, vector)
        })
        .unzip();
    let batch = Batch::new(columns);
    let (whole, written) = write(&Workers::new(1, 1 << 30).unwrap(), &fields, &batch);
    for at in 0..whole.len() {
        let mut bytes = whole.clone();
        bytes[at] ^= 1 << (at % 8);
        let opened = Segment::open("test.segment".into(), bytes.into(), written.checksum);
        if let Ok(segment) = &opened
            && let Ok(read) = segment.part(TAG).unwrap().select_range(0..20).batch(&fields)
        {
            assert_eq!(read, batch);
        }
        let error = opened.and_then(|segment| segment.verify()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Damaged);
        assert!(error.to_string().contains("test.segment"));
    }
}

#[test]
fn a_null_row_keeps_no_bytes_of_a_row_that_is_left_out() {
    let (workers, fields) =
        (Workers::new(1, 1 << 30).unwrap(), [Field { id: 0, layout: Layout::Bytes }]);
    let values = [Some("secret"), Some("one"), Some("two"), None];
    let cells =
        (0..400).map(|row| values[row % 4].map_or(Cell::Null, |v| Cell::Bytes(v.as_bytes())));
    let stored =
        part(&workers, &fields, &Batch::new(vec![Vector::from_cells(Layout::Bytes, cells)]));
    for rows in [4, 400] {
        let others: Vec<u64> = (0..rows).filter(|row| row % 4 != 0).collect();
        let (bytes, _) = write(&workers, &fields, &stored.select(&others).batch(&fields).unwrap());
        assert!(!bytes.windows(6).any(|run| run == b"secret"));
    }
}

/// Symbols could match across the end of a row, or into the zeros after the last.
#[test]
fn rows_of_few_bytes_in_any_length_read_back_from_their_symbols() {
    let value = |seed: u64| -> Vec<u8> {
        let byte = |at: u64| match seed.rotate_left(at as u32 * 5) % 64 {
            0 => (seed >> 8) as u8,
            pick => [0, 0, 255, b'a'][pick as usize % 4],
        };
        (0..(seed >> 40) % 41).map(byte).collect()
    };
    let values: Vec<_> = seeds(5000).into_iter().map(value).collect();
    let vector = Vector::from_cells(Layout::Bytes, values.iter().map(|value| Cell::Bytes(value)));
    let (workers, field) =
        (Workers::new(1, 1 << 30).unwrap(), Field { id: 0, layout: Layout::Bytes });
    let part = part(&workers, &[field], &Batch::new(vec![vector.clone()]));
    let all = part.select_range(0..part.rows());
    assert_eq!(all.vector(field).unwrap(), vector);
    // Only rows of symbols are sized by more than their length.
    assert!(all.row_bytes(&[field]).unwrap().iter().sum::<usize>() > vector.size_bytes());
}

fn stored_bytes(workers: &Workers, values: &[String]) -> usize {
    let cells = values.iter().map(|value| Cell::Bytes(value.as_bytes()));
    let batch = Batch::new(vec![Vector::from_cells(Layout::Bytes, cells)]);
    let fields = [Field { id: 0, layout: Layout::Bytes }];
    let read = part(workers, &fields, &batch).select_range(0..values.len() as u64).batch(&fields);
    assert_eq!(read.unwrap(), batch);
    write(workers, &fields, &batch).0.len()
}

#[test]
fn symbols_are_chosen_again_where_the_text_changes() {
    let workers = Workers::without_threads(1 << 23);
    let texts = |words: &str| {
        Vec::from_iter(seeds(9000).iter().map(|seed| format!("{words}{}", seed % 1_000_000)))
    };
    let random = seeds(9000).into_iter().map(|seed| {
        let noise =
            |at: u64| (seed ^ seed >> 29).wrapping_mul(at * 2 + 0x2545_f491_4f6c_dd1d) >> 58;
        String::from_iter((0..40).map(|at| char::from(b'0' + noise(at << 32) as u8)))
    });
    let second = texts("ПОСТОЯННЫЙ-КЛИЕНТ-");
    for first in [texts("a customer of long standing, "), random.collect()] {
        let apart = stored_bytes(&workers, &first) + stored_bytes(&workers, &second);
        let together = stored_bytes(&workers, &[first, second.clone()].concat());
        assert!(together < apart * 5 / 4, "{together} bytes together, and {apart} apart");
    }
}

#[test]
fn symbols_may_have_any_byte() {
    let (workers, fields) =
        (Workers::without_threads(1 << 30), [Field { id: 0, layout: Layout::Bytes }]);
    for byte in [1, b'a', 255] {
        let value = |seed: &u64| [&[byte; 40][..], &seed.to_le_bytes()[..3], &[byte; 21]].concat();
        let values = Vec::from_iter(seeds(5000).iter().map(value));
        let batch = Batch::new(vec![Vector::from_cells(
            Layout::Bytes,
            values.iter().map(|value| Cell::Bytes(value)),
        )]);
        assert_eq!(
            part(&workers, &fields, &batch).select_range(0..5000).batch(&fields).unwrap(),
            batch
        );
        let bytes = write(&workers, &fields, &batch).0.len();
        assert!(bytes < 5000 * 32, "{bytes} bytes with {byte}");
    }
}

#[test]
fn values_that_repeat_are_kept_once_in_whatever_order_they_come() {
    let (workers, values) = (Workers::without_threads(1 << 30), seeds(10_000));
    let orders: [fn(usize) -> usize; 3] =
        [|row| row / 6, |row| row % 10_000, |row| row * 77 % 9973];
    for order in orders {
        let rows = Vec::from_iter(
            (0..60_000).map(|row| format!("{:032x}", u128::from(values[order(row)]).pow(2))),
        );
        let bytes = stored_bytes(&workers, &rows);
        assert!(bytes < 10_000 * 36 + 60_000 * 2, "{bytes} bytes");
    }
}
