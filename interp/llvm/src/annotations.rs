//! The attributes of kernels that Clang lacks, and that our headers write as annotations.

use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;

use crate::value::Value;

/// An annotation whose text begins so is an attribute of that name, with its numbers as the value.
const PREFIX: &str = "nvvm.";

pub(crate) fn turn_into_attributes(module: &Module) {
    let list = module.get_global("llvm.global.annotations").map(Value::of);
    for entry in list
        .into_iter()
        .flat_map(Value::operands)
        .flat_map(Value::operands)
    {
        let [annotated, text, _file, _line, arguments] = entry.operands()[..] else {
            continue;
        };
        let function = global_in(annotated).and_then(Value::function);
        let name = global_in(text).and_then(Value::c_string);
        let Some((function, name)) = function.zip(name.filter(|name| name.starts_with(PREFIX)))
        else {
            continue;
        };
        let fields = global_in(arguments).into_iter().flat_map(Value::operands);
        let numbers = fields.flat_map(Value::operands).filter_map(Value::integer);
        let numbers: Vec<_> = numbers.map(|number| number.to_string()).collect();
        // With no sides, a cluster gets them at its launch.
        let value = if numbers.is_empty() {
            "0,0,0".into()
        } else {
            numbers.join(",")
        };
        let attribute = module.get_context().create_string_attribute(&name, &value);
        function.add_attribute(AttributeLoc::Function, attribute);
    }
}

/// What a constant pointer points to, in whichever address space.
fn global_in(mut pointer: Value) -> Option<Value> {
    while !pointer.is_global() {
        pointer = *pointer.operands().first()?;
    }
    Some(pointer)
}
