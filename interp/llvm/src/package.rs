//! Turns the module of one input into bitcode with an index, in the compiler's process.

use std::collections::HashSet;

use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use serde::{Deserialize, Serialize};

use warplit_base::records::InputId;

use crate::value::{Value, globals};
use crate::{Error, NativeError, Result, edit};

/// With the input's number after it, tells which input a destructor belongs to.
pub const DSO_HANDLE: &str = "__dso_handle.input";
/// Between the name of a static and its input's number. PTX allows no full stop.
pub(crate) const PRIVATE: &str = "$input";
const PTX_KERNEL_CONVENTION: u32 = 71;
/// PTX's address space for shared memory.
pub const SHARED_SPACE: u32 = 3;

/// What a definition is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// An ordinary function, of either side.
    #[default]
    Function,
    /// A `__global__` function, on the device.
    Kernel,
    /// A variable that nothing changes.
    Constant,
    /// Any other variable.
    Variable,
}

/// One definition.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Symbol {
    /// As the linker knows it.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// Whether a second definition is an error rather than a copy.
    pub unique: bool,
    /// Whether it is a `__managed__` variable.
    pub managed: bool,
    /// The symbols that it mentions.
    pub uses: Vec<String>,
    /// The functions among `uses` that it does more than call.
    pub takes_address_of: Vec<String>,
    /// Whether it calls through a pointer.
    pub calls_indirectly: bool,
}

/// The code that one side made of one input or unit, or an object file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Package {
    /// Empty if it defines nothing.
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    /// What it defines.
    pub symbols: Vec<Symbol>,
    /// The declarations that need no definition: weak ones, and dynamic shared memory.
    pub optional: Vec<String>,
    /// The functions to call once it is loaded, in order.
    pub initializers: Vec<String>,
    /// The functions to call when it is unloaded.
    pub finalizers: Vec<String>,
    /// The host stub for each kernel and device variable, with the name on the device.
    pub host_stubs: Vec<(String, String)>,
    /// The file that it was made of, if it is a unit or an object.
    pub file: Option<String>,
    /// An object file, in place of the bitcode.
    #[serde(skip)]
    pub(crate) object: Vec<u8>,
    /// Why that cannot be linked. In an archive, it matters only if the member is needed.
    #[serde(skip)]
    pub(crate) refusal: Option<NativeError>,
}

/// The name under which other packages do not see the `name` of package `id`.
pub fn private_name(name: &str, id: InputId) -> String {
    format!("{name}{PRIVATE}{id}")
}

impl Package {
    /// `input` is a number that no other live input has.
    pub fn new(module: &Module, input: InputId, managed: &[String]) -> Self {
        let mut package = Self::default();
        crate::annotations::turn_into_attributes(module);
        let host_stubs = take_registrations(module);
        restore_static_names(module);
        let managed: Vec<_> = managed.iter().map(|name| plain_name(name)).collect();
        let initializers = take_function_list(module, "llvm.global_ctors");
        let finalizers = take_function_list(module, "llvm.global_dtors");
        let (lists, all): (Vec<_>, Vec<_>) = globals(module)
            .into_iter()
            .partition(|global| global.is_variable() && global.name().starts_with("llvm."));
        lists.into_iter().for_each(Value::remove);
        let before: Vec<_> = all
            .iter()
            .map(|&global| {
                (
                    managed.contains(&&*global.name()),
                    package.export(global, input),
                )
            })
            .collect();
        for (&global, (managed, linkage)) in all.iter().zip(before) {
            // A vtable that is there to be inlined must not become a second copy.
            let foreign = linkage == Linkage::AvailableExternally && !global.is_function();
            if !global.global().is_declaration() && !foreign {
                package.symbols.push(Symbol {
                    managed,
                    ..describe(global, linkage)
                });
            }
        }
        package.initializers = initializers.into_iter().map(Value::name).collect();
        package.finalizers = finalizers.into_iter().map(Value::name).collect();
        package.host_stubs = host_stubs
            .into_iter()
            .map(|(host, device)| (host.name(), plain_name(&device).into()))
            .collect();
        if !package.symbols.is_empty() {
            module.set_inline_assembly("");
            package.bitcode = crate::write::bitcode(module);
        }
        package
    }

    /// Whether it is an object file.
    pub fn is_native(&self) -> bool {
        !self.object.is_empty()
    }

    /// Hides some of its definitions from other packages, as if they had been static.
    pub fn make_private(&mut self, names: &[String], id: InputId) -> Result<()> {
        if !self.symbols.iter().any(|own| names.contains(&own.name)) {
            return Ok(());
        }
        let context = Context::create();
        let all: Vec<_> = self.symbols.iter().map(|own| own.name.as_str()).collect();
        let module = edit::extract(&context, &self.bitcode, &all).ok_or(Error::DamagedBitcode)?;
        for global in globals(&module) {
            if names.contains(&global.name()) {
                global.rename(&private_name(&global.name(), id));
            }
        }
        self.bitcode = crate::write::bitcode(&module);
        let in_symbols = self.symbols.iter_mut().flat_map(|symbol| {
            let mentioned = symbol.uses.iter_mut().chain(&mut symbol.takes_address_of);
            mentioned.chain([&mut symbol.name])
        });
        let stubs = self.host_stubs.iter_mut().map(|(on_host, _)| on_host);
        for name in in_symbols.chain(stubs).filter(|name| names.contains(name)) {
            *name = private_name(name, id);
        }
        Ok(())
    }

    /// Lets any later module refer to `global` by name. Returns the linkage that it had.
    fn export(&mut self, global: Value, input: InputId) -> Linkage {
        let (name, linkage) = (global.name(), global.global().get_linkage());
        if name == "__dso_handle" {
            global.rename(&format!("{DSO_HANDLE}{input}"));
        } else if matches!(linkage, Linkage::Internal | Linkage::Private) {
            global.rename(&private_name(&name, input));
        }
        let shared_memory =
            global.address_space() == SHARED_SPACE && global.global().is_declaration();
        if linkage == Linkage::ExternalWeak || shared_memory {
            self.optional.push(name);
        }
        if linkage != Linkage::ExternalWeak {
            global.export();
        }
        linkage
    }
}

/// Without the ending that Clang gives to a static device variable or kernel under `-rdc`.
fn plain_name(name: &str) -> &str {
    let endings = ["__static__", "__intern__"];
    let mut splits = endings
        .into_iter()
        .filter_map(|ending| name.rsplit_once(ending));
    let is_digest =
        |(_, rest): &(&str, &str)| rest.len() > 8 && u64::from_str_radix(rest, 16).is_ok();
    splits.find(is_digest).map_or(name, |(plain, _)| plain)
}

/// A variable gets that ending only once host code uses it, so earlier code has it without.
fn restore_static_names(module: &Module) {
    for global in globals(module) {
        let name = global.name();
        let plain = plain_name(&name);
        if plain == name {
            continue;
        }
        if let Some(earlier) = module.get_global(plain).map(Value::of) {
            let (kept, other) = match earlier.global().is_declaration() {
                true => (global, earlier),
                false => (earlier, global),
            };
            other.replace_uses(kept);
            other.remove();
            kept.rename(plain);
        } else {
            global.rename(plain);
        }
    }
}

/// Removes the code that would register this module with the CUDA runtime, and returns what it
/// would have registered. Device code is registered when it is first used instead.
fn take_registrations<'c>(module: &Module<'c>) -> Vec<(Value<'c>, String)> {
    if module.get_function("__cuda_module_ctor").is_none() {
        return Vec::new();
    }
    let register = module
        .get_function("__cuda_register_globals")
        .map(Value::of);
    let registration = |call: Value<'c>| match call.callee().and(Some(call.operands()))?[..] {
        [_, host, name, ..] => Some((host, name.c_string()?)),
        _ => None,
    };
    let registrations = register
        .into_iter()
        .flat_map(Value::instructions)
        .filter_map(registration)
        .collect();
    for name in [
        "__cuda_module_ctor",
        "__cuda_module_dtor",
        "__cuda_register_globals",
    ] {
        module
            .get_function(name)
            .map(Value::of)
            .into_iter()
            .for_each(Value::remove);
    }
    // With -rdc there is also a name for NVIDIA's device linker to find.
    let is_wrapper = |global: &Value| global.name().starts_with("__fatbinwrap");
    for wrapper in globals(module).into_iter().filter(is_wrapper) {
        wrapper.global().set_linkage(Linkage::Internal);
    }
    registrations
}

/// The functions of `llvm.global_ctors` or `llvm.global_dtors`, by priority.
fn take_function_list<'c>(module: &Module<'c>, list: &str) -> Vec<Value<'c>> {
    let array = module
        .get_global(list)
        .into_iter()
        .flat_map(|list| Value::of(list).operands());
    let mut entries: Vec<_> = array
        .flat_map(Value::operands)
        .map(Value::operands)
        .collect();
    entries.retain(|entry| entry.get(1).is_some_and(|function| function.is_function()));
    entries.sort_by_key(|entry| entry[0].integer());
    entries.into_iter().map(|entry| entry[1]).collect()
}

fn describe(global: Value, linkage: Linkage) -> Symbol {
    let mut called = Vec::new();
    let mut pending = global.operands();
    let mut calls_indirectly = false;
    for instruction in global.instructions() {
        let mut operands = instruction.operands();
        match instruction.callee() {
            Some(callee) if callee.is_function() => called.extend(operands.pop()),
            Some(callee) => calls_indirectly |= !callee.is_inline_assembly(),
            None => {}
        }
        pending.extend(operands);
    }
    let mut seen = HashSet::new();
    let mut mentioned = Vec::new();
    while let Some(value) = pending.pop() {
        if value.is_constant() && seen.insert(value) {
            if value.is_global() {
                mentioned.push(value)
            } else {
                pending.extend(value.operands())
            }
        }
    }
    let takes_address_of = mentioned
        .iter()
        .filter(|f| f.is_function())
        .map(|f| f.name())
        .collect();
    mentioned.extend(called.into_iter().filter(|&callee| seen.insert(callee)));
    // An alias and its target can only be defined together.
    let is_alias = |user: &Value| user.is_global() && !user.is_function() && !user.is_variable();
    mentioned.extend(global.users().into_iter().filter(is_alias));
    Symbol {
        name: global.name(),
        kind: kind_of(global),
        unique: linkage == Linkage::External,
        managed: false,
        uses: mentioned
            .into_iter()
            .map(Value::name)
            .filter(|name| !name.starts_with("llvm."))
            .collect(),
        takes_address_of,
        calls_indirectly,
    }
}

fn kind_of(global: Value) -> Kind {
    if global.is_variable() {
        let variable = global.global();
        let fixed = variable.is_constant() && !variable.is_externally_initialized();
        return if fixed {
            Kind::Constant
        } else {
            Kind::Variable
        };
    }
    if global.calling_convention() == Some(PTX_KERNEL_CONVENTION) {
        Kind::Kernel
    } else {
        Kind::Function
    }
}
