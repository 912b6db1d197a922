//! Runs one launch. Each core claims blocks in order, and runs their threads as fibers.

mod bits;
mod block;
pub(super) mod directed;
mod fault;
mod fiber;
mod hang;
pub(super) mod matrix;
mod printf;
pub(super) mod services;
pub(super) mod shared;
pub(super) mod small;
mod surroundings;
mod textures;
pub(super) mod warp;
pub(super) mod watch;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, RwLock};

use super::geometry::{Dim3, Geometry};
use super::lower::Shape;
use super::memory::Memory;
use super::unpoisoned;
use block::{Block, Progress};
pub(super) use fault::{Cause, Fault};
pub(super) use printf::show;
use warplit_base::checks::Checks;
use warplit_base::records::Place;
use warplit_base::sites::HANG;
use watch::{Findings, Watch};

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
const MAX_RESIDENT: u64 = super::properties::RESIDENT_THREADS;
/// A kernel without fibers runs at most this many threads for each claim.
const BATCH: u64 = 1 << 16;
/// And at least this many claims are left for each core, so that the cores end together.
const CLAIMS_PER_CORE: u64 = 8;

/// Barriers are numbered from 1. Going round one of the first 64 is noticed.
pub(super) fn bit_of_site(site: u32) -> u64 {
    1u64.checked_shl(site.wrapping_sub(1)).unwrap_or(0)
}

/// A kernel in the JIT.
pub(super) struct Compiled {
    pub(super) entry: usize,
    pub(super) shape: Shape,
}

pub(super) struct Launch {
    /// As the script counts.
    pub(super) device: usize,
    pub(super) kernel: Arc<Compiled>,
    pub(super) geometry: Geometry,
    pub(super) arguments: Vec<u128>,
    pub(super) memory: Arc<RwLock<Memory>>,
    pub(super) heap_limit: usize,
    /// Where a cooperative launch keeps the grid's barrier; else 0.
    pub(super) workspace: usize,
    pub(super) place: Place,
    pub(super) checks: Checks,
    /// Whether work on another stream could race with it.
    pub(super) has_other_streams: bool,
    pub(super) ledger: Ledger,
}

/// What the cores of a launch tell each other. Results carry the number of their block.
#[derive(Default)]
pub(super) struct Ledger {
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
    /// Returns what the kernel printed, in the order of its blocks, its first fault, and what
    /// watching it showed.
    pub(super) fn run(self: &Arc<Self>) -> (Vec<u8>, Option<Fault>, Findings) {
        let watch = Watch::new(self);
        let run = || {
            if watch.is_some() {
                self.work(0, watch.as_ref());
            }
            self.share_among_cores(watch.as_ref());
        };
        match self.kernel.shape.polls {
            true => HANG.listening(run),
            false => run(),
        }
        let mut output = std::mem::take(&mut *unpoisoned(self.ledger.output.lock()));
        output.sort_by_key(|&(block, _)| block);
        let output = output.into_iter().flat_map(|(_, text)| text).collect();
        let faults = std::mem::take(&mut *unpoisoned(self.ledger.faults.lock()));
        let first = faults.into_iter().min_by_key(|&(block, _)| block);
        (
            output,
            first.map(|(_, fault)| fault),
            Watch::findings(watch),
        )
    }

    fn share_among_cores(self: &Arc<Self>, watch: Option<&Arc<Watch>>) {
        let blocks = self.geometry.grid.count() - self.ledger.claimed.load(Relaxed);
        let pool = (blocks > 1).then(|| HELPERS.as_ref()).flatten();
        let cores = pool.map_or(1, |pool| blocks.min(pool.current_num_threads() as u64 + 1));
        match pool {
            None => self.work(1, watch),
            // It may be waiting for a kernel that has yet to get the pool.
            Some(_) if self.kernel.shape.polls => std::thread::scope(|scope| {
                (1..cores).for_each(|_| {
                    _ = std::thread::Builder::new().spawn_scoped(scope, || self.work(cores, watch))
                });
                self.work(cores, watch);
            }),
            Some(pool) => pool.in_place_scope(|scope| {
                (1..cores).for_each(|_| scope.spawn(move |_| self.work(cores, watch)));
                self.work(cores, watch);
            }),
        }
    }

    /// With no `cores`, it runs only the first blocks, which the watch wants in order.
    fn work(self: &Arc<Self>, cores: u64, watch: Option<&Arc<Watch>>) {
        let (mut resident, mut spinning) = (VecDeque::<Block>::new(), 0);
        while !self.ledger.failed.load(Relaxed) {
            if spinning == resident.len() {
                if cores == 0 && resident.is_empty() && !watch.is_some_and(|it| it.is_in_order()) {
                    return;
                }
                spinning = 0;
                let has_room = (resident.len() as u64) * self.geometry.block.count() < MAX_RESIDENT;
                match has_room
                    .then(|| self.claim(cores, watch.is_some()))
                    .flatten()
                {
                    Some((first, count)) => match Block::new(self, first, count, watch) {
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
                    if HANG.take() {
                        hang::report(&self.place, block.fibers());
                    }
                    spinning += 1;
                    resident.push_back(block);
                }
                Err(fault) => self.fail(block.number(), fault),
            }
        }
    }

    /// The number of the next block to run, and how many of its row to run with it.
    fn claim(&self, cores: u64, singly: bool) -> Option<(u64, u32)> {
        let Geometry { grid, block, .. } = self.geometry;
        let (all, width) = (grid.count(), u64::from(grid.0));
        let batch = match singly || self.kernel.shape.needs_fibers {
            true => 1,
            false => (all / (CLAIMS_PER_CORE * cores)).clamp(1, BATCH / block.count()),
        };
        let count = |first| batch.min(width - first % width);
        let next = |first| (first < all).then(|| first + count(first));
        let first = self
            .ledger
            .claimed
            .fetch_update(Relaxed, Relaxed, next)
            .ok()?;
        Some((first, count(first) as u32))
    }

    fn fail(&self, block: u64, fault: Fault) {
        unpoisoned(self.ledger.faults.lock()).push((block, fault));
        self.ledger.failed.store(true, Relaxed);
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
