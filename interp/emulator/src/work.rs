//! What a stream or a graph can be given to do.

mod checked;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use crate::access::Span;
use crate::geometry::Geometry;
use crate::memory::Kind;
use crate::run::{Compiled, Fault, Launch};
use crate::status::{Result, Status};
use crate::timeline::Turn;
use crate::timeline::unawaited::Opened;
use crate::{Cpu, unpoisoned};
use warplit_base::records::{Diagnostic, Place};
use warplit_base::sites::{with_event, with_frames};
use warplit_llvm::demangle;

#[derive(Clone)]
pub(crate) struct Kernel {
    pub(crate) host_stub: usize,
    pub(crate) name: String,
    pub(crate) compiled: Arc<Compiled>,
    pub(crate) geometry: Geometry,
    pub(crate) arguments: Vec<u128>,
    pub(crate) cooperative: bool,
}

/// Rows of bytes.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub(crate) start: usize,
    pub(crate) pitch: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

impl Area {
    pub(crate) fn row(start: usize, size: usize) -> Self {
        Self {
            start,
            pitch: size,
            width: size,
            height: 1,
        }
    }

    /// From its first byte to its last.
    pub(crate) fn span(self) -> usize {
        match self.height.checked_sub(1).filter(|_| self.width > 0) {
            Some(rows) => rows.saturating_mul(self.pitch).saturating_add(self.width),
            None => 0,
        }
    }
}

#[derive(Clone)]
pub(crate) enum Work {
    Kernel(Box<Kernel>),
    Copy {
        to: Area,
        from: Area,
    },
    /// With the bytes of one element.
    Fill(Area, Vec<u8>),
    Call(Arc<dyn Fn() + Send + Sync>),
    /// Notes the time, for an event.
    Stamp(Arc<Mutex<Option<Instant>>>),
    /// In order, each with the positions of those that it depends on.
    Many(Vec<(Work, Vec<usize>)>),
}

impl Work {
    /// Whether it may be waiting for something that the script has yet to do.
    pub(crate) fn may_wait(&self) -> bool {
        match self {
            Self::Kernel(kernel) => kernel.compiled.shape.polls,
            Self::Call(_) => true,
            Self::Many(all) => all.iter().any(|(work, _)| work.may_wait()),
            _ => false,
        }
    }
}

impl Cpu {
    /// The script may use such memory again as soon as a copy has been given.
    pub(crate) fn uses_pageable_memory(&self, work: &Work) -> bool {
        let is_pageable =
            |area: &Area| unpoisoned(self.memory.read()).holding(area.start).is_none();
        matches!(work, Work::Copy { to, from } if is_pageable(to) || is_pageable(from))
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
            Work::Kernel(kernel) => return self.run(kernel, place, turn),
            Work::Copy { to: area, .. } | Work::Fill(area, _) if area.span() == 0 => {}
            Work::Copy { to, from } => {
                self.check_copy(*to, *from, place, turn)?;
                self.copy_rows(*to, *from)?;
            }
            Work::Fill(area, element) => {
                self.check_fill(*area, element, place, turn)?;
                self.fill_rows(*area, element)?;
            }
            Work::Call(function) => {
                function();
                // It may have told the script that the work before it is done.
                self.timeline().note_awaited(turn.point());
            }
            Work::Stamp(time) => *unpoisoned(time.lock()) = Some(Instant::now()),
            Work::Many(all) => {
                let mut ends: Vec<Turn> = Vec::new();
                for (work, after) in all {
                    let mut own = after.iter().fold(*turn, |own, &it| own.join(ends[it]));
                    self.perform_openly(work, place, &mut own)?;
                    ends.push(own);
                }
                *turn = ends.into_iter().fold(*turn, Turn::join);
            }
        }
        Ok(())
    }

    /// The bytes of each row.
    fn rows(&self, area: Area) -> Result<impl Iterator<Item = Span>> {
        let all = unpoisoned(self.memory.read()).bytes(area.start, area.span())?;
        Ok((0..area.height).map(move |row| all.part(row * area.pitch, area.width)))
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
        let launch = Arc::new(Launch {
            checks: self.checks,
            has_other_streams,
            kernel: kernel.compiled.clone(),
            geometry: kernel.geometry,
            arguments: kernel.arguments.clone(),
            memory: self.memory.clone(),
            heap_limit: self.state().limits.heap(),
            workspace,
            place: place.clone(),
            ledger: Default::default(),
        });
        let started = Instant::now();
        let (output, fault, findings) = launch.run();
        unpoisoned(self.loaded.lock()).note_run(kernel.host_stub, started.elapsed(), findings.cost);
        if kernel.cooperative {
            unpoisoned(self.memory.write()).free(workspace, &[Kind::Device], place)?;
        }
        self.state().output.extend(output);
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
