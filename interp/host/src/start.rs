//! Starts a whole program as the C library starts an executable. Its `exit` is the real one.
#![allow(unsafe_code)]

use std::ffi::{CString, OsString, c_void};
use std::os::unix::ffi::OsStringExt;

use nix::libc;

use crate::ffi;
use crate::guard::{self, Abrupt};

/// The addresses of a program's functions.
pub struct Entry {
    /// To call before `main`, in order.
    pub initializers: Vec<usize>,
    /// `main`.
    pub main: usize,
    /// To call at `exit`, last first.
    pub finalizers: Vec<usize>,
}

type LastWord = Box<dyn FnOnce(u8) -> u8>;

extern "C" fn at_the_end(status: i32, last_word: *mut c_void) {
    // SAFETY: `run` made the box, and the C library calls this once.
    let last_word = unsafe { Box::from_raw(last_word.cast::<LastWord>()) };
    let amended = guard::shielded(|| last_word(status as u8));
    if amended != status as u8 {
        guard::flush_streams();
        warplit_base::process::exit(amended);
    }
}

/// Runs the program, and ends the process with it unless it crashes. `last_word` is given the exit
/// status once the program's destructors have run, and may change it.
///
/// # Safety
/// `entry` must hold compiled functions of those kinds.
pub unsafe fn run(
    entry: &Entry,
    arguments: Vec<OsString>,
    last_word: impl FnOnce(u8) -> u8 + Send + 'static,
) -> Abrupt {
    unsafe extern "C" {
        fn on_exit(function: extern "C" fn(i32, *mut c_void), argument: *mut c_void) -> i32;
        fn __cxa_atexit(function: usize, argument: usize, owner: usize) -> i32;
        static mut program_invocation_name: *mut libc::c_char;
        static mut program_invocation_short_name: *mut libc::c_char;
    }
    let count = arguments.len() as i32;
    let leak = |text: OsString| CString::new(text.into_vec()).unwrap_or_default().into_raw();
    let pointers = arguments.into_iter().map(leak);
    let arguments = Vec::leak(pointers.chain([std::ptr::null_mut()]).collect());
    let last_word: Box<LastWord> = Box::new(Box::new(last_word));
    let mut status = 0;
    // SAFETY: the caller's promise; and all that the C library keeps is leaked.
    unsafe {
        // A failed `assert` prints the name.
        program_invocation_name = arguments[0];
        program_invocation_short_name = libc::gnu_basename(arguments[0]);
        on_exit(at_the_end, Box::into_raw(last_word).cast());
        for &finalizer in &entry.finalizers {
            __cxa_atexit(finalizer, 0, 0);
        }
        for &function in entry.initializers.iter().chain([&entry.main]) {
            let outcome = ffi::guarded_main(function, count, arguments.as_ptr() as _, &mut status);
            if let Err(crash) = guard::result_of(outcome) {
                return crash;
            }
        }
        libc::exit(status)
    }
}
