//! Testing rows, a column at a time.

use arrow_buffer::BooleanBuffer;
use zstore_storage::kernels::Kernels;
use zstore_storage::{Cell, FlatStrings, Strings, Values, Vector};

use super::condition::Accepted;
use super::like::Pattern;
use crate::ColumnType;
use crate::values::compare_cells;

/// A filter that knows its columns' types. It numbers them as
/// [`Filter::names`](super::Filter::names) lists them.
pub(crate) struct Predicate(pub(super) Test);

/// Values are vectors of their column's layout: one row to compare with, and sorted rows for `In`.
pub(super) enum Test {
    Constant(bool),
    All(Vec<Test>),
    Any(Vec<Test>),
    NotTrue(Box<Test>),
    IsNull { column: usize, negated: bool },
    Compare { column: usize, accepted: Accepted, value: Vector },
    CompareColumns { columns: [usize; 2], types: [ColumnType; 2], accepted: Accepted },
    In { column: usize, values: Vector, negated: bool },
    Like { column: usize, pattern: Pattern, negated: bool },
}

impl Predicate {
    /// Those of the `rows` of `columns` for which the condition is true.
    pub fn kept(&self, columns: &[Vector], rows: usize) -> Vec<u32> {
        self.0.holds(columns, rows).set_indices_u32().collect()
    }

    /// Each column that must equal a text for the condition to be true, with that text.
    pub fn required_texts(&self) -> Vec<(usize, &[u8])> {
        let (mut texts, mut required) = (Vec::new(), vec![&self.0]);
        while let Some(test) = required.pop() {
            match test {
                Test::All(parts) => required.extend(parts.iter().rev()),
                Test::Compare { column, accepted, value }
                    if !accepted.less && !accepted.greater =>
                {
                    if let Cell::Bytes(text) = value.cell(0) {
                        texts.push((*column, text));
                    }
                }
                _ => {}
            }
        }
        texts
    }
}

impl Test {
    pub fn holds(&self, columns: &[Vector], rows: usize) -> BooleanBuffer {
        let constant = |holds| match holds {
            true => BooleanBuffer::new_set(rows),
            false => BooleanBuffer::new_unset(rows),
        };
        let unless_null = |mask: BooleanBuffer, column: usize| match columns[column].nulls() {
            Some(nulls) => &mask & nulls.inner(),
            None => mask,
        };
        match self {
            Self::Constant(holds) => constant(*holds),
            Self::All(parts) => parts.iter().fold(constant(true), |mask, part| {
                let is_settled = mask.count_set_bits() == 0;
                if is_settled { mask } else { &mask & &part.holds(columns, rows) }
            }),
            Self::Any(parts) => {
                parts.iter().fold(constant(false), |mask, part| &mask | &part.holds(columns, rows))
            }
            Self::NotTrue(inner) => !&inner.holds(columns, rows),
            Self::IsNull { column, negated: true } => unless_null(constant(true), *column),
            Self::IsNull { column, negated: false } => !&unless_null(constant(true), *column),
            Self::Compare { column, accepted, value } => {
                unless_null(compare(&columns[*column], *accepted, value), *column)
            }
            Self::CompareColumns { columns: [a, b], types, accepted } => {
                let mask = compare_columns([&columns[*a], &columns[*b]], *types, *accepted);
                unless_null(unless_null(mask, *a), *b)
            }
            Self::In { column, values, negated } => {
                let found = find(&columns[*column], values);
                unless_null(if *negated { !&found } else { found }, *column)
            }
            Self::Like { column, pattern, negated } => {
                let Values::Bytes(texts) = columns[*column].values() else {
                    unreachable!("{LAYOUTS}")
                };
                let found = by_entry(texts, |entries| pattern.matches_among(entries));
                unless_null(if *negated { !&found } else { found }, *column)
            }
        }
    }
}

const LAYOUTS: &str = "the test was made for the column's type";

fn each<T>(values: &[T], holds: impl Fn(&T) -> bool) -> BooleanBuffer {
    BooleanBuffer::collect_bool(values.len(), |row| holds(&values[row]))
}

/// Where the rows are codes for fewer entries, only the entries are tested.
fn by_entry(texts: &Strings, test: impl Fn(&FlatStrings) -> BooleanBuffer) -> BooleanBuffer {
    match texts.parts() {
        (entries, Some(codes)) if entries.len() <= codes.len() => {
            let outcomes: Vec<bool> = test(entries).iter().collect();
            each(codes, |&code| outcomes[code as usize])
        }
        _ => test(&texts.to_flat()),
    }
}

fn each_text(texts: &Strings, holds: impl Fn(&[u8]) -> bool) -> BooleanBuffer {
    by_entry(texts, |all| BooleanBuffer::collect_bool(all.len(), |row| holds(all.get(row))))
}

fn compare(column: &Vector, accepted: Accepted, value: &Vector) -> BooleanBuffer {
    match (column.values(), value.values()) {
        (Values::Words(words), Values::Words(value)) => compare_words(words, accepted, value[0]),
        (Values::Wides(wides), Values::Wides(value)) => {
            each(wides, |own| accepted.has(own.cmp(&value[0])))
        }
        (Values::Bytes(texts), Values::Bytes(value)) if accepted.less == accepted.greater => {
            // Equality is mostly settled by the lengths.
            let (value, outcomes) = (value.get(0), [accepted.less, accepted.equal]);
            each_text(texts, |text| outcomes[usize::from(text == value)])
        }
        (Values::Bytes(texts), Values::Bytes(value)) => {
            let value = value.get(0);
            each_text(texts, |text| accepted.has(text.cmp(value)))
        }
        _ => unreachable!("{LAYOUTS}"),
    }
}

/// Either the accepted outcomes or the others include equality, and those are one range.
fn compare_words(words: &[i64], accepted: Accepted, value: i64) -> BooleanBuffer {
    let Accepted { less, greater, .. } = accepted.negated_if(!accepted.equal);
    let range = if less { i64::MIN } else { value }..=if greater { i64::MAX } else { value };
    let within = Kernels::best().within(words, range);
    if accepted.equal { within } else { !&within }
}

fn compare_columns(
    [a, b]: [&Vector; 2],
    types: [ColumnType; 2],
    accepted: Accepted,
) -> BooleanBuffer {
    let rows = a.len();
    match (a.values(), b.values()) {
        (Values::Words(a), Values::Words(b)) if types[0] == types[1] => {
            BooleanBuffer::collect_bool(rows, |row| accepted.has(a[row].cmp(&b[row])))
        }
        (Values::Bytes(a), Values::Bytes(b)) => {
            BooleanBuffer::collect_bool(rows, |row| accepted.has(a.get(row).cmp(b.get(row))))
        }
        _ => BooleanBuffer::collect_bool(rows, |row| {
            compare_cells([a.cell(row), b.cell(row)], types).is_some_and(|o| accepted.has(o))
        }),
    }
}

fn find(column: &Vector, sorted: &Vector) -> BooleanBuffer {
    match (column.values(), sorted.values()) {
        (Values::Words(words), Values::Words(sorted)) => {
            each(words, |word| sorted.binary_search(word).is_ok())
        }
        (Values::Wides(wides), Values::Wides(sorted)) => {
            each(wides, |wide| sorted.binary_search(wide).is_ok())
        }
        (Values::Bytes(texts), Values::Bytes(sorted)) => {
            let sorted: Vec<_> = (0..sorted.len()).map(|at| sorted.get(at)).collect();
            each_text(texts, |text| sorted.binary_search(&text).is_ok())
        }
        _ => unreachable!("{LAYOUTS}"),
    }
}
