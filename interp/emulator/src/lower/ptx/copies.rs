//! PTX's asynchronous copies. Each is done when it is issued, so there is nothing to wait for.

use inkwell::AtomicOrdering::Release;

use super::ir::{Int, Scope};
use super::mbarrier::Change;
use super::parse::{self, Instruction};
use super::{Body, PREDICATE, WORD};

/// Of the addresses and the size of a bulk copy.
const BULK_ALIGNMENT: u32 = 16;
const COMPLETES: &str = "mbarrier::complete_tx::bytes";

impl<'a> Body<'a> {
    pub(super) fn copy(&self, instruction: &Instruction) -> Option<()> {
        instruction.has("async").then_some(())?;
        instruction.ignore_placement();
        if instruction
            .one_of(&["commit_group", "wait_group", "wait_all", "prefetch"])
            .is_some()
        {
            instruction.ignore(&["bulk", "read", "L2"]);
            return Some(());
        } else if instruction.has("bulk") {
            return self.copy_bulk(instruction);
        } else if instruction.has("mbarrier") && instruction.has("arrive") {
            // Without `.noinc` it adds the arrival that it makes, which leaves only its order.
            instruction.ignore(&["b64"]);
            let arrivals = instruction.has("noinc").then(|| self.ir.word(1));
            return self.signal(
                instruction,
                0,
                Change {
                    arrivals,
                    ..Change::default()
                },
            );
        }
        instruction.one_of(&["ca", "cg"])?;
        let (to, from) = (
            self.address(instruction.operand(0)?)?,
            self.address(instruction.operand(1)?)?,
        );
        let size = self.source(instruction, 2, WORD)?;
        // An operand for a constant is one only once this is inlined.
        let alignment = size
            .constant()
            .filter(|size| [4, 8, 16].contains(size))
            .unwrap_or(4);
        let operands = instruction.operands.len() - usize::from(instruction.has("L2::cache_hint"));
        let mut given = size;
        if let Some(limit) = instruction.operand(3).filter(|_| operands > 3) {
            let register = self.register(limit.trim_start_matches('!'));
            given = match register
                .is_some_and(|register| register.kind == self.ir.int_type(1).into())
            {
                true => size.unless(self.read(limit, PREDICATE)?, 0),
                false => size.min(self.read(limit, WORD)?, false),
            };
        }
        self.require_alignment(to, size, crate::run::Cause::Write);
        // Most copies are whole, and one of a constant size is much the faster.
        let is_whole = given.equals(size);
        self.ir.when(is_whole, || {
            self.require_alignment(from, size, crate::run::Cause::Read);
            to.copy_from(from, size, alignment as u32);
        });
        self.ir.when(!is_whole, || {
            to.copy_from(from, given, 1);
            to.offset(given).clear(size - given);
        });
        Some(())
    }

    fn copy_bulk(&self, instruction: &Instruction) -> Option<()> {
        let (to, from) = (
            self.address(instruction.operand(0)?)?,
            self.address(instruction.operand(1)?)?,
        );
        let size = self.source(instruction, 2, WORD)?;
        self.ir.when((size & (BULK_ALIGNMENT - 1)).differs(0), || {
            self.refuse(format!(
                "a bulk copy whose size is not a multiple of {BULK_ALIGNMENT}"
            ));
        });
        if instruction.has("reduce") {
            let kind = instruction
                .kind()
                .filter(|kind| (16..=64).contains(&kind.bits))?;
            let mut is_known = None;
            self.ir.when(size.differs(0), || {
                self.ir.repeat(self.ir.word(0), |offset| {
                    let value = from.offset(offset).load(kind.width(), false);
                    is_known = self.combine(instruction, to.offset(offset), value, kind);
                    let next = offset + kind.width() / 8;
                    (next, next.below(size, false))
                })
            });
            is_known?;
        } else {
            to.copy_from(from, size, BULK_ALIGNMENT);
        }
        match instruction.one_of(&["bulk_group", COMPLETES])? {
            COMPLETES => self.complete(instruction, 3, size),
            _ => Some(()),
        }
    }

    /// `st.async` and `red.async`.
    pub(super) fn store_and_complete(&self, instruction: &Instruction) -> Option<()> {
        instruction.ignore_placement();
        instruction.ignore(&["weak"]);
        let kind = instruction
            .kind()
            .filter(|kind| kind.bits >= 32 && instruction.has(COMPLETES))?;
        let parts = parse::parts(instruction.operand(1)?);
        (parts.len() == instruction.elements()).then_some(())?;
        let (address, value) = (
            self.address(instruction.operand(0)?)?,
            self.read_all(&parts, kind)?,
        );
        match instruction.name() {
            "st" => address.store(value, false),
            _ if parts.len() == 1 => _ = self.combine(instruction, address, value, kind)?,
            _ => return None,
        }
        self.complete(instruction, 2, self.ir.word(value.width() / 8))
    }

    fn complete(&self, instruction: &Instruction, barrier: usize, bytes: Int<'a>) -> Option<()> {
        self.signal(
            instruction,
            barrier,
            Change {
                bytes: Some(-bytes),
                ..Change::default()
            },
        )
    }

    /// Tells the barrier that is the `index`th operand, after all that the thread has copied.
    fn signal(&self, instruction: &Instruction, index: usize, change: Change<'a>) -> Option<()> {
        self.ir.fence(Release, Scope::Device);
        self.change(
            instruction,
            self.address(instruction.operand(index)?)?,
            change,
        );
        Some(())
    }
}
