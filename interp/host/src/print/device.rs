//! Reads a value wherever it lives: on the host, in device memory, or in a device variable.

use super::{INVALID, Printer, memory};

/// The most that any type of CUDA's asks for.
const ALIGNMENT: usize = 128;

/// What the printer knows of a device.
pub trait DeviceMemory {
    /// Whether `address` is in the host stub of a device variable, whose own bytes mean nothing.
    fn is_stub(&self, address: usize) -> bool;

    /// Whether `address` is in device memory. It does not wait for the device.
    fn holds(&self, address: usize) -> bool;

    /// Copies from device memory, or from the variable of a host stub.
    fn read(&self, address: usize, size: usize) -> Option<Vec<u8>>;
}

impl Printer {
    fn is_stub(&self, address: usize) -> bool {
        self.device.iter().any(|device| device.is_stub(address))
    }

    /// Whether it is valid, and yet host code cannot use it.
    pub(super) fn is_on_device(&self, address: usize) -> bool {
        self.device.iter().any(|device| {
            device.is_stub(address) || (memory::read(address, 1).is_none() && device.holds(address))
        })
    }

    /// `None` unless all of it can be read.
    pub(super) fn read(&self, address: usize, size: usize) -> Option<Vec<u8>> {
        let from_host = (!self.is_stub(address)).then(|| memory::read(address, size));
        from_host
            .flatten()
            .or_else(|| self.device.as_ref()?.read(address, size))
    }

    /// Calls `show` with an address at which host code finds the value.
    pub(super) fn on_host(&self, address: usize, size: usize, show: impl FnOnce(usize)) {
        if !self.is_on_device(address) {
            return show(address);
        }
        let Some(bytes) = self.read(address, size) else {
            return self.unreadable(address);
        };
        let mut copy = vec![0; size + ALIGNMENT];
        let start = copy.as_ptr().align_offset(ALIGNMENT);
        copy[start..start + size].copy_from_slice(&bytes);
        show(copy[start..].as_mut_ptr() as usize);
    }

    pub(super) fn unreadable(&self, address: usize) {
        match self.is_on_device(address) {
            true => self.write(format!("@{address:#x} <unreadable device memory>")),
            false => self.write(format!("@{address:#x}{INVALID}")),
        }
    }

    pub(super) fn address_text(&self, address: usize) -> String {
        match address {
            0 => "nullptr".into(),
            _ if memory::read(address, 1).is_some() || self.is_on_device(address) => {
                format!("{address:#x}")
            }
            _ => format!("{address:#x}{INVALID}"),
        }
    }
}
