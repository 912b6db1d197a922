//! The instructions in which the lanes of a warp take part together.

use crate::properties::WARP_SIZE;

pub(crate) const LANES: usize = WARP_SIZE as usize;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Operation {
    #[default]
    Sync,
    ActiveMask,
    ShuffleUp,
    ShuffleDown,
    ShuffleXor,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny,
    MatchAll,
    Add,
    And,
    Or,
    Xor,
    Min,
    Max,
    SignedMin,
    SignedMax,
}

/// Each with the words that its PTX opcode has.
pub(crate) const OPERATIONS: [(Operation, &[&str]); 20] = [
    (Operation::Sync, &["bar"]),
    (Operation::ActiveMask, &["activemask"]),
    (Operation::ShuffleUp, &["shfl", "up"]),
    (Operation::ShuffleDown, &["shfl", "down"]),
    (Operation::ShuffleXor, &["shfl", "bfly"]),
    (Operation::ShuffleIndex, &["shfl", "idx"]),
    (Operation::All, &["vote", "all"]),
    (Operation::Any, &["vote", "any"]),
    (Operation::Uniform, &["vote", "uni"]),
    (Operation::Ballot, &["vote", "ballot"]),
    (Operation::MatchAny, &["match", "any"]),
    (Operation::MatchAll, &["match", "all"]),
    (Operation::Add, &["redux", "add"]),
    (Operation::And, &["redux", "and"]),
    (Operation::Or, &["redux", "or"]),
    (Operation::Xor, &["redux", "xor"]),
    (Operation::Min, &["redux", "min", "u32"]),
    (Operation::Max, &["redux", "max", "u32"]),
    (Operation::SignedMin, &["redux", "min", "s32"]),
    (Operation::SignedMax, &["redux", "max", "s32"]),
];

pub(crate) fn number_of(opcode: &str) -> Option<usize> {
    let has = |word: &&str| opcode.split('.').any(|part| part == *word);
    OPERATIONS
        .iter()
        .position(|(_, words)| words.iter().all(has))
}

/// Sets of lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct Warp {
    pub(super) live: u32,
    pub(super) ready: u32,
    /// Those at a warp instruction.
    pub(super) gathering: u32,
    /// Those that have arrived at the cluster's barrier since it last opened, and those that wait.
    pub(super) reached_cluster: u32,
    pub(super) awaits_cluster: u32,
    /// How often in a row some lanes in lockstep have paused, with others waiting for a turn.
    pub(super) pauses: u32,
}

impl Warp {
    /// A new one, with the first of `threads`.
    pub(super) fn of(threads: usize) -> Self {
        let live = u32::MAX >> (LANES - threads.min(LANES));
        Self {
            live,
            ready: live,
            ..Self::default()
        }
    }

    /// A lane waits only if the barrier has not opened since it arrived.
    pub(super) fn reach_cluster_barrier(&mut self, lanes: u32, waits: bool) {
        if waits {
            self.awaits_cluster |= lanes & self.reached_cluster;
        } else {
            self.reached_cluster |= lanes;
        }
        self.ready |= lanes & !self.awaits_cluster;
    }
}

/// One lane's part in an instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Collective {
    pub(super) site: u32,
    pub(super) operation: Operation,
    /// The lanes to wait for; 0 for those that are at the same site.
    pub(super) mask: u32,
    pub(super) value: u64,
    /// A shuffle's other two operands.
    pub(super) lane: u32,
    pub(super) bounds: u32,
}

pub(super) fn lanes(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = set.trailing_zeros() as usize;
        set &= set.wrapping_sub(1);
        (lane < LANES).then_some(lane)
    })
}

fn subset(set: u32, holds: impl Fn(usize) -> bool) -> u32 {
    lanes(set).fold(0, |subset, lane| subset | u32::from(holds(lane)) << lane)
}

/// Answers the `gathering` lanes whose partners have all come, and returns them. `met` is told of
/// each group.
pub(super) fn complete(
    all: &[Collective],
    gathering: u32,
    live: u32,
    answers: &mut [u64],
    mut met: impl FnMut(u32),
) -> u32 {
    let mut done = 0;
    // Those with no mask go last, so that lanes which are on their way can still join them.
    for masked in [true, false] {
        let mut pending = if done == 0 {
            subset(gathering, |lane| (all[lane].mask != 0) == masked)
        } else {
            0
        };
        while let Some(first) = lanes(pending).next() {
            let Collective {
                operation,
                mask,
                site,
                ..
            } = all[first];
            let group = subset(pending, |lane| {
                all[lane].operation == operation
                    && all[lane].mask == mask
                    && (masked || all[lane].site == site)
            });
            pending &= !group;
            if mask & live & !group == 0 {
                lanes(group).for_each(|lane| answers[lane] = answer(all, group, lane));
                done |= group;
                met(group);
            }
        }
    }
    done
}

/// The value in the low half, and the predicate above it.
fn answer(all: &[Collective], group: u32, lane: usize) -> u64 {
    use Operation::*;
    let ballot = || subset(group, |other| all[other].value != 0);
    let equal = || subset(group, |other| all[other].value == all[lane].value);
    let reduce = |step: fn(u32, u32) -> u32| {
        lanes(group)
            .map(|other| all[other].value as u32)
            .reduce(step)
            .unwrap_or(0)
    };
    u64::from(match all[lane].operation {
        ShuffleUp | ShuffleDown | ShuffleXor | ShuffleIndex => return shuffle(all, group, lane),
        MatchAll if equal() == group => return u64::from(group) | 1 << 32,
        Sync | MatchAll => 0,
        ActiveMask => group,
        All => u32::from(ballot() == group),
        Any => u32::from(ballot() != 0),
        Uniform => u32::from(equal() == group),
        Ballot => ballot(),
        MatchAny => equal(),
        Add => reduce(u32::wrapping_add),
        And => reduce(|a, b| a & b),
        Or => reduce(|a, b| a | b),
        Xor => reduce(|a, b| a ^ b),
        Min => reduce(u32::min),
        Max => reduce(u32::max),
        SignedMin => reduce(|a, b| (a as i32).min(b as i32) as u32),
        SignedMax => reduce(|a, b| (a as i32).max(b as i32) as u32),
    })
}

fn shuffle(all: &[Collective], group: u32, lane: usize) -> u64 {
    let own = all[lane];
    let [given, clamp, segment] =
        [own.lane, own.bounds, own.bounds >> 8].map(|field| field as i32 & 31);
    let here = lane as i32;
    let bound = (here & segment) | (clamp & !segment);
    let source = match own.operation {
        Operation::ShuffleUp => here - given,
        Operation::ShuffleDown => here + given,
        Operation::ShuffleXor => here ^ given,
        _ => (here & segment) | (given & !segment),
    };
    let in_range = if own.operation == Operation::ShuffleUp {
        source >= bound
    } else {
        source <= bound
    };
    let source = if in_range { source as usize } else { lane };
    // A lane that takes no part has no defined value to give.
    let value = if group >> source & 1 == 1 {
        all[source].value as u32
    } else {
        0
    };
    u64::from(value) | u64::from(in_range) << 32
}
