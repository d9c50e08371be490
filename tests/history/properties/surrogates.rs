//! Surrogate keys name versions.

use std::collections::BTreeMap;

use proptest::prelude::*;

use zstore_testkit::history::answers::records;
use zstore_testkit::history::columns::SURROGATE;
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, scripts};
use zstore_testkit::history::script::Script;

/// Calls `check` after each commit with the table's name and, for each version, the model's
/// identity for it and its number.
fn check_numbers(mut script: Script, mut check: impl FnMut(&str, Vec<(u64, i64)>)) {
    script.setup.has_surrogate = true;
    Run::play_checking(&script, |run| {
        let numbers = records(run.history().versions()).into_iter().map(|record| {
            let identity = run.model.identity(&record.version(&run.columns));
            (identity.expect("the model has this version"), record.0[SURROGATE].number().unwrap())
        });
        let numbers = numbers.collect();
        check(&run.table, numbers);
    });
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn a_surrogate_stays_while_its_key_and_start_exist(script in scripts()) {
        let mut first_numbers = BTreeMap::new();
        check_numbers(script, |_, numbers| {
            for (identity, number) in numbers {
                assert_eq!(*first_numbers.entry(identity).or_insert(number), number);
            }
        });
    }

    #[test]
    fn surrogates_are_positive_unique_and_never_reused(script in scripts()) {
        let mut owners = BTreeMap::new();
        check_numbers(script, |table, numbers| {
            for (identity, number) in numbers {
                assert!(number > 0);
                assert_eq!(*owners.entry((table.to_owned(), number)).or_insert(identity), identity);
            }
        });
    }
}
