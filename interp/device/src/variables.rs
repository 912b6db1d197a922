//! How a kernel on a GPU reaches its variables, whose homes are in other modules.
//!
//! It reads their addresses from a table of its own, so its code is the same in every process.
//! Constant memory belongs to one module, so it has its own copy of what it only reads there.

use inkwell::AddressSpace;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetData;
use inkwell::values::GlobalValue;
use serde::{Deserialize, Serialize};
use warplit_llvm::value::{Value, globals};
use warplit_llvm::{SHARED_SPACE, edit};

use crate::link::{CONSTANT_SPACE, awaits_home};
use crate::{Code, Plan, Result, bind_variables};

const CONSTANT_BANK_BYTES: usize = 64 << 10;

/// What the loader must know about a kernel's module.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Imports {
    /// The variables whose addresses go in [`Self::TABLE`].
    pub addresses: Vec<String>,
    /// The variables that it has copies of, each with its size.
    pub copies: Vec<(String, usize)>,
    /// Whether it lets the next kernel of its stream start early.
    pub releases_dependents: bool,
}

impl Imports {
    /// The name of the table in the module.
    pub const TABLE: &str = "warplit_addresses";

    /// The name in the module of the copy at `index`.
    pub fn copy_name(index: usize) -> String {
        format!("warplit_constant_{index}")
    }
}

/// A kernel for a GPU.
pub struct Ptx {
    /// Its text.
    pub text: String,
    /// What it lacks.
    pub imports: Imports,
    /// Whether it has an address that is good in this process alone.
    pub has_addresses: bool,
}

impl Code {
    /// `may_copy` says which variables of constant memory a kernel may have a copy of. `home` gives
    /// the address of a variable that is part of a constant's value.
    pub fn kernel_ptx(
        &self,
        plan: &Plan,
        may_copy: &dyn Fn(&str) -> bool,
        mut home: impl FnMut(&str) -> Result<u64>,
    ) -> Result<Ptx> {
        let mut attempt = |may_copy| -> Result<Ptx> {
            let context = Context::create();
            let module = self.optimized_with(&context, plan, may_copy)?;
            align_shared_arrays(&module);
            let copies = define_copies(&module);
            let addresses = define_table(&module);
            let has_addresses = bind_variables(&module, &mut home)?;
            let text = self.ptx(&module)?;
            Ok(Ptx {
                imports: Imports {
                    addresses,
                    copies,
                    releases_dependents: text.contains("griddepcontrol.launch_dependents"),
                },
                text,
                has_addresses,
            })
        };
        let ptx = attempt(may_copy)?;
        let Imports {
            addresses, copies, ..
        } = &ptx.imports;
        let sizes = copies.iter().map(|(_, size)| size.next_multiple_of(16));
        let fits = sizes.sum::<usize>() + 8 * addresses.len() <= CONSTANT_BANK_BYTES;
        // A generic pointer may be stored or compared, and a variable has one address.
        match copies.is_empty() || fits && !ptx.text.contains("cvta.const") {
            true => Ok(ptx),
            false => attempt(&|_| false),
        }
    }
}

/// The driver assembles a kernel before it lays out shared memory, and so joins loads only as far
/// as the declared alignment allows. This adds no padding.
fn align_shared_arrays(module: &Module) {
    let is_shared = |global: &Value| global.is_variable() && global.address_space() == SHARED_SPACE;
    for variable in globals(module).into_iter().filter(is_shared) {
        if size_of(module, variable).is_multiple_of(16) {
            let variable = variable.global();
            variable.set_alignment(variable.get_alignment().max(16));
        }
    }
}

fn size_of(module: &Module, variable: Value) -> usize {
    let layout = TargetData::create(&module.get_data_layout().as_str().to_string_lossy());
    layout.get_abi_size(&variable.global().get_value_type()) as usize
}

fn used_variables<'c>(module: &Module<'c>) -> impl Iterator<Item = Value<'c>> {
    let all = globals(module).into_iter();
    all.filter(|global| awaits_home(global) && global.is_used())
}

fn add_constant_bytes<'c>(module: &Module<'c>, name: &str, size: usize) -> GlobalValue<'c> {
    let bytes = module.get_context().i8_type().array_type(size as u32);
    let space = AddressSpace::from(CONSTANT_SPACE as u16);
    let new = module.add_global(bytes, Some(space), name);
    new.set_initializer(&bytes.const_zero());
    new.set_externally_initialized(true);
    new.set_linkage(Linkage::External);
    new.set_alignment(8);
    new
}

fn define_copies(module: &Module) -> Vec<(String, usize)> {
    let constants = used_variables(module).filter(|old| old.address_space() == CONSTANT_SPACE);
    let mut copies = Vec::new();
    for (index, old) in Vec::from_iter(constants).into_iter().enumerate() {
        let name = old.name();
        let size = size_of(module, old).max(1);
        let new = add_constant_bytes(module, &Imports::copy_name(index), size);
        new.set_alignment(old.global().get_alignment().max(16));
        old.replace_uses(Value::of(new));
        old.remove();
        copies.push((name, size));
    }
    copies
}

fn define_table(module: &Module) -> Vec<String> {
    let variables = Vec::from_iter(used_variables(module));
    if variables.is_empty() {
        return Vec::new();
    }
    let table = add_constant_bytes(module, Imports::TABLE, 8 * variables.len());
    for (index, &variable) in variables.iter().enumerate() {
        edit::load_address(variable, Value::of(table), index);
    }
    variables.into_iter().map(Value::name).collect()
}

#[cfg(test)]
mod tests {
    use warplit_base::records::InputId;
    use warplit_base::settings::{DeviceChoice, Settings};
    use warplit_base::target::Target;
    use warplit_llvm::Package;

    use super::*;

    fn ptx_of(body: &str, may_copy: bool) -> Ptx {
        let text = format!(
            "target triple = \"nvptx64-nvidia-cuda\"
             @taps = addrspace(4) externally_initialized constant [4 x i32] zeroinitializer
             @out = addrspace(1) externally_initialized global [2 x i64] zeroinitializer
             define ptx_kernel void @k() {{
               %taps = addrspacecast ptr addrspace(4) @taps to ptr
               %out = getelementptr i64, ptr addrspace(1) @out, i64 1
               {body}
               ret void
             }}"
        );
        let settings = Settings::with_device(DeviceChoice::None);
        let mut code = Code::new(Target::choose(&settings, &[], |_| unreachable!()).unwrap());
        let context = Context::create();
        let module = edit::parse(&context, &text).unwrap();
        code.add(InputId(1), Package::new(&module, InputId(1), &[]));
        let plan = code.plan("k").unwrap();
        let ptx = code.kernel_ptx(&plan, &|_| may_copy, |_| unreachable!());
        ptx.unwrap()
    }

    const READ: &str = "%tap = load i32, ptr %taps\n store i32 %tap, ptr addrspace(1) %out";

    #[test]
    fn what_is_only_read_is_copied_to_constant_memory() {
        let ptx = ptx_of(READ, true);
        assert_eq!(ptx.imports.copies, [("taps".to_owned(), 16)]);
        assert_eq!(ptx.imports.addresses, ["out"]);
        assert!(!ptx.text.contains("ld.global") && !ptx.has_addresses);
    }

    #[test]
    fn a_variable_whose_address_is_known_elsewhere_is_read_at_home() {
        let escape = "store ptr %taps, ptr addrspace(1) %out";
        for ptx in [ptx_of(READ, false), ptx_of(escape, true)] {
            assert_eq!(
                (ptx.imports.copies.len(), ptx.imports.addresses.len()),
                (0, 2)
            );
        }
    }
}
