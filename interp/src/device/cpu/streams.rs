//! Streams and events. Work is done when it is given, unless its stream is capturing a graph.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::Cpu;
use super::status::{Result, Status, require};
use super::work::Work;

/// The default streams: null, `cudaStreamLegacy` and `cudaStreamPerThread`.
const LAST_DEFAULT: usize = 2;

/// A number that stands for a stream, an event, a graph or a node, and is never used again.
pub(super) fn fresh_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x100);
    NEXT.fetch_add(0x10, Ordering::Relaxed)
}

#[derive(Default)]
pub(super) struct Stream {
    pub(super) flags: u32,
    pub(super) priority: i32,
    /// The graph that its work goes into.
    pub(super) capture: Option<usize>,
}

#[derive(Default)]
pub(super) struct Event {
    pub(super) flags: u32,
    pub(super) time: Option<Instant>,
    /// The graph that was being captured where it was last recorded.
    pub(super) capture: Option<usize>,
}

#[derive(Default)]
pub(super) struct Streams {
    pub(super) streams: HashMap<usize, Stream>,
    pub(super) events: HashMap<usize, Event>,
}

impl Streams {
    pub(super) fn stream(&mut self, handle: usize) -> Result<&mut Stream> {
        if handle <= LAST_DEFAULT {
            return Ok(self.streams.entry(handle).or_default());
        }
        self.streams
            .get_mut(&handle)
            .ok_or(Status::InvalidResourceHandle)
    }

    pub(super) fn destroy_stream(&mut self, handle: usize) -> Result {
        require(
            handle > LAST_DEFAULT && self.streams.remove(&handle).is_some(),
            Status::InvalidResourceHandle,
        )
    }

    pub(super) fn event(&mut self, handle: usize) -> Result<&mut Event> {
        self.events
            .get_mut(&handle)
            .ok_or(Status::InvalidResourceHandle)
    }
}

/// What a call waits for.
#[derive(Clone, Copy)]
pub(super) enum Until {
    AllDone,
    StreamDone(usize),
}

impl Cpu {
    pub(super) fn submit(&self, stream: usize, work: Work) -> Result {
        let mut state = self.state();
        if let Some(graph) = state.streams.stream(stream)?.capture {
            return state.graphs.capture(graph, work);
        }
        drop(state);
        self.perform(&work, &self.place())
    }

    pub(super) fn wait(&self, until: Until) -> Result {
        let mut state = self.state();
        let capture = match until {
            Until::AllDone => state
                .streams
                .streams
                .values()
                .find_map(|stream| stream.capture),
            Until::StreamDone(stream) => state.streams.stream(stream)?.capture,
        };
        let allowed = capture.map_or(Ok(()), |graph| state.graphs.invalidate(graph));
        drop(state);
        self.deliver().and(allowed)
    }
}
