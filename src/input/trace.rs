//! What identifies a change that has no position in its log.

/// When a change happened, and digests of its key's row before and after it. A redelivered change
/// has the same trace, and the next change to the key starts from the row that this one left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trace {
    /// Since 1970, in UTC.
    pub micros: i64,
    /// The row that it found.
    pub before: u32,
    /// The row that it left.
    pub after: u32,
}

impl Trace {
    /// The digest of no row.
    pub const ABSENT: u32 = 0;
    /// The digest of a row that the message does not show.
    pub const SOME_ROW: u32 = 1;
    /// No position starts with this byte.
    pub(crate) const TAG: u8 = 0xff;
    pub(crate) const BYTES: usize = 16;

    /// The digest of a row with this checksum.
    pub fn of_row(checksum: u32) -> u32 {
        checksum.max(Self::SOME_ROW + 1)
    }

    /// What stands for it in a log's column of positions.
    pub fn as_position(self) -> [u8; Self::BYTES + 1] {
        let mut bytes = [Self::TAG; Self::BYTES + 1];
        bytes[1..].copy_from_slice(&self.to_bytes());
        bytes
    }

    pub(crate) fn to_bytes(self) -> [u8; Self::BYTES] {
        let digests = u64::from(self.before) << 32 | u64::from(self.after);
        (u128::from(self.micros.cast_unsigned()) << 64 | u128::from(digests)).to_be_bytes()
    }

    pub(crate) fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        let all = u128::from_be_bytes(bytes);
        Self { micros: (all >> 64) as i64, before: (all >> 32) as u32, after: all as u32 }
    }
}
