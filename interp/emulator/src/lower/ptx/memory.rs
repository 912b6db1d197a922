//! PTX's loads, stores and atomics. All state spaces share one range of addresses.

use super::parse::{self, Class, Instruction, Type};
use super::{Body, LONG, PREDICATE, WORD};

impl Body<'_> {
    pub(super) fn memory(&mut self, instruction: &Instruction) -> Option<()> {
        if instruction
            .one_of(&["param", "async", "bulk", "mbarrier"])
            .is_some()
        {
            return self.copy_async(instruction);
        }
        match instruction.name() {
            "ld" | "ldu" | "st" => return self.transfer(instruction),
            "atom" | "red" => return self.atomic(instruction),
            "isspacep" => return self.is_in_space(instruction),
            "membar" | "fence" => self.emit("fence seq_cst"),
            "prefetch" | "prefetchu" => {}
            _ => return None,
        }
        Some(())
    }

    /// The pointer for `[base + offset]`.
    fn address(&mut self, operand: &str) -> Option<String> {
        let inner = operand.strip_prefix('[')?.strip_suffix(']')?;
        let (base, offset) = inner.split_once('+').unwrap_or((inner, "0"));
        let (slot, offset) = (self.slot(base.trim())?, self.read(offset.trim(), WORD)?);
        Some(self.value(&format!(
            "load ptr, ptr {slot}; getelementptr i8, ptr #0, i32 {offset}"
        )))
    }

    fn transfer(&mut self, instruction: &Instruction) -> Option<()> {
        let (kind, storing) = (instruction.kind()?, instruction.name() == "st");
        let address = self.address(instruction.operand(usize::from(!storing))?)?;
        let data = instruction.operand(usize::from(storing))?;
        let parts = match instruction.one_of(&["v2", "v4", "v8"]) {
            Some(_) => parse::vector(data)?,
            None => vec![data],
        };
        let size = parts.len() as u32 * kind.width() / 8;
        if !size.is_power_of_two() {
            return None;
        }
        if kind.bits == 128 {
            return self.transfer_wide(storing, &address, data);
        }
        // One access, so that no other block sees half of it.
        let whole = format!("<{} x {kind}>", parts.len());
        let orders = [
            "volatile", "relaxed", "acquire", "release", "mmio", "cv", "cg",
        ];
        let (volatile, fence) = match instruction.one_of(&orders) {
            Some(_) => ("volatile", "fence acq_rel"),
            None => ("", ""),
        };
        if storing {
            let mut value = String::from("poison");
            for (index, part) in parts.iter().enumerate() {
                let part = self.read(part, kind)?;
                value = self.value(&format!(
                    "insertelement {whole} {value}, {kind} {part}, i32 {index}"
                ));
            }
            self.emit(&format!(
                "{fence}\nstore {volatile} {whole} {value}, ptr {address}, align {size}"
            ));
            return Some(());
        }
        let value = self.value(&format!(
            "load {volatile} {whole}, ptr {address}, align {size}"
        ));
        self.emit(fence);
        parts.iter().enumerate().try_for_each(|(index, part)| {
            let element = self.value(&format!("extractelement {whole} {value}, i32 {index}"));
            self.write(part, kind, &element)
        })
    }

    /// This processor would split a plain access of 128 bits.
    fn transfer_wide(&mut self, storing: bool, address: &str, data: &str) -> Option<()> {
        let kind = Type::unsigned(128);
        if storing {
            let value = self.read(data, kind)?;
            self.emit(&format!(
                "store atomic i128 {value}, ptr {address} seq_cst, align 16"
            ));
            return Some(());
        }
        let value = self.value(&format!(
            "load atomic i128, ptr {address} seq_cst, align 16"
        ));
        self.write(data, kind, &value)
    }

    /// Each element of a vector is atomic by itself.
    fn atomic(&mut self, instruction: &Instruction) -> Option<()> {
        let kind = instruction.kind()?;
        let (result, operands) = match (instruction.name(), &instruction.operands[..]) {
            ("atom", [result, rest @ ..]) => (*result, rest),
            (_, all) => ("_", all),
        };
        let (start, given) = (self.address(operands.first()?)?, *operands.get(1)?);
        if instruction.one_of(&["release", "acq_rel"]).is_some() {
            self.emit("fence release");
        }
        let [results, values] =
            [result, given].map(|operand| parse::vector(operand).unwrap_or(vec![operand]));
        for (index, value) in values.into_iter().enumerate() {
            let address = self.value(&format!("getelementptr {kind}, ptr {start}, i32 {index}"));
            let value = self.read(value, kind)?;
            let old = self.update(instruction, &address, &value)?;
            self.write(results.get(index).unwrap_or(&"_"), kind, &old)?;
        }
        Some(())
    }

    /// Returns the old value.
    fn update(&mut self, instruction: &Instruction, address: &str, value: &str) -> Option<String> {
        let kind = instruction.kind()?;
        let operations = [
            "cas", "exch", "add", "and", "or", "xor", "min", "max", "inc", "dec",
        ];
        let update = |operation: &str| {
            format!("atomicrmw {operation} ptr {address}, {kind} {value} seq_cst")
        };
        let steps = match instruction.one_of(&operations)? {
            "cas" => {
                let new = self.read(instruction.operand(3)?, kind)?;
                format!(
                    "cmpxchg ptr {address}, {kind} {value}, {kind} {new} seq_cst seq_cst; \
                     extractvalue {{{kind}, i1}} #0, 0"
                )
            }
            "exch" => update("xchg"),
            "add" if kind.is_float() => {
                let real = stored_as(kind);
                format!(
                    "bitcast {kind} {value} to {real}; \
                     atomicrmw fadd ptr {address}, {real} #0 seq_cst; bitcast {real} #1 to {kind}"
                )
            }
            _ if kind.is_float() => return None,
            "inc" => update("uinc_wrap"),
            "dec" => update("udec_wrap"),
            name @ ("min" | "max") => update(&format!("{}{name}", kind.by_sign("", "u"))),
            name => update(name),
        };
        Some(self.value(&steps))
    }

    /// The copy is done at once, so there is nothing to wait for.
    fn copy_async(&mut self, instruction: &Instruction) -> Option<()> {
        match instruction
            .opcode
            .strip_prefix("cp.async.")?
            .split('.')
            .next()?
        {
            "commit_group" | "wait_group" | "wait_all" => return Some(()),
            "ca" | "cg" if instruction.operands.len() <= 4 => {}
            _ => return None,
        }
        let (to, from) = (instruction.operand(0)?, instruction.operand(1)?);
        let (to, from) = (self.address(to)?, self.address(from)?);
        let size = self.read(instruction.operand(2)?, WORD)?;
        let given = self.read(instruction.operands.last()?, WORD)?;
        let rest = self.value(&format!("getelementptr i8, ptr {to}, i32 {given}"));
        let left = self.value(&format!("sub i32 {size}, {given}"));
        self.emit(&format!(
            "call void @llvm.memset.p0.i32(ptr {rest}, i8 0, i32 {left}, i1 false)
             call void @llvm.memcpy.p0.p0.i32(ptr {to}, ptr {from}, i32 {given}, i1 false)"
        ));
        Some(())
    }

    fn is_in_space(&mut self, instruction: &Instruction) -> Option<()> {
        let spaces = ["global", "shared", "local"];
        let asked = instruction.modifiers().next()?.trim_end_matches("::cta");
        let space = spaces.iter().position(|&space| space == asked)?;
        let [address] = self.sources(instruction, LONG)?;
        let answer = self.value(&format!(
            "call i32 @wl.space(i64 {address}); icmp eq i32 #0, {space}"
        ));
        self.write(instruction.operand(0)?, PREDICATE, &answer)
    }
}

fn stored_as(kind: Type) -> String {
    let scalar = match (kind.class, kind.bits) {
        (Class::BrainFloat, _) => "bfloat",
        (_, 16) => "half",
        (_, 32) => "float",
        _ => "double",
    };
    match kind.lanes {
        1 => scalar.into(),
        lanes => format!("<{lanes} x {scalar}>"),
    }
}
