//! Tells a script's comments from its code, since `--update` may change only the comments.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A comment, or a token of the code.
struct Token {
    range: Range<usize>,
    is_comment: bool,
}

/// A script's lines, with the comments on each.
pub(super) struct Lines<'a> {
    pub(super) texts: Vec<&'a str>,
    starts: Vec<usize>,
    /// Without the `*/` that closes a block.
    comments: Vec<Range<usize>>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        let comments =
            tokens(source)
                .filter(|token| token.is_comment)
                .map(|Token { range, .. }| {
                    let is_block = source[range.clone()].starts_with("/*");
                    range.start..range.end - 2 * usize::from(is_block)
                });
        let ends = source.match_indices('\n').map(|(at, _)| at + 1);
        Self {
            texts: source.lines().collect(),
            starts: [0].into_iter().chain(ends).collect(),
            comments: comments.collect(),
        }
    }

    /// Whether these columns of a line, which counts from 1, are all inside one comment.
    pub(super) fn is_comment(&self, line: u32, columns: Range<usize>) -> bool {
        let start = self.starts[line as usize - 1];
        let before = self
            .comments
            .partition_point(|comment| comment.start <= start + columns.start);
        self.comments[..before]
            .last()
            .is_some_and(|comment| comment.end >= start + columns.end)
    }
}

/// Whether the two have the same tokens, with line breaks between the same ones.
pub(crate) fn same_code(old: &str, new: &str) -> bool {
    fn code(source: &str) -> Vec<&str> {
        let code = tokens(source).filter(|token| !token.is_comment);
        let texts = ["\n"]
            .into_iter()
            .chain(code.map(|token| &source[token.range]))
            .chain(["\n"]);
        let mut texts: Vec<_> = texts.collect();
        texts.dedup_by(|a, b| *a == "\n" && *b == "\n");
        texts
    }
    code(old) == code(new)
}

fn tokens(source: &str) -> impl Iterator<Item = Token> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = [
            r"//(?:\\\r?\n|[^\n])*",
            r"/\*(?s:.*?)(?:\*/|\z)",
            r#"(?:u8|[uUL])?R"[^\s()\\]{0,16}\("#,
            // A quote that is never closed ends with its line.
            r#""(?:\\\r?\n|\\.|[^"\n])*"?"#,
            r"'(?:\\.|[^'\n])*'",
            r"[0-9](?:'?[0-9A-Za-z_.])*",
            r"[0-9A-Za-z_]+",
            r"\\\r?\n",
            r"[^ \t\r\u{feff}]",
        ];
        Regex::new(&kinds.join("|")).expect("a valid regex")
    });
    let mut at = 0;
    std::iter::from_fn(move || {
        let found = TOKEN.find_at(source, at)?;
        let text = found.as_str();
        at = found.end();
        let raw_opening = text
            .strip_suffix('(')
            .filter(|_| text.starts_with(char::is_alphabetic));
        if let Some((_, delimiter)) = raw_opening.and_then(|opening| opening.split_once('"')) {
            let closer = format!("){delimiter}\"");
            at = source[at..]
                .find(&closer)
                .map_or(source.len(), |end| at + end + closer.len());
        }
        Some(Token {
            range: found.start()..at,
            is_comment: text.starts_with("//") || text.starts_with("/*"),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::same_code;

    #[test]
    fn only_comments_and_blanks_may_differ() {
        for (old, new) in [
            ("a; // x\nb", "// y\na;\n// z\nb // w"),
            ("1'0 /* ' */ + '\"' // \"", "1'0 + '\"'"),
            ("R\"x()\" /*)x\" // a", "R\"x()\" /*)x\""),
        ] {
            assert!(same_code(old, new), "{old}");
        }
        for (old, new) in [
            ("/* x */ a = 5;", "/* y"),
            ("R\"(\n// x\n)\"", "R\"(\n// y\n)\""),
            ("\"\\\" // x\"", "\"\\\" // y\""),
            ("// x\na", "// x\\\na"),
            ("#define A \\\n b", "#define A \\\n// x\n b"),
            ("a\nb", "a b"),
        ] {
            assert!(!same_code(old, new), "{old}");
        }
    }
}
