//! What the checks are told of each launch, copy and fill.

use std::ops::Range;

use warplit_base::checks::Check;
use warplit_base::records::{Diagnostic, Place, Severity};
use warplit_llvm::demangle;

use super::{Area, Kernel};
use crate::memory::Kind;
use crate::pages::UNSET;
use crate::run::watch::{Bug, Findings};
use crate::status::Result;
use crate::timeline::{Operation, Point, Turn};
use crate::{Cpu, unpoisoned};

/// A shorter run of the pattern may be chance.
const MIN_UNSET: usize = 4;

fn ranges(area: Area) -> impl Iterator<Item = Range<usize>> {
    let area = if area.is_dense() {
        Area::row(area.start, area.span())
    } else {
        area
    };
    let starts = area.row_offsets().map(move |offset| area.start + offset);
    starts.map(move |start| start..start + area.width)
}

impl Cpu {
    /// Whether a launch needs to know all that it reads, since other work may write that.
    pub(super) fn has_other_streams(&self, turn: Turn) -> bool {
        self.objects().streams.streams.len() > 1 || self.timeline().has_work_beside(turn)
    }

    /// Warns of what could be correct code. A GPU gives no such warning, so no test has to expect it.
    fn doubt(&self, mut warning: Diagnostic) {
        warning.is_optional = true;
        self.code.lock().report(warning);
    }

    fn add_operation(&self, operation: Operation, place: &Place, turn: &mut Turn) {
        let mut timeline = self.timeline();
        let memory = unpoisoned(self.memory.read());
        let race = timeline.add((turn, place, operation), &memory, self.checks);
        drop((memory, timeline));
        race.into_iter()
            .for_each(|race| self.code.lock().report(race));
    }

    /// After a launch that had no fault.
    pub(super) fn check_launch(
        &self,
        kernel: &Kernel,
        findings: Findings,
        place: &Place,
        turn: &mut Turn,
    ) {
        let shown = |bug: Bug, severity| bug.diagnostic(severity, &demangle(&kernel.name), place);
        if let Some(doubt) = findings.doubt.filter(|_| findings.bug.is_none()) {
            self.doubt(shown(doubt, Severity::Warning));
        }
        if let Some(bug) = findings.bug {
            self.code.lock().report(shown(bug, Severity::Error));
        } else if kernel.compiled.shape.is_watched {
            let launch = Operation::Launch {
                name: kernel.name.clone(),
                kernel: kernel.compiled.clone(),
                geometry: kernel.geometry,
                footprint: findings.footprint,
            };
            return self.add_operation(launch, place, turn);
        } else if self.checks.has(Check::Unset) {
            unpoisoned(self.memory.read()).note_all_set();
        }
        // What it did is not known, and that may include telling the host that it is done.
        self.timeline().note_awaited(turn.point());
    }

    /// Before the script is given the time of an event that comes after `point`. It may be asking
    /// until it gets one, so this is a warning.
    pub(crate) fn check_timing(&self, point: Point) {
        let is_checked = self.checks.has(Check::Sync) && point != Point::EVERYTHING;
        let unawaited = self.timeline().unawaited_by_event(point);
        if let Some(what) = unawaited.filter(|_| is_checked) {
            let message = format!(
                "host code asked for the time of an event without waiting for {what}; call cudaEventSynchronize first"
            );
            self.doubt(Diagnostic::new(
                Severity::Warning,
                Some(self.place()),
                message,
            ));
        }
    }

    /// At the end. A script waits for its kernels there, and a program does not.
    pub(crate) fn check_exit(&self) {
        let is_checked = self.checks.has(Check::Sync) && self.code.lock().handles_faults();
        let printed = self.timeline().printed.take();
        if let Some((name, place)) = printed.filter(|_| is_checked) {
            let message = format!(
                "the program ended without waiting for kernel '{}' launched here, whose output a GPU may lose; call cudaDeviceSynchronize first",
                demangle(&name)
            );
            self.doubt(Diagnostic::new(Severity::Warning, Some(place), message));
        }
    }

    /// The host's own memory is left out, since a call that uses it is done with it when it returns.
    fn add_transfer(
        &self,
        [to, from]: [Option<Area>; 2],
        is_idle: bool,
        place: &Place,
        turn: &mut Turn,
    ) {
        let is_ours = |area: &Area| unpoisoned(self.memory.read()).holding(area.start).is_some();
        let bytes =
            |area: Option<Area>| area.filter(is_ours).into_iter().flat_map(ranges).collect();
        if self.checks.has(Check::Races) || self.checks.has(Check::Sync) {
            let transfer = Operation::Transfer {
                is_fill: from.is_none(),
                read: bytes(from),
                written: bytes(to),
                is_idle,
            };
            self.add_operation(transfer, place, turn);
        }
    }

    /// Before a copy.
    pub(super) fn check_copy(
        &self,
        to: Area,
        from: Area,
        place: &Place,
        turn: &mut Turn,
    ) -> Result {
        let mut pairs = self.rows(to)?.zip(self.rows(from)?);
        let is_beside = self.timeline().has_work_beside(*turn);
        let is_idle = is_beside && pairs.all(|(target, source)| target.equals(source));
        self.add_transfer([Some(to), Some(from)], is_idle, place, turn);
        if !self.checks.has(Check::Unset) {
            return Ok(());
        }
        let mut rows = self.rows(from)?;
        let memory = unpoisoned(self.memory.read());
        let starts = |area: Area| area.row_offsets().map(move |offset| area.start + offset);
        for (target, source) in starts(to).zip(starts(from)) {
            memory.note_copied(target, source..source + from.width);
        }
        let is_on_device = |area: Area| memory.holding(area.start).filter(|it| it.kind.is_hidden());
        let source =
            is_on_device(from).filter(|it| it.kind == Kind::Device && is_on_device(to).is_none());
        let is_unset = from.span() >= MIN_UNSET && memory.may_be_unset(from.start);
        if let Some(source) = source.filter(|_| is_unset && rows.all(|row| row.repeats(&[UNSET]))) {
            let (size, bytes) = (
                from.width * from.height * from.depth,
                source.describe(from.start, from.span()),
            );
            let message = format!(
                "the copy given here brings the host unset memory: nothing has written any of the {size} bytes {bytes}"
            );
            drop(memory);
            self.doubt(Diagnostic::new(
                Severity::Warning,
                Some(place.clone()),
                message,
            ));
        }
        Ok(())
    }

    /// Before a fill.
    pub(super) fn check_fill(
        &self,
        area: Area,
        element: &[u8],
        place: &Place,
        turn: &mut Turn,
    ) -> Result {
        let is_beside = self.timeline().has_work_beside(*turn);
        let is_idle = is_beside && self.rows(area)?.all(|row| row.repeats(element));
        self.add_transfer([Some(area), None], is_idle, place, turn);
        if element.contains(&UNSET) {
            let memory = unpoisoned(self.memory.read());
            ranges(area).for_each(|range| memory.note_set(range));
        }
        Ok(())
    }
}
