//! The real binary in hard conditions: killed, interrupted, and short of space or permission.

#![cfg(target_os = "linux")]

mod damage;
mod full_disk;
mod interrupts;
mod kills;
mod limits;
mod read_only;
mod system;
