use zstore::Result;
use zstore_formats::ReadOptions;

use super::scratch::{Scratch, assert_refused, read, rows, show};

fn json(content: impl AsRef<[u8]>) -> Result<String> {
    read("in.json", content, &ReadOptions::new())
}

#[test]
fn values_keep_their_text() {
    let objects = [
        r#"{"n": 1.50, "s": "", "x": [1, {"k": "a \" b"}]}"#,
        r#"{"s": "\u00e9\n", "n": 123456789012345678901234567890, "late": true, "x": null}"#,
    ];
    let shown = "n|s|x|late / 1.50||[1,{\"k\":\"a \\\" b\"}]|~ / \
                 123456789012345678901234567890|é\n|~|true";
    assert_eq!(json(objects.join("\r\n")).unwrap(), shown);
    let array = format!("\u{feff}[\n{}\n]", objects.join(",\n"));
    assert_eq!(read("no-extension", array, &ReadOptions::new()).unwrap(), shown);
}

#[test]
fn strings_are_untyped_only_where_json_has_no_other_spelling() {
    let scratch = Scratch::new();
    for (first, second, is_untyped) in [
        ("1", "null", true),
        ("\"2024-05-11\"", "\"2024-05-12 08:00:00\"", true),
        ("1.5", "\"NaN\"", true),
        ("\"12\"", "\"0a\"", false),
        ("\"12\"", "\"20240511\"", false),
        ("\"true\"", "null", false),
        ("\"NaN\"", "null", false),
        ("\"2024-05-11\"", "\"\"", true),
        ("1", "\"\"", true),
        ("\"12\"", "\"\"", false),
    ] {
        let source = scratch.open("in.jsonl", format!("{{\"v\":{first}}}\n{{\"v\":{second}}}"));
        assert_eq!(source.is_untyped(0), is_untyped, "{first}, {second}");
    }
}

#[test]
fn faults_name_their_line() {
    assert_refused(json("{\"a\":1}\n\n{\"a\":x}\n"), &["line 3", "not JSON"]);
    assert_refused(json("{\"a\":1}\n{\"a\":"), &["line 2"]);
    assert_refused(json("[{\"a\":1},\n{\"a\":2}"), &["line 2", "cut short"]);
    assert_refused(json("[{\"a\":1},\n]"), &["line 2", "comma"]);
    assert_refused(json("// rows\n[]"), &["line 1", "comments"]);
    assert_refused(json("{\"a\":NaN}"), &["line 1", "NaN"]);
    assert_refused(json("[\n1]"), &["line 2", "object"]);
    assert_refused(json("{\"a\":1,\"a\":2}"), &["line 1", "twice"]);
    assert_refused(json(b"{\"a\":1}\n{\"a\":\"\xff\"}"), &["line 2", "--encoding"]);
}

#[test]
fn an_object_may_be_cut_anywhere_by_a_read() {
    let object = "{\"a\":-1.5e3,\"b\":\"字\\u00e9\",\"c\":true}\r\n";
    let scratch = Scratch::new();
    for cut in 0..=object.len() {
        let source = scratch.open("in.jsonl", " ".repeat((1 << 18) - cut) + object + object);
        let cells = || ["-1.5e3", "字é", "true"].map(|cell| Some(cell.to_owned())).to_vec();
        assert_eq!(rows(&*source, 1).unwrap(), [(Some(1), cells()), (Some(2), cells())]);
    }
}

#[test]
fn a_table_in_one_object_is_not_taken_for_a_row() {
    for table in [r#"{"id":{"0":1,"1":2},"n":{"0":3,"1":4}}"#, r#"{"a":[{"id":1}],"b":[{"id":2}]}"#]
    {
        for name in ["in.json", "in"] {
            assert_refused(read(name, table, &ReadOptions::new()), &["--input-format jsonl"]);
        }
    }
    assert_eq!(read("in.jsonl", r#"{"a":[1]}"#, &ReadOptions::new()).unwrap(), "a / [1]");
    assert_eq!(json(r#"[{"a":[1]}]"#).unwrap(), "a / [1]");
    assert_eq!(json(r#"{"a":[1]}{"a":[2]}"#).unwrap(), "a / [1] / [2]");
    assert_eq!(json(r#"{"id":1,"a":[1]}"#).unwrap(), "id|a / 1|[1]");
}

#[test]
fn the_one_list_of_an_object_holds_the_rows() {
    for rows in [r#"[ {"id":1}]"#, r#"{"page":1,"items":[{"id":1}],"tags":["a"]}"#] {
        let envelope = format!(r#"{{"count":2,"data":{rows},"errors":[]}}"#);
        assert_eq!(json(&envelope).unwrap(), "id / 1");
        assert!(
            read("in.jsonl", &envelope, &ReadOptions::new()).unwrap().starts_with("count|data")
        );
    }
    assert_refused(json(r#"{"n":1,"data":[[1, 2]]}"#), &["under \"data\""]);
    assert_refused(json(r#"{"data":[],"errors":[{"code":1}]}"#), &["\"data\", \"errors\""]);
    let (scratch, far) = (Scratch::new(), " ".repeat(1 << 19));
    let source = scratch.open("in.json", format!("{far}{{\n\"data\":{far}[\n{{\"id\":1}}]}}"));
    assert_eq!(rows(&*source, 1).unwrap(), [(Some(3), vec![Some("1".to_owned())])]);
    for empty in ["[]", r#"{"count":0,"data":[]}"#] {
        assert!(scratch.open("in.json", empty).states_no_rows());
    }
    assert_eq!(json(r#"{"id":1,"a":["[{", "x"]}"#).unwrap(), r#"id|a / 1|["[{","x"]"#);
}

#[test]
fn a_null_marker_is_null_and_leaves_numbers_untyped() {
    let (scratch, options) = (Scratch::new(), ReadOptions::new().null("n/a"));
    let file = scratch.file("in.json", r#"[{"v":1}, {"v":"n/a"}, {"v":"n\/a"}]"#);
    let source = zstore_formats::open([file], &options).unwrap().remove(0);
    assert_eq!(show(&*source).unwrap(), "v / 1 / ~ / ~");
    assert!(source.is_untyped(0));
    let number = ReadOptions::new().null("-999");
    assert_eq!(read("in.json", r#"{"a":-999,"b":999}"#, &number).unwrap(), "a|b / ~|999");
}
