//! Finds the launch behind a fault without waiting for any kernel.
//!
//! Launches are put in batches, and after a batch its stream writes a count to host memory. A fault
//! stops every stream, so the culprit is in the earliest batch whose count never came. A write costs
//! as much as a launch, so a batch ends only with its input, or before a kernel that is new to it.

use std::collections::{HashSet, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};

use crate::runtime::Runtime;
use crate::{driver, repeats};
use warplit_base::records::{Diagnostic, Place, Severity};
use warplit_base::sites::with_advice;
use warplit_device::Code;
use warplit_llvm::demangle;

/// Batches past this many unfinished ones go unrecorded.
const SLOTS: usize = 4096;

/// The errors after which a context is unusable: ECC, illegal address, timeout, assert, and so on.
pub(crate) fn is_fault(status: i32) -> bool {
    matches!(
        status,
        214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911
    )
}

/// The launches of one input on one stream.
struct Batch {
    place: Place,
    /// Their host stubs, each with its name. A graph has none.
    kernels: Vec<(usize, Option<String>)>,
    stream: usize,
    /// The count that its stream is to write. `None` while it is open.
    number: Option<u32>,
}

/// Those of one context.
#[derive(Default)]
pub(crate) struct Launches {
    pub(crate) device: i32,
    finished: &'static [AtomicU32],
    unfinished: VecDeque<Batch>,
    /// The host stubs that the running input has launched.
    seen: HashSet<usize>,
    count: u32,
    blamed: bool,
}

impl Launches {
    /// Comes before a launch, since nothing can be allocated after a fault. With `may_part`, a write
    /// may come between this launch and the one before.
    pub(crate) fn prepare(&mut self, runtime: &Runtime, host_stub: usize, may_part: bool) {
        if self.finished.is_empty() {
            let _capture = runtime.outside_capture();
            (self.device, self.finished) = (runtime.current_device(), runtime.mapped_words(SLOTS));
        }
        if self.seen.insert(host_stub) && may_part {
            self.close(|_| true);
        }
    }

    /// Returns whether the launch was in an open batch already.
    pub(crate) fn record(&mut self, code: &Code, host_stub: usize, stream: usize) -> bool {
        let is_open = |batch: &Batch| batch.number.is_none() && batch.stream == stream;
        let open = self.unfinished.iter().rposition(is_open);
        let has_it = |at: usize| {
            self.unfinished[at]
                .kernels
                .iter()
                .any(|(stub, _)| *stub == host_stub)
        };
        let is_known = open.is_some_and(has_it);
        if is_known || driver::is_capturing(stream) {
            return is_known;
        }
        let kernel = (host_stub, code.name_of_stub(host_stub).map(String::from));
        match open {
            Some(at) => self.unfinished[at].kernels.push(kernel),
            None if self.unfinished.len() < self.finished.len() => {
                self.unfinished.push_back(Batch {
                    place: code.place.clone(),
                    kernels: vec![kernel],
                    stream,
                    number: None,
                })
            }
            None => {}
        }
        false
    }

    /// Ends the open batches of the streams that pass `test`.
    pub(crate) fn close(&mut self, test: impl Fn(usize) -> bool) {
        repeats::forget_all();
        while self
            .unfinished
            .front()
            .is_some_and(|batch| self.has_finished(batch))
        {
            self.unfinished.pop_front();
        }
        self.unfinished.retain_mut(|batch| {
            if batch.number.is_some() || !test(batch.stream) || driver::is_capturing(batch.stream) {
                return true;
            }
            self.count = self.count.wrapping_add(1);
            batch.number = Some(self.count);
            let word = &self.finished[self.count as usize % SLOTS];
            let status = driver::write_when_reached(batch.stream, word, self.count);
            // A quick kernel may have faulted already.
            status == 0 || is_fault(status)
        });
    }

    /// A write after one of the `releasing` kernels would keep the next from overlapping it.
    pub(crate) fn end_input(&mut self, releasing: &HashSet<usize>) {
        self.seen.clear();
        let is_awaited = |batch: &&Batch| {
            let last = batch.kernels.last();
            batch.number.is_none() && last.is_some_and(|(stub, _)| releasing.contains(stub))
        };
        let open = self.unfinished.iter().filter(is_awaited);
        let open = Vec::from_iter(open.map(|batch| batch.stream));
        self.close(|stream| !open.contains(&stream));
    }

    /// The device is idle, and has not faulted.
    pub(crate) fn all_finished(&mut self) {
        repeats::forget_all();
        self.unfinished.clear();
    }

    /// The host memory that `prepare` allocated.
    pub(crate) fn memory(&self) -> Option<usize> {
        self.finished.first().map(|word| word.as_ptr() as usize)
    }

    fn has_finished(&self, batch: &Batch) -> bool {
        let came =
            |number| self.finished[number as usize % SLOTS].load(Ordering::Acquire) == number;
        batch.number.is_some_and(came)
    }

    /// The report of a fault, the first time. `now` is blamed if no launch of the script's can be.
    pub(crate) fn blame(&mut self, fault: &str, now: &Place) -> Vec<Diagnostic> {
        if std::mem::replace(&mut self.blamed, true) {
            return Vec::new();
        }
        let mut suspects: Vec<&Batch> = Vec::new();
        for launch in self
            .unfinished
            .iter()
            .filter(|launch| !self.has_finished(launch))
        {
            if suspects
                .iter()
                .all(|earlier| earlier.stream != launch.stream)
            {
                suspects.push(launch);
            }
        }
        let what = |batch: &Batch| {
            let name = |(_, name): &(_, Option<String>)| {
                name.as_ref().map_or("the work".into(), |name| {
                    format!("kernel '{}'", demangle(name))
                })
            };
            Vec::from_iter(batch.kernels.iter().map(name)).join(" or ")
        };
        let Some((first, others)) = suspects.split_first() else {
            return vec![Diagnostic::error(
                now,
                format!("the GPU faulted by this point: {fault}"),
            )];
        };
        let error = Diagnostic::error(
            &first.place,
            format!("{} launched here faulted: {fault}", what(first)),
        );
        let error = with_advice(
            error,
            "to find the line, run the test again with --device cpu",
        );
        let note = |other: &&Batch| {
            let message = format!(
                "{} launched here was unfinished on another stream, and may be the cause",
                what(other)
            );
            Diagnostic::new(Severity::Note, Some(other.place.clone()), message)
        };
        [error].into_iter().chain(others.iter().map(note)).collect()
    }
}
