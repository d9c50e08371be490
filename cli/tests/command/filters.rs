//! `--where` on reads and on sources.

use crate::harness::{REFUSED, Scratch, USAGE};

#[test]
fn every_read_takes_a_condition() {
    let z = Scratch::with_two_days();
    z.shows("as-of t D1 --columns id --where 'age > 20'", "2");
    z.shows("query t --columns age --where 'valid_to IS NULL AND id = 1'", "19");
    z.shows("history t 1 --columns age --where 'age < 19'", "18");
    z.shows("diff t D1 D2 --columns id --where \"change <> 'update'\"", "2|3");
    z.prints("query t --count --where 'age <> 19'", "2");
    let joined =
        z.run_with("join t {} --time-column at --columns at --where 'age = 19'", "id,at|1,D1|1,D2");
    assert_eq!(joined, "at\n2024-05-02\n");
    z.fails(USAGE, "query t --where 'abs(age) = 1'", "", &["--where", "`abs`"]);
    z.fails(REFUSED, "query t --where 'name = Bo'", "", &["--where", "'Bo'"]);
}

#[test]
fn a_snapshot_deletes_the_keys_that_are_left_out() {
    let z = Scratch::with_two_days();
    let rows = "id,name,age|1,张三,19|3,Bo,";
    // The stored row of key 3 fails the condition, so this load never looks at that key.
    let load = "load t {} --date D3 --snapshot --where 'age > 0'";
    z.fails(REFUSED, load, rows, &["--where", "--max-deletes 50%"]);
    let met = "load t {} --date D3 --snapshot --where \"name <> 'gone'\" --dry-run";
    assert_eq!(z.write(met, "id,name,age|1,张三,19|3,gone,")["deleted"], 1);
    let summary = z.write(&format!("{load} --max-deletes 50%"), rows);
    assert_eq!([&summary["unchanged"], &summary["deleted"]], [1, 1]);
    z.fails(REFUSED, "load t {} --date D4 --snapshot --where 'id > 9'", rows, &["--on-empty"]);
}

#[test]
fn rows_that_are_left_out_are_not_checked() {
    let z = Scratch::with_two_days();
    let rows = "id,name,age|4,Al,40|,Total,many";
    z.write("load t {} --date D3 --where \"name <> 'Total' AND age > 9\"", rows);
    z.shows("as-of t D3 --columns id", "1|3|4");
    // Here the cell that does not fit decides whether its row is left out.
    z.fails(REFUSED, "load t {} --date D4 --where 'age > 9'", rows, &["line 3", "`many`"]);
}

#[test]
fn columns_that_are_not_stored_have_inferred_types() {
    let z = Scratch::new();
    let log = "k,v,at,gone,shard|1,a,D1,0,10|2,b,D1,0,9|1,a,D2,1,10|3,c,D3,0,10";
    z.write(
        "load t {} --key id --rename k=id --time-column at --op-column gone --delete-value 1 \
         --exclude shard --where \"shard > 9 AND gone = 0 AND at < 'D3' AND id > 0\"",
        log,
    );
    z.prints("query t", "id,v,valid_from,valid_to|1,a,D1,");
    let empty =
        z.write("load t {} --date D4 --exclude shard --where 'shard > 9'", "id,v,shard|5,e,");
    assert_eq!(empty["inserted"], 0);
    z.fails(REFUSED, "load t {} --date D4 --where 'shard > 9'", "id,v|5,e", &["no column `shard`"]);
}

#[test]
fn a_column_that_is_not_stored_cannot_vouch_for_what_a_condition_hides() {
    let (z, only) = (Scratch::new(), "--exclude region --where \"region = 'EU'\"");
    let rows = "id,v,region|1,a,EU|2,b,US";
    z.write("load t {} --key id --date D1 --exclude region", rows);
    let snapshot = format!("load t {{}} --date D2 --snapshot {only}");
    z.fails(REFUSED, &snapshot, rows, &["`region`", "--scope", "--max-deletes 50%"]);
    let log = format!("load t {{}} --time-column at {only}");
    z.fails(REFUSED, &log, "id,v,region,at|1,c,US,D2", &["line 2", "id=1", "`region`"]);
    assert_eq!(z.write(&log, "id,v,region,at|3,c,US,D2|1,c,EU,D2")["updated"], 1);
    assert_eq!(z.write(&format!("{snapshot} --max-deletes 50%"), rows)["deleted"], 1);
}
