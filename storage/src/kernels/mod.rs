//! The innermost loops, as vector code.
//!
//! Each is written once, over `fearless_simd`, which compiles it for SSE2, SSE4.2, AVX2 and AVX-512
//! or for NEON. The best that the processor has is chosen at run time, so one binary runs anywhere.
//! A loop gets those instructions only where it is inlined into its `dispatch!`: hence plain `for`
//! loops and `inline(always)`.

mod bits;
mod words;

pub use bits::{Formula, GROUP, WIDEST_UNALIGNED};
use fearless_simd::{Level, Simd};

/// The kernels, for one set of instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Kernels(Level);

impl Kernels {
    /// The fastest.
    #[inline]
    pub fn best() -> Self {
        Self(Level::new())
    }

    /// All that can run here, for tests and benchmarks. The first needs nothing of the processor.
    pub fn all() -> Vec<Self> {
        let mut levels = vec![Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        {
            levels.extend(Level::new().as_sse4_2().map(Simd::level));
            levels.extend(Level::new().as_avx2().map(Simd::level));
        }
        levels.push(fearless_simd::dispatch!(Level::new(), simd => Simd::level(simd)));
        levels.into_iter().map(Self).collect()
    }
}
