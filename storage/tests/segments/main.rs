//! Segments and the sorter, against plain Rust vectors.

mod encodings;
mod generate;
mod kernels;
mod searching;
mod sorting;
mod strings;
