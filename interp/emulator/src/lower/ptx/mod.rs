//! Translates inline PTX to the text of an LLVM function.
//!
//! Each register is a stack slot of 64 bits, which the optimiser promotes. A translation returns
//! `None` for what it does not know, and that instruction then stops the kernel if it is reached.

mod compare;
mod convert;
mod eight_bits;
mod float;
mod integer;
mod memory;
mod operands;
mod parse;
mod rounding;
mod threads;

use std::collections::HashMap;
use std::fmt::Write;

use parse::{Instruction, Statement, Type};

use super::text::{Signature, Text};

const PREDICATE: Type = Type::unsigned(1);
const WORD: Type = Type::unsigned(32);
const LONG: Type = Type::unsigned(64);
/// The register of the carry, by a name that no PTX can spell.
const CARRY: &str = "carry flag";

struct Body<'t> {
    module: &'t mut Text,
    slots: String,
    code: String,
    names_given: usize,
    /// By scope: the slot of each register, and the block of each label, whose name has its colon.
    scopes: Vec<HashMap<String, String>>,
}

/// Inline PTX, or the PTX that an intrinsic stands for.
pub(super) struct Assembly<'t> {
    pub(super) text: &'t str,
    /// In LLVM's syntax.
    pub(super) constraints: &'t str,
    /// Names the whole in a refusal, where an instruction's name would mean nothing to the user.
    pub(super) shown_as: Option<&'t str>,
}

/// The body of a function that does what `assembly` does.
pub(super) fn translate(module: &mut Text, signature: &Signature, assembly: &Assembly) -> String {
    let mut body = Body {
        module,
        slots: String::new(),
        code: String::new(),
        names_given: 0,
        scopes: vec![HashMap::new()],
    };
    let carry = body.declare(CARRY);
    body.emit(&format!("store i1 false, ptr {carry}"));
    let outputs = body.bind_operands(signature, assembly.constraints);
    let text = parse::clean(assembly.text);
    let statements = parse::statements(&text);
    body.declare_labels(&statements);
    for (index, statement) in statements.iter().enumerate() {
        match statement {
            Statement::Open => {
                body.scopes.push(HashMap::new());
                body.declare_labels(&statements[index + 1..]);
            }
            Statement::Close => body.scopes.truncate(body.scopes.len().max(2) - 1),
            Statement::Label(name) => body.place_label(name),
            Statement::Instruction(instruction) => body.statement(instruction, assembly.shown_as),
        }
    }
    body.finish(signature, &outputs)
}

impl Body<'_> {
    /// Returns the slots of the outputs.
    fn bind_operands(&mut self, signature: &Signature, constraints: &str) -> Vec<String> {
        let outputs: Vec<_> = (0..signature.results.len())
            .map(|index| self.declare(&format!("${index}")))
            .collect();
        let mut inputs = constraints.split(',').skip(outputs.len());
        for (index, kind) in signature.parameters.iter().enumerate() {
            let own = self.declare(&format!("${}", outputs.len() + index));
            let tied = inputs
                .next()
                .and_then(|tie| outputs.get(tie.parse::<usize>().ok()?));
            for slot in [&own].into_iter().chain(tied) {
                self.emit(&format!("store {kind} %p{index}, ptr {slot}"));
            }
        }
        outputs
    }

    fn finish(mut self, signature: &Signature, outputs: &[String]) -> String {
        let (whole, mut result) = (&signature.result, String::from("poison"));
        for (index, (kind, slot)) in signature.results.iter().zip(outputs).enumerate() {
            let part = self.value(&format!("load {kind}, ptr {slot}"));
            result = if kind == whole {
                part
            } else {
                self.value(&format!(
                    "insertvalue {whole} {result}, {kind} {part}, {index}"
                ))
            };
        }
        let result = if outputs.is_empty() { "" } else { &result };
        format!("{}{}ret {whole} {result}", self.slots, self.code)
    }

    fn statement(&mut self, instruction: &Instruction, shown_as: Option<&str>) {
        let start = self.code.len();
        if self.guarded(instruction).is_none() {
            self.code.truncate(start);
            let is_special = |name: &&&str| name.starts_with('%') && self.slot(name).is_none();
            let own = match instruction.operands.iter().find(is_special) {
                Some(register) if instruction.name() == "mov" => {
                    format!("the PTX register '{register}'")
                }
                _ => format!("the PTX instruction '{}'", instruction.opcode),
            };
            let refusal = self.module.refusal(shown_as.unwrap_or(&own));
            self.emit(&refusal);
        }
    }

    fn guarded(&mut self, instruction: &Instruction) -> Option<()> {
        let Some(guard) = instruction.guard else {
            return self.instruction(instruction);
        };
        let holds = self.read(guard, PREDICATE)?;
        let (then, after) = (self.name(), self.name());
        self.emit(&format!(
            "br i1 {holds}, label %{then}, label %{after}\n{then}:"
        ));
        self.instruction(instruction)?;
        self.emit(&format!("br label %{after}\n{after}:"));
        Some(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Option<()> {
        match instruction.name() {
            "" if instruction.has("reg") => self.declare_registers(instruction),
            "" => instruction.has("pragma").then_some(()),
            "bra" => {
                let target = self.slot(&format!("{}:", instruction.operand(0)?))?;
                let after = self.name();
                self.emit(&format!("br label %{target}\n{after}:"));
                Some(())
            }
            "mov" | "cvta" => self.move_bits(instruction),
            "cvt" => self.convert(instruction),
            "selp" => self.select(instruction),
            "set" | "setp" => self.compare(instruction),
            "ld" | "ldu" | "st" | "atom" | "red" | "cp" | "isspacep" | "membar" | "fence"
            | "prefetch" | "prefetchu" => self.memory(instruction),
            "bar" | "barrier" | "shfl" | "vote" | "match" | "redux" | "activemask" | "exit"
            | "nanosleep" | "trap" | "brkpt" | "griddepcontrol" => self.threads(instruction),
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
                    let block = self.name();
                    self.bind(format!("{name}:"), block);
                }
                _ => {}
            }
        }
    }

    /// A name that is defined twice means its first place.
    fn place_label(&mut self, name: &str) {
        let unplaced = self
            .slot(&format!("{name}:"))
            .filter(|label| !self.code.contains(&format!("\n{label}:")));
        let label = unplaced.unwrap_or_else(|| self.name());
        self.emit(&format!("br label %{label}\n{label}:"));
    }

    fn bind(&mut self, name: String, meaning: String) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name, meaning);
        }
    }

    fn declare_registers(&mut self, declaration: &Instruction) -> Option<()> {
        for operand in &declaration.operands {
            let name = operand.split_whitespace().last()?;
            match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
                Some((stem, count)) => (0..count.parse::<u16>().ok()?)
                    .for_each(|n| _ = self.declare(&format!("{stem}{n}"))),
                None => _ = self.declare(name),
            }
        }
        Some(())
    }

    fn declare(&mut self, register: &str) -> String {
        let slot = format!("%{}", self.name());
        // Wide enough for any operand.
        let _ = writeln!(
            self.slots,
            "{slot} = alloca [2 x i64], align 16\nstore i64 0, ptr {slot}"
        );
        self.bind(register.to_owned(), slot.clone());
        slot
    }

    fn slot(&self, register: &str) -> Option<String> {
        let mut scopes = self.scopes.iter().rev();
        scopes.find_map(|scope| scope.get(register)).cloned()
    }

    fn name(&mut self) -> String {
        self.names_given += 1;
        format!("v{}", self.names_given)
    }

    fn emit(&mut self, line: &str) {
        let _ = writeln!(self.code, "{line}");
    }

    /// Emits instructions separated by `;`, in which `#0` to `#9` are the results of the earlier
    /// ones. Returns the result of the last.
    fn value(&mut self, instructions: &str) -> String {
        let mut results: Vec<String> = Vec::new();
        for instruction in instructions.split(';') {
            let mut line = instruction.to_owned();
            for (index, result) in results.iter().enumerate() {
                line = line.replace(&format!("#{index}"), result);
            }
            let result = format!("%{}", self.name());
            self.emit(&format!("{result} = {line}"));
            results.push(result);
        }
        results.pop().unwrap_or_default()
    }

    fn move_bits(&mut self, instruction: &Instruction) -> Option<()> {
        let kind = instruction.kind()?;
        let [value] = self.sources(instruction, kind)?;
        self.write(instruction.operand(0)?, kind, &value)
    }

    fn select(&mut self, instruction: &Instruction) -> Option<()> {
        let kind = instruction.kind()?;
        let [result, a, b, condition] = &instruction.operands[..] else {
            return None;
        };
        let (a, b) = (self.read(a, kind)?, self.read(b, kind)?);
        let condition = self.read(condition, PREDICATE)?;
        let value = self.value(&format!("select i1 {condition}, {kind} {a}, {kind} {b}"));
        self.write(result, kind, &value)
    }
}
