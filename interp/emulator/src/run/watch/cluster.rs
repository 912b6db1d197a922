//! Shared memory that the other blocks of a cluster can reach. It has one shadow for them all.

use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;

use super::shadow::Shadow;
use crate::geometry::Dim3;
use crate::run::{Launch, shared};
use crate::unpoisoned;

/// The shadows of the clusters that are running, by their number.
#[derive(Default)]
pub(super) struct Clusters(Mutex<FxHashMap<u64, Weak<Shadow>>>);

/// One block's part in its cluster.
pub(super) struct Member {
    pub(super) shadow: Arc<Shadow>,
    cluster: usize,
    /// How many slots are its own, and how far on the other blocks see them.
    slots: usize,
    distance: usize,
}

impl Clusters {
    /// `None` if no block can reach another's memory.
    pub(super) fn join(&self, launch: &Launch, block: u64) -> Option<Member> {
        let size = launch
            .cluster
            .filter(|_| launch.kernel.shape.sites.maps_shared)?;
        let (grid, slots) = (launch.geometry.grid, shared::slots_of(launch));
        let at = grid.position(block);
        let cluster = grid
            .tiled(size)
            .number_of(Dim3(at.0 / size.0, at.1 / size.1, at.2 / size.2));
        let rank = size.number_of(at.within(size)) as usize;
        let mut all = unpoisoned(self.0.lock());
        all.retain(|_, shadow| shadow.strong_count() > 0);
        let shadow = all
            .get(&cluster)
            .and_then(Weak::upgrade)
            .unwrap_or_default();
        all.insert(cluster, Arc::downgrade(&shadow));
        Some(Member {
            shadow,
            cluster: cluster as usize,
            slots,
            distance: shared::address_of((rank + 1) * slots) - shared::address_of(0),
        })
    }
}

impl Member {
    /// The address that the other blocks have for a place in shared memory.
    pub(super) fn public(&self, address: usize) -> usize {
        let is_own = shared::slot_of(address).is_some_and(|slot| slot < self.slots);
        address + if is_own { self.distance } else { 0 }
    }

    /// A number for that place which no other cluster has, and which is no address.
    pub(super) fn channel(&self, address: usize) -> usize {
        1 << 62 | self.cluster << 32 | self.public(address)
    }
}
