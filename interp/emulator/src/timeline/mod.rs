//! The work that the host has not yet waited for: none of it may race with the rest, or with the host.
//!
//! Work is done as it is given, but is judged by the order that a GPU would have to keep.

mod operation;
mod point;
pub(crate) mod unawaited;

use std::collections::VecDeque;

use warplit_base::checks::{Check, Checks};
use warplit_base::records::{Diagnostic, Place};

use crate::memory::Memory;
pub(crate) use operation::Operation;
pub(crate) use point::{Point, Turn};

/// The oldest operations are forgotten once there are more, or their shadows have more pages.
const MAX_OPERATIONS: usize = u128::BITS as usize;
const MAX_PAGES: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Timeline {
    /// How many pieces of work have been given, and how many operations done.
    given: u64,
    done: u64,
    recent: VecDeque<(Turn, Place, Operation)>,
    /// Since the host last waited for anything: the last event recorded, and the last launch that printed.
    pub(crate) stamped: Option<Turn>,
    pub(crate) printed: Option<(String, Place)>,
}

impl Timeline {
    /// For new work, which comes after `point`.
    pub(crate) fn turn_after(&mut self, point: Point) -> Turn {
        self.given += 1;
        Turn {
            given: point.and(self.given),
            nodes: Point::default(),
        }
    }

    /// The host has waited for the work in `point`.
    pub(crate) fn note_awaited(&mut self, point: Point) {
        (self.stamped, self.printed) = (None, None);
        self.recent
            .retain(|(turn, ..)| !point.includes(turn.number()));
        unawaited::release(|number| point.includes(number));
    }

    /// Takes in an operation, and moves `turn` past it. Returns its race, if it has one.
    pub(crate) fn add(
        &mut self,
        (turn, place, operation): (&mut Turn, &Place, Operation),
        memory: &Memory,
        checks: Checks,
    ) -> Option<Diagnostic> {
        self.done += 1;
        turn.nodes = turn.nodes.and(self.done);
        if checks.has(Check::Sync) {
            match operation.host_use(memory) {
                found if found.signals => self.note_awaited(turn.given),
                found => unawaited::claim(turn.number(), found, || {
                    operation.name(&format!("at {place}"))
                }),
            }
        }
        if operation.listens() {
            self.recent.clear();
            return None;
        }
        let beside = self
            .recent
            .iter()
            .rev()
            .filter(|(other, ..)| !turn.includes(*other));
        let race =
            beside
                .take_while(|_| checks.has(Check::Races))
                .find_map(|(_, its_place, other)| {
                    let both = [(&operation, place), (other, its_place)];
                    Some(operation::race(both, operation.overlap(other)?, memory))
                });
        self.recent.push_back((*turn, place.clone(), operation));
        let mut pages: usize = self.recent.iter().map(|(.., it)| it.size()).sum();
        while self.recent.len() > MAX_OPERATIONS || (pages > MAX_PAGES && self.recent.len() > 1) {
            pages -= self.recent.pop_front().map_or(0, |(.., it)| it.size());
        }
        race
    }

    /// What the host has not waited for, of an event at `point`: some work before it, or itself.
    pub(crate) fn unawaited_by_event(&self, point: Point) -> Option<String> {
        let is_before = |turn: &Turn| point.includes(turn.number());
        match self.recent.iter().rev().find(|(turn, ..)| is_before(turn)) {
            Some((_, place, work)) => {
                Some(work.name(&format!("at {place}")) + ", which comes before it")
            }
            None => self.stamped.filter(is_before).map(|_| "it".into()),
        }
    }

    /// Whether work that has no order with `turn` is still remembered.
    pub(crate) fn has_work_beside(&self, turn: Turn) -> bool {
        self.recent.iter().any(|(other, ..)| !turn.includes(*other))
    }
}
