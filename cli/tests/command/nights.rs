//! A schema of 15 tables on each server, kept for ten nights from one file of settings.

use std::collections::BTreeSet;
use std::io::Read;
use std::process::Stdio;

use serde_json::Value;
use zstore_testkit::Database;

use crate::harness::{REFUSED, Scratch};

/// Beside these, the schema has `codes`, `events`, `idle`, `items` and `notes`.
const PLAIN: usize = 10;

fn schema(db: &Database) -> String {
    let plain = (0..PLAIN).map(|n| {
        format!(
            "CREATE TABLE t{n} (id int PRIMARY KEY, name varchar(20), price decimal(8,2), n int);
             INSERT INTO t{n} VALUES (1, 'Zoë', 1.5, 0), (2, NULL, 2, 0), (3, '', NULL, 0);\n"
        )
    });
    let time = db.pick("datetime", "timestamptz");
    String::from_iter(plain)
        + &format!(
            "CREATE TABLE codes (other int UNIQUE, code varchar(9) NOT NULL UNIQUE, valid_from date);
             INSERT INTO codes VALUES (NULL, 'a', '2020-01-01');
             CREATE TABLE events (id int PRIMARY KEY, v int, changed {time});
             INSERT INTO events VALUES (100, 0, '2024-04-01 08:00:00+00'), (101, 0, '2024-04-02 08:00:00+00');
             CREATE TABLE idle (id int PRIMARY KEY, v text);
             CREATE TABLE items (item int, id int, v int, PRIMARY KEY (id, item));
             CREATE TABLE notes (at int, v text);
             CREATE TABLE scrap (v text);
             CREATE VIEW unseen AS SELECT 1 AS one"
        )
        .replace("+00", db.pick("", "+00"))
}

fn changes(db: &Database, night: usize) -> String {
    let (n, before) = (night % PLAIN, night - 1);
    let time = format!("'2024-05-{night:02} 00:30:00{}'", db.pick("", "+00"));
    let drift = match night {
        2 => "ALTER TABLE t0 ADD tier varchar(9) NOT NULL DEFAULT 'free', ADD seats int DEFAULT -1",
        3 => db.pick(
            "ALTER TABLE t1 MODIFY price decimal(12,4), MODIFY n varchar(9);\nUPDATE t1 SET price = 0.1234, n = 'x'",
            "ALTER TABLE t1 ALTER price TYPE decimal(12,4), ALTER n TYPE varchar(9); UPDATE t1 SET price = 0.1234, n = 'x'",
        ),
        4 => "CREATE TABLE fresh (id int PRIMARY KEY, day date);\nINSERT INTO fresh VALUES (1, '2024-05-04')",
        5 => "ALTER TABLE events ADD w int;\nUPDATE events SET w = id",
        8 => "INSERT INTO idle VALUES (1, 'at last')",
        _ => "UPDATE codes SET other = 1",
    };
    format!(
        "INSERT INTO t{n} (id, price) VALUES (10 + {night}, {night});
         UPDATE t2 SET n = {night} WHERE id = 1;
         DELETE FROM t{n} WHERE id = 2;
         INSERT INTO items VALUES (1, {night}, 0), (2, {night}, 0);
         INSERT INTO notes VALUES ({night}, 'note');
         INSERT INTO events (id, v, changed) VALUES ({night}, 0, {time});
         UPDATE events SET v = {night}, changed = {time} WHERE id = 101;
         DELETE FROM events WHERE id = {before} AND id % 2 = 0;
         {drift}"
    )
}

fn without_password(db: &Database) -> String {
    db.url.replace(&format!(":{}", db.password()), "")
}

fn settings(db: &Database, copy: &Database) -> String {
    let (source, target) = (without_password(db), without_password(copy));
    format!(
        "source = '{source}'
         password_env = 'SHOP_PASSWORD'
         time_zone = 'UTC'
         exclude_tables = ['scrap']

         [tables.events]
         incremental = 'changed'
         hard_deletes = true

         [tables.notes]
         key = 'at'

         [[mirrors]]
         target = '{target}'
         password_env = 'SHOP_PASSWORD'

         [vacuum]
         keep = '0s'"
    )
}

/// The rows of a read, in no order, and with its header.
fn rows(z: &Scratch, command: &str) -> BTreeSet<String> {
    z.run(command).lines().map(String::from).collect()
}

/// What a table of a database holds, as a query with these flags would print it.
fn rows_in(url: &str, table: &str, flags: &str) -> BTreeSet<String> {
    let z = Scratch::new();
    let store = zstore::Store::open_or_create(z.store()).unwrap();
    let options = zstore_formats::DatabaseOptions::table(table);
    let source = zstore_formats::DatabaseSource::open(url, &options).unwrap();
    zstore_testkit::commit(&store, |txn| txn.append("t", zstore::Append::default(), source));
    rows(&z, &format!("query t {flags}"))
}

struct Job<'a> {
    z: &'a Scratch,
    password: String,
}

impl Job<'_> {
    fn command(&self, night: usize) -> std::process::Command {
        let sync = format!("--json sync --config zstore.toml --date '2024-05-{night:02} 02:00:00'");
        let mut command = self.z.command(&sync, "");
        command.env("SHOP_PASSWORD", &self.password);
        command
    }

    fn run(&self, night: usize) -> Value {
        let output = self.command(night).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "night {night}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Kills a run that has written its tables' files, and cannot commit for lack of the store's lock.
    fn kill(&self, night: usize) {
        let lock = std::fs::File::open(self.z.store().join("locks/store")).unwrap();
        lock.lock().unwrap();
        let segments = || std::fs::read_dir(self.z.store().join("segments")).unwrap().count();
        let (before, log) = (segments(), self.z.run("log"));
        let mut running = self.command(night).stdout(Stdio::null()).spawn().unwrap();
        // Five tables change each night.
        while segments() < before + 5 {
            if running.try_wait().unwrap().is_some() {
                let mut said = String::new();
                running.stderr.unwrap().read_to_string(&mut said).unwrap();
                panic!("it ended by itself: {said}");
            }
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        running.kill().unwrap();
        running.wait().unwrap();
        assert_eq!(self.z.run("log"), log);
    }
}

fn table<'a>(report: &'a Value, name: &str) -> &'a Value {
    report["tables"].as_array().unwrap().iter().find(|own| own["table"] == name).unwrap()
}

fn keep_for_ten_nights(mut db: Database, copy: Database) {
    let z = Scratch::new();
    let job = Job { z: &z, password: db.password().into() };
    db.run(&schema(&db));
    z.file("zstore.toml", settings(&db, &copy));
    let mut past = Vec::new();
    for night in 1..=10 {
        db.run(&changes(&db, night));
        if night == 6 {
            job.kill(night);
        }
        if night == 7 {
            db.run("ALTER TABLE t3 RENAME COLUMN name TO title;\nALTER TABLE t9 RENAME TO nine");
            let refused = job.command(night).output().unwrap();
            let said = String::from_utf8_lossy(&refused.stderr);
            assert_eq!(refused.status.code(), Some(REFUSED));
            assert!(
                said.contains("--rename name=title") && said.contains("t9 --rename-to"),
                "{said}"
            );
            z.run("alter t3 --rename name=title");
            z.run("alter t9 --rename-to nine");
        }
        if night == 8 {
            db.run("ALTER TABLE nine RENAME TO t9");
            z.run("alter nine --rename-to t9");
        }
        let report = job.run(night);
        assert_eq!(report["tables"].as_array().unwrap().len(), if night < 4 { 15 } else { 16 });
        match night {
            2 => assert_eq!(table(&report, "t0")["updated"], 0),
            3 => assert_eq!(
                table(&report, "t1")["schema_changes"][0],
                "changed price from decimal(8,2) to decimal(12,4)"
            ),
            // The row of 1 April is not read.
            4 => assert_eq!(table(&report, "events")["unchanged"], 1),
            _ => {}
        }
        let rotating = format!("t{}", night % PLAIN);
        for name in [&rotating, "t2", "events", "items"] {
            let as_of = format!("as-of {name} '2024-05-{night:02} 03:00:00'");
            assert_eq!(rows(&z, &as_of), rows_in(&db.url, name, ""), "{name} on night {night}");
            past.extend(["t2", "items"].contains(&name).then(|| (rows(&z, &as_of), as_of)));
        }
    }
    past.iter().for_each(|(then, as_of)| assert_eq!(rows(&z, as_of), *then, "{as_of}"));
    for line in z.run("tables").lines().skip(1) {
        let name = line.split(',').next().unwrap();
        assert_eq!(rows(&z, &format!("as-of {name} now")), rows_in(&db.url, name, ""), "{name}");
        // A column that was added later is the target's last.
        let header = z.run(&format!("query {name} --limit 1"));
        let columns = format!("--columns {}", header.lines().next().unwrap());
        assert_eq!(
            rows(&z, &format!("query {name}")),
            rows_in(&copy.url, name, &columns),
            "the mirror of {name}"
        );
    }
    assert_eq!(job.run(10)["commit"], Value::Null);
    z.run("status --max-age 1h");
    z.run("verify");
    let has_password =
        |file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(&job.password);
    assert!(!zstore_testkit::files(&z.store()).into_iter().any(has_password));
}

#[test]
fn a_mariadb_schema_is_kept_and_mirrored_back() {
    Database::mysql()
        .zip(Database::mysql())
        .into_iter()
        .for_each(|(db, copy)| keep_for_ten_nights(db, copy));
}

#[test]
fn a_postgresql_schema_is_kept_and_mirrored_back() {
    Database::postgres()
        .zip(Database::postgres())
        .into_iter()
        .for_each(|(db, copy)| keep_for_ten_nights(db, copy));
}
