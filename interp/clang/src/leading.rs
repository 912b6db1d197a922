//! The includes at the start of a source file, which other files may start with too.

use std::path::Path;

/// One `#include` line.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Leading {
    /// A directive that means the same outside the file.
    pub(crate) text: String,
    pub(crate) line: u32,
    /// Where in the file the next line starts.
    pub(crate) end: u32,
}

/// The length of the blanks and comments that `text` starts with.
pub(crate) fn skip_comments(text: &str) -> usize {
    let mut rest = text.trim_start_matches('\u{feff}');
    loop {
        rest = rest.trim_ascii_start();
        let end = match rest.get(..2) {
            Some("//") => rest.find('\n'),
            Some("/*") => rest[2..].find("*/").map(|at| at + 4),
            _ => None,
        };
        // Clang must see a comment that -verify reads, or that a backslash or a lone CR may change.
        let is_plain = |comment: &str| {
            !comment.contains(['\\'])
                && !comment.contains("{{")
                && !comment.trim_end().replace("\r\n", "").contains('\r')
        };
        match end.filter(|&end| is_plain(&rest[..end])) {
            Some(end) => rest = &rest[end..],
            None => return text.len() - rest.len(),
        }
    }
}

/// The includes of the file at `path` that come before anything else in its `content`.
pub(crate) fn leading_includes(path: &Path, content: &[u8]) -> Vec<Leading> {
    let text = content
        .utf8_chunks()
        .next()
        .map_or("", |chunk| chunk.valid());
    let (mut found, mut end, mut line) = (Vec::new(), 0, 1);
    loop {
        let start = end + skip_comments(&text[end..]);
        line += text[end..start].matches('\n').count() as u32;
        let Some((own, _)) = text[start..].split_once('\n') else {
            return found;
        };
        let Some(directive) = directive(path, own) else {
            return found;
        };
        end = start + own.len() + 1;
        found.push(Leading {
            text: directive,
            line,
            end: end as u32,
        });
        line += 1;
    }
}

/// The rest of `line`, if it is the directive `name`.
pub(crate) fn after_directive<'l>(line: &'l str, name: &str) -> Option<&'l str> {
    let rest = line.strip_prefix('#')?.trim_start().strip_prefix(name)?;
    Some(rest.trim_start())
}

/// Whether nothing but comments is left of a line.
pub(crate) fn is_blank(rest: &str) -> bool {
    let rest = format!("{rest}\n");
    skip_comments(&rest) == rest.len()
}

/// The header that a line includes, between its brackets or its quotes.
pub(crate) fn included(line: &str) -> Option<(char, &str, char)> {
    let rest = after_directive(line, "include")?;
    let (open, close) = [('<', '>'), ('"', '"')]
        .into_iter()
        .find(|&(open, _)| rest.starts_with(open))?;
    let (name, after) = rest[1..].split_once(close)?;
    is_blank(after).then_some((open, name, close))
}

fn directive(path: &Path, line: &str) -> Option<String> {
    let (open, name, close) = included(line)?;
    let beside = path.with_file_name(name);
    match open == '"' && beside.exists() {
        // Under a relative path it would have another `__FILE__`.
        true => beside
            .to_str()
            .filter(|beside| path.is_absolute() && !beside.contains('"'))
            .map(|beside| format!("#include \"{beside}\"")),
        false => Some(format!("#include {open}{name}{close}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<(String, u32)> {
        let found = leading_includes("absent/a.cu".as_ref(), text.as_bytes());
        found
            .into_iter()
            .map(|include| (include.text, include.line))
            .collect()
    }

    #[test]
    fn comments_and_line_endings_do_not_count() {
        let text = "\u{feff}/* a\r\n b */\r\n# include <a> // c\r\n\r\n#include \"b\"\r\nint n;\n#include <c>\n";
        assert_eq!(
            lines(text),
            [("#include <a>".into(), 3), ("#include \"b\"".into(), 5)]
        );
    }

    #[test]
    fn it_stops_at_what_clang_must_read() {
        for first in [
            "#define A",
            "// goes on \\",
            "// expected-error {{x}}",
            "#include <a> b",
            "#include A",
            "/* open",
            "// a\rint n;",
        ] {
            assert_eq!(lines(&format!("{first}\n#include <a>\n")), [], "{first}");
        }
    }
}
