//! Small cases whose answers are written out.

mod fixture;
mod growth;
mod import;
mod library;
mod refusals;
mod rule;
mod transactions;
mod zones;
