//! Memory by address: the one place where the emulator maps it.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::LazyLock;

use nix::errno::Errno;
use nix::libc;

pub(crate) const PAGE: usize = 4096;
/// Each byte of memory that nothing has written. As a float it is huge, and finite like most of what
/// a GPU leaves there.
pub(crate) const UNSET: u8 = 0xe9;
/// From this size on, unset memory is mapped and not filled, so it costs nothing until it is touched.
const UNSET_FILE: usize = 32 << 20;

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

    /// `part` must be open.
    pub(crate) fn fill_unset(&self, mut part: Range<usize>) {
        assert!(self.0.start <= part.start && part.end <= self.0.end);
        while part.len() >= 2 * UNSET_FILE
            && part.start.is_multiple_of(PAGE)
            && let Some(file) = unset_file()
        {
            let (flags, open) = (
                libc::MAP_PRIVATE | libc::MAP_FIXED | libc::MAP_NORESERVE,
                Protection::Open as i32,
            );
            // SAFETY: the pages are ours, and no Rust reference points into them.
            let mapped = unsafe {
                libc::mmap(
                    part.start as _,
                    UNSET_FILE,
                    open,
                    flags,
                    file.as_raw_fd(),
                    0,
                )
            };
            if mapped == libc::MAP_FAILED {
                break;
            }
            part.start += UNSET_FILE;
        }
        // SAFETY: likewise.
        unsafe { std::ptr::write_bytes(part.start as *mut u8, UNSET, part.len()) }
    }

    /// Gives their memory back, after which they read as zero or as unset.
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

fn unset_file() -> Option<&'static File> {
    static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
        // SAFETY: the name is a C string, and the descriptor is new.
        let mut file = unsafe {
            let descriptor = libc::memfd_create(c"unset".as_ptr(), libc::MFD_CLOEXEC);
            File::from_raw_fd(Errno::result(descriptor).ok()?)
        };
        file.write_all(&vec![UNSET; UNSET_FILE]).ok().map(|()| file)
    });
    FILE.as_ref()
}

pub(crate) fn physical_memory() -> usize {
    // SAFETY: it only reads a number.
    usize::try_from(unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) }).unwrap_or(0) * PAGE
}
