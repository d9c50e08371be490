//! The certificates that PostgreSQL may show. One test, since it changes a server's settings.

use std::time::Duration;
use std::{env, thread};

use postgres::{Client, NoTls};

use super::logins::transport;
use super::reading::refuses;
use zstore_testkit::Database;

/// Returns once new connections have the setting.
fn set(url: &str, name: &str, value: &str) {
    let connect = || Client::connect(url, NoTls).unwrap();
    let mut client = connect();
    client.batch_execute(&format!("ALTER SYSTEM SET {name} = '{value}'")).unwrap();
    client.batch_execute("SELECT pg_reload_conf()").unwrap();
    let is_set = |_| {
        thread::sleep(Duration::from_millis(20));
        connect().query_one(&format!("SHOW {name}"), &[]).unwrap().get::<_, &str>(0) == value
    };
    assert!((0..1000).any(is_set), "{name} did not change");
}

#[test]
fn certificates_are_judged_as_psql_judges_them() {
    let Some(db) = Database::spare_postgres() else { return };
    let folder = env::var("ZSTORE_TEST_TLS").unwrap();
    let show = |name: &str| set(&db.url, "ssl_cert_file", &format!("{folder}/{name}.pem"));
    let verify = |host: &str, mode: &str, root: &str| {
        let url = db.url.replace("127.0.0.1", host);
        transport(&format!("{url}?sslmode=verify-{mode}&sslrootcert={folder}/{root}.pem"))
    };
    for version in ["TLSv1.2", "TLSv1.3"] {
        set(&db.url, "ssl_max_protocol_version", version);
        // Each has `localhost` as its common name, and no other name.
        for (name, root) in
            [("self-signed", "self-signed"), ("v1", "ca"), ("v1-chain", "ca"), ("common", "ca")]
        {
            show(name);
            assert_eq!(verify("127.0.0.1", "ca", root).unwrap(), "tls", "{name}");
            assert_eq!(verify("localhost", "full", root).unwrap(), "tls", "{name}");
            refuses(verify("127.0.0.1", "full", root), "invalid peer certificate");
            refuses(verify("localhost", "ca", "other-ca"), "UnknownIssuer");
            refuses(
                transport(&format!("{}?sslmode=verify-ca", db.url)),
                "invalid peer certificate",
            );
        }
    }
    for (name, mention) in [
        ("v1-expired", "Expired"),
        ("v1-forged", "UnknownIssuer"),
        ("v1-under-server", "UnknownIssuer"),
        ("other-name", "not valid for name"),
    ] {
        show(name);
        refuses(verify("localhost", "full", "ca"), mention);
    }
    set(&db.url, "ssl", "off");
    assert_eq!(transport(&db.url).unwrap(), "plain");
    refuses(transport(&format!("{}?sslmode=require", db.url)), "does not support TLS");
}
