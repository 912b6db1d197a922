//! Streams and events.

use std::sync::Arc;
use std::time::Instant;

use super::attributes::with_priority;
use super::put;
use crate::access::Pointer;
use crate::graph::Action;
use crate::handles::fresh_handle;
use crate::status::{Result, Status, require, valid};
use crate::streams::{Event, NON_BLOCKING, Stream, Ticket, Until, resolve};
use crate::timeline::Point;
use crate::work::{HostCall, Work};
use crate::{Cpu, devices, unpoisoned};

/// `cudaEventDisableTiming`, `cudaEventInterprocess`, and all the flags that an event may have.
const NO_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;
const EVENT_FLAGS: u32 = 0b111;

pub(super) type HostFunction = Option<extern "C" fn(usize)>;
type Callback = Option<extern "C" fn(usize, i32, usize)>;

pub(super) fn host_call(function: HostFunction, data: usize) -> Result<HostCall> {
    Ok((function.ok_or(Status::InvalidValue)?, data))
}

/// The one flag of a record or a wait. In a capture, an external event becomes a node, and any
/// other only joins streams.
fn is_external(flags: u32) -> Result<bool> {
    valid(flags <= 1).map(|()| flags == 1)
}

impl Cpu {
    fn create_stream(&self, result: Pointer, flags: u32, priority: i32) -> Result {
        valid(flags & !NON_BLOCKING == 0)?;
        let handle = fresh_handle();
        put(result, handle)?;
        let stream = Stream {
            device: self.number,
            flags,
            attributes: with_priority(priority)?,
            ..Default::default()
        };
        self.objects().streams.streams.insert(handle, stream);
        Ok(())
    }

    fn destroy_stream(&self, stream: usize) -> Result {
        let mut objects = self.objects();
        if objects.began_capture(stream) {
            // That ends the capture, and nobody is given the graph.
            let _ = objects.end_capture(stream);
        }
        objects.streams.destroy_stream(stream)
    }

    fn create_event(&self, result: Pointer, flags: u32) -> Result {
        valid(flags & !EVENT_FLAGS == 0 && flags & (INTERPROCESS | NO_TIMING) != INTERPROCESS)?;
        let handle = fresh_handle();
        put(result, handle)?;
        let event = Event {
            device: self.number,
            flags,
            ..Default::default()
        };
        self.objects().streams.events.insert(handle, event);
        Ok(())
    }

    fn record(&self, event: usize, stream: usize, is_external: bool) -> Result {
        let mut objects = self.objects();
        let device = objects.streams.event(event)?.device;
        require(
            objects.streams.stream(stream)?.device == device,
            Status::InvalidResourceHandle,
        )?;
        match (objects.is_captured(stream)?, is_external) {
            (true, true) => objects
                .capture_node(stream, Action::Record(event))
                .map(drop),
            (true, false) => {
                objects.streams.event(event)?.capture = Some(objects.captured(stream)?.clone());
                Ok(())
            }
            (false, true) => Err(Status::IllegalState),
            (false, false) => {
                drop(objects);
                let time = Arc::default();
                self.submit(stream, Work::Stamp(Arc::clone(&time)))?;
                self.objects().streams.mark(event, stream, time)
            }
        }
    }

    fn follow(&self, stream: usize, event: usize, is_external: bool) -> Result {
        let objects = &mut *self.objects();
        let own = objects.streams.event(event)?.clone();
        match (objects.is_captured(stream)?, is_external, own.capture) {
            (true, true, _) => objects.capture_node(stream, Action::Wait(event)).map(drop),
            (false, true, _) => Err(Status::IllegalState),
            (_, _, Some(capture)) => objects.join_capture(stream, capture),
            (true, _, None) if own.time.is_some() => {
                let graph = objects.captured(stream)?.graph;
                objects.invalidate(graph, Status::StreamCaptureIsolation)
            }
            (true, _, None) => Ok(()),
            (false, _, None) => {
                objects.forbid_implicit_wait(stream)?;
                objects.streams.follow(stream, event)
            }
        }
    }

    /// An event that the host asks about.
    fn asked_about(&self, event: usize) -> Result<Event> {
        let objects = &mut *self.objects();
        let event = objects.streams.event(event)?.clone();
        if let Some(capture) = &event.capture {
            valid(objects.captures.contains_key(&capture.graph))?;
            objects.invalidate(capture.graph, Status::CapturedEvent)?;
        }
        objects.forbid_unsafe_call().map(|()| event)
    }

    fn timed(&self, event: usize) -> Result<Event> {
        let event = self.objects().streams.event(event)?.clone();
        require(event.capture.is_none(), Status::CapturedEvent).map(|()| event)
    }

    fn time_of(&self, event: &Event) -> Result<Instant> {
        let time = event.time.as_ref().filter(|_| event.flags & NO_TIMING == 0);
        let time = time.ok_or(Status::InvalidResourceHandle)?;
        query(event.device, &event.pending, event.point)?;
        unpoisoned(time.lock()).ok_or(Status::NotReady)
    }

    fn add_callback(&self, stream: usize, function: Callback, data: usize) -> Result {
        /// Each is run once, by [`call`].
        static WAITING: std::sync::Mutex<
            std::collections::BTreeMap<usize, Box<dyn FnOnce() + Send>>,
        > = std::sync::Mutex::new(std::collections::BTreeMap::new());
        extern "C" fn call(key: usize) {
            let callback = unpoisoned(WAITING.lock()).remove(&key);
            callback.into_iter().for_each(|callback| callback());
        }
        let (function, key) = (function.ok_or(Status::InvalidValue)?, fresh_handle());
        self.objects().forbid_capture_of(stream)?;
        unpoisoned(WAITING.lock()).insert(key, Box::new(move || function(stream, 0, data)));
        self.submit(stream, Work::Call((call, key)))
    }
}

fn query(device: usize, awaited: &[Ticket], point: Point) -> Result {
    require(awaited.iter().all(Ticket::is_done), Status::NotReady)?;
    devices::numbered(device)?.deliver(point)
}

functions! {
    table, with_context, cpu;

    [cudaStreamCreate] (result: Pointer) => cpu.create_stream(result, 0, 0);
    [cudaStreamCreateWithFlags] (result: Pointer, flags: u32) => cpu.create_stream(result, flags, 0);
    [cudaStreamCreateWithPriority] (result: Pointer, flags: u32, priority: i32) => cpu.create_stream(result, flags, priority);
    [cudaStreamDestroy] (stream) => cpu.destroy_stream(stream);
    [cudaStreamGetFlags] (stream, result: Pointer) => put(result, cpu.objects().streams.stream(stream)?.flags);
    [cudaStreamGetId] (stream, result: Pointer) => cpu.device_of(stream).and_then(|_| put(result, resolve(stream)));
    [cudaStreamGetDevice] (stream, result: Pointer) => put(result, cpu.device_of(stream)?.number as u32);
    [cudaStreamQuery] (stream) => {
        let until = Until::StreamDone(stream);
        query(cpu.device_of(stream)?.number, &cpu.unfinished(until)?, cpu.point(until)?)
    };
    [cudaStreamSynchronize] (stream) => {
        cpu.wait(Until::StreamDone(stream))?;
        cpu.objects().pools.release_spare(cpu.number);
        Ok(())
    };
    [cudaStreamWaitEvent] (stream, event, flags: u32) => cpu.follow(stream, event, is_external(flags)?);
    [cudaLaunchHostFunc] (stream, function: HostFunction, data) => cpu.submit(stream, Work::Call(host_call(function, data)?));
    [cudaStreamAddCallback] (stream, function: Callback, data, flags: u32) => valid(flags == 0).and_then(|()| cpu.add_callback(stream, function, data));

    [cudaEventCreate] (result: Pointer) => cpu.create_event(result, 0);
    [cudaEventCreateWithFlags] (result: Pointer, flags: u32) => cpu.create_event(result, flags);
    [cudaEventDestroy] (event) => cpu.objects().streams.events.remove(&event).map(drop).ok_or(Status::InvalidResourceHandle);
    [cudaEventRecord] (event, stream) => cpu.record(event, stream, false);
    [cudaEventRecordWithFlags] (event, stream, flags: u32) => cpu.record(event, stream, is_external(flags)?);
    [cudaEventQuery] (event) => cpu.asked_about(event).and_then(|event| query(event.device, &event.pending, event.point));
    [cudaEventSynchronize] (event) => {
        let event = cpu.asked_about(event)?;
        event.pending.iter().for_each(Ticket::wait);
        cpu.objects().pools.release_spare(event.device);
        query(event.device, &event.pending, event.point)
    };
    [cudaEventElapsedTime] (result: Pointer, start, end) => {
        let (result, start, end) = (result.required()?, cpu.timed(start)?, cpu.timed(end)?);
        require(start.device == end.device, Status::InvalidResourceHandle)?;
        if start.pending.iter().chain(&end.pending).all(Ticket::is_done) {
            cpu.check_timing(start.point.join(end.point));
        }
        let (start, end) = (cpu.time_of(&start)?, cpu.time_of(&end)?);
        let seconds = (end - start).as_secs_f32() - (start - end).as_secs_f32();
        put(result, seconds * 1000.0)
    };
}
