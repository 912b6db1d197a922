//! The `-verify` flags.

use super::{DEFAULT_PREFIX, Severity};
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
        let invalid =
            |(value, rule)| FlagError(format!("invalid value '{value}' in '{name}=': {rule}"));
        match (name, value) {
            ("-verify", None) => self.prefixes.push(DEFAULT_PREFIX.into()),
            ("-verify", Some(list)) => self.prefixes.extend(prefixes(list).map_err(invalid)?),
            ("-verify-ignore-unexpected", None) => self.ignored.extend(Severity::ALL),
            ("-verify-ignore-unexpected", Some(list)) => {
                self.ignored.extend(severities(list).map_err(invalid)?)
            }
            ("-verify-strict", None) => self.strict = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn prefixes(&self) -> Vec<&str> {
        if self.prefixes.is_empty() {
            vec![DEFAULT_PREFIX]
        } else {
            self.prefixes.iter().map(String::as_str).collect()
        }
    }
}

/// A value in a list, and the rule that it breaks.
type Invalid<'a> = (&'a str, &'static str);

fn values(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|value| !value.is_empty())
}

fn prefixes(list: &str) -> Result<Vec<String>, Invalid<'_>> {
    const RULE: &str =
        "a prefix starts with a letter, and has only letters, digits, hyphens and underscores";
    let is_prefix = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.bytes().all(is_word)
    };
    match values(list).find(|value| !is_prefix(value)) {
        Some(bad) => Err((bad, RULE)),
        None if values(list).next().is_none() => Err((list, RULE)),
        None => Ok(values(list).map(String::from).collect()),
    }
}

fn severities(list: &str) -> Result<Vec<Severity>, Invalid<'_>> {
    values(list)
        .map(|value| Severity::named(value).ok_or((value, "use error, warning, remark or note")))
        .collect()
}
