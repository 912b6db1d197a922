//! Parses numeric blocks and expressions.

use super::{Block, Expression, Operation, Operator};
use crate::number_format::Format;
use crate::parse_error::{ErrorClass, ParseError, Parsed};
use crate::text::{eat, eat_blanks, eat_while, printable, trim_end_blanks};
use crate::variables::{self, Id, Variables, eat_name};
use memchr::{memchr, memchr2};
use num_bigint::BigInt;

const MAX_NESTING: usize = 100;

/// Where a block stands.
pub(crate) struct Context<'a, 'v> {
    pub(crate) variables: &'v mut Variables<'a>,
    /// `None` on the command line.
    pub(crate) line: Option<usize>,
}

/// Parses what follows `[[#`. The name being defined, if any, ends at `separator`.
pub(crate) fn parse_block<'a>(
    mut text: &'a [u8],
    separator: u8,
    context: Context<'a, '_>,
) -> Parsed<'a, Block> {
    let (mut format, mut explicit) = (Format::UNSIGNED, false);
    // A comma after a parenthesis separates arguments instead.
    if let Some(comma) = memchr2(b',', b'(', text).filter(|&at| text[at] == b',') {
        (format, explicit) = Format::parse(&text[..comma])?;
        text = &text[comma + 1..];
    }
    let (name, rest) = match memchr(separator, text) {
        Some(at) => (Some(&text[..at]), &text[at + 1..]),
        None => (None, text),
    };
    let mut parser = ExpressionParser {
        rest: trim_end_blanks(rest),
        context,
        terms: Vec::new(),
        formats: Vec::new(),
        depth: 0,
    };
    let constrained = parser.eat(b"==");
    eat_blanks(&mut parser.rest);
    if !parser.rest.is_empty() {
        parser.sum(b"")?;
    } else if constrained {
        return Err(parser.error("empty numeric expression should not have a constraint"));
    }
    if !explicit {
        format = parser.implicit_format()?.unwrap_or(format);
    }
    let defines = name.map(|name| parser.define(name, format)).transpose()?;
    let expression = (!parser.terms.is_empty()).then(|| Expression(parser.terms.into()));
    Ok(Block {
        format,
        defines,
        expression,
    })
}

/// Parses `@LINE`, `@LINE+n` or `@LINE-n`, as written between `[[` and `]]`.
pub(crate) fn parse_legacy_line(mut text: &[u8]) -> Parsed<'_, Block> {
    check_pseudo(eat_name(&mut text)?)?;
    let mut terms = vec![Operation::Line];
    if !text.is_empty() {
        let operator = eat_operator(&mut text)?;
        terms.extend([
            Operation::Literal(eat_literal(&mut text, false)?),
            Operation::Apply(operator),
        ]);
    }
    if !text.is_empty() {
        return Err(ParseError::new(
            text,
            "unexpected characters at end of expression",
        ));
    }
    Ok(Block {
        format: Format::UNSIGNED,
        defines: None,
        expression: Some(Expression(terms.into())),
    })
}

fn check_pseudo(name: &[u8]) -> Parsed<'_, ()> {
    if name == variables::LINE {
        return Ok(());
    }
    Err(ParseError::new(
        name,
        format!("invalid pseudo numeric variable '{}'", printable(name)),
    ))
}

fn eat_operator<'a>(rest: &mut &'a [u8]) -> Parsed<'a, Operator> {
    if eat(rest, b"+") {
        Ok(Operator::Add)
    } else if eat(rest, b"-") {
        Ok(Operator::Sub)
    } else {
        Err(ParseError::new(
            rest,
            format!("unsupported operation '{}'", printable(&rest[..1])),
        ))
    }
}

fn eat_literal<'a>(rest: &mut &'a [u8], any_radix: bool) -> Parsed<'a, BigInt> {
    let start = *rest;
    let negative = eat(rest, b"-");
    let (radix, lead) = match *rest {
        [b'0', b'x' | b'X', ..] if any_radix => (16, 2),
        [b'0', b'b' | b'B', ..] if any_radix => (2, 2),
        [b'0', b'o', ..] if any_radix => (8, 2),
        [b'0', b'0'..=b'9', ..] if any_radix => (8, 1),
        _ => (10, 0),
    };
    *rest = &rest[lead..];
    let value = match BigInt::parse_bytes(
        eat_while(rest, |byte| char::from(byte).is_digit(radix)),
        radix,
    ) {
        Some(value) => value,
        // LLVM reads `0x+1` as `0+1`.
        None if lead > 0 && !rest.is_empty() => BigInt::ZERO,
        None if start.is_empty() => {
            return Err(ParseError::new(start, "missing operand in expression"));
        }
        None => return Err(ParseError::new(start, "invalid operand format")),
    };
    Ok(if negative { -value } else { value })
}

struct ExpressionParser<'a, 'v> {
    rest: &'a [u8],
    context: Context<'a, 'v>,
    terms: Vec<Operation>,
    /// Each variable used, with its format.
    formats: Vec<(&'a [u8], Format)>,
    depth: usize,
}

impl<'a> ExpressionParser<'a, '_> {
    fn error(&self, message: &str) -> ParseError<'a> {
        ParseError::new(self.rest, message)
    }

    fn eat(&mut self, token: &[u8]) -> bool {
        eat_blanks(&mut self.rest);
        eat(&mut self.rest, token)
    }

    /// Parses operands joined by `+` and `-`, up to the end or one of `stops`.
    fn sum(&mut self, stops: &[u8]) -> Parsed<'a, ()> {
        if self.depth == MAX_NESTING {
            let error = self.error(&format!("expression nests more than {MAX_NESTING} deep"));
            return Err(error.with_cause(ErrorClass::Limit));
        }
        self.depth += 1;
        self.operand()?;
        loop {
            eat_blanks(&mut self.rest);
            if self.rest.first().is_none_or(|next| stops.contains(next)) {
                self.depth -= 1;
                return Ok(());
            }
            let operator = eat_operator(&mut self.rest)?;
            self.operand()?;
            self.terms.push(Operation::Apply(operator));
        }
    }

    fn operand(&mut self) -> Parsed<'a, ()> {
        if self.eat(b"(") {
            self.sum(b")")?;
            return self
                .eat(b")")
                .then_some(())
                .ok_or_else(|| self.error("missing ')' at end of nested expression"));
        }
        let term = match eat_name(&mut self.rest) {
            Ok(name) if self.eat(b"(") => self.call(name)?,
            Ok(name) => self.variable(name)?,
            Err(_) => Operation::Literal(eat_literal(&mut self.rest, true)?),
        };
        self.terms.push(term);
        Ok(())
    }

    fn call(&mut self, name: &'a [u8]) -> Parsed<'a, Operation> {
        let operator = match name {
            b"add" => Operator::Add,
            b"sub" => Operator::Sub,
            b"mul" => Operator::Mul,
            b"div" => Operator::Div,
            b"min" => Operator::Min,
            b"max" => Operator::Max,
            _ => {
                return Err(ParseError::new(
                    name,
                    format!("call to undefined function '{}'", printable(name)),
                ));
            }
        };
        for terminator in [b",", b")"] {
            self.sum(b",)")?;
            if self.rest.is_empty() {
                return Err(self.error("missing ')' at end of call expression"));
            }
            if !self.eat(terminator) {
                return Err(ParseError::new(
                    name,
                    format!("function '{}' takes 2 arguments", printable(name)),
                ));
            }
        }
        Ok(Operation::Apply(operator))
    }

    fn variable(&mut self, name: &'a [u8]) -> Parsed<'a, Operation> {
        if name.starts_with(b"@") {
            check_pseudo(name)?;
            self.formats.push((name, Format::UNSIGNED));
            return Ok(Operation::Line);
        }
        let id = self.context.variables.id(name);
        let variable = &mut self.context.variables[id];
        if variable.numeric_line.is_some() && variable.numeric_line == self.context.line {
            let name_text = printable(name);
            let message = format!(
                "numeric variable '{name_text}' defined earlier in the same CHECK directive"
            );
            return Err(ParseError::new(name, message));
        }
        self.formats
            .push((name, *variable.format.get_or_insert(Format::UNSIGNED)));
        Ok(Operation::Variable(id))
    }

    /// The format that all the expression's variables share.
    fn implicit_format(&self) -> Parsed<'a, Option<Format>> {
        let Some(&(first, format)) = self.formats.first() else {
            return Ok(None);
        };
        let Some((other, other_format)) = self.formats.iter().find(|(_, other)| *other != format)
        else {
            return Ok(Some(format));
        };
        let message = format!(
            "implicit format conflict between '{}' ({format}) and '{}' ({other_format}), \
             need an explicit format specifier",
            printable(first),
            printable(other),
        );
        Err(ParseError::new(first, message))
    }

    fn define(&mut self, mut text: &'a [u8], format: Format) -> Parsed<'a, Id> {
        eat_blanks(&mut text);
        let name = eat_name(&mut text)?;
        eat_blanks(&mut text);
        if name.starts_with(b"@") {
            return Err(ParseError::new(
                name,
                "definition of pseudo numeric variable unsupported",
            ));
        }
        if !text.is_empty() {
            return Err(ParseError::new(
                text,
                "unexpected characters after numeric variable name",
            ));
        }
        let id = self.context.variables.id(name);
        let variable = &mut self.context.variables[id];
        match variable.format {
            _ if variable.defined_as_string => return Err(variables::name_taken(name, "string")),
            None => (variable.format, variable.numeric_line) = (Some(format), self.context.line),
            Some(previous) if previous == format => {}
            Some(previous) => {
                let message = format!(
                    "format {format} different from previous variable definition ({previous})"
                );
                return Err(ParseError::new(name, message));
            }
        }
        Ok(id)
    }
}
