//! Calls into the user's code, which may throw, crash, exit or be interrupted.

use std::ffi::c_void;

use nix::sys::signal::Signal;

use super::{Bytes, Sink, collect};

#[repr(C)]
struct Outcome {
    ending: i32,
    code: i32,
    address: usize,
}

const RETURNED: i32 = 0;
const THREW: i32 = 1;
const SIGNALLED: i32 = 2;
const EXITED: i32 = 3;
const INTERRUPTED: i32 = 4;

unsafe extern "C" {
    fn wl_guard_call(function: usize, argument: usize, exception: Sink) -> Outcome;
    fn wl_guard_leave(ending: i32, code: i32);
    fn wl_guard_suspend() -> *mut c_void;
    fn wl_guard_resume(guard: *mut c_void);
    fn wl_guard_set_last_words(words: Bytes);
    safe fn wl_guard_catch_interrupts();
    safe fn wl_flush_streams();
    safe fn wl_reset_library_state();
    fn wl_call_printer(function: usize, value: usize, text: Sink);
}

/// The address of compiled code that takes one pointer or nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function(pub(crate) usize);

/// Why a call did not return.
#[derive(Clone, Debug)]
pub(crate) enum Abrupt {
    Threw {
        type_name: String,
        what: Option<String>,
    },
    Crashed {
        signal: Signal,
        address: usize,
    },
    Exited(u8),
    Interrupted,
}

pub(crate) fn call(function: Function, argument: usize) -> Result<(), Abrupt> {
    // SAFETY: running the user's code is the job; the guard contains what can be contained.
    let (outcome, texts) = collect(|sink| unsafe { wl_guard_call(function.0, argument, sink) });
    let mut texts = texts
        .iter()
        .map(|text| String::from_utf8_lossy(text).into_owned());
    match outcome.ending {
        RETURNED => Ok(()),
        THREW => Err(Abrupt::Threw {
            type_name: texts.next().unwrap_or_default(),
            what: texts.next(),
        }),
        SIGNALLED => Err(Abrupt::Crashed {
            signal: Signal::try_from(outcome.code).unwrap_or(Signal::SIGSEGV),
            address: outcome.address,
        }),
        EXITED => Err(Abrupt::Exited(outcome.code as u8)),
        _ => Err(Abrupt::Interrupted),
    }
}

/// Calls a `cling::printValue` of the user's.
pub(crate) fn call_printer(printer: Function, value: usize) -> Result<Vec<u8>, Abrupt> {
    extern "C-unwind" fn forward(call: &mut Option<(Function, usize, Sink)>) {
        if let Some((printer, value, sink)) = call.take() {
            // SAFETY: the bridge chose this function for its signature.
            unsafe { wl_call_printer(printer.0, value, sink) }
        }
    }
    let (outcome, mut text) = collect(|sink| {
        let mut arguments = Some((printer, value, sink));
        call(
            Function(forward as *const () as usize),
            &raw mut arguments as usize,
        )
    });
    outcome.map(|()| text.pop().unwrap_or_default())
}

/// Runs our own code, called from the user's, where neither Ctrl-C nor a crash jumps out of it.
pub(crate) fn shielded<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the guard is put back on the same thread, before its call can return.
    unsafe {
        let guard = wl_guard_suspend();
        let result = work();
        wl_guard_resume(guard);
        result
    }
}

/// Ends the running input as `exit(status)` would end a program. Returns on other threads.
///
/// # Safety
/// The Rust frames between here and the user's code must own nothing that needs dropping.
pub(crate) unsafe fn leave_by_exit(status: i32) {
    // SAFETY: the caller's promise.
    unsafe { wl_guard_leave(EXITED, status) }
}

/// Ends the running input as Ctrl-C would. Returns on other threads.
///
/// # Safety
/// As for [`leave_by_exit`].
pub(crate) unsafe fn leave_by_interrupt() {
    // SAFETY: the caller's promise.
    unsafe { wl_guard_leave(INTERRUPTED, 0) }
}

/// What to print if the process dies of a crash that no guard can contain.
pub(crate) fn set_last_words(words: &str) {
    // SAFETY: the bridge copies them.
    unsafe { wl_guard_set_last_words(Bytes::of(words)) }
}

pub(crate) fn catch_interrupts() {
    wl_guard_catch_interrupts();
}

/// Flushes the standard streams of C and C++.
pub(crate) fn flush_streams() {
    wl_flush_streams();
}

/// Puts back what scripts most often change in the C and C++ libraries.
pub(crate) fn reset_library_state() {
    wl_reset_library_state();
}
