//! What a filter rules out is not read: damaging it changes no answer.
#![expect(clippy::disallowed_methods, reason = "the tests damage files")]

use std::fs;
use std::path::{Path, PathBuf};

use zstore::jiff::civil::date;
use zstore::{ErrorKind, Load, Scan};

use super::scratch::{Scratch, assert_keeps, batch, ids, spec};

const SCHEMA: &str = "id:int name:string";

/// Every segment file under `folder`.
fn segments(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found = paths.flat_map(|path| match path.is_dir() {
        true => segments(&path),
        false => Vec::from_iter(fs::read(&path).unwrap().ends_with(b"zstoreS1").then_some(path)),
    });
    found.collect()
}

fn assert_skips_the_middle(write: impl Fn(&Scratch, &[String]), scan: impl Fn(&Scratch) -> Scan) {
    let scratch = Scratch::new(1 << 20);
    write(&scratch, &(0..10_000).map(|id| format!("{id};n{id:05}")).collect::<Vec<_>>());
    let [segment] = &segments(scratch.folder.path())[..] else { panic!("one write, one segment") };
    let mut bytes = fs::read(segment).unwrap();
    let length = bytes.len();
    bytes[length / 4..length / 2].iter_mut().for_each(|byte| *byte ^= 0xff);
    fs::write(segment, bytes).unwrap();

    let scan = scan(&scratch);
    assert_eq!(ids(&scan, "name LIKE '%9999'").unwrap_err().kind(), ErrorKind::Damaged);
    assert_keeps(
        &scan,
        &[
            ("id = 7 OR id > 9998", &[7, 9999]),
            ("id IN (1, 9999)", &[1, 9999]),
            ("id NOT BETWEEN 1 AND 9999", &[0]),
            ("name LIKE 'n00002%'", &[2]),
            ("name >= 'n09999' OR name IS NULL", &[9999]),
        ],
    );
}

#[test]
fn blocks_of_a_history_table_are_skipped() {
    let load = Load::increment(date(2024, 5, 1)).table(spec(SCHEMA).key(["id"]));
    assert_skips_the_middle(
        |scratch, rows| scratch.load("t", load.clone(), batch(SCHEMA, rows)),
        |scratch| scratch.store.view().unwrap().history("t").unwrap().current(),
    );
}

#[test]
fn blocks_of_a_partition_are_skipped() {
    assert_skips_the_middle(
        |scratch, rows| scratch.overwrite("t", spec(SCHEMA), batch(SCHEMA, rows)),
        |scratch| scratch.rows("t"),
    );
}

#[test]
fn a_text_that_is_sought_in_place_keeps_the_rows_that_a_list_of_it_keeps() {
    // A dictionary whose first entry stands in the NULL rows too, and strings that FSST packs.
    let names: [fn(i64) -> String; 2] =
        [|n| format!("city{}", n % 40), |n| format!("user{n}@example.org")];
    for name in names {
        let row = |id: i64, n| format!("{id};{}", if id % 97 == 5 { "-".into() } else { name(n) });
        let (scratch, rows) =
            (Scratch::new(1 << 24), Vec::from_iter((0..2000).map(|id| row(id, id))));
        let load = |day| Load::increment(date(2024, 5, day)).table(spec(SCHEMA).key(["id"]));
        scratch.load("t", load(1), batch(SCHEMA, &rows));
        scratch.load("t", load(2), batch(SCHEMA, &[row(80, 81), row(82, 0)]));
        scratch.overwrite("p", spec(SCHEMA), batch(SCHEMA, &rows));
        let history = scratch.store.view().unwrap().history("t").unwrap();
        let scans = [
            history.current(),
            history.as_of(date(2024, 5, 1)),
            history.versions(),
            scratch.rows("p"),
        ];
        for scan in &scans {
            assert!(ids(scan, &format!("name = '{}'", name(0))).unwrap().contains(&0));
            for text in [name(0), name(80), name(81), name(1999) + "x", "city1x".into()] {
                let kept = |test: String| ids(scan, &format!("id < 1900 AND name {test}")).unwrap();
                assert_eq!(
                    kept(format!("= '{text}'")),
                    kept(format!("IN ('{text}', 'none')")),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn the_files_of_other_partitions_are_not_opened() {
    let scratch = Scratch::new(1 << 20);
    let write =
        |rows| scratch.overwrite("t", spec(SCHEMA).partition_by(["name"]), batch(SCHEMA, rows));
    write(&["1;ab", "2;-"]);
    segments(scratch.folder.path()).into_iter().for_each(|path| fs::remove_file(path).unwrap());
    write(&["3;cd", "4;cd"]);

    let rows = scratch.rows("t");
    assert!(ids(&rows, "id > 2").is_err());
    assert_keeps(
        &rows,
        &[
            ("name = 'cd' AND id > 3", &[4]),
            ("name LIKE '%d'", &[3, 4]),
            ("name NOT IN ('ab')", &[3, 4]),
        ],
    );
}
