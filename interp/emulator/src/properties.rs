//! What the emulated device says about itself: the limits of the architecture compiled for.

use crate::access::Pointer;
use crate::memory;
use crate::status::Result;
use warplit_base::settings::{CPU_DEVICE_NAME, cpu_device_uuid};
use warplit_base::target::Target;

pub(crate) const WARP_SIZE: u32 = 32;
pub(crate) const MULTIPROCESSORS: u32 = 16;
/// The most of any architecture.
pub(crate) const THREADS_PER_MULTIPROCESSOR: u32 = 2048;
/// How many threads can be relied on to make progress together.
pub(crate) const RESIDENT_THREADS: u64 = (MULTIPROCESSORS * THREADS_PER_MULTIPROCESSOR) as u64;
pub(crate) const MAX_THREADS: u32 = 1024;
pub(crate) const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(crate) const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub(crate) const DEFAULT_SHARED: usize = 48 << 10;
/// For textures over linear memory.
pub(crate) const TEXTURE_ALIGNMENT: usize = 512;
pub(crate) const PITCH_ALIGNMENT: usize = 32;

/// The most bytes that a policy of access can cover.
pub(crate) const MAX_WINDOW: usize = 128 << 20;

/// What a block may have after `cudaFuncSetAttribute`.
pub(crate) fn max_shared(sm: u32) -> usize {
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

/// How many threads, and how many blocks, one multiprocessor holds.
pub(crate) fn capacity(sm: u32) -> (u32, u32) {
    match sm {
        75 => (1024, 16),
        86..=88 => (1536, 16),
        89 | 101 | 110.. => (1536, 24),
        _ => (THREADS_PER_MULTIPROCESSOR, 32),
    }
}

/// In `cudaDeviceProp`, whose first field is the name.
const UUID_OFFSET: usize = 256;
const TOTAL_MEMORY_OFFSET: usize = 288;
/// The size of `cudaDeviceProp` in CUDA 12 and in CUDA 13.
const SIZES: [usize; 2] = [1032, 1008];
/// The offset of a field that this version lacks.
const ABSENT: usize = 0;
/// The highest `cudaDeviceAttr` of CUDA 13.0.
const LAST_ATTRIBUTE: i32 = 147;

/// The attributes of the fields from `maxTexture2D` to `maxSurfaceCubemapLayered`, and their values.
#[rustfmt::skip]
const ARRAY_LIMITS: [(i32, u32); 37] = [
    (22, 131072), (23, 65536), (73, 32768), (74, 32768), (70, 131072), (71, 65000), (72, 2097120),
    (45, 32768), (46, 32768), (24, 16384), (25, 16384), (26, 16384), (47, 8192), (48, 8192),
    (49, 32768), (52, 32768), (42, 32768), (43, 2048), (27, 32768), (28, 32768), (29, 2048),
    (53, 32768), (54, 2046), (55, 32768), (56, 131072), (57, 65536), (58, 16384), (59, 16384),
    (60, 16384), (61, 32768), (62, 2048), (63, 32768), (64, 32768), (65, 2048), (66, 32768),
    (67, 32768), (68, 2046),
];

/// The PCI bus of the machine's device in `slot`.
pub(crate) fn bus_of(slot: usize) -> u32 {
    slot as u32 + 1
}

/// Each row has a `cudaDeviceAttr`, its value, and its offsets in the `cudaDeviceProp` of CUDA 12
/// and of CUDA 13. All other properties are zero.
fn table(sm: u32, slot: usize) -> Vec<(i32, u32, [usize; 2])> {
    let ([x, y, z], [width, height, depth]) = (LARGEST_BLOCK, LARGEST_GRID);
    let max_shared = max_shared(sm) as u32;
    let (threads, blocks) = capacity(sm);
    let reserved = if sm >= 80 { 1024 } else { 0 };
    let mut rows = vec![
        (1, MAX_THREADS, [320, 320]),               // maxThreadsPerBlock
        (2, x, [324, 324]),                         // maxThreadsDim[0]
        (3, y, [328, 328]),                         // maxThreadsDim[1]
        (4, z, [332, 332]),                         // maxThreadsDim[2]
        (5, width, [336, 336]),                     // maxGridSize[0]
        (6, height, [340, 340]),                    // maxGridSize[1]
        (7, depth, [344, 344]),                     // maxGridSize[2]
        (8, DEFAULT_SHARED as u32, [296, 296]),     // sharedMemPerBlock
        (9, 64 << 10, [352, 352]),                  // totalConstMem
        (10, WARP_SIZE, [308, 308]),                // warpSize
        (11, i32::MAX as u32, [312, 312]),          // memPitch
        (12, 65536, [304, 304]),                    // regsPerBlock
        (13, 1_000_000, [348, ABSENT]),             // clockRate
        (14, TEXTURE_ALIGNMENT as u32, [368, 368]), // textureAlignment
        (15, 1, [384, ABSENT]),                     // deviceOverlap
        (16, MULTIPROCESSORS, [388, 384]),          // multiProcessorCount
        (19, 1, [400, 392]),                        // canMapHostMemory
        (21, 131072, [408, 396]),                   // maxTexture1D
        (30, 512, [568, 552]),                      // surfaceAlignment
        (31, 1, [576, 560]),                        // concurrentKernels
        (33, bus_of(slot), [584, 568]),             // pciBusID
        (36, 1_000_000, [608, ABSENT]),             // memoryClockRate
        (37, 128, [612, 592]),                      // memoryBusWidth
        (38, 4 << 20, [616, 596]),                  // l2CacheSize
        (39, threads, [624, 604]),                  // maxThreadsPerMultiProcessor
        (40, 3, [600, 584]),                        // asyncEngineCount
        (41, 1, [604, 588]),                        // unifiedAddressing
        (51, PITCH_ALIGNMENT as u32, [376, 376]),   // texturePitchAlignment
        (69, 1 << 28, [416, ABSENT]),               // maxTexture1DLinear
        (75, sm / 10, [360, 360]),                  // major
        (76, sm % 10, [364, 364]),                  // minor
        (77, 32768, [412, 400]),                    // maxTexture1DMipmap
        (78, 1, [628, 608]),                        // streamPrioritiesSupported
        (79, 1, [632, 612]),                        // globalL1CacheSupported
        (80, 1, [636, 616]),                        // localL1CacheSupported
        (81, max_shared + reserved, [640, 624]),    // sharedMemPerMultiprocessor
        (82, 65536, [648, 632]),                    // regsPerMultiprocessor
        (83, 1, [652, 636]),                        // managedMemory
        (89, 1, [676, 656]),                        // concurrentManagedAccess
        (90, 1, [680, 660]),                        // computePreemptionSupported
        (91, 1, [684, 664]),                        // canUseHostPointerForRegisteredMem
        (95, 1, [688, 668]),                        // cooperativeLaunch
        (97, max_shared, [696, 672]),               // sharedMemPerBlockOptin
        (99, 1, [728, 704]),                        // hostRegisterSupported
        (106, blocks, [712, 688]),                  // maxBlocksPerMultiProcessor
        (108, if sm >= 80 { 2 << 20 } else { 0 }, [620, 600]), // persistingL2CacheMaxSize
        (
            109,
            if sm >= 80 { MAX_WINDOW as u32 } else { 0 },
            [716, 692],
        ), // accessPolicyMaxWindowSize
        (111, reserved, [720, 696]),                // reservedSharedMemPerBlock
        (115, 1, [744, 720]),                       // memoryPoolsSupported
        (120, (sm >= 90).into(), [772, 748]),       // clusterLaunch
        (126, if sm >= 90 { 4 } else { 1 }, [ABSENT, ABSENT]), // the domains of memory synchronisation
    ];
    let offsets = (404..).step_by(4).map(|offset| [offset + 16, offset]);
    let limits = ARRAY_LIMITS.into_iter().zip(offsets);
    rows.extend(limits.map(|((attribute, value), offsets)| (attribute, value, offsets)));
    rows
}

/// `None` if `number` is no attribute.
pub(crate) fn attribute(sm: u32, slot: usize, number: i32) -> Option<u32> {
    let row = table(sm, slot).into_iter().find(|&(own, ..)| own == number);
    let value = row.map_or(0, |(_, value, _)| value);
    (1..=LAST_ATTRIBUTE).contains(&number).then_some(value)
}

/// Fills a `cudaDeviceProp`, as the target's toolkit lays it out.
pub(crate) fn write(result: Pointer, target: &Target, slot: usize) -> Result {
    let layout = usize::from(target.toolkit.version().0 >= 13);
    let properties = result.span(SIZES[layout])?;
    properties.fill(0);
    properties.write_bytes(0, CPU_DEVICE_NAME.as_bytes());
    properties.write(UUID_OFFSET, cpu_device_uuid(slot));
    properties.write(TOTAL_MEMORY_OFFSET, memory::capacity());
    for (_, value, offsets) in table(target.sm, slot) {
        if offsets[layout] != ABSENT {
            properties.write(offsets[layout], value);
        }
    }
    Ok(())
}
