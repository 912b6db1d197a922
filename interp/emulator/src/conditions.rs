//! The values that choose what the conditional nodes of graphs do. Kernels set them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::unpoisoned;

/// By handle.
static VALUES: Mutex<BTreeMap<usize, u32>> = Mutex::new(BTreeMap::new());

pub(crate) fn set(handle: usize, value: u32) {
    unpoisoned(VALUES.lock()).insert(handle, value);
}

pub(crate) fn get(handle: usize) -> u32 {
    unpoisoned(VALUES.lock())
        .get(&handle)
        .map_or(0, |&value| value)
}

pub(crate) fn forget(handle: usize) {
    unpoisoned(VALUES.lock()).remove(&handle);
}
