//! PTX's special registers, barriers and warp instructions.

use super::ir::{Int, Pointer};
use super::parse::{Instruction, Type};
use super::{Body, PREDICATE, WORD};
use crate::properties::{MULTIPROCESSORS, THREADS_PER_MULTIPROCESSOR, WARP_SIZE};
use crate::run::{Cause, REGISTERS, shared, warp};

/// The modifiers that choose a warp's operation, besides its type.
const COLLECTIVE: [&str; 15] = [
    "warp", "up", "down", "bfly", "idx", "all", "any", "uni", "ballot", "add", "and", "or", "xor",
    "min", "max",
];

impl<'a> Body<'a> {
    /// Of any width.
    pub(super) fn special_register(&self, name: &str) -> Option<Int<'a>> {
        let ir = self.ir;
        if let Some(index) = REGISTERS.iter().position(|&known| known == name) {
            let all: Pointer = ir.call("wl.registers", &[]);
            return Some(all.plus(4 * index as u32).load(32, false));
        }
        let from_lane = |bits: i32| Some(ir.word(bits) << self.lane()?);
        Some(match name {
            "WARP_SZ" | "warpsize" => ir.word(WARP_SIZE),
            "reserved_smem_offset_1" => ir.int(64, shared::reserved_address() as u64),
            "nwarpid" => ir.word(THREADS_PER_MULTIPROCESSOR / WARP_SIZE),
            "nsmid" => ir.word(MULTIPROCESSORS),
            "smid" => self
                .special_register("ctaid.x")?
                .binary(inkwell::values::InstructionOpcode::URem, MULTIPROCESSORS),
            "clock" | "clock64" | "globaltimer" | "globaltimer_lo" | "globaltimer.lo" => {
                ir.call("wl.clock", &[])
            }
            "clock_hi" | "globaltimer_hi" => ir.call::<Int>("wl.clock", &[]) >> 32,
            "laneid" => self.lane()?,
            "warpid" => self.rank()? >> 5,
            _ => match name.strip_prefix("lanemask")?.get(1..)? {
                "eq" => from_lane(1)?,
                "lt" => !from_lane(-1)?,
                "le" => !from_lane(-2)?,
                "ge" => from_lane(-1)?,
                "gt" => from_lane(-2)?,
                _ => return None,
            },
        })
    }

    /// The thread's number in its block.
    pub(super) fn rank(&self) -> Option<Int<'a>> {
        let [x, y, z, width, height] =
            ["tid.x", "tid.y", "tid.z", "ntid.x", "ntid.y"].map(|name| self.special_register(name));
        Some((z? * height? + y?) * width? + x?)
    }

    pub(super) fn lane(&self) -> Option<Int<'a>> {
        Some(self.rank()? & 31)
    }

    pub(super) fn threads(&self, instruction: &Instruction) -> Option<()> {
        match instruction.name() {
            "bar" | "barrier" if !instruction.has("warp") => return self.barrier(instruction),
            "exit" => _ = self.ir.run("wl.exit", &[]),
            "trap" | "brkpt" => self.ir.stop(Cause::Trap, &[]),
            "nanosleep" => {
                instruction.ignore(&["u32"]);
                self.ir
                    .run("wl.sleep", &[self.source(instruction, 0, WORD)?.into()]);
            }
            "elect" if instruction.has("sync") => {
                let mask = self.source(instruction, 1, WORD)?;
                let present = self
                    .meet("vote.ballot", mask, &[self.ir.word(1)])?
                    .unsigned(32);
                let leader = present.apply("cttz", &[self.ir.int(1, 0)]);
                return self.results(instruction, &[leader, leader.equals(self.lane()?)]);
            }
            _ => return self.collective(instruction),
        }
        Some(())
    }

    fn barrier(&self, instruction: &Instruction) -> Option<()> {
        instruction.ignore(&["cta", "sync", "u32", "pred"]);
        let (reduces, all) = (instruction.has("red"), &instruction.operands[..]);
        let (operands, vote) = match all {
            [_, middle @ .., vote] if reduces => (middle, *vote),
            _ => (all, "0"),
        };
        // A barrier that all must reach at one instruction is given its site later.
        let is_aligned = instruction.has("aligned") || instruction.name() == "bar";
        let arguments = [
            self.ir.word(is_aligned && operands.len() == 1),
            self.read(operands.first()?, WORD)?,
            self.read(operands.get(1).unwrap_or(&"0"), WORD)?,
            self.read(vote, PREDICATE)?.unsigned(32),
            self.ir.word(!instruction.has("arrive")),
        ];
        let both: Int = self.ir.call("wl.barrier", &arguments.map(Into::into));
        let (agreeing, disagreeing) = (both.part(32, 0), both.part(32, 1));
        match instruction.one_of(&["popc", "and", "or"]) {
            None => Some(()),
            Some("popc") => self.result(instruction, agreeing),
            Some("and") => self.result(instruction, disagreeing.equals(0)),
            Some(_) => self.result(instruction, agreeing.differs(0)),
        }
    }

    /// Takes part in a warp's operation, with a value and a shuffle's other two operands. The
    /// answer has a value in its low half, and a predicate above that.
    pub(super) fn meet(&self, opcode: &str, mask: Int<'a>, given: &[Int<'a>]) -> Option<Int<'a>> {
        let operation = self.ir.word(warp::number_of(opcode)? as u32);
        let [value, lane, bounds] =
            [0, 1, 2].map(|at| given.get(at).copied().unwrap_or(self.ir.word(0)));
        let arguments = [
            self.ir.word(0),
            operation,
            mask,
            value.unsigned(64),
            lane,
            bounds,
        ];
        Some(self.ir.call("wl.warp", &arguments.map(Into::into)))
    }

    fn collective(&self, instruction: &Instruction) -> Option<()> {
        let (name, kind) = (instruction.name(), instruction.kind().unwrap_or(WORD));
        instruction.ignore(&COLLECTIVE);
        let mut sources = instruction.operands.get(usize::from(name != "bar")..)?;
        // With no mask, it is for the lanes that get there together.
        let mut mask = self.ir.word(0);
        if instruction.has("sync") {
            let (last, others) = sources.split_last()?;
            (mask, sources) = (self.read(last, WORD)?, others);
        }
        let first = if name == "vote" {
            PREDICATE
        } else {
            Type::unsigned(kind.bits)
        };
        let given = sources.iter().zip([first, WORD, WORD]);
        let given: Option<Vec<_>> = given
            .map(|(source, kind)| self.read(source, kind))
            .collect();
        let both = self.meet(instruction.opcode, mask, &given?)?;
        match name {
            "bar" => Some(()),
            _ => self.results(
                instruction,
                &[both.unsigned(kind.bits.min(32)), both.part(1, 32)],
            ),
        }
    }
}
