//! PTX's `mbarrier`: a barrier whose whole state is a word of shared memory.
//!
//! Each operation is an atomic access between fences, so the check for races sees what it orders.

use inkwell::AtomicOrdering::{Acquire, Release};

use super::ir::{Int, Pointer};
use super::parse::Instruction;
use super::{Body, LONG, WORD};
use crate::run::Cause;

/// The width of each of the three counts. The phase is the top bit.
const FIELD: u32 = 21;

/// A barrier's word, taken apart. A token is the word as an arrival found it.
#[derive(Clone, Copy)]
struct State<'a> {
    /// The arrivals that each phase needs.
    expected: Int<'a>,
    /// Those that this phase still needs.
    pending: Int<'a>,
    /// What asynchronous copies have yet to deliver. It wraps if one comes before it is expected.
    bytes: Int<'a>,
    phase: Int<'a>,
}

impl<'a> State<'a> {
    fn of(word: Int<'a>) -> Self {
        let [expected, pending, bytes] = [0, 1, 2].map(|index| word.part(FIELD, index));
        let phase = word.is_negative();
        Self {
            expected,
            pending,
            bytes,
            phase,
        }
    }

    fn word(self) -> Int<'a> {
        let counts = self
            .phase
            .ir
            .pack(&[self.expected, self.pending, self.bytes]);
        counts.unsigned(64) | self.phase.unsigned(64) << 63
    }

    /// Starts the next phase, if nothing is left of this one.
    fn settled(self) -> Self {
        let is_over = (self.pending | self.bytes).equals(0);
        Self {
            pending: self.pending.unless(is_over, self.expected),
            phase: self.phase ^ is_over,
            ..self
        }
    }
}

/// What one instruction does to a barrier.
#[derive(Clone, Copy, Default)]
pub(super) struct Change<'a> {
    pub(super) arrivals: Option<Int<'a>>,
    /// Whether later phases do without them.
    pub(super) drops: bool,
    /// More bytes to wait for, or fewer if it is negative.
    pub(super) bytes: Option<Int<'a>>,
}

impl<'a> Body<'a> {
    pub(super) fn mbarrier(&self, instruction: &Instruction) -> Option<()> {
        instruction.ignore_placement();
        instruction.ignore(&["b64", "noComplete", "release", "acquire"]);
        let address = |index| self.address(instruction.operand(index)?);
        let word = |index| self.source(instruction, index, WORD);
        let operations = [
            "init",
            "inval",
            "pending_count",
            "test_wait",
            "try_wait",
            "arrive",
            "arrive_drop",
            "expect_tx",
            "complete_tx",
        ];
        match instruction.one_of(&operations)? {
            "init" => {
                let count = word(1)?.unsigned(FIELD);
                address(0)?.store(self.ir.pack(&[count, count]).unsigned(64), false);
            }
            "inval" => {}
            "pending_count" => {
                let token = self.source(instruction, 1, LONG)?;
                self.result(instruction, State::of(token).pending)?;
            }
            "test_wait" | "try_wait" => self.test_phase(instruction, address(1)?)?,
            name @ ("expect_tx" | "complete_tx") => {
                let bytes = Some(if name == "expect_tx" {
                    word(1)?
                } else {
                    -word(1)?
                });
                self.change(
                    instruction,
                    address(0)?,
                    Change {
                        bytes,
                        ..Change::default()
                    },
                );
            }
            name => {
                let (one, number) = (
                    self.ir.word(1),
                    self.read(instruction.operand(2).unwrap_or("1"), WORD)?,
                );
                let expects = instruction.has("expect_tx");
                let change = Change {
                    arrivals: Some(if expects { one } else { number }),
                    drops: name == "arrive_drop",
                    bytes: expects.then_some(number),
                };
                if !instruction.has("relaxed") {
                    self.ir.fence(Release, instruction.scope());
                }
                self.result(instruction, self.change(instruction, address(1)?, change))?;
            }
        }
        Some(())
    }

    /// Returns the token.
    pub(super) fn change(
        &self,
        instruction: &Instruction,
        barrier: Pointer<'a>,
        change: Change<'a>,
    ) -> Int<'a> {
        instruction.ignore(&["relaxed"]);
        instruction.scope();
        let [arrivals, bytes] =
            [change.arrivals, change.bytes].map(|count| count.unwrap_or(self.ir.word(0)));
        let token = barrier.update(64, super::ir::Scope::Device, |word| {
            let old = State::of(word);
            let new = State {
                expected: if change.drops {
                    old.expected - arrivals
                } else {
                    old.expected
                },
                pending: old.pending - arrivals,
                bytes: old.bytes + bytes,
                ..old
            };
            new.settled().word()
        });
        // A GPU stops at more arrivals than the phase needs.
        let is_excessive = State::of(token).pending.unsigned(32).below(arrivals, false);
        self.ir
            .when(is_excessive, || self.ir.stop(Cause::Trap, &[]));
        token
    }

    /// The load is volatile, so a thread that waits in a loop lets the others run.
    fn test_phase(&self, instruction: &Instruction, barrier: Pointer<'a>) -> Option<()> {
        let awaited = match instruction.has("parity") {
            true => self.source(instruction, 2, WORD)?.unsigned(1),
            false => State::of(self.source(instruction, 2, LONG)?).phase,
        };
        let (is_over, scope) = (
            State::of(barrier.load(64, true)).phase ^ awaited,
            instruction.scope(),
        );
        if !instruction.has("relaxed") {
            self.ir.when(is_over, || self.ir.fence(Acquire, scope));
        }
        self.result(instruction, is_over)
    }
}
