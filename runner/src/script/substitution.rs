//! Turns a test's steps into command lines: `DEFINE`, `%if`, the suite's substitutions, then ours.

use std::borrow::Cow;
use std::sync::Arc;

use fancy_regex::{Captures, Regex};
use warplit_shell::{Problem, RunLine};

use super::directives::{Keyword, ScriptStep};
use super::error::SubstitutionError;
use super::{Builtins, MAX_LINE_BYTES, Script, Term, Variant, conditional};

/// Stands for `%%` until the end. Unicode reserves it for a program's internal use.
pub(super) const LITERAL_PERCENT: char = '\u{fdd0}';

#[derive(Clone, Debug)]
pub(crate) struct Substitution {
    pub(crate) pattern: Arc<str>,
    pub(crate) value: Arc<str>,
    matcher: PatternKind,
}

#[derive(Clone, Debug)]
enum PatternKind {
    Literal,
    /// The pattern, unless it is only the start of a longer name.
    Name,
    Regex {
        regex: Arc<Regex>,
        captures: bool,
    },
}

impl Substitution {
    pub(crate) fn named(name: &str, value: &str) -> Self {
        Self {
            pattern: name.into(),
            value: value.into(),
            matcher: PatternKind::Name,
        }
    }

    /// A substitution of a lit config, whose pattern is a Python regex.
    pub(crate) fn from_python(
        pattern: &str,
        value: &str,
        captures: bool,
    ) -> Result<Self, SubstitutionError> {
        let translated = translate_python_regex(pattern);
        let is_literal = !captures
            && !pattern.is_empty()
            && translated.replace(r"\-", "-") == regex::escape(pattern).replace(r"\-", "-");
        let matcher = if is_literal {
            PatternKind::Literal
        } else {
            let regex = Regex::new(&translated)
                .map_err(|error| SubstitutionError::BadPattern(pattern.to_owned(), error.into()))?;
            PatternKind::Regex {
                regex: Arc::new(regex),
                captures,
            }
        };
        Ok(Self {
            pattern: pattern.into(),
            value: value.into(),
            matcher,
        })
    }

    /// `None` if the pattern does not occur.
    fn apply(&self, text: &str) -> Result<Option<String>, SubstitutionError> {
        if let PatternKind::Regex { regex, captures } = &self.matcher {
            let value = |found: &Captures<str>| match captures {
                true => fancy_regex::Expander::python().expansion(&self.value, found),
                false => self.value.to_string(),
            };
            return match regex.try_replacen(text, 0, value) {
                Ok(Cow::Borrowed(_)) => Ok(None),
                Ok(Cow::Owned(replaced)) => within_limit(replaced.len()).map(|()| Some(replaced)),
                Err(error) => Err(SubstitutionError::Search(
                    self.pattern.clone(),
                    error.into(),
                )),
            };
        }
        let needs_boundary =
            matches!(self.matcher, PatternKind::Name) && self.pattern.ends_with(is_name_char);
        let (mut result, mut copied) = (String::new(), 0);
        for (start, found) in text.match_indices(&*self.pattern) {
            let end = start + found.len();
            if !(needs_boundary && text[end..].starts_with(is_name_char)) {
                result.extend([&text[copied..start], &self.value]);
                copied = end;
                within_limit(result.len())?;
            }
        }
        Ok((copied > 0).then(|| result + &text[copied..]))
    }
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether `DEFINE:` takes `name`, as it does `%{flags}`.
pub(super) fn is_substitution_name(name: &str) -> bool {
    let inner = name
        .strip_prefix("%{")
        .and_then(|rest| rest.strip_suffix('}'));
    inner.is_some_and(|inner| {
        inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && inner.chars().all(|c| is_name_char(c) || "-:".contains(c))
    })
}

fn within_limit(length: usize) -> Result<(), SubstitutionError> {
    match length > MAX_LINE_BYTES {
        true => Err(SubstitutionError::TooLong),
        false => Ok(()),
    }
}

/// Python takes a brace that starts no repetition, and any escaped punctuation, as plain text.
fn translate_python_regex(pattern: &str) -> String {
    let mut result = String::new();
    let mut rest = pattern.chars();
    while let Some(c) = rest.next() {
        match c {
            '\\' => match rest.next() {
                Some('Z') => result += r"\z",
                Some(next) if next.is_ascii_alphanumeric() => result.extend([c, next]),
                next => result += &regex::escape(&next.unwrap_or(c).to_string()),
            },
            '{' => match rest.as_str().split_once('}') {
                Some((count, after))
                    if !count.is_empty()
                        && count.chars().all(|c| c.is_ascii_digit() || c == ',') =>
                {
                    result.extend(["{", count, "}"]);
                    rest = after.chars();
                }
                _ => result += r"\{",
            },
            '}' => result += r"\}",
            _ => result.push(c),
        }
    }
    result
}

pub(crate) struct Expander<'a> {
    pub(crate) substitutions: Cow<'a, [Substitution]>,
    /// How many more passes may still change a line. `None`: make one pass.
    pub(crate) recursion_limit: Option<u32>,
    pub(crate) holds: &'a dyn Fn(&Term) -> bool,
    pub(crate) builtins: Builtins<'a>,
}

impl Expander<'_> {
    /// The variant's values go last, so that the config's substitutions can use them. Each replaces
    /// one of its name.
    pub(crate) fn with_variant(mut self, variant: &Variant) -> Self {
        for (name, value) in &variant.0 {
            let list = self.substitutions.to_mut();
            list.retain(|old| *old.pattern != **name);
            list.push(Substitution::named(name, value));
        }
        self
    }

    /// `default_run` comes last, so that the test's `DEFINE` and `REDEFINE` lines apply to it.
    pub(crate) fn expand(
        mut self,
        preamble: &[String],
        script: &Script,
        default_run: &[String],
    ) -> Result<Vec<RunLine>, Problem> {
        let mut lines = Vec::new();
        for text in preamble {
            lines.push(self.config_line(text)?);
        }
        for step in &script.steps {
            let located = |error: SubstitutionError| Problem::at(step.line, error.to_string());
            match step.keyword {
                Keyword::Run => lines.push(RunLine {
                    line: Some(step.line),
                    text: self.command(&step.text).map_err(located)?,
                }),
                _ => self.define(step).map_err(located)?,
            }
        }
        for text in default_run {
            lines.push(self.config_line(text)?);
        }
        Ok(lines)
    }

    fn config_line(&self, text: &str) -> Result<RunLine, Problem> {
        Ok(RunLine {
            line: None,
            text: self
                .command(text)
                .map_err(|error| Problem::anywhere(error.to_string()))?,
        })
    }

    fn command(&self, original: &str) -> Result<String, SubstitutionError> {
        let mut text = self.pass(original)?;
        if let Some(limit) = self.recursion_limit {
            for passes in 1.. {
                if passes == 1 && text == original.trim() {
                    break;
                }
                let next = self.pass(&text)?;
                if passes > limit {
                    return Err(SubstitutionError::RecursionLimit(limit));
                }
                if next == text {
                    break;
                }
                text = next;
            }
        }
        self.builtins.expand(&text)
    }

    fn pass(&self, text: &str) -> Result<String, SubstitutionError> {
        let protect = |text: &str| text.replace("%%", LITERAL_PERCENT.encode_utf8(&mut [0; 4]));
        let mut text = conditional::resolve(&protect(text), self.holds)?;
        for substitution in self.substitutions.iter() {
            if let Some(replaced) = substitution.apply(&text)? {
                text = protect(&replaced);
            }
        }
        Ok(text.trim().to_owned())
    }

    fn define(&mut self, step: &ScriptStep) -> Result<(), SubstitutionError> {
        let (name, value) = step
            .text
            .split_once('=')
            .ok_or(SubstitutionError::MissingEquals)?;
        let name = name.trim();
        if !is_substitution_name(name) {
            return Err(SubstitutionError::BadName(name.to_owned()));
        }
        let new = Substitution::named(name, value.trim());
        let list = self.substitutions.to_mut();
        let existing: Vec<usize> = (0..list.len())
            .filter(|&index| list[index].pattern.contains(name))
            .collect();
        let is_builtin = Builtins::defines(name);
        match (step.keyword, &existing[..]) {
            (Keyword::Define, []) if !is_builtin => list.insert(0, new),
            (Keyword::Define, _) => {
                return Err(SubstitutionError::AlreadyDefined(name.to_owned()));
            }
            (_, []) if is_builtin => list.push(new),
            (_, []) => return Err(SubstitutionError::NotDefined(name.to_owned())),
            (_, &[index]) if &*list[index].pattern == name => list[index] = new,
            (_, _) => {
                return Err(SubstitutionError::PartOfPattern(name.to_owned()));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn python(pattern: &str, value: &str, captures: bool, text: &str) -> Option<String> {
        Substitution::from_python(pattern, value, captures)
            .unwrap()
            .apply(text)
            .unwrap()
    }

    #[test]
    fn python_patterns_keep_their_meaning() {
        assert_eq!(
            python("%{a-b}", r"$1\1", false, "x %{a-b}").unwrap(),
            r"x $1\1"
        );
        assert_eq!(
            python(r"(?<!-)\bopt\b", "/bin/opt", false, "opt -opt opts").unwrap(),
            "/bin/opt -opt opts"
        );
        assert_eq!(
            python(r"%{f\((\w{1,3})\)}", r"<\1>", true, "%{f(ab)}").unwrap(),
            "<ab>"
        );
        assert_eq!(python(r"\<a\>\Z", "b", false, "a <a>").unwrap(), "a b");
        assert_eq!(python("a.c", "x", false, "abc").unwrap(), "x");
    }

    #[test]
    fn a_name_does_not_match_the_start_of_a_longer_one() {
        let replaced = Substitution::named("%cuda", "X")
            .apply("%cuda %cudapath %cuda.")
            .unwrap();
        assert_eq!(replaced.unwrap(), "X %cudapath X.");
    }
}
