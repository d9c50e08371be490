//! Files and databases, through the public interface.

#[cfg(feature = "databases")]
mod databases;
mod files;
