//! The code of a bounds check.

use inkwell::IntPredicate::ULT;
use inkwell::attributes::AttributeLoc;

use super::Lowering;
use super::helpers::{INLINE, TOUCHES_NOTHING, define, promise, service};
use crate::run::{Cause, UNKNOWN_LENGTH};
use warplit_llvm::emit::Emitter;
use warplit_llvm::value::Value;

/// Takes the fields of a [`Claim`], stops the kernel unless it holds, and returns where the bytes
/// really are.
pub(super) const CHECKED: &str = "wl.checked";
/// The same with no result, for a local variable or a literal.
pub(super) const CHECK_KNOWN: &str = "wl.check_known";
/// Takes an index, a length and a [`Cause`].
const CHECK_INDEX: &str = "wl.check_index";

/// That an access is aligned, and inside the object that its pointer was computed from.
#[derive(Clone, Copy)]
pub(super) struct Claim<'c> {
    pub(super) base: Value<'c>,
    pub(super) pointer: Value<'c>,
    pub(super) size: Value<'c>,
    /// The bits of the address that must be zero.
    pub(super) low: Value<'c>,
    pub(super) cause: Value<'c>,
    /// Of the object that starts at `base`, or [`UNKNOWN_LENGTH`].
    pub(super) length: Value<'c>,
}

/// An object's addresses, and how far its bytes are from them.
#[derive(Clone, Copy)]
pub(super) struct Extent<'c> {
    pub(super) start: Value<'c>,
    pub(super) length: Value<'c>,
    pub(super) shift: Value<'c>,
}

impl<'c> Claim<'c> {
    pub(super) fn of(operands: &[Value<'c>]) -> Self {
        Self {
            base: operands[0],
            pointer: operands[1],
            size: operands[2],
            low: operands[3],
            cause: operands[4],
            length: operands[5],
        }
    }

    /// `lookup` is the service that finds an allocation.
    pub(super) fn extent(&self, emit: Emitter<'_, 'c>, lookup: &str) -> Extent<'c> {
        let shift = service(emit, "wl.shift", &[self.base]);
        let own = (emit.resize(self.base, 64), self.length);
        let found = || {
            let both = service(emit, lookup, &[self.base]);
            (emit.part(both, 0), emit.part(both, 1))
        };
        let (start, length) = match self.length.integer() {
            Some(length) if length as usize == UNKNOWN_LENGTH => found(),
            Some(_) => own,
            None => {
                let (is_unknown, found) = (emit.equals(self.length, -1), found());
                let pick = |found, own| emit.select(is_unknown, found, own);
                (pick(found.0, own.0), pick(found.1, own.1))
            }
        };
        Extent {
            start,
            length,
            shift,
        }
    }

    pub(super) fn holds(&self, emit: Emitter<'_, 'c>, extent: Extent<'c>) -> Value<'c> {
        let address = emit.resize(self.pointer, 64);
        let ends = emit.add(extent.length, emit.like(address, 1));
        let room = emit.intrinsic("llvm.usub.sat", &[ends.ty()], &[ends, self.size]);
        let inside = emit.compare(ULT, emit.sub(address, extent.start), room);
        let aligned = emit.equals(emit.and(address, self.low), 0);
        emit.or(emit.and(inside, aligned), emit.equals(self.size, 0))
    }

    /// Returns where the bytes really are. `blame` makes the registers those of the thread.
    pub(super) fn enforce(
        &self,
        emit: Emitter<'_, 'c>,
        extent: Extent<'c>,
        blame: impl FnOnce(),
    ) -> Value<'c> {
        emit.require(self.holds(emit, extent), || {
            blame();
            self.stop(emit, emit.like(self.size, UNKNOWN_LENGTH as i64));
        });
        emit.offset(self.pointer, extent.shift)
    }

    fn stop(&self, emit: Emitter<'_, 'c>, length: Value<'c>) {
        let details = [self.cause, self.base, self.pointer, self.size, length];
        service(emit, "wl.stop", &details);
    }
}

/// Stops the kernel, with two words of detail.
pub(super) fn stop<'c>(emit: Emitter<'_, 'c>, cause: Cause, [first, second]: [Value<'c>; 2]) {
    let (cause, zero) = (emit.like(first, cause as i64), emit.like(first, 0));
    service(emit, "wl.stop", &[cause, first, second, zero, zero]);
}

impl Lowering<'_, '_> {
    /// The service that finds an allocation. If the kernel calls `free`, one can go away under it.
    pub(super) fn lookup(&self) -> &'static str {
        match self.calls_of("wl.free").is_empty() && !self.shape.frees {
            true => "wl.extent",
            false => "wl.extent_now",
        }
    }

    /// Those that the optimiser can often decide.
    pub(super) fn define_local_checks(&self) {
        if let Some(function) = self.module.get_function(CHECK_KNOWN) {
            define(self.module, function, &INLINE, |emit, operands| {
                let claim = Claim::of(operands);
                let extent = Extent {
                    start: emit.resize(claim.base, 64),
                    length: claim.length,
                    shift: emit.like(claim.length, 0),
                };
                emit.require(claim.holds(emit, extent), || claim.stop(emit, claim.length));
                None
            });
        }
        if let Some(function) = self.module.get_function(CHECK_INDEX) {
            define(self.module, function, &INLINE, |emit, operands| {
                let both = [operands[0], operands[1]];
                let is_inside = emit.compare(ULT, both[0], both[1]);
                emit.require(is_inside, || stop(emit, Cause::Index, both));
                None
            });
        }
    }

    /// Until [`CHECKED`] is defined, lets the optimiser merge two equal calls, but never drop one.
    pub(super) fn describe_checked(&self) {
        if let Some(function) = self.module.get_function(CHECKED)
            && self.lookup() == "wl.extent"
        {
            let promises = [TOUCHES_NOTHING, ("nounwind", 0)];
            promise(function, AttributeLoc::Function, &promises);
        }
    }

    pub(super) fn define_checked(&self) {
        if let Some(function) = self.module.get_function(CHECKED) {
            let memory = inkwell::attributes::Attribute::get_named_enum_kind_id("memory");
            function.remove_enum_attribute(AttributeLoc::Function, memory);
            define(self.module, function, &INLINE, |emit, operands| {
                let claim = Claim::of(operands);
                Some(claim.enforce(emit, claim.extent(emit, self.lookup()), || ()))
            });
        }
    }
}
