//! A thread of a kernel, or a warp in lockstep, on a stack of its own.
//!
//! When some lanes of such a warp must wait for others, it parts: the suspended stack is copied,
//! and each copy goes on with some of the lanes. The copies take turns at the same addresses.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::rc::Rc;

use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, Yielder};

use warplit_base::sites::Frame;
use warplit_llvm::backtrace::Backtrace;

use super::Registers;
use super::block::Request;
use super::lockstep::Lanes;
use super::surroundings::Surroundings;

/// More than a switch of stacks puts below the frame of [`Thread::ask`].
const SWITCH_FRAMES: usize = 1024;

/// What the services know of the thread that calls them.
pub(super) struct Thread {
    /// The kernel reads these, and writes them where it loops over threads itself.
    pub(super) registers: Cell<Registers>,
    pub(super) lanes: Cell<Lanes>,
    pub(super) block: Rc<Surroundings>,
    pub(super) stack: Range<usize>,
    /// Why it last gave way.
    pub(super) request: Cell<Option<Request>>,
    pub(super) polls: Cell<u32>,
    /// If it is there when the thread is resumed, the thread fills it and gives way again.
    backtrace: Cell<Option<Box<Backtrace>>>,
    yielder: Cell<*const Yielder<u64, ()>>,
    /// An address in the frame from which it last gave way.
    depth: Cell<usize>,
}

thread_local! {
    static RUNNING: Cell<*const Thread> = const { Cell::new(std::ptr::null()) };
}

impl Thread {
    /// For the services, which only a kernel calls.
    pub(super) fn running<'t>() -> &'t Self {
        // SAFETY: a kernel runs only inside `Fiber::resume`, whose fiber owns the thread.
        unsafe { RUNNING.get().as_ref() }.expect("a kernel is running")
    }

    /// Gives way to the block's scheduler, and returns its answer. It may never come, so the caller
    /// should own nothing.
    pub(super) fn ask(&self, request: Request) -> u64 {
        self.request.set(Some(request));
        let marker = 0u8;
        self.depth.set(&raw const marker as usize);
        loop {
            // SAFETY: the yielder lives on this thread's stack, below this call.
            let answer = unsafe { &*self.yielder.get() }.suspend(());
            match self.backtrace.take() {
                Some(room) => self.fill_backtrace(room),
                None => return answer,
            }
        }
    }

    /// Does `work` on the scheduler's stack, for a service that needs more than a fiber's has.
    pub(super) fn on_large_stack(&self, work: impl FnOnce() + Send) {
        // SAFETY: the yielder lives on this thread's stack, below this call.
        unsafe { &*self.yielder.get() }.on_parent_stack(work);
    }

    /// Gives the registers the position of the block's thread `rank`.
    pub(super) fn become_thread(&self, rank: usize) {
        let at = self.block.launch.geometry.block.position(rank as u64);
        let mut registers = self.registers.get();
        registers[..3].copy_from_slice(&[at.0, at.1, at.2]);
        self.registers.set(registers);
    }

    #[cold]
    fn fill_backtrace(&self, mut room: Box<Backtrace>) {
        *room = Backtrace::capture();
        self.backtrace.set(Some(room));
    }
}

struct Part(Range<usize>);

// SAFETY: the range is writable and aligned, and the surroundings keep it mapped. It has no guard
// page: its size comes from the kernel's frames, and recursion checks the room that is left.
unsafe impl Stack for Part {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end).unwrap_or(StackPointer::MAX)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start).unwrap_or(StackPointer::MAX)
    }
}

/// A coroutine that can be dropped while it is suspended.
struct Execution(Coroutine<u64, (), (), Part>);

impl Drop for Execution {
    fn drop(&mut self) {
        // SAFETY: a suspended stack holds a kernel's frames and a service's, which own nothing.
        unsafe { self.0.force_reset() }
    }
}

/// Some lanes of a warp that has parted, while others have the stack.
struct Parked {
    execution: Execution,
    lanes: Lanes,
    depth: usize,
    frames: Vec<MaybeUninit<u8>>,
}

pub(super) struct Fiber {
    /// First, so that they go before their stack does.
    execution: Execution,
    parked: Vec<Parked>,
    pub(super) thread: Box<Thread>,
}

impl Fiber {
    /// `blocks` is for an entry that runs whole blocks.
    pub(super) fn new(
        block: Rc<Surroundings>,
        stack: Range<usize>,
        registers: Registers,
        blocks: u32,
    ) -> Self {
        // SAFETY: the lowering gave the entry this signature.
        let entry = unsafe {
            std::mem::transmute::<usize, extern "C" fn(*const u128, u32)>(block.version.entry)
        };
        let arguments = block.launch.arguments.as_ptr();
        let coroutine = Coroutine::with_stack(Part(stack.clone()), move |yielder, _| {
            Thread::running().yielder.set(yielder);
            entry(arguments, blocks);
        });
        let thread = Box::new(Thread {
            registers: Cell::new(registers),
            lanes: Cell::default(),
            depth: Cell::new(stack.end),
            block,
            stack,
            request: Cell::new(None),
            polls: Cell::new(0),
            backtrace: Cell::new(None),
            yielder: Cell::new(std::ptr::null()),
        });
        Self {
            execution: Execution(coroutine),
            parked: Vec::new(),
            thread,
        }
    }

    /// Makes the part of the warp that has `lane` the one that runs next.
    pub(super) fn take_up(&mut self, lane: usize) {
        let has_lane = |part: &Parked| part.lanes.alive >> lane & 1 == 1;
        if let Some(index) = self.parked.iter().position(has_lane) {
            let next = self.parked.swap_remove(index);
            self.park(u32::MAX);
            self.unpark(next);
        }
    }

    /// Parts from the lanes that are not in `set`.
    pub(super) fn keep_only(&mut self, set: u32) {
        let lanes = self.thread.lanes.get();
        if lanes.alive & !set != 0 {
            self.park(!set);
            self.thread.lanes.set(lanes.within(set));
        }
    }

    /// Its lanes have ended. The last part of a warp to do so stays, to run the next block.
    pub(super) fn retire(&mut self) {
        if let Some(next) = self.parked.pop() {
            self.unpark(next);
        }
    }

    /// For the next block.
    pub(super) fn revive(&mut self, all: u32) {
        let lanes = &self.thread.lanes;
        lanes.set(Lanes::of(lanes.get().warp as usize, all));
    }

    /// The part of the stack that a suspended thread uses.
    fn used(&self, depth: usize) -> *mut [MaybeUninit<u8>] {
        let stack = &self.thread.stack;
        let bottom = depth.saturating_sub(SWITCH_FRAMES).max(stack.start);
        std::ptr::slice_from_raw_parts_mut(bottom as *mut _, stack.end - bottom)
    }

    /// Keeps a copy of the suspended thread, for those of its lanes that are in `set`.
    fn park(&mut self, set: u32) {
        let depth = self.thread.depth.get();
        // SAFETY: the stack is mapped and nothing runs on it. Neither its frames nor the coroutine
        // own anything, so a copy of both is as good as the original once it is back in place.
        let (execution, frames) = unsafe {
            let frames = (*self.used(depth)).to_vec();
            (std::ptr::read(&self.execution), frames)
        };
        self.parked.push(Parked {
            execution,
            lanes: self.thread.lanes.get().within(set),
            depth,
            frames,
        });
    }

    fn unpark(&mut self, part: Parked) {
        // SAFETY: the frames go back to where they were, and nothing runs on the stack.
        unsafe { (*self.used(part.depth)).copy_from_slice(&part.frames) };
        self.execution = part.execution;
        self.thread.lanes.set(part.lanes);
        self.thread.depth.set(part.depth);
    }

    /// Where in the kernel the thread last gave way.
    pub(super) fn frames(&mut self) -> Vec<Frame> {
        if !self.execution.0.started() || self.execution.0.done() {
            return Vec::new();
        }
        self.thread.backtrace.set(Some(Box::new(Backtrace::EMPTY)));
        self.resume(0);
        let found = self.thread.backtrace.take();
        found.map_or(Vec::new(), |calls| calls.innermost_frames())
    }

    /// Runs until the thread asks for something, or returns.
    pub(super) fn resume(&mut self, answer: u64) -> Option<Request> {
        RUNNING.set(&raw const *self.thread);
        self.execution.0.resume(answer);
        self.thread.request.take()
    }
}
