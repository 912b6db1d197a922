//! A thread of a kernel, on a stack of its own.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, Yielder};

use warplit_base::sites::Frame;
use warplit_llvm::backtrace::Backtrace;

use super::Registers;
use super::block::Request;
use super::surroundings::Surroundings;

/// What the services know of the thread that calls them.
pub(super) struct Thread {
    /// The kernel reads these, and writes them where it loops over threads itself.
    pub(super) registers: Cell<Registers>,
    pub(super) block: Rc<Surroundings>,
    pub(super) stack: Range<usize>,
    /// Why it last gave way.
    pub(super) request: Cell<Option<Request>>,
    pub(super) polls: Cell<u32>,
    /// If it is there when the thread is resumed, the thread fills it and gives way again.
    backtrace: Cell<Option<Box<Backtrace>>>,
    yielder: Cell<*const Yielder<u64, ()>>,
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
        loop {
            // SAFETY: the yielder lives on this thread's stack, below this call.
            let answer = unsafe { &*self.yielder.get() }.suspend(());
            match self.backtrace.take() {
                Some(room) => self.fill_backtrace(room),
                None => return answer,
            }
        }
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

pub(super) struct Fiber {
    /// First, so that it goes before its stack does.
    coroutine: Coroutine<u64, (), (), Part>,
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
            std::mem::transmute::<usize, extern "C" fn(*const u128, u32)>(block.launch.kernel.entry)
        };
        let arguments = block.launch.arguments.as_ptr();
        let coroutine = Coroutine::with_stack(Part(stack.clone()), move |yielder, _| {
            Thread::running().yielder.set(yielder);
            entry(arguments, blocks);
        });
        let thread = Box::new(Thread {
            registers: Cell::new(registers),
            block,
            stack,
            request: Cell::new(None),
            polls: Cell::new(0),
            backtrace: Cell::new(None),
            yielder: Cell::new(std::ptr::null()),
        });
        Self { coroutine, thread }
    }

    /// Where in the kernel the thread last gave way.
    pub(super) fn frames(&mut self) -> Vec<Frame> {
        if !self.coroutine.started() || self.coroutine.done() {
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
        self.coroutine.resume(answer);
        self.thread.request.take()
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        // SAFETY: a suspended stack holds a kernel's frames and a service's, which own nothing.
        unsafe { self.coroutine.force_reset() }
    }
}
