//! `-maxrregcount`.

use inkwell::attributes::AttributeLoc::Function;
use inkwell::module::Module;
use warplit_llvm::target::MAX_REGISTERS;

const LIMIT: &str = "nvvm.maxnreg";

/// As under nvcc, a kernel's own `__launch_bounds__` or `__maxnreg__` wins over the flag.
pub(crate) fn limit(module: &Module, kernel: &str) {
    let Some(kernel) = module.get_function(kernel) else {
        return;
    };
    let attribute = |name| kernel.get_string_attribute(Function, name);
    if let (Some(flag), None, None) = (
        attribute(MAX_REGISTERS),
        attribute(LIMIT),
        attribute("nvvm.maxntid"),
    ) {
        let count = flag.get_string_value().to_string_lossy();
        let limit = module.get_context().create_string_attribute(LIMIT, &count);
        kernel.add_attribute(Function, limit);
    }
}
