//! Messages are loaded or refused, and where they are cut into chunks makes no difference.
//!
//! An input is a letter for the tool (`d`, `c` or `m`), `t` if the table has types, and the log.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tempfile::{NamedTempFile, TempDir};
use zstore::{Column, Load, LoadSummary, Store, TableSpec};
use zstore_formats::{Format, ReadOptions, open_messages};
use zstore_fuzz::unless_refused;

/// The smaller budget makes chunks of a few hundred bytes, and keeps their rows in a file. Nothing
/// is ever committed to either store.
static STORES: LazyLock<[Store; 2]> = LazyLock::new(|| {
    [1 << 30, 1 << 13].map(|memory| {
        let options = Store::options().threads(1).memory(memory);
        options.open_or_create(TempDir::new().unwrap().keep()).unwrap()
    })
});

fuzz_target!(|bytes: &[u8]| {
    let [tool, table, log @ ..] = bytes else { return };
    let format = match tool {
        b'c' => Format::Canal,
        b'm' => Format::Maxwell,
        _ => Format::Debezium,
    };
    let mut spec = TableSpec::new().key(["id"]);
    if *table == b't' {
        let types = "id:int,d:date,t:timestamp,n:decimal(9,2),b:binary";
        spec = spec.columns(Column::parse_list(types).unwrap());
    }
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    let [whole, cut] = STORES.each_ref().map(|store| load(store, file.path(), format, &spec));
    assert_eq!(whole, cut);
});

fn load(store: &Store, path: &Path, format: Format, spec: &TableSpec) -> Option<LoadSummary> {
    let input = unless_refused(open_messages([path], &ReadOptions::new().format(format)))?;
    unless_refused(store.begin().load("t", Load::messages().table(spec.clone()), input))
}
