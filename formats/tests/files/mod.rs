//! Files that the tests make, read and written through the public interface.

mod binary;
mod csv;
mod export;
mod folders;
mod inferring;
mod json;
mod loading;
mod output;
mod scratch;
mod spark;
mod xlsx;
