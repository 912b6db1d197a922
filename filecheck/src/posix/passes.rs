//! How many anchors a path may pass at one position. POSIX sets no limit, but LLVM does.
//!
//! At each position LLVM makes one pass for every `^` and `$` written in the regex that holds there,
//! and then one for word edges. So `[[:>:]]$` never matches. In a small regex a pass gets a path over
//! a single anchor, so neither does `(^){2}`.

use super::syntax::{Anchor, Node, Syntax};

/// The most states that LLVM's automaton for small regexes can have.
const SMALL: usize = 64;

/// The passes that a path has left at a position; the last one is for word edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Left(usize);

#[derive(Debug)]
pub(super) struct Passes {
    /// The number of `^` and of `$` written in the regex, if it is small.
    written: Option<(usize, usize)>,
}

impl Passes {
    pub(super) fn new(syntax: &Syntax) -> Self {
        let is_small = states(&syntax.nodes, &mut [0; 10]) <= SMALL - 2;
        Self {
            written: is_small.then_some((syntax.carets, syntax.dollars)),
        }
    }

    /// What a path starts with, at a position where `holds` decides anchors.
    #[inline]
    pub(super) fn available(&self, holds: impl Fn(Anchor) -> bool) -> Left {
        let Some((carets, dollars)) = self.written else {
            return Left(2);
        };
        let passes = |count: usize, anchor| if count > 0 && holds(anchor) { count } else { 0 };
        Left(1 + passes(carets, Anchor::LineStart) + passes(dollars, Anchor::LineEnd))
    }

    /// What is left after passing `anchor`, if the path can.
    pub(super) fn cross(&self, Left(left): Left, anchor: Anchor) -> Option<Left> {
        let cost = usize::from(self.written.is_some());
        if anchor.is_word_edge() {
            (left >= 1).then(|| Left(1 - cost))
        } else {
            (left >= 2).then(|| Left(left - cost))
        }
    }
}

/// The states that LLVM builds for `nodes`, counted no higher than just past [`SMALL`].
fn states(nodes: &[Node], groups: &mut [usize; 10]) -> usize {
    let count = |node: &Node| match node {
        Node::Byte(_) | Node::Set(_) | Node::Anchor(_) => 1,
        Node::Backreference(group) => 2 + groups[*group],
        Node::Choice(branches) => branches
            .iter()
            .map(|branch| 2 + states(branch, groups))
            .sum(),
        Node::Group(number, nodes) => {
            let body = states(nodes, groups);
            if let Some(slot) = groups.get_mut(*number) {
                *slot = body;
            }
            2 + body
        }
        Node::Repeat { node, min, max } => {
            let body = states(std::slice::from_ref(node), groups);
            match (*min, *max) {
                (0, None) => body + 4,
                (min, None) => min * body + 2,
                (min, Some(max)) => min * body + (max - min) * (body + 4),
            }
        }
    };
    nodes.iter().map(count).sum::<usize>().min(SMALL + 1)
}
