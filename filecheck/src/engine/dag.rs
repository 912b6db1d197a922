//! Groups of `-DAG`, which match in any order but never overlap.

use super::{Engine, Failed, MismatchKind};
use crate::check_file::Directive;
use crate::text::line_start;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ops::Range;

/// In a smaller group, searching from the start each time is as quick as a [`Sightings`].
const INDEXED_GROUP: usize = 64;

impl<'a> Engine<'a> {
    /// Matches the group within `region`, and returns the range that its matches cover.
    pub(super) fn check_dag_group(
        &mut self,
        group: &'a [Directive<'a>],
        region: Range<usize>,
    ) -> Result<Range<usize>, Failed> {
        let indexed = group.len() >= INDEXED_GROUP && !self.options.ignore_case;
        let mut sightings = indexed.then(|| Sightings::new(group, &self.input[region.clone()]));
        // As (end, start), so that the first match to end after a position is one look-up.
        let mut taken = BTreeSet::new();
        // Matches only get taken, so a repeated text cannot match before where it last did.
        let mut last_start = FxHashMap::default();
        let mut covered = region.end..region.start;
        for (index, directive) in group.iter().enumerate() {
            let literal = directive.pattern.as_literal();
            let from = match (
                literal.and_then(|text| last_start.get(text)),
                &mut sightings,
            ) {
                (Some(&start), _) => start,
                (None, Some(sightings)) => {
                    region.start + sightings.earliest_start(index, literal.is_some())
                }
                (None, None) => region.start,
            };
            let found = self.find_untaken(directive, &region, from, &taken)?;
            if !self.options.allow_dag_overlap {
                taken.insert((found.end, found.start));
            }
            last_start.extend(literal.map(|text| (text, found.start)));
            covered = covered.start.min(found.start)..covered.end.max(found.end);
            self.succeed(directive, found);
        }
        Ok(covered)
    }

    fn find_untaken(
        &mut self,
        directive: &'a Directive<'a>,
        region: &Range<usize>,
        mut from: usize,
        taken: &BTreeSet<(usize, usize)>,
    ) -> Result<Range<usize>, Failed> {
        let mut overlap = None;
        while let Some(found) = self.search(directive, from..region.end)? {
            match taken.range((found.start + 1, 0)..).next() {
                Some(&(end, start)) if start < found.end => from = end,
                _ => return Ok(found),
            }
            overlap = Some(found);
        }
        let problem = overlap.map_or(MismatchKind::NotFound { matched: 0 }, |found| {
            MismatchKind::Taken { found }
        });
        Err(self.fail(directive, problem, region.clone()))
    }
}

/// Eight bytes of text.
type Gram = u64;
const GRAM: usize = size_of::<Gram>();

fn grams(text: &[u8]) -> impl Iterator<Item = Gram> {
    text.array_windows()
        .map(|bytes| Gram::from_le_bytes(*bytes))
}

/// A table indexed by the hash of a gram.
struct Buckets {
    counts: Vec<u8>,
    shift: u32,
}

impl Buckets {
    fn new(least: usize) -> Self {
        let size = least.max(2).next_power_of_two();
        Self {
            counts: vec![0; size],
            shift: Gram::BITS - size.ilog2(),
        }
    }

    #[inline]
    fn count(&mut self, gram: Gram) -> &mut u8 {
        &mut self.counts[(gram.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize]
    }
}

/// Tells where each directive of a group could first match, in one pass over the text for all.
///
/// Each directive is known by the gram of its own text that is rarest in the group.
struct Sightings<'a> {
    text: &'a [u8],
    /// For each directive, its gram and where that is in the directive's text.
    keys: Vec<Option<(usize, Gram)>>,
    first_seen: FxHashMap<Gram, Option<usize>>,
    /// Rules out most positions of the text without a look at `first_seen`.
    is_key: Buckets,
    scanned: usize,
}

impl<'a> Sightings<'a> {
    fn new(group: &[Directive], text: &'a [u8]) -> Self {
        let needles: Vec<_> = group
            .iter()
            .map(|directive| directive.pattern.first_line_text().unwrap_or_default())
            .collect();
        let mut frequency = Buckets::new(needles.iter().map(|needle| needle.len()).sum());
        for gram in needles.iter().flat_map(|needle| grams(needle)) {
            let count = frequency.count(gram);
            *count = count.saturating_add(1);
        }
        let rarest = |needle| {
            grams(needle)
                .enumerate()
                .min_by_key(|&(_, gram)| *frequency.count(gram))
        };
        let keys: Vec<_> = needles.into_iter().map(rarest).collect();
        let mut is_key = Buckets::new(group.len() * 16);
        let mut first_seen = FxHashMap::default();
        for &(_, gram) in keys.iter().flatten() {
            *is_key.count(gram) = 1;
            first_seen.insert(gram, None);
        }
        Self {
            text,
            keys,
            first_seen,
            is_key,
            scanned: 0,
        }
    }

    /// A position that no match of the directive at `index` starts before. Unless the directive is
    /// `literal`, it is the start of a line, where anchors behave as if nothing had been skipped.
    fn earliest_start(&mut self, index: usize, literal: bool) -> usize {
        let Some((offset, gram)) = self.keys[index] else {
            return 0;
        };
        match self.first_seen[&gram].or_else(|| self.scan_to(gram)) {
            Some(at) if literal => at.saturating_sub(offset),
            Some(at) => line_start(self.text, at),
            None => 0,
        }
    }

    fn scan_to(&mut self, wanted: Gram) -> Option<usize> {
        for (at, gram) in (self.scanned..).zip(grams(&self.text[self.scanned..])) {
            if *self.is_key.count(gram) != 0
                && let Some(first @ None) = self.first_seen.get_mut(&gram)
            {
                *first = Some(at);
                if gram == wanted {
                    self.scanned = at;
                    return Some(at);
                }
            }
        }
        self.scanned = self.text.len().saturating_sub(GRAM);
        None
    }
}
