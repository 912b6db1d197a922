//! The threads of one block, which take turns in order, a warp at a time.

use std::rc::Rc;

use super::barrier::{Arrival, Barriers, Misuse};
use super::fault::{Cause, Fault};
use super::fiber::Fiber;
use super::lockstep::Lanes;
use super::surroundings::Surroundings;
use super::warp::{self, Collective, LANES, Warp, lanes};

/// After this many rounds with a thread that only pauses, other blocks get a turn.
const PATIENCE: u32 = 32;
/// Lanes in lockstep that pause this often, while others of their warp wait for a turn, may be
/// waiting for those. So they part.
const PAUSES_BEFORE_PARTING: u32 = 256;

#[derive(Clone, Copy)]
pub(super) enum Request {
    Pause,
    Exit,
    Barrier(Arrival),
    Warp(Collective),
    /// As `Warp`, where each lane has put its own part in the block's exchange.
    Exchange,
    /// From a kernel that keeps its own barriers.
    Misuse(Misuse),
    /// With four words of detail.
    Stop(Cause, [usize; 4]),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    Done,
    Spinning,
    /// No thread can run until the cluster's barrier opens.
    Blocked,
}

pub(super) struct Block {
    fibers: Vec<Fiber>,
    /// How many threads each fiber stands for.
    width: usize,
    /// How many threads take turns. One that runs whole blocks counts as one.
    threads: usize,
    /// How many more blocks the same fibers are to run after this one.
    successors: u32,
    pub(super) warps: Vec<Warp>,
    barriers: Barriers,
    pub(super) surroundings: Rc<Surroundings>,
}

impl Block {
    /// It runs `count` blocks along x, from that of its surroundings on.
    pub(super) fn new(surroundings: Surroundings, count: u32) -> Self {
        let surroundings = Rc::new(surroundings);
        let (launch, shape) = (&surroundings.launch, &surroundings.version.shape);
        let (threads, width) = shape.turns(launch.geometry.block);
        let registers = launch.registers(surroundings.number);
        let fiber = |first: usize| {
            let own = Warp::of(width.min(threads - first)).live << (first % LANES);
            let stack = surroundings.stack_of(first / width);
            let fiber = Fiber::new(surroundings.clone(), stack, registers, count);
            fiber.thread.lanes.set(Lanes::of(first / LANES, own));
            fiber.thread.become_thread(first);
            fiber
        };
        let mut block = Self {
            fibers: (0..threads).step_by(width).map(fiber).collect(),
            width,
            threads,
            successors: if shape.needs_fibers { count - 1 } else { 0 },
            warps: Vec::new(),
            barriers: Barriers::default(),
            surroundings: surroundings.clone(),
        };
        block.start();
        block
    }

    fn start(&mut self) {
        let firsts = (0..self.threads).step_by(LANES);
        self.warps.clear();
        self.warps
            .extend(firsts.map(|first| Warp::of(self.threads - first)));
        self.barriers.start(self.threads as u32);
        self.surroundings.start();
    }

    pub(super) fn number(&self) -> u64 {
        self.surroundings.number
    }

    /// The fiber that runs `thread`, made to stand for it in a report.
    pub(super) fn fiber_of(&mut self, thread: usize) -> &mut Fiber {
        let fiber = &mut self.fibers[thread.min(self.threads - 1) / self.width];
        fiber.take_up(thread % LANES);
        fiber.thread.become_thread(thread);
        fiber
    }

    pub(super) fn advance(&mut self) -> Result<Progress, Fault> {
        let mut pauses = 0;
        loop {
            let (mut ran, mut paused) = (false, false);
            for warp in 0..self.warps.len() {
                if self.warps[warp].ready != 0 {
                    ran = true;
                    paused |= self.run_warp(warp)?;
                }
            }
            pauses += u32::from(paused);
            if self.barriers.live == 0 {
                if self.successors == 0 {
                    return Ok(Progress::Done);
                }
                self.successors -= 1;
                self.start();
                for (fiber, warp) in self.fibers.iter_mut().zip(&self.warps) {
                    fiber.revive(warp.live);
                }
            } else if pauses == PATIENCE {
                return Ok(Progress::Spinning);
            } else if !ran {
                let is_blocked = self.warps.iter().any(|warp| warp.awaits_cluster != 0);
                return is_blocked
                    .then_some(Progress::Blocked)
                    .ok_or_else(|| self.deadlock());
            }
        }
    }

    /// Gives each ready lane a turn. Returns whether any only paused.
    fn run_warp(&mut self, warp: usize) -> Result<bool, Fault> {
        let (first, mut paused) = (warp * LANES, false);
        let mut ready = std::mem::take(&mut self.warps[warp].ready);
        while ready != 0 {
            let lane = ready.trailing_zeros() as usize;
            let index = if self.width == 1 { first + lane } else { warp };
            let fiber = &mut self.fibers[index];
            fiber.take_up(lane);
            fiber.keep_only(ready);
            let before = fiber.thread.lanes.get();
            ready &= !before.alive;
            let asker = (before.active | 1 << (LANES - 1)).trailing_zeros() as usize;
            let request = fiber.resume(self.surroundings.answer(first + asker));
            let Lanes {
                active, mut alive, ..
            } = fiber.thread.lanes.get();
            let state = &mut self.warps[warp];
            match request {
                Some(Request::Stop(cause, details)) => {
                    return Err(Fault::stopped(fiber, cause, details));
                }
                Some(Request::Misuse(misuse)) => return Err(self.never_reached(misuse)),
                Some(Request::Exit) | None => {
                    alive = 0;
                    fiber.retire();
                }
                Some(Request::Pause) => {
                    paused = true;
                    state.ready |= active;
                    state.pauses = if active == alive { 0 } else { state.pauses + 1 };
                    if state.pauses == PAUSES_BEFORE_PARTING {
                        state.pauses = 0;
                        fiber.keep_only(active);
                    }
                }
                Some(Request::Warp(collective)) => {
                    let mut exchange = self.surroundings.exchange.borrow_mut();
                    exchange.collectives[first + lane] = collective;
                    state.gathering |= active;
                }
                Some(Request::Exchange) => state.gathering |= active,
                Some(Request::Barrier(_)) => {}
            }
            // In lockstep these are elsewhere in the kernel. They part if the others must wait.
            state.ready |= alive & !active;
            self.settle(warp, before.alive & !alive, request, active)?;
        }
        if self.warps[warp].gathering != 0 {
            self.complete(warp);
        }
        Ok(paused)
    }

    /// Tells the barriers of the lanes that have ended, and of those that have arrived.
    fn settle(
        &mut self,
        warp: usize,
        ended: u32,
        request: Option<Request>,
        active: u32,
    ) -> Result<(), Fault> {
        let (barriers, warps, block) = (&mut self.barriers, &mut self.warps, &self.surroundings);
        let mut outcome = Ok(());
        if ended != 0 {
            outcome = barriers.leave(block, warps, warp, ended);
        }
        if let (Some(Request::Barrier(arrival)), Ok(())) = (request, &outcome) {
            outcome = barriers.arrive(block, warps, (warp, active), arrival);
        }
        outcome.map_err(|misuse| self.never_reached(misuse))
    }

    fn complete(&mut self, warp: usize) {
        let (state, first) = (&mut self.warps[warp], warp * LANES);
        let exchange = &mut *self.surroundings.exchange.borrow_mut();
        let done = warp::complete(
            &exchange.collectives[first..],
            state.gathering,
            state.live,
            &mut exchange.answers[first..],
            |group| {
                if let Some(watch) = &self.surroundings.watch {
                    watch.meet(warp, group, group == state.live);
                }
            },
        );
        state.gathering &= !done;
        state.ready |= done;
    }

    /// Why no thread of a block that has not ended can run.
    pub(super) fn deadlock(&mut self) -> Fault {
        if let Some(thread) = self.first_in(|warp| warp.gathering) {
            let mask = self.surroundings.exchange.borrow().collectives[thread].mask;
            let detail = format!(
                "waits at a warp instruction that some live lanes of its mask {mask:#010x} never reach"
            );
            return Fault::stuck(self.fiber_of(thread), &detail);
        }
        let at_cluster = self.first_in(|warp| warp.awaits_cluster);
        let mut waiting = self.barriers.first_waiters().chain(at_cluster);
        let (thread, other) = (waiting.next().unwrap_or(0), waiting.next());
        drop(waiting);
        self.never_reached(Misuse { thread, other })
    }

    /// The first thread that is in its warp's `set`.
    pub(super) fn first_in(&self, set: impl Fn(&Warp) -> u32) -> Option<usize> {
        let first = |(index, warp)| Some(index * LANES + lanes(set(warp)).next()?);
        self.warps.iter().enumerate().find_map(first)
    }

    fn never_reached(&mut self, Misuse { thread, other }: Misuse) -> Fault {
        let block = self.surroundings.launch.geometry.block;
        let why = match other {
            Some(other) => format!(
                "thread {} waits at a different one",
                block.position(other as u64)
            ),
            None => "they went on without it".into(),
        };
        let detail = format!("waits at a barrier that some live threads never reach: {why}");
        Fault::stuck(self.fiber_of(thread), &detail)
    }
}
