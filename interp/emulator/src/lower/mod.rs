//! Turns a kernel's NVPTX module into an object file for this CPU.
//!
//! What only a GPU has is replaced by portable code ([`portable`]), and the kernel is inlined into
//! the function of one thread. Then the places where a thread must let others run are marked
//! ([`waiting`]), each access is reported ([`watching`]) and checked ([`checks`]), arithmetic is made total ([`defuse`]), and
//! the loops over threads are added ([`entry`]).

mod checks;
mod defuse;
mod entry;
mod instructions;
mod intrinsics;
mod portable;
mod proof;
mod ptx;
mod text;
mod waiting;
mod watching;

use std::path::Path;

use inkwell::attributes::Attribute;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::targets::{FileType, TargetData, TargetMachine};
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum};
use inkwell::values::BasicMetadataValueEnum;
use serde::{Deserialize, Serialize};

use crate::run::watch::Sites;
use text::Text;
use warplit_base::checks::{Check, Checks};
use warplit_llvm::value::{Value, globals};
use warplit_llvm::{Error, backtrace, target};

/// The function of one thread, which takes the address of the kernel's arguments.
const THREAD: &str = "wl.thread";

/// What a debugger calls the first special registers.
const COORDINATES: [&str; 4] = ["threadIdx", "blockDim", "blockIdx", "gridDim"];

/// How hard to optimise. Most launches in a test take less time than optimising them would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize)]
pub(super) enum Effort {
    Quick,
    Full,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SharedVariable {
    pub(super) name: String,
    pub(super) size: usize,
}

/// What a launch must know about a kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Shape {
    /// The offset and the size of each, among the packed arguments.
    pub(super) parameters: Vec<(usize, usize)>,
    /// The static ones, in the order of their addresses.
    pub(super) shared: Vec<SharedVariable>,
    /// In a block, which `__launch_bounds__` may lower.
    pub(super) max_threads: u32,
    /// The sides that `__cluster_dims__` gives, if any.
    pub(super) cluster: Vec<u32>,
    /// Whether a thread may wait for another. If so the entry runs one thread, else whole blocks.
    pub(super) needs_fibers: bool,
    /// Whether it may spin on memory or on the clock.
    pub(super) polls: bool,
    /// Whether it tells `run::watch` of its accesses.
    pub(super) is_watched: bool,
    /// Whether it has a fence or a volatile store, by which it may tell the host of its results.
    pub(super) signals: bool,
    /// Whether it has an atomic operation whose scope takes in the host.
    pub(super) is_open_to_host: bool,
    /// Its accesses, if it is watched.
    pub(super) sites: Sites,
    pub(super) stack_size: usize,
    /// How many pairs of an address and a size the table of literals has.
    pub(super) literals: usize,
    pub(super) refusals: Vec<String>,
}

impl Shape {
    /// Of the packed arguments.
    pub(super) fn arguments_size(&self) -> usize {
        self.parameters
            .last()
            .map_or(0, |(offset, size)| offset + size)
    }

    pub(super) fn static_shared_size(&self) -> usize {
        self.shared.iter().map(|variable| variable.size).sum()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Lowered {
    #[serde(with = "serde_bytes")]
    pub(super) object: Vec<u8>,
    pub(super) shape: Shape,
}

struct Lowering<'m, 'c> {
    context: &'c Context,
    module: &'m Module<'c>,
    builder: Builder<'c>,
    layout: TargetData,
    machine: TargetMachine,
    text: Text,
    shape: Shape,
    checks: Checks,
}

type Result<T = ()> = std::result::Result<T, Error>;

pub(super) struct Job<'a> {
    pub(super) kernel: &'a str,
    /// The name to give the entry. The table of literals is named by [`literals_of`].
    pub(super) entry: &'a str,
    pub(super) sm: u32,
    pub(super) toolkit: &'a Path,
    pub(super) effort: Effort,
    pub(super) checks: Checks,
}

/// The checks that need to follow accesses.
pub(super) const WATCHED: [Check; 3] = [Check::Races, Check::Unset, Check::Sync];

pub(super) fn literals_of(entry: &str) -> String {
    format!("{entry}.literals")
}

/// `module` is linked, and its variables are bound.
pub(super) fn lower<'c>(context: &'c Context, module: &Module<'c>, job: &Job) -> Result<Lowered> {
    let machine = target::this_cpu(job.effort == Effort::Full);
    let lowering = Lowering {
        context,
        module,
        builder: context.create_builder(),
        layout: machine.get_target_data(),
        machine,
        text: Text::default(),
        shape: Shape::default(),
        checks: job.checks,
    };
    lowering.run(job)
}

impl<'c> Lowering<'_, 'c> {
    fn run(mut self, job: &Job) -> Result<Lowered> {
        self.make_portable(job)?;
        self.add_thread(job.kernel)?;
        self.link_text(&[THREAD])?;
        self.flatten()?;
        self.mark_waiting()?;
        self.shape.is_watched = WATCHED.iter().any(|&check| job.checks.has(check));
        if self.shape.is_watched {
            self.add_watching(job)?;
        }
        let proves = job.effort == Effort::Full && !self.shape.needs_fibers;
        self.add_checks(proves)?;
        self.add_entry(job.entry, proves)?;
        self.link_text(&[job.entry, &literals_of(job.entry)])?;
        self.passes("function(simplifycfg),always-inline,globaldce")?;
        if proves {
            self.keep_registers_private(job.entry)?;
        }
        self.module
            .verify()
            .map_err(|error| Error::InvalidIr(error.to_string()))?;
        self.passes(match job.effort {
            Effort::Quick => "function(early-cse,simplifycfg,loop-mssa(licm))",
            Effort::Full => "default<O2>",
        })?;
        backtrace::show_coordinates(self.module, "wl.registers", &COORDINATES);
        self.shape.stack_size = self.stack_size();
        self.shape.refusals = self.text.refusals;
        Ok(Lowered {
            object: target::emit(self.module, &self.machine, FileType::Object)?,
            shape: self.shape,
        })
    }

    fn passes(&self, pipeline: &str) -> Result {
        target::run_passes(self.module, &self.machine, pipeline)
    }

    /// Adds the functions written so far, and hides every definition but `visible`.
    fn link_text(&mut self, visible: &[&str]) -> Result {
        self.text.link_into(self.context, self.module)?;
        backtrace::complete_lines(self.module);
        for global in globals(self.module) {
            if !global.global().is_declaration() && !visible.contains(&global.name().as_str()) {
                global.global().set_linkage(Linkage::Internal);
            }
        }
        Ok(())
    }

    /// The functions that have a body.
    fn functions(&self) -> Vec<Value<'c>> {
        let all = self.module.get_functions();
        all.filter(|function| function.count_basic_blocks() > 0)
            .map(Value::of)
            .collect()
    }

    fn calls_of(&self, name: &str) -> Vec<Value<'c>> {
        let function = self.module.get_function(name);
        function.map_or(Vec::new(), |function| Value::of(function).users())
    }

    fn word(&self, number: u64) -> Value<'c> {
        Value::of(self.context.i64_type().const_int(number, false))
    }

    fn int(&self, number: u32) -> Value<'c> {
        Value::of(self.context.i32_type().const_int(number.into(), false))
    }

    /// Calls the function `name` where the builder is, and declares it if that is needed.
    fn call(
        &self,
        name: &str,
        result: Option<BasicTypeEnum<'c>>,
        arguments: &[Value<'c>],
    ) -> Result<Value<'c>> {
        if let Some(service) = text::services::declare(self.module, name) {
            return Ok(text::services::call(&self.builder, service, arguments)?);
        }
        let function = self.module.get_function(name).unwrap_or_else(|| {
            let kinds = arguments
                .iter()
                .map(|argument| argument.basic().get_type().into());
            let kinds: Vec<BasicMetadataTypeEnum> = kinds.collect();
            let kind = match result {
                Some(result) => result.fn_type(&kinds, false),
                None => self.context.void_type().fn_type(&kinds, false),
            };
            self.module.add_function(name, kind, None)
        });
        let arguments: Vec<BasicMetadataValueEnum> = arguments
            .iter()
            .map(|argument| argument.basic().into())
            .collect();
        Ok(Value::of(
            self.builder.build_call(function, &arguments, "")?,
        ))
    }

    /// The size of a stack slot or a defined variable, if it is fixed.
    fn object_size(&self, object: Value<'c>) -> Option<u64> {
        if object.is_variable() {
            let kind = BasicTypeEnum::try_from(object.global().get_value_type()).ok()?;
            return Some(self.layout.get_abi_size(&kind));
        }
        let slot = object.is_instruction().then(|| object.instruction())?;
        let size = self.layout.get_abi_size(&slot.get_allocated_type().ok()?);
        Some(size * object.operands().first()?.integer()?)
    }

    /// The size of the type in a `byval` attribute.
    fn size_by_value(&self, attribute: Attribute) -> Option<u64> {
        let kind = BasicTypeEnum::try_from(attribute.get_type_value()).ok()?;
        Some(self.layout.get_abi_size(&kind))
    }

    /// Enough for every function at once, with each of its values spilled.
    fn stack_size(&self) -> usize {
        const FOR_RECURSION: u64 = 1 << 20;
        let frame = |instruction: Value<'c>| {
            let slot = self.object_size(instruction).unwrap_or(0);
            slot + instruction.size(&self.layout).next_multiple_of(16)
        };
        let instructions = self.functions().into_iter().flat_map(Value::instructions);
        let recurses = !self.calls_of("wl.check_stack").is_empty();
        let frames: u64 = instructions.map(frame).sum();
        (frames + if recurses { FOR_RECURSION } else { 0 }) as usize
    }
}
