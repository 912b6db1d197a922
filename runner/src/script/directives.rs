//! Finds `RUN:`, `REQUIRES:` and the other directives in a test file.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use warplit_shell::Problem;

use super::expression::{Expression, ExpressionError};
use super::variants::{self, Axis};

const MAX_TEST_BYTES: u64 = 64 << 20;

#[derive(Debug, Default)]
pub(crate) struct Script {
    pub(crate) steps: Vec<ScriptStep>,
    pub(crate) requires: Vec<Condition>,
    pub(crate) unsupported: Vec<Condition>,
    pub(crate) xfail: Vec<Condition>,
    pub(crate) retries: Option<u32>,
    pub(crate) axes: Vec<Axis>,
    /// The lines that `FOREACH:` directives are on.
    pub(crate) axis_lines: Vec<u32>,
}

/// A `RUN:`, `DEFINE:` or `REDEFINE:` with its continuations joined.
#[derive(Debug)]
pub(crate) struct ScriptStep {
    pub(crate) keyword: Keyword,
    pub(crate) line: u32,
    pub(crate) text: String,
}

/// One item of a `REQUIRES:`, `UNSUPPORTED:` or `XFAIL:` list.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    /// `None` for a condition that comes from a config file.
    pub(crate) line: Option<u32>,
    pub(crate) text: String,
    pub(crate) expression: Expression,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Keyword {
    Run,
    Define,
    Redefine,
    Requires,
    Unsupported,
    Xfail,
    AllowRetries,
    Foreach,
    End,
}

const KEYWORDS: [(&str, Keyword); 9] = [
    ("RUN:", Keyword::Run),
    ("DEFINE:", Keyword::Define),
    ("REDEFINE:", Keyword::Redefine),
    ("REQUIRES:", Keyword::Requires),
    ("UNSUPPORTED:", Keyword::Unsupported),
    ("XFAIL:", Keyword::Xfail),
    ("ALLOW_RETRIES:", Keyword::AllowRetries),
    ("FOREACH:", Keyword::Foreach),
    ("END.", Keyword::End),
];

impl Keyword {
    /// Every keyword, with its spelling, which ends in `:` or `.`.
    pub(crate) fn all() -> impl Iterator<Item = (&'static str, Self)> {
        KEYWORDS.into_iter()
    }
}

/// Reads a test file, refusing one past the size limit.
pub(crate) fn read_source(path: &Path) -> Result<Vec<u8>, Problem> {
    let unreadable = |error| Problem::anywhere(format!("cannot read the test: {error}"));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Problem::anywhere("the test is not a regular file"));
    }
    if metadata.len() > MAX_TEST_BYTES {
        return Err(Problem::anywhere(format!(
            "the test is larger than {} MiB",
            MAX_TEST_BYTES >> 20
        )));
    }
    let mut source = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)
        .and_then(|file| file.take(MAX_TEST_BYTES).read_to_end(&mut source))
        .map_err(unreadable)?;
    Ok(source)
}

impl Script {
    pub(crate) fn parse(source: &[u8]) -> Result<Self, Problem> {
        let mut script = Self::default();
        // A list item that ended in `\`, for each of the three lists.
        let mut open_items: [Option<(u32, String)>; 3] = Default::default();
        let mut open_axis: Option<(u32, String)> = None;
        for (line, bytes) in (1..).zip(source.split(|&byte| byte == b'\n')) {
            let Some((keyword, rest)) = find_keyword(bytes, open_axis.is_some()) else {
                continue;
            };
            let text = str::from_utf8(rest)
                .map_err(|_| Problem::at(line, "the directive is not valid UTF-8"))?
                .trim_end();
            if text.contains('\r') {
                return Err(Problem::at(
                    line,
                    "a carriage return inside the directive: save the file with LF or CRLF line ends",
                ));
            }
            match keyword {
                Keyword::End if text.is_empty() => break,
                Keyword::End => {}
                Keyword::Run | Keyword::Define | Keyword::Redefine => {
                    script.add_step(keyword, line, text)?
                }
                Keyword::Requires => {
                    add_items(&mut script.requires, &mut open_items[0], line, text)?
                }
                Keyword::Unsupported => {
                    add_items(&mut script.unsupported, &mut open_items[1], line, text)?
                }
                Keyword::Xfail => add_items(&mut script.xfail, &mut open_items[2], line, text)?,
                Keyword::AllowRetries => script.set_retries(line, text)?,
                Keyword::Foreach => script.add_axis(&mut open_axis, line, text)?,
            }
        }
        let open_step = script.steps.iter().find(|step| step.text.ends_with('\\'));
        if let Some(line) = open_step.map(|step| step.line).or(open_items
            .iter()
            .chain([&open_axis])
            .flatten()
            .next()
            .map(|item| item.0))
        {
            return Err(Problem::at(
                line,
                "the directive ends in `\\`, but none of the same kind continues it",
            ));
        }
        let mut gates = script.requires.iter().chain(&script.unsupported);
        match gates.find(|condition| condition.text == "*") {
            Some(star) => Err(Problem {
                line: star.line,
                message: "`*` is for XFAIL only: write `true`".into(),
            }),
            None => Ok(script),
        }
    }

    pub(crate) fn has_run_line(&self) -> bool {
        self.steps.iter().any(|step| step.keyword == Keyword::Run)
    }

    pub(crate) fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.requires
            .iter()
            .chain(&self.unsupported)
            .chain(&self.xfail)
    }

    fn add_step(&mut self, keyword: Keyword, line: u32, text: &str) -> Result<(), Problem> {
        let text = substitute_line_numbers(text, line);
        let open = self
            .steps
            .last_mut()
            .filter(|step| step.keyword == keyword && step.text.ends_with('\\'));
        let Some(step) = open else {
            self.steps.push(ScriptStep {
                keyword,
                line,
                text,
            });
            return Ok(());
        };
        step.text.pop();
        if keyword == Keyword::Run {
            step.text += &text;
        } else if text.is_empty() {
            return Err(Problem::at(
                line,
                "the substitution's continuation is empty",
            ));
        } else {
            step.text.truncate(step.text.trim_end().len());
            step.text.extend([" ", text.trim_start()]);
        }
        Ok(())
    }

    fn add_axis(
        &mut self,
        open: &mut Option<(u32, String)>,
        line: u32,
        text: &str,
    ) -> Result<(), Problem> {
        self.axis_lines.push(line);
        let (first_line, mut whole) = open.take().unwrap_or((line, String::new()));
        whole += text;
        if whole.ends_with('\\') {
            whole.pop();
            *open = Some((first_line, whole));
            return Ok(());
        }
        variants::add_axis(&mut self.axes, first_line, &whole)
    }

    fn set_retries(&mut self, line: u32, text: &str) -> Result<(), Problem> {
        let text = text.trim();
        let count = text.parse().map_err(|_| {
            Problem::at(
                line,
                format!("ALLOW_RETRIES takes a whole number, not `{text}`"),
            )
        })?;
        match self.retries.replace(count) {
            Some(_) => Err(Problem::at(line, "a second ALLOW_RETRIES line")),
            None => Ok(()),
        }
    }
}

impl Condition {
    pub(crate) fn parse(line: Option<u32>, text: &str) -> Result<Self, Problem> {
        let expression = if text == "*" { "true" } else { text }.parse();
        let expression = expression.map_err(|error: ExpressionError| Problem {
            line,
            message: error.to_string(),
        })?;
        Ok(Self {
            line,
            text: text.to_owned(),
            expression,
        })
    }
}

/// The first keyword on a line, wherever it stands, and the text after it.
fn find_keyword(line: &[u8], continues_axis: bool) -> Option<(Keyword, &[u8])> {
    memchr::memchr2_iter(b':', b'.', line).find_map(|end| {
        let (before, after) = line.split_at(end + 1);
        let found = KEYWORDS
            .iter()
            .filter(|(name, _)| before.ends_with(name.as_bytes()));
        found
            .max_by_key(|(name, _)| name.len())
            .map(|&(_, keyword)| (keyword, after))
            // Without `%{name} =`, it is a prefix of FileCheck's.
            .filter(|(keyword, _)| {
                *keyword != Keyword::Foreach
                    || continues_axis
                    || variants::split_definition(&String::from_utf8_lossy(after)).is_some()
            })
    })
}

fn add_items(
    list: &mut Vec<Condition>,
    open: &mut Option<(u32, String)>,
    line: u32,
    text: &str,
) -> Result<(), Problem> {
    for part in text
        .split(',')
        .map(str::trim)
        .filter(|part| !part.is_empty())
    {
        let (first_line, mut item) = open.take().unwrap_or((line, String::new()));
        item += part;
        if item.ends_with('\\') {
            item.pop();
            *open = Some((first_line, item));
        } else {
            list.push(Condition::parse(Some(first_line), &item)?);
        }
    }
    Ok(())
}

fn substitute_line_numbers(text: &str, line: u32) -> String {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"%\(line(?: *([+-]) *([0-9]{1,15}))?\)").expect("a valid regex")
    });
    if !text.contains("%(line") {
        return text.to_owned();
    }
    let number = |found: &Captures| {
        let offset = found
            .get(1)
            .and_then(|sign| format!("{}{}", sign.as_str(), &found[2]).parse().ok());
        (i64::from(line) + offset.unwrap_or(0)).to_string()
    };
    LINE.replace_all(text, number).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_continuations_and_stops_at_end() {
        let source = "\u{feff}// RUN: a \\\r\n// RUN: %(line) %(line-1)\r\nREQUIRES: x && \\\nREQUIRES: y, z\nEND.\nRUN: b";
        let script = Script::parse(source.as_bytes()).unwrap();
        assert_eq!(
            script
                .steps
                .iter()
                .map(|step| (step.line, &*step.text))
                .collect::<Vec<_>>(),
            [(1, " a  2 1")]
        );
        assert_eq!(
            script
                .requires
                .iter()
                .map(|item| &*item.text)
                .collect::<Vec<_>>(),
            ["x && y", "z"]
        );
    }

    #[test]
    fn a_bad_directive_is_reported_at_its_line() {
        for source in [
            &b"\nRUN: a \\"[..],
            b"\nRUN: a \\\nDEFINE: %{a} = b",
            b"\nXFAIL: a \\",
            b"\nREQUIRES: a b",
            b"\nUNSUPPORTED: *",
            b"\nALLOW_RETRIES: many",
            b"ALLOW_RETRIES: 1\nALLOW_RETRIES: 1",
            b"\nRUN: \xff",
            b"\nRUN: true\rRUN: false\r",
        ] {
            assert_eq!(
                Script::parse(source).unwrap_err().line,
                Some(2),
                "{}",
                source.escape_ascii()
            );
        }
    }
}
