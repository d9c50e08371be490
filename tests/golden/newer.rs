//! Each thing that has a format version is given the next one, with sound checksums.

use std::fs;
use std::path::Path;
use std::time::Duration;

use zstore::{Append, PartitionSpec, Result, Store};
use zstore_storage::Segment;
use zstore_txn::{Change, Edit, Entry};

use super::fixture::*;

const NEWER: &str = "has format version 2, and this zstore reads up to version 1";

fn make_newer(file: &Path, version: u8) {
    let mut bytes = fs::read(file).unwrap();
    bytes[8] = version;
    let end = 16 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    let checksum = crc32fast::hash(&bytes[..end]);
    bytes[end..end + 4].copy_from_slice(&checksum.to_le_bytes());
    fs::write(file, bytes).unwrap();
}

fn first_file(golden: &Golden, folder: &str) -> String {
    let entry = fs::read_dir(golden.path(folder)).unwrap().next().unwrap().unwrap();
    entry.file_name().into_string().unwrap()
}

#[test]
fn a_newer_file_of_the_log_is_refused() {
    type Work = fn(Store) -> Result<()>;
    let stage = first_file(&Golden::copy(), "store/stages");
    let view: Work = |store| store.view().map(drop);
    let vacuum: Work = |store| store.vacuum(Duration::ZERO).map(drop);
    let cases: [(&str, &str, Work); 6] = [
        ("", "STORE", view),
        ("", "BACKUPS", vacuum),
        ("log", "00000000000000000071.commit", view),
        ("log", "00000000000000000069.checkpoint", view),
        ("stages", &stage, |store| store.view_stage("night").map(drop)),
        ("stages", &stage, vacuum),
    ];
    for (folder, name, work) in cases {
        let golden = Golden::copy();
        let newest = if name == "STORE" || name.ends_with(".commit") { 2 } else { 1 };
        make_newer(&golden.path("store").join(folder).join(name), newest + 1);
        assert_refused(
            Store::open(golden.path("store")).and_then(work),
            &[&format!(
                "{name} has format version {}, and this zstore reads up to version {newest}",
                newest + 1
            )],
        );
    }
}

#[test]
fn a_newer_head_is_only_a_lost_hint() {
    let golden = Golden::copy();
    make_newer(&golden.path("store/HEAD"), 2);
    assert_eq!(golden.open().view().unwrap().commit(), 71);
}

#[test]
fn a_newer_segment_is_refused() {
    let golden = Golden::copy();
    let name = first_file(&golden, "store/segments");
    let mut bytes = fs::read(golden.path("store/segments").join(&name)).unwrap();
    *bytes.last_mut().unwrap() = b'2';
    let checksum = Segment::footer_checksum(&bytes).unwrap();
    let opened = Segment::open(name.as_str().into(), bytes.into(), checksum);
    assert_refused(opened, &[&format!("{name} {NEWER}")]);
}

#[test]
fn a_newer_table_is_refused_and_the_others_are_not() {
    let golden = Golden::copy();
    let mut writer = golden.log().begin(Duration::ZERO);
    writer.lock("ticks").unwrap();
    let definition = Entry { value: vec![3, 0xff], segments: Vec::new() };
    let edits = vec![Edit::Put(b"d".into(), definition)];
    writer.apply("ticks", Change { edits, ..Change::default() });
    writer.commit().unwrap();

    let store = golden.open();
    let refusal = "table `ticks` has format version 3, and this zstore reads up to version 2";
    assert_refused(store.view().unwrap().partitioned("ticks"), &[refusal]);
    let append = Append::new(PartitionSpec::new()).load_id("tick-1");
    assert_refused(store.begin().append("ticks", append, input("n|0")), &[refusal]);
    assert_refused(store.verify(), &[refusal]);
    assert_eq!(all(&store.view().unwrap(), "kinds").count().unwrap(), 12);
}

#[test]
fn a_newer_inbox_entry_is_refused_and_never_discarded() {
    let golden = Golden::copy();
    let entries = [Ok((5, vec![3, 0xff]))].into_iter();
    let writer = golden.log().replace_inbox("customers", 5, entries, Duration::ZERO).unwrap();
    let file = writer.journal().path().to_owned();
    let assert_all_refuse = |refusal: String| {
        let store = golden.open();
        assert_refused(store.inbox("customers").and_then(|inbox| inbox.apply()), &[&refusal]);
        assert_refused(store.discard_inbox("customers"), &[&refusal]);
        assert_refused(store.verify(), &[&refusal]);
    };
    let newer = "has format version 3, and this zstore reads up to version 2";
    assert_all_refuse(format!("an entry of the inbox in {} {newer}", file.display()));
    make_newer(&file, 2);
    assert_all_refuse(format!("{} {NEWER}", file.display()));
}
