//! Calls into the user's code, which may throw, crash, exit or be interrupted.
#![allow(unsafe_code)]

use nix::errno::Errno;
use nix::sys::signal::Signal;

use warplit_base::sites::Frame;

use crate::backtrace::take_frames;
use crate::ffi::{self, Ending};

/// A call of the user's code that can be made once.
#[derive(Debug)]
pub struct Call {
    function: usize,
    argument: usize,
}

/// Why a call did not return.
#[derive(Clone, Debug)]
pub enum Abrupt {
    /// Nothing caught an exception.
    Threw {
        /// The exception's type.
        type_name: String,
        /// Its message, if it has one.
        what: Option<String>,
        /// Where it was thrown.
        frames: Vec<Frame>,
    },
    /// A signal such as `SIGSEGV`.
    Crashed {
        /// Which.
        signal: Signal,
        /// The address that the code touched.
        address: usize,
        /// Where the code was.
        frames: Vec<Frame>,
    },
    /// It called `exit` with this status.
    Exited(u8),
    /// Ctrl-C, or one of our checks, stopped it.
    Interrupted,
}

impl Call {
    /// # Safety
    /// `function` must be compiled code that takes nothing, or takes `argument` as its one pointer.
    /// What that code then does is the user's affair: the guard contains what can be contained.
    pub unsafe fn new(function: usize, argument: usize) -> Self {
        Self { function, argument }
    }

    /// Makes the call.
    pub fn run(self) -> Result<(), Abrupt> {
        // SAFETY: the promise made to `new`.
        result_of(unsafe { ffi::guarded_call(self.function, self.argument) })
    }
}

/// Calls a `cling::printValue` of the user's.
///
/// # Safety
/// `printer` must take `value` as its one pointer, and return a `std::string`.
pub(crate) unsafe fn call_printer(printer: usize, value: usize) -> Result<Vec<u8>, Abrupt> {
    let mut text = Vec::new();
    // SAFETY: the caller's promise.
    result_of(unsafe { ffi::guarded_print(printer, value, &mut text) }).map(|()| text)
}

pub(crate) fn result_of(outcome: ffi::Outcome) -> Result<(), Abrupt> {
    match outcome.ending {
        Ending::Returned => Ok(()),
        Ending::Threw => Err(Abrupt::Threw {
            type_name: outcome.exception_type,
            what: outcome.has_exception_text.then_some(outcome.exception_text),
            frames: take_frames(),
        }),
        Ending::Signalled => Err(Abrupt::Crashed {
            signal: Signal::try_from(outcome.code).unwrap_or(Signal::SIGSEGV),
            address: outcome.address,
            frames: take_frames(),
        }),
        Ending::Exited => Err(Abrupt::Exited(outcome.code as u8)),
        _ => Err(Abrupt::Interrupted),
    }
}

/// Runs our own code, called from the user's, where neither Ctrl-C nor a crash jumps out of it.
pub fn shielded<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: having no guard is always sound.
    let guard = unsafe { ffi::exchange_guard(0) };
    let errno = Errno::last_raw();
    let result = work();
    Errno::set_raw(errno);
    // SAFETY: the guard is put back on the same thread, before its call can return.
    unsafe { ffi::exchange_guard(guard) };
    result
}

/// Ends the running input as `exit(status)` would end a program. Returns on other threads.
///
/// # Safety
/// The Rust frames between here and the user's code must own nothing that needs dropping.
pub unsafe fn leave_by_exit(status: i32) {
    // SAFETY: the caller's promise.
    unsafe { ffi::leave_guard(Ending::Exited, status) }
}

/// Ends the running input as Ctrl-C would. Returns on other threads.
///
/// # Safety
/// As for [`leave_by_exit`].
pub unsafe fn leave_by_interrupt() {
    // SAFETY: the caller's promise.
    unsafe { ffi::leave_guard(Ending::Interrupted, 0) }
}

/// What to print if the process dies of a crash that no guard can contain.
pub fn set_last_words(words: &str) {
    ffi::set_last_words(words);
}

/// From now on, Ctrl-C ends the running call and not the process.
pub fn catch_interrupts() {
    ffi::catch_interrupts();
}

/// Flushes the standard streams of C and C++.
pub fn flush_streams() {
    ffi::flush_streams();
}

/// Whether some of what was written to C's standard output did not get there.
pub fn has_lost_output() -> bool {
    ffi::has_lost_output()
}

/// What a script calls for `name`, if that is one of the `exec` functions. It runs the program as a
/// child, and then calls `end` with its status.
pub fn find_exec(name: &str, end: extern "C" fn(i32) -> !) -> Option<usize> {
    // SAFETY: `end` takes the one argument that it is given.
    Some(unsafe { ffi::find_exec(name, end as usize) }).filter(|&address| address != 0)
}

/// Puts back what scripts most often change in the C and C++ libraries.
pub fn reset_library_state() {
    ffi::reset_library_state();
}
