//! A table's one clock: how it gets its zone, and what daylight saving does to its times.

use crate::harness::{REFUSED, Scratch};

const NEW_YORK: &str = "--time-zone America/New_York";
/// The second version starts 20 minutes after the first, and clocks show an earlier time.
const AUTUMN: &str = "id,v,at|1,first,2024-11-03T05:50:00Z|1,second,2024-11-03T06:10:00Z|1,third,2024-11-03T07:00:00Z";
const AUTUMN_VERSIONS: &str = "1,first,2024-11-03 01:50:00-04:00,2024-11-03 01:10:00-05:00|\
    1,second,2024-11-03 01:10:00-05:00,2024-11-03 02:00:00|1,third,2024-11-03 02:00:00,";

impl Scratch {
    /// Runs a command on a machine in this zone. Returns standard output, or standard error if it fails.
    fn on_machine(&self, zone: &str, command: &str, content: &str) -> Result<String, String> {
        let output = self.command(command, content).env("TZ", zone).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn zone_of(&self, table: &str) -> Option<String> {
        self.write(&format!("describe {table}"), "")["options"]["time-zone"]
            .as_str()
            .map(Into::into)
    }
}

#[test]
fn the_first_write_that_needs_a_zone_fixes_it() {
    for (write, content, zone) in [
        ("load t {} --key id --date D1", "id,at|1,D1 08:00:00", None),
        ("load t {} --key id --date today", "id|1", Some("Asia/Tokyo")),
        ("load t {} --key id --date D1T08:00:00+02:00", "id|1", Some("UTC")),
        ("load t {} --key id --date D1", "id,at|1,D1T08:00:00+02:00", Some("UTC")),
        ("load t {} --key id --date now --time-zone +01:00", "id|1", Some("+01:00")),
        ("import t {} --key id", "id,valid_from,valid_to|1,D1T08:00:00Z,", Some("UTC")),
        ("append t {}", "at|D1T08:00:00Z", Some("UTC")),
        ("overwrite t {} --partition day=yesterday", "id|1", Some("Asia/Tokyo")),
    ] {
        let z = Scratch::new();
        z.on_machine("Asia/Tokyo", write, content).unwrap();
        assert_eq!(z.zone_of("t").as_deref(), zone, "{write}");
    }
}

#[test]
fn the_latest_load_is_current_from_any_machine() {
    let z = Scratch::new();
    z.write("load t {} --key id --date 'D1 08:00:00' --first-start 1900-01-01", "id,v|1,start");
    for zone in ["Pacific/Auckland", "UTC", "America/Los_Angeles"] {
        z.on_machine(zone, "load t {} --date now", &format!("id,v|1,{zone}")).unwrap();
        let now = z.on_machine("Pacific/Honolulu", "as-of t now --columns v", "");
        assert_eq!(now, Ok(format!("v\n{zone}\n")));
    }
    z.shows("query t --limit 1 --columns v,valid_from", "start,1900-01-01 00:00:00");
    z.fails(REFUSED, "load t {} --date now --time-zone UTC", "id,v|1,a", &["Pacific/Auckland"]);
    z.run("verify");
}

#[test]
fn a_write_that_implies_two_zones_for_a_table_with_rows_is_refused() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,at|1,D1 08:00:00");
    let (load, rows) = ("load t {} --date today", "id,at|1,D1T08:00:00Z");
    let refusal = z.on_machine("Asia/Tokyo", load, rows).unwrap_err();
    assert!(refusal.contains("--time-zone UTC or --time-zone Asia/Tokyo"), "{refusal}");
    z.on_machine("Asia/Tokyo", &format!("{load} --time-zone UTC"), rows).unwrap();
    z.shows("query t", "1,D1 08:00:00,D1,");
}

#[test]
fn the_repeated_hour_keeps_its_order_through_every_output() {
    let z = Scratch::new();
    z.write(&format!("load t {{}} --key id --time-column at {NEW_YORK}"), AUTUMN);
    z.shows("query t", AUTUMN_VERSIONS);
    for format in ["csv", "jsonl", "parquet", "arrow", "xlsx"] {
        z.run(&format!("query t --output out.{format}"));
        z.write(&format!("import {format} out.{format} --key id {NEW_YORK}"), "");
        z.shows(&format!("query {format}"), AUTUMN_VERSIONS);
    }
    z.shows("as-of t 2024-11-03T06:00:00Z", "1,first");
    z.shows("as-of t '2024-11-03 01:55:00'", "1,first");
    z.shows("query t --columns v --where \"valid_from > '2024-11-03T06:00:00Z'\"", "second|third");
    let joined =
        z.run_with("join t {} --time-column at --columns v", "id,at|1,2024-11-03T06:30:00Z");
    assert_eq!(joined, "v\nsecond\n");
}

#[test]
fn a_column_of_times_with_offsets_keeps_their_instants() {
    let z = Scratch::new();
    z.write(&format!("append events {{}} {NEW_YORK}"), AUTUMN);
    z.write(&format!("load t --from-table events --key id --time-column at {NEW_YORK}"), "");
    z.shows("query t", AUTUMN_VERSIONS);
}

#[test]
fn a_wall_clock_column_takes_the_skipped_hour_and_refuses_the_repeated_one() {
    let z = Scratch::new();
    z.write(&format!("append t {{}} {NEW_YORK}"), "at|2024-03-10 02:30:00");
    z.shows("query t", "2024-03-10 02:30:00");
    z.fails(REFUSED, "append t {}", "at|2024-11-03T06:10:00Z", &["line 2", "timestamptz"]);
    z.fails(REFUSED, "alter t --type at:timestamptz", "", &["2024-03-10 02:30:00", "skipped"]);
    z.write("overwrite t {}", "at|2024-11-03 01:10:00");
    let shown_type = || z.write("describe t", "")["columns"][0]["type"].clone();
    assert_eq!(shown_type(), "timestamp");
    z.write("alter t --type at:timestamptz", "");
    assert_eq!(shown_type(), "timestamptz");
    z.write("append t {}", "at|2024-11-03T06:10:00Z");
    z.shows("query t", "2024-11-03 01:10:00-04:00|2024-11-03 01:10:00-05:00");
}

#[test]
fn no_fact_is_dated_in_the_skipped_hour_but_a_read_may_be() {
    let z = Scratch::new();
    let log = format!("load t {{}} --key id --time-column at {NEW_YORK}");
    z.write(&log, "id,v,at|1,a,2024-03-10 01:59:00|1,b,2024-03-10 03:00:00");
    z.fails(REFUSED, &log, "id,v,at|1,c,2024-03-10 02:30:00", &["line 2", "skipped"]);
    z.fails(REFUSED, "load t {} --date '2024-03-10 02:30'", "id,v|1,c", &["skipped"]);
    z.shows("as-of t '2024-03-10 02:30'", "1,b");
    z.shows("query t --columns v --where \"valid_from > '2024-03-10 02:30'\"", "b");
    z.write(
        &format!("load days {{}} --key id --time-column at --time-type date {NEW_YORK}"),
        "id,at|1,2024-03-10 02:30:00|2,2024-11-03T06:10:00Z",
    );
    z.shows("query days", "1,2024-03-10,|2,2024-11-03,");
}

#[test]
fn a_bare_date_is_its_whole_day_of_23_or_25_hours() {
    let z = Scratch::new();
    let rows = "id,at|1,2024-03-10 23:30:00|2,2024-03-11 00:30:00|3,2024-11-03 23:30:00";
    z.write(&format!("load t {{}} --key id --time-column at {NEW_YORK}"), rows);
    z.write("unload t --date 2024-03-10", "");
    z.write("unload t --date 2024-11-03", "");
    z.shows("query t", "2,2024-03-11 00:30:00,");
}

#[test]
fn a_zone_that_comes_later_leaves_every_time_as_it_was_written() {
    let z = Scratch::new();
    z.write("load t {} --key id --snapshot --date 'D1 08:00' --surrogate-key n", "id,v|1,a|2,b");
    z.write("load t {} --snapshot --date '2024-12-01 08:00'", "id,v|1,c");
    z.write("load t {} --date '2024-12-02 08:00'", "id,v|1,c");
    let before = z.run("query t");
    z.write(&format!("alter t {NEW_YORK}"), "");
    assert_eq!(z.run("query t"), before);
    z.write(
        "load t {} --time-column at",
        "id,v,at|3,late,2024-11-03T06:10:00Z|1,d,2024-12-01 09:00",
    );
    z.shows(
        "history t 3 --columns valid_from,valid_to",
        "2024-11-03 01:10:00-05:00,2024-12-01 08:00:00",
    );
    z.shows("as-of t '2024-12-02 08:00' --columns v", "c");
    z.run("verify");

    z.write("load u {} --key id --date '2024-03-10 02:30'", "id|1");
    z.fails(REFUSED, &format!("alter u {NEW_YORK}"), "", &["2024-03-10 02:30:00", "skipped"]);
}

#[test]
fn a_stored_zone_resolves_on_a_machine_that_lacks_it() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1T12:00:00Z --time-zone US/Eastern", "id|1");
    z.file("zones/Only", "TZif");
    let output = z.command("query t", "").env("TZDIR", z.path("zones")).output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().ends_with("1,2024-05-01 08:00:00,\n"));
}
