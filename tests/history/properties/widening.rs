//! Types that widen load by load give the history that the widest types would have given.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::prelude::*;
use zstore::arrow_array::{
    ArrayRef, Date32Array, Float64Array, Int64Array, NullArray, RecordBatch,
    TimestampMicrosecondArray,
};
use zstore::jiff::civil::date;
use zstore::{Column, Load, Store, TableSpec};
use zstore_testkit::history::generate::config;

/// By key, a price and a time. All three count halves: of one, or of a day.
type Day = BTreeMap<i64, (Option<i64>, Option<i64>)>;

fn days() -> impl Strategy<Value = Day> {
    let halves = || prop_oneof![4 => (-2..3_i64).prop_map(|whole| whole * 2), 1 => -3..4_i64];
    let values = (prop::option::of(halves()), prop::option::of(halves()));
    prop::collection::btree_map(halves(), values, 1..4)
}

/// The halves in the narrowest type that holds them.
fn narrowest(halves: Vec<Option<i64>>, is_time: bool) -> ArrayRef {
    let (each, is_whole) =
        (halves.iter().copied(), halves.iter().flatten().all(|half| half % 2 == 0));
    match (is_time, is_whole) {
        _ if halves.iter().all(Option::is_none) => Arc::new(NullArray::new(halves.len())),
        (false, true) => Arc::new(Int64Array::from_iter(each.map(|half| Some(half? / 2)))),
        (false, false) => {
            Arc::new(Float64Array::from_iter(each.map(|half| Some(half? as f64 / 2.0))))
        }
        (true, true) => Arc::new(Date32Array::from_iter(each.map(|half| Some(half? as i32 / 2)))),
        (true, false) => Arc::new(TimestampMicrosecondArray::from_iter(
            each.map(|half| Some(half? * 43_200_000_000)),
        )),
    }
}

fn batch<'a>(
    rows: impl Iterator<Item = (&'a i64, &'a (Option<i64>, Option<i64>))> + Clone,
) -> RecordBatch {
    RecordBatch::try_from_iter([
        ("id", narrowest(rows.clone().map(|(id, _)| Some(*id)).collect(), false)),
        ("price", narrowest(rows.clone().map(|(_, row)| row.0).collect(), false)),
        ("seen", narrowest(rows.map(|(_, row)| row.1).collect(), true)),
    ])
    .unwrap()
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn inferred_types_do_not_depend_on_the_order_of_the_loads(
        loads in prop::collection::vec((days(), any::<bool>()), 1..6)
            .prop_flat_map(|all| Just(Vec::from_iter((1..).zip(all))).prop_shuffle()),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open_or_create(&folder).unwrap();
        let mut txn = store.begin();
        let all = batch(loads.iter().flat_map(|(_, (rows, _))| rows));
        let widest = all.schema();
        let name = |at: usize| match widest.field(at).data_type().to_string().as_str() {
            "Int64" => "int",
            "Float64" => "float",
            "Date32" => "date",
            "Null" => "string",
            _ => "timestamp",
        };
        let columns = Column::parse_list(&format!("id:{},price:{},seen:{}", name(0), name(1), name(2)));
        txn.create_table("declared", TableSpec::new().columns(columns.unwrap()).key(["id"])).unwrap();
        for (day, (rows, is_snapshot)) in &loads {
            let day = date(2024, 5, *day);
            let load = if *is_snapshot { Load::snapshot(day) } else { Load::increment(day) };
            for table in ["declared", "inferred"] {
                let load = load.clone().table(TableSpec::new().key(["id"]));
                txn.load(table, load, batch(rows.iter())).unwrap();
            }
        }
        txn.commit().unwrap();
        prop_assert!(store.verify().unwrap().is_empty());
        let [declared, inferred] = ["declared", "inferred"].map(|table| {
            let versions = store.view().unwrap().history(table).unwrap().versions();
            let batches: Vec<_> = versions.batches().unwrap().map(Result::unwrap).collect();
            let rows = batches.iter().flat_map(|own| (0..own.num_rows()).map(|row| own.slice(row, 1)));
            rows.collect::<Vec<_>>()
        });
        prop_assert_eq!(inferred, declared);
    }
}
