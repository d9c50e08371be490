//! The stored bytes, spelled out as `docs/format/log.md` gives them.

use std::path::Path;

use zstore_storage::ErrorKind;
use zstore_storage::fs::{FileSystem, MemoryDisk};

use crate::fixture::*;

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}

fn frame(kind: u8, version: u32, header: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    let bytes = [&b"ZSTORE\0"[..], &[kind], &version.to_le_bytes(), &length, header].concat();
    [&bytes[..], &checksum(&bytes)].concat()
}

/// Every checksum here is large enough to take the five-byte form.
fn number(bytes: &[u8]) -> Vec<u8> {
    [&[252], bytes].concat()
}

/// The id that every simulated disk draws in this place, counted from 1.
fn drawn(place: usize) -> u128 {
    let disk = MemoryDisk::default();
    std::iter::repeat_with(|| disk.random().unwrap()).nth(place - 1).unwrap()
}

#[test]
fn files_hold_the_documented_bytes() {
    let (disk, log) = with_commits(1);
    let read = |name: &str| disk.read(&Path::new(ROOT).join(name)).unwrap();
    let entry = |id: u128, text: &[u8]| {
        [&[0, 1][..], &id.to_be_bytes(), &[1], &number(&checksum(text))].concat()
    };
    let extent = |bytes: &[u8]| [&[1, bytes.len() as u8][..], &number(&checksum(bytes))].concat();

    let edits = [&b"\0\x04text"[..], &entry(drawn(2), b"1")].concat();
    let header =
        [&[1, 2, 0, 0, 0][..], b"\x01\x01t\x01\0", b"\x01\x03set\0\0", &extent(&edits)].concat();
    assert_eq!(disk.read(&record(1)).unwrap(), [frame(b'C', 1, &header), edits].concat());
    assert_eq!(read("HEAD"), frame(b'H', 1, &[1, 0, 0, 0, 0, 0, 0, 0, 0]));
    let manifest = |floor| [&drawn(1).to_be_bytes()[..], &[0, floor, floor, 0, 0, 0]].concat();
    assert_eq!(read("STORE"), frame(b'S', 2, &manifest(0)));

    count_up(&log).unwrap();
    vacuum(&log).unwrap();
    let second = disk.read(&record(2)).unwrap();
    let record_checksum = &second[16 + usize::from(second[12])..][..4];
    let slots = [&b"\x04text\x02"[..], &entry(drawn(3), b"2")].concat();
    let header =
        [&[2, 4][..], &number(record_checksum), b"\0\x01\x01t\x02\x01", &extent(&slots)].concat();
    let expected = [frame(b'K', 1, &header), slots].concat();
    assert_eq!(read("log/00000000000000000002.checkpoint"), expected);
    assert_eq!(read("STORE"), frame(b'S', 2, &manifest(2)));
}

#[test]
fn an_inbox_holds_the_documented_bytes() {
    let (disk, log) = with_commits(1);
    let writer = log.replace_inbox("a", 6, std::iter::empty(), NOW).unwrap();
    writer.append(b"entry").unwrap();
    let name = format!("d228cb696f1a8caf78912b704e4a8964-{:032x}.inbox", drawn(3));
    let header = frame(b'I', 1, &[&drawn(3).to_be_bytes()[..], &[6, 0]].concat());
    let mark = |length: u64| [&length.to_le_bytes()[..], &checksum(&length.to_le_bytes())].concat();
    let entry = [&5_u32.to_le_bytes()[..], &7_u64.to_le_bytes(), b"entry"].concat();
    let expected = [header, mark(83), mark(62), checksum(&entry).into(), entry].concat();
    assert_eq!(disk.read(&Path::new(ROOT).join("inbox").join(name)).unwrap(), expected);
}

#[test]
fn a_table_is_named_by_its_hash() {
    let (disk, log) = with_commits(0);
    commit_text(&log, "a", "text").unwrap();
    let expected = format!("d228cb696f1a8caf78912b704e4a8964-{:032x}.segment", drawn(2));
    assert_eq!(names(&disk, "segments"), [expected]);
}

#[test]
fn a_newer_format_is_refused_by_name_whatever_folders_it_has() {
    let disk = MemoryDisk::default();
    for folder in ["/home", ROOT] {
        disk.create_folder(Path::new(folder)).unwrap();
    }
    disk.overwrite(&Path::new(ROOT).join("STORE"), &frame(b'S', 3, b"anything")).unwrap();
    for error in [open(&disk).unwrap_err(), create(&disk).unwrap_err()] {
        assert_eq!(error.kind(), ErrorKind::Refused);
        assert!(error.to_string().contains("STORE has format version 3"), "{error}");
    }
}

#[test]
fn a_huge_length_behind_a_good_checksum_is_damage() {
    let (disk, _) = with_commits(1);
    let header = [&[1, 2, 0, 0, 0, 253][..], &(1u64 << 50).to_le_bytes()].concat();
    disk.overwrite(&record(1), &frame(b'C', 1, &header)).unwrap();
    assert_eq!(open(&disk).unwrap().view().unwrap_err().kind(), ErrorKind::Damaged);
}
