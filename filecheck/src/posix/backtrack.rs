//! Matches regexes with backreferences or tolerances, which no automaton can, within a budget.

use super::program::{Op, Program};
use super::{GroupTest, Limit, UNSET};
use rustc_hash::FxHashSet;

/// The steps that one search may take, on top of [`STEPS_PER_BYTE`]: about a second.
const STEPS: usize = 200_000_000;
const STEPS_PER_BYTE: usize = 100;
/// What remembering a state costs, in steps.
const STEPS_PER_STATE: usize = 20;
/// The states that one attempt may remember: about 100 MB.
const MAX_STATES: usize = 1 << 20;

enum Frame {
    /// Try `pc` at each position from `last` down to `first`.
    Retry {
        pc: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        value: usize,
    },
}

pub(super) struct Backtracker<'a> {
    text: &'a [u8],
    referenced: &'a [usize],
    test: Option<GroupTest<'a>>,
    steps_left: usize,
    /// The choice points met so far: instruction, position and the referenced groups.
    seen: FxHashSet<Box<[usize]>>,
    state: Vec<usize>,
    stack: Vec<Frame>,
    slots: Vec<usize>,
}

impl<'a> Backtracker<'a> {
    pub(super) fn new(
        text: &'a [u8],
        referenced: &'a [usize],
        slot_count: usize,
        test: Option<GroupTest<'a>>,
    ) -> Self {
        Self {
            text,
            referenced,
            test,
            steps_left: text
                .len()
                .saturating_mul(STEPS_PER_BYTE)
                .saturating_add(STEPS),
            seen: FxHashSet::default(),
            state: Vec::new(),
            stack: Vec::new(),
            slots: vec![UNSET; slot_count],
        }
    }

    /// Forgets the failed attempts, which otherwise prune later ones.
    pub(super) fn forget(&mut self) {
        self.seen = FxHashSet::default();
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<(), Limit> {
        self.steps_left = self
            .steps_left
            .checked_sub(steps)
            .ok_or(Limit::Backtracking)?;
        Ok(())
    }

    /// The end of the longest match at `start` that `allowed` accepts. The groups of the greediest
    /// path there go to `slots`.
    pub(super) fn longest(
        &mut self,
        program: &Program,
        start: usize,
        allowed: impl Fn(usize) -> bool,
        slots: &mut [usize],
    ) -> Result<Option<usize>, Limit> {
        if self.seen.len() > MAX_STATES / 16 {
            self.forget();
        }
        let mut best = None;
        self.retry(0, start);
        while let Some(frame) = self.stack.pop() {
            match frame {
                Frame::Restore { slot, value } => self.slots[slot] = value,
                Frame::Retry { pc, first, last } => {
                    if first < last {
                        self.stack.push(Frame::Retry {
                            pc,
                            first,
                            last: last - 1,
                        });
                    }
                    let end = self.walk(program, pc, last)?;
                    if end > best && end.is_some_and(&allowed) {
                        best = end;
                        slots.copy_from_slice(&self.slots);
                    }
                }
            }
        }
        Ok(best)
    }

    fn retry(&mut self, pc: usize, at: usize) {
        self.stack.push(Frame::Retry {
            pc,
            first: at,
            last: at,
        });
    }

    /// Takes the greediest path from `pc`, leaving the other choices on the stack.
    fn walk(
        &mut self,
        program: &Program,
        mut pc: usize,
        mut at: usize,
    ) -> Result<Option<usize>, Limit> {
        while let Some(&op) = program.ops.get(pc) {
            self.spend(1)?;
            if matches!(op, Op::Piece(_) | Op::Again(_)) && !self.first_visit(pc, at)? {
                return Ok(None);
            }
            pc += 1;
            match op {
                Op::Byte(_) | Op::Set(_) => match self.text.get(at) {
                    Some(&byte) if program.accepts(pc - 1, byte) => at += 1,
                    _ => return Ok(None),
                },
                Op::Anchor(anchor) if anchor.holds(self.text, at) => {}
                Op::Anchor(_) => return Ok(None),
                Op::Save(slot) => {
                    let slot = slot as usize;
                    if let Some(test) = self.test.filter(|_| slot % 2 == 1) {
                        let taken = self.slots[slot - 1]..at;
                        self.spend(taken.len() / 4)?;
                        if !test(slot / 2, taken) {
                            return Ok(None);
                        }
                    }
                    let value = std::mem::replace(&mut self.slots[slot], at);
                    self.stack.push(Frame::Restore { slot, value });
                }
                Op::Piece(_) => {
                    // A repeated set needs one frame, not one a byte.
                    if let (Some(set), Some(Op::Again(1))) =
                        (program.consumed_by(pc), program.ops.get(pc + 1))
                    {
                        let length = set.run_length(&self.text[at..]);
                        if length > 0 {
                            self.stack.push(Frame::Retry {
                                pc: pc + 2,
                                first: at + 1,
                                last: at + length,
                            });
                        }
                        return Ok(None);
                    }
                }
                Op::Fork(distance) => self.retry(pc - 1 + distance as usize, at),
                Op::Skip(distance) => pc += distance as usize - 1,
                Op::Again(distance) => {
                    self.retry(pc, at);
                    pc -= distance as usize + 1;
                }
                Op::Backreference { group, copy } => {
                    let group = usize::from(group);
                    let Some(captured) = self
                        .text
                        .get(self.slots[2 * group]..self.slots[2 * group + 1])
                    else {
                        return Ok(None);
                    };
                    self.spend(captured.len() / 32)?;
                    if !self.text[at..].starts_with(captured) {
                        return Ok(None);
                    }
                    at += captured.len();
                    pc += copy as usize;
                }
            }
        }
        Ok(Some(at))
    }

    fn first_visit(&mut self, pc: usize, at: usize) -> Result<bool, Limit> {
        self.spend(STEPS_PER_STATE / 4)?;
        self.state.clear();
        self.state.extend([pc, at]);
        for group in self.referenced {
            self.state
                .extend([self.slots[2 * group], self.slots[2 * group + 1]]);
        }
        if self.seen.contains(self.state.as_slice()) {
            return Ok(false);
        }
        self.spend(STEPS_PER_STATE)?;
        if self.seen.len() == MAX_STATES {
            return Err(Limit::Backtracking);
        }
        Ok(self.seen.insert(self.state.as_slice().into()))
    }
}
