//! What is to run when the script ends, or when the input that asked for it is undone.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard, PoisonError};

use warplit_base::records::InputId;

use crate::guard::{Call, shielded};

/// The owner of a destructor that belongs to whichever input is running.
const NO_OWNER: usize = 0;

struct Registered {
    running: InputId,
    destructors: Vec<(InputId, Call)>,
}

/// Any thread of the script's may add to it, through a plain C function.
static REGISTERED: Mutex<Registered> = Mutex::new(Registered {
    running: InputId::PRELUDE,
    destructors: Vec::new(),
});

fn registered() -> MutexGuard<'static, Registered> {
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Says which input is running, and returns the one that was.
pub fn set_running(input: InputId) -> InputId {
    std::mem::replace(&mut registered().running, input)
}

/// What an input's code passes as `owner`, in place of the address of `__dso_handle`.
pub fn handle_of(input: InputId) -> usize {
    first_handle() + input.0 as usize
}

/// An object file takes a handle's address as that of a neighbour, and the C library's code is near.
fn first_handle() -> usize {
    nix::libc::abort as *const () as usize
}

/// Has `call` made when `input` ends.
pub fn add(input: InputId, call: Call) {
    registered().destructors.push((input, call));
}

/// The script's `__cxa_atexit`.
///
/// # Safety
/// As for [`Call::new`].
pub unsafe extern "C" fn cxa_atexit(function: usize, argument: usize, owner: usize) -> i32 {
    shielded(|| {
        let input = match owner {
            NO_OWNER => registered().running,
            handle => InputId(handle.wrapping_sub(first_handle()) as u64),
        };
        // SAFETY: the caller's promise.
        add(input, unsafe { Call::new(function, argument) });
    });
    0
}

/// The script's `atexit`.
///
/// # Safety
/// `function` must take no argument.
pub unsafe extern "C" fn atexit(function: usize) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { cxa_atexit(function, 0, NO_OWNER) }
}

/// Takes the latest destructor of `first` or of a later input, with the input that it belongs to.
pub fn pop_from(first: InputId) -> Option<(InputId, Call)> {
    let destructors = &mut registered().destructors;
    let latest = destructors.iter().rposition(|(input, _)| *input >= first)?;
    Some(destructors.remove(latest))
}
