//! Writers, readers and vacuums at once, and writers that are killed.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use zstore::arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchIterator};
use zstore::{Append, ErrorKind, Input, PartitionSpec, Store};

use super::Place;
use crate::harness::{Scratch, lines, rows};

const CONFLICT: i32 = 6;

/// The values in a column, each of which must fill this many rows.
#[track_caller]
fn whole_values(output: &str, rows: usize) -> BTreeSet<u32> {
    let all = Vec::from_iter(output.lines().skip(1).map(|line| line.parse::<u32>().unwrap()));
    let values = BTreeSet::from_iter(all.iter().copied());
    assert!(values.iter().all(|value| all.iter().filter(|own| *own == value).count() == rows));
    values
}

fn pipe(z: &Scratch, command: &str, literal: &str) {
    let mut child = z.command(command, "").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(lines(literal).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command}: {output:?}");
}

#[test]
fn eight_writers_of_standard_input_lose_and_repeat_nothing() {
    let Some(place) = Place::on_minio() else { return };
    let write = |writer: u32| {
        let z = place.client();
        for value in [writer, writer + 8] {
            let rows = rows(value * 10..value * 10 + 10, &value.to_string());
            pipe(&z, "load shared - --key id --date D1 --quiet", &rows);
            pipe(&z, "append appended -", &rows);
            pipe(&z, &format!("append own{writer} - --wait 0s"), &rows);
        }
    };
    thread::scope(|scope| (0..8).for_each(|writer| drop(scope.spawn(move || write(writer)))));
    let z = place.client();
    let values = |table: &str| whole_values(&z.run(&format!("query {table} --columns v")), 10);
    assert_eq!(values("shared"), (0..16).collect());
    assert_eq!(values("appended"), (0..16).collect());
    (0..8).for_each(|own| assert_eq!(values(&format!("own{own}")), [own, own + 8].into()));
    z.run("verify");
}

#[test]
fn a_stream_that_loses_a_race_is_replayed_or_refused() {
    let Some(place) = Place::on_minio() else { return };
    let store = Store::open_or_create(place.bucket("store")).unwrap();
    let batch =
        |id| RecordBatch::try_from_iter([("id", Arc::new(Int64Array::from(vec![id])) as ArrayRef)]);
    let stream = || RecordBatchIterator::new([batch(1), batch(2)], batch(0).unwrap().schema());
    let append = || Append::new(PartitionSpec::new());
    let race = |input: Input| {
        let mut has_rival = true;
        store.retry(|| {
            let mut txn = store.begin();
            txn.append("p", append(), input.clone())?;
            if std::mem::take(&mut has_rival) {
                let mut rival = store.begin();
                rival.append("p", append(), batch(9).unwrap())?;
                rival.commit()?;
            }
            txn.commit()
        })
    };
    assert_eq!(race(Input::replayable(stream())).unwrap(), Some(2));
    assert_eq!(race(Input::stream(stream())).unwrap_err().kind(), ErrorKind::Usage);
    place.client().shows("query p", "9|1|2|9");
}

#[test]
fn a_killed_writer_leaves_all_or_nothing_and_its_load_id_settles_which() {
    const ROUNDS: u32 = 16;
    let Some(place) = Place::on_minio() else { return };
    let z = place.client();
    let append =
        |round: u32| (format!("append p {{}} --load-id {round}"), rows(0..50, &round.to_string()));
    let start = Instant::now();
    z.write(&append(0).0, &append(0).1);
    let whole_run = start.elapsed();
    for round in 1..ROUNDS {
        let (command, content) = append(round);
        let mut child = z.command(&command, &content).spawn().unwrap();
        thread::sleep(whole_run * round / ROUNDS);
        child.kill().unwrap();
        child.wait().unwrap();
        let seen = whole_values(&z.run("query p --columns v"), 50);
        assert!(seen == (0..round).collect() || seen == (0..=round).collect());
        z.write(&command, &content);
    }
    z.write("vacuum --keep 0s --grace 0s", "");
    let cold = place.client();
    cold.run("verify");
    assert_eq!(whole_values(&cold.run("query p --columns v"), 50), (0..ROUNDS).collect());
}

#[test]
fn a_reader_beside_vacuum_is_spared_or_told() {
    let Some(place) = Place::on_minio() else { return };
    let z = place.client();
    z.write("overwrite p {}", &rows(0..50, "0"));
    for grace in ["1h", "0s"] {
        let is_done = AtomicBool::new(false);
        let read = || {
            while !is_done.load(Ordering::Relaxed) {
                let output = place.client().attempt("query p --columns v", "");
                match output.status.code() {
                    Some(0) => assert_eq!(
                        whole_values(str::from_utf8(&output.stdout).unwrap(), 50).len(),
                        1
                    ),
                    code => assert!(code == Some(CONFLICT) && grace == "0s", "{output:?}"),
                }
            }
        };
        let write = || {
            for round in 1..7 {
                z.write("overwrite p {}", &rows(0..50, &round.to_string()));
                z.write(&format!("vacuum --keep 0s --grace {grace}"), "");
            }
        };
        thread::scope(|scope| {
            _ = [scope.spawn(read), scope.spawn(read)];
            let written = scope.spawn(write).join();
            is_done.store(true, Ordering::Relaxed);
            written.unwrap();
        });
    }
    z.run("verify");
}

#[test]
fn syncs_that_race_all_succeed() {
    let Some(place) = Place::on_minio() else { return };
    let z = place.client();
    let database = rusqlite::Connection::open(z.path("shop.db")).unwrap();
    database
        .execute_batch("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
        .unwrap();
    let syncs = [(); 4].map(|()| z.command("sync sqlite://shop.db --date D1", "").spawn().unwrap());
    for output in syncs.map(|sync| sync.wait_with_output().unwrap()) {
        assert!(output.status.success(), "{output:?}");
    }
    z.shows("as-of t D1", "1");
}
