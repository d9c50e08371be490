//! Random writes of every kind, against a map of lists.

use std::collections::BTreeMap;

use proptest::prelude::*;
use zstore::{
    Alter, Append, Column, ColumnType, ErrorKind, OnEmpty, Overwrite, PartitionSpec, TableSpec,
    Transaction, Value,
};

use super::fixture::{Fixture, Row, batch, rows};

/// Three values of each type, in their order. A key's parts count them from 1, and 0 is NULL.
const TYPES: [(&str, [&str; 3]); 9] = [
    ("bool", ["false", "true", "true"]),
    ("int", ["-9223372036854775808", "-1", "256"]),
    ("float", ["-1.5", "0.0", "NaN"]),
    ("decimal(5,2)", ["-1.50", "0.00", "10.25"]),
    ("decimal(30,1)", ["-100000000000000000000.5", "0.1", "100000000000000000000.5"]),
    ("string", ["", "NULL", "x/\0../y"]),
    ("binary", ["", "\0", "\0a"]),
    ("date", ["1969-12-31", "2024-05-01", "9999-12-31"]),
    ("timestamp", ["1969-12-31T23:59:59", "2024-05-01T00:00:00", "2024-05-01T00:00:01"]),
];
const POLICIES: [Option<OnEmpty>; 4] =
    [None, Some(OnEmpty::Keep), Some(OnEmpty::Clear), Some(OnEmpty::Fail)];

type Key = Vec<usize>;
type Statics = Vec<Option<usize>>;

#[derive(Clone, Debug)]
enum Action {
    Overwrite {
        on_empty: Option<OnEmpty>,
        prune: bool,
    },
    Append,
    Truncate,
    Drop,
    Compact,
    /// The rows whose numbers are in this range.
    Erase(u64, u64),
    /// There and back.
    Rename,
    AddColumn,
    DropColumn,
    WidenNumber,
}

#[derive(Clone, Debug)]
struct Step {
    action: Action,
    statics: Statics,
    keys: Vec<Key>,
    /// Whether the input has the static columns too.
    is_wide: bool,
}

struct Model {
    fixture: Fixture,
    types: Vec<usize>,
    /// Each row is known by its number.
    partitions: BTreeMap<Key, Vec<u64>>,
    written: u64,
    /// The number of the first row that has the added column.
    extra_from: Option<u64>,
    /// An erase may leave a file with no rows, whose removal is a commit that changes no answer.
    has_erased: bool,
}

impl Model {
    fn new(types: Vec<usize>, memory_bytes: usize) -> Self {
        let partitions = types.is_empty().then(Default::default).into_iter().collect();
        let fixture = Fixture::with_memory(memory_bytes);
        let model =
            Self { fixture, types, partitions, written: 0, extra_from: None, has_erased: false };
        let partition_by = (0..model.types.len()).map(|at| format!("p{at}"));
        let spec = TableSpec::new().columns(model.columns()).partition_by(partition_by);
        model.fixture.commit(|txn| txn.create_table("t", spec)).unwrap();
        model
    }

    /// The partition columns stand in reverse, so that their order is not the table's.
    fn columns(&self) -> Vec<Column> {
        let mut columns = vec![Column::new("n", ColumnType::Int)];
        let types = self.types.iter().enumerate().rev();
        columns.extend(
            types.map(|(at, &of)| Column::new(format!("p{at}"), TYPES[of].0.parse().unwrap())),
        );
        columns.extend(self.extra_from.map(|_| Column::new("extra", ColumnType::String)));
        columns
    }

    fn text(&self, column: usize, part: usize) -> Option<String> {
        Some(TYPES[self.types[column]].1[part.checked_sub(1)?].into())
    }

    fn values(&self, key: &Key) -> Row {
        key.iter().enumerate().map(|(column, &part)| self.text(column, part)).collect()
    }

    fn row(&self, key: &Key, number: u64) -> Row {
        let extra = self.extra_from.map(|from| (number >= from).then(|| format!("e{number}")));
        let values = self.values(key).into_iter().rev();
        [Some(number.to_string())].into_iter().chain(values).chain(extra).collect()
    }

    fn spec(&self, statics: &Statics) -> PartitionSpec {
        let named = statics.iter().enumerate().filter_map(|(at, part)| Some((at, (*part)?)));
        named.fold(PartitionSpec::new(), |spec, (at, part)| {
            let value: Value = match TYPES[self.types[at]].0 {
                "binary" => self.text(at, part).map(String::into_bytes).into(),
                _ => self.text(at, part).into(),
            };
            spec.value(format!("p{at}"), value)
        })
    }

    fn matching(&self, statics: &Statics) -> Vec<Key> {
        let matches = |key: &&Key| key.iter().zip(statics).all(|(k, s)| s.is_none_or(|s| s == *k));
        self.partitions.keys().filter(matches).cloned().collect()
    }

    fn run(&mut self, step: &Step) {
        // A bool has one value fewer than the other types.
        let fit = |at: usize, part: usize| if self.types[at] == 0 { part.min(2) } else { part };
        let depth = 0..self.types.len();
        let statics: Statics = depth.clone().map(|at| Some(fit(at, step.statics[at]?))).collect();
        let (mut new, mut input) = (BTreeMap::<Key, Vec<u64>>::new(), Vec::new());
        for (key, number) in step.keys.iter().zip(self.written..) {
            let key = depth.clone().map(|at| statics[at].unwrap_or(fit(at, key[at]))).collect();
            input.push(self.row(&key, number));
            new.entry(key).or_default().push(number);
        }
        self.written += input.len() as u64;
        let mut input = batch(&self.columns(), &input);
        for at in depth.filter(|&at| statics[at].is_some() && !step.is_wide) {
            input.remove_column(input.schema().index_of(&format!("p{at}")).unwrap());
        }
        let (spec, matching) = (self.spec(&statics), self.matching(&statics));
        let is_named = statics.iter().any(Option::is_some);
        let alter = |alter| self.fixture.commit(|txn| txn.alter("t", alter)).unwrap();

        match step.action {
            Action::Overwrite { on_empty, prune } => {
                let mut overwrite = Overwrite::new(spec);
                overwrite = on_empty.into_iter().fold(overwrite, Overwrite::on_empty);
                overwrite = if prune { overwrite.prune() } else { overwrite };
                let done = self.fixture.commit(|txn| txn.overwrite("t", overwrite, input));
                if new.is_empty() && on_empty == Some(OnEmpty::Fail) {
                    assert_eq!(done.unwrap_err().kind(), ErrorKind::Refused);
                } else {
                    let ((summary, commit), before) = (done.unwrap(), self.partitions.clone());
                    let is_warned = new.is_empty() && on_empty.is_none() && statics.contains(&None);
                    let with_rows = matching.iter().filter(|key| !before[*key].is_empty()).count();
                    assert_eq!(
                        summary.kept_by_default.as_ref().map(Vec::len),
                        is_warned.then_some(with_rows)
                    );
                    let counts = self.overwrite(&statics, new, on_empty, prune);
                    assert_eq!(
                        Vec::from_iter(summary.counts().iter().map(|c| c.1 as usize)),
                        counts
                    );
                    let has_changed = self.partitions != before;
                    assert!(commit.is_some() == has_changed || commit.is_some() && self.has_erased);
                }
            }
            Action::Append => {
                let append = |txn: &mut Transaction| txn.append("t", Append::new(spec), input);
                assert_eq!(self.fixture.commit(append).unwrap().0.rows, step.keys.len() as u64);
                for (key, numbers) in new {
                    self.partitions.entry(key).or_default().extend(numbers);
                }
            }
            Action::Truncate => {
                let done = self.fixture.commit(|txn| txn.truncate("t", spec));
                assert_eq!(done.is_err(), is_named && matching.is_empty());
                self.partitions.extend(matching.into_iter().map(|key| (key, Vec::new())));
            }
            Action::Drop => {
                let done = self.fixture.commit(|txn| txn.drop_partitions("t", spec));
                assert_eq!(done.is_ok(), is_named && !matching.is_empty());
                self.partitions.retain(|key, _| !is_named || !matching.contains(key));
            }
            Action::Compact => drop(self.fixture.commit(|txn| txn.compact("t")).unwrap()),
            Action::Erase(from, to) => {
                let filter = format!("n >= {from} AND n < {to}").parse().unwrap();
                self.fixture.store.erase_rows("t", filter).unwrap();
                self.has_erased = true;
                self.partitions
                    .values_mut()
                    .for_each(|own| own.retain(|n| !(from..to).contains(n)));
            }
            Action::Rename => {
                for (old, new) in [("t", "u"), ("u", "t")] {
                    self.fixture.commit(|txn| txn.rename_table(old, new)).unwrap();
                }
            }
            Action::AddColumn if self.extra_from.is_none() => {
                alter(Alter::new().add_column(Column::new("extra", ColumnType::String)));
                self.extra_from = Some(self.written);
            }
            Action::DropColumn if self.extra_from.is_some() => {
                alter(Alter::new().drop_column("extra"));
                self.extra_from = None;
            }
            Action::WidenNumber => {
                alter(Alter::new().change_type("n", "decimal(30,0)".parse().unwrap()));
            }
            Action::AddColumn | Action::DropColumn => {}
        }
        self.check(&statics);
    }

    /// The table in the manual, case by case. Returns the summary's counts.
    fn overwrite(
        &mut self,
        statics: &Statics,
        new: BTreeMap<Key, Vec<u64>>,
        on_empty: Option<OnEmpty>,
        prune: bool,
    ) -> [usize; 5] {
        let mut others = self.matching(statics);
        others.retain(|key| !new.contains_key(key));
        let whole: Option<Key> = statics.iter().copied().collect();
        let is_cleared = new.is_empty() && on_empty == Some(OnEmpty::Clear);
        let (mut emptied, mut dropped) = (Vec::new(), Vec::new());
        if prune && !statics.is_empty() && (is_cleared || !new.is_empty()) {
            dropped = std::mem::take(&mut others);
        } else if is_cleared || new.is_empty() && on_empty.is_none() && whole.is_some() {
            emptied = whole.map_or(std::mem::take(&mut others), |key| vec![key]);
        }
        let rows = new.values().map(Vec::len).sum();
        let counts = [rows, new.len(), emptied.len(), dropped.len(), others.len()];
        self.partitions.retain(|key, _| !dropped.contains(key));
        self.partitions.extend(emptied.into_iter().map(|key| (key, Vec::new())).chain(new));
        counts
    }

    fn check(&self, statics: &Statics) {
        let table = self.fixture.store.view().unwrap().partitioned("t").unwrap();
        for statics in [statics, &vec![None; statics.len()]] {
            let keys = self.matching(statics);
            let of = |key| self.partitions[key].iter().map(move |&number| self.row(key, number));
            let expected: Vec<Row> = keys.iter().flat_map(of).collect();
            assert_eq!(table.scan(self.spec(statics)).count().unwrap(), expected.len() as u64);
            assert_eq!(rows(table.scan(self.spec(statics))), expected);
        }
        let mut listed = rows(table.partitions());
        listed.iter_mut().for_each(|row| row.truncate(self.types.len() + 1));
        let expected = self.partitions.iter();
        let expected = expected
            .map(|(key, rows)| [self.values(key), vec![Some(rows.len().to_string())]].concat());
        assert_eq!(listed, expected.collect::<Vec<_>>());
    }
}

fn step() -> impl Strategy<Value = Step> {
    let overwrite = (prop::sample::select(&POLICIES[..]), any::<bool>());
    let action = prop_oneof![
        6 => overwrite.prop_map(|(on_empty, prune)| Action::Overwrite { on_empty, prune }),
        12 => Just(Action::Append),
        1 => Just(Action::Truncate),
        1 => Just(Action::Drop),
        1 => Just(Action::Compact),
        4 => (0..60u64, 1..30u64).prop_map(|(from, rows)| Action::Erase(from, from + rows)),
        1 => Just(Action::Rename),
        1 => Just(Action::AddColumn),
        1 => Just(Action::DropColumn),
        1 => Just(Action::WidenNumber),
    ];
    let statics = prop::collection::vec(prop::option::of(0..4usize), 3);
    let keys = prop::collection::vec(prop::collection::vec(0..4usize, 3), 1..30);
    let keys = prop_oneof![1 => Just(Vec::new()), 3 => keys];
    (action, statics, keys, any::<bool>()).prop_map(|(action, statics, keys, is_wide)| Step {
        action,
        statics,
        keys,
        is_wide,
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(32))]

    #[test]
    fn any_writes_leave_what_the_model_does(
        types in prop::collection::vec(0..TYPES.len(), 0..=3),
        memory_bytes in prop::sample::select(&[4 << 10, 64 << 20][..]),
        steps in prop::collection::vec(step(), 1..16),
    ) {
        let mut model = Model::new(types, memory_bytes);
        steps.iter().for_each(|step| model.run(step));
        prop_assert!(model.fixture.store.verify().unwrap().is_empty());
    }
}

#[test]
fn every_spec_policy_and_prune_agrees_with_the_model_with_and_without_rows() {
    // Dynamic, a value that the table has, and one that it lacks.
    let parts = [None, Some(1), Some(3)];
    let two_levels = parts.iter().flat_map(|&a| parts.map(|b| vec![a, b]));
    for statics in two_levels.chain(parts.map(|a| vec![a])).chain([Vec::new()]) {
        let mut model = Model::new([5, 1][..statics.len()].into(), 64 << 20);
        let overwrite = |on_empty, prune, statics: &Statics, keys: &[[usize; 2]]| Step {
            action: Action::Overwrite { on_empty, prune },
            statics: statics.clone(),
            keys: keys.iter().map(|&key| key.into()).collect(),
            is_wide: false,
        };
        for (on_empty, prune) in POLICIES.iter().flat_map(|&p| [(p, false), (p, true)]) {
            for keys in [&[][..], &[[1, 1], [0, 0]]] {
                model.run(&overwrite(None, true, &vec![None; 2], &[[1, 1], [1, 2], [2, 1]]));
                model.run(&overwrite(on_empty, prune, &statics, keys));
            }
        }
    }
}
