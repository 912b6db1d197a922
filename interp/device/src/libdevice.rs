//! Links NVIDIA's maths library into a kernel: a copy for each [`Mode`] that calls it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use inkwell::module::{Linkage, Module};
use inkwell::values::FunctionValue;

use crate::math::Mode;
use crate::{Error, Result, builtins};
use warplit_llvm::edit;
use warplit_llvm::value::Value;

const PREFIX: &str = "__nv_";
const FAST_PREFIX: &str = "__nv_fast_";

/// What `--use_fast_math` replaces.
const HAS_FAST_FORM: [&str; 11] = [
    "cosf", "exp10f", "expf", "log10f", "log2f", "logf", "powf", "sincosf", "sinf", "tanf", "tanhf",
];

/// The functions of C's library that libdevice has, by their `double` names. Clang makes a call of
/// one out of `__builtin_hypot` and its kin.
const OF_C: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 \
    expm1 fdim fmod frexp hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb \
    modf nan nextafter pow remainder remquo round scalbn sin sincos sinh sqrt tan tanh tgamma y0 y1 yn";

fn is_of_c(name: &str) -> bool {
    let names = [Some(name), name.strip_suffix('f')];
    OF_C.split(' ').any(|known| names.contains(&Some(known)))
}

/// Whether a call of `name` is left to libdevice.
pub(crate) fn may_define(name: &str) -> bool {
    name.starts_with(PREFIX) || is_of_c(name) || builtins::LONG_SCALINGS.contains(&name)
}

/// The function of libdevice, less its prefix, that stands for the declaration `name`.
fn counterpart(name: &str) -> Option<String> {
    let own = name.strip_prefix(PREFIX);
    own.or(is_of_c(name).then_some(name)).map(String::from)
}

fn definitions<'c>(module: &Module<'c>) -> Vec<FunctionValue<'c>> {
    let all = module.get_functions();
    all.filter(|function| function.count_basic_blocks() > 0)
        .collect()
}

/// Applies each function's mode to it, and defines what it calls of the library at `path`.
pub(crate) fn link(module: &Module, path: &Path) -> Result<()> {
    let mut calls: BTreeMap<Mode, Vec<(Value, String)>> = BTreeMap::new();
    for function in definitions(module) {
        let mode = Mode::of(function);
        mode.apply(module, function)?;
        for call in Value::of(function).instructions() {
            let declared =
                |callee: &Value| callee.is_function() && callee.global().is_declaration();
            let callee = call.callee().filter(declared);
            if let Some(name) = callee.and_then(|callee| counterpart(&callee.name())) {
                calls.entry(mode).or_default().push((call, name));
            }
        }
    }
    if calls.is_empty() {
        return Ok(());
    }
    let library = std::fs::read(path).map_err(|_| Error::Unreadable(path.into()))?;
    let link_needed = || match edit::link_needed(module, &library) {
        true => Ok(()),
        false => Err(Error::Unreadable(path.into())),
    };
    let mut older: HashSet<_> = definitions(module).into_iter().map(Value::of).collect();
    for (copy, (mode, calls)) in calls.into_iter().enumerate() {
        // A declaration that nothing calls would still bring in its definition.
        set_aside_declarations(module);
        for (call, name) in &calls {
            let fast = mode.fast_functions && HAS_FAST_FORM.contains(&name.as_str());
            let prefix = if fast { FAST_PREFIX } else { PREFIX };
            redirect(module, *call, &[prefix, name].concat());
        }
        link_needed()?;
        // An older libdevice lacks a fast form or two.
        let is_lacking = |call: Value| call.callee().is_some_and(|f| f.global().is_declaration());
        let lacking: Vec<_> = calls.iter().filter(|(call, _)| is_lacking(*call)).collect();
        for (call, name) in &lacking {
            redirect(module, *call, &[PREFIX, name].concat());
        }
        if !lacking.is_empty() {
            link_needed()?;
        }
        for function in definitions(module) {
            let added = Value::of(function);
            if older.insert(added) {
                mode.apply_to_libdevice(module, function)?;
                function.set_linkage(Linkage::Internal);
                added.rename(&format!("{}.{copy}", added.name()));
            }
        }
        if let Some((_, name)) = lacking.into_iter().find(|(call, _)| is_lacking(*call)) {
            return Err(Error::NotInLibdevice([PREFIX, name].concat()));
        }
    }
    Ok(())
}

fn set_aside_declarations(module: &Module) {
    for function in module.get_functions().map(Value::of) {
        let name = function.name();
        if function.global().is_declaration() && name.starts_with(PREFIX) {
            function.rename(&format!("unlinked.{name}"));
        }
    }
}

/// Makes `call` a call of `name`, which is declared if need be.
fn redirect<'c>(module: &Module<'c>, call: Value<'c>, name: &str) {
    let kind = call.called_type().expect("it is a call");
    let function = module.get_function(name);
    let function = function.unwrap_or_else(|| module.add_function(name, kind, None));
    call.set_operand(call.operands().len() - 1, Value::of(function));
}
