//! MySQL's types, names, locks and settings.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc;
use std::thread;

use zstore::Source;
use zstore_formats::{DatabaseOptions, DatabaseSource};

use super::logins::{read_packet, served_by, write_packet};
use super::reading::{Case, check_cases, count, refuses, stored, table, table_of};
use zstore_testkit::Database;

#[rustfmt::skip]
const TYPES: &[Case] = &[
    ("bool", "1", "-7", "int: 1|-7"),
    ("tinyint unsigned", "255", "0", "int: 255|0"),
    ("mediumint", "-8388608", "8388607", "int: -8388608|8388607"),
    ("int unsigned zerofill", "4294967295", "1", "int: 4294967295|1"),
    ("bigint", "-9223372036854775808", "0", "int: -9223372036854775808|0"),
    ("bigint unsigned", "18446744073709551615", "1", "decimal(20,0): 18446744073709551615|1"),
    ("bit(1)", "1", "0", "bool: true|false"),
    ("bit(12)", "2101", "53", "int: 2101|53"),
    ("bit(64)", "18446744073709551615", "2", "decimal(20,0): 18446744073709551615|2"),
    ("year", "2155", "0", "int: 2155|0"),
    ("time(3)", "'-838:59:59'", "'08:00:00.5'", "string: -838:59:59|08:00:00.500000"),
    ("decimal(12,2)", "-0.05", "9999999999.99", "decimal(12,2): -0.05|9999999999.99"),
    ("decimal(5,5) unsigned", "0.99999", "0", "decimal(5,5): 0.99999|0.00000"),
    ("decimal(38,0)", "-1", "repeat('9', 38)", "decimal(38,0): -1|99999999999999999999999999999999999999"),
    ("decimal(40,1)", "-1", "repeat('9', 39)", "string: -1.0|999999999999999999999999999999999999999.0"),
    ("float", "0.1", "16777215", "float: 0.1|16777215.0"),
    ("double", "0.30000000000000004", "1e300", "float: 0.30000000000000004|1e+300"),
    ("date", "'1000-01-01'", "'9999-12-31'", "date: 1000-01-01|9999-12-31"),
    ("datetime(6)", "'1969-12-31 23:59:59.999999'", "'2024-05-11'", "timestamp: 1969-12-31 23:59:59.999999|2024-05-11 00:00:00"),
    // The server is at +05:30, and the table at +08:00.
    ("timestamp null", "'2024-05-11 08:00:00'", "0", "timestamp: 2024-05-11 10:30:00|NULL"),
    ("varchar(9) charset latin1", "'Zoë €'", "''", "string: Zoë €|"),
    ("text charset gbk", "'张三'", "'a '", "string: 张三|a "),
    ("char(4) charset utf8mb4 collate utf8mb4_bin", "'😀'", "'NULL '", "string: 😀|NULL"),
    ("binary(2)", "x'ff'", "'ab'", "binary: ff00|6162"),
    ("blob", "x'00fe'", "''", "binary: 00fe|"),
    ("json", "'{\"a\": [1.50]}'", "'null'", "string: {\"a\": [1.50]}|null"),
    ("enum('s','m')", "'m'", "'s'", "string: m|s"),
    ("set('a','b')", "'b,a'", "''", "string: a,b|"),
    ("uuid", "'123e4567-e89b-12d3-a456-426614174000'", "NULL", "string: 123e4567-e89b-12d3-a456-426614174000|NULL"),
    ("inet6", "'::1'", "NULL", "string: ::1|NULL"),
    ("point", "point(0, 0)", "NULL", "binary: 00000000010100000000000000000000000000000000000000|NULL"),
];

#[test]
fn every_type_arrives_exactly() {
    let Some(mut db) = Database::mysql() else { return };
    db.run(&table_of(TYPES));
    check_cases(&db.url, TYPES);
    let sql = "SELECT 1 id, max(c7) bits, sum(c11) total, NULL nothing FROM t";
    assert_eq!(
        stored(&db.url, DatabaseOptions::query(sql)).unwrap(),
        ["bits int: 2101", "total decimal(34,2): 9999999999.94", "nothing string: NULL"]
    );
}

#[test]
fn bits_that_pass_through_a_union_are_not_read_as_digits() {
    let Some(mut db) = Database::mysql() else { return };
    db.run("CREATE TABLE t (id int, a bit(1), b bit(8));\nINSERT INTO t VALUES (1, 1, 200)");
    let union =
        || DatabaseOptions::query("SELECT * FROM t UNION ALL SELECT 9, a, b FROM t LIMIT 2");
    assert_eq!(stored(&db.url, union()).unwrap(), ["a bool: true|true", "b int: 200|200"]);
    // The byte 49 is the digit 1.
    db.run("UPDATE t SET b = 49");
    refuses(stored(&db.url, union()), "column `b`: `a BIT that may be digits or bytes`");
}

#[test]
fn zero_dates_are_null_with_a_warning_and_half_dates_are_refused() {
    let Some(mut db) = Database::mysql() else { return };
    db.run("CREATE TABLE t (id int, d date);\nINSERT INTO t VALUES (1, 0), (2, '2024-05-00')");
    refuses(stored(&db.url, DatabaseOptions::table("t")), "row 2: column `d`: `2024-05-00` is not");
    let (warn, warnings) = mpsc::channel();
    let options = DatabaseOptions::table("t").null("2024-05-00");
    let options = options.warnings(move |text| warn.send(text.to_owned()).unwrap());
    assert_eq!(stored(&db.url, options).unwrap(), ["d date: NULL|NULL"]);
    let warnings: Vec<_> = warnings.try_iter().collect();
    assert!(matches!(&warnings[..], [only] if only.ends_with("`d`: zero dates read as NULL: 1")));
}

#[test]
fn names_are_quoted_and_keys_keep_their_order() {
    let Some(mut db) = Database::mysql() else { return };
    db.run("CREATE TABLE `a``b; c.d` (`x:y` int, `or``der` int, PRIMARY KEY (`or``der`, `x:y`))");
    db.run("INSERT INTO `a``b; c.d` VALUES (1, 2)");
    let (server, name) = db.url.rsplit_once('/').unwrap();
    let source = table(server, &format!("{name}.\"a`b; c.d\""));
    assert_eq!(source.key(), ["or`der", "x:y"]);
    assert_eq!(count(&source).unwrap(), 1);
}

#[test]
fn a_table_without_transactions_that_changes_between_passes_is_refused() {
    let Some(mut db) = Database::mysql() else { return };
    db.run("CREATE TABLE t (at text) ENGINE=MyISAM;\nINSERT INTO t VALUES ('2024-05-01')");
    let source = table(&db.url, "t");
    assert_eq!(count(&source).unwrap(), 1);
    db.run("UPDATE t SET at = '2024-05-02'");
    refuses(count(&source), "other rows the second time");
}

#[test]
fn a_table_that_is_being_restored_under_a_lock_is_read_whole() {
    for options in [DatabaseOptions::table("t"), DatabaseOptions::query("SELECT id FROM t")] {
        let Some(mut db) = Database::mysql() else { return };
        db.fill(600);
        db.run("LOCK TABLES t WRITE");
        let url = db.url.clone();
        let reader = thread::spawn(move || count(&DatabaseSource::open(&url, &options)?));
        Database::connect(&db.url).run(
            "BEGIN NOT ATOMIC DECLARE tries int DEFAULT 3000; WHILE tries > 0 AND NOT EXISTS (
               SELECT 1 FROM information_schema.processlist
               WHERE db = database() AND state LIKE 'Waiting for table%'
             ) DO SET tries = tries - 1 + sleep(0.01); END WHILE; END",
        );
        db.run("INSERT INTO t VALUES (601, ''), (602, '');\nUNLOCK TABLES");
        assert_eq!(reader.join().unwrap().unwrap(), 602);
    }
}

#[test]
fn rows_that_the_server_warns_of_are_refused() {
    let Some(db) = Database::mysql() else { return };
    let read = |sql: &str| count(&DatabaseSource::open(&db.url, &DatabaseOptions::query(sql))?);
    let numbers = "WITH RECURSIVE n AS (SELECT 1 id UNION ALL SELECT id + 1 FROM n WHERE id < 2000)
                   SELECT id FROM n";
    let remedy = "SET STATEMENT max_recursive_iterations =";
    refuses(read(numbers), remedy);
    assert_eq!(read(&format!("{remedy} 5000 FOR {numbers}")).unwrap(), 2000);
    refuses(read("SELECT repeat('x', seq * 20000000) FROM seq_1_to_1"), "raise the server's max_");
    refuses(read("SELECT CAST('12 kg' AS int)"), "Truncated incorrect INTEGER value");
}

#[test]
fn the_servers_sql_mode_changes_no_value_and_still_says_how_a_query_is_read() {
    let Some(mut db) = Database::mysql() else { return };
    db.run("CREATE TABLE t (id int, v char(4));\nINSERT INTO t VALUES (1, 'a')");
    let url = db.user("moody");
    db.run(
        "SET GLOBAL init_connect = 'SET sql_mode = if(user() LIKE ''moody@%'',
           ''ANSI,PAD_CHAR_TO_FULL_LENGTH,EMPTY_STRING_IS_NULL'', @@sql_mode)'",
    );
    assert_eq!(stored(&url, DatabaseOptions::table("t")).unwrap(), ["v string: a"]);
    let query = DatabaseOptions::query(r#"SELECT id, "v" || '' || '.' w FROM t"#);
    assert_eq!(stored(&url, query).unwrap(), ["w string: a."]);
}

/// The relay answers for the server as TiDB does.
#[test]
fn a_server_without_read_only_transactions_is_read() {
    let Some(mut db) = Database::mysql() else { return };
    db.fill(3);
    let (refuse, refusals) = mpsc::channel();
    let url = served_by(&db.url, move |client, server| {
        let server = TcpStream::connect(server).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut &server, &mut &client));
            while let Ok(packet) = read_packet(&client) {
                if String::from_utf8_lossy(&packet).contains("READ ONLY") {
                    refuse.send(()).unwrap();
                    write_packet(&client, 1, b"\xff\xd3\x04#42000READ ONLY is not implemented");
                } else {
                    (&server).write_all(&packet).unwrap();
                }
            }
            _ = server.shutdown(Shutdown::Both);
        });
    });
    assert_eq!(count(&table(&format!("{url}?sslmode=disable"), "t")).unwrap(), 3);
    assert_eq!(refusals.try_iter().count(), 1);
}
