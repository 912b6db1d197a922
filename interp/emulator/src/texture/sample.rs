//! Fetches from a texture: from coordinates to texels and their weights.
//!
//! As in the hardware, positions and levels have eight bits after the point.

use super::texel::{Reading, WHOLE};
use super::{Bound, Level, Misuse, Sampling, Shape};

/// The values of `cudaTextureAddressMode`.
const WRAP: u32 = 0;
const CLAMP: u32 = 1;
const MIRROR: u32 = 2;
const BORDER: u32 = 3;

/// Where a kernel fetches.
#[derive(Clone, Copy)]
pub(crate) struct Fetch {
    pub(crate) shape: Shape,
    pub(crate) point: [f32; 3],
    pub(crate) layer: u32,
    pub(crate) level: f32,
    /// In texels.
    pub(crate) offset: [i32; 3],
}

/// What does not change from one fetch to the next.
pub(super) struct Sampler {
    pub(super) sampling: Sampling,
    addressing: [u32; 3],
    is_normalized: bool,
    readings: [Reading; 4],
    border: [u32; 4],
}

impl Sampler {
    pub(super) fn new(object: &super::Object, mut sampling: Sampling) -> Self {
        // Narrow integers that a view finds in words are always read as fractions.
        if object.levels[0].0.format.bytes == 4 && object.format.bytes < 4 {
            sampling.read_mode = 1;
        }
        let readings =
            std::array::from_fn(|channel| Reading::of(object.format, &sampling, channel));
        let is_cube = object.levels[0].0.flags & super::flags::CUBEMAP != 0;
        let is_normalized = sampling.normalized_coordinates != 0 || is_cube || object.is_mipmap();
        Self {
            sampling,
            addressing: sampling.addressing.map(|mode| match mode {
                WRAP | MIRROR if sampling.normalized_coordinates == 0 => CLAMP,
                _ => mode,
            }),
            is_normalized,
            readings,
            border: std::array::from_fn(|channel| {
                readings[channel].encode(sampling.border[channel])
            }),
        }
    }

    /// In texels, along an `axis` that has `size` of them.
    fn position(&self, axis: usize, coordinate: f32, size: usize) -> f64 {
        const FAR: f32 = (1 << 24) as f32;
        let known = coordinate.is_normal() || coordinate.is_infinite();
        let coordinate = f64::from(if known {
            coordinate.clamp(-FAR, FAR)
        } else {
            0.0
        });
        if !self.is_normalized {
            return coordinate;
        }
        // A fraction keeps this many bits.
        let bits = match (axis, size) {
            (_, ..=2048) | (0 | 1, ..=8192) => 21,
            (_, ..=65536) => 22,
            _ => 23,
        };
        let steps = f64::from(1 << bits);
        floor(coordinate * steps) as f64 / steps * size as f64
    }

    /// `None` is on the border.
    fn index(&self, axis: usize, index: i64, size: usize) -> Option<usize> {
        let size = size as i64;
        Some(match self.addressing[axis] {
            _ if (0..size).contains(&index) => index,
            BORDER => return None,
            WRAP => index.rem_euclid(size),
            MIRROR => index
                .rem_euclid(2 * size)
                .min((-1 - index).rem_euclid(2 * size)),
            _ => index.clamp(0, size - 1),
        } as usize)
    }

    /// The two texels around a position, and the weight of the second.
    fn neighbours(&self, axis: usize, position: f64, size: usize) -> ([Option<usize>; 2], u32) {
        let fixed = floor(position * 256.0 - 127.5);
        let pair = [0, 1].map(|next| self.index(axis, (fixed >> 8) + next, size));
        let is_clamped = self.addressing[axis] == CLAMP && pair[0] == pair[1];
        (pair, if is_clamped { 0 } else { fixed as u32 & 255 })
    }
}

/// Quicker than `f64::floor`, which is a call on a plain x86-64.
fn floor(value: f64) -> i64 {
    let whole = value as i64;
    whole - i64::from(whole as f64 > value)
}

/// Shares a weight in the proportion of `fraction`. A tie goes to the second part, or the first.
fn share(weight: u32, fraction: u32, favours_second: bool) -> [u32; 2] {
    let second = (weight * fraction + 127 + u32::from(favours_second)) >> 8;
    [weight - second, second]
}

/// The face that a direction points at, and where, from -1 to 1, if it is divided by the last.
fn project([x, y, z]: [f32; 3]) -> (u32, [f32; 3]) {
    match () {
        _ if z.abs() >= x.abs().max(y.abs()) && z < 0.0 => (5, [-x, -y, -z]),
        _ if z.abs() >= x.abs().max(y.abs()) => (4, [x, -y, z]),
        _ if y.abs() >= x.abs() && y < 0.0 => (3, [x, -z, -y]),
        _ if y.abs() >= x.abs() => (2, [x, z, y]),
        _ if x < 0.0 => (1, [z, -y, -x]),
        _ => (0, [-z, -y, x]),
    }
}

pub(super) type Square = [(u32, [u32; 4]); 4];

impl Bound {
    pub(super) fn sampler(&self) -> Result<&Sampler, Misuse> {
        self.sampler.as_ref().ok_or(Misuse::NoTexture)
    }

    fn texel(&self, sampler: &Sampler, level: &Level, [x, y, z]: [Option<usize>; 3]) -> [u32; 4] {
        let (Some(x), Some(y), Some(z)) = (x, y, z) else {
            return sampler.border;
        };
        let format = self.format;
        let first = level.row(y, z) + x * format.size();
        // A texture may be made over more linear memory than there is.
        if first + format.size() > level.bytes.size() {
            return [0; 4];
        }
        let mut texel = [0; 4];
        for (channel, raw) in texel[..format.channels].iter_mut().enumerate() {
            *raw = match format.bytes {
                1 => level.bytes.read::<u8>(first + channel).into(),
                2 => level.bytes.read::<u16>(first + 2 * channel).into(),
                _ => level.bytes.read(first + 4 * channel),
            };
        }
        texel
    }

    /// From a direction to a face, and from a layer to a slice. `None` if the texture has another
    /// shape, for which a GPU gives zeros.
    fn place(&self, mut fetch: Fetch) -> Option<Fetch> {
        let [width, height, slices] = self.levels[0].sides;
        (!self.is_linear && self.shape.suits(fetch.shape) && width * height > 0).then_some(())?;
        if fetch.shape.is_cube() {
            let (face, [u, v, major]) = project(fetch.point);
            let side = |along: f32| {
                if major == 0.0 {
                    0.5
                } else {
                    along / major * 0.5 + 0.5
                }
            };
            fetch.point = [side(u), side(v), 0.0];
            fetch.layer = fetch.layer.min(slices as u32 / 6 - 1) * 6 + face;
        }
        fetch.layer = fetch.layer.min(slices as u32 - 1);
        Some(fetch)
    }

    /// Adds the squares of texels that get a `weight` between them.
    fn sample(
        &self,
        sampler: &Sampler,
        level: &Level,
        fetch: &Fetch,
        weight: u32,
        squares: &mut Vec<Square>,
    ) {
        let position = |axis: usize| {
            sampler.position(axis, fetch.point[axis], level.sides[axis])
                + f64::from(fetch.offset[axis])
        };
        let along = |axis: usize| match sampler.sampling.filter {
            _ if axis == 1 && self.shape == Shape::Rows => ([Some(0); 2], 0),
            _ if axis == 2 && fetch.shape != Shape::Box => ([Some(fetch.layer as usize); 2], 0),
            0 => (
                [sampler.index(axis, floor(position(axis)), level.sides[axis]); 2],
                0,
            ),
            _ => sampler.neighbours(axis, position(axis), level.sides[axis]),
        };
        let ((xs, across), (ys, down), (zs, deep)) = (along(0), along(1), along(2));
        for (z, weight) in zs
            .into_iter()
            .zip(share(weight, deep, false))
            .filter(|&(_, weight)| weight > 0)
        {
            let [left, right] = share(weight, across, true);
            let columns = [share(left, down, false), share(right, down, true)];
            squares.push(std::array::from_fn(|corner| {
                match columns[corner & 1][corner >> 1] {
                    0 => (0, [0; 4]),
                    weight => (
                        weight,
                        self.texel(sampler, level, [xs[corner & 1], ys[corner >> 1], z]),
                    ),
                }
            }));
        }
    }

    pub(crate) fn fetch(&self, fetch: Fetch) -> Result<[u32; 4], Misuse> {
        let sampler = self.sampler()?;
        let Sampling {
            filter,
            level_filter,
            level_bias,
            level_range: [least, most],
            seamless,
            ..
        } = sampler.sampling;
        if fetch.shape.is_cube() && seamless != 0 && filter != 0 {
            return Err(Misuse::Seamless);
        }
        let Some(fetch) = self.place(fetch) else {
            return Ok([0; 4]);
        };
        let fixed = |level: f32| (level.clamp(-1e3, 1e3) * 256.0) as i32;
        let level = (fixed(fetch.level) + fixed(level_bias))
            .min(fixed(most))
            .max(fixed(least));
        let level = level.clamp(0, (self.levels.len() as i32 - 1) << 8) as u32;
        let level = if level_filter == 0 {
            (level + 128) & !255
        } else {
            level
        };
        let squares = &mut *self.squares.borrow_mut();
        squares.clear();
        let weights = share(WHOLE, level & 255, true);
        for (level, weight) in self.levels[level as usize >> 8..]
            .iter()
            .zip(weights)
            .filter(|&(_, weight)| weight > 0)
        {
            self.sample(sampler, level, &fetch, weight, squares);
        }
        let mut result = [0; 4];
        for (channel, result) in result[..self.format.channels].iter_mut().enumerate() {
            let reading = sampler.readings[channel];
            *result = if filter == 0 && level_filter == 0 {
                reading.decode(squares[0][0].1[channel])
            } else if squares[0][0].0 == WHOLE {
                reading.pass(squares[0][0].1[channel])
            } else {
                let mut own = [[(0, 0); 4]; 4];
                for (own, square) in own.iter_mut().zip(squares.iter()) {
                    *own = square.map(|(weight, texel)| (weight, texel[channel]));
                }
                reading.blend(&own[..squares.len()])
            };
        }
        Ok(result)
    }

    /// One channel of the four texels that a linear filter would blend.
    pub(crate) fn gather(&self, fetch: Fetch, channel: usize) -> Result<[u32; 4], Misuse> {
        let (sampler, level) = (self.sampler()?, &self.levels[0]);
        let Some(fetch) = self.place(fetch) else {
            return Ok([0; 4]);
        };
        let [xs, ys] = [0, 1].map(|axis| {
            let position = sampler.position(axis, fetch.point[axis], level.sides[axis]);
            sampler
                .neighbours(
                    axis,
                    position + f64::from(fetch.offset[axis]),
                    level.sides[axis],
                )
                .0
        });
        Ok([(0, 1), (1, 1), (1, 0), (0, 0)].map(|(x, y)| {
            let texel = self.texel(sampler, level, [xs[x], ys[y], Some(fetch.layer as usize)]);
            sampler.readings[channel].gather(texel[channel])
        }))
    }

    /// By whole coordinates, which only linear memory takes.
    pub(crate) fn load(&self, index: u32) -> Result<[u32; 4], Misuse> {
        let (sampler, level) = (self.sampler()?, &self.levels[0]);
        if !self.is_linear || index as usize >= level.sides[0] {
            return Ok([0; 4]);
        }
        let texel = self.texel(sampler, level, [Some(index as usize), Some(0), Some(0)]);
        Ok(std::array::from_fn(|channel| {
            sampler.readings[channel].decode(texel[channel])
        }))
    }
}
