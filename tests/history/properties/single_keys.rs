//! Puts, deletes and reads of chosen keys agree with the model, among all the other operations.

use std::collections::BTreeMap;
use std::ops::Bound;

use proptest::collection::vec;
use proptest::prelude::*;
use serde::{Serialize, Serializer};
use zstore::{Value, Version};

use zstore_testkit::assert_sound;
use zstore_testkit::history::answers::{assert_same, versions_in};
use zstore_testkit::history::cells::ModelValue;
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, lines, scripts, times};
use zstore_testkit::history::model::{Counts, Fact, Facts};
use zstore_testkit::history::script::{FEW_KEYS, Line, Then, floor, time};

/// A row whose fields the test need not know.
#[derive(serde::Deserialize)]
struct Any {}

struct Field(Value);

impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Value::Null => serializer.serialize_none(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Int(value) => serializer.serialize_i64(*value),
            Value::Float(value) => serializer.serialize_f64(*value),
            Value::Binary(bytes) => serializer.serialize_bytes(bytes),
            other => serializer.collect_str(other),
        }
    }
}

fn values(cells: &[ModelValue]) -> Vec<Value> {
    cells.iter().map(ModelValue::value).collect()
}

fn change(run: &mut Run, line: &Line) {
    let (key, row) = (run.columns.key(line.key), run.columns.row(line));
    let names = run.columns.key.iter().chain(&run.columns.values).map(|column| column.name.clone());
    let fields: BTreeMap<_, _> =
        names.zip(key.iter().chain(&row).map(|cell| Field(cell.value()))).collect();
    let changed = run.write(|txn, table| match line.is_delete {
        true => txn.delete(table, time(line.time), values(&key)),
        false => txn.put(table, time(line.time), &fields),
    });
    changed.unwrap();
    let fact =
        (floor(run.setup.time_type, line.time), Fact::plain((!line.is_delete).then_some(row)));
    run.model.load(0..0, Facts::from([(key, [fact].into())]), None, &mut Counts::default());
}

fn check_current(run: &mut Run, number: u32) {
    let key = run.columns.key(number);
    let found = run.write(|txn, table| txn.current::<Any>(table, values(&key))).unwrap();
    let open = run.model.versions().into_iter().find(|own| own.key == key && own.end.is_none());
    assert_eq!(
        found.map(|own| own.valid_from.datetime()),
        open.map(|own| time(own.start).datetime())
    );
}

proptest! {
    #![proptest_config(config(24))]

    /// Untracked values depend on which facts arrive together.
    #[test]
    fn puts_and_deletes_are_facts_that_their_transaction_sees(
        script in scripts(),
        changes in vec(lines(FEW_KEYS, 0..8), 20),
    ) {
        let script = script.all_tracked();
        let mut run = Run::new(&script.setup);
        for ((operation, then), lines) in script.steps.iter().zip(&changes) {
            for line in lines {
                change(&mut run, line);
                if line.sequence == 0 && line.is_before_image {
                    check_current(&mut run, line.variant % FEW_KEYS);
                }
            }
            match then {
                Then::Continue => {}
                Then::Commit => run.commit(),
                Then::Reopen(_) => {
                    let seen = run.write(|txn, table| txn.history(table)).unwrap().versions();
                    assert_same(&versions_in(seen, &run.columns), &run.model.versions());
                }
            }
            run.apply(operation);
        }
        assert_same(&run.versions(), &run.model.versions());
        assert_sound(&run.store);
    }

    #[test]
    fn many_keys_and_ranges_of_keys_read_as_the_model(
        script in scripts(),
        numbers in vec(0..FEW_KEYS + 1, 2..12),
        at in times(),
        parts in 1..4usize,
    ) {
        let mut run = Run::play(&script);
        let (history, all) = (run.history(), run.model.versions());
        let keys = Vec::from_iter(numbers.iter().map(|&number| run.columns.key(number)));
        let interval = |own: Version<Any>| (own.valid_from, own.valid_to);
        let found = history.get_many(keys.iter().map(|key| values(key)), time(at)).unwrap();
        let expected = keys.iter().map(|key| {
            let own = all.iter().find(|own| own.key == *key && own.holds_at(floor(run.setup.time_type, at)))?;
            Some((time(own.start), own.end.map(time)))
        });
        assert_same(&Vec::from_iter(found.into_iter().map(|own| own.map(interval))), &Vec::from_iter(expected));

        let read = history.versions().rows().unwrap().map(|own| interval(own.unwrap()));
        let expected = all.iter().map(|own| (time(own.start), own.end.map(time)));
        assert_same(&Vec::from_iter(read), &Vec::from_iter(expected));

        let parts = parts.min(keys[0].len());
        let (low, high) = (&keys[0][..parts], &keys[1][..parts]);
        let check = |scan, keeps: &dyn Fn(&[ModelValue]) -> bool| {
            let expected = all.iter().filter(|own| keeps(&own.key[..parts])).cloned();
            assert_same(&versions_in(scan, &run.columns), &Vec::from_iter(expected));
        };
        let scan = || history.versions();
        check(scan().key_prefix(values(low)), &|key| key == low);
        check(scan().key_range(values(low)..values(high)), &|key| low <= key && key < high);
        let after = (Bound::Excluded(values(low)), Bound::Included(values(high)));
        check(scan().key_range(after), &|key| low < key && key <= high);
    }
}
