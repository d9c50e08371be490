//! Strategies for scripts. Keys, rows and times are few, so that facts collide all the time.

use proptest::collection::{SizeRange, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use zstore::{ColumnType, OnDuplicate, TimeType};

use super::cells::{DAY, TYPES};
use super::script::*;

/// The `proptest!` macro lets the environment override the seed and the cases.
pub fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_time: 20_000,
        max_shrink_iters: 4000,
        ..Config::default()
    }
}

pub fn times() -> impl Strategy<Value = i64> + Clone {
    let time_of_day = prop_oneof![Just(0), select(&TIMES_OF_DAY[..])];
    (DAYS, time_of_day).prop_map(|(day, offset)| day * DAY + offset)
}

fn types() -> impl Strategy<Value = ColumnType> {
    prop_oneof![1 => Just(ColumnType::Int), 3 => select(&TYPES[..])]
}

fn time_types() -> impl Strategy<Value = TimeType> {
    select(&[TimeType::Date, TimeType::Timestamp][..])
}

/// A small budget makes blocks, windows and sort runs of a few rows.
pub fn memory() -> impl Strategy<Value = usize> {
    select(&[1_000_000_000, 100_000, 10_000, 2_000][..])
}

pub fn shards() -> impl Strategy<Value = u32> {
    select(&[1, 1, 2, 5][..])
}

pub fn setups() -> impl Strategy<Value = Setup> {
    let key = prop_oneof![vec(types(), 1), vec(types(), 2..4)];
    let values = vec((types(), prop::bool::weighted(0.2)), 0..5);
    let first_start = option::weighted(0.25, select(&[-25_567 * DAY, 0][..]));
    (time_types(), key, values, first_start, any::<bool>(), shards(), memory()).prop_map(
        |(time_type, key, values, first_start, has_surrogate, shards, memory_bytes)| Setup {
            time_type,
            key,
            values,
            first_start,
            has_surrogate,
            shards,
            memory_bytes,
        },
    )
}

pub fn lines(keys: u32, count: impl Into<SizeRange>) -> impl Strategy<Value = Vec<Line>> {
    let variant = prop_oneof![3 => 0..2u32, 1 => 0..8u32];
    let flags = (prop::bool::weighted(0.3), prop::bool::weighted(0.4));
    let line = (0..keys, variant, times(), 0..3i64, flags).prop_map(
        |(key, variant, time, sequence, (is_delete, is_before_image))| Line {
            key,
            variant,
            time,
            sequence,
            is_delete,
            is_before_image,
        },
    );
    vec(line, count)
}

fn loadings(lines: impl Strategy<Value = Vec<Line>>) -> impl Strategy<Value = Loading> {
    let shape = prop_oneof![
        5 => Just(Shape::Increment),
        4 => Just(Shape::Snapshot),
        4 => time_types().prop_map(Shape::ChangeLog),
        1 => Just(Shape::DatedIncrements),
        1 => Just(Shape::DatedSnapshots),
    ];
    let on_duplicate = option::weighted(0.85, select(&[OnDuplicate::Last, OnDuplicate::First][..]));
    let replace = prop_oneof![
        8 => Just(Replace::Nothing),
        1 => Just(Replace::OwnTime),
        1 => (0..3i64, 0..3i64).prop_map(|(before, after)| Replace::Around(before, after)),
    ];
    let flags = (prop::bool::weighted(0.4), any::<bool>());
    (shape, times(), lines, flags, on_duplicate, replace, option::weighted(0.03, types())).prop_map(
        |(shape, time, lines, (has_sequence, has_deletes), on_duplicate, replace, added_column)| {
            Loading {
                shape,
                time,
                lines,
                has_sequence,
                has_deletes,
                on_duplicate,
                replace,
                added_column,
            }
        },
    )
}

pub fn small_loadings() -> impl Strategy<Value = Loading> {
    loadings(lines(FEW_KEYS, 0..10))
}

/// Loads of one shape that only state facts.
pub fn plain_loadings(shape: Shape) -> impl Strategy<Value = Loading> {
    small_loadings().prop_map(move |loading| Loading {
        shape,
        on_duplicate: Some(OnDuplicate::Last),
        replace: Replace::Nothing,
        added_column: None,
        ..loading
    })
}

pub fn steps(
    loadings: impl Strategy<Value = Loading> + 'static,
) -> impl Strategy<Value = (Operation, Then)> {
    let alteration = prop_oneof![
        types().prop_map(Alteration::Add),
        (0..8usize).prop_map(Alteration::Rename),
        (0..8usize, any::<bool>())
            .prop_map(|(column, to_string)| Alteration::Widen { column, to_string }),
        (0..8usize).prop_map(Alteration::Drop),
        (0..8usize).prop_map(Alteration::Untrack),
        shards().prop_map(Alteration::Reshard),
    ];
    let operation = prop_oneof![
        20 => loadings.prop_map(Operation::Load),
        5 => (times(), option::weighted(0.3, 1..4i64))
            .prop_map(|(from, days)| Operation::Unload(from, days)),
        2 => Just(Operation::Compact),
        3 => alteration.prop_map(Operation::Alter),
        1 => option::of(times()).prop_map(|exported_at| Operation::Reimport { exported_at }),
    ];
    let then = prop_oneof![
        6 => Just(Then::Commit),
        3 => Just(Then::Continue),
        1 => memory().prop_map(Then::Reopen),
    ];
    (operation, then)
}

/// Up to twenty operations of every kind on a handful of keys.
pub fn scripts() -> impl Strategy<Value = Script> {
    (setups(), vec(steps(small_loadings()), 1..20))
        .prop_map(|(setup, steps)| Script { setup, steps })
}

/// A table of very many keys, then operations of which most touch a few and some touch many.
pub fn large_scripts() -> impl Strategy<Value = Script> {
    const KEYS: u32 = 3000;
    let first = (plain_loadings(Shape::Increment), lines(KEYS, 300..KEYS as usize));
    let later = loadings(prop_oneof![3 => lines(KEYS, 1..40), 1 => lines(KEYS, 300..1000)]);
    (setups(), first, vec(steps(later), 3..9)).prop_map(|(mut setup, (first, lines), mut steps)| {
        // Blocks of one row would only make this slow.
        let roomier = |bytes: &mut usize| *bytes = (*bytes * 50).min(1_000_000_000);
        roomier(&mut setup.memory_bytes);
        for (_, then) in &mut steps {
            if let Then::Reopen(bytes) = then {
                roomier(bytes);
            }
        }
        steps.insert(0, (Operation::Load(Loading { lines, ..first }), Then::Commit));
        Script { setup, steps }
    })
}
