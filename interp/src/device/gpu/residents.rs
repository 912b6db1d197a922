//! The kernels and variables that have been put on a GPU.

use std::collections::{BTreeMap, HashMap, HashSet};

use inkwell::context::Context;
use serde_bytes::{ByteBuf, Bytes};

use super::runtime::Runtime;
use super::{driver, fatbin};
use crate::cache::{self, Cache, Key, Stamp};
use crate::device::link::bind_variables;
use crate::device::{Code, Plan, Target};
use crate::ir::demangle;
use crate::trace;

/// The name of the one variable in the module of a home.
const HOME: &str = "home";

pub(super) enum Error {
    /// The script's own mistake, to report.
    Script(String),
    /// The runtime is failing, and will say so to the script.
    Runtime,
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Script(message)
    }
}

struct Kernel {
    handle: usize,
    identity: blake3::Hash,
    /// The generation of the library in which `identity` was last found to hold.
    checked: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Home {
    handle: usize,
    pub(super) address: u64,
}

/// A variable's name, and the input that defined it.
type VariableKey = (String, u64);

/// What one device has.
#[derive(Default)]
pub(super) struct Residents {
    kernels: HashMap<usize, Kernel>,
    homes: HashMap<VariableKey, Home>,
}

/// What all devices have in common.
#[derive(Default)]
pub(super) struct Shared {
    managed: HashMap<VariableKey, Home>,
    registered: HashSet<usize>,
    /// What `cudaFuncSetAttribute` set, to set again on a kernel that is linked anew.
    pub(super) attributes: HashMap<usize, BTreeMap<i32, i32>>,
}

pub(super) struct Loader<'a> {
    pub(super) code: &'a Code,
    pub(super) runtime: &'a Runtime,
    pub(super) cache: Option<&'a Cache>,
    pub(super) residents: &'a mut Residents,
    pub(super) shared: &'a mut Shared,
}

/// An address that stands for nothing else.
fn fresh_handle() -> usize {
    std::ptr::from_mut(Box::leak(Box::new(0u64))) as usize
}

/// A module that holds one zeroed variable.
fn home_ptx(target: &Target, managed: bool, alignment: u32, size: usize) -> String {
    let (major, minor, arch) = (target.ptx / 10, target.ptx % 10, &target.arch);
    let attribute = if managed { ".attribute(.managed)" } else { "" };
    format!(
        ".version {major}.{minor}\n.target {arch}\n.address_size 64\n\
         .visible .global {attribute} .align {alignment} .b8 {HOME}[{size}];\n"
    )
}

impl Loader<'_> {
    pub(super) fn kernel(&mut self, stand_in: usize) -> Result<usize, Error> {
        let generation = self.code.generation;
        let Some(name) = self.code.stood_for(stand_in) else {
            return Ok(stand_in);
        };
        let known = self.residents.kernels.get_mut(&stand_in);
        if let Some(kernel) = known.as_ref().filter(|kernel| kernel.checked == generation) {
            return Ok(kernel.handle);
        }
        let plan = self.code.plan(name)?;
        if let Some(kernel) = known.filter(|kernel| kernel.identity == plan.identity) {
            kernel.checked = generation;
            return Ok(kernel.handle);
        }
        let _capture = self.runtime.outside_capture();
        let cubin = self.kernel_cubin(&plan).map_err(|error| match error {
            Error::Script(why) => {
                Error::Script(format!("cannot compile kernel '{}': {why}", demangle(name)))
            }
            other => other,
        })?;
        // Where it can, the stand-in is the handle, as in a compiled program.
        let handle = if self.shared.registered.insert(stand_in) {
            stand_in
        } else {
            fresh_handle()
        };
        self.runtime
            .register_kernel(fatbin::wrap(&cubin, self.device_sm()?), handle, name);
        for (&attribute, &value) in self.shared.attributes.get(&stand_in).into_iter().flatten() {
            self.runtime.set_attribute(handle, attribute, value);
        }
        self.residents.kernels.insert(
            stand_in,
            Kernel {
                handle,
                identity: plan.identity,
                checked: generation,
            },
        );
        Ok(handle)
    }

    pub(super) fn variable(&mut self, stand_in: usize) -> Result<usize, Error> {
        match self.code.stood_for(stand_in) {
            Some(name) => Ok(self.home(name)?.handle),
            None => Ok(stand_in),
        }
    }

    /// Each variable is a module of its own, so the runtime's `cuda*Symbol*` calls know it.
    pub(super) fn home(&mut self, name: &str) -> Result<Home, Error> {
        let key = (
            name.to_owned(),
            self.code.library.input_of(name).unwrap_or_default(),
        );
        if let Some(&home) = self
            .residents
            .homes
            .get(&key)
            .or(self.shared.managed.get(&key))
        {
            return Ok(home);
        }
        let _capture = self.runtime.outside_capture();
        let mut image = self.code.image(name)?;
        let (size, managed) = (
            image.bytes.len().max(1),
            self.code
                .library
                .get(name)
                .is_some_and(|symbol| symbol.managed),
        );
        let ptx = home_ptx(&self.code.target, managed, image.alignment, size);
        let module = fatbin::wrap(&self.assemble(&ptx)?, self.device_sm()?);
        let (handle, address) = if managed {
            self.runtime
                .register_managed(module, HOME, size)
                .map(|address| (address as usize, address))
        } else {
            let handle = fresh_handle();
            self.runtime
                .register_variable(module, handle, HOME, size)
                .map(|address| (handle, address))
        }
        .ok_or(Error::Runtime)?;
        let home = Home { handle, address };
        // Known before its value is, which may point back to it.
        if managed {
            &mut self.shared.managed
        } else {
            &mut self.residents.homes
        }
        .insert(key, home);
        for pointer in std::mem::take(&mut image.relocations) {
            pointer.write(&mut image.bytes, self.home(&pointer.symbol)?.address);
        }
        if image.bytes.iter().any(|&byte| byte != 0) {
            self.runtime
                .upload(address, &image.bytes)
                .ok_or(Error::Runtime)?;
        }
        Ok(home)
    }

    fn kernel_cubin(&mut self, plan: &Plan) -> Result<Vec<u8>, Error> {
        let (code, target) = (self.code, &self.code.target);
        let inputs = (
            code.digest(plan),
            &target.arch,
            target.ptx,
            Stamp::of(&target.toolkit.libdevice),
        );
        let key = cache::key(
            "kernel",
            &(inputs, self.device_sm()?, target.hardware.as_ref().ok()),
        );
        if let Some(cubin) = self.cached(key) {
            return Ok(cubin);
        }
        let span = trace::span("link kernel");
        let context = Context::create();
        let module = code.optimized(&context, plan)?;
        let has_addresses =
            bind_variables(&module, |name| self.home(name).map(|home| home.address))?;
        let ptx = code.ptx(&module)?;
        drop(span);
        let cubin = self.assemble_now(&ptx)?;
        // An address is good in this process alone.
        if !has_addresses {
            self.store(key, &cubin);
        }
        Ok(cubin)
    }

    fn assemble(&self, ptx: &str) -> Result<Vec<u8>, Error> {
        let key = cache::key(
            "cubin",
            &(
                ptx,
                self.device_sm()?,
                self.code.target.hardware.as_ref().ok(),
            ),
        );
        if let Some(cubin) = self.cached(key) {
            return Ok(cubin);
        }
        let cubin = self.assemble_now(ptx)?;
        self.store(key, &cubin);
        Ok(cubin)
    }

    fn cached(&self, key: Key) -> Option<Vec<u8>> {
        self.cache?.get(key).map(ByteBuf::into_vec)
    }

    fn store(&self, key: Key, cubin: &[u8]) {
        if let Some(cache) = self.cache {
            cache.put(key, &Bytes::new(cubin));
        }
    }

    fn assemble_now(&self, ptx: &str) -> Result<Vec<u8>, Error> {
        self.runtime.create_context().ok_or(Error::Runtime)?;
        let _span = trace::span("assemble PTX");
        Ok(driver::assemble(ptx)?)
    }

    fn device_sm(&self) -> Result<u32, Error> {
        let (sm, target) = (
            self.runtime.current_sm().ok_or(Error::Runtime)?,
            &self.code.target,
        );
        if target.sm > sm {
            let why = format!(
                "it was compiled for {}, and the GPU is sm_{sm}; leave out --cuda-gpu-arch",
                target.arch
            );
            return Err(why.into());
        }
        Ok(sm)
    }
}
