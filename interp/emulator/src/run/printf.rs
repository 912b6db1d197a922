//! `printf` in a kernel. Its arguments come packed, each aligned to its size.
#![allow(unsafe_code)]

use std::ffi::CString;

use nix::libc;

use super::fault::UNKNOWN_LENGTH;
use super::fiber::Thread;
use super::{Cause, services};

/// The most that a `*` may ask for, since a missing argument makes it any number.
const WIDEST: i32 = 4096;

struct Arguments<'t> {
    thread: &'t Thread,
    next: usize,
    count: i32,
}

impl Arguments<'_> {
    /// Zero if the kernel passed too few.
    fn take<T: Copy + Default>(&mut self) -> T {
        let at = self.next.next_multiple_of(size_of::<T>());
        (self.next, self.count) = (at + size_of::<T>(), self.count + 1);
        let rest = self
            .thread
            .rest(at)
            .filter(|rest| rest.size() >= size_of::<T>());
        rest.map(|rest| rest.read(0)).unwrap_or_default()
    }
}

/// Formats one value as the C library does.
macro_rules! formatted {
    ($specification:expr, $value:expr) => {{
        let specification = CString::new($specification).unwrap_or_default();
        let (value, mut text) = ($value, Vec::<u8>::new());
        // SAFETY: the specification has one conversion, for a value of this type, and the buffer
        // has the size that the first call asks for.
        unsafe {
            let size =
                libc::snprintf(std::ptr::null_mut(), 0, specification.as_ptr(), value).max(0);
            text.resize(size as usize + 1, 0);
            libc::snprintf(
                text.as_mut_ptr().cast(),
                text.len(),
                specification.as_ptr(),
                value,
            );
        }
        text.pop();
        text
    }};
}

/// Returns the number of arguments, as on a GPU.
pub(super) extern "C" fn vprintf(format: usize, packed: usize) -> i32 {
    if format == 0 {
        return -1;
    }
    let thread = Thread::running();
    let mut arguments = Arguments {
        thread,
        next: packed,
        count: 0,
    };
    let outcome = print(
        format,
        &mut arguments,
        &mut thread.block.output.borrow_mut(),
    );
    if let Err(address) = outcome {
        services::stop(Cause::Read, address, address, 1, UNKNOWN_LENGTH);
    }
    arguments.count
}

/// Fails with the address of a string that cannot be read.
fn print(format: usize, arguments: &mut Arguments, output: &mut Vec<u8>) -> Result<(), usize> {
    let format = arguments.thread.string(format).ok_or(format)?;
    let mut rest = &format[..];
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        output.extend(&rest[..start]);
        rest = &rest[start..];
        let Some(last) = rest[1..]
            .iter()
            .position(|byte| !b"-+ #0123456789.*hlzjt".contains(byte))
        else {
            break;
        };
        let (specification, tail) = rest.split_at(last + 2);
        output.extend(convert(specification, arguments)?);
        rest = tail;
    }
    output.extend(rest);
    Ok(())
}

fn convert(whole: &[u8], arguments: &mut Arguments) -> Result<Vec<u8>, usize> {
    let (conversion, mut lead) = (char::from(whole[whole.len() - 1]), String::new());
    for &byte in &whole[..whole.len() - 1] {
        match byte {
            b'*' => match arguments.take::<i32>().clamp(-WIDEST, WIDEST) {
                ..0 if lead.ends_with('.') => _ = lead.pop(),
                number => lead += &number.to_string(),
            },
            b'l' | b'z' | b'j' | b't' => {}
            _ => lead.push(char::from(byte)),
        }
    }
    let is_long = whole.iter().any(|byte| b"lzjt".contains(byte));
    let (plain, long) = (
        format!("{lead}{conversion}"),
        format!("{lead}ll{conversion}"),
    );
    Ok(match conversion {
        '%' => vec![b'%'],
        'd' | 'i' | 'u' | 'o' | 'x' | 'X' if is_long => formatted!(long, arguments.take::<i64>()),
        'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c' => formatted!(plain, arguments.take::<i32>()),
        'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => formatted!(plain, arguments.take::<f64>()),
        'p' => formatted!(plain, arguments.take::<usize>()),
        's' => {
            let text = match arguments.take::<usize>() {
                0 => b"(null)".to_vec(),
                address => arguments.thread.string(address).ok_or(address)?,
            };
            let text = CString::new(text).unwrap_or_default();
            formatted!(plain, text.as_ptr())
        }
        _ => whole.to_vec(),
    })
}

/// Writes what kernels printed, in order with the script's own `printf`.
pub(crate) fn show(output: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    if !output.is_empty() {
        // SAFETY: the stream is the C library's own, and the bytes are only read.
        unsafe {
            libc::fwrite(output.as_ptr().cast(), 1, output.len(), stdout);
            libc::fflush(stdout);
        }
    }
}
