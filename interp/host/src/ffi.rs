//! The C++ half of this crate, in `bridge/`.
#![allow(unsafe_code, unreachable_pub, clippy::missing_safety_doc)]

pub(crate) use bridge::*;
use warplit_base::platform::Interruption;

use crate::backtrace::{ask_where_kernels_wait, note_backtrace, print_backtrace};

#[cxx::bridge(namespace = "warplit")]
mod bridge {
    enum Ending {
        Returned,
        Threw,
        Signalled,
        Exited,
        Interrupted,
    }

    struct Outcome {
        ending: Ending,
        /// The signal or the exit status.
        code: i32,
        /// What a crash touched.
        address: usize,
        exception_type: String,
        has_exception_text: bool,
        exception_text: String,
    }

    extern "Rust" {
        unsafe fn may_leave(context: usize, libc_start: usize, libc_end: usize) -> bool;
        fn note_backtrace();
        fn print_backtrace(was_terminated: bool);
        fn ask_where_kernels_wait() -> bool;
    }

    unsafe extern "C++" {
        include!("guard.h");

        /// Calls `function(argument)`, and catches whatever ends it early.
        #[cxx_name = "guardedCall"]
        unsafe fn guarded_call(function: usize, argument: usize) -> Outcome;
        /// Calls a function as the C library calls `main`, and catches only a crash.
        #[cxx_name = "guardedMain"]
        unsafe fn guarded_main(
            function: usize,
            count: i32,
            arguments: usize,
            status: &mut i32,
        ) -> Outcome;
        /// As `guarded_call`, for a function that returns a `std::string`.
        #[cxx_name = "guardedPrint"]
        unsafe fn guarded_print(printer: usize, value: usize, text: &mut Vec<u8>) -> Outcome;
        /// Ends the innermost guarded call of this thread. Returns only if there is none.
        #[cxx_name = "leaveGuard"]
        unsafe fn leave_guard(ending: Ending, code: i32);
        /// Sets this thread's innermost guard, where 0 is none, and returns the one that was.
        #[cxx_name = "exchangeGuard"]
        unsafe fn exchange_guard(guard: usize) -> usize;
        #[cxx_name = "setLastWords"]
        fn set_last_words(words: &str);
        #[cxx_name = "catchInterrupts"]
        fn catch_interrupts();
        #[cxx_name = "flushStreams"]
        fn flush_streams();
        #[cxx_name = "hasLostOutput"]
        fn has_lost_output() -> bool;
        /// The stand-in for one of the `exec` functions, or 0. It ends by calling `end(status)`.
        #[cxx_name = "findExec"]
        unsafe fn find_exec(name: &str, end: usize) -> usize;
        /// The address of `__warplit_replace_allocator`.
        #[cxx_name = "allocatorReplacer"]
        fn allocator_replacer() -> usize;
        #[cxx_name = "resetLibraryState"]
        fn reset_library_state();
    }
}

/// Whether Ctrl-C may jump out of the code that it interrupted. Inside libc a lock may be held,
/// except while it waits in a system call.
unsafe fn may_leave(context: usize, libc_start: usize, libc_end: usize) -> bool {
    // SAFETY: the signal handler passes its own context.
    let at = unsafe { Interruption::of(context) };
    at.in_system_call || !(libc_start..libc_end).contains(&at.address)
}
