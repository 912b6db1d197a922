//! What the threads of a block have in common: shared memory, the pages of their stacks, output.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use super::warp::{Collective, LANES};
use super::watch::BlockWatch;
use super::{Compiled, Fault, Launch, matrix, shared};
use crate::pages::{PAGE, Pages, Protection};
use crate::unpoisoned;
use warplit_base::checks::Check;

/// The stack that the services need, below the kernel's own frames.
pub(super) const SERVICE_STACK: usize = 96 << 10;
/// Makes the tops of the stacks fall in different cache sets.
const STAGGER: usize = 320;
/// Enough for the largest cluster.
const MAX_SPARE: usize = 16;

/// Addresses that a kernel may use, and how far their bytes are.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) start: usize,
    pub(super) size: usize,
    pub(super) shift: usize,
}

impl Extent {
    /// The same bytes, under another address.
    pub(super) fn seen_at(self, start: usize) -> Self {
        Self {
            start,
            size: self.size,
            shift: self.bytes().start.wrapping_sub(start),
        }
    }

    fn bytes(self) -> Range<usize> {
        let first = self.start.wrapping_add(self.shift);
        first..first + self.size
    }
}

/// What each thread has asked of a warp instruction, and what it is told when it next runs.
pub(super) struct Exchange {
    pub(super) collectives: Vec<Collective>,
    pub(super) answers: Vec<u64>,
}

pub(super) struct Surroundings {
    pub(super) launch: Arc<Launch>,
    /// The version of the launch's kernel that the block runs.
    pub(super) version: Arc<Compiled>,
    /// Of the block, or of the first if its fibers run several.
    pub(super) number: u64,
    /// Shared memory, and then the stacks.
    pages: Option<Pages>,
    pub(super) shared: Vec<Extent>,
    pub(super) stacks: Range<usize>,
    stack_size: usize,
    /// The allocations last used, which spare a lock.
    pub(super) recent: [Cell<Extent>; 8],
    /// The barriers that some thread has left behind for good.
    pub(super) passed: Cell<u64>,
    pub(super) exchange: RefCell<Exchange>,
    pub(super) output: RefCell<Vec<u8>>,
    pub(super) tensor_cores: RefCell<matrix::TensorCores>,
    pub(super) watch: Option<BlockWatch>,
}

thread_local! {
    /// Those of this core's last blocks, which are already in memory.
    static SPARE_PAGES: RefCell<Vec<Pages>> = const { RefCell::new(Vec::new()) };
}

impl Surroundings {
    pub(super) fn new(
        launch: &Arc<Launch>,
        version: &Arc<Compiled>,
        number: u64,
        watch: Option<BlockWatch>,
    ) -> Result<Self, Fault> {
        let frames = 2 * version.shape.stack_size;
        let stack_size = (frames + SERVICE_STACK).next_multiple_of(PAGE) + STAGGER;
        let (slots, shared_size) = shared::layout(launch);
        let (threads, width) = version.shape.turns(launch.geometry.block);
        let size = shared_size + threads.div_ceil(width) * stack_size;
        let spare = SPARE_PAGES
            .with_borrow_mut(Vec::pop)
            .filter(|pages| pages.range().len() >= size);
        let pages = spare
            .or_else(|| Pages::reserve(size, Protection::Open))
            .ok_or_else(Fault::out_of_memory)?;
        let start = pages.range().start;
        let extent = |(slot, bytes): (usize, Range<usize>)| Extent {
            start: shared::address_of(slot),
            size: bytes.len(),
            shift: (start + bytes.start).wrapping_sub(shared::address_of(slot)),
        };
        Ok(Self {
            launch: launch.clone(),
            version: version.clone(),
            number,
            pages: Some(pages),
            shared: slots.into_iter().enumerate().map(extent).collect(),
            stacks: start + shared_size..start + size,
            stack_size,
            recent: Default::default(),
            passed: Cell::new(0),
            exchange: RefCell::new(Exchange {
                collectives: vec![Collective::default(); threads],
                answers: vec![0; threads.next_multiple_of(LANES)],
            }),
            output: RefCell::default(),
            tensor_cores: RefCell::default(),
            watch,
        })
    }

    /// Makes them as a new block finds them.
    pub(super) fn start(&self) {
        self.passed.set(0);
        if let Some(pages) = &self.pages
            && self.launch.checks.has(Check::Unset)
        {
            pages.fill_unset(self.shared[0].bytes().end..self.stacks.start);
        }
    }

    pub(super) fn answer(&self, thread: usize) -> u64 {
        self.exchange.borrow().answers[thread]
    }

    pub(super) fn stack_of(&self, fiber: usize) -> Range<usize> {
        let bottom = self.stacks.start + fiber * self.stack_size;
        bottom..bottom + self.stack_size
    }
}

impl Drop for Surroundings {
    fn drop(&mut self) {
        SPARE_PAGES.with_borrow_mut(|spare| {
            spare.extend(self.pages.take().filter(|_| spare.len() < MAX_SPARE));
        });
        let output = self.output.take();
        if !output.is_empty() {
            unpoisoned(self.launch.ledger.output.lock()).push((self.number, output));
        }
    }
}
