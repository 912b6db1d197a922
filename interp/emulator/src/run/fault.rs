//! Why a kernel stopped, in words.

use std::ops::Range;

use warplit_base::sites::Frame;

use super::fiber::{Fiber, Thread};
use super::{Launch, shared};
use crate::geometry::Dim3;
use crate::memory::describe_offset;
use crate::status::Status;
use crate::texture::MISUSES;
use crate::unpoisoned;

/// Among the details of an access, where its object must be looked up.
pub(crate) const UNKNOWN_LENGTH: usize = usize::MAX;

/// An access has the details: base pointer, address, size, and the object's length.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub(crate) enum Cause {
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
    /// With the index, and the length of its array.
    Index,
    /// With the number of a `texture::Misuse`.
    Texture,
}

pub(crate) struct Fault {
    pub(crate) status: Status,
    pub(crate) detail: String,
    /// What a GPU's driver would print on standard error.
    pub(crate) complaint: String,
    /// Where the thread was.
    pub(crate) frames: Vec<Frame>,
    /// That of the allocation that it touched.
    pub(crate) history: Vec<(&'static str, Frame)>,
}

/// The thread's index, and its block's.
pub(super) fn position(thread: &Thread) -> [Dim3; 2] {
    let registers = thread.registers.get();
    let [tid, ctaid] = [0, 6];
    [tid, ctaid].map(|at| Dim3(registers[at], registers[at + 1], registers[at + 2]))
}

impl Fault {
    fn new(status: Status, detail: String) -> Self {
        Self {
            status,
            detail,
            complaint: String::new(),
            frames: Vec::new(),
            history: Vec::new(),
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

    pub(super) fn stuck(fiber: &mut Fiber, does: &str) -> Self {
        Self {
            frames: fiber.frames(),
            ..Self::of(&fiber.thread, Status::LaunchFailure, does)
        }
    }

    pub(super) fn stopped(fiber: &mut Fiber, cause: Cause, details: [usize; 4]) -> Self {
        let is_lookup = matches!(cause, Cause::Read | Cause::Write) && details[3] == UNKNOWN_LENGTH;
        let history = unpoisoned(fiber.thread.block.launch.memory.read())
            .near(details[0])
            .filter(|_| is_lookup)
            .map(|found| found.history.clone());
        Self {
            history: history.unwrap_or_default(),
            frames: fiber.frames(),
            ..Self::of_cause(&fiber.thread, cause, details)
        }
    }

    fn of_cause(thread: &Thread, cause: Cause, details: [usize; 4]) -> Self {
        let (status, did) = match cause {
            Cause::Read => access(thread, "read", details),
            Cause::Write => access(thread, "wrote", details),
            Cause::Assertion => return assertion(thread, details),
            Cause::Refusal => {
                let construct = &thread.block.launch.kernel.shape.refusals[details[0]];
                return Self::new(Status::NotSupported, construct.clone());
            }
            Cause::Texture => match MISUSES[details[0]] {
                (Status::NotSupported, construct) => {
                    return Self::new(Status::NotSupported, construct.into());
                }
                (status, did) => (status, did.into()),
            },
            Cause::Trap => (Status::LaunchFailure, "executed a trap".into()),
            Cause::Unreachable => (
                Status::LaunchFailure,
                "reached code that has undefined behaviour".into(),
            ),
            Cause::StackOverflow => (Status::IllegalAddress, "overflowed its stack".into()),
            Cause::Index => (
                Status::IllegalAddress,
                format!(
                    "used the index {} in an array of {} elements",
                    details[0] as isize, details[1]
                ),
            ),
            Cause::BadFree => {
                let place = locate(thread, details[0], details[0], 0).words;
                (
                    Status::LaunchFailure,
                    format!("called free on a pointer that malloc does not own: {place}"),
                )
            }
        };
        Self::of(thread, status, &did)
    }
}

/// Where an access is, in words.
struct Location {
    words: String,
    /// Whether all of it is in the live object that its pointer came from.
    inside: bool,
}

impl Location {
    fn in_object(object: Range<usize>, what: &str, address: usize, size: usize) -> Self {
        Self {
            inside: covers(&object, address, size),
            words: describe_offset(object, address, size, what),
        }
    }
}

fn covers(object: &Range<usize>, address: usize, size: usize) -> bool {
    address >= object.start && address.saturating_add(size) <= object.end
}

fn access(
    thread: &Thread,
    verb: &str,
    [base, address, size, length]: [usize; 4],
) -> (Status, String) {
    let Location { words, inside } = if length == UNKNOWN_LENGTH {
        locate(thread, base, address, size)
    } else {
        let what = match thread.stack.contains(&base) {
            true => format!("a {length}-byte local variable"),
            false => format!("a {length}-byte constant"),
        };
        Location::in_object(base..base + length, &what, address, size)
    };
    // Nothing else can be wrong with an access that is inside its object.
    let status = match inside {
        true => Status::MisalignedAddress,
        false => Status::IllegalAddress,
    };
    let plural = if size == 1 { "" } else { "s" };
    (status, format!("{verb} {size} byte{plural} {words}"))
}

fn in_shared_memory(launch: &Launch, base: usize, address: usize, size: usize) -> Option<Location> {
    let (seen_at, own) = (shared::slot_of(base)?, shared::slots_of(launch));
    let (slot, rank) = (seen_at % own, (seen_at / own).checked_sub(1));
    let blocks = launch.cluster.map_or(0, |size| size.count() as usize);
    rank.is_none_or(|rank| rank < blocks).then_some(())?;
    let start = shared::address_of(seen_at);
    let length = shared::layout(launch).0[slot].len();
    let what = match launch.kernel.shape.shared.get(slot.wrapping_sub(1)) {
        None if slot == 0 => "the reserved shared memory".into(),
        Some(variable) => format!("the {length}-byte __shared__ variable '{}'", variable.name),
        None => format!("the {length} bytes of dynamic shared memory"),
    };
    let whose = rank.map(|rank| format!(" of the block of rank {rank}"));
    Some(Location::in_object(
        start..start + length,
        &(what + &whose.unwrap_or_default()),
        address,
        size,
    ))
}

/// Where an access to shared or global memory is, to follow a verb.
pub(super) fn describe(launch: &Launch, address: usize, size: usize) -> String {
    let in_global_memory = || {
        let memory = unpoisoned(launch.memory.read());
        Some(memory.near(address)?.describe(address, size))
    };
    let words = in_shared_memory(launch, address, address, size).map(|found| found.words);
    words
        .or_else(in_global_memory)
        .unwrap_or(format!("at {address:#x}"))
}

/// For an access through a pointer that was computed from `base`.
fn locate(thread: &Thread, base: usize, address: usize, size: usize) -> Location {
    let (block, launch) = (&thread.block, &thread.block.launch);
    if let Some(found) = in_shared_memory(launch, base, address, size) {
        return found;
    }
    if block.stacks.contains(&base) {
        return Location {
            words: format!("at {address:#x}, through a pointer to a local variable"),
            inside: thread.stack.contains(&address),
        };
    }
    let memory = unpoisoned(launch.memory.read());
    if let Some(found) = memory.near(base) {
        let (mut words, is_reached) = (
            found.describe(address, size),
            memory.reaches(launch.device, found),
        );
        if !is_reached {
            words += &format!(
                ", which is on device {}; device {} has no access to it",
                found.device, launch.device
            );
        }
        return Location {
            words,
            inside: is_reached && found.freed.is_none() && covers(&found.range(), address, size),
        };
    }
    let words = match base {
        0 => format!("at {address:#x}, through a null pointer"),
        _ => format!("at {address:#x}, which is in no allocation; it may be host memory"),
    };
    Location {
        words,
        inside: false,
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
