//! The functions and variables that `warplit/prelude.h` declares, and the C library's that must
//! know about the engine.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::rc::Rc;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32, Ordering};

use scoped_tls_hkt::{ReborrowMut, scoped_thread_local};
use warplit_base::records::{Diagnostic, InputId, Place, Severity};
use warplit_host::destructors;
use warplit_host::guard::{self, Abrupt, shielded};
use warplit_host::print::{Printer, memory};

use super::{Client, Engine, Event, Request};

/// Why a callback ended the running input.
pub(super) enum Stop {
    BadPointer(Diagnostic),
    Abrupt(Abrupt),
}

/// What callbacks reach while the script's code runs.
struct Lent<'a>(&'a mut Engine, &'a mut dyn Client);

impl<'a, 'b: 'a> ReborrowMut<'a> for Lent<'b> {
    type Result = Lent<'a>;

    fn reborrow_mut(&'a mut self) -> Lent<'a> {
        Lent(self.0, self.1)
    }
}

scoped_thread_local!(static mut LENT: for<'a> Lent<'a>);

thread_local! {
    static PRINTER: RefCell<Option<Rc<Printer>>> = const { RefCell::new(None) };
    static STOP: RefCell<Option<Stop>> = const { RefCell::new(None) };
}

/// The process that the engine belongs to.
static OWNER: AtomicU32 = AtomicU32::new(0);
static QUICK_EXIT: Mutex<Vec<extern "C" fn()>> = Mutex::new(Vec::new());
static ALLOW_REDEFINITION: AtomicI32 = AtomicI32::new(0);
/// `gClingOpts`. It serves as `gCling` too, whose class has no data.
static OPTIONS: AtomicPtr<AtomicI32> = AtomicPtr::new((&raw const ALLOW_REDEFINITION).cast_mut());

/// For a new engine, in a process that may have had another.
pub(super) fn reset() {
    OWNER.store(std::process::id(), Ordering::Relaxed);
    ALLOW_REDEFINITION.store(0, Ordering::Relaxed);
    let _ = QUICK_EXIT.lock().map(|mut handlers| handlers.clear());
}

/// Lets callbacks on this thread reach the engine while `work` runs.
pub(crate) fn lend<T>(engine: &mut Engine, client: &mut dyn Client, work: impl FnOnce() -> T) -> T {
    LENT.set(Lent(engine, client), work)
}

/// `None` on a thread that has not been lent the engine.
pub(crate) fn with_lent<T>(work: impl FnOnce(&mut Engine, &mut dyn Client) -> T) -> Option<T> {
    LENT.is_set()
        .then(|| LENT.with(|Lent(engine, client)| work(engine, client)))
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
        "_exit" | "_Exit" => exit_at_once as _,
        "quick_exit" => quick_exit as _,
        "at_quick_exit" => at_quick_exit as _,
        "atexit" => destructors::atexit as _,
        "__cxa_atexit" => destructors::cxa_atexit as _,
        "__cxa_thread_atexit" => thread_atexit as _,
        _ => return guard::find_exec(name, exit_at_once),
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
        Ok(line) => _ = with_lent(|_, client| client.event(Event::Value(line))),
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

extern "C" fn check_pointer(
    pointer: usize,
    file: *const c_char,
    line: u32,
    column: u32,
    physical_line: u32,
) -> usize {
    let refused = shielded(|| {
        let message = match pointer {
            0 => "null passed to a callee that requires a non-null argument".into(),
            _ if memory::read(pointer, 1).is_some() => return false,
            _ => format!("invalid memory pointer passed to a callee: {pointer:#x}"),
        };
        let file = String::from_utf8_lossy(bytes(file)).into_owned();
        let place = (line != 0).then(|| Place::new(file, line, column, physical_line));
        STOP.set(Some(Stop::BadPointer(Diagnostic::new(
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
        let (text, name) = (bytes(text), String::from_utf8_lossy(bytes(text)));
        let request = match bytes(verb) {
            b"process" => Request::Process(text),
            b"execute" => Request::Execute(text),
            b"load" => Request::Load(&name),
            b"include" => Request::AddIncludePath(&name),
            _ => Request::Declare(text),
        };
        let outcome = with_lent(|engine, client| {
            let caller = engine.place.clone();
            client.request(engine, request, &caller)
        });
        if outcome.is_none() {
            complain("gCling can be used on the script's own thread alone");
        }
        matches!(outcome, Some(Ok(())))
    })
}

/// For a thread of the script's, which cannot reach the client.
fn complain(message: &str) {
    guard::flush_streams();
    let _ = writeln!(std::io::stderr(), "error: {message}");
}

/// A child that the script forked must not go on to speak for the engine.
pub(super) fn end_if_forked(status: i32) {
    if OWNER.load(Ordering::Relaxed) != std::process::id() {
        guard::flush_streams();
        warplit_base::process::exit(status as u8);
    }
}

extern "C" fn exit(status: i32) -> ! {
    end_if_forked(status);
    leave(status)
}

/// It skips the destructors, and not the verdict.
extern "C" fn exit_at_once(status: i32) -> ! {
    end_if_forked(status);
    while destructors::pop_from(InputId::PRELUDE).is_some() {}
    leave(status)
}

extern "C" fn at_quick_exit(handler: extern "C" fn()) -> i32 {
    shielded(|| {
        QUICK_EXIT.lock().map_or(1, |mut handlers| {
            handlers.push(handler);
            0
        })
    })
}

extern "C" fn quick_exit(status: i32) -> ! {
    while let Some(handler) = QUICK_EXIT
        .lock()
        .ok()
        .and_then(|mut handlers| handlers.pop())
    {
        handler();
    }
    exit_at_once(status)
}

fn leave(status: i32) -> ! {
    // SAFETY: this frame owns nothing.
    unsafe { guard::leave_by_exit(status) }
    // On another thread there is no way back to the engine, and so no verdict of -verify's.
    complain("exit was called on a thread of the script's");
    warplit_base::process::exit((status as u8).max(1))
}

/// The script's own thread never ends as a thread, so its destructors go with the others.
extern "C" fn thread_atexit(function: usize, argument: usize, owner: usize) -> i32 {
    unsafe extern "C" {
        fn __cxa_thread_atexit_impl(function: usize, argument: usize, owner: usize) -> i32;
    }
    if nix::unistd::gettid() == nix::unistd::getpid() {
        // SAFETY: the arguments are the compiler's.
        return unsafe { destructors::cxa_atexit(function, argument, owner) };
    }
    // SAFETY: the arguments are the compiler's, and any address in this program will do as owner.
    unsafe { __cxa_thread_atexit_impl(function, argument, OPTIONS.as_ptr() as usize) }
}
