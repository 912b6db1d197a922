//! Puts kernels and variables on a GPU.

use std::collections::{BTreeMap, HashMap};

use inkwell::context::Context;
use rayon::prelude::*;
use serde_bytes::{ByteBuf, Bytes};
use warplit_base::cache::{self, Cache, Key, Stamp};
use warplit_base::target::Target;
use warplit_base::trace;
use warplit_device::{
    Code, Error, Kernels, Layout, Loader, Plan, Result, Variables, bind_variables,
};

use crate::runtime::Runtime;
use crate::{driver, fatbin};

/// The name of the one variable in the module of a home.
const HOME: &str = "home";
/// LLVM recurses deeply, and expects as much as a main thread has.
const COMPILER_STACK: usize = 8 << 20;

/// Where a variable lives.
#[derive(Clone, Copy)]
pub(crate) struct Home {
    /// What the runtime knows it by.
    pub(crate) handle: usize,
    pub(crate) address: u64,
}

/// What is loaded on one GPU. A kernel is the handle that the runtime knows it by.
#[derive(Default)]
pub(crate) struct OnDevice {
    kernels: Kernels<usize>,
    variables: Variables<Home>,
}

/// What all GPUs have in common.
#[derive(Default)]
pub(crate) struct OnAllDevices {
    managed: Variables<Home>,
    /// By the handle that the runtime knows the kernel by.
    pub(crate) host_stubs: HashMap<usize, usize>,
    /// What `cudaFuncSetAttribute` set, to set again on a kernel that is linked anew.
    pub(crate) attributes: HashMap<usize, BTreeMap<i32, i32>>,
}

pub(crate) struct GpuLoader<'a> {
    pub(crate) runtime: &'a Runtime,
    pub(crate) cache: Option<&'a Cache>,
    pub(crate) own: &'a mut OnDevice,
    pub(crate) shared: &'a mut OnAllDevices,
}

/// An address that stands for nothing else.
fn fresh_handle() -> usize {
    std::ptr::from_mut(Box::leak(Box::new(0u64))) as usize
}

/// A module that holds one zeroed variable.
fn home_ptx(
    target: &Target,
    Layout {
        size,
        alignment,
        managed,
    }: Layout,
) -> String {
    let (major, minor, arch) = (target.ptx / 10, target.ptx % 10, &target.arch);
    let attribute = if managed { ".attribute(.managed)" } else { "" };
    format!(
        ".version {major}.{minor}\n.target {arch}\n.address_size 64\n\
         .visible .global {attribute} .align {alignment} .b8 {HOME}[{size}];\n"
    )
}

fn read_device_runtime(target: &Target) -> Result<Vec<u8>> {
    let mut folders = target.toolkit.library_dirs.iter();
    let library = folders.find_map(|folder| std::fs::read(folder.join("libcudadevrt.a")).ok());
    library.ok_or(Error::NoDeviceRuntime)
}

fn assemble(runtime: &Runtime, ptx: &str, library: Option<&[u8]>) -> Result<Vec<u8>> {
    runtime.context_id().ok_or(Error::Runtime)?;
    let _span = trace::span("assemble PTX");
    driver::assemble(ptx, library)
}

/// For a GPU of architecture `sm`. `home` gives a variable's address.
fn kernel_cubin(
    runtime: &Runtime,
    cache: Option<&Cache>,
    code: &Code,
    plan: &Plan,
    sm: u32,
    home: impl FnMut(&str) -> Result<u64>,
) -> Result<Vec<u8>> {
    let target = &code.target;
    let inputs = (
        code.digest(plan),
        &target.arch,
        target.ptx,
        Stamp::of(&target.toolkit.libdevice),
    );
    let key = cache::key("kernel", &(inputs, sm, target.hardware.as_ref().ok()));
    if let Some(cubin) = cache.and_then(|cache| cache.get::<ByteBuf>(key)) {
        return Ok(cubin.into_vec());
    }
    let span = trace::span("link kernel");
    let context = Context::create();
    let module = code.optimized(&context, plan)?;
    let has_addresses = bind_variables(&module, home)?;
    let ptx = code.ptx(&module)?;
    drop(span);
    let library = plan
        .runtime_call
        .as_ref()
        .map(|_| read_device_runtime(target));
    let cubin = assemble(runtime, &ptx, library.transpose()?.as_deref())?;
    // An address is good in this process alone.
    if let Some(cache) = cache.filter(|_| !has_addresses) {
        cache.put(key, &Bytes::new(&cubin));
    }
    Ok(cubin)
}

impl Loader for GpuLoader<'_> {
    type Kernel = usize;
    type Variable = Home;
    const EMULATED: bool = false;

    fn kernels(&mut self) -> &mut Kernels<usize> {
        &mut self.own.kernels
    }

    fn variables(&mut self, managed: bool) -> &mut Variables<Home> {
        if managed {
            &mut self.shared.managed
        } else {
            &mut self.own.variables
        }
    }

    fn compile(&mut self, code: &Code, stub: usize, name: &str, plan: &Plan) -> Result<usize> {
        let _capture = self.runtime.outside_capture();
        let (runtime, cache, sm) = (self.runtime, self.cache, self.device_sm(&code.target)?);
        let home = |name: &str| self.variable(code, name).map(Self::address);
        let cubin = kernel_cubin(runtime, cache, code, plan, sm, home)?;
        // Where it can, the host stub is the handle, as in a compiled program.
        let handle = if self.shared.host_stubs.contains_key(&stub) {
            fresh_handle()
        } else {
            stub
        };
        self.shared.host_stubs.insert(handle, stub);
        let module = fatbin::wrap(&cubin, sm);
        self.runtime.register_kernel(module, handle, name);
        for (&attribute, &value) in self.shared.attributes.get(&stub).into_iter().flatten() {
            self.runtime.set_attribute(handle, attribute, value);
        }
        Ok(handle)
    }

    /// Each variable is a module of its own, so the runtime's `cuda*Symbol*` calls know it.
    fn allocate(&mut self, code: &Code, _: &str, layout: Layout) -> Result<Home> {
        let _capture = self.runtime.outside_capture();
        let target = &code.target;
        let (ptx, sm) = (home_ptx(target, layout), self.device_sm(target)?);
        let key = cache::key("cubin", &(&ptx, sm, target.hardware.as_ref().ok()));
        let cubin = match self.cached(key) {
            Some(cubin) => cubin,
            None => assemble(self.runtime, &ptx, None).inspect(|cubin| self.store(key, cubin))?,
        };
        let module = fatbin::wrap(&cubin, sm);
        let home = if layout.managed {
            let address = self.runtime.register_managed(module, HOME, layout.size);
            address.map(|address| Home {
                handle: address as usize,
                address,
            })
        } else {
            let handle = fresh_handle();
            let address = self
                .runtime
                .register_variable(module, handle, HOME, layout.size);
            address.map(|address| Home { handle, address })
        };
        home.ok_or(Error::Runtime)
    }

    fn initialize(&mut self, home: Home, bytes: &[u8]) -> Result<()> {
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        let _capture = self.runtime.outside_capture();
        self.runtime
            .upload(home.address, bytes)
            .ok_or(Error::Runtime)
    }

    fn address(home: Home) -> u64 {
        home.address
    }
}

impl GpuLoader<'_> {
    /// Loads every kernel that linked host code names, and compiles them side by side.
    pub(crate) fn preload(&mut self, code: &Code) {
        let kernels: Vec<_> = code.linked_kernels().collect();
        let new = kernels
            .iter()
            .filter(|(stub, _)| self.own.kernels.get_mut(*stub).is_none());
        let plans: Vec<_> = new.filter_map(|(_, name)| code.plan(name).ok()).collect();
        if let (Some(cache), Ok(sm), [_, _, ..]) =
            (self.cache, self.device_sm(&code.target), &plans[..])
        {
            let (runtime, device) = (self.runtime, self.runtime.current_device());
            let compile = |plan: &Plan| {
                runtime.set_device(device);
                // A kernel that needs a variable's address is left to the loader.
                let _ = kernel_cubin(runtime, Some(cache), code, plan, sm, |_| {
                    Err(Error::Runtime)
                });
            };
            let threads = rayon::ThreadPoolBuilder::new().stack_size(COMPILER_STACK);
            let _ = threads.build_scoped(rayon::ThreadBuilder::run, |pool| {
                pool.install(|| plans.par_iter().with_max_len(1).for_each(compile))
            });
        }
        for (stub, name) in kernels {
            let _ = self.kernel(code, stub, name);
        }
    }

    fn cached(&self, key: Key) -> Option<Vec<u8>> {
        self.cache?.get(key).map(ByteBuf::into_vec)
    }

    fn store(&self, key: Key, cubin: &[u8]) {
        if let Some(cache) = self.cache {
            cache.put(key, &Bytes::new(cubin));
        }
    }

    fn device_sm(&self, target: &Target) -> Result<u32> {
        let sm = self.runtime.current_sm().ok_or(Error::Runtime)?;
        if target.sm > sm {
            return Err(Error::TooNew {
                arch: target.arch.clone(),
                sm,
            });
        }
        Ok(sm)
    }
}
