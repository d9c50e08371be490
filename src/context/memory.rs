//! The memory budget of a caller who names none.

use std::sync::LazyLock;

const USUAL_BYTES: u64 = 1_000_000_000;
/// With less, blocks get so small that a table stays large and slow until it is rewritten.
const LEAST_BYTES: u64 = 16_000_000;

/// 1 GB, or half of the container's memory limit where that is less.
pub fn default_memory_bytes() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let limits = sysinfo::System::new().ok().and_then(|system| system.cgroup_limits());
        within(limits.map(|limits| limits.total_memory))
    });
    *BYTES
}

/// The other half is for the program itself, and for the files that it maps.
fn within(limit_bytes: Option<u64>) -> usize {
    limit_bytes.map_or(USUAL_BYTES, |limit| (limit / 2).clamp(LEAST_BYTES, USUAL_BYTES)) as usize
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_default_is_half_of_a_small_limit() {
        let limits = [None, Some(8 << 30), Some(512_000_000), Some(1)];
        assert_eq!(
            limits.map(super::within),
            [1_000_000_000, 1_000_000_000, 256_000_000, 16_000_000]
        );
    }
}
