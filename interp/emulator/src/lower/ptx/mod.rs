//! Translates inline PTX to an LLVM function.
//!
//! Each register is a stack slot, which the optimiser promotes. A translation returns `None` for
//! what it does not know. That instruction then stops the kernel if it is reached, and so does one
//! with a modifier that its translation never asked about.

mod atomic;
mod bits;
mod clusters;
mod compare;
mod convert;
mod copies;
mod float;
mod integer;
pub(super) mod ir;
mod literal;
mod matrix;
mod mbarrier;
mod memory;
mod operands;
pub(super) mod parse;
pub(super) mod rounding;
mod texture;
mod threads;
mod tiny;
mod video;

use std::collections::HashMap;

use inkwell::basic_block::BasicBlock;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicValueEnum, FunctionValue};

use super::Result;
use crate::run::Cause;
pub(super) use float::approximate_quotient;
use ir::{Ir, Pointer};
pub(super) use matrix::BEFORE_LOADING;
use parse::{Instruction, Statement, Type};

const PREDICATE: Type = Type::unsigned(1);
const WORD: Type = Type::unsigned(32);
const LONG: Type = Type::unsigned(64);

#[derive(Clone, Copy)]
struct Register<'a> {
    slot: Pointer<'a>,
    kind: BasicTypeEnum<'a>,
}

#[derive(Clone, Copy)]
struct Label<'a> {
    block: BasicBlock<'a>,
    is_placed: bool,
}

/// What is declared between a pair of braces.
#[derive(Default)]
struct Names<'a> {
    registers: HashMap<String, Register<'a>>,
    labels: HashMap<String, Label<'a>>,
}

struct Body<'a> {
    ir: Ir<'a>,
    /// The innermost is last.
    scopes: Vec<Names<'a>>,
    carry: Pointer<'a>,
    refusals: std::cell::RefCell<&'a mut Vec<String>>,
}

/// Inline PTX, or the PTX that an intrinsic stands for.
pub(super) struct Assembly<'t> {
    pub(super) text: &'t str,
    /// In LLVM's syntax.
    pub(super) constraints: &'t str,
    /// Names the whole in a refusal, where an instruction's name would mean nothing to the user.
    pub(super) shown_as: Option<&'t str>,
}

/// The fields of a function's result, or that result alone.
pub(super) fn results_of<'a>(function: FunctionValue<'a>) -> Vec<BasicTypeEnum<'a>> {
    match function.get_type().get_return_type() {
        Some(BasicTypeEnum::StructType(fields)) => fields.get_field_types(),
        other => other.into_iter().collect(),
    }
}

/// Emits the call that stops the kernel for using `construct`.
pub(super) fn refuse(ir: Ir, refusals: &mut Vec<String>, construct: String) {
    ir.stop(Cause::Refusal, &[ir.int(64, refusals.len() as u64)]);
    refusals.push(construct);
}

/// Makes `function`, in whose first block `ir` is, do what `assembly` does.
pub(super) fn translate<'a>(
    ir: Ir<'a>,
    function: FunctionValue<'a>,
    assembly: &Assembly,
    refusals: &'a mut Vec<String>,
) -> Result {
    let mut body = Body {
        ir,
        scopes: vec![Names::default()],
        carry: ir.slot(ir.int_type(1).into()),
        refusals: refusals.into(),
    };
    body.carry.set(ir.int(1, 0).into());
    let outputs = body.bind_operands(function, assembly.constraints);
    let text = parse::clean(assembly.text);
    let statements = parse::statements(&text);
    body.declare_labels(&statements);
    for (index, statement) in statements.iter().enumerate() {
        match statement {
            Statement::Open => {
                body.scopes.push(Names::default());
                body.declare_labels(&statements[index + 1..]);
            }
            Statement::Close => body.scopes.truncate(body.scopes.len().max(2) - 1),
            Statement::Label(name) => body.place_label(name),
            Statement::Instruction(instruction) => body.statement(instruction, assembly.shown_as),
        }
    }
    body.finish(function, &outputs)
}

impl<'a> Body<'a> {
    /// Returns the registers of the outputs.
    fn bind_operands(
        &mut self,
        function: FunctionValue<'a>,
        constraints: &str,
    ) -> Vec<Register<'a>> {
        let outputs: Vec<_> = (results_of(function).into_iter().enumerate())
            .map(|(index, kind)| self.declare(format!("${index}"), kind))
            .collect();
        let mut inputs = constraints.split(',').skip(outputs.len());
        for (index, value) in function.get_param_iter().enumerate() {
            let own = self.declare(format!("${}", outputs.len() + index), value.get_type());
            own.slot.set(value);
            let tie = inputs.next().and_then(|tie| tie.parse::<usize>().ok());
            match tie.and_then(|tie| outputs.get(tie)) {
                Some(tied) if tied.kind == own.kind => tied.slot.set(value),
                Some(tied) => {
                    let bits = self.ir.bits_of(value);
                    bits.inspect(|bits| tied.slot.set(bits.as_type(tied.kind)));
                }
                None => {}
            }
        }
        outputs
    }

    fn finish(self, function: FunctionValue<'a>, outputs: &[Register<'a>]) -> Result {
        let builder = self.ir.builder;
        let values: Vec<BasicValueEnum> =
            outputs.iter().map(|out| out.slot.get(out.kind)).collect();
        match function.get_type().get_return_type() {
            None => builder.build_return(None)?,
            Some(BasicTypeEnum::StructType(_)) => builder.build_aggregate_return(&values)?,
            Some(_) => builder.build_return(Some(&values[0]))?,
        };
        // Nothing leads to what a refused instruction left unfinished.
        for block in function.get_basic_block_iter() {
            if block.get_terminator().is_none() {
                self.ir.continue_in(block);
                builder.build_unreachable()?;
            }
        }
        Ok(())
    }

    fn statement(&mut self, instruction: &Instruction, shown_as: Option<&str>) {
        if instruction.opcode.starts_with(".reg") && self.declare_registers(instruction).is_some() {
            return;
        }
        let attempt = || self.attempt(instruction, shown_as);
        match instruction.guard.map(|guard| self.read(guard, PREDICATE)) {
            None => attempt(),
            Some(Some(holds)) => self.ir.when(holds, attempt),
            Some(None) => self.refuse(format!("the guard of '{}'", instruction.opcode)),
        }
    }

    /// The instruction goes in blocks of its own, which are entered only if it could be translated.
    fn attempt(&self, instruction: &Instruction, shown_as: Option<&str>) {
        let (before, start) = (self.ir.current_block(), self.ir.new_block());
        self.ir.continue_in(start);
        let is_done = self.instruction(instruction).is_some() && instruction.is_understood();
        let end = self.ir.current_block();
        self.ir.continue_in(before);
        if is_done {
            self.ir.jump(start);
            return self.ir.continue_in(end);
        }
        let is_special = |name: &&&str| name.starts_with('%') && self.register(name).is_none();
        self.refuse(
            match (shown_as, instruction.operands.iter().find(is_special)) {
                (Some(whole), _) => whole.to_owned(),
                (_, Some(register)) if instruction.name() == "mov" => {
                    format!("the PTX register '{register}'")
                }
                _ => format!("the PTX instruction '{}'", instruction.opcode),
            },
        );
    }

    fn refuse(&self, construct: String) {
        refuse(self.ir, &mut self.refusals.borrow_mut(), construct);
    }

    fn instruction(&self, instruction: &Instruction) -> Option<()> {
        match instruction.name() {
            "" => instruction.has("pragma").then_some(()),
            "bra" => {
                instruction.ignore(&["uni"]);
                let (name, mut scopes) = (instruction.operand(0)?, self.scopes.iter().rev());
                let target = scopes.find_map(|scope| scope.labels.get(name))?;
                self.ir.jump(target.block);
                self.ir.continue_in(self.ir.new_block());
                Some(())
            }
            "mov" | "cvta" => self.move_bits(instruction),
            "cvt" => self.convert(instruction),
            "selp" | "slct" => self.select(instruction),
            "set" | "setp" => self.compare(instruction),
            "testp" => self.classify(instruction),
            "cp" => self.copy(instruction),
            "st" | "red" if instruction.has("async") => self.store_and_complete(instruction),
            "ld" | "ldu" | "st" => self.transfer(instruction),
            "atom" | "red" => self.atomic(instruction),
            "membar" | "fence" => self.fence(instruction),
            "isspacep" => self.is_in_space(instruction),
            "prefetch" | "prefetchu" | "createpolicy" | "applypriority" | "discard"
            | "setmaxnreg" | "griddepcontrol" => self.hint(instruction),
            "mapa" | "getctarank" => self.cluster(instruction),
            "barrier" if instruction.has("cluster") => self.cluster(instruction),
            "mbarrier" => self.mbarrier(instruction),
            "tex" | "tld4" => self.fetch(instruction),
            "suld" | "sust" => self.surface(instruction),
            "txq" | "suq" => self.ask_size(instruction),
            "mma" | "wmma" | "ldmatrix" | "stmatrix" | "movmatrix" => self.matrix(instruction),
            "bar" | "barrier" | "shfl" | "vote" | "match" | "redux" | "activemask" | "elect"
            | "exit" | "nanosleep" | "trap" | "brkpt" => self.threads(instruction),
            name if name.starts_with('v') => self.video(instruction),
            _ if instruction.has("b128") => None,
            _ if instruction.kind()?.is_float() => self.float(instruction),
            _ => self.integer(instruction),
        }
    }

    /// Those of the scope that `statements` begin in, since a branch may come before its label.
    fn declare_labels(&mut self, statements: &[Statement]) {
        let mut depth = 0;
        for statement in statements {
            match statement {
                Statement::Open => depth += 1,
                Statement::Close if depth == 0 => return,
                Statement::Close => depth -= 1,
                Statement::Label(name) if depth == 0 => {
                    let (block, is_placed) = (self.ir.new_block(), false);
                    let labels = &mut self.innermost().labels;
                    labels.insert((*name).to_owned(), Label { block, is_placed });
                }
                _ => {}
            }
        }
    }

    /// A name that is defined twice means its first place.
    fn place_label(&mut self, name: &str) {
        let ir = self.ir;
        if let Some(label) = self.innermost().labels.get_mut(name)
            && !std::mem::replace(&mut label.is_placed, true)
        {
            ir.jump(label.block);
            ir.continue_in(label.block);
        }
    }

    fn innermost(&mut self) -> &mut Names<'a> {
        self.scopes
            .last_mut()
            .expect("the outermost is never closed")
    }

    fn declare_registers(&mut self, declaration: &Instruction) -> Option<()> {
        let (kind, names) = declaration.declared()?;
        let kind = self.ir.int_type(kind.width()).as_basic_type_enum();
        for name in names {
            match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
                Some((stem, count)) => (0..count.parse::<u16>().ok()?)
                    .for_each(|n| _ = self.declare(format!("{stem}{n}"), kind)),
                None => _ = self.declare(name.to_owned(), kind),
            }
        }
        Some(())
    }

    fn declare(&mut self, name: String, kind: BasicTypeEnum<'a>) -> Register<'a> {
        let slot = self.ir.slot(kind);
        slot.set(kind.const_zero());
        let register = Register { slot, kind };
        self.innermost().registers.insert(name, register);
        register
    }

    fn register(&self, name: &str) -> Option<Register<'a>> {
        let mut scopes = self.scopes.iter().rev();
        scopes.find_map(|scope| scope.registers.get(name)).copied()
    }
}
