//! Where the user's code was when it crashed, threw or was told to end.

use std::cell::Cell;
use std::io::Write;
use std::os::fd::AsFd;

use warplit_base::records::{Diagnostic, Severity};
use warplit_base::rendering::render;
use warplit_base::sites::{Frame, HANG, with_frames};
use warplit_llvm::backtrace::Backtrace;

thread_local! {
    static NOTED: Cell<Backtrace> = const { Cell::new(Backtrace::EMPTY) };
}

/// For a signal handler, or the search for an exception's handler.
pub(crate) fn note_backtrace() {
    NOTED.set(Backtrace::capture());
}

pub(crate) fn take_frames() -> Vec<Frame> {
    NOTED.replace(Backtrace::EMPTY).frames()
}

/// Runs in a forked copy of a dying process, where a broken heap or a held lock costs only the copy.
pub(crate) fn print_backtrace(was_terminated: bool) {
    let frames = Backtrace::capture().frames();
    let message = match was_terminated {
        true => "the program was still running when it was stopped",
        false => "the program ended in these calls",
    };
    let note = Diagnostic::new(Severity::Note, None, message.into());
    // The lock of `Stderr` may be another thread's.
    if let Ok(error) = std::io::stderr().as_fd().try_clone_to_owned()
        && !frames.is_empty()
    {
        let text = render(&with_frames(note, &frames), false);
        let _ = std::fs::File::from(error).write_all(text.as_bytes());
    }
}

pub(crate) fn ask_where_kernels_wait() -> bool {
    HANG.ask()
}
