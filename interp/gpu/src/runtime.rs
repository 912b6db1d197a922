//! The calls that we make into libcudart ourselves.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};
use std::mem::ManuallyDrop;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::driver;
use warplit_base::toolkit::Toolkit;

pub(crate) struct Runtime {
    library: ManuallyDrop<Library>,
    /// The modules that we registered with it.
    modules: Mutex<Vec<usize>>,
}

/// Calls a function of the runtime whose arguments are all integers or pointers.
macro_rules! call {
    ($runtime:expr, $name:literal($($argument:expr),*) $(-> $result:ty)?) => {{
        type Function = unsafe extern "C" fn($(call!(@word $argument)),*) $(-> $result)?;
        let function = $runtime.library.get::<Function>($name.as_bytes());
        function.expect("libcudart 12 and later has it")($($argument as usize),*)
    }};
    (@word $argument:expr) => { usize };
}

/// While it lives, this thread's calls do not disturb a stream capture.
pub(crate) struct OutsideCapture<'r> {
    runtime: &'r Runtime,
    mode_before: i32,
}

impl Drop for OutsideCapture<'_> {
    fn drop(&mut self) {
        self.runtime.exchange_capture_mode(self.mode_before);
    }
}

/// The runtime keeps what is registered, so all of it is leaked.
fn leak_name(name: &str) -> *const c_char {
    CString::new(name).unwrap_or_default().into_raw()
}

impl Runtime {
    pub(crate) fn load(toolkit: &Toolkit) -> Result<Self, libloading::Error> {
        let path = toolkit.shared_object("cudart");
        let path = path.unwrap_or_else(|| format!("libcudart.so.{}", toolkit.version().0).into());
        // SAFETY: its initialisers have no precondition. It is never unloaded.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL) };
        library.map(|library| Self {
            library: ManuallyDrop::new(library),
            modules: Mutex::default(),
        })
    }

    pub(crate) fn function(&self, name: &str) -> Option<usize> {
        // SAFETY: the symbol is read as an address alone.
        unsafe {
            self.library
                .get::<usize>(name.as_bytes())
                .ok()
                .map(|address| *address)
        }
    }

    /// The error's text, and then its name.
    pub(crate) fn describe(&self, status: i32) -> String {
        // SAFETY: both return a static string for any number.
        let [text, name] = unsafe {
            [
                call!(self, "cudaGetErrorString"(status) -> *const c_char),
                call!(self, "cudaGetErrorName"(status) -> *const c_char),
            ]
            .map(|text| CStr::from_ptr(text).to_string_lossy())
        };
        format!("{text} ({name})")
    }

    pub(crate) fn try_context(&self) -> i32 {
        // SAFETY: freeing null does nothing but start the runtime.
        unsafe { call!(self, "cudaFree"(0) -> i32) }
    }

    pub(crate) fn create_context(&self) -> Option<()> {
        (self.try_context() == 0).then_some(())
    }

    pub(crate) fn current_device(&self) -> i32 {
        let mut device = 0;
        // SAFETY: it writes one int.
        unsafe { call!(self, "cudaGetDevice"(&raw mut device) -> i32) };
        device
    }

    pub(crate) fn set_device(&self, device: i32) {
        // SAFETY: the runtime checks the number.
        unsafe { call!(self, "cudaSetDevice"(device) -> i32) };
    }

    pub(crate) fn current_sm(&self) -> Option<u32> {
        const MAJOR: usize = 75;
        const MINOR: usize = 76;
        let device = self.current_device();
        let [major, minor] = [MAJOR, MINOR].map(|attribute| {
            let mut value = 0u32;
            // SAFETY: it writes one int.
            let status = unsafe {
                call!(self, "cudaDeviceGetAttribute"(&raw mut value, attribute, device) -> i32)
            };
            (status == 0).then_some(value)
        });
        Some(major? * 10 + minor?)
    }

    pub(crate) fn outside_capture(&self) -> OutsideCapture<'_> {
        const RELAXED: i32 = 2;
        OutsideCapture {
            runtime: self,
            mode_before: self.exchange_capture_mode(RELAXED),
        }
    }

    fn exchange_capture_mode(&self, mut mode: i32) -> i32 {
        // SAFETY: it reads and writes one int.
        unsafe { call!(self, "cudaThreadExchangeStreamCaptureMode"(&raw mut mode) -> i32) };
        mode
    }

    /// The driver's number for the context that the runtime's next call will use.
    pub(crate) fn context_id(&self) -> Option<u64> {
        driver::context_id().or_else(|| {
            let _capture = self.outside_capture();
            self.create_context().and(driver::context_id())
        })
    }

    /// Zeroed host memory that the device can write to; empty if there is none.
    pub(crate) fn mapped_words(&self, count: usize) -> &'static [AtomicU32] {
        const MAPPED: usize = 2;
        let mut start: *mut AtomicU32 = std::ptr::null_mut();
        // SAFETY: on success `start` has room for `count` words, until the device is reset.
        unsafe {
            if call!(self, "cudaHostAlloc"(&raw mut start, count * 4, MAPPED) -> i32) != 0 {
                return &[];
            }
            start.write_bytes(0, count);
            std::slice::from_raw_parts(start, count)
        }
    }

    /// Copies on a stream of its own, so it waits for none of the script's work.
    pub(crate) fn upload(&self, address: u64, bytes: &[u8]) -> Option<()> {
        // SAFETY: `bytes` outlives the copy, and the variable has their size.
        unsafe { self.copy_aside(address, bytes.as_ptr() as u64, bytes.len()) }
    }

    /// The same from one variable to another.
    pub(crate) fn copy_variable(&self, to: u64, from: u64, size: usize) -> Option<()> {
        // SAFETY: both are the device's, and the runtime checks them.
        unsafe { self.copy_aside(to, from, size) }
    }

    /// # Safety
    /// Whichever address is the host's must have `size` bytes.
    unsafe fn copy_aside(&self, to: u64, from: u64, size: usize) -> Option<()> {
        const NON_BLOCKING: usize = 1;
        const ANY_DIRECTION: usize = 4;
        let mut stream = 0usize;
        // SAFETY: the copy is waited for.
        let statuses = unsafe {
            [
                call!(self, "cudaStreamCreateWithFlags"(&raw mut stream, NON_BLOCKING) -> i32),
                call!(self, "cudaMemcpyAsync"(to, from, size, ANY_DIRECTION, stream) -> i32),
                call!(self, "cudaStreamSynchronize"(stream) -> i32),
                call!(self, "cudaStreamDestroy"(stream) -> i32),
            ]
        };
        (statuses == [0; 4]).then_some(())
    }

    pub(crate) fn set_attribute(&self, kernel: usize, attribute: i32, value: i32) {
        // SAFETY: the runtime checks all three.
        unsafe { call!(self, "cudaFuncSetAttribute"(kernel, attribute, value) -> i32) };
    }

    fn register(&self, fatbin: Vec<u64>, contents: impl FnOnce(usize)) -> usize {
        let wrapper = Box::leak(Box::new([
            0x4662_43b1 | 1 << 32,
            fatbin.leak().as_ptr() as u64,
            0,
        ]));
        // SAFETY: the wrapper and the fatbin are well formed, and live for ever.
        unsafe {
            let module = call!(self, "__cudaRegisterFatBinary"(wrapper.as_ptr()) -> usize);
            contents(module);
            call!(self, "__cudaRegisterFatBinaryEnd"(module));
            self.modules
                .lock()
                .into_iter()
                .for_each(|mut modules| modules.push(module));
            module
        }
    }

    pub(crate) fn unregister_all(&self) {
        for module in self
            .modules
            .lock()
            .map(|mut modules| std::mem::take(&mut *modules))
            .unwrap_or_default()
        {
            // SAFETY: we registered it, and none of its kernels is running.
            unsafe { call!(self, "__cudaUnregisterFatBinary"(module)) };
        }
    }

    /// For the functions that take one handle, or nothing, and return a status.
    pub(crate) fn call_with(&self, function: &str, handle: usize) -> i32 {
        // SAFETY: the runtime checks the handle.
        unsafe {
            self.library
                .get::<unsafe extern "C" fn(usize) -> i32>(function.as_bytes())
                .map_or(1, |function| function(handle))
        }
    }

    /// `constants` are the handle, name and size of each variable in its constant memory.
    pub(crate) fn register_kernel(
        &self,
        fatbin: Vec<u64>,
        handle: usize,
        name: &str,
        constants: &[(usize, String, usize)],
    ) {
        let name = leak_name(name);
        // SAFETY: the handles are only compared, and the names live for ever.
        self.register(fatbin, |module| unsafe {
            call!(
                self,
                "__cudaRegisterFunction"(module, handle, name, name, -1isize, 0, 0, 0, 0, 0)
            );
            for (handle, name, size) in constants {
                let name = leak_name(name);
                call!(
                    self,
                    "__cudaRegisterVar"(module, *handle, name, name, 0, *size, 1, 0)
                );
            }
        });
    }

    /// Where a registered variable is on the current device.
    pub(crate) fn symbol_address(&self, handle: usize) -> Option<u64> {
        let mut address = 0u64;
        // SAFETY: it writes one pointer.
        let status =
            unsafe { call!(self, "cudaGetSymbolAddress"(&raw mut address, handle) -> i32) };
        (status == 0).then_some(address)
    }

    /// Returns the variable's address on the current device.
    pub(crate) fn register_variable(
        &self,
        fatbin: Vec<u64>,
        handle: usize,
        name: &str,
        size: usize,
    ) -> Option<u64> {
        let name = leak_name(name);
        // SAFETY: as for a kernel.
        self.register(fatbin, |module| unsafe {
            call!(
                self,
                "__cudaRegisterVar"(module, handle, name, name, 0, size, 0, 0)
            )
        });
        self.symbol_address(handle)
    }

    pub(crate) fn register_managed(
        &self,
        fatbin: Vec<u64>,
        name: &str,
        size: usize,
    ) -> Option<u64> {
        let (name, address) = (leak_name(name), Box::into_raw(Box::new(0u64)));
        // SAFETY: as for a kernel; and the runtime writes one pointer to a box that lives for ever.
        unsafe {
            let module = self.register(fatbin, |module| {
                call!(
                    self,
                    "__cudaRegisterManagedVar"(module, address, name, name, 0, size, 0, 0)
                );
            });
            call!(self, "__cudaInitModule"(module) -> u8);
            Some(address.read_volatile()).filter(|&address| address != 0)
        }
    }
}
