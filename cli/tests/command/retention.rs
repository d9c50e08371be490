//! Forgetting versions, partitions, keys and rows, and the alters that keep a table in step with its source.

use serde_json::json;

use crate::harness::{REFUSED, Scratch, USAGE};

#[test]
fn a_condition_chooses_the_partitions_to_drop_empty_and_prune() {
    let z = Scratch::new();
    z.write("append p {} --partition-by day", "n,day|1,D1|2,D2|3,D3|4,D4|5,D5|6,D6");
    z.prints(r#"drop p --where "day < 'D3'""#, "p: dropped 2 rows, 2 partitions (commit 2)");
    z.prints(r#"drop p --where "day < 'D3'""#, "p: dropped 0 rows, 0 partitions (no commit)");
    z.fails(REFUSED, "drop p --where n=3", "", &["`n`", "partitioned by day"]);
    z.fails(USAGE, "drop p --where 1=1", "", &["partition column"]);
    let pruned =
        z.write(r#"overwrite p {} --prune --where "day <= 'D4' AND n > 0""#, "n,day|9,D3|8,D5");
    assert_eq!([&pruned["dropped"], &pruned["kept"]], [&json!(1), &json!(2)]);
    z.shows("query p", "9,D3|5,D5|6,D6");
    z.write(r#"overwrite p {} --on-empty clear --where "day = 'D5'""#, "n,day");
    z.run(r#"truncate p --where "day > 'D5'""#);
    z.shows("query p", "9,D3");
    z.write("load t {} --key id --date D1", "id|1");
    z.fails(REFUSED, "truncate t --where id=1", "", &["no partitions"]);
    z.fails(REFUSED, "drop t --where id=1", "", &["no partitions"]);
}

#[test]
fn a_file_of_keys_is_erased_in_one_commit_or_not_at_all() {
    let z = Scratch::with_two_days();
    z.run("inbox delete t --date D3 3");
    z.fails(USAGE, "erase t --keys {}", "id|1", &["--yes"]);
    z.fails(REFUSED, "erase t --keys {} --yes", "id|1|two", &["line 3", "two"]);
    z.fails(REFUSED, "erase t --keys {} --yes", "1|2", &["`id`"]);
    z.fails(REFUSED, "erase t --where id=1 --yes", "", &["--keys"]);
    let erased = z.write("erase t --keys {} --yes", "name,id|x,3|y,1|z,3|w,77");
    assert_eq!([&erased["commit"], &erased["inbox_changes"]], [&json!(3), &json!(1)]);
    z.shows("query t --at-commit 1", "2,Zoë,30,D1,");
    z.write("erase t --keys {} --no-header --yes", "2");
    z.prints("query t --count", "0");
    z.run("verify");
}

#[test]
fn rows_are_erased_through_renamed_and_retyped_columns() {
    let z = Scratch::new();
    z.write("append p {} --partition-by day", "who,n,day|7,1,D1|8,2,D1|7,3,D2");
    z.run("alter p --rename who=person --type person:string");
    z.fails(REFUSED, "erase p 7 --yes", "", &["--where"]);
    z.fails(REFUSED, "erase p --where who=7 --yes", "", &["`who`"]);
    z.run(r#"erase p --where "person = '7'" --yes"#);
    z.shows("query p --at-commit 1", "8,2,D1");
    z.shows("query p", "8,2,D1");
    assert!(z.run(r#"erase p --where "day = 'D1'" --yes"#).contains("keep their values"));
    z.run("verify");
}

#[test]
fn a_default_fills_older_rows_so_that_the_next_load_opens_no_version() {
    let z = Scratch::with_two_days();
    z.fails(REFUSED, "alter t --add c:int --default x", "", &["--default", "`c`"]);
    z.fails(USAGE, "alter t --add c:int,d:int --default 1", "", &["--default"]);
    z.run(r"alter t --add c:int,d:date --default -1 --default '\N'");
    z.shows("history t 1", "1,张三,18,-1,,D1,D2|1,张三,19,-1,,D2,");
    assert_eq!(z.write("load t {} --date D3", "id,name,age,c,d|3,Bo,,-1,")["unchanged"], 1);
    z.write("append p {} --partition-by day", "n,day|1,D1|2,D2");
    z.run("alter p --add shop:string --default north --rename-to q");
    z.shows("query q", "1,D1,north|2,D2,north");
    z.fails(REFUSED, "query p", "", &["no table `p`"]);
    z.run("verify");
}

#[test]
fn expire_refuses_a_time_in_the_future() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a");
    z.fails(REFUSED, "expire t --before 2204-01-01", "", &["in the future"]);
}

#[test]
fn expire_refuses_what_it_can_no_longer_answer() {
    let z = Scratch::new();
    for (day, rows) in [("D1", "1,a|2,x"), ("D2", "1,b"), ("D4", "1,c")] {
        z.write(&format!("load t {{}} --key id --date {day}"), &format!("id,v|{rows}"));
    }
    z.run("inbox delete t --date D3 9");
    z.fails(REFUSED, "expire t --before D4", "", &["inbox apply"]);
    z.run("inbox apply t");
    z.prints("expire t --before D4 --dry-run", "t: expired 2 versions (dry run)");
    z.prints("expire t --before D4", "t: expired 2 versions (commit 5)");
    z.prints("expire t --before D3", "t: expired 0 versions (no commit)");
    z.run("alter t --add n:int --default 0");
    z.run("alter t --drop n --yes");
    z.shows("query t", "1,c,D4,|2,x,D1,");
    assert!(z.run("describe t --json").contains(r#""expired-before":"2024-05-04""#));
    for (command, input) in [
        ("as-of t D3", ""),
        ("query t --from D3", ""),
        ("query t --to D4", ""),
        ("diff t D3 D5", ""),
        ("join t {} --time-column at", "id,at|1,D5|1,D3"),
        ("load t {} --time-column at", "id,v,at|1,z,D5|1,z,D3"),
        ("load t {} --date D3 --snapshot", "id,v|1,z"),
        ("load t {} --date D4 --replace", "id,v|2,z"),
        ("unload t --date D2", ""),
        ("unload t --date D4", ""),
        ("inbox delete t --date D3 1", ""),
    ] {
        z.fails(REFUSED, command, input, &["expired"]);
    }
    z.write("load t {} --date D4", "id,v|1,d");
    z.shows("as-of t D4", "1,d|2,x");
    z.shows("as-of t D3 --at-commit 4", "1,b|2,x");
    z.run("verify");
    z.run("truncate t");
    z.write("load t {} --date D1", "id,v|1,a");
}
