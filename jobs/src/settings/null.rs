//! The text of NULL, which belongs to both input and output.

use zstore::plumbing::message;
use zstore::{Error, Result};
use zstore_formats::Format;

use crate::remedies::NULL;
use crate::request::request;

request! {
    /// How text spells NULL.
    pub struct NullSettings {
        /// The text of NULL, such as NA; repeatable, and output takes the first [default: empty]
        #[arg(long, value_name = "TEXT", allow_negative_numbers = true)]
        pub null: Vec<String>,
    }
}

impl NullSettings {
    /// The one that output has.
    pub fn written(&self) -> Option<&str> {
        self.null.first().map(String::as_str)
    }

    /// The setting for the input and for the output of a request that has both, given whether each
    /// needs a text for NULL. Where neither does, the input gets it, and refuses it.
    pub(crate) fn split(&self, input_takes_it: bool, output: Option<Format>) -> [Self; 2] {
        let output_takes_it = output.is_some_and(Self::applies_to);
        [input_takes_it || !output_takes_it, output_takes_it]
            .map(|takes_it| Self { null: if takes_it { self.null.clone() } else { Vec::new() } })
    }

    /// Refuses it for a source that is not text.
    pub(crate) fn refuse_for(&self, source: &str) -> Result<()> {
        match self.null.first() {
            Some(_) => {
                Err(Error::usage(message!(NULL, " is for text files, and {source} has real NULLs")))
            }
            None => Ok(()),
        }
    }

    fn applies_to(format: Format) -> bool {
        matches!(format, Format::Table | Format::Csv | Format::Tsv | Format::Xlsx)
    }
}
