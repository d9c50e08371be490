//! Rows that state some of their columns, and sequences that are more than a word.

use crate::harness::{REFUSED, Scratch, USAGE};

#[test]
fn a_column_that_comes_later_flows_through_earlier_partial_loads() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D3 --partial", "id,city|1,Oslo");
    z.write("load t {} --date D1 --partial --add-columns", "id,tier|1,pro");
    z.shows("query t", "1,,pro,D1,D3|1,Oslo,pro,D3,");
    z.run("unload t --date D1");
    z.shows("query t", "1,Oslo,,D3,");
    z.run("verify");
}

#[test]
fn the_marker_has_no_say_in_a_type_or_a_key() {
    let z = Scratch::new();
    let log = "id,n,day|same,10,D1|same,same,D2|b,9,D1";
    z.write("load t {} --key id --time-column day --unchanged same", log);
    z.shows("query t --where 'n > 9'", "same,10,D1,");
}

#[test]
fn partial_rows_that_tie_must_agree_only_where_they_overlap() {
    let z = Scratch::new();
    let load = "load t {} --key id --date D1 --unchanged =";
    z.fails(REFUSED, load, "id,a,b|1,=,y|1,x,=|1,z,=", &["line 3", "line 4"]);
    z.write(load, "id,a,b|1,=,y|1,x,=");
    z.shows("as-of t D1", "1,x,y");
}

#[test]
fn a_json_update_that_lacks_a_field_needs_a_meaning() {
    let z = Scratch::new();
    z.file("l.jsonl", "{\"id\":1,\"a\":\"x\",\"op\":\"c\"}\n{\"id\":1,\"b\":\"y\",\"op\":\"u\"}\n");
    let load = "l.jsonl --key id --date D1 --op-column op";
    z.fails(
        REFUSED,
        &format!("load t {load}"),
        "",
        &["line 2", "`a`", "--partial", "--allow-missing"],
    );
    z.write(&format!("load t {load} --partial"), "");
    z.shows("as-of t D1", "1,x,y");
    z.write(&format!("load u {load} --allow-missing"), "");
    z.shows("as-of u D1", "1,,y");
}

#[test]
fn what_would_take_unchanged_for_null_is_refused() {
    let (z, row) = (Scratch::with_two_days(), "id,name,age|1,Bo,same");
    z.fails(USAGE, "load t {} --date D3 --snapshot --partial", row, &["whole rows"]);
    z.fails(USAGE, "load t {} --date D3 --partial --allow-missing", row, &["one of them"]);
    z.fails(USAGE, "load t {} --date D3 --unchanged ''", row, &["--null"]);
    z.fails(REFUSED, "load t {} --date D3 --unchanged same --where 'age > 1'", row, &["line 2"]);
}

#[test]
fn numbers_of_any_size_compare_across_loads_and_never_with_text() {
    let (z, load) = (Scratch::new(), "load t {} --key id --date D1 --sequence-column n");
    z.write(load, "id,v,n|1,a,7");
    z.write(load, &format!("id,v,n|1,c,1{0}1|1,b,1{0}0", "0".repeat(50)));
    z.write(load, "id,v,n|1,x,FFFFFFFF/0");
    z.shows("as-of t D1", "1,c");
    z.fails(REFUSED, load, "id,v,n|1,x,abc", &["are texts", "integers"]);
    z.fails(REFUSED, load, "id,v,n|1,x,9|2,x,10|3,x,oops", &["line 4", "oops"]);
}
