//! Streams and events.
//!
//! Work is done when it is given, by the thread that gives it. The exception is work that may be
//! waiting for the host or for another stream. That gets a thread of its own, and if it is not done
//! soon the script goes on, and what must follow it is queued.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use crate::status::{Result, Status, require};
use crate::timeline::Point;
use crate::work::Work;
use crate::{Context, Cpu, unpoisoned};

/// The null stream stands for one of the next two: `cudaStreamLegacy` and `cudaStreamPerThread`.
pub(crate) const DEFAULT: usize = 0;
pub(crate) const LEGACY: usize = 1;
const PER_THREAD: usize = 2;
pub(crate) const NON_BLOCKING: u32 = 1;
/// How long the script waits for work on another thread, before it goes on beside it.
const PATIENCE: Duration = Duration::from_millis(20);
/// With this much work queued, the script waits, as it does for a GPU whose queue is full.
const MAX_QUEUED: usize = 256;

/// A number that stands for a stream, an event, a graph or a node, and is never used again.
pub(crate) fn fresh_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x100);
    NEXT.fetch_add(0x10, Ordering::Relaxed)
}

thread_local! {
    /// What the null stream means in the call that this thread is making.
    static NULL_STREAM: Cell<usize> = const { Cell::new(LEGACY) };
    static OWN_STREAM: usize = fresh_handle();
}

pub(crate) fn choose_default(per_thread: bool) {
    NULL_STREAM.set(if per_thread { PER_THREAD } else { LEGACY });
}

/// The key of the stream that `handle` means to this thread.
pub(crate) fn resolve(handle: usize) -> usize {
    match handle {
        DEFAULT => resolve(NULL_STREAM.get()),
        PER_THREAD => OWN_STREAM.with(|&own| own),
        _ => handle,
    }
}

/// Tells when some work on another thread is done.
#[derive(Clone, Default)]
pub(crate) struct Ticket {
    done: Arc<Mutex<bool>>,
    changed: Arc<Condvar>,
}

impl Ticket {
    pub(crate) fn is_done(&self) -> bool {
        *unpoisoned(self.done.lock())
    }

    fn wait_for(&self, time: Duration) {
        let done = unpoisoned(self.done.lock());
        drop(self.changed.wait_timeout_while(done, time, |done| !*done));
    }

    pub(crate) fn wait(&self) {
        self.wait_for(Duration::MAX);
    }

    fn finish(&self) {
        *unpoisoned(self.done.lock()) = true;
        self.changed.notify_all();
    }
}

#[derive(Default)]
pub(crate) struct Stream {
    pub(crate) flags: u32,
    pub(crate) priority: i32,
    /// The graph that its work goes into.
    pub(crate) capture: Option<usize>,
    /// The nodes of that graph that its next one comes after.
    pub(crate) tips: Vec<usize>,
    /// What its next work must wait for.
    pub(crate) pending: Vec<Ticket>,
    /// What its next work comes after, finished or not.
    pub(crate) point: Point,
}

#[derive(Clone, Default)]
pub(crate) struct Event {
    pub(crate) flags: u32,
    /// If it was recorded: when its stream got there.
    pub(crate) time: Option<Arc<Mutex<Option<Instant>>>>,
    /// The graph that was being captured where it was last recorded.
    pub(crate) capture: Option<usize>,
    pub(crate) tips: Vec<usize>,
    pub(crate) pending: Vec<Ticket>,
    pub(crate) point: Point,
}

#[derive(Default)]
pub(crate) struct Streams {
    pub(crate) streams: HashMap<usize, Stream>,
    pub(crate) events: HashMap<usize, Event>,
    /// Of all streams, destroyed ones too.
    pending: Vec<Ticket>,
}

impl Streams {
    pub(crate) fn stream(&mut self, handle: usize) -> Result<&mut Stream> {
        if handle <= PER_THREAD {
            return Ok(self.streams.entry(resolve(handle)).or_default());
        }
        self.streams
            .get_mut(&handle)
            .ok_or(Status::InvalidResourceHandle)
    }

    pub(crate) fn destroy_stream(&mut self, handle: usize) -> Result {
        require(handle > PER_THREAD, Status::InvalidResourceHandle)?;
        let gone = self
            .streams
            .remove(&handle)
            .ok_or(Status::InvalidResourceHandle)?;
        if gone.flags & NON_BLOCKING == 0 {
            let legacy = self.stream(LEGACY)?;
            legacy.point = legacy.point.join(gone.point);
        }
        Ok(())
    }

    /// Takes every stream and event out of the capture of `graph`.
    pub(crate) fn end_capture(&mut self, graph: usize) {
        let streams = self.streams.values_mut().map(|stream| &mut stream.capture);
        let events = self.events.values_mut().map(|event| &mut event.capture);
        for capture in streams.chain(events) {
            capture.take_if(|own| *own == graph);
        }
    }

    pub(crate) fn event(&mut self, handle: usize) -> Result<&mut Event> {
        self.events
            .get_mut(&handle)
            .ok_or(Status::InvalidResourceHandle)
    }

    /// A stream, and those that the legacy stream ties it to.
    fn tied(&mut self, handle: usize) -> Result<impl Iterator<Item = &Stream>> {
        let blocks = self.stream(handle)?.flags & NON_BLOCKING == 0;
        let handle = resolve(handle);
        let tied = self.streams.iter().filter(move |&(&other, stream)| {
            other == handle
                || (other == LEGACY && blocks)
                || (handle == LEGACY && stream.flags & NON_BLOCKING == 0)
        });
        Ok(tied.map(|(_, stream)| stream))
    }

    /// What is unfinished in those.
    pub(crate) fn unfinished(&mut self, handle: usize) -> Result<Vec<Ticket>> {
        self.pending.retain(|ticket| !ticket.is_done());
        let tickets = self.tied(handle)?.flat_map(|stream| &stream.pending);
        Ok(tickets
            .filter(|ticket| !ticket.is_done())
            .cloned()
            .collect())
    }

    /// What new work in a stream would come after.
    pub(crate) fn point(&mut self, handle: usize) -> Result<Point> {
        let points = self.tied(handle)?.map(|stream| stream.point);
        Ok(points.fold(Point::default(), Point::join))
    }
}

/// What a call waits for.
#[derive(Clone, Copy)]
pub(crate) enum Until {
    AllDone,
    StreamDone(usize),
}

impl Context {
    /// The legacy stream would wait for a blocking stream, which it cannot while that is captured.
    fn forbid_implicit_wait(&mut self, stream: usize) -> Result {
        let all = self.streams.streams.values();
        let mut blocking = all.filter(|other| other.flags & NON_BLOCKING == 0);
        match blocking.find_map(|other| other.capture) {
            Some(graph) if resolve(stream) == LEGACY => self
                .graphs
                .invalidate(graph)
                .or(Err(Status::StreamCaptureImplicit)),
            _ => Ok(()),
        }
    }
}

impl Cpu {
    pub(crate) fn submit(&self, stream: usize, work: Work) -> Result {
        let place = self.place();
        let mut state = self.state();
        let Context {
            streams, graphs, ..
        } = &mut *state;
        if let Stream {
            capture: Some(graph),
            tips,
            ..
        } = streams.stream(stream)?
        {
            *tips = vec![graphs.capture(*graph, work, tips.clone())?];
            return Ok(());
        }
        state.forbid_implicit_wait(stream)?;
        let earlier = state.streams.unfinished(stream)?;
        let turn = self.timeline().turn_after(state.streams.point(stream)?);
        state.streams.stream(stream)?.point = turn.point();
        let is_full = state.streams.pending.len() >= MAX_QUEUED;
        if is_full || self.uses_pageable_memory(&work) || (earlier.is_empty() && !work.may_wait()) {
            drop(state);
            earlier.iter().for_each(Ticket::wait);
            let outcome = self.perform(&work, &place, turn);
            // A copy from or to ordinary memory waits for its stream.
            if is_full || self.uses_pageable_memory(&work) {
                self.timeline().note_awaited(turn.point());
            }
            return outcome;
        }
        let cpu = Self::active().ok_or(Status::InvalidDevice)?;
        let ticket = Ticket::default();
        let (own, starts_now) = (ticket.clone(), earlier.is_empty());
        let background = move || {
            earlier.iter().for_each(Ticket::wait);
            // It was checked when it was given, and a kernel reports its own failure.
            let _ = cpu.perform(&work, &place, turn);
            own.finish();
        };
        std::thread::Builder::new()
            .spawn(background)
            .or(Err(Status::MemoryAllocation))?;
        state.streams.stream(stream)?.pending = vec![ticket.clone()];
        state.streams.pending.push(ticket.clone());
        drop(state);
        if starts_now {
            ticket.wait_for(PATIENCE);
        }
        Ok(())
    }

    /// What `until` has to wait for. To ask spoils a capture.
    pub(crate) fn unfinished(&self, until: Until) -> Result<Vec<Ticket>> {
        let state = &mut *self.state();
        if let Until::StreamDone(stream) = until {
            state.forbid_implicit_wait(stream)?;
        }
        let streams = &mut state.streams;
        let (capture, tickets) = match until {
            Until::AllDone => (
                streams.streams.values().find_map(|stream| stream.capture),
                streams.pending.clone(),
            ),
            Until::StreamDone(stream) => {
                (streams.stream(stream)?.capture, streams.unfinished(stream)?)
            }
        };
        capture.map_or(Ok(()), |graph| state.graphs.invalidate(graph))?;
        Ok(tickets)
    }

    /// The same, finished or not.
    pub(crate) fn point(&self, until: Until) -> Result<Point> {
        match until {
            Until::AllDone => Ok(Point::EVERYTHING),
            Until::StreamDone(stream) => self.state().streams.point(stream),
        }
    }

    pub(crate) fn wait(&self, until: Until) -> Result {
        let point = self.point(until)?;
        self.unfinished(until)?.iter().for_each(Ticket::wait);
        self.deliver(point)
    }

    /// Waits for everything, whether or not a capture was left open.
    pub(crate) fn drain(&self) {
        let pending = self.state().streams.pending.clone();
        pending.iter().for_each(Ticket::wait);
        // The fault is reported, and nobody is left to take its code.
        let _ = self.deliver(Point::EVERYTHING);
    }
}
