//! Replaces the operations that PTX lacks, and for which LLVM would want a run-time library.

use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::types::{AnyTypeEnum, BasicType};
use inkwell::values::InstructionOpcode;

use crate::Result;
use warplit_llvm::edit;
use warplit_llvm::value::Value;

const SUPPORT: &str = include_str!("builtins.ll");
const SUPPORT_PREFIX: &str = "wl.";

/// The functions of C's that have a builtin form, and that libdevice lacks.
pub(crate) const LONG_SCALINGS: [&str; 2] = ["scalbln", "scalblnf"];

/// Makes each such operation a call, of libdevice or of a function of `builtins.ll`.
pub(crate) fn replace<'c>(context: &'c Context, module: &Module<'c>) -> Result<()> {
    let mut needs_support = false;
    let functions: Vec<_> = module.get_functions().map(Value::of).collect();
    for step in functions.into_iter().flat_map(Value::instructions) {
        if let Some(name) = replacement(step) {
            needs_support |= name.starts_with(SUPPORT_PREFIX);
            call_instead(module, step, &name)?;
        } else {
            widen_conversion(context, step)?;
        }
    }
    if needs_support {
        let support = edit::parse(context, SUPPORT)?;
        support.set_triple(&module.get_triple());
        support.set_data_layout(&module.get_data_layout());
        // The linker then takes only those that are called.
        for function in support.get_functions() {
            if function.count_basic_blocks() > 0 {
                function.set_linkage(Linkage::LinkOnceODR);
            }
        }
        edit::link(module, support)?;
    }
    Ok(())
}

/// nvcc converts a float to a `char` or a `short` by way of an `int`, so what does not fit wraps.
fn widen_conversion<'c>(context: &'c Context, step: Value<'c>) -> warplit_llvm::Result<()> {
    let opcode = step.instruction().get_opcode();
    if matches!(
        opcode,
        InstructionOpcode::FPToSI | InstructionOpcode::FPToUI
    ) && let AnyTypeEnum::IntType(narrow) = step.kind()
        && narrow.get_bit_width() < 32
    {
        let builder = context.create_builder();
        builder.position_before(&step.instruction());
        let wide =
            builder.build_cast(opcode, step.operands()[0].basic(), context.i32_type(), "")?;
        step.replace_uses(Value::of(builder.build_int_truncate(
            wide.into_int_value(),
            narrow,
            "",
        )?));
        step.remove();
    }
    Ok(())
}

fn replacement(step: Value) -> Option<String> {
    let conversion = |name, integer: Value, float: Value| {
        let wide =
            matches!(integer.kind(), AnyTypeEnum::IntType(kind) if kind.get_bit_width() == 128);
        wide.then(|| float_name(float))?
            .map(|kind| format!("{SUPPORT_PREFIX}{name}.{kind}"))
    };
    match step.instruction().get_opcode() {
        InstructionOpcode::SIToFP => conversion("sitofp", step.operands()[0], step),
        InstructionOpcode::UIToFP => conversion("uitofp", step.operands()[0], step),
        InstructionOpcode::FPToSI => conversion("fptosi", step, step.operands()[0]),
        InstructionOpcode::FPToUI => conversion("fptoui", step, step.operands()[0]),
        // LLVM's own remainder is inexact.
        InstructionOpcode::FRem => Some(of_libdevice("fmod", float_name(step)?)),
        InstructionOpcode::Call => for_intrinsic(step),
        _ => None,
    }
}

/// Clang makes these of `__builtin_exp` and its kin.
fn for_intrinsic(call: Value) -> Option<String> {
    let callee = call.callee()?;
    let name = callee.name();
    if LONG_SCALINGS.contains(&name.as_str())
        && callee.is_function()
        && callee.global().is_declaration()
    {
        return Some([SUPPORT_PREFIX, &name].concat());
    }
    let intrinsic = name.strip_prefix("llvm.")?;
    let (operation, types) = intrinsic.split_once('.')?;
    let kind = || float_name(call.operands()[0]);
    match operation {
        "acos" | "asin" | "atan" | "atan2" | "cos" | "cosh" | "exp" | "exp10" | "exp2"
        | "ldexp" | "log" | "log10" | "log2" | "pow" | "powi" | "round" | "sin" | "sinh"
        | "sqrt" | "tan" | "tanh" => Some(of_libdevice(operation, kind()?)),
        "lrint" | "llrint" if types.starts_with("i64") => Some(of_libdevice("llrint", kind()?)),
        "lround" | "llround" if types.starts_with("i64") => Some(of_libdevice("llround", kind()?)),
        "frexp" | "modf" | "sincos" => kind().map(|_| [SUPPORT_PREFIX, intrinsic].concat()),
        _ => None,
    }
}

fn of_libdevice(operation: &str, kind: &str) -> String {
    format!("__nv_{operation}{}", if kind == "f32" { "f" } else { "" })
}

fn float_name(value: Value) -> Option<&'static str> {
    match value.kind() {
        AnyTypeEnum::FloatType(kind) if kind.get_bit_width() == 32 => Some("f32"),
        AnyTypeEnum::FloatType(kind) if kind.get_bit_width() == 64 => Some("f64"),
        _ => None,
    }
}

fn call_instead<'c>(module: &Module<'c>, step: Value<'c>, name: &str) -> warplit_llvm::Result<()> {
    let mut operands = step.operands();
    operands.truncate(operands.len() - usize::from(step.callee().is_some()));
    let operands = operands.iter().map(|operand| operand.basic());
    let kinds: Vec<_> = operands
        .clone()
        .map(|value| value.get_type().into())
        .collect();
    let arguments: Vec<_> = operands.map(Into::into).collect();
    let function = module.get_function(name).unwrap_or_else(|| {
        module.add_function(name, step.basic().get_type().fn_type(&kinds, false), None)
    });
    let builder = module.get_context().create_builder();
    builder.position_before(&step.instruction());
    step.replace_uses(Value::of(builder.build_call(function, &arguments, "")?));
    step.remove();
    Ok(())
}
