//! Coalescing, transitions and joins of two histories.

use crate::harness::{REFUSED, Scratch, USAGE};

const LOG: &str = "--key id --time-column at --op-column op";
const TIERS: &str = "query t --columns id,tier,valid_from,valid_to --coalesce";

fn customers() -> Scratch {
    let z = Scratch::new();
    z.write(
        &format!("load t {{}} {LOG}"),
        "id,tier,team,at,op|1,a,7,D1,u|1,a,8,D2,u|1,b,8,D3,u|1,a,8,D4,u|1,,,D5,d|1,a,8,D6,u",
    );
    z
}

#[test]
fn filters_and_periods_choose_among_merged_versions() {
    let z = customers();
    z.shows(TIERS, "1,a,D1,D3|1,b,D3,D4|1,a,D4,D5|1,a,D6,");
    z.shows(&format!("{TIERS} --from D2 --to D3"), "1,a,D1,D3");
    z.shows(&format!("{TIERS} --where \"valid_from >= 'D2'\" --limit 1"), "1,b,D3,D4");
    z.prints("query t --coalesce --count --columns id", "2");
    z.fails(REFUSED, &format!("{TIERS} --where team=7"), "", &["team"]);
    z.write("append p {}", "id|1");
    z.fails(REFUSED, "query p --coalesce", "", &["--coalesce", "partitioned"]);
}

#[test]
fn a_period_of_transitions_holds_its_start_and_not_its_end() {
    let z = customers();
    z.prints(
        "transitions t TIER --from D3 --to D6",
        "id,changed_at,change,old_tier,new_tier|1,D3,update,a,b|1,D4,update,b,a|1,D5,delete,a,",
    );
    z.fails(REFUSED, "transitions t id", "", &["key"]);
    z.fails(REFUSED, "transitions t teir", "", &["`tier`"]);
    z.fails(USAGE, "transitions t tier --from D3 --to D3", "", &["--to"]);
}

#[test]
fn expired_history_is_never_taken_for_absence() {
    let z = customers();
    z.write("load u {} --key id --date D1", "id,note|1,x");
    z.write("expire t --before D3", "");
    z.shows("transitions t tier --to D5", "1,D4,update,b,a");
    z.fails(REFUSED, "transitions t tier --from D3", "", &["expired"]);
    z.shows("join-history u t --to D4", "1,x,b,8,D3,D4");
    z.fails(REFUSED, "join-history u t --from D2", "", &["expired"]);
}

#[test]
fn a_join_takes_the_finer_clock_and_keys_of_one_kind() {
    let z = customers();
    let teams = "--key no --schema 'no:decimal(5,1)' --time-column at";
    z.write(&format!("load teams {{}} {teams}"), "no,tier,at|8,x,D2 12:00:00|7.5,y,D1 08:00:00");
    z.prints(
        "join-history t teams --on team --to D3",
        "id,tier,team,teams_tier,valid_from,valid_to|1,a,7,,D1 00:00:00,D2 00:00:00|\
         1,a,8,,D2 00:00:00,D2 12:00:00|1,a,8,x,D2 12:00:00,D3 00:00:00",
    );
    z.prints("join-history teams t --on no --inner --count", "0");
    z.fails(REFUSED, "join-history t teams", "", &["`no`", "--on"]);
    z.fails(REFUSED, "join-history t teams --on tier", "", &["string", "--type"]);
    z.fails(USAGE, "join-history t teams --on id,team", "", &["--on"]);
}

#[test]
fn instants_join_across_zones_and_wall_clocks_do_not() {
    let z = Scratch::new();
    for (table, zone) in [("a", "Europe/Oslo"), ("b", "Europe/London"), ("c", "UTC")] {
        let load = format!("load {table} {{}} --key id --time-column at --time-zone {zone}");
        z.write(&load, &format!("id,{table},at|1,x,D1 12:00:00"));
    }
    assert!(z.run("join-history a b --inner --columns valid_from").contains("13:00:00"));
    z.fails(REFUSED, "join-history a c", "", &["Europe/Oslo", "UTC"]);
}

#[test]
fn a_date_starts_at_midnight_in_its_own_zone() {
    let z = Scratch::new();
    let load = |table: &str, flags: &str, rows: &str| {
        z.write(&format!("load {table} {{}} --key id --time-column at --time-zone {flags}"), rows);
    };
    load("days", "Asia/Shanghai --first-start 0001-01-01", "id,v,at|1,a,D1|1,b,D3");
    for (table, zone, midnight) in [("utc", "UTC", "16:00:00"), ("oslo", "Europe/Oslo", "18:00:00")]
    {
        load(table, zone, "id,w,at|1,x,D2 12:00:00");
        z.shows(
            &format!("join-history {table} days"),
            &format!("1,x,a,D2 12:00:00,D2 {midnight}|1,x,b,D2 {midnight},"),
        );
        z.shows(
            &format!("join-history days {table} --from 'D2 19:00:00' --to 'D2 20:00:00'"),
            &format!("1,b,x,D2 {midnight},"),
        );
        z.shows(
            &format!("join-history days {table} --to D1"),
            "1,a,,0001-01-01 00:00:00,D2 12:00:00",
        );
    }
}

#[test]
fn an_untracked_column_has_no_transitions() {
    let z = Scratch::new();
    z.write(
        "load t {} --key id --time-column at --untracked city",
        "id,tier,city,at|1,a,Oslo,D1|1,b,Oslo,D2|1,b,Rome,D3",
    );
    z.fails(REFUSED, "transitions t tier,city", "", &["`city`", "untracked"]);
    z.shows("transitions t tier --from D2", "1,D2,update,a,b");
}
