//! Searches the input for a pattern, and gives its variables their values.

use super::chain::{self, Chain, Link};
use super::{Definition, Part, Pattern};
use crate::number_format::NoValue;
use crate::posix::{Flags, GroupTest, Limit, Regex, syntax};
use crate::tolerance::{Miss, NUMBER_REGEX, Tolerance, is_whole_number};
use crate::variables::Variables;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Enough for the implicit checks and the `-DAG` retries that come back again and again.
const CACHED_REGEXES: usize = 64;
/// How many places with other numbers are compared, to report the nearest.
const MAX_CANDIDATES: usize = 1000;

/// Why a search has no answer.
#[derive(Debug)]
pub(crate) enum Obstacle {
    NoValue(NoValue),
    Limit(Limit),
}

type Search = Result<Option<Range<usize>>, Obstacle>;

pub(crate) struct Searcher<'a> {
    pub(crate) variables: Variables<'a>,
    input: &'a [u8],
    flags: Flags,
    links: Vec<Link<'a>>,
    slots: Vec<usize>,
    source: Vec<u8>,
    regexes: FxHashMap<Vec<u8>, Regex>,
}

impl<'a> Searcher<'a> {
    pub(crate) fn new(input: &'a [u8], variables: Variables<'a>, flags: Flags) -> Self {
        Self {
            variables,
            input,
            flags,
            links: Vec::new(),
            slots: Vec::new(),
            source: Vec::new(),
            regexes: FxHashMap::default(),
        }
    }

    /// Finds `pattern` within `range` of the input, and defines its variables.
    pub(crate) fn find(&mut self, pattern: &'a Pattern<'a>, range: Range<usize>) -> Search {
        let found = self.peek(pattern, range.clone())?;
        if found.is_some() {
            self.define(pattern, &self.input[range]);
        }
        Ok(found)
    }

    /// Finds `pattern` within `range` of the input, and defines nothing.
    pub(crate) fn peek(&mut self, pattern: &'a Pattern<'a>, range: Range<usize>) -> Search {
        let text = &self.input[range.clone()];
        let found = match pattern.as_literal() {
            Some(literal) if !self.flags.ignore_case => {
                memchr::memmem::find(text, literal).map(|start| start..start + literal.len())
            }
            _ => self.search(pattern, range.clone(), Tolerance::accepts)?,
        };
        Ok(found.map(|found| range.start + found.start..range.start + found.end))
    }

    /// The numbers that are too far off, where the rest of `pattern` matches and they are nearest.
    pub(crate) fn misses(
        &mut self,
        pattern: &'a Pattern<'a>,
        mut range: Range<usize>,
    ) -> Vec<Miss> {
        let mut candidates = Vec::new();
        while candidates.len() < MAX_CANDIDATES
            && let Ok(Some(found)) = self.search(pattern, range.clone(), |_, _| true)
        {
            let misses = pattern.tolerances().filter_map(|(group, tolerance)| {
                let [start, end] = [0, 1].map(|edge| range.start + self.slots[2 * group + edge]);
                tolerance.miss(self.input, start..end)
            });
            candidates.push(Vec::from_iter(misses));
            range.start += found.end;
        }
        let excess = |misses: &[Miss]| misses.iter().map(|miss| miss.excess).sum::<f64>();
        let nearest = candidates
            .into_iter()
            .min_by(|a, b| excess(a).total_cmp(&excess(b)));
        nearest.unwrap_or_default()
    }

    /// The match is relative to the start of `range`.
    fn search(
        &mut self,
        pattern: &'a Pattern<'a>,
        range: Range<usize>,
        accepts: fn(&Tolerance<'a>, &[u8]) -> bool,
    ) -> Search {
        let (input, text) = (self.input, &self.input[range.clone()]);
        if pattern.line.is_some() && pattern.parts.iter().any(Part::is_substitution) {
            self.variables.line = pattern.line;
        }
        if self.link(pattern).map_err(Obstacle::NoValue)?
            && let Ok(found) =
                Chain::new(&self.links, text, self.flags.ignore_case, &mut self.slots).find()
        {
            return Ok(found);
        }
        self.write_source(pattern).map_err(Obstacle::NoValue)?;
        // A number may begin before the range does, so it is judged in the whole input.
        let test = |group, taken: Range<usize>| {
            let number = range.start + taken.start..range.start + taken.end;
            let mut own = pattern.tolerances().filter(|(own, _)| *own == group);
            own.all(|(_, tolerance)| {
                is_whole_number(input, number.clone()) && accepts(tolerance, &input[number.clone()])
            })
        };
        let test = pattern.tolerances().next().map(|_| &test as GroupTest);
        self.search_regex(pattern, text, test)
            .map_err(Obstacle::Limit)
    }

    /// Lays the pattern out in `self.links`. False if it is no chain.
    fn link(&mut self, pattern: &'a Pattern<'a>) -> Result<bool, NoValue> {
        self.links.clear();
        let mut open = false;
        for part in &pattern.parts {
            match part {
                Part::Regex(fragment) => match &fragment.steps {
                    Some(steps) => self.links.extend(steps.iter().map(Link::Step)),
                    None => return Ok(false),
                },
                Part::Backreference(..) | Part::Tolerance(..) => return Ok(false),
                Part::Open { group } => {
                    open = true;
                    self.slots.resize(self.slots.len().max(2 * group + 2), 0);
                    self.links.push(Link::Mark(2 * group));
                }
                Part::Close { group, .. } => {
                    open = false;
                    self.links.push(Link::Mark(2 * group + 1));
                }
                _ => self.links.extend(
                    part.text(&self.variables)?
                        .filter(|text| !text.is_empty())
                        .map(Link::Text),
                ),
            }
        }
        Ok(!open && (1..=chain::MAX_LINKS).contains(&self.links.len()))
    }

    /// Writes the pattern to `self.source` as one regex.
    fn write_source(&mut self, pattern: &Pattern<'a>) -> Result<(), NoValue> {
        self.source.clear();
        for part in &pattern.parts {
            match part {
                Part::Regex(fragment) => self.source.extend_from_slice(&fragment.source),
                Part::Backreference(group, _) => self.source.extend([b'\\', b'0' + group]),
                Part::Tolerance(..) => self.source.extend([b"(", NUMBER_REGEX, b")"].concat()),
                Part::Open { .. } => self.source.push(b'('),
                Part::Close { .. } => self.source.push(b')'),
                _ => syntax::escape_into(
                    &mut self.source,
                    &part.text(&self.variables)?.unwrap_or_default(),
                ),
            }
        }
        Ok(())
    }

    fn search_regex(
        &mut self,
        pattern: &Pattern<'a>,
        text: &[u8],
        test: Option<GroupTest>,
    ) -> Result<Option<Range<usize>>, Limit> {
        let defines = pattern.parts.iter().any(|part| {
            matches!(
                part,
                Part::Close {
                    defines: Some(_),
                    ..
                }
            )
        });
        let slots = (defines || test.is_some()).then_some(&mut self.slots);
        if let Some(regex) = self.regexes.get_mut(&self.source) {
            return regex.find_where(text, slots, test);
        }
        let parsed = match syntax::parse(&self.source, self.flags) {
            Ok(parsed) => parsed,
            Err(syntax::TOO_DEEP) => return Err(Limit::Nesting),
            // Valid parts can make an invalid whole, such as an empty one. In LLVM it matches nothing.
            Err(_) => return Ok(None),
        };
        if self.regexes.len() == CACHED_REGEXES {
            self.regexes.clear();
        }
        self.regexes
            .entry(self.source.clone())
            .or_insert(Regex::new(parsed)?)
            .find_where(text, slots, test)
    }

    fn define(&mut self, pattern: &Pattern<'a>, text: &'a [u8]) {
        for part in &pattern.parts {
            if let Part::Close {
                group,
                defines: Some(Definition { variable, numeric }),
            } = *part
            {
                let captured = text
                    .get(self.slots[2 * group]..self.slots[2 * group + 1])
                    .unwrap_or_default();
                let variable = self.variables.assign(variable as usize);
                match variable.format {
                    Some(format) if numeric => variable.number = format.read(captured),
                    _ => variable.string = Some(captured),
                }
            }
        }
    }
}
