//! Follows the accesses of a launch, to find races and uses of unset memory.
//!
//! A kernel lists its accesses in its block's log. Whenever that is full, or the order among the
//! threads is about to change, the list is compared with the [`shadow`] of memory. So the shadow
//! sees the accesses in an order that the barriers and flags allow, though not in the real one.

#[cfg(test)]
mod agreement;
mod cell;
mod cluster;
mod follower;
mod footprint;
mod knowledge;
mod line;
mod order;
mod report;
mod services;
mod shadow;
mod sites;
pub(crate) mod unset;

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use cluster::{Clusters, Member};
use follower::{BlockState, Follower, Log};
pub(crate) use footprint::{Footprint, Overlap, Witness};
use knowledge::Knowledge;
pub(crate) use line::LINE;
use order::Clock;
pub(crate) use report::Bug;
pub(super) use services::services;
use shadow::Shadow;
use sites::Followed;
pub(crate) use sites::{Action, Hazard, Root, Site, Sites};

use super::fiber::Thread;
use super::warp::LANES;
use super::{Launch, shared};
use crate::pages::PAGE;
use crate::unpoisoned;

/// After launches that took this many threads and accesses, a kernel is no longer followed, unless
/// the checks are to be thorough.
pub(crate) const BUDGET: u64 = 1 << 28;
/// So many are followed on one core, so that a small launch always draws the same report.
const IN_ORDER: u64 = 1 << 12;
const SHARDS: usize = 61;

/// What was learnt of a launch.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) bug: Option<Bug>,
    /// What may be a bug, or may be on purpose.
    pub(crate) doubt: Option<Bug>,
    pub(crate) footprint: Footprint,
    /// How much of the budget it took.
    pub(crate) cost: u64,
}

/// The state of a launch.
pub(super) struct Watch {
    launch: Arc<Launch>,
    followed: Followed,
    /// Whether a block has ended whose verdict on shared memory holds for the others.
    has_precedent: AtomicBool,
    shadow: Shadow,
    clusters: Clusters,
    /// What strong writes have left at each address, for other blocks.
    released: [Mutex<FxHashMap<usize, Knowledge>>; SHARDS],
    /// That of the lowest block that has one.
    bug: Mutex<Option<(u32, Bug)>>,
    /// Likewise, one that is only worth a warning.
    doubt: Mutex<Option<(u32, Bug)>>,
    has_bug: AtomicBool,
    cost: AtomicU64,
}

/// The state of one block.
pub(super) struct BlockWatch {
    launch: Arc<Watch>,
    /// Of the block that is running, since one watch serves a batch of them.
    number: Cell<u32>,
    member: Option<Member>,
    follows_all: bool,
    /// How often it has arrived at the grid's barrier.
    rounds: Cell<u8>,
    /// A bit for each warp whose lanes may have something to learn from each other.
    unmet: Cell<u32>,
    log: RefCell<Log>,
    state: Box<RefCell<BlockState>>,
    traces: RefCell<unset::Traces>,
}

thread_local! {
    /// That of this core's last block.
    static SPARE_LOG: Cell<Log> = Cell::default();
}

fn keep_first(first: &Mutex<Option<(u32, Bug)>>, block: u32, bug: impl FnOnce() -> Bug) {
    let mut first = unpoisoned(first.lock());
    if first.as_ref().is_none_or(|&(known, _)| block < known) {
        *first = Some((block, bug()));
    }
}

impl Watch {
    /// `None` if the kernel does not tell of its accesses.
    pub(super) fn new(launch: &Arc<Launch>) -> Option<Arc<Self>> {
        let watch = || Self {
            launch: launch.clone(),
            followed: Followed::new(launch),
            has_precedent: AtomicBool::new(false),
            shadow: Shadow::default(),
            clusters: Clusters::default(),
            released: std::array::from_fn(|_| Mutex::default()),
            bug: Mutex::default(),
            doubt: Mutex::default(),
            has_bug: AtomicBool::new(false),
            cost: AtomicU64::new(0),
        };
        launch.kernel.shape.is_watched.then(|| Arc::new(watch()))
    }

    /// Whether the next block should still run alone.
    pub(super) fn is_in_order(&self) -> bool {
        let geometry = self.launch.geometry;
        // Blocks that wait for each other would all end up on the first core.
        let is_crowded = self.launch.kernel.shape.polls
            && geometry.grid.count().saturating_mul(geometry.block.count()) > IN_ORDER;
        !is_crowded && self.cost.load(Relaxed) < IN_ORDER
    }

    pub(super) fn block(self: &Arc<Self>, number: u64) -> BlockWatch {
        BlockWatch {
            launch: self.clone(),
            number: Cell::new(number as u32),
            member: self.clusters.join(&self.launch, number),
            rounds: Cell::new(0),
            unmet: Cell::new(0),
            follows_all: !self.has_precedent.load(Relaxed),
            log: RefCell::new(SPARE_LOG.take()),
            state: Box::new(RefCell::new(BlockState::new(number as u32))),
            traces: RefCell::default(),
        }
    }

    fn report(&self, block: u32, bug: impl FnOnce() -> Bug) {
        self.has_bug.store(true, Relaxed);
        keep_first(&self.bug, block, bug);
    }

    /// Once every block has ended.
    pub(super) fn findings(watch: Option<Arc<Self>>) -> Findings {
        let findings = |watch: Self| Findings {
            bug: unpoisoned(watch.bug.into_inner()).map(|(_, bug)| bug),
            doubt: unpoisoned(watch.doubt.into_inner()).map(|(_, bug)| bug),
            footprint: Footprint(watch.shadow.into_pages()),
            cost: watch.cost.into_inner(),
        };
        watch
            .and_then(Arc::into_inner)
            .map(findings)
            .unwrap_or_default()
    }

    fn is_allocated(&self, page: usize) -> bool {
        let memory = unpoisoned(self.launch.memory.read());
        memory.has_held(page..page + PAGE)
    }
}

impl BlockWatch {
    #[inline(always)]
    fn followed(&self) -> &[Action] {
        match self.follows_all {
            true => &self.launch.followed.at_first,
            false => &self.launch.followed.later,
        }
    }

    /// Adds accesses by the warp of `thread` to the log.
    #[inline(always)]
    fn tell(&self, thread: u16, add: impl FnOnce(&mut Log)) {
        self.unmet
            .update(|all| all | 1 << (usize::from(thread) / LANES));
        let mut log = self.log.borrow_mut();
        add(&mut log);
        if log.is_full() {
            drop(log);
            self.take_in();
        }
    }

    #[inline(always)]
    fn flush(&self) {
        if !self.log.borrow().is_empty() {
            self.take_in();
        }
    }

    fn take_in(&self) {
        let (watch, log) = (&*self.launch, &mut *self.log.borrow_mut());
        if !watch.has_bug.load(Relaxed) {
            let state = &mut *self.state.borrow_mut();
            let outcome = Follower::new(state, watch, self.member.as_ref()).note_all(log);
            if let Err(race) = outcome {
                watch.report(self.number.get(), || report::race(&watch.launch, race));
            }
        }
        log.clear();
    }

    fn end_block(&self) {
        self.flush();
        let (watch, state) = (&*self.launch, &mut *self.state.borrow_mut());
        state.cost += watch.launch.geometry.block.count();
        if let Some(race) = state.doubt.take() {
            keep_first(&watch.doubt, self.number.get(), || {
                report::race(&watch.launch, race)
            });
        }
        if self.follows_all && !state.excuses.used_values && !watch.has_precedent.load(Relaxed) {
            watch.has_precedent.store(true, Relaxed);
        }
    }

    /// Goes on to the block `number` of its batch. Returns whether that is another.
    fn begin_block(&self, number: u32) -> bool {
        let is_next = number != self.number.get();
        if is_next {
            self.end_block();
            self.number.set(number);
            self.state.borrow_mut().begin(number);
            self.traces.take();
            self.unmet.set(0);
        }
        is_next
    }

    /// Changes the order among the threads, after what they have done so far.
    #[inline(always)]
    fn with_clock<T>(&self, change: impl FnOnce(&mut Clock) -> T) -> T {
        self.flush();
        self.unmet.set(u32::MAX);
        change(&mut self.state.borrow_mut().clock)
    }

    /// All live threads have reached a barrier, and wait at it.
    pub(super) fn barrier(&self) {
        self.with_clock(Clock::pass_barrier);
        self.unmet.set(0);
    }

    /// A thread has reached a barrier that has a count, or at which it does not wait.
    pub(super) fn arrive(&self, barrier: usize, thread: usize) {
        self.with_clock(|clock| clock.arrive(thread, barrier));
    }

    /// Such a barrier lets `threads` go on.
    pub(super) fn leave(&self, barrier: usize, threads: &[usize]) {
        self.with_clock(|clock| clock.leave(threads, barrier));
    }

    #[inline(always)]
    pub(super) fn meet(&self, warp: usize, group: u32, everyone: bool) {
        let unmet = self.unmet.get();
        if unmet >> warp & 1 == 1 {
            self.with_clock(|clock| clock.meet(warp, group, everyone));
            self.unmet.set(unmet & !(u32::from(everyone) << warp));
        }
    }

    /// Where a strong access to `address` leaves and finds what it passes on. Each round of the
    /// grid's barrier has a place of its own, so that a slow block learns nothing from the next.
    fn channel(&self, address: usize, is_arrival: bool) -> usize {
        const WORKSPACE: usize = 8;
        const ADDRESS_BITS: u32 = 48;
        if let Some(member) = self
            .member
            .as_ref()
            .filter(|_| shared::slot_of(address).is_some())
        {
            return member.channel(address);
        }
        if address.wrapping_sub(self.launch.launch.workspace) >= WORKSPACE {
            return address;
        }
        self.rounds
            .update(|rounds| rounds.wrapping_add(is_arrival.into()));
        address | usize::from(self.rounds.get() % 4) << ADDRESS_BITS
    }

    /// The barrier of the cluster that has these blocks opens.
    pub(super) fn cluster_barrier<'w>(blocks: impl Iterator<Item = &'w Self> + Clone) {
        // No memory is there.
        let key = blocks
            .clone()
            .next()
            .map_or(0, |first| !(first.number.get() as usize));
        for block in blocks.clone() {
            block.barrier();
            block.with_clock(|clock| clock.fence(0, false));
            block.release(0, key);
        }
        for block in blocks {
            block.acquire(0, key);
            block.barrier();
        }
    }

    fn release(&self, thread: u16, address: usize) {
        // Code commonly arrives at another block's barrier with the scope of its own.
        let is_near = shared::slot_of(address).is_some();
        let address = self.channel(address, true);
        let told = self.with_clock(|clock| clock.release(thread.into(), address, is_near));
        if !told.is_empty() && shared::slot_of(address).is_none() {
            let mut shard = unpoisoned(self.launch.released[address % SHARDS].lock());
            shard.entry(address).or_default().join(&told);
        }
    }

    fn acquire(&self, thread: u16, address: usize) {
        let address = self.channel(address, false);
        let shard = &self.launch.released[address % SHARDS];
        let told = unpoisoned(shard.lock()).get(&address).cloned();
        self.with_clock(|clock| clock.acquire(thread.into(), address, &told.unwrap_or_default()));
    }
}

impl Drop for BlockWatch {
    fn drop(&mut self) {
        self.end_block();
        SPARE_LOG.set(self.log.take());
        self.launch
            .cost
            .fetch_add(self.state.borrow().cost, Relaxed);
    }
}

impl Thread {
    /// `None` once the launch has a bug.
    fn watch(&self) -> Option<&BlockWatch> {
        let watch = self.block.watch.as_ref();
        watch.filter(|watch| !watch.launch.has_bug.load(Relaxed))
    }
}
