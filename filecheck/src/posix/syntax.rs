//! Parses POSIX extended regular expressions, accepting and refusing what LLVM does.

use super::{ByteSet, Flags, bracket};

/// The largest count in `{m,n}`.
const MAX_COUNT: usize = 255;
/// Bounds the recursion of everything that walks a [`Node`].
const MAX_NESTING: usize = 100;

/// Why a regex is invalid.
pub(crate) type SyntaxError = &'static str;

/// The one error that is a limit of ours, and none in LLVM.
pub(crate) const TOO_DEEP: SyntaxError = "parentheses nest more than 100 deep";
const UNBALANCED: SyntaxError = "parentheses not balanced";
const BAD_OPERAND: SyntaxError = "repetition-operator operand invalid";
const BAD_COUNT: SyntaxError = "invalid repetition count(s)";

/// A condition on a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    TextStart,
    TextEnd,
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

impl Anchor {
    #[inline]
    pub(crate) fn holds(self, text: &[u8], at: usize) -> bool {
        let before = at.checked_sub(1).map(|previous| text[previous]);
        let after = text.get(at).copied();
        let in_word =
            |byte: Option<u8>| byte.is_some_and(|b| b.is_ascii_alphanumeric() || b == b'_');
        match self {
            Self::TextStart => before.is_none(),
            Self::TextEnd => after.is_none(),
            Self::LineStart => matches!(before, None | Some(b'\n')),
            Self::LineEnd => matches!(after, None | Some(b'\n')),
            Self::WordStart => !in_word(before) && in_word(after),
            Self::WordEnd => in_word(before) && !in_word(after),
        }
    }

    pub(crate) fn is_word_edge(self) -> bool {
        matches!(self, Self::WordStart | Self::WordEnd)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Node {
    Byte(u8),
    Set(ByteSet),
    Anchor(Anchor),
    Group(usize, Vec<Node>),
    Choice(Vec<Vec<Node>>),
    Repeat {
        node: Box<Node>,
        min: usize,
        max: Option<usize>,
    },
    Backreference(usize),
}

/// A parsed regex.
#[derive(Debug, Default)]
pub(crate) struct Syntax {
    pub(crate) nodes: Vec<Node>,
    /// The number of groups, which count from 1.
    pub(crate) groups: usize,
    /// The groups that backreferences name.
    pub(crate) referenced: Vec<usize>,
    /// How many `^` and `$` anchors are written.
    pub(super) carets: usize,
    pub(super) dollars: usize,
}

pub(crate) fn parse(source: &[u8], flags: Flags) -> Result<Syntax, SyntaxError> {
    let mut parser = RegexParser {
        rest: source,
        flags,
        open: Vec::new(),
        syntax: Syntax::default(),
    };
    let nodes = parser.alternatives()?;
    Ok(Syntax {
        nodes,
        ..parser.syntax
    })
}

/// Appends a regex that matches exactly `text`.
pub(crate) fn escape_into(source: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        if matches!(
            byte,
            b'(' | b')' | b'^' | b'$' | b'|' | b'*' | b'+' | b'?' | b'.' | b'['
                ..=b']' | b'{' | b'}'
        ) {
            source.push(b'\\');
        }
        source.push(byte);
    }
}

struct RegexParser<'a> {
    rest: &'a [u8],
    flags: Flags,
    open: Vec<usize>,
    syntax: Syntax,
}

impl RegexParser<'_> {
    fn next(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        crate::text::eat(&mut self.rest, &[byte])
    }

    fn at_digit(&self) -> bool {
        self.rest.first().is_some_and(u8::is_ascii_digit)
    }

    fn at_repetition(&self) -> bool {
        matches!(
            self.rest,
            [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..]
        )
    }

    fn alternatives(&mut self) -> Result<Vec<Node>, SyntaxError> {
        let first = self.branch()?;
        if !self.rest.starts_with(b"|") {
            return Ok(first);
        }
        let mut branches = vec![first];
        while self.eat(b'|') {
            branches.push(self.branch()?);
        }
        Ok(vec![Node::Choice(branches)])
    }

    fn branch(&mut self) -> Result<Vec<Node>, SyntaxError> {
        let mut nodes = Vec::new();
        while let Some(&byte) = self.rest.first() {
            if byte == b'|' || (byte == b')' && !self.open.is_empty()) {
                break;
            }
            self.rest = &self.rest[1..];
            let atom = self.atom(byte)?;
            if !self.at_repetition() {
                nodes.push(atom);
                continue;
            }
            let (min, max) = self.repetition()?;
            if byte == b'^' || self.at_repetition() {
                return Err(BAD_OPERAND);
            }
            if max != Some(0) {
                nodes.push(Node::Repeat {
                    node: Box::new(atom),
                    min,
                    max,
                });
            }
        }
        if nodes.is_empty() {
            Err("empty (sub)expression")
        } else {
            Ok(nodes)
        }
    }

    fn atom(&mut self, byte: u8) -> Result<Node, SyntaxError> {
        let by_line = self.flags.by_line;
        self.syntax.carets += usize::from(byte == b'^');
        self.syntax.dollars += usize::from(byte == b'$');
        Ok(match byte {
            b'(' => self.group()?,
            b')' => return Err(UNBALANCED),
            b'^' if by_line => Node::Anchor(Anchor::LineStart),
            b'$' if by_line => Node::Anchor(Anchor::LineEnd),
            b'^' => Node::Anchor(Anchor::TextStart),
            b'$' => Node::Anchor(Anchor::TextEnd),
            b'*' | b'+' | b'?' => return Err(BAD_OPERAND),
            b'{' if self.at_digit() => return Err(BAD_OPERAND),
            b'.' => Node::Set(self.flags.all_but(ByteSet::default())),
            b'[' => bracket::parse(&mut self.rest, self.flags)?,
            b'\\' => match self.next().ok_or("trailing backslash (\\)")? {
                digit @ b'1'..=b'9' => self.backreference(usize::from(digit - b'0'))?,
                other => self.literal(other),
            },
            other => self.literal(other),
        })
    }

    fn literal(&self, byte: u8) -> Node {
        if self.flags.ignore_case && byte.is_ascii_alphabetic() {
            Node::Set(ByteSet::of(byte).with_both_cases())
        } else {
            Node::Byte(byte)
        }
    }

    fn group(&mut self) -> Result<Node, SyntaxError> {
        if self.rest.is_empty() {
            return Err(UNBALANCED);
        }
        if self.open.len() == MAX_NESTING {
            return Err(TOO_DEEP);
        }
        self.syntax.groups += 1;
        let number = self.syntax.groups;
        self.open.push(number);
        let nodes = if self.rest.starts_with(b")") {
            Vec::new()
        } else {
            self.alternatives()?
        };
        self.open.pop();
        if self.eat(b')') {
            Ok(Node::Group(number, nodes))
        } else {
            Err(UNBALANCED)
        }
    }

    fn backreference(&mut self, group: usize) -> Result<Node, SyntaxError> {
        if group > self.syntax.groups || self.open.contains(&group) {
            return Err("invalid backreference number");
        }
        if !self.syntax.referenced.contains(&group) {
            self.syntax.referenced.push(group);
        }
        Ok(Node::Backreference(group))
    }

    fn repetition(&mut self) -> Result<(usize, Option<usize>), SyntaxError> {
        match self.next() {
            Some(b'*') => return Ok((0, None)),
            Some(b'+') => return Ok((1, None)),
            Some(b'?') => return Ok((0, Some(1))),
            _ => {}
        }
        let min = self.count()?;
        let max = match self.eat(b',') {
            false => Some(min),
            true if self.at_digit() => Some(self.count()?),
            true => None,
        };
        if max.is_some_and(|max| max < min) {
            return Err(BAD_COUNT);
        }
        match self.eat(b'}') {
            true => Ok((min, max)),
            false if self.rest.contains(&b'}') => Err(BAD_COUNT),
            false => Err("braces not balanced"),
        }
    }

    fn count(&mut self) -> Result<usize, SyntaxError> {
        crate::text::eat_decimal(&mut self.rest)
            .filter(|&count| count <= MAX_COUNT)
            .ok_or(BAD_COUNT)
    }
}
