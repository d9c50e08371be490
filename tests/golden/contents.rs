//! The answers vouch only for what the store uses. This shows that it uses everything, by reading
//! the footers of its newest commit as `docs/format/segments.md` describes them.

use std::collections::BTreeSet;

use bincode::{Decode, Encode};

use super::fixture::Golden;

/// Its kind, number, fields and blocks.
type Part = (u8, u64, Vec<(u32, Layout)>, Vec<(u32, Vec<Chunk>)>);
type Chunk = (u64, u32, u32, u32, Option<Integers>, Encoding, Option<(Bound, Bound)>);
/// Their offset, width, base, step and slope.
type Integers = (u32, u8, i64, u64, u64);

#[derive(Debug, Decode, Encode)]
enum Layout {
    Word,
    Float,
    Wide,
    Bytes,
}

#[derive(Debug, Decode, Encode)]
enum Encoding {
    Null,
    Integers(Integers),
    ScaledFloats(u8, Integers),
    Wides(Integers, Integers),
    Plain(Integers),
    Dictionary(u16, Integers, Integers),
    Fsst(u32, Integers),
}

#[derive(Debug, Decode, Encode)]
enum Bound {
    Word(i64),
    Wide(i128),
    Bytes(Vec<u8>),
}

fn parts(golden: &Golden) -> Vec<Part> {
    let (view, mut parts) = (golden.log().view().unwrap(), Vec::new());
    for name in view.table_names() {
        let (table, files) = (view.table(&name).unwrap().unwrap(), view.files(&name));
        for file in table.segments() {
            let (_, bytes) = files.map(&files.resolve(file).unwrap()).unwrap();
            let (rest, length) =
                bytes.strip_suffix(b"zstoreS1").unwrap().split_last_chunk().unwrap();
            let footer = &rest[rest.len() - u64::from_le_bytes(*length) as usize..];
            let (own, read): (Vec<Part>, _) =
                bincode::decode_from_slice(footer, bincode::config::standard()).unwrap();
            assert_eq!(read, footer.len());
            assert_eq!(bincode::encode_to_vec(&own, bincode::config::standard()).unwrap(), footer);
            parts.extend(own);
        }
    }
    parts
}

/// The name of a variant.
fn name(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

#[test]
fn the_store_uses_every_encoding_and_kind_of_part() {
    let parts = parts(&Golden::copy());
    assert!(BTreeSet::from_iter(parts.iter().map(|part| part.0)).into_iter().eq(0..=6));

    let mut found = BTreeSet::new();
    for (_, _, fields, blocks) in &parts {
        found.extend((blocks.len() > 1).then(|| "two blocks".to_owned()));
        let chunks = blocks.iter().flat_map(|(_, chunks)| fields.iter().zip(chunks));
        for ((_, layout), (.., validity, encoding, bounds)) in chunks {
            found.insert(format!("{} as {}", name(layout), name(encoding)));
            found.extend(bounds.iter().map(|(least, _)| format!("{} bounds", name(least))));
            found.extend(validity.map(|_| "validity".to_owned()));
            if let Encoding::Integers((_, width, _, step, slope)) = *encoding {
                let forms = [
                    ("constant", width == 0 && slope == 0),
                    ("packed", (1..=56).contains(&width)),
                    ("64 bits", width == 64),
                    ("step", step > 1),
                    ("slope", slope > 0),
                ];
                found.extend(forms.iter().filter(|form| form.1).map(|form| form.0.to_owned()));
            }
        }
    }
    let expected = "Bytes as Null, Word as Integers, Float as Integers, Float as ScaledFloats, \
        Wide as Wides, Bytes as Plain, Bytes as Dictionary, Bytes as Fsst, Word bounds, \
        Wide bounds, Bytes bounds, validity, constant, packed, 64 bits, step, slope, two blocks";
    let missing = Vec::from_iter(expected.split(", ").filter(|&one| !found.contains(one)));
    assert_eq!(missing, [""; 0]);
}

#[test]
fn the_store_has_every_kind_of_entry_and_both_kinds_of_checkpoint() {
    let golden = Golden::copy();
    let (view, mut keys) = (golden.log().view().unwrap(), BTreeSet::new());
    for name in view.table_names() {
        let table = view.table(&name).unwrap().unwrap();
        keys.extend(table.with_prefix(b"").map(|(key, _)| char::from(key[0])));
    }
    assert_eq!(String::from_iter(keys), "!#dfipqst");

    let customers = view.table("customers").unwrap().unwrap();
    let is_archive = customers.with_prefix(b"s").map(|(_, entry)| entry.value[1] == 1);
    assert_eq!(Vec::from_iter(is_archive), [true, false, false, false]);
    // The columns before the restore had the ids 16 to 19.
    let counters = ["surrogate", "inbox", "lineage", "lineage 1"];
    assert_eq!(counters.map(|name| customers.counter(name)), [8, 1, 1, 20]);
    for commit in [37, 69] {
        assert!(golden.path(&format!("store/log/{commit:020}.checkpoint")).is_file());
    }
}

#[test]
fn the_store_of_version_2_has_what_that_added() {
    let golden = Golden::copy_of("v2");
    let parts = parts(&golden);
    assert!(parts.iter().any(|part| part.0 == 7));
    let marks = parts.iter().filter(|part| part.0 == 2);
    let ids = BTreeSet::from_iter(marks.flat_map(|part| part.2.iter().map(|field| field.0)));
    assert!(ids.contains(&7) && ids.contains(&8));

    let (view, mut keys) = (golden.log().view().unwrap(), BTreeSet::new());
    for name in view.table_names() {
        let table = view.table(&name).unwrap().unwrap();
        keys.extend(table.with_prefix(b"").map(|(key, _)| char::from(key[0])));
    }
    assert_eq!(String::from_iter(keys), "!#cdopqstuvwx");
    let counter = |table: &str, name: &str| view.table(table).unwrap().unwrap().counter(name);
    assert_eq!(counter("people", "blind erasures"), 1);
    assert_eq!(counter("customers", "link 0 0 clients"), 1);
}
