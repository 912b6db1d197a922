//! Reads memory that may not be there. The kernel does the reading, so a bad pointer or a device
//! pointer is an error code, not a crash.

use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;

const PAGE: usize = 4096;

thread_local! {
    static PIPE: Option<(PipeReader, PipeWriter)> = std::io::pipe().ok();
}

/// A pipe needs no permission, where `process_vm_readv` is often forbidden in containers.
fn read_page(address: usize, into: &mut [u8]) -> Option<()> {
    PIPE.with(|pipe| {
        let (reader, writer) = pipe.as_ref()?;
        #[allow(unsafe_code)]
        // SAFETY: the kernel checks the address, and no Rust reference to it is ever made.
        let written =
            unsafe { nix::libc::write(writer.as_raw_fd(), address as *const _, into.len()) };
        (&*reader)
            .read_exact(&mut into[..usize::try_from(written).ok()?])
            .ok()
    })
}

/// `None` unless all of it can be read.
pub fn read(address: usize, size: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < size {
        let (done, at) = (bytes.len(), address.checked_add(bytes.len())?);
        bytes.resize(size.min(done + PAGE - at % PAGE), 0);
        read_page(at, &mut bytes[done..])?;
    }
    Some(bytes)
}

/// Little-endian, of 16 bytes at most.
pub(super) fn number(bytes: &[u8]) -> u128 {
    bytes
        .iter()
        .take(16)
        .rev()
        .fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// The characters before the first zero, `most` at most.
pub(super) fn read_terminated(address: usize, width: usize, most: usize) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    while text.len() < most * width {
        let at = address.checked_add(text.len())?;
        let part = read(at, (PAGE - at % PAGE).next_multiple_of(width))?;
        let end = part.chunks(width).position(|unit| number(unit) == 0);
        text.extend(&part[..end.map_or(part.len(), |count| count * width)]);
        if end.is_some() {
            break;
        }
    }
    text.truncate(most * width);
    Some(text)
}
