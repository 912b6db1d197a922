//! Arrays and mipmaps, and the copies in one and two dimensions that take them.

use super::copies::{check_reads_device, check_writes_device};
use super::{Size, offer, put};
use crate::Cpu;
use crate::access::Pointer;
use crate::area::Area;
use crate::handles::fresh_handle;
use crate::memory::Kind;
use crate::status::{Result, Status, valid};
use crate::streams::DEFAULT;
use crate::texture::{Array, ChannelFormat, Extent, Format, flags};
use crate::work::Transfer;

/// `cudaArraySparse` and `cudaArrayDeferredMapping`.
const UNBACKED: u32 = 0xc0;

/// One end of a copy.
#[derive(Clone, Copy)]
enum End {
    /// With its pitch.
    Linear(usize, usize),
    /// With a byte of a row, and that row.
    Array(usize, [usize; 2]),
}

/// A copy that has an array at one end at least.
#[derive(Clone, Copy)]
struct Route {
    to: End,
    from: End,
    direction: u32,
}

impl Cpu {
    pub(super) fn format(&self, given: ChannelFormat) -> Result<Format> {
        match given.is_exotic() {
            true => Err(self.refuse("compressed, packed or planar texels")),
            false => Format::of(given),
        }
    }

    /// Makes the first `count` levels of a mipmap, or all that there can be.
    fn make_levels(
        &self,
        format: Pointer,
        extent: Extent,
        flags: u32,
        count: Option<u32>,
    ) -> Result<Vec<usize>> {
        self.objects().forbid_unsafe_call()?;
        if flags & UNBACKED != 0 {
            return Err(self.refuse("sparse arrays, or those that are mapped later"));
        }
        let given_format = format.read()?;
        let first = Array {
            device: self.number,
            start: 0,
            extent,
            flags,
            format: self.format(given_format)?,
            given_format,
            is_level: count.is_some(),
        };
        first.check_shape()?;
        let levels = std::iter::successors(Some(first), |level| level.halved());
        let make = |level: Array| {
            let (start, handle) = (
                self.allocate(level.size(), Kind::Device, "array")?,
                fresh_handle(),
            );
            self.objects()
                .arrays
                .arrays
                .insert(handle, Array { start, ..level });
            Ok(handle)
        };
        levels
            .take(count.unwrap_or(1).max(1) as usize)
            .map(make)
            .collect()
    }

    fn make_array(&self, result: Pointer, format: Pointer, extent: Extent, flags: u32) -> Result {
        put(result, 0usize)?;
        put(result, self.make_levels(format, extent, flags, None)?[0])
    }

    fn free_array(&self, handle: usize) -> Result {
        let array = self.objects().arrays.get(handle)?;
        self.free(array.start, &[Kind::Device])?;
        self.objects().arrays.arrays.remove(&handle);
        Ok(())
    }

    fn check_route(
        &self,
        Route {
            to,
            from,
            direction,
        }: Route,
    ) -> Result {
        if let End::Array(..) = to {
            check_writes_device(direction)?;
        }
        if let End::Array(..) = from {
            check_reads_device(direction)?;
        }
        Ok(())
    }

    /// A copy of a rectangle.
    fn plane(&self, route: Route, width: usize, height: usize) -> Result<Transfer> {
        let area = |end| match end {
            _ if width == 0 || height == 0 => Ok(Area::row(0, 0)),
            End::Linear(start, pitch) => Ok(Area::plane(start, pitch, width, height)),
            End::Array(array, [x, y]) => self
                .objects()
                .arrays
                .get(array)?
                .area([x, y, 0], [width, height, 1]),
        };
        self.check_route(route)?;
        self.copy_planes(area(route.to)?, area(route.from)?, route.direction)
    }

    /// A copy of bytes that go on from the end of one row to the start of the next.
    fn run_of_bytes(&self, route: Route, size: usize) -> Result<Transfer> {
        let start = |end| match end {
            End::Linear(start, _) => Ok(start),
            End::Array(array, [x, y]) => {
                let array = self.objects().arrays.get(array)?;
                let offset = y.saturating_mul(array.pitch()).saturating_add(x);
                valid(offset.saturating_add(size) <= array.pitch() * array.sides()[1])
                    .map(|()| array.start + offset)
            }
        };
        self.check_route(route)?;
        self.copy(start(route.to)?, start(route.from)?, size, route.direction)
    }
}

fn to_array(array: usize, place: [usize; 2], from: usize, pitch: usize, direction: u32) -> Route {
    Route {
        to: End::Array(array, place),
        from: End::Linear(from, pitch),
        direction,
    }
}

fn from_array(to: usize, pitch: usize, array: usize, place: [usize; 2], direction: u32) -> Route {
    Route {
        to: End::Linear(to, pitch),
        from: End::Array(array, place),
        direction,
    }
}

functions! {
    table, with_context, cpu;

    [cudaMallocArray] (result: Pointer, format: Pointer, width, height, given: u32) => {
        valid(given & (flags::LAYERED | flags::CUBEMAP) == 0)?;
        cpu.make_array(result, format, [width, height, 0], given)
    };
    [cudaMalloc3DArray] (result: Pointer, format: Pointer, extent: Size, flags: u32) => cpu.make_array(result, format, extent.0, flags);
    [cudaMallocMipmappedArray] (result: Pointer, format: Pointer, extent: Size, count: u32, flags: u32) => {
        put(result, 0usize)?;
        let (levels, handle) = (cpu.make_levels(format, extent.0, flags, Some(count))?, fresh_handle());
        cpu.objects().arrays.mipmaps.insert(handle, levels);
        put(result, handle)
    };
    [cudaGetMipmappedArrayLevel] (result: Pointer, mipmap, level: u32)
        => put(result, *cpu.objects().arrays.mipmap(mipmap)?.get(level as usize).ok_or(Status::InvalidValue)?);
    [cudaFreeArray] (array) => {
        let is_own = array != 0 && !cpu.objects().arrays.get(array)?.is_level;
        if is_own { cpu.free_array(array) } else { Ok(()) }
    };
    [cudaFreeMipmappedArray] (mipmap) => {
        let levels = if mipmap == 0 { Vec::new() } else { cpu.objects().arrays.mipmap(mipmap)?.clone() };
        levels.into_iter().try_for_each(|level| cpu.free_array(level))?;
        cpu.objects().arrays.mipmaps.remove(&mipmap);
        Ok(())
    };
    [cudaGetChannelDesc] (result: Pointer, array) => put(result.required()?, cpu.objects().arrays.get(array)?.given_format);
    [cudaArrayGetInfo] (format: Pointer, extent: Pointer, flags: Pointer, array) => {
        let array = cpu.objects().arrays.get(array)?;
        offer(format, array.given_format).and(offer(extent, array.extent)).and(offer(flags, array.flags))
    };

    [cudaMemcpy2DToArray] (array, x, y, from, pitch, width, height, direction: u32)
        => cpu.now(cpu.plane(to_array(array, [x, y], from, pitch, direction), width, height)?);
    [cudaMemcpy2DToArrayAsync] (array, x, y, from, pitch, width, height, direction: u32, stream)
        => cpu.later(cpu.plane(to_array(array, [x, y], from, pitch, direction), width, height)?, stream);
    [cudaMemcpy2DFromArray] (to, pitch, array, x, y, width, height, direction: u32)
        => cpu.now(cpu.plane(from_array(to, pitch, array, [x, y], direction), width, height)?);
    [cudaMemcpy2DFromArrayAsync] (to, pitch, array, x, y, width, height, direction: u32, stream)
        => cpu.later(cpu.plane(from_array(to, pitch, array, [x, y], direction), width, height)?, stream);
    [cudaMemcpy2DArrayToArray] (to, to_x, to_y, from, x, y, width, height, direction: u32) => {
        let route = Route { to: End::Array(to, [to_x, to_y]), from: End::Array(from, [x, y]), direction };
        cpu.later(cpu.plane(route, width, height)?, DEFAULT)
    };

    [cudaMemcpyToArray] (array, x, y, from, size, direction: u32)
        => cpu.now(cpu.run_of_bytes(to_array(array, [x, y], from, size, direction), size)?);
    [cudaMemcpyToArrayAsync] (array, x, y, from, size, direction: u32, stream)
        => cpu.later(cpu.run_of_bytes(to_array(array, [x, y], from, size, direction), size)?, stream);
    [cudaMemcpyFromArray] (to, array, x, y, size, direction: u32)
        => cpu.now(cpu.run_of_bytes(from_array(to, size, array, [x, y], direction), size)?);
    [cudaMemcpyFromArrayAsync] (to, array, x, y, size, direction: u32, stream)
        => cpu.later(cpu.run_of_bytes(from_array(to, size, array, [x, y], direction), size)?, stream);
    [cudaMemcpyArrayToArray] (to, to_x, to_y, from, x, y, size, direction: u32) => {
        let route = Route { to: End::Array(to, [to_x, to_y]), from: End::Array(from, [x, y]), direction };
        cpu.later(cpu.run_of_bytes(route, size)?, DEFAULT)
    };
}
