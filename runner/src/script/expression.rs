//! Boolean expressions over features, as in `REQUIRES: cuda-runtime && !sm_{{7.}}`.

use std::str::FromStr;

use fancy_regex::Regex;

use super::MAX_NESTING;

#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Term(Term),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
}

/// A feature's name, parts of which may be `{{regex}}`.
#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub(crate) text: String,
    pattern: Option<Box<Regex>>,
}

impl Term {
    pub(crate) fn is_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    pub(crate) fn matches(&self, feature: &str) -> bool {
        match &self.pattern {
            Some(pattern) => pattern.is_match(feature).unwrap_or(false),
            None => self.text == feature,
        }
    }
}

impl Expression {
    /// Short-circuits, so that a term which cannot matter never causes a GPU probe.
    pub(crate) fn evaluate(&self, holds: &dyn Fn(&Term) -> bool) -> bool {
        match self {
            Self::Term(term) => term.matches("true") || holds(term),
            Self::Not(inner) => !inner.evaluate(holds),
            Self::All(parts) => parts.iter().all(|part| part.evaluate(holds)),
            Self::Any(parts) => parts.iter().any(|part| part.evaluate(holds)),
        }
    }

    pub(crate) fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Term(term) => vec![term],
            Self::Not(inner) => inner.terms(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::terms).collect(),
        }
    }

    /// The terms that give the expression its value.
    pub(crate) fn deciding_terms(&self, holds: &dyn Fn(&Term) -> bool) -> Vec<&Term> {
        match self {
            Self::Term(term) => vec![term],
            Self::Not(inner) => inner.deciding_terms(holds),
            Self::All(parts) | Self::Any(parts) => {
                let value = self.evaluate(holds);
                let deciding = parts.iter().filter(|part| part.evaluate(holds) == value);
                deciding
                    .flat_map(|part| part.deciding_terms(holds))
                    .collect()
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{mistake} in the expression `{text}`")]
pub(crate) struct ExpressionError {
    text: String,
    mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("expected {0}, found nothing")]
    EndsEarly(&'static str),
    #[error("expected {0}, found `{1}`")]
    Unexpected(&'static str, String),
    #[error("more than {MAX_NESTING} levels of nesting")]
    TooDeep,
    #[error("bad regex ({0})")]
    Regex(Box<fancy_regex::Error>),
}

impl FromStr for Expression {
    type Err = ExpressionError;

    fn from_str(text: &str) -> Result<Self, ExpressionError> {
        let mut parser = Parser { rest: text };
        parser
            .any(0)
            .and_then(|expression| match parser.rest.trim() {
                "" => Ok(expression),
                _ => Err(parser.expected("`&&`, `||` or the end")),
            })
            .map_err(|mistake| ExpressionError {
                text: text.trim().to_owned(),
                mistake,
            })
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn accept(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn expected(&self, what: &'static str) -> Mistake {
        match self.rest.trim() {
            "" => Mistake::EndsEarly(what),
            found => Mistake::Unexpected(what, found.to_owned()),
        }
    }

    fn any(&mut self, depth: usize) -> Result<Expression, Mistake> {
        let mut parts = vec![self.all(depth)?];
        while self.accept("||") {
            parts.push(self.all(depth)?);
        }
        Ok(Expression::Any(parts))
    }

    fn all(&mut self, depth: usize) -> Result<Expression, Mistake> {
        let mut parts = vec![self.unary(depth)?];
        while self.accept("&&") {
            parts.push(self.unary(depth)?);
        }
        Ok(Expression::All(parts))
    }

    fn unary(&mut self, depth: usize) -> Result<Expression, Mistake> {
        if depth > MAX_NESTING {
            return Err(Mistake::TooDeep);
        }
        if self.accept("!") {
            return Ok(Expression::Not(Box::new(self.unary(depth + 1)?)));
        }
        if !self.accept("(") {
            return self.term().map(Expression::Term);
        }
        let inner = self.any(depth + 1)?;
        if self.accept(")") {
            Ok(inner)
        } else {
            Err(self.expected("`)`"))
        }
    }

    fn term(&mut self) -> Result<Term, Mistake> {
        let start = self.rest;
        let mut regex = String::new();
        loop {
            let after = self
                .rest
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c));
            regex += &regex::escape(&self.rest[..self.rest.len() - after.len()]);
            self.rest = after;
            let block = after
                .strip_prefix("{{")
                .and_then(|inner| inner.split_once("}}"));
            let Some((body, rest)) = block.filter(|(body, _)| !body.is_empty()) else {
                break;
            };
            regex += &format!("(?:{body})");
            self.rest = rest;
        }
        let text = &start[..start.len() - self.rest.len()];
        if text.is_empty() {
            return Err(self.expected("a feature, `!` or `(`"));
        }
        let pattern = text
            .contains("{{")
            .then(|| Regex::new(&format!("^(?:{regex})$")).map(Box::new));
        let pattern = pattern
            .transpose()
            .map_err(|error| Mistake::Regex(error.into()))?;
        Ok(Term {
            text: text.to_owned(),
            pattern,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(term: &Term) -> bool {
        ["a", "sm_90", "target=x86_64-linux"]
            .iter()
            .any(|feature| term.matches(feature))
    }

    #[test]
    fn evaluates_with_lits_precedence() {
        for (text, expected) in [
            ("a", true),
            ("true", true),
            ("false", false),
            ("a || b && c", true),
            ("(a || b) && c", false),
            ("!!a&&!b", true),
            ("sm_{{9.}}", true),
            ("sm_{{9}}", false),
            ("target={{x86|arm}}_64-{{.*}}", true),
        ] {
            assert_eq!(
                text.parse::<Expression>().unwrap().evaluate(&holds),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_malformed_expressions() {
        let deep = "(".repeat(100_000);
        for text in [
            "", "a b", "a &&", "(a", "a)", "a & b", "{{", "{{}}", "{{(}}", "*", &deep,
        ] {
            assert!(text.parse::<Expression>().is_err(), "{text}");
        }
    }

    #[test]
    fn names_only_the_terms_that_decide() {
        let expression: Expression = "a && (b || c) && !sm_90".parse().unwrap();
        let terms = expression.deciding_terms(&holds);
        assert_eq!(
            terms.iter().map(|term| &*term.text).collect::<Vec<_>>(),
            ["b", "c", "sm_90"]
        );
    }
}
