//! The limits that the docs state: each is reached, and passed, under caps on memory and time.

use std::sync::Arc;

use zstore::arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use zstore::{ErrorKind, Store};
use zstore_formats::{Format, RowWriter, WriteOptions};

use super::system::{CAPS, assert_exits, attempt_after};
use crate::harness::{REFUSED, Scratch, USAGE};

const MEBIBYTE: usize = 1 << 20;

#[track_caller]
fn exits(z: &Scratch, code: i32, command: &str, mention: &str) {
    assert_exits(
        &attempt_after(z, CAPS, &format!("{command} --threads 2"), ""),
        code,
        mention,
        command,
    );
}

/// `command` works at the limit, and is refused one past it.
#[track_caller]
fn stops_at(z: &Scratch, limit: usize, code: i32, command: impl Fn(usize) -> String) {
    exits(z, code, &command(limit + 1), &limit.to_string());
    exits(z, 0, &command(limit), "");
}

#[test]
fn names_have_a_greatest_length() {
    let z = Scratch::new();
    z.file("in.csv", "id\n1\n");
    stops_at(&z, 1024, REFUSED, |bytes| format!("append {} in.csv", "t".repeat(bytes)));
    stops_at(&z, 256, USAGE, |bytes| format!("append t in.csv --load-id {}", "i".repeat(bytes)));
    stops_at(&z, 256, REFUSED, |bytes| format!("append t in.csv --stage {}", "s".repeat(bytes)));
}

#[test]
fn tables_and_files_have_a_greatest_width() {
    let z = Scratch::new();
    let wide = |columns: usize| {
        let names = Vec::from_iter((0..columns).map(|number| format!("c{number}")));
        z.file("in.csv", format!("{}\n{}\n", names.join(","), vec!["1"; columns].join(",")));
        "load t in.csv --key c0 --date D1".to_owned()
    };
    exits(&z, REFUSED, &wide(16_385), "16384");
    exits(&z, REFUSED, &wide(16_384), "4096");
    exits(&z, REFUSED, "append p in.csv", "4096");
    stops_at(&z, 4096, REFUSED, wide);
    exits(&z, REFUSED, "alter t --add more:int", "4096");
}

#[test]
fn a_commit_may_lock_more_tables_than_the_soft_limit_on_open_files() {
    let z = Scratch::new();
    for table in 0..30 {
        z.run(&format!("create t{table} --schema a:int"));
    }
    for command in ["compact", "restore --to-commit 1"] {
        assert_exits(&attempt_after(&z, "ulimit -Sn 24", command, ""), 0, "", command);
    }
    assert_eq!(Store::open(z.store()).unwrap().view().unwrap().tables(), ["t0"]);
}

#[test]
fn a_row_of_text_has_a_greatest_length() {
    let z = Scratch::new();
    let long = "x".repeat(64 * MEBIBYTE + 1);
    z.file("in.csv", format!("id,v\n1,a\n2,b\n3,{long}\n"));
    exits(&z, REFUSED, "append t in.csv", "64 MiB");
    z.file("in.jsonl", format!("{{\"v\":\"{long}\"}}\n"));
    exits(&z, REFUSED, "append t in.jsonl", "64 MiB");
}

#[test]
fn a_json_value_has_a_greatest_depth() {
    let z = Scratch::new();
    let nested = |depth| {
        z.file("in.jsonl", format!("{{\"v\":{}{}}}", "[".repeat(depth), "]".repeat(depth)));
        "overwrite t in.jsonl".to_owned()
    };
    exits(&z, REFUSED, &nested(1_000_000), "1000 levels");
    stops_at(&z, 1000, REFUSED, nested);
}

#[test]
fn a_condition_has_a_greatest_depth() {
    let z = Scratch::new();
    z.write("append t {}", "a,n|true,1");
    let nested =
        |depth| format!("query t --where '{}n > -1{}'", "(".repeat(depth), ")".repeat(depth));
    stops_at(&z, 50, USAGE, nested);
}

#[test]
fn a_decimal_has_38_digits_and_a_fact_no_year_9999() {
    let z = Scratch::new();
    stops_at(&z, 38, USAGE, |digits| format!("create t --key n --schema n:decimal({digits},0)"));
    exits(&z, 0, &format!("inbox put t --date 9998-12-31 n={}", "9".repeat(38)), "");
    exits(&z, REFUSED, &format!("inbox put t --date D1 n={}", "9".repeat(39)), "decimal(38,0)");
    exits(&z, REFUSED, "inbox put t --date 9999-01-01 n=1", "9999");
}

#[test]
fn an_inbox_entry_has_a_greatest_size() {
    let z = Scratch::new();
    z.run("create t --key v --schema v:string");
    let inbox = Store::open(z.store()).unwrap().inbox("t").unwrap();
    let time: zstore::Time = "today".parse().unwrap();
    let error = inbox.put_values(time, [("v", "x".repeat(32 * MEBIBYTE))]).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Refused && error.to_string().contains("too large"),
        "{error}"
    );
}

#[test]
fn a_sheet_has_a_greatest_size() {
    let z = Scratch::new();
    stops_at(&z, 32_767, REFUSED, |characters| {
        z.write("overwrite t {}", &format!("v|{}", "é".repeat(characters)));
        "query t --output out.xlsx".into()
    });
    for (rows, columns, mention) in [(1_048_576, 1, "1048575 rows"), (1, 16_385, "16384 columns")] {
        let column = Arc::new(BooleanArray::new_null(rows)) as ArrayRef;
        let columns = (0..columns).map(|number| (format!("c{number}"), column.clone()));
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let writer = RowWriter::new(Vec::new(), Format::Xlsx, batch.schema(), &WriteOptions::new());
        let error = writer.and_then(|mut writer| writer.write(&batch)).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Refused && error.to_string().contains(mention),
            "{error}"
        );
    }
}
