//! What requests return, besides scans.

mod calendar;
mod listing;
mod profile;
mod summary;

pub use calendar::{Calendar, Run};
pub use listing::{Listed, Listing};
pub use profile::{Profile, ProfileColumn, ProfileScope};
pub use summary::Summary;
