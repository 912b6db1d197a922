//! Waiting for work that has a thread of its own.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::unpoisoned;

/// Tells when some work on another thread is done.
#[derive(Clone, Default)]
pub(crate) struct Ticket {
    done: Arc<Mutex<bool>>,
    changed: Arc<Condvar>,
}

impl Ticket {
    pub(crate) fn is_done(&self) -> bool {
        *unpoisoned(self.done.lock())
    }

    pub(super) fn wait_for(&self, time: Duration) {
        let done = unpoisoned(self.done.lock());
        drop(self.changed.wait_timeout_while(done, time, |done| !*done));
    }

    pub(crate) fn wait(&self) {
        self.wait_for(Duration::MAX);
    }

    pub(super) fn finish(&self) {
        *unpoisoned(self.done.lock()) = true;
        self.changed.notify_all();
    }
}
