//! Formats, files and pipes.

use std::fs::{self, File};
use std::io::{self, Read};

use crate::harness::{IO_FAILURE, REFUSED, Scratch, USAGE, rows};

#[test]
fn rows_come_in_each_text_format() {
    let z = Scratch::with_two_days();
    z.prints("as-of t D2 --format tsv --null NA", "id\tname\tage|1\t张三\t19|3\tBo\tNA");
    z.prints("--json as-of t D2 --columns id,age", r#"{"id":1,"age":19}|{"id":3,"age":null}"#);
    z.prints(
        "as-of t D2 --format table",
        "id  name   age|──  ────  ────| 1  张三    19| 3  Bo    NULL",
    );
    z.prints("as-of t 2000-01-01", "id,name,age");
}

#[test]
fn a_read_overrides_the_spelling() {
    let z = Scratch::with_two_days();
    let spelling = "--start-column s --end-column e --open-end 9999-99-99 --inclusive-end";
    z.prints(&format!("history t 1 --columns s,e {spelling}"), "s,e|D1,D1|D2,9999-99-99");

    z.run(&format!("query t --output out.parquet {spelling}"));
    z.run("import u out.parquet --key id --start-column s --end-column e --inclusive-end");
    z.shows("history u 1 --columns s,e --inclusive-end=false", "D1,D2|D2,");
}

#[test]
fn an_open_end_that_is_no_date_is_the_last_day_where_columns_are_typed() {
    let z = Scratch::with_two_days();
    for format in ["parquet", "arrow", "xlsx"] {
        z.run(&format!("query t --where 'id = 1' --open-end 9999-99-99 --output out.{format}"));
        z.run(&format!("overwrite {format} out.{format} --schema valid_to:date"));
        z.shows(&format!("query {format} --columns valid_to"), "D2|9999-12-31");
    }
}

#[test]
fn only_a_file_named_for_it_has_arrows_file_format() {
    let z = Scratch::with_two_days();
    for (name, is_file) in [("a.arrow", true), ("b.FEATHER", true), ("c.arrows", false)] {
        z.run(&format!("query t --output {name}"));
        let bytes = fs::read(z.path(name)).unwrap();
        assert_eq!([bytes.starts_with(b"ARROW1"), bytes.ends_with(b"ARROW1")], [is_file; 2]);
    }
    assert!(z.attempt("query t --format arrow", "").stdout.starts_with(&[0xff; 4]));
}

#[test]
fn a_table_of_one_key_is_a_timeline() {
    let z = Scratch::new();
    let options = "--key id --surrogate-key n --inclusive-end --open-end 9999-99-99";
    z.write(
        &format!("load t {{}} --time-column at --op-column op {options}"),
        "id,a,b,at,op|1,x,p,D1,u|1,y,p,D2,u|1,y,q,D3,u|1,,,D4,d|1,y,q,D6,u",
    );
    let timeline = z.run("history t 1 --format table --columns valid_to,a,b");
    assert_eq!(
        timeline.lines().skip(2).collect::<Vec<_>>(),
        [
            "┌ inserted               2024-05-01  x  p",
            "├ updated                2024-05-02  y* p",
            "└ updated, then deleted  2024-05-03  y  q*",
            "─ inserted               9999-99-99  y  q",
        ]
    );
    assert_eq!(z.run("history t 1 --format table").matches('*').count(), 2);
}

#[test]
fn a_failed_read_leaves_the_old_file() {
    let z = Scratch::with_two_days();
    z.file("out.csv", "old");
    z.fails(REFUSED, "query t --columns agee --output out.csv", "", &["agee"]);
    z.fails(USAGE, "query t --output out.csv --json", "", &["--json"]);
    assert_eq!(z.read("out.csv"), "old");
    z.fails(USAGE, "query t --output out.txt", "", &["--format"]);
    z.fails(USAGE, "query t --output out.csv.gz --format csv", "", &["does not compress"]);
    z.fails(USAGE, "query t --output out.parquet --null x", "", &["--null"]);
    assert!(!z.path("out.csv.gz").exists() && !z.path("out.parquet").exists());
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", &rows(0..10_000, "longer than a pipe holds"));
    let mut query = z.command("query t", "").spawn().unwrap();
    query.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = query.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));

    let binary = ["query t --format parquet", "query t --format xlsx"];
    for command in binary.into_iter().chain(["describe t", "log", "completions zsh", "compact"]) {
        let (_, closed) = io::pipe().unwrap();
        let output = z.command(command, "").stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_io_failure() {
    let z = Scratch::with_two_days();
    let full = File::options().write(true).open("/dev/full").unwrap();
    let output = z.command("query t", "").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(IO_FAILURE));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the output"));
}

#[test]
fn messages_spell_out_control_characters() {
    let z = Scratch::new();
    z.write("load t {} --key id --date D1", "id,a\x1b[2Jb|1,5");
    for (command, content) in [
        ("describe t", ""),
        ("query t --format table", ""),
        ("load t {} --date D2", "id|1"),
        ("load t {} --date D2", "id,a\x1b[2Jb|1,\x1b[2J"),
        ("as-of t \x1b[2J", ""),
    ] {
        let output = z.attempt(command, content);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.contains(r"\u{1b}[2J") && !text.contains('\x1b'), "{text:?}");
    }
}
