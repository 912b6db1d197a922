//! Advice about managed memory. That is in one place, so the advice is only checked and read back.

use std::ops::Range;

use super::{Location, put, put_list};
use crate::access::Pointer;
use crate::memory::Kind;
use crate::pages::PAGE;
use crate::status::{Result, Status, require, valid};
use crate::streams::is_legacy;
use crate::{Cpu, devices, unpoisoned};

/// `cudaCpuDeviceId` and `cudaInvalidDeviceId`.
const HOST: i32 = -1;
const NOWHERE: i32 = -2;
/// `cudaMemAttachSingle`.
const ATTACH_SINGLE: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    ReadMostly,
    Preferred,
    AccessedBy(i32),
    Prefetched,
}

/// What was last said of some pages. `None` takes back what was said before.
pub(crate) struct Advice {
    pages: Range<usize>,
    topic: Topic,
    value: Option<i32>,
}

impl Location {
    /// From the number of a device, as CUDA 12 gives a place.
    fn of(device: i32) -> Self {
        let kind = if device == HOST {
            Self::HOST
        } else {
            Self::DEVICE
        };
        Self { kind, id: device }
    }

    fn number(self) -> Result<i32> {
        match self.kind {
            Self::DEVICE => devices::numbered(self.id).map(|_| self.id),
            Self::HOST..=4 => Ok(HOST),
            _ => Err(Status::InvalidValue),
        }
    }
}

impl Cpu {
    /// The allocation that a range of managed memory is in, and the range's pages.
    fn managed(&self, start: usize, size: usize) -> Result<(Range<usize>, Range<usize>)> {
        let memory = unpoisoned(self.memory.read());
        let found = memory.holding(start).ok_or(Status::InvalidValue)?;
        valid(matches!(found.kind, Kind::Managed | Kind::ManagedVariable))?;
        valid(size > 0 && size <= found.range().end - start)?;
        Ok((found.range(), start / PAGE..(start + size).div_ceil(PAGE)))
    }

    fn note(&self, start: usize, size: usize, topic: Topic, value: Option<i32>) -> Result {
        let (allocation, pages) = self.managed(start, size)?;
        let mut objects = self.objects();
        let all = objects.advice.entry(allocation.start).or_default();
        all.retain(|old| {
            old.topic != topic || old.pages.start < pages.start || old.pages.end > pages.end
        });
        all.push(Advice {
            pages,
            topic,
            value,
        });
        Ok(())
    }

    /// What holds for every page of a range.
    fn recall(&self, start: usize, size: usize, topic: Topic) -> Result<Option<i32>> {
        let (allocation, pages) = self.managed(start, size)?;
        let objects = self.objects();
        let all = objects.advice.get(&allocation.start).into_iter().flatten();
        let all: Vec<_> = all.filter(|advice| advice.topic == topic).collect();
        let at = |page| {
            all.iter()
                .rev()
                .find(|advice| advice.pages.contains(&page))?
                .value
        };
        let mut edges = all
            .iter()
            .flat_map(|advice| [advice.pages.start, advice.pages.end]);
        Ok(at(pages.start)
            .filter(|&first| edges.all(|page| !pages.contains(&page) || at(page) == Some(first))))
    }

    fn advise(&self, start: usize, size: usize, advice: u32, place: Location) -> Result {
        valid(place.kind != 0)?;
        let number = || place.number().or(Err(Status::InvalidValue));
        let (topic, value) = match advice {
            1 => (Topic::ReadMostly, Some(1)),
            2 => (Topic::ReadMostly, None),
            3 => (Topic::Preferred, Some(number()?)),
            4 => (Topic::Preferred, None),
            5 | 6 => (Topic::AccessedBy(number()?), (advice == 5).then_some(1)),
            _ => return Err(Status::InvalidValue),
        };
        self.note(start, size, topic, value)
    }

    fn prefetch(&self, start: usize, size: usize, place: Location, stream: usize) -> Result {
        self.objects().forbid_capture_of(stream)?;
        self.note(start, size, Topic::Prefetched, Some(place.number()?))
    }

    /// Answers a `cudaMemRangeAttribute` in `room` bytes.
    fn describe_range(
        &self,
        result: Pointer,
        room: usize,
        attribute: u32,
        start: usize,
        size: usize,
    ) -> Result {
        let recall = |topic| self.recall(start, size, topic);
        if attribute == 3 {
            valid(room > 0 && room.is_multiple_of(4))?;
            let mut users = Vec::new();
            for device in HOST..devices::count() as i32 {
                users.extend(recall(Topic::AccessedBy(device))?.map(|_| device));
            }
            return put_list(result, room / 4, users, NOWHERE);
        }
        valid(room == 4)?;
        let kind = |place: Option<i32>| place.map_or(0, |device| Location::of(device).kind as i32);
        let value = match attribute {
            1 => recall(Topic::ReadMostly)?.unwrap_or(0),
            2 | 6 => recall(Topic::Preferred)?.unwrap_or(NOWHERE),
            4 | 8 => recall(Topic::Prefetched)?.unwrap_or(NOWHERE),
            5 => kind(recall(Topic::Preferred)?),
            7 => kind(recall(Topic::Prefetched)?),
            _ => return Err(Status::InvalidValue),
        };
        put(result, value)
    }

    fn attach(&self, stream: usize, start: usize, size: usize, flags: u32) -> Result {
        self.objects().forbid_capture_of(stream)?;
        let (allocation, _) = self.managed(start, 1)?;
        valid(start == allocation.start && (size == 0 || size == allocation.len()))?;
        valid(matches!(flags, 1 | 2 | ATTACH_SINGLE))?;
        require(
            flags != ATTACH_SINGLE || !is_legacy(stream),
            Status::InvalidValue,
        )
    }
}

functions! {
    table, with_context, cpu;

    [cudaMemAdvise] (start, size, advice: u32, place: Location) => cpu.advise(start, size, advice, place);
    [cudaMemAdvise_v1] (start, size, advice: u32, device: i32) => cpu.advise(start, size, advice, Location::of(device));
    [cudaMemPrefetchAsync] (start, size, place: Location, flags: u32, stream)
        => valid(flags == 0).and_then(|()| cpu.prefetch(start, size, place, stream));
    [cudaMemPrefetchAsync_v1] (start, size, device: i32, stream) => cpu.prefetch(start, size, Location::of(device), stream);
    [cudaMemRangeGetAttribute] (result: Pointer, room, attribute: u32, start, size) => cpu.describe_range(result, room, attribute, start, size);
    [cudaMemRangeGetAttributes] (results: Pointer, rooms: Pointer, attributes: Pointer, count, start, size) => {
        valid(count > 0)?;
        let mut all = results.list(count)?.into_iter().zip(rooms.list(count)?).zip(attributes.list(count)?);
        all.try_for_each(|((result, room), attribute)| cpu.describe_range(result, room, attribute, start, size))
    };
    [cudaStreamAttachMemAsync] (stream, start, size, flags: u32) => cpu.attach(stream, start, size, flags);
}
