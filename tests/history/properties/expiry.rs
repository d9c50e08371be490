//! Whatever has expired, every answer from then on is what it would have been.

use proptest::prelude::*;
use zstore::{ErrorKind, Filter, Load, Store, TableSpec};

use zstore_testkit::history::answers::{assert_same, records};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, scripts, times};
use zstore_testkit::history::script::{Operation, Replace, floor, time};
use zstore_testkit::{assert_sound, lines, may, scratch_store, text_table, try_commit};

/// What an operation does at the times that are `open`, if anything.
fn restricted(operation: &Operation, is_open: impl Fn(i64) -> bool) -> Option<Operation> {
    match operation.clone() {
        Operation::Load(mut loading) if is_open(loading.time) => {
            loading.lines.retain(|line| {
                is_open(line.time) && is_open(floor(zstore::TimeType::Date, line.time))
            });
            loading.replace = Replace::Nothing;
            Some(Operation::Load(loading))
        }
        same @ Operation::Unload(from, _) if is_open(from) => Some(same),
        Operation::Compact => Some(Operation::Compact),
        _ => None,
    }
}

/// A load of one day: which kind, and for each row its key, its scope and its value.
type Write = (i8, u8, Vec<(u8, u8, u8)>);

fn writes(days: std::ops::Range<i8>) -> impl Strategy<Value = Vec<Write>> {
    let rows = prop::collection::btree_map(0..4u8, (0..2u8, 0..2u8), 1..4);
    let rows =
        rows.prop_map(|rows| Vec::from_iter(rows.into_iter().map(|(id, (a, b))| (id, a, b))));
    prop::collection::vec((days, 0..7u8, rows), 4..12)
}

fn write(store: &Store, table: &str, (day, kind, rows): &Write) -> zstore::Result<()> {
    let (day, is_partial) = (may(*day), matches!(kind, 2 | 3));
    let load = match kind {
        0 => Load::increment(day),
        1 => Load::snapshot(day),
        2 | 3 => Load::increment(day).partial(),
        4 | 5 => Load::snapshot(day).scope_by("region"),
        _ => {
            return try_commit(store, |txn| txn.unload_with_max_deletes(table, day, 100.0))
                .map(drop);
        }
    };
    let row = |(id, region, v): &_| {
        if is_partial { format!("{id},r{region}") } else { format!("{id},r{region},v{v}") }
    };
    let header = if is_partial { "id,region" } else { "id,region,v" };
    let rows = Vec::from_iter([header.into()].into_iter().chain(rows.iter().map(row)));
    let input = text_table(rows.iter().map(String::as_str), "");
    try_commit(store, |txn| txn.load(table, load.max_deletes(100.0), input)).map(drop)
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn later_writes_leave_what_the_model_does(
        script in scripts(),
        rounds in prop::collection::vec((times(), scripts()), 1..3),
    ) {
        let mut run = Run::play(&script);
        let (time_type, mut horizon) = (run.setup.time_type, i64::MIN);
        let mut is_cut = false;
        for (before, later) in rounds {
            let (shown, earlier) = (records(run.history().versions()), horizon);
            horizon = horizon.max(floor(time_type, before));
            is_cut = is_cut && horizon == earlier || run.model.versions().iter().any(|own| own.end == Some(horizon));
            let expired = run.write(|txn, table| txn.expire(table, time(before))).unwrap();
            let mut kept = shown.clone();
            kept.retain(|own| own.0["valid_to"].number().is_none_or(|end| end > horizon));
            assert_same(&records(run.history().versions()), &kept);
            assert_eq!(expired.versions as usize, shown.len() - kept.len());

            let is_open = |at| floor(time_type, at) >= horizon + i64::from(is_cut);
            for operation in later.steps.iter().filter_map(|(own, _)| restricted(own, is_open)) {
                run.apply(&operation);
                let mut expected = run.model.versions();
                expected.retain(|own| own.end.is_none_or(|end| end > horizon));
                assert_same(&run.versions(), &expected);
            }
        }
        run.commit();
        assert_sound(&run.store);
    }

    #[test]
    fn scoped_snapshots_and_partial_facts_go_on_as_in_a_table_that_forgets_nothing(
        has_first_start in any::<bool>(),
        before in writes(2..8),
        after in writes(5..9),
    ) {
        let (store, _folder) = scratch_store(Store::options());
        let columns = zstore::Column::parse_list("id:int,region:string,v:string").unwrap();
        let spec = TableSpec::new().key(["id"]).columns(columns);
        let spec = if has_first_start { spec.first_start(may(1)) } else { spec };
        for table in ["cut", "whole"] {
            try_commit(&store, |txn| txn.create_table(table, spec.clone())).unwrap();
            before.iter().for_each(|own| _ = write(&store, table, own));
        }
        let open = |table| store.view().unwrap().history(table).unwrap();
        let is_cut = open("cut").versions().filter(Filter::eq("valid_to", may(5))).count().unwrap() > 0;
        try_commit(&store, |txn| txn.expire("cut", may(5))).unwrap();
        for own in &after {
            // A whole fact at the horizon is right as of any time, but cannot rejoin an expired version.
            if is_cut && own.0 == 5 {
                if own.1 >= 2 {
                    assert_eq!(write(&store, "cut", own).unwrap_err().kind(), ErrorKind::Refused);
                }
                continue;
            }
            assert_eq!(write(&store, "cut", own).is_ok(), write(&store, "whole", own).is_ok());
            let expected = lines(open("whole").overlapping(Some(may(5).into()), None), "");
            assert_eq!(lines(open("cut").versions(), ""), expected);
        }
        assert_sound(&store);
    }
}
