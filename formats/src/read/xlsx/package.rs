//! Two facts from a workbook's XML, found by a plain search, which is far quicker than parsing.

use std::io::{self, BufReader, Read};

use memchr::memmem;
use zip::ZipArchive;
use zip::result::ZipResult;

use crate::read::file::FileCursor;

const BLOCK_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Package {
    pub has_merges: bool,
    /// XlsxWriter gives each formula the result 0, and asks the spreadsheet to compute it.
    pub is_uncomputed: bool,
}

impl Package {
    pub fn read(file: &FileCursor) -> ZipResult<Self> {
        let mut parts = ZipArchive::new(BufReader::new(file.clone()))?;
        let mut has_merges = false;
        for index in 0..parts.len() {
            let is_sheet =
                |part: &[u8]| memmem::find(&part.to_ascii_lowercase(), b"sheet").is_some();
            let part = parts.by_index(index)?;
            has_merges = has_merges || is_sheet(part.name_raw()) && contains(part, b"mergeCell ")?;
        }
        let is_uncomputed = match parts.by_name("xl/workbook.xml") {
            Ok(part) => contains(part, b"calcId=\"124519\" fullCalcOnLoad=\"1\"")?,
            Err(_) => false,
        };
        Ok(Self { has_merges, is_uncomputed })
    }
}

fn contains(mut part: impl Read, text: &[u8]) -> io::Result<bool> {
    let (finder, mut block) = (memmem::Finder::new(text), Vec::new());
    while part.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 {
        if finder.find(&block).is_some() {
            return Ok(true);
        }
        block.drain(..block.len().saturating_sub(text.len()));
    }
    Ok(false)
}
