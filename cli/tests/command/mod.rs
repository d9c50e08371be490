//! The commands, with a module for each area.

mod change_logs;
mod commits;
mod corrections;
mod databases;
mod exports;
mod filters;
mod imports;
mod inputs;
mod joins;
mod loads;
mod outputs;
mod partitions;
mod processes;
mod refusals;
mod rejects;
mod retention;
mod scripts;
mod series;
mod status;
mod store;
mod sync;
mod tables;
mod times;
mod types;
mod usage;
mod zones;
