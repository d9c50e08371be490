//! `application FOLDER [ROWS]`: lookups of 1,000 keys, and transactions of 1,000 puts, beside SQLite.
//!
//! Both keep every version of a million customers, or of `ROWS`, in a new `FOLDER`. Every commit is
//! durable, the engines take turns, and they must give the same rows.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use rusqlite::{Connection, OptionalExtension};
use zstore::jiff::SignedDuration;
use zstore::jiff::civil::{DateTime, date};
use zstore::{Load, Store, TableSpec, TimeType};
use zstore_benches::{
    Customer, create_versions, insert_version, prepare_insert, read_customer, seconds,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const KEYS: usize = 1000;
const ROUNDS: i64 = 41;
const START: DateTime = date(2024, 5, 1).at(0, 0, 0, 0);

fn time(round: i64) -> DateTime {
    START + SignedDuration::from_hours(round)
}

fn customer(id: i64, round: i64) -> Customer {
    let mut random = fastrand::Rng::with_seed((id * ROUNDS + round) as u64);
    let name: String = (0..12).map(|_| random.lowercase()).collect();
    Customer {
        id,
        email: format!("{name}@example.com"),
        name,
        city: format!("city {}", random.u32(..2000)),
        country: format!("country {}", random.u32(..50)),
        tier: ["free", "team", "firm"][random.usize(..3)].into(),
        referrer: random.bool().then(|| format!("site {}", random.u32(..300))),
        balance: f64::from(random.u32(..1_000_000)) / 100.0,
        score: random.f64(),
        visits: random.i64(0..500),
        signup: time(-24 * random.i64(0..3000)).date(),
        last_seen: time(round) - SignedDuration::from_secs(random.i64(0..86_400)),
    }
}

/// It is mapped into memory whole.
fn open_sqlite(file: &Path) -> Result<Connection> {
    let database = Connection::open(file)?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA mmap_size = 8000000000;
         PRAGMA cache_size = -1000000",
    )?;
    create_versions(&database)?;
    Ok(database)
}

/// Closes each key's open version, and adds its new one.
fn put_in_sqlite(
    database: &mut Connection,
    rows: impl Iterator<Item = Customer>,
    at: DateTime,
) -> Result<()> {
    let (txn, at) = (database.transaction()?, seconds(at));
    let mut close = txn.prepare("UPDATE t SET valid_to = ?2 WHERE id = ?1 AND valid_to > ?2")?;
    let mut insert = prepare_insert(&txn)?;
    for row in rows {
        close.execute([row.id, at])?;
        insert_version(&mut insert, &row, at, i64::MAX)?;
    }
    drop((close, insert));
    Ok(txn.commit()?)
}

fn get_from_sqlite(
    database: &mut Connection,
    keys: &[i64],
    at: DateTime,
) -> Result<Vec<Option<Customer>>> {
    let (txn, at) = (database.transaction()?, seconds(at));
    let mut select =
        txn.prepare("SELECT * FROM t WHERE id = ?1 AND valid_from <= ?2 AND ?2 < valid_to")?;
    keys.iter().map(|&key| Ok(select.query_row([key, at], read_customer).optional()?)).collect()
}

fn timed<T>(milliseconds: &mut Vec<f64>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    work().inspect(|_| milliseconds.push(start.elapsed().as_secs_f64() * 1e3))
}

fn report(job: &str, mut times: [Vec<f64>; 2]) {
    times.iter_mut().for_each(|own| own.sort_by(f64::total_cmp));
    let medians = times.each_ref().map(|own| own[own.len() / 2]);
    let means = times.each_ref().map(|own| own.iter().sum::<f64>() / own.len() as f64);
    for (name, [ours, theirs]) in [("median", medians), ("mean", means)] {
        println!(
            "{job}, {name}: SQLite {theirs:.2} ms, zstore {ours:.2} ms, {:.2}x",
            theirs / ours
        );
    }
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or("usage: application FOLDER [ROWS]")?;
    let rows: i64 = arguments.next().map_or(Ok(1_000_000), |rows| rows.parse())?;
    let store = Store::open_or_create(Path::new(&folder).join("store"))?;
    let mut database = open_sqlite(&Path::new(&folder).join("sqlite.db"))?;

    let first = (0..rows).map(|id| customer(id, 0));
    store.ensure_table(
        "t",
        TableSpec::history::<Customer>(["id"])?.time_type(TimeType::Timestamp),
    )?;
    let mut txn = store.begin();
    txn.load_iter("t", Load::snapshot(START), first.clone())?;
    txn.commit()?;
    put_in_sqlite(&mut database, first, START)?;

    let mut random = fastrand::Rng::with_seed(1);
    let mut some_keys = || {
        let mut keys = random.choose_multiple(0..rows, KEYS);
        random.shuffle(&mut keys);
        keys
    };
    let [mut puts, mut lookups] = [(); 2].map(|()| [Vec::new(), Vec::new()]);
    for round in 1..=ROUNDS {
        let changed = Vec::from_iter(some_keys().into_iter().map(|id| customer(id, round)));
        timed(&mut puts[0], || {
            let mut txn = store.begin();
            changed.iter().try_for_each(|row| txn.put("t", time(round), row))?;
            Ok(txn.commit()?)
        })?;
        timed(&mut puts[1], || put_in_sqlite(&mut database, changed.into_iter(), time(round)))?;
    }
    // As a service would, each keeps what it has open from one request to the next.
    let (table, now) = (store.view()?.history("t")?, time(ROUNDS));
    for _ in 0..ROUNDS * 5 {
        let keys = some_keys();
        let ours =
            timed(&mut lookups[0], || Ok(table.get_many::<Customer>(keys.iter().copied(), now)?))?;
        let theirs = timed(&mut lookups[1], || get_from_sqlite(&mut database, &keys, now))?;
        assert!(ours.into_iter().map(|found| Some(found?.row)).eq(theirs));
    }
    report("a transaction of 1,000 puts", puts);
    report("lookups of 1,000 keys", lookups);
    Ok(())
}
