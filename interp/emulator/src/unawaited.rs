//! Keeps host code from the results that it has not waited for.
//!
//! A page is closed only if unfinished work writes all that it holds, so any use of it is a bug.
//! Every wait opens all pages, and so does work through which the device could signal the host.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::memory::Memory;
use crate::pages::{PAGE, Protection};

#[derive(Default)]
pub(crate) struct Unawaited {
    /// By address, each with what writes it.
    pages: BTreeMap<usize, Arc<str>>,
    /// How much work is being done. The pages are open meanwhile, since it uses the same addresses.
    running: usize,
}

impl Memory {
    pub(crate) fn begin_work(&mut self) {
        if self.unawaited.running == 0 {
            self.protect_unawaited(Protection::Open);
        }
        self.unawaited.running += 1;
    }

    pub(crate) fn end_work(&mut self) {
        self.unawaited.running -= 1;
        if self.unawaited.running == 0 {
            self.protect_unawaited(Protection::Closed);
        }
    }

    /// The work that is being done, `writer`, wrote so many bytes of each of these pages.
    pub(crate) fn note_written(
        &mut self,
        counts: impl IntoIterator<Item = (usize, usize)>,
        writer: &str,
    ) {
        let writer: Arc<str> = writer.into();
        for (page, count) in counts {
            let holder = self
                .holding(page)
                .filter(|found| found.kind.is_shared_with_host());
            if holder.is_some_and(|found| count >= PAGE.min(found.range().end - page)) {
                self.unawaited.pages.insert(page, writer.clone());
            }
        }
    }

    pub(crate) fn note_awaited(&mut self) {
        self.protect_unawaited(Protection::Open);
        self.unawaited.pages.clear();
    }

    /// What writes `address`, if the host has not waited for it.
    pub(crate) fn unawaited_writer(&self, address: usize) -> Option<&str> {
        self.unawaited
            .pages
            .get(&(address / PAGE * PAGE))
            .map(|writer| &**writer)
    }

    fn protect_unawaited(&self, protection: Protection) {
        let mut pages = self.unawaited.pages.keys().peekable();
        while let Some(&start) = pages.next() {
            let mut end = start + PAGE;
            while pages.next_if_eq(&&end).is_some() {
                end += PAGE;
            }
            self.protect(start..end, protection);
        }
    }
}
