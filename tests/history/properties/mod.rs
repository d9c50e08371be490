//! What holds after any sequence of operations.

mod commits;
mod corrections;
mod import;
mod invariants;
mod reads;
mod rule;
mod surrogates;
mod widening;
