//! Streams and events.
//!
//! Work is done when it is given, by the thread that gives it. The exception is work that may be
//! waiting for the host or for another stream. That gets a thread of its own, and if it is not done
//! soon the script goes on, and what must follow it is queued.

mod ticket;

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub(crate) use ticket::Ticket;

use crate::graph::{Attributes, Link};
use crate::handles::{CURRENT_DEVICE, MAX_DEVICES, fresh_handle};
use crate::status::{Result, Status, require};
use crate::timeline::Point;
use crate::work::Work;
use crate::{Cpu, devices};

/// The null stream stands for one of the next two: `cudaStreamLegacy` and `cudaStreamPerThread`.
pub(crate) const DEFAULT: usize = 0;
const LEGACY: usize = 1;
const PER_THREAD: usize = 2;
/// The key of the first device's legacy stream. Those of the others follow.
const FIRST_LEGACY: usize = MAX_DEVICES;
pub(crate) const NON_BLOCKING: u32 = 1;
/// How long the script waits for work on another thread, before it goes on beside it.
const PATIENCE: Duration = Duration::from_millis(20);
/// With this much work queued, the script waits, as it does for a GPU whose queue is full.
const MAX_QUEUED: usize = 256;

thread_local! {
    /// What the null stream means in the call that this thread is making.
    static NULL_STREAM: Cell<usize> = const { Cell::new(LEGACY) };
    static OWN_STREAMS: usize = fresh_handle();
}

pub(crate) fn choose_default(per_thread: bool) {
    NULL_STREAM.set(if per_thread { PER_THREAD } else { LEGACY });
}

/// The key of the stream that `handle` means to this thread.
pub(crate) fn resolve(handle: usize) -> usize {
    match handle {
        DEFAULT => resolve(NULL_STREAM.get()),
        LEGACY => FIRST_LEGACY + CURRENT_DEVICE.get(),
        PER_THREAD => OWN_STREAMS.with(|&first| first + CURRENT_DEVICE.get()),
        _ => handle,
    }
}

pub(crate) fn is_legacy(handle: usize) -> bool {
    (FIRST_LEGACY..FIRST_LEGACY + MAX_DEVICES).contains(&resolve(handle))
}

/// Where a stream or an event is in a capture.
#[derive(Clone)]
pub(crate) struct Captured {
    /// The graph that the work goes into.
    pub(crate) graph: usize,
    /// The nodes of that graph that the next one comes after.
    pub(crate) tips: Vec<Link>,
}

#[derive(Default)]
pub(crate) struct Stream {
    pub(crate) device: usize,
    pub(crate) flags: u32,
    pub(crate) attributes: Attributes,
    pub(crate) capture: Option<Captured>,
    /// The tips as the script was last shown them: their nodes, and their edges' data.
    pub(crate) shown_tips: (Vec<usize>, Vec<u64>),
    /// What its next work must wait for.
    pub(crate) pending: Vec<Ticket>,
    /// What its next work comes after, finished or not.
    pub(crate) point: Point,
}

#[derive(Clone, Default)]
pub(crate) struct Event {
    pub(crate) device: usize,
    pub(crate) flags: u32,
    /// If it was recorded: when its stream got there.
    pub(crate) time: Option<Arc<Mutex<Option<Instant>>>>,
    /// If it was last recorded in a capture, which may have ended.
    pub(crate) capture: Option<Captured>,
    pub(crate) pending: Vec<Ticket>,
    pub(crate) point: Point,
}

#[derive(Default)]
pub(crate) struct Streams {
    pub(crate) streams: HashMap<usize, Stream>,
    pub(crate) events: HashMap<usize, Event>,
    /// Of all streams, destroyed ones too, each with its device.
    pending: Vec<(usize, Ticket)>,
    /// All that each device has been given.
    given: [Point; MAX_DEVICES],
}

impl Streams {
    pub(crate) fn stream(&mut self, handle: usize) -> Result<&mut Stream> {
        if handle <= PER_THREAD {
            let new = || Stream {
                device: CURRENT_DEVICE.get(),
                ..Stream::default()
            };
            return Ok(self.streams.entry(resolve(handle)).or_insert_with(new));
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
            let legacy = self.streams.entry(FIRST_LEGACY + gone.device).or_default();
            (legacy.device, legacy.point) = (gone.device, legacy.point.join(gone.point));
            legacy.pending.extend(gone.pending);
        }
        Ok(())
    }

    pub(crate) fn event(&mut self, handle: usize) -> Result<&mut Event> {
        self.events
            .get_mut(&handle)
            .ok_or(Status::InvalidResourceHandle)
    }

    pub(crate) fn forget_device(&mut self, device: usize) {
        self.streams.retain(|_, stream| stream.device != device);
        self.events.retain(|_, event| event.device != device);
    }

    /// A stream, and those that the legacy stream ties it to.
    fn tied(&mut self, handle: usize) -> Result<impl Iterator<Item = &Stream>> {
        let &mut Stream { device, flags, .. } = self.stream(handle)?;
        let handle = resolve(handle);
        let tied = self.streams.iter().filter(move |&(&other, stream)| {
            let both_block = stream.device == device && (flags | stream.flags) & NON_BLOCKING == 0;
            other == handle || (both_block && (is_legacy(other) || is_legacy(handle)))
        });
        Ok(tied.map(|(_, stream)| stream))
    }

    /// What is unfinished in those.
    pub(crate) fn unfinished(&mut self, handle: usize) -> Result<Vec<Ticket>> {
        self.pending.retain(|(_, ticket)| !ticket.is_done());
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

    fn unfinished_on(&self, device: usize) -> Vec<Ticket> {
        let own = self.pending.iter().filter(|(own, _)| *own == device);
        own.map(|(_, ticket)| ticket.clone()).collect()
    }

    /// Makes the later work of `stream` wait for what `event` does.
    pub(crate) fn follow(&mut self, stream: usize, event: usize) -> Result {
        let Event { pending, point, .. } = self.event(event)?.clone();
        let stream = self.stream(stream)?;
        stream
            .pending
            .extend(pending.into_iter().filter(|ticket| !ticket.is_done()));
        stream.point = stream.point.join(point);
        Ok(())
    }

    /// Makes `event` stand for all that `stream` has been given, which sets `time`.
    pub(crate) fn mark(
        &mut self,
        event: usize,
        stream: usize,
        time: Arc<Mutex<Option<Instant>>>,
    ) -> Result {
        let (pending, point) = (self.unfinished(stream)?, self.point(stream)?);
        let event = self.event(event)?;
        event.point = point;
        (event.time, event.capture, event.pending) = (Some(time), None, pending);
        Ok(())
    }
}

/// What a call waits for.
#[derive(Clone, Copy)]
pub(crate) enum Until {
    AllDone,
    StreamDone(usize),
}

impl Cpu {
    /// The device of a stream, which need not be the current one.
    pub(crate) fn device_of(&self, stream: usize) -> Result<Arc<Self>> {
        let number = self.objects().streams.stream(stream)?.device;
        devices::numbered(number)
    }

    pub(crate) fn submit(&self, stream: usize, work: Work) -> Result {
        let (place, device) = (self.place(), self.device_of(stream)?);
        let is_foreign = matches!(work, Work::Kernel(_)) && device.number != self.number;
        require(!is_foreign, Status::InvalidResourceHandle)?;
        device.usable()?;
        let mut objects = self.objects();
        if objects.is_captured(stream)? {
            return objects.capture_work(stream, work);
        }
        objects.forbid_implicit_wait(stream)?;
        let earlier = objects.streams.unfinished(stream)?;
        let turn = self.timeline().turn_after(objects.streams.point(stream)?);
        objects.streams.stream(stream)?.point = turn.point();
        let given = &mut objects.streams.given[device.number];
        *given = given.join(turn.point());
        let is_full = objects.streams.pending.len() >= MAX_QUEUED;
        // A copy from or to ordinary memory waits for its stream.
        let waits = is_full || self.uses_pageable_memory(&work);
        if waits || (earlier.is_empty() && !work.may_wait()) {
            drop(objects);
            earlier.iter().for_each(Ticket::wait);
            let outcome = device.perform(&work, &place, turn);
            if waits {
                self.timeline().note_awaited(turn.point());
            }
            return outcome;
        }
        let ticket = Ticket::default();
        let (own, starts_now, number) = (ticket.clone(), earlier.is_empty(), device.number);
        let background = move || {
            CURRENT_DEVICE.set(device.number);
            earlier.iter().for_each(Ticket::wait);
            // It was checked when it was given, and a kernel reports its own failure.
            let _ = device.perform(&work, &place, turn);
            own.finish();
        };
        std::thread::Builder::new()
            .spawn(background)
            .or(Err(Status::MemoryAllocation))?;
        objects.streams.stream(stream)?.pending = vec![ticket.clone()];
        objects.streams.pending.push((number, ticket.clone()));
        drop(objects);
        if starts_now {
            ticket.wait_for(PATIENCE);
        }
        Ok(())
    }

    /// What `until` has to wait for. To ask spoils a capture.
    pub(crate) fn unfinished(&self, until: Until) -> Result<Vec<Ticket>> {
        let objects = &mut *self.objects();
        match until {
            Until::AllDone => {
                objects.forbid_captures_on(self.number)?;
                Ok(objects.streams.unfinished_on(self.number))
            }
            Until::StreamDone(stream) => {
                objects.forbid_implicit_wait(stream)?;
                objects.forbid_capture_of(stream)?;
                objects.forbid_unsafe_call()?;
                objects.streams.unfinished(stream)
            }
        }
    }

    /// The same, finished or not.
    pub(crate) fn point(&self, until: Until) -> Result<Point> {
        match until {
            Until::AllDone if devices::count() == 1 => Ok(Point::EVERYTHING),
            Until::AllDone => Ok(self.objects().streams.given[self.number]),
            Until::StreamDone(stream) => self.objects().streams.point(stream),
        }
    }

    pub(crate) fn wait(&self, until: Until) -> Result {
        let point = self.point(until)?;
        self.unfinished(until)?.iter().for_each(Ticket::wait);
        match until {
            Until::AllDone => self.deliver(point),
            Until::StreamDone(stream) => self.device_of(stream)?.deliver(point),
        }
    }

    /// Waits where a GPU would not, so the checks are not told.
    pub(crate) fn let_work_end(&self) {
        let pending = self.objects().streams.unfinished_on(self.number);
        pending.iter().for_each(Ticket::wait);
    }

    /// Waits for everything, whether or not a capture is open.
    pub(crate) fn wait_for_work(&self) {
        self.let_work_end();
        let given = self.objects().streams.given[self.number];
        self.timeline().note_awaited(given);
    }

    pub(crate) fn drain(&self) {
        self.wait_for_work();
        // The fault is reported, and nobody is left to take its code.
        let _ = self.deliver(Point::EVERYTHING);
    }
}
