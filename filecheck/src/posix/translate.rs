//! Translates a POSIX regex for the `regex` crate, which finds where a match may start far faster
//! than our automaton. The two agree on the leftmost start, but not on the end or the groups.

use super::ByteSet;
use super::syntax::{Anchor, Node, Syntax};
use regex::bytes::{Regex, RegexBuilder};

/// A regex that matches at least wherever `syntax` does, unless it is too big for the crate.
pub(super) fn translate(syntax: &Syntax) -> Option<Regex> {
    let mut translator = Translator {
        out: String::new(),
        syntax,
        groups: Default::default(),
    };
    translator.sequence(&syntax.nodes);
    RegexBuilder::new(&translator.out)
        .unicode(false)
        .multi_line(true)
        .build()
        .ok()
}

struct Translator<'a> {
    out: String,
    syntax: &'a Syntax,
    /// Where in `out` the groups that backreferences name are. A backreference repeats its group.
    groups: [std::ops::Range<usize>; 10],
}

impl Translator<'_> {
    fn sequence(&mut self, nodes: &[Node]) {
        nodes.iter().for_each(|node| self.node(node));
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Byte(byte) => self.out += &format!("\\x{byte:02x}"),
            Node::Set(bytes) => set(&mut self.out, *bytes),
            Node::Anchor(anchor) => self.out.push_str(match anchor {
                Anchor::TextStart => r"\A",
                Anchor::TextEnd => r"\z",
                Anchor::LineStart => "^",
                Anchor::LineEnd => "$",
                Anchor::WordStart => r"\b{start}",
                Anchor::WordEnd => r"\b{end}",
            }),
            Node::Group(number, nodes) => {
                let start = self.out.len();
                self.sequence(nodes);
                if self.syntax.referenced.contains(number) {
                    self.groups[*number] = start..self.out.len();
                }
            }
            Node::Choice(branches) => {
                for (index, branch) in branches.iter().enumerate() {
                    self.out += if index == 0 { "(?:" } else { "|" };
                    self.sequence(branch);
                }
                self.out.push(')');
            }
            Node::Repeat { node, min, max } => {
                self.out += "(?:";
                self.node(node);
                let max = max.map(|max| max.to_string()).unwrap_or_default();
                self.out += &format!("){{{min},{max}}}");
            }
            Node::Backreference(group) => self.out.extend_from_within(self.groups[*group].clone()),
        }
    }
}

fn set(out: &mut String, set: ByteSet) {
    let bytes: Vec<u8> = set.bytes().collect();
    if bytes.is_empty() {
        return out.push_str(r"[^\x00-\xff]");
    }
    out.push('[');
    for run in bytes.chunk_by(|a, b| b - a == 1) {
        out.push_str(&format!("\\x{:02x}-\\x{:02x}", run[0], run[run.len() - 1]));
    }
    out.push(']');
}
