//! What the watch found, in words.

use warplit_base::records::{Diagnostic, Place, Severity};
use warplit_base::sites::{Frame, with_advice, with_event, with_frames};

use super::follower::Race;
use super::{Action, Witness};
use crate::geometry::Geometry;
use crate::lower::Shape;
use crate::run::Launch;
use crate::run::fault::describe;

/// A bug of a kernel that ran to its end.
pub(crate) struct Bug {
    /// They follow the kernel's name.
    pub(super) words: String,
    pub(super) frames: Vec<Frame>,
    /// What else took part, and where.
    pub(super) event: Option<(&'static str, Frame)>,
    pub(super) advice: Option<&'static str>,
}

impl Bug {
    /// For the kernel `name`, launched at `place`.
    pub(crate) fn diagnostic(self, severity: Severity, name: &str, place: &Place) -> Diagnostic {
        let message = format!("kernel '{name}' launched here {}", self.words);
        let error = Diagnostic::new(severity, Some(place.clone()), message);
        let mut error = with_frames(error, &self.frames);
        if let Some((what, frame)) = &self.event {
            error = with_event(error, what, frame);
        }
        self.advice.into_iter().fold(error, with_advice)
    }
}

impl Witness {
    /// Such as "thread (1,0,0) of block (0,0,0)".
    pub(crate) fn thread(&self, geometry: Geometry) -> String {
        self.thread.map_or("a thread".into(), |(thread, block)| {
            let thread = geometry.block.position(thread.into());
            format!(
                "thread {thread} of block {}",
                geometry.grid.position(block.into())
            )
        })
    }

    /// Such as ", at a.C:3,", or nothing if the kernel has no lines.
    pub(crate) fn line(&self, shape: &Shape) -> String {
        let first = shape.sites.frames_of(self.site).into_iter().next();
        first.map_or(String::new(), |Frame { place, .. }| {
            format!(", at {}:{},", place.file, place.line)
        })
    }

    pub(super) fn name(&self, launch: &Launch) -> String {
        self.thread(launch.geometry) + &self.line(&launch.kernel.shape)
    }
}

/// Such as "4 bytes at offset 0 of the 4-byte variable 'total'".
pub(super) fn bytes(launch: &Launch, address: usize, size: usize) -> String {
    let plural = if size == 1 { "" } else { "s" };
    format!("{size} byte{plural} {}", describe(launch, address, size))
}

pub(super) fn race(launch: &Launch, race: Race) -> Bug {
    let Race {
        both,
        address,
        size,
    } = race;
    let sites = &launch.kernel.shape.sites;
    // A record of an equal store has the action of a read.
    let [first, second] = both.map(|record| sites.all[usize::from(record.site)].action);
    let [earlier, later] = both.map(|record| Witness {
        site: record.site,
        thread: Some((record.thread(), record.block)),
    });
    let hint = match sites.frames.is_empty() {
        true => "; without -g0 the report has their lines",
        false => "",
    };
    let is_far = both[0].block != both[1].block;
    let advice = if race.is_volatile() {
        Some("volatile orders nothing, and since sm_70 the lanes of a warp need not stay in step")
    } else if is_far && (first | second).has(Action::BLOCK_SCOPE) {
        Some("an atomic operation whose scope is its block is not atomic towards other blocks")
    } else if is_far && sites.observes() {
        Some("a flag orders only what comes before a __threadfence() that precedes its store")
    } else {
        None
    };
    let other = sites.frames_of(earlier.site).into_iter().next();
    Bug {
        words: format!(
            "has a data race: {} {} {}, which {} {}, and nothing orders the two{hint}",
            later.name(launch),
            second.verb(),
            bytes(launch, address, size),
            earlier.name(launch),
            first.verb(),
        ),
        frames: sites.frames_of(later.site),
        event: other.map(|frame| ("the other access is", frame)),
        advice,
    }
}
