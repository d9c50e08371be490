//! Repeating, replacing and withdrawing loads, in a table with any past.

use std::collections::BTreeMap;

use proptest::prelude::*;

use zstore_testkit::history::answers::{assert_same, rows_in};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::*;
use zstore_testkit::history::loads::Plan;
use zstore_testkit::history::script::{Loading, Operation, Replace, Shape, floor, time};

fn loadings_of_one_time() -> impl Strategy<Value = Loading> {
    prop_oneof![plain_loadings(Shape::Increment), plain_loadings(Shape::Snapshot)]
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn a_repeated_load_changes_no_answer(script in scripts(), mut loading in small_loadings()) {
        loading.added_column = None;
        let mut run = Run::play(&script);
        run.load(&loading);
        let once = run.versions();
        run.load(&loading);
        assert_same(&run.versions(), &once);
    }

    #[test]
    fn load_then_unload_restores_the_history(script in scripts(), loading in loadings_of_one_time()) {
        let (mut run, unload) = (Run::play(&script.all_tracked()), Operation::Unload(loading.time, None));
        run.apply(&unload);
        let (versions, days) = (run.versions(), run.history().loaded_days().unwrap());
        run.load(&loading);
        run.apply(&unload);
        assert_same(&run.versions(), &versions);
        assert_same(&run.history().loaded_days().unwrap(), &days);
    }

    #[test]
    fn replace_is_unload_then_load(script in scripts(), loading in loadings_of_one_time()) {
        let script = script.all_tracked();
        let (mut replaced, mut unloaded) = (Run::play(&script), Run::play(&script));
        replaced.load(&Loading { replace: Replace::OwnTime, ..loading.clone() });
        unloaded.apply(&Operation::Unload(loading.time, None));
        unloaded.load(&loading);
        assert_same(&replaced.versions(), &unloaded.versions());
    }

    #[test]
    fn a_snapshot_reads_back_whatever_arrives_for_other_times(
        script in scripts(),
        mut loading in plain_loadings(Shape::Snapshot),
        others in prop::collection::vec(loadings_of_one_time(), 0..4),
    ) {
        let mut script = script.all_tracked();
        script.setup.first_start = None;
        let mut run = Run::play(&script);
        let time_type = run.setup.time_type;
        loading.time = floor(time_type, loading.time);
        run.load(&loading);
        let in_table = |load: &Loading| floor(time_type, load.time);
        others.iter().filter(|other| in_table(other) != in_table(&loading)).for_each(|other| run.load(other));

        let plan = Plan { loading: &loading, columns: &run.columns, time_type };
        let facts = plan.facts(&loading.lines).unwrap().into_iter();
        let stated = facts.map(|(key, mut facts)| (key, facts.pop_first().unwrap().1.row.unwrap()));
        let stated = BTreeMap::from_iter(stated);
        assert_eq!(rows_in(run.history().as_of(time(loading.time)), &run.columns), stated);
    }
}
