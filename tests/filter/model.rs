//! Random conditions on tables of tiny blocks, against three-valued logic on one row at a time.

use std::cmp::Ordering;

use proptest::prelude::*;
use proptest::sample::select;
use zstore::jiff::civil::date;
use zstore::{Append, Input, Load, PartitionSpec};

use super::scratch::{Scratch, batch, ids, spec};

const SCHEMA: &str = "id:int a:int b:decimal(20,1) f:float s:string";

/// Numbers are counted in halves.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Value {
    Number(i64),
    Text(String),
}

/// The columns after `id`.
type Row = [Option<Value>; 4];
const NAMES: [&str; 4] = ["a", "b", "f", "s"];

#[derive(Clone, Debug)]
enum Operand {
    Column(usize),
    Literal(Option<Value>),
}

#[derive(Clone, Debug)]
enum Condition {
    Compare(Operand, &'static str, Operand),
    Between(Operand, bool, Operand, Operand),
    In(Operand, bool, Vec<Operand>),
    IsNull(Operand, bool),
    Distinct(Operand, Operand),
    Like(bool, String),
    Is(Box<Condition>, bool, bool),
    Not(Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
}

fn text(value: &Value) -> String {
    match value {
        Value::Number(halves) => (*halves as f64 / 2.0).to_string(),
        Value::Text(text) => text.clone(),
    }
}

impl Operand {
    fn sql(&self) -> String {
        match self {
            Self::Column(at) => NAMES[*at].into(),
            Self::Literal(None) => "NULL".into(),
            Self::Literal(Some(Value::Text(text))) => format!("'{text}'"),
            Self::Literal(Some(number)) => text(number),
        }
    }

    fn value<'a>(&'a self, row: &'a Row) -> Option<&'a Value> {
        match self {
            Self::Column(at) => row[*at].as_ref(),
            Self::Literal(value) => value.as_ref(),
        }
    }
}

fn or(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

fn and(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

fn like(text: &[char], pattern: &[char]) -> bool {
    match pattern {
        [] => text.is_empty(),
        ['%', rest @ ..] => (0..=text.len()).any(|at| like(&text[at..], rest)),
        [next, rest @ ..] => {
            text.first().is_some_and(|own| own == next || *next == '_') && like(&text[1..], rest)
        }
    }
}

impl Condition {
    fn sql(&self) -> String {
        let not = |negated: &bool| if *negated { "NOT " } else { "" };
        match self {
            Self::Compare(a, operator, b) => format!("{} {operator} {}", a.sql(), b.sql()),
            Self::Between(a, negated, low, high) => {
                format!("{} {}BETWEEN {} AND {}", a.sql(), not(negated), low.sql(), high.sql())
            }
            Self::In(a, negated, list) => {
                let list: Vec<_> = list.iter().map(Operand::sql).collect();
                format!("{} {}IN ({})", a.sql(), not(negated), list.join(", "))
            }
            Self::IsNull(a, negated) => format!("{} IS {}NULL", a.sql(), not(negated)),
            Self::Distinct(a, b) => format!("{} IS DISTINCT FROM {}", a.sql(), b.sql()),
            Self::Like(negated, pattern) => format!("s {}LIKE '{pattern}'", not(negated)),
            Self::Is(inner, negated, truth) => {
                format!("({}) IS {}{truth}", inner.sql(), not(negated))
            }
            Self::Not(inner) => format!("NOT ({})", inner.sql()),
            Self::And(a, b) => format!("{} AND {}", a.sql(), b.sql()),
            Self::Or(a, b) => format!("({} OR {})", a.sql(), b.sql()),
        }
    }

    fn truth(&self, row: &Row) -> Option<bool> {
        let compare = |a: &Operand, operator: &str, b: &Operand| {
            Some(operator.contains(match a.value(row)?.partial_cmp(b.value(row)?)? {
                Ordering::Less => '<',
                Ordering::Equal => '=',
                Ordering::Greater => '>',
            }))
        };
        match self {
            Self::Compare(a, operator, b) => compare(a, operator, b),
            Self::Between(a, negated, low, high) => {
                Some(and(compare(a, ">=", low), compare(a, "<=", high))? != *negated)
            }
            Self::In(a, negated, list) => {
                Some(list.iter().map(|b| compare(a, "=", b)).fold(Some(false), or)? != *negated)
            }
            Self::IsNull(a, negated) => Some(a.value(row).is_none() != *negated),
            Self::Distinct(a, b) => Some(a.value(row) != b.value(row)),
            Self::Like(negated, pattern) => {
                let [own, pattern] =
                    [&text(row[3].as_ref()?), pattern].map(|t| Vec::from_iter(t.chars()));
                Some(like(&own, &pattern) != *negated)
            }
            Self::Is(inner, negated, truth) => Some((inner.truth(row) == Some(*truth)) != *negated),
            Self::Not(inner) => inner.truth(row).map(|truth| !truth),
            Self::And(a, b) => and(a.truth(row), b.truth(row)),
            Self::Or(a, b) => or(a.truth(row), b.truth(row)),
        }
    }
}

fn nullable(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Option<Value>> {
    prop::option::weighted(0.8, values)
}

fn numbers(step: i64) -> impl Strategy<Value = Option<Value>> {
    nullable((-4..5_i64).prop_map(move |number| Value::Number(number * step)))
}

fn words(alphabet: &'static [char], longest: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(alphabet), 0..=longest).prop_map(String::from_iter)
}

fn texts() -> impl Strategy<Value = Option<Value>> {
    nullable(words(&['a', 'b', '张'], 3).prop_map(Value::Text))
}

fn tests_of(operand: BoxedStrategy<Operand>) -> impl Strategy<Value = Condition> {
    let (one, flag) = (|| operand.clone(), any::<bool>());
    let operators = select(&["=", "<>", "<", "<=", ">", ">="][..]);
    prop_oneof![
        3 => (one(), operators, one()).prop_map(|(a, op, b)| Condition::Compare(a, op, b)),
        1 => (one(), flag, one(), one()).prop_map(|(a, not, b, c)| Condition::Between(a, not, b, c)),
        2 => (one(), flag, prop::collection::vec(one(), 1..4))
            .prop_map(|(a, not, list)| Condition::In(a, not, list)),
        1 => (one(), flag).prop_map(|(a, not)| Condition::IsNull(a, not)),
        1 => (one(), one()).prop_map(|(a, b)| Condition::Distinct(a, b)),
    ]
}

fn conditions() -> impl Strategy<Value = Condition> {
    let number =
        prop_oneof![(0..3_usize).prop_map(Operand::Column), numbers(1).prop_map(Operand::Literal)];
    let string = prop_oneof![Just(Operand::Column(3)), texts().prop_map(Operand::Literal)];
    let like = (any::<bool>(), words(&['a', 'b', '张', '%', '%', '_'], 5));
    let like = like.prop_map(|(not, pattern)| Condition::Like(not, pattern));
    let tests =
        prop_oneof![2 => tests_of(number.boxed()), 1 => tests_of(string.boxed()), 1 => like];
    tests.prop_recursive(3, 8, 2, |inner| {
        let inner = inner.prop_map(Box::new);
        prop_oneof![
            inner.clone().prop_map(Condition::Not),
            (inner.clone(), any::<[bool; 2]>())
                .prop_map(|(a, [not, is])| Condition::Is(a, not, is)),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| Condition::And(a, b)),
            (inner.clone(), inner).prop_map(|(a, b)| Condition::Or(a, b)),
        ]
    })
}

fn lines<'a>(rows: impl Iterator<Item = (usize, &'a Row)>) -> Vec<String> {
    let cells = |row: &Row| row.each_ref().map(|cell| cell.as_ref().map_or("-".into(), text));
    rows.map(|(id, row)| format!("{id};{}", cells(row).join(";"))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, failure_persistence: None, ..Default::default() })]

    #[test]
    fn filters_keep_what_three_valued_logic_keeps(
        rows in prop::collection::vec((numbers(2), numbers(1), numbers(1), texts()), 2..30),
        conditions in prop::collection::vec(conditions(), 40),
        memory_bytes in select(&[2_000, 8_000, 1 << 20][..]),
    ) {
        let rows: Vec<Row> = rows.into_iter().map(Into::into).collect();
        let scratch = Scratch::new(memory_bytes);
        let all = batch(SCHEMA, &lines(rows.iter().enumerate()));
        // The second day changes every other key, so that its read merges two segments.
        let first = rows.iter().enumerate().map(|(id, row)| (id, if id % 2 == 0 { row } else { &rows[0] }));
        let create = Load::increment(date(2024, 5, 1)).table(spec(SCHEMA).key(["id"]));
        scratch.load("history", create, batch(SCHEMA, &lines(first)));
        scratch.load("history", Load::increment(date(2024, 5, 2)), all.clone());
        scratch.overwrite("parts", spec(SCHEMA).partition_by(["a", "s"]), all.clone());
        let current = scratch.store.view()?.history("history")?.current();

        for condition in conditions {
            let is_kept = |&id: &i64| condition.truth(&rows[id as usize]) == Some(true);
            let expected: Vec<i64> = (0..rows.len() as i64).filter(is_kept).collect();
            let sql = condition.sql();
            prop_assert_eq!(&ids(&current, &sql)?, &expected, "{}", sql);
            let mut of_partitions = ids(&scratch.rows("parts"), &sql)?;
            of_partitions.sort_unstable();
            prop_assert_eq!(&of_partitions, &expected, "{}", sql);

            let append = Append::new(PartitionSpec::new()).table(spec(SCHEMA));
            let input = Input::from(all.clone()).filter(sql.parse()?);
            let appended = scratch.store.begin().append("copy", append, input)?;
            prop_assert_eq!(appended.rows, expected.len() as u64, "{}", sql);
        }
    }
}
