//! A table in any mix of spellings loads as the clean table or is refused, on its first day or later.

use arrow_array::RecordBatch;
use proptest::prelude::*;
use zstore::jiff::civil::{Date, date};
use zstore::{Input, Load, Result, Store, TableSpec};

use super::scratch::Scratch;

/// A count, a price in cents and a day. Each may be NULL.
type Row = (Option<i64>, Option<i64>, Option<Date>);

#[derive(Clone, Debug)]
struct Form {
    /// `None` is JSON.
    delimiter: Option<char>,
    /// The decimal mark, and what separates thousands.
    marks: (&'static str, &'static str),
    /// In these two, `#` stands for the number.
    negative: &'static str,
    money: &'static str,
    is_fullwidth: bool,
    date: &'static str,
    null: &'static str,
    key_suffix: &'static str,
}

const CLEAN: Form = Form {
    delimiter: Some(','),
    marks: (".", ""),
    negative: "-#",
    money: "#",
    is_fullwidth: false,
    date: "%Y-%m-%d",
    null: "",
    key_suffix: "",
};

fn forms() -> impl Strategy<Value = Form> {
    use prop::sample::select;
    let marks = [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u{a0}")];
    let dates =
        ["%Y-%m-%d", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%m-%d-%Y", "%d %b %Y", "%d/%m/%y"];
    (
        select(vec![Some(','), Some(';'), Some('\t'), None]),
        select(marks.to_vec()),
        select(vec!["-#", "(#)", "−#", "#-"]),
        select(vec!["#", "$#", "# €"]),
        prop::bool::weighted(0.2),
        select(dates.to_vec()),
        select(vec!["", "NULL"]),
        select(vec!["", "0"]),
    )
        .prop_map(
            |(delimiter, marks, negative, money, is_fullwidth, date, null, key_suffix)| Form {
                delimiter,
                marks,
                negative,
                money,
                is_fullwidth,
                date,
                null,
                key_suffix,
            },
        )
}

/// The first row has every value, so that each column has a type.
fn tables() -> impl Strategy<Value = Vec<Row>> {
    let number =
        || prop_oneof![-999..999_i64, -999_999..999_999_i64, -9_999_999_999..9_999_999_999_i64];
    let day = || (1990..2030_i16, 1..=12_i8, 1..=28_i8).prop_map(|(y, m, d)| date(y, m, d));
    let row = (prop::option::of(number()), prop::option::of(number()), prop::option::of(day()));
    ((number(), number(), day()), prop::collection::vec(row, 0..5)).prop_map(|(first, mut rows)| {
        rows.insert(0, (Some(first.0), Some(first.1), Some(first.2)));
        rows
    })
}

impl Form {
    fn number(&self, value: i64, is_money: bool) -> String {
        let whole = (value.abs() / if is_money { 100 } else { 1 }).to_string();
        let groups = whole.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap());
        let mut text = groups.collect::<Vec<_>>().join(self.marks.1);
        if is_money {
            text =
                self.money.replace('#', &format!("{text}{}{:02}", self.marks.0, value.abs() % 100));
        }
        let widen = |c: char| match c {
            '0'..='9' if self.is_fullwidth => char::from_u32(c as u32 + 0xfee0).unwrap(),
            _ => c,
        };
        let text: String = text.chars().map(widen).collect();
        if value < 0 { self.negative.replace('#', &text) } else { text }
    }

    /// The file's name, and its text.
    fn write(&self, rows: &[Row]) -> (&'static str, String) {
        let names = ["id", "count", "unit_price", "day"];
        let cells = rows.iter().enumerate().map(|(id, &(count, price, day))| {
            let point = if self.key_suffix.is_empty() { "" } else { self.marks.0 };
            [
                Some(format!("{id}{point}{}", self.key_suffix)),
                count.map(|count| self.number(count, false)),
                price.map(|price| self.number(price, true)),
                day.map(|day| day.strftime(self.date).to_string()),
            ]
        });
        let Some(delimiter) = self.delimiter else {
            let member = |(name, cell): (&&str, Option<String>)| match cell {
                Some(text) if text.parse::<f64>().is_ok() => format!("\"{name}\":{text}"),
                Some(text) => format!("\"{name}\":\"{text}\""),
                None => format!("\"{name}\":null"),
            };
            let object = |row| {
                format!("{{{}}}\n", Vec::from_iter(names.iter().zip(row).map(member)).join(","))
            };
            return ("in.jsonl", cells.map(object).collect());
        };
        let cell = |cell: Option<String>| match cell {
            Some(text) if text.contains(delimiter) => format!("\"{text}\""),
            cell => cell.unwrap_or(self.null.into()),
        };
        let lines = [names.map(String::from)].into_iter().chain(cells.map(|row| row.map(cell)));
        ("in.csv", lines.map(|line| line.join(&delimiter.to_string()) + "\n").collect())
    }
}

fn load(
    store: &Store,
    table: &str,
    day: i8,
    form: &Form,
    rows: &[Row],
) -> Result<Vec<RecordBatch>> {
    let (scratch, (name, text)) = (Scratch::new(), form.write(rows));
    let load = Load::snapshot(date(2024, 5, day)).table(TableSpec::new().key(["id"]));
    let mut txn = store.begin();
    txn.load(table, load, Input::new([scratch.open(name, text)]))?;
    txn.commit()?;
    store.view()?.history(table)?.versions().batches()?.collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]

    #[test]
    fn any_mix_of_spellings_gives_the_clean_table_or_a_refusal(rows in tables(), form in forms()) {
        // In JSON a string that is a plain number, as `"1.500"` is, stays a string.
        prop_assume!(form.delimiter.is_some() || form.marks.1 != ".");
        let scratch = Scratch::new();
        let store = Store::open_or_create(scratch.0.path().join("store")).unwrap();
        let clean = load(&store, "clean", 1, &CLEAN, &rows).unwrap();
        for (table, day) in [("first", 1), ("clean", 2)] {
            match load(&store, table, day, &form, &rows) {
                Ok(loaded) => prop_assert_eq!(&loaded, &clean, "{}", form.write(&rows).1),
                Err(error) => {
                    prop_assert!(error.to_string().contains("ambiguous"), "{error}");
                    let has_clues = form.marks.0 == "." || form.delimiter == Some(';');
                    prop_assert!(!has_clues || form.date.contains('/') || form.date.starts_with("%m"), "{error}");
                }
            }
        }
    }
}
