//! Links kernels out of the device library, for any device.
//!
//! A kernel gets its own copy of every function that it reaches. So that copies cannot be told
//! apart, a function's address is a number made from its name, and an indirect call is a choice
//! among the functions whose address was ever taken. Variables are not copied: each has one home,
//! which the device supplies.

use std::collections::BTreeSet;

use inkwell::AddressSpace;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::targets::FileType;
use inkwell::types::BasicTypeEnum;
use inkwell::values::UnnamedAddress;

use crate::{Code, Error, Result, builtins, libdevice, registers};
use warplit_llvm::edit::{self, Image};
use warplit_llvm::value::{Value, globals};
use warplit_llvm::{Closure, Kind, SHARED_SPACE, demangle, target};

const GLOBAL_SPACE: u16 = 1;
pub(crate) const CONSTANT_SPACE: u32 = 4;

/// Supplied by the driver, or never called.
const BUILT_IN: [&str; 8] = [
    "__cuda_syscall_aligned_malloc",
    "vprintf",
    "malloc",
    "free",
    "__assertfail",
    "__nvvm_reflect",
    "__cxa_pure_virtual",
    "__cxa_deleted_virtual",
];

/// What goes into some kernels.
pub struct Plan {
    /// What stays visible: the kernels.
    exported: Vec<String>,
    /// What an indirect call may reach.
    targets: Vec<String>,
    /// A function of the device runtime that they call, if there is any.
    pub runtime_call: Option<String>,
    /// Changes if and only if they need linking again.
    pub identity: blake3::Hash,
}

/// Though it is declared with the device runtime, the driver supplies it.
const SET_CONDITION: &str = "cudaGraphSetConditional";

/// Whether it is a function of the device runtime, cudadevrt.
fn is_runtime(name: &str) -> bool {
    name.trim_start_matches('_').starts_with("cuda") && !BUILT_IN.contains(&name)
}

/// Even, since an odd pointer to a member function means a virtual one.
fn function_address(name: &str) -> u64 {
    let digest = blake3::hash(name.as_bytes());
    let low = digest
        .as_bytes()
        .first_chunk()
        .map_or(0, |bytes| u64::from_le_bytes(*bytes));
    (low | 1) << 5 >> 1
}

impl Code {
    /// The error says why the kernel cannot run.
    pub fn plan(&self, kernel: &str) -> Result<Plan> {
        if self.library.get(kernel).is_none() {
            return Err(Error::NoDeviceCode(demangle(kernel)));
        }
        self.check_complete(kernel)?;
        Ok(self.plan_unchecked(vec![kernel.to_owned()]))
    }

    /// Whether all that a kernel uses is defined.
    pub fn check_complete(&self, kernel: &str) -> Result<()> {
        let closure = self.library.closure([kernel], |_| false);
        let Some((missing, user)) = self.first_missing(&closure) else {
            return Ok(());
        };
        let file = self.library.file_of(user).map(|file| format!(" in {file}"));
        let [kernel, missing, user] = [kernel, missing, user].map(demangle);
        Err(Error::Undefined {
            kernel,
            missing,
            user,
            file: file.unwrap_or_default(),
        })
    }

    /// A plan for listing `exported`, whose missing parts stay declarations.
    pub fn plan_unchecked(&self, exported: Vec<String>) -> Plan {
        let mut plan = Plan {
            exported,
            targets: Vec::new(),
            runtime_call: None,
            identity: blake3::hash(&[]),
        };
        if self
            .closure(&plan)
            .symbols()
            .any(|symbol| symbol.calls_indirectly)
        {
            let taken: BTreeSet<_> = self
                .library
                .symbols()
                .flat_map(|symbol| &symbol.takes_address_of)
                .collect();
            let callable = |name: &&String| {
                self.library
                    .get(name)
                    .is_some_and(|symbol| symbol.kind == Kind::Function)
                    && self
                        .first_missing(&self.library.closure([name.as_str()], |_| false))
                        .is_none()
            };
            plan.targets = taken.into_iter().filter(callable).cloned().collect();
        }
        let closure = self.closure(&plan);
        let identity = self.library.identity(&closure);
        let mut undefined = closure.undefined.into_iter().map(|(name, _)| name);
        (plan.runtime_call, plan.identity) = (
            undefined.find(|name| is_runtime(name) && *name != SET_CONDITION),
            identity,
        );
        plan
    }

    fn closure<'s>(&'s self, plan: &'s Plan) -> Closure<'s> {
        self.library.closure(
            plan.exported
                .iter()
                .chain(&plan.targets)
                .map(String::as_str),
            |_| false,
        )
    }

    fn first_missing<'c>(&self, closure: &'c Closure) -> Option<(&'c str, &'c str)> {
        let supplied = |name: &str| {
            libdevice::may_define(name)
                || is_runtime(name)
                || BUILT_IN.contains(&name)
                || self.library.is_optional(name)
        };
        let (name, user) = closure.undefined.iter().find(|(name, _)| !supplied(name))?;
        Some((name, user.unwrap_or_default()))
    }

    /// Whether the kernels of a plan may reach the symbol `name`.
    pub fn reaches(&self, plan: &Plan, name: &str) -> bool {
        let closure = self.closure(plan);
        closure.symbols().any(|symbol| symbol.name == name)
    }

    /// A digest of all that decides the code of a plan, for the cache.
    pub fn digest(&self, plan: &Plan) -> blake3::Hash {
        self.library.digest(&self.closure(plan))
    }

    /// An unoptimised NVPTX module with libdevice in it and no indirect call. Of its variables,
    /// shared memory and literals are defined; the others await [`bind_variables`].
    pub fn link<'c>(&self, context: &'c Context, plan: &Plan) -> Result<Module<'c>> {
        self.link_with(context, plan, &|_| false)
    }

    /// `stays_constant` says which variables of constant memory are still declared there.
    fn link_with<'c>(
        &self,
        context: &'c Context,
        plan: &Plan,
        stays_constant: &dyn Fn(&str) -> bool,
    ) -> Result<Module<'c>> {
        let closure = self.closure(plan);
        let module = self.library.link(context, &closure)?;
        builtins::replace(context, &module)?;
        libdevice::link(&module, &self.target.toolkit.libdevice)?;
        edit::expand_indirect_calls(
            &module,
            &plan.targets.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        for global in globals(&module) {
            let name = global.name();
            let is_kernel = self
                .library
                .get(&name)
                .is_some_and(|symbol| symbol.kind == Kind::Kernel);
            if is_kernel {
                registers::limit(&module, &name);
            }
            // The device runtime launches a kernel by its real address.
            let is_launched = is_kernel && plan.runtime_call.is_some();
            if global.is_function() && !name.starts_with("llvm.") && !is_launched {
                edit::replace_address(global, function_address(&name));
            }
            if global.is_variable()
                && global.address_space() == SHARED_SPACE
                && global.global().is_declaration()
            {
                make_unsized(&module, global);
                continue;
            }
            if global.global().is_declaration() || plan.exported.contains(&name) {
                continue;
            }
            match self.library.get(&name).filter(|_| needs_home(global)) {
                Some(symbol) => {
                    let space = match global.address_space() {
                        CONSTANT_SPACE if !stays_constant(&name) => GLOBAL_SPACE,
                        own => own as u16,
                    };
                    refer_to_home(&module, global, space, symbol.kind == Kind::Constant)
                }
                None => global.global().set_linkage(Linkage::Internal),
            }
        }
        Ok(module)
    }

    /// As [`Self::link`], and optimised for the GPU.
    pub fn optimized<'c>(&self, context: &'c Context, plan: &Plan) -> Result<Module<'c>> {
        self.optimized_with(context, plan, &|_| true)
    }

    pub(crate) fn optimized_with<'c>(
        &self,
        context: &'c Context,
        plan: &Plan,
        stays_constant: &dyn Fn(&str) -> bool,
    ) -> Result<Module<'c>> {
        let module = self.link_with(context, plan, stays_constant)?;
        let machine = target::nvptx(&self.target.arch, self.target.ptx);
        crate::nested::use_newer_calls(context, &module, &machine)?;
        target::run_passes(&module, &machine, "default<O3>")?;
        crate::math::keep_rounded_products(&module)?;
        Ok(module)
    }

    /// The PTX of a module from [`Self::optimized`].
    pub fn ptx(&self, module: &Module) -> Result<String> {
        let machine = target::nvptx(&self.target.arch, self.target.ptx);
        Ok(
            String::from_utf8_lossy(&target::emit(module, &machine, FileType::Assembly)?)
                .into_owned(),
        )
    }

    /// A variable's initial value. The relocations that remain are addresses of other variables.
    pub(crate) fn image(&self, variable: &str) -> Result<Image> {
        let context = Context::create();
        let module = self.library.link(
            &context,
            &self.library.closure([variable], |name| name != variable),
        )?;
        let mut image =
            edit::image(&module, variable).ok_or_else(|| Error::NoLayout(demangle(variable)))?;
        let bytes = &mut image.bytes;
        image.relocations.retain(|pointer| {
            let is_function = module.get_function(&pointer.symbol).is_some();
            if is_function {
                pointer.write(bytes, function_address(&pointer.symbol));
            }
            !is_function
        });
        Ok(image)
    }
}

/// The driver knows dynamic shared memory by its lack of a size.
fn make_unsized<'c>(module: &Module<'c>, variable: Value<'c>) {
    let (name, bytes) = (
        variable.name(),
        module.get_context().i8_type().array_type(0),
    );
    let new = module.add_global(bytes, Some(AddressSpace::from(SHARED_SPACE as u16)), "");
    new.set_alignment(variable.global().get_alignment().max(16));
    variable.replace_uses(Value::of(new));
    variable.remove();
    Value::of(new).rename(&name);
}

fn needs_home(global: Value) -> bool {
    let literal = || {
        global.global().is_constant()
            && global.global().get_unnamed_address() == UnnamedAddress::Global
    };
    // A vtable's address is stored in objects that outlive the kernel.
    global.is_variable()
        && global.address_space() != SHARED_SPACE
        && (!literal() || global.name().starts_with("_ZT"))
}

/// A constant keeps its value in sight of the optimiser, so most never need their home.
fn refer_to_home<'c>(module: &Module<'c>, variable: Value<'c>, space: u16, constant: bool) {
    let (old, name) = (variable.global(), variable.name());
    let Ok(kind) = BasicTypeEnum::try_from(old.get_value_type()) else {
        return;
    };
    let new = module.add_global(kind, Some(AddressSpace::from(space)), "");
    new.set_alignment(old.get_alignment());
    new.set_constant(constant || variable.address_space() == CONSTANT_SPACE);
    if let Some(value) = old.get_initializer().filter(|_| constant) {
        new.set_initializer(&value);
        new.set_linkage(Linkage::AvailableExternally);
    }
    variable.replace_uses(Value::of(new));
    variable.remove();
    Value::of(new).rename(&name);
}

pub(crate) fn awaits_home(global: &Value) -> bool {
    global.is_variable()
        && global.address_space() != SHARED_SPACE
        && (global.global().is_declaration()
            || global.global().get_linkage() == Linkage::AvailableExternally)
}

/// Gives each variable that a linked module still refers to the address of its home. Returns
/// whether there was any.
pub fn bind_variables<E>(
    module: &Module,
    mut home: impl FnMut(&str) -> Result<u64, E>,
) -> Result<bool, E> {
    let mut any = false;
    for variable in globals(module).into_iter().filter(awaits_home) {
        if variable.is_used() {
            variable.replace_uses(variable.at_address(home(&variable.name())?));
            any = true;
        }
        variable.remove();
    }
    Ok(any)
}
