//! Checks of the paths that a caller names for a store or a copy of one.

use std::path::{self, Component, Path, PathBuf};

use crate::{Error, Location, Result};

/// Refuses a URL where a path to write to is needed. The error does not repeat it, because it may
/// hold a password.
pub fn refuse_url(path: &Path) -> Result<()> {
    // A single letter before the colon is a drive of Windows. Python's paths keep one slash of two.
    let text = path.to_string_lossy();
    let is_scheme =
        |(at, _)| text[..at].chars().rev().take_while(char::is_ascii_alphanumeric).count() > 1;
    match text.match_indices(":/").any(is_scheme) {
        false => Ok(()),
        true => Err(Error::usage(
            "a URL was given where a path is needed; name a file or a folder on this machine",
        )),
    }
}

pub(super) fn check_is_outside(copy: &Location, store: &Location) -> Result<()> {
    let real = |location: &Location| match location.is_bucket() {
        true => Ok(location.path().to_owned()),
        false => refuse_url(location.path()).and_then(|()| real_path(location.path())),
    };
    if real(copy)?.starts_with(real(store)?) {
        return Err(Error::refused(format!(
            "{} is inside the store, and would be lost with it; name another folder",
            copy.path().display()
        )));
    }
    Ok(())
}

/// Where a path leads, through links. Its end need not exist.
#[allow(clippy::disallowed_methods, reason = "only the real disk has links")]
fn real_path(path: &Path) -> Result<PathBuf> {
    let absolute = path::absolute(path)
        .map_err(|error| Error::usage("the path names no folder").caused_by(error))?;
    let mut real = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = std::fs::canonicalize(&real).unwrap_or(real);
        }
    }
    Ok(real)
}
