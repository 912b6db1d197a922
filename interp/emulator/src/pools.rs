//! The accounts of memory that is allocated in the order of a stream or of a graph.
//!
//! The memory itself is like any other, and is never used twice. A pool only counts what a GPU's
//! would hold.

use std::collections::HashMap;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, RwLock, Weak};

use crate::handles::{MAX_DEVICES, fresh_handle};
use crate::memory::Memory;
use crate::status::{Result, Status, require, valid};
use crate::unpoisoned;

/// A pool takes memory from the device in these units.
const CHUNK: u64 = 32 << 20;

/// A number of bytes, and the most that it has been.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gauge {
    pub(crate) now: u64,
    pub(crate) peak: u64,
}

impl Gauge {
    fn set(&mut self, bytes: u64) {
        (self.now, self.peak) = (bytes, self.peak.max(bytes));
    }
}

#[derive(Default)]
pub(crate) struct Pool {
    pub(crate) device: usize,
    /// The most that it may reserve, unless this is zero.
    pub(crate) limit: u64,
    /// What it keeps at a wait.
    pub(crate) threshold: u64,
    /// Whether each of the three ways of reusing memory was turned off.
    pub(crate) reuse_forbidden: [bool; 3],
    pub(crate) used: Gauge,
    pub(crate) reserved: Gauge,
    /// A bit for each other device that may use its memory.
    pub(crate) access: Arc<AtomicU32>,
}

impl Pool {
    fn take(&mut self, size: u64) {
        self.used.set(self.used.now + size);
        let needed = self.used.now.next_multiple_of(CHUNK);
        self.reserved.set(self.reserved.now.max(needed));
    }

    pub(crate) fn check_room(&self, size: u64) -> Result {
        let fits = self.limit == 0 || self.used.now.saturating_add(size) <= self.limit;
        require(fits, Status::MemoryAllocation)
    }

    /// Gives back what is not in use, but keeps `kept` bytes.
    pub(crate) fn trim(&mut self, kept: u64) {
        let needed = self.used.now.max(kept.min(self.reserved.now));
        self.reserved.now = needed.next_multiple_of(CHUNK);
    }
}

/// The addresses that a node of a graph allocates at each launch.
pub(crate) struct Reservation {
    pub(crate) start: usize,
    pub(crate) size: usize,
    pub(crate) device: usize,
    /// Each `cudaMemAccessDesc` that was given.
    pub(crate) access: Vec<[u32; 3]>,
    pub(crate) memory: Arc<RwLock<Memory>>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        unpoisoned(self.memory.write()).release(self.start);
    }
}

/// What is known about the addresses of a node.
pub(crate) struct GraphMemory {
    pub(crate) reservation: Weak<Reservation>,
    /// The node that allocates them.
    pub(crate) node: usize,
    /// The graph that has a node to free them.
    pub(crate) freed_in: Option<usize>,
}

/// An allocation that the script has not asked to free.
struct Taken {
    pool: usize,
    size: u64,
}

#[derive(Default)]
pub(crate) struct Pools {
    pools: HashMap<usize, Pool>,
    /// By device, once they are asked for: the default pool, and the one behind graphs.
    standard: [Option<[usize; 2]>; MAX_DEVICES],
    /// By device, what `cudaDeviceSetMemPool` chose.
    pub(crate) chosen: [Option<usize>; MAX_DEVICES],
    taken: HashMap<usize, Taken>,
    /// By address.
    pub(crate) of_graphs: HashMap<usize, GraphMemory>,
}

impl Pools {
    pub(crate) fn create(&mut self, device: usize, limit: u64) -> usize {
        let handle = fresh_handle();
        self.pools.insert(
            handle,
            Pool {
                device,
                limit,
                ..Pool::default()
            },
        );
        handle
    }

    pub(crate) fn get(&mut self, handle: usize) -> Result<&mut Pool> {
        self.pools.get_mut(&handle).ok_or(Status::InvalidValue)
    }

    fn standard(&mut self, device: usize) -> [usize; 2] {
        let known = self.standard[device];
        let both = known.unwrap_or_else(|| [self.create(device, 0), self.create(device, 0)]);
        *self.standard[device].insert(both)
    }

    pub(crate) fn default_of(&mut self, device: usize) -> usize {
        self.standard(device)[0]
    }

    pub(crate) fn behind_graphs(&mut self, device: usize) -> Result<&mut Pool> {
        let handle = self.standard(device)[1];
        self.get(handle)
    }

    pub(crate) fn current(&mut self, device: usize) -> usize {
        self.chosen[device].unwrap_or_else(|| self.default_of(device))
    }

    /// What was taken from it stays valid.
    pub(crate) fn destroy(&mut self, handle: usize) -> Result {
        let device = self.get(handle)?.device;
        valid(handle != self.default_of(device))?;
        self.chosen[device].take_if(|chosen| *chosen == handle);
        self.pools.remove(&handle);
        Ok(())
    }

    pub(crate) fn take(&mut self, pool: usize, start: usize, size: u64) -> Result {
        self.get(pool)?.take(size);
        self.taken.insert(start, Taken { pool, size });
        Ok(())
    }

    /// Returns whether `start` was an allocation of a pool or of a graph.
    pub(crate) fn give_back(&mut self, start: usize) -> bool {
        let Some(Taken { pool, size }) = self.taken.remove(&start) else {
            return false;
        };
        if let Ok(pool) = self.get(pool) {
            pool.used.now -= size;
        }
        true
    }

    pub(crate) fn is_taken(&self, start: usize) -> bool {
        self.taken.contains_key(&start)
    }

    /// What a wait does to the pools of `device`.
    pub(crate) fn release_spare(&mut self, device: usize) {
        let of_graphs = self.standard[device].map(|[_, pool]| pool);
        for (&handle, pool) in &mut self.pools {
            if pool.device == device && Some(handle) != of_graphs {
                pool.trim(pool.threshold);
            }
        }
    }

    /// Accounts for a launch that allocates and frees these addresses, in this order. What an
    /// earlier launch left allocated is an error, unless the instance `frees_first`.
    pub(crate) fn launch(&mut self, changes: &[(usize, bool)], frees_first: bool) -> Result {
        let mut live = HashMap::new();
        for &(start, allocates) in changes {
            let was_live = live
                .insert(start, allocates)
                .unwrap_or(self.is_taken(start));
            valid(was_live != allocates || (allocates && frees_first))?;
        }
        for &(start, allocates) in changes {
            self.give_back(start);
            let known = self.of_graphs.get(&start).filter(|_| allocates);
            if let Some(reservation) = known.and_then(|known| known.reservation.upgrade()) {
                let pool = self.standard(reservation.device)[1];
                self.take(pool, start, reservation.size as u64)?;
            }
        }
        Ok(())
    }
}
