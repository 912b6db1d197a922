//! Code as text: `.ptx`, `.ir`, `-S` and `-emit-llvm`. None of it needs a GPU.

use inkwell::context::Context;
use inkwell::targets::FileType;

use warplit_llvm::{Kind, Library, Symbol, demangle, target};

use super::Engine;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ListingError {
    #[error("there is no PTX without -x cuda")]
    NotCuda,
    #[error("there is no code for '{0}'")]
    NoCode(String),
    #[error("there is no device code for '{0}'")]
    NoDeviceCode(String),
    #[error(transparent)]
    Device(#[from] warplit_device::Error),
    #[error(transparent)]
    Llvm(#[from] warplit_llvm::Error),
}

/// Whether `wanted` is the symbol, its name in the source, or that with its template arguments or
/// its parameters. An empty one is every name.
fn is_named(symbol: &Symbol, wanted: &str) -> bool {
    let full = demangle(&symbol.name);
    let ends_name = |at: usize| {
        let (before, after) = (&full[..at], &full[at + wanted.len()..]);
        (before.is_empty() || before.ends_with([' ', ':']))
            && !before.contains(['<', '('])
            && (after.is_empty() || after.starts_with(['<', '(']))
    };
    wanted.is_empty()
        || symbol.name == wanted
        || full.match_indices(wanted).any(|(at, _)| ends_name(at))
}

/// The IR of what is named, as Clang gave it; `None` if nothing is.
fn ir_of(library: &Library, name: &str) -> warplit_llvm::Result<Option<String>> {
    let wanted: std::collections::HashSet<_> = library
        .symbols()
        .filter(|symbol| is_named(symbol, name))
        .map(|symbol| symbol.name.as_str())
        .collect();
    let context = Context::create();
    let module = library.link(
        &context,
        &library.closure(wanted.iter().copied(), |used| !wanted.contains(used)),
    )?;
    Ok((!wanted.is_empty()).then(|| module.to_string()))
}

impl Engine {
    /// The IR of both sides, for what `name` names.
    pub(crate) fn ir(&self, name: &str) -> Result<String, ListingError> {
        let host = ir_of(self.stores.host.program().library(), name)?;
        let device = self
            .stores
            .device
            .as_ref()
            .map(|code| ir_of(&code.lock().library, name));
        let text: String = host
            .into_iter()
            .chain(device.transpose()?.flatten())
            .collect();
        if text.is_empty() && !name.is_empty() {
            return Err(ListingError::NoCode(name.into()));
        }
        Ok(text)
    }

    pub(crate) fn host_assembly(&self) -> Result<String, ListingError> {
        let (library, context) = (self.stores.host.program().library(), Context::create());
        let names = library.symbols().map(|symbol| symbol.name.as_str());
        let module = library.link(&context, &library.closure(names, |_| false))?;
        let level = self.policy.optimization;
        let machine = target::host(level);
        target::run_passes(&module, &machine, &format!("default<O{level}>"))?;
        let text = target::emit(&module, &machine, FileType::Assembly)?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    pub(crate) fn ptx(&self, name: &str) -> Result<String, ListingError> {
        let code = self
            .stores
            .device
            .as_ref()
            .ok_or(ListingError::NotCuda)?
            .lock();
        let is_wanted = |symbol: &&Symbol| match symbol.kind {
            Kind::Kernel => is_named(symbol, name),
            _ => symbol.unique && is_named(symbol, name),
        };
        let wanted: Vec<_> = code
            .library
            .symbols()
            .filter(is_wanted)
            .map(|symbol| symbol.name.clone())
            .collect();
        if wanted.is_empty() && !name.is_empty() {
            return Err(ListingError::NoDeviceCode(name.into()));
        }
        let context = Context::create();
        Ok(code.ptx(&code.optimized(&context, &code.plan_unchecked(wanted))?)?)
    }
}
