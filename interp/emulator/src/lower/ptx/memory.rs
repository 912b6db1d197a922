//! PTX's loads, stores and fences. All state spaces share one range of addresses.

use inkwell::AtomicOrdering::{Acquire, Release, SequentiallyConsistent};

use super::ir::{Int, Scope};
use super::parse::{self, Instruction};
use super::{Body, LONG};

pub(super) const SPACES: [&str; 6] = [
    "global",
    "shared",
    "shared::cta",
    "shared::cluster",
    "local",
    "const",
];
const CACHE_HINTS: [&str; 6] = ["ca", "cs", "lu", "nc", "wb", "wt"];

impl Instruction<'_> {
    pub(super) fn scope(&self) -> Scope {
        match self.one_of(&["cta", "cluster", "gpu", "gl", "sys"]) {
            Some("cta") => Scope::Block,
            Some("sys") => Scope::System,
            _ => Scope::Device,
        }
    }

    /// Its state spaces, and what it tells the caches.
    pub(super) fn ignore_placement(&self) {
        self.ignore(&SPACES);
        self.all(|word| (word.starts_with("L1::") || word.starts_with("L2::")).then_some(()));
    }

    /// How many elements `.v2` or its like gives it.
    pub(super) fn elements(&self) -> usize {
        self.look_up(&[("v2", 2), ("v4", 4), ("v8", 8)])
            .unwrap_or(1)
    }
}

impl<'a> Body<'a> {
    /// Emits `access` between the fences that the instruction's semantics ask for.
    pub(super) fn ordered<R>(&self, instruction: &Instruction, access: impl FnOnce() -> R) -> R {
        let scope = instruction.scope();
        instruction.ignore(&["relaxed"]);
        if instruction.one_of(&["release", "acq_rel"]).is_some() {
            self.ir.fence(Release, scope);
        }
        let result = access();
        if instruction.one_of(&["acquire", "acq_rel"]).is_some() {
            self.ir.fence(Acquire, scope);
        }
        result
    }

    /// A vector is one access, so that no other block sees half of it.
    pub(super) fn transfer(&self, instruction: &Instruction) -> Option<()> {
        let (kind, is_store) = (instruction.kind()?, instruction.name() == "st");
        instruction.ignore_placement();
        instruction.ignore(&CACHE_HINTS);
        instruction.ignore(&["weak"]);
        let address = self.address(instruction.operand(usize::from(!is_store))?)?;
        let data = instruction.operand(usize::from(is_store))?;
        let parts = if instruction.elements() > 1 {
            parse::vector(data)?
        } else {
            vec![data]
        };
        let bits = parts.len() as u32 * kind.width();
        if !bits.is_power_of_two() || !(8..=256).contains(&bits) {
            return None;
        }
        let orders = [
            "volatile", "relaxed", "acquire", "release", "mmio", "cv", "cg",
        ];
        let volatile = instruction.one_of(&orders).is_some();
        // This processor might split a plain access of 128 bits.
        let is_atomic = volatile && kind.bits == 128 && parts.len() == 1;
        self.ordered(instruction, || match (is_store, is_atomic) {
            (true, true) => self
                .read(data, kind)
                .map(|value| address.store_atomic(value)),
            (true, false) => self
                .read_all(&parts, kind)
                .map(|value| address.store(value, volatile)),
            (false, true) => self.write(data, address.load_atomic(bits)),
            (false, false) => {
                self.write_all(&parts, address.load(bits, volatile), kind.is_signed())
            }
        })
    }

    pub(super) fn fence(&self, instruction: &Instruction) -> Option<()> {
        // A copy is done when it is issued, so there is no other proxy to order with.
        if instruction.has("proxy") {
            instruction.all(Some);
            return Some(());
        }
        instruction.all(|word| word.starts_with("sync_restrict").then_some(()));
        instruction.ignore(&["mbarrier_init", "sc", "acq_rel", "release"]);
        let ordering = if instruction.has("acquire") {
            Acquire
        } else {
            SequentiallyConsistent
        };
        self.ir.fence(ordering, instruction.scope());
        Some(())
    }

    /// What only guides the caches or the scheduler. Kernels never overlap.
    pub(super) fn hint(&self, instruction: &Instruction) -> Option<()> {
        instruction.all(Some);
        match instruction.name() {
            "createpolicy" => self.result(instruction, self.ir.int(64, 0)),
            _ => Some(()),
        }
    }

    pub(super) fn is_in_space(&self, instruction: &Instruction) -> Option<()> {
        let spaces = [
            ("global", 0),
            ("shared", 1),
            ("shared::cta", 1),
            ("local", 2),
        ];
        let [address] = self.sources(instruction, LONG)?;
        let space: Int = self.ir.call("wl.space", &[address.into()]);
        if instruction.has("shared::cluster") {
            return self.result(instruction, (space & 1).equals(1));
        }
        self.result(instruction, space.equals(instruction.look_up(&spaces)?))
    }
}

impl<'a> Body<'a> {
    /// For an instruction that needs more alignment than the accesses that stand for it.
    pub(super) fn require_alignment(
        &self,
        pointer: super::ir::Pointer<'a>,
        bytes: Int<'a>,
        cause: crate::run::Cause,
    ) {
        let (address, unknown_length) = (pointer.address(), self.ir.int(64, -1));
        self.ir.when((address & (bytes - 1)).differs(0), || {
            self.ir
                .stop(cause, &[address, address, bytes, unknown_length]);
        });
    }
}
