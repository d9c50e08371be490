//! What holds after any sequence of operations.

mod analysis;
mod changes;
mod commits;
mod corrections;
mod expiry;
mod import;
mod invariants;
mod messages;
mod nightly;
mod parts;
mod reads;
mod rule;
mod shards;
mod single_keys;
mod surrogates;
mod widening;
