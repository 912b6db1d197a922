//! POSIX extended regular expressions on bytes, as LLVM matches them: leftmost, then longest.
//!
//! Building a `regex::Regex` costs more than most searches do. So a search starts on an automaton
//! that is nearly free to build, and hands the looking to the crate once it has gone on for long.

mod automaton;
mod backtrack;
mod bracket;
mod passes;
mod program;
mod set;
pub(crate) mod syntax;
mod translate;

pub(crate) use set::ByteSet;

use automaton::{Automaton, Scan};
use backtrack::Backtracker;
use passes::Passes;
use program::{Op, Program};
use std::fmt;
use std::ops::Range;
use syntax::Syntax;

/// The automaton steps that take about as long as building a `regex::Regex`.
const STEPS_BEFORE_TRANSLATION: usize = 8_000;
/// The slot of a group that took no part in a match.
pub(crate) const UNSET: usize = usize::MAX;

/// Says whether a group, given by its number, may take this range of the text.
pub(crate) type GroupTest<'a> = &'a dyn Fn(usize, Range<usize>) -> bool;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flags {
    pub(crate) ignore_case: bool,
    /// `^` and `$` match at each line, and neither `.` nor `[^x]` matches a newline.
    pub(crate) by_line: bool,
}

impl Flags {
    fn all_but(self, mut set: ByteSet) -> ByteSet {
        if self.by_line {
            set.insert(b'\n');
        }
        set.complement()
    }
}

/// A search that was abandoned, and so has no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Size,
    Nesting,
    Backtracking,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Size => "the regex is too large once its repetition counts are multiplied out",
            Self::Nesting => syntax::TOO_DEEP,
            Self::Backtracking => {
                "the backtracking budget ran out; narrow the regexes around the reused variable or \
                 the tolerance, or move that to a -SAME directive"
            }
        })
    }
}

#[derive(Debug)]
pub(crate) struct Regex {
    syntax: Syntax,
    automaton: Automaton,
    steps_before_translation: usize,
    translated: Option<regex::bytes::Regex>,
}

impl Regex {
    pub(crate) fn new(syntax: Syntax) -> Result<Self, Limit> {
        let automaton = Automaton::new(Program::compile(&syntax)?, Passes::new(&syntax));
        let steps_before_translation = if automaton.is_forgetful() {
            usize::MAX
        } else {
            STEPS_BEFORE_TRANSLATION
        };
        Ok(Self {
            syntax,
            automaton,
            steps_before_translation,
            translated: None,
        })
    }

    /// Finds the leftmost-longest match. If `slots` is given, `slots[2n]..slots[2n + 1]` becomes
    /// group `n`, for each group that is outside any repetition or choice.
    pub(crate) fn find(
        &mut self,
        text: &[u8],
        slots: Option<&mut Vec<usize>>,
    ) -> Result<Option<Range<usize>>, Limit> {
        self.find_where(text, slots, None)
    }

    /// Like [`find`](Self::find), among the matches whose groups pass `test`. A group that it may
    /// refuse must be one repeated set, since the backtracker prunes by position alone.
    pub(crate) fn find_where(
        &mut self,
        text: &[u8],
        mut slots: Option<&mut Vec<usize>>,
        test: Option<GroupTest>,
    ) -> Result<Option<Range<usize>>, Limit> {
        let slot_count = 2 * self.syntax.groups + 2;
        if let Some(slots) = &mut slots {
            slots.clear();
            slots.resize(slot_count, UNSET);
        }
        if !self.syntax.referenced.is_empty() || test.is_some() {
            return self.backtrack(text, slots.unwrap_or(&mut vec![UNSET; slot_count]), test);
        }
        let found = self.scan(text, 0);
        if let (Some(found), Some(slots)) = (&found, slots) {
            self.automaton.capture(text, found.clone(), slots);
        }
        Ok(found)
    }

    /// The first match from `from` on, where a backreference matches all that its group could.
    fn scan(&mut self, text: &[u8], mut from: usize) -> Option<Range<usize>> {
        let mut unlimited = usize::MAX;
        loop {
            let allowance = match &self.translated {
                Some(translated) => {
                    from = translated.find_at(text, from)?.start();
                    &mut unlimited
                }
                None => &mut self.steps_before_translation,
            };
            match self.automaton.find(text, from, allowance) {
                Scan::Found(found) => return Some(found),
                Scan::Absent => return None,
                Scan::Paused(resume) => from = resume,
            }
            self.translated = translate::translate(&self.syntax);
            self.steps_before_translation = usize::MAX;
        }
    }

    fn backtrack(
        &mut self,
        text: &[u8],
        slots: &mut [usize],
        test: Option<GroupTest>,
    ) -> Result<Option<Range<usize>>, Limit> {
        let referenced = self.syntax.referenced.clone();
        let mut backtracker = Backtracker::new(text, &referenced, slots.len(), test);
        let must_agree = self.automaton_can_refuse();
        let mut from = 0;
        while from <= text.len()
            && let Some(candidate) = self.scan(text, from)
        {
            backtracker.forget();
            backtracker.spend(candidate.len())?;
            let last_start = if self.automaton.is_forgetful() {
                candidate.start
            } else {
                candidate.end
            };
            for start in candidate.start..=last_start {
                let mut ends = Vec::new();
                if must_agree {
                    backtracker.forget();
                    let ops = 0..self.automaton.program.ops.len();
                    self.automaton
                        .ends(text, start..text.len(), ops, |end| ends.push(end));
                    backtracker.spend((candidate.end - start) * 10)?;
                }
                let allowed = |end| !must_agree || ends.binary_search(&end).is_ok();
                if let Some(end) =
                    backtracker.longest(&self.automaton.program, start, allowed, slots)?
                {
                    return Ok(Some(start..end));
                }
            }
            from = last_start + 1;
        }
        Ok(None)
    }

    /// LLVM takes a match only if its automaton does too. That can differ from backtracking alone
    /// over word edges, and over anchors that a count or a backreference has copied.
    fn automaton_can_refuse(&self) -> bool {
        let ops = self.automaton.program.ops.iter();
        let mut anchors = ops.filter_map(|op| {
            if let Op::Anchor(anchor) = op {
                Some(anchor)
            } else {
                None
            }
        });
        anchors.clone().count() != self.syntax.carets + self.syntax.dollars
            || anchors.any(|anchor| anchor.is_word_edge())
    }
}
