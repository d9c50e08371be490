//! Many tables in one transaction.

use std::time::Duration;

use zstore::Source;
use zstore_formats::{Database, DatabaseOptions};
use zstore_testkit::Database as Server;

use super::reading::{count, refuses, table};

#[test]
fn every_table_is_read_as_it_was_at_one_moment() {
    for mut server in Server::on_each_server() {
        server.run(
            "CREATE TABLE a (id int PRIMARY KEY);
             CREATE TABLE b (x int UNIQUE, y int NOT NULL, z int NOT NULL UNIQUE DEFAULT 7, UNIQUE (y, z));
             CREATE VIEW v AS SELECT 1 AS one",
        );
        let database = Database::new(&server.url, Duration::ZERO).unwrap();
        let mut names =
            Vec::from_iter(database.tables().unwrap().into_iter().map(|own| own.quoted));
        names.sort();
        assert_eq!(names, ["a", "b"]);
        let sources =
            database.sources(&Vec::from_iter(names.iter().map(DatabaseOptions::table))).unwrap();
        let [a, b] = [0, 1].map(|at| sources[at].as_ref().unwrap());
        assert_eq!((b.key(), b.default_of(2)), (&["z".to_owned()][..], Some("7")));
        server.run("INSERT INTO a VALUES (1);\nINSERT INTO b VALUES (1, 1, 1)");
        assert_eq!([count(a).unwrap(), count(b).unwrap()], [0, 0]);
        database.finish().unwrap();
    }
}

#[test]
fn only_a_literal_is_a_default() {
    let cases = [
        ("-1.5", Some("-1.5")),
        ("true", Some("true")),
        ("'it''s'", Some("it's")),
        ("''", Some("")),
        ("NULL", None),
        ("CURRENT_DATE", None),
        ("('a' || 'b')", None),
        (r"'a\nb'", None),
    ];
    let columns =
        cases.iter().enumerate().map(|(at, (sql, _))| format!("c{at} text DEFAULT {sql}"));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("shop.db");
    let create = format!("CREATE TABLE t ({})", Vec::from_iter(columns).join(", "));
    rusqlite::Connection::open(&file).unwrap().execute_batch(&create).unwrap();
    let source = table(&format!("sqlite://{}", file.display()), "t");
    for (at, (sql, value)) in cases.into_iter().enumerate() {
        assert_eq!(source.default_of(at), value, "{sql}");
    }
}

#[test]
fn each_table_that_cannot_be_read_has_its_own_error() {
    for mut server in Server::on_each_server() {
        server.fill(3);
        let database = Database::new(&server.url, Duration::ZERO).unwrap();
        let selections = ["gone", "t", "lost"].map(DatabaseOptions::table);
        let [gone, t, lost] = database.sources(&selections).unwrap().try_into().unwrap();
        refuses(gone, "gone");
        refuses(lost, "lost");
        assert_eq!(count(&t.unwrap()).unwrap(), 3);
        refuses(database.finish(), "one transaction");
    }
}

#[test]
fn postgresql_lists_other_schemas_and_no_partitions() {
    let Some(mut server) = Server::postgres() else { return };
    server.run(
        "CREATE SCHEMA sales; CREATE TABLE sales.\"a.b\" (id int PRIMARY KEY) PARTITION BY RANGE (id);
         CREATE TABLE part PARTITION OF sales.\"a.b\" DEFAULT",
    );
    let database = Database::new(&server.url, Duration::ZERO).unwrap();
    let [table] = database.tables().unwrap().try_into().unwrap();
    assert_eq!(table.name, "sales.a.b");
    let source = database.sources(&[DatabaseOptions::table(table.quoted)]).unwrap().remove(0);
    assert_eq!(source.unwrap().key(), ["id"]);
}
