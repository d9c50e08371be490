//! Sequences and deletes, as logs of changes bring them.

use crate::harness::{REFUSED, Scratch};

const SEQUENCED: &str = "load t {} --key id --time-column day --sequence-column n";

#[test]
fn integers_and_times_are_never_compared_as_sequences() {
    let z = Scratch::new();
    z.write(SEQUENCED, "id,v,day,n|1,a,D2,7|1,b,D4,8");
    z.run("compact t");
    z.run("alter t --type id:string");
    let mentions = ["are times", "integers", "D2 through D4", "--replace"];
    z.fails(REFUSED, SEQUENCED, "id,v,day,n|1,x,D4,D4 10:00:00", &mentions);
    // With no sequence named, these timestamps would be one.
    z.fails(REFUSED, "load t {} --time-column at", "id,v,at|1,x,D2 10:00:00", &mentions);

    z.write(SEQUENCED, "id,v,day,n|1,c,D5,D5 10:00:00");
    z.fails(REFUSED, SEQUENCED, "id,v,day,n|1,x,D5,9", &["are integers", "D5 through D5"]);
    z.write(SEQUENCED, "id,v,day,n|1,d,D5,");
    z.shows("query t --columns v", "a|b|d");
}

#[test]
fn withdrawn_facts_take_their_kind_of_sequence_with_them() {
    let z = Scratch::new();
    let timed = |day: &str| format!("id,v,day,n|1,{day},{day},D9 10:00:00");
    z.write(SEQUENCED, "id,v,day,n|1,a,D1,1|1,b,D2,2|1,c,D3,3|1,d,D4,4");
    z.write(&format!("{SEQUENCED} --replace --from D2 --to D3"), &timed("D2"));
    z.fails(REFUSED, SEQUENCED, &timed("D1"), &["D1 through D1"]);
    z.fails(REFUSED, SEQUENCED, &timed("D3"), &["D3 through D4"]);
    z.run("unload t --date D3");
    z.write(SEQUENCED, &timed("D3"));
    z.shows("query t --columns v", "a|D2|D3|d");
    z.run("truncate t");
    z.write(SEQUENCED, &timed("D4"));
}

#[test]
fn only_the_key_of_a_delete_has_a_say_in_a_type() {
    let z = Scratch::new();
    let log = "id,n,born,op|1,5,D1,c|x,N/A,0,d|1,0.5,-,-U";
    z.write("load t {} --key id --date D1 --op-column op", log);
    z.prints("as-of t D1 --json", r#"{"id":"1","n":5,"born":"D1"}"#);

    let log = "id,n,gone,m|1,5,0,6|2,-,1,-";
    let load = "load u {} --key id --date D1 --op-column gone --delete-value 1";
    z.write(&format!("{load} --exclude m"), log);
    z.write(&format!("{load} --add-columns"), log);
    z.prints("as-of u D1 --json", r#"{"id":1,"n":5,"m":6}"#);
}

#[test]
fn rows_far_from_the_first_have_the_same_say_in_a_type() {
    let deletes = "|2,,d".repeat(60_000);
    for (first, last, shown) in [
        ("1,5,c", "3,0.5,d", r#"{"id":1,"n":5}"#),
        ("1,5,c", "1,0.5,u", r#"{"id":1,"n":0.5}"#),
        ("2,x,d", "3,x,d|1,5,c", r#"{"id":1,"n":5}"#),
        ("1,5,c", "x,5,d", r#"{"id":"1","n":5}"#),
    ] {
        let (z, log) = (Scratch::new(), format!("id,n,op|{first}{deletes}|{last}"));
        z.write("--memory 16MB load t {} --key id --date D1 --op-column op", &log);
        z.prints("as-of t D1 --json", shown);
    }
}

const LOG: &str = "load t {} --key id --time-column at --op-column op";

#[test]
fn a_before_image_closes_a_key_that_changed() {
    for (before, after) in [("-U", "+U"), ("update_preimage", "UPDATE_POSTIMAGE")] {
        for flags in ["", "--delete-value D"] {
            let z = Scratch::new();
            let log = format!("id,v,at,op|1,a,D1,+I|1,a,D2,{before}|2,a,D2,{after}");
            z.write(&format!("{LOG} {flags}"), &log);
            z.shows("query t", "1,a,D1,D2|2,a,D2,");
        }
    }
}

#[test]
fn a_before_image_never_beats_a_row_of_its_time() {
    let (row, image) = ("1,b,D2,+U,5", "1,a,D2,-U,6");
    let (both, reversed) = (format!("{row}|{image}"), format!("{image}|{row}"));
    for loads in [&[row, image][..], &[image, row], &[&both], &[&reversed]] {
        for flags in ["--exclude n", "--exclude n --on-duplicate fail", "--sequence-column n"] {
            let z = Scratch::new();
            for rows in ["1,a,D1,+I,1"].iter().chain(loads) {
                z.write(&format!("{LOG} {flags}"), &format!("id,v,at,op,n|{rows}"));
                z.run("compact t");
            }
            z.shows("query t", "1,a,D1,D2|1,b,D2,");
        }
    }
    // A snapshot's unchanged row is stored nowhere, and is a row all the same.
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a");
    z.write("load t {} --date D2 --snapshot", "id,v|1,a");
    z.write(LOG, "id,v,at,op|1,a,D2,-U");
    z.shows("query t", "1,a,D1,");
}

#[test]
fn a_before_image_of_a_later_hour_closes_a_key_on_a_date_table() {
    let log = "id,v,at,op,n|1,a,D1 08:00,+I,1|1,a,D1 09:00,-U,2|2,a,D1 09:00,+U,3";
    for flags in ["--exclude n", "--sequence-column n"] {
        let z = Scratch::new();
        z.write(&format!("{LOG} --time-type date {flags}"), log);
        z.shows("query t", "2,a,D1,");
    }
}

#[test]
fn a_time_column_alone_orders_no_rows_of_one_time() {
    let (z, load) = (Scratch::new(), "load t {} --key id --time-column at --time-type date");
    z.fails(REFUSED, load, "id,v,at|1,a,D1|1,b,D1", &["line 2", "line 3", "--on-duplicate"]);
    z.fails(REFUSED, load, "id,v,at|1,a,D1 08:00|1,b,D1 08:00", &["--on-duplicate"]);
    z.write(load, "id,v,at|1,b,D1 09:00|1,a,D1 08:00");
    z.shows("query t", "1,b,D1,");
}

#[test]
fn a_condition_may_not_hide_the_change_that_ends_it() {
    let z = Scratch::new();
    let load = format!("{LOG} --where \"v = 'on' OR op = 'd'\"");
    let mentions = ["line 3", "--where", "id=1"];
    z.fails(REFUSED, &load, "id,v,at,op|1,on,D1,i|1,off,D2,u", &mentions);
    z.write(&load, "id,v,at,op|1,on,D2,i|2,off,D2,i|3,off,D2,i|3,on,D2,u");
    z.fails(REFUSED, &load, "id,v,at,op|2,off,D3,u|1,off,D3,u", &mentions);
    z.fails(REFUSED, &format!("{LOG} --where \"v = 'on'\""), "id,v,at,op|1,,D3,d", &["id=1"]);

    // Not held then; outside the times that are asked for; closed by its before image.
    z.write(&load, "id,v,at,op|1,off,D1,i");
    z.write(&format!("{LOG} --where \"v = 'on' AND at < 'D3'\""), "id,v,at,op|1,off,D3,u");
    z.write(&load, "id,v,at,op|1,on,D4,-U|1,off,D4,+U");
    z.shows("query t", "1,on,D2,D4|3,on,D2,");
}
