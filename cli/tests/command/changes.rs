//! What changed between commits.

use crate::harness::{REFUSED, Scratch, USAGE};

#[test]
fn a_late_day_and_its_unload_show_through_compaction() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|1,a|2,x");
    z.write("load t {} --date D5", "id,v|1,c");
    z.write("load t {} --date D3", "id,v|1,b");
    z.run("compact t");
    let late = "change,id,v,valid_from,valid_to|update,1,a,D1,D3|insert,1,b,D3,D5";
    z.prints("changes t --since-commit 2", late);
    z.shows("changes t --since-commit 3", "");
    z.run("unload t --date D3");
    z.shows("changes t --since-commit 3", "update,1,a,D1,D5|delete,1,b,D3,D5");
    z.shows("changes t --since-commit 3 --where \"change = 'delete'\" --columns v", "b");
    z.fails(USAGE, "changes t --since-commit 3 --at-commit 2", "", &["--since-commit"]);
    z.run("vacuum --keep 0s");
    z.fails(REFUSED, "changes t --since-commit 2", "", &["vacuum", "commit 2"]);
}

#[test]
fn columns_are_followed_through_alters_and_restores() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,v|2,1|10,2");
    z.run("alter t --rename v=w --add x:int");
    z.shows("changes t --since-commit 1", "");
    z.run("alter t --type id:string --type w:string");
    z.shows("changes t --since-commit 1", "");
    z.write("load t {} --date D1", "id,w,x|2,01,|3,b,");
    z.shows("changes t --since-commit 1", "update,2,01,,D1,|insert,3,b,,D1,");
    z.run("restore t --to-commit 1");
    z.shows("changes t --since-commit 4", "update,2,1,D1,|delete,3,,D1,");
    z.run("alter t --open-end 9999-12-31");
    z.shows("changes t --since-commit 5", "update,2,1,D1,9999-12-31|update,10,2,D1,9999-12-31");
    z.run("drop t");
    z.write("load t {} --key v --date D1", "id,v|2,1");
    z.fails(REFUSED, "changes t --since-commit 1", "", &["another key", "--since-commit 0"]);
}

#[test]
fn a_partitioned_table_gives_the_partitions_that_were_written() {
    let z = Scratch::new();
    z.write("append p {} --partition-by day", "day,v|D1,a|D2,b|D3,c");
    z.write("append p {}", "day,v|D1,d");
    z.run("compact p");
    z.write("append p {}", "day,v|D2,e|D4,f");
    z.run("truncate p --partition day=D3");
    z.prints("changes p --since-commit 2", "change,day,rows|update,D2,2|update,D3,0|insert,D4,1");
}

#[test]
fn an_expired_version_is_a_delete() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1 --first-start 1900-01-01", "id,v|a,1");
    z.write("load t {} --date D3", "id,v|a,2");
    z.run("expire t --before D4");
    z.shows("changes t --since-commit 2", "delete,a,1,1900-01-01,D3");
    z.shows("changes t --since-commit 0", "insert,a,2,D3,");
    z.write("load t {} --date D4", "id,v|a,3");
    z.shows("changes t --since-commit 3", "delete,a,2,D3,|insert,a,3,D4,");
}

#[test]
fn a_commit_from_before_a_rename_is_refused() {
    let z = Scratch::new();
    z.write("load other {} --key id --date D1", "id,v|9,z");
    z.write("load t {} --key id --date D1", "id,v|1,a");
    z.run("alter t --rename-to u");
    z.run("alter u --rename-to w");
    z.fails(REFUSED, "changes w --since-commit 2", "", &["the name `t`", "--since-commit 0"]);
    z.shows("changes w --since-commit 1", "insert,1,a,D1,");
    z.shows("changes w --since-commit 4", "");
}
