//! Keeping a file that a request writes from replacing what the request reads.

use std::path;
use std::path::{Path, PathBuf};

use zstore::plumbing::message;
use zstore::{Error, Remedy, Result};
use zstore_bucket::S3;
use zstore_formats::bucket_or_path;

/// A file that an option names, and that is about to be replaced.
pub(crate) struct WrittenFile {
    option: Remedy,
    file: PathBuf,
    /// Where its name is, and where that leads if it is a link.
    places: Vec<PathBuf>,
}

impl WrittenFile {
    pub fn new(option: Remedy, file: &Path) -> Self {
        let name = || {
            Some(path::absolute(file).ok()?.parent()?.canonicalize().ok()?.join(file.file_name()?))
        };
        let url = S3::is_url(file).then(|| file.into());
        let places = name().into_iter().chain(file.canonicalize().ok()).chain(url).collect();
        Self { option, file: file.into(), places }
    }

    /// Refuses it if it is, or lies in, the file or folder at `path`, which is called `what`.
    /// Refuses a URL that is no bucket's too, before the request has created anything.
    pub fn check_spares(&self, what: &str, path: &Path) -> Result<()> {
        let hit = match bucket_or_path(&self.file)? {
            Some(own) => S3::at(path)?.filter(|other| other.contains(&own)).map(|_| path.into()),
            None => path
                .canonicalize()
                .ok()
                // A terminal can be read and written at once.
                .filter(|path| path.is_file() || path.is_dir())
                .filter(|path| self.places.iter().any(|place| place.starts_with(path))),
        };
        match hit {
            None => Ok(()),
            Some(path) => Err(Error::usage(message!(
                self.option.clone(),
                format!(
                    " would write {} {what} {}; name another file",
                    if path.is_file() || path == self.file && !path.is_dir() {
                        "over"
                    } else {
                        "into"
                    },
                    path.display()
                )
            ))),
        }
    }

    pub fn check_differs(&self, other: &Self) -> Result<()> {
        // A device, such as /dev/null, is written in place and can take both.
        let is_replaced = |place: &PathBuf| place.is_file() || !place.exists();
        match self.places.iter().any(|place| other.places.contains(place) && is_replaced(place)) {
            true => Err(Error::usage(message!(
                self.option.clone(),
                " and ",
                other.option.clone(),
                " need two files"
            ))),
            false => Ok(()),
        }
    }
}
