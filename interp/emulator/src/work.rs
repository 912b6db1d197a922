//! What a stream or a graph can be given to do.

mod checked;

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::access::Span;
use crate::area::Area;
use crate::geometry::{Dim3, Geometry};
use crate::memory::Kind;
use crate::run::nested::DeviceRuntime;
use crate::run::{Compiled, Fault, Launch};
use crate::status::{Result, Status};
use crate::timeline::Turn;
use crate::timeline::unawaited::Opened;
use crate::{Cpu, conditions, devices, texture, unpoisoned};
use warplit_base::records::{Diagnostic, Place};
use warplit_base::sites::{with_event, with_frames};
use warplit_llvm::demangle;

#[derive(Clone)]
pub(crate) struct Kernel {
    pub(crate) host_stub: usize,
    pub(crate) name: String,
    pub(crate) compiled: Arc<Compiled>,
    pub(crate) geometry: Geometry,
    pub(crate) cluster: Option<Dim3>,
    pub(crate) arguments: Vec<u128>,
    pub(crate) cooperative: bool,
    /// What answers its calls of the device runtime, once it is about to run.
    pub(crate) runtime: Option<Arc<dyn DeviceRuntime>>,
}

/// A copy, with its `cudaMemcpyKind`.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub(crate) to: Area,
    pub(crate) from: Area,
    pub(crate) direction: u32,
}

/// A function of the script's, with its argument.
pub(crate) type HostCall = (extern "C" fn(usize), usize);

/// A node of a graph that is launched.
#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) device: usize,
    pub(crate) work: Work,
    /// The indices of the steps that it depends on, which are all earlier.
    pub(crate) after: Vec<usize>,
}

/// `cudaGraphConditionalNodeType`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Branching {
    If,
    While,
    Switch,
}

#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    Kernel(Box<Kernel>),
    Copy(Transfer),
    /// With the bytes of one element.
    Fill(Area, Vec<u8>),
    Call(HostCall),
    /// Notes the time, for an event.
    Stamp(Arc<Mutex<Option<Instant>>>),
    /// Brings to life the memory that a graph has reserved there.
    Allocate(usize),
    Free(usize),
    /// Gives the condition with that handle a value.
    Assign(usize, u32),
    /// With the handle of its condition, and its bodies.
    Conditional(Branching, usize, Vec<Work>),
    Graph(Vec<Step>),
    /// Does nothing but keep a user's object alive.
    Keep(#[expect(dead_code)] Arc<dyn Send + Sync>),
}

thread_local! {
    /// Whether this thread is running a stream's host function, which may not call the runtime.
    pub(crate) static IN_HOST_FUNCTION: Cell<bool> = const { Cell::new(false) };
}

impl Work {
    /// Whether `test` holds for it, or for any of the work that it is made of.
    fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        match self {
            Self::Graph(steps) => steps.iter().any(|step| step.work.any(test)),
            Self::Conditional(.., bodies) => bodies.iter().any(|body| body.any(test)),
            _ => test(self),
        }
    }

    /// Whether it may be waiting for something that the script has yet to do.
    pub(crate) fn may_wait(&self) -> bool {
        self.any(&|work| match work {
            Self::Kernel(kernel) => kernel.compiled.shape.polls,
            _ => matches!(work, Self::Call(_)),
        })
    }
}

impl Cpu {
    /// The script may use such memory again as soon as a copy has been given.
    pub(crate) fn uses_pageable_memory(&self, work: &Work) -> bool {
        let is_pageable =
            |area: &Area| unpoisoned(self.memory.read()).holding(area.start).is_none();
        matches!(work, Work::Copy(copy) if is_pageable(&copy.to) || is_pageable(&copy.from))
    }

    /// Does `work`, which the script gave at `place`. After a fault nothing more is done.
    pub(crate) fn perform(&self, work: &Work, place: &Place, mut turn: Turn) -> Result {
        let _opened = Opened::new();
        self.perform_openly(work, place, &mut turn)
    }

    /// Moves `turn` past the work.
    fn perform_openly(&self, work: &Work, place: &Place, turn: &mut Turn) -> Result {
        if self.state().fault.is_some() {
            return Ok(());
        }
        match work {
            Work::Kernel(it) if it.compiled.shape.calls_runtime && it.runtime.is_none() => {
                self.run_family(it, |work| self.perform_openly(work, place, turn))?
            }
            Work::Kernel(kernel) => {
                texture::note_change();
                self.run(kernel, place, turn)?
            }
            Work::Nothing | Work::Keep(_) => {}
            Work::Copy(Transfer { to: area, .. }) | Work::Fill(area, _) if area.is_empty() => {}
            Work::Copy(Transfer { to, from, .. }) => {
                self.check_copy(*to, *from, place, turn)?;
                self.copy_rows(*to, *from)?;
            }
            Work::Fill(area, element) => {
                self.check_fill(*area, element, place, turn)?;
                self.fill_rows(*area, element)?;
            }
            Work::Call((function, data)) => {
                IN_HOST_FUNCTION.set(true);
                function(*data);
                IN_HOST_FUNCTION.set(false);
                // It may have told the script that the work before it is done.
                self.timeline().note_awaited(turn.point());
            }
            Work::Stamp(time) => {
                *unpoisoned(time.lock()) = Some(Instant::now());
                self.timeline().stamped = Some(*turn);
            }
            Work::Allocate(start) => unpoisoned(self.memory.write()).revive(*start)?,
            Work::Free(start) => {
                unpoisoned(self.memory.write()).free(*start, &[Kind::Device], place)?
            }
            Work::Assign(condition, value) => conditions::set(*condition, *value),
            Work::Conditional(kind, condition, bodies) => {
                self.branch(*kind, *condition, bodies, place, turn)?
            }
            Work::Graph(steps) => {
                let mut ends: Vec<Turn> = Vec::new();
                for Step {
                    device,
                    work,
                    after,
                } in steps
                {
                    let mut own = after.iter().fold(*turn, |own, &it| own.join(ends[it]));
                    devices::numbered(*device)?.perform_openly(work, place, &mut own)?;
                    ends.push(own);
                }
                *turn = ends.into_iter().fold(*turn, Turn::join);
            }
        }
        Ok(())
    }

    fn branch(
        &self,
        kind: Branching,
        condition: usize,
        bodies: &[Work],
        place: &Place,
        turn: &mut Turn,
    ) -> Result {
        loop {
            let chosen = match (kind, conditions::get(condition)) {
                (Branching::Switch, value) => value as usize,
                (_, value) => usize::from(value == 0),
            };
            let Some(body) = bodies.get(chosen) else {
                return Ok(());
            };
            self.perform_openly(body, place, turn)?;
            if kind != Branching::While || self.state().fault.is_some() {
                return Ok(());
            }
        }
    }

    /// The bytes of each row.
    fn rows(&self, area: Area) -> Result<impl Iterator<Item = Span>> {
        let all = unpoisoned(self.memory.read()).bytes(area.start, area.span())?;
        Ok(area
            .row_offsets()
            .map(move |offset| all.part(offset, area.width)))
    }

    fn copy_rows(&self, to: Area, from: Area) -> Result {
        for (target, source) in self.rows(to)?.zip(self.rows(from)?) {
            target.copy_from(source);
        }
        Ok(())
    }

    fn fill_rows(&self, area: Area, element: &[u8]) -> Result {
        for row in self.rows(area)? {
            match *element {
                [byte] => row.fill(byte),
                _ => (0..area.width)
                    .step_by(element.len())
                    .for_each(|at| row.write_bytes(at, element)),
            }
        }
        Ok(())
    }

    fn run(&self, kernel: &Kernel, place: &Place, turn: &mut Turn) -> Result {
        /// The size of the counter through which cooperative groups synchronise a grid.
        const WORKSPACE: usize = 8;
        let workspace = match kernel.cooperative {
            true => unpoisoned(self.memory.write()).allocate(
                WORKSPACE,
                Kind::Device,
                "barrier of the grid".into(),
            )?,
            false => 0,
        };
        if kernel.cooperative {
            unpoisoned(self.memory.read())
                .bytes(workspace, WORKSPACE)?
                .fill(0);
        }
        let has_other_streams = self.has_other_streams(*turn);
        let launch = Launch {
            device: self.number,
            checks: self.checks,
            has_other_streams,
            kernel: kernel.compiled.clone(),
            geometry: kernel.geometry,
            cluster: kernel.cluster,
            arguments: kernel.arguments.clone(),
            memory: self.memory.clone(),
            heap_limit: self.state().limits.heap(),
            workspace,
            place: place.clone(),
            ledger: Default::default(),
        };
        let (output, fault, findings) = self.run_best_version(kernel, launch);
        if kernel.cooperative {
            unpoisoned(self.memory.write()).free(workspace, &[Kind::Device], place)?;
        }
        if !output.is_empty() {
            self.timeline().printed = Some((kernel.name.clone(), place.clone()));
        }
        let mut state = self.state();
        state.limits.note_launch(!output.is_empty());
        state.output.extend(output);
        drop(state);
        if let Some(fault) = fault {
            return self.blame(kernel, place, fault);
        }
        self.check_launch(kernel, findings, place, turn);
        Ok(())
    }

    /// A fault is known to the script only once it waits, as on a GPU. A refusal is known at once.
    fn blame(&self, kernel: &Kernel, place: &Place, fault: Fault) -> Result {
        let name = demangle(&kernel.name);
        let Fault {
            status,
            detail,
            complaint,
            frames,
            history,
        } = fault;
        if status == Status::NotSupported {
            let message = super::refusal(&format!("{detail}, in kernel '{name}'"));
            self.code
                .lock()
                .report(with_frames(Diagnostic::error(place, message), &frames));
            return Err(status);
        }
        let message = format!(
            "kernel '{name}' launched here faulted: {}: {detail}",
            status.describe_fault()
        );
        let mut error = with_frames(Diagnostic::error(place, message), &frames);
        for (verb, caller) in &history {
            error = with_event(error, &format!("the memory was {verb}"), caller);
        }
        let report = Some((error, complaint));
        self.state()
            .fault
            .get_or_insert(super::Faulted { status, report });
        Ok(())
    }
}
