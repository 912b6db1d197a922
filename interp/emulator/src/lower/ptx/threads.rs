//! PTX's special registers, barriers and warp instructions.

use super::parse::{Instruction, Type};
use super::{Body, LONG, PREDICATE, WORD};
use crate::lower::text::stop;
use crate::properties::{MULTIPROCESSORS, THREADS_PER_MULTIPROCESSOR, WARP_SIZE};
use crate::run::{Cause, REGISTERS, shared, warp};

impl Body<'_> {
    /// As 64 bits.
    pub(super) fn special_register(&mut self, name: &str) -> Option<String> {
        if let Some(index) = REGISTERS.iter().position(|&known| known == name) {
            return Some(self.value(&format!(
                "call ptr @wl.registers(); getelementptr i32, ptr #0, i32 {index}; \
                 load i32, ptr #1; zext i32 #2 to i64"
            )));
        }
        let steps = match name {
            "WARP_SZ" | "warpsize" => return Some(WARP_SIZE.to_string()),
            "reserved_smem_offset_1" => return Some(shared::reserved_address().to_string()),
            "nwarpid" => return Some((THREADS_PER_MULTIPROCESSOR / WARP_SIZE).to_string()),
            "nsmid" => return Some(MULTIPROCESSORS.to_string()),
            "smid" => format!(
                "urem i64 {}, {MULTIPROCESSORS}",
                self.special_register("ctaid.x")?
            ),
            "clock" | "clock64" | "globaltimer" | "globaltimer_lo" => "call i64 @wl.clock()".into(),
            "laneid" => format!("and i64 {}, 31", self.rank()?),
            "warpid" => format!("lshr i64 {}, 5", self.rank()?),
            _ => {
                let mask = match name.strip_prefix("lanemask")?.get(1..)? {
                    "eq" => "shl i32 1, #1",
                    "lt" => "shl i32 -1, #1; xor i32 #2, -1",
                    "le" => "shl i32 -2, #1; xor i32 #2, -1",
                    "ge" => "shl i32 -1, #1",
                    "gt" => "shl i32 -2, #1",
                    _ => return None,
                };
                let rank = self.rank()?;
                let mask = self.value(&format!("trunc i64 {rank} to i32; and i32 #0, 31; {mask}"));
                format!("zext i32 {mask} to i64")
            }
        };
        Some(self.value(&steps))
    }

    /// The thread's number in its block.
    fn rank(&mut self) -> Option<String> {
        let [x, y, z, width, height] =
            ["tid.x", "tid.y", "tid.z", "ntid.x", "ntid.y"].map(|name| self.special_register(name));
        Some(self.value(&format!(
            "mul i64 {}, {}; add i64 #0, {}; mul i64 #1, {}; add i64 #2, {}",
            z?, height?, y?, width?, x?
        )))
    }

    pub(super) fn threads(&mut self, instruction: &Instruction) -> Option<()> {
        match instruction.name() {
            "bar" | "barrier" if !instruction.has("warp") => return self.barrier(instruction),
            "exit" => self.emit("call void @wl.exit()"),
            "trap" | "brkpt" => self.emit(&stop(Cause::Trap, &[])),
            "nanosleep" => {
                let time = self.read(instruction.operand(0)?, WORD)?;
                self.emit(&format!("call void @wl.sleep(i32 {time})"));
            }
            // Kernels never overlap.
            "griddepcontrol" => {}
            _ => return self.collective(instruction),
        }
        Some(())
    }

    fn barrier(&mut self, instruction: &Instruction) -> Option<()> {
        if instruction.has("cluster") {
            return None;
        }
        let (reduces, all) = (instruction.has("red"), &instruction.operands[..]);
        let (operands, vote) = match all {
            [_, middle @ .., vote] if reduces => (middle, *vote),
            _ => (all, "0"),
        };
        let number = self.read(operands.first()?, WORD)?;
        let count = self.read(operands.get(1).unwrap_or(&"0"), WORD)?;
        let vote = self.read(vote, PREDICATE)?;
        let vote = self.resize(&vote, PREDICATE, WORD);
        // A barrier that all must reach at one instruction is given its site later.
        let aligned = instruction.name() == "bar" || instruction.has("aligned");
        let site = u8::from(aligned && operands.len() == 1);
        let waits = u8::from(!instruction.has("arrive"));
        let both = self.value(&format!(
            "call i64 @wl.barrier(i32 {site}, i32 {number}, i32 {count}, i32 {vote}, i32 {waits})"
        ));
        let (ayes, noes) = (
            self.lane(&both, LONG, WORD, 0),
            self.lane(&both, LONG, WORD, 1),
        );
        let test = match instruction.one_of(&["popc", "and", "or"]) {
            None => return Some(()),
            Some("popc") => return self.write(all[0], WORD, &ayes),
            Some("and") => format!("icmp eq i32 {noes}, 0"),
            Some(_) => format!("icmp ne i32 {ayes}, 0"),
        };
        let answer = self.value(&test);
        self.write(all[0], PREDICATE, &answer)
    }

    fn collective(&mut self, instruction: &Instruction) -> Option<()> {
        let (name, kind) = (instruction.name(), instruction.kind().unwrap_or(WORD));
        let operation = warp::number_of(instruction.opcode)?;
        let (result, mut sources) = match name {
            "bar" => ("_", &instruction.operands[..]),
            _ => (instruction.operand(0)?, &instruction.operands[1..]),
        };
        // With no mask, it is for the lanes that get there together.
        let mut mask = String::from("0");
        if instruction.has("sync") {
            let (last, others) = sources.split_last()?;
            (mask, sources) = (self.read(last, WORD)?, others);
        }
        let given = if name == "vote" {
            PREDICATE
        } else {
            Type::unsigned(kind.bits)
        };
        let source = |index| sources.get(index).copied().unwrap_or("0");
        let value = self.read(source(0), given)?;
        let value = self.resize(&value, given, LONG);
        let (lane, bounds) = (self.read(source(1), WORD)?, self.read(source(2), WORD)?);
        let both = self.value(&format!(
            "call i64 @wl.warp(i32 0, i32 {operation}, i32 {mask}, i64 {value}, i32 {lane}, i32 {bounds})"
        ));
        let first = if kind == PREDICATE { PREDICATE } else { WORD };
        let parts = [(first, 0), (PREDICATE, 32)];
        result
            .split('|')
            .zip(parts)
            .try_for_each(|(target, (kind, position))| {
                let part = self.lane(&both, LONG, kind, position);
                self.write(target.trim(), kind, &part)
            })
    }
}
