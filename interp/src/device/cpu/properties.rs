//! What the emulated device says about itself: the limits of the architecture compiled for.

use super::memory;
use super::pages::Real;

pub(super) const MULTIPROCESSORS: u32 = 16;
pub(super) const THREADS_PER_MULTIPROCESSOR: u32 = 2048;
pub(super) const BLOCKS_PER_MULTIPROCESSOR: u32 = 32;
/// How many threads can be relied on to make progress together.
pub(super) const RESIDENT_THREADS: u64 = (MULTIPROCESSORS * THREADS_PER_MULTIPROCESSOR) as u64;
pub(super) const MOST_THREADS: u32 = 1024;
pub(super) const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(super) const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub(super) const DEFAULT_SHARED: usize = 48 << 10;
const NAME: &str = "warplit CPU emulation";

/// What a block may have after `cudaFuncSetAttribute`.
pub(super) fn most_shared(sm: u32) -> usize {
    let kibibytes = match sm {
        ..70 => 48,
        70 | 72 => 96,
        75 => 64,
        80 | 87 => 163,
        90..120 => 227,
        _ => 99,
    };
    kibibytes << 10
}

/// A `cudaDeviceAttr`, its value, and its offset in the `cudaDeviceProp` of CUDA 12 and of CUDA 13,
/// where 0 is none. All others are zero.
fn table(sm: u32) -> Vec<(i32, usize, [usize; 2])> {
    let ([x, y, z], [width, height, depth]) = (LARGEST_BLOCK, LARGEST_GRID);
    vec![
        (1, MOST_THREADS as usize, [320, 320]),
        (2, x as usize, [324, 324]),
        (3, y as usize, [328, 328]),
        (4, z as usize, [332, 332]),
        (5, width as usize, [336, 336]),
        (6, height as usize, [340, 340]),
        (7, depth as usize, [344, 344]),
        (8, DEFAULT_SHARED, [296, 296]),
        (9, 64 << 10, [352, 352]),           // Constant memory.
        (10, 32, [308, 308]),                // Warp size.
        (11, i32::MAX as usize, [312, 312]), // Pitch.
        (12, 65536, [304, 304]),             // Registers per block.
        (13, 1_000_000, [348, 0]),           // Clock, in kHz.
        (14, 512, [368, 368]),               // Texture alignment.
        (16, MULTIPROCESSORS as usize, [388, 384]),
        (19, 1, [400, 392]),       // Maps host memory.
        (36, 1_000_000, [608, 0]), // Memory clock, in kHz.
        (37, 128, [612, 592]),     // Memory bus width.
        (38, 4 << 20, [616, 596]), // L2 cache.
        (39, THREADS_PER_MULTIPROCESSOR as usize, [624, 604]),
        (41, 1, [604, 588]), // Unified addressing.
        (75, sm as usize / 10, [360, 360]),
        (76, sm as usize % 10, [364, 364]),
        (81, most_shared(sm), [640, 624]), // Per multiprocessor.
        (82, 65536, [648, 632]),           // Registers per multiprocessor.
        (83, 1, [652, 636]),               // Managed memory.
        (89, 1, [676, 656]),               // Concurrent managed access.
        (91, 1, [684, 664]),               // Uses host pointers for registered memory.
        (95, 1, [688, 668]),               // Cooperative launch.
        (97, most_shared(sm), [696, 672]),
        (99, 1, [728, 704]), // Registers host memory.
        (106, BLOCKS_PER_MULTIPROCESSOR as usize, [712, 688]),
        (115, 1, [744, 720]), // Memory pools.
    ]
}

/// `None` if `number` is no attribute.
pub(super) fn attribute(sm: u32, number: i32) -> Option<i32> {
    const LAST: i32 = 147;
    let known = table(sm).into_iter().find(|entry| entry.0 == number);
    (1..=LAST)
        .contains(&number)
        .then(|| known.map_or(0, |entry| entry.1 as i32))
}

/// Fills a `cudaDeviceProp` of the toolkit whose major version is `toolkit`.
pub(super) fn write(properties: Real, sm: u32, toolkit: u32) {
    const TOTAL_MEMORY: usize = 288;
    let layout = usize::from(toolkit >= 13);
    properties.fill(0, [1032, 1008][layout]);
    properties.write_bytes(NAME.as_bytes());
    properties.plus(TOTAL_MEMORY).write(memory::capacity());
    for (_, value, offsets) in table(sm).into_iter().filter(|entry| entry.2[layout] != 0) {
        properties.plus(offsets[layout]).write(value as u32);
    }
}
