use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zstore::{ErrorKind, Result};
use zstore_formats::ReadOptions;

use super::scratch::{Scratch, assert_refused, read, rows};

const PLAIN: &str = "sku,label\n7,螺丝\n8,\n";
const SHOWN: &str = "sku|label / 7|螺丝 / 8|~";

fn csv(content: impl AsRef<[u8]>) -> Result<String> {
    read("in.csv", content, &ReadOptions::new())
}

fn csv_with(options: ReadOptions, content: impl AsRef<[u8]>) -> Result<String> {
    read("in.csv", content, &options)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_usual_way_to_save_a_file_reads_the_same() {
    let marked = format!("\u{feff}{PLAIN}");
    let mut forms: Vec<Vec<u8>> = vec![
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [gzip("sku,label\n7,螺"), gzip("丝\n8,\n")].concat(),
        zstd::encode_all(PLAIN.as_bytes(), 1).unwrap(),
        marked.into(),
        PLAIN.trim_end().into(),
        "\n,\nsku,label\n  \n7,螺丝\n,,,,\n8,\n\x1a".into(),
        "sku,label,,\n7,螺丝,,\n8,,,\n".into(),
        "sep=:\nsku:label\n7:螺丝\n8:\n".into(),
        "\"sku\"; \"label\"\n\"7\" ; \"螺丝\"\n\"8\";\"\"".into(),
    ];
    forms.extend(["\t", ";", "|", "\x01"].map(|mark| PLAIN.replace(',', mark).into()));
    forms.extend(["\r", "\r\n"].map(|end| PLAIN.replace('\n', end).into()));
    for form in forms {
        assert_eq!(csv(&form).unwrap(), SHOWN, "{}", form.escape_ascii());
    }
}

#[test]
fn the_delimiter_is_the_one_that_explains_every_row() {
    assert_eq!(csv("a;b\n1,5;2,5\n3;4").unwrap(), "a|b / 1,5|2,5 / 3|4");
    assert_eq!(csv("a,b\n1,x;y;z\n2,p;q;r").unwrap(), "a|b / 1|x;y;z / 2|p;q;r");
    assert_eq!(csv("a\nx\ny;z\nw").unwrap(), "a / x / y;z / w");
    assert_refused(csv("a;b,c\n1;2,5"), &["--delimiter"]);
    assert_eq!(
        csv_with(ReadOptions::new().delimiter(';'), "a;b,c\n1;2,5").unwrap(),
        "a|b,c / 1|2,5"
    );
}

#[test]
fn a_space_after_every_delimiter_belongs_to_it() {
    assert_eq!(csv("a, b\n1, x\n2, \" y\"\n3, \n").unwrap(), "a| b / 1|x / 2| y / 3|~");
    assert_eq!(csv("a,b\n1, x\n").unwrap(), "a|b / 1| x");
    assert_eq!(csv("\"a\",\"b\"\n1, x\n").unwrap(), "a|b / 1| x");
    assert_eq!(csv("a, b\n1, x\n2,y\n").unwrap(), "a| b / 1| x / 2|y");
}

#[test]
fn only_a_quote_that_starts_a_cell_opens_one() {
    assert_eq!(
        csv("a,b\n5\" nail,\"x,\"\"y\"\"\"\n6\",z").unwrap(),
        "a|b / 5\" nail|x,\"y\" / 6\"|z"
    );
    assert_eq!(csv("a\x01b\n\"1\x01\"2\"\n").unwrap(), "a|b / \"1|\"2\"");
}

#[test]
fn an_unclosed_quote_is_refused_where_it_opens() {
    assert_refused(csv("a,b\n1,x\n2,\"y\n3,z\n"), &["in.csv, line 3", "never closed"]);
    assert_refused(csv("a,b\n2,\"y\n3,\"z\"\n"), &["line 2", "never closed"]);
    assert_refused(csv("\n\"a,b\n1,2\n"), &["line 2", "never closed"]);
    assert_refused(csv("a,b\n1,\"x\"y\n"), &["line 2", "closing quote"]);
}

#[test]
fn quotes_are_text_where_the_caller_says_so() {
    let rows = "\"Weird Al\" Y\t\"open\n\"whole\"\t\"\"\n".repeat(10_000);
    assert_refused(csv(format!("a\tb\n{rows}")), &["line 2", "--no-quotes"]);
    assert_eq!(
        csv_with(ReadOptions::new().no_quotes(), format!("a\tb\n{rows}")).unwrap(),
        format!("a|b{}", " / \"Weird Al\" Y|\"open / \"whole\"|\"\"".repeat(10_000))
    );
}

#[test]
fn ragged_rows_are_refused_with_their_remedy() {
    assert_refused(csv("a,b\n1,2\n\n3\n"), &["line 4", "--allow-short-rows"]);
    assert_refused(csv("a,b\n1,2\n3,4,\n"), &["line 3", "3 cells", "quotes"]);
    assert_refused(csv("a,b,\n1,2,\n3,4,5\n"), &["line 3", "name"]);
    let short = ReadOptions::new().allow_short_rows().null("-");
    assert_eq!(csv_with(short, "a,b\n1,\n3\n").unwrap(), "a|b / 1| / 3|~");
}

#[test]
fn the_lines_above_the_header_may_be_counted() {
    let skip = |lines| ReadOptions::new().skip_rows(lines);
    assert_eq!(csv_with(skip(2), format!("\"Parts\r\n\r{PLAIN}")).unwrap(), SHOWN);
    assert_refused(csv_with(skip(1), "Parts\na,b\n1,2\n3\n"), &["line 4"]);
    assert_refused(csv_with(skip(9), PLAIN), &["--skip-rows"]);
}

#[test]
fn other_encodings_are_named_and_never_guessed() {
    let (gbk, ..) = encoding_rs::GBK.encode(PLAIN);
    assert_refused(csv(&gbk), &["line 2", "--encoding"]);
    let named = || ReadOptions::new().encoding("gbk");
    assert_eq!(csv_with(named(), &gbk).unwrap(), SHOWN);
    assert_refused(csv_with(named(), [&gbk, &b"9,\x81\n"[..]].concat()), &["line 4", "not GBK"]);
    let unmarked: Vec<_> = "a,b\n1,2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_refused(csv(unmarked), &["--encoding"]);
}

#[test]
fn a_quoted_null_marker_is_text() {
    let null = |marker| ReadOptions::new().null(marker);
    assert_eq!(csv_with(null("\\N"), "a,b,c\n\\N,\"\\N\",\n").unwrap(), "a|b|c / ~|\\N|");
    assert_eq!(csv_with(null(""), "a\n1\n\n\"\"\n").unwrap(), "a / 1 / ~ / ");
}

#[test]
fn columns_without_a_header_are_unnamed() {
    let scratch = Scratch::new();
    let options = ReadOptions::new().no_header();
    let source = zstore_formats::open([scratch.file("in", "1,\n2,b")], &options).unwrap().remove(0);
    assert!(!source.is_named(1) && source.is_untyped(1));
    assert_eq!(super::scratch::show(&*source).unwrap(), "column1|column2 / 1|~ / 2|b");
}

#[test]
fn a_compressed_file_that_is_cut_short_is_refused() {
    for whole in [gzip(PLAIN), zstd::encode_all(PLAIN.as_bytes(), 1).unwrap()] {
        assert_refused(csv(&whole[..whole.len() - 2]), &["cut short"]);
    }
}

#[test]
fn rows_may_be_longer_than_the_sample() {
    let long = "x\n".repeat(50_000);
    assert_eq!(csv(format!("a;b\n\"{long}\";1\n")).unwrap(), format!("a|b / {long}|1"));
}

#[test]
fn an_option_that_fits_no_file_is_refused() {
    let error = csv_with(ReadOptions::new().sheet("May"), PLAIN).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert!(error.to_string().contains("`ReadOptions::sheet`"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn cells_and_lines_do_not_depend_on_where_chunks_are_cut(
        records in prop::collection::vec(
            (prop::array::uniform2("[a字\",\r\n ]{0,40}"), "[a\" ]{0,5}", "\n|\r|\r\n|\n\n"),
            0..60,
        ),
        batch_bytes in 0..8000_usize,
    ) {
        let mut text = String::from("a,b,c\n");
        let mut expected = Vec::new();
        for (quoted, plain, end) in records {
            let line = text.replace("\r\n", "\n").matches(['\r', '\n']).count() as u64 + 1;
            let [left, right] = quoted.each_ref().map(|cell| cell.replace('"', "\"\""));
            text += &format!("\"{left}\",x{plain},\"{right}\"{end}");
            let [left, right] = quoted.map(Some);
            expected.push((Some(line), vec![left, Some(format!("x{plain}")), right]));
        }
        let scratch = Scratch::new();
        prop_assert_eq!(rows(&*scratch.open("in.csv", text), batch_bytes).unwrap(), expected);
    }
}

#[test]
fn a_refusal_has_its_place_and_its_remedy_as_data() {
    let error = csv("a,b\n1,2\n\n3\n").unwrap_err();
    assert!(error.place().source.as_ref().is_some_and(|name| name.ends_with(".csv")));
    assert_eq!(error.place().line, Some(4));
    let options: Vec<_> = error.remedies().map(|remedy| remedy.option()).collect();
    assert_eq!(options, [Some("allow_short_rows")]);
    assert!(error.to_string().contains("`ReadOptions::allow_short_rows`"), "{error}");

    let error = zstore_formats::open(["no/such.csv"], &ReadOptions::new()).err().unwrap();
    assert_eq!(error.reason(), Some(zstore::Reason::NotFound));
    assert_eq!(error.place().path.as_deref(), Some("no/such.csv".as_ref()));
}
