//! Runs one launch. Each core claims blocks in order, and runs their threads as fibers.

pub(super) mod bits;
mod block;
mod fault;
mod fiber;
mod printf;
pub(super) mod services;
pub(super) mod shared;
pub(super) mod video;
pub(super) mod warp;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, RwLock};

use super::lower::Shape;
use super::memory::Memory;
use super::unpoisoned;
use crate::records::Place;
use block::{Block, Progress};
pub(super) use fault::{Cause, Fault};
pub(super) use printf::show;

/// The special registers that a thread keeps, in order.
pub(super) const REGISTERS: [&str; 15] = [
    "tid.x",
    "tid.y",
    "tid.z",
    "ntid.x",
    "ntid.y",
    "ntid.z",
    "ctaid.x",
    "ctaid.y",
    "ctaid.z",
    "nctaid.x",
    "nctaid.y",
    "nctaid.z",
    "dynamic_smem_size",
    "envreg1",
    "envreg2",
];
type Registers = [u32; REGISTERS.len()];

/// A core takes on more blocks while those that it has are spinning, up to this many threads.
const MOST_RESIDENT: u64 = super::properties::RESIDENT_THREADS;
/// A kernel without fibers runs at most this many threads for each claim.
const BATCH: u64 = 1 << 16;

/// Barriers are numbered from 1. Going round one of the first 64 is noticed.
pub(super) fn bit_of_site(site: u32) -> u64 {
    1u64.checked_shl(site.wrapping_sub(1)).unwrap_or(0)
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(super) struct Dim3(pub(super) u32, pub(super) u32, pub(super) u32);

impl Dim3 {
    pub(super) fn count(self) -> u64 {
        u64::from(self.0) * u64::from(self.1) * u64::from(self.2)
    }

    /// The position of the one that is `number`th.
    fn position(self, number: u64) -> Self {
        let (width, height) = (u64::from(self.0), u64::from(self.1));
        Self(
            (number % width) as u32,
            (number / width % height) as u32,
            (number / width / height) as u32,
        )
    }
}

impl std::fmt::Display for Dim3 {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "({},{},{})", self.0, self.1, self.2)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub(super) grid: Dim3,
    pub(super) block: Dim3,
    pub(super) dynamic_shared: usize,
}

/// A kernel in the JIT.
pub(super) struct Compiled {
    pub(super) entry: usize,
    pub(super) shape: Shape,
}

pub(super) struct Launch {
    pub(super) kernel: Arc<Compiled>,
    pub(super) geometry: Geometry,
    pub(super) arguments: Vec<u128>,
    pub(super) memory: Arc<RwLock<Memory>>,
    pub(super) heap_limit: usize,
    /// Where a cooperative launch keeps the grid's barrier; else 0.
    pub(super) workspace: usize,
    pub(super) place: Place,
    pub(super) progress: Shared,
}

/// What the cores of a launch tell each other. Results carry the number of their block.
#[derive(Default)]
pub(super) struct Shared {
    claimed: AtomicU64,
    failed: AtomicBool,
    faults: Mutex<Vec<(u64, Fault)>>,
    output: Mutex<Vec<(u64, Vec<u8>)>>,
}

/// Our own, since a forked process has none of the threads of rayon's global pool.
static HELPERS: LazyLock<Option<rayon::ThreadPool>> = LazyLock::new(|| {
    let others = std::thread::available_parallelism().ok()?.get() - 1;
    (others > 0).then(|| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(others)
            .build()
            .ok()
    })?
});

impl Launch {
    /// Returns what the kernel printed, in the order of its blocks, and its first fault.
    pub(super) fn run(self: &Arc<Self>) -> (Vec<u8>, Option<Fault>) {
        let blocks = self.geometry.grid.count();
        let pool = (blocks > 1).then(|| HELPERS.as_ref()).flatten();
        let cores = pool.map_or(1, |pool| blocks.min(pool.current_num_threads() as u64 + 1));
        match pool {
            None => self.work(1),
            // It may be waiting for a kernel that has yet to get the pool.
            Some(_) if self.kernel.shape.polls => std::thread::scope(|scope| {
                (1..cores).for_each(|_| {
                    _ = std::thread::Builder::new().spawn_scoped(scope, || self.work(cores))
                });
                self.work(cores);
            }),
            Some(pool) => pool.in_place_scope(|scope| {
                (1..cores).for_each(|_| scope.spawn(move |_| self.work(cores)));
                self.work(cores);
            }),
        }
        let mut output = std::mem::take(&mut *unpoisoned(self.progress.output.lock()));
        output.sort_by_key(|&(block, _)| block);
        let faults = std::mem::take(&mut *unpoisoned(self.progress.faults.lock()));
        let first = faults.into_iter().min_by_key(|&(block, _)| block);
        (
            output.into_iter().flat_map(|(_, text)| text).collect(),
            first.map(|(_, fault)| fault),
        )
    }

    fn work(self: &Arc<Self>, cores: u64) {
        let (mut resident, mut spinning) = (VecDeque::<Block>::new(), 0);
        while !self.progress.failed.load(Relaxed) {
            if spinning == resident.len() {
                spinning = 0;
                let has_room =
                    (resident.len() as u64) * self.geometry.block.count() < MOST_RESIDENT;
                match has_room.then(|| self.claim(cores)).flatten() {
                    Some((first, count)) => match Block::new(self, first, count) {
                        Ok(block) => resident.push_front(block),
                        Err(fault) => self.fail(first, fault),
                    },
                    None if resident.is_empty() => return,
                    None => std::thread::yield_now(),
                }
            }
            let Some(mut block) = resident.pop_front() else {
                continue;
            };
            match block.advance() {
                Ok(Progress::Done) => spinning = 0,
                Ok(Progress::Spinning) => {
                    spinning += 1;
                    resident.push_back(block);
                }
                Err(fault) => self.fail(block.number(), fault),
            }
        }
    }

    /// The number of the next block to run, and how many of its row to run with it.
    fn claim(&self, cores: u64) -> Option<(u64, u32)> {
        let Geometry { grid, block, .. } = self.geometry;
        let (all, width) = (grid.count(), u64::from(grid.0));
        let batch = match self.kernel.shape.needs_fibers {
            true => 1,
            false => (all / (8 * cores)).clamp(1, BATCH / block.count()),
        };
        let count = |first| batch.min(width - first % width);
        let next = |first| (first < all).then(|| first + count(first));
        let first = self
            .progress
            .claimed
            .fetch_update(Relaxed, Relaxed, next)
            .ok()?;
        Some((first, count(first) as u32))
    }

    fn fail(&self, block: u64, fault: Fault) {
        unpoisoned(self.progress.faults.lock()).push((block, fault));
        self.progress.failed.store(true, Relaxed);
    }

    fn registers(&self, at: Dim3, thread: Dim3) -> Registers {
        let Geometry {
            grid,
            block,
            dynamic_shared,
        } = self.geometry;
        let (high, low) = ((self.workspace >> 32) as u32, self.workspace as u32);
        [
            thread.0,
            thread.1,
            thread.2,
            block.0,
            block.1,
            block.2,
            at.0,
            at.1,
            at.2,
            grid.0,
            grid.1,
            grid.2,
            dynamic_shared as u32,
            high,
            low,
        ]
    }
}
