//! Memory by address: the one place where the emulator maps it.
#![allow(unsafe_code)]

use std::ops::Range;

use nix::errno::Errno;
use nix::libc;

pub(crate) const PAGE: usize = 4096;

#[derive(Clone, Copy)]
#[repr(i32)]
pub(crate) enum Protection {
    /// To be read and written.
    Open = libc::PROT_READ | libc::PROT_WRITE,
    Closed = libc::PROT_NONE,
}

/// Zeroed pages that cost nothing until they are touched.
pub(crate) struct Pages(Range<usize>);

impl Pages {
    pub(crate) fn reserve(size: usize, protection: Protection) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, wherever there is room.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), size, protection as i32, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self(start as usize..start as usize + size))
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.0.clone()
    }

    pub(crate) fn protect(&self, part: Range<usize>, protection: Protection) -> nix::Result<()> {
        assert!(self.0.start <= part.start && part.end <= self.0.end);
        // SAFETY: the pages are ours, and no Rust reference points into them.
        let outcome = unsafe { libc::mprotect(part.start as _, part.len(), protection as i32) };
        Errno::result(outcome).map(drop)
    }

    /// Asks for large pages, which a big allocation on a GPU has too.
    pub(crate) fn prefer_large(&self, part: Range<usize>) {
        assert!(self.0.start <= part.start && part.end <= self.0.end);
        // SAFETY: it changes no contents.
        unsafe { libc::madvise(part.start as _, part.len(), libc::MADV_HUGEPAGE) };
    }

    /// Gives their memory back, after which they read as zero.
    pub(crate) fn discard(&self, part: Range<usize>) {
        assert!(self.0.start <= part.start && part.end <= self.0.end);
        // SAFETY: the pages are ours, and no Rust reference points into them.
        unsafe { libc::madvise(part.start as _, part.len(), libc::MADV_DONTNEED) };
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are ours.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}

pub(crate) fn physical_memory() -> usize {
    // SAFETY: it only reads a number.
    usize::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).unwrap_or(0) * PAGE
}
