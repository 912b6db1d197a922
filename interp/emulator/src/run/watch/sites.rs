//! The accesses in a kernel's code, as `lower/watching` lists them, and which of them a launch must
//! follow.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};
use warplit_base::checks::Check;
use warplit_base::records::Place;
use warplit_base::sites::Frame;

use crate::run::{Launch, shared};
use crate::unpoisoned;

/// What an access does: a set of flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Action(pub(super) u8);

impl Action {
    pub(crate) const READ: Self = Self(0);
    pub(crate) const WRITES: Self = Self(1);
    /// It is atomic or volatile, so it may meet another that is.
    pub(crate) const STRONG: Self = Self(2);
    /// A plain read by which a thread sees whether it needs an atomic operation.
    pub(crate) const PEEKS: Self = Self(4);
    /// Code that counts on the lanes of a warp staying in step uses these.
    pub(crate) const VOLATILE: Self = Self(8);
    /// It is atomic only towards its own block.
    pub(crate) const BLOCK_SCOPE: Self = Self(16);
    /// A strong access whose result tells its thread how far others have got.
    pub(crate) const OBSERVES: Self = Self(32);
    /// Nothing in this launch can race with it, so it matters only to other work.
    pub(super) const ALONE: Self = Self(64);
    /// Keeps the action of a site that is followed from being zero.
    const FOLLOWED: Self = Self(128);

    /// Whether it has all of `flags`.
    #[inline(always)]
    pub(crate) fn has(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    pub(crate) fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::READ }
    }

    /// Whether the two race if they are unordered and in one block.
    #[inline(always)]
    pub(crate) fn conflicts(self, other: Self) -> bool {
        let either = Self(self.0 | other.0);
        either.has(Self::WRITES)
            && !Self(self.0 & other.0).has(Self::STRONG)
            && !(either.has(Self::PEEKS) && either.has(Self::STRONG))
    }

    /// Whether it is an ordinary read or write.
    #[inline(always)]
    pub(super) fn is_plain(self) -> bool {
        self.0 & (Self::STRONG.0 | Self::PEEKS.0 | Self::VOLATILE.0) == 0
    }

    /// Which of a line's masks it goes into.
    #[inline(always)]
    pub(super) fn mask(self) -> usize {
        usize::from(self.0 & (Self::WRITES.0 | Self::STRONG.0))
    }

    pub(crate) fn verb(self) -> &'static str {
        match self.has(Self::WRITES) {
            false => "read",
            true if self.has(Self::STRONG) && !self.has(Self::VOLATILE) => "atomically changed",
            true => "wrote",
        }
    }
}

impl BitOr for Action {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a pointer may have been computed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Root {
    /// The slot of a `__shared__` variable.
    Shared(usize),
    /// The pointer at this offset among the packed arguments.
    Argument(usize),
    Address(usize),
    Unknown,
}

impl Root {
    pub(crate) fn at(address: usize) -> Self {
        shared::slot_of(address).map_or(Self::Address(address), Self::Shared)
    }

    pub(crate) fn is_shared(self) -> bool {
        matches!(self, Self::Shared(_))
    }
}

/// In which blocks an access may race.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Hazard {
    /// It is to shared memory, and barriers part it from all that it conflicts with.
    Never,
    /// It is to shared memory that every block uses in the same way, so one block speaks for all.
    AllOrNone,
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Site {
    pub(crate) action: Action,
    pub(crate) hazard: Hazard,
    pub(crate) roots: Vec<Root>,
    /// Positions among the kernel's frames, innermost first.
    pub(crate) frames: Vec<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sites {
    pub(crate) all: Vec<Site>,
    /// Each with its function.
    pub(crate) frames: Vec<(String, Place)>,
    /// Whether the kernel takes the address of another block's shared memory.
    pub(crate) maps_shared: bool,
}

impl Sites {
    pub(crate) fn frames_of(&self, site: u16) -> Vec<Frame> {
        let frame = |&position: &u32| {
            let (function, place) = self.frames[position as usize].clone();
            Frame { function, place }
        };
        self.all[usize::from(site)]
            .frames
            .iter()
            .map(frame)
            .collect()
    }

    /// Whether a thread may learn from memory how far another has got.
    pub(crate) fn observes(&self) -> bool {
        let mut all = self.all.iter();
        all.any(|site| site.action.has(Action::OBSERVES))
    }
}

/// For each site, the action to log it with, or zero.
pub(super) struct Followed {
    pub(super) at_first: Vec<Action>,
    /// Once a block has shown that there is no race among the sites that are all or none.
    pub(super) later: Vec<Action>,
}

/// In a launch of more threads, reads are not followed merely because the host could overwrite them.
const MAX_THREADS_FOR_HOST: u64 = 1 << 16;

impl Followed {
    pub(super) fn new(launch: &Launch) -> Self {
        let memory = unpoisoned(launch.memory.read());
        let sites = &launch.kernel.shape.sites.all;
        let (races, sync) = (
            launch.checks.has(Check::Races),
            launch.checks.has(Check::Sync),
        );
        let threads = (launch.geometry.grid.count()).saturating_mul(launch.geometry.block.count());
        let allocation = |root| match root {
            Root::Argument(offset) => {
                let unit = launch.arguments[offset / size_of::<u128>()];
                memory.near((unit >> (offset % size_of::<u128>() * 8)) as usize)
            }
            Root::Address(address) => memory.near(address),
            Root::Shared(_) | Root::Unknown => None,
        };
        let writing = sites.iter().filter(|site| site.action.has(Action::WRITES));
        let roots = writing.flat_map(|site| &site.roots).copied();
        let (mut written, mut writes_anywhere) = (rustc_hash::FxHashSet::default(), false);
        for root in roots {
            writes_anywhere |= root == Root::Unknown;
            written.extend(allocation(root).map(|found| found.start));
        }
        let action_of = |site: &Site, is_first: bool| {
            let may_race = |&root: &Root| match (root, allocation(root)) {
                (Root::Shared(_), _) => {
                    site.hazard == Hazard::Any || (is_first && site.hazard == Hazard::AllOrNone)
                }
                (_, Some(found)) => writes_anywhere || written.contains(&found.start),
                (_, None) => true,
            };
            let matters_elsewhere = |&root: &Root| {
                let on_host = allocation(root).map(|found| !found.guardable().is_empty());
                let is_worth_it =
                    site.action.has(Action::WRITES) || threads <= MAX_THREADS_FOR_HOST;
                !root.is_shared()
                    && ((races && launch.has_other_streams)
                        || (sync && on_host != Some(false) && is_worth_it))
            };
            if races && site.roots.iter().any(may_race) {
                site.action | Action::FOLLOWED
            } else if site.roots.iter().any(matters_elsewhere) {
                site.action | Action::FOLLOWED | Action::ALONE
            } else {
                Action::READ
            }
        };
        let [at_first, later] = [true, false]
            .map(|is_first| sites.iter().map(|site| action_of(site, is_first)).collect());
        Self { at_first, later }
    }
}
