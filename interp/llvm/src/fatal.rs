//! Survives the errors on which LLVM would end the process, such as an operation that a back end
//! has no instruction for.
//!
//! LLVM can neither return from one nor be unwound. So it works on a thread of its own, which goes
//! to sleep for good at such an error, with its stack and all that it allocated still valid.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::{CStr, c_char};
use std::sync::Once;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use crate::{Error, Result, demangle};

const STACK_BYTES: usize = 64 << 20;

thread_local! {
    static REPORT: OnceCell<Sender<String>> = const { OnceCell::new() };
}

/// What goes to the other thread and back, while this one waits.
struct Lent<T>(T);

// SAFETY: only one of the two threads runs at a time, and LLVM's objects are not tied to a thread.
unsafe impl<T> Send for Lent<T> {}

impl<T> Lent<T> {
    fn take(self) -> T {
        self.0
    }
}

/// Runs `work`, a call of LLVM. After an error, the module that it worked on may only be dropped.
pub(crate) fn surviving<T>(work: impl FnOnce() -> T) -> Result<T> {
    static INSTALLED: Once = Once::new();
    // SAFETY: the handler is a plain function.
    INSTALLED.call_once(|| unsafe {
        llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(on_fatal_error))
    });
    let (report, reports) = channel();
    let work = Lent(work);
    let body = move || {
        REPORT.with(|slot| _ = slot.set(report));
        Lent(work.take()())
    };
    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    // SAFETY: when this function returns, the thread has ended or will never run again.
    let worker = unsafe { builder.spawn_unchecked(body) }
        .map_err(|error| Error::Backend(format!("cannot start a thread for LLVM: {error}")))?;
    // The thread hangs up as it ends.
    match reports.recv() {
        Ok(reason) => Err(Error::Backend(summary(&reason))),
        Err(_) => match worker.join() {
            Ok(result) => Ok(result.take()),
            Err(panic) => std::panic::resume_unwind(panic),
        },
    }
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    match REPORT.with(|slot| slot.get().cloned()) {
        Some(report) => {
            _ = report.send(reason.into_owned());
            loop {
                thread::park();
            }
        }
        // LLVM ends the process next.
        None => eprintln!("LLVM ERROR: {reason}"),
    }
}

/// Leaves out the dump of the operands, and the addresses that LLVM names them by.
fn summary(reason: &str) -> String {
    let first = reason.lines().next().unwrap_or_default().split(' ');
    let words: Vec<_> = first.filter(|word| !word.starts_with("0x")).collect();
    let function = reason.rsplit_once("In function: ");
    let place = function.map(|(_, name)| format!(" in '{}'", demangle(name.trim())));
    format!(
        "LLVM cannot generate code{}: {}",
        place.unwrap_or_default(),
        words.join(" ").trim_end_matches(',')
    )
}
