//! Copies and sets of linear memory.

use super::Size;
use crate::access::Pointer;
use crate::area::Area;

use crate::status::{Result, Status, require, valid};
use crate::streams::{DEFAULT, Until, is_legacy};
use crate::texture::{Copy3d, Extent, Pitched, Side};
use crate::work::{Transfer, Work};
use crate::{Cpu, devices, unpoisoned};

/// The values of `cudaMemcpyKind`.
pub(super) const HOST_TO_HOST: u32 = 0;
pub(super) const HOST_TO_DEVICE: u32 = 1;
pub(super) const DEVICE_TO_HOST: u32 = 2;
pub(super) const DEVICE_TO_DEVICE: u32 = 3;
pub(super) const ANY_DIRECTION: u32 = 4;

/// `cudaMemcpy3DPeerParms`.
#[derive(Clone, Copy)]
#[repr(C)]
struct PeerCopy {
    from: Side,
    from_device: i32,
    to: Side,
    to_device: i32,
    extent: Extent,
}

/// `cudaMemcpyAttributes`.
#[derive(Clone, Copy)]
#[repr(C)]
struct BatchAttributes {
    order: u32,
    hints: [u32; 5],
}

/// Fails if a copy in `direction` cannot write what is surely on the device.
pub(super) fn check_writes_device(direction: u32) -> Result {
    let writes = matches!(direction, HOST_TO_DEVICE | DEVICE_TO_DEVICE | ANY_DIRECTION);
    require(writes, Status::InvalidMemcpyDirection)
}

pub(super) fn check_reads_device(direction: u32) -> Result {
    let reads = matches!(direction, DEVICE_TO_HOST | DEVICE_TO_DEVICE | ANY_DIRECTION);
    require(reads, Status::InvalidMemcpyDirection)
}

/// A box in linear memory.
fn box_in(memory: Pitched, [x, y, z]: Extent, [width, height, depth]: Extent) -> Result<Area> {
    let Pitched { start, pitch, .. } = memory;
    let slice_pitch = pitch.saturating_mul(memory.height);
    let offset = z
        .saturating_mul(slice_pitch)
        .saturating_add(y.saturating_mul(pitch));
    let area = Area {
        start: start.saturating_add(offset).saturating_add(x),
        width,
        height,
        depth,
        pitch,
        slice_pitch,
    };
    // A side that is not needed may be given as zero.
    let fits = |start: usize, size, side, is_needed: bool| {
        start.saturating_add(size) <= side || (side == 0 && !is_needed)
    };
    valid(
        area.is_empty()
            || (fits(x, width, pitch, !area.is_row()) && fits(y, height, memory.height, depth > 1)),
    )?;
    Ok(area)
}

impl Cpu {
    fn check(&self, area: Area) -> Result {
        let (memory, size) = (unpoisoned(self.memory.read()), area.span());
        valid(
            size == 0
                || memory.is_reserved(area.start, size)
                || memory.bytes(area.start, size).is_ok(),
        )
    }

    /// The same, where ordinary host memory will not do.
    fn check_on_device(&self, area: Area) -> Result {
        self.check(area)?;
        let memory = unpoisoned(self.memory.read());
        valid(
            area.is_empty()
                || memory.holding(area.start).is_some()
                || memory.is_reserved(area.start, 1),
        )
    }

    /// Fails unless the memory is there. In a graph, it may come to be there later.
    pub(super) fn transfer(&self, to: Area, from: Area, direction: u32) -> Result<Transfer> {
        match direction {
            _ if to.is_empty() => Ok(()),
            HOST_TO_HOST | ANY_DIRECTION => self.check(to).and(self.check(from)),
            HOST_TO_DEVICE => self.check_on_device(to).and(self.check(from)),
            DEVICE_TO_HOST => self.check(to).and(self.check_on_device(from)),
            DEVICE_TO_DEVICE => self.check_on_device(to).and(self.check_on_device(from)),
            _ => Err(Status::InvalidMemcpyDirection),
        }?;
        Ok(Transfer {
            to,
            from,
            direction,
        })
    }

    pub(super) fn copy(
        &self,
        to: usize,
        from: usize,
        size: usize,
        direction: u32,
    ) -> Result<Transfer> {
        self.transfer(Area::row(to, size), Area::row(from, size), direction)
    }

    pub(super) fn copy_planes(&self, to: Area, from: Area, direction: u32) -> Result<Transfer> {
        for area in [to, from] {
            require(
                area.is_empty() || area.is_row() || area.width <= area.pitch,
                Status::InvalidPitchValue,
            )?;
            valid(area.is_empty() || area.pitch == 0 || area.width <= area.pitch)?;
        }
        self.transfer(to, from, direction)
    }

    pub(super) fn copy_boxes(&self, copy: Copy3d) -> Result<Transfer> {
        let Copy3d {
            from,
            to,
            mut extent,
            direction,
        } = copy;
        if extent.contains(&0) {
            return self.copy(0, 0, 0, direction);
        }
        require(direction <= ANY_DIRECTION, Status::InvalidMemcpyDirection)?;
        let array_of = |side: Side| {
            valid((side.array == 0) != (side.linear.start == 0))?;
            (side.array != 0)
                .then(|| self.objects().arrays.get(side.array))
                .transpose()
        };
        let (source, target) = (array_of(from)?, array_of(to)?);
        for Side { linear, .. } in [from, to].into_iter().filter(|side| side.array == 0) {
            let [width, height, depth] = extent;
            let fits = (width <= linear.pitch || height.max(depth) == 1)
                && (height <= linear.height || depth == 1);
            require(fits, Status::InvalidPitchValue)?;
        }
        valid(source.is_none() || direction != HOST_TO_DEVICE)?;
        // Where there is an array, widths and the places in rows are in its texels, at both ends.
        let mut sizes = source
            .iter()
            .chain(&target)
            .map(|array| array.format.size());
        let texel = sizes.next().unwrap_or(1);
        valid(sizes.all(|other| other == texel))?;
        extent[0] = extent[0].saturating_mul(texel);
        let area = |array: Option<crate::texture::Array>, side: Side| {
            let [x, y, z] = side.position;
            let position = [x.saturating_mul(texel), y, z];
            array.map_or_else(
                || box_in(side.linear, position, extent),
                |array| array.area(position, extent),
            )
        };
        self.transfer(area(target, to)?, area(source, from)?, direction)
    }

    fn copy_between_peers(&self, parameters: Pointer) -> Result<Transfer> {
        let PeerCopy {
            from,
            from_device,
            to,
            to_device,
            extent,
        } = parameters.read()?;
        devices::numbered(from_device).and(devices::numbered(to_device))?;
        self.copy_boxes(Copy3d {
            from,
            to,
            extent,
            direction: DEVICE_TO_DEVICE,
        })
    }

    pub(super) fn fill(&self, area: Area, element: &[u8]) -> Result<Work> {
        valid(area.is_empty() || area.is_row() || area.width <= area.pitch)?;
        self.check_on_device(area)?;
        Ok(Work::Fill(area, element.to_vec()))
    }

    fn set(&self, area: Area, byte: i32, stream: usize) -> Result {
        self.submit(stream, self.fill(area, &[byte as u8])?)
    }

    fn set_box(&self, memory: Pitched, byte: i32, Size(extent): Size, stream: usize) -> Result {
        let area = match extent {
            [width, 1, 1] => Area::row(memory.start, width),
            _ => box_in(memory, [0; 3], extent)?,
        };
        self.set(area, byte, stream)
    }

    /// Copies on the default stream, and waits.
    pub(super) fn now(&self, copy: Transfer) -> Result {
        self.later(copy, DEFAULT)?;
        self.wait(Until::StreamDone(DEFAULT))
    }

    pub(super) fn later(&self, copy: Transfer, stream: usize) -> Result {
        self.submit(stream, Work::Copy(copy))
    }

    /// Such a copy comes after all the work of both devices.
    fn now_between(&self, copy: Transfer, ends: [i32; 2]) -> Result {
        for device in ends.into_iter().filter(|_| !copy.to.is_empty()) {
            devices::numbered(device)?.wait_for_work();
        }
        self.now(copy)
    }
}

functions! {
    table, with_context, cpu;

    [cudaMemcpy] (to, from, size, direction: u32) => cpu.now(cpu.copy(to, from, size, direction)?);
    [cudaMemcpyAsync] (to, from, size, direction: u32, stream) => cpu.later(cpu.copy(to, from, size, direction)?, stream);
    [cudaMemcpy2D] (to, to_pitch, from, from_pitch, width, height, direction: u32)
        => cpu.now(cpu.copy_planes(Area::plane(to, to_pitch, width, height), Area::plane(from, from_pitch, width, height), direction)?);
    [cudaMemcpy2DAsync] (to, to_pitch, from, from_pitch, width, height, direction: u32, stream)
        => cpu.later(cpu.copy_planes(Area::plane(to, to_pitch, width, height), Area::plane(from, from_pitch, width, height), direction)?, stream);
    [cudaMemcpy3D] (parameters: Pointer) => cpu.now(cpu.copy_boxes(parameters.read()?)?);
    [cudaMemcpy3DAsync] (parameters: Pointer, stream) => cpu.later(cpu.copy_boxes(parameters.read()?)?, stream);
    [cudaMemcpyBatchAsync] (to: Pointer, from: Pointer, sizes: Pointer, count, attributes: Pointer, firsts: Pointer, kinds, stream) => {
        valid(!is_legacy(stream) && (1..=count).contains(&kinds) && firsts.read::<usize>()? == 0)?;
        valid(attributes.list::<BatchAttributes>(kinds)?.iter().all(|each| (1..=3).contains(&each.order)))?;
        let all = to.list(count)?.into_iter().zip(from.list(count)?).zip(sizes.list(count)?);
        let all = all.map(|((to, from), size)| cpu.copy(to, from, size, ANY_DIRECTION));
        all.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|copy| cpu.later(copy, stream))
    };

    [cudaMemcpyPeer] (to, to_device: i32, from, from_device: i32, size)
        => cpu.now_between(cpu.copy(to, from, size, DEVICE_TO_DEVICE)?, [to_device, from_device]);
    [cudaMemcpyPeerAsync] (to, to_device: i32, from, from_device: i32, size, stream) => {
        if size > 0 {
            devices::numbered(to_device).and(devices::numbered(from_device))?;
        }
        cpu.objects().forbid_capture_of(stream)?;
        cpu.later(cpu.copy(to, from, size, DEVICE_TO_DEVICE)?, stream)
    };
    [cudaMemcpy3DPeer] (parameters: Pointer) => {
        let PeerCopy { to_device, from_device, .. } = parameters.read()?;
        cpu.now_between(cpu.copy_between_peers(parameters)?, [to_device, from_device])
    };
    [cudaMemcpy3DPeerAsync] (parameters: Pointer, stream) => cpu.later(cpu.copy_between_peers(parameters)?, stream);

    [cudaMemset] (start, byte: i32, size) => cpu.set(Area::row(start, size), byte, DEFAULT);
    [cudaMemsetAsync] (start, byte: i32, size, stream) => cpu.set(Area::row(start, size), byte, stream);
    [cudaMemset2D] (start, pitch, byte: i32, width, height) => cpu.set(Area::plane(start, pitch, width, height), byte, DEFAULT);
    [cudaMemset2DAsync] (start, pitch, byte: i32, width, height, stream) => cpu.set(Area::plane(start, pitch, width, height), byte, stream);
    [cudaMemset3D] (memory: Pitched, byte: i32, extent: Size) => cpu.set_box(memory, byte, extent, DEFAULT);
    [cudaMemset3DAsync] (memory: Pitched, byte: i32, extent: Size, stream) => cpu.set_box(memory, byte, extent, stream);
}
