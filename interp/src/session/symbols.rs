//! Where the symbols that a script uses and does not define come from.

use std::collections::HashMap;

use super::callbacks;
use crate::device::Device;
use crate::host::{Libraries, Outside, destructors};
use crate::ir::{DSO_HANDLE, Symbol};

pub(super) struct Symbols<'s> {
    pub(super) libraries: &'s Libraries,
    pub(super) device: Option<&'s dyn Device>,
    pub(super) stand_ins: &'s HashMap<String, String>,
}

impl Outside for Symbols<'_> {
    fn resolve(&mut self, name: &str) -> Option<usize> {
        if let Some(input) = name.strip_prefix(DSO_HANDLE) {
            return input.parse().ok().map(destructors::handle_of);
        }
        callbacks::find(name)
            .or_else(|| self.device?.runtime_function(name))
            .or_else(|| self.libraries.symbol(name))
            .or_else(|| Libraries::process_symbol(name))
    }

    fn replace(&mut self, variable: &Symbol) -> Result<Option<usize>, String> {
        if let Some(device) = self.device.filter(|_| variable.managed) {
            return device
                .managed_variable(self.stand_ins.get(&variable.name).unwrap_or(&variable.name))
                .map(Some);
        }
        // A template's static member is one object in the script and in a library.
        Ok(if variable.unique {
            None
        } else {
            self.libraries.symbol(&variable.name)
        })
    }
}
