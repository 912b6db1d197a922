//! Runs one launch. Each core claims blocks in order, and runs their threads as fibers.

pub(super) mod barrier;
mod bits;
mod block;
mod cluster;
pub(super) mod directed;
mod fault;
mod fiber;
mod hang;
pub(super) mod lockstep;
pub(super) mod matrix;
pub(super) mod nested;
mod printf;
pub(super) mod regions;
pub(super) mod services;
pub(super) mod shared;
pub(super) mod small;
mod surroundings;
mod textures;
pub(super) mod warp;
pub(super) mod watch;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, RwLock};

use super::geometry::{Dim3, Geometry};
use super::lower::Shape;
use super::memory::Memory;
use super::unpoisoned;
use block::Progress;
use cluster::Cluster;
pub(super) use fault::{Cause, Fault, UNKNOWN_LENGTH};
pub(super) use printf::show;
use warplit_base::checks::Checks;
use warplit_base::records::Place;
use warplit_base::sites::HANG;
use watch::{Findings, Watch};

/// The special registers that a thread keeps, in order.
pub(super) const REGISTERS: [&str; 30] = [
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
    "clusterid.x",
    "clusterid.y",
    "clusterid.z",
    "nclusterid.x",
    "nclusterid.y",
    "nclusterid.z",
    "cluster_ctaid.x",
    "cluster_ctaid.y",
    "cluster_ctaid.z",
    "cluster_nctaid.x",
    "cluster_nctaid.y",
    "cluster_nctaid.z",
    "cluster_ctarank",
    "cluster_nctarank",
    "is_explicit_cluster",
];
/// The positions of some among them.
pub(super) const THREAD_INDEX: usize = 0;
pub(super) const BLOCK_SIZE: usize = 3;
pub(super) const BLOCK_INDEX: usize = 6;
pub(super) const CLUSTER_INDEX: usize = 15;
type Registers = [u32; REGISTERS.len()];

/// A core takes on more blocks while those that it has are spinning, up to this many threads.
const MAX_RESIDENT: u64 = super::properties::RESIDENT_THREADS;
/// A core runs at most this many threads for each claim.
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

/// What a kernel printed, in the order of its blocks, its first fault, and what watching it showed.
pub(super) type Outcome = (Vec<u8>, Option<Fault>, Findings);

/// Gives a faster version of the kernel, with the same checks, once that is worth compiling.
type Improve<'a> = &'a dyn Fn() -> Option<Arc<Compiled>>;

pub(super) struct Launch {
    /// As the script counts.
    pub(super) device: usize,
    pub(super) kernel: Arc<Compiled>,
    pub(super) geometry: Geometry,
    /// How many blocks each cluster has, if the launch or the kernel says.
    pub(super) cluster: Option<Dim3>,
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
    pub(super) runtime: Option<Arc<dyn nested::DeviceRuntime>>,
    claimed: AtomicU64,
    failed: AtomicBool,
    /// A version of the kernel that was compiled during the launch, for the blocks that were left.
    improved: OnceLock<Arc<Compiled>>,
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
    pub(super) fn run(self: &Arc<Self>, improve: Improve) -> Outcome {
        let watch = Watch::new(self);
        let run = || {
            if watch.is_some() {
                self.work(0, watch.as_ref(), improve);
            }
            self.share_among_cores(watch.as_ref(), improve);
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

    fn share_among_cores(self: &Arc<Self>, watch: Option<&Arc<Watch>>, improve: Improve) {
        let blocks = self.clusters().count() - self.ledger.claimed.load(Relaxed);
        let pool = (blocks > 1).then(|| HELPERS.as_ref()).flatten();
        let cores = pool.map_or(1, |pool| blocks.min(pool.current_num_threads() as u64 + 1));
        let help = || self.work(cores, watch, &|| None);
        match pool {
            None => self.work(1, watch, improve),
            // It may be waiting for a kernel that has yet to get the pool.
            Some(_) if self.kernel.shape.polls => std::thread::scope(|scope| {
                (1..cores).for_each(|_| _ = std::thread::Builder::new().spawn_scoped(scope, help));
                self.work(cores, watch, improve);
            }),
            Some(pool) => pool.in_place_scope(|scope| {
                (1..cores).for_each(|_| scope.spawn(move |_| help()));
                self.work(cores, watch, improve);
            }),
        }
    }

    /// With no `cores`, it runs only the first blocks, which the watch wants in order.
    fn work(self: &Arc<Self>, cores: u64, watch: Option<&Arc<Watch>>, improve: Improve) {
        let (mut resident, mut spinning) = (VecDeque::<Cluster>::new(), 0);
        while !self.ledger.failed.load(Relaxed) {
            if spinning == resident.len() {
                if cores == 0 && resident.is_empty() && !watch.is_some_and(|it| it.is_in_order()) {
                    return;
                }
                spinning = 0;
                let each = self.geometry.block.count() * self.cluster_size().count();
                let has_room = (resident.len() as u64) * each < MAX_RESIDENT;
                let version = self.version(improve);
                let singly = !version.shape.runs_in_batches()
                    || (watch.is_some() && (cores == 0 || !version.shape.is_lockstep));
                match has_room.then(|| self.claim(cores, singly)).flatten() {
                    Some((first, count)) => {
                        match Cluster::new(self, version, (first, count), watch) {
                            Ok(cluster) => resident.push_front(cluster),
                            Err(fault) => self.fail(first, fault),
                        }
                    }
                    None if resident.is_empty() => return,
                    None => std::thread::yield_now(),
                }
            }
            let Some(mut cluster) = resident.pop_front() else {
                continue;
            };
            match cluster.advance() {
                Ok(Progress::Done) => spinning = 0,
                Ok(Progress::Spinning | Progress::Blocked) => {
                    if HANG.take() {
                        let blocks = cluster.0.iter_mut();
                        blocks.for_each(|block| hang::report(&self.place, block));
                    }
                    spinning += 1;
                    resident.push_back(cluster);
                }
                Err((block, fault)) => self.fail(block, fault),
            }
        }
    }

    fn cluster_size(&self) -> Dim3 {
        self.cluster.unwrap_or(Dim3::ONE)
    }

    fn clusters(&self) -> Dim3 {
        self.geometry.grid.tiled(self.cluster_size())
    }

    /// The best version of the kernel so far. A better one is sought only while blocks are left.
    fn version(&self, improve: Improve) -> &Arc<Compiled> {
        let Ledger {
            improved, claimed, ..
        } = &self.ledger;
        if improved.get().is_none()
            && claimed.load(Relaxed) < self.clusters().count()
            && let Some(better) = improve()
        {
            improved.get_or_init(|| better);
        }
        improved.get().unwrap_or(&self.kernel)
    }

    /// The number of the next cluster to run, and how many of its row to run with it.
    fn claim(&self, cores: u64, singly: bool) -> Option<(u64, u32)> {
        let (grid, block) = (self.clusters(), self.geometry.block);
        let (all, width) = (grid.count(), u64::from(grid.0));
        let batch = match singly || self.cluster.is_some() {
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

    /// For the first thread of the block `number`.
    fn registers(&self, number: u64) -> Registers {
        let (Geometry { grid, block, .. }, cluster) = (self.geometry, self.cluster_size());
        let (at, workspace) = (grid.position(number), self.workspace);
        let dynamic_shared = self.geometry.dynamic_shared as u32;
        let rank = cluster.number_of(at.within(cluster)) as u32;
        let triples = [
            [0; 3],
            block.sides(),
            at.sides(),
            grid.sides(),
            [dynamic_shared, (workspace >> 32) as u32, workspace as u32],
            at.tiled(cluster).sides(),
            self.clusters().sides(),
            at.within(cluster).sides(),
            cluster.sides(),
            [rank, cluster.count() as u32, self.cluster.is_some().into()],
        ];
        std::array::from_fn(|index| triples[index / 3][index % 3])
    }
}
