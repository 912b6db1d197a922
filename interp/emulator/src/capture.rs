//! Capturing the work of streams into a graph, and what a capture does not allow.

use std::cell::Cell;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use crate::Objects;
use crate::graph::{Action, Link};
use crate::handles::fresh_handle;
use crate::pools::GraphMemory;
use crate::status::{Result, Status, require, valid};
use crate::streams::{Captured, NON_BLOCKING, is_legacy, resolve};
use crate::work::Work;

/// The values of `cudaStreamCaptureMode`, less the one between them.
const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

thread_local! {
    /// Which captures keep this thread from calls such as `cudaMalloc`.
    pub(crate) static THREAD_MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

/// One that is under way.
pub(crate) struct Capture {
    pub(crate) id: usize,
    pub(crate) device: usize,
    /// Whether it went wrong.
    pub(crate) is_invalid: bool,
    /// Where and how it began.
    stream: usize,
    mode: u32,
    thread: ThreadId,
    /// Whether the graph was made for it, and not given by the script.
    owns_graph: bool,
    /// What the streams have added.
    nodes: Vec<usize>,
}

impl Objects {
    pub(crate) fn is_captured(&mut self, stream: usize) -> Result<bool> {
        Ok(self.streams.stream(stream)?.capture.is_some())
    }

    pub(crate) fn began_capture(&self, stream: usize) -> bool {
        self.captures
            .values()
            .any(|capture| capture.stream == stream)
    }

    /// Into a new graph, unless there is a `target`.
    pub(crate) fn begin_capture(
        &mut self,
        stream: usize,
        mode: u32,
        target: Option<Captured>,
    ) -> Result {
        valid(mode <= RELAXED)?;
        require(!is_legacy(stream), Status::StreamCaptureUnsupported)?;
        require(!self.is_captured(stream)?, Status::IllegalState)?;
        let owns_graph = target.is_none();
        if let Some(Captured { graph, tips }) = &target {
            self.graphs.check_links(*graph, tips)?;
            require(!self.captures.contains_key(graph), Status::IllegalState)?;
        }
        let target = target.unwrap_or_else(|| Captured {
            graph: self.graphs.create(),
            tips: Vec::new(),
        });
        let own = self.streams.stream(stream)?;
        let capture = Capture {
            id: fresh_handle(),
            device: own.device,
            is_invalid: false,
            stream: resolve(stream),
            mode,
            thread: thread::current().id(),
            owns_graph,
            nodes: Vec::new(),
        };
        self.captures.insert(target.graph, capture);
        own.capture = Some(target);
        Ok(())
    }

    /// Returns the graph.
    pub(crate) fn end_capture(&mut self, stream: usize) -> Result<usize> {
        let own = self.streams.stream(stream)?.capture.clone();
        let Captured { graph, tips } = own.ok_or(Status::IllegalState)?;
        let capture = self.captures.get_mut(&graph).ok_or(Status::IllegalState)?;
        if capture.stream != resolve(stream) {
            capture.is_invalid = true;
            return Err(Status::StreamCaptureUnmatched);
        }
        let capture = self.stop_capture(graph).ok_or(Status::IllegalState)?;
        let is_own_thread = capture.mode == RELAXED || capture.thread == thread::current().id();
        let joined = self
            .graphs
            .leading_to(tips.iter().map(|tip| tip.node).collect());
        let is_joined = capture.nodes.iter().all(|node| joined.contains(node));
        let outcome = require(is_own_thread, Status::StreamCaptureWrongThread)
            .and(require(
                !capture.is_invalid,
                Status::StreamCaptureInvalidated,
            ))
            .and(require(is_joined, Status::StreamCaptureUnjoined));
        if outcome.is_err() && capture.owns_graph {
            self.graphs.destroy(graph);
        }
        outcome.map(|()| graph)
    }

    /// Takes every stream out of the capture of `graph`.
    pub(crate) fn stop_capture(&mut self, graph: usize) -> Option<Capture> {
        for stream in self.streams.streams.values_mut() {
            stream.capture.take_if(|own| own.graph == graph);
        }
        // The same graph may be captured into again, and these must not seem part of that.
        let events = self.streams.events.values_mut();
        for own in events.flat_map(|event| &mut event.capture) {
            if own.graph == graph {
                own.graph = 0;
            }
        }
        self.captures.remove(&graph)
    }

    /// Where `stream` is in a capture that has not gone wrong.
    pub(crate) fn captured(&mut self, stream: usize) -> Result<&mut Captured> {
        let own = self.streams.stream(stream)?.capture.as_mut();
        let own = own.ok_or(Status::IllegalState)?;
        let is_valid = self
            .captures
            .get(&own.graph)
            .is_some_and(|capture| !capture.is_invalid);
        require(is_valid, Status::StreamCaptureInvalidated).map(|()| own)
    }

    pub(crate) fn capture_work(&mut self, stream: usize, work: Work) -> Result {
        match &work {
            Work::Copy(copy) if copy.to.is_empty() => self.captured(stream).map(drop),
            Work::Fill(area, _) if area.is_empty() => self.captured(stream).map(drop),
            _ => self.capture_node(stream, Action::of(work)?).map(drop),
        }
    }

    /// Returns the new node. Memory that its own graph frees can have no other node to free it.
    pub(crate) fn add_node(
        &mut self,
        graph: usize,
        action: Action,
        device: usize,
        after: &[Link],
    ) -> Result<usize> {
        if let Action::Free(start) = action {
            let known = self
                .pools
                .of_graphs
                .get(&start)
                .ok_or(Status::InvalidValue)?;
            let home = self.graphs.node(known.node).ok().map(|node| node.graph);
            valid(
                known
                    .freed_in
                    .is_none_or(|other| other != graph && Some(other) != home),
            )?;
        }
        let node = self.graphs.add(graph, action, device, after)?;
        let known = &mut self.pools.of_graphs;
        match &self.graphs.node(node)?.action {
            Action::Allocate(own) => {
                let memory = GraphMemory {
                    reservation: Arc::downgrade(own),
                    node,
                    freed_in: None,
                };
                known.insert(own.start, memory);
            }
            Action::Free(start) => {
                _ = known
                    .entry(*start)
                    .and_modify(|own| own.freed_in = Some(graph))
            }
            _ => {}
        }
        Ok(node)
    }

    /// Returns the new node.
    pub(crate) fn capture_node(&mut self, stream: usize, action: Action) -> Result<usize> {
        let Captured { graph, tips } = self.captured(stream)?.clone();
        let device = self.streams.stream(stream)?.device;
        let node = self.add_node(graph, action, device, &tips)?;
        self.captures
            .entry(graph)
            .and_modify(|capture| capture.nodes.push(node));
        self.captured(stream)?.tips = vec![Link::plain(node)];
        Ok(node)
    }

    /// `stream` waits for an event of a capture, and so joins that.
    pub(crate) fn join_capture(&mut self, stream: usize, event: Captured) -> Result {
        valid(
            self.captures
                .get(&event.graph)
                .is_some_and(|capture| !capture.is_invalid),
        )?;
        if is_legacy(stream) {
            return self.invalidate(event.graph, Status::StreamCaptureImplicit);
        }
        let own = self
            .streams
            .stream(stream)?
            .capture
            .get_or_insert(Captured {
                graph: event.graph,
                tips: Vec::new(),
            });
        if own.graph != event.graph {
            let graph = own.graph;
            let _ = self.invalidate(graph, Status::StreamCaptureMerge);
            return self.invalidate(event.graph, Status::StreamCaptureMerge);
        }
        self.captured(stream)?.add_tips(event.tips);
        Ok(())
    }

    /// The script did what the capture of `graph` does not allow, and the call fails with `status`.
    pub(crate) fn invalidate(&mut self, graph: usize, status: Status) -> Result {
        if let Some(capture) = self.captures.get_mut(&graph) {
            capture.is_invalid = true;
        }
        Err(status)
    }

    /// Fails with `status`, and spoils them, if `forbids` holds for any captures.
    fn forbid(&mut self, status: Status, forbids: impl Fn(&Capture) -> bool) -> Result {
        let spoilt = self
            .captures
            .values_mut()
            .filter(|capture| forbids(capture));
        let mut outcome = Ok(());
        for capture in spoilt {
            (capture.is_invalid, outcome) = (true, Err(status));
        }
        outcome
    }

    pub(crate) fn forbid_captures_on(&mut self, device: usize) -> Result {
        self.forbid(Status::StreamCaptureUnsupported, |capture| {
            capture.device == device
        })
    }

    /// For a call that a stream cannot capture.
    pub(crate) fn forbid_capture_of(&mut self, stream: usize) -> Result {
        match &self.streams.stream(stream)?.capture {
            Some(Captured { graph, .. }) => {
                let graph = *graph;
                self.invalidate(graph, Status::StreamCaptureUnsupported)
            }
            None => Ok(()),
        }
    }

    /// For a call whose effect a graph would not repeat.
    pub(crate) fn forbid_unsafe_call(&mut self) -> Result {
        let own_mode = THREAD_MODE.get();
        self.forbid(Status::StreamCaptureUnsupported, |capture| {
            match capture.thread == thread::current().id() {
                true => own_mode != RELAXED && capture.mode != RELAXED,
                false => own_mode == GLOBAL && capture.mode == GLOBAL,
            }
        })
    }

    /// The graph of a captured stream that `stream` would wait for, if that is a legacy stream.
    pub(crate) fn capture_blocking(&mut self, stream: usize) -> Option<usize> {
        if self.captures.is_empty() || !is_legacy(stream) {
            return None;
        }
        let device = self.streams.stream(stream).ok()?.device;
        let all = self.streams.streams.values();
        all.filter(|other| other.device == device && other.flags & NON_BLOCKING == 0)
            .find_map(|other| Some(other.capture.as_ref()?.graph))
    }

    pub(crate) fn forbid_implicit_wait(&mut self, stream: usize) -> Result {
        let blocking = self.capture_blocking(stream);
        blocking.map_or(Ok(()), |graph| {
            self.invalidate(graph, Status::StreamCaptureImplicit)
        })
    }
}

impl Captured {
    pub(crate) fn add_tips(&mut self, tips: Vec<Link>) {
        for tip in tips {
            if self.tips.iter().all(|own| own.node != tip.node) {
                self.tips.push(tip);
            }
        }
    }
}
