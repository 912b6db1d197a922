//! String and numeric variables: their names while parsing, and their values while matching.

use crate::number_format::Format;
use crate::parse_error::{ParseError, Parsed};
use crate::text::{eat_while, printable};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

pub(crate) const LINE: &[u8] = b"@LINE";

/// An index into [`Variables`].
pub(crate) type Id = usize;

/// One name. It may be used as a string and as a number, but defined only as one of them.
#[derive(Debug, Default)]
pub(crate) struct Variable<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) defined_as_string: bool,
    /// Set by the first numeric definition or use.
    pub(crate) format: Option<Format>,
    /// The line of the first numeric definition, unless a use came before it.
    pub(crate) numeric_line: Option<usize>,
    pub(crate) string: Option<&'a [u8]>,
    pub(crate) number: Option<BigInt>,
}

#[derive(Debug, Default)]
pub(crate) struct Variables<'a> {
    ids: FxHashMap<&'a [u8], Id>,
    all: Vec<Variable<'a>>,
    /// The variables that got a value since the scope began, if scopes are on.
    assigned: Option<Vec<Id>>,
    /// The value of `@LINE`. An implicit check has no line, and sees the last one set.
    pub(crate) line: Option<usize>,
}

impl<'a> Variables<'a> {
    pub(crate) fn new(scoped: bool) -> Self {
        Self {
            assigned: scoped.then(Vec::new),
            ..Self::default()
        }
    }

    pub(crate) fn id(&mut self, name: &'a [u8]) -> Id {
        *self.ids.entry(name).or_insert_with(|| {
            self.all.push(Variable {
                name,
                ..Variable::default()
            });
            self.all.len() - 1
        })
    }

    /// The variable, in order to give it a value.
    pub(crate) fn assign(&mut self, id: Id) -> &mut Variable<'a> {
        if let Some(assigned) = &mut self.assigned {
            assigned.push(id);
        }
        &mut self.all[id]
    }

    /// If scopes are on, forgets the value of each variable that does not start with `$`.
    pub(crate) fn end_scope(&mut self) {
        let Some(assigned) = &mut self.assigned else {
            return;
        };
        self.line = None;
        for id in assigned.drain(..) {
            let variable = &mut self.all[id];
            if !variable.name.starts_with(b"$") {
                (variable.string, variable.number) = (None, None);
            }
        }
    }
}

impl<'a> std::ops::Index<Id> for Variables<'a> {
    type Output = Variable<'a>;

    fn index(&self, id: Id) -> &Self::Output {
        &self.all[id]
    }
}

impl std::ops::IndexMut<Id> for Variables<'_> {
    fn index_mut(&mut self, id: Id) -> &mut Self::Output {
        &mut self.all[id]
    }
}

/// Takes a name, with its `$` or `@`, from the start of `rest`.
pub(crate) fn eat_name<'a>(rest: &mut &'a [u8]) -> Parsed<'a, &'a [u8]> {
    let start = *rest;
    let mut tail = match start {
        [b'$' | b'@', tail @ ..] => tail,
        _ => start,
    };
    match tail.first() {
        None => return Err(ParseError::new(start, "empty variable name")),
        Some(&first) if first == b'_' || first.is_ascii_alphabetic() => {}
        Some(_) => return Err(ParseError::new(start, "invalid variable name")),
    }
    eat_while(&mut tail, |byte| {
        byte == b'_' || byte.is_ascii_alphanumeric()
    });
    *rest = tail;
    Ok(&start[..start.len() - tail.len()])
}

/// The error for defining `name` when a variable of the other `kind` has it.
pub(crate) fn name_taken<'a>(name: &'a [u8], kind: &str) -> ParseError<'a> {
    ParseError::new(
        name,
        format!(
            "{kind} variable with name '{}' already exists",
            printable(name)
        ),
    )
}
