//! Lets a launch that repeats a recent one go straight to the runtime, with no lock.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};

const REMEMBERED: usize = 16;

/// Rises whenever a kernel may need linking again, or a launch recording again.
static EPOCH: AtomicU64 = AtomicU64::new(0);

/// What makes two launches alike, at one time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Launch {
    host_stub: usize,
    stream: usize,
    context: Option<u64>,
    epoch: u64,
}

thread_local! {
    /// Each with the kernel's handle.
    static RECENT: RefCell<Vec<(Launch, usize)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn forget_all() {
    EPOCH.fetch_add(1, Ordering::Relaxed);
}

impl Launch {
    pub(crate) fn new(host_stub: usize, stream: usize) -> Self {
        Self {
            host_stub,
            stream,
            context: crate::driver::context_id(),
            epoch: EPOCH.load(Ordering::Relaxed),
        }
    }

    /// The handle that it had last time.
    pub(crate) fn handle(self) -> Option<usize> {
        let find = |recent: &RefCell<Vec<(Self, usize)>>| {
            let recent = recent.borrow();
            Some(recent.iter().find(|(other, _)| *other == self)?.1)
        };
        // A destructor may launch a kernel after this thread's variables are gone.
        RECENT.try_with(find).ok()?
    }

    pub(crate) fn remember(self, handle: usize) {
        let _ = RECENT.try_with(|recent| {
            let mut recent = recent.borrow_mut();
            recent.truncate(REMEMBERED - 1);
            recent.insert(0, (self, handle));
        });
    }
}
