//! `.p EXPR` and `.p POINTER[FIRST:END]`.

use warplit_base::records::Place;
use warplit_clang::{Language, Mode};

use super::Session;
use crate::engine::{Client, Engine, Outcome};

pub(super) fn print(
    session: &mut Session,
    engine: &mut Engine,
    text: &str,
    place: &Place,
) -> Outcome {
    let text = without_comment(text).trim_end_matches([';', ' ', '\t']);
    let expression = match split_range(text) {
        Some(_) if session.options.compiler.language == Language::C => {
            return Err(session.error(
                place,
                &"a range can be printed in C++ and CUDA, but not in C",
            ));
        }
        Some([_, _, end]) if end.trim().is_empty() => {
            return Err(session.error(place, &"the range has no end; write POINTER[FIRST:END]"));
        }
        Some([whole, first, end]) => {
            let first = if first.trim().is_empty() { "0" } else { first };
            format!("__warplit::__slice(({whole}), {first}, {end})")
        }
        None => format!("({text})"),
    };
    session.evaluate(engine, expression.into(), place, Mode::Inspect)
}

/// The characters outside literals, each with its offset.
fn code(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut quote, mut escaped) = (None, false);
    text.char_indices().filter(move |&(at, c)| {
        let separates_digits = c == '\'' && text[..at].ends_with(|c: char| c.is_ascii_digit());
        match quote {
            None if "\"'".contains(c) && !separates_digits => quote = Some(c),
            None => return true,
            Some(_) if escaped || c == '\\' => escaped = !escaped,
            Some(open) => quote = (c != open).then_some(open),
        }
        false
    })
}

fn without_comment(text: &str) -> &str {
    let start = code(text).find(|&(at, _)| text[at..].starts_with("//"));
    start.map_or(text, |(at, _)| &text[..at])
}

/// The three parts of `whole[first:end]`. A colon that belongs to a `?` or a `::` makes no range.
fn split_range(text: &str) -> Option<[&str; 3]> {
    let inside = text.strip_suffix(']')?;
    // For each open bracket: its offset, its unanswered `?`, and its first free colon.
    let mut open: Vec<(usize, usize, Option<usize>)> = Vec::new();
    for (at, c) in code(inside) {
        let is_scope = || inside[..at].ends_with(':') || inside[at..].starts_with("::");
        match (c, open.last_mut()) {
            ('(' | '[' | '{', _) => open.push((at, 0, None)),
            (')' | ']' | '}', _) => drop(open.pop()),
            ('?', Some((_, questions, _))) => *questions += 1,
            (':', _) if is_scope() => {}
            (':', Some((_, 0, colon))) => *colon = colon.or(Some(at)),
            (':', Some((_, questions, _))) => *questions -= 1,
            _ => {}
        }
    }
    let [(bracket, _, Some(colon))] = open[..] else {
        return None;
    };
    Some([
        &inside[..bracket],
        &inside[bracket + 1..colon],
        &inside[colon + 1..],
    ])
}

#[cfg(test)]
mod tests {
    use super::split_range;

    #[test]
    fn only_a_free_colon_in_the_last_brackets_makes_a_range() {
        assert_eq!(
            split_range("a[i].p[b ? 1 : 2:n::m[0]]"),
            Some(["a[i].p", "b ? 1 : 2", "n::m[0]"])
        );
        for text in [
            "a[b ? 1 : 2]",
            "a[n::i]",
            "m[\":\"]",
            "m[':']",
            "a[1:2] + 1",
        ] {
            assert_eq!(split_range(text), None, "{text}");
        }
    }
}
