//! History is a function of the facts.

use proptest::collection::vec;
use proptest::prelude::*;

use zstore_testkit::history::answers::assert_same;
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::*;
use zstore_testkit::history::script::{Operation, Script, Shape, Then, floor};

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn history_equals_the_model(script in scripts()) {
        Run::play_checking(&script, |run| assert_same(&run.versions(), &run.model.versions()));
    }
}

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn history_of_thousands_of_keys_equals_the_model(script in large_scripts()) {
        let mut run = Run::play(&script);
        assert_same(&run.versions(), &run.model.versions());
        run.counts.iter().for_each(|(reported, expected)| assert_eq!(reported, expected));
    }
}

proptest! {
    #![proptest_config(config(32))]

    #[test]
    fn a_load_counts_each_fact_against_what_its_key_held(script in scripts()) {
        let (reported, expected): (Vec<_>, Vec<_>) = Run::play(&script).counts.into_iter().unzip();
        assert_same(&reported, &expected);
    }

    #[test]
    fn any_order_of_different_times_gives_one_history(
        setup in setups(),
        mut loadings in vec(
            prop_oneof![plain_loadings(Shape::Increment), plain_loadings(Shape::Snapshot)],
            2..10,
        ),
        ranks in any::<[u8; 29]>(),
    ) {
        let time_type = setup.time_type;
        let mut play_in_order = |rank: &dyn Fn(i64) -> i64| {
            // The sort is stable, so the loads of one time stay in their order.
            loadings.sort_by_key(|loading| rank(floor(time_type, loading.time)));
            let steps = loadings.iter().map(|load| (Operation::Load(load.clone()), Then::Commit));
            let script = Script { setup: setup.clone(), steps: steps.collect() };
            Run::play(&script.all_tracked()).versions()
        };
        let punctual = play_in_order(&|time| time);
        assert_same(&play_in_order(&|time| ranks[time.rem_euclid(29) as usize].into()), &punctual);
        assert_same(&play_in_order(&|time| -time), &punctual);
    }

    #[test]
    fn any_order_of_the_times_of_one_day_gives_one_history(
        mut setup in setups(),
        mut loadings in vec(
            prop_oneof![plain_loadings(Shape::Increment), plain_loadings(Shape::Snapshot)],
            2..8,
        ),
        ranks in any::<[u8; 8]>(),
    ) {
        setup.time_type = zstore::TimeType::Date;
        for (loading, micros) in loadings.iter_mut().zip(1..) {
            (loading.time, loading.has_sequence) = (micros, false);
        }
        let mut play_in_order = |rank: &dyn Fn(i64) -> i64| {
            loadings.sort_by_key(|loading| rank(loading.time));
            let steps = loadings.iter().map(|load| (Operation::Load(load.clone()), Then::Commit));
            let script = Script { setup: setup.clone(), steps: steps.collect() };
            Run::play(&script.all_tracked()).versions()
        };
        let punctual = play_in_order(&|time| time);
        assert_same(&play_in_order(&|time| ranks[time as usize].into()), &punctual);
        assert_same(&play_in_order(&|time| -time), &punctual);
    }

    #[test]
    fn the_highest_sequence_wins_whichever_load_brings_it(
        setup in setups(),
        mut log in plain_loadings(Shape::ChangeLog(zstore::TimeType::Date)),
        lines in lines(2, 2..16),
    ) {
        log.has_sequence = true;
        log.lines = lines;
        log.lines.iter_mut().zip(0..).for_each(|(line, sequence)| line.sequence = sequence);
        let play = |loadings: Vec<_>| {
            let steps = loadings.into_iter().map(|load| (Operation::Load(load), Then::Continue));
            let script = Script { setup: setup.clone(), steps: steps.collect() };
            Run::play(&script.all_tracked()).versions()
        };
        let backwards = log.lines.iter().rev().map(|&line| {
            let mut one = log.clone();
            one.lines = vec![line];
            one
        });
        assert_same(&play(backwards.collect()), &play(vec![log]));
    }
}
