//! Pairs directives with diagnostics, first come first served as in Clang.

use super::comments::Expectations;
use super::directive::{Line, VerifyDirective};
use super::sides::{Sides, merge_sides};
use super::verdict::{Discrepancy, Unmatched, Verdict};
use super::{Diagnostic, Options, Side};
use crate::posix::Limit;
use rustc_hash::FxHashMap;

pub(super) fn judge(
    options: &Options,
    expectations: Expectations,
    diagnostics: &[Diagnostic],
) -> Verdict {
    let mut verdict = Verdict {
        failures: Vec::new(),
        warnings: Vec::new(),
        unmatched: Vec::new(),
    };
    if !expectations.any {
        let prefix = options.prefixes()[0].into();
        verdict.failures.push(Discrepancy::NoDirectives { prefix });
    }

    let mut directives = expectations.directives;
    let two_sided = diagnostics.iter().any(|each| each.side == Side::Device)
        || directives
            .iter()
            .any(|(read_by, _)| read_by.contains(Side::Device));
    // A directive for either side must not take the diagnostic that one for a single side needs.
    directives.sort_by_key(|(_, directive)| directive.side.is_none());
    let mut pool = Pool::new(diagnostics, &expectations.mistakes);
    for (read_by, directive) in directives {
        verdict.failures.extend(pool.shortfall(directive, read_by));
    }

    for seen in pool
        .seen
        .iter()
        .filter(|seen| seen.is_unexpected(expectations.silent))
    {
        let diagnostic = seen.diagnostic.clone();
        let ignored = options.ignored.contains(&diagnostic.severity);
        if !seen.is_mistake {
            let side = seen.unmatched.single().filter(|_| two_sided);
            let unmatched = Unmatched { diagnostic, side };
            let list = match seen.diagnostic.is_optional {
                true => &mut verdict.warnings,
                false => &mut verdict.failures,
            };
            list.extend((!ignored).then(|| Discrepancy::Unexpected(unmatched.clone())));
            verdict.unmatched.push(unmatched);
        } else if options.strict || !ignored {
            verdict.failures.push(Discrepancy::Mistake {
                location: diagnostic.location,
                message: diagnostic.message,
            });
        }
    }
    verdict
}

struct Seen<'a> {
    diagnostic: &'a Diagnostic,
    /// The sides that gave it, less those that a directive has matched.
    unmatched: Sides,
    /// Whether a directive that names no side has matched it.
    settled: bool,
    /// Whether it is about a malformed directive, and so not from the compiler.
    is_mistake: bool,
}

impl Seen<'_> {
    /// A directive that names no side also stands for the other, unless that one expects silence.
    fn is_unexpected(&self, silent: Sides) -> bool {
        if self.settled {
            self.unmatched.intersects(silent)
        } else {
            !self.unmatched.is_empty()
        }
    }
}

/// The diagnostics that directives take from.
struct Pool<'a> {
    seen: Vec<Seen<'a>>,
    /// Indices into `seen`, by line; under `None`, all of them.
    by_line: FxHashMap<Option<Line>, Vec<usize>>,
}

impl<'a> Pool<'a> {
    fn new(diagnostics: &'a [Diagnostic], mistakes: &'a [Diagnostic]) -> Self {
        let keyed = |each: &'a Diagnostic| {
            let key = (each.severity, &each.location, &each.message);
            (each.side, key, each)
        };
        let mut seen = Vec::new();
        for (list, is_mistake) in [(diagnostics, false), (mistakes, true)] {
            let merged = merge_sides(list.iter().map(keyed));
            seen.extend(merged.into_iter().map(|(unmatched, diagnostic)| Seen {
                diagnostic,
                unmatched,
                settled: false,
                is_mistake,
            }));
        }
        let mut by_line = FxHashMap::<_, Vec<_>>::default();
        for (index, each) in seen.iter().enumerate() {
            for line in each.diagnostic.location.iter().flat_map(Line::both) {
                by_line.entry(Some(line)).or_default().push(index);
            }
        }
        by_line.insert(None, (0..seen.len()).collect());
        Self { seen, by_line }
    }

    /// Matches `directive`, and returns its failure if it has one.
    fn shortfall(&mut self, mut directive: VerifyDirective, read_by: Sides) -> Option<Discrepancy> {
        match self.take_matches(&mut directive, read_by) {
            Ok(matched) if directive.count.contains(&matched) => None,
            Ok(matched) => Some(Discrepancy::Missing { directive, matched }),
            Err(limit) => Some(Discrepancy::Mistake {
                location: Some(directive.location),
                message: limit.to_string(),
            }),
        }
    }

    /// Gives `directive` as many diagnostics as it may have, and counts them.
    fn take_matches(
        &mut self,
        directive: &mut VerifyDirective,
        read_by: Sides,
    ) -> Result<u32, Limit> {
        let sides = directive.side.map_or(read_by, Sides::of);
        let candidates = self.by_line.get(&directive.target.line);
        let mut matched = 0;
        for &index in candidates.into_iter().flatten() {
            if matched == *directive.count.end() {
                break;
            }
            let seen = &mut self.seen[index];
            if seen.unmatched.intersects(sides)
                && seen.diagnostic.severity == directive.severity
                && directive.target.includes(seen.diagnostic.location.as_ref())
                && directive.message.matches(&seen.diagnostic.message)?
            {
                seen.unmatched = seen.unmatched.without(sides);
                seen.settled |= directive.side.is_none();
                matched += 1;
            }
        }
        Ok(matched)
    }
}
