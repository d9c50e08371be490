//! The whole library on a simulated disk. `docs/reliability.md` has the settings and the figures.
//!
//! - `power` and `failures` cut short each of the `scenes` at every operation, and `recovery`
//!   checks what is left.
//! - `races` runs one process between every two operations of another.
//! - `power` and `races` also take out each sync and each lock, and `teeth` expects a failure.
//! - `simulation` mixes random writes, faults and readers, against the model of history tables.

mod failures;
mod power;
mod process;
mod races;
mod recovery;
mod scenes;
mod simulation;
mod state;
mod teeth;
mod works;

/// The problem, if a check fails.
type Checked<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn ensure(holds: bool, problem: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(problem().into()) }
}

/// Whether to try every case, where a quick run takes a sample.
fn is_thorough() -> bool {
    std::env::var_os("ZSTORE_CRASHES_ALL").is_some()
}

/// Runs `test` where parallel iterators have one thread, so that it replays exactly.
fn on_one_thread<T: Send>(test: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(16 << 20).build();
    pool.unwrap().install(test)
}

/// Checks every case, so that one run shows all that fail. `ZSTORE_CASE` picks some by name.
fn check_each<Case: std::fmt::Display>(cases: &[Case], mut check: impl FnMut(&Case) -> Checked) {
    let wanted = std::env::var("ZSTORE_CASE").unwrap_or_default();
    let mut failed = Vec::new();
    for case in cases.iter().filter(|case| case.to_string().contains(&wanted)) {
        if let Err(problem) = check(case) {
            println!("{case} FAILS: {problem:#}");
            failed.push(case.to_string());
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
}
