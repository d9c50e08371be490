//! What is true of every key in every commit, checked without the model's versions.

use proptest::prelude::*;

use zstore_testkit::history::answers::{assert_same, records};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, scripts};
use zstore_testkit::history::model::Version;
use zstore_testkit::history::script::{Operation, Script};

/// Checks each version with the next one of the same key, after each commit.
fn check_neighbours(script: &Script, holds: impl Fn(&Run, &Version, &Version) -> bool) {
    Run::play_checking(script, |run| {
        for pair in run.versions().windows(2).filter(|pair| pair[0].key == pair[1].key) {
            assert!(holds(run, &pair[0], &pair[1]), "{pair:?}");
        }
    });
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn versions_never_overlap(script in scripts()) {
        check_neighbours(&script, |_, first, next| first.end.is_some_and(|end| end <= next.start));
    }

    #[test]
    fn every_version_starts_before_it_ends(script in scripts()) {
        Run::play_checking(&script, |run| {
            for version in run.versions() {
                assert!(version.end.is_none_or(|end| version.start < end), "{version:?}");
            }
        });
    }

    #[test]
    fn a_key_has_at_most_one_open_version(script in scripts()) {
        Run::play_checking(&script, |run| {
            let open = Vec::from_iter(run.versions().into_iter().filter(|v| v.end.is_none()));
            assert!(open.is_sorted_by(|a, b| a.key < b.key), "{open:?}");
        });
    }

    #[test]
    fn touching_versions_differ_in_a_tracked_column(script in scripts()) {
        check_neighbours(&script, |run, first, next| {
            first.end != Some(next.start) || !run.model.same_tracked(&first.row, &next.row)
        });
    }

    #[test]
    fn compaction_changes_no_answer(script in scripts()) {
        Run::play_checking(&script, |run| {
            let before = run.history();
            run.apply(&Operation::Compact);
            let after = run.history();
            assert_same(&records(after.versions()), &records(before.versions()));
            assert_eq!(after.loaded_days().unwrap(), before.loaded_days().unwrap());
        });
    }

    #[test]
    fn a_view_keeps_its_answers_whatever_is_written_later(script in scripts()) {
        let mut views = Vec::new();
        Run::play_checking(&script, |run| {
            let history = run.history();
            views.push((records(history.versions()), history));
            run.store.vacuum(std::time::Duration::ZERO).unwrap();
        });
        views.iter().for_each(|(then, history)| assert_same(&records(history.versions()), then));
    }

    #[test]
    fn verify_finds_no_damage_in_any_commit(script in scripts()) {
        let damage = Run::play(&script).store.verify().unwrap();
        assert_eq!(Vec::from_iter(damage.iter().map(ToString::to_string)), [""; 0]);
    }
}
