//! History tables, through the public API alone.
//!
//! - `properties` has one test for each temporal invariant, run on generated scripts.
//! - `examples` has the library's front door, and what each refusal says.
//! - The test kit's `history` has the plain model, the scripts, and the driver that plays them.
//!
//! The scripts are seeded. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` give others, and more.

mod examples;
mod properties;
