//! Arrays, and the texture and surface objects through which kernels use them.

mod array;
mod bound;
mod format;
mod gradient;
mod object;
mod sample;
mod texel;

pub(crate) use array::{Array, Arrays, Copy3d, Extent, Pitched, Side, flags};
use bound::Level;
pub(crate) use bound::{Bound, Boundary, MISUSES, Misuse, Shape};
pub(crate) use format::{ChannelFormat, Format, Number};
pub(crate) use object::{
    Object, Resource, Sampling, View, create, destroy, find, forget_device, note_change,
};
pub(crate) use sample::Fetch;
