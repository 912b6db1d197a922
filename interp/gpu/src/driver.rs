//! The NVIDIA driver, through cust.
//!
//! cust links to the driver's functions by name. They are defined here instead, as forwarders into
//! `libcuda.so.1`, so that warplit starts on a machine that has none.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;

use cust::sys::{CUjit_option, CUjitInputType};
use libloading::Library;

const NO_DEVICE: i32 = 100;

static DRIVER: LazyLock<Result<Library, libloading::Error>> =
    // SAFETY: the driver's initialisers have no precondition.
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") });

pub(crate) fn load() -> Result<(), &'static libloading::Error> {
    DRIVER.as_ref().map(drop)
}

/// The address of a function of the driver's, such as `cuInit`.
pub(crate) fn function(name: &str) -> Option<usize> {
    name.strip_prefix("cu")
        .filter(|rest| rest.starts_with(char::is_uppercase))?;
    // SAFETY: the symbol is read as an address alone.
    unsafe {
        DRIVER
            .as_ref()
            .ok()?
            .get::<usize>(name.as_bytes())
            .ok()
            .map(|address| *address)
    }
}

macro_rules! forwarders {
    ($($name:ident($($argument:ident),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: usize),*) -> i32 {
            static REAL: LazyLock<Option<usize>> = LazyLock::new(|| function(stringify!($name)));
            let Some(real) = *REAL else { return NO_DEVICE };
            // SAFETY: each argument is an integer or a pointer, and is passed on as it came.
            unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($argument: usize),*) -> i32>(real)($($argument),*) }
        }
    )*};
}

forwarders! {
    cuInit(flags);
    cuDriverGetVersion(version);
    cuGetErrorString(error, text);
    cuDeviceGetCount(count);
    cuDeviceGet(device, ordinal);
    cuDeviceGetName(name, length, device);
    cuDeviceGetUuid_v2(uuid, device);
    cuDeviceGetAttribute(value, attribute, device);
    cuDeviceTotalMem_v2(bytes, device);
    cuLinkCreate_v2(count, options, values, state);
    cuLinkAddData_v2(state, kind, data, size, name, count, options, values);
    cuLinkComplete(state, cubin, size);
    cuLinkDestroy(state);
    cuCtxSynchronize();
    cuCtxGetId(context, id);
    cuEventCreate(event, flags);
    cuEventRecord(event, stream);
    cuEventSynchronize(event);
    cuMemcpyDtoDAsync_v2(to, from, size, stream);
    cuStreamIsCapturing(stream, state);
    cuStreamWriteValue32_v2(stream, address, value, flags);
}

pub(crate) fn uuid(device: cust::device::Device) -> [u8; 16] {
    let mut uuid = [0; 16];
    // SAFETY: it writes 16 bytes.
    unsafe { cuDeviceGetUuid_v2(uuid.as_mut_ptr() as usize, device.as_raw() as usize) };
    uuid
}

/// Turns PTX into a cubin for the device of the current context, with what it needs of `library`.
pub(crate) fn assemble(ptx: &str, library: Option<&[u8]>) -> warplit_device::Result<Vec<u8>> {
    let ptx = format!("{ptx}\0");
    let link = || {
        let mut linker = cust::link::Linker::new().ok()?;
        linker.add_ptx(&ptx).ok()?;
        linker.complete().ok()
    };
    // cust's linker takes no library or option, and keeps no log, so bad PTX is compiled again for the reason.
    let plain = (library.is_none() && !has_lines(&ptx)).then(link).flatten();
    plain.map_or_else(|| link_with_log(&ptx, library), Ok)
}

pub(crate) fn has_lines(ptx: &str) -> bool {
    ptx.contains("\t.loc\t")
}

fn link_with_log(ptx: &str, library: Option<&[u8]>) -> warplit_device::Result<Vec<u8>> {
    let mut log = vec![0u8; 4096];
    let options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        CUjit_option::CU_JIT_GENERATE_LINE_INFO,
    ];
    let mut values = [
        log.as_mut_ptr() as usize,
        log.len() - 1,
        has_lines(ptx).into(),
    ];
    let library = library.map(|bytes| (CUjitInputType::CU_JIT_INPUT_LIBRARY, bytes));
    let mut parts = [(CUjitInputType::CU_JIT_INPUT_PTX, ptx.as_bytes())]
        .into_iter()
        .chain(library);
    let (mut state, mut start, mut size) = (0usize, std::ptr::null::<u8>(), 0usize);
    // SAFETY: the options, the log and the parts outlive the link, and the cubin is copied before
    // the link is destroyed.
    let cubin = unsafe {
        let (options, values) = (options.as_ptr() as usize, values.as_mut_ptr() as usize);
        let created = cuLinkCreate_v2(3, options, values, &raw mut state as usize) == 0;
        let add = |(kind, bytes): (CUjitInputType, &[u8])| {
            let (data, name) = (bytes.as_ptr() as usize, c"kernel".as_ptr() as usize);
            cuLinkAddData_v2(state, kind as usize, data, bytes.len(), name, 0, 0, 0) == 0
        };
        let linked = created
            && parts.all(add)
            && cuLinkComplete(state, &raw mut start as usize, &raw mut size as usize) == 0;
        let cubin = linked.then(|| std::slice::from_raw_parts(start, size).to_vec());
        created.then(|| cuLinkDestroy(state));
        cubin
    };
    cubin.ok_or_else(|| {
        let log = CStr::from_bytes_until_nul(&log)
            .unwrap_or_default()
            .to_string_lossy();
        warplit_device::Error::Assembler(match log.trim() {
            "" => "the driver cannot assemble it".into(),
            log => log.into(),
        })
    })
}

/// Waits for the current context. Unlike the runtime's call, it leaves `cudaGetLastError` alone.
pub(crate) fn synchronize() -> i32 {
    // SAFETY: it takes no argument.
    unsafe { cuCtxSynchronize() }
}

/// A number for this thread's context that no other has had, even before a reset.
pub(crate) fn context_id() -> Option<u64> {
    let mut id = 0u64;
    // SAFETY: it writes one number, and null means the current context.
    (unsafe { cuCtxGetId(0, &raw mut id as usize) } == 0).then_some(id)
}

/// Whether work for `stream` would join a capture, or break another stream's.
pub(crate) fn is_capturing(stream: usize) -> bool {
    const IMPLICIT_CAPTURE: i32 = 906;
    let mut state = 0;
    // SAFETY: it writes one int, and the stream has not been destroyed.
    let status = unsafe { cuStreamIsCapturing(stream, &raw mut state as usize) };
    status == IMPLICIT_CAPTURE || state != 0
}

/// Has `stream` store `value` once its earlier work is done. `word` is mapped for the device.
pub(crate) fn write_when_reached(stream: usize, word: &'static AtomicU32, value: u32) -> i32 {
    // SAFETY: the word outlives any write, and the driver checks the stream.
    unsafe { cuStreamWriteValue32_v2(stream, word.as_ptr() as usize, value as usize, 0) }
}

pub(crate) fn new_event() -> usize {
    const NO_TIMING: usize = 2;
    let mut event = 0usize;
    // SAFETY: it writes one handle.
    unsafe { cuEventCreate(&raw mut event as usize, NO_TIMING) };
    event
}

pub(crate) fn record_event(event: usize, stream: usize) {
    // SAFETY: the event is from `new_event`, and the stream has just been used.
    unsafe { cuEventRecord(event, stream) };
}

pub(crate) fn wait_for_event(event: usize) {
    // SAFETY: the event is from `new_event`.
    unsafe { cuEventSynchronize(event) };
}

/// Copies within the device, in the order of `stream`.
pub(crate) fn copy(to: u64, from: u64, size: usize, stream: usize) {
    // SAFETY: the driver checks the addresses, none of which is the host's.
    unsafe { cuMemcpyDtoDAsync_v2(to as usize, from as usize, size, stream) };
}
