//! Turns a kernel's NVPTX module into an object file for this CPU.
//!
//! What only a GPU has is replaced by portable code ([`portable`]), and the kernel is inlined into
//! the function of one thread. Then the places where a thread must let others run are marked
//! ([`waiting`]), each access is reported ([`watching`]) and checked ([`checks`]), arithmetic is made total ([`defuse`]), and
//! the loops over threads are added ([`entry`]), or the function is widened to a warp ([`lockstep`]).

mod bounds;
mod checks;
mod defuse;
mod entry;
mod helpers;
mod instructions;
mod intrinsics;
mod lockstep;
mod nested;
mod portable;
mod ptx;
mod shape;
mod text;
mod waiting;
mod watching;

use std::path::Path;

use inkwell::attributes::Attribute;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::targets::{FileType, TargetData, TargetMachine};
use inkwell::types::BasicTypeEnum;
use serde::{Deserialize, Serialize};

use crate::geometry::Dim3;
use crate::run::CLUSTER_INDEX;
pub(super) use shape::Shape;
use shape::SharedVariable;
use text::Text;
use warplit_base::checks::{Check, Checks};
use warplit_llvm::emit::Emitter;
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

/// How one version of a kernel is compiled. The fields are those of a [`Job`].
#[derive(Clone, Copy, PartialEq, Serialize)]
pub(super) struct Recipe {
    pub(super) effort: Effort,
    pub(super) lockstep: Option<Dim3>,
    pub(super) checks: Checks,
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
    /// The size of block, if warps are to run in lockstep where they can.
    pub(super) lockstep: Option<Dim3>,
    pub(super) checks: Checks,
}

/// The checks that need to follow accesses.
pub(super) const WATCHED: [Check; 3] = [Check::Races, Check::Unset, Check::Sync];

pub(super) fn literals_of(entry: &str) -> String {
    format!("{entry}.literals")
}

/// `module` is linked, and its variables are bound.
pub(super) fn lower<'c>(context: &'c Context, module: &Module<'c>, job: &Job) -> Result<Lowered> {
    let attempt = |module: &Module<'c>, lockstep, unrolls| {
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
        lowering.run(job, lockstep, unrolls)
    };
    if job.lockstep.is_some() && module.verify().is_ok() {
        for unrolls in [true, false] {
            if let Some(lowered) = attempt(&module.clone(), job.lockstep, unrolls)? {
                return Ok(lowered);
            }
        }
    }
    Ok(attempt(module, None, false)?.expect("any kernel can run a thread at a time"))
}

impl<'c> Lowering<'_, 'c> {
    /// `None` if the kernel cannot run in lockstep.
    fn run(mut self, job: &Job, lockstep: Option<Dim3>, unrolls: bool) -> Result<Option<Lowered>> {
        self.make_portable(job)?;
        self.add_thread(job.kernel)?;
        self.link_text(&[THREAD])?;
        self.flatten()?;
        self.survey();
        self.mark_waiting()?;
        self.shape.is_watched = WATCHED.iter().any(|&check| job.checks.has(check));
        if self.shape.is_watched {
            self.add_watching(job)?;
        }
        self.add_checks()?;
        self.shape.instructions = self.size();
        match lockstep {
            Some(block) if !self.add_lockstep_entry(job.entry, block, unrolls)? => return Ok(None),
            Some(_) => {}
            None => self.add_entry(job.entry),
        }
        self.define_checked();
        self.link_text(&[job.entry, &literals_of(job.entry)])?;
        self.verify()?;
        self.passes("function(simplifycfg),always-inline,globaldce")?;
        self.expand_atomic_sums()?;
        match (lockstep, job.effort) {
            (Some(block), _) => self.optimise_lockstep(job.entry, block)?,
            (_, Effort::Quick) => self.passes("function(early-cse,simplifycfg,loop-mssa(licm))")?,
            (_, Effort::Full) => self.passes("default<O2>")?,
        }
        backtrace::show_coordinates(self.module, "wl.registers", &COORDINATES);
        self.shape.stack_size += self.stack_size();
        self.shape.refusals = self.text.refusals;
        Ok(Some(Lowered {
            object: target::emit(self.module, &self.machine, FileType::Object)?,
            shape: self.shape,
        }))
    }

    /// It writes where the builder is.
    fn emit(&self) -> Emitter<'_, 'c> {
        Emitter::new(&self.builder, self.module)
    }

    /// How many instructions the module has.
    fn size(&self) -> u32 {
        let counts = self
            .functions()
            .into_iter()
            .map(|it| it.instructions().len());
        counts.sum::<usize>() as u32
    }

    /// Notes whether the kernel reads the registers of its cluster, or uses tensor cores.
    fn survey(&mut self) {
        let all = self.functions().into_iter().flat_map(Value::instructions);
        let mut registers = all.filter_map(|it| self.register_read_by(it));
        let knows = registers.any(|index| index >= Some(CLUSTER_INDEX));
        drop(registers);
        self.shape.knows_cluster = knows;
        self.shape.uses_tensor_cores = !self.calls_of("wl.multiply").is_empty();
    }

    /// If `instruction` reads a special register: its position among them, if that is fixed.
    fn register_read_by(&self, instruction: Value<'c>) -> Option<Option<usize>> {
        let is_load = instruction.opcode() == Some(llvm_sys::LLVMOpcode::LLVMLoad);
        let address = is_load.then(|| instruction.operands()[0])?;
        let (base, offset) = watching::offset_from(address, &self.layout);
        let is_word =
            |offset: &usize| offset.is_multiple_of(4) && instruction.size(&self.layout) == 4;
        (base.calls("wl.registers")).then(|| offset.filter(is_word).map(|offset| offset / 4))
    }

    fn verify(&self) -> Result {
        let outcome = self.module.verify();
        outcome.map_err(|error| Error::InvalidIr(error.to_string()))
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
        let kinds: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let function = helpers::declare(self.module, name, result, &kinds);
        Ok(self.emit().call(function, arguments))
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
