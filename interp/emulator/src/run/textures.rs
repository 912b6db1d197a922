//! What a kernel calls for a texture, a surface or the condition of a graph's node.

use std::rc::Rc;

use super::Cause;
use super::fiber::Thread;
use super::services::{Pair, Service, passed, service, stop};
use crate::conditions;
use crate::texture::{Bound, Boundary, Fetch, Misuse, Shape};

passed!(Int32: Shape, Boundary);

/// No kernel can address an array, nor may it write linear memory that it also fetches from.
pub(super) fn services() -> Vec<Service> {
    vec![
        service!("wl.fetch", fetch(_, _, _, _, _, _, _, _), ReadsHidden),
        service!("wl.gather", gather(_, _, _, _, _, _, _, _), ReadsHidden),
        service!("wl.fetch_index", fetch_index(_, _), ReadsHidden),
        service!("wl.level", level(_, _, _, _, _, _, _, _), ReadsHidden),
        service!("wl.texture_sizes", sizes(_), ReadsHidden),
        service!(
            "wl.read_surface",
            read_surface(_, _, _, _, _, _),
            WritesHidden
        ),
        service!(
            "wl.write_surface",
            write_surface(_, _, _, _, _, _, _, _),
            WritesHidden
        ),
        service!(
            "wl.cudaGraphSetConditional",
            set_condition(_, _),
            WritesHidden
        ),
    ]
}

/// Stops the kernel if `work` fails. Nothing is left to drop by then.
fn using<T: Default>(
    handle: usize,
    missing: Misuse,
    work: impl FnOnce(Rc<Bound>) -> Result<T, Misuse>,
) -> T {
    let launch = &Thread::running().block.launch;
    let outcome = Bound::find(handle, launch.device, &launch.memory, missing).and_then(work);
    outcome.unwrap_or_else(|misuse| {
        stop(Cause::Texture, misuse as usize, 0, 0, 0);
        T::default()
    })
}

fn packed(words: [u32; 4]) -> Pair {
    let long = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    Pair(long(words[0], words[1]), long(words[2], words[3]))
}

/// Each offset is in a byte of `offsets`, and has four bits.
fn request(shape: Shape, point: [f32; 3], layer: u32, level: f32, offsets: u32) -> Fetch {
    let offset = std::array::from_fn(|axis| (offsets << (28 - 8 * axis)) as i32 >> 28);
    Fetch {
        shape,
        point,
        layer,
        level,
        offset,
    }
}

extern "C" fn fetch(
    handle: usize,
    shape: Shape,
    x: f32,
    y: f32,
    z: f32,
    layer: u32,
    offsets: u32,
    level: f32,
) -> Pair {
    packed(using(handle, Misuse::NoTexture, |texture| {
        texture.fetch(request(shape, [x, y, z], layer, level, offsets))
    }))
}

extern "C" fn gather(
    handle: usize,
    shape: Shape,
    x: f32,
    y: f32,
    z: f32,
    layer: u32,
    offsets: u32,
    channel: u32,
) -> Pair {
    let request = request(shape, [x, y, z], layer, 0.0, offsets);
    packed(using(handle, Misuse::NoTexture, |texture| {
        texture.gather(request, channel as usize)
    }))
}

extern "C" fn fetch_index(handle: usize, index: u32) -> Pair {
    packed(using(handle, Misuse::NoTexture, |texture| {
        texture.load(index)
    }))
}

/// From two gradients.
extern "C" fn level(
    handle: usize,
    shape: Shape,
    a: f32,
    b: f32,
    c: f32,
    d: f32,
    e: f32,
    f: f32,
) -> f32 {
    using(handle, Misuse::NoTexture, |texture| {
        texture.level_for(shape, [[a, b, c], [d, e, f]])
    })
}

extern "C" fn sizes(handle: usize) -> Pair {
    packed(using(
        handle,
        Misuse::NoTexture,
        |object| Ok(object.sizes()),
    ))
}

extern "C" fn read_surface(
    handle: usize,
    x: i32,
    y: i32,
    z: i32,
    size: u32,
    boundary: Boundary,
) -> Pair {
    let [value] = using(handle, Misuse::NoSurface, |surface| {
        let (mut value, bytes) = ([0], surface.bytes_at([x, y, z], size as usize, boundary)?);
        bytes
            .into_iter()
            .for_each(|bytes| bytes.copy_into(&mut value, 0));
        Ok(value)
    });
    Pair(value as u64, (value >> 64) as u64)
}

extern "C" fn write_surface(
    handle: usize,
    x: i32,
    y: i32,
    z: i32,
    size: u32,
    boundary: Boundary,
    low: u64,
    high: u64,
) {
    let value = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
    using(handle, Misuse::NoSurface, |surface| {
        let bytes = surface.bytes_at([x, y, z], size as usize, boundary)?;
        bytes
            .into_iter()
            .for_each(|bytes| bytes.write_bytes(0, &value[..size as usize]));
        Ok(())
    })
}

extern "C" fn set_condition(handle: usize, value: u32) {
    conditions::set(handle, value);
}
