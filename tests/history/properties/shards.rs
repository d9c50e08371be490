//! Shards can be written and read one by one.

use std::collections::BTreeSet;

use proptest::prelude::*;
use zstore::Scan;
use zstore_testkit::history::answers::{assert_same, records};
use zstore_testkit::history::columns::SURROGATE;
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, scripts};
use zstore_testkit::{assert_sound, lines};

fn sorted(scans: impl IntoIterator<Item = Scan>) -> Vec<String> {
    let mut all = Vec::from_iter(scans.into_iter().flat_map(|scan| lines(scan, "null")));
    all.sort();
    all
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn writes_in_two_steps_equal_the_model(script in scripts()) {
        let mut run = Run::new(&script.setup);
        run.splits = true;
        for (operation, _) in &script.steps {
            run.apply(operation);
            assert_same(&run.versions(), &run.model.versions());
        }
        run.counts.iter().for_each(|(reported, expected)| assert_eq!(reported, expected));
        assert_sound(&run.store);
        if script.setup.has_surrogate {
            let versions = records(run.history().versions());
            let numbers = BTreeSet::from_iter(versions.iter().map(|own| own.0[SURROGATE].number()));
            assert_eq!(numbers.len(), versions.len());
        }
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn parallel_readers_read_each_row_once(script in scripts(), count in 2..4u32, since in 0..6u64) {
        let run = Run::play(&script);
        let (store, table, view) = (&run.store, &run.table, run.store.view().unwrap());
        let share = |index| view.clone().share(index, count).unwrap().history(table).unwrap();
        let whole = view.history(table).unwrap().versions();
        assert_eq!(sorted((0..count).map(|index| share(index).versions())), sorted([whole]));

        let (since, until) = (since.min(view.commit()), view.commit());
        if let Ok(whole) = store.changes(table, since, until) {
            let share = |index| store.share_of_changes(table, since, until, index, count).unwrap();
            assert_eq!(sorted((0..count).map(share)), sorted([whole]));
        }
    }
}
