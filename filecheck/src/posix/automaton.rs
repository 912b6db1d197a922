//! Runs a program on all its paths at once, in time linear in the text.
//!
//! A backreference is taken to match whatever its group could match.

use super::ByteSet;
use super::passes::{Left, Passes};
use super::program::{Op, Program};
use super::syntax::Anchor;
use std::ops::Range;

/// A path through the program, with the position at which it was started.
#[derive(Clone, Copy, Debug)]
struct Thread {
    pc: usize,
    start_position: usize,
}

/// How to decide anchors.
#[derive(Clone, Copy)]
enum Anchors<'a> {
    At(&'a [u8], usize),
    Hold,
    Fail,
}

impl Anchors<'_> {
    fn allow(self, anchor: Anchor) -> bool {
        match self {
            Self::At(text, at) => anchor.holds(text, at),
            Self::Hold => true,
            Self::Fail => false,
        }
    }
}

/// How an unanchored search ended.
pub(super) enum Scan {
    Found(Range<usize>),
    Absent,
    /// The allowance ran out; no match starts before this position.
    Paused(usize),
}

#[derive(Debug)]
pub(super) struct Automaton {
    pub(super) program: Program,
    passes: Passes,
    prefix: Vec<u8>,
    /// The bytes that no match starts with.
    never_first: ByteSet,
    /// The instructions, in order, that come after one that consumes a byte and yet are reached
    /// before any is consumed. When all threads are at such, LLVM forgets where they started, so
    /// `(x*|ab)c` matches only the `c` of `abc`.
    forgetful: Vec<usize>,
    /// Threads that wait for the byte at the current position, best first.
    waiting: Vec<Thread>,
    /// Threads that have consumed the previous byte.
    advanced: Vec<Thread>,
    /// The last round that reached each instruction, and the most passes left there.
    reached: Vec<(u64, Left)>,
    round: u64,
    stack: Vec<(usize, Left)>,
    /// The start position of the best thread that reached the goal at the current position.
    accepted: Option<usize>,
}

impl Automaton {
    pub(super) fn new(program: Program, passes: Passes) -> Self {
        let mut automaton = Self {
            prefix: program.prefix(),
            never_first: ByteSet::default(),
            forgetful: Vec::new(),
            waiting: Vec::new(),
            advanced: Vec::new(),
            reached: vec![(0, Left::default()); program.ops.len() + 1],
            round: 0,
            stack: Vec::new(),
            accepted: None,
            program,
            passes,
        };
        automaton.start(Anchors::Hold);
        if automaton.accepted.is_none() {
            let sets = automaton
                .waiting
                .iter()
                .filter_map(|t| automaton.program.consumed_by(t.pc));
            automaton.never_first = sets.fold(ByteSet::default(), ByteSet::union).complement();
        }
        automaton.start(Anchors::Fail);
        let is_forgetful = |&pc: &usize| {
            automaton.reached[pc].0 == automaton.round
                && automaton.program.consumed_by(pc - 1).is_some()
        };
        automaton.forgetful = (1..automaton.reached.len()).filter(is_forgetful).collect();
        automaton
    }

    fn start(&mut self, anchors: Anchors) {
        self.round += 1;
        self.follow(
            Thread {
                pc: 0,
                start_position: 0,
            },
            self.program.ops.len(),
            anchors,
        );
    }

    /// Whether a match may start later than the leftmost one does.
    pub(super) fn is_forgetful(&self) -> bool {
        !self.forgetful.is_empty()
    }

    /// Finds the leftmost-longest match from `at` on, spending steps from `allowance`.
    pub(super) fn find(&mut self, text: &[u8], mut at: usize, allowance: &mut usize) -> Scan {
        let goal = self.program.ops.len();
        let mut best: Option<Range<usize>> = None;
        self.advanced.clear();
        loop {
            if best.is_none() {
                if *allowance == 0 {
                    return Scan::Paused(
                        self.advanced
                            .first()
                            .map_or(at, |thread| thread.start_position),
                    );
                }
                if self
                    .advanced
                    .iter()
                    .all(|thread| self.forgetful.binary_search(&thread.pc).is_ok())
                {
                    self.advanced.clear();
                    let Some(skipped) = self.distance_to_candidate(&text[at..], allowance) else {
                        return Scan::Absent;
                    };
                    at += skipped;
                }
                self.advanced.push(Thread {
                    pc: 0,
                    start_position: at,
                });
            }
            *allowance = allowance.saturating_sub(self.advanced.len());
            if let Some(start_position) = self.step(text, at, goal) {
                best = Some(start_position..at);
                self.advanced
                    .retain(|thread| thread.start_position <= start_position);
            }
            if at == text.len() || (best.is_some() && self.advanced.is_empty()) {
                return best.map_or(Scan::Absent, Scan::Found);
            }
            at += 1;
        }
    }

    fn distance_to_candidate(&self, text: &[u8], allowance: &mut usize) -> Option<usize> {
        if self.prefix.len() > 1 {
            return memchr::memmem::find(text, &self.prefix);
        }
        let affordable = text.len().min(allowance.saturating_mul(8));
        let skipped = self.never_first.run_length(&text[..affordable]);
        *allowance -= skipped / 8;
        Some(skipped)
    }

    /// Reports, in order, each position in `span` where the instructions `ops`, started at its
    /// start, can end.
    pub(super) fn ends(
        &mut self,
        text: &[u8],
        span: Range<usize>,
        ops: Range<usize>,
        mut report: impl FnMut(usize),
    ) {
        self.advanced.clear();
        self.advanced.push(Thread {
            pc: ops.start,
            start_position: span.start,
        });
        for at in span.start..=span.end {
            if self.step(text, at, ops.end).is_some() {
                report(at);
            }
            if self.advanced.is_empty() {
                break;
            }
        }
    }

    /// Fills in the slots of the groups outside any piece, for a known match. From left to right,
    /// each piece takes as much as still lets the rest end where the match does.
    pub(super) fn capture(&mut self, text: &[u8], whole: Range<usize>, slots: &mut [usize]) {
        let (mut pc, mut at) = (0, whole.start);
        let mut stops = Vec::new();
        while let Some(&op) = self.program.ops.get(pc) {
            let mut next = pc + 1;
            match op {
                Op::Byte(_) | Op::Set(_) => at += 1,
                Op::Save(slot) => slots[slot as usize] = at.min(whole.end),
                Op::Piece(length) => {
                    next = pc + length as usize;
                    stops.clear();
                    self.ends(text, at..whole.end, pc..next, |stop| stops.push(stop));
                    at = self
                        .last_viable(text, &stops, next, whole.end)
                        .unwrap_or(at);
                }
                _ => {}
            }
            pc = next;
        }
    }

    /// The last of `stops` from which the instructions from `pc` on match up to `end`.
    fn last_viable(
        &mut self,
        text: &[u8],
        mut stops: &[usize],
        pc: usize,
        end: usize,
    ) -> Option<usize> {
        if let [only] = stops {
            return Some(*only);
        }
        self.advanced.clear();
        let mut accepted = None;
        for at in *stops.first()?..=end {
            if stops.first() == Some(&at) {
                stops = &stops[1..];
                self.advanced.insert(
                    0,
                    Thread {
                        pc,
                        start_position: at,
                    },
                );
            }
            accepted = self.step(text, at, self.program.ops.len());
        }
        accepted
    }

    /// Moves every thread over the byte at `at`. Returns the start position of the best thread that
    /// reaches `goal` before that byte.
    fn step(&mut self, text: &[u8], at: usize, goal: usize) -> Option<usize> {
        self.round += 1;
        self.waiting.clear();
        self.accepted = None;
        for index in 0..self.advanced.len() {
            self.follow(self.advanced[index], goal, Anchors::At(text, at));
        }
        self.advanced.clear();
        if let Some(&byte) = text.get(at) {
            let accepting = self
                .waiting
                .iter()
                .filter(|t| self.program.accepts(t.pc, byte));
            self.advanced
                .extend(accepting.map(|t| Thread { pc: t.pc + 1, ..*t }));
        }
        self.accepted
    }

    /// Follows a thread through all that consumes nothing.
    fn follow(&mut self, thread: Thread, goal: usize, anchors: Anchors) {
        let mut next = Some((
            thread.pc,
            self.passes.available(|anchor| anchors.allow(anchor)),
        ));
        while let Some((pc, mut left)) = next.take().or_else(|| self.stack.pop()) {
            if self.reached[pc] >= (self.round, left) {
                continue;
            }
            self.reached[pc] = (self.round, left);
            if pc == goal {
                self.accepted.get_or_insert(thread.start_position);
                continue;
            }
            let mut target = pc + 1;
            match self.program.ops[pc] {
                Op::Byte(_) | Op::Set(_) => {
                    self.waiting.push(Thread { pc, ..thread });
                    continue;
                }
                Op::Anchor(anchor) => match self.passes.cross(left, anchor) {
                    Some(after) if anchors.allow(anchor) => left = after,
                    _ => continue,
                },
                Op::Fork(distance) => self.stack.push((pc + distance as usize, left)),
                Op::Again(distance) => self.stack.push((pc - distance as usize, left)),
                Op::Skip(distance) => target = pc + distance as usize,
                Op::Save(_) | Op::Piece(_) | Op::Backreference { .. } => {}
            }
            next = Some((target, left));
        }
    }
}
