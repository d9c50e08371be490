//! Each input flag reaches the reader.

use std::fs::File;

use crate::harness::{REFUSED, Scratch, lines};

fn with_a_clean_file() -> Scratch {
    let z = Scratch::new();
    z.write(
        "load t {} --key id --date D1",
        "id,born,price,name|1,1990-01-31,1.5,é|2,1985-12-01,2,",
    );
    z
}

#[test]
fn flags_make_other_forms_equal_to_the_clean_file() {
    let z = with_a_clean_file();
    for (flags, content) in [
        ("--delimiter :", "id:born:price:name|1:1990-01-31:1.5:é|2:1985-12-01:2:"),
        (r"--delimiter '\x01' --no-header", "1\x011990-01-31\x011.5\x01é|2\x011985-12-01\x012\x01"),
        ("--skip-rows 1", "a,b,c,d|id,born,price,name|1,1990-01-31,1.5,é|2,1985-12-01,2,"),
        ("--null -999", "id,born,price,name|1,1990-01-31,1.5,é|2,1985-12-01,2,-999"),
        ("--date-format %d/%m/%Y", "id,born,price,name|1,31/01/1990,1.5,é|2,01/12/1985,2,"),
        ("--decimal-comma", "id;born;price;name|1;1990-01-31;1,5;é|2;1985-12-01;2;"),
        ("--allow-short-rows", "id,born,price,name|1,1990-01-31,1.5,é|2,1985-12-01,2"),
        (
            "--rename no=id --exclude x,y",
            "no,born,price,name,x|1,1990-01-31,1.5,é,|2,1985-12-01,2,,",
        ),
    ] {
        let summary = z.write(&format!("load t {{}} --date D2 --dry-run {flags}"), content);
        assert_eq!(summary["unchanged"], 2, "{flags}");
    }
    z.file("old.csv", b"id,born,price,name\n1,1990-01-31,1.5,\xe9\n");
    assert_eq!(z.write("load t old.csv --date D2 --encoding windows-1252", "")["unchanged"], 1);
    let json = r#"{"id":2,"born":"1985-12-01","price":2}"#;
    assert_eq!(
        z.write("load t {} --date D2 --input-format jsonl --allow-missing", json)["unchanged"],
        1
    );
}

#[test]
fn every_output_format_loads_back() {
    let z = with_a_clean_file();
    for extension in ["csv", "tsv", "json", "jsonl", "parquet", "arrow", "xlsx"] {
        assert_eq!(z.run(&format!("as-of t D1 --output out.{extension}")), "");
        let summary = z.write(&format!("load t out.{extension} --date D2 --snapshot"), "");
        assert_eq!(summary["unchanged"], 2, "{extension}");
    }
    z.fails(REFUSED, "load t out.xlsx --date D3 --sheet Totals", "", &["Totals"]);
}

#[test]
fn a_first_load_reads_standard_input() {
    let z = Scratch::new();
    z.file("rows", lines("id,v|1,a"));
    let mut load = z.command("load t - --key id --date D1", "");
    assert!(load.stdin(File::open(z.path("rows")).unwrap()).output().unwrap().status.success());
    z.shows("query t", "1,a,D1,");
}

#[test]
fn decimal_comma_leaves_the_numbers_of_json_and_sheets_numbers() {
    let z = Scratch::new();
    z.write("overwrite t {} --schema text:string --decimal-point", "number;text|1.234;2,5");
    for format in ["json", "xlsx"] {
        z.run(&format!("query t --output out.{format}"));
        z.write(
            &format!("overwrite {format} out.{format} --decimal-comma --schema text:float"),
            "",
        );
        z.prints(&format!("query {format} --format jsonl"), r#"{"number":1.234,"text":2.5}"#);
    }
}

#[test]
fn text_that_looks_misread_gets_one_warning_with_its_flag() {
    let z = Scratch::new();
    z.write("create t --schema a:string,b:string", "");
    for (command, content, warning) in [
        ("append t {} {}", "a,b|a,x|\u{feff}a,b|y,z", "line 3: the header is repeated"),
        ("append u {}", "17,Ann|18,Bo", "it has `17`; if there is no header, pass --no-header"),
        ("append v {}", "Ann\x012024-05-11|Bo\x012024-05-12", "it has `2024-05-11`"),
    ] {
        z.warns(command, content, &[warning]);
    }
    z.write(r"append t {} --null '\N'", r#"a,b|\N,"\N""#);
    z.write("append w {}", "country,2023,2024|NO,1,2");
    z.write("append x {}", "name|name");
}

#[test]
fn the_flag_that_a_refusal_names_mends_it() {
    let z = Scratch::new();
    z.write("create t --schema a:string,b:int", "");
    for (flags, content) in
        [("--no-quotes", "a\tb|\"Weird Al\" Y\t1"), ("--null n/a", r#"[{"a":"x","b":"n/a"}]"#)]
    {
        z.file("in", lines(content));
        z.fails(REFUSED, "append t in", "", &[flags.split(' ').next().unwrap()]);
        z.write(&format!("append t in {flags}"), "");
    }
    z.prints("query t", r#"a,b|"""Weird Al"" Y",1|x,"#);
}

#[test]
fn the_flags_for_shapes_reach_the_reader() {
    let z = Scratch::new();
    z.write("create t --schema a:string,b:int", "");
    for (flags, content) in [
        ("--backslashes escapes", "a\tb|x\\\\y\t1"),
        ("--totals-row skip", "a,b|y,2|z,3|Total sales,5"),
    ] {
        z.file("in", lines(content));
        z.fails(REFUSED, "append t in", "", &[flags]);
        z.write(&format!("append t in {flags}"), "");
    }
    z.write("append t {} --null NA --null -", "a,b|NA,1|w,-");
    z.shows("query t", r"x\y,1|y,2|z,3|,1|w,");
}

#[test]
fn an_empty_json_list_is_a_table_with_no_rows() {
    let z = Scratch::new();
    z.file("none.json", "[]");
    z.write("overwrite p {}", "id|1");
    assert_eq!(z.write("append p none.json", "")["rows"], 0);
    z.shows("query p", "1");
    z.write("load t {} --key id --date D1", "id|1");
    z.fails(REFUSED, "load t none.json --date D2 --snapshot", "", &["no rows"]);
    z.file("part.json", r#"[{"id":1}]"#);
    assert_eq!(z.write("load t none.json part.json --date D2 --snapshot", "")["unchanged"], 1);
}

#[test]
fn two_snapshots_of_one_day_are_not_merged() {
    let z = Scratch::new();
    z.file("d/c_20240511_083000.csv", lines("id,v|1,a|2,gone"));
    z.file("d/c_20240511_173000.csv", lines("id,v|1,a"));
    for flags in ["--date-from-name", "--date D1 --on-duplicate last"] {
        z.fails(REFUSED, &format!("load t d --key id --snapshot {flags}"), "", &["two snapshots"]);
    }
    assert_eq!(z.write("load t d --key id --date-from-name", "")["inserted"], 2);
}
