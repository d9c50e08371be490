//! Scoped snapshots, partial facts and long sequences, among every other kind of write.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use zstore::arrow_array::{ArrayRef, RecordBatch, StringArray};
use zstore::{
    Alter, Column, ColumnType, Load, OnEmpty, SplitWrite, Store, TableSpec, Transaction, Value,
};
use zstore_testkit::history::answers::{Record, assert_same, records};
use zstore_testkit::history::cells::{ModelValue, datetime};
use zstore_testkit::history::generate::{config, memory, shards};
use zstore_testkit::history::parts::{Fact, Model, Row, Version};
use zstore_testkit::split::Split;
use zstore_testkit::{commit, may, scratch_store};

const COLUMNS: [&str; 3] = ["a", "b", "c"];
/// Rising, though not as text.
const POSITIONS: [&str; 3] = ["9", "0/10", "100000000000000000000"];

#[derive(Clone, Debug)]
enum Step {
    /// Each fact has its day and key. It may replace one day, which its facts then have.
    Log(Vec<(i8, u8, Fact)>, Option<i8>),
    Snapshot(i8, BTreeMap<u8, Row>),
    /// Of one scope, or of those that the rows have.
    Scoped(i8, Option<u8>, BTreeMap<u8, Row>),
    Unload(i8),
    Compact,
    /// An alter that states every fact again.
    Rewrite,
}

#[derive(Clone, Copy, Default)]
struct Kinds {
    scopes: bool,
    partial: bool,
    sequences: bool,
}

fn steps(kinds: Kinds) -> impl Strategy<Value = Vec<Step>> {
    let (days, keys) = (1..if kinds.sequences { 3i8 } else { 7 }, 0..3u8);
    let row = [0..3u8, 0..2, 0..2];
    let flags = (any::<[bool; 3]>(), prop::bool::weighted(0.2), 0..6u8);
    let fact = (row.clone(), flags).prop_map(move |(row, (gaps, is_delete, sequence))| {
        let is_stated = |at: usize| !(kinds.partial && gaps[at]) || kinds.scopes && at == 0;
        let cells = std::array::from_fn(|at| is_stated(at).then_some(row[at]));
        Fact { cells: (!is_delete).then_some(cells), sequence: kinds.sequences.then_some(sequence) }
    });
    let log = (vec((days.clone(), keys.clone(), fact), 1..5), option::weighted(0.1, days.clone()));
    let rows = (days.clone(), btree_map(keys, row, 0..3), option::of(0..3u8));
    let step = prop_oneof![
        8 => log.prop_map(|(facts, replaced)| Step::Log(facts, replaced)),
        if kinds.scopes { 10 } else { 1 } => rows.clone().prop_map(move |(day, rows, scope)| {
            if kinds.scopes { Step::Scoped(day, scope, rows) } else { Step::Snapshot(day, rows) }
        }),
        1 => rows.prop_map(|(day, rows, _)| Step::Snapshot(day, rows)),
        2 => days.prop_map(Step::Unload),
        1 => Just(Step::Compact),
        1 => Just(Step::Rewrite),
    ];
    vec(step, 8..20)
}

fn text(cell: u8) -> Option<String> {
    (cell > 0).then(|| format!("v{cell}"))
}

fn batch(facts: &[(i8, u8, Fact)], is_log: bool) -> RecordBatch {
    let column = |cell: &dyn Fn(i8, u8, Fact) -> Option<String>| -> ArrayRef {
        Arc::new(StringArray::from_iter(facts.iter().map(|&(day, key, fact)| cell(day, key, fact))))
    };
    let mut columns = vec![("id", column(&|_, key, _| Some(key.to_string())))];
    for (at, name) in COLUMNS.into_iter().enumerate() {
        columns
            .push((name, column(&|_, _, fact| fact.cells?[at].map_or(Some("same".into()), text))));
    }
    if is_log {
        columns.push(("day", column(&|day, _, _| Some(may(day).to_string()))));
        columns.push(("op", column(&|_, _, fact| Some(fact.cells.map_or("d", |_| "u").into()))));
    }
    if facts.iter().any(|(.., fact)| fact.sequence.is_some()) {
        columns.push(("file", column(&|_, _, fact| Some(format!("bin.{}", fact.sequence? / 3)))));
        columns.push((
            "pos",
            column(&|_, _, fact| Some(POSITIONS[fact.sequence? as usize % 3].into())),
        ));
    }
    RecordBatch::try_from_iter(columns).unwrap()
}

/// Runs a load, in one step or in two.
type Loader<'a> = &'a dyn Fn(&mut Transaction, Load, RecordBatch) -> zstore::Result<()>;

fn snapshot(
    txn: &mut Transaction,
    run: Loader,
    load: Load,
    day: i8,
    rows: &BTreeMap<u8, Row>,
) -> zstore::Result<()> {
    let facts = Vec::from_iter(rows.iter().map(|(&key, &row)| (day, key, Fact::whole(row))));
    run(txn, load.on_empty(OnEmpty::Clear), batch(&facts, false))
}

fn log(
    txn: &mut Transaction,
    run: Loader,
    model: &mut Model,
    mut facts: Vec<(i8, u8, Fact)>,
    replaced: Option<i8>,
) -> zstore::Result<()> {
    let mut load = Load::change_log("day").op_column("op").unchanged("same");
    if facts[0].2.sequence.is_some() {
        load = load.sequence_columns(["file", "pos"]);
    }
    if let Some(day) = replaced {
        facts.iter_mut().for_each(|fact| fact.0 = day);
        load = load.replace_period(zstore::Period::range(may(day), may(day + 1)));
        model.unload(day);
    }
    let mut grouped: BTreeMap<_, Vec<_>> = BTreeMap::new();
    facts.iter().for_each(|&(day, key, fact)| grouped.entry((day, key)).or_default().push(fact));
    grouped.into_iter().for_each(|((day, key), facts)| model.state(day, key, facts));
    run(txn, load, batch(&facts, true))
}

fn apply(txn: &mut Transaction, run: Loader, model: &mut Model, step: Step) -> zstore::Result<()> {
    match step {
        Step::Log(facts, replaced) => log(txn, run, model, facts, replaced),
        Step::Snapshot(day, rows) => {
            model.snapshot(day, &rows);
            snapshot(txn, run, Load::snapshot(may(day)), day, &rows)
        }
        Step::Scoped(_, None, rows) if rows.is_empty() => Ok(()),
        Step::Scoped(day, scope, mut rows) => {
            rows.values_mut().for_each(|row| row[0] = scope.unwrap_or(row[0]));
            let scopes = BTreeSet::from_iter(rows.values().map(|row| row[0]).chain(scope));
            model.scoped_snapshot(day, &scopes, &rows);
            let load = match scope.map(text) {
                Some(value) => {
                    Load::snapshot(may(day)).scope("a", value.map_or(Value::Null, Value::String))
                }
                None => Load::snapshot(may(day)).scope_by("a"),
            };
            snapshot(txn, run, load, day, &rows)
        }
        Step::Unload(day) => {
            assert_eq!(txn.unload("t", may(day)).is_ok(), model.unload(day));
            Ok(())
        }
        Step::Compact => txn.compact("t").map(drop),
        Step::Rewrite => {
            txn.alter("t", Alter::new().add_column(Column::new("extra", ColumnType::Int)))?;
            txn.alter("t", Alter::new().drop_column("extra")).map(drop)
        }
    }
}

fn versions(store: &Store) -> Vec<Version> {
    let number = |cell: &ModelValue| match cell {
        ModelValue::Null => None,
        ModelValue::Int(id) => Some(*id as u8),
        ModelValue::String(text) => Some(text[1..].parse().unwrap()),
        ModelValue::Date(micros) => Some(datetime(*micros).day() as u8),
        other => panic!("the table has no such cell as {other:?}"),
    };
    let version = |record: &Record| {
        let names = ["id", "a", "b", "c", "valid_from", "valid_to"];
        let [id, a, b, c, start, end] = names.map(|name| number(&record.0[name]));
        let row = [a, b, c].map(Option::unwrap_or_default);
        (id.unwrap(), row, start.unwrap() as i8, end.map(|day| day as i8))
    };
    records(store.view().unwrap().history("t").unwrap().versions()).iter().map(version).collect()
}

fn play(steps: Vec<Step>, memory_bytes: usize, (shards, splits): (u32, bool)) {
    let (store, _folder) = scratch_store(Store::options().memory(memory_bytes).threads(2));
    let columns = Column::parse_list("id:int,a:string,b:string,c:string").unwrap();
    let spec = TableSpec::new().columns(columns).key(["id"]).shards(shards);
    commit(&store, |txn| txn.create_table("t", spec));
    let run = |txn: &mut Transaction, load, rows: RecordBatch| match splits {
        true => Split::prepare(&store, "t", SplitWrite::Load(load), &rows, rows.num_rows())?
            .add_to(txn)
            .map(drop),
        false => txn.load("t", load, rows).map(drop),
    };
    let mut model = Model::default();
    for step in steps {
        commit(&store, |txn| apply(txn, &run, &mut model, step));
        assert_same(&versions(&store), &model.versions());
    }
    let flaws = store.verify().unwrap();
    assert!(flaws.is_empty(), "{flaws:?}");
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn a_scoped_snapshot_ends_just_the_rows_of_its_scope_that_it_lacks(
        steps in steps(Kinds { scopes: true, partial: true, sequences: false }),
        memory in memory(),
        sharding in (shards(), any::<bool>()),
    ) {
        play(steps, memory, sharding);
    }

    #[test]
    fn a_late_fact_flows_through_what_later_ones_leave_unstated(
        steps in steps(Kinds { partial: true, ..Kinds::default() }),
        memory in memory(),
        sharding in (shards(), any::<bool>()),
    ) {
        play(steps, memory, sharding);
    }

    #[test]
    fn a_lower_sequence_of_several_columns_only_fills_what_is_unstated(
        steps in steps(Kinds { partial: true, sequences: true, scopes: false }),
        memory in memory(),
        sharding in (shards(), any::<bool>()),
    ) {
        play(steps, memory, sharding);
    }
}
