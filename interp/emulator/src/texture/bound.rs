//! An object as a kernel has it, with its bytes found. A surface's reads and writes are here too.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::RwLock;
use std::sync::atomic::Ordering::Relaxed;

use super::object::GENERATION;
use super::sample::{Sampler, Square};
use super::{Array, Extent, Format, flags};
use crate::access::Span;
use crate::memory::Memory;
use crate::status::Status;
use crate::unpoisoned;

/// The geometry that an instruction names.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Shape {
    Row,
    Plane,
    Box,
    Rows,
    Planes,
    Cube,
    Cubes,
}

impl Shape {
    fn of(array: &Array) -> Self {
        let is = |flag| array.flags & flag != 0;
        match (is(flags::CUBEMAP), is(flags::LAYERED), array.extent) {
            (true, true, _) => Self::Cubes,
            (true, false, _) => Self::Cube,
            (_, true, [_, 0, _]) => Self::Rows,
            (_, true, _) => Self::Planes,
            (_, _, [_, _, 0]) => Self::Plane,
            _ => Self::Box,
        }
    }

    pub(crate) fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::Cubes)
    }

    pub(crate) fn is_layered(self) -> bool {
        matches!(self, Self::Rows | Self::Planes | Self::Cubes)
    }

    /// How many coordinates it takes, besides a layer.
    pub(crate) fn dimensions(self) -> usize {
        match self {
            Self::Row | Self::Rows => 1,
            Self::Plane | Self::Planes => 2,
            _ => 3,
        }
    }

    /// Whether an instruction for `used` works on an array of this shape. A row is a plane.
    pub(super) fn suits(self, used: Self) -> bool {
        let class = |shape| match shape {
            Self::Row | Self::Rows | Self::Planes => Self::Plane,
            Self::Cubes => Self::Cube,
            other => other,
        };
        class(self) == class(used)
    }
}

/// Why a kernel stops at a texture or a surface.
#[derive(Clone, Copy)]
pub(crate) enum Misuse {
    NoTexture,
    NoSurface,
    Freed,
    Outside,
    Misaligned,
    Seamless,
    Anisotropic,
    CubeGradients,
}

/// By [`Misuse`]: the runtime's code, and what the thread did or what is not emulated.
pub(crate) const MISUSES: [(Status, &str); 8] = [
    (
        Status::IllegalAddress,
        "used a texture object that its device does not have",
    ),
    (
        Status::IllegalAddress,
        "used a surface object that its device does not have",
    ),
    (
        Status::IllegalAddress,
        "used a texture or a surface whose memory was freed",
    ),
    (
        Status::IllegalAddress,
        "went outside a surface with cudaBoundaryModeTrap",
    ),
    (
        Status::MisalignedAddress,
        "used a surface at an x that is no multiple of the size of the access; x counts bytes",
    ),
    (
        Status::NotSupported,
        "linear filtering across the faces of a seamless cubemap",
    ),
    (Status::NotSupported, "anisotropic filtering"),
    (Status::NotSupported, "gradients on a mipmapped cubemap"),
];

/// `cudaSurfaceBoundaryMode`.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(crate) enum Boundary {
    Zero,
    Clamp,
    Trap,
}

pub(super) struct Level {
    pub(super) bytes: Span,
    pub(super) sides: Extent,
    pitch: usize,
}

impl Level {
    /// The offset of a row.
    pub(super) fn row(&self, y: usize, z: usize) -> usize {
        (z * self.sides[1] + y) * self.pitch
    }
}

pub(crate) struct Bound {
    pub(super) shape: Shape,
    /// Whether it is over linear memory with no pitch.
    pub(super) is_linear: bool,
    pub(super) format: Format,
    pub(super) levels: Vec<Level>,
    pub(super) sampler: Option<Sampler>,
    /// Room for the texels of a fetch.
    pub(super) squares: RefCell<Vec<Square>>,
}

/// With its handle and its device.
type Known = ([usize; 2], Rc<Bound>);

thread_local! {
    /// The objects that this core has used, and the generation of that.
    static RECENT: RefCell<(u64, Vec<Known>)> = const { RefCell::new((0, Vec::new())) };
}

impl Bound {
    /// The object that a kernel on `device` knows as `handle`. The error for none is `missing`.
    pub(crate) fn find(
        handle: usize,
        device: usize,
        memory: &RwLock<Memory>,
        missing: Misuse,
    ) -> Result<Rc<Self>, Misuse> {
        const REMEMBERED: usize = 32;
        RECENT.with_borrow_mut(|(generation, known)| {
            let now = GENERATION.load(Relaxed);
            if std::mem::replace(generation, now) != now || known.len() > REMEMBERED {
                known.clear();
            }
            if let Some((_, bound)) = known.iter().find(|(key, _)| *key == [handle, device]) {
                return Ok(bound.clone());
            }
            let object = super::find(handle).filter(|object| object.device == device);
            let memory = unpoisoned(memory.read());
            let bound = Rc::new(Self::new(&*object.ok_or(missing)?, &memory)?);
            known.push(([handle, device], bound.clone()));
            Ok(bound)
        })
    }

    fn new(object: &super::Object, memory: &Memory) -> Result<Self, Misuse> {
        let level = |&(array, pitch): &(Array, usize)| {
            let end = memory
                .holding(array.start)
                .ok_or(Misuse::Freed)?
                .range()
                .end;
            let bytes = memory
                .bytes(array.start, end - array.start)
                .or(Err(Misuse::Freed))?;
            let [_, height, depth] = array.sides();
            Ok(Level {
                bytes,
                sides: [array.extent[0], height, depth],
                pitch,
            })
        };
        Ok(Self {
            shape: Shape::of(&object.levels[0].0),
            is_linear: object.is_linear(),
            format: object.format,
            levels: object.levels.iter().map(level).collect::<Result<_, _>>()?,
            sampler: object
                .sampling
                .map(|sampling| Sampler::new(object, sampling)),
            squares: RefCell::default(),
        })
    }

    /// Its width, its height, its depth or number of layers, and its number of levels.
    pub(crate) fn sizes(&self) -> [u32; 4] {
        let [width, height, depth] = self.levels[0].sides;
        [width, height, depth, self.levels.len()].map(|size| size as u32)
    }

    /// The `size` bytes of a surface at a place whose first coordinate is in bytes. `None` if the
    /// access is to be left out.
    pub(crate) fn bytes_at(
        &self,
        place: [i32; 3],
        size: usize,
        boundary: Boundary,
    ) -> Result<Option<Span>, Misuse> {
        if self.sampler.is_some() {
            return Err(Misuse::NoSurface);
        } else if place[0] % size as i32 != 0 {
            return Err(Misuse::Misaligned);
        }
        let level = &self.levels[0];
        let counts = [level.pitch / size, level.sides[1], level.sides[2]];
        // A layer has no sign, so a negative one is past the last.
        let slice = if place[2] < 0 && self.shape != Shape::Box {
            i32::MAX
        } else {
            place[2]
        };
        let place = [place[0] / size as i32, place[1], slice];
        let is_inside = place
            .iter()
            .zip(counts)
            .all(|(&at, count)| (0..count as i32).contains(&at));
        match boundary {
            Boundary::Trap if !is_inside => return Err(Misuse::Outside),
            Boundary::Zero if !is_inside => return Ok(None),
            _ if counts[0] == 0 => return Ok(None),
            _ => {}
        }
        let [x, y, z] =
            std::array::from_fn(|axis| place[axis].clamp(0, counts[axis] as i32 - 1) as usize);
        Ok(Some(level.bytes.part(level.row(y, z) + x * size, size)))
    }
}
