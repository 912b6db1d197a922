//! Splits inline PTX into statements.

use std::cell::Cell;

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
    /// A bit for each modifier that the translation has asked about.
    asked: Cell<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    Unsigned,
    Signed,
    Float,
    BrainFloat,
}

/// A predicate is an unsigned type of one bit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Type {
    pub(crate) class: Class,
    /// Of one lane.
    pub(crate) bits: u32,
    pub(crate) lanes: u32,
}

impl Type {
    pub(super) const fn unsigned(bits: u32) -> Self {
        Self {
            class: Class::Unsigned,
            bits,
            lanes: 1,
        }
    }

    pub(super) fn parse(word: &str) -> Option<Self> {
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
        let exists = match class {
            Class::BrainFloat => bits == 16,
            Class::Float => [16, 32, 64].contains(&bits),
            _ => [8, 16, 32, 64].contains(&bits),
        };
        ((exists && bits * lanes <= 64) || word == "b128").then_some(Self { class, bits, lanes })
    }

    /// The type of each of `count` equal parts.
    pub(super) fn share(self, count: usize) -> Option<Self> {
        let count = u32::try_from(count).ok()?;
        let bits = self.width().checked_div(count)?;
        (bits * count == self.width()).then_some(Self::unsigned(bits))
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
}

impl<'t> Instruction<'t> {
    pub(super) fn name(&self) -> &'t str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    /// What `meaning` makes of each modifier that it knows, in order.
    pub(super) fn all<T>(&self, meaning: impl Fn(&'t str) -> Option<T>) -> Vec<T> {
        let known = |(word, index): (&'t str, u32)| {
            meaning(word).inspect(|_| self.asked.update(|bits| bits | 1u64.unbounded_shl(index)))
        };
        self.opcode
            .split('.')
            .skip(1)
            .zip(0..)
            .filter_map(known)
            .collect()
    }

    /// Whether each modifier was asked about. Any other might change what the instruction does.
    pub(super) fn is_understood(&self) -> bool {
        self.asked.get().count_ones() as usize == self.opcode.matches('.').count()
    }

    pub(super) fn has(&self, modifier: &str) -> bool {
        self.one_of(&[modifier]).is_some()
    }

    /// The first of its modifiers that is among `choices`.
    pub(super) fn one_of(&self, choices: &[&str]) -> Option<&'t str> {
        let found = self.all(|word| choices.contains(&word).then_some(word));
        found.first().copied()
    }

    /// The meaning of the first of its modifiers that is in `table`.
    pub(super) fn look_up<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        let found = self.all(|word| Some(table.iter().find(|(own, _)| *own == word)?.1));
        found.first().copied()
    }

    /// For modifiers that make no difference here.
    pub(super) fn ignore(&self, modifiers: &[&str]) {
        self.one_of(modifiers);
    }

    pub(super) fn types(&self) -> Vec<Type> {
        self.all(Type::parse)
    }

    /// The type and the names of a `.reg`, with or without a space before that type.
    pub(super) fn declared(&self) -> Option<(Type, Vec<&'t str>)> {
        let mut names = self.operands.clone();
        let first = names.first_mut()?;
        let kind = match first.strip_prefix('.') {
            None => self.opcode.strip_prefix(".reg.")?,
            Some(both) => {
                let (kind, name) = both.split_at(both.find(|c: char| !c.is_ascii_alphanumeric())?);
                *first = name.trim();
                kind
            }
        };
        Some((Type::parse(kind)?, names))
    }

    /// The operands, with each part of a vector as one.
    pub(super) fn flat_operands(&self) -> Vec<&'t str> {
        self.operands.iter().copied().flat_map(parts).collect()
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
        asked: Cell::new(0),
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

/// The parts of a vector, or any other operand alone.
pub(super) fn parts(operand: &str) -> Vec<&str> {
    vector(operand).unwrap_or(vec![operand])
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
            asked: Cell::new(0),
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
    fn an_instruction_is_understood_once_each_modifier_was_asked_about() {
        let add = instruction("add.rn.ftz.f32 a, b, c").unwrap();
        assert!(add.kind().is_some() && add.has("rn") && !add.has("sat"));
        assert!(!add.is_understood());
        assert!(add.has("ftz") && add.is_understood());
    }
}
