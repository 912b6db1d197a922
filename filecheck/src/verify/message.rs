//! The text between a directive's braces.

use crate::pattern::{Extent, Segment};
use crate::posix::{Flags, Limit, Regex, syntax};

/// What a diagnostic's message must hold or, in strict mode, be.
#[derive(Debug)]
pub(super) struct Message {
    pub(super) text: String,
    pub(super) extent: Extent,
    matcher: Matcher,
}

#[derive(Debug)]
enum Matcher {
    Text,
    Regex(Box<Regex>),
    InvalidRegex,
}

/// Why the regexes of a message cannot be used.
#[derive(Debug, thiserror::Error)]
pub(super) enum RegexError {
    #[error("{0}")]
    Syntax(syntax::SyntaxError),
    #[error("{0}")]
    Limit(Limit),
}

impl Message {
    pub(super) fn new(written: &str, extent: Extent) -> Self {
        let kept = match written.rfind("\\n") {
            // Clang drops what follows the last `\n`.
            Some(at) if extent == Extent::Part => &written[..at + 2],
            _ => written,
        };
        Self {
            text: kept.replace("\\n", "\n"),
            extent,
            matcher: Matcher::Text,
        }
    }

    /// Takes each `{{...}}` for a regex. After an error, the message matches nothing.
    pub(super) fn enable_regexes(&mut self) -> Result<(), RegexError> {
        self.matcher = Matcher::InvalidRegex;
        let whole = self.extent == Extent::Whole;
        let mut source = Vec::from_iter(whole.then_some(b'^'));
        for segment in self.segments() {
            match segment {
                Segment::Text(text) => syntax::escape_into(&mut source, &text),
                Segment::Regex(regex) | Segment::Block(regex) => {
                    source.extend([b"(", regex, b")"].concat())
                }
            }
        }
        source.extend(whole.then_some(b'$'));
        let parsed = syntax::parse(&source, Flags::default()).map_err(RegexError::Syntax)?;
        let regex = Regex::new(parsed).map_err(RegexError::Limit)?;
        self.matcher = Matcher::Regex(Box::new(regex));
        Ok(())
    }

    pub(super) fn segments(&self) -> Vec<Segment<'_>> {
        let has_regexes = !matches!(self.matcher, Matcher::Text);
        let mut segments = Vec::new();
        let mut rest = self.text.as_str();
        while has_regexes && let Some((text, tail)) = rest.split_once("{{") {
            let regex;
            (regex, rest) = tail.split_once("}}").unwrap_or((tail, ""));
            segments.extend([
                Segment::Text(text.as_bytes().into()),
                Segment::Regex(regex.as_bytes()),
            ]);
        }
        segments.push(Segment::Text(rest.as_bytes().into()));
        segments
    }

    pub(super) fn matches(&mut self, seen: &str) -> Result<bool, Limit> {
        Ok(match (&mut self.matcher, self.extent) {
            (Matcher::Regex(regex), _) => regex.find(seen.as_bytes(), None)?.is_some(),
            (Matcher::InvalidRegex, _) => false,
            // Spaces inside the braces are padding only if the message lacks them.
            (Matcher::Text, Extent::Whole) => seen == self.text || seen == self.text.trim(),
            (Matcher::Text, Extent::Part) => seen.contains(&self.text),
        })
    }
}
