//! What one launch, copy or fill did to memory, and whether two of them race.

use std::ops::Range;
use std::sync::Arc;

use rangemap::RangeSet;
use warplit_base::records::{Diagnostic, Place};
use warplit_base::sites::{Frame, with_advice, with_event, with_frames};
use warplit_llvm::demangle;

use crate::geometry::Geometry;
use crate::memory::{Allocation, Memory};
use crate::pages::PAGE;
use crate::run::Compiled;
use crate::run::watch::{Footprint, Overlap};

/// Of one allocation, no more runs of bytes than this are kept from the host.
const MAX_RUNS: usize = 1024;

pub(crate) enum Operation {
    Launch {
        name: String,
        kernel: Arc<Compiled>,
        geometry: Geometry,
        footprint: Footprint,
    },
    /// A fill reads nothing.
    Transfer {
        is_fill: bool,
        read: RangeSet<usize>,
        written: RangeSet<usize>,
        /// Whether it leaves every byte as it was.
        is_idle: bool,
    },
}

/// The bytes of managed and pinned memory that an operation uses.
#[derive(Default)]
pub(super) struct HostUse {
    pub(super) read: Vec<Range<usize>>,
    pub(super) written: Vec<Range<usize>>,
    /// Whether the host could tell from them that the operation has got so far.
    pub(super) signals: bool,
}

impl Operation {
    /// How many pages of shadow it keeps.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Launch { footprint, .. } => footprint.pages(),
            Self::Transfer { .. } => 0,
        }
    }

    /// Whether it may have waited for other work by itself.
    pub(super) fn listens(&self) -> bool {
        matches!(self, Self::Launch { kernel, footprint, .. } if kernel.shape.polls
            && kernel.shape.sites.observes()
            && footprint.polls_others())
    }

    /// Whether it has all that a lock needs.
    fn may_lock(&self) -> bool {
        matches!(self, Self::Launch { kernel, .. } if kernel.shape.signals && kernel.shape.polls)
    }

    /// Where the two race if they are unordered.
    pub(super) fn overlap(&self, earlier: &Self) -> Option<Overlap> {
        match (self, earlier) {
            (Self::Launch { .. }, _) if self.may_lock() && earlier.may_lock() => None,
            (
                Self::Launch { footprint, .. },
                Self::Launch {
                    footprint: other, ..
                },
            ) => footprint.overlap(other),
            (Self::Launch { .. }, _) => earlier.overlap_of_bytes(self).map(Overlap::swapped),
            (Self::Transfer { is_idle, .. }, _) => {
                let found = self.overlap_of_bytes(earlier);
                found.filter(|found| !(*is_idle && found.writes == [true; 2]))
            }
        }
    }

    /// For a copy or a fill.
    fn overlap_of_bytes(&self, other: &Self) -> Option<Overlap> {
        let Self::Transfer { read, written, .. } = self else {
            return None;
        };
        let reads = read.iter().map(|range| (range, false));
        let mut all = reads.chain(written.iter().map(|range| (range, true)));
        all.find_map(|(range, writes)| match other {
            Self::Launch { footprint, .. } => {
                (footprint.overlap_with(range.clone(), writes)).map(Overlap::swapped)
            }
            Self::Transfer { read, written, .. } => {
                let sets = [(read, false), (written, true)].into_iter();
                sets.filter(|&(_, theirs)| writes || theirs)
                    .find_map(|(set, theirs)| {
                        Some(Overlap {
                            address: set.overlapping(range).next()?.start.max(range.start),
                            writes: [writes, theirs],
                        })
                    })
            }
        })
    }

    pub(super) fn host_use(&self, memory: &Memory) -> HostUse {
        let mut all = HostUse::default();
        match self {
            // On a GPU, a fill of such memory mostly ends before its call returns.
            Self::Transfer { is_fill: true, .. } => {}
            Self::Transfer { read, written, .. } => {
                let on_host = |set: &RangeSet<usize>| {
                    let holder = set.first().and_then(|run| memory.holding(run.start));
                    let part = holder.map_or(0..0, Allocation::guardable);
                    let runs = set.iter().take(MAX_RUNS);
                    let runs = runs.map(|run| run.start.max(part.start)..run.end.min(part.end));
                    runs.filter(|run| !run.is_empty()).collect()
                };
                (all.read, all.written) = (on_host(read), on_host(written));
            }
            Self::Launch {
                kernel, footprint, ..
            } => {
                let mut next = footprint.next_page(0);
                while let Some(page) = next {
                    let holder = memory.overlapping(page..page + PAGE);
                    let end = holder.map_or(page + 1, |it| it.range().end);
                    if let Some(part) = holder
                        .map(Allocation::guardable)
                        .filter(|it| !it.is_empty())
                    {
                        let [read, written, polled, changed] = footprint.runs(part, MAX_RUNS);
                        all.signals |= kernel.shape.signals && !changed.is_empty();
                        // The host may be taking part in what threads look at or change.
                        if polled.is_empty() && !kernel.shape.is_open_to_host {
                            all.read.extend(read);
                            all.written.extend(changed);
                        }
                        all.written.extend(written);
                    }
                    next = footprint.next_page(end);
                }
            }
        }
        all
    }

    /// `given` is "here", or "at" and a place.
    pub(super) fn name(&self, given: &str) -> String {
        match self {
            Self::Launch { name, .. } if given == "here" => {
                format!("kernel '{}' launched here", demangle(name))
            }
            Self::Launch { name, .. } => format!("kernel '{}', launched {given}", demangle(name)),
            Self::Transfer { is_fill: true, .. } => format!("the memset given {given}"),
            Self::Transfer { .. } => format!("the copy given {given}"),
        }
    }

    /// Who made an access to `address`, if that was a thread, and where it was.
    fn witness(&self, address: usize, writes: bool) -> Option<(String, Vec<Frame>)> {
        let Self::Launch {
            kernel,
            geometry,
            footprint,
            ..
        } = self
        else {
            return None;
        };
        let (found, shape) = (footprint.witness(address, writes)?, &kernel.shape);
        Some((
            found.thread(*geometry) + &found.line(shape),
            shape.sites.frames_of(found.site),
        ))
    }
}

/// `both` are the later operation and the earlier, each with where it was given.
pub(super) fn race(
    both: [(&Operation, &Place); 2],
    overlap: Overlap,
    memory: &Memory,
) -> Diagnostic {
    let ([(later, place), (earlier, its_place)], address) = (both, overlap.address);
    let [does, did] = overlap
        .writes
        .map(|writes| if writes { "wrote" } else { "read" });
    let (own, frames) = later
        .witness(address, overlap.writes[0])
        .unwrap_or(("it".into(), Vec::new()));
    let (other, its_frames) = earlier
        .witness(address, overlap.writes[1])
        .unwrap_or(("the other".into(), Vec::new()));
    let byte = memory
        .near(address)
        .map_or(format!("at {address:#x}"), |it| it.describe(address, 1));
    let message = format!(
        "{} has a data race with {}: {own} {does} the byte {byte}, which {other} {did}, and nothing orders the two",
        later.name("here"),
        earlier.name(&format!("at {its_place}")),
    );
    let mut error = with_frames(Diagnostic::error(place, message), &frames);
    if let Some(frame) = its_frames.first() {
        error = with_event(error, "the other access is", frame);
    }
    with_advice(
        error,
        "work is ordered only by its stream, an event, an edge of its graph, or a wait by the host",
    )
}
