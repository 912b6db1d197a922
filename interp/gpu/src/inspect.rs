//! Reads device memory for the printer. It asks the driver, which checks each range and leaves
//! `cudaGetLastError` alone.
#![allow(unsafe_code)]

use std::ffi::c_void;

use crate::driver;

const MEMORY_TYPE_ATTRIBUTE: i32 = 2;
const DEVICE_MEMORY: u32 = 2;

pub(crate) fn is_device_memory(address: usize) -> bool {
    type GetAttribute = unsafe extern "C" fn(*mut u32, i32, usize) -> i32;
    let Some(function) = driver::function("cuPointerGetAttribute") else {
        return false;
    };
    let mut kind = 0;
    // SAFETY: that is its signature. It only looks the address up, and writes one int.
    let status = unsafe {
        std::mem::transmute::<usize, GetAttribute>(function)(
            &raw mut kind,
            MEMORY_TYPE_ATTRIBUTE,
            address,
        )
    };
    status == 0 && kind == DEVICE_MEMORY
}

/// `None` unless all of it is device memory.
pub(crate) fn read(address: usize, size: usize) -> Option<Vec<u8>> {
    type Download = unsafe extern "C" fn(*mut c_void, usize, usize) -> i32;
    let last = address.checked_add(size.saturating_sub(1))?;
    let function = driver::function("cuMemcpyDtoH_v2")
        .filter(|_| is_device_memory(address) && is_device_memory(last))?;
    let mut bytes = vec![0u8; size];
    // SAFETY: that is its signature, and `bytes` has room for what it writes.
    let status = unsafe {
        std::mem::transmute::<usize, Download>(function)(bytes.as_mut_ptr().cast(), address, size)
    };
    (status == 0).then_some(bytes)
}
