//! What the threads of a block have in common: shared memory, the pages of their stacks, output.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use super::watch::BlockWatch;
use super::{Fault, Launch, matrix, shared};
use crate::pages::{PAGE, Pages, Protection};
use crate::unpoisoned;
use warplit_base::checks::Check;

/// The stack that the services need, below the kernel's own frames.
pub(super) const SERVICE_STACK: usize = 96 << 10;
/// Makes the tops of the stacks fall in different cache sets.
const STAGGER: usize = 320;

/// Addresses that a kernel may use, and how far their bytes are.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub(super) start: usize,
    pub(super) size: usize,
    pub(super) shift: usize,
}

pub(super) struct Surroundings {
    pub(super) launch: Arc<Launch>,
    /// Of the block.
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
    pub(super) output: RefCell<Vec<u8>>,
    pub(super) tensor_cores: RefCell<matrix::TensorCores>,
    pub(super) watch: Option<BlockWatch>,
}

thread_local! {
    /// Those of this core's last block, which are already in memory.
    static SPARE_PAGES: Cell<Option<Pages>> = const { Cell::new(None) };
}

impl Surroundings {
    pub(super) fn new(
        launch: &Arc<Launch>,
        number: u64,
        threads: usize,
        watch: Option<BlockWatch>,
    ) -> Result<Self, Fault> {
        let frames = 2 * launch.kernel.shape.stack_size;
        let stack_size = (frames + SERVICE_STACK).next_multiple_of(PAGE) + STAGGER;
        let (slots, shared_size) = shared::layout(launch);
        let size = shared_size + threads * stack_size;
        let spare = SPARE_PAGES
            .take()
            .filter(|pages| pages.range().len() >= size);
        let pages = spare
            .or_else(|| Pages::reserve(size, Protection::Open))
            .ok_or_else(Fault::out_of_memory)?;
        let start = pages.range().start;
        if launch.checks.has(Check::Unset) {
            pages.fill_unset(start + slots[0].end..start + shared_size);
        }
        let extent = |(slot, bytes): (usize, Range<usize>)| Extent {
            start: shared::address_of(slot),
            size: bytes.len(),
            shift: (start + bytes.start).wrapping_sub(shared::address_of(slot)),
        };
        Ok(Self {
            launch: launch.clone(),
            number,
            pages: Some(pages),
            shared: slots.into_iter().enumerate().map(extent).collect(),
            stacks: start + shared_size..start + size,
            stack_size,
            recent: Default::default(),
            passed: Cell::new(0),
            output: RefCell::default(),
            tensor_cores: RefCell::default(),
            watch,
        })
    }

    pub(super) fn stack_of(&self, thread: usize) -> Range<usize> {
        let bottom = self.stacks.start + thread * self.stack_size;
        bottom..bottom + self.stack_size
    }
}

impl Drop for Surroundings {
    fn drop(&mut self) {
        SPARE_PAGES.set(self.pages.take());
        let output = self.output.take();
        if !output.is_empty() {
            unpoisoned(self.launch.ledger.output.lock()).push((self.number, output));
        }
    }
}
