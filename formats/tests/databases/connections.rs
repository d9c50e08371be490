//! What holds on both servers: one snapshot, streaming, dropped connections, TLS and passwords.

use std::env;
use std::net::TcpListener;

use zstore::{ErrorKind, Source, SourcePass};
use zstore_formats::{DatabaseOptions, DatabaseSource};

use super::reading::{count, refuses, stored, table};
use zstore_testkit::Database;

#[test]
fn every_pass_sees_the_rows_as_they_were_when_the_source_was_opened() {
    for mut db in Database::on_each_server() {
        db.fill(1000);
        let source = table(&db.url, "t");
        db.run("DELETE FROM t WHERE id > 900");
        assert_eq!(count(&source).unwrap(), 1000);
        db.run("UPDATE t SET name = 'new'");
        assert_eq!(count(&source).unwrap(), 1000);
    }
}

#[test]
fn batches_are_bounded_and_a_pass_may_stop_early() {
    for mut db in Database::on_each_server() {
        db.fill(20_000);
        let source = table(&db.url, "t");
        for batch in source.read(SourcePass::new(&[1], 1 << 16)).unwrap().take(3) {
            assert!(batch.unwrap().rows().get_array_memory_size() <= 1 << 16);
        }
        assert_eq!(count(&source).unwrap(), 20_000);
    }
}

/// The result is far larger than the sockets' buffers, so a client that fetched it all before its
/// first batch would not fail.
#[test]
fn a_session_that_the_server_kills_midway_ends_in_an_error() {
    for mut db in Database::on_each_server() {
        db.fill(20_000);
        let query = DatabaseOptions::query("SELECT id, repeat(name, 50) FROM t");
        let source = DatabaseSource::open(&db.url, &query).unwrap();
        let mut batches = source.read(SourcePass::new(&[0, 1], 1 << 16)).unwrap();
        batches.next().unwrap().unwrap();
        db.run(db.pick(
            "SET @id = (SELECT id FROM information_schema.processlist
                        WHERE db = database() AND id <> connection_id());
             KILL @id",
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE datname = current_database() AND application_name = 'zstore'",
        ));
        let error = batches.last().unwrap().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io, "{error}");
    }
}

#[test]
fn a_query_cannot_write() {
    for mut db in Database::on_each_server() {
        db.fill(3);
        db.run("CREATE SEQUENCE s");
        let advance = db.pick("SELECT nextval(s) id", "SELECT nextval('s') id");
        let writes = ["DROP TABLE t", "DELETE FROM t RETURNING id", "SELECT 1 id; DROP TABLE t"];
        for sql in writes.into_iter().chain([advance]) {
            assert!(stored(&db.url, DatabaseOptions::query(sql)).is_err(), "{sql}");
        }
        assert_eq!(count(&table(&db.url, "t")).unwrap(), 3);
    }
}

#[test]
fn tls_is_used_and_verified_as_the_url_asks() {
    for db in Database::on_each_server() {
        let folder = env::var("ZSTORE_TEST_TLS").unwrap();
        let sql = db.pick(
            "SELECT 1 id, if(variable_value = '', 'plain', 'tls') how
             FROM information_schema.session_status WHERE variable_name = 'ssl_cipher'",
            "SELECT 1 id, CASE WHEN ssl THEN 'tls' ELSE 'plain' END how
             FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        );
        let how = |host: &str, parameters: &str| {
            let url = format!("{}?{parameters}", db.url.replace("127.0.0.1", host));
            let lines = stored(&url.replace("TLS", &folder), DatabaseOptions::query(sql));
            lines.map(|lines| lines[0].replace("how string: ", ""))
        };
        let (named, other) = ("127.0.0.1", "localhost");
        assert_eq!(how(named, "sslmode=disable").unwrap(), "plain");
        for parameters in ["", "sslmode=require", "ssl-mode=VERIFY_IDENTITY&ssl-ca=TLS/ca.pem"] {
            assert_eq!(how(named, parameters).unwrap(), "tls");
        }
        for parameters in
            ["sslmode=verify-full", "sslmode=verify-ca", "sslrootcert=TLS/other-ca.pem"]
        {
            refuses(how(named, parameters), "UnknownIssuer");
        }
        refuses(how(other, "sslmode=verify-full&sslrootcert=TLS/ca.pem"), "not valid for name");
        let outcome = how(other, "sslmode=verify-ca&sslrootcert=TLS/ca.pem");
        assert_eq!(outcome.is_ok(), db.url.starts_with("postgres"));
        refuses(how(named, "sslrootcert=TLS/missing.pem"), "missing.pem");
    }
}

#[test]
fn neither_a_source_nor_its_errors_show_the_password() {
    for mut db in Database::on_each_server() {
        db.fill(1);
        let open = |url: &str, name| DatabaseSource::open(url, &DatabaseOptions::table(name));
        let wrong = db.url.replace('@', "x@");
        let outcomes = [open(&db.url, "t"), open(&db.url, "missing"), open(&wrong, "t")];
        let kinds = outcomes.each_ref().map(|outcome| outcome.as_ref().err().map(|e| e.kind()));
        assert_eq!(kinds, [None, Some(ErrorKind::Refused), Some(ErrorKind::Refused)]);
        assert!(!format!("{outcomes:?}").contains(db.password()));
    }
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for scheme in ["mysql", "postgres"] {
        let url = format!("{scheme}://u@{}/db?connect_timeout=1", silent.local_addr().unwrap());
        refuses(DatabaseSource::open(&url, &DatabaseOptions::table("t")), "no answer in 1 s");
    }
}

#[test]
fn a_statement_timeout_is_lifted() {
    for mut db in Database::on_each_server() {
        let url = db.user("hurried");
        db.run(db.pick(
            "ALTER USER hurried WITH MAX_STATEMENT_TIME 0.5",
            "ALTER USER hurried SET statement_timeout = '0.5s'",
        ));
        let sql = db.pick("SELECT 1 id, sleep(1) v", "SELECT 1 id, 0 v FROM pg_sleep(1)");
        assert_eq!(stored(&url, DatabaseOptions::query(sql)).unwrap(), ["v int: 0"]);
    }
}
