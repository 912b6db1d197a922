//! A typed builder of LLVM's IR. Arithmetic on an [`Int`] or a [`Real`] emits its instruction.

mod int;
mod pointer;
mod real;

use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::ContextRef;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, FloatType, IntType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FunctionValue};
use warplit_llvm::value::Value;

use crate::lower::text::services;
use crate::run::Cause;
pub(crate) use int::Int;
pub(crate) use pointer::{Pointer, Scope};
pub(crate) use real::Real;

/// What is needed of a module, whose own lifetime would otherwise be in every type here.
trait Declarations {
    fn intrinsic(&self, name: &str, kinds: &[BasicTypeEnum]) -> Option<FunctionValue<'_>>;
    fn service(&self, name: &str) -> Option<FunctionValue<'_>>;
}

impl Declarations for Module<'_> {
    fn intrinsic(&self, name: &str, kinds: &[BasicTypeEnum]) -> Option<FunctionValue<'_>> {
        Intrinsic::find(&format!("llvm.{name}"))?.get_declaration(self, kinds)
    }

    fn service(&self, name: &str) -> Option<FunctionValue<'_>> {
        services::declare(self, name)
    }
}

/// The builder fails only with no position, or for types that those here rule out.
fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("the builder has a position")
}

/// One of the typed values.
pub(crate) trait Typed<'a>: Copy + Into<BasicValueEnum<'a>> {
    fn wrap(ir: Ir<'a>, value: BasicValueEnum<'a>) -> Self;
}

/// Emits code where its builder is.
#[derive(Clone, Copy)]
pub(crate) struct Ir<'a> {
    pub(crate) context: ContextRef<'a>,
    module: &'a dyn Declarations,
    pub(crate) builder: &'a Builder<'a>,
}

impl<'a> Ir<'a> {
    pub(crate) fn new<'c: 'a>(module: &'a Module<'c>, builder: &'a Builder<'c>) -> Self {
        Self {
            context: module.get_context(),
            module,
            builder,
        }
    }

    pub(crate) fn int_type(self, bits: u32) -> IntType<'a> {
        let bits = std::num::NonZeroU32::new(bits).unwrap_or(std::num::NonZeroU32::MIN);
        let kind = self.context.custom_width_int_type(bits);
        kind.expect("no type of PTX's is too wide")
    }

    pub(crate) fn real_type(self, bits: u32) -> FloatType<'a> {
        match bits {
            16 => self.context.f16_type(),
            32 => self.context.f32_type(),
            _ => self.context.f64_type(),
        }
    }

    /// The low `bits` of `value`.
    pub(crate) fn int(self, bits: u32, value: impl Into<i128>) -> Int<'a> {
        let value = value.into() as u128 & u128::MAX >> 128u32.saturating_sub(bits);
        let words = [value as u64, (value >> 64) as u64];
        self.wrap(self.int_type(bits).const_int_arbitrary_precision(&words))
    }

    pub(crate) fn word(self, value: impl Into<i128>) -> Int<'a> {
        self.int(32, value)
    }

    pub(crate) fn real(self, bits: u32, value: f64) -> Real<'a> {
        self.wrap(self.real_type(bits).const_float(value))
    }

    pub(crate) fn wrap<T: Typed<'a>>(self, value: impl Into<BasicValueEnum<'a>>) -> T {
        T::wrap(self, value.into())
    }

    /// The bits of a number, a vector or a pointer.
    pub(crate) fn bits_of(self, value: BasicValueEnum<'a>) -> Option<Int<'a>> {
        let kind = self.int_type(width_of(value.get_type())?);
        Some(match value {
            BasicValueEnum::PointerValue(pointer) => {
                self.wrap(built(self.builder.build_ptr_to_int(pointer, kind, "")))
            }
            _ => self.wrap(built(self.builder.build_bit_cast(value, kind, ""))),
        })
    }

    /// The first part goes lowest.
    pub(crate) fn pack(self, parts: &[Int<'a>]) -> Int<'a> {
        let bits = parts.iter().map(|part| part.width()).sum();
        let placed = parts.iter().zip(0u32..);
        let placed = placed.map(|(part, index)| part.unsigned(bits) << (index * part.width()));
        placed
            .reduce(|low, high| low | high)
            .unwrap_or(self.word(0))
    }

    /// Calls an intrinsic that is overloaded on `kinds`.
    fn intrinsic<T: Typed<'a>>(
        self,
        name: &str,
        kinds: &[BasicTypeEnum<'a>],
        arguments: &[BasicValueEnum<'a>],
    ) -> T {
        let function = self.module.intrinsic(name, kinds);
        let arguments: Vec<BasicMetadataValueEnum> = arguments.iter().map(|&a| a.into()).collect();
        let function = function.expect("LLVM has this intrinsic");
        let call = built(self.builder.build_call(function, &arguments, ""));
        self.wrap(Value::of(call).basic())
    }

    /// Calls a service, whose result is not wanted.
    pub(crate) fn run(self, service: &str, arguments: &[BasicValueEnum<'a>]) -> Value<'a> {
        let function = self.module.service(service).expect("the table has it");
        let arguments: Vec<_> = arguments.iter().copied().map(Value::of).collect();
        built(services::call(self.builder, function, &arguments))
    }

    pub(crate) fn call<T: Typed<'a>>(self, service: &str, arguments: &[BasicValueEnum<'a>]) -> T {
        self.wrap(self.run(service, arguments).basic())
    }

    /// Stops the kernel, with up to four words of detail.
    pub(crate) fn stop(self, cause: Cause, details: &[Int<'a>]) {
        let detail = |index| {
            details
                .get(index)
                .map_or(self.int(64, 0), |d: &Int| d.unsigned(64))
        };
        let [a, b, c, d] = [0, 1, 2, 3].map(|index| detail(index).into());
        self.run("wl.stop", &[self.word(cause as u32).into(), a, b, c, d]);
    }

    pub(crate) fn current_block(self) -> BasicBlock<'a> {
        let block = self.builder.get_insert_block();
        block.expect("the builder has a position")
    }

    pub(crate) fn new_block(self) -> BasicBlock<'a> {
        self.context
            .insert_basic_block_after(self.current_block(), "")
    }

    pub(crate) fn continue_in(self, block: BasicBlock<'a>) {
        self.builder.position_at_end(block);
    }

    pub(crate) fn jump(self, to: BasicBlock<'a>) {
        built(self.builder.build_unconditional_branch(to));
    }

    pub(crate) fn branch(self, condition: Int<'a>, yes: BasicBlock<'a>, no: BasicBlock<'a>) {
        built(
            self.builder
                .build_conditional_branch(condition.value, yes, no),
        );
    }

    /// What `emit` emits runs only if `condition` holds.
    pub(crate) fn when<R>(self, condition: Int<'a>, emit: impl FnOnce() -> R) -> R {
        let (after, then) = (self.new_block(), self.new_block());
        self.branch(condition, then, after);
        self.continue_in(then);
        let result = emit();
        self.jump(after);
        self.continue_in(after);
        result
    }

    /// A loop, whose `step` takes a value, and gives the next one and whether to go round again.
    /// Returns the last value that it took.
    pub(crate) fn repeat(
        self,
        first: Int<'a>,
        step: impl FnOnce(Int<'a>) -> (Int<'a>, Int<'a>),
    ) -> Int<'a> {
        let (before, after, top) = (self.current_block(), self.new_block(), self.new_block());
        self.jump(top);
        self.continue_in(top);
        let phi = built(self.builder.build_phi(first.value.get_type(), ""));
        let current = self.wrap(phi.as_basic_value());
        let (next, again) = step(current);
        phi.add_incoming(&[(&first.value, before), (&next.value, self.current_block())]);
        self.branch(again, top, after);
        self.continue_in(after);
        current
    }

    /// A slot on the stack, which is made at the start of the function.
    pub(crate) fn slot(self, kind: BasicTypeEnum<'a>) -> Pointer<'a> {
        let function = self.current_block().get_parent();
        let entry = function.and_then(|function| function.get_first_basic_block());
        let (entry, builder) = (
            entry.expect("it has a block"),
            self.context.create_builder(),
        );
        match entry.get_first_instruction() {
            Some(first) => builder.position_before(&first),
            None => builder.position_at_end(entry),
        }
        self.wrap(built(builder.build_alloca(kind, "")))
    }

    /// A slot of `count` words, aligned for 64 bits.
    pub(crate) fn words(self, count: u32) -> Pointer<'a> {
        self.slot(self.int_type(64).array_type(count.div_ceil(2)).into())
    }
}

/// In bits, of a number, a vector of numbers or a pointer.
pub(crate) fn width_of(kind: BasicTypeEnum) -> Option<u32> {
    Some(match kind {
        BasicTypeEnum::IntType(int) => int.get_bit_width(),
        BasicTypeEnum::FloatType(real) => real.get_bit_width(),
        BasicTypeEnum::PointerType(_) => 64,
        BasicTypeEnum::VectorType(vector) if !vector.get_element_type().is_pointer_type() => {
            vector.get_size() * width_of(vector.get_element_type())?
        }
        _ => return None,
    })
}
