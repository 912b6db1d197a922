//! `%if FEATURES %{ ... %} %else %{ ... %}`.

use super::error::SubstitutionError;
use super::{Expression, MAX_NESTING, Term};

/// Replaces each `%if` in `text` by the branch that the features choose.
pub(super) fn resolve(
    text: &str,
    holds: &dyn Fn(&Term) -> bool,
) -> Result<String, SubstitutionError> {
    Resolver { rest: text, holds }.text(0)
}

fn missing(token: &'static str, after: &'static str) -> SubstitutionError {
    SubstitutionError::MissingBrace { token, after }
}

struct Resolver<'a> {
    rest: &'a str,
    holds: &'a dyn Fn(&Term) -> bool,
}

impl Resolver<'_> {
    /// Reads to the end, or in a branch, past its `%}`.
    fn text(&mut self, depth: usize) -> Result<String, SubstitutionError> {
        if depth > MAX_NESTING {
            return Err(SubstitutionError::TooDeep);
        }
        let mut result = String::new();
        while let Some((before, after)) = self.rest.split_once('%') {
            result += before;
            self.rest = after;
            if let Some(condition) = after.strip_prefix("if ") {
                self.rest = condition;
                result += &self.choice(depth)?;
            } else if depth > 0 && after.starts_with('}') {
                self.rest = &after[1..];
                return Ok(result);
            } else {
                result.push('%');
            }
        }
        if depth > 0 {
            return Err(missing("%}", "%if or %else"));
        }
        Ok(result + self.rest)
    }

    fn choice(&mut self, depth: usize) -> Result<String, SubstitutionError> {
        let (condition, rest) = self.rest.split_once("%{").ok_or(missing("%{", "%if"))?;
        let condition: Expression = condition.parse()?;
        self.rest = rest;
        let then = self.text(depth + 1)?;
        let mut otherwise = String::new();
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest
                .trim_start()
                .strip_prefix("%{")
                .ok_or(missing("%{", "%else"))?;
            otherwise = self.text(depth + 1)?;
        }
        Ok(if condition.evaluate(self.holds) {
            then
        } else {
            otherwise
        })
    }
}

#[cfg(test)]
mod tests {
    fn resolve(text: &str) -> Result<String, super::SubstitutionError> {
        super::resolve(text, &|term| term.matches("a"))
    }

    #[test]
    fn chooses_nested_branches() {
        assert_eq!(
            resolve("<%if a %{%if b %{1%} %else %{%{x}%}%} %else %{3%}>%s").unwrap(),
            "<%{x}>%s"
        );
        assert_eq!(resolve("%if !a %{1%} %iffy %}").unwrap(), " %iffy %}");
    }

    #[test]
    fn refuses_unbalanced_and_deep_text() {
        for text in [
            "%if a",
            "%if a %{",
            "%if a %{%} %else x",
            "%if %{%}",
            &"%if a %{".repeat(100_000),
        ] {
            assert!(resolve(text).is_err(), "{text}");
        }
    }
}
