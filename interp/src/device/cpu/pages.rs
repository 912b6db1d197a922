//! Memory by address: the one place where the emulator maps it, reads it and writes it.
#![allow(unsafe_code)]

use std::ops::Range;

use nix::errno::Errno;
use nix::libc;

pub(super) const PAGE: usize = 4096;

#[derive(Clone, Copy)]
#[repr(i32)]
pub(super) enum Protection {
    /// To be read and written.
    Open = libc::PROT_READ | libc::PROT_WRITE,
    Closed = libc::PROT_NONE,
}

/// Zeroed pages that cost nothing until they are touched.
pub(super) struct Pages(Range<usize>);

impl Pages {
    pub(super) fn reserve(size: usize, protection: Protection) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping, wherever there is room.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), size, protection as i32, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self(start as usize..start as usize + size))
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.0.clone()
    }

    pub(super) fn protect(&self, part: Range<usize>, protection: Protection) -> nix::Result<()> {
        assert!(self.0.start <= part.start && part.end <= self.0.end);
        // SAFETY: the pages are ours, and no Rust reference points into them.
        let outcome = unsafe { libc::mprotect(part.start as _, part.len(), protection as i32) };
        Errno::result(outcome).map(drop)
    }

    /// Asks for large pages, which a big allocation on a GPU has too.
    pub(super) fn prefer_large(&self, part: Range<usize>) {
        assert!(self.0.start <= part.start && part.end <= self.0.end);
        // SAFETY: it changes no contents.
        unsafe { libc::madvise(part.start as _, part.len(), libc::MADV_HUGEPAGE) };
    }

    /// Gives their memory back, after which they read as zero.
    pub(super) fn discard(&self, part: Range<usize>) {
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

/// An address that the script or a kernel vouches for, or that was checked against an allocation.
/// A bad one from the script crashes it, as it would in the real runtime.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub(super) struct Real(pub(super) usize);

impl Real {
    pub(super) fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes)
    }

    /// For types in which any bits are valid.
    pub(super) fn read<T: Copy>(self) -> T {
        // SAFETY: the promise of the type.
        unsafe { (self.0 as *const T).read_unaligned() }
    }

    pub(super) fn write<T: Copy>(self, value: T) {
        // SAFETY: the promise of the type.
        unsafe { (self.0 as *mut T).write_unaligned(value) }
    }

    pub(super) fn copy_from(self, source: Self, size: usize) {
        // SAFETY: the promise of the type.
        unsafe { std::ptr::copy(source.0 as *const u8, self.0 as *mut u8, size) }
    }

    pub(super) fn write_bytes(self, bytes: &[u8]) {
        self.copy_from(Self(bytes.as_ptr() as usize), bytes.len());
    }

    pub(super) fn fill(self, byte: u8, size: usize) {
        // SAFETY: the promise of the type.
        unsafe { std::ptr::write_bytes(self.0 as *mut u8, byte, size) }
    }

    /// The first `count` values there.
    pub(super) fn list<T: Copy>(self, count: usize) -> Vec<T> {
        (0..count)
            .map(|index| self.plus(index * size_of::<T>()).read())
            .collect()
    }
}

pub(super) fn physical_memory() -> usize {
    // SAFETY: it only reads a number.
    usize::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).unwrap_or(0) * PAGE
}
