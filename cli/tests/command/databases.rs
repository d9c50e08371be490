//! Databases as sources. `.ci/servers cargo test` runs all of these.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::{env, fs, thread};

use crate::harness::{BUSY, IO_FAILURE, REFUSED, Scratch, USAGE};
use zstore_testkit::Database;

fn with_sqlite(statements: &str) -> Scratch {
    let z = Scratch::new();
    rusqlite::Connection::open(z.path("shop.db")).unwrap().execute_batch(statements).unwrap();
    z
}

#[test]
fn a_mariadb_table_syncs_over_three_days_and_each_day_reads_back() {
    let Some(mut db) = Database::mysql() else { return };
    let z = Scratch::new();
    let insert = |from: u32, to: u32| {
        format!("INSERT INTO products SELECT seq, concat('品', seq), 9.5 FROM seq_{from}_to_{to}")
    };
    db.run(
        "CREATE TABLE products (id int unsigned PRIMARY KEY, name text, price decimal(8,2))
         CHARSET utf8mb4",
    );
    let days = [
        (insert(1, 100_000), [100_000, 0, 0]),
        (
            "UPDATE products SET price = 10 WHERE id % 10 = 0;\n\
             DELETE FROM products WHERE id % 100 = 1;\n"
                .to_owned()
                + &insert(100_001, 100_500),
            [500, 10_000, 1000],
        ),
        (
            "UPDATE products SET price = NULL WHERE id % 20 = 0;\n\
             DELETE FROM products WHERE id % 100 = 2;\n"
                .to_owned()
                + &insert(1, 1),
            [1, 5025, 1005],
        ),
    ];
    for (day, (changes, counts)) in (1..).zip(days) {
        db.run(&changes);
        let sync = format!("load products {} --source-table products --snapshot", db.url);
        let summary = z.write(&format!("{sync} --date D{day}"), "");
        assert_eq!(["inserted", "updated", "deleted"].map(|name| summary[name].clone()), counts);
    }
    let row = |day: u32, id: u32| {
        let is_first = id <= 100_000;
        let is_gone = day >= 2 && id % 100 == 1 && is_first && (day, id) != (3, 1)
            || day == 3 && id % 100 == 2;
        let price = match day {
            3 if id.is_multiple_of(20) => "",
            2.. if id.is_multiple_of(10) && is_first => "10.00",
            _ => "9.50",
        };
        ((is_first || day >= 2) && !is_gone).then(|| format!("{id},品{id},{price}\n"))
    };
    for day in 1..=3 {
        let rows: String = (1..=100_500).filter_map(|id| row(day, id)).collect();
        let read = z.run(&format!("as-of products D{day}"));
        assert!(read == format!("id,name,price\n{rows}"), "day {day} differs");
    }
}

/// The URL of a relay to the database, which closes cleanly after passing on `limit` bytes.
fn cut_off(url: &str, limit: u64) -> String {
    let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let relayed = url.replace(&server, &listener.local_addr().unwrap().to_string());
    thread::spawn(move || {
        let (client, server) = (listener.accept().unwrap().0, TcpStream::connect(server).unwrap());
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &client, &mut &server));
            _ = io::copy(&mut (&server).take(limit), &mut &client);
            _ = client.shutdown(Shutdown::Write);
        });
    });
    relayed
}

#[test]
fn a_connection_that_drops_midway_deletes_nothing() {
    for mut db in Database::on_each_server() {
        let z = Scratch::new();
        db.fill(5000);
        z.write(&format!("load t {} --source-table t --snapshot --date D1", db.url), "");
        // Four fifths of the rows get through, which the guard against mass deletes would accept.
        for mode in ["disable", "require"] {
            let url = cut_off(&db.url, 900_000);
            let sync = format!("load t {url}?sslmode={mode} --source-table t --snapshot --date D2");
            z.fails(IO_FAILURE, &format!("{sync} --memory 16MB"), "", &["connection failed"]);
        }
        z.prints("as-of t D2 --count", "5000");
    }
}

fn holds(path: &Path, text: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), text)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text),
    }
}

#[test]
fn the_password_comes_from_the_url_or_the_environment_and_is_not_kept() {
    for mut db in Database::on_each_server() {
        let z = Scratch::new();
        db.fill(2);
        let (password, variable) = (db.password(), db.pick("MYSQL_PWD", "PGPASSWORD"));
        let bare = db.url.replace(&format!(":{password}"), "");
        let escaped: String = password.bytes().map(|byte| format!("%{byte:02x}")).collect();
        for (url, in_environment, code) in [
            (db.url.clone(), "wrong", 0),
            (format!("{bare}?password={escaped}"), "wrong", 0),
            (bare.clone(), password, 0),
            (bare.clone(), &format!("{password}x"), REFUSED),
        ] {
            let mut load = z.command(&format!("load t {url} --source-table t --date D1"), "");
            let output = load.env(variable, in_environment).output().unwrap();
            assert_eq!(output.status.code(), Some(code), "{output:?}");
            assert!(!format!("{output:?}").contains(password));
        }
        assert!(holds(&z.store(), "127.0.0.1"), "the log names the source");
        assert!(!holds(&z.store(), password) && !holds(&z.store(), &escaped));
    }
}

#[test]
fn a_missing_password_is_refused_with_its_variable() {
    let Some(db) = Database::postgres() else { return };
    let url = db.url.replace(&format!(":{}@", db.password()), "@");
    let z = Scratch::new();
    let mut load = z.command(&format!("append t {url} --source-table t"), "");
    let output = load.env_remove("PGPASSWORD").output().unwrap();
    assert_eq!(output.status.code(), Some(REFUSED));
    assert!(String::from_utf8(output.stderr).unwrap().contains("PGPASSWORD"));
}

/// The value of `expression` as it is stored, or else the error.
fn ask_postgres(url: &str, expression: &str, variables: &[(&str, &str)]) -> String {
    let z = Scratch::new();
    let mut append =
        z.command(&format!("append t {url} --source-query 'SELECT {expression} v'"), "");
    let output = append.env("HOME", z.path("")).envs(variables.iter().copied()).output().unwrap();
    match output.status.success() {
        true => z.run("query t").replace("v\n", "").trim().into(),
        false => String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn libpqs_variables_give_what_the_url_leaves_out() {
    let Some(mut db) = Database::postgres() else { return };
    let url = db.user("from_variables");
    let parts: Vec<_> = url.split([':', '@', '/']).collect();
    let [.., user, password, host, port, database] = parts[..] else { panic!("no URL") };
    let folder = env::var("ZSTORE_TEST_TLS").unwrap();
    let (ca, other_ca) = (format!("{folder}/ca.pem"), format!("{folder}/other-ca.pem"));
    let login = [
        ("PGUSER", user),
        ("PGPASSWORD", password),
        ("PGHOST", host),
        ("PGPORT", port),
        ("PGDATABASE", database),
    ];
    let ask = |url, expression, more: &[_]| ask_postgres(url, expression, &[&login, more].concat());
    let who = "concat(user, current_database())";
    assert_eq!(ask("postgres://", who, &[]), format!("{user}{database}"));
    assert_eq!(ask(&db.url, who, &[("PGDATABASE", "other")]), format!("tester{database}"));
    let options = [("PGOPTIONS", "-c search_path=pg_catalog")];
    assert_eq!(ask("postgres://", "current_schema()", &options), "pg_catalog");

    let has_tls = "(SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid())";
    for (url, variables, answer) in [
        ("postgres://", &[("PGSSLMODE", "disable"), ("PGSSLROOTCERT", &ca)][..], "false"),
        ("postgres://?sslmode=require", &[("PGSSLMODE", "disable")], "true"),
        ("postgres://", &[("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", &ca)], "true"),
        ("postgres://", &[("PGSSLMODE", "verify-full")], "UnknownIssuer"),
        ("postgres://", &[("PGSSLROOTCERT", &other_ca)], "UnknownIssuer"),
        ("postgres://", &[("PGSSLROOTCERT", "system")], "UnknownIssuer"),
        ("postgres://", &[("PGHOST", &folder), ("PGSSLMODE", "require")], "false"),
        ("postgres://", &[("PGHOST", "localhost"), ("PGHOSTADDR", host)], "true"),
        ("postgres://", &[("PGCONNECT_TIMEOUT", "0"), ("PGGSSENCMODE", "disable")], "true"),
        ("postgres://", &[("PGSSLMODE", "requre")], "PGSSLMODE needs"),
        ("postgres://", &[("PGCONNECT_TIMEOUT", "soon")], "PGCONNECT_TIMEOUT needs"),
        ("postgres://", &[("PGGSSENCMODE", "require")], "PGGSSENCMODE asks"),
        ("postgres://", &[("PGSSLCRL", "revoked.pem")], "PGSSLCRL asks"),
    ] {
        let said = ask(url, has_tls, variables);
        assert!(said.contains(answer), "{variables:?}: {said}");
    }
}

#[test]
fn a_locked_sqlite_file_is_given_up_on_after_the_wait() {
    let z = with_sqlite("CREATE TABLE t (id)");
    let writer = rusqlite::Connection::open(z.path("shop.db")).unwrap();
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    z.fails(
        BUSY,
        "--wait 0s append t sqlite://shop.db --source-table t",
        "",
        &["locked", "--wait"],
    );
}

#[test]
fn a_mistyped_or_misplaced_url_is_not_repeated() {
    let z = Scratch::with_two_days();
    let own = TcpListener::bind("127.0.0.1:0").unwrap();
    let urls = [
        "mysql://u:secret,secret@HOST/db",
        "mysq://u:secret@HOST/db",
        "mysql//u:secret@HOST/db",
        "u:se\"cret/secret@HOST/db",
        "jdbc:postgresql://HOST/db?password=secret",
    ];
    let commands = [
        "URL",
        "load t URL --date D3",
        "load t URL --date-from-name",
        "load t URL URL --source-table t --date D3",
        "load t {} --date URL",
        "load t {} --date D3 --source=URL",
        "as-of t D1 URL",
        "as-of URL D1",
        "tables --store URL",
    ];
    for (url, command) in urls.iter().flat_map(|url| commands.map(|command| (url, command))) {
        let url = url.replace("HOST", &own.local_addr().unwrap().to_string());
        let output = z.attempt(&command.replace("URL", &format!("'{url}'")), "id|1");
        assert!(!output.status.success(), "{command} {url}");
        assert!(!format!("{output:?}").contains("secret"), "{command}: {output:?}");
    }
    z.fails(USAGE, "load sqlite://x.db {} --key id --date D1", "id|1", &["name comes first"]);
}

#[test]
fn the_primary_key_serves_a_new_table_that_is_given_no_key() {
    let z = with_sqlite(
        "CREATE TABLE t (id integer PRIMARY KEY, code text); INSERT INTO t VALUES (1, 'b'), (2, 'a');
         CREATE TABLE log (id, at, PRIMARY KEY (id, at)); INSERT INTO log VALUES (1, '2024-05-01')",
    );
    let source = "sqlite://shop.db --source-table t";
    z.write(&format!("load by_id {source} --rename ID=number --date D1"), "");
    z.prints("as-of by_id D1", "number,code|1,b|2,a");
    z.write(&format!("load by_code {source} --key code --date D1"), "");
    z.write(&format!("load by_code {source} --date D2"), "");
    z.write(&format!("load by_code {source} --date D3 --stage new"), "");
    z.prints("as-of by_code D2", "id,code|2,a|1,b");
    z.fails(
        REFUSED,
        "load n sqlite://shop.db --source-query 'SELECT 1 a' --date D1",
        "",
        &["--key"],
    );
    z.fails(REFUSED, "load n sqlite://shop.db --source-table log --time-column at", "", &["--key"]);
}

#[test]
fn every_command_with_a_source_reads_a_database() {
    let z = with_sqlite(
        "CREATE TABLE t (id int, v text, valid_from text, valid_to text);
         INSERT INTO t VALUES (1, 'a', '2024-05-01', '2024-05-02'), (1, 'b', '2024-05-02', NULL)",
    );
    z.write("import h sqlite://shop.db --source-table t --key id", "");
    z.shows("query h", "1,a,D1,D2|1,b,D2,");
    let query = "sqlite://shop.db --source-query 'SELECT id, valid_from at FROM t'";
    z.prints(&format!("join h {query} --time-column at"), "id,at,v|1,D1,a|1,D2,b");
    z.write(&format!("overwrite p {query}"), "");
    z.write(&format!("append p {query}"), "");
    z.prints("query p --count", "4");
}

#[test]
fn flags_that_do_not_go_with_the_source_are_usage_errors() {
    let z = with_sqlite("CREATE TABLE t (id)");
    for (arguments, mention) in [
        ("sqlite://shop.db --date D1", "--source-table"),
        ("{} --source-table t --date D1", "sqlite://"),
        ("sqlite://shop.db --source-table t --source-query x --date D1", "--source-query"),
        ("sqlite://shop.db --source-table t --delimiter , --date D1", "--delimiter"),
        ("sqlite://shop.db --source-table t --date-from-name", "--date-from-name"),
        ("--from-table t --source-table t --date D1", "--from-table"),
    ] {
        z.fails(USAGE, &format!("load t {arguments}"), "id|1", &[mention]);
    }
}
