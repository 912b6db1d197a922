//! The CUDA runtime, as the script's host code calls it.

/// Defines `find`, which gives the address of each function by name. A rule has some names, their
/// parameters, and a body that returns a `Result` and in which `$cpu` is the device. A parameter
/// with no type is one word. `$enter` is [`with_context`] or [`without_context`].
/// `PER_THREAD` picks the form in which the null stream is the thread's own.
macro_rules! functions {
    ($find:ident, $enter:ident, $cpu:ident; $([$($name:ident),+] ($($parameter:ident $(: $kind:ty)?),*) => $body:expr;)*) => {
        pub(super) fn $find<const PER_THREAD: bool>(name: &str) -> Option<*const ()> {
            $(if [$(stringify!($name)),+].contains(&name) {
                #[allow(unused_variables)]
                extern "C" fn function<const PER_THREAD: bool>($($parameter: functions!(@type $($kind)?)),*) -> i32 {
                    crate::streams::choose_default(PER_THREAD);
                    super::$enter(|$cpu| $body)
                }
                return Some(function::<PER_THREAD> as *const ());
            })*
            None
        }
    };
    (@type) => { usize };
    (@type $kind:ty) => { $kind };
}

mod capture;
mod device;
mod graphs;
mod launch;
mod memory;
mod missing;
mod streams;

use std::cell::Cell;

pub(super) use capture::Capture;
pub(super) use device::Limits;

use super::Cpu;
use super::access::Pointer;
use super::status::{Result, Status};
use warplit_base::toolkit::Toolkit;
use warplit_host::guard::shielded;

thread_local! {
    static LAST_ERROR: Cell<Option<Status>> = const { Cell::new(None) };
}

pub(super) fn find(symbol: &str, toolkit: &Toolkit) -> Option<usize> {
    let ours = match symbol
        .strip_suffix("_ptsz")
        .or(symbol.strip_suffix("_ptds"))
    {
        Some(name) => find_own::<true>(name),
        None => find_own::<false>(symbol),
    };
    ours.map(|function| function as usize)
        .or_else(|| missing::find(symbol, toolkit))
}

fn find_own<const PER_THREAD: bool>(name: &str) -> Option<*const ()> {
    let tables = [
        capture::find::<PER_THREAD>,
        device::find::<PER_THREAD>,
        device::find_query,
        graphs::find::<PER_THREAD>,
        launch::find::<PER_THREAD>,
        launch::find_configuration::<PER_THREAD>,
        memory::find::<PER_THREAD>,
        streams::find::<PER_THREAD>,
    ];
    tables.into_iter().find_map(|find| find(name))
}

/// For a call that works even after a fault.
fn without_context(call: impl FnOnce(&Cpu) -> Result) -> i32 {
    let outcome = shielded(|| call(&*Cpu::active().ok_or(Status::InvalidDevice)?));
    match outcome {
        Ok(()) => 0,
        Err(Status::NotReady) => Status::NotReady as i32,
        Err(status) => {
            LAST_ERROR.set(Some(status));
            status as i32
        }
    }
}

fn with_context(call: impl FnOnce(&Cpu) -> Result) -> i32 {
    without_context(|cpu| cpu.usable().and_then(|()| call(cpu)))
}

/// Stores a result where the script asked for it.
fn put<T: Copy>(pointer: Pointer, value: T) -> Result {
    pointer
        .span(size_of::<T>())
        .map(|place| place.write(0, value))
}

/// The same, where null means that the result is not wanted.
fn offer<T: Copy>(pointer: Pointer, value: T) -> Result {
    put(pointer, value).or(Ok(()))
}
