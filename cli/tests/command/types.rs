//! Types that follow the data, and spellings that a file settles or leaves in doubt.

use crate::harness::{REFUSED, Scratch};

#[test]
fn a_code_is_a_number_only_where_the_type_was_declared() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,zip|1.1,10001");
    for (row, code) in
        [("2,00501", "00501"), ("2,+47", "+47"), ("2,6.22202E+15", "E+15"), ("1.10,1", "1.10")]
    {
        z.fails(REFUSED, "load t {} --date D2", &format!("id,zip|{row}"), &[code, "--schema"]);
    }
    z.write("load t {} --date D2 --schema zip:int", "id,zip|2,00501");
    z.fails(REFUSED, "load t {} --date D3", "id,zip|3,00502", &["code"]);
    z.write("alter t --type zip:int", "");
    z.write("load t {} --date D3", "id,zip|3,00502");
    z.shows("as-of t D3", "1.1,10001|2.0,501|3.0,502");
    z.fails(REFUSED, "load t {} --date D4", "id,zip|3,0.5", &["fractions"]);
}

#[test]
fn a_column_gets_its_type_from_its_first_values_and_never_becomes_a_string() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,a,b,c|1.0,NULL,,");
    z.write("load t {} --date D2 --schema c:float", "id,a,b,c|2,7,x,1");
    z.write("load t {} --date D3", "id,a,b,c|3,NULL,8,2");
    z.fails(REFUSED, "load t {} --date D4", "id,a,b,c|4,old,,", &["`old`"]);
    z.shows("as-of t D4", "1,,,|2,7,x,1.0|3,,8,2.0");
}

#[test]
fn an_overwrite_that_widens_a_partition_column_still_finds_the_partitions() {
    let z = Scratch::new();
    z.write("overwrite t {} --partition-by p", "p,v|1,1|2,2|3,3");
    z.write("overwrite t {}", "p,v|2,2.5|2.5,4");
    z.shows("query t", "1.0,1.0|2.0,2.5|2.5,4.0|3.0,3.0");
    z.write("overwrite u {} --partition-by p", "p,v|1,1|2,2");
    assert_eq!(z.write("overwrite u {} --prune", "p,v|2,3|2.5,4")["dropped"], 1);
    z.shows("query u", "2.0,3|2.5,4");
}

#[test]
fn alter_narrows_only_where_nothing_is_lost() {
    let z = Scratch::new();
    let schema = "id:string,n:float,at:timestamp,zip:string";
    z.write(
        &format!("load t {{}} --key id --date D1 --schema {schema}"),
        "id,n,at,zip|10,2,D1,007|9,3,D2,1",
    );
    z.fails(REFUSED, "alter t --type zip:int", "", &["007"]);
    z.fails(REFUSED, "alter t --type id:float", "", &["two keys"]);
    z.write("alter t --type id:int --type n:int --type at:date", "");
    z.shows("as-of t D1", "9,3,D2,1|10,2,D1,007");
}

#[test]
fn what_a_file_leaves_in_doubt_is_refused_with_its_flag() {
    let z = Scratch::new();
    for (table, content, flag, shown) in [
        ("a", "id,v|1,03/04/2024", "--date-format %m/%d/%Y", "1,2024-03-04"),
        ("b", "id,v|1,31/12/24", "--date-format %d/%m/%y", "1,2024-12-31"),
        ("c", "id,v|1,1.000", "--decimal-comma", "1,1000"),
        ("d", "id;v|1;1.234", "--decimal-point", "1,1.234"),
        ("e", "id;v|1;1,234", "--decimal-point", "1,1234"),
        ("f", "id,v|1,1.234", "", "1,1.234"),
    ] {
        let append = format!("append {table} {{}}");
        if let Some(name) = flag.split_whitespace().next() {
            z.fails(REFUSED, &append, content, &["line 2", "`v`", name]);
        }
        z.write(&format!("{append} {flag}"), content);
        z.shows(&format!("query {table}"), shown);
    }
    z.fails(REFUSED, "append a {}", "id,v|1,31/12/2024|2,12/31/2024", &["--date-format"]);
}

#[test]
fn times_within_a_microsecond_keep_their_order() {
    let z = Scratch::new();
    let rows = "id,v,at|1,late,D1 08:00:00.1234569|1,early,D1 08:00:00.123456100";
    z.write("load t {} --key id --time-column at", rows);
    z.shows("query t", "1,late,D1 08:00:00.123456,");
}

#[test]
fn nested_values_and_names_match_however_they_are_written() {
    let z = Scratch::new();
    z.file("a.jsonl", r#"{"id":1,"last_seen":"2024-12-31","o":{"a":[{"x":1,"y":"}"}],"b":2}}"#);
    z.file("b.jsonl", r#"{"Id":1,"Last Seen":"31/12/2024","o":{"b":2,"a":[{"y":"}","x":1}]}}"#);
    z.write("load t a.jsonl --key id --date D1", "");
    assert_eq!(z.write("load t b.jsonl --date D2", "")["unchanged"], 1);
}
