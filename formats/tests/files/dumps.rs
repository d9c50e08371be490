use std::sync::Arc;

use arrow_array::StringArray;
use zstore::Result;
use zstore_formats::{Backslashes, Format, ReadOptions, WriteOptions};

use super::scratch::{Scratch, assert_refused, batch, read, rows, written};

fn text(content: &str) -> Result<String> {
    read("in", content, &ReadOptions::new())
}

#[test]
fn null_has_its_usual_spellings_and_any_that_are_given() {
    assert_eq!(text("a,b,c,d\n\\N,\"\\N\",,\"\"").unwrap(), "a|b|c|d / ~|\\N|~|");
    assert_eq!(text("\"a\",\"b\"\n\"1\",\"\"\n\"\",\"\"").unwrap(), "a|b / 1|~");
    let with = |options| read("in", "a,b,c\nNA,-,\\N", &options).unwrap();
    assert_eq!(with(ReadOptions::new().null("NA").null("-")), "a|b|c / ~|~|~");
    assert_eq!(with(ReadOptions::new().null("")), "a|b|c / NA|-|\\N");
}

#[test]
fn escapes_are_read_when_asked_for_and_refused_otherwise() {
    let with = |meaning, content: &str| {
        read("in", content, &ReadOptions::new().backslashes(meaning)).unwrap()
    };
    let dump = "a\tb\n1\t\\N\n2\tC:\\\\dir\\tx\n";
    assert_refused(text(dump), &["line 3", "backslash"]);
    assert_eq!(with(Backslashes::Escapes, dump), "a|b / 1|~ / 2|C:\\dir\tx");
    assert_eq!(with(Backslashes::Text, dump), "a|b / 1|~ / 2|C:\\\\dir\\tx");

    let mysql = "a\tb\n\"q\"\tx\\\ny\\\tz\n\\\\N\t\n";
    assert_refused(text(mysql), &["backslash"]);
    assert_eq!(with(Backslashes::Escapes, mysql), "a|b / \"q\"|x\ny\tz / \\N|");
    assert_eq!(with(Backslashes::Escapes, "a,b\n\"x\\\"y\",1\\,2"), "a|b / x\"y|1,2");
}

#[test]
fn backslashes_that_no_dump_writes_are_text() {
    assert_eq!(text("a\tb\nC:\\temp\tC:\\Users").unwrap(), "a|b / C:\\temp|C:\\Users");
    assert_eq!(text("a,b\nC:\\temp,1").unwrap(), "a|b / C:\\temp|1");
    assert_refused(text("a,b\nC:\\temp,\\N"), &["line 2", "backslash"]);
}

#[test]
fn our_own_text_loads_back() {
    let left = [Some("1"), Some(""), None, Some("\\N"), Some("C:\\temp"), Some("a")];
    let right = [Some("x"), Some(""), Some(""), None, Some("\\\\"), Some("b")];
    let column = |cells: [Option<&str>; 6]| Arc::new(StringArray::from_iter(cells)) as _;
    let table = batch([("a", column(left)), ("b", column(right))]);
    let expected: Vec<_> = left
        .into_iter()
        .zip(right)
        .map(|(a, b)| vec![a.map(String::from), b.map(String::from)])
        .collect();
    for format in [Format::Csv, Format::Tsv] {
        let scratch = Scratch::new();
        let source = scratch.open("in", written(&table, format, &WriteOptions::new()).unwrap());
        let found: Vec<_> = rows(&*source, 1000).unwrap().into_iter().map(|row| row.1).collect();
        assert_eq!(found, expected, "{format}");
    }
}
