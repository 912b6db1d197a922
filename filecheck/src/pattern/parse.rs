//! Parses a pattern into its parts.

use super::{Definition, Fragment, Number, Part, Pattern};
use crate::directive::Kind;
use crate::number_format::Format;
use crate::numeric::{self, Block, Context};
use crate::options::CheckOptions;
use crate::parse_error::{ErrorClass, ParseError, Parsed};
use crate::posix::syntax;
use crate::text::{eat, is_blank, trim_end_blanks};
use crate::tolerance::Tolerance;
use crate::variables::{Id, Variables, eat_name, name_taken};
use memchr::{memchr, memchr2_iter};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Parses the patterns of one check file.
pub(crate) struct PatternParser<'a> {
    pub(crate) variables: Variables<'a>,
    options: &'a CheckOptions,
    fragments: FxHashMap<&'a [u8], Rc<Fragment>>,
    wildcards: FxHashMap<Format, Rc<Fragment>>,
    // The rest is about the pattern in hand.
    parts: Vec<Part<'a>>,
    line: Option<usize>,
    groups: usize,
    /// The group of each string variable defined so far.
    defined: FxHashMap<Id, usize>,
}

impl<'a> PatternParser<'a> {
    pub(crate) fn new(options: &'a CheckOptions) -> Self {
        Self {
            variables: Variables::new(options.enable_var_scope),
            options,
            fragments: FxHashMap::default(),
            wildcards: FxHashMap::default(),
            parts: Vec::new(),
            line: None,
            groups: 0,
            defined: FxHashMap::default(),
        }
    }

    /// Parses `text`. After an error, the pattern holds what came before the mistake.
    pub(crate) fn parse(
        &mut self,
        text: &'a [u8],
        kind: Kind,
        literal: bool,
        line: Option<usize>,
    ) -> (Pattern<'a>, Parsed<'a, ()>) {
        (self.line, self.groups) = (line, 0);
        self.defined.clear();
        let result = self.pattern(text, kind, literal);
        (
            Pattern {
                parts: self.parts.drain(..).collect(),
                line,
            },
            result,
        )
    }

    fn pattern(&mut self, text: &'a [u8], kind: Kind, literal: bool) -> Parsed<'a, ()> {
        let mut rest = if self.options.keeps_pattern_blanks() {
            text
        } else {
            trim_end_blanks(text)
        };
        match (kind, rest) {
            (Kind::Empty, []) => return self.regex(b"\n$"),
            (Kind::Empty, _) => {
                return Err(ParseError::new(
                    text,
                    "found non-empty check string for empty check",
                ));
            }
            (_, []) => return Err(ParseError::new(text, "found empty check string")),
            _ if literal => {
                self.parts.push(Part::Text(rest));
                return Ok(());
            }
            _ => {}
        }
        let full_line = self.options.match_full_lines && kind != Kind::Not;
        let exact = self.options.strict_whitespace;
        if full_line {
            self.regex(if exact { b"^" } else { b"^ *" })?;
        }
        let last_bar = memchr::memrchr(b'|', rest).map(|at| rest.len() - at);
        while !rest.is_empty() {
            if rest.starts_with(b"{{") {
                let grouped = last_bar.is_some_and(|from_end| from_end <= rest.len());
                self.regex_block(&mut rest, grouped)?;
            } else if rest.starts_with(b"[[") && !rest.starts_with(b"[[[") {
                self.variable_block(take_block(&mut rest)?)?;
            } else {
                let opens_block = |&at: &usize| at > 0 && rest.get(at + 1) == Some(&rest[at]);
                let end = memchr2_iter(b'{', b'[', rest)
                    .find(opens_block)
                    .unwrap_or(rest.len());
                self.parts.push(Part::Text(&rest[..end]));
                rest = &rest[end..];
            }
        }
        if full_line {
            self.regex(if exact { b"$" } else { b" *$" })?;
        }
        Ok(())
    }

    /// LLVM puts the block in a group if a `|` is anywhere in the rest of the pattern. That shifts
    /// the numbers of later groups, which explicit backreferences see.
    fn regex_block(&mut self, rest: &mut &'a [u8], grouped: bool) -> Parsed<'a, ()> {
        let Some(end) = rest.windows(2).position(|pair| pair == b"}}") else {
            return Err(ParseError::new(
                rest,
                "found start of regex string with no end '}}'",
            ));
        };
        let group = grouped.then(|| self.open());
        self.regex(&rest[2..end])?;
        self.parts.extend(group.map(|group| Part::Close {
            group,
            defines: None,
        }));
        *rest = &rest[end + 2..];
        Ok(())
    }

    fn regex(&mut self, source: &'a [u8]) -> Parsed<'a, ()> {
        let fragment = match self.fragments.get(source) {
            Some(known) => Rc::clone(known),
            None => {
                let fragment = self.fragment(source, source)?;
                self.fragments.insert(source, Rc::clone(&fragment));
                fragment
            }
        };
        self.push_fragment(fragment);
        Ok(())
    }

    fn wildcard(&mut self, format: Format, at: &'a [u8]) -> Parsed<'a, ()> {
        if !self.wildcards.contains_key(&format) {
            let fragment = self.fragment(format.wildcard().as_bytes(), at)?;
            self.wildcards.insert(format, fragment);
        }
        self.push_fragment(Rc::clone(&self.wildcards[&format]));
        Ok(())
    }

    fn fragment(&self, source: &[u8], at: &'a [u8]) -> Parsed<'a, Rc<Fragment>> {
        let fragment = Fragment::parse(source, self.options.regex_flags());
        fragment.map(Rc::new).map_err(|reason| {
            let cause = match reason {
                syntax::TOO_DEEP => ErrorClass::Limit,
                _ => ErrorClass::Invalid,
            };
            ParseError::new(at, format!("invalid regex: {reason}")).with_cause(cause)
        })
    }

    fn push_fragment(&mut self, fragment: Rc<Fragment>) {
        self.groups += fragment.groups;
        self.parts.push(Part::Regex(fragment));
    }

    fn open(&mut self) -> usize {
        self.groups += 1;
        self.parts.push(Part::Open { group: self.groups });
        self.groups
    }

    fn close(&mut self, group: usize, variable: Id, numeric: bool) {
        let defines = Some(Definition {
            variable: variable as u32,
            numeric,
        });
        self.parts.push(Part::Close { group, defines });
    }

    fn variable_block(&mut self, block: &'a [u8]) -> Parsed<'a, ()> {
        let mut rest = block;
        if eat(&mut rest, b"#") {
            let context = Context {
                variables: &mut self.variables,
                line: self.line,
            };
            let parsed = numeric::parse_block(rest, b':', context)?;
            return self.numeric_block(parsed, rest);
        }
        if block.starts_with(b"~") {
            let tolerance = Box::new(Tolerance::parse(block)?);
            self.groups += 1;
            self.parts.push(Part::Tolerance(self.groups, tolerance));
            return Ok(());
        }
        let colon = memchr(b':', block);
        if let Some(blank) = block[..colon.unwrap_or(block.len())]
            .iter()
            .position(|&byte| is_blank(byte))
        {
            return Err(ParseError::new(&block[blank..], "unexpected whitespace"));
        }
        let name = eat_name(&mut rest)?;
        let pseudo = name.starts_with(b"@");
        match colon {
            Some(_) if !pseudo && eat(&mut rest, b":") => self.define_string(name, rest),
            Some(_) => Err(ParseError::new(
                name,
                "invalid name in string variable definition",
            )),
            None if pseudo => self.numeric_block(numeric::parse_legacy_line(block)?, block),
            None if rest.is_empty() => self.use_string(name),
            None => Err(ParseError::new(name, "invalid name in string variable use")),
        }
    }

    fn define_string(&mut self, name: &'a [u8], regex: &'a [u8]) -> Parsed<'a, ()> {
        let id = self.variables.id(name);
        if self.variables[id].format.is_some() {
            return Err(name_taken(name, "numeric"));
        }
        self.variables[id].defined_as_string = true;
        let group = self.open();
        self.defined.insert(id, group);
        if !regex.is_empty() {
            self.regex(regex)?;
        }
        self.close(group, id, false);
        Ok(())
    }

    fn use_string(&mut self, name: &'a [u8]) -> Parsed<'a, ()> {
        let id = self.variables.id(name);
        self.parts.push(match self.defined.get(&id) {
            None => Part::String(id),
            Some(&group @ 1..=9) => Part::Backreference(group as u8, id),
            Some(_) => {
                return Err(ParseError::new(
                    name,
                    "can't back-reference more than 9 variables",
                ));
            }
        });
        Ok(())
    }

    fn numeric_block(&mut self, block: Block, source: &'a [u8]) -> Parsed<'a, ()> {
        let Block {
            format,
            defines,
            expression,
        } = block;
        let definition = defines.map(|id| (self.open(), id));
        match expression {
            Some(expression) => self.parts.push(Part::Number(Box::new(Number {
                source,
                expression,
                format,
            }))),
            None => self.wildcard(format, source)?,
        }
        if let Some((group, id)) = definition {
            self.close(group, id, true);
        }
        Ok(())
    }
}

/// Takes `[[...]]` from the start of `rest`, and returns what is inside.
fn take_block<'a>(rest: &mut &'a [u8]) -> Parsed<'a, &'a [u8]> {
    let inside = &rest[2..];
    let (mut at, mut depth) = (0, 0_usize);
    while let Some(tail) = inside.get(at..) {
        match tail {
            [b']', b']', after @ ..] if depth == 0 => {
                *rest = after;
                return Ok(&inside[..at]);
            }
            [b']', ..] if depth == 0 => {
                let error = ParseError::new(tail, "unbalanced ']' in a variable's regex");
                return Err(error.with_cause(ErrorClass::Fatal));
            }
            [b']', ..] => depth -= 1,
            [b'[', ..] => depth += 1,
            [b'\\', ..] => at += 1,
            _ => {}
        }
        at += 1;
    }
    Err(ParseError::new(
        rest,
        "invalid substitution block, no ]] found",
    ))
}
