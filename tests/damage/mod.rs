//! Each file of a small store is flipped, cut, swapped and deleted. Every read must be right or
//! report damage.
//!
//! A quick run changes a sample of the bytes. `ZSTORE_DAMAGE=all` changes each one.

mod harm;
mod inbox;
mod tables;
