//! A directive's pattern: text, `{{regexes}}` and `[[variables]]`.

mod chain;
mod parse;
mod search;

pub(crate) use parse::PatternParser;
pub(crate) use search::{Obstacle, Searcher};

use crate::number_format::{Format, NoValue};
use crate::numeric::Expression;
use crate::posix::Flags;
use crate::posix::syntax::{self, SyntaxError};
use crate::tolerance::Tolerance;
use crate::variables::{Id, Variables};
use std::borrow::Cow;
use std::rc::Rc;

#[derive(Debug, Default)]
pub(crate) struct Pattern<'a> {
    pub(crate) parts: Box<[Part<'a>]>,
    /// The value of `@LINE`; `None` on the command line.
    pub(crate) line: Option<usize>,
}

#[derive(Debug)]
pub(crate) enum Part<'a> {
    Text(&'a [u8]),
    Regex(Rc<Fragment>),
    /// The value that a string variable had before this directive.
    String(Id),
    Number(Box<Number<'a>>),
    /// A string variable that this directive has just defined, by its group.
    Backreference(u8, Id),
    /// A number within a tolerance, and the group that takes it.
    Tolerance(usize, Box<Tolerance<'a>>),
    Open {
        group: usize,
    },
    Close {
        group: usize,
        defines: Option<Definition>,
    },
}

#[derive(Debug)]
pub(crate) struct Number<'a> {
    pub(crate) source: &'a [u8],
    expression: Expression,
    format: Format,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition {
    pub(crate) variable: u32,
    pub(crate) numeric: bool,
}

/// A stretch of a pattern, with its variables replaced by their values.
#[derive(Debug)]
pub(crate) enum Segment<'a> {
    Text(Cow<'a, [u8]>),
    Regex(&'a [u8]),
    /// What is between `[[` and `]]`, if only a match gives it a text.
    Block(&'a [u8]),
}

/// How much of a text a pattern must cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Part,
    Whole,
}

/// A regex between `{{` and `}}` or in a definition. Each distinct one is parsed once per file.
#[derive(Debug)]
pub(crate) struct Fragment {
    pub(crate) source: Box<[u8]>,
    groups: usize,
    /// The regex as a chain, if it is that simple.
    steps: Option<Vec<chain::Step>>,
}

impl Fragment {
    fn parse(source: &[u8], flags: Flags) -> Result<Self, SyntaxError> {
        let parsed = syntax::parse(source, flags)?;
        // A last `{` is text here, but starts a count if a digit follows it in the whole pattern.
        let steps = if source.ends_with(b"{") {
            None
        } else {
            chain::steps(&parsed.nodes)
        };
        Ok(Self {
            source: source.into(),
            groups: parsed.groups,
            steps,
        })
    }
}

impl<'a> Part<'a> {
    pub(crate) fn is_substitution(&self) -> bool {
        matches!(self, Self::String(_) | Self::Number(_))
    }

    /// The exact text that this part stands for now; `None` if it is no text or substitution.
    pub(crate) fn text(&self, variables: &Variables<'a>) -> Result<Option<Cow<'a, [u8]>>, NoValue> {
        Ok(Some(match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::String(id) => {
                let variable = &variables[*id];
                let undefined = || NoValue::Undefined(crate::text::printable(variable.name));
                Cow::Borrowed(variable.string.ok_or_else(undefined)?)
            }
            Self::Number(number) => Cow::Owned(
                number
                    .format
                    .write(number.expression.evaluate(variables)?)?,
            ),
            _ => return Ok(None),
        }))
    }
}

impl<'a> Pattern<'a> {
    /// The pattern's text, if it has nothing else.
    pub(crate) fn as_literal(&self) -> Option<&'a [u8]> {
        if let [Part::Text(text)] = *self.parts {
            Some(text)
        } else {
            None
        }
    }

    /// Each tolerance, with its group.
    pub(crate) fn tolerances(&self) -> impl Iterator<Item = (usize, &Tolerance<'a>)> {
        self.parts.iter().filter_map(|part| match part {
            Part::Tolerance(group, tolerance) => Some((*group, &**tolerance)),
            _ => None,
        })
    }

    /// The longest text that every match holds on its first line.
    pub(crate) fn first_line_text(&self) -> Option<&'a [u8]> {
        let first_line = self.parts.iter().take_while(|part| match part {
            Part::Regex(fragment) => fragment
                .steps
                .as_ref()
                .is_some_and(|steps| !steps.iter().any(chain::Step::takes_newline)),
            Part::String(_) | Part::Backreference(..) => false,
            _ => true,
        });
        let texts = first_line.filter_map(|part| {
            if let Part::Text(text) = part {
                Some(*text)
            } else {
                None
            }
        });
        texts.max_by_key(|text| text.len())
    }
}
