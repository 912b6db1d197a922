//! Decides what is linked when, and under which name.
//!
//! Nothing is ever removed from the JIT, so old pointers to code stay good. A name that is defined
//! again after `.undo` goes in under a new one.

use std::collections::{HashMap, HashSet};

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::InstructionValue;

use super::{Jit, libraries};
use crate::ir::value::{Value, globals};
use crate::ir::{Closure, Kind, Library, Package, Symbol};
use crate::trace;

/// Names that ORC defines for itself.
const RESERVED: [&str; 3] = ["__dso_handle", "atexit", "__cxa_atexit"];
const NATIVE_TLS: &str = "__warplit_native_tls";

pub(crate) enum LinkError {
    Unresolved(Vec<String>),
    Other(String),
}

impl From<String> for LinkError {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

/// Where a symbol that the script uses comes from, if not from the script's own code.
pub(crate) trait Outside {
    fn resolve(&mut self, name: &str) -> Option<usize>;

    /// The address of a variable that the script defines and yet lives elsewhere.
    fn replace(&mut self, symbol: &Symbol) -> Result<Option<usize>, String>;
}

pub(crate) struct Program {
    jit: Jit,
    pub(crate) library: Library,
    /// The name in the JIT of each definition that is linked.
    linked: HashMap<String, String>,
    /// The same for the symbols from outside, with their addresses.
    outside: HashMap<String, (String, usize)>,
    names_given: HashMap<String, u32>,
}

impl Program {
    pub(crate) fn new(jit: Jit) -> Self {
        Self {
            jit,
            library: Library::default(),
            linked: HashMap::new(),
            outside: HashMap::new(),
            names_given: RESERVED.into_iter().map(|name| (name.into(), 1)).collect(),
        }
    }

    pub(crate) fn add(&mut self, input: u64, package: Package) {
        self.library.add(input, package);
    }

    pub(crate) fn remove_from(&mut self, input: u64) {
        let removed = self.library.remove_from(input);
        self.unlink(removed);
    }

    /// Forgets the symbols from outside for which `gone` holds, given the name and the address.
    pub(crate) fn forget_outside(&mut self, gone: impl Fn(&str, usize) -> bool) {
        let names = self
            .outside
            .extract_if(|name, (_, address)| gone(name, *address));
        let names = names.map(|(name, _)| name).collect();
        self.unlink_users(names);
    }

    fn unlink(&mut self, mut names: Vec<String>) {
        names.retain(|name| self.linked.remove(name).is_some());
        // Most have no user left, and then the search is spared.
        names.retain(|name| self.library.is_used(name));
        self.unlink_users(names.into_iter().collect());
    }

    /// Code that was bound to one of `names` is linked again when next needed. Variables stay.
    fn unlink_users(&mut self, mut names: HashSet<String>) {
        while !names.is_empty() {
            let library = &self.library;
            let stale = |name: &String, _: &mut String| {
                library.get(name).is_some_and(|symbol| {
                    symbol.kind != Kind::Variable
                        && symbol.uses.iter().any(|used| names.contains(used))
                })
            };
            names = self
                .linked
                .extract_if(stale)
                .map(|(name, _)| name)
                .collect();
        }
    }

    /// Whether code that has been linked uses a symbol from outside with `part` in its name.
    pub(crate) fn uses_outside(&self, part: &str) -> bool {
        self.outside.keys().any(|name| name.contains(part))
    }

    pub(crate) fn address(&self, name: &str) -> Result<usize, String> {
        self.jit.address(
            self.linked
                .get(name)
                .ok_or_else(|| format!("'{name}' is not linked"))?,
        )
    }

    /// Links `roots` and all that they use, or nothing. Returns the names that are new.
    pub(crate) fn link(
        &mut self,
        roots: &[&str],
        optimization: u8,
        outside: &mut impl Outside,
    ) -> Result<Vec<String>, LinkError> {
        let _span = trace::span("link host code");
        let library = std::mem::take(&mut self.library);
        let outcome = self.link_from(&library, roots, optimization, outside);
        self.library = library;
        outcome
    }

    fn link_from(
        &mut self,
        library: &Library,
        roots: &[&str],
        optimization: u8,
        outside: &mut impl Outside,
    ) -> Result<Vec<String>, LinkError> {
        let mut new = Vec::new();
        let mut closure =
            library.closure(roots.iter().copied(), |name| self.linked.contains_key(name));
        for variable in closure
            .symbols()
            .filter(|symbol| symbol.kind == Kind::Variable)
        {
            if let Some(address) = outside.replace(variable)? {
                let name = self.define(&variable.name, address)?;
                self.linked.insert(variable.name.clone(), name);
                new.push(variable.name.clone());
            }
        }
        if !new.is_empty() {
            closure = library.closure(roots.iter().copied(), |name| self.linked.contains_key(name));
        }
        self.resolve(library, &closure, outside)?;
        if closure.symbols().next().is_none() {
            return Ok(new);
        }
        let context = Context::create();
        let module = library.link(&context, &closure)?;
        let defined: HashMap<_, _> = closure
            .symbols()
            .map(|symbol| (symbol.name.clone(), self.fresh_name(&symbol.name)))
            .collect();
        self.bind(&module, &defined)?;
        self.jit.add_module(&module, optimization)?;
        // Looking one up links the object, so a failure leaves nothing half done.
        roots
            .iter()
            .filter_map(|&root| defined.get(root))
            .try_for_each(|name| self.jit.address(name).map(drop))?;
        new.extend(defined.keys().cloned());
        self.linked.extend(defined);
        Ok(new)
    }

    fn resolve(
        &mut self,
        library: &Library,
        closure: &Closure,
        outside: &mut impl Outside,
    ) -> Result<(), LinkError> {
        let mut unresolved = Vec::new();
        for (name, _) in &closure.undefined {
            if self.outside.contains_key(name) {
                continue;
            }
            match outside
                .resolve(name)
                .or(library.is_optional(name).then_some(0))
            {
                Some(address) => self.define_outside(name, address)?,
                None => unresolved.push(name.clone()),
            }
        }
        if unresolved.is_empty() {
            Ok(())
        } else {
            Err(LinkError::Unresolved(unresolved))
        }
    }

    fn define_outside(&mut self, name: &str, address: usize) -> Result<(), String> {
        let known_as = self.define(name, address)?;
        self.outside.insert(name.to_owned(), (known_as, address));
        Ok(())
    }

    fn define(&mut self, name: &str, address: usize) -> Result<String, String> {
        let name = self.fresh_name(name);
        self.jit.define(&name, address).map(|()| name)
    }

    fn fresh_name(&mut self, name: &str) -> String {
        let given = self.names_given.entry(name.to_owned()).or_default();
        *given += 1;
        if *given == 1 {
            name.to_owned()
        } else {
            format!("{name}.version{given}")
        }
    }

    fn bind(&mut self, module: &Module, defined: &HashMap<String, String>) -> Result<(), String> {
        for global in globals(module) {
            let name = global.name();
            let ours = defined.get(&name).or(self.linked.get(&name));
            if ours.is_none() && global.is_variable() && global.global().is_thread_local() {
                if !self.outside.contains_key(NATIVE_TLS) {
                    self.define_outside(
                        NATIVE_TLS,
                        libraries::thread_local_address as *const () as usize,
                    )?;
                }
                reach_through_loader(module, global, &name)?;
                continue;
            }
            if let Some(known_as) = ours.or(self.outside.get(&name).map(|(known_as, _)| known_as)) {
                global.rename(known_as);
            }
        }
        Ok(())
    }
}

/// A library's thread-local variable is native, and ours are emulated. So each use of one asks the
/// dynamic loader for this thread's copy.
fn reach_through_loader(module: &Module, variable: Value, name: &str) -> Result<(), String> {
    let context = module.get_context();
    let pointer = context.ptr_type(inkwell::AddressSpace::default());
    let signature = pointer.fn_type(&[pointer.into()], false);
    let lookup = module
        .get_function(NATIVE_TLS)
        .unwrap_or_else(|| module.add_function(NATIVE_TLS, signature, None));
    let builder = context.create_builder();
    for mention in variable
        .users()
        .into_iter()
        .filter(|user| user.callee().is_some())
    {
        let call: InstructionValue = mention.instruction();
        builder.position_before(&call);
        let text = builder
            .build_global_string_ptr(name, "")
            .map_err(|error| error.to_string())?;
        let address = builder
            .build_call(lookup, &[text.as_pointer_value().into()], "")
            .map_err(|error| error.to_string())?;
        mention.replace_uses(Value::of(address));
        mention.delete();
    }
    variable.delete();
    Ok(())
}
