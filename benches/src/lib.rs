//! The table that the benchmarks share.

use rusqlite::{Connection, Row, Statement, params};
use serde::{Deserialize, Serialize};
use zstore::jiff::Timestamp;
use zstore::jiff::civil::{Date, DateTime};
use zstore::jiff::tz::Offset;

/// A row of the customers in `peers/workload.py`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are column names")]
pub struct Customer {
    pub id: i64,
    pub name: String,
    pub email: String,
    pub city: String,
    pub country: String,
    pub tier: String,
    pub referrer: Option<String>,
    pub balance: f64,
    pub score: f64,
    pub visits: i64,
    pub signup: Date,
    pub last_seen: DateTime,
}

/// SQLite has no time types, and integers are the quickest stand-in.
pub fn seconds(time: impl Into<DateTime>) -> i64 {
    Offset::UTC.to_timestamp(time.into()).expect("the times are recent").as_second()
}

/// Creates SQLite's table `t` of versions, clustered on key and start.
pub fn create_versions(database: &Connection) -> rusqlite::Result<()> {
    database.execute_batch(
        "CREATE TABLE t (id INTEGER, name, email, city, country, tier, referrer, balance, score,
             visits, signup, last_seen, valid_from, valid_to, PRIMARY KEY (id, valid_from))
             WITHOUT ROWID",
    )
}

/// The statement for [`insert_version`].
pub fn prepare_insert(database: &Connection) -> rusqlite::Result<Statement<'_>> {
    database.prepare(&format!("INSERT INTO t VALUES (?{})", ", ?".repeat(13)))
}

/// Adds a version that lasts from `start` to `end`, in [`seconds`].
pub fn insert_version(
    insert: &mut Statement,
    row: &Customer,
    start: i64,
    end: i64,
) -> rusqlite::Result<()> {
    insert
        .execute(params![
            row.id,
            row.name,
            row.email,
            row.city,
            row.country,
            row.tier,
            row.referrer,
            row.balance,
            row.score,
            row.visits,
            seconds(row.signup),
            seconds(row.last_seen),
            start,
            end
        ])
        .map(drop)
}

/// The customer in the first columns of a SQLite row.
pub fn read_customer(row: &Row) -> rusqlite::Result<Customer> {
    let time = |at: usize| -> rusqlite::Result<DateTime> {
        let instant = Timestamp::from_second(row.get(at)?).expect("it was stored from a time");
        Ok(Offset::UTC.to_datetime(instant))
    };
    Ok(Customer {
        id: row.get(0)?,
        name: row.get(1)?,
        email: row.get(2)?,
        city: row.get(3)?,
        country: row.get(4)?,
        tier: row.get(5)?,
        referrer: row.get(6)?,
        balance: row.get(7)?,
        score: row.get(8)?,
        visits: row.get(9)?,
        signup: time(10)?.date(),
        last_seen: time(11)?,
    })
}
