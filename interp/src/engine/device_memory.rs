//! Lets the printer read a device's memory, and its variables through their host stubs.

use std::sync::Arc;

use warplit_device::{Device, SharedCode};
use warplit_host::print::DeviceMemory;

pub(super) struct DeviceView {
    pub(super) code: SharedCode,
    pub(super) device: Arc<dyn Device>,
}

impl DeviceMemory for DeviceView {
    fn is_stub(&self, address: usize) -> bool {
        self.code.lock().variable_at(address).is_some()
    }

    fn holds(&self, address: usize) -> bool {
        self.device.holds(address)
    }

    fn read(&self, address: usize, size: usize) -> Option<Vec<u8>> {
        let variable = self.code.lock().variable_at(address);
        let address = match variable {
            Some((name, offset)) => self.device.variable_address(&name)? + offset,
            None => address,
        };
        self.device.read(address, size)
    }
}
