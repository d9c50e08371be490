use std::fs;
use std::sync::Arc;

use arrow_array::Int64Array;
use zstore::SourcePass;
use zstore_formats::{Format, ReadOptions, WriteOptions, open, open_dated};

use super::scratch::{Scratch, assert_refused, batch, show, written};

#[test]
fn hive_folders_become_columns() {
    let scratch = Scratch::new();
    scratch.file("p=x%2Fy/q=1/part.csv", "a\n2");
    scratch.file("p=__HIVE_DEFAULT_PARTITION__/q=1/part.csv", "a,Q\n1,01");
    for hidden in ["_SUCCESS", ".part.crc", "_temporary/part.csv"] {
        scratch.file(hidden, "no\n0");
    }
    let sources = open([scratch.0.path()], &ReadOptions::new()).unwrap();
    let shown: Vec<_> = sources.iter().map(|source| show(&**source).unwrap()).collect();
    assert_eq!(shown, ["a|Q|p / 1|01|~", "a|p|q / 2|x/y|1"]);
    let only_folder =
        sources[1].read(SourcePass::new(&[2], 1000)).unwrap().next().unwrap().unwrap();
    assert_eq!((only_folder.rows().num_rows(), only_folder.rows().num_columns()), (1, 1));
}

#[test]
fn a_partition_may_start_with_an_underscore() {
    let scratch = Scratch::new();
    scratch.file("_dt=2024-05-01/part.csv", "a\n1");
    for hidden in ["_temporary/_dt=2024-05-02/part.csv", "._dt=2024-05-03/part.csv", "_a=b"] {
        scratch.file(hidden, "no\n0");
    }
    let sources = open([scratch.0.path()], &ReadOptions::new()).unwrap();
    let shown: Vec<_> = sources.iter().map(|source| show(&**source).unwrap()).collect();
    assert_eq!(shown, ["a|_dt / 1|2024-05-01"]);
}

#[test]
fn a_folder_may_have_the_null_marker_whatever_its_files_are() {
    let scratch = Scratch::new();
    let rows = batch([("a", Arc::new(Int64Array::from(vec![1])) as _)]);
    scratch.file("p=NULL/part", written(&rows, Format::Parquet, &WriteOptions::new()).unwrap());
    let sources = open([scratch.0.path()], &ReadOptions::new().null("NULL")).unwrap();
    assert_eq!(show(&*sources[0]).unwrap(), "a|p / 1|~");
}

#[test]
fn a_folder_that_dates_a_file_is_no_column() {
    let scratch = Scratch::new();
    scratch.file("dt=2024-05-11/p=1/part.csv", "a\n1");
    scratch.file("p=2/year=2024/month=5/day=12/part.csv", "a\n2");
    scratch.file("since=2020-01-01/20240513.csv", "a\n3");
    let sources = open_dated([scratch.0.path()], &ReadOptions::new()).unwrap();
    let shown: Vec<_> =
        sources.iter().map(|(time, file)| format!("{time} {}", show(&**file).unwrap())).collect();
    let expected =
        ["2024-05-11 a|p / 1|1", "2024-05-12 a|p / 2|2", "2024-05-13 a|since / 3|2020-01-01"];
    assert_eq!(shown, expected);
    assert_refused(open_dated(["undated.csv"], &ReadOptions::new()), &["undated.csv", "no date"]);
}

#[test]
fn nothing_to_read_has_no_columns() {
    let scratch = Scratch::new();
    assert_eq!(show(&*open([scratch.0.path()], &ReadOptions::new()).unwrap()[0]).unwrap(), "");
    for name in ["in.csv", "in.parquet", "in.json"] {
        assert_eq!(show(&*scratch.open(name, "")).unwrap(), "");
    }
}

#[test]
fn a_missing_file_is_refused() {
    assert_refused(open(["absent.csv"], &ReadOptions::new()), &["absent.csv"]);
}

#[test]
fn a_file_that_changes_is_refused() {
    let scratch = Scratch::new();
    let source = scratch.open("in.csv", "a,b\n1,2\n");
    let mut pass = source.read(SourcePass::new(&[0], 1000)).unwrap();
    scratch.file("in.csv", "b,a\n1,2\n3,4\n");
    assert_refused(pass.next().unwrap(), &["changed"]);
    assert_refused(show(&*source), &["changed"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_can_be_read_twice() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"a\n1\n").unwrap();
    drop(writer);
    let sources = open([format!("/dev/fd/{}", reader.as_raw_fd())], &ReadOptions::new()).unwrap();
    assert_eq!([show(&*sources[0]).unwrap(), show(&*sources[0]).unwrap()], ["a / 1", "a / 1"]);
}

#[cfg(target_os = "linux")]
#[test]
fn no_descriptor_is_held_between_passes() {
    let scratch = Scratch::new();
    let is_open = || {
        let links = fs::read_dir("/proc/self/fd").unwrap().flatten();
        links.flat_map(|link| fs::read_link(link.path())).any(|to| to.starts_with(scratch.0.path()))
    };
    let source = scratch.open("in.csv", "a\n1\n");
    assert!(!is_open());
    let mut pass = source.read(SourcePass::new(&[0], 1000)).unwrap();
    assert!(is_open());
    assert_eq!(pass.by_ref().count(), 1);
    assert!(!is_open());
}

#[test]
fn a_table_whose_log_says_which_files_count_is_refused() {
    for (log, format) in [("_delta_log/0.json", "Delta Lake"), (".hoodie/0.commit", "Hudi")] {
        let scratch = Scratch::new();
        scratch.file("t/part.csv", "a\n1");
        scratch.file(&format!("t/{log}"), "{}");
        assert_refused(open([scratch.0.path()], &ReadOptions::new()), &[format, "deleted"]);
    }
}
