//! Commit time, stages, the inbox and upkeep, through the public API.

mod backup;
mod damage;
mod erase;
mod fixture;
#[cfg(unix)]
mod hard_links;
mod inbox;
mod late_zones;
#[cfg(unix)]
mod privacy;
mod reasons;
mod rename;
mod restore;
mod salvage;
mod stages;
