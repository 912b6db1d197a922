//! Why a kernel stopped, in words.

use super::fiber::Thread;
use super::{Dim3, shared};
use crate::device::cpu::memory::describe_offset;
use crate::device::cpu::status::Status;
use crate::device::cpu::unpoisoned;

/// An access has the details: base pointer, address, size, and the object's length if it is known.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub(in crate::device::cpu) enum Cause {
    Read,
    Write,
    Trap,
    Unreachable,
    /// With its number.
    Refusal,
    /// With the expression, the file, the line and the function.
    Assertion,
    StackOverflow,
    /// With the pointer.
    BadFree,
}

pub(in crate::device::cpu) struct Fault {
    pub(in crate::device::cpu) status: Status,
    pub(in crate::device::cpu) detail: String,
    /// What a GPU's driver would print on standard error.
    pub(in crate::device::cpu) complaint: String,
}

/// The thread's index, and its block's.
fn position(thread: &Thread) -> [Dim3; 2] {
    let registers = thread.registers.get();
    [0, 6].map(|at| Dim3(registers[at], registers[at + 1], registers[at + 2]))
}

impl Fault {
    fn new(status: Status, detail: String) -> Self {
        Self {
            status,
            detail,
            complaint: String::new(),
        }
    }

    fn of(thread: &Thread, status: Status, did: &str) -> Self {
        let [thread, block] = position(thread);
        Self::new(status, format!("thread {thread} of block {block} {did}"))
    }

    pub(super) fn out_of_memory() -> Self {
        Self::new(
            Status::LaunchFailure,
            "there is no memory for the stacks of its threads".into(),
        )
    }

    pub(super) fn stuck(thread: &Thread, does: &str) -> Self {
        Self::of(thread, Status::LaunchFailure, does)
    }

    pub(super) fn stopped(thread: &Thread, cause: Cause, details: [usize; 4]) -> Self {
        let (status, did) = match cause {
            Cause::Read => access(thread, "read", details),
            Cause::Write => access(thread, "wrote", details),
            Cause::Assertion => return assertion(thread, details),
            Cause::Refusal => {
                let construct = &thread.block.launch.kernel.shape.refusals[details[0]];
                return Self::new(Status::NotSupported, construct.clone());
            }
            Cause::Trap => (Status::LaunchFailure, "executed a trap".into()),
            Cause::Unreachable => (
                Status::LaunchFailure,
                "reached code that has undefined behaviour".into(),
            ),
            Cause::StackOverflow => (Status::IllegalAddress, "overflowed its stack".into()),
            Cause::BadFree => {
                let place = locate(thread, details[0], details[0], 0).0;
                (
                    Status::LaunchFailure,
                    format!("called free on a pointer that malloc does not own: {place}"),
                )
            }
        };
        Self::of(thread, status, &did)
    }
}

fn access(
    thread: &Thread,
    verb: &str,
    [base, address, size, length]: [usize; 4],
) -> (Status, String) {
    let (place, inside) = match length {
        usize::MAX => locate(thread, base, address, size),
        _ => {
            let kind = if thread.stack.contains(&base) {
                "local variable"
            } else {
                "constant"
            };
            within(
                base,
                length,
                address,
                size,
                &format!("a {length}-byte {kind}"),
            )
        }
    };
    let did = format!(
        "{verb} {size} byte{} {place}",
        if size == 1 { "" } else { "s" }
    );
    (
        if inside {
            Status::MisalignedAddress
        } else {
            Status::IllegalAddress
        },
        did,
    )
}

fn within(start: usize, length: usize, address: usize, size: usize, what: &str) -> (String, bool) {
    let inside = address >= start && address.saturating_add(size) <= start + length;
    (
        describe_offset(start..start + length, address, size, what),
        inside,
    )
}

/// Where an access is, and whether all of it is in the live object that `base` points into.
fn locate(thread: &Thread, base: usize, address: usize, size: usize) -> (String, bool) {
    let (block, launch) = (&thread.block, &thread.block.launch);
    if let Some((slot, extent)) =
        shared::slot_of(base).and_then(|slot| Some((slot, block.shared.get(slot)?)))
    {
        let what = match launch.kernel.shape.shared.get(slot.wrapping_sub(1)) {
            None if slot == 0 => "the reserved shared memory".into(),
            Some(variable) => format!(
                "the {}-byte __shared__ variable '{}'",
                extent.size, variable.name
            ),
            None => format!("the {} bytes of dynamic shared memory", extent.size),
        };
        return within(extent.start, extent.size, address, size, &what);
    } else if block.stacks.contains(&base) {
        return (
            format!("at {address:#x}, through a pointer to a local variable"),
            thread.stack.contains(&address),
        );
    }
    match unpoisoned(launch.memory.read()).near(base) {
        Some(found) => {
            let inside =
                found.freed.is_none() && within(found.start, found.size, address, size, "").1;
            (found.describe(address, size), inside)
        }
        None if base == 0 => (format!("at {address:#x}, through a null pointer"), false),
        None => (
            format!("at {address:#x}, which is in no allocation; it may be host memory"),
            false,
        ),
    }
}

fn assertion(thread: &Thread, [expression, file, line, function]: [usize; 4]) -> Fault {
    let text =
        |address| String::from_utf8_lossy(&thread.string(address).unwrap_or_default()).into_owned();
    let [expression, file, function] = [expression, file, function].map(text);
    let [own, block] = position(thread).map(|Dim3(x, y, z)| format!("[{x},{y},{z}]"));
    Fault {
        complaint: format!(
            "{file}:{line}: {function}: block: {block}, thread: {own} Assertion `{expression}` failed.\n"
        ),
        ..Fault::of(
            thread,
            Status::Assert,
            &format!("failed the assertion '{expression}' at {file}:{line}"),
        )
    }
}
