//! A store of each format version, which every later release must read and write to.
//!
//! The `write.sh` beside each wrote it. What is expected here follows from that script and the
//! manual. If one of these tests fails, the format has changed: mend the code.

mod answers;
mod contents;
mod fixture;
mod inboxes;
mod newer;
mod version_2;
mod writes;
