//! The requests that read. Most return a lazy [`Scan`](zstore::Scan), which the front end counts,
//! writes out or hands on, as the request's `count` and output settings say.

mod as_of;
mod changes;
mod describe;
mod diff;
mod export;
mod gaps;
mod history;
mod join;
mod join_history;
mod log;
mod mirror;
mod partitions;
mod query;
mod script;
mod status;
mod tables;
mod transitions;

pub use as_of::AsOfRequest;
pub use changes::ChangesRequest;
pub use describe::DescribeRequest;
pub use diff::DiffRequest;
pub use export::ExportRequest;
pub use gaps::GapsRequest;
pub use history::{HistoryRequest, KeyHistory};
pub use join::JoinRequest;
pub use join_history::JoinHistoryRequest;
pub use log::{LogEntry, LogRequest};
pub use mirror::MirrorRequest;
pub use partitions::PartitionsRequest;
pub use query::QueryRequest;
pub use script::ScriptRequest;
pub use status::{Status, StatusRequest};
pub use tables::TablesRequest;
pub use transitions::TransitionsRequest;
