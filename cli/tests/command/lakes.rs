//! The files of a Delta Lake mirror.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::harness::{REFUSED, Scratch, rows};

/// The statistics of each file that the log leaves in the table.
fn live_files(z: &Scratch) -> BTreeMap<String, Value> {
    let mut entries = zstore_testkit::files(&z.path("lake/_delta_log"));
    entries.retain(|path| path.extension().is_some_and(|own| own == "json"));
    entries.sort();
    let mut live = BTreeMap::new();
    for entry in entries {
        for line in std::fs::read_to_string(entry).unwrap().lines() {
            let action: Value = serde_json::from_str(line).unwrap();
            let name = |kind: &str| Some(format!("lake/{}", action[kind]["path"].as_str()?));
            let stats = action["add"]["stats"].as_str().map(|own| own.parse().unwrap());
            name("remove").inspect(|name| assert!(live.remove(name).is_some()));
            live.extend(name("add").zip(stats));
        }
    }
    live
}

/// Mirrors `t`, and asserts that the files hold its rows. Gives their statistics, the largest first.
#[track_caller]
fn mirror(z: &Scratch, columns: &str) -> Vec<Value> {
    assert_eq!(z.write("mirror t lake", "")["rewritten"], false);
    let (names, mut stats): (Vec<_>, Vec<_>) = live_files(z).into_iter().unzip();
    z.attempt("drop copy", "");
    z.write(&format!("append copy {} --allow-missing", names.join(" ")), "");
    let sorted = |table| {
        let text = z.run(&format!("query {table} --columns {columns},valid_from,valid_to"));
        let mut lines = Vec::from_iter(text.lines().map(String::from));
        lines.sort();
        lines
    };
    assert_eq!(sorted("copy"), sorted("t"));
    stats.sort_by_key(|own| std::cmp::Reverse(own["numRecords"].as_u64()));
    stats
}

fn with_a_hundred_keys(options: &str) -> Scratch {
    let z = Scratch::new();
    z.write(&format!("load t {{}} --key id --date D1 {options}"), &rows(0..100, "Zyxwv"));
    z.write("mirror t lake", "");
    z
}

#[test]
fn versions_end_in_their_file_until_a_quarter_of_it_is_closed() {
    for options in ["", "--open-end 9999-12-31 --inclusive-end", "--time-type timestamp"] {
        let z = with_a_hundred_keys(options);
        let day = |day: u32, keys| {
            z.write(&format!("load t {{}} --date D{day}"), &rows(keys, "new"));
            Vec::from_iter(mirror(&z, "id,v").iter().map(|own| own["numRecords"].as_u64().unwrap()))
        };
        assert_eq!(day(2, 0..10), [100, 10]);
        assert_eq!(day(3, 10..21), [100, 11, 10]);
        assert_eq!(day(4, 21..30), [70, 30, 11, 10, 9]);
        assert_eq!(day(5, 30..35), [70, 30, 11, 10, 9, 5]);
    }
}

#[test]
fn each_row_group_of_a_copy_gets_its_own_ends() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &rows(0..540, &"Zyxwv".repeat(20_000)));
    z.write("mirror t lake", "");
    z.write("load t {} --date D2", "id,v|3,new|530,new");
    assert_eq!(mirror(&z, "id")[0]["numRecords"], 540);
}

#[test]
fn a_copied_file_has_the_statistics_of_its_new_ends() {
    let z = with_a_hundred_keys("");
    z.write("load t {} --date 2031-01-02", &rows(0..10, "new"));
    z.write("load t {} --date 2031-01-03", &rows(10..12, "new"));
    let stats = &mirror(&z, "id,v")[0];
    assert_eq!([&stats["nullCount"]["valid_to"], &stats["nullCount"]["v"]], [88, 0]);
    let bounds = |name: &str| [&stats["minValues"][name], &stats["maxValues"][name]];
    assert_eq!(bounds("valid_to"), ["2031-01-02", "2031-01-03"]);
    assert_eq!(bounds("id"), [0, 99]);
}

#[test]
fn a_closed_version_among_open_ones_may_change_again() {
    for change in ["unload t --date D3", "load t {} --date D2"] {
        let z = with_a_hundred_keys("");
        z.write("load t {} --date D3", &rows(0..10, "new"));
        assert_eq!(mirror(&z, "id,v")[0]["numRecords"], 100);
        z.write(change, &rows(5..15, "late"));
        mirror(&z, "id,v");
    }
}

#[test]
fn a_version_that_ends_is_copied_only_with_the_values_that_it_had() {
    for compacts in [false, true] {
        let z = with_a_hundred_keys("");
        z.write("load t {} --date D2", &rows(0..5, "new"));
        if compacts {
            z.run("compact t");
        }
        assert_eq!(mirror(&z, "id,v")[0]["numRecords"], 100);
        z.write("load t {} --date D1", &rows(5..6, "corrected"));
        z.write("load t {} --date D2", &rows(5..7, "new"));
        mirror(&z, "id,v");
    }
}

#[test]
fn a_file_that_lacks_a_new_column_is_written_anew() {
    let z = with_a_hundred_keys("");
    z.run("alter t --add w:int");
    z.write("load t {} --date D2", "id,v,w|1,new,7");
    let stats = &mirror(&z, "id,v,w")[0];
    assert_eq!([&stats["numRecords"], &stats["nullCount"]["w"]], [99, 99]);
}

#[test]
fn a_damaged_file_is_neither_copied_nor_written_anew() {
    for changed in [0..1, 0..50] {
        let z = with_a_hundred_keys("");
        let name = live_files(&z).into_keys().next().unwrap();
        let mut bytes = std::fs::read(z.path(&name)).unwrap();
        let value = bytes.windows(5).position(|own| own == b"Zyxwv").unwrap();
        bytes[value] = b'A';
        z.file(&name, bytes);
        z.write("load t {} --date D2", &rows(changed, "new"));
        z.fails(REFUSED, "mirror t lake", "", &[&name["lake/".len()..], "damaged"]);
    }
}
