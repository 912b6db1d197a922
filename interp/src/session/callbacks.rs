//! The functions and variables that `warplit/prelude.h` declares, and the C library's that must
//! know about the session.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::rc::Rc;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32, Ordering};

use super::{Session, reporter};
use crate::bridge::guard::{self, Abrupt, shielded};
use crate::compile::Mode;
use crate::host::destructors;
use crate::print::{Printer, memory};
use crate::records::{Diagnostic, Severity};

/// Why a callback ended the running input.
pub(super) enum Stop {
    Refused(Diagnostic),
    Abrupt(Abrupt),
}

thread_local! {
    static SESSION: RefCell<Option<Rc<Session>>> = const { RefCell::new(None) };
    static PRINTER: RefCell<Option<Rc<Printer>>> = const { RefCell::new(None) };
    static STOP: RefCell<Option<Stop>> = const { RefCell::new(None) };
}

/// The process that the session belongs to.
static OWNER: AtomicU32 = AtomicU32::new(0);
static ALLOW_REDEFINITION: AtomicI32 = AtomicI32::new(0);
/// `gClingOpts`. It serves as `gCling` too, whose class has no data.
static OPTIONS: AtomicPtr<AtomicI32> = AtomicPtr::new((&raw const ALLOW_REDEFINITION).cast_mut());

pub(super) fn attach(session: Option<Rc<Session>>) {
    OWNER.store(std::process::id(), Ordering::Relaxed);
    ALLOW_REDEFINITION.store(0, Ordering::Relaxed);
    SESSION.set(session);
}

/// Returns the printer that was set.
pub(super) fn set_printer(printer: Option<Rc<Printer>>) -> Option<Rc<Printer>> {
    PRINTER.replace(printer)
}

pub(super) fn take_stop() -> Option<Stop> {
    STOP.take()
}

pub(super) fn allows_redefinition() -> bool {
    ALLOW_REDEFINITION.load(Ordering::Relaxed) != 0
}

pub(super) fn find(name: &str) -> Option<usize> {
    let address = match name {
        "__warplit_print" => print as *const (),
        "__warplit_show_punctuation" => show_punctuation as _,
        "__warplit_show_part" => show_part as _,
        "__warplit_show_text" => show_text as _,
        "__warplit_show_element" => show_element as _,
        "__warplit_check_pointer" => check_pointer as _,
        "__warplit_interpret" => interpret as _,
        "gCling" | "gClingOpts" => OPTIONS.as_ptr() as _,
        "exit" => exit as _,
        "_exit" | "_Exit" | "quick_exit" => exit_at_once as _,
        "atexit" => destructors::atexit as _,
        "__cxa_atexit" => destructors::cxa_atexit as _,
        "__cxa_thread_atexit" => thread_atexit as _,
        _ => return None,
    };
    Some(address as usize)
}

fn bytes<'t>(text: *const c_char) -> &'t [u8] {
    // SAFETY: the prelude passes strings that outlive the call.
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

fn with_printer<T: Default>(work: impl FnOnce(&Printer) -> T) -> T {
    shielded(|| {
        PRINTER
            .with_borrow(Clone::clone)
            .map(|printer| work(&printer))
            .unwrap_or_default()
    })
}

extern "C" fn print(value: usize) {
    with_printer(|printer| match printer.print(value) {
        Ok(line) => reporter::show(line),
        Err(abrupt) => STOP.set(Some(Stop::Abrupt(abrupt))),
    });
}

extern "C" fn show_punctuation(text: *const c_char) {
    with_printer(|printer| printer.punctuation(bytes(text)));
}

extern "C" fn show_part(part: u32, value: usize) {
    with_printer(|printer| printer.part(part as usize, value));
}

extern "C" fn show_text(part: u32, characters: usize, count: usize) {
    with_printer(|printer| printer.text(part as usize, characters, count));
}

extern "C" fn show_element(part: u32, value: usize, keyed: bool) -> bool {
    with_printer(|printer| printer.element(part as usize, value, keyed))
}

extern "C" fn check_pointer(pointer: usize, place: *const c_char) -> usize {
    let refused = shielded(|| {
        let message = match pointer {
            0 => "null passed to a callee that requires a non-null argument".into(),
            _ if memory::read(pointer, 1).is_some() => return false,
            _ => format!("invalid memory pointer passed to a callee: {pointer:#x}"),
        };
        let place = serde_json::from_slice(bytes(place)).ok();
        STOP.set(Some(Stop::Refused(Diagnostic::new(
            Severity::Warning,
            place,
            message,
        ))));
        true
    });
    if refused {
        // SAFETY: this frame owns nothing.
        unsafe { guard::leave_by_interrupt() }
    }
    pointer
}

extern "C" fn interpret(verb: *const c_char, text: *const c_char) -> bool {
    shielded(|| {
        let Some(session) = SESSION.with_borrow(Clone::clone) else {
            reporter::say("error: gCling can be used on the script's own thread alone\n");
            return false;
        };
        let (text, caller) = (bytes(text), session.state().place.clone());
        let outcome = match bytes(verb) {
            b"process" => session.run_text(text, caller, Mode::Prompt),
            b"execute" => session.run_text(text, caller, Mode::Quiet),
            b"load" => session.load(&String::from_utf8_lossy(text), &caller),
            b"include" => session.add_include_path(&String::from_utf8_lossy(text), &caller),
            _ => {
                let place = session.state().namer.place_of_generated(&caller);
                session.evaluate(text.into(), &place, Mode::Declarations)
            }
        };
        outcome.is_ok()
    })
}

/// A child that the script forked must not go on to speak for the session.
pub(super) fn end_if_forked(status: i32) {
    if OWNER.load(Ordering::Relaxed) != std::process::id() {
        guard::flush_streams();
        crate::process::exit(status as u8);
    }
}

extern "C" fn exit(status: i32) -> ! {
    end_if_forked(status);
    leave(status)
}

/// It skips the destructors, and not the verdict.
extern "C" fn exit_at_once(status: i32) -> ! {
    end_if_forked(status);
    while destructors::pop_from(0).is_some() {}
    leave(status)
}

fn leave(status: i32) -> ! {
    // SAFETY: this frame owns nothing.
    unsafe { guard::leave_by_exit(status) }
    // On another thread there is no way back to the session, and so no verdict of -verify's.
    reporter::say("error: exit was called on a thread of the script's\n");
    crate::process::exit((status as u8).max(1))
}

/// The script's own thread never ends as a thread, so its destructors go with the others.
extern "C" fn thread_atexit(function: usize, argument: usize, owner: usize) -> i32 {
    unsafe extern "C" {
        fn __cxa_thread_atexit_impl(function: usize, argument: usize, owner: usize) -> i32;
    }
    if nix::unistd::gettid() == nix::unistd::getpid() {
        return destructors::cxa_atexit(function, argument, owner);
    }
    // SAFETY: the arguments are the compiler's, and any address in this program will do as owner.
    unsafe { __cxa_thread_atexit_impl(function, argument, OPTIONS.as_ptr() as usize) }
}
