//! Numbers and times that a CSV file gives as words load as their text does.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_schema::{DataType, SchemaRef};
use proptest::prelude::*;
use zstore::jiff::civil::date;
use zstore::plumbing::Canonical;
use zstore::{Input, Load, Result, Source, SourceBatch, SourceBatches, SourcePass};
use zstore::{StoreOptions, TableSpec};
use zstore_testkit::cells;

use super::scratch::Scratch;

struct Watched {
    file: Box<dyn Source>,
    /// The most columns of words in a batch. Without it, the file gives text.
    most_words: Option<Arc<AtomicUsize>>,
}

impl Source for Watched {
    fn name(&self) -> &str {
        self.file.name()
    }

    fn schema(&self) -> SchemaRef {
        self.file.schema()
    }

    fn is_untyped(&self, _: usize) -> bool {
        true
    }

    fn delimiter(&self) -> Option<u8> {
        self.file.delimiter()
    }

    fn can_restart(&self) -> bool {
        true
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        self.file.read(pass)
    }

    fn read_canonical(
        &self,
        pass: SourcePass<'_>,
        columns: &[(usize, Canonical)],
    ) -> Result<SourceBatches<'_>> {
        let Some(most) = &self.most_words else { return self.read(pass) };
        let count = |batch: &SourceBatch| {
            let words =
                batch.rows().columns().iter().filter(|own| *own.data_type() == DataType::Int64);
            most.fetch_max(words.count(), Relaxed);
        };
        let batches = self.file.read_canonical(pass, columns)?;
        Ok(Box::new(batches.map(move |batch| batch.inspect(count))))
    }
}

/// After each of some days in small batches, the table with its types, or the refusal.
fn outcomes(
    scratch: &Scratch,
    days: &[String],
    most_words: Option<Arc<AtomicUsize>>,
) -> Vec<String> {
    let folder = Scratch::new();
    let options = StoreOptions::default().memory(256 << 10);
    let store = options.open_or_create(folder.0.path().join("store")).unwrap();
    let load = |(text, day): (&String, i8)| -> Result<String> {
        let source = Watched { file: scratch.open("in.csv", text), most_words: most_words.clone() };
        let load = Load::increment(date(2024, 5, day)).table(TableSpec::new().key(["id"]));
        let mut txn = store.begin();
        txn.load("t", load, Input::new([Box::new(source) as _]))?;
        txn.commit()?;
        let scan = store.view()?.history("t")?.as_of(date(2024, 5, day));
        let schema = scan.schema()?;
        let batches = scan.batches()?.collect::<Result<Vec<_>>>()?;
        Ok(format!("{schema:?} {:?}", Vec::from_iter(batches.iter().flat_map(cells))))
    };
    days.iter().zip(1..).map(|day| load(day).unwrap_or_else(|error| error.to_string())).collect()
}

const USUAL: [&str; 7] =
    ["-17", "1234567.25", "1.500", "2.125", "2024-02-29", "2024-05-10 08:00:00.5", ""];
const ODD: [&str; 12] =
    ["", "\"\"", "\\N", "NULL", " 7", "007", "\"8\"", "0.5", "1e3", "2023-02-29", "x", "\"1\"\"\""];

/// A file of two columns beside the key, each of one usual value but for a few odd cells.
fn day(delimiter: char, usual: [&str; 2], odd: &[(usize, &str)]) -> String {
    let mut values = usual.repeat(200);
    odd.iter().for_each(|&(at, cell)| values[at] = cell);
    let row = |(id, own): (usize, &[&str])| format!("{id},{},{}\n", own[0], own[1]);
    let rows: String = values.chunks(2).enumerate().map(row).collect();
    format!("id,a,b\n{rows}").replace(',', &delimiter.to_string())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, failure_persistence: None, ..Default::default() })]

    #[test]
    fn words_change_no_result_and_no_refusal(
        delimiter in prop::sample::select(&[',', ';'][..]),
        first in prop::array::uniform2(prop::sample::select(&USUAL[..])),
        later in prop::sample::select(&USUAL[..]),
        odd in prop::array::uniform2(prop::collection::vec((0..400_usize, prop::sample::select(&ODD[..])), 0..3)),
    ) {
        let days = [day(delimiter, first, &odd[0]), day(delimiter, [first[0], later], &odd[1])];
        let scratch = Scratch::new();
        prop_assert_eq!(outcomes(&scratch, &days, Some(Arc::default())), outcomes(&scratch, &days, None));
    }
}

#[test]
fn the_usual_spellings_come_as_words() {
    for usual in [["-17", "1234567.25"], ["2024-02-29", "2024-05-10 08:00:00"]] {
        let most_words = Arc::new(AtomicUsize::new(0));
        let days = [day(',', usual, &[(2, ""), (3, "\\N")])];
        outcomes(&Scratch::new(), &days, Some(most_words.clone()));
        assert_eq!(most_words.load(Relaxed), 3, "{usual:?}");
    }
}
