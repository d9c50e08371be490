//! Late days, replacements, withdrawals, and trying a load first.

use serde_json::json;

use crate::harness::{Scratch, lines};

#[test]
fn a_late_day_slots_in_and_can_be_replaced_and_withdrawn() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a");
    z.write("load t {} --date D3", "id,v|1,a");
    z.write("load t {} --date D2", "id,v|1,typo|9,typo");
    z.write("load t {} --date D2 --replace", "id,v|1,b");
    z.shows("query t", "1,a,D1,D2|1,b,D2,D3|1,a,D3,");
    z.prints("unload t --date D2", "t: unloaded 1 key, 0 snapshots (commit 5)");
    z.shows("query t", "1,a,D1,");
}

#[test]
fn a_range_is_replaced_or_withdrawn_without_its_end() {
    let z = Scratch::new();
    z.write("load t {} --key id --time-column at", "id,v,at|1,a,D1|1,b,D2|1,c,D3|1,d,D4");
    z.write("load t {} --time-column at --replace --from D2 --to D4", "id,v,at|1,x,D3");
    z.shows("query t", "1,a,D1,D3|1,x,D3,D4|1,d,D4,");
    z.run("unload t --from D1 --to D4");
    z.shows("query t", "1,d,D4,");
}

#[test]
fn a_dry_run_writes_the_changes_and_commits_nothing() {
    let z = Scratch::with_two_days();
    let (log, rows) = (z.run("log"), "id,name,age|1,张三,-|4,Al,5");
    let dry_run = "load t {} --date D3 --snapshot --dry-run --null -";
    let summary = z.write(&format!("{dry_run} --output changes.csv"), rows);
    assert_eq!((&summary["commit"], &summary["deleted"]), (&json!(null), &json!(1)));
    assert_eq!(
        z.read("changes.csv"),
        lines("change,id,name,age|update,1,张三,-|delete,3,Bo,-|insert,4,Al,5")
    );
    let summary = z.run_with(&format!("{dry_run} --output changes.jsonl"), rows);
    assert_eq!(summary, "t: 1 inserted, 1 updated, 1 deleted, 0 unchanged (dry run)\n");
    assert!(
        z.read("changes.jsonl")
            .starts_with(r#"{"change":"update","id":1,"name":"张三","age":null}"#)
    );
    assert_eq!(z.run("log"), log);
}

#[test]
fn times_of_day_order_the_loads_of_a_date() {
    let loads = [
        ("--date 'D2 07:00'", "id,v|1,dawn|4,dawn"),
        ("--date 'D2 12:00' --snapshot", "id,v|1,noon|2,noon"),
        ("--date 'D2 18:00'", "id,v|2,dusk|3,dusk"),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let z = Scratch::new();
        z.write("load t {} --key id --date D1", "id,v|1,old|5,old");
        for (flags, rows) in order.map(|at| loads[at]) {
            z.write(&format!("load t {{}} {flags}"), rows);
            z.run("alter t --type id:string");
        }
        z.warns("load t {} --date 'D2 08:00' --snapshot", "id,v|9,early", &["later snapshot"]);
        z.shows("as-of t D2", "1,noon|2,dusk|3,dusk");
        z.write("load t {} --date 'D2 08:00' --snapshot --replace", "id,v|9,early");
        z.shows("as-of t D2", "9,early");
    }
}

#[test]
fn times_in_file_names_order_the_files_of_a_date() {
    for (flag, expected) in [("", "1,late|2,early"), ("--snapshot", "1,late")] {
        let z = Scratch::new();
        z.file("in/a_20240501T180000.csv", "id,v\n1,late\n");
        z.file("in/b_20240501T080000.csv", "id,v\n1,early\n2,early\n");
        z.run(&format!("load t in --key id --time-type date --date-from-name --replace {flag}"));
        z.shows("as-of t D1", expected);
    }
}
