//! A store in a bucket answers as one on a disk does.

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use zstore::Store;
use zstore_storage::bucket::Bucket;
use zstore_testkit::history::answers::assert_same;
use zstore_testkit::history::driver::Run;
use zstore_testkit::history::generate::{config, scripts};
use zstore_testkit::history::script::Then;

use super::Place;
use crate::harness::{BUSY, REFUSED, Scratch, USAGE};

#[test]
fn random_scripts_agree_with_a_disk_and_with_the_model() {
    let Some(_) = Place::on_minio() else { return };
    let check = |script| {
        let (mut on_disk, place) = (Run::play(&script), Place::on_minio().unwrap());
        // Each has a cold cache.
        let open = |memory| {
            Store::options()
                .memory(memory)
                .threads(2)
                .open_or_create(place.bucket("store"))
                .unwrap()
        };
        let mut run = Run::new(&script.setup);
        run.commit();
        run.store = open(script.setup.memory_bytes);
        let spec = run.spec();
        run.write(|txn, table| txn.create_table(table, spec)).unwrap();
        for (operation, then) in &script.steps {
            run.apply(operation);
            if *then != Then::Continue {
                assert_same(&run.versions(), &run.model.versions());
            }
            if let Then::Reopen(memory) = then {
                run.store = open(*memory);
            }
        }
        assert_same(&run.versions(), &on_disk.versions());
        prop_assert!(run.store.verify().unwrap().is_empty());
        Ok(())
    };
    TestRunner::new(config(12)).run(&scripts(), check).unwrap();
}

#[test]
fn commands_print_what_they_print_on_a_disk() {
    let Some(place) = Place::on_minio() else { return };
    let disk = Scratch::new();
    let clients = [place.client(), place.client()];
    let commands = [
        ("load t {} --key id --date D1 --dry-run", "id,v|1,a"),
        ("load t {} --key id --date D1", "id,v|1,a|2,a"),
        ("load t {} --date D3 --snapshot", "id,v|1,b|3,b"),
        ("load t {} --date D2 --stage s", "id,v|2,c"),
        ("query t --stage s", ""),
        ("stage publish s", ""),
        ("overwrite p {} --partition v", "id,v|1,a|2,b"),
        ("append p {} --partition v --load-id one", "id,v|3,a"),
        ("append p {} --partition v --load-id one", "id,v|3,a"),
        ("alter t --add n:int", ""),
        ("compact", ""),
        ("diff t D1 D3", ""),
        ("changes t --since-commit 1", ""),
        ("restore p --to-commit 4", ""),
        ("unload t --date D2", ""),
        ("query t --at-commit 2", ""),
        ("query p", ""),
        ("history t 2", ""),
        ("verify", ""),
    ];
    for (at, (command, content)) in commands.into_iter().enumerate() {
        let printed = clients[at % 2].run_with(command, content);
        assert_eq!(printed, disk.run_with(command, content), "{command}");
    }
    let z = &clients[0];
    z.fails(REFUSED, "inbox put t --date D4 id=1", "", &["inbox"]);
    z.fails(USAGE, &format!("export t {}/store/out", place.url), "", &["into the store"]);
    z.fails(REFUSED, &format!("tables --store {}/none", place.url), "", &["/none"]);
}

#[test]
fn a_backup_moves_a_store_both_ways() {
    let Some(place) = Place::on_minio() else { return };
    let (z, url) = (place.machine(), &place.url);
    z.write("load t {} --key id --date D1", "id,v|1,a|2,a");
    z.write(&format!("backup {url}/store"), "");
    let client = place.client();
    client.write("load t {} --date D2", "id,v|1,b");
    client.write(&format!("backup {url}/second"), "");
    z.write(&format!("backup home --store {url}/second"), "");
    z.run("verify --store home");
    z.shows("as-of t D2 --store home", "1,b|2,a");
}

#[test]
fn a_cache_serves_nothing_of_an_earlier_store_at_the_same_place() {
    let Some(place) = Place::on_minio() else { return };
    let (z, bucket) = (place.client(), place.bucket("store"));
    for value in ["a", "b"] {
        place.client().write("load t {} --key id --date D1", &format!("id,v|1,{value}"));
        z.shows("as-of t D1", &format!("1,{value}"));
        let objects = bucket.list("", None).unwrap();
        bucket.delete(&Vec::from_iter(objects.into_iter().map(|object| object.key))).unwrap();
    }
}

#[test]
fn an_erased_key_leaves_the_bucket_and_the_cache() {
    const NAME: &[u8] = b"Zq";
    let Some(place) = Place::on_minio() else { return };
    let (z, bucket) = (place.client(), place.bucket("store"));
    z.write("load t {} --key id --date D1", "id,v|1,a|2,Zq");
    let segments = || {
        let keys = bucket.list("segments", None).unwrap().into_iter().map(|object| object.key);
        Vec::from_iter(keys.map(|key| bucket.get(&key).unwrap().0.to_vec()))
    };
    let old = segments();
    assert!(old.iter().any(|bytes| bytes.windows(2).any(|own| own == NAME)));
    assert_eq!(z.attempt("erase t 2 --yes", "").status.code(), Some(BUSY));
    z.shows("as-of t D1", "1,a");
    z.write("erase t 2 --yes --grace 0s", "");
    assert!(segments().iter().all(|bytes| !old.contains(bytes)));
    let mut folders = vec![z.path("cache")];
    while let Some(path) = folders.pop() {
        match path.read_dir() {
            Ok(entries) => folders.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => assert!(!old.contains(&std::fs::read(path).unwrap())),
        }
    }
}
