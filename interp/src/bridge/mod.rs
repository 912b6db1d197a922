//! The Rust side of `bridge/bridge.h`.
#![allow(unsafe_code)]

pub(crate) mod frontend;
pub(crate) mod guard;

use std::ffi::c_void;
use std::marker::PhantomData;

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a> {
    data: *const u8,
    size: usize,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Bytes<'a> {
    pub(crate) fn of(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        Self {
            data: bytes.as_ptr(),
            size: bytes.len(),
            borrow: PhantomData,
        }
    }
}

#[repr(C)]
pub(crate) struct Sink {
    state: *mut c_void,
    write: extern "C" fn(*mut c_void, Bytes),
}

/// Gives `call` a sink, and returns each piece that was written to it.
pub(crate) fn collect<T>(call: impl FnOnce(Sink) -> T) -> (T, Vec<Vec<u8>>) {
    extern "C" fn push(state: *mut c_void, bytes: Bytes) {
        let piece = match bytes.size {
            0 => &[],
            // SAFETY: the bridge passes a live buffer of that size.
            size => unsafe { std::slice::from_raw_parts(bytes.data, size) },
        };
        // SAFETY: `state` is the vector below, and the bridge never keeps a sink past its call.
        unsafe { (*state.cast::<Vec<Vec<u8>>>()).push(piece.to_vec()) }
    }
    let mut pieces: Vec<Vec<u8>> = Vec::new();
    let result = call(Sink {
        state: (&raw mut pieces).cast(),
        write: push,
    });
    (result, pieces)
}
