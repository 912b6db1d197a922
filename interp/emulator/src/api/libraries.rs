//! Code that was compiled before, as in a shared library. Its calls of the runtime come here, and
//! its kernels, which are a GPU's machine code, are refused by name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;

use super::{missing, put, without_context};
use crate::access::Pointer;
use crate::status::Result;
use crate::{Cpu, unpoisoned};
use warplit_base::toolkit::Toolkit;
use warplit_host::Libraries;
use warplit_llvm::demangle;

/// The kernels and variables that such code has registered, by their host stubs.
static FOREIGN: Mutex<BTreeMap<usize, String>> = Mutex::new(BTreeMap::new());

impl Cpu {
    /// Fails if `host_stub` stands for a kernel or a variable of such code.
    pub(super) fn refuse_foreign(&self, host_stub: usize) -> Result {
        let known = unpoisoned(FOREIGN.lock()).get(&host_stub).cloned();
        known.map_or(Ok(()), |what| {
            Err(self.refuse(&format!("{what}, which was compiled for a GPU")))
        })
    }
}

fn register(host_stub: usize, kind: &str, name: Pointer) {
    let name = demangle(&name.string().unwrap_or_default());
    unpoisoned(FOREIGN.lock()).insert(host_stub, format!("the {kind} '{name}'"));
}

extern "C" fn register_kernel(_: usize, host_stub: usize, _: usize, name: Pointer) {
    register(host_stub, "kernel", name);
}

extern "C" fn register_variable(_: usize, host_stub: usize, _: usize, name: Pointer) {
    register(host_stub, "variable", name);
}

/// The handle of a module, which its owner only gives back.
extern "C" fn register_module(module: usize) -> usize {
    module
}

extern "C" fn ignore() {}

/// nvcc's host stubs ask for a handle, and launch that.
extern "C" fn get_kernel(result: Pointer, host_stub: usize) -> i32 {
    without_context(|_| put(result, host_stub))
}

extern "C" fn launch_kernel(host_stub: usize) -> i32 {
    without_context(|cpu| {
        cpu.refuse_foreign(host_stub)?;
        Err(cpu.refuse("the function '__cudaLaunchKernel'"))
    })
}

/// What the code that nvcc generates calls.
pub(super) fn find(name: &str) -> Option<usize> {
    let function: *const () = match name {
        "__cudaRegisterFatBinary" => register_module as _,
        "__cudaRegisterFatBinaryEnd" | "__cudaUnregisterFatBinary" => ignore as _,
        "__cudaRegisterFunction" => register_kernel as _,
        "__cudaRegisterVar" => register_variable as _,
        "__cudaGetKernel" => get_kernel as _,
        "__cudaLaunchKernel" => launch_kernel as _,
        _ => return None,
    };
    Some(function as usize)
}

/// Puts our functions where the dynamic loader finds them first: all of the runtime's, since
/// `library` may load others, and those of the driver and of NVIDIA's libraries that it uses itself.
pub(crate) fn interpose(toolkit: &Toolkit, library: Option<&Path>) -> std::io::Result<()> {
    static DONE: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut done = unpoisoned(DONE.lock());
    let runtime = toolkit.shared_object("cudart").filter(|_| done.is_empty());
    let defined = runtime
        .iter()
        .flat_map(|path| Libraries::dynamic_symbols(path, true));
    let used = library
        .into_iter()
        .flat_map(|path| Libraries::dynamic_symbols(path, false));
    let names: Vec<_> = defined
        .chain(used)
        .filter(|name| done.insert(name.clone()))
        .collect();
    let (mut symbols, mut lacking) = (Vec::new(), Vec::new());
    for name in names {
        match super::find_own(&name, toolkit) {
            Some(address) => symbols.push((name, address)),
            None if missing::is_refused(&name, toolkit) => lacking.push(name),
            None => {}
        }
    }
    let stubs = missing::stubs(&lacking).map_err(std::io::Error::other)?;
    symbols.extend(lacking.into_iter().zip(stubs));
    missing::hide_driver()?;
    Libraries::stand_in(
        &format!("libwarplit-cuda-{}.so", done.len()),
        &symbols,
        true,
    )
}
