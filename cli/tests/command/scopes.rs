//! Snapshots of part of a table.

use crate::harness::{REFUSED, Scratch, USAGE, rows};

fn regions() -> Scratch {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1 --snapshot --scope region", "id,region|1,EU|2,EU|3,US");
    z
}

#[test]
fn a_replace_and_a_rerun_leave_the_other_scopes() {
    let z = regions();
    z.write("load t {} --date D2 --snapshot --scope region=US", "id|4");
    z.write("load t {} --date D2 --snapshot --scope region=EU", "id|1");
    z.write("load t {} --date D2 --snapshot --scope region=EU --replace", "id|2");
    z.shows("as-of t D2", "2,EU|4,US");
    assert!(z.run("describe t").contains("region=US  2024-05-01 to 2024-05-02 (2 days)"));
    z.run("unload t --date D2");
    z.shows("as-of t D2", "1,EU|2,EU|3,US");
}

#[test]
fn times_of_day_order_the_loads_of_one_day_in_any_order() {
    let loads = [
        ("08:00' --snapshot", "id,region|1,EU|3,US|5,US"),
        ("09:00'", "id,region|6,EU"),
        ("10:00' --snapshot --scope region=EU", "id|7"),
        ("11:00' --snapshot --scope region=EU", "id|2|3"),
        ("12:00'", "id,region|8,EU"),
    ];
    for order in [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [3, 0, 4, 1, 2]] {
        let z = regions();
        for (flags, rows) in order.map(|at| loads[at]) {
            assert!(z.attempt(&format!("load t {{}} --date 'D2 {flags}"), rows).status.success());
        }
        z.shows("as-of t D2", "2,EU|3,EU|5,US|8,EU");
    }
}

#[test]
fn the_guard_counts_within_the_scope() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &rows(0..20, "small"));
    z.write("load t {} --date D1", &rows(20..200, "large"));
    let load = "load t {} --date D2 --snapshot --scope v";
    z.fails(REFUSED, load, &rows(0..5, "small"), &["15 of 20 keys of v=small"]);
    assert_eq!(z.write(load, &rows(0..15, "small"))["deleted"], 5);
}

#[test]
fn scopes_last_through_a_change_of_type_and_an_erase() {
    let z = Scratch::new();
    z.write("load t {} --key shop,id --date D3 --snapshot --scope shop=7", "id|1|4");
    z.run("alter t --type shop:string");
    z.run("erase t 7 4 --yes");
    z.write("load t {} --date D1", "shop,id|7,2|8,2");
    z.shows("query t", "1,7,D3,|2,7,D1,D3|2,8,D1,");
    z.run("verify");
}

#[test]
fn what_would_blur_a_scope_is_refused() {
    let z = regions();
    z.run("alter t --add v:int");
    z.fails(USAGE, "load t {} --date D2 --scope region=EU", "id,v|1,1", &["--snapshot"]);
    z.fails(REFUSED, "load t {} --date D2 --snapshot --scope v=1", "id,region|1,EU", &["region"]);
    z.fails(REFUSED, "load t {} --date D2 --partial", "id,v|1,1", &["line 2", "scope column"]);
    z.fails(REFUSED, "alter t --drop region --yes", "", &["scope column"]);
    z.fails(REFUSED, "alter t --untracked region --yes", "", &["scope column"]);

    z.write("create u --key id --schema id:int,region:string", "");
    z.write("load u {} --date D1 --partial", "id|1");
    z.fails(REFUSED, "load u {} --date D2 --snapshot --scope region=EU", "id|1", &["id=1", "D1"]);
}

#[test]
fn each_value_of_a_column_has_its_own_flag_and_a_list_is_refused() {
    let (z, load) = (regions(), "load t {} --date D2 --snapshot --scope region=EU");
    z.fails(USAGE, &format!("{load},US"), "id|1", &["once for each value"]);
    z.fails(REFUSED, &format!("{load},US"), "id,region|1,EU", &["--scope of its own"]);
    z.fails(REFUSED, &format!("{load} --scope region=US"), "id|1", &["no column `region`"]);
    z.write(&format!("{load},US"), "id,region|4,\"EU,US\"");
    z.write(&format!("{load} --scope region=US"), "id,region|1,EU");
    z.shows("as-of t D2", "1,EU|4,\"EU,US\"");
}
