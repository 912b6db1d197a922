//! The threads of one block, which take turns in order, a warp at a time.

use std::rc::Rc;
use std::sync::Arc;

use super::fault::{Cause, Fault};
use super::fiber::Fiber;
use super::surroundings::Surroundings;
use super::warp::{self, Collective, LANES, lanes};
use super::watch::Watch;
use super::{Launch, bit_of_site};
use warplit_base::checks::Check;

/// After this many rounds with a thread that only pauses, other blocks get a turn.
const PATIENCE: u32 = 32;
const BARRIERS: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Request {
    Pause,
    Exit,
    Barrier(Arrival),
    Warp(Collective),
    /// With four words of detail.
    Stop(Cause, [usize; 4]),
}

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// Which instruction it is, if all threads must arrive at the same one; else 0.
    pub(super) site: u32,
    pub(super) barrier: u32,
    /// How many threads it waits for; 0 for all.
    pub(super) count: u32,
    pub(super) vote: bool,
    pub(super) waits: bool,
}

impl Arrival {
    fn is_partial(self) -> bool {
        self.count != 0 || !self.waits
    }
}

#[derive(Default)]
struct Barrier {
    first: Option<(usize, Arrival)>,
    arrived: u32,
    ayes: u32,
    waiting: Vec<usize>,
}

/// Sets of lanes.
#[derive(Clone, Copy, Default)]
struct Warp {
    live: u32,
    ready: u32,
    /// Those at a warp instruction.
    gathering: u32,
}

pub(super) enum Progress {
    Done,
    Spinning,
}

pub(super) struct Block {
    fibers: Vec<Fiber>,
    /// What each thread is told when it next runs.
    answers: Vec<u64>,
    collectives: Vec<Collective>,
    warps: Vec<Warp>,
    barriers: [Barrier; BARRIERS],
    live: u32,
    surroundings: Rc<Surroundings>,
}

impl Block {
    /// A kernel without fibers has one thread here, which runs `count` blocks from `number` on.
    pub(super) fn new(
        launch: &Arc<Launch>,
        number: u64,
        count: u32,
        watch: Option<&Arc<Watch>>,
    ) -> Result<Self, Fault> {
        let (geometry, shape) = (launch.geometry, &launch.kernel.shape);
        let threads = if shape.needs_fibers {
            geometry.block.count() as usize
        } else {
            1
        };
        let watch = watch.map(|watch| watch.block(number));
        let surroundings = Rc::new(Surroundings::new(launch, number, threads, watch)?);
        let position = geometry.grid.position(number);
        let fiber = |index: usize| {
            let registers = launch.registers(position, geometry.block.position(index as u64));
            let stack = surroundings.stack_of(index);
            Fiber::new(surroundings.clone(), stack, registers, count)
        };
        let warp = |first: usize| {
            let live = u32::MAX >> (LANES - (threads - first).min(LANES));
            Warp {
                live,
                ready: live,
                gathering: 0,
            }
        };
        Ok(Self {
            fibers: (0..threads).map(fiber).collect(),
            answers: vec![0; threads],
            collectives: vec![Collective::default(); threads],
            warps: (0..threads).step_by(LANES).map(warp).collect(),
            barriers: Default::default(),
            live: threads as u32,
            surroundings,
        })
    }

    pub(super) fn number(&self) -> u64 {
        self.surroundings.number
    }

    pub(super) fn fibers(&mut self) -> &mut [Fiber] {
        &mut self.fibers
    }

    pub(super) fn advance(&mut self) -> Result<Progress, Fault> {
        let mut pauses = 0;
        while self.live > 0 {
            if self.warps.iter().all(|warp| warp.ready == 0) {
                return Err(self.deadlock());
            }
            let mut paused = false;
            for warp in 0..self.warps.len() {
                paused |= self.run_warp(warp)?;
            }
            pauses += u32::from(paused);
            if pauses == PATIENCE {
                return Ok(Progress::Spinning);
            }
        }
        Ok(Progress::Done)
    }

    /// Gives each ready lane a turn. Returns whether any only paused.
    fn run_warp(&mut self, warp: usize) -> Result<bool, Fault> {
        let (first, mut paused) = (warp * LANES, false);
        for lane in lanes(std::mem::take(&mut self.warps[warp].ready)) {
            let thread = first + lane;
            match self.fibers[thread].resume(self.answers[thread]) {
                Some(Request::Barrier(arrival)) => self.arrive(thread, arrival)?,
                Some(Request::Warp(collective)) => {
                    self.collectives[thread] = collective;
                    self.warps[warp].gathering |= 1 << lane;
                }
                Some(Request::Pause) => {
                    paused = true;
                    self.warps[warp].ready |= 1 << lane;
                }
                Some(Request::Stop(cause, details)) => {
                    return Err(Fault::stopped(&mut self.fibers[thread], cause, details));
                }
                Some(Request::Exit) | None => self.exit(thread)?,
            }
        }
        let state = &mut self.warps[warp];
        let done = warp::complete(
            &self.collectives[first..],
            state.gathering,
            state.live,
            &mut self.answers[first..],
            |group| {
                if let Some(watch) = &self.surroundings.watch {
                    watch.meet(warp, group, group == state.live);
                }
            },
        );
        state.gathering &= !done;
        state.ready |= done;
        Ok(paused)
    }

    fn exit(&mut self, thread: usize) -> Result<(), Fault> {
        self.warps[thread / LANES].live &= !(1 << (thread % LANES));
        self.live -= 1;
        let all_wait = |barrier: &Barrier| barrier.first.is_some() && barrier.arrived >= self.live;
        self.barriers
            .iter()
            .position(all_wait)
            .map_or(Ok(()), |barrier| self.release(barrier))
    }

    fn arrive(&mut self, thread: usize, arrival: Arrival) -> Result<(), Fault> {
        let number = arrival.barrier as usize % BARRIERS;
        let barrier = &mut self.barriers[number];
        let (other, expected) = *barrier.first.get_or_insert((thread, arrival));
        if arrival.site != expected.site
            && arrival.site != 0
            && expected.site != 0
            && self.surroundings.launch.checks.has(Check::Barriers)
        {
            return Err(self.never_reached(other, Some(thread)));
        }
        if let Some(watch) = self
            .surroundings
            .watch
            .as_ref()
            .filter(|_| expected.is_partial())
        {
            watch.arrive(number, thread);
        }
        barrier.arrived += 1;
        barrier.ayes += u32::from(arrival.vote);
        if arrival.waits {
            barrier.waiting.push(thread);
        } else {
            self.warps[thread / LANES].ready |= 1 << (thread % LANES);
        }
        if barrier.arrived >= self.live || barrier.arrived == arrival.count {
            return self.release(number);
        }
        Ok(())
    }

    fn release(&mut self, number: usize) -> Result<(), Fault> {
        let barrier = &mut self.barriers[number];
        let passed = self.surroundings.passed.get();
        let first = barrier.first.take();
        if let Some((thread, arrival)) = first
            && passed & bit_of_site(arrival.site) != 0
            && self.surroundings.launch.checks.has(Check::Barriers)
        {
            return Err(self.never_reached(thread, None));
        }
        match (&self.surroundings.watch, first) {
            (Some(watch), Some((_, it))) if it.is_partial() => {
                watch.leave(number, &barrier.waiting)
            }
            (Some(watch), _) => watch.barrier(),
            (None, _) => {}
        }
        let answer = u64::from(barrier.ayes) | u64::from(barrier.arrived - barrier.ayes) << 32;
        for thread in barrier.waiting.drain(..) {
            self.answers[thread] = answer;
            self.warps[thread / LANES].ready |= 1 << (thread % LANES);
        }
        (barrier.arrived, barrier.ayes) = (0, 0);
        Ok(())
    }

    fn deadlock(&mut self) -> Fault {
        let gathering =
            |(index, warp): (usize, &Warp)| Some(index * LANES + lanes(warp.gathering).next()?);
        if let Some(thread) = self.warps.iter().enumerate().find_map(gathering) {
            let mask = self.collectives[thread].mask;
            let detail = format!(
                "waits at a warp instruction that some live lanes of its mask {mask:#010x} never reach"
            );
            return Fault::stuck(&mut self.fibers[thread], &detail);
        }
        let barriers = self.barriers.iter();
        let mut waiting = barriers.filter_map(|barrier| barrier.waiting.first().copied());
        let (thread, other) = (waiting.next().unwrap_or(0), waiting.next());
        self.never_reached(thread, other)
    }

    /// `other` is a thread that waits elsewhere.
    fn never_reached(&mut self, thread: usize, other: Option<usize>) -> Fault {
        let block = self.surroundings.launch.geometry.block;
        let why = match other {
            Some(other) => format!(
                "thread {} waits at a different one",
                block.position(other as u64)
            ),
            None => "they went on without it".into(),
        };
        let detail = format!("waits at a barrier that some live threads never reach: {why}");
        Fault::stuck(&mut self.fibers[thread], &detail)
    }
}
