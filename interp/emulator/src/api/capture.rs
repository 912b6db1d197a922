//! Capturing the work of streams into a graph.

use std::cell::Cell;
use std::thread::{self, ThreadId};

use super::{offer, put};
use crate::Cpu;
use crate::access::Pointer;
use crate::graph::Graph;
use crate::status::{Result, Status, require};
use crate::streams::{LEGACY, resolve};

/// The values of `cudaStreamCaptureMode`, less the one between them.
const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

thread_local! {
    /// Which captures keep this thread from allocating.
    static THREAD_MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

/// How a capture began.
pub(crate) struct Capture {
    stream: usize,
    mode: u32,
    thread: ThreadId,
}

/// `cudaStreamCaptureStatus`.
#[derive(Clone, Copy)]
#[repr(u32)]
enum CaptureStatus {
    None,
    Active,
    Invalidated,
}

impl Cpu {
    fn begin_capture(&self, handle: usize, mode: u32) -> Result {
        require(mode <= RELAXED, Status::InvalidValue)?;
        require(resolve(handle) != LEGACY, Status::StreamCaptureUnsupported)?;
        let state = &mut *self.state();
        let stream = state.streams.stream(handle)?;
        require(stream.capture.is_none(), Status::IllegalState)?;
        let graph = state.graphs.insert(Graph::default());
        (stream.capture, stream.tips) = (Some(graph), Vec::new());
        let capture = Capture {
            stream: resolve(handle),
            mode,
            thread: thread::current().id(),
        };
        state.captures.insert(graph, capture);
        Ok(())
    }

    fn end_capture(&self, handle: usize, result: Pointer) -> Result {
        let state = &mut *self.state();
        let stream = state.streams.stream(handle)?;
        let (graph, tips) = (
            stream.capture.ok_or(Status::IllegalState)?,
            stream.tips.clone(),
        );
        let began_here = |capture: &Capture| capture.stream == resolve(handle);
        require(
            state.captures.get(&graph).is_some_and(began_here),
            Status::StreamCaptureUnmatched,
        )?;
        state.captures.remove(&graph);
        state.streams.end_capture(graph);
        let captured = state.graphs.get(graph)?;
        let outcome = require(!captured.invalid, Status::StreamCaptureInvalidated).and(require(
            captured.all_lead_to(tips),
            Status::StreamCaptureUnjoined,
        ));
        if outcome.is_err() {
            state.graphs.remove(graph)?;
        }
        offer(result, outcome.map_or(0, |()| graph)).and(outcome)
    }

    fn capture_status(&self, stream: usize) -> Result<CaptureStatus> {
        let state = &mut *self.state();
        match state.streams.stream(stream)?.capture {
            Some(graph) if state.graphs.get(graph)?.invalid => Ok(CaptureStatus::Invalidated),
            Some(_) => Ok(CaptureStatus::Active),
            None => Ok(CaptureStatus::None),
        }
    }

    /// For a call whose effect a graph would not repeat.
    pub(super) fn forbid_in_capture(&self) -> Result {
        let (state, own_mode) = (&mut *self.state(), THREAD_MODE.get());
        let forbids = |capture: &Capture| match capture.thread == thread::current().id() {
            true => own_mode != RELAXED && capture.mode != RELAXED,
            false => own_mode == GLOBAL && capture.mode == GLOBAL,
        };
        let found = state.captures.iter().find(|(_, capture)| forbids(capture));
        found.map_or(Ok(()), |(&graph, _)| state.graphs.invalidate(graph))
    }
}

functions! {
    find, with_context, cpu;

    [cudaStreamBeginCapture] (stream, mode: u32) => cpu.begin_capture(stream, mode);
    [cudaStreamEndCapture] (stream, result: Pointer) => cpu.end_capture(stream, result);
    [cudaStreamIsCapturing] (stream, result: Pointer) => put(result, cpu.capture_status(stream)?);
    [cudaThreadExchangeStreamCaptureMode] (mode: Pointer) => {
        let new: u32 = mode.read()?;
        require(new <= RELAXED, Status::InvalidValue).and_then(|()| put(mode, THREAD_MODE.replace(new)))
    };
}
