//! Streams and events.

use std::sync::Arc;
use std::time::Instant;

use super::put;
use crate::access::Pointer;
use crate::status::{Result, Status, require};
use crate::streams::{Event, NON_BLOCKING, Stream, Ticket, Until, fresh_handle};
use crate::timeline::Point;
use crate::work::Work;
use crate::{Cpu, unpoisoned};

pub(super) const HIGHEST_PRIORITY: i32 = -5;
/// `cudaEventDisableTiming`, and all the flags that an event may have.
const NO_TIMING: u32 = 2;
const EVENT_FLAGS: u32 = 0b111;

pub(super) type HostFunction = Option<extern "C" fn(usize)>;
type Callback = Option<extern "C" fn(usize, i32, usize)>;

pub(super) fn host_call(function: HostFunction, data: usize) -> Result<Work> {
    let function = function.ok_or(Status::InvalidValue)?;
    Ok(Work::Call(Arc::new(move || function(data))))
}

impl Cpu {
    fn create_stream(&self, result: Pointer, flags: u32, priority: i32) -> Result {
        require(flags & !NON_BLOCKING == 0, Status::InvalidValue)?;
        let (handle, priority) = (fresh_handle(), priority.clamp(HIGHEST_PRIORITY, 0));
        put(result, handle)?;
        let stream = Stream {
            flags,
            priority,
            ..Default::default()
        };
        self.state().streams.streams.insert(handle, stream);
        Ok(())
    }

    fn create_event(&self, result: Pointer, flags: u32) -> Result {
        require(flags & !EVENT_FLAGS == 0, Status::InvalidValue)?;
        let handle = fresh_handle();
        put(result, handle)?;
        self.state().streams.events.insert(
            handle,
            Event {
                flags,
                ..Default::default()
            },
        );
        Ok(())
    }

    /// In a capture, an external event becomes a node, and any other only joins streams.
    fn record(&self, event: usize, stream: usize, external: bool) -> Result {
        let flags = self.state().streams.event(event)?.flags;
        let capture = self.state().streams.stream(stream)?.capture;
        require(capture.is_some() || !external, Status::IllegalState)?;
        let capture = capture.filter(|_| !external);
        let time = capture.is_none().then(Arc::default);
        if let Some(time) = &time {
            self.submit(stream, Work::Stamp(Arc::clone(time)))?;
        }
        let streams = &mut self.state().streams;
        let pending = streams.unfinished(stream)?;
        let tips = streams.stream(stream)?.tips.clone();
        // When a graph will record it is not followed.
        let point = match external {
            true => Point::EVERYTHING,
            false => streams.point(stream)?,
        };
        *streams.event(event)? = Event {
            point,
            tips,
            flags,
            time,
            capture,
            pending,
        };
        Ok(())
    }

    /// A stream that waits for an event of a capture joins that capture.
    fn follow(&self, stream: usize, event: usize) -> Result {
        let streams = &mut self.state().streams;
        let event = streams.event(event)?.clone();
        let stream = streams.stream(stream)?;
        if stream.capture.is_none() {
            (stream.capture, stream.tips) = (event.capture, Vec::new());
        }
        if stream.capture == event.capture {
            stream.tips.extend(event.tips);
        }
        stream.pending.extend(event.pending);
        stream.point = stream.point.join(event.point);
        Ok(())
    }

    /// What an event has to wait for.
    fn before(&self, event: usize) -> Result<(Vec<Ticket>, Point)> {
        let event = self.state().streams.event(event)?.clone();
        require(event.capture.is_none(), Status::CapturedEvent)
            .map(|()| (event.pending, event.point))
    }

    fn query(&self, (awaited, point): (Vec<Ticket>, Point)) -> Result {
        require(awaited.iter().all(Ticket::is_done), Status::NotReady)?;
        self.deliver(point)
    }

    fn time_of(&self, event: usize) -> Result<Instant> {
        let event = self.state().streams.event(event)?.clone();
        let time = event
            .time
            .filter(|_| event.flags & NO_TIMING == 0)
            .ok_or(Status::InvalidResourceHandle)?;
        if event.pending.iter().all(Ticket::is_done) {
            self.check_timing(event.point);
        }
        self.query((event.pending, event.point))?;
        unpoisoned(time.lock()).ok_or(Status::NotReady)
    }
}

functions! {
    find, with_context, cpu;

    [cudaStreamCreate] (result: Pointer) => cpu.create_stream(result, 0, 0);
    [cudaStreamCreateWithFlags] (result: Pointer, flags: u32) => cpu.create_stream(result, flags, 0);
    [cudaStreamCreateWithPriority] (result: Pointer, flags: u32, priority: i32) => cpu.create_stream(result, flags, priority);
    [cudaStreamDestroy] (stream) => cpu.state().streams.destroy_stream(stream);
    [cudaStreamGetFlags] (stream, result: Pointer) => put(result, cpu.state().streams.stream(stream)?.flags);
    [cudaStreamGetPriority] (stream, result: Pointer) => put(result, cpu.state().streams.stream(stream)?.priority);
    [cudaStreamGetId] (stream, result: Pointer) => cpu.state().streams.stream(stream).and_then(|_| put(result, stream));
    [cudaStreamGetDevice] (stream, result: Pointer) => cpu.state().streams.stream(stream).and_then(|_| put(result, 0));
    [cudaStreamQuery] (stream) => {
        let until = Until::StreamDone(stream);
        cpu.query((cpu.unfinished(until)?, cpu.point(until)?))
    };
    [cudaStreamSynchronize] (stream) => cpu.wait(Until::StreamDone(stream));
    [cudaStreamWaitEvent] (stream, event) => cpu.follow(stream, event);
    [cudaLaunchHostFunc] (stream, function: HostFunction, data) => cpu.submit(stream, host_call(function, data)?);
    [cudaStreamAddCallback] (stream, function: Callback, data) => {
        let function = function.ok_or(Status::InvalidValue)?;
        cpu.submit(stream, Work::Call(Arc::new(move || function(stream, 0, data))))
    };

    [cudaEventCreate] (result: Pointer) => cpu.create_event(result, 0);
    [cudaEventCreateWithFlags] (result: Pointer, flags: u32) => cpu.create_event(result, flags);
    [cudaEventDestroy] (event) => cpu.state().streams.events.remove(&event).map(drop).ok_or(Status::InvalidResourceHandle);
    [cudaEventRecord] (event, stream) => cpu.record(event, stream, false);
    [cudaEventRecordWithFlags] (event, stream, flags: u32) => require(flags <= 1, Status::InvalidValue).and_then(|()| cpu.record(event, stream, flags == 1));
    [cudaEventQuery] (event) => cpu.query(cpu.before(event)?);
    [cudaEventSynchronize] (event) => {
        let (awaited, point) = cpu.before(event)?;
        awaited.iter().for_each(Ticket::wait);
        cpu.deliver(point)
    };
    [cudaEventElapsedTime, cudaEventElapsedTime_v2] (result: Pointer, start, end) => {
        let (result, start, end) = (result.required()?, cpu.time_of(start)?, cpu.time_of(end)?);
        let seconds = (end - start).as_secs_f32() - (start - end).as_secs_f32();
        put(result, seconds * 1000.0)
    };
}
