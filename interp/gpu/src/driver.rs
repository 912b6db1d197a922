//! The NVIDIA driver, through cust.
//!
//! cust links to the driver's functions by name. They are defined here instead, as forwarders into
//! `libcuda.so.1`, so that warplit starts on a machine that has none.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, CString};
use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;

use cust::sys::{self, CUjit_option};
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
    cuModuleLoadDataEx(module, image, count, options, values);
    cuCtxSynchronize();
    cuStreamWriteValue32_v2(stream, address, value, flags);
}

pub(crate) fn uuid(device: cust::device::Device) -> [u8; 16] {
    let mut uuid = [0; 16];
    // SAFETY: it writes 16 bytes.
    unsafe { cuDeviceGetUuid_v2(uuid.as_mut_ptr() as usize, device.as_raw() as usize) };
    uuid
}

/// Turns PTX into a cubin for the device of the current context.
pub(crate) fn assemble(ptx: &str) -> warplit_device::Result<Vec<u8>> {
    let link = || {
        let mut linker = cust::link::Linker::new()?;
        linker.add_ptx(format!("{ptx}\0"))?;
        linker.complete()
    };
    link().map_err(|error| {
        warplit_device::Error::Assembler(assembler_log(ptx).unwrap_or_else(|| error.to_string()))
    })
}

/// cust's linker keeps no log, so bad PTX is compiled once more for the reason.
fn assembler_log(ptx: &str) -> Option<String> {
    let (ptx, mut log) = (CString::new(ptx).ok()?, vec![0u8; 4096]);
    let mut options = [
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
        CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ];
    let mut values = [
        log.as_mut_ptr().cast(),
        std::ptr::without_provenance_mut(log.len() - 1),
    ];
    let mut module = std::ptr::null_mut();
    // SAFETY: there are two options with two values, and the log has the size given.
    unsafe {
        sys::cuModuleLoadDataEx(
            &raw mut module,
            ptx.as_ptr().cast(),
            2,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    };
    let log = CStr::from_bytes_until_nul(&log).ok()?.to_string_lossy();
    Some(log.trim().to_owned()).filter(|log| !log.is_empty())
}

/// Waits for the current context. Unlike the runtime's call, it leaves `cudaGetLastError` alone.
pub(crate) fn synchronize() -> i32 {
    // SAFETY: it takes no argument.
    unsafe { cuCtxSynchronize() }
}

/// Has `stream` store `value` once its earlier work is done. `word` is mapped for the device.
pub(crate) fn write_when_reached(stream: usize, word: &'static AtomicU32, value: u32) -> i32 {
    // SAFETY: the word outlives any write, and the driver checks the stream.
    unsafe { cuStreamWriteValue32_v2(stream, word.as_ptr() as usize, value as usize, 0) }
}
