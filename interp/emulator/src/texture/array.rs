//! Arrays. Their texels lie in device memory, row after row, at an address that no script knows.

use std::collections::HashMap;

use super::{ChannelFormat, Format};
use crate::area::Area;
use crate::status::{Result, Status, valid};

/// Those of `cudaMalloc3DArray`.
pub(crate) mod flags {
    pub(crate) const LAYERED: u32 = 1;
    pub(crate) const SURFACE: u32 = 2;
    pub(crate) const CUBEMAP: u32 = 4;
    pub(crate) const GATHER: u32 = 8;
}

/// `cudaExtent`, and `cudaPos`.
pub(crate) type Extent = [usize; 3];

/// `cudaPitchedPtr`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Pitched {
    pub(crate) start: usize,
    pub(crate) pitch: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
}

/// The source or the target of a copy in three dimensions: an array, or else linear memory.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Side {
    pub(crate) array: usize,
    pub(crate) position: Extent,
    pub(crate) linear: Pitched,
}

/// `cudaMemcpy3DParms`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Copy3d {
    pub(crate) from: Side,
    pub(crate) to: Side,
    pub(crate) extent: Extent,
    pub(crate) direction: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Array {
    pub(crate) device: usize,
    pub(crate) start: usize,
    /// In texels, with zero for a dimension that it lacks. Layers and faces count as depth.
    pub(crate) extent: Extent,
    pub(crate) flags: u32,
    pub(crate) format: Format,
    pub(crate) given_format: ChannelFormat,
    /// Whether it belongs to a mipmap.
    pub(crate) is_level: bool,
}

impl Array {
    /// Its extent, with one for a dimension that it lacks.
    pub(crate) fn sides(&self) -> Extent {
        self.extent.map(|side| side.max(1))
    }

    pub(crate) fn size(&self) -> usize {
        self.sides().iter().product::<usize>() * self.format.size()
    }

    pub(crate) fn pitch(&self) -> usize {
        self.extent[0] * self.format.size()
    }

    /// Whether its depth counts layers or faces, which no filter or level of a mipmap mixes.
    pub(crate) fn is_stack(&self) -> bool {
        self.flags & (flags::LAYERED | flags::CUBEMAP) != 0
    }

    /// Fails unless a GPU can have an array of this shape.
    pub(crate) fn check_shape(&self) -> Result {
        use flags::{CUBEMAP, GATHER, LAYERED, SURFACE};
        let [width, height, depth] = self.extent;
        let is_surface = self.flags & SURFACE != 0;
        let limits = match (self.flags & (CUBEMAP | GATHER | LAYERED), height, depth) {
            (0, 0, 0) if is_surface => [32768, 0, 0],
            (0, _, 0) => [131072, 65536, 0],
            (0, 1.., _) if !is_surface && depth > 16384 => [8192, 8192, 32768],
            (0, 1.., _) => [16384; 3],
            (GATHER, 1.., 0) => [32768, 32768, 0],
            (LAYERED, _, 1..) => [32768, 32768, 2048],
            (CUBEMAP, _, 6) if width == height => [32768, 32768, 6],
            (both, _, 1..) if both == CUBEMAP | LAYERED && width == height && depth % 6 == 0 => {
                [32768, 32768, 2046]
            }
            _ => return Err(Status::InvalidValue),
        };
        valid(
            width > 0
                && self
                    .extent
                    .iter()
                    .zip(limits)
                    .all(|(&side, limit)| side <= limit),
        )
    }

    /// The next level of its mipmap, unless it is the last that there can be.
    pub(crate) fn halved(mut self) -> Option<Self> {
        let (before, count) = (self.extent, if self.is_stack() { 2 } else { 3 });
        for side in self.extent[..count].iter_mut().filter(|side| **side > 1) {
            *side /= 2;
        }
        (self.extent != before).then_some(self)
    }

    /// A box in it. The first of each triple is in bytes.
    pub(crate) fn area(&self, position: Extent, [width, height, depth]: Extent) -> Result<Area> {
        let ([_, rows, slices], pitch) = (self.sides(), self.pitch());
        let fits = |start: usize, size, limit| start.saturating_add(size) <= limit;
        let [x, y, z] = position;
        valid(fits(x, width, pitch) && fits(y, height, rows) && fits(z, depth, slices))?;
        Ok(Area {
            start: self.start + (z * rows + y) * pitch + x,
            width,
            height,
            depth,
            pitch,
            slice_pitch: rows * pitch,
        })
    }
}

/// The handles of the arrays of its levels.
pub(crate) type Mipmap = Vec<usize>;

/// By handle.
#[derive(Default)]
pub(crate) struct Arrays {
    pub(crate) arrays: HashMap<usize, Array>,
    pub(crate) mipmaps: HashMap<usize, Mipmap>,
}

impl Arrays {
    pub(crate) fn get(&self, handle: usize) -> Result<Array> {
        let found = self.arrays.get(&handle).copied();
        found.ok_or(Status::InvalidResourceHandle)
    }

    pub(crate) fn mipmap(&self, handle: usize) -> Result<&Mipmap> {
        self.mipmaps
            .get(&handle)
            .ok_or(Status::InvalidResourceHandle)
    }

    pub(crate) fn forget_device(&mut self, device: usize) {
        self.arrays.retain(|_, array| array.device != device);
        self.mipmaps
            .retain(|_, levels| self.arrays.contains_key(&levels[0]));
    }
}
