//! Kinds of login, and what may go out without TLS.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use zstore::Result;
use zstore_formats::DatabaseOptions;

use super::reading::{refuses, stored};
use zstore_testkit::Database;

/// Whether PostgreSQL's connection has `tls` or is `plain`.
pub fn transport(url: &str) -> Result<String> {
    let sql = "SELECT 1 id, CASE WHEN ssl THEN 'tls' ELSE 'plain' END how
               FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    Ok(stored(url, DatabaseOptions::query(sql))?[0].replace("how string: ", ""))
}

/// `url` with its server replaced by `serve`, which is given each client and the server's address.
pub fn served_by(url: &str, serve: impl Fn(TcpStream, &str) + Send + 'static) -> String {
    let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = url.replace(&server, &listener.local_addr().unwrap().to_string());
    thread::spawn(move || listener.incoming().for_each(|client| serve(client.unwrap(), &server)));
    url
}

/// One packet of MySQL's protocol, with its header.
pub fn read_packet(mut stream: &TcpStream) -> io::Result<Vec<u8>> {
    let mut packet = vec![0; 4];
    stream.read_exact(&mut packet)?;
    packet.resize(4 + u32::from_le_bytes([packet[0], packet[1], packet[2], 0]) as usize, 0);
    stream.read_exact(&mut packet[4..]).map(|()| packet)
}

pub fn write_packet(mut stream: &TcpStream, number: u8, body: &[u8]) {
    stream.write_all(&[&[body.len() as u8, 0, 0, number], body].concat()).unwrap();
}

/// A MySQL server without TLS that asks for the bare password, and the answers that it gets.
fn asks_for_bare_password() -> (String, Receiver<Vec<u8>>) {
    let (hear, heard) = mpsc::channel();
    let url = served_by("mysql://u:made-up@HOST/db", move |client, _| {
        let greeting = b"\x0a8.0.0\0\x01\0\0\0aaaaaaaa\0\x01\x82\x21\x02\0\x08\0\x15\
                         \0\0\0\0\0\0\0\0\0\0aaaaaaaaaaaa\0mysql_native_password\0";
        write_packet(&client, 0, greeting);
        // A client that wanted TLS sends only a short goodbye.
        if read_packet(&client).is_ok_and(|login| login.len() > 32) {
            write_packet(&client, 2, b"\xfemysql_clear_password\0");
            hear.send(read_packet(&client).unwrap_or_default()).unwrap();
        }
        _ = client.shutdown(Shutdown::Both);
    });
    (url, heard)
}

#[test]
fn mysql_gets_the_bare_password_without_tls_only_when_told_to_disable_it() {
    let (url, heard) = asks_for_bare_password();
    let is_sent = || String::from_utf8_lossy(&heard.recv().unwrap()).contains("made-up");
    refuses(stored(&url, DatabaseOptions::table("t")), "sslmode=disable");
    assert!(!is_sent());
    stored(&format!("{url}?sslmode=disable"), DatabaseOptions::table("t")).unwrap_err();
    assert!(is_sent());
}

#[test]
fn postgres_gets_the_bare_password_without_tls_only_when_told_to_disable_it() {
    let Some(mut db) = Database::postgres() else { return };
    assert_eq!(transport(&db.user("bare")).unwrap(), "tls");
    let url = db.user("bare_and_plain");
    refuses(transport(&url), "sslmode=disable");
    assert_eq!(transport(&format!("{url}?sslmode=disable")).unwrap(), "plain");
}

#[test]
fn prefer_does_without_tls_where_postgres_turns_it_away() {
    let Some(mut db) = Database::postgres() else { return };
    let url = db.user("plain");
    assert_eq!(transport(&url).unwrap(), "plain");
    refuses(transport(&format!("{url}?sslmode=require")), "pg_hba.conf rejects");
    refuses(transport(&format!("{url}?channel_binding=require")), "channel binding");
    refuses(transport(&url.replace('@', "x@")), "password authentication failed");
    assert_eq!(transport(&format!("{}?channel_binding=require", db.url)).unwrap(), "tls");
}

#[test]
fn mariadb_takes_an_ed25519_login() {
    let Some(mut db) = Database::mysql() else { return };
    db.fill(1);
    let url = db.user("signer");
    let password = db.password().to_owned();
    db.run(&format!("ALTER USER signer IDENTIFIED VIA ed25519 USING PASSWORD('{password}')"));
    assert_eq!(stored(&url, DatabaseOptions::table("t")).unwrap().len(), 1);
    refuses(stored(&url.replace('@', "x@"), DatabaseOptions::table("t")), "Access denied");
}
