//! A first write that is refused leaves no store, and harms no rival.

use std::fs;

use zstore::{Store, TableSpec};

use crate::harness::{REFUSED, Scratch};

const BAD: (&str, &str) = ("load t {} --key id --date D1 --schema v:int", "id,v|1,a");

#[test]
fn it_removes_only_what_it_made() {
    let z = Scratch::new();
    fs::create_dir(z.path("own")).unwrap();
    for store in ["own", "own/new/deeper"] {
        z.fails(REFUSED, &format!("{} --store {store}", BAD.0), BAD.1, &["`a`"]);
        assert_eq!(fs::read_dir(z.path("own")).unwrap().count(), 0, "{store}");
    }
    Store::open_or_create(z.store()).unwrap();
    z.fails(REFUSED, BAD.0, BAD.1, &["`a`"]);
    z.shows("tables", "");
}

#[test]
fn a_staged_write_keeps_the_store() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1 --stage s", "id|1");
    z.prints("query t --count --stage s", "1");
}

#[test]
fn a_rival_that_has_only_opened_the_store_keeps_it() {
    let z = Scratch::new();
    let creator = Store::options().provisional().open_or_create(z.store()).unwrap();
    let rival = Store::open(z.store()).unwrap();
    drop(creator);
    let spec = TableSpec::new().columns([zstore::Column::new("id", zstore::ColumnType::Int)]);
    rival.ensure_table("t", spec.key(["id"])).unwrap();
    z.shows("tables", "t,history,id,0,0");
}

#[test]
fn good_writes_that_race_with_refused_ones_all_commit() {
    for _ in 0..10 {
        let z = Scratch::new();
        let good = ("load u {} --key id --date D1", "id|1");
        let writes =
            [BAD, BAD, good, BAD].map(|(load, rows)| z.command(load, rows).spawn().unwrap());
        let ends = writes.map(|write| write.wait_with_output().unwrap());
        assert_eq!(
            ends.each_ref().map(|end| end.status.code()),
            [1, 1, 0, 1].map(Some),
            "{ends:?}"
        );
        z.prints("query u --count", "1");
        z.prints("verify", "no damage found");
    }
}
