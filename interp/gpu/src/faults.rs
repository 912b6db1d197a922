//! Finds the launch behind a fault without waiting for any kernel.
//!
//! After each launch, its stream writes a count to host memory. A fault stops every stream, so the
//! culprit is the earliest launch whose count never came.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::driver;
use crate::runtime::Runtime;
use warplit_base::records::{Diagnostic, Place, Severity};
use warplit_base::sites::with_advice;
use warplit_llvm::demangle;

/// Launches past this many unfinished ones go unrecorded.
const SLOTS: usize = 4096;

/// The errors after which a context is unusable: ECC, illegal address, timeout, assert, and so on.
pub(crate) fn is_fault(status: i32) -> bool {
    matches!(status, 214 | 700 | 702 | 710 | 714..=719)
}

struct Launch {
    place: Place,
    /// `None` for a graph.
    kernel: Option<String>,
    stream: usize,
    number: u32,
}

#[derive(Default)]
pub(crate) struct Launches {
    finished: &'static [AtomicU32],
    unfinished: VecDeque<Launch>,
    count: u32,
    blamed: bool,
}

impl Launches {
    /// Comes before a launch, since nothing can be allocated after a fault.
    pub(crate) fn prepare(&mut self, runtime: &Runtime) {
        if self.finished.is_empty() {
            let _capture = runtime.outside_capture();
            self.finished = runtime.mapped_words(SLOTS);
        }
    }

    pub(crate) fn record(
        &mut self,
        runtime: &Runtime,
        place: &Place,
        kernel: Option<&str>,
        stream: usize,
    ) {
        if runtime.is_capturing(stream) {
            return;
        }
        while self
            .unfinished
            .front()
            .is_some_and(|launch| self.has_finished(launch))
        {
            self.unfinished.pop_front();
        }
        if self.unfinished.len() < self.finished.len() {
            self.count = self.count.wrapping_add(1);
            let status = driver::write_when_reached(
                stream,
                &self.finished[self.count as usize % SLOTS],
                self.count,
            );
            // A quick kernel may have faulted already.
            if status == 0 || is_fault(status) {
                let (place, kernel) = (place.clone(), kernel.map(String::from));
                self.unfinished.push_back(Launch {
                    place,
                    kernel,
                    stream,
                    number: self.count,
                });
            }
        }
    }

    /// The host memory that `prepare` allocated.
    pub(crate) fn memory(&self) -> Option<usize> {
        self.finished.first().map(|word| word.as_ptr() as usize)
    }

    fn has_finished(&self, launch: &Launch) -> bool {
        self.finished[launch.number as usize % SLOTS].load(Ordering::Acquire) == launch.number
    }

    /// The report of a fault, the first time. `now` is blamed if no launch of the script's can be.
    pub(crate) fn blame(&mut self, fault: &str, now: &Place) -> Vec<Diagnostic> {
        if std::mem::replace(&mut self.blamed, true) {
            return Vec::new();
        }
        let mut suspects: Vec<&Launch> = Vec::new();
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
        let what = |launch: &Launch| match &launch.kernel {
            Some(kernel) => format!("kernel '{}'", demangle(kernel)),
            None => "the work".into(),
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
        let note = |other: &&Launch| {
            let message = format!(
                "{} launched here was unfinished on another stream, and may be the cause",
                what(other)
            );
            Diagnostic::new(Severity::Note, Some(other.place.clone()), message)
        };
        [error].into_iter().chain(others.iter().map(note)).collect()
    }
}
