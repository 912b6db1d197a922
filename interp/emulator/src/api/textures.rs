//! Making and describing texture and surface objects.

use std::sync::Arc;

use super::put;
use crate::access::Pointer;
use crate::properties::{PITCH_ALIGNMENT, TEXTURE_ALIGNMENT};
use crate::status::{Result, Status, require, valid};
use crate::texture::{self, Array, Format, Number, Object, Resource, Sampling, View, flags};
use crate::{Cpu, devices};

/// The most texels across and rows down of linear memory with a pitch.
const MAX_PITCHED: [usize; 2] = [131072, 65000];
/// The `cudaResourceViewFormat`s of compressed blocks.
const COMPRESSED: std::ops::RangeInclusive<u32> = 0x19..=0x22;

/// In texels, for linear memory with no pitch.
fn max_linear_width(format: Format) -> usize {
    (1 << 32) / format.size().max(4)
}

fn check_sampling(sampling: Sampling, format: Format) -> Result {
    let Sampling {
        addressing,
        filter,
        read_mode,
        level_filter,
        ..
    } = sampling;
    let (is_integer, normalizes) = (format.number != Number::Float, read_mode == 1);
    let gives_floats = !is_integer || (normalizes && format.bytes < 4);
    require(
        normalizes || !format.is_normalized,
        Status::InvalidNormSetting,
    )?;
    require(gives_floats || filter != 1, Status::InvalidFilterSetting)?;
    require(
        !normalizes || (is_integer && gives_floats),
        Status::InvalidNormSetting,
    )?;
    valid(addressing.iter().all(|&mode| mode < 4) && filter.max(level_filter) < 2)
}

impl Cpu {
    fn linear_level(&self, resource: Resource) -> Result<(Array, usize)> {
        let (format, start) = (self.format(resource.format)?, resource.handle);
        valid(self.kind_at(start).is_some() && start.is_multiple_of(TEXTURE_ALIGNMENT))?;
        let Resource {
            width,
            height,
            pitch,
            ..
        } = resource;
        let (extent, pitch) = match resource.kind {
            Resource::LINEAR => {
                valid(width / format.size() <= max_linear_width(format))?;
                ([width / format.size(), 0, 0], width)
            }
            _ => {
                valid(
                    width <= MAX_PITCHED[0]
                        && height <= MAX_PITCHED[1]
                        && pitch.is_multiple_of(PITCH_ALIGNMENT),
                )?;
                ([width, height, 0], pitch)
            }
        };
        let array = Array {
            device: self.number,
            start,
            extent,
            flags: 0,
            format,
            given_format: resource.format,
            is_level: false,
        };
        Ok((array, pitch))
    }

    fn levels_of(&self, resource: Resource) -> Result<Vec<(Array, usize)>> {
        if matches!(resource.kind, Resource::LINEAR | Resource::PITCHED) {
            return Ok(vec![self.linear_level(resource)?]);
        }
        let arrays = &self.objects().arrays;
        let handles = match resource.kind {
            Resource::ARRAY => &vec![resource.handle],
            Resource::MIPMAP => arrays.mipmap(resource.handle)?,
            _ => return Err(Status::InvalidValue),
        };
        let level = |&handle| arrays.get(handle).map(|array| (array, array.pitch()));
        handles.iter().map(level).collect()
    }

    /// Narrows `object` to the levels and layers of a view, and gives it that one's format.
    fn apply_view(&self, object: &mut Object, view: View) -> Result {
        if COMPRESSED.contains(&view.format) {
            return Err(self.refuse("compressed, packed or planar texels"));
        }
        let (whole, _) = object.levels[0];
        let format = Format::of_view(view.format).ok_or(Status::InvalidValue)?;
        valid(format.size() == whole.format.size() && view.extent == whole.extent)?;
        let [first, last] = view.levels.map(|level| level as usize);
        object.levels = object
            .levels
            .get(first..=last)
            .ok_or(Status::InvalidValue)?
            .to_vec();
        object.format = format;
        let [first, last] = view.layers.map(|layer| layer as usize);
        if whole.flags & flags::LAYERED == 0 {
            return valid(last == 0 && first == 0 && !object.levels.is_empty());
        }
        let faces = if whole.flags & flags::CUBEMAP == 0 {
            1
        } else {
            6
        };
        valid(first <= last && last < whole.extent[2] / faces && !object.levels.is_empty())?;
        for (level, pitch) in &mut object.levels {
            level.start += first * faces * level.sides()[1] * *pitch;
            level.extent[2] = (last + 1 - first) * faces;
        }
        Ok(())
    }

    fn make_object(
        &self,
        resource: Resource,
        sampling: Option<Sampling>,
        view: Option<View>,
    ) -> Result<Object> {
        let levels = self.levels_of(resource)?;
        let mut object = Object {
            device: self.number,
            resource,
            sampling,
            view,
            format: levels[0].0.format,
            levels,
        };
        if let Some(sampling) = sampling {
            check_sampling(sampling, object.format)?;
        }
        match resource.kind {
            Resource::ARRAY | Resource::MIPMAP => {
                view.map_or(Ok(()), |view| self.apply_view(&mut object, view))?
            }
            _ => valid(!object.format.is_normalized)?,
        }
        Ok(object)
    }
}

fn object(handle: usize, is_texture: bool) -> Result<Arc<Object>> {
    let found = texture::find(handle).filter(|found| found.sampling.is_some() == is_texture);
    found.ok_or(Status::InvalidValue)
}

impl Cpu {
    fn destroy_object(&self, handle: usize, is_texture: bool) -> Result {
        if handle != 0 {
            // Work that was given may still use it.
            devices::numbered(object(handle, is_texture)?.device)?.let_work_end();
            texture::destroy(handle);
        }
        Ok(())
    }
}

functions! {
    table, with_context, cpu;

    [cudaCreateTextureObject] (result: Pointer, resource: Pointer, sampling: Pointer, view: Pointer) => {
        let result = result.required()?;
        put(result, texture::create(cpu.make_object(resource.read()?, Some(sampling.read().or(Err(Status::InvalidResourceHandle))?), view.read().ok())?))
    };
    [cudaDestroyTextureObject] (handle) => cpu.destroy_object(handle, true);
    [cudaGetTextureObjectResourceDesc] (result: Pointer, handle) => put(result, object(handle, true)?.resource);
    [cudaGetTextureObjectTextureDesc] (result: Pointer, handle) => put(result, object(handle, true)?.sampling.ok_or(Status::InvalidValue)?);
    [cudaGetTextureObjectResourceViewDesc] (result: Pointer, handle) => put(result, object(handle, true)?.view.unwrap_or_default());
    [cudaDeviceGetTexture1DLinearMaxWidth] (result: Pointer, format: Pointer, device: i32) => {
        put(result, max_linear_width(devices::numbered(device).and(cpu.format(format.read()?))?))
    };

    [cudaCreateSurfaceObject] (result: Pointer, resource: Pointer) => {
        let (result, object) = (result.required()?, cpu.make_object(resource.read()?, None, None)?);
        valid(object.resource.kind == Resource::ARRAY)?;
        put(result, texture::create(object))
    };
    [cudaDestroySurfaceObject] (handle) => cpu.destroy_object(handle, false);
    [cudaGetSurfaceObjectResourceDesc] (result: Pointer, handle) => put(result, object(handle, false)?.resource);
}
