//! Small cases whose answers are written out.

mod fixture;
mod growth;
mod import;
mod library;
mod refusals;
mod rule;
mod split;
mod transactions;
mod zones;
