//! Decides whether a value that looks unset really is.
//!
//! Unset memory holds a pattern, and a kernel asks here about each value that it loads with that
//! pattern. A program may store the pattern on purpose, so the places where it has are listed. The
//! kernel itself follows an unset value through arithmetic, and says when it stores or uses one. One
//! that is kept for later is replaced by the pattern.

use rustc_hash::FxHashMap;

use super::report::{Bug, bytes};
use super::{Action, BlockWatch, Witness};
use crate::memory::Kind;
use crate::pages::UNSET;
use crate::run::fiber::Thread;
use crate::run::shared;
use crate::run::warp::{LANES, lanes};
use crate::unpoisoned;

const WORD: usize = 4;
/// The one address that stands for all local variables, and for values on their way to another lane.
pub(crate) const IN_PASSING: usize = WORD;
/// The host's stores to managed memory are not seen. In more of it than this, random numbers have
/// the pattern too often, so the next word must have it too.
const SMALL_MANAGED: usize = 1 << 16;
/// A store of more is out of bounds, and is about to be stopped.
const MAX_SHARED_WORDS: usize = 1 << 16;

/// What a thread tells of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Event {
    /// It has loaded the pattern. The answer is whether the value is unset.
    Load,
    /// It has copied bytes, some of which may have the pattern.
    Copy,
    /// It is about to store a good value that has the pattern.
    StorePattern,
    /// Or an unset value as it was loaded, or one computed from that. The answer is whether to store
    /// the pattern instead.
    StoreUnset,
    StoreComputed,
    /// It is about to use an unset value.
    Branch,
    Address,
    Atomic,
}

const EVENTS: [Event; 8] = {
    use Event::*;
    [
        Load,
        Copy,
        StorePattern,
        StoreUnset,
        StoreComputed,
        Branch,
        Address,
        Atomic,
    ]
};

/// The read of memory that nothing had written, from which a value comes.
#[derive(Clone, Copy)]
struct Origin {
    address: usize,
    size: usize,
    site: u16,
    thread: u16,
    /// Whether the value has been through no arithmetic since.
    is_copy: bool,
}

/// What a block has done with the pattern.
#[derive(Default)]
pub(super) struct Traces {
    /// The words of its own memory in which it has stored that: on purpose if there is no origin.
    stored: FxHashMap<usize, Option<Origin>>,
    /// By thread, that of the last unset value that it loaded.
    last: FxHashMap<u16, Origin>,
}

fn has_pattern(thread: &Thread, address: usize, size: usize) -> Option<bool> {
    let rest = thread.rest(address).filter(|rest| rest.size() >= size)?;
    Some((0..size).all(|index| rest.read::<u8>(index) == UNSET))
}

/// `IN_PASSING` for what is neither shared memory nor in an allocation.
fn place_of(thread: &Thread, address: usize) -> usize {
    let is_global = || {
        let memory = unpoisoned(thread.block.launch.memory.read());
        memory.holding(address).is_some()
    };
    match is_blocks_own(address) || is_global() {
        true => address,
        false => IN_PASSING,
    }
}

fn is_blocks_own(address: usize) -> bool {
    address == IN_PASSING || shared::slot_of(address).is_some()
}

impl Traces {
    /// Where the value comes from, if the pattern that `read` found is unset memory.
    fn confirm(&self, thread: &Thread, read: Origin) -> Option<Origin> {
        let (word, size) = (place_of(thread, read.address) / WORD * WORD, read.size);
        // A narrow number has the pattern by chance, but not with its neighbours.
        if size < WORD && (word == IN_PASSING || has_pattern(thread, word, WORD) != Some(true)) {
            return None;
        }
        if is_blocks_own(word) {
            let untouched = (word != IN_PASSING).then_some(read);
            return self.stored.get(&word).copied().unwrap_or(untouched);
        }
        let memory = unpoisoned(thread.block.launch.memory.read());
        let (kind, length) = memory.holding(word).map(|it| (it.kind, it.size))?;
        let is_unset = memory.may_be_unset(word);
        drop(memory);
        let is_sure = kind != Kind::Managed
            || size > WORD
            || (size == WORD
                && (length <= SMALL_MANAGED || has_pattern(thread, word ^ WORD, WORD)?));
        (is_unset && is_sure).then_some(read)
    }

    /// The pattern, or a value from `origin`, is stored. Returns whether the block keeps it to itself.
    fn store(
        &mut self,
        thread: &Thread,
        address: usize,
        size: usize,
        origin: Option<Origin>,
    ) -> bool {
        let address = place_of(thread, address);
        let end = address + if address == IN_PASSING { WORD } else { size };
        let words = address / WORD * WORD..end.next_multiple_of(WORD);
        if is_blocks_own(address) {
            for word in words.step_by(WORD).take(MAX_SHARED_WORDS) {
                let known = self.stored.entry(word).or_insert(origin);
                *known = known.and(origin);
            }
        } else if origin.is_none() {
            unpoisoned(thread.block.launch.memory.read()).note_set(words);
        }
        is_blocks_own(address)
    }
}

impl BlockWatch {
    /// Returns whether to store the pattern instead.
    fn store(
        &self,
        thread: &Thread,
        to: (usize, usize),
        origin: Option<Origin>,
        site: u16,
    ) -> bool {
        let is_kept = self.traces.borrow_mut().store(thread, to.0, to.1, origin);
        if let Some(origin) = origin.filter(|origin| !is_kept && !origin.is_copy) {
            self.report_use(origin, Event::StoreComputed, site);
        }
        is_kept && origin.is_some()
    }

    fn copy(&self, thread: &Thread, to: usize, read: Origin) {
        let (from, size) = (read.address, read.size);
        let moved = |start, offset| start + if start == IN_PASSING { 0 } else { offset };
        let either = thread.rest(if to == IN_PASSING { from } else { to });
        let Some(copied) = either.filter(|rest| rest.size() >= size) else {
            return;
        };
        let step = 1 << (to | from | size | WORD).trailing_zeros();
        for offset in (0..size).step_by(step) {
            if (offset..offset + step).all(|at| copied.read::<u8>(at) == UNSET) {
                let part = Origin {
                    address: moved(from, offset),
                    size: step,
                    ..read
                };
                let origin = self.traces.borrow().confirm(thread, part);
                self.store(thread, (moved(to, offset), step), origin, read.site);
            }
        }
    }

    fn report_use(&self, origin: Origin, event: Event, site: u16) {
        let launch = &self.launch.launch;
        let sites = &launch.kernel.shape.sites;
        let read = &sites.all[usize::from(origin.site)];
        let reader = Witness {
            site: origin.site,
            thread: Some((origin.thread, self.number.get())),
        };
        let frame = sites.frames_of(site).into_iter().next();
        let at = frame.as_ref().map_or(String::new(), |frame| {
            format!(" at {}:{}", frame.place.file, frame.place.line)
        });
        let outcome = match event {
            Event::Atomic if site == origin.site => String::new(),
            Event::StoreComputed => format!(", and a value computed from that is stored{at}"),
            Event::Branch => format!(", and that decides a branch{at}"),
            Event::Address => format!(", and that goes into an address{at}"),
            _ => format!(", and that goes into an atomic operation{at}"),
        };
        let verb = match read.action.has(Action::WRITES) {
            true => "updated",
            false => "read",
        };
        self.launch.report(self.number.get(), || Bug {
            words: format!(
                "uses unset memory: {} {verb} {}, which nothing has written{outcome}",
                reader.name(launch),
                bytes(launch, origin.address, origin.size),
            ),
            frames: sites.frames_of(origin.site),
            event: frame
                .filter(|_| site != origin.site)
                .map(|it| ("the value is used", it)),
            advice: None,
        });
    }
}

/// `source` is that of a copy.
pub(super) extern "C" fn unset(
    event: u32,
    address: usize,
    size: usize,
    source: usize,
    site: u16,
    number: u16,
) -> u32 {
    let thread = Thread::running();
    let Some((watch, &event)) = thread.watch().zip(EVENTS.get(event as usize)) else {
        return 0;
    };
    let read = |address| Origin {
        address,
        size,
        site,
        thread: number,
        is_copy: true,
    };
    let last = watch.traces.borrow().last.get(&number).copied();
    match (event, last) {
        (Event::Load, _) => {
            let traces = &mut *watch.traces.borrow_mut();
            let origin = traces.confirm(thread, read(address));
            traces.last.extend(origin.map(|origin| (number, origin)));
            return origin.is_some().into();
        }
        (Event::Copy, _) => watch.copy(thread, address, read(source)),
        (Event::StorePattern, _) => _ = watch.store(thread, (address, size), None, site),
        (Event::StoreUnset | Event::StoreComputed, Some(mut origin)) => {
            origin.is_copy &= event == Event::StoreUnset;
            return watch
                .store(thread, (address, size), Some(origin), site)
                .into();
        }
        (_, Some(origin)) => watch.report_use(origin, event, site),
        (_, None) => {}
    }
    0
}

/// The same, for the `active` lanes of the warp that starts with the thread `first`.
pub(super) extern "C" fn unset_in_lanes(
    events: &[u32; LANES],
    addresses: &[usize; LANES],
    sizes: &[usize; LANES],
    sources: &[usize; LANES],
    active: u32,
    site: u16,
    first: u16,
) -> u32 {
    lanes(active).fold(0, |answers, at| {
        let number = first + at as u16;
        answers
            | unset(
                events[at],
                addresses[at],
                sizes[at],
                sources[at],
                site,
                number,
            ) << at
    })
}
