//! The storage kernels on one thread: the vector loops, each encoding, sorting, merging and finding keys.

use criterion::{Criterion, Throughput};
use fastrand::Rng;
use zstore_storage::kernels::{Formula, GROUP, Kernels};
use zstore_storage::{Batch, Cell, Field, Layout, Part, Segment, SegmentWriter, Sorter, Tag};
use zstore_storage::{Error, Vector, Workers, float_to_word, sorted_order};

const ROWS: usize = 1 << 16;

fn words(word: impl FnMut(usize) -> i64) -> Vector {
    (0..ROWS).map(word).collect::<Vec<_>>().into()
}

fn strings(string: impl FnMut(usize) -> String) -> Vector {
    let all: Vec<String> = (0..ROWS).map(string).collect();
    Vector::from_cells(Layout::Bytes, all.iter().map(|text| Cell::Bytes(text.as_bytes())))
}

fn field(layout: Layout) -> [Field; 1] {
    [Field { id: 1, layout }]
}

fn encode(workers: &Workers, layout: Layout, column: &Vector) -> Part {
    let mut writer = SegmentWriter::new("memory".into(), Vec::new(), workers);
    let rows = Batch::new(vec![column.clone()]);
    writer.push(Tag { kind: 0, number: 0 }, &field(layout), rows).unwrap();
    let (bytes, written) = writer.finish().unwrap();
    Segment::open("memory".into(), bytes.into(), written.checksum).unwrap().parts()[0].clone()
}

/// Each loop with each set of instructions that this processor has, the x86-64 baseline first.
fn vector_loops(criterion: &mut Criterion, _: &Workers, random: &mut Rng) {
    const WORDS: usize = 2048;
    let values = Vec::from_iter((0..WORDS).map(|_| random.i64(0..1 << 11)));
    for kernels in Kernels::all() {
        let mut group = criterion.benchmark_group(format!("{kernels:?}"));
        group.throughput(Throughput::Elements(WORDS as u64));
        let mut time = |name, work: &mut dyn FnMut() -> usize| {
            group.bench_function(name, |bencher| bencher.iter(&mut *work));
        };
        let (mut bytes, mut words, mut hashes) = (Vec::new(), values.clone(), vec![1; WORDS]);
        let pack = |out: &mut _| kernels.pack(&values, |_, value| value as u64, (1 << 11) - 1, out);
        time("pack", &mut || pack(&mut Vec::new()).into());
        let (width, formula) = (pack(&mut bytes), Formula { base: 5, step: 1, slope: 0 });
        time("unpack", &mut || {
            kernels.unpack(&bytes, width, (0, WORDS / GROUP), formula, &mut Vec::new())
        });
        time("minima", &mut || kernels.extremes(&values).0 as usize);
        time("compare", &mut || kernels.within(&values, 100..=1900).len());
        let mask = kernels.within(&values, 100..=1900);
        time("filter", &mut || kernels.retain(&mut words, mask.values()));
        time("hash", &mut || {
            kernels.hash(&mut hashes, 1, 0x9e37_79b9_7f4a_7c15);
            hashes[0] as usize
        });
    }
}

fn encodings(criterion: &mut Criterion, workers: &Workers, random: &mut Rng) {
    let price = |cents| float_to_word(f64::from(cents) / 100.0);
    for (name, layout, column) in [
        ("packed", Layout::Word, words(|_| random.i64(0..10_000_000))),
        ("rising", Layout::Word, words(|row| row as i64 * 10 + random.i64(0..10))),
        ("scaled floats", Layout::Float, words(|_| price(random.u32(..100_000)))),
        ("dictionary", Layout::Bytes, strings(|_| format!("Town {}", random.u32(..2000)))),
        ("fsst", Layout::Bytes, strings(|_| format!("c{:08x}@example.com", random.u32(..)))),
    ] {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(ROWS as u64));
        group.bench_function("encode", |bencher| bencher.iter(|| encode(workers, layout, &column)));
        let all = encode(workers, layout, &column).select_range(0..ROWS as u64);
        group.bench_function("decode", |bencher| {
            bencher.iter(|| all.batch(&field(layout)).unwrap());
        });
    }
}

fn sorting(criterion: &mut Criterion, workers: &Workers, random: &mut Rng) {
    const RUNS: usize = 16;
    let mut group = criterion.benchmark_group("sort");
    group.throughput(Throughput::Elements(ROWS as u64));
    for (name, keys) in [
        ("small integers", words(|_| random.i64(0..10_000_000))),
        ("any integers", words(|_| random.i64(..))),
        ("strings", strings(|_| format!("{:032x}", random.u128(..)))),
    ] {
        let keys = Batch::new(vec![keys]);
        group.bench_function(name, |bencher| bencher.iter(|| sorted_order(&keys)));
    }

    // With this budget each batch is a run of its own, and all of them stay in memory.
    let workers = Workers::new(workers.threads(), ROWS * 8 * 64).unwrap();
    let batches: Vec<_> =
        (0..RUNS).map(|_| Batch::new(vec![words(|_| random.i64(0..10_000_000))])).collect();
    let merge = || {
        let no_scratch = || Err(Error::refused("the runs do not fit in memory"));
        let mut sorter = Sorter::new(&workers, &field(Layout::Word), 1, no_scratch);
        batches.iter().for_each(|batch| sorter.push(batch.clone()).unwrap());
        sorter.finish().unwrap().batches().unwrap().map(|rows| rows.unwrap().len()).sum::<usize>()
    };
    group.throughput(Throughput::Elements((ROWS * RUNS) as u64));
    group.bench_function("runs and their merge", |bencher| bencher.iter(merge));
}

fn finding(criterion: &mut Criterion, workers: &Workers, random: &mut Rng) {
    let stored = words(|row| row as i64 * 10 + random.i64(0..10));
    let (part, fields) = (encode(workers, Layout::Word, &stored), field(Layout::Word));
    let mut group = criterion.benchmark_group("find");
    for step in [1, 100] {
        let rows: Vec<u32> = (0..ROWS as u32).step_by(step).collect();
        let keys = Batch::new(vec![stored.take(&rows)]);
        group.throughput(Throughput::Elements(keys.len() as u64));
        group.bench_function(format!("one key in {step}"), |bencher| {
            bencher.iter(|| part.find(&fields, &keys).unwrap());
        });
    }
    let key = Batch::new(vec![stored.slice(ROWS / 3..ROWS / 3 + 1)]);
    group.throughput(Throughput::Elements(1));
    group.bench_function("a single key", |bencher| {
        bencher.iter(|| part.span_of(&fields, &key).unwrap());
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let (workers, mut random) = (Workers::new(1, 1 << 30).unwrap(), Rng::with_seed(1));
    for kernels in [vector_loops, encodings, sorting, finding] {
        kernels(&mut criterion, &workers, &mut random);
    }
    criterion.final_summary();
}
