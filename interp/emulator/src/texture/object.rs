//! Texture and surface objects, in a table that kernels read too.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use super::{Array, Extent, Format};
use crate::handles::fresh_handle;
use crate::unpoisoned;

static OBJECTS: RwLock<BTreeMap<usize, Arc<Object>>> = RwLock::new(BTreeMap::new());
/// What a core remembers about an object is good while this stays the same.
pub(super) static GENERATION: AtomicU64 = AtomicU64::new(0);

/// The start of a `cudaResourceDesc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Resource {
    pub(crate) kind: u32,
    /// An array, a mipmap or an address.
    pub(crate) handle: usize,
    pub(crate) format: super::ChannelFormat,
    /// In bytes for linear memory with no pitch, else in texels.
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) pitch: usize,
}

/// The values of `cudaResourceType`.
impl Resource {
    pub(crate) const ARRAY: u32 = 0;
    pub(crate) const MIPMAP: u32 = 1;
    pub(crate) const LINEAR: u32 = 2;
    pub(crate) const PITCHED: u32 = 3;
}

/// `cudaTextureDesc`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Sampling {
    pub(crate) addressing: [u32; 3],
    pub(crate) filter: u32,
    pub(crate) read_mode: u32,
    pub(crate) srgb: u32,
    pub(crate) border: [f32; 4],
    pub(crate) normalized_coordinates: u32,
    pub(crate) anisotropy: u32,
    pub(crate) level_filter: u32,
    pub(crate) level_bias: f32,
    pub(crate) level_range: [f32; 2],
    pub(crate) exact_trilinear: u32,
    pub(crate) seamless: u32,
}

/// The start of a `cudaResourceViewDesc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct View {
    pub(crate) format: u32,
    pub(crate) extent: Extent,
    /// The first and the last of each.
    pub(crate) levels: [u32; 2],
    pub(crate) layers: [u32; 2],
}

pub(crate) struct Object {
    pub(crate) device: usize,
    pub(crate) resource: Resource,
    /// A surface has none.
    pub(crate) sampling: Option<Sampling>,
    pub(crate) view: Option<View>,
    pub(crate) format: Format,
    /// What it shows, each with the distance between its rows. Linear memory passes for an array.
    pub(crate) levels: Vec<(Array, usize)>,
}

impl Object {
    pub(super) fn is_mipmap(&self) -> bool {
        self.resource.kind == Resource::MIPMAP
    }

    pub(super) fn is_linear(&self) -> bool {
        self.resource.kind == Resource::LINEAR
    }
}

pub(crate) fn create(object: Object) -> usize {
    let handle = fresh_handle();
    unpoisoned(OBJECTS.write()).insert(handle, Arc::new(object));
    handle
}

pub(crate) fn find(handle: usize) -> Option<Arc<Object>> {
    unpoisoned(OBJECTS.read()).get(&handle).cloned()
}

pub(crate) fn destroy(handle: usize) {
    unpoisoned(OBJECTS.write()).remove(&handle);
}

pub(crate) fn forget_device(device: usize) {
    unpoisoned(OBJECTS.write()).retain(|_, object| object.device != device);
}

/// An object, or its memory, may be gone since the last kernel.
pub(crate) fn note_change() {
    GENERATION.fetch_add(1, Relaxed);
}
