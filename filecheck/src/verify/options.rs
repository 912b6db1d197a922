//! The `-verify` flags.

use super::Severity;
use crate::text::is_word;
use std::fmt;

/// What the `-verify` flags of a command line ask for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    prefixes: Vec<String>,
    pub(super) ignored: Vec<Severity>,
    pub(super) strict: bool,
}

/// A `-verify` flag with an invalid value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlagError(String);

impl fmt::Display for FlagError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FlagError {}

impl Options {
    /// Applies `-verify`, `-verify=PREFIXES`, `-verify-ignore-unexpected[=SEVERITIES]` or
    /// `-verify-strict`. Returns `Ok(false)`, and changes nothing, for any other argument.
    pub fn parse_flag(&mut self, flag: &str) -> Result<bool, FlagError> {
        let (name, value) = flag
            .split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value)));
        let values = value
            .into_iter()
            .flat_map(|list| list.split(','))
            .filter(|value| !value.is_empty());
        let invalid =
            |value, rule| FlagError(format!("invalid value '{value}' in '{name}=': {rule}"));
        match (name, value) {
            ("-verify", None) => self.prefixes.push("expected".into()),
            ("-verify", Some(list)) => {
                let is_prefix = |text: &&str| {
                    text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.bytes().all(is_word)
                };
                let empty = values.clone().next().is_none().then_some(list);
                if let Some(bad) = empty.or_else(|| values.clone().find(|text| !is_prefix(text))) {
                    return Err(invalid(
                        bad,
                        "a prefix starts with a letter, and has only letters, digits, hyphens and underscores",
                    ));
                }
                self.prefixes.extend(values.map(String::from));
            }
            ("-verify-ignore-unexpected", None) => self.ignored.extend(Severity::ALL),
            ("-verify-ignore-unexpected", Some(_)) => {
                for value in values {
                    let severity = Severity::ALL
                        .into_iter()
                        .find(|severity| severity.name() == value);
                    self.ignored.push(
                        severity
                            .ok_or_else(|| invalid(value, "use error, warning, remark or note"))?,
                    );
                }
            }
            ("-verify-strict", None) => self.strict = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Whether `-verify`, `-verify=PREFIXES` or `-verify-strict` was given.
    pub fn enabled(&self) -> bool {
        !self.prefixes.is_empty() || self.strict
    }

    pub(super) fn prefixes(&self) -> Vec<&str> {
        if self.prefixes.is_empty() {
            vec!["expected"]
        } else {
            self.prefixes.iter().map(String::as_str).collect()
        }
    }
}
