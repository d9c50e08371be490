//! The changes between two commits turn the table at the one into the table at the other.

use std::collections::BTreeMap;

use proptest::prelude::*;
use zstore::{Reason, Scan, Store};
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, large_scripts, scripts};
use zstore_testkit::history::script::{Operation, Script};
use zstore_testkit::{Row, cells};

fn rows(scan: Scan) -> Vec<Row> {
    scan.batches().unwrap().flat_map(|batch| cells(&batch.unwrap())).collect()
}

/// Plays the script, with a restore before some steps, and gives every commit.
fn play(script: &Script, restores: &[Option<usize>]) -> (Run, Vec<u64>) {
    let (mut run, mut past) = (Run::new(&script.setup), BTreeMap::new());
    let mut commit = |run: &mut Run, restore: Option<usize>| {
        run.commit();
        past.insert(run.store.view().unwrap().commit(), (run.columns.clone(), run.model.clone()));
        if let Some(at) = restore {
            let (&commit, table) = past.iter().nth(at % past.len()).unwrap();
            (run.columns, run.model) = table.clone();
            run.write(|txn, table| txn.restore_table(table, commit)).unwrap();
            run.commit();
        }
    };
    for ((operation, _), &restore) in script.steps.iter().zip(restores) {
        commit(&mut run, restore);
        let is_import = matches!(operation, Operation::Reimport { .. });
        run.apply(if is_import { &Operation::Compact } else { operation });
    }
    commit(&mut run, None);
    let newest = run.store.view().unwrap().commit();
    (run, (1..=newest).collect())
}

/// The table at `since` in the columns of `until`, as a follower has it once it has altered its
/// copy. Where the columns differ, that is what the changes to an emptied table delete.
fn earlier_rows(store: &Store, since: u64, until: u64, emptied: &BTreeMap<u64, u64>) -> Vec<Row> {
    let table = |commit| store.view_at(commit).unwrap().history("t").unwrap().versions();
    if table(since).schema().unwrap() == table(until).schema().unwrap() {
        return rows(table(since));
    }
    let deletes = rows(store.changes("t", since, emptied[&until]).unwrap());
    assert_eq!(deletes.len() as u64, table(since).count().unwrap());
    deletes.into_iter().map(|row| row[1..].to_vec()).collect()
}

fn check(script: &Script, restores: &[Option<usize>], gaps: &[u64]) {
    let (mut run, commits) = play(script, restores);
    let mut emptied = BTreeMap::new();
    for &commit in &commits {
        run.write(|txn, table| txn.restore_table(table, commit)).unwrap();
        run.write(|txn, table| txn.truncate(table, zstore::PartitionSpec::new())).unwrap();
        run.commit();
        emptied.insert(commit, run.store.view().unwrap().commit());
    }
    let store = &run.store;
    for (since, until) in
        commits.iter().flat_map(|&m| gaps.iter().map(move |gap| (m.saturating_sub(*gap), m)))
    {
        let view = store.view_at(until).unwrap();
        let (about, expected) =
            (view.describe("t").unwrap(), rows(view.history("t").unwrap().versions()));
        let is_key = |at: &usize| about.key.iter().any(|name| name == about.columns[*at].name());
        let places: Vec<_> =
            (0..about.columns.len()).filter(is_key).chain([about.columns.len()]).collect();
        let identity =
            |row: &[Option<String>]| Vec::from_iter(places.iter().map(|&at| row[at].clone()));
        let changes = match store.changes("t", since, until).and_then(Scan::batches) {
            // A restore has narrowed the key, and the earlier commit has keys that do not fit.
            Err(error) if error.reason() == Some(Reason::SchemaMismatch) => {
                assert!(restores.iter().any(Option::is_some), "{error}");
                continue;
            }
            batches => Vec::from_iter(batches.unwrap().flat_map(|batch| cells(&batch.unwrap()))),
        };
        let before =
            if since == 0 { Vec::new() } else { earlier_rows(store, since, until, &emptied) };
        let keeps_columns = since == 0
            || store.view_at(since).unwrap().describe("t").unwrap().columns == about.columns;
        let mut copy: BTreeMap<_, _> =
            before.into_iter().map(|row| (identity(&row), row)).collect();
        for change in &changes {
            let (word, row) = (change[0].as_deref().unwrap(), change[1..].to_vec());
            match (word, copy.remove(&identity(&row))) {
                ("insert", None) => {}
                ("update", Some(old)) => {
                    assert!(old != row || !keeps_columns, "{row:?} is as it was")
                }
                ("delete", Some(old)) => {
                    assert_eq!(old, row);
                    continue;
                }
                (word, old) => panic!("{since}..{until}: {word} of {row:?} meets {old:?}"),
            }
            copy.insert(identity(&row), row);
        }
        let found: Vec<_> = expected.iter().map(|row| copy.remove(&identity(row))).collect();
        assert!(found.iter().map(Option::as_ref).eq(expected.iter().map(Some)), "{since}..{until}");
        assert!(copy.is_empty(), "{since}..{until} leaves {copy:?}");
        let present = changes.iter().filter(|change| change[0].as_deref() != Some("delete"));
        let mut in_order = expected.iter();
        assert!(present.into_iter().all(|change| in_order.any(|row| row[..] == change[1..])));
    }
}

fn restores() -> impl Strategy<Value = Vec<Option<usize>>> {
    prop::collection::vec(prop::option::weighted(0.2, any::<usize>()), 40)
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn applied_to_one_commit_they_give_the_other(script in scripts(), restores in restores()) {
        check(&script, &restores, &[0, 1, 2, 5, 100]);
    }
}

proptest! {
    #![proptest_config(config(2))]

    #[test]
    fn so_they_do_over_many_ranges_of_keys(script in large_scripts(), restores in restores()) {
        check(&script, &restores, &[1, 3]);
    }
}
