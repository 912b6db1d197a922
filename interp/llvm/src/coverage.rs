//! Makes a package count what runs.
#![allow(unsafe_code)]

use std::collections::HashSet;

use inkwell::context::Context;

pub use crate::ffi::{Probe, ProbeKind};
use crate::{Error, Kind, Package, Result, Symbol, edit, ffi, write};

impl Package {
    /// Adds an array of 64-bit counters named `counters`, for the code that has source lines
    /// outside the `excluded` folders. A function's probes follow the one of its own.
    pub fn add_counters(
        &mut self,
        counters: &str,
        excluded: &[&str],
        keeps_lines: bool,
    ) -> Result<Vec<Probe>> {
        if self.bitcode.is_empty() {
            return Ok(Vec::new());
        }
        let context = Context::create();
        let all: Vec<_> = self.symbols.iter().map(|own| own.name.as_str()).collect();
        let module = edit::extract(&context, &self.bitcode, &all).ok_or(Error::DamagedBitcode)?;
        // SAFETY: the module is live.
        let probes = unsafe { ffi::add_counters(module.as_mut_ptr().cast(), counters, excluded) };
        if !keeps_lines {
            module.strip_debug_info();
        }
        self.bitcode = write::bitcode(&module);
        let counted: HashSet<_> = probes.iter().map(|probe| &probe.symbol).collect();
        for symbol in &mut self.symbols {
            if counted.contains(&symbol.name) {
                symbol.uses.push(counters.into());
            }
        }
        self.symbols.extend((!probes.is_empty()).then(|| Symbol {
            name: counters.into(),
            kind: Kind::Variable,
            ..Symbol::default()
        }));
        Ok(probes)
    }
}
