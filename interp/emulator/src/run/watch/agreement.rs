//! A line must give the verdict that comparing every pair of accesses gives, in any schedule.

use super::Action;
use super::cell::Excuses;
use super::line::{Entry, LINE, Line};
use super::order::Clock;

#[derive(Clone, Copy, Debug)]
struct Access {
    block: u32,
    /// How many barriers, and how many meetings of every warp, come before it.
    phase: (usize, usize),
    thread: u16,
    bytes: (usize, usize),
    action: Action,
}

fn races(one: &Access, other: &Access) -> bool {
    let ((start, size), (its_start, its_size)) = (one.bytes, other.bytes);
    let is_ordered = one.block == other.block
        && (one.thread == other.thread
            || one.phase.0 != other.phase.0
            || (one.thread / 32 == other.thread / 32 && one.phase != other.phase));
    start < its_start + its_size
        && its_start < start + size
        && one.action.conflicts(other.action)
        && !is_ordered
}

/// Each block's accesses must be in the order of their phases.
fn follow(accesses: &[Access]) -> bool {
    let mut line = Line::EMPTY;
    let mut blocks = [0, 1].map(|block| (Clock::new(block), Excuses::default(), (0, 0)));
    (1..).zip(accesses).any(|(number, access): (u8, _)| {
        let (clock, excuses, phase) = &mut blocks[access.block as usize];
        if phase.0 != access.phase.0 {
            clock.pass_barrier();
        } else if *phase != access.phase {
            (0..2).for_each(|warp| clock.meet(warp, u32::MAX, true));
        }
        *phase = access.phase;
        let entry = Entry {
            address: access.bytes.0,
            value: u32::from_ne_bytes([number; 4]),
            site: access.action.0.into(),
            thread: access.thread,
            action: access.action,
            size: access.bytes.1 as u8,
        };
        line.note(entry, clock, excuses).is_some()
    })
}

#[test]
fn a_line_agrees_with_a_comparison_of_all_pairs() {
    let mut seed = 1u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
        (seed >> 33) as usize % limit
    };
    let atomic = Action::STRONG | Action::WRITES;
    let actions = [Action::READ, Action::READ, Action::WRITES, atomic];
    let mut verdicts = [0; 2];
    for _ in 0..20_000 {
        let (room, usual) = (LINE >> below(4), 1 << below(4));
        let access = |_| {
            let size = if below(4) == 0 { 1 << below(4) } else { usual };
            let element = below(room / size);
            Access {
                block: u32::from(below(8) == 0),
                phase: (below(2), below(2)),
                thread: [element, element, 0, 1, 32, 33][below(6)] as u16,
                bytes: (element * size, size),
                action: actions[below(4)],
            }
        };
        let mut accesses: Vec<_> = (0..6).map(access).collect();
        let expected = (accesses.iter()).any(|one| accesses.iter().any(|other| races(one, other)));
        verdicts[usize::from(expected)] += 1;
        for _ in 0..2 {
            accesses.reverse();
            accesses.sort_by_key(|access| access.phase);
            assert_eq!(follow(&accesses), expected, "{accesses:#?}");
        }
    }
    assert!(verdicts.iter().all(|&count| count > 2000), "{verdicts:?}");
}
