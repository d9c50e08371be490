//! Files that the tests make, read and written through the public interface.

mod binary;
mod canonical;
mod csv;
mod dumps;
mod export;
mod folders;
mod inferring;
mod json;
mod loading;
mod output;
mod scratch;
mod shapes;
mod sheets;
mod spark;
mod spellings;
mod xlsx;
