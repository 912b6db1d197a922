//! What is to run when the script ends, or when the input that asked for it is undone.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::bridge::guard::{Function, shielded};

/// Belongs to whichever input is running.
const NO_OWNER: usize = 0;

pub(crate) struct Destructor {
    pub(crate) input: u64,
    pub(crate) function: Function,
    pub(crate) argument: usize,
}

struct Registered {
    running: u64,
    destructors: Vec<Destructor>,
}

/// Any thread of the script's may add to it, through a plain C function.
static REGISTERED: Mutex<Registered> = Mutex::new(Registered {
    running: 0,
    destructors: Vec::new(),
});

fn registered() -> MutexGuard<'static, Registered> {
    REGISTERED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the input that was running.
pub(crate) fn set_running(input: u64) -> u64 {
    std::mem::replace(&mut registered().running, input)
}

/// What an input's code passes as `owner`, in place of the address of `__dso_handle`.
pub(crate) fn handle_of(input: u64) -> usize {
    input as usize + 1
}

pub(crate) extern "C" fn cxa_atexit(function: usize, argument: usize, owner: usize) -> i32 {
    shielded(|| {
        let mut registered = registered();
        let input = if owner == NO_OWNER {
            registered.running
        } else {
            owner as u64 - 1
        };
        registered.destructors.push(Destructor {
            input,
            function: Function(function),
            argument,
        });
    });
    0
}

pub(crate) extern "C" fn atexit(function: usize) -> i32 {
    cxa_atexit(function, 0, NO_OWNER)
}

/// Takes the latest destructor of `input` or of a later one.
pub(crate) fn pop_from(input: u64) -> Option<Destructor> {
    let destructors = &mut registered().destructors;
    let latest = destructors
        .iter()
        .rposition(|destructor| destructor.input >= input)?;
    Some(destructors.remove(latest))
}
