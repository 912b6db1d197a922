//! Puts kernels and variables on a GPU.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;
use serde_bytes::{ByteBuf, Bytes};
use warplit_base::cache::{self, Cache, Key, Stamp};
use warplit_base::target::Target;
use warplit_base::trace;
use warplit_device::{Code, Error, Imports, Kernels, Layout, Loader, Plan, Result, Variables};

use crate::constants::{Constants, Copy};
use crate::runtime::Runtime;
use crate::{driver, fatbin, ptxas, repeats};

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
    pub(crate) constants: Constants,
}

impl OnDevice {
    /// Something that we do not see may write the variable `name`, or with `None` any variable.
    pub(crate) fn expose(&mut self, name: Option<&str>) {
        for stub in self.constants.expose(name) {
            self.kernels.forget(stub);
            repeats::forget_all();
        }
    }
}

/// What all GPUs have in common.
#[derive(Default)]
pub(crate) struct OnAllDevices {
    managed: Variables<Home>,
    /// By the handle that the runtime knows the kernel by.
    pub(crate) host_stubs: HashMap<usize, usize>,
    /// The host stubs of the kernels that let the next one start early.
    pub(crate) releasing: HashSet<usize>,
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

/// A kernel for a GPU of architecture `sm`. `exposed` is as [`Constants::exposed`] gives it, and
/// `home` gives a variable's address.
fn kernel_cubin(
    runtime: &Runtime,
    cache: Option<&Cache>,
    code: &Code,
    plan: &Plan,
    (sm, exposed): (u32, Option<&HashSet<String>>),
    home: impl FnMut(&str) -> Result<u64>,
) -> Result<(ByteBuf, Imports)> {
    let target = &code.target;
    let reached = |names: &HashSet<String>| {
        BTreeSet::from_iter(
            names
                .iter()
                .filter(|name| code.reaches(plan, name))
                .cloned(),
        )
    };
    let inputs = (
        code.digest(plan),
        exposed.map(reached),
        &target.arch,
        target.ptx,
        Stamp::of(&target.toolkit.libdevice),
    );
    let key = cache::key("kernel", &(inputs, sm, target.hardware.as_ref().ok()));
    if let Some(kernel) = cache.and_then(|cache| cache.get(key)) {
        return Ok(kernel);
    }
    let span = trace::span("link kernel");
    let may_copy = |name: &str| exposed.is_some_and(|names| !names.contains(name));
    let ptx = code.kernel_ptx(plan, &may_copy, home)?;
    drop(span);
    let library = plan
        .runtime_call
        .as_ref()
        .map(|_| read_device_runtime(target));
    let library = library.transpose()?;
    let own = library
        .is_none()
        .then(|| ptxas::assemble(target, sm, &ptx.text));
    let by_driver = || assemble(runtime, &ptx.text, library.as_deref());
    let cubin = own.flatten().map_or_else(by_driver, Ok)?;
    let kernel = (ByteBuf::from(cubin), ptx.imports);
    if let Some(cache) = cache.filter(|_| !ptx.has_addresses) {
        cache.put(key, &kernel);
    }
    Ok(kernel)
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
        let exposed = self.own.constants.exposed().cloned();
        let home = |name: &str| self.variable(code, name).map(Self::address);
        let (cubin, imports) =
            kernel_cubin(runtime, cache, code, plan, (sm, exposed.as_ref()), home)?;
        // Where it can, the host stub is the handle, as in a compiled program.
        let handle = if self.shared.host_stubs.contains_key(&stub) {
            fresh_handle()
        } else {
            stub
        };
        self.shared.host_stubs.insert(handle, stub);
        self.shared
            .releasing
            .extend(imports.releases_dependents.then_some(stub));
        let module = fatbin::wrap(&cubin, sm, &code.target.arch);
        self.load(code, module, (stub, handle, name), &imports)?;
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
        let module = fatbin::wrap(&cubin, sm, &target.arch);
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
            let exposed = self.own.constants.exposed();
            let compile = |plan: &Plan| {
                runtime.set_device(device);
                // A kernel that needs an address in its code is left to the loader.
                let _ = kernel_cubin(runtime, Some(cache), code, plan, (sm, exposed), |_| {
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

    /// Registers a kernel, and gives its module what it lacks.
    fn load(
        &mut self,
        code: &Code,
        module: Vec<u64>,
        (kernel, handle, name): (usize, usize, &str),
        imports: &Imports,
    ) -> Result<()> {
        let mut table = Vec::new();
        for variable in &imports.addresses {
            table.extend(self.variable(code, variable)?.address.to_ne_bytes());
        }
        let copies = imports.copies.iter().enumerate();
        let copies = copies.map(|(index, (_, size))| (Imports::copy_name(index), *size));
        let own = copies.chain((!table.is_empty()).then(|| (Imports::TABLE.into(), table.len())));
        let own = Vec::from_iter(own.map(|(name, size)| (fresh_handle(), name, size)));
        let runtime = self.runtime;
        runtime.register_kernel(module, handle, name, &own);
        for (index, &(handle, _, size)) in own.iter().enumerate() {
            let address = runtime.symbol_address(handle).ok_or(Error::Runtime)?;
            let Some((variable, _)) = imports.copies.get(index) else {
                return runtime.upload(address, &table).ok_or(Error::Runtime);
            };
            let home = self.variable(code, variable)?.address;
            self.own.constants.wait_for_writes();
            let copied = runtime.copy_variable(address, home, size);
            copied.ok_or(Error::Runtime)?;
            let copy = Copy {
                handle,
                address,
                size,
                home,
                kernel,
            };
            self.own.constants.add(variable, copy);
        }
        Ok(())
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
