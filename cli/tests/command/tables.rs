//! Creating, importing and altering tables.

use serde_json::json;

use crate::harness::{REFUSED, Scratch};

#[test]
fn create_keeps_every_option() {
    let z = Scratch::new();
    let create = "create t --key id --schema 'id:int,price:decimal(6,2),seen:int' --untracked seen \
                  --time-type timestamp --time-zone -05:00 --first-start 1900-01-01 \
                  --surrogate-key n --max-deletes 10% --end-column till";
    z.prints(create, "t: created (commit 1)");
    z.prints(create, "t: exists already (no commit)");
    assert_eq!(
        z.write("describe t", "")["options"],
        json!({"untracked": "seen", "time-type": "timestamp", "time-zone": "-05:00",
               "first-start": "1900-01-01 00:00:00", "surrogate-key": "n", "max-deletes": "10%",
               "start-column": "valid_from", "end-column": "till"})
    );
    z.write("load t {} --date D1", "id,price,seen|7,1.5,1");
    z.write("load t {} --date D2T12:00:00Z", "id,price,seen|7,2,1");
    z.shows("query t --columns price,till", "1.50,D2 07:00:00|2.00,");
}

#[test]
fn an_import_keeps_its_spelling_and_repairs_on_request() {
    let z = Scratch::new();
    let import = "import t {} --key id --start-column s --end-column e --open-end 9999-99-99";
    let overlapping = "id,v,s,e|5,a,D1,D4|5,b,D3,9999-99-99";
    z.fails(REFUSED, import, overlapping, &["--repair"]);
    assert_eq!(
        z.write(&format!("{import} --repair --date D6"), overlapping),
        json!({"commit": 1, "versions": 2, "dropped": 0, "merged": 0, "repaired": 1})
    );
    z.write("load t {} --date D5", "id,v|5,c");
    z.prints("query t", "id,v,s,e|5,a,D1,D3|5,b,D3,D5|5,c,D5,D6|5,b,D6,9999-99-99");
}

#[test]
fn alter_makes_several_changes_in_one_commit() {
    let z = Scratch::with_two_days();
    z.prints(
        "alter t --rename age=years --type 'years:decimal(4,1)' --add a:int --add b:date \
         --drop name --yes --end-column till",
        "t: altered (commit 3)",
    );
    z.prints("history t 1", "id,years,a,b,valid_from,till|1,18.0,,,D1,D2|1,19.0,,,D2,");
    z.run("alter t --untracked years --yes --max-deletes 0%");
    z.shows("history t 1", "1,19.0,,,D1,");
    z.fails(REFUSED, "load t {} --date D3 --snapshot --allow-missing", "id|1", &["--max-deletes"]);
    z.write("load t {} --date D3 --allow-missing --add-columns", "id,city|4,Oslo");
    z.shows("history t 4 --columns city", "Oslo");
}

#[test]
fn shards_are_an_option_that_alter_changes() {
    let z = Scratch::new();
    z.write("load t {} --key id --shards 3 --date D1", "id,v|1,a|2,b|3,c");
    assert_eq!(z.write("describe t", "")["options"]["shards"], "3");
    z.prints("alter t --shards 2", "t: altered (commit 2)");
    assert_eq!(z.write("describe t", "")["options"]["shards"], "2");
    z.shows("query t --columns v", "a|b|c");
}
