//! The functions around a kernel: one that unpacks its arguments, and the one that is launched.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Linkage;
use inkwell::types::BasicTypeEnum;
use inkwell::values::FunctionValue;

use super::helpers::{INLINE, declare, define, promise, register};
use super::{Lowering, Result, THREAD, literals_of};
use crate::run::{BLOCK_INDEX, BLOCK_SIZE, THREAD_INDEX};
use warplit_llvm::emit::Emitter;
use warplit_llvm::value::{Value, globals};

/// Of each packed argument.
const ALIGNMENT: usize = 16;
/// Of a thread's copy of a struct among the arguments.
const COPY_ALIGNMENT: u32 = 64;

/// Runs `body` for each value of the register `index`, from `first` to before `end`.
pub(super) fn each_index<'c>(
    emit: Emitter<'_, 'c>,
    index: usize,
    [first, end]: [Value<'c>; 2],
    body: impl FnOnce(Value<'c>),
) {
    let place = register(emit, index);
    emit.count(first, end, |value| {
        emit.store(value, place);
        body(value);
    });
}

/// The first of `blocks` along x, which is the one in the registers, and the end.
pub(super) fn batch<'c>(emit: Emitter<'_, 'c>, blocks: Value<'c>) -> [Value<'c>; 2] {
    let first = emit.load(blocks.ty(), register(emit, BLOCK_INDEX));
    [first, emit.add(first, blocks)]
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn add_thread(&mut self, kernel: &str) -> Result {
        let kernel = self
            .module
            .get_function(kernel)
            .ok_or_else(|| warplit_llvm::Error::Backend("it has no definition".into()))?;
        Value::of(kernel).rename("wl.kernel");
        kernel.set_linkage(Linkage::External);
        let copied: Vec<_> = (0..kernel.count_params())
            .map(|index| self.place_parameter(kernel, index))
            .collect();
        let thread = declare(self.module, THREAD, None, &[self.emit().pointer()]);
        define(self.module, thread, &INLINE, |emit, parameters| {
            let unpack = |(index, is_copied): (usize, bool)| {
                let (offset, size) = self.shape.parameters[index];
                let address = emit.offset(parameters[0], self.word(offset as u64));
                if !is_copied {
                    return emit.load(kernel.get_params()[index].get_type(), address);
                }
                // A copy, so that an index into it is checked as one into any local variable.
                let copy = emit.slot(self.context.i8_type().array_type(size as u32).into());
                _ = copy.instruction().set_alignment(COPY_ALIGNMENT);
                let (size, volatile) = (self.word(size as u64), emit.constant(emit.integer(1), 0));
                let overloads = [copy.ty(), address.ty(), size.ty()];
                emit.intrinsic("llvm.memcpy", &overloads, &[copy, address, size, volatile]);
                copy
            };
            let arguments: Vec<_> = copied.into_iter().enumerate().map(unpack).collect();
            emit.call(kernel, &arguments);
            None
        });
        Ok(())
    }

    /// Gives a parameter its place among the packed arguments. Returns whether it is a struct,
    /// which the kernel takes by address.
    fn place_parameter(&mut self, kernel: FunctionValue<'c>, index: u32) -> bool {
        let (parameter, byval) = (
            AttributeLoc::Param(index),
            Attribute::get_named_enum_kind_id("byval"),
        );
        let attribute = kernel.get_enum_attribute(parameter, byval);
        let by_value = attribute.as_ref().map(Attribute::get_type_value);
        let by_value = by_value.and_then(|kind| BasicTypeEnum::try_from(kind).ok());
        let kind = by_value.unwrap_or(kernel.get_params()[index as usize].get_type());
        let given =
            kernel.get_enum_attribute(parameter, Attribute::get_named_enum_kind_id("align"));
        let given = given
            .filter(|_| by_value.is_some())
            .map(|it| it.get_enum_value() as u32);
        let alignment = given.unwrap_or(self.layout.get_abi_alignment(&kind));
        self.shape.alignments.push(alignment as usize);
        let size = self.layout.get_abi_size(&kind);
        let offset = self.shape.arguments_size().next_multiple_of(ALIGNMENT);
        self.shape.parameters.push((offset, size as usize));
        kernel.remove_enum_attribute(parameter, byval);
        by_value.is_some()
    }

    /// Defines the function that is launched. It takes the arguments, and how many blocks to run.
    pub(super) fn define_entry(
        &mut self,
        name: &str,
        body: impl FnOnce(Emitter<'_, 'c>, Value<'c>, Value<'c>),
    ) {
        self.list_literals(&literals_of(name));
        let emit = self.emit();
        let entry = declare(self.module, name, None, &[emit.pointer(), emit.integer(32)]);
        let arguments = [
            ("noalias", 0),
            ("readonly", 0),
            ("align", ALIGNMENT as u64),
            ("dereferenceable", self.shape.arguments_size().max(1) as u64),
        ];
        promise(entry, AttributeLoc::Param(0), &arguments);
        define(self.module, entry, &[], |emit, parameters| {
            body(emit, parameters[0], parameters[1]);
            None
        });
    }

    /// The entry of a kernel that runs a thread at a time. If threads never wait, it runs them all.
    pub(super) fn add_entry(&mut self, name: &str) {
        let thread = declare(self.module, THREAD, None, &[self.emit().pointer()]);
        let needs_fibers = self.shape.needs_fibers;
        self.define_entry(name, |emit, arguments, blocks| {
            let run = |_| _ = emit.call(thread, &[arguments]);
            if needs_fibers {
                return run(blocks);
            }
            let side = |axis| emit.load(blocks.ty(), register(emit, BLOCK_SIZE + axis));
            let [x, y, z] = [0, 1, 2].map(|axis| [emit.like(blocks, 0), side(axis)]);
            each_index(emit, BLOCK_INDEX, batch(emit, blocks), |_| {
                each_index(emit, THREAD_INDEX + 2, z, |_| {
                    each_index(emit, THREAD_INDEX + 1, y, |_| {
                        each_index(emit, THREAD_INDEX, x, run);
                    });
                });
            });
        });
    }

    /// The variables that are still in the module are constant, and a pointer may lead into one.
    fn list_literals(&mut self, name: &str) {
        let is_literal = |global: &Value| global.is_variable() && !global.global().is_declaration();
        let (word, mut words) = (self.context.i64_type(), Vec::new());
        for literal in globals(self.module).into_iter().filter(is_literal) {
            words.push(literal.global().as_pointer_value().const_to_int(word));
            words.push(word.const_int(self.object_size(literal).unwrap_or(0), false));
        }
        self.shape.literals = words.len() / 2;
        words.push(word.const_zero());
        let words = word.const_array(&words);
        let table = self
            .module
            .add_global(words.get_type(), Some(AddressSpace::default()), name);
        table.set_initializer(&words);
    }
}
