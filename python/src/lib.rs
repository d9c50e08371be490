//! `zstore._native`: the requests of `zstore-jobs` by their names, and rows as Arrow streams.
//!
//! The package in `python/zstore` makes its methods from the `catalogue` of `requests`, and passes
//! their keywords here as JSON. Each `call` runs on threads of its own, while the caller's thread
//! watches for Ctrl-C. What comes back is an `answer`, `rows`, or one of the `errors`.

mod answer;
mod call;
mod catalogue;
mod errors;
mod input;
mod join;
mod lookup;
mod outline;
mod process;
mod requests;
mod rows;
mod split;
mod transaction;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command as the whole of this process, and returns its exit code.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let code = py.detach(|| zstore_cli::run(arguments));
    // Only Rust's own `main` does this at exit. The command has reported any failure to write.
    _ = io::stdout().flush();
    code
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(catalogue::catalogue, module)?)?;
    module.add_function(wrap_pyfunction!(outline::outline, module)?)?;
    module.add_class::<call::Call>()?;
    module.add_class::<input::Input>()?;
    module.add_class::<lookup::Lookup>()?;
    module.add_class::<rows::Reader>()?;
    module.add_class::<rows::Rows>()?;
    module.add_class::<split::Router>()?;
    module.add_class::<split::Split>()?;
    module.add_class::<transaction::Transaction>()
}
