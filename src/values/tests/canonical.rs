//! The quick loops agree with the general rule, which large strings always take.

use arrow_array::LargeStringArray;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::values::canonical::fit_canonical;

const TYPES: [&str; 5] = ["int", "float", "decimal(9,3)", "date", "timestamp"];

fn near_canonical() -> impl Strategy<Value = String> {
    let written = prop_oneof![
        r"-?[0-9]{0,17}",
        r"-?[0-9]{0,9}[.,][0-9]{0,9}",
        r"(0000|0001|19[0-9]{2}|9999)-[01][0-9]-[0-3][0-9]",
        r"20[0-9]{2}-0[1-9]-[0-3][0-9][ T][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\.[0-9]{0,7})?",
    ];
    let typo = prop::option::weighted(0.3, (any::<prop::sample::Index>(), "[-+ ./:e0Zé]"));
    (written, typo).prop_map(|(mut text, typo)| {
        if let Some((at, typo)) = typo.filter(|_| !text.is_empty()) {
            let at = at.index(text.len());
            text.replace_range(at..=at, &typo);
        }
        text
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn canonical_text_fits_and_is_inferred_as_any_text_is(
        text in near_canonical(),
        after in "[-.0-9]{0,20}",
        decimal_comma: bool,
    ) {
        let reading = with_comma(decimal_comma);
        let array = StringArray::from(vec![&*text, &*after]).slice(0, 1);
        for to in TYPES.map(column_type) {
            let Some(quick) = fit_canonical(&array, to, &reading) else { continue };
            let (general, misfits) = fit(&LargeStringArray::from(vec![&*text]), true, to, &reading);
            prop_assert!(misfits.is_empty() && quick == general, "{text} as {to}");
            let own = inferred(&[&text], &reading).unwrap();
            let is_no_wider = own == to || (own, to) == (ColumnType::Int, ColumnType::Float);
            prop_assert!(is_no_wider || matches!(to, ColumnType::Decimal { .. }), "{text} as {to}");
        }
    }
}

#[test]
fn the_usual_spellings_are_canonical() {
    let values = ["-123456789012345", "0.25", "-17.5", "2024-02-29", "2024-05-10 08:00:59.25"];
    for (to, value) in TYPES.into_iter().zip(values) {
        let array = StringArray::from(vec![Some(value), None]);
        let fitted = fit_canonical(&array, column_type(to), &Reading::default());
        assert!(fitted.is_some_and(|vector| vector.is_null(1)), "{value}");
    }
}

#[test]
fn days_are_counted_as_jiff_counts_them() {
    use jiff::civil::{Date, date};
    for day in Date::MIN.series(jiff::Span::new().days(97)).chain([Date::MAX, date(2000, 2, 29)]) {
        let expected = day.duration_since(date(1970, 1, 1)).as_secs();
        assert_eq!(crate::values::calendar::Moment::from(day).seconds, expected, "{day}");
    }
}
