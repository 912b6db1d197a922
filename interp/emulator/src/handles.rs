//! The numbers by which a script knows devices and the runtime's objects.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use warplit_base::settings::MAX_CPU_DEVICES as MAX_DEVICES;

thread_local! {
    /// What `cudaSetDevice` chose.
    pub(crate) static CURRENT_DEVICE: Cell<usize> = const { Cell::new(0) };
}

/// A number that stands for a stream, an event, a graph or the like, and is never used again.
/// They rise, and each is followed by a free number for each device.
pub(crate) fn fresh_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x100);
    NEXT.fetch_add(MAX_DEVICES, Ordering::Relaxed)
}
