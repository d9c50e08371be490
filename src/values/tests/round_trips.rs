//! What is written as text is inferred and read back as the same value.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::values::calendar::{DAYS, MICROS};
use crate::values::{Time, Value, fit_value, to_value};
use zstore_storage::Cell;

fn assert_reads_back(value: Value, from: ColumnType) {
    let (text, reading) = (value.to_string(), Reading::default());
    let read = fit_value(&Value::from(&text), from, &reading).unwrap();
    assert_eq!(read, fit_value(&value, from, &reading).unwrap(), "{text}");
    assert_eq!(
        fitted(&StringArray::from(vec![&*text]), true, &from.to_string(), &reading),
        [&*text]
    );
    if !matches!(from, ColumnType::Decimal { .. } | ColumnType::Binary) {
        assert_eq!(inferred(&[&text], &reading), Some(from), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn output_reads_back(
        word: i64,
        days in DAYS,
        micros in MICROS,
        wide in 1 - 10_i128.pow(38)..10_i128.pow(38),
        scale in 0..=38_u8,
        bytes: Vec<u8>,
    ) {
        assert_reads_back(word.into(), ColumnType::Int);
        for float in [f64::from_bits(word as u64), days as f64 / 1000.0, micros as f64 / 7.0] {
            assert_reads_back((float + 0.0).into(), ColumnType::Float);
        }
        assert_reads_back(bytes.into(), ColumnType::Binary);
        for (cell, from) in [
            (Cell::Word(days), ColumnType::Date),
            (Cell::Word(micros), ColumnType::Timestamp),
            (Cell::Wide(wide), ColumnType::Decimal { precision: 38, scale }),
        ] {
            let value = to_value(cell, from);
            let stored = fit_value(&value, from, &Reading::default()).unwrap();
            prop_assert_eq!(stored.cell(0), cell);
            assert_reads_back(value, from);
        }
    }

    #[test]
    fn a_float_is_what_the_standard_parser_gives(text in r"-?[0-9]{1,12}\.[0-9]{1,12}(e-?[0-9]{1,2})?") {
        if let Ok(row) = fit_value(&Value::from(&text), ColumnType::Float, &Reading::default()) {
            prop_assert_eq!(to_value(row.cell(0), ColumnType::Float), Value::Float(text.parse().unwrap()));
        } else {
            prop_assert!(text.len() > 16);
        }
    }

    #[test]
    fn whatever_is_inferred_fits(
        values in prop::collection::vec(
            r"-?[0-9]{0,22}([.,][0-9]{0,24})?([eE][-+]?[0-9]{1,3})?|20[0-9]{2}[-/.0-9T :Z年+]{0,20}",
            1..3,
        ),
        decimal_comma: bool,
    ) {
        let values: Vec<_> = values.iter().map(String::as_str).collect();
        let found = inferred(&values, &with_comma(decimal_comma));
        prop_assert!(found.is_none_or(|found| found.validate().is_ok()));
        prop_assert!(Time::last_in(values[0]).is_none_or(|(_, at)| values[0].get(at).is_some()));
    }
}
