//! Follows the accesses of a launch, to find races and sums that start from unset memory.
//!
//! The blocks that are watched run on one core, so nothing here is shared between threads.

mod order;
mod shadow;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use order::{Clock, Moment, Releases};
pub(crate) use shadow::Action;
use shadow::{Record, Shadow, WORD, Word};

use super::fault::{locate, position};
use super::fiber::Thread;
use super::{Launch, shared};
use crate::pages::{PAGE, UNSET};
use warplit_base::checks::Check;
use warplit_base::sites::Frame;
use warplit_llvm::backtrace::Backtrace;

/// How many words are followed in one launch, unless the checks are to be thorough.
pub(crate) const BUDGET: u64 = 1 << 22;
/// A thread counts as this many words, since it runs on one core whatever it touches.
const THREAD_COST: u64 = 16;

/// What was learnt of a launch.
#[derive(Default)]
pub(crate) struct Findings {
    /// The first bug, in words that follow the kernel's name, and where the thread was.
    pub(crate) bug: Option<(String, Vec<Frame>)>,
    /// How many bytes of each page had plain writes.
    pub(crate) written: HashMap<usize, usize>,
    /// How much of the budget it took.
    pub(crate) cost: u64,
}

/// The state of a launch.
pub(super) struct Watch {
    global: RefCell<Shadow>,
    releases: RefCell<Releases>,
    bug: RefCell<Option<(String, Box<Backtrace>)>>,
    cost: Cell<u64>,
    budget: Cell<u64>,
}

/// The state of one block.
pub(super) struct BlockWatch {
    launch: Rc<Watch>,
    clock: RefCell<Clock>,
    shared: RefCell<Shadow>,
}

impl Watch {
    pub(super) fn new(launch: &Launch) -> Self {
        let budget = if launch.checks.thorough {
            u64::MAX
        } else {
            BUDGET
        };
        Self {
            global: RefCell::default(),
            releases: RefCell::default(),
            bug: RefCell::default(),
            cost: Cell::new(0),
            budget: Cell::new(budget),
        }
    }

    pub(super) fn goes_on(&self) -> bool {
        self.cost.get() < self.budget.get()
    }

    pub(super) fn block(self: &Rc<Self>, threads: u64) -> BlockWatch {
        self.cost.update(|cost| cost + THREAD_COST * threads);
        BlockWatch {
            launch: self.clone(),
            clock: RefCell::new(Clock::new(threads as usize)),
            shared: RefCell::default(),
        }
    }

    /// Called on the stack of the thread at fault.
    fn report(&self, bug: String) {
        self.budget.set(0);
        self.bug
            .replace(Some((bug, Box::new(Backtrace::capture()))));
    }

    pub(super) fn findings(&self) -> Findings {
        let mut written = HashMap::new();
        for (start, count) in self
            .global
            .borrow()
            .written()
            .filter(|&(_, count)| count > 0)
        {
            *written.entry(start / PAGE * PAGE).or_default() += count;
        }
        Findings {
            bug: self
                .bug
                .take()
                .map(|(bug, calls)| (bug, calls.innermost_frames())),
            written,
            cost: self.cost.get(),
        }
    }
}

impl BlockWatch {
    pub(super) fn barrier(&self) {
        self.clock.borrow_mut().barrier();
    }

    pub(super) fn meet(&self, warp: usize, group: u32, everyone: bool) {
        self.clock.borrow_mut().meet(warp, group, everyone);
    }
}

fn conflict(earlier: Action, later: Action) -> bool {
    use Action::{Count, Read, Write};
    matches!(
        (earlier, later),
        (Write, _) | (_, Write) | (Read, Count) | (Count, Read)
    )
}

impl Word {
    /// Takes in an access that has just been made, and left `value`. Returns one that races with it.
    fn note(
        &mut self,
        new: Record,
        value: u32,
        is_ordered: impl Fn(Moment) -> bool,
    ) -> Option<Record> {
        // Spreads each bit over its byte.
        let mask = ((u32::from(new.bytes) * 0x20_4081) & 0x0101_0101) * 0xff;
        let differences = (self.value ^ value) & mask;
        let changes = new.bytes & !self.seen != 0 || differences != 0;
        self.value ^= differences;
        self.seen |= new.bytes;
        let is_beside = |old: &Record| old.bytes != 0 && !is_ordered(old.moment);
        if new.action == Action::Write {
            self.written |= new.bytes;
            // Threads may all store one value, and each then read it.
            if !changes {
                if is_beside(&self.write) {
                    self.write.bytes &= !new.bytes;
                }
                return None;
            }
        }
        let races = |old: &Record| {
            old.bytes & new.bytes != 0 && conflict(old.action, new.action) && is_beside(old)
        };
        let found = [&self.write, &self.others[0], &self.others[1]]
            .into_iter()
            .find(|old| races(old))
            .copied();
        if new.action == Action::Write {
            let same = self.write.moment == new.moment;
            self.write = Record {
                bytes: new.bytes | if same { self.write.bytes } else { 0 },
                ..new
            };
        } else {
            // One of another block stays unordered for longest.
            let [last, kept] = self.others;
            let keeps =
                !is_beside(&last) || (kept.moment.block != new.moment.block && is_beside(&kept));
            self.others = [new, if keeps { kept } else { last }];
        }
        found
    }
}

impl Thread {
    fn watch(&self) -> Option<&BlockWatch> {
        self.block
            .watch
            .as_ref()
            .filter(|watch| watch.launch.goes_on())
    }

    fn moment(&self, time: u32) -> Moment {
        let ([thread, _], sides) = (position(self), self.block.launch.geometry.block);
        Moment {
            block: self.block.number as u32,
            time,
            thread: (thread.0 + sides.0 * (thread.1 + sides.1 * thread.2)) as u16,
        }
    }

    fn name(&self, moment: Moment, line: u16) -> String {
        let launch = &self.block.launch;
        let thread = launch.geometry.block.position(moment.thread.into());
        let block = launch.geometry.grid.position(moment.block.into());
        match launch.kernel.shape.lines.get(usize::from(line)) {
            Some(line) => format!("thread {thread} of block {block}, at {line},"),
            None => format!("thread {thread} of block {block}"),
        }
    }

    fn describe_race(&self, [earlier, later]: [Record; 2], address: usize, size: usize) -> String {
        let verb = |record: Record| match record.action {
            Action::Read => "read",
            Action::Write => "wrote",
            Action::Count | Action::Update => "atomically changed",
        };
        let knows_lines = !self.block.launch.kernel.shape.lines.is_empty();
        let hint = if knows_lines {
            ""
        } else {
            "; without -g0 the report has their lines"
        };
        format!(
            "has a data race: {} {} {size} byte{} {}, which {} {}, and nothing orders the two{hint}",
            self.name(later.moment, later.line),
            verb(later),
            if size == 1 { "" } else { "s" },
            locate(self, address, address, size).words,
            self.name(earlier.moment, earlier.line),
            verb(earlier),
        )
    }
}

/// Called after the access.
pub(super) extern "C" fn accessed(address: usize, size: usize, action: Action, line: u16) {
    let thread = Thread::running();
    let Some(watch) = thread.watch().filter(|_| !thread.stack.contains(&address)) else {
        return;
    };
    let Some(bytes) = thread.rest(address).filter(|rest| rest.size() >= size) else {
        return;
    };
    let (launch, clock) = (&watch.launch, watch.clock.borrow());
    let mut shadow = match shared::slot_of(address) {
        Some(_) => watch.shared.borrow_mut(),
        None => launch.global.borrow_mut(),
    };
    let (moment, releases) = (thread.moment(clock.now), launch.releases.borrow());
    let (mut at, end) = (address, address + size);
    while at < end && launch.goes_on() {
        let next = (at / WORD * WORD + WORD).min(end);
        let new = Record {
            moment,
            action,
            line,
            bytes: ((1 << (next - at)) - 1) << (at % WORD),
        };
        let byte_at =
            |byte: usize| u32::from(bytes.read::<u8>(byte - address)) << (8 * (byte % WORD));
        let value = match next - at {
            WORD => bytes.read(at - address),
            _ => (at..next).map(byte_at).sum(),
        };
        launch.cost.update(|cost| cost + 1);
        let found = shadow.word(at).note(new, value, |earlier| {
            clock.orders(earlier, moment, &releases)
        });
        if let Some(old) = found.filter(|_| thread.block.launch.checks.has(Check::Races)) {
            launch.report(thread.describe_race([old, new], address, size));
        }
        at = next;
    }
    // Scattered accesses take more memory than they are many.
    launch.cost.update(|cost| cost.max(shadow.size() as u64));
}

/// Called after a fence, or an access through which threads may signal each other.
pub(super) extern "C" fn signalled(releases: bool, acquires: bool) {
    let thread = Thread::running();
    let Some(watch) = thread.watch() else {
        return;
    };
    let mut clock = watch.clock.borrow_mut();
    if acquires {
        clock.acquire();
    }
    if releases {
        let time = clock.release();
        watch
            .launch
            .releases
            .borrow_mut()
            .insert(thread.block.number as u32, time);
    }
}

/// Called before a value is combined with the one at `address`, to replace it.
pub(super) extern "C" fn accumulating(address: usize, size: usize, is_atomic: bool, line: u16) {
    let thread = Thread::running();
    // The unused part of a tile in shared memory is often added up with the rest.
    let is_exempt =
        thread.stack.contains(&address) || (!is_atomic && shared::slot_of(address).is_some());
    let Some(watch) = thread.watch().filter(|_| !is_exempt) else {
        return;
    };
    let bytes = thread.rest(address).filter(|rest| rest.size() >= size);
    if bytes.is_some_and(|bytes| (0..size).all(|index| bytes.read::<u8>(index) == UNSET)) {
        watch.launch.report(format!(
            "uses unset memory: {} updated {size} bytes {}, which nothing has written",
            thread.name(thread.moment(0), line),
            locate(thread, address, address, size).words,
        ));
    }
}
