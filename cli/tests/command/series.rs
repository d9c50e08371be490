//! Series tables.

use serde_json::json;

use crate::harness::{REFUSED, Scratch, USAGE};

const OPTIONS: &str = "--series dev --series-time at --day-column day --partition day";

fn sensors(rows: &str) -> Scratch {
    let z = Scratch::new();
    z.write(&format!("append s {{}} {OPTIONS}"), &format!("id,dev,at,v,cycle|{rows}"));
    z
}

#[test]
fn a_fill_copies_last_week_and_a_late_reading_takes_its_place() {
    let z = sensors("x,a,D1 08:05:10,1.5,300|y,a,D8 08:00:00,2.5,300");
    let window = "--every-column cycle --from 'D8 08:00' --to 'D8 08:15'";
    z.prints(&format!("gaps s {window}"), "dev,from,to,slots|a,D8 08:05:00,D8 08:15:00,2");
    z.prints(&format!("fill s {window} --dry-run"), "s: 1 filled, 1 unfilled (dry run)");
    z.prints(&format!("fill s {window} --new-id id"), "s: 1 filled, 1 unfilled (commit 2)");
    let filled = z.run("query s").lines().last().unwrap().to_owned();
    let (id, rest) = filled.split_at(36);
    assert_eq!(
        (id.matches('-').count(), rest),
        (4, ",a,2024-05-08 08:05:00,1.5,300,2024-05-08,2024-05-01 08:05:10")
    );
    z.write("append s {}", "id,dev,at,v,cycle|z,a,D8 08:09:59,3,300");
    z.shows("query s --columns id,filled_from", "x,|y,|z,");
    assert!(z.run("partitions s").contains("2024-05-08,2,"));
}

#[test]
fn no_read_shows_a_removed_row_that_compaction_has_yet_to_fold_in() {
    let z = sensors("x,a,D1 08:00:00,1,300|y,a,D1 09:00:00,2,300");
    z.write("fill s --every 5m --method previous", "");
    z.write("append s {}", "id,dev,at,v,cycle|z,a,D1 08:06:00,3,300");
    for _ in 0..2 {
        z.prints("query s --count", "13");
        z.prints("query s --count --where 'filled_from is not null'", "10");
        z.shows("query s --columns at --where 'v = 1' --limit 2", "D1 08:00:00|D1 08:10:00");
        z.write("compact s", "");
    }
    assert_eq!(z.write("describe s", "")["segments"], 1);
    z.write("overwrite s --from-table s --where 'filled_from is null'", "");
    z.shows("query s --columns id", "x|y|z");
}

#[test]
fn days_and_times_may_be_of_other_types() {
    let z = Scratch::new();
    z.write(
        "create s --schema on:date,v:decimal(30,1),pt:int --series-time on --day-column pt",
        "",
    );
    z.write("append s {} --no-header", "D1,1|D3,1.1");
    z.write("fill s --every 1d --method linear --include-idle", "");
    z.prints("query s", "on,v,pt,filled_from|D1,1.0,20240501,|D3,1.1,20240503,|D2,1.1,20240502,D1");
    z.fails(USAGE, "fill s --every 1h", "", &["whole days"]);
}

#[test]
fn options_are_described_and_filled_from_stays_last() {
    let z = sensors("x,a,D1 08:00:00,1,300|y,a,D1 08:10:00,1,300");
    assert_eq!(
        z.write("describe s", "")["options"],
        json!({"partition-by": "day", "series": "dev", "series-time": "at", "day-column": "day"})
    );
    z.write("fill s --every 5m --method previous", "");
    z.write("alter s --add note:string --drop id,cycle --type v:float --rename at=time --yes", "");
    z.write("append s {} --add-columns --allow-missing", "dev,time,more|a,D1 08:06:00,7");
    assert!(z.run("query s").starts_with("dev,time,v,day,note,more,filled_from\n"));
    z.shows("query s --columns filled_from,dev", ",a|,a|,a");
    for change in ["--drop dev --yes", "--drop filled_from --yes", "--type time:string"] {
        z.fails(REFUSED, &format!("alter s {change}"), "", &["series"]);
    }
    z.fails(REFUSED, "append s {} --series v", "dev|a", &["--series dev"]);
}

#[test]
fn a_bad_clock_gets_a_warning_that_names_the_reading() {
    let z = sensors("x,a,D1 08:00:00,1,300|y,b,2099-01-01 00:00:00,1,300|z,a,D1 08:10:00,1,300");
    let output = z.attempt("fill s --every 5m --method previous --include-idle", "");
    assert_eq!(output.stdout, b"s: 1 filled, 0 unfilled (commit 2)\n");
    let warning = String::from_utf8(output.stderr).unwrap();
    assert!(warning.contains("series dev=b at 2099-01-01 00:00:00"), "{warning}");
}

#[test]
fn a_day_that_contradicts_its_time_gets_one_warning() {
    let z = sensors("x,a,D1 08:00:00,1,300");
    let rows = "dev,at,day|a,D1 09:00:00,D1|a,D1 10:00:00,|a,D1 11:00:00,D2|a,D1 12:00:00,D3";
    let warning = String::from_utf8(z.attempt("append s {} --allow-missing", rows).stderr).unwrap();
    assert_eq!(warning.lines().count(), 1, "{warning}");
    for part in ["line 4", "`day` is `2024-05-02`", "--exclude day"] {
        assert!(warning.contains(part), "{warning}");
    }
    z.prints("query s --count", "5");
}

#[test]
fn bad_input_is_refused() {
    let z = sensors("x,a,D1 08:00:00,1,300|y,b,D1 08:10:00,1,0|z,c,D2 08:10:00,1,");
    let rows = "id,dev,at,v,cycle|x,a,D1 08:00:00,1,300|y,a,,1,300";
    z.fails(REFUSED, "append s {}", rows, &["line 3", "`at` is NULL"]);
    z.fails(
        REFUSED,
        "overwrite s {} --partition day=D2",
        "id,dev,at,v,cycle|x,a,D1,1,1",
        &["line 2"],
    );
    z.fails(
        REFUSED,
        "append s {} --allow-missing",
        "at,filled_from|D2,D1",
        &["--exclude filled_from"],
    );
    z.fails(REFUSED, "fill s --every-column cycle", "", &["dev=b", "`cycle` 0"]);
    z.fails(REFUSED, "fill s --every-column cycle --from D2", "", &["dev=c", "`cycle` NULL"]);
    z.fails(REFUSED, "gaps s --every-column dev", "", &["number of seconds"]);
    z.fails(REFUSED, "fill s --every 5m --new-id v", "", &["--type v:string"]);
    z.fails(REFUSED, "fill s --every 5m --new-id dev", "", &["series or partition column"]);
    for (flags, mention) in [
        ("", "--every"),
        ("--every 0s", "more than zero"),
        ("--every -5m", "not a duration"),
        ("--every 5m --from D2 --to D1", "ends before it starts"),
        ("--every 5m --lag 0s", "--lag"),
        ("--every 5m --lag 1d --method linear", "--lag"),
    ] {
        z.fails(USAGE, &format!("fill s {flags}"), "", &[mention]);
    }
    z.fails(USAGE, "create u --schema id:int --series id", "", &["--series-time"]);
    z.fails(REFUSED, "create u --schema id:int --series-time id", "", &["id:timestamp"]);
    z.write("append plain {}", "id|1");
    z.fails(REFUSED, "gaps plain --every 5m", "", &["--series-time"]);
}

#[test]
fn slots_days_and_lags_follow_the_zone() {
    let z = Scratch::new();
    let rows =
        "at,v|2024-10-20 02:00,1|2024-10-20 03:00,2|2024-10-27 00:30,3|2024-10-27T01:00:00Z,4";
    z.write("append s {} --series-time at --day-column day --time-zone Europe/Paris", rows);
    let window = "--every 1h --from '2024-10-27 02:00' --to '2024-10-27 04:00'";
    z.prints(&format!("fill s {window}"), "s: 2 filled, 0 unfilled (commit 2)");
    z.shows("query s --columns v,day --where 'v = 3'", "3,2024-10-27");
    z.shows(
        "query s --columns at,v --where 'filled_from is not null'",
        "2024-10-27 02:00:00+02:00,1|2024-10-27 03:00:00,2",
    );
    z.shows(
        "gaps s --every 1h --from '2024-10-27 04:00' --to 2024-10-28",
        "2024-10-27 04:00:00,2024-10-28 00:00:00,20",
    );
}
