//! Splits inline PTX into statements.

#[derive(Debug, PartialEq)]
pub(super) enum Statement<'t> {
    Open,
    Close,
    Label(&'t str),
    Instruction(Instruction<'t>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Instruction<'t> {
    /// The predicate after `@`.
    pub(super) guard: Option<&'t str>,
    /// Such as `add.rn.f32`.
    pub(super) opcode: &'t str,
    pub(super) operands: Vec<&'t str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    Unsigned,
    Signed,
    Float,
    BrainFloat,
}

/// A predicate is an unsigned type of one bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Type {
    pub(super) class: Class,
    /// Of one lane.
    pub(super) bits: u32,
    pub(super) lanes: u32,
}

impl Type {
    pub(super) const fn unsigned(bits: u32) -> Self {
        Self {
            class: Class::Unsigned,
            bits,
            lanes: 1,
        }
    }

    fn parse(word: &str) -> Option<Self> {
        if word == "pred" {
            return Some(Self::unsigned(1));
        }
        let (scalar, lanes) = word.strip_suffix("x2").map_or((word, 1), |one| (one, 2));
        let (letters, bits) = scalar.split_at(scalar.find(|c: char| c.is_ascii_digit())?);
        let class = match letters {
            "b" | "u" => Class::Unsigned,
            "s" => Class::Signed,
            "f" => Class::Float,
            "bf" => Class::BrainFloat,
            _ => return None,
        };
        let bits = bits.parse().ok()?;
        ([8, 16, 32, 64].contains(&(bits * lanes)) || word == "b128").then_some(Self {
            class,
            bits,
            lanes,
        })
    }

    pub(super) fn width(self) -> u32 {
        self.bits * self.lanes
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self.class, Class::Float | Class::BrainFloat)
    }

    pub(super) fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    /// The first for a signed integer, else the second.
    pub(super) fn by_sign<T>(self, signed: T, unsigned: T) -> T {
        if self.is_signed() { signed } else { unsigned }
    }
}

/// The LLVM integer that holds it.
impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "i{}", self.width())
    }
}

impl<'t> Instruction<'t> {
    pub(super) fn name(&self) -> &'t str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    pub(super) fn modifiers(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        self.opcode.split('.').skip(1)
    }

    pub(super) fn has(&self, modifier: &str) -> bool {
        self.modifiers().any(|word| word == modifier)
    }

    /// The first of its modifiers that is among `choices`.
    pub(super) fn one_of(&self, choices: &[&str]) -> Option<&'t str> {
        self.modifiers().find(|word| choices.contains(word))
    }

    pub(super) fn types(&self) -> Vec<Type> {
        self.modifiers().filter_map(Type::parse).collect()
    }

    pub(super) fn kind(&self) -> Option<Type> {
        self.types().pop()
    }

    pub(super) fn operand(&self, index: usize) -> Option<&'t str> {
        self.operands.get(index).copied()
    }
}

/// Drops comments, and undoes LLVM's spellings: `${1:x}` becomes `$1`, and `$$` a letter.
pub(super) fn clean(assembly: &str) -> String {
    let (mut text, mut rest) = (String::new(), assembly);
    while let Some(next) = rest.chars().next() {
        let after = |end: &str| rest.split_once(end).map_or("", |(_, after)| after);
        if rest.starts_with("//") {
            text.push(' ');
            rest = after("\n");
        } else if rest.starts_with("/*") {
            text.push(' ');
            rest = after("*/");
        } else if let Some(tail) = rest.strip_prefix("$$") {
            text.push('S');
            rest = tail;
        } else if let Some(tail) = rest.strip_prefix("${") {
            let number = tail.split([':', '}']).next().unwrap_or_default();
            text.push(if number.is_empty() { '_' } else { '$' });
            text.push_str(number);
            rest = after("}");
        } else {
            text.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    text
}

pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let (mut all, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let word = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
        let (statement, tail) = if let Some(tail) = rest.strip_prefix('{') {
            (Some(Statement::Open), tail)
        } else if let Some(tail) = rest.strip_prefix('}') {
            (Some(Statement::Close), tail)
        } else if let Some(tail) = rest[word..].trim_start().strip_prefix(':') {
            (Some(Statement::Label(&rest[..word])), tail)
        } else {
            let (line, tail) = rest.split_once(';').unwrap_or((rest, ""));
            (instruction(line.trim()).map(Statement::Instruction), tail)
        };
        all.extend(statement);
        rest = tail.trim_start();
    }
    all
}

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_%".contains(character)
}

fn instruction(line: &str) -> Option<Instruction<'_>> {
    let (guard, line) = match line.strip_prefix('@') {
        Some(guarded) => {
            let (guard, line) = guarded.split_once(char::is_whitespace)?;
            (Some(guard), line.trim_start())
        }
        None => (None, line),
    };
    let in_opcode = |c: char| c.is_ascii_alphanumeric() || "._:".contains(c);
    let (opcode, operands) = line.split_at(line.find(|c| !in_opcode(c)).unwrap_or(line.len()));
    (!line.is_empty()).then(|| Instruction {
        guard,
        opcode,
        operands: list(operands),
    })
}

/// Splits at the commas that no bracket encloses.
fn list(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |character| {
        match character {
            '{' | '[' | '(' => depth += 1,
            '}' | ']' | ')' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    };
    let parts = text.split(separates).map(str::trim);
    parts.filter(|part| !part.is_empty()).collect()
}

/// The parts of `{a, b}`.
pub(super) fn vector(operand: &str) -> Option<Vec<&str>> {
    Some(list(operand.strip_prefix('{')?.strip_suffix('}')?))
}

/// The bits of a literal, as a value of type `kind`.
pub(super) fn literal(text: &str, kind: Type) -> Option<u64> {
    let float = |value: f64| match kind.bits {
        32 => Some((value as f32).to_bits().into()),
        64 => Some(value.to_bits()),
        _ => None,
    };
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    let text = text.to_ascii_lowercase();
    if let Some(digits) = text.strip_prefix("0f") {
        return float(f32::from_bits(hexadecimal(digits)? as u32).into());
    } else if let Some(digits) = text.strip_prefix("0d") {
        return float(f64::from_bits(hexadecimal(digits)?));
    } else if kind.is_float() && !text.starts_with("0x") {
        return float(text.parse().ok()?);
    }
    let magnitude = text.trim_start_matches('-').trim().trim_end_matches('u');
    let value = match magnitude.split_at_checked(2) {
        Some(("0x", digits)) => hexadecimal(digits)?,
        Some(("0b", digits)) => u64::from_str_radix(digits, 2).ok()?,
        _ if magnitude.starts_with('0') => u64::from_str_radix(magnitude, 8).ok()?,
        _ => magnitude.parse().ok()?,
    };
    Some(if text.starts_with('-') {
        value.wrapping_neg()
    } else {
        value
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_are_scopes_between_statements_and_vectors_within_them() {
        let text =
            clean("{ // note; more\n again: @!p ld.shared::cta.v2.b32 {$0,${1:r}}, [$2+4];}");
        let load = Instruction {
            guard: Some("!p"),
            opcode: "ld.shared::cta.v2.b32",
            operands: vec!["{$0,$1}", "[$2+4]"],
        };
        let expected = [
            Statement::Open,
            Statement::Label("again"),
            Statement::Instruction(load),
            Statement::Close,
        ];
        assert_eq!(statements(&text), expected);
    }

    #[test]
    fn a_literal_takes_the_type_of_its_instruction() {
        let [float, integer] = ["f32", "s32"].map(|word| Type::parse(word).unwrap());
        assert_eq!(literal("1.5", float), Some(0x3fc0_0000));
        assert_eq!(literal("0f3FC00000", float), Some(0x3fc0_0000));
        assert_eq!(literal("-0x10", integer), Some(-16i64 as u64));
        assert_eq!(literal("010U", integer), Some(8));
        assert_eq!(literal("name", integer), None);
    }
}
