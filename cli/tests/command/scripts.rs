//! `zstore script`. `tests/engines/run` runs what it prints.

use crate::harness::{REFUSED, Scratch, USAGE};

#[test]
fn what_a_script_cannot_honour_is_refused_by_name() {
    let z = Scratch::new();
    z.run("create t --key id --schema id:int --first-start 1900-01-01 --surrogate-key sk");
    z.run("create p --schema id:int");
    for dialect in ["spark", "mysql"] {
        let options = ["--first-start", "--surrogate-key"];
        z.fails(REFUSED, &format!("script t --dialect {dialect}"), "", &options);
        z.fails(REFUSED, &format!("script p --dialect {dialect}"), "", &["partitioned"]);
    }
    z.fails(USAGE, "script t --dialect hive", "", &["spark", "mysql"]);
    for (table, columns, mention) in [
        ("a", "fine:decimal(38,31)", "`fine`"),
        ("b", "😀:int", "--rename"),
        ("c", "a\nb:int", "--rename"),
        ("f", "Zstore_Row:int", "--rename"),
        ("g", &Vec::from_iter((0..1014).map(|n| format!("c{n}:int"))).join(","), "1014"),
        ("d", &format!("{}:int", "名".repeat(65)), "--rename"),
    ] {
        z.run(&format!("create {table} --key id --schema 'id:int,{columns}'"));
        z.fails(REFUSED, &format!("script {table} --dialect mysql"), "", &[mention]);
        z.run(&format!("script {table} --dialect spark"));
    }
    z.run("create e --key id --schema 'id:int,${date}:int'");
    z.fails(REFUSED, "script e --dialect spark", "", &["`${date}`", "--rename"]);
    z.fails(REFUSED, "script a --dialect spark --end-column '${date}'", "", &["--end-column"]);
    z.run("script e --dialect mysql");
}

#[test]
fn a_table_can_take_another_name_and_spelling() {
    let z = Scratch::new();
    z.run("create '客`户' --key id --schema id:int");
    z.fails(REFUSED, "script '客`户' --dialect spark", "", &["--name"]);
    z.fails(REFUSED, "script '客`户' --dialect mysql --end-column ID", "", &["--end-column"]);
    assert!(z.run("script '客`户' --dialect mysql").contains("EXISTS `客``户_input` (\n"));

    let command = "script '客`户' --dialect spark --name t --end-column dt --open-end 9999-99-99";
    let sql = z.run(command);
    assert!(sql.contains("`t_input`") && sql.contains("`dt` STRING") && !sql.contains('客'));
    assert_eq!(z.write(command, "")["sql"], sql);
}
