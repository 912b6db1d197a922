//! Matches directives against the input, in FileCheck's order.

mod dag;
mod mismatch;

pub(crate) use mismatch::{DETAILED, Mismatch, MismatchKind};

use crate::check_file::{CheckFile, Directive};
use crate::directive::Kind;
use crate::options::CheckOptions;
use crate::pattern::{Part, Searcher};
use crate::text::{count_line_breaks, printable};
use crate::variables::Variables;
use crate::warning::Warning;
use std::ops::Range;

/// How far a warning follows a number, on each side of the end of a match.
const MAX_QUOTED_DIGITS: usize = 40;

/// What happened to a directive that did not fail.
pub(crate) struct Success<'a> {
    pub(crate) directive: &'a Directive<'a>,
    /// The match or, for a `-NOT`, the range that is free of one.
    pub(crate) range: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Findings<'a> {
    pub(crate) mismatches: Vec<Mismatch<'a>>,
    /// Kept only for `-v` and `-vv`.
    pub(crate) successes: Vec<Success<'a>>,
    /// The first few directives that matched only the start of an integer.
    pub(crate) warnings: Vec<Warning>,
}

/// A directive failed, and the mismatch is on record.
struct Failed;

struct Engine<'a> {
    input: &'a [u8],
    options: &'a CheckOptions,
    implicit_nots: &'a [Directive<'a>],
    searcher: Searcher<'a>,
    findings: Findings<'a>,
}

pub(crate) fn check<'a>(
    file: &'a CheckFile<'a>,
    variables: Variables<'a>,
    input: &'a [u8],
    options: &'a CheckOptions,
) -> Findings<'a> {
    let searcher = Searcher::new(input, variables, options.regex_flags());
    let mut engine = Engine {
        input,
        options,
        implicit_nots: &file.implicit_nots,
        searcher,
        findings: Findings::default(),
    };
    engine.check_blocks(&file.directives);
    engine.findings
}

impl<'a> Engine<'a> {
    /// Labels cut the input into blocks, and a failure in one block leaves the others checked.
    fn check_blocks(&mut self, mut directives: &'a [Directive<'a>]) {
        let mut start = 0;
        for block_number in 0.. {
            let label = directives
                .iter()
                .position(|directive| directive.kind == Kind::Label);
            let block;
            (block, directives) =
                directives.split_at(label.map_or(directives.len(), |index| index + 1));
            let mut region = start..self.input.len();
            if let Some(index) = label {
                let Ok(found) = self.expect(&block[index], region.clone(), 0) else {
                    return;
                };
                region.end = found.end;
            }
            start = region.end;
            if block_number > 0 {
                self.searcher.variables.end_scope();
            }
            let _recorded = self.check_block(block, region, label.is_none());
            if label.is_none() {
                return;
            }
        }
    }

    fn check_block(
        &mut self,
        mut block: &'a [Directive<'a>],
        mut region: Range<usize>,
        is_last: bool,
    ) -> Result<(), Failed> {
        let is_ordered = |directive: &Directive| !matches!(directive.kind, Kind::Dag | Kind::Not);
        while let Some(index) = block.iter().position(is_ordered) {
            let nots = self.check_unordered(&block[..index], &mut region)?;
            let found = self.check_ordered(&block[index], region.clone())?;
            self.check_nots(nots, region.start..found.start)?;
            region.start = found.end;
            block = &block[index + 1..];
        }
        if is_last {
            let nots = self.check_unordered(block, &mut region)?;
            self.check_nots(nots, region)?;
        }
        Ok(())
    }

    /// Matches a run of `-DAG` and `-NOT`, and moves the start of `region` past it. Returns the
    /// `-NOT`s, implicit and written, that wait for the next match to end their range.
    fn check_unordered(
        &mut self,
        run: &'a [Directive<'a>],
        region: &mut Range<usize>,
    ) -> Result<[&'a [Directive<'a>]; 2], Failed> {
        let mut nots = [self.implicit_nots, &[]];
        for group in run.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                nots[1] = group;
                continue;
            }
            let covered = self.check_dag_group(group, region.clone())?;
            self.check_nots(std::mem::take(&mut nots), region.start..covered.start)?;
            region.start = covered.end;
        }
        Ok(nots)
    }

    fn check_ordered(
        &mut self,
        directive: &'a Directive<'a>,
        region: Range<usize>,
    ) -> Result<Range<usize>, Failed> {
        let first = self.expect(directive, region.clone(), 0)?;
        let wanted_breaks = match directive.kind {
            Kind::Next | Kind::Empty => Some(1),
            Kind::Same => Some(0),
            _ => None,
        };
        if let Some(wanted) = wanted_breaks {
            let breaks = count_line_breaks(&self.input[region.start..first.start]);
            if breaks != wanted {
                return Err(self.fail(
                    directive,
                    MismatchKind::WrongLine {
                        found: first,
                        breaks,
                    },
                    region,
                ));
            }
        }
        self.succeed(directive, first.clone());
        let mut last = first.clone();
        if let Kind::Plain(count) = directive.kind {
            for matched in 1..count {
                let next = self.expect(directive, last.end..region.end, matched)?;
                // An empty match that repeats itself would do so for all the rest of the count.
                if next == last && !directive.pattern.parts.iter().any(Part::is_substitution) {
                    break;
                }
                last = next;
                self.succeed(directive, last.clone());
            }
        }
        Ok(first.start..last.end)
    }

    /// Finds a directive that must match, and has done so `matched` times already.
    fn expect(
        &mut self,
        directive: &'a Directive<'a>,
        range: Range<usize>,
        matched: u32,
    ) -> Result<Range<usize>, Failed> {
        match self.search(directive, range.clone())? {
            // The pattern of `-EMPTY` starts with the newline before the empty line.
            Some(found) if directive.kind == Kind::Empty => Ok(found.end..found.end),
            Some(found) => Ok(found),
            None => Err(self.fail(directive, MismatchKind::NotFound { matched }, range)),
        }
    }

    fn search(
        &mut self,
        directive: &'a Directive<'a>,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, Failed> {
        let found = self.searcher.find(&directive.pattern, range.clone());
        found.map_err(|obstacle| self.fail(directive, MismatchKind::Obstacle(obstacle), range))
    }

    /// Reports every `-NOT` that matches, not only the first.
    fn check_nots(
        &mut self,
        nots: [&'a [Directive<'a>]; 2],
        range: Range<usize>,
    ) -> Result<(), Failed> {
        let mut result = Ok(());
        for directive in nots.into_iter().flatten() {
            match self.search(directive, range.clone()) {
                Ok(None) => self.succeed(directive, range.clone()),
                Ok(Some(found)) => {
                    result =
                        Err(self.fail(directive, MismatchKind::Excluded { found }, range.clone()))
                }
                Err(failed) => result = Err(failed),
            }
        }
        result
    }

    fn succeed(&mut self, directive: &'a Directive<'a>, range: Range<usize>) {
        if self.input.get(range.end).is_some_and(u8::is_ascii_digit) {
            self.warn_if_cut(directive, range.end);
        }
        if self.options.verbosity > u8::from(directive.kind == Kind::Not) {
            self.findings.successes.push(Success { directive, range });
        }
    }

    /// `CHECK: 4` passes on `42`. A fraction or an address is often cut on purpose.
    fn warn_if_cut(&mut self, directive: &Directive, end: usize) {
        let warnings = &mut self.findings.warnings;
        let (Some(line), Some(Part::Text(_) | Part::Number(_))) =
            (directive.pattern.line, directive.pattern.parts.last())
        else {
            return;
        };
        if directive.kind == Kind::Not
            || warnings.len() == DETAILED
            || warnings.last().is_some_and(|last| last.line == line)
        {
            return;
        }
        let is_digit = |byte: &&u8| byte.is_ascii_digit();
        let start = end
            - self.input[..end]
                .iter()
                .rev()
                .take(MAX_QUOTED_DIGITS)
                .take_while(is_digit)
                .count();
        let stop = end
            + self.input[end..]
                .iter()
                .take(MAX_QUOTED_DIGITS)
                .take_while(is_digit)
                .count();
        let before = self.input[..start].last();
        if start < end
            && !before.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte))
        {
            let message = format!(
                "{}: the match ends in the middle of the number {}; write all of it, and end the \
                 pattern with {{{{$}}}} or with the text that follows",
                printable(directive.name),
                printable(&self.input[start..stop])
            );
            warnings.push(Warning { line, message });
        }
    }

    fn fail(
        &mut self,
        directive: &'a Directive<'a>,
        problem: MismatchKind,
        range: Range<usize>,
    ) -> Failed {
        let detailed = self.findings.mismatches.len() < DETAILED;
        let mut mismatch = Mismatch::new(directive, problem, range, &self.searcher.variables);
        if detailed {
            mismatch.measure(&mut self.searcher, self.input);
            mismatch.look_elsewhere(&mut self.searcher, self.input);
        }
        self.findings.mismatches.push(mismatch);
        Failed
    }
}
