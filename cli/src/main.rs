//! The `zstore` command.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 10_000;

fn main() -> ExitCode {
    // A long job takes back what it frees, and the system would clear each page for it again.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    zstore_cli::run(std::env::args_os()).into()
}
