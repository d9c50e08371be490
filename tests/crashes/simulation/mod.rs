//! Random writes, faults and open readers against the model. All of a run follows from its seed.

mod action;
mod bucket;
mod chance;
mod episode;
mod expected;
mod mishap;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use episode::{Episode, Tally};

use crate::on_one_thread;

const QUICK_SEEDS: u64 = 40;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("the setting is a number"))
}

/// Returns what happened, a line for each step.
fn play(seed: u64, tally: &mut Tally) -> Vec<String> {
    let mut trace = Vec::new();
    let outcome = catch_unwind(AssertUnwindSafe(|| Episode::play(seed, &mut trace, tally)));
    let steps = trace.join("\n");
    assert!(
        outcome.is_ok(),
        "{steps}\nreplay it: ZSTORE_SEED={seed} cargo test --test crashes agrees_with_the_model"
    );
    trace
}

/// `ZSTORE_SEED` plays one seed, or with `ZSTORE_SIMULATE_SECONDS` the seeds from there on.
#[test]
fn the_store_agrees_with_the_model() {
    let (first, seconds) = (setting("ZSTORE_SEED"), setting("ZSTORE_SIMULATE_SECONDS"));
    let (start, mut tally) = (Instant::now(), Tally::default());
    let is_over = |played| match seconds {
        Some(seconds) => start.elapsed() >= Duration::from_secs(seconds),
        None => played == first.map_or(QUICK_SEEDS, |_| 1),
    };
    on_one_thread(|| {
        for played in (0..).take_while(|&played| !is_over(played)) {
            play(first.unwrap_or(0) + played, &mut tally);
        }
    });
    println!("{tally:?}");
    assert!(first.is_some() || tally.has_met_everything(), "{tally:?}");
}

/// `ZSTORE_SEED` plays one seed.
#[test]
fn a_store_in_a_bucket_agrees_with_the_model() {
    match setting("ZSTORE_SEED") {
        Some(seed) => _ = bucket::play(seed),
        None => assert!((0..QUICK_SEEDS / 4).map(bucket::play).sum::<u64>() > 0),
    }
}

/// Each line of a trace has a hash of the operations that reached the disk.
#[test]
fn a_seed_replays_exactly() {
    for seed in 0..3 {
        let [first, second] = [(); 2].map(|()| on_one_thread(|| play(seed, &mut Tally::default())));
        assert_eq!(first, second);
    }
}
