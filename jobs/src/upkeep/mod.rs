//! The requests that work on the store itself, outside any transaction.
//!
//! They copy it (`backup`, `salvage`), check it (`verify`), remove from it for good (`vacuum`,
//! `erase`), or manage changes that wait to be committed (`stage`, `inbox`).

mod backup;
mod erase;
mod inbox;
mod salvage;
mod stage;
mod vacuum;
mod verify;

pub use backup::BackupRequest;
pub use erase::EraseRequest;
pub use inbox::{
    InboxApplyRequest, InboxDeleteRequest, InboxDiscardRequest, InboxPutRequest, InboxShowRequest,
};
pub use salvage::SalvageRequest;
pub use stage::{StageDiscardRequest, StageListRequest, StagePublishRequest};
pub use vacuum::VacuumRequest;
pub use verify::VerifyRequest;
