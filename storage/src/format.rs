//! What every stored structure shares: the rule for its version, and its `bincode` encoding.
//!
//! In a type that derives `Encode`, the order of the fields and of the variants is the format.
//! `docs/format/` gives the bytes and says how they may change; `tests/golden` holds us to them.

use std::fmt::Display;

use bincode::config::{self, Config};
use bincode::{BorrowDecode, Decode, Encode};

use crate::{Error, Result};

/// The most memory that decoding one value may claim. Without a limit, 11 bytes abort the process.
pub const DECODE_LIMIT_BYTES: usize = 64 << 20;

/// Whether a reader whose own version is `newest` takes `version`. It takes each from 1 up, so
/// `false` is damage, and it refuses `what` if a later release wrote it. Check the checksum first,
/// so that a flipped bit is not taken for a newer version.
pub fn is_readable(what: impl Display, version: u32, newest: u32) -> Result<bool> {
    if version > newest {
        return Err(Error::refused(format!(
            "{what} has format version {version}, and this zstore reads up to version {newest}; \
             upgrade zstore"
        )));
    }
    Ok(version >= 1)
}

fn limited() -> impl Config {
    config::standard().with_limit::<DECODE_LIMIT_BYTES>()
}

/// The stored form of a value.
pub fn encode(value: impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(value, &mut bytes);
    bytes
}

/// Appends the stored form of a value.
pub fn append(value: impl Encode, bytes: &mut Vec<u8>) {
    bincode::encode_into_std_write(value, bytes, limited()).expect("memory takes any value");
}

/// The value that is all of `bytes`.
pub fn decode<'a, T: BorrowDecode<'a, ()>>(bytes: &'a [u8]) -> Option<T> {
    let (value, length) = bincode::borrow_decode_from_slice(bytes, limited()).ok()?;
    (length == bytes.len()).then_some(value)
}

/// Takes one value off the front of `bytes`.
pub fn take<T: Decode<()>>(bytes: &mut &[u8]) -> Option<T> {
    let (value, length) = bincode::decode_from_slice(bytes, limited()).ok()?;
    *bytes = &bytes[length..];
    Some(value)
}

/// A structure whose first field is its own version.
pub trait Versioned: Encode + Sized {
    /// The version that this release writes, and the newest that it reads.
    const VERSION: u32;

    /// Decodes what follows the version, which is from 1 to [`VERSION`](Self::VERSION).
    fn decode_layout(version: u32, bytes: &[u8]) -> Option<Self>;
}

/// The stored form of a value, with its version before it.
pub fn encode_versioned<T: Versioned>(value: &T) -> Vec<u8> {
    encode((T::VERSION, value))
}

/// The inverse of [`encode_versioned`]. `None` is damage; a newer version of `what` is refused.
pub fn decode_versioned<T: Versioned>(what: impl Display, mut bytes: &[u8]) -> Result<Option<T>> {
    let Some(version) = take(&mut bytes) else { return Ok(None) };
    Ok(is_readable(what, version, T::VERSION)?.then(|| T::decode_layout(version, bytes)).flatten())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Encode)]
    struct Third(u32);

    impl Versioned for Third {
        const VERSION: u32 = 3;

        fn decode_layout(version: u32, _: &[u8]) -> Option<Self> {
            Some(Self(version))
        }
    }

    #[test]
    fn a_reader_takes_every_version_from_1_to_its_own() {
        let read = |version: u8| decode_versioned::<Third>("it", &[version]);
        assert_eq!(read(0).unwrap(), None);
        for version in 1..=3 {
            assert_eq!(read(version).unwrap(), Some(Third(version.into())));
        }
        assert!(read(4).unwrap_err().to_string().contains("reads up to version 3"));
    }
}
