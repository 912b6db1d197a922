//! Code as text: `.ptx`, `.ir`, `-S` and `-emit-llvm`. None of it needs a GPU.

use inkwell::context::Context;
use inkwell::targets::FileType;

use super::reporter::show;
use super::{Outcome, Session};
use crate::ir::{Kind, Library, Symbol, demangle, target};
use crate::options::Action;
use crate::records::{Place, Side};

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
fn ir_of(library: &Library, name: &str) -> Result<Option<String>, String> {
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

impl Session {
    pub(super) fn show_ptx(&self, name: &str, place: &Place) -> Outcome {
        show(self.ptx(name).map_err(|why| self.error(place, why))?);
        Ok(())
    }

    pub(super) fn show_ir(&self, name: &str, place: &Place) -> Outcome {
        let text = self.ir(name).map_err(|why| self.error(place, why))?;
        if text.is_empty() && !name.is_empty() {
            return Err(self.error(place, format!("there is no code for '{name}'")));
        }
        show(text);
        Ok(())
    }

    pub(super) fn write_listing(&self) -> Result<(), String> {
        let text = match self.options.action {
            Action::Ir => self.ir("")?,
            _ => self.assembly()?,
        };
        match self.options.output.as_ref().filter(|path| *path != "-") {
            Some(path) => std::fs::write(path, text)
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?,
            None => show(text),
        }
        Ok(())
    }

    fn ir(&self, name: &str) -> Result<String, String> {
        let host = ir_of(&self.state().program.library, name)?;
        let device = self
            .cuda
            .as_ref()
            .map(|cuda| ir_of(&cuda.code.lock().library, name))
            .transpose()?;
        Ok(host.into_iter().chain(device.flatten()).collect())
    }

    fn assembly(&self) -> Result<String, String> {
        let mut text = String::new();
        if self.options.compiles(Side::Host) {
            let (state, context) = (self.state(), Context::create());
            let library = &state.program.library;
            let module = library.link(
                &context,
                &library.closure(library.symbols().map(|symbol| symbol.name.as_str()), |_| {
                    false
                }),
            )?;
            let machine = target::host(state.optimization);
            target::run_passes(
                &module,
                &machine,
                &format!("default<O{}>", state.optimization),
            )?;
            text += &String::from_utf8_lossy(&target::emit(&module, &machine, FileType::Assembly)?);
        }
        if self.cuda.is_some() && self.options.compiles(Side::Device) {
            text += &self.ptx("")?;
        }
        Ok(text)
    }

    fn ptx(&self, name: &str) -> Result<String, String> {
        let code = self
            .cuda
            .as_ref()
            .ok_or("there is no PTX without -x cuda")?
            .code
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
            return Err(format!("there is no device code for '{name}'"));
        }
        let context = Context::create();
        code.ptx(&code.optimized(&context, &code.plan_unchecked(wanted))?)
    }
}
