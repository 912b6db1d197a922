//! The one table of the functions that a lowered kernel calls. The JIT takes their addresses from
//! it, and the lowering their types.

mod table;

use std::sync::LazyLock;
use std::time::Instant;

use super::barrier::Arrival;
use super::block::Request;
use super::fiber::Thread;
use super::surroundings::{Extent, SERVICE_STACK};
use super::warp::{Collective, OPERATIONS};
use super::{Cause, Registers, bits, directed, matrix, printf, shared, small, watch};
use crate::access::Span;
use crate::{memory, unpoisoned};
pub(crate) use table::{Callable, Effects, Kind, Pair, Passed, Service, passed, service};

/// A thread that repeats an atomic operation gives way once in this many times.
const POLLS_PER_PAUSE: u32 = 16;
const LONGEST_SLEEP: u32 = 1_000_000;

/// The modules that have services, each with its own rows.
#[rustfmt::skip]
const MODULES: &[fn() -> Vec<Service>] = &[
    general,
    super::textures::services,
    waiting,
    super::lockstep::services,
    super::regions::services,
    super::nested::services,
    super::cluster::services,
    watch::services,
];

static TABLE: LazyLock<Vec<Service>> =
    LazyLock::new(|| MODULES.iter().flat_map(|rows| rows()).collect());

passed!(Int32: Cause, small::Rounding, directed::Operation);

/// Every row of the table.
pub(crate) fn table() -> &'static [Service] {
    &TABLE
}

/// The name and the address of each, for the JIT.
pub(crate) fn all() -> impl Iterator<Item = (&'static str, *const ())> {
    TABLE.iter().map(|row| (row.name, row.address as *const ()))
}

fn general() -> Vec<Service> {
    vec![
        service!("wl.registers", registers(), Speculatable),
        service!("wl.find_set", bits::find_set(_, _, _), Pure),
        service!("wl.narrow", small::narrow(_, _), Pure),
        service!("wl.widen", small::widen(_, _), Pure),
        service!("wl.directed", directed::compute(_, _, _, _, _), Pure),
        service!("wl.directed_integer", directed::from_integer(_, _, _), Pure),
        service!("wl.multiply", matrix::offer(_, _, _), Any),
        service!("__truncsfbf2", small::float_to_brain_float(_), Pure),
        service!("wl.atomic_sum", atomic_sum(_, _, _), ReadsHidden),
        service!("wl.space", space(_), Pure),
        service!("wl.stop", stop(_, _, _, _, _), Stops),
        service!("wl.check_stack", check_stack(), Any),
        // An allocation cannot change under a kernel, unless that frees memory itself: then it
        // asks for the extent anew each time.
        service!("wl.extent", extent(_), Speculatable),
        service!("wl.extent_now", extent(_), ReadsHidden),
        service!("wl.shift", shift(_), Speculatable),
        service!("wl.vprintf", printf::vprintf(_, _), Any),
        service!("wl.malloc", malloc(_), Any),
        service!(
            "wl.__cuda_syscall_aligned_malloc",
            aligned_malloc(_, _),
            Any
        ),
        service!("wl.free", free(_), Any),
        service!("wl.__assertfail", assert_fail(_, _, _, _), Any),
    ]
}

/// Those that let other threads run, and one that notes a barrier which was gone round.
fn waiting() -> Vec<Service> {
    vec![
        service!("wl.barrier", barrier(_, _, _, _, _), Any),
        service!("wl.warp", warp(_, _, _, _, _, _), Any),
        service!("wl.clock", clock(), Any),
        service!("wl.pause", pause(), Any),
        service!("wl.give_way", pause(), Any),
        service!("wl.poll", poll(), Any),
        service!("wl.sleep", sleep(_), Any),
        service!("wl.exit", exit(), Any),
        service!("wl.pass", pass(_), WritesHidden),
    ]
}

impl Thread {
    /// The object that `address` is in or strayed from; empty if there is none.
    fn extent(&self, address: usize) -> Extent {
        let block = &self.block;
        if let Some(&extent) = shared::slot_of(address).and_then(|slot| block.shared.get(slot)) {
            return extent;
        }
        for known in &block.recent {
            let known = known.get();
            if address.wrapping_sub(known.start) < known.size {
                return known;
            }
        }
        if self.stack.contains(&address) {
            return Extent {
                start: self.stack.start,
                size: self.stack.len(),
                shift: 0,
            };
        }
        let memory = unpoisoned(block.launch.memory.read());
        let is_usable = |found: &&memory::Allocation| {
            found.freed.is_none() && memory.reaches(block.launch.device, found)
        };
        let Some(found) = memory.near(address).filter(is_usable) else {
            return Extent::default();
        };
        let extent = Extent {
            start: found.start,
            size: found.size,
            shift: found.shift(),
        };
        // A kernel can free what is on the heap.
        if found.kind != memory::Kind::Heap {
            block
                .recent
                .iter()
                .fold(extent, |newer, slot| slot.replace(newer));
        }
        extent
    }

    /// The bytes from `address` to the end of its object.
    pub(super) fn rest(&self, address: usize) -> Option<Span> {
        let extent = self.extent(address);
        let left = extent
            .size
            .checked_sub(address.checked_sub(extent.start)?)?;
        // SAFETY: an extent is a live object.
        #[allow(unsafe_code)]
        Some(unsafe { Span::new(address.wrapping_add(extent.shift), left) })
    }

    /// The C string at `address`, which ends with its object at the latest.
    pub(super) fn string(&self, address: usize) -> Option<Vec<u8>> {
        let rest = self.rest(address).filter(|rest| rest.size() > 0)?;
        Some(
            (0..rest.size())
                .map(|index| rest.read(index))
                .take_while(|&byte| byte != 0)
                .collect(),
        )
    }
}

extern "C" fn registers() -> *mut Registers {
    Thread::running().registers.as_ptr()
}

/// Its start and its size.
extern "C" fn extent(address: usize) -> Pair<usize> {
    let extent = Thread::running().extent(address);
    Pair(extent.start, extent.size)
}

extern "C" fn shift(address: usize) -> usize {
    Thread::running().extent(address).shift
}

/// 0 for global memory, 1 for shared, 2 for local, and 3 for the shared memory of another block.
extern "C" fn space(address: usize) -> u32 {
    match shared::slot_of(address) {
        Some(slot) => 1 + 2 * u32::from(slot >= Thread::running().block.own_slots()),
        None => 2 * u32::from(Thread::running().stack.contains(&address)),
    }
}

/// What an atomic addition leaves at `bytes`, which is where they really are. In global memory
/// it flushes subnormal numbers.
extern "C" fn atomic_sum(old: f32, term: f32, bytes: usize) -> f32 {
    let holds = |it: &Extent| bytes.wrapping_sub(it.start.wrapping_add(it.shift)) < it.size;
    let flushes = !Thread::running().block.shared.iter().any(holds);
    let flush = |value: f32| {
        if flushes && value.is_subnormal() {
            0f32.copysign(value)
        } else {
            value
        }
    };
    let sum = flush(flush(old) + flush(term));
    if sum.is_nan() {
        f32::from_bits(u32::MAX >> 1)
    } else {
        sum
    }
}

pub(super) extern "C" fn stop(cause: Cause, a: usize, b: usize, c: usize, d: usize) {
    Thread::running().ask(Request::Stop(cause, [a, b, c, d]));
}

extern "C" fn assert_fail(expression: usize, file: usize, line: u32, function: usize) {
    stop(Cause::Assertion, expression, file, line as usize, function);
}

extern "C" fn check_stack() {
    let thread = Thread::running();
    let here = &raw const thread as usize;
    if here < thread.stack.start + SERVICE_STACK + thread.block.version.shape.stack_size {
        stop(Cause::StackOverflow, 0, 0, 0, 0);
    }
}

extern "C" fn pass(barriers: u64) {
    Thread::running()
        .block
        .passed
        .update(|passed| passed | barriers);
}

extern "C" fn barrier(site: u32, barrier: u32, count: u32, votes: u32, waits: u32) -> u64 {
    let arrival = Arrival {
        site,
        barrier,
        count,
        votes,
        waits: waits != 0,
    };
    Thread::running().ask(Request::Barrier(arrival))
}

extern "C" fn warp(
    site: u32,
    operation: u32,
    mask: u32,
    value: u64,
    lane: u32,
    bounds: u32,
) -> u64 {
    let operation = OPERATIONS[operation as usize].0;
    Thread::running().ask(Request::Warp(Collective {
        site,
        operation,
        mask,
        value,
        lane,
        bounds,
    }))
}

extern "C" fn pause() {
    Thread::running().ask(Request::Pause);
}

extern "C" fn poll() {
    let polls = &Thread::running().polls;
    polls.update(|count| (count + 1) % POLLS_PER_PAUSE);
    if polls.get() == 0 {
        pause();
    }
}

/// In nanoseconds, which are also the cycles.
extern "C" fn clock() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    pause();
    START.elapsed().as_nanos() as u64
}

extern "C" fn sleep(nanoseconds: u32) {
    let end = clock() + u64::from(nanoseconds.min(LONGEST_SLEEP));
    while clock() < end {}
}

extern "C" fn exit() {
    Thread::running().ask(Request::Exit);
}

pub(super) extern "C" fn malloc(size: usize) -> usize {
    aligned_malloc(size, 1)
}

extern "C" fn aligned_malloc(size: usize, alignment: usize) -> usize {
    let launch = &Thread::running().block.launch;
    let mut memory = unpoisoned(launch.memory.write());
    if !alignment.is_power_of_two()
        || size.max(alignment) > launch.heap_limit.saturating_sub(memory.heap_used)
    {
        return 0;
    }
    let origin = format!("allocation made by the kernel launched at {}", launch.place);
    memory.align_next(alignment);
    let start = memory
        .allocate(size.max(1), memory::Kind::Heap, origin)
        .unwrap_or(0);
    memory.assign(start, launch.device, None);
    start
}

extern "C" fn free(address: usize) {
    let launch = &Thread::running().block.launch;
    let freed = address == 0
        || unpoisoned(launch.memory.write())
            .free(address, &[memory::Kind::Heap], &launch.place)
            .is_ok();
    if !freed {
        stop(Cause::BadFree, address, 0, 0, 0);
    }
}
