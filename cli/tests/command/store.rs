//! Looking at a store, and keeping it.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Map, json};
use zstore::jiff::Timestamp;
use zstore::jiff::civil::date;
use zstore::{Load, Store, TableSpec};

use crate::harness::{DAMAGED, Scratch, lines};

/// The log's rows without their times.
fn log(z: &Scratch, command: &str) -> Vec<String> {
    let row = |row: &str| {
        let [commit, time, rest] = row.splitn(3, ',').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        assert_eq!(format!("{:.6}", time.parse::<Timestamp>().unwrap()), time);
        format!("{commit},{rest}")
    };
    z.run(command).lines().skip(1).map(row).collect()
}

#[test]
fn the_log_has_a_row_for_each_table_of_each_commit() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Row {
        id: i64,
    }
    let z = Scratch::with_two_days();
    let mut txn = Store::open(z.store()).unwrap().begin();
    txn.unload("t", date(2024, 5, 2)).unwrap();
    txn.create_table("u", TableSpec::history::<Row>(["id"]).unwrap()).unwrap();
    for id in 1..=2 {
        txn.load_rows("u", Load::increment(date(2024, 5, 1)), &[Row { id }]).unwrap();
    }
    txn.commit().unwrap();

    let header =
        "commit,time,table,operation,inserted,updated,deleted,unchanged,other_counts,sources";
    assert_eq!(z.run("log").lines().next(), Some(header));
    assert_eq!(
        log(&z, "log t"),
        [
            "3,t,unload,,,,,keys=3 snapshots=1,",
            "2,t,load,1,1,1,0,,in1.csv",
            "1,t,load,2,0,0,0,,in0.csv"
        ]
    );
    let table = z.run("log t --format table");
    assert!(
        table.ends_with("Z  t      load       2 inserted                        in0.csv\n"),
        "{table}"
    );
    let all = log(&z, "log");
    assert!(all.len() == 4 && all[1].starts_with("3,u,create+load,2,0,0,0,"), "{all:?}");
}

#[test]
fn describe_shows_the_holes_in_a_daily_run() {
    let z = Scratch::with_two_days();
    z.write("load t {} --date D5", "id,name,age|1,张三,19");
    let text = z.run("describe t");
    assert!(text.starts_with("t: history table, 4 rows, "), "{text}");
    assert_eq!(
        text.split_once("\n\n").unwrap().1,
        lines(
            "Columns|  id    int, key|  name  string|  age   int||\
             Options|  end-column    valid_to|  start-column  valid_from|  time-type     date||\
             Loaded: 3 days|  D1 to D2 (2 days)|  D5||Snapshots among them: 1 day|  D2||\
             Holes in the daily run: 2 days|  D3 to D4 (2 days)"
        )
    );
    let object = z.write("describe t", "");
    assert_eq!(object["holes"], json!([{"first": "2024-05-03", "last": "2024-05-04"}]));
    assert_eq!(object["columns"][1], json!({"name": "name", "type": "string"}));
    assert_eq!((&object["key"], &object["rows"]), (&json!(["id"]), &json!(4)));
}

#[test]
fn compact_and_vacuum_change_no_answer() {
    let z = Scratch::with_two_days();
    let history = z.run("query t");
    z.run("compact");
    let commits = log(&z, "log").len();
    assert_eq!(z.write("vacuum", "")["commits"], 0);
    let foreseen = z.write("vacuum --keep 0s --dry-run", "");
    assert_eq!((&foreseen["commits"], log(&z, "log").len()), (&json!(commits - 1), commits));
    assert_eq!(z.write("vacuum --keep 0s", ""), foreseen);
    assert_eq!((z.run("query t"), log(&z, "log").len()), (history, 1));
    z.prints("verify", "no damage found");
}

#[test]
fn verify_names_a_damaged_file() {
    let z = Scratch::with_two_days();
    let files = fs::read_dir(z.store().join("log")).unwrap().map(|entry| entry.unwrap().path());
    let file = files.filter(|path| path.file_name().unwrap().len() > 10).min().unwrap();
    let mut bytes = fs::read(&file).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(&file, bytes).unwrap();
    let name = file.file_name().unwrap().to_str().unwrap();
    z.fails(DAMAGED, "verify", "", &[name]);
    z.fails(DAMAGED, "query t", "", &[name]);
}

/// Programs depend on these names, so a change to this test breaks a promise.
#[test]
fn json_keeps_its_names() {
    const LOADED: &str = "inserted updated deleted unchanged";
    const NOTES: &str = "added_to_earlier_load withdrew_without_rows already_loaded";
    let z = Scratch::with_two_days();
    z.run("query t --output zipper.csv");
    z.file("readings.csv", lines("at,day|D1,D1|D3,D3"));
    for (command, names) in [
        ("load t {} --date D3", &*format!("commit {LOADED} {NOTES}")),
        (
            "load t {} --date D4 --stage s --rejects bad.csv",
            &*format!("commit stage {LOADED} rejected {NOTES}"),
        ),
        ("stage list", "stage time tables writes conflict"),
        ("stage publish s", "commit"),
        ("unload t --date D3", "commit keys snapshots"),
        ("import u zipper.csv --key id", "commit versions dropped merged repaired"),
        (
            "overwrite p readings.csv --partition day --series-time at",
            "commit rows replaced emptied dropped kept already_loaded",
        ),
        ("append p readings.csv", "commit rows already_loaded"),
        ("gaps p --every 1d", "from to slots"),
        ("fill p --every 1d", "commit filled unfilled"),
        ("partitions p", "day rows bytes commit"),
        ("export p lake", "commit at_commit rows files"),
        ("truncate p", "commit rows partitions"),
        ("drop p --partition day=D1", "commit rows partitions"),
        ("drop p", "commit"),
        ("create c --schema id:int", "commit"),
        ("alter c --add v:int", "commit"),
        ("tables", "table kind key rows bytes"),
        ("describe t", "table kind columns key options rows segments bytes loaded snapshots holes"),
        ("log", &*format!("commit time table operation {LOADED} other_counts sources")),
        ("inbox delete t --date D5 1", "commit"),
        ("inbox show t", "time operation id name age"),
        ("inbox apply t", &*format!("commit {LOADED}")),
        ("inbox discard t --yes", "commit changes"),
        ("restore --to-commit 2", "commit tables"),
        ("erase t 1 --yes", "commit segments inbox_changes not_found"),
        ("compact", "commit"),
        ("vacuum", "commit commits files bytes"),
        ("backup copy", "commit at_commit files bytes deleted stages"),
        ("verify", "damage"),
    ] {
        let output = z.run_with(&format!("--json {command}"), "id,name,age|1,a,2");
        let first: Map<_, _> = serde_json::from_str(output.lines().next().unwrap()).unwrap();
        let found: BTreeSet<_> = first.keys().map(String::as_str).collect();
        assert_eq!(found, names.split(' ').collect(), "{command}");
    }
}
