//! The text between a directive's braces.

use crate::engine::Segment;
use crate::posix::{Flags, Limit, Regex, syntax};

/// What a diagnostic's message must hold or, in strict mode, be.
pub(super) struct Message {
    pub(super) text: String,
    regex: Option<Regex>,
    is_regex: bool,
    whole: bool,
}

impl Message {
    /// Also returns why the message is invalid, if it is. It then matches nothing.
    pub(super) fn new(written: &str, is_regex: bool, whole: bool) -> (Self, Option<String>) {
        // Clang drops what follows the last `\n`.
        let kept = written
            .rfind("\\n")
            .filter(|_| !whole)
            .map_or(written, |at| &written[..at + 2]);
        let mut message = Self {
            text: kept.replace("\\n", "\n"),
            regex: None,
            is_regex,
            whole,
        };
        let error = is_regex.then(|| {
            message
                .compile()
                .map(|regex| message.regex = Some(regex))
                .err()
        });
        (message, error.flatten())
    }

    fn compile(&self) -> Result<Regex, String> {
        let mut source = Vec::from(if self.whole { "^" } else { "" });
        for segment in self.segments() {
            match segment {
                Segment::Text(text) => syntax::escape_into(&mut source, &text),
                Segment::Regex(regex) | Segment::Reuse(regex) => {
                    source.extend([b"(", regex, b")"].concat())
                }
            }
        }
        source.extend(self.whole.then_some(b'$'));
        Regex::new(syntax::parse(&source, Flags::default())?).map_err(|limit| limit.to_string())
    }

    pub(super) fn segments(&self) -> Vec<Segment<'_>> {
        let mut segments = Vec::new();
        let mut rest = self.text.as_str();
        while let Some((text, tail)) = rest.split_once("{{").filter(|_| self.is_regex) {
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
        Ok(match &mut self.regex {
            Some(regex) => regex.find(seen.as_bytes(), None)?.is_some(),
            None if self.is_regex => false,
            // Spaces inside the braces are padding only if the message lacks them.
            None if self.whole => seen == self.text || seen == self.text.trim(),
            None => seen.contains(&self.text),
        })
    }
}
