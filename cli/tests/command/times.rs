//! Times, sequences and ends as sources really spell them.

use crate::harness::{REFUSED, Scratch, USAGE, rows};

#[test]
fn packed_timestamps_keep_their_time_of_day() {
    let z = Scratch::new();
    z.write("import t {} --key id", "id,v,valid_from,valid_to|1,a,20240501080000,20240501120000");
    z.shows("query t", "1,a,D1 08:00:00,D1 12:00:00");
    let log = "load u {} --key id --time-column at --time-type date";
    z.write(log, "id,v,at|1,late,20240501200000");
    z.write(log, "id,v,at|1,early,20240501080000");
    z.shows("query u", "1,late,D1,");
}

#[test]
fn a_sequence_does_not_go_back_with_the_clocks() {
    let z = Scratch::new();
    let log = "load t {} --key id --time-column at --time-type date --time-zone America/New_York";
    z.write(log, "id,v,at|1,late,2024-11-03T01:10:00-05:00|1,early,2024-11-03T01:50:00-04:00");
    z.write(log, "id,v,at|2,late,2024-11-03 04:00:00|2,early,2024-11-03T03:00:00-05:00");
    z.shows("query t --columns id,v", "1,late|2,late");
}

#[test]
fn the_bad_cell_of_a_sequence_is_the_one_named() {
    let input = "id,v,n|1,a,D1 10:00:00|2,b,oops";
    let load = "load t {} --key id --date D1 --sequence-column n";
    Scratch::new().fails(REFUSED, load, input, &["line 3", "oops", "a sequence"]);
}

#[test]
fn an_import_loses_no_part_of_a_day() {
    let (z, header) = (Scratch::new(), "id,v,valid_from,valid_to");
    z.write("import t {} --key id", &format!("{header}|1,a,D1,D1 18:00:00|1,b,D2,"));
    z.shows("query t", "1,a,D1 00:00:00,D1 18:00:00|1,b,D2 00:00:00,");

    let inclusive = "import u {} --key id --inclusive-end --time-type timestamp";
    z.write(inclusive, &format!("{header}|1,a,D1,D4|1,b,D5,9999-12-31"));
    z.shows("as-of u 'D4 12:00:00'", "1,a");

    let far = format!("{header}|1,a,D1 08:00:00,2999-12-31 23:59:59");
    z.write("import v {} --key id --open-end 2999-12-31", &far);
    z.shows("query v --current --columns v", "a");
    z.fails(REFUSED, "import w {} --key id", &format!("{header}|1,a,D1,9999999x"), &["--open-end"]);
}

#[test]
fn numbered_parts_of_a_day_are_one_snapshot() {
    let z = Scratch::new();
    z.file("stock_2024-05-01_1001.csv", "id\n1\n");
    z.file("stock_2024-05-01_1002.csv", "id\n2\n");
    z.run("load t stock_2024-05-01_1001.csv stock_2024-05-01_1002.csv --key id --snapshot --date-from-name");
    z.shows("query t", "1,D1,|2,D1,");
}

#[test]
fn a_replace_with_no_rows_says_so_and_can_be_guarded() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a");
    z.file("blank.csv", "");
    z.fails(REFUSED, "load t blank.csv --date D1 --replace", "", &["blank.csv", "--on-empty"]);
    z.fails(REFUSED, "load t {} --date D1 --replace --on-empty fail", "id,v", &["no rows"]);
    let ranged =
        "load t 2024-05-01.csv --date-from-name --replace --from D1 --to D3 --on-empty keep";
    z.file("2024-05-01.csv", "id,v\n");
    z.fails(USAGE, ranged, "", &["--on-empty keep"]);
    z.write("load t {} --date D1 --replace --on-empty keep", "id,v");
    z.shows("query t", "1,a,D1,");
    z.fails(REFUSED, "load t {} --date D1 --replace", "id,v", &["--on-empty clear"]);
    assert_eq!(
        z.write("load t {} --date D1 --replace --on-empty clear", "id,v")["withdrew_without_rows"],
        true
    );
    z.shows("query t", "");
}

#[test]
fn inserts_do_not_dilute_the_delete_cap() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &rows(0..4, "a"));
    let deletes = (0..4).map(|key| format!("|{key},,D2,d"));
    let log: String = deletes.chain((10..99).map(|key| format!("|{key},a,D3,i"))).collect();
    let load = "load t {} --time-column at --op-column op --max-deletes 10%";
    z.fails(REFUSED, load, &format!("id,v,at,op{log}"), &["4 of 4"]);
}

#[test]
fn a_key_that_the_table_cannot_have_joins_nothing() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a");
    let joined = z.run_with("join t {} --time-column at", "id,at|x9,D1|1,D1");
    assert_eq!(joined, "id,at,v\nx9,2024-05-01,\n1,2024-05-01,a\n");
}

#[test]
fn a_count_from_1970_is_read_in_the_unit_that_the_refusal_names() {
    for (count, unit) in [
        ("1714550400.25", "s"),
        ("1714550400250", "ms"),
        ("1714550400250000", "us"),
        ("1714550400250000000", "ns"),
    ] {
        let (z, rows) = (Scratch::new(), format!("id,n,at|1,{},{count}", 1 << 30));
        let load = "load t {} --key id --time-column at --time-zone Asia/Shanghai";
        let remedy = format!("--date-format epoch-{unit}");
        z.fails(REFUSED, load, &rows, &["line 2", "since 1970", &remedy]);
        z.write(&format!("{load} {remedy}"), &rows);
        z.shows("query t", "1,1073741824,D1 16:00:00.250000,");
    }
}

#[test]
fn a_count_from_1970_is_neither_a_date_nor_an_open_end() {
    let z = Scratch::new();
    let load = "load t {} --key id --time-column at --date-format %s";
    z.fails(REFUSED, load, "id,at|1,1714521600000", &["epoch-ms"]);
    z.write(load, "id,at|1,1714521600");
    z.shows("query t", "1,D1 00:00:00,");
    z.write("import u {} --key id --date-format epoch-s", "id,valid_from,valid_to|1,0,999900000");
    z.shows("query u", "1,1970-01-01 00:00:00,2001-09-07 22:00:00");
}

#[test]
fn a_typed_count_from_1970_keeps_its_fraction() {
    let z = Scratch::new();
    z.write("append events {} --schema at:float", "id,at|1,1714550400.25|2,1714521600");
    let load = "load t --from-table events --key id --time-column at";
    z.fails(REFUSED, load, "", &["--date-format epoch-s"]);
    z.write(&format!("{load} --date-format epoch-s"), "");
    z.shows("query t", "1,D1 08:00:00.250000,|2,D1 00:00:00,");
}
