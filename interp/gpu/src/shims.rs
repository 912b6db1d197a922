//! The runtime's functions that a script reaches through us.
#![allow(unsafe_code, non_snake_case)]

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::leftovers::Resource::{self, Event, HostMemory, Memory, Stream};
use crate::repeats::Launch;
use crate::{GpuDevice, LEGACY_STREAM, PER_THREAD_STREAM};
use warplit_host::guard::shielded;

/// A program with at most this many kernels has them all loaded at its first allocation or
/// wait, which comes before it starts a clock of its own.
const FEW_KERNELS: usize = 16;

#[repr(C)]
#[derive(Clone, Copy)]
struct Dim3(u32, u32, u32);

/// `cudaKernelNodeParams`, whose first word is the kernel.
type NodeParameters = [usize; 7];
/// `cudaLaunchConfig_t`, whose fifth word is the stream, and whose last counts its attributes.
type LaunchConfig = [usize; 7];

fn with_gpu<T: Default>(work: impl FnOnce(&GpuDevice) -> T) -> T {
    shielded(|| {
        GpuDevice::active()
            .map(|gpu| work(&gpu))
            .unwrap_or_default()
    })
}

fn kernel(host_stub: usize) -> usize {
    with_gpu(|gpu| gpu.kernel(host_stub))
}

fn closing(stream: usize) -> usize {
    with_gpu(|gpu| gpu.with_launches(|launches, _, _| launches.close(|other| other == stream)));
    stream
}

fn variable(host_stub: usize) -> usize {
    with_gpu(|gpu| gpu.variable(host_stub))
}

fn exposed(host_stub: usize) -> usize {
    with_gpu(|gpu| gpu.exposed_variable(host_stub))
}

fn kernel_of_node(host_stub: usize) -> usize {
    with_gpu(|gpu| gpu.kernel_of_node(host_stub))
}

/// The stream that `function` means by `stream`.
fn stream_of(function: &str, stream: usize) -> usize {
    match stream {
        0 if function.ends_with("_ptsz") || function.ends_with("_ptds") => PER_THREAD_STREAM,
        0 => LEGACY_STREAM,
        _ => stream,
    }
}

/// Calls `copy` for a variable, and for each copy that a kernel has of it.
fn copy_to_symbol(host_stub: usize, stream: usize, copy: impl Fn(usize) -> i32) -> i32 {
    let destinations = with_gpu(|gpu| gpu.destinations(host_stub, stream));
    let failure = destinations
        .into_iter()
        .map(copy)
        .find(|&status| status != 0);
    failure.unwrap_or_else(|| {
        with_gpu(|gpu| gpu.symbol_written(stream));
        0
    })
}

/// Calls `real` with the kernel's handle. With `may_part`, work of ours may come before it.
fn launch(host_stub: usize, stream: usize, may_part: bool, real: impl FnOnce(usize) -> i32) -> i32 {
    let this = Launch::new(host_stub, stream);
    if let Some(handle) = this.handle() {
        return real(handle);
    }
    let handle = with_gpu(|gpu| gpu.launching(host_stub, may_part));
    let status = real(handle);
    if status == 0 && with_gpu(|gpu| gpu.launched(host_stub, stream)) {
        this.remember(handle);
    }
    status
}

fn waited(status: i32) -> i32 {
    if status != 0 {
        with_gpu(|gpu| gpu.waited(status));
    }
    status
}

fn created(kind: Resource, handle: *mut usize, status: i32) -> i32 {
    if status == 0 {
        // SAFETY: the runtime has just written a handle there.
        let handle = unsafe { handle.read() };
        with_gpu(|gpu| gpu.lock().1.leftovers.created(kind, handle));
    }
    status
}

fn destroying(kind: Resource, handle: usize) -> usize {
    with_gpu(|gpu| gpu.lock().1.leftovers.destroyed(kind, handle));
    handle
}

fn with_node(
    parameters: Option<&NodeParameters>,
    call: impl FnOnce(Option<&NodeParameters>) -> i32,
) -> i32 {
    let mut copy = parameters.copied();
    copy.iter_mut()
        .for_each(|node| node[0] = kernel_of_node(node[0]));
    call(copy.as_ref())
}

/// The runtime writes to these parameters too, so the kernel is changed in place, and put back.
fn with_any_node(address: usize, call: impl FnOnce() -> i32) -> i32 {
    const KERNEL_NODE: u32 = 0;
    // SAFETY: it is null or a `cudaGraphNodeParams`, which starts with its type and, for a kernel,
    // has the function in its third word.
    let function = unsafe {
        let node = address as *mut usize;
        (!node.is_null() && node.cast::<u32>().read() == KERNEL_NODE).then(|| node.add(2))
    };
    let Some(function) = function else {
        return call();
    };
    // SAFETY: as above.
    unsafe {
        let host_stub = function.replace(kernel_of_node(function.read()));
        let status = call();
        function.write(host_stub);
        status
    }
}

/// Each rule gives some functions' names, their parameters, and a body in which `$real` is the
/// runtime's function and `$called` its name. A parameter with no type is one word.
macro_rules! shims {
    ($real:ident, $called:ident; $([$($name:ident),+] $parameters:tt => $body:expr;)*) => {
        /// The shim for the runtime's function `name`, which is at `real`.
        pub(crate) fn find(name: &str, real: usize) -> Option<usize> {
            $($(
                if name == stringify!($name) {
                    static REAL: AtomicUsize = AtomicUsize::new(0);
                    shims!(@define $real, $called, REAL, $name, $parameters, $body);
                    REAL.store(real, Ordering::Relaxed);
                    return Some($name as *const () as usize);
                }
            )+)*
            None
        }
    };
    (@define $real:ident, $called:ident, $cell:ident, $name:ident, ($($parameter:ident $(: $kind:ty)?),*), $body:expr) => {
        extern "C" fn $name($($parameter: shims!(@type $($kind)?)),*) -> i32 {
            type Real = extern "C" fn($(shims!(@type $($kind)?)),*) -> i32;
            // SAFETY: the cell was given the runtime's function of this name and signature.
            let $real = unsafe { std::mem::transmute::<usize, Real>($cell.load(Ordering::Relaxed)) };
            #[allow(unused_variables)]
            let $called = stringify!($name);
            $body
        }
    };
    (@type) => { usize };
    (@type $kind:ty) => { $kind };
}

shims! {
    real, called;

    [cudaLaunchKernel, cudaLaunchKernel_ptsz, cudaLaunchCooperativeKernel, cudaLaunchCooperativeKernel_ptsz]
    (function, grid: Dim3, block: Dim3, arguments, shared, stream)
        => launch(function, stream_of(called, stream), true, |kernel| real(kernel, grid, block, arguments, shared, stream));
    [cudaLaunchKernelExC, cudaLaunchKernelExC_ptsz] (config: Option<&LaunchConfig>, function, arguments) => {
        // A kernel with attributes may be meant to overlap the one before.
        let (stream, is_plain) = config.map_or((0, true), |config| (config[4], config[6] as u32 == 0));
        launch(function, stream_of(called, stream), is_plain, |kernel| real(config, kernel, arguments))
    };
    [cudaGraphLaunch, cudaGraphLaunch_ptsz] (graph, stream) => launch(0, stream_of(called, stream), true, |_| {
        with_gpu(|gpu| gpu.refresh_stale_constants(stream_of(called, stream)));
        real(graph, stream)
    });
    // What follows is being timed.
    [cudaEventRecord, cudaEventRecord_ptsz] (event, stream) => {
        with_gpu(|gpu| gpu.preload(usize::MAX));
        real(event, stream)
    };

    [cudaFuncSetAttribute] (function, attribute: i32, value: i32) => {
        let status = real(kernel(function), attribute, value);
        if status == 0 {
            with_gpu(|gpu| gpu.attribute_set(function, attribute, value));
        }
        status
    };
    [cudaFuncSetCacheConfig, cudaFuncSetSharedMemConfig, cudaFuncGetParamCount] (function, a) => real(kernel(function), a);
    [cudaFuncGetParamInfo] (function, a, b, c) => real(kernel(function), a, b, c);
    [cudaFuncGetAttributes, cudaFuncGetName, cudaGetFuncBySymbol, cudaGetKernel] (a, function) => real(a, kernel(function));
    [cudaOccupancyMaxPotentialClusterSize, cudaOccupancyMaxActiveClusters] (a, function, b) => real(a, kernel(function), b);
    [cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyAvailableDynamicSMemPerBlock] (a, function, b, c)
        => real(a, kernel(function), b, c);
    [cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags] (a, function, b, c, d) => real(a, kernel(function), b, c, d);

    [cudaGraphAddKernelNode] (a, b, c, d, node: Option<&NodeParameters>) => with_node(node, |node| real(a, b, c, d, node));
    [cudaGraphKernelNodeGetParams] (a, node: Option<&mut NodeParameters>) => {
        let mut node = node;
        let status = real(a, node.as_deref_mut());
        node.into_iter().filter(|_| status == 0).for_each(|node| node[0] = with_gpu(|gpu| gpu.host_stub(node[0])));
        status
    };
    [cudaGraphKernelNodeSetParams] (a, node: Option<&NodeParameters>) => with_node(node, |node| real(a, node));
    [cudaGraphExecKernelNodeSetParams] (a, b, node: Option<&NodeParameters>) => with_node(node, |node| real(a, b, node));
    // CUDA 13 gave the old name to the version with one more parameter.
    [cudaGraphAddNode, cudaGraphAddNode_v2] (a, b, c, d, e, f) => {
        let is_short = !called.ends_with("_v2") && with_gpu(|gpu| gpu.toolkit.version().0 < 13);
        with_any_node(if is_short { e } else { f }, || real(a, b, c, d, e, f))
    };
    [cudaGraphNodeSetParams] (a, node) => with_any_node(node, || real(a, node));
    [cudaGraphExecNodeSetParams] (a, b, node) => with_any_node(node, || real(a, b, node));

    [cudaGetSymbolAddress] (a, symbol) => real(a, exposed(symbol));
    [cudaGetSymbolSize] (a, symbol) => real(a, variable(symbol));
    [cudaMemcpyToSymbol, cudaMemcpyToSymbol_ptds] (symbol, a, b, c, d)
        => waited(copy_to_symbol(symbol, stream_of(called, 0), |to| real(to, a, b, c, d)));
    [cudaMemcpyToSymbolAsync, cudaMemcpyToSymbolAsync_ptsz] (symbol, a, b, c, d, stream)
        => copy_to_symbol(symbol, stream_of(called, stream), |to| real(to, a, b, c, d, stream));
    [cudaMemcpyFromSymbol, cudaMemcpyFromSymbol_ptds] (a, symbol, b, c, d) => waited(real(a, variable(symbol), b, c, d));
    [cudaMemcpyFromSymbolAsync, cudaMemcpyFromSymbolAsync_ptsz] (a, symbol, b, c, d, e) => real(a, variable(symbol), b, c, d, e);
    [cudaGraphMemcpyNodeSetParamsToSymbol] (a, symbol, b, c, d, e) => real(a, exposed(symbol), b, c, d, e);
    [cudaGraphMemcpyNodeSetParamsFromSymbol] (a, b, symbol, c, d, e) => real(a, b, variable(symbol), c, d, e);
    [cudaGraphExecMemcpyNodeSetParamsToSymbol] (a, b, symbol, c, d, e, f) => real(a, b, exposed(symbol), c, d, e, f);
    [cudaGraphExecMemcpyNodeSetParamsFromSymbol] (a, b, c, symbol, d, e, f) => real(a, b, c, variable(symbol), d, e, f);
    [cudaGraphAddMemcpyNodeToSymbol] (a, b, c, d, symbol, e, f, g, h) => real(a, b, c, d, exposed(symbol), e, f, g, h);
    [cudaGraphAddMemcpyNodeFromSymbol] (a, b, c, d, e, symbol, f, g, h) => real(a, b, c, d, e, variable(symbol), f, g, h);

    [cudaMalloc] (new: *mut usize, a) => {
        let status = created(Memory, new, real(new, a));
        with_gpu(|gpu| {
            let is_program = gpu.code.lock().handles_faults();
            is_program.then(|| gpu.preload(FEW_KERNELS))
        });
        status
    };
    [cudaMallocManaged] (new: *mut usize, a, b) => created(Memory, new, real(new, a, b));
    [cudaMallocPitch] (new: *mut usize, a, b, c) => created(Memory, new, real(new, a, b, c));
    [cudaMallocHost] (new: *mut usize, a) => created(HostMemory, new, real(new, a));
    [cudaHostAlloc] (new: *mut usize, a, b) => created(HostMemory, new, real(new, a, b));
    [cudaStreamCreate] (new: *mut usize) => created(Stream, new, real(new));
    [cudaStreamCreateWithFlags] (new: *mut usize, a) => created(Stream, new, real(new, a));
    [cudaStreamCreateWithPriority] (new: *mut usize, a, b) => created(Stream, new, real(new, a, b));
    [cudaEventCreate] (new: *mut usize) => created(Event, new, real(new));
    [cudaEventCreateWithFlags] (new: *mut usize, a) => created(Event, new, real(new, a));
    [cudaFree] (old) => real(destroying(Memory, old));
    [cudaFreeAsync, cudaFreeAsync_ptsz] (old, a) => real(destroying(Memory, old), a);
    [cudaFreeHost] (old) => real(destroying(HostMemory, old));
    [cudaStreamDestroy] (old) => real(destroying(Stream, closing(old)));
    [cuStreamDestroy_v2] (old) => real(closing(old));
    [cudaEventDestroy] (old) => real(destroying(Event, old));

    [cudaDeviceSynchronize] () => {
        with_gpu(|gpu| gpu.preload(FEW_KERNELS));
        let status = waited(real());
        if status == 0 {
            with_gpu(|gpu| gpu.with_launches(|launches, _, _| launches.all_finished()));
        }
        status
    };
    [cudaStreamSynchronize, cudaStreamSynchronize_ptsz, cudaEventSynchronize] (a) => waited(real(a));
    [cudaMemcpy, cudaMemcpy_ptds] (a, b, c, d) => waited(real(a, b, c, d));
    [cudaDeviceReset] () => {
        with_gpu(GpuDevice::resetting);
        real()
    };
}

#[cfg(test)]
mod tests {
    use regex::Regex;
    use warplit_base::toolkit::Toolkit;

    /// These take a name to look up, or what the runtime has given out itself.
    const OTHER_MEANINGS: [&str; 1] = ["cudaLibraryGetUnifiedFunction"];

    #[test]
    fn every_function_that_takes_a_kernel_or_a_symbol_has_a_shim() {
        let toolkit = Toolkit::find(None).unwrap();
        let mut headers = toolkit.include_dirs.iter();
        let header = headers
            .find_map(|folder| std::fs::read_to_string(folder.join("cuda_runtime_api.h")).ok())
            .unwrap();
        let declaration = Regex::new(r"(?m)^\s*extern .*CUDARTAPI (\w+)\(([^;]*);").unwrap();
        let parameter =
            Regex::new(r"void\s*\*\s*(func|symbol|entryFunc)\w*|(cudaKernel|cudaGraph)NodeParams")
                .unwrap();
        let concerned = Vec::from_iter(
            declaration
                .captures_iter(&header)
                .filter(|found| parameter.is_match(&found[2]))
                .map(|found| found[1].to_owned()),
        );
        assert!(concerned.len() > 30, "{concerned:?}");
        let is_unhandled = |name: &&String| {
            super::find(name, 0).is_none() && !OTHER_MEANINGS.contains(&name.as_str())
        };
        assert_eq!(
            Vec::from_iter(concerned.iter().filter(is_unhandled)),
            [""; 0]
        );
    }
}
