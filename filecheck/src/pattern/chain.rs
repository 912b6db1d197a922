//! The fast path: patterns that are only a chain of text, runs of a byte set, and line anchors.
//!
//! Nearly all real patterns are. They need no compiling, and for them the first match that greedy
//! backtracking finds is also POSIX's: of two ways to split a match among the links, taking the
//! later of each pair of cuts gives a third, so the greediest way is the longest.

use crate::posix::ByteSet;
use crate::posix::syntax::{Anchor, Node};
use crate::text::line_start;
use memchr::{memchr2, memmem};
use std::borrow::Cow;
use std::ops::Range;

/// Bounds the recursion, which goes one level deeper at each run.
pub(super) const MAX_LINKS: usize = 200;
/// The work allowed before the general engine, which is linear in the worst case, takes over.
const BASE_WORK: usize = 20_000;
const WORK_PER_BYTE: usize = 2;

/// A link that comes from a regex.
#[derive(Debug)]
pub(super) enum Step {
    Run {
        set: ByteSet,
        min: usize,
        max: usize,
    },
    Anchor(Anchor),
}

impl Step {
    pub(super) fn takes_newline(&self) -> bool {
        matches!(self, Self::Run { set, .. } if set.contains(b'\n'))
    }
}

/// The regex as a chain, if it is one.
pub(super) fn steps(nodes: &[Node]) -> Option<Vec<Step>> {
    fn set_of(node: &Node) -> Option<ByteSet> {
        match node {
            Node::Byte(byte) => Some(ByteSet::of(*byte)),
            Node::Set(set) => Some(*set),
            _ => None,
        }
    }
    let mut chain = Vec::new();
    for node in nodes {
        match node {
            Node::Group(_, inner) => chain.extend(steps(inner)?),
            Node::Anchor(anchor) if !anchor.is_word_edge() => chain.push(Step::Anchor(*anchor)),
            Node::Repeat { node, min, max } => {
                chain.push(Step::Run {
                    set: set_of(node)?,
                    min: *min,
                    max: max.unwrap_or(usize::MAX),
                });
            }
            _ => chain.push(Step::Run {
                set: set_of(node)?,
                min: 1,
                max: 1,
            }),
        }
    }
    Some(chain)
}

pub(super) enum Link<'p> {
    /// Never empty.
    Text(Cow<'p, [u8]>),
    Step(&'p Step),
    /// Records the position in a slot.
    Mark(usize),
}

/// The search needs the general engine.
pub(super) struct TooHard;

pub(super) struct Chain<'s> {
    links: &'s [Link<'s>],
    text: &'s [u8],
    ignore_case: bool,
    slots: &'s mut [usize],
    work: usize,
    allowed_work: usize,
}

impl<'s> Chain<'s> {
    pub(super) fn new(
        links: &'s [Link<'s>],
        text: &'s [u8],
        ignore_case: bool,
        slots: &'s mut [usize],
    ) -> Self {
        Self {
            links,
            text,
            ignore_case,
            slots,
            work: 0,
            allowed_work: BASE_WORK,
        }
    }

    pub(super) fn find(&mut self) -> Result<Option<Range<usize>>, TooHard> {
        let Some((needle, leads)) = self.needle() else {
            return self.try_starts(0, self.text.len());
        };
        let finder = (!self.ignore_case).then(|| memmem::Finder::new(needle));
        let mut from = 0;
        loop {
            let hit = match &finder {
                Some(finder) => finder
                    .find(&self.text[from..])
                    .map(|distance| from + distance),
                None => self.find_folded(needle, from)?,
            };
            let Some(hit) = hit else { return Ok(None) };
            let first = if leads {
                hit
            } else {
                from + line_start(&self.text[from..], hit - from)
            };
            if let Some(found) = self.try_starts(first, hit)? {
                return Ok(Some(found));
            }
            from = hit + 1;
        }
    }

    /// The best text to look for, which is on a match's first line, and whether matches start with it.
    fn needle(&self) -> Option<(&'s [u8], bool)> {
        let mut best: Option<(&[u8], bool)> = None;
        let mut leads = true;
        for link in self.links {
            match link {
                Link::Text(text) => {
                    if best.is_none_or(|(best, _)| text.len() > best.len()) {
                        best = Some((text, leads));
                    }
                    if (leads && text.len() >= 4) || text.contains(&b'\n') {
                        break;
                    }
                    leads = false;
                }
                Link::Step(step) if step.takes_newline() => break,
                Link::Step(Step::Run { .. }) => leads = false,
                Link::Step(Step::Anchor(_)) | Link::Mark(_) => {}
            }
        }
        best
    }

    fn find_folded(&mut self, needle: &[u8], mut from: usize) -> Result<Option<usize>, TooHard> {
        let (lower, upper) = (
            needle[0].to_ascii_lowercase(),
            needle[0].to_ascii_uppercase(),
        );
        while let Some(distance) = memchr2(lower, upper, &self.text[from..]) {
            from += distance;
            self.allow_work_up_to(from);
            let agreeing = self.text[from..]
                .iter()
                .zip(needle)
                .take_while(|(a, b)| a.eq_ignore_ascii_case(b))
                .count();
            if agreeing == needle.len() {
                return Ok(Some(from));
            }
            self.spend(agreeing)?;
            from += 1;
        }
        Ok(None)
    }

    fn try_starts(
        &mut self,
        mut start: usize,
        last: usize,
    ) -> Result<Option<Range<usize>>, TooHard> {
        let opening = self
            .links
            .iter()
            .find(|link| !matches!(link, Link::Mark(_)));
        while start <= last {
            self.allow_work_up_to(start);
            if let Some(end) = self.end_from(0, start)? {
                return Ok(Some(start..end));
            }
            // A later start within an unbounded run could only try the same cuts again.
            if let Some(Link::Step(Step::Run {
                set,
                max: usize::MAX,
                ..
            })) = opening
            {
                start += set.run_length(&self.text[start..last]);
            }
            start += 1;
        }
        Ok(None)
    }

    fn allow_work_up_to(&mut self, position: usize) {
        // Capped, because in a long search the `regex` crate wins back the cost of building it.
        self.allowed_work = BASE_WORK + position.min(BASE_WORK) * WORK_PER_BYTE;
    }

    fn spend(&mut self, work: usize) -> Result<(), TooHard> {
        self.work += work;
        if self.work > self.allowed_work {
            Err(TooHard)
        } else {
            Ok(())
        }
    }

    /// Where the links from `index` on end, when matched at `at`.
    fn end_from(&mut self, mut index: usize, mut at: usize) -> Result<Option<usize>, TooHard> {
        self.spend(1)?;
        while let Some(link) = self.links.get(index) {
            index += 1;
            let rest = &self.text[at..];
            match link {
                Link::Mark(slot) => self.slots[*slot] = at,
                Link::Step(Step::Anchor(anchor)) if anchor.holds(self.text, at) => {}
                Link::Text(text) if self.starts_with(rest, text) => {
                    at += text.len();
                    self.work += text.len() / 16;
                }
                Link::Step(Step::Run { set, min, max }) => {
                    let longest = set.run_length(&rest[..rest.len().min(*max)]);
                    self.work += longest / 4;
                    if longest < *min {
                        return Ok(None);
                    }
                    for length in (min + 1..=longest).rev() {
                        if let Some(end) = self.end_from(index, at + length)? {
                            return Ok(Some(end));
                        }
                    }
                    at += min;
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(at))
    }

    #[inline]
    fn starts_with(&self, text: &[u8], prefix: &[u8]) -> bool {
        match text.get(..prefix.len()) {
            Some(head) if self.ignore_case => head.eq_ignore_ascii_case(prefix),
            Some(head) => head[0] == prefix[0] && head == prefix,
            None => false,
        }
    }
}
