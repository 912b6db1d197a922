//! Decides what is linked when, and under which name.
//!
//! Nothing is ever removed from the JIT, so old pointers to code stay good. A name that is defined
//! again after `.undo` goes in under a new one.

use std::collections::{HashMap, HashSet};

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::InstructionValue;

use serde_bytes::{ByteBuf, Bytes};
use warplit_base::cache::{self, Cache};
use warplit_base::records::{InputId, Store};
use warplit_base::trace;
use warplit_llvm::value::{Value, globals};
use warplit_llvm::{Binding, Closure, Jit, Kind, Library, Package, Result, Symbol};

use crate::libraries;

/// Names that ORC defines for itself.
const RESERVED: [&str; 3] = ["__dso_handle", "atexit", "__cxa_atexit"];
/// With this many definitions from one package, their object file is kept in the cache.
const WORTH_CACHING: usize = 64;
const NATIVE_TLS: &str = "__warplit_native_tls";

/// Why host code cannot be linked.
#[derive(Debug, thiserror::Error)]
pub enum LinkError<E> {
    /// Nothing defines these symbols.
    #[error("{} symbols have no definition", .0.len())]
    Unresolved(Vec<String>),
    /// The [`Resolver`] cannot place a variable.
    #[error(transparent)]
    Variable(E),
    /// LLVM rejected the code.
    #[error(transparent)]
    Llvm(#[from] warplit_llvm::Error),
}

/// Where a symbol that the script uses comes from, if not from the script's own code.
pub trait Resolver {
    /// Why a variable has no place.
    type Error;

    /// The address of a symbol that the script does not define.
    fn resolve(&mut self, name: &str) -> Option<usize>;

    /// The address of a variable that the script defines and yet lives elsewhere.
    fn replace(&mut self, symbol: &Symbol) -> Result<Option<usize>, Self::Error>;
}

/// The host code of all live inputs, and which of it is in the JIT.
pub struct Program {
    jit: Jit,
    cache: Option<Cache>,
    library: Library,
    /// The name in the JIT of each definition that is linked.
    linked: HashMap<String, String>,
    /// The same for the symbols from outside, with their addresses.
    outside: HashMap<String, (String, usize)>,
    names_given: HashMap<String, u32>,
}

impl Store for Program {
    fn roll_back(&mut self, first: InputId) {
        let removed = self.library.remove_from(first);
        self.unlink(removed);
        // A weak symbol that was bound to null may be declared again, and not as weak.
        self.forget_outside(|_, address| address == 0);
    }
}

impl Program {
    /// An empty program.
    pub fn new(jit: Jit, cache: Option<Cache>) -> Self {
        Self {
            jit,
            cache,
            library: Library::default(),
            linked: HashMap::new(),
            outside: HashMap::new(),
            names_given: RESERVED.into_iter().map(|name| (name.into(), 1)).collect(),
        }
    }

    /// The definitions of all live inputs.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// Takes an input's code, and links none of it yet.
    pub fn add(&mut self, input: InputId, package: Package) {
        self.library.add(input, package);
    }

    /// The same for a member of an archive.
    pub fn add_archived(&mut self, input: InputId, package: Package) {
        self.library.add_archived(input, package);
    }

    /// Forgets the symbols from outside for which `gone` holds, given the name and the address.
    pub fn forget_outside(&mut self, gone: impl Fn(&str, usize) -> bool) {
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
    pub fn uses_outside(&self, part: &str) -> bool {
        self.outside.keys().any(|name| name.contains(part))
    }

    /// Whether the definition of `name` is in the JIT.
    pub fn is_linked(&self, name: &str) -> bool {
        self.linked.contains_key(name)
    }

    /// The address of a symbol that has been linked.
    pub fn address(&self, name: &str) -> Result<usize> {
        self.jit.address(
            self.linked
                .get(name)
                .ok_or_else(|| warplit_llvm::Error::Jit(format!("'{name}' is not linked")))?,
        )
    }

    /// Links `roots` and all that they use, or nothing. Returns the names that are new.
    pub fn link<R: Resolver>(
        &mut self,
        roots: &[&str],
        optimization: u8,
        outside: &mut R,
    ) -> Result<Vec<String>, LinkError<R::Error>> {
        let _span = trace::span("link host code");
        let library = std::mem::take(&mut self.library);
        let outcome = self.link_from(&library, roots, optimization, outside);
        self.library = library;
        outcome
    }

    fn link_from<R: Resolver>(
        &mut self,
        library: &Library,
        roots: &[&str],
        optimization: u8,
        outside: &mut R,
    ) -> Result<Vec<String>, LinkError<R::Error>> {
        let mut new = Vec::new();
        let mut closure =
            library.closure(roots.iter().copied(), |name| self.linked.contains_key(name));
        for variable in closure
            .symbols()
            .filter(|symbol| symbol.kind == Kind::Variable)
        {
            if let Some(address) = outside.replace(variable).map_err(LinkError::Variable)? {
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
        let defined: HashMap<_, _> = closure
            .symbols()
            .map(|symbol| (symbol.name.clone(), self.fresh_name(&symbol.name)))
            .collect();
        for package in library.objects(&closure) {
            self.add_object(library, package, &defined)?;
        }
        for part in closure.split_off_large(WORTH_CACHING) {
            let object = self.compile_once(library, &part, &defined, optimization)?;
            object.map_or(Ok(()), |object| self.jit.add_object(&object))?;
        }
        let object = self.compile(library, &closure, &defined, optimization)?;
        object.map_or(Ok(()), |object| self.jit.add_object(&object))?;
        // Looking one up links the object, so a failure leaves nothing half done.
        roots
            .iter()
            .filter_map(|&root| defined.get(root))
            .try_for_each(|name| self.jit.address(name).map(drop))?;
        new.extend(defined.keys().cloned());
        self.linked.extend(defined);
        Ok(new)
    }

    /// The object file of `part`, unless it has none to compile.
    fn compile(
        &mut self,
        library: &Library,
        part: &Closure,
        defined: &HashMap<String, String>,
        optimization: u8,
    ) -> Result<Option<Vec<u8>>> {
        let context = Context::create();
        let module = library.link(&context, part)?;
        if globals(&module).is_empty() {
            return Ok(None);
        }
        self.bind(&module, defined)?;
        self.jit.compile(&module, optimization).map(Some)
    }

    /// The same, through the cache.
    fn compile_once(
        &mut self,
        library: &Library,
        part: &Closure,
        defined: &HashMap<String, String>,
        optimization: u8,
    ) -> Result<Option<Vec<u8>>> {
        let Some(cache) = self.cache.clone() else {
            return self.compile(library, part, defined, optimization);
        };
        let mentioned = part
            .symbols()
            .flat_map(|symbol| symbol.uses.iter().chain([&symbol.name]));
        let binding = |name: &String| {
            let outside = self.outside.get(name).map(|(known_as, _)| known_as);
            (defined.get(name).or(self.linked.get(name)), outside)
        };
        let bindings: Vec<_> = mentioned.map(binding).collect();
        let key = cache::key("object", &(library.digest(part), bindings, optimization));
        let _claim = cache.claim(key);
        if let Some(object) = cache.get::<ByteBuf>(key) {
            drop(trace::span("take cached host code"));
            self.define_native_tls()?;
            return Ok(Some(object.into_vec()));
        }
        let _span = trace::span("compile host code");
        let object = self.compile(library, part, defined, optimization)?;
        Ok(object.inspect(|object| cache.put(key, &Bytes::new(object))))
    }

    fn define_native_tls(&mut self) -> Result<()> {
        if self.outside.contains_key(NATIVE_TLS) {
            return Ok(());
        }
        self.define_outside(
            NATIVE_TLS,
            libraries::thread_local_address as *const () as usize,
        )
    }

    fn add_object(
        &self,
        library: &Library,
        package: &Package,
        defined: &HashMap<String, String>,
    ) -> Result<()> {
        let is_own = |name: &str| {
            library
                .package_of(name)
                .is_some_and(|first| std::ptr::eq(first, package))
        };
        let bind = |name: &str| match defined.get(name) {
            Some(new) if is_own(name) => Some(Binding::Defined(new)),
            new => {
                let outside = self.outside.get(name).map(|(known_as, _)| known_as);
                Some(Binding::Elsewhere(
                    new.or(self.linked.get(name)).or(outside)?,
                ))
            }
        };
        let object = package.bound_object(bind).map_err(|why| {
            warplit_llvm::Error::Native(package.file.clone().unwrap_or_default(), why)
        })?;
        self.jit.add_object(&object)
    }

    fn resolve<R: Resolver>(
        &mut self,
        library: &Library,
        closure: &Closure,
        outside: &mut R,
    ) -> Result<(), LinkError<R::Error>> {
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

    /// Has later code find `name` at `address`.
    pub fn define_outside(&mut self, name: &str, address: usize) -> Result<()> {
        let known_as = self.define(name, address)?;
        self.outside.insert(name.to_owned(), (known_as, address));
        Ok(())
    }

    fn define(&mut self, name: &str, address: usize) -> Result<String> {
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

    fn bind(&mut self, module: &Module, defined: &HashMap<String, String>) -> Result<()> {
        for global in globals(module) {
            let name = global.name();
            let ours = defined.get(&name).or(self.linked.get(&name));
            if ours.is_none() && global.is_variable() && global.global().is_thread_local() {
                self.define_native_tls()?;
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
fn reach_through_loader(module: &Module, variable: Value, name: &str) -> Result<()> {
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
        let text = builder.build_global_string_ptr(name, "")?;
        let address = builder.build_call(lookup, &[text.as_pointer_value().into()], "")?;
        mention.replace_uses(Value::of(address));
        mention.remove();
    }
    variable.remove();
    Ok(())
}
