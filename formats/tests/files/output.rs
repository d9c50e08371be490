use std::error::Error;
use std::sync::Arc;
use std::{fs, io};

use arrow_array::*;
use zstore::{ErrorKind, SourcePass};
use zstore_formats::{Format, ReadOptions, RowWriter, WriteOptions};

use super::scratch::{Scratch, batch, read, written};

fn every_type() -> RecordBatch {
    let decimals = Decimal128Array::from(vec![Some(150), None]).with_precision_and_scale(9, 2);
    batch([
        ("b", Arc::new(BooleanArray::from(vec![Some(true), None])) as _),
        ("i", Arc::new(Int64Array::from(vec![Some(-7), None])) as _),
        ("f", Arc::new(Float64Array::from(vec![2.0, f64::NAN])) as _),
        ("d", Arc::new(decimals.unwrap()) as _),
        ("s", Arc::new(StringArray::from(vec!["a,\"b\"\n", ""])) as _),
        ("x", Arc::new(BinaryArray::from(vec![Some(&[1, 0xab][..]), None])) as _),
        ("day", Arc::new(Date32Array::from(vec![Some(19_854), None])) as _),
        ("t", Arc::new(TimestampMicrosecondArray::from(vec![Some(1_000_001), None])) as _),
    ])
}

fn strings(values: &[Option<&str>]) -> RecordBatch {
    batch([("s", Arc::new(StringArray::from(values.to_vec())) as _)])
}

fn text(rows: &RecordBatch, format: Format, options: WriteOptions) -> String {
    String::from_utf8(written(rows, format, &options).unwrap()).unwrap()
}

#[test]
fn text_formats_spell_every_type() {
    assert_eq!(
        text(&every_type(), Format::Csv, WriteOptions::new()),
        "b,i,f,d,s,x,day,t\n\
         true,-7,2.0,1.50,\"a,\"\"b\"\"\n\",01ab,2024-05-11,1970-01-01 00:00:01.000001\n\
         ,,NaN,,\"\",,,\n"
    );
    let first = r#"{"b":true,"i":-7,"f":2.0,"d":1.50,"s":"a,\"b\"\n","x":"01ab","day":"2024-05-11","t":"1970-01-01 00:00:01.000001"}"#;
    let second = r#"{"b":null,"i":null,"f":"NaN","d":null,"s":"","x":null,"day":null,"t":null}"#;
    let json = |format| text(&every_type(), format, WriteOptions::new());
    assert_eq!(json(Format::JsonLines), format!("{first}\n{second}\n"));
    assert_eq!(json(Format::Json), format!("[\n{first},\n{second}\n]\n"));
}

#[test]
fn no_rows_still_make_a_whole_file() {
    let empty = strings(&[]);
    assert_eq!(text(&empty, Format::Json, WriteOptions::new()), "[\n]\n");
    for format in [Format::Csv, Format::Tsv, Format::Parquet, Format::Arrow, Format::Xlsx] {
        let bytes = written(&empty, format, &WriteOptions::new()).unwrap();
        assert_eq!(read("in", bytes, &ReadOptions::new()).unwrap(), "s");
    }
}

#[test]
fn binary_formats_give_back_the_batch() {
    let scratch = Scratch::new();
    for format in [Format::Parquet, Format::Arrow] {
        let source =
            scratch.open("in", written(&every_type(), format, &WriteOptions::new()).unwrap());
        let mut batches = source.read(SourcePass::new(&[0, 1, 2, 3, 4, 5, 6, 7], 1 << 20)).unwrap();
        assert_eq!(batches.next().unwrap().unwrap().rows(), &every_type());
    }
}

#[test]
fn rows_keep_their_order_across_threads_and_row_groups() {
    let rows = batch([("n", Arc::new(Int64Array::from_iter_values(0..300_000)) as _)]);
    let objects: Vec<_> = (0..300_000).map(|n| format!("{{\"n\":{n}}}")).collect();
    assert!(
        text(&rows, Format::Json, WriteOptions::new())
            == format!("[\n{}\n]\n", objects.join(",\n"))
    );

    let scratch = Scratch::new();
    let source = scratch.open("in", written(&rows, Format::Parquet, &WriteOptions::new()).unwrap());
    let groups: Vec<_> =
        source.read(SourcePass::new(&[0], 64 << 20)).unwrap().map(|group| group.unwrap()).collect();
    let split = groups[0].rows().num_rows();
    assert!(groups[0].rows() == &rows.slice(0, split));
    assert!(groups[1].rows() == &rows.slice(split, 300_000 - split));
}

#[test]
fn null_differs_from_every_value_in_csv() {
    let rows = strings(&[None, Some(""), Some("-"), Some(" "), Some("a;b")]);
    assert_eq!(text(&rows, Format::Csv, WriteOptions::new()), "s\n\\N\n\"\"\n-\n\" \"\n\"a;b\"\n");
    for marker in ["", "-"] {
        let bytes = written(&rows, Format::Csv, &WriteOptions::new().null(marker)).unwrap();
        let back = read("in.csv", bytes, &ReadOptions::new().null(marker));
        assert_eq!(back.unwrap(), "s / ~ /  / - /   / a;b");
    }
    let unfit = written(&rows, Format::Parquet, &WriteOptions::new().null("-"));
    assert_eq!(unfit.unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn rows_that_look_blank_or_like_the_header_load_back() {
    let column = |name| strings(&[None, Some("C:\\temp"), Some(name), None]).column(0).clone();
    let one = batch([("sku", column("SKU"))]);
    let two = batch([("sku", column("SKU")), ("v", column("V"))]);
    for (rows, shown) in [
        (one, "sku / ~ / C:\\temp / SKU / ~"),
        (two, "sku|v / ~|~ / C:\\temp|C:\\temp / SKU|V / ~|~"),
    ] {
        for (format, name) in [(Format::Csv, "in.csv"), (Format::Tsv, "in.tsv")] {
            let bytes = written(&rows, format, &WriteOptions::new()).unwrap();
            assert_eq!(read(name, bytes, &ReadOptions::new()).unwrap(), shown);
            let bytes = written(&rows, format, &WriteOptions::new().null("")).unwrap();
            assert_eq!(read(name, bytes, &ReadOptions::new().null("")).unwrap(), shown);
        }
    }
}

#[test]
fn a_table_lines_up_and_escapes() {
    let names = vec![Some("张三"), None, Some("NULL"), Some(""), Some("\x1b[2J\n")];
    let rows = batch([
        ("name", Arc::new(StringArray::from(names)) as _),
        ("n", Arc::new(Int64Array::from(vec![1, 20, 300, 4, 5])) as _),
    ]);
    let lines = [
        "name           n",
        "───────────  ───",
        "张三           1",
        "NULL          20",
        "\"NULL\"       300",
        "\"\"             4",
        "\\u{1b}[2J\\n    5\n",
    ];
    assert_eq!(text(&rows, Format::Table, WriteOptions::new()), lines.join("\n"));
}

#[test]
fn a_table_fits_its_terminal_and_marks_cells() {
    let rows = strings(&[Some(&"字".repeat(30)), Some("b")]);
    let table = |options: WriteOptions| {
        let mut bytes = Vec::new();
        let mut writer =
            RowWriter::new(&mut bytes, Format::Table, rows.schema(), &options).unwrap();
        writer.write_emphasized(&rows, |row, _| row == 1).unwrap();
        writer.finish().unwrap();
        String::from_utf8(bytes).unwrap()
    };
    let narrow = format!("s\n{}\n{}…\nb*\n", "─".repeat(19), "字".repeat(9));
    assert_eq!(table(WriteOptions::new().width(20)), narrow);
    assert!(table(WriteOptions::new().color(true)).ends_with("\x1b[1;33mb\x1b[0m\n"));
}

#[test]
fn a_table_that_cannot_fit_becomes_records() {
    let column = |text: &str| strings(&[Some(text)]).column(0).clone();
    let cells = [("a", "0123456789"), ("b", "一二三四五"), ("c", "0123456789"), ("d", "x")];
    let rows = RecordBatch::try_from_iter(cells.map(|(name, text)| (name, column(text)))).unwrap();
    let lines = |width| {
        let table = text(&rows, Format::Table, WriteOptions::new().width(width));
        table.lines().skip(1).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(lines(30), ["a  0123456789   b  一二三四五", "c  0123456789   d  x"]);
    assert_eq!(lines(12)[..4], ["a   0123456", "    789", "b   一二三", "    四五"]);

    let words = strings(&[Some("one two three four")]);
    let table = text(&words, Format::Table, WriteOptions::new().width(17).whole_cells(true));
    assert_eq!(Vec::from_iter(table.lines().skip(1)), ["s   one two", "     three four"]);
}

#[test]
fn a_file_is_replaced_only_when_finished() {
    let scratch = Scratch::new();
    let path = scratch.file("out.csv", "old");
    let rows = strings(&[Some("new")]);
    let start = || {
        let writer = RowWriter::create(&path, Format::Csv, rows.schema(), &WriteOptions::new());
        let mut writer = writer.unwrap();
        writer.write(&rows).unwrap();
        writer
    };
    drop(start());
    let mut failed = start();
    assert!(failed.write(&every_type()).is_err() && failed.finish().is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    start().finish().unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "s\nnew\n");
    assert_eq!(fs::read_dir(scratch.0.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive_a_replacement() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    let (target, link) = (scratch.file("target", "old"), scratch.0.path().join("link"));
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    let writer = RowWriter::create(link, Format::Csv, strings(&[]).schema(), &WriteOptions::new());
    writer.unwrap().finish().unwrap();
    assert_eq!(fs::read_to_string(&target).unwrap(), "s\n");
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_closed_pipe_is_the_source_of_the_error() {
    let rows = every_type();
    for &format in Format::ALL.iter().filter(|format| !format.is_change_log()) {
        let (_, pipe) = io::pipe().unwrap();
        let outcome = RowWriter::new(pipe, format, rows.schema(), &WriteOptions::new())
            .and_then(|mut writer| writer.write(&rows).and_then(|()| writer.finish()));
        let error = outcome.unwrap_err();
        let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::BrokenPipe), "{format}");
    }
}
