//! A store of format version 1, which every later release must read and write to.
//!
//! `v1/write.sh` wrote it. What is expected here follows from that script and the manual, and was
//! not read off the store. If one of these tests fails, the format has changed: mend the code.

mod answers;
mod contents;
mod fixture;
mod inboxes;
mod newer;
mod writes;
