//! The functions that the lowering adds to a kernel's module, and its calls of services.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{Linkage, Module};
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum};
use inkwell::values::FunctionValue;

use super::text::services;
use warplit_llvm::emit::Emitter;
use warplit_llvm::value::Value;

/// An attribute's name, and its number if it has one.
pub(super) type Promise = (&'static str, u64);

pub(super) const INLINE: [Promise; 2] = [("alwaysinline", 0), ("null_pointer_is_valid", 0)];
pub(super) const TOUCHES_NOTHING: Promise = ("memory", 0);

pub(super) fn promise(function: FunctionValue, about: AttributeLoc, promises: &[Promise]) {
    let context = function.get_type().get_context();
    for &(name, number) in promises {
        let kind = Attribute::get_named_enum_kind_id(name);
        function.add_attribute(about, context.create_enum_attribute(kind, number));
    }
}

/// Whether `call` gives a result that depends on its operands alone.
pub(super) fn is_pure_call(call: Value) -> bool {
    let (memory, nothing) = TOUCHES_NOTHING;
    let kind = Attribute::get_named_enum_kind_id(memory);
    let callee = call.callee().and_then(Value::function);
    callee
        .and_then(|callee| callee.get_enum_attribute(AttributeLoc::Function, kind))
        .is_some_and(|memory| memory.get_enum_value() == nothing)
}

pub(super) fn declare<'c>(
    module: &Module<'c>,
    name: &str,
    result: Option<BasicTypeEnum<'c>>,
    parameters: &[BasicTypeEnum<'c>],
) -> FunctionValue<'c> {
    module.get_function(name).unwrap_or_else(|| {
        let kinds: Vec<BasicMetadataTypeEnum> = parameters.iter().map(|&it| it.into()).collect();
        let kind = match result {
            Some(result) => result.fn_type(&kinds, false),
            None => module.get_context().void_type().fn_type(&kinds, false),
        };
        module.add_function(name, kind, None)
    })
}

/// Gives `function` a body, unless it has one. `body` gets the parameters, and gives the result.
pub(super) fn define<'c>(
    module: &Module<'c>,
    function: FunctionValue<'c>,
    promises: &[Promise],
    body: impl FnOnce(Emitter<'_, 'c>, &[Value<'c>]) -> Option<Value<'c>>,
) {
    if function.count_basic_blocks() == 0 {
        promise(function, AttributeLoc::Function, promises);
        function.set_linkage(Linkage::External);
        let builder = module.get_context().create_builder();
        let emit = Emitter::new(&builder, module);
        let parameters = emit.begin(function);
        emit.finish(body(emit, &parameters));
    }
}

/// Calls a service of the table. An integer or a pointer is widened to what the service takes.
pub(super) fn service<'c>(emit: Emitter<'_, 'c>, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
    let function = services::declare(emit.module(), name).expect("the table has this service");
    let pass = |(&argument, wanted): (&Value<'c>, _)| match wanted {
        BasicMetadataTypeEnum::IntType(kind) => emit.resize(argument, kind.get_bit_width()),
        _ => argument,
    };
    let wanted = function.get_type().get_param_types();
    let arguments: Vec<_> = arguments.iter().zip(wanted).map(pass).collect();
    emit.call(function, &arguments)
}

/// Where the special register `index` is kept.
pub(super) fn register<'c>(emit: Emitter<'_, 'c>, index: usize) -> Value<'c> {
    let word = emit.integer(32);
    let index = emit.constant(word, index as i64);
    emit.element(word, service(emit, "wl.registers", &[]), index)
}
