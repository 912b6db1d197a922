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
use crate::lower::{self, Effort, Job, Lowered};
use crate::memory::{Kind, Memory};
use crate::run::{Compiled, services, watch};
use crate::unpoisoned;

/// A kernel is optimised in full for a launch of this many threads, or once it has run this long.
const MANY_THREADS: u64 = 1 << 22;
const LONG: Duration = Duration::from_millis(200);
const BUILT_IN: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];

/// Code that has the address of a variable in it is good only while that variable stays there.
#[derive(Clone, Copy, PartialEq)]
enum Reuse {
    Anywhere,
    Never,
}

#[derive(Clone)]
pub(crate) struct Kernel {
    compiled: Arc<Compiled>,
    effort: Effort,
    ran_for: Duration,
    /// How much of the budget for watching it has taken.
    watched: u64,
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
    kernels: Kernels<Kernel>,
    /// By the name of their entry, those that refer to no variable.
    reusable: HashMap<String, Arc<Compiled>>,
    objects: u64,
    variables: Variables<Home>,
    managed: Variables<Home>,
}

impl Loaded {
    pub(crate) fn note_run(&mut self, host_stub: usize, time: Duration, watched: u64) {
        if let Some(kernel) = self.kernels.get_mut(host_stub) {
            kernel.ran_for += time;
            kernel.watched += watched;
        }
    }

    /// Variables start afresh, but for managed ones, whose addresses host code has.
    pub(crate) fn reset(&mut self) {
        self.kernels = Kernels::default();
        self.variables.clear();
    }
}

pub(crate) struct CpuLoader<'a> {
    pub(crate) cache: Option<&'a Cache>,
    pub(crate) memory: &'a RwLock<Memory>,
    pub(crate) loaded: &'a mut Loaded,
    pub(crate) checks: Checks,
    /// For the next kernel that is compiled.
    pub(crate) effort: Effort,
}

impl Loader for CpuLoader<'_> {
    type Kernel = Kernel;
    type Variable = Home;
    const EMULATED: bool = true;

    fn kernels(&mut self) -> &mut Kernels<Kernel> {
        &mut self.loaded.kernels
    }

    fn variables(&mut self, managed: bool) -> &mut Variables<Home> {
        if managed {
            &mut self.loaded.managed
        } else {
            &mut self.loaded.variables
        }
    }

    fn compile(&mut self, code: &Code, _: usize, name: &str, plan: &Plan) -> Result<Kernel> {
        let compiled = self.translate(code, name, plan)?;
        Ok(Kernel {
            compiled,
            effort: self.effort,
            ran_for: Duration::ZERO,
            watched: 0,
        })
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
    /// The kernel `name`, ready for a launch of `threads`.
    pub(crate) fn kernel_for(
        &mut self,
        code: &Code,
        host_stub: usize,
        name: &str,
        threads: u64,
    ) -> Result<Arc<Compiled>> {
        let known = self.loaded.kernels.get_mut(host_stub);
        let is_spent = !self.checks.thorough
            && (known.as_ref()).is_some_and(|kernel| kernel.watched >= watch::BUDGET);
        if is_spent {
            self.checks = self.checks.without(&lower::WATCHED);
        }
        if is_spent || threads >= MANY_THREADS || known.as_ref().is_some_and(|it| it.ran_for > LONG)
        {
            self.effort = Effort::Full;
        }
        if known.is_some_and(|kernel| is_spent || kernel.effort < self.effort) {
            self.loaded.kernels.forget(host_stub);
        }
        Ok(self.kernel(code, host_stub, name)?.compiled)
    }

    fn translate(&mut self, code: &Code, kernel: &str, plan: &Plan) -> Result<Arc<Compiled>> {
        let (sm, effort) = (code.target.sm, self.effort);
        let libdevice = Stamp::of(&code.target.toolkit.libdevice);
        let inputs = (
            code.digest(plan),
            kernel,
            sm,
            libdevice,
            effort,
            self.checks,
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
            effort,
            checks: self.checks,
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
