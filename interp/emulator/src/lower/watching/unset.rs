//! The hooks for unset values: where one may be loaded, and where it is stored or used.

use inkwell::AtomicRMWBinOp::{Add, Sub, Xchg, Xor};
use inkwell::IntPredicate;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{IntValue, PhiValue};
use llvm_sys::LLVMOpcode::*;
use rustc_hash::{FxHashMap, FxHashSet};
use warplit_llvm::value::Value;

use super::taint::{Flag, Taint, Taints, is_arithmetic, taint_of};
use super::{Found, Hooks};
use crate::lower::Result;
use crate::lower::checks::base_of;
use crate::pages::UNSET;
use crate::run::warp::number_of;
use crate::run::watch::unset::{Event, IN_PASSING};
use crate::run::watch::{Action, Root};

const PATTERN: u64 = u64::from_ne_bytes([UNSET; 8]);
/// The operands of `wl.warp`.
const OPERATION: usize = 1;
const WARP_VALUE: usize = 3;

/// What a hook tells of: an address, a size, the source of a copy, and a site.
type Subject<'c> = [Value<'c>; 4];

fn is_shuffle(call: Value) -> bool {
    let modes = ["shfl.up", "shfl.down", "shfl.bfly", "shfl.idx"];
    call.calls("wl.warp") && {
        let operation = call.operands()[OPERATION].integer().map(|it| it as usize);
        modes.into_iter().any(|mode| number_of(mode) == operation)
    }
}

/// Whether it is among the arguments of a `printf`, which should show what was computed.
fn is_printed(pointer: Value) -> bool {
    let base = base_of(pointer);
    base.opcode() == Some(LLVMAlloca) && base.users().iter().any(|user| user.calls("wl.vprintf"))
}

impl<'c> Hooks<'_, '_, 'c> {
    pub(super) fn follow_unset(&mut self, accesses: &[Found<'c>]) -> Result {
        let flow = self.flow;
        let made: FxHashMap<_, _> = (accesses
            .chunk_by(|one, other| one.instruction == other.instruction))
        .map(|together| (together[0].instruction, together))
        .collect();
        let has_effect = |instruction: &Value<'c>| match made.get(instruction) {
            Some(all) => all
                .iter()
                .any(|it| it.action != Action::READ && !it.roots.is_empty()),
            None => {
                instruction
                    .callee()
                    .is_some_and(|it| !it.name().starts_with("llvm."))
                    && !is_arithmetic(*instruction)
                    && !instruction.calls("wl.registers")
            }
        };
        let effects = (0..flow.blocks.len()).filter(|&it| flow.blocks[it].iter().any(has_effect));
        let decides_effects = flow.deciding(effects.collect());
        let suspects = self.suspects(&made);
        let (mut taints, mut phis) = (Taints::default(), Vec::new());
        // For each block, whether an unset value chose the way to it.
        let mut arrivals: FxHashMap<usize, Flag<'c>> = FxHashMap::default();
        for block in flow.in_order() {
            let all = &flow.blocks[block];
            let (head, body) = all.split_at(all.partition_point(|it| it.opcode() == Some(LLVMPHI)));
            let arrival = arrivals.get(&block).copied().flatten();
            for &phi in head {
                let mut own = Taint::default();
                if suspects.contains(&phi) {
                    self.before(phi);
                    let new = || {
                        self.lowering
                            .builder
                            .build_phi(self.lowering.context.bool_type(), "")
                    };
                    let both = [new()?, new()?];
                    [own.is_unset, own.is_computed] =
                        both.map(|it| Some(it.as_basic_value().into_int_value()));
                    phis.push((phi, both));
                }
                self.before(body[0]);
                own.is_unset = self.either(own.is_unset, arrival)?;
                own.is_computed = self.either(own.is_computed, arrival)?;
                taints.insert(phi, own);
            }
            for &instruction in body {
                self.before(instruction);
                let taint = match (made.get(&instruction), instruction.opcode()) {
                    (Some(together), _) => self.follow_access(together, &taints)?,
                    (_, Some(LLVMBr | LLVMSwitch)) => {
                        let flag = taint_of(&taints, instruction.operands()[0]).is_unset;
                        if decides_effects[block] {
                            self.using(flag, Event::Branch, instruction, None)?;
                        } else if let Some(join) = flow.joins[block]
                            .filter(|&it| flag.is_some() && flow.dominates(block, it))
                        {
                            let known = arrivals.entry(join).or_default();
                            *known = self.either(*known, flag)?;
                        }
                        continue;
                    }
                    _ if is_shuffle(instruction) => self.follow_shuffle(instruction, &taints)?,
                    _ if instruction.kind().is_void_type() => continue,
                    _ => self.pass_on(instruction, &taints)?,
                };
                if taint.is_unset.is_some() {
                    taints.insert(instruction, taint);
                }
            }
        }
        for (phi, [is_unset, is_computed]) in phis {
            let Ok(phi) = PhiValue::try_from(phi.instruction()) else {
                continue;
            };
            for (value, from) in phi.get_incomings() {
                let taint = taint_of(&taints, Value::of(value));
                is_unset.add_incoming(&[(&self.truth(taint.is_unset), from)]);
                is_computed.add_incoming(&[(&self.truth(taint.is_computed), from)]);
            }
        }
        Ok(())
    }

    /// The values that are computed from one that is loaded or shuffled.
    fn suspects(&self, made: &FxHashMap<Value<'c>, &[Found<'c>]>) -> FxHashSet<Value<'c>> {
        let all = self.flow.blocks.iter().flatten().copied();
        let mut pending: Vec<_> = all
            .filter(|it| made.contains_key(it) || is_shuffle(*it))
            .collect();
        let mut found = FxHashSet::default();
        while let Some(value) = pending.pop() {
            pending.extend(value.users().into_iter().filter(|&user| found.insert(user)));
        }
        found
    }

    fn tell_of(
        &self,
        happens: Flag<'c>,
        event: Value<'c>,
        subject: Subject<'c>,
    ) -> Result<Flag<'c>> {
        let Some(happens) = happens.filter(|it| it.get_zero_extended_constant() != Some(0)) else {
            return Ok(None);
        };
        let [address, size, source, site] = subject;
        let arguments = [
            Value::of(happens),
            event,
            address,
            size,
            source,
            site,
            self.thread,
        ];
        let answer = self.lowering.context.bool_type().into();
        let answer = self
            .lowering
            .call("wl.watch.unset", Some(answer), &arguments)?;
        Ok(Some(answer.basic().into_int_value()))
    }

    fn event(&self, event: Event) -> Value<'c> {
        self.lowering.int(event as u32)
    }

    fn using(
        &mut self,
        flag: Flag<'c>,
        event: Event,
        instruction: Value<'c>,
        access: Option<&Found<'c>>,
    ) -> Result {
        if flag.is_some() {
            let (none, site) = (self.lowering.word(0), self.site(instruction, access));
            self.tell_of(flag, self.event(event), [none, none, none, site])?;
        }
        Ok(())
    }

    /// The address of a local variable is not given, so that it can still be kept in registers.
    fn address_of(&self, access: &Found<'c>) -> Result<Value<'c>> {
        match access.roots.is_empty() {
            true => Ok(self.lowering.word(IN_PASSING as u64)),
            false => self.as_word(access.pointer()),
        }
    }

    fn subject(&mut self, access: &Found<'c>) -> Result<Subject<'c>> {
        let site = self.site(access.instruction, Some(access));
        Ok([
            self.address_of(access)?,
            self.as_word(access.size)?,
            self.lowering.word(0),
            site,
        ])
    }

    /// Whether `all` of the words have the pattern, or any has.
    fn has_pattern(&self, words: &[IntValue<'c>], all: bool) -> Result<Flag<'c>> {
        let mut found = None;
        for &word in words
            .iter()
            .filter(|word| word.get_type().get_bit_width() % 8 == 0)
        {
            let pattern = word
                .get_type()
                .const_int(PATTERN >> (64 - word.get_type().get_bit_width()), false);
            let equal =
                self.lowering
                    .builder
                    .build_int_compare(IntPredicate::EQ, word, pattern, "")?;
            found = match all && found.is_some() {
                true => self.both(found, Some(equal))?,
                false => self.either(found, Some(equal))?,
            };
        }
        Ok(found)
    }

    fn loading(&self, value: Value<'c>, subject: Subject<'c>) -> Result<Taint<'c>> {
        let looks_unset = self.has_pattern(&self.words_of(value)?, true)?;
        self.tell_of(looks_unset, self.event(Event::Load), subject)
            .map(Taint::copied)
    }

    /// Returns whether the pattern must be stored in place of `words`.
    fn storing(
        &self,
        words: &[IntValue<'c>],
        taint: Taint<'c>,
        subject: Subject<'c>,
    ) -> Result<Flag<'c>> {
        let mut event = self.event(Event::StorePattern);
        for (flag, other) in [
            (taint.is_unset, Event::StoreUnset),
            (taint.is_computed, Event::StoreComputed),
        ] {
            if let Some(flag) = flag {
                event = Value::of(self.lowering.builder.build_select(
                    flag,
                    self.event(other).basic(),
                    event.basic(),
                    "",
                )?);
            }
        }
        let happens = self.either(self.has_pattern(words, false)?, taint.is_unset)?;
        Ok(self
            .tell_of(happens, event, subject)?
            .filter(|_| taint.is_computed.is_some()))
    }

    /// Makes an operand the pattern where `flag` holds.
    fn spoil(&self, instruction: Value<'c>, operand: usize, flag: Flag<'c>) -> Result {
        let (builder, context) = (&self.lowering.builder, self.lowering.context);
        let value = instruction.operands()[operand].basic();
        let bits = match (
            value.get_type(),
            self.lowering.layout.get_bit_size(&value.get_type()),
        ) {
            (BasicTypeEnum::IntType(_) | BasicTypeEnum::FloatType(_), 16) => context.i16_type(),
            (BasicTypeEnum::IntType(_) | BasicTypeEnum::FloatType(_), 32) => context.i32_type(),
            (BasicTypeEnum::IntType(_) | BasicTypeEnum::FloatType(_), 64) => context.i64_type(),
            _ => return Ok(()),
        };
        if let Some(flag) = flag {
            let pattern = bits.const_int(PATTERN >> (64 - bits.get_bit_width()), false);
            let pattern = builder.build_bit_cast(pattern, value.get_type(), "")?;
            instruction.set_operand(
                operand,
                Value::of(builder.build_select(flag, pattern, value, "")?),
            );
        }
        Ok(())
    }

    /// The value goes to the other lane as it would through memory.
    fn follow_shuffle(&mut self, call: Value<'c>, taints: &Taints<'c>) -> Result<Taint<'c>> {
        let (lowering, value) = (self.lowering, call.operands()[WARP_VALUE]);
        let subject = [
            lowering.word(IN_PASSING as u64),
            lowering.word(4),
            lowering.word(0),
            self.site(call, None),
        ];
        // It has been widened to 64 bits, which is no arithmetic of the user's.
        let given = value
            .operands()
            .first()
            .copied()
            .filter(|_| value.opcode() == Some(LLVMZExt));
        let taint = taint_of(taints, given.unwrap_or(value));
        // A good value with the pattern is mistaken only in a block that passes on an unset one too.
        let spoils = self.storing(&[], taint, subject)?;
        if let Some(given) = given.filter(|_| spoils.is_some()) {
            let wide = value.copy_to(&lowering.builder);
            self.before(wide);
            self.spoil(
                wide,
                0,
                spoils.filter(|_| given.size(&lowering.layout) == 4),
            )?;
            call.set_operand(WARP_VALUE, wide);
        }
        self.after(call);
        self.loading(Value::of(self.words_of(call)?[0]), subject)
    }

    /// `together` are the accesses of one instruction. The builder is before that.
    fn follow_access(&mut self, together: &[Found<'c>], taints: &Taints<'c>) -> Result<Taint<'c>> {
        let (access, instruction) = (&together[0], together[0].instruction);
        // The mathematical functions index arrays of their own with whatever they are given.
        for each in together.iter().filter(|each| !each.roots.is_empty()) {
            self.using(
                taint_of(taints, each.pointer()).is_unset,
                Event::Address,
                instruction,
                Some(each),
            )?;
        }
        let is_narrow_local = access.roots.is_empty() && access.size.integer() < Some(4);
        match instruction.opcode() {
            Some(LLVMLoad | LLVMStore) if is_narrow_local => {}
            Some(LLVMStore) if is_printed(access.pointer()) => {}
            Some(LLVMLoad) => {
                self.after(instruction);
                let subject = self.subject(access)?;
                return self.loading(instruction, subject);
            }
            Some(LLVMStore) => {
                let (value, subject) = (instruction.operands()[0], self.subject(access)?);
                let spoils =
                    self.storing(&self.words_of(value)?, taint_of(taints, value), subject)?;
                let is_global = |root: &Root| matches!(root, Root::Argument(_) | Root::Address(_));
                self.spoil(
                    instruction,
                    0,
                    spoils.filter(|_| !access.roots.first().is_some_and(is_global)),
                )?;
            }
            Some(LLVMCall) => self.follow_move(together)?,
            _ => return self.follow_atomic(access, taints),
        }
        Ok(Taint::default())
    }

    /// A `memcpy` or a `memset`.
    fn follow_move(&mut self, together: &[Found<'c>]) -> Result {
        let Some(to) = together
            .last()
            .filter(|last| last.action.has(Action::WRITES))
        else {
            return Ok(());
        };
        if together.iter().all(|access| access.roots.is_empty()) {
            return Ok(());
        }
        self.after(to.instruction);
        let mut subject = self.subject(to)?;
        let byte = to.instruction.operands()[1];
        if byte.kind().is_int_type() {
            return self
                .storing(&self.words_of(byte)?, Taint::default(), subject)
                .map(drop);
        }
        // The source may also be a literal, or the kernel's arguments.
        let mut event = Event::StorePattern;
        if let [from, _] = together {
            (event, subject[2]) = (Event::Copy, self.address_of(from)?);
            subject[3] = self.site(from.instruction, Some(from));
        }
        let happens = match self.words_moved(together)? {
            Some(words) => self.has_pattern(&words, false)?,
            None => Some(self.lowering.context.bool_type().const_all_ones()),
        };
        self.tell_of(happens, self.event(event), subject).map(drop)
    }

    fn follow_atomic(&mut self, access: &Found<'c>, taints: &Taints<'c>) -> Result<Taint<'c>> {
        let (builder, instruction) = (&self.lowering.builder, access.instruction);
        let given = *instruction.operands().last().expect("it has a value");
        self.using(
            taint_of(taints, given).is_unset,
            Event::Atomic,
            instruction,
            Some(access),
        )?;
        let (subject, operation) = (
            self.subject(access)?,
            instruction.instruction().get_atomic_rmw_bin_op(),
        );
        if !matches!(operation, Some(Add | Sub | Xor)) {
            self.storing(&self.words_of(given)?, Taint::default(), subject)?;
        }
        self.after(instruction);
        let old = match operation {
            Some(_) => instruction,
            None => Value::of(builder.build_extract_value(
                instruction.basic().into_struct_value(),
                0,
                "",
            )?),
        };
        let taint = self.loading(old, subject)?;
        let integers = || [old, given].map(|it| it.basic().into_int_value());
        let new = match operation {
            Some(Xchg) => return Ok(taint),
            Some(Add) => Some(builder.build_int_add(integers()[0], integers()[1], "")?),
            Some(Sub) => Some(builder.build_int_sub(integers()[0], integers()[1], "")?),
            Some(Xor) => Some(builder.build_xor(integers()[0], integers()[1], "")?),
            _ => None,
        };
        self.using(taint.is_unset, Event::Atomic, instruction, Some(access))?;
        if let Some(new) = new {
            self.storing(&self.words_of(Value::of(new))?, Taint::default(), subject)?;
        }
        Ok(Taint::default())
    }
}
