//! Snapshots that mostly repeat the table, whose unchanged rows never reach the rule.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use zstore::OnDuplicate;

use zstore_testkit::history::answers::assert_same;
use zstore_testkit::history::cells::DAY;
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, lines, plain_loadings, setups};
use zstore_testkit::history::script::{DAYS, Line, Loading, Operation, Script, Shape, Then};

const KEYS: u32 = 400;

/// Each key but a few in one variant, or on some nights in another, with a few more rows in any
/// variant, all in any order. Those may repeat a key, or bring a new one.
fn nights() -> impl Strategy<Value = Loading> {
    let on_duplicate = option::weighted(0.8, select(&[OnDuplicate::Last, OnDuplicate::First][..]));
    let usual = (prop::bool::weighted(0.15), 0..KEYS, 0..10u32);
    let all = (usual, lines(KEYS + 20, 1..12)).prop_flat_map(|((is_other, gap, length), few)| {
        let keys = (0..KEYS).filter(|key| !(gap..gap + length).contains(key));
        let usual = keys.map(|key| Line { key, variant: is_other.into(), ..few[0] });
        Just(usual.chain(few.clone()).collect::<Vec<_>>()).prop_shuffle()
    });
    (plain_loadings(Shape::Snapshot), all, on_duplicate).prop_map(
        |(loading, lines, on_duplicate)| Loading {
            lines,
            on_duplicate,
            has_sequence: false,
            ..loading
        },
    )
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn history_and_counts_equal_the_model(
        mut setup in setups(),
        // One run and one window, a few, and many.
        memory_bytes in select(&[1_000_000_000, 200_000, 60_000][..]),
        loadings in vec((prop_oneof![5 => nights(), 1 => plain_loadings(Shape::Increment)], 0..6), 3..8),
    ) {
        setup.memory_bytes = memory_bytes;
        let steps = loadings.into_iter().zip(DAYS).map(|((mut loading, chance), day)| {
            // Some come late, or for a day that has a load already.
            if chance > 0 {
                loading.time = day * DAY;
            }
            (Operation::Load(loading), Then::Commit)
        });
        let script = Script { setup, steps: steps.collect() };
        let run = Run::play_checking(&script, |run| assert_same(&run.versions(), &run.model.versions()));
        run.counts.iter().for_each(|(reported, expected)| assert_eq!(reported, expected));
    }
}
