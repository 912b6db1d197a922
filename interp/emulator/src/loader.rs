//! Puts kernels and variables on the emulated device.

use std::collections::HashMap;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use inkwell::context::Context;
use inkwell::module::Module;
use warplit_base::cache::{self, Cache, Stamp};
use warplit_base::checks::Checks;
use warplit_base::trace;
use warplit_device::{
    Code, Error, Kernels, Layout, Loader, Plan, Result, Variables, bind_variables,
};
use warplit_llvm::{Jit, demangle, target};

use crate::access::Span;
use crate::geometry::Dim3;
use crate::lower::{self, Effort, Job, Lowered, Recipe};
use crate::memory::{Kind, Memory};
use crate::run::{Compiled, services};
use crate::unpoisoned;

const BUILT_IN: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];

/// Code that has the address of a variable in it is good only while that variable stays there.
#[derive(Clone, Copy, PartialEq)]
enum Reuse {
    Anywhere,
    Never,
}

/// What `cudaFuncSetAttribute` has set.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tuning {
    pub(crate) max_dynamic_shared: Option<usize>,
    pub(crate) carveout: Option<i32>,
    /// The sides that its clusters must have, or zeros.
    pub(crate) cluster: [u32; 3],
    pub(crate) allows_large_clusters: bool,
    pub(crate) cluster_policy: u32,
}

/// The versions of one kernel, and what its launches have cost.
#[derive(Default)]
pub(crate) struct Versions {
    pub(crate) tuning: Tuning,
    pub(crate) optimised: Vec<(Recipe, Arc<Compiled>)>,
    /// By the size of block.
    pub(crate) ran_for: HashMap<Dim3, Duration>,
    /// How much of the budget for watching it has taken.
    pub(crate) watched: u64,
}

/// Where a variable lives.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    pub(crate) address: usize,
    pub(crate) size: usize,
}

/// What is loaded on the emulated device.
#[derive(Default)]
pub(crate) struct Loaded {
    jit: Option<Jit>,
    /// The quick version of each.
    kernels: Kernels<Arc<Compiled>>,
    /// By the address of the quick version's entry.
    versions: HashMap<usize, Versions>,
    /// By the name of their entry, those that refer to no variable.
    reusable: HashMap<String, Arc<Compiled>>,
    objects: u64,
    variables: Variables<Home>,
    managed: Variables<Home>,
}

impl Loaded {
    pub(crate) fn versions(&mut self, quick: &Compiled) -> &mut Versions {
        self.versions.entry(quick.entry).or_default()
    }

    /// Variables start afresh, but for managed ones, whose addresses host code has.
    pub(crate) fn reset(&mut self) {
        self.kernels = Kernels::default();
        self.variables.clear();
        for versions in self.versions.values_mut() {
            versions.tuning = Tuning::default();
        }
    }
}

pub(crate) struct CpuLoader<'a> {
    pub(crate) cache: Option<&'a Cache>,
    pub(crate) memory: &'a RwLock<Memory>,
    pub(crate) loaded: &'a mut Loaded,
    pub(crate) checks: Checks,
}

impl Loader for CpuLoader<'_> {
    type Kernel = Arc<Compiled>;
    type Variable = Home;
    const EMULATED: bool = true;

    fn kernels(&mut self) -> &mut Kernels<Self::Kernel> {
        &mut self.loaded.kernels
    }

    fn variables(&mut self, managed: bool) -> &mut Variables<Home> {
        if managed {
            &mut self.loaded.managed
        } else {
            &mut self.loaded.variables
        }
    }

    fn compile(&mut self, code: &Code, _: usize, name: &str, plan: &Plan) -> Result<Self::Kernel> {
        let recipe = Recipe {
            effort: Effort::Quick,
            lockstep: None,
            checks: self.checks,
        };
        self.translate(code, name, plan, recipe)
    }

    fn allocate(
        &mut self,
        _: &Code,
        name: &str,
        Layout { size, managed, .. }: Layout,
    ) -> Result<Home> {
        let kind = if managed {
            Kind::ManagedVariable
        } else {
            Kind::Variable
        };
        let shown = demangle(name.split('.').next().unwrap_or(name));
        let address =
            unpoisoned(self.memory.write()).allocate(size, kind, format!("variable '{shown}'"));
        Ok(Home {
            address: address.map_err(|_| Error::NoMemory(shown))?,
            size,
        })
    }

    fn initialize(&mut self, home: Home, bytes: &[u8]) -> Result<()> {
        let memory = unpoisoned(self.memory.read());
        let span = memory
            .bytes(home.address, home.size)
            .map_err(|_| Error::Runtime)?;
        span.write_bytes(0, bytes);
        Ok(())
    }

    fn address(home: Home) -> u64 {
        home.address as u64
    }
}

impl CpuLoader<'_> {
    /// Another version of the kernel whose quick one is `quick`, unless that has been redefined.
    pub(crate) fn version(
        &mut self,
        code: &Code,
        (host_stub, name): (usize, &str),
        quick: &Compiled,
        recipe: Recipe,
    ) -> Result<Option<Arc<Compiled>>> {
        let is_current = code.library.get(name).is_some()
            && self.kernel(code, host_stub, name)?.entry == quick.entry;
        let compile = || self.translate(code, name, &code.plan(name)?, recipe);
        is_current.then(compile).transpose()
    }

    fn translate(
        &mut self,
        code: &Code,
        kernel: &str,
        plan: &Plan,
        recipe: Recipe,
    ) -> Result<Arc<Compiled>> {
        let sm = code.target.sm;
        let libdevice = Stamp::of(&code.target.toolkit.libdevice);
        let inputs = (
            code.digest(plan),
            kernel,
            sm,
            libdevice,
            recipe,
            target::describe_this_cpu(),
        );
        let key = cache::key("emulated kernel", &inputs);
        let mut entry = format!("kernel.{key}");
        if let Some(compiled) = self.loaded.reusable.get(&entry) {
            return Ok(compiled.clone());
        } else if let Some(lowered) = self.cache.and_then(|cache| cache.get(key)) {
            return self.load(entry, lowered, Reuse::Anywhere);
        }
        let _span = trace::span("compile kernel for the CPU");
        let context = Context::create();
        let module = code.link(&context, plan)?;
        let reuse = self.bind(code, &module)?;
        if reuse == Reuse::Never {
            entry = format!("kernel.{}", self.loaded.objects);
        }
        let job = Job {
            kernel,
            entry: &entry,
            toolkit: code.target.toolkit.root(),
            sm,
            effort: recipe.effort,
            lockstep: recipe.lockstep,
            checks: recipe.checks,
        };
        let lowered = lower::lower(&context, &module, &job)?;
        if let Some(cache) = self.cache
            && reuse == Reuse::Anywhere
        {
            cache.put(key, &lowered);
        }
        self.load(entry, lowered, reuse)
    }

    /// Writes the addresses of the variables that `module` uses into it.
    fn bind(&mut self, code: &Code, module: &Module) -> Result<Reuse> {
        let library = &code.library;
        let mut reuse = Reuse::Anywhere;
        bind_variables(module, |name| {
            if library.get(name).is_none() && library.is_optional(name) {
                // Clang's built-in variables are empty objects, whose methods need any address.
                return Ok(u64::from(BUILT_IN.contains(&name)));
            }
            reuse = Reuse::Never;
            self.variable(code, name).map(Self::address)
        })?;
        Ok(reuse)
    }

    fn load(
        &mut self,
        entry: String,
        Lowered { object, shape }: Lowered,
        reuse: Reuse,
    ) -> Result<Arc<Compiled>> {
        let jit = match &mut self.loaded.jit {
            Some(jit) => jit,
            none => none.insert(jit_with_services()?),
        };
        self.loaded.objects += 1;
        jit.add_object(&object)?;
        let table = jit.address(&lower::literals_of(&entry))?;
        #[allow(unsafe_code)]
        // SAFETY: the object has a table of that many pairs, and the JIT frees nothing.
        let literals = unsafe { Span::new(table, shape.literals * size_of::<[usize; 2]>()) };
        for [start, size] in literals.list::<[usize; 2]>() {
            unpoisoned(self.memory.write()).add(start, size, Kind::Literal, "constant".into());
        }
        let compiled = Arc::new(Compiled {
            entry: jit.address(&entry)?,
            shape,
        });
        if reuse == Reuse::Anywhere {
            self.loaded.reusable.insert(entry, compiled.clone());
        }
        Ok(compiled)
    }
}

fn jit_with_services() -> Result<Jit> {
    let jit = Jit::new()?;
    jit.serve_debugger()?;
    for (name, address) in services::all() {
        jit.define(name, address as usize)?;
    }
    Ok(jit)
}
