//! Declares services in a kernel's module, from their rows in the table.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::ContextRef;
use inkwell::module::Module;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum};
use inkwell::values::{BasicValueEnum, FunctionValue};
use warplit_llvm::value::Value;

use crate::run::services::{Effects, Kind, table};

/// The parts of LLVM's `memory` attribute: two bits for each kind of memory.
const READS: u64 = 1;
const READS_AND_WRITES: u64 = 3;
const ARGUMENT_MEMORY: u32 = 0;
const INACCESSIBLE_MEMORY: u32 = 2;

/// The service `name` in `module`, if there is such a service.
pub(crate) fn declare<'c>(module: &Module<'c>, name: &str) -> Option<FunctionValue<'c>> {
    let row = table().iter().find(|row| row.name == name)?;
    if let Some(declared) = module.get_function(name) {
        return Some(declared);
    }
    let context = module.get_context();
    let kinds = row.parameters.iter();
    let parameters: Vec<BasicMetadataTypeEnum> = kinds
        .filter_map(|&kind| Some(llvm_type(context, kind)?.into()))
        .collect();
    let kind = match llvm_type(context, row.result) {
        Some(result) => result.fn_type(&parameters, false),
        None => context.void_type().fn_type(&parameters, false),
    };
    let function = module.add_function(name, kind, None);
    let touching = |memory| vec![("willreturn", 0), ("memory", memory)];
    let promises = match row.effects {
        // Two barriers in the arms of a branch must stay two.
        Effects::Any => vec![("nomerge", 0)],
        Effects::Pure => touching(0),
        Effects::Speculatable => [touching(0), vec![("speculatable", 0)]].concat(),
        Effects::ReadsHidden => touching(READS << INACCESSIBLE_MEMORY),
        Effects::WritesHidden => vec![("memory", READS_AND_WRITES << INACCESSIBLE_MEMORY)],
        Effects::Arguments => touching(READS_AND_WRITES << ARGUMENT_MEMORY),
        Effects::Stops => vec![("cold", 0), ("noreturn", 0)],
    };
    for (name, value) in promises.into_iter().chain([("nounwind", 0)]) {
        let attribute =
            context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value);
        function.add_attribute(AttributeLoc::Function, attribute);
    }
    Some(function)
}

/// Calls a service. A pointer is passed as a number, if that is what the service takes.
pub(crate) fn call<'c>(
    builder: &Builder<'c>,
    service: FunctionValue<'c>,
    arguments: &[Value<'c>],
) -> Result<Value<'c>, BuilderError> {
    let mut passed = Vec::new();
    for (argument, wanted) in arguments.iter().zip(service.get_type().get_param_types()) {
        passed.push(match (argument.basic(), wanted) {
            (BasicValueEnum::PointerValue(pointer), BasicMetadataTypeEnum::IntType(word)) => {
                builder.build_ptr_to_int(pointer, word, "")?.into()
            }
            (other, _) => other.into(),
        });
    }
    builder.build_call(service, &passed, "").map(Value::of)
}

fn llvm_type(context: ContextRef<'_>, kind: Kind) -> Option<BasicTypeEnum<'_>> {
    Some(match kind {
        Kind::Void => return None,
        Kind::Int32 => context.i32_type().into(),
        Kind::Int64 => context.i64_type().into(),
        Kind::Float => context.f32_type().into(),
        Kind::Double => context.f64_type().into(),
        Kind::Pointer => context.ptr_type(AddressSpace::default()).into(),
        Kind::Pair => {
            let word = context.i64_type().into();
            context.struct_type(&[word, word], false).into()
        }
    })
}
