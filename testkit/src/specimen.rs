//! A small store that has every kind of table and of file, and every way of reading it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use zstore::arrow_array::RecordBatch;
use zstore::plumbing::TextColumn;
use zstore::{
    Append, Column, Fill, FillMethod, Load, Overwrite, PartitionSpec, Result, Scan, Slots, Store,
    TableSpec, Transaction, View,
};

use crate::{may, text_table};

/// Vacuum has forgotten the commits before this one.
const OLDEST_COMMIT: u64 = 2;

pub fn open(folder: &Path) -> Result<Store> {
    Store::options().threads(1).wait(Duration::ZERO).open(folder)
}

/// Text cells, with `,` between them and `|` between rows. The first row names the columns.
fn rows(text: &str) -> RecordBatch {
    text_table(text.split('|'), "")
}

fn people(txn: &mut Transaction, load: Load, text: &str) -> Result<()> {
    txn.load("people", load, rows(&format!("id,name,score|{text}"))).map(drop)
}

fn meter(txn: &mut Transaction, text: &str) -> Result<()> {
    txn.append("meter", Append::default(), rows(&format!("sensor,at,value|{text}"))).map(drop)
}

fn orders(txn: &mut Transaction, text: &str) -> Result<()> {
    txn.overwrite("orders", Overwrite::default(), rows(&format!("region,paid|{text}"))).map(drop)
}

fn slots() -> Slots {
    Slots::every(Duration::from_secs(6 * 3600))
}

fn fill() -> Fill {
    Fill::new(slots()).method(FillMethod::Linear)
}

/// Everything but an inbox.
pub fn create(folder: &Path) -> Result<Store> {
    let store = Store::options().threads(1).open_or_create(folder)?;
    let spec = |columns| Column::parse_list(columns).map(|list| TableSpec::new().columns(list));

    let mut txn = store.begin();
    let series = spec("sensor:int,at:timestamp,value:float")?.series_time("at").series(["sensor"]);
    txn.create_table("meter", series.day_column("day").partition_by(["day"]))?;
    txn.create_table("orders", spec("region:string,paid:bool")?.partition_by(["region"]))?;
    let history = spec("id:int,name:string,score:decimal(20,1)")?.key(["id"]);
    txn.create_table("people", history.surrogate_key("number").untracked(["score"]))?;
    meter(&mut txn, "1,2024-05-01 00:00,1.5|1,2024-05-01 18:00,4.5")?;
    orders(&mut txn, "north,true|north,|,false")?;
    people(&mut txn, Load::snapshot(may(1)), "1,Ada,1.5|2,Bo,|3,张三,7|4,Erased,0")?;
    txn.commit()?;

    let mut txn = store.begin();
    txn.fill("meter", fill())?;
    people(&mut txn, Load::increment(may(3)).load_id("third"), "1,Eve,2|2,Bo,")?;
    txn.commit()?;
    store.vacuum(Duration::ZERO)?;

    // The reading takes the place of a filled row.
    let mut txn = store.begin();
    meter(&mut txn, "1,2024-05-01 06:30,9")?;
    people(&mut txn, Load::snapshot(may(2)), "1,Late,3|2,Bo,")?;
    txn.commit()?;
    store.erase("people", 4)?;

    let mut txn = store.begin_in_stage("night")?;
    orders(&mut txn, "south,true")?;
    txn.commit()?;
    store.backup(tempfile::tempdir().unwrap())?;
    Ok(store)
}

pub fn text(scan: Scan) -> Result<String> {
    let mut text = Vec::new();
    for batch in scan.batches()? {
        let batch = batch?;
        for array in batch.columns() {
            let column = TextColumn::new(array)?;
            for row in 0..batch.num_rows() {
                column.write(row, &mut text);
                text.push(if column.is_null(row) { b'!' } else { b',' });
            }
        }
    }
    Ok(String::from_utf8(text).unwrap())
}

fn whole(view: View, table: &str) -> Result<String> {
    text(view.partitioned(table)?.scan(PartitionSpec::new()))
}

/// Each stands alone, so that one that fails hides no wrong answer of another.
pub const QUESTIONS: [fn(&Store) -> Result<String>; 19] = [
    rehearse_series,
    rehearse_history,
    |store| Ok(format!("{:?}", store.log()?.collect::<Result<Vec<_>>>()?)),
    |store| Ok(format!("{:?}", store.stages()?)),
    |store| whole(store.view_stage("night")?, "orders"),
    |store| text(store.view_at(OLDEST_COMMIT)?.history("people")?.versions()),
    |store| whole(store.view_at(OLDEST_COMMIT)?, "meter"),
    |store| store.view().map(|view| format!("{} {:?}", view.commit(), view.tables())),
    |store| text(store.view()?.history("people")?.versions()),
    |store| text(store.view()?.history("people")?.versions_of(1)),
    |store| text(store.view()?.history("people")?.diff(may(1), may(3))),
    |store| Ok(format!("{:?}", store.view()?.history("people")?.loaded_days()?)),
    |store| whole(store.view()?, "orders"),
    |store| whole(store.view()?, "meter"),
    |store| text(store.view()?.partitioned("orders")?.partitions()),
    |store| text(store.view()?.partitioned("meter")?.gaps(slots())?),
    |store| Ok(format!("{:?}", store.view()?.describe("meter")?)),
    |store| Ok(format!("{:?}", store.view()?.describe("orders")?)),
    |store| Ok(format!("{:?}", store.view()?.describe("people")?)),
];

/// What writes that depend on the stored rows would do. They are not committed.
fn rehearse_series(store: &Store) -> Result<String> {
    let mut txn = store.begin();
    meter(&mut txn, "1,2024-05-01 12:30,9|1,2024-05-02 12:00,1")?;
    Ok(format!("{:?} {:?}", txn.fill("meter", fill())?, txn.compact("meter")?))
}

fn rehearse_history(store: &Store) -> Result<String> {
    let mut txn = store.begin();
    let loaded = txn.load("people", Load::snapshot(may(2)), rows("id,name,score|1,Ada,1|3,Cy,"))?;
    Ok(format!("{loaded:?} {:?} {:?}", txn.unload("people", may(3))?, txn.compact("people")?))
}

/// Every file below `folder`, with its contents.
pub fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let with_contents = |path: PathBuf| (path.clone(), fs::read(path).unwrap());
    let mut files = Vec::from_iter(crate::files(folder).into_iter().map(with_contents));
    files.sort();
    files
}
