//! The kernels and variables that have been put on the emulated device.

use std::collections::HashMap;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use inkwell::context::Context;
use inkwell::module::Module;

use super::lower::{self, Effort, Job, Lowered};
use super::memory::{Kind, Memory};
use super::pages::Real;
use super::run::{Compiled, services};
use super::unpoisoned;
use crate::cache::{self, Cache, Stamp};
use crate::device::link::bind_variables;
use crate::device::{Code, Plan};
use crate::host::Jit;
use crate::ir::{demangle, target};
use crate::trace;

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

struct Kernel {
    compiled: Arc<Compiled>,
    effort: Effort,
    ran_for: Duration,
    identity: blake3::Hash,
    /// The generation of the library in which `identity` was last found to hold.
    checked: u64,
}

/// Where a variable lives.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub(super) address: usize,
    pub(super) size: usize,
    managed: bool,
}

#[derive(Default)]
pub(super) struct Residents {
    jit: Option<Jit>,
    /// By stand-in.
    kernels: HashMap<usize, Kernel>,
    /// By the name of their entry, those that refer to no variable.
    reusable: HashMap<String, Arc<Compiled>>,
    objects: u64,
    /// By name, and the input that defined it.
    homes: HashMap<(String, u64), Home>,
}

impl Residents {
    pub(super) fn note_run(&mut self, stand_in: usize, time: Duration) {
        self.kernels
            .entry(stand_in)
            .and_modify(|kernel| kernel.ran_for += time);
    }

    /// Variables start afresh, but for managed ones, whose addresses host code has.
    pub(super) fn reset(&mut self) {
        self.kernels.clear();
        self.homes.retain(|_, home| home.managed);
    }
}

pub(super) struct Loader<'a> {
    pub(super) code: &'a Code,
    pub(super) cache: Option<&'a Cache>,
    pub(super) memory: &'a RwLock<Memory>,
    pub(super) residents: &'a mut Residents,
}

impl Loader<'_> {
    /// The kernel `name`, ready for a launch of `threads`.
    pub(super) fn kernel(
        &mut self,
        stand_in: usize,
        name: &str,
        threads: u64,
    ) -> Result<Arc<Compiled>, String> {
        let generation = self.code.generation;
        let known = self.residents.kernels.get_mut(&stand_in);
        let is_hot =
            threads >= MANY_THREADS || known.as_ref().is_some_and(|kernel| kernel.ran_for > LONG);
        let effort = if is_hot { Effort::Full } else { Effort::Quick };
        let known = known.filter(|kernel| kernel.effort >= effort);
        if let Some(kernel) = known.as_ref().filter(|kernel| kernel.checked == generation) {
            return Ok(kernel.compiled.clone());
        }
        let plan = self.code.plan(name)?;
        if let Some(kernel) = known.filter(|kernel| kernel.identity == plan.identity) {
            kernel.checked = generation;
            return Ok(kernel.compiled.clone());
        }
        let compiled = self.compile(name, &plan, effort).map_err(|why| {
            format!(
                "cannot compile kernel '{}' for the CPU: {why}",
                demangle(name)
            )
        })?;
        let kernel = Kernel {
            compiled: compiled.clone(),
            effort,
            ran_for: Duration::ZERO,
            identity: plan.identity,
            checked: generation,
        };
        self.residents.kernels.insert(stand_in, kernel);
        Ok(compiled)
    }

    fn compile(
        &mut self,
        kernel: &str,
        plan: &Plan,
        effort: Effort,
    ) -> Result<Arc<Compiled>, String> {
        let (code, sm) = (self.code, self.code.target.sm);
        let libdevice = Stamp::of(&code.target.toolkit.libdevice);
        let inputs = (
            code.digest(plan),
            kernel,
            sm,
            libdevice,
            effort,
            target::describe_this_cpu(),
        );
        let key = cache::key("emulated kernel", &inputs);
        let mut entry = format!("kernel.{key}");
        if let Some(compiled) = self.residents.reusable.get(&entry) {
            return Ok(compiled.clone());
        } else if let Some(lowered) = self.cache.and_then(|cache| cache.get(key)) {
            return self.load(entry, lowered, Reuse::Anywhere);
        }
        let _span = trace::span("compile kernel for the CPU");
        let context = Context::create();
        let module = code.link(&context, plan)?;
        let reuse = self.bind(&module)?;
        if reuse == Reuse::Never {
            entry = format!("kernel.{}", self.residents.objects);
        }
        let job = Job {
            kernel,
            entry: &entry,
            sm,
            effort,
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
    fn bind(&mut self, module: &Module) -> Result<Reuse, String> {
        let library = &self.code.library;
        let mut reuse = Reuse::Anywhere;
        bind_variables(module, |name| {
            if library.get(name).is_none() && library.is_optional(name) {
                // Clang's built-in variables are empty objects, whose methods need any address.
                return Ok(u64::from(BUILT_IN.contains(&name)));
            }
            reuse = Reuse::Never;
            self.home(name).map(|home| home.address as u64)
        })?;
        Ok(reuse)
    }

    fn load(
        &mut self,
        entry: String,
        Lowered { object, shape }: Lowered,
        reuse: Reuse,
    ) -> Result<Arc<Compiled>, String> {
        let jit = match &mut self.residents.jit {
            Some(jit) => jit,
            none => none.insert(jit_with_services()?),
        };
        self.residents.objects += 1;
        jit.add_object(&object)?;
        let literals = Real(jit.address(&lower::literals_of(&entry))?);
        for [start, size] in literals.list::<[usize; 2]>(shape.literals) {
            unpoisoned(self.memory.write()).add(start, size, Kind::Literal, "constant".into());
        }
        let compiled = Arc::new(Compiled {
            entry: jit.address(&entry)?,
            shape,
        });
        if reuse == Reuse::Anywhere {
            self.residents.reusable.insert(entry, compiled.clone());
        }
        Ok(compiled)
    }

    /// The variable `name`, which is put on the device when it is first asked for.
    pub(super) fn home(&mut self, name: &str) -> Result<Home, String> {
        let input = self.code.library.input_of(name).unwrap_or_default();
        let key = (name.to_owned(), input);
        if let Some(&home) = self.residents.homes.get(&key) {
            return Ok(home);
        }
        let mut image = self.code.image(name)?;
        let (home, bytes) = self.make_room(name, image.bytes.len().max(1))?;
        // Known before its value is, which may point back to it.
        self.residents.homes.insert(key, home);
        for pointer in std::mem::take(&mut image.relocations) {
            pointer.write(&mut image.bytes, self.home(&pointer.symbol)?.address as u64);
        }
        bytes.write_bytes(&image.bytes);
        Ok(home)
    }

    fn make_room(&self, name: &str, size: usize) -> Result<(Home, Real), String> {
        let managed = self
            .code
            .library
            .get(name)
            .is_some_and(|symbol| symbol.managed);
        let kind = if managed {
            Kind::ManagedVariable
        } else {
            Kind::Variable
        };
        let shown = demangle(name.split('.').next().unwrap_or(name));
        let no_room = |_| format!("there is no memory for the device variable '{shown}'");
        let mut memory = unpoisoned(self.memory.write());
        let origin = format!("variable '{shown}'");
        let address = memory.allocate(size, kind, origin).map_err(no_room)?;
        let bytes = memory.bytes(address, size).map_err(no_room)?;
        Ok((
            Home {
                address,
                size,
                managed,
            },
            bytes,
        ))
    }
}

fn jit_with_services() -> Result<Jit, String> {
    let jit = Jit::new()?;
    for (name, address) in services::all() {
        jit.define(name, address as usize)?;
    }
    Ok(jit)
}
