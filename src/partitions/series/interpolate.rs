//! Numbers on the straight line between two others.

use zstore_storage::{Cell, word_to_float};

use crate::ColumnType;
use crate::table::TableColumn;
use crate::values::float_word;

pub(super) fn is_number(column: &TableColumn) -> bool {
    matches!(column.column_type, ColumnType::Int | ColumnType::Float | ColumnType::Decimal { .. })
}

/// The value `part / whole` of the way from `a` to `b`, unless either is NULL.
pub(super) fn between(
    a: Cell,
    b: Cell,
    part: i64,
    whole: i64,
    of: ColumnType,
) -> Option<Cell<'static>> {
    Some(match (a, b) {
        (Cell::Word(a), Cell::Word(b)) if of == ColumnType::Float => {
            let (a, b, part, whole) =
                (word_to_float(a), word_to_float(b), part as f64, whole as f64);
            let near = a + (b - a) * part / whole;
            // The difference of two large floats can overflow, and that of two infinities is NaN.
            let weighted = || a * (1.0 - part / whole) + b * (part / whole);
            Cell::Word(float_word(if near.is_finite() { near } else { weighted() }))
        }
        (Cell::Word(a), Cell::Word(b)) => Cell::Word(exact(a.into(), b.into(), part, whole) as i64),
        (Cell::Wide(a), Cell::Wide(b)) => Cell::Wide(exact(a, b, part, whole)),
        _ => return None,
    })
}

/// Rounds halves away from zero. Each end is divided first, since 38 digits leave no room to multiply.
fn exact(a: i128, b: i128, part: i64, whole: i64) -> i128 {
    let (part, whole) = (i128::from(part), i128::from(whole));
    let rest = a.rem_euclid(whole) * (whole - part) + b.rem_euclid(whole) * part;
    let floor = a.div_euclid(whole) * (whole - part) + b.div_euclid(whole) * part + rest / whole;
    let twice_fraction = rest % whole * 2;
    floor + i128::from(twice_fraction > whole || twice_fraction == whole && floor >= 0)
}

#[cfg(test)]
mod tests {
    use super::exact;

    #[test]
    fn halves_round_away_from_zero_at_any_size() {
        assert_eq!([exact(0, 1, 1, 2), exact(0, -1, 1, 2), exact(2, -1, 1, 2)], [1, -1, 1]);
        assert_eq!([exact(0, 1, 1, 3), exact(0, -1, 2, 3)], [0, -1]);
        let most = 10i128.pow(38) - 1;
        assert_eq!(exact(-most, most, 2 << 50, 3 << 50), most / 3);
    }
}
