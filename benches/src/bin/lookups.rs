//! `lookups STORE DATE [SQLITE_FILE]`: the microseconds that one customer as of that date takes,
//! in the store's table `t` and then in a SQLite copy of it. Both must give the same rows.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;
use zstore::jiff::civil::Date;
use zstore::{HistoryTable, Store};
use zstore_benches::{
    Customer, create_versions, insert_version, prepare_insert, read_customer, seconds,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const KEYS: usize = 200_000;
const ROUNDS: usize = 7;

type Get<'a> = &'a mut dyn FnMut(i64) -> Result<Option<Customer>>;

/// Prints each engine's median round. Rounds have other random keys each, so that few rows are in
/// the CPU's cache, and the engines take turns, so that a busy machine slows both.
fn print_microseconds(keys: &[i64], engines: &mut [Get]) -> Result<()> {
    let mut times = vec![Vec::new(); engines.len()];
    for round in keys.chunks(KEYS) {
        for (get, rounds) in engines.iter_mut().zip(&mut times) {
            let start = Instant::now();
            round.iter().try_for_each(|&key| get(key).map(|row| drop(black_box(row))))?;
            rounds.push(start.elapsed().as_secs_f64() * 1e6 / KEYS as f64);
        }
    }
    for mut rounds in times {
        rounds.sort_by(f64::total_cmp);
        println!("{}", rounds[ROUNDS / 2]);
    }
    Ok(())
}

/// Every version, clustered on key and start, and mapped into memory whole.
fn copy_to_sqlite(table: &HistoryTable, file: &str) -> Result<Connection> {
    #[derive(Deserialize)]
    struct Interval {
        valid_from: Date,
        valid_to: Option<Date>,
    }

    let database = Connection::open(file)?;
    database.execute_batch(
        "PRAGMA journal_mode = OFF; PRAGMA locking_mode = EXCLUSIVE; PRAGMA mmap_size = 8000000000;
         BEGIN",
    )?;
    create_versions(&database)?;
    let mut insert = prepare_insert(&database)?;
    let intervals = table.versions().columns(["valid_from", "valid_to"]).rows::<Interval>()?;
    for (row, interval) in table.versions().rows::<Customer>()?.zip(intervals) {
        let (row, Interval { valid_from, valid_to }) = (row?, interval?);
        insert_version(&mut insert, &row, seconds(valid_from), valid_to.map_or(i64::MAX, seconds))?;
    }
    drop(insert);
    database.execute_batch("COMMIT")?;
    Ok(database)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [store, date, sqlite_file @ ..] = &arguments[..] else {
        return Err("usage: lookups STORE DATE [SQLITE_FILE]".into());
    };
    let (table, date) = (Store::open(store)?.view()?.history("t")?, date.parse::<Date>()?);
    let (count, mut random) = (table.as_of(date).count()? as i64, fastrand::Rng::with_seed(1));
    let keys: Vec<i64> = (0..KEYS * ROUNDS).map(|_| random.i64(0..count)).collect();
    let mut ours = |key: i64| Ok(table.get::<Customer>(key, date)?.map(|version| version.row));
    let [file] = sqlite_file else { return print_microseconds(&keys, &mut [&mut ours]) };

    let (database, time) = (copy_to_sqlite(&table, file)?, seconds(date));
    let mut select =
        database.prepare("SELECT * FROM t WHERE id = ?1 AND valid_from <= ?2 AND ?2 < valid_to")?;
    let mut theirs = |key: i64| Ok(select.query_row([key, time], read_customer).optional()?);
    print_microseconds(&keys, &mut [&mut ours, &mut theirs])?;
    for &key in &keys[..KEYS] {
        assert_eq!(ours(key)?, theirs(key)?);
    }
    Ok(())
}
