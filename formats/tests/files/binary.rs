use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, FixedSizeBinaryArray, Int64Array, RecordBatch, StringArray};
use arrow_schema::{Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::data_type::{ByteArrayType, DataType, FixedLenByteArrayType, Int96, Int96Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use zstore::{ColumnType, ErrorKind, SourcePass};
use zstore_formats::{Format, ReadOptions, WriteOptions};

use super::loading::loaded;
use super::scratch::{Scratch, assert_refused, batch, read, written};

fn repetitive(rows: i64) -> RecordBatch {
    let text = StringArray::from_iter_values((0..rows).map(|_| "x".repeat(1000)));
    batch([("n", Arc::new(Int64Array::from_iter_values(0..rows)) as _), ("s", Arc::new(text) as _)])
}

/// A file of one row, whose one leaf has `value` at the given depth of optional and repeated fields.
fn file_of<T: DataType>(field: &str, value: T::T, depth: i16) -> Vec<u8> {
    let schema = parquet::schema::parser::parse_message_type(&format!("message m {{ {field} }}"));
    let mut file =
        SerializedFileWriter::new(Vec::new(), Arc::new(schema.unwrap()), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(&[value], Some(&[depth]), Some(&[0])).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn int96_file(field: &str, julian_day: u32, nanoseconds: u64) -> Vec<u8> {
    let value = Int96::from(vec![nanoseconds as u32, (nanoseconds >> 32) as u32, julian_day]);
    file_of::<Int96Type>(field, value, 0)
}

#[test]
fn an_interval_keeps_its_months() {
    let interval = |field, depth, parts: [u32; 3]| {
        let bytes = parts.map(u32::to_le_bytes).concat();
        let file = file_of::<FixedLenByteArrayType>(field, bytes.into(), depth);
        loaded("in.parquet", file, ColumnType::String).unwrap()
    };
    let plain = "required fixed_len_byte_array(12) v (INTERVAL);";
    assert_eq!(interval(plain, 0, [14, 3, 3_724_500]), "v\nP1Y2M3DT1H2M4.5S\n");
    assert_eq!(interval(plain, 0, [0, 0, 60_000]), "v\nPT1M\n");
    assert_eq!(interval(plain, 0, [0, 0, 0]), "v\nPT0S\n");
    let list = "optional group v (LIST) { repeated group list { \
                optional fixed_len_byte_array(12) element (INTERVAL); } }";
    assert_eq!(interval(list, 3, [1, 0, 0]), "v\n\"[\"\"P1M\"\"]\"\n");
}

#[test]
fn uuids_and_enums_are_text() {
    let shown = |bytes| read("in", bytes, &ReadOptions::new()).unwrap();
    let bytes: Vec<u8> = (0xa0..0xb0).collect();
    let text = "v / a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf";
    let field = "required fixed_len_byte_array(16) v (UUID);";
    assert_eq!(shown(file_of::<FixedLenByteArrayType>(field, bytes.clone().into(), 0)), text);
    let label = file_of::<ByteArrayType>("required binary v (ENUM);", "red".into(), 0);
    assert_eq!(shown(label), "v / red");

    let array = FixedSizeBinaryArray::try_from_iter([bytes].into_iter()).unwrap();
    let marks = HashMap::from([("ARROW:extension:name".to_owned(), "arrow.uuid".to_owned())]);
    let field = Field::new("v", array.data_type().clone(), true).with_metadata(marks);
    let rows = RecordBatch::try_new(Arc::new(Schema::new(vec![field])), vec![Arc::new(array)]);
    assert_eq!(shown(written(&rows.unwrap(), Format::Arrow, &WriteOptions::new()).unwrap()), text);
}

#[test]
fn a_variant_is_refused_and_not_read_as_its_encoding() {
    let field = "required group v (VARIANT) { required binary metadata; }";
    let file = file_of::<ByteArrayType>(field, "x".into(), 0);
    assert_refused(read("in", file, &ReadOptions::new()), &["column `v`", "VARIANT", "--exclude"]);
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let parquet = written(&repetitive(1), Format::Parquet, &WriteOptions::new()).unwrap();
    let packed = zstd::encode_all(&parquet[..], 1).unwrap();
    let tar = [&[b'a'; 257][..], b"ustar\x0000"].concat();
    let files: [(&str, &[u8], &str); 11] = [
        ("000000_0", b"ORC\x11\n\x03ORC\x17", "ORC file"),
        ("in", b"Obj\x01\x04\x14avro.codec", "Avro"),
        ("in.db", b"SQLite format 3\0", "sqlite://"),
        ("in.csv.bz2", b"BZh91AY&SY", "unpack"),
        ("in.csv.xz", b"\xfd7zXZ\0", "unpack"),
        ("000000_0.deflate", b"x\x9c", "unpack"),
        ("in.zip", b"PK\x03\x04", "zip archive"),
        ("in.ods", b"PK\x03\x04", "save it as xlsx"),
        ("in.xls", b"\n<HTML><table>", "HTML"),
        ("in.parquet.zst", &packed, "as a whole"),
        ("in.tar", &tar, "tar archive"),
    ];
    for (name, bytes, words) in files {
        assert_refused(read(name, bytes, &ReadOptions::new()), &[words]);
    }
    assert_eq!(read("in", "ORCID\nORC\n", &ReadOptions::new()).unwrap(), "ORCID / ORC");
}

#[test]
fn int96_is_exact_or_refused() {
    let time = |day, nanos| {
        read("in.parquet", int96_file("required int96 t;", day, nanos), &ReadOptions::new())
    };
    assert_eq!(time(5_373_484, 86_399_999_999_000).unwrap(), "t / 9999-12-31 23:59:59.999999");
    assert_eq!(time(1_721_426, 1000).unwrap(), "t / 0001-01-01 00:00:00.000001");
    assert_refused(time(2_000_000_000, 0), &["row 1", "column t", "out of range"]);
    assert_refused(time(2_440_588, 1), &["microsecond"]);

    let nested = "required group g { required int96 t; }";
    let time = |day, nanos| read("in.parquet", int96_file(nested, day, nanos), &ReadOptions::new());
    assert_refused(time(2_000_000_000, 0), &["column g", "out of range"]);
    assert_refused(time(2_440_588, 1), &["microsecond"]);
}

#[test]
fn row_groups_that_are_decoded_together_keep_their_order_up_to_a_damaged_one() {
    let text = StringArray::from_iter_values((0..2000).map(|row| format!("{row:>500}")));
    let rows = batch([("s", Arc::new(text) as _)]);
    let properties = WriterProperties::builder().set_dictionary_enabled(false).build();
    let mut parquet = ArrowWriter::try_new(vec![], rows.schema(), Some(properties)).unwrap();
    for group in [0..300, 300..301, 301..1000, 1000..1100, 1100..1500, 1500..2000] {
        parquet.write(&rows.slice(group.start, group.len())).unwrap();
        parquet.flush().unwrap();
    }
    let whole = parquet.into_inner().unwrap();
    let mut damaged = whole.clone();
    let at = whole.windows(10).position(|bytes| bytes == b"      1101").unwrap();
    damaged[at] = 0xff;

    let (scratch, pool) = (Scratch::new(), rayon::ThreadPoolBuilder::new().num_threads(4).build());
    let pool = pool.unwrap();
    for (bytes, expected) in [(whole, 2000), (damaged, 1100)] {
        let source = scratch.open("in.parquet", bytes);
        for batch_bytes in [10_000, 60_000, 1_000_000] {
            let pass = SourcePass::new(&[0], batch_bytes);
            let pieces: Vec<_> = pool.install(|| source.read(pass).unwrap().collect());
            assert_eq!(pieces.iter().any(Result::is_err), expected < 2000);
            let mut start = 0;
            for piece in pieces.into_iter().map_while(Result::ok) {
                assert!(
                    piece.rows().columns() == rows.slice(start, piece.rows().num_rows()).columns()
                );
                start += piece.rows().num_rows();
            }
            assert_eq!(start, expected);
        }
    }
}

#[test]
fn a_large_row_group_or_batch_comes_in_pieces() {
    let rows = repetitive(2000);
    // Without statistics, only the dictionary tells how long the strings are.
    let properties = WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
    let mut parquet =
        ArrowWriter::try_new(vec![], rows.schema(), Some(properties.build())).unwrap();
    parquet.write(&rows).unwrap();
    let mut arrow = arrow_ipc::writer::FileWriter::try_new(vec![], &rows.schema()).unwrap();
    arrow.write(&rows).unwrap();

    let scratch = Scratch::new();
    for bytes in [parquet.into_inner().unwrap(), arrow.into_inner().unwrap()] {
        let source = scratch.open("no-extension", bytes);
        let mut start = 0;
        for piece in source.read(SourcePass::new(&[0, 1], 100_000)).unwrap() {
            let piece = piece.unwrap().rows().clone();
            assert!(piece.num_rows() <= 100);
            let texts = match piece.column(1).as_any_dictionary_opt() {
                Some(coded) => {
                    arrow_select::take::take(coded.values(), coded.keys(), None).unwrap()
                }
                None => Arc::clone(piece.column(1)),
            };
            let expected = rows.slice(start, piece.num_rows());
            assert!(expected.columns() == [Arc::clone(piece.column(0)), texts]);
            start += piece.num_rows();
        }
        assert_eq!(start, 2000);
        for columns in [&[0][..], &[]] {
            let pieces: Vec<_> = source.read(SourcePass::new(columns, 100_000)).unwrap().collect();
            let [Ok(piece)] = &pieces[..] else { panic!("narrow rows fit one batch") };
            assert_eq!(piece.rows(), &rows.project(columns).unwrap());
        }
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for format in [Format::Parquet, Format::Arrow, Format::Xlsx] {
        let whole = written(&repetitive(3), format, &WriteOptions::new()).unwrap();
        for length in [6, whole.len() / 2, whole.len() - 8] {
            assert_refused(read("in", &whole[..length], &ReadOptions::new()), &[format.name()]);
        }
    }
}

#[test]
fn a_changed_byte_is_never_a_panic_or_an_io_failure() {
    let rows = repetitive(3).project(&[0]).unwrap();
    let scratch = Scratch::new();
    for format in [Format::Parquet, Format::Arrow] {
        let whole = written(&rows, format, &WriteOptions::new()).unwrap();
        let mut refusals = 0;
        for position in 0..whole.len() {
            let mut bytes = whole.clone();
            bytes[position] ^= 0x55;
            let options = ReadOptions::new().format(format);
            let sources = zstore_formats::open([scratch.file("in", bytes)], &options);
            let outcome = sources.and_then(|sources| {
                let columns: Vec<_> = (0..sources[0].schema().fields().len()).collect();
                sources[0]
                    .read(SourcePass::new(&columns, 1000))?
                    .try_for_each(|batch| batch.map(drop))
            });
            if let Err(error) = outcome {
                assert_eq!(error.kind(), ErrorKind::Refused, "{error:#}");
                refusals += 1;
            }
        }
        assert!(refusals > 20);
    }
}
